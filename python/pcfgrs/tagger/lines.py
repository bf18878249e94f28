"""A tagger's input and output as text: corpora, sentences to tag, and tagged sentences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from pcfgrs._base.files import StrPath
from pcfgrs._base.running import chunks, one_of, whole_number
from pcfgrs._base.strings import ascii_split
from pcfgrs.errors import InputError
from pcfgrs.formats.columns import read_columns
from pcfgrs.formats.joined_tags import (
    Token,
    gathered,
    read_marked,
    runs_across_lines,
    without_dividers,
)
from pcfgrs.formats.kinds import TABLE, TAG_MARKS, TEXT, recognize
from pcfgrs.formats.tagged import (
    FORMATS,
    TOKEN_A_LINE,
    read_batches,
    read_conllu,
    read_files,
    tagged_words,
)
from pcfgrs.tagger.tagger import Tagged, Untagged
from pcfgrs.text.spans import join_characters
from pcfgrs.treebank.treebank import Treebank

INPUT_FORMATS = ("text", "tokens", *TAG_MARKS, "columns", "conllu")
OUTPUT_FORMATS = (*TAG_MARKS, "columns")
LINES_A_BATCH = 10_000


def iter_tagged(
    source: Treebank | StrPath | Iterable[StrPath],
    format: str | None = None,
    *,
    segments: bool = False,
    tag_column: int | None = None,
    encoding: str | None = None,
    as_is: bool = False,
    in_batches: bool = False,
) -> Iterator[list[Token]]:
    """The sentences of `read_tagged` one at a time, from files or from a Treebank.

    With ``segments``, a file that shows no other format is read as ``words``, for a segmenter. With
    ``in_batches``, no file's text is held whole, so a corpus of any size can be scored.

    >>> next(iter_tagged(Treebank(["(S (N owls) (V hoot))"])))
    [('owls', 'N'), ('hoot', 'V')]
    """
    if isinstance(source, Treebank):
        return tagged_words(source, as_is)
    format = format and one_of("format", format, FORMATS)
    tag_column = None if tag_column is None else whole_number("tag_column", tag_column, 2)
    fallback = "words" if segments else "columns"
    return read_files(source, format, fallback, tag_column, encoding, as_is, in_batches=in_batches)


def read_untagged(
    batches: Iterable[list[str]],
    format: str | None = None,
    *,
    columns: int = 1,
    size: int = LINES_A_BATCH,
) -> Iterator[Sequence[Untagged]]:
    """Turn batches of lines into batches of sentences for ``Tagger.tag_many``, as they arrive.

    Args:
        batches: Lists of lines. For a whole file, one list will do.
        format: ``text``, ``tokens``, ``slash``, ``underscore``, ``columns`` or ``conllu``. The
            default is ``columns`` for a tagger that reads several, and otherwise ``text``; lines
            that look like trees or tagged text are then refused.
        columns: The columns that the tagger reads, which is ``tagger.templates.columns``.
        size: The most sentences in a batch.

    >>> list(read_untagged([["owls hoot", "mice hide"]], "tokens"))
    [[['owls', 'hoot'], ['mice', 'hide']]]
    """
    batches = iter(batches)
    if format is None and columns == 1:
        first = next(batches, [])
        kind = recognize("\n".join(first).encode(errors="replace"))
        if kind not in (TEXT, TABLE):
            raise InputError(f"this is {kind.noun}").with_remedy(
                'name its format=, or give format="text"',
                "name its --format, or give --format text",
            )
        batches, format = chain([first], batches), "text"
    format = one_of("format", format or "columns", INPUT_FORMATS)
    if columns > 1 and format in ("text", "tokens", "conllu"):
        raise InputError(f"this model reads {columns} columns, which plain words lack")
    found: Iterable[Sequence[Untagged]]
    if format in TOKEN_A_LINE:
        found = _in_columns(chain.from_iterable(batches), format, columns)
    elif format in TAG_MARKS:
        found = _with_marks(batches, TAG_MARKS[format])
    else:
        found = batches if format == "text" else (list(map(ascii_split, it)) for it in batches)
    return (some for sentences in found for some in chunks(sentences, size))


def tagged_text(tagged: Tagged, format: str = "slash", *, check: bool = True) -> str:
    """A tagged sentence as text in the format ``slash``, ``underscore``, ``columns`` or ``words``.

    ``words`` joins the characters that a segmenter has tagged. With ``check``, a word or tag that
    would not be read back as it is raises an error.

    >>> tagged_text([("owls", "NNS"), ("hoot", "VBP")])
    'owls/NNS hoot/VBP'
    """
    if one_of("format", format, (*OUTPUT_FORMATS, "words")) == "words":
        return " ".join(join_characters(tagged))
    if format == "columns":
        return "".join("\t".join(token) + "\n" for token in tagged)
    mark = TAG_MARKS[format]
    for word, *tags in tagged if check else ():
        if " " in word or not tags_fit(tags, format):
            problem = f"{mark.join([word, *tags])!r} would not read back as one token with its tag"
            raise InputError(problem).with_remedy(
                'give format="columns"', "give --output-format columns"
            )
    return " ".join(map(mark.join, tagged))


def tags_fit(tags: Iterable[str], format: str = "slash") -> bool:
    """Whether each of these tags can be read back from the format ``slash`` or ``underscore``.

    >>> tags_fit(["NN", "S/NP"])
    False
    """
    mark = TAG_MARKS[one_of("format", format, TAG_MARKS)]
    return all(" " not in tag and mark not in tag[:-1] for tag in tags)


def _with_marks(batches: Iterator[list[str]], mark: str) -> Iterator[list[list[Token]]]:
    """The sentences of text such as ``word/TAG``, whose tags are the tagger's further columns."""
    first = next(batches, [])
    batches = (list(without_dividers(lines, mark)) for lines in chain([first], batches))
    if is_gathered := runs_across_lines(first[:LINES_A_BATCH], mark):
        batches = chunks(gathered(chain.from_iterable(batches)), LINES_A_BATCH)
    done = 0
    for lines in batches:
        found = [read_marked(line, mark, number) for number, line in enumerate(lines, done + 1)]
        done += len(lines)
        yield list(filter(None, found)) if is_gathered else found


def _in_columns(lines: Iterable[str], format: str, columns: int) -> Iterator[list[list[Token]]]:
    def read(lines: list[str]) -> Iterable[list[Token]]:
        return read_columns(lines, columns) if format == "columns" else read_conllu(lines, None)

    return read_batches(lines, format, read)
