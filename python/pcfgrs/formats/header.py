"""Finding a table's header from its shape: it is the row that is least like the data below it.

No word in a cell plays a part, since a row of data may hold any word, ``sentence`` included.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import zip_longest
from statistics import median_high
from typing import NamedTuple

from pcfgrs.errors import InputError
from pcfgrs.formats.cells import NUMBER, Row
from pcfgrs.text.boundaries import looks_finished

TITLE_ROWS = 20
"""The header is among this many first rows that are not blank."""
SAMPLED_ROWS = 100
"""This many first rows show the shape of a table."""
MISSING = ("NA", "NaN", "nan", "N/A", "<NA>", "NULL")
"""What programs write for a missing value."""

# A column is of one kind, such as numbers, if more than this share of its filled cells are.
_USUAL_SHARE = Fraction(2, 3)


class Header(NamedTuple):
    """Where a table begins."""

    line: int
    """The line of its first row. What stands above that is a title."""
    has_names: bool = True
    """Whether that row names the columns. If not, it is the first row of data."""
    is_sure: bool = True
    """False if nothing tells the row from one of data, as in a table of single words."""
    title_rows: int = 0


class _Candidate(NamedTuple):
    """A row that may be the header. The fields are in order of weight, and the greatest wins."""

    is_wide: bool
    """Whether it fills more than half the columns, as a title does not."""
    strength: int
    """How unlike the data it is, with a single weak sign rounded away."""
    size: int
    order: int
    """Of wide rows the first wins, and of narrow ones the last."""
    above: int
    """The number of rows above it."""


def find_header(rows: Sequence[Row], line: int | None = None) -> Header:
    """The header among a table's first rows that are not blank.

    A ``line`` says where it is, and line 0 that there is none.

    >>> rows = [["Study 1"], ["item", "", "kind"], ["1", "Owls hoot.", "sentence"]]
    >>> find_header([Row(cells, "", line) for line, cells in enumerate(rows, 1)])
    Header(line=2, has_names=True, is_sure=True, title_rows=1)
    """
    if not rows:
        raise InputError("the table is empty")
    if line is not None:
        if line and line not in (row.line for row in rows):
            raise InputError(f"line {line} cannot be the header, as it is blank or too far down")
        return Header(line or rows[0].line, has_names=line > 0)
    data = _later_half(rows)
    kinds = _column_kinds(data)
    width = median_high([_filled(row) for row in data or rows])
    candidates = []
    for above, row in enumerate(rows[:TITLE_ROWS]):
        unlikeness, is_wide = _unlikeness(row, kinds), 2 * _filled(row) > width
        if is_wide and unlikeness < 0:
            break
        # A header may leave a column unnamed, so empty cells count only against a clear one.
        size = min(_filled(row) if unlikeness > 1 else len(row.cells), width)
        order = -above if is_wide else above
        candidates.append(_Candidate(is_wide, unlikeness // 2, size, order, above))
    if not candidates:
        return Header(rows[0].line, has_names=False)
    best, *others = sorted(candidates, reverse=True)
    row = rows[best.above]
    has_rival = best.strength > 0 and any(other[:2] == best[:2] for other in others)
    return Header(row.line, True, _unlikeness(row, kinds) > 0 and not has_rival, best.above)


def has_column_of_numbers(rows: Sequence[Row]) -> bool:
    """Whether some rows have several columns, and the data in one of them are numbers."""
    kinds = _column_kinds(_later_half(rows))
    return len(kinds) > 1 and "number" in kinds


def numbered_names(count: int) -> list[str]:
    """The names of the columns of a table without a header."""
    return [f"column{number}" for number in range(1, count + 1)]


def _later_half(rows: Sequence[Row]) -> Sequence[Row]:
    """The rows that are taken to be data, wherever the header is."""
    return rows[(len(rows) + 1) // 2 :]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _kind(cell: str) -> str | None:
    cell = cell.strip()
    if not cell.strip("-.?") or cell in MISSING:
        return None
    if NUMBER.fullmatch(cell):
        return "number"
    if " " not in cell:
        return "word"
    return "sentence" if looks_finished(cell) else "phrase"


def _column_kinds(rows: Sequence[Row]) -> list[str | None]:
    """For each column, its usual kind of cell, if it has one."""
    columns = zip_longest(*(row.cells for row in rows), fillvalue="")
    counts = (Counter(filter(None, map(_kind, column))) for column in columns)
    return [
        next((kind for kind in own if own[kind] > _USUAL_SHARE * own.total()), None)
        for own in counts
    ]


def _unlikeness(row: Row, kinds: Sequence[str | None]) -> int:
    """Above 0 if a row looks like names for these columns, and below 0 if it looks like data."""
    signs = {pair for pair in zip(map(_kind, row.cells), kinds, strict=False) if pair[0]}
    # Each sign counts once, since many columns may be named by numbers, as years or raters are.
    return (
        2 * any(own != usual == "number" for own, usual in signs)
        - 2 * len(signs & {("number", "number"), ("sentence", "sentence")})
        # One word above sentences is only a weak sign, as a region may be one word long.
        + (("word", "sentence") in signs)
    )
