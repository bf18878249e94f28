"""Files of stimuli: plain text, tables kept as text, workbooks and TextGrids."""

from __future__ import annotations

import codecs
import warnings
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from pcfgrs._base.files import (
    StrPath,
    blaming,
    decode,
    display_name,
    encoding_of,
    line_batches,
    read_blocks,
    suffix_of,
)
from pcfgrs._base.running import one_of, whole_number
from pcfgrs.errors import InputError, PcfgrsWarning
from pcfgrs.formats.cells import Row
from pcfgrs.formats.delimited import first_rows, read_delimited
from pcfgrs.formats.file_tables import DELIMITERS_BY_SUFFIX, StimulusTable
from pcfgrs.formats.header import (
    SAMPLED_ROWS,
    TITLE_ROWS,
    find_header,
    has_column_of_numbers,
    numbered_names,
)
from pcfgrs.formats.kinds import MARKED_UP, TABLE, TEXT, UNDERSCORED, recognize
from pcfgrs.formats.textgrids import TextGridTable, is_textgrid
from pcfgrs.formats.user_tables import TEXT_COLUMNS, plain_name
from pcfgrs.formats.workbooks import is_workbook, read_sheet
from pcfgrs.text.gutenberg import has_header
from pcfgrs.text.running import is_book, paragraphs

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["StimulusFile", "StimulusTable", "read_stimuli"]

_SAMPLED_BYTES = 1 << 16
# It takes this many lines of one word each to show that a file has a word on each line.
_LEAST_WORD_LINES = 4
# Words joined by underscores look like tagged text. They and tags are refused later, in the text
# that has them, where the remedy is known.
_MAY_BE_STIMULI = (TEXT, TABLE, UNDERSCORED, MARKED_UP)


class StimulusFile:
    """A file of stimuli, or ``"-"`` for standard input, to be read once: as a table or as lines.

    >>> from pathlib import Path
    >>> _ = Path("items.txt").write_text("item\\ttext\\n1\\tOwls hoot.\\n")
    >>> file = StimulusFile("items.txt")
    >>> file.layout(), len(file.table())
    ('table', 1)
    """

    def __init__(self, path: StrPath, *, encoding: str | None = None) -> None:
        self._path, self._encoding, self._blocks = path, encoding, read_blocks(path)
        self.name = display_name(path)
        """The file's name in messages."""
        self._start = b""
        # A pipe may give less than a line at a time.
        for block in self._blocks:
            self._start += block
            if self._start.count(b"\n") > TITLE_ROWS or len(self._start) > _SAMPLED_BYTES:
                break
        with blaming(path):
            self.is_workbook = is_workbook(self._start)
            codec = encoding_of(self._start, encoding)
            self._sample = self._start[:_SAMPLED_BYTES].decode(codec, "ignore")
            if self._sample.lstrip("\ufeff").startswith(("ooBinaryFile", '"Praat chronological')):
                raise InputError("this is Praat's binary or chronological format; save it as text")
            if "\0" in self._sample and not self.is_workbook:
                raise InputError("not text or a workbook").with_remedy(
                    "if it is text, name its encoding with encoding=",
                    "if it is text, name its encoding with --encoding",
                )

    def layout(self) -> str:
        """What the file's name and first lines show it to be.

        That is ``"table"``, ``"words"`` if each line has one word, ``"prose"`` if it is wrapped or
        from Project Gutenberg, or else ``"sentences"``. A file that is plainly something else,
        such as JSON or a treebank, is an InputError.
        """
        is_named_so = suffix_of(self._path) in DELIMITERS_BY_SUFFIX
        if self.is_workbook or is_named_so or is_textgrid(self._sample):
            return "table"
        if (kind := recognize(self._start, self._encoding)) not in _MAY_BE_STIMULI:
            remedy = "put the sentences in a table, or one on each line"
            raise InputError(f"this is {kind.noun}", self.name).with_remedy(
                remedy, f"{remedy} (--layout sentences reads the file as it is)"
            )
        # Prose may be indented with tabs.
        lines = [line.strip() for line in self._sample.splitlines()]
        delimiter, rows = first_rows(lines)
        if _is_table(delimiter, rows) and not has_header(lines):
            return "table"
        if is_book(lines):
            return "prose"
        has_single_words = all(len(line.split()) <= 1 for line in lines)
        return "words" if len(rows) >= _LEAST_WORD_LINES and has_single_words else "sentences"

    def line_batches(self) -> Iterator[list[str]]:
        """The lines of plain text, in lists of all that have arrived."""
        return line_batches(chain([self._start], self._blocks), self._path, self._encoding)

    def paragraphs(self) -> Iterator[tuple[int, str]]:
        """The paragraphs of prose, each with the number of its first line.

        Project Gutenberg's header and licence are left out, with a warning.
        """

        def warn(message: str) -> None:
            warnings.warn(f"{self.name}: {message}", PcfgrsWarning, stacklevel=2)

        return paragraphs(chain.from_iterable(self.line_batches()), warn)

    def table(
        self,
        *,
        sheet: str | None = None,
        header: int | None = None,
        tier: str | None = None,
        decimal: str | None = None,
        columns: Collection[Hashable] = (),
    ) -> StimulusTable:
        """The file as a table. ``sheet``, ``header`` and ``tier`` are those of `read_stimuli`.

        Args:
            decimal: The decimal mark of a table that is kept as text; by default, what it shows.
            columns: Unless ``sheet`` is given, the first sheet with one of these columns is read.
                By default they are the usual names of a column of text.
        """
        line = None if header is None else whole_number("header", header)
        data = b"".join([self._start, *self._blocks])
        with blaming(self._path):
            if tier is not None and not is_textgrid(self._sample):
                raise InputError("this is no TextGrid, and so has no tiers")
            if self.is_workbook:
                return self._sheet(data, sheet, line, columns or TEXT_COLUMNS)
            if sheet is not None:
                raise InputError("this is no workbook, and so has no sheets")
            text = decode(data, self._path, self._encoding)
            if is_textgrid(text):
                return TextGridTable(self._path, text, tier)
            usual = DELIMITERS_BY_SUFFIX.get(suffix_of(self._path), "")
            dialect, found, rows = read_delimited(text, line, usual)
        encoding = encoding_of(data, self._encoding)
        if encoding == "utf-8-sig" and not data.startswith(codecs.BOM_UTF8):
            encoding = "utf-8"
        decimal = one_of("decimal", decimal or dialect.decimal, ".,")
        dialect = replace(dialect, encoding=encoding, decimal=decimal)
        return StimulusTable(self._path, found, rows, dialect)

    def _sheet(
        self, data: bytes, name: str | None, line: int | None, columns: Collection[Hashable]
    ) -> StimulusTable:
        def fits(rows: list[Row]) -> bool:
            return _names_one_of(rows[:SAMPLED_ROWS], columns)

        title, rows = read_sheet(data, name, fits)
        header = find_header(rows[:SAMPLED_ROWS], line)
        rows = [row for row in rows if row.line >= header.line]
        if not header.has_names:
            names = numbered_names(len(rows[0].cells))
            rows.insert(0, Row(names, names, header.line))
        return StimulusTable(self._path, header, rows, sheet=title)


def read_stimuli(
    path: StrPath,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    text: str | Sequence[str] | None = None,
    tier: str | None = None,
) -> pd.DataFrame:
    """A workbook, a table kept as text or a TextGrid, read as ``pcfgrs surprisal`` reads it.

    Unlike pandas, it finds the delimiter and the header, keeps words such as ``null``, and keeps
    the items 1.1 and 1.10 apart.

    Args:
        sheet: A workbook's sheet, by its name or its number from 1.
        header: The line of the header, from 1, or 0 if there is none. By default it is found from
            the table's shape.
        text: Columns to keep as the text that their cells show, even if they hold only numbers.
        tier: A TextGrid's tier of words; by default the one named like ``words``. Each word gets a
            row, with the columns ``word``, ``onset`` and ``offset``.

    >>> from pathlib import Path
    >>> _ = Path("items.csv").write_text("Study 1\\n\\nitem;word;rt\\n1;null;310,5\\n")
    >>> read_stimuli("items.csv")
       item  word     rt
    0     1  null  310.5
    """
    file = StimulusFile(path, encoding=encoding)
    if header is None:
        file.layout()
    table = file.table(sheet=sheet, header=header, tier=tier)
    frame = table.to_pandas(text)
    for doubt in table.warnings:
        warnings.warn(str(doubt), PcfgrsWarning, stacklevel=2)
    return frame


def _names_one_of(rows: Sequence[Row], columns: Collection[Hashable]) -> bool:
    """Whether the header of some rows, as their shape shows it, has one of these names."""
    header = find_header(rows)
    names = next(row.cells for row in rows if row.line == header.line)
    return header.has_names and not set(map(plain_name, names)).isdisjoint(map(plain_name, columns))


def _is_table(delimiter: str | None, rows: Sequence[Row]) -> bool:
    """Whether the first lines of a file, whose name says nothing, are a table and not prose."""
    if delimiter == "\t" or not rows:
        return bool(rows)
    if delimiter not in (None, " ") and has_column_of_numbers(rows) and len(rows[-1].cells) > 1:
        return True
    return (delimiter is not None or len(rows) > 1) and _names_one_of(rows, TEXT_COLUMNS)
