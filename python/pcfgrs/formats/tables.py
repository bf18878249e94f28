"""The one writer of tables, and the delimiters and quotes of tables that are kept as text.

The output's name decides its format: ``.csv``, ``.xlsx``, ``.parquet``, or else TSV.
"""

from __future__ import annotations

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from pcfgrs._base.files import StrPath, keep_earlier, suffix_of, write_text
from pcfgrs.errors import InputError
from pcfgrs.formats.cells import NUMBER
from pcfgrs.formats.parquet import PARQUET, write_parquet
from pcfgrs.formats.workbooks import WORKBOOK, write_workbook

DELIMITERS = "\t;,|"
BINARY_TABLES = {WORKBOOK: write_workbook, PARQUET: write_parquet}
"""The writers of the formats that keep numbers as numbers, and not as text."""

Rows = Iterable[Sequence[object]]

_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Dialect:
    """How a table is written as text."""

    delimiter: str = "\t"
    quoted: bool = True
    """Whether a double quote encloses a cell; if not, it is a character like any other."""
    newline: str = "\n"
    decimal: str = "."
    encoding: str = "utf-8"
    quotes_text: bool = False
    """Whether all text is quoted, as R has it."""
    guarded: bool = False
    """Whether a cell that a spreadsheet would run gets a leading apostrophe."""

    @classmethod
    def for_name(cls, path: StrPath) -> Dialect:
        """The dialect that an output's name asks for."""
        return cls(",", guarded=True) if suffix_of(path) == ".csv" else cls()

    def line(self, values: Iterable[object]) -> str:
        """The values as cells that both R and pandas read, without a line end."""
        return self.delimiter.join(map(self._cell, values))

    def _cell(self, value: object) -> str:
        if isinstance(value, float):
            if math.isfinite(value):
                return self._number(float.__repr__(value))
            return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        text = "" if value is None else str(value)
        if self.guarded and would_run(text):
            text = f"'{text}"
        if self.quotes_text and isinstance(value, str):
            return '"' + text.replace('"', '\\"' if self.delimiter == " " else '""') + '"'
        if self.delimiter in text or "\n" in text or "\r" in text or (self.quoted and '"' in text):
            return '"' + text.replace('"', '""') + '"'
        return text

    def _number(self, digits: str) -> str:
        if self.decimal == ".":
            return digits
        digits = digits.removesuffix(".0").replace(".", self.decimal)
        return f'"{digits}"' if self.delimiter in digits else digits


def would_run(text: str) -> bool:
    """Whether a spreadsheet takes this cell of a CSV file for a formula.

    >>> [would_run(cell) for cell in ("=SUM(A1)", "+wh", "-1.5", "--")]
    [True, True, False, False]
    """
    text = text.strip()
    return (
        text.startswith(("=", "+", "-", "@"))
        and any(map(str.isalnum, text))
        and not NUMBER.fullmatch(text)
    )


@contextmanager
def table_writer(
    path: StrPath, header: Sequence[str], dialect: Dialect | None = None
) -> Iterator[Callable[[Rows], None]]:
    """A function that writes some more rows, which a pipe gets at once. A file is atomic."""
    if write_binary_table := BINARY_TABLES.get(suffix_of(path)):
        with write_binary_table(path, header) as write_rows:
            yield write_rows
        return
    chosen, count = dialect or Dialect.for_name(path), 0
    with write_text(path, chosen.encoding, own=(".csv",)) as out:

        def write(rows: Rows) -> None:
            nonlocal count
            for row in rows:
                out.write(chosen.line(row) + chosen.newline)
                count += 1
            out.flush()

        out.write(chosen.line(header) + chosen.newline)
        yield write
        if not count:
            keep_earlier(path)


def find_delimiter(lines: Sequence[str], marks: Iterable[str] = DELIMITERS) -> str | None:
    """The mark that separates the cells of some lines, if more than half of them hold one.

    A tab wins. Of the others, it is the one that most lines hold equally often outside quotes.

    >>> find_delimiter(["word;weight", "owls;0,5", "bats;1"])
    ';'
    """
    bare = [_QUOTED.sub("", line) for line in lines]

    def evenness(mark: str) -> tuple[bool, int, int]:
        counts = Counter(line.count(mark) for line in bare if mark in line)
        each, agreeing = max(counts.items(), key=lambda item: item[::-1], default=(0, 0))
        return mark == "\t", agreeing, each

    held = [mark for mark in marks if 2 * sum(mark in line for line in lines) > len(lines)]
    return max(held, key=evenness, default=None)


def split_cells(line: str, delimiter: str, number: int) -> list[str]:
    """The cells of line ``number`` of a table, which may be in double quotes.

    >>> split_cells('1,"left, then"', ",", 1)
    ['1', 'left, then']
    """
    try:
        return next(csv.reader([line], delimiter=delimiter))
    except csv.Error as error:
        raise InputError(str(error), line=number) from None
