"""From raw text to trees."""

from __future__ import annotations

import io
import os
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, TextIO

from pcfgrs._base.files import StrPath, decoded, display_name, read_blocks
from pcfgrs._base.folders import find_data_files
from pcfgrs.errors import InputError, LimitError, NoParseError, PcfgrsWarning
from pcfgrs.formats.kinds import TABLE, TEXT, Kind, kind_of_file, peek, recognize
from pcfgrs.parser.parser import Parser
from pcfgrs.parser.results import Parse
from pcfgrs.text.running import Passage, passages, sign_of_running_text
from pcfgrs.tree.tree import Tree

if TYPE_CHECKING:
    from distributed import Client

UNPARSED = "NOPARSE"

_CHARACTERS_A_BATCH = 100_000
_CHARACTERS_A_READ = 1 << 16


class ParsedSentence(NamedTuple):
    """A sentence of a text, with its place there and its parse.

    >>> failed = ParsedSentence(None, 1, 0, 4, "Hoo!", ["Hoo", "!"], None, NoParseError("no parse"))
    >>> print(failed.tree)
    (NOPARSE Hoo !)
    """

    file: str | None
    line: int
    """The line on which it begins, from 1."""
    start: int
    """In characters of the file as it is: ``\\r\\n`` is two, and a byte-order mark is none."""
    end: int
    text: str
    """Its words, with one space between them, and without marks of italics or of a line end."""
    tokens: list[str]
    parse: Parse | None
    problem: NoParseError | LimitError | None
    """Why there is no parse."""

    @property
    def tree(self) -> Tree:
        """The best tree; without one, the tokens under ``NOPARSE``. It knows its file and line."""
        return self.parse.tree if self.parse else _placed(Tree(UNPARSED, self.tokens), self)


def parse_running_text(
    parser: Parser,
    source: StrPath | Iterable[StrPath] | TextIO,
    *,
    encoding: str | None = None,
    threads: int | None = None,
    client: Client | None = None,
    warn: bool = True,
    as_is: bool = False,
) -> Iterator[ParsedSentence]:
    """Split books into sentences and parse those, as they are read, in constant memory.

    Every word is in exactly one sentence. One that has no parse or is too long keeps its place.

    Args:
        parser: Its grammar's lexicon decides how words are cut.
        source: A file, folder, glob or list of those; or an open text, such as ``io.StringIO``.
        encoding: The files' encoding, if not UTF-8.
        threads: The threads to use; by default the parser's.
        client: A Dask client to parse on.
        warn: Whether to end with a warning if some sentences have no parse.
        as_is: Take all of each file for prose. By default, subtitles, markup, trees and other
            data are refused, and Project Gutenberg's header and licence are left out, with a
            warning.

    >>> from pcfgrs import Grammar
    >>> parser = Parser(Grammar.from_string("S -> 'Owls' 'hoot' '.' | 'Bats' 'fly' '.'"))
    >>> for sentence in parse_running_text(parser, io.StringIO("Owls hoot. Bats\\nfly.")):
    ...     print(sentence.start, sentence.end, sentence.tree)
    0 10 (S Owls hoot .)
    11 20 (S Bats fly .)
    """
    check_parser(parser)
    sentences = split_running_text(parser, source, encoding=encoding, as_is=as_is)
    parsed = _parsed(parser, sentences, threads, client)
    return _with_warning(parsed) if warn else parsed


def check_parser(parser: object) -> None:
    """Refuse what is no `Parser`, such as its grammar."""
    if not isinstance(parser, Parser):
        raise InputError(f"expected a Parser, not {type(parser).__name__}")


def split_running_text(
    parser: Parser,
    source: StrPath | Iterable[StrPath] | TextIO,
    *,
    encoding: str | None,
    as_is: bool,
) -> Iterator[ParsedSentence]:
    """The sentences of `parse_running_text`, not yet parsed."""
    texts: Iterable[tuple[str | None, Iterable[str]]]
    if isinstance(source, io.TextIOBase):
        chunks = iter(partial(source.read, _CHARACTERS_A_READ), "")
        start = next(chunks, "")
        name = name if isinstance(name := getattr(source, "name", None), str) else None
        if not as_is:
            _require_prose(recognize(start.encode(errors="replace")), name)
        texts = [(name, chain([start], chunks))]
    else:
        files = find_data_files(source)
        if not as_is:
            check_books(files, encoding)
        texts = ((display_name(file), _text_of(file, encoding, as_is)) for file in files)
    return (
        _unparsed(parser, file, passage)
        for file, text in texts
        for passage in passages(
            text, parser._backend.tokenizer, None if as_is else partial(_warn, file)
        )
    )


def find_running_text(parser: Parser, lines: Sequence[str]) -> tuple[int, str] | None:
    """The first of some lines that is plainly not one sentence, from 0, and what shows it.

    >>> from pcfgrs import Grammar
    >>> find_running_text(Parser(Grammar.from_string("S -> 'a'")), ["Owls hoot. Bats fly."])
    (0, 'holds several sentences')
    """
    return sign_of_running_text(lines, parser._backend.tokenizer)


def check_sentences(parser: Parser, lines: Sequence[str], file: str | None = None) -> None:
    """Refuse the first lines of a file of sentences, if they are trees, markup or other data.

    >>> from pcfgrs import Grammar
    >>> check_sentences(Parser(Grammar.from_string("S -> 'a'")), ["<p>Owls hoot.</p>"])
    Traceback (most recent call last):
    pcfgrs.errors.InputError: this is markup, and not prose; ...
    """
    text = "\n".join(lines)
    kind = recognize(text.encode(errors="replace"))
    # A tab may separate tokens, so a table is accepted. So is anything whose words are all in the
    # lexicon, since a grammar's terminals may be brackets or tags.
    if kind not in (TEXT, TABLE) and not parser._backend.tokenizer.lists_every_word(text):
        _require_prose(kind, file)


def check_books(files: Iterable[str], encoding: str | None = None) -> None:
    """Refuse files that are no prose, so that a long run does not stop at its last file.

    >>> check_books([])
    """
    # A pipe is checked when it is read.
    for file in filter(os.path.isfile, files):
        _require_prose(kind_of_file(file, encoding), file)


def _text_of(file: str, encoding: str | None, as_is: bool) -> Iterator[str]:
    blocks = read_blocks(file)
    if not as_is and not os.path.isfile(file):
        kind, blocks = peek(blocks, encoding)
        _require_prose(kind, display_name(file))
    return decoded(blocks, file, encoding)


def _warn(file: str | None, message: str) -> None:
    warnings.warn(f"{file}: {message}" if file else message, PcfgrsWarning, stacklevel=2)


def _require_prose(kind: Kind, file: str | None) -> None:
    if kind != TEXT:
        remedy = "save its words as plain text, or give {} to parse all of it as prose".format
        raise InputError(f"this is {kind.noun}, and not prose", file).with_remedy(
            remedy("as_is=True"), remedy("--as-is")
        )


def _unparsed(parser: Parser, file: str | None, passage: Passage) -> ParsedSentence:
    words, start, end, line = passage
    tokens = [token for word in parser._backend.tokenizer.split(words) for token in word]
    return ParsedSentence(file, line, start, end, " ".join(words), tokens, None, None)


def _parsed(
    parser: Parser, sentences: Iterator[ParsedSentence], threads: int | None, client: Client | None
) -> Iterator[ParsedSentence]:
    waiting: deque[list[ParsedSentence]] = deque()

    def batches() -> Iterator[list[list[str]]]:
        for batch in _batches(sentences):
            waiting.append(batch)
            yield [sentence.tokens for sentence in batch]

    for outcomes in parser.stream(batches(), "parse", threads=threads, client=client):
        for sentence, outcome in zip(waiting.popleft(), outcomes, strict=True):
            if isinstance(outcome, Parse):
                # The parse is frozen, but no other code has seen it yet. It is changed in place
                # because copying it would compute its `logprob`, which may be deferred.
                object.__setattr__(outcome, "tree", _placed(outcome.tree, sentence))
                yield sentence._replace(parse=outcome)
            else:
                yield sentence._replace(problem=outcome)


def _placed(tree: Tree, sentence: ParsedSentence) -> Tree:
    return Tree._wrap(tree._core.with_origin(sentence.file, sentence.line))


def _batches(sentences: Iterable[ParsedSentence]) -> Iterator[list[ParsedSentence]]:
    batch: list[ParsedSentence] = []
    size = 0
    for sentence in sentences:
        batch.append(sentence)
        size += len(sentence.text)
        if size >= _CHARACTERS_A_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _with_warning(sentences: Iterator[ParsedSentence]) -> Iterator[ParsedSentence]:
    count = failed = 0
    for sentence in sentences:
        count, failed = count + 1, failed + (sentence.problem is not None)
        yield sentence
    if failed:
        message = f"{failed:,} of {count:,} sentences have no parse; each one's .problem says why"
        warnings.warn(message, PcfgrsWarning, stacklevel=2)
