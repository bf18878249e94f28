"""Parsing from and to CoNLL-U. `Treebank` reads and writes the trees themselves."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, blaming, display_name, read_line_batches
from pcfgrs._base.folders import find_data_files
from pcfgrs.errors import InputError
from pcfgrs.formats.kinds import has_numbered_words, is_conllu, recognize
from pcfgrs.parser.parser import Parser
from pcfgrs.parser.results import Parse
from pcfgrs.text.writing import Writing
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Unparsed", "begins_conllu", "check_dependency_parser", "parse_conllu", "read_unparsed"]

_ROOT = "root"
_LETTERS = re.compile(r"\w+")
_WORD = re.compile(rf"\S{{1,{_core.LONGEST_WORD}}}")


class Unparsed(NamedTuple):
    """A sentence before it is parsed, with all that CoNLL-U says of it apart from an analysis.

    >>> from pcfgrs import Grammar
    >>> parser = Parser(Grammar.from_treebank(["(root (VERB Hoot) (punct (PUNCT !)))"]))
    >>> sentence = Unparsed.from_text(parser, "Hoot!")
    >>> print(sentence.to_conllu(parser.parse(sentence.tokens)))
    # sent_id = 1
    # text = Hoot!
    1   Hoot   _   VERB    _   _   0   root    _   SpaceAfter=No
    2   !      _   PUNCT   _   _   1   punct   _   _
    """

    tokens: list[str]
    """What the parser reads: the words of CoNLL-U."""
    lines: str | None = None
    """Its comments, multiword tokens and words in CoNLL-U; None if there are only the tokens."""
    file: str | None = None
    line: int = 1

    @classmethod
    def from_text(cls, parser: Parser, text: str, tokens: Sequence[str] | None = None) -> Unparsed:
        """One sentence as it is written. By default the parser cuts it into its ``tokens``."""
        tokenizer = parser._backend.tokenizer
        tokens = tokenizer.tokens(text) if tokens is None else list(tokens)
        # The tokenizer passes over marks of typesetting, such as the underscores of _italics_.
        lines = _written(text, tokens, tokenizer.writing) or _written(
            " ".join(tokenizer.words(text)), tokens, tokenizer.writing
        )
        if tokenizer.writing.is_speech:
            lines = lines or _written(" ".join(_core.heard_parts(text)), tokens, tokenizer.writing)
        return cls(tokens, lines)

    def with_parse(self, parse: Parse | Tree | None) -> Tree:
        """The sentence's dependency tree, which `Treebank.write` writes with these lines.

        Without a parse, every word has the tag ``X`` and depends on the first, as ``dep``.
        Punctuation that a grammar for speech has passed over depends on the word before it.
        """
        tree = parse.tree if isinstance(parse, Parse) else parse
        if tree is None:
            tree = Tree(_ROOT, [Tree("X", token) for token in self.tokens])
        if tree.label != _ROOT:
            raise _no_dependencies()
        if tree.leaves() != self.tokens:
            if tree.leaves() != list(filter(_core.heard_key, self.tokens)) or tree.is_crossing:
                problem = "this parse has other words than the sentence"
                raise InputError(problem, self.file, self.line)
            tree = _with_punctuation(tree, self.tokens)
        return Tree._wrap(tree._core.well_formed().with_origin(self.file, self.line, self.lines))

    def to_conllu(self, parse: Parse | Tree | None, number: int = 1) -> str:
        """The same tree as text. ``number`` is its ``sent_id``, unless it has one."""
        return self.with_parse(parse)._core.to_conllu(number)


def parse_conllu(
    parser: Parser,
    source: StrPath | Iterable[StrPath],
    *,
    encoding: str | None = None,
    threads: int | None = None,
    client: Client | None = None,
) -> Treebank:
    r"""Parse the words of CoNLL-U files. The trees keep their comments and multiword tokens.

    Args:
        parser: One for a grammar from a dependency treebank.
        source: A file, folder, glob or list of those. Only ids and words are read.
        encoding: The files' encoding, if not UTF-8.
        threads: The threads to use; by default the parser's.
        client: A Dask client to parse on.

    >>> from pathlib import Path
    >>> from pcfgrs import Grammar
    >>> parser = Parser(Grammar.from_treebank(["(root (nsubj (NOUN owls)) (VERB hoot))"]))
    >>> _ = Path("in.conllu").write_text("1\towls\n2\thoot\n")
    >>> print(parse_conllu(parser, "in.conllu")[0])
    (root (nsubj (NOUN owls)) (VERB hoot))
    """
    check_dependency_parser(parser)
    sentences = [
        sentence
        for file in find_data_files(source)
        for batch in read_unparsed(read_line_batches(file, encoding), display_name(file))
        for sentence in batch
    ]
    parses = parser.parse_many([one.tokens for one in sentences], threads=threads, client=client)
    return Treebank(map(Unparsed.with_parse, sentences, parses))


def read_unparsed(
    batches: Iterable[Sequence[str]], file: str | None = None
) -> Iterator[list[Unparsed]]:
    r"""The sentences that each batch of lines of CoNLL-U completes.

    >>> [[one.tokens for one in batch] for batch in read_unparsed([["1\tHoot", ""], ["1\tHoo"]])]
    [[['Hoot']], [['Hoo']]]
    """
    waiting: list[str] = []
    done = 0

    def sentences(lines: Sequence[str]) -> list[Unparsed]:
        with blaming(file or ""):
            found = _core.unparsed_conllu("\n".join(lines), done + 1)
        return [Unparsed(tokens, own, file, line) for line, tokens, own in found]

    for lines in batches:
        # A blank line after a word ends a sentence. Comments alone belong to the next.
        start = len(waiting)
        waiting += lines
        blanks = (at for at in reversed(range(max(start, 1), len(waiting))) if not waiting[at])
        if end := next((at for at in blanks if waiting[at - 1][:1].isdigit()), 0):
            yield sentences(waiting[:end])
            done, waiting = done + end, waiting[end:]
    if last := sentences(waiting):
        yield last


def begins_conllu(parser: Parser, lines: Sequence[str], file: str | None = None) -> bool:
    r"""Whether the first lines of a parser's input are CoNLL-U, and not a sentence each.

    Ids and words are enough, unless the grammar has a closed lexicon that lists the ids too.

    >>> from pcfgrs import Grammar
    >>> parsers = (Parser(Grammar.from_string(rules)) for rules in ("S -> 'a'", "S -> '1' '2' 'a'"))
    >>> [begins_conllu(parser, ["1\ta", "2\ta"]) for parser in parsers]
    [True, False]
    """
    text = "\n".join(lines)
    if is_conllu(recognize(text.encode(errors="replace")), file):
        return True
    return has_numbered_words(lines) and not parser._backend.tokenizer.lists_every_word(text)


def check_dependency_parser(parser: Parser) -> None:
    """Raise an InputError unless a parser's trees can be written as CoNLL-U.

    >>> from pcfgrs import Grammar
    >>> check_dependency_parser(Parser(Grammar.from_string("S -> 'a'")))
    Traceback (most recent call last):
    pcfgrs.errors.InputError: CoNLL-U holds dependency trees, which this grammar does not give; ...
    """
    if not isinstance(parser, Parser):
        raise InputError(f"expected a Parser, not {type(parser).__name__}")
    # A DOP model has no start symbol to ask for. Its trees are checked as they come.
    if getattr(parser.grammar, "start", _ROOT) != _ROOT:
        raise _no_dependencies()


def _no_dependencies() -> InputError:
    problem = "CoNLL-U holds dependency trees, which this grammar does not give"
    return InputError(problem).with_remedy(
        "train one on a dependency treebank", "give -g a grammar from a dependency treebank"
    )


def _with_punctuation(tree: Tree, tokens: list[str]) -> Tree:
    """A dependency tree of the tokens that are heard, with the others put back."""
    # The marks at the start, and then those after each word.
    marks: list[list[Tree]] = [[]]
    for token in tokens:
        if _core.heard_key(token):
            marks.append([])
        else:
            marks[-1].append(Tree("punct", [Tree("PUNCT", [token])]))
    nodes = tree._core.preorder()
    # Going backwards, a node's children are all made before it is, the last one first.
    children: list[list[Tree | str]] = [[] for _ in nodes]
    for at in reversed(range(1, len(nodes))):
        text, parent, is_word = nodes[at]
        siblings = children[parent or 0]
        if not is_word and nodes[at + 1][2]:
            siblings += reversed(marks.pop())
        siblings.append(text if is_word else Tree(text, children[at][::-1]))
    return Tree(tree.label, [*marks.pop(), *reversed(children[0])])


def _written(text: str, tokens: list[str], writing: Writing) -> str | None:
    """The lines that say how a text spells these tokens, or None if it spells them otherwise."""
    lines, done, at = [], 0, 0
    while done < len(tokens):
        if not (word := _WORD.search(text, at)):
            return None
        form, size = _first_token(word[0], tokens, done, writing)
        if not text.startswith(form, word.start()):
            return None
        at = word.start() + len(form)
        spacing = "SpaceAfter=No" if text[at : at + 1].strip() else "_"
        if size > 1:
            lines.append(_line(f"{done + 1}-{done + size}", form, spacing))
        for token in tokens[done : done + size]:
            lines.append(_line(str(done := done + 1), token, "_" if size > 1 else spacing))
    return "\n".join(lines)


def _first_token(word: str, tokens: list[str], done: int, writing: Writing) -> tuple[str, int]:
    """The written token at the start of a word, and how many of the next tokens it stands for."""
    for letters in _LETTERS.finditer(word):
        parts = writing.tokens_of_fused(form := word[: letters.end()])
        if len(parts) > 1 and parts == tokens[done : done + len(parts)]:
            return form, len(parts)
    return tokens[done], 1


def _line(number: str, form: str, spacing: str) -> str:
    return "\t".join([number, form, *"_" * 7, spacing])
