"""Tagged text: ``word/TAG``, ``word_TAG``, columns, CoNLL-U, trees and spaced words."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from pcfgrs._base.files import StrPath, blaming, line_batches, read_blocks
from pcfgrs._base.folders import find_data_files
from pcfgrs._base.running import one_of, whole_number
from pcfgrs._base.strings import ascii_split
from pcfgrs.errors import InputError
from pcfgrs.formats.cells import NUMBER
from pcfgrs.formats.columns import read_columns
from pcfgrs.formats.joined_tags import (
    Token,
    gathered,
    marked_sentences,
    runs_across_lines,
    without_dividers,
)
from pcfgrs.formats.kinds import CONLL, SAVED, TAG_MARKS, TREEBANK, Kind, peek, recognize
from pcfgrs.text.spans import tag_characters
from pcfgrs.treebank.training import training_trees
from pcfgrs.treebank.treebank import Treebank

FORMATS = (*TAG_MARKS, "columns", "conllu", "trees", "words")
TOKEN_A_LINE = ("columns", "conllu")

_LINES_PER_BATCH = 10_000
# This many first lines show a file's format, and this many first sentences what its columns hold.
_LINES_SAMPLED = 1000
_SENTENCES_SAMPLED = 2000
# Words and tags seem swapped if there are more different tags than words, and more than this. A
# smaller example may really have more tags than words.
_MANY_TAGS = 20
# A column holds lemmas if at least this many of its different values begin as their words do, and
# those are more than one in this many. A tag can do so by chance, as TO does.
_LEAST_LEMMAS, _VALUES_PER_LEMMA = 3, 3
_CONLLU_COLUMNS, _UPOS = 10, 4
_PREDICATE = re.compile(r"[^\s=]+=\S+")


def read_tagged(
    source: StrPath | Iterable[StrPath],
    format: str | None = None,
    *,
    tag_column: int | None = None,
    encoding: str | None = None,
    as_is: bool = False,
) -> list[list[Token]]:
    """The sentences of some files, as ``Tagger.train`` takes them.

    Args:
        source: A file, folder, glob or list of those.
        format: ``slash``, ``underscore``, ``columns``, ``conllu``, ``trees`` or ``words``. By
            default each file's text decides among all but ``words``, which is text with spaces
            between its words, read as characters tagged for the ``segment`` preset.
        tag_column: The column of the tag, counted from 1. By default it is the last, or in
            CoNLL-U the universal tag (4; the language's own is 5). In plain columns, and in
            text like ``owls/NNS/B-NP``, a token keeps the fields before its tag.
        encoding: The files' encoding, if not UTF-8.
        as_is: Take the leaves of trees for words even if they fail ``Treebank.check_style``.

    >>> from pathlib import Path
    >>> _ = Path("owls.txt").write_text("Owls/NNS hoot/VBP\\n")
    >>> read_tagged("owls.txt")
    [[('Owls', 'NNS'), ('hoot', 'VBP')]]
    """
    if format is not None:
        one_of("format", format, FORMATS)
    if tag_column is not None:
        tag_column = whole_number("tag_column", tag_column, 2)
    return list(read_files(source, format, "columns", tag_column, encoding, as_is))


def read_files(
    source: StrPath | Iterable[StrPath],
    format: str | None,
    fallback: str,
    tag_column: int | None,
    encoding: str | None,
    as_is: bool,
    *,
    in_batches: bool = False,
) -> Iterator[list[Token]]:
    """Like ``read_tagged``; a file with no sign of its format has the ``fallback`` one.

    With ``in_batches``, the text of a file is never held whole.

    >>> list(read_files([], None, "words", None, None, False))
    []
    """
    for file in find_data_files(source):
        with blaming(file):
            kind, blocks = peek(read_blocks(file), encoding)
            rest = chain.from_iterable(line_batches(blocks, file, encoding))
            start = [] if kind.format == SAVED else list(islice(rest, _LINES_SAMPLED))
            chosen = format or _format_of(kind, start) or fallback
            lines: Iterator[str] = chain(start, rest)
            if tag_column is not None and chosen in ("trees", "words"):
                raise InputError(f"this file is in the format {chosen}, which has no tag column")
            if mark := TAG_MARKS.get(chosen):
                lines = without_dividers(lines, mark)
                lines = gathered(lines) if runs_across_lines(start, mark) else lines
            if chosen == "trees" and os.path.isfile(file):
                found = tagged_words(Treebank.read(file, encoding=encoding), as_is)
            elif chosen == "trees":
                # A pipe cannot be read again.
                found = tagged_words(Treebank.from_string("\n".join(lines)), as_is)
            elif in_batches:
                parse = partial(_parse, format=chosen, tag_column=tag_column)
                found = _same_width(read_batches(lines, chosen, parse))
            else:
                found = iter(_parse(list(lines), chosen, tag_column))
            if not (sample := list(islice(found, _SENTENCES_SAMPLED))):
                raise InputError("no tagged sentences")
            if tag_column is None:
                _check_tags(sample, is_format_named=format is not None)
            yield from chain(sample, found)


def read_batches(
    lines: Iterable[str], format: str, read: Callable[[list[str]], Iterable[list[Token]]]
) -> Iterator[list[list[Token]]]:
    """What ``read`` makes of each batch of whole sentences. Its errors count lines from the start.

    >>> list(read_batches(["owls N", "", "bats N"], "columns", partial(read_columns, least=2)))
    [[[('owls', 'N')], [('bats', 'N')]]]
    """
    done = 0
    for batch in _whole_sentences(lines, format in TOKEN_A_LINE):
        try:
            found = list(read(batch))
        except InputError as error:
            error.line = error.line and done + error.line
            raise error.at(error.file) from None
        yield found
        done += len(batch)


def _whole_sentences(lines: Iterable[str], end_at_blanks: bool) -> Iterator[list[str]]:
    """Batches cut between sentences. Even the last is large enough to show what its columns are."""
    size = _LINES_PER_BATCH if end_at_blanks else _SENTENCES_SAMPLED
    batch: list[str] = []
    cut = 0
    for line in lines:
        batch.append(line)
        if not cut and len(batch) >= size and not (end_at_blanks and line.strip()):
            cut = len(batch)
        elif cut and len(batch) == cut + size:
            yield batch[:cut]
            batch, cut = batch[cut:], 0
    yield batch


def _same_width(batches: Iterable[list[list[Token]]]) -> Iterator[list[Token]]:
    """The sentences of one file's batches, each of which has found its own number of fields."""
    width = 0
    for sentence in chain.from_iterable(batches):
        if len(sentence[0]) != (width := width or len(sentence[0])):
            raise InputError(f"the first tokens have {width} fields, unlike {sentence[0]!r:.60}")
        yield sentence


def tagged_words(bank: Treebank, as_is: bool) -> Iterator[list[Token]]:
    """The words and tags of trees that are fit to train on, without their empty elements.

    >>> list(tagged_words(Treebank(["(S (NP (-NONE- *)) (V hoot))"]), as_is=False))
    [[('hoot', 'V')]]
    """
    return (list(tree.pos()) for tree in training_trees(bank, as_is).clean())


def _check_tags(sentences: list[list[Token]], is_format_named: bool) -> None:
    """Refuse a last column that no option has named, if it may well hold something else."""
    tokens = [token for sentence in sentences for token in sentence]
    words, *columns = map(set, zip(*tokens, strict=False))
    tags = columns[-1]
    lemmas = {t[-1] for t in tokens if t[0][:1].isalpha() and t[-1][:3].lower() == t[0][:3].lower()}
    if len(columns) > 1:
        if _VALUES_PER_LEMMA * len(lemmas) > len(tags) and len(lemmas) >= _LEAST_LEMMAS:
            raise _no_tag_column(f"the last column holds lemmas, such as {min(lemmas)!r}")
        # The heads of a dependency treebank are numbers, and its relations come after them.
        filled = filter(None, (column - {"_"} for column in columns))
        if any(all(map(NUMBER.fullmatch, column)) for column in filled):
            raise _no_tag_column("a column holds numbers, so the last one may not be the tags")
        if 2 * sum(token[-1] in ("_", "-") for token in tokens) > len(tokens):
            raise _no_tag_column("the last column is mostly empty")
    if len(tags) > max(len(words), _MANY_TAGS) and not is_format_named:
        raise InputError("there are more different tags than words").with_remedy(
            "put the words first, or if they are, name the format=",
            "put the words first, or if they are, name the --format",
        )


def _no_tag_column(problem: str) -> InputError:
    return InputError(problem).with_remedy("name the tag_column=", "name the --tag-column")


def _format_of(kind: Kind, lines: Sequence[str]) -> str | None:
    if kind == CONLL or kind.noun == TREEBANK:
        return "conllu" if kind == CONLL else "trees"
    # Dividing lines may hide tagged text, or make it pass for markup.
    if kind.format not in TAG_MARKS:
        kind = recognize("\n".join(without_dividers(lines, "".join(TAG_MARKS.values()))).encode())
    if kind.format in TAG_MARKS:
        return kind.format
    rows = list(filter(None, map(ascii_split, lines)))
    if rows and all(len(row) == 2 and len(row[0]) == 1 and row[1] in "BMESI" for row in rows):
        return "columns"
    events = sum(len(row) > 2 and bool(_PREDICATE.fullmatch(row[1])) for row in rows)
    if 2 * events > len(rows):
        raise InputError(
            "these lines look like events, which --events and read_events read; "
            "if they are tagged words, name the format"
        )
    return None


def _parse(lines: Sequence[str], format: str, tag_column: int | None) -> Iterable[list[Token]]:
    if format == "conllu":
        # CoNLL-2008 and CoNLL-2009 have more columns, and a lemma in the fourth.
        widths = (line.rstrip().count("\t") + 1 for line in lines if line[:1].isdigit())
        if tag_column is None and (width := next(widths, 0)) > _CONLLU_COLUMNS:
            raise _no_tag_column(f"there are {width} columns, and CoNLL-U has 10")
        return read_conllu(lines, tag_column or _UPOS)
    if format == "columns":
        return read_columns(lines, tag_column or 2, tag_column)
    if format in TAG_MARKS:
        return marked_sentences(lines, TAG_MARKS[format], tag_column)
    return (list(tag_characters(line.split())) for line in lines if line.split())


def read_conllu(lines: Sequence[str], tag_column: int | None) -> Iterator[list[Token]]:
    """The sentences of CoNLL-U: words with the tags in one column, or alone.

    >>> list(read_conllu(["1\\tOwls" + "\\t_" * 8], None))
    [[('Owls',)]]
    """
    wanted = max(_CONLLU_COLUMNS, tag_column or 0)
    sentence: list[Token] = []
    for number, line in enumerate([*lines, ""], 1):
        fields = [field.strip(" ") for field in line.rstrip("\t ").split("\t")]
        if line.lstrip().startswith("#"):
            continue
        if sentence and fields[0] in ("", "1"):
            yield sentence
            sentence = []
        if fields == [""]:
            continue
        if len(fields) < wanted:
            raise InputError(f"expected {wanted} columns with tabs between them", line=number)
        # Other lines are contractions (3-4), whose parts follow, and elided words (3.1).
        if not fields[0].isdigit():
            continue
        if tag_column is None:
            sentence.append((fields[1],))
        elif fields[tag_column - 1] in ("_", ""):
            raise InputError(f"no tag in column {tag_column}; name the tag column", line=number)
        else:
            sentence.append((fields[1], fields[tag_column - 1]))
