"""A table that was read from a file, and can go back to one with more columns."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from pcfgrs._base.files import (
    STANDARD_STREAM,
    StrPath,
    display_name,
    keep_earlier,
    suffix_of,
    write_text,
)
from pcfgrs.errors import InputError
from pcfgrs.formats.cells import Row, text_of
from pcfgrs.formats.dataframes import FROM_FILE
from pcfgrs.formats.header import Header
from pcfgrs.formats.tables import BINARY_TABLES, Dialect, table_writer
from pcfgrs.formats.user_tables import UserTable, with_header_remedy
from pcfgrs.formats.workbooks import UNSAVED, WORKBOOK

if TYPE_CHECKING:
    import pandas as pd

DELIMITERS_BY_SUFFIX = {".csv": ",;", ".tsv": "\t", ".tab": "\t", WORKBOOK: ""}

# An identifier such as 007, or one of many digits, is no number.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{2,3})?")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_NO_NUMBER = ("", "NA", "NaN")


class StimulusTable(UserTable):
    """A table as its file has it, which `StimulusFile.table` reads. It needs no pandas.

    >>> from pathlib import Path
    >>> from pcfgrs.formats.stimuli import StimulusFile
    >>> _ = Path("items.csv").write_text("item,text\\n1.1,Owls hoot.\\n1.10,Bats fly.\\n")
    >>> table = StimulusFile("items.csv").table()
    >>> table.names, table.cells(table.require("item"))
    (['item', 'text'], ['1.1', '1.10'])
    """

    def __init__(
        self,
        path: StrPath,
        header: Header,
        rows: list[Row],
        dialect: Dialect | None = None,
        sheet: str | None = None,
    ) -> None:
        self._file, self._dialect, self.is_header_sure = display_name(path), dialect, header.is_sure
        self._first, *rows = rows
        self.names = self._first.cells
        # Where files were joined end to end, the header comes again. One column may list any word.
        is_repeat = [row.cells == self.names and len(self.names) > 1 for row in rows]
        self._rows = [row for row, repeats in zip(rows, is_repeat, strict=True) if not repeats]
        self.sheet = sheet
        """The sheet that was read, if the workbook has several and none was asked for."""
        self.title_rows = header.title_rows
        """The number of rows above the header, which were passed over as a title."""
        if dialect:
            self.decimal, self.quotes_words = dialect.decimal, dialect.quotes_text
        self.warnings: list[InputError] = []
        """What may be wrong with the table, though it could be read."""
        if not header.has_names:
            problem = "the first row looks like data, so the columns are column1, column2 and so on"
            self.warnings.append(with_header_remedy(InputError(problem, self._file, header.line)))
        if any(is_repeat):
            problem = f"{sum(is_repeat):,} row(s) repeat the header, and are left out"
            self.warnings.append(InputError(problem, self._file, rows[is_repeat.index(True)].line))
        # For each column with a formula that has no value, the first such row.
        self._unsaved: dict[int, int] = {}
        for number, row in enumerate(self._rows):
            for at in (at for at, fault in row.faults.items() if fault == UNSAVED):
                if self._unsaved.setdefault(at, number) == number:
                    self.warnings.append(self.error(f"{self.title(at)} {UNSAVED}", number))

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<StimulusTable of {self._file}: {len(self):,} rows; {self.listing()}>"

    def cells(self, at: int) -> list[str]:
        return [row.cells[at].strip() for row in self._rows]

    def values(self, at: int) -> Sequence[Any]:
        if self._dialect:
            return [row.cells[at] or None for row in self._rows]
        return [row.source[at] for row in self._rows]

    def check(self, at: int, as_text: bool) -> None:
        for number, row in enumerate(self._rows):
            if at in row.faults and (as_text or row.faults[at] == UNSAVED):
                raise self.error(f"{self.title(at)} {row.faults[at]}", number)

    def error(self, problem: str, row: int | None = None) -> InputError:
        return InputError(problem, self._file, None if row is None else self._rows[row].line)

    def listing(self) -> str:
        sheet = f" of the sheet {self.sheet!r}" if self.sheet else ""
        return super().listing().replace("columns", f"columns{sheet}", 1)

    def to_pandas(self, text: Any = None) -> pd.DataFrame:
        """The table as a DataFrame. The columns in ``text`` stay text, even if they are numbers."""
        import pandas as pd

        kept = self.require_all(text)
        for at in kept:
            self.check(at, as_text=True)
        columns = [self._typed(at, keep_text=at in kept) for at in range(len(self.names))]
        frame = pd.DataFrame(list(zip(*columns, strict=True)), columns=list(self.names))
        respelt = (at for at, values in enumerate(columns) if self._is_respelt(at, values))
        frame.attrs[FROM_FILE] = {
            "unsaved": [self.names[at] for at in self._unsaved],
            "respelt": [self.names[at] for at in respelt],
            "quotes_words": self.quotes_words,
            "is_header_sure": self.is_header_sure,
        }
        return frame

    def dialect_for(self, path: StrPath) -> Dialect | None:
        """The table's own dialect, unless the output's name asks for another format."""
        dialect, suffix = self._dialect, suffix_of(path)
        if dialect is None or suffix in BINARY_TABLES:
            return None
        if dialect.delimiter not in DELIMITERS_BY_SUFFIX.get(suffix, "\t,;| "):
            return None
        if path == STANDARD_STREAM and dialect.encoding == "utf-16":
            dialect = replace(dialect, encoding="utf-8")
        return replace(dialect, guarded=dialect.delimiter in ",;")

    def write(
        self,
        path: StrPath,
        rows: Sequence[int],
        added: dict[str, list[Any]],
        read: Collection[int] = (),
    ) -> None:
        """Write some ``rows``, with ``added`` columns beside them. The name decides the format.

        In the format that it was read from, a row comes back exactly as it was. In another, the
        columns that were ``read`` as stimuli or keys keep their spelling.
        """
        more = zip(rows, zip(*added.values(), strict=True), strict=True)
        if (dialect := self.dialect_for(path)) is None:
            columns = [self._converted(at, path, at in read) for at in range(len(self.names))]
            own = list(zip(*columns, strict=True))
            with table_writer(path, [*self._first.cells, *added]) as write:
                write([*own[row], *values] for row, values in more)
            return
        if not self._rows:
            keep_earlier(path)
        header = str(self._first.source)
        # R's header has no cell above the row names. R refuses row names that repeat, so where
        # rows are repeated the names get a title, which makes them a column like any other.
        has_row_names = not self.names[0] and not header.lstrip('" ').startswith(tuple("\t,;|"))
        if has_row_names and len(rows) > len(self):
            header = dialect.line(["row"]) + dialect.delimiter + header
        lines = chain([(header, added)], ((self._rows[row].source, new) for row, new in more))
        with write_text(path, dialect.encoding, own=(".csv",)) as out:
            out.writelines(
                f"{source}{dialect.delimiter}{dialect.line(values)}{dialect.newline}"
                for source, values in lines
            )

    def _converted(self, at: int, path: StrPath, is_read: bool) -> Sequence[Any]:
        """A column for an output in another format than the table's own."""
        values = self._typed(at)
        if is_read and self._is_respelt(at, values):
            return self._typed(at, keep_text=True)
        if self._dialect and suffix_of(path) not in BINARY_TABLES:
            # From one text format to another, numbers keep their digits and get a decimal point.
            cells = [row.cells[at] for row in self._rows]
            return cells if values == cells else [cell.replace(self.decimal, ".") for cell in cells]
        return values

    def _typed(self, at: int, keep_text: bool = False) -> list[Any]:
        """A column as numbers, if it holds nothing else; otherwise with the text that it shows.

        A column stays text if it has two spellings of one number, such as the items 1.1 and 1.10.
        """
        cells = [row.cells[at] for row in self._rows]
        spelt = [cell.replace(self.decimal, ".") for cell in cells]
        if self._dialect:
            if keep_text or not all(
                cell in _NO_NUMBER or _NUMBER.fullmatch(cell) for cell in spelt
            ):
                return cells
            numbers = list(map(_number, spelt))
            return cells if _spells_a_number_twice(numbers, spelt) else numbers
        values = list(self.values(at))
        is_numeric = all(value is None or _is_number(value) for value in values)
        if is_numeric and not keep_text and not _spells_a_number_twice(values, cells):
            return values
        # Among text, a number is given as it is shown, if that is not how it prints.
        return [
            cell if _is_number(one) and (keep_text or is_numeric or cell != text_of(one)) else one
            for one, cell in zip(values, cells, strict=True)
        ]

    def _is_respelt(self, at: int, values: Sequence[Any]) -> bool:
        """Whether a number among a column's ``values`` prints otherwise than its cell shows it."""
        return any(
            _is_number(value) and (at in row.faults or text_of(value) != row.cells[at])
            for value, row in zip(values, self._rows, strict=True)
        )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def _number(cell: str) -> float:
    if cell in _NO_NUMBER:
        return math.nan
    return int(cell) if cell.lstrip("-").isdigit() else float(cell)


def _spells_a_number_twice(numbers: Sequence[Any], cells: Sequence[str]) -> bool:
    """Whether cells that differ are the same number, and all cells show their numbers in full."""
    spellings = {(one, cell) for one, cell in zip(numbers, cells, strict=True) if _is_number(one)}
    # A workbook's measurements may be shown rounded, or with a unit, and must stay numbers.
    return len(spellings) > len({number for number, _ in spellings}) and all(
        _PLAIN_NUMBER.fullmatch(cell) and float(cell) == number for number, cell in spellings
    )
