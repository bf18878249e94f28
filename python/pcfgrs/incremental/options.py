"""What a table of measures is asked to hold, and the lagged columns that follow from it."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pcfgrs._base.running import one_of, whole_number
from pcfgrs.errors import InputError
from pcfgrs.incremental.columns import ADDABLE, COLUMNS, Column, FromTree
from pcfgrs.incremental.combining import Columns

UNITS = ("row", "word", "token")
"""What can get a row of output: a row of the user's or a region of it, a word, or a token."""

_MOST_LAGS = 100


@dataclass
class Options:
    """The checked options of ``IncrementalParser.metrics``, which describes them."""

    unit: str = "word"
    split: bool = True
    end: bool = False
    conveyed: bool = False
    ratio: bool = False
    add: str | Iterable[str] | None = None
    entropy: bool = True
    punctuation: bool = True
    marks: str | None = None
    plain: bool = False
    lags: int = 0

    def __post_init__(self) -> None:
        one_of("unit", self.unit, UNITS)
        for flag in ("split", "end", "conveyed", "ratio", "entropy", "punctuation", "plain"):
            setattr(self, flag, bool(getattr(self, flag)))
        whole_number("lags", self.lags, 0, _MOST_LAGS)
        if self.marks is not None and not isinstance(self.marks, str):
            raise InputError(f"marks must be a string such as '|', not {self.marks!r}")
        if self.conveyed and not self.entropy:
            raise InputError("conveyed is a difference of entropies, and so needs the entropy")
        if self.end and (self.marks or self.unit == "row"):
            raise InputError("the end of a sentence gets a row only among words or tokens")
        flagged = [
            column
            for column in COLUMNS.values()
            if column.option != "add" and (column.option is None or getattr(self, column.option))
        ]
        names = _names(self.add)
        self.named = [name for name in names if name != "all"]
        """The columns that ``add=`` asks for by their own names."""
        added = ADDABLE if "all" in names else names
        self.columns: list[Column] = flagged + [COLUMNS[name] for name in added]
        """The columns of measures, in their order."""

    @property
    def needs_trees(self) -> bool:
        """Whether a column comes from the best tree."""
        return any(isinstance(column.source, FromTree) for column in self.columns)

    @property
    def needs_heads(self) -> bool:
        """Whether a column is a measure of memory."""
        return any(map(_needs, self.columns))

    def add_tree_columns(self) -> None:
        """Add every column that comes from a tree."""
        self.columns += [one for one in COLUMNS.values() if isinstance(one.source, FromTree)]

    def leave_out(self, obstacles: Mapping[str, InputError]) -> None:
        """Drop the columns whose needs cannot be met, and refuse any that was asked for by name."""
        for name in self.named:
            if obstacle := obstacles.get(_needs(COLUMNS[name])):
                error = InputError(f"{name} {obstacle.message}")
                error.remedy = obstacle.remedy
                raise error
        self.columns = [column for column in self.columns if _needs(column) not in obstacles]

    def lagged(self) -> list[tuple[str, str, int]]:
        """Each lagged column's name, the measure that it repeats, and from how many rows above."""
        names = [column.name for column in self.columns if column.is_graded]
        lags = range(1, self.lags + 1)
        return [(f"{name}_lag{lag}", name, lag) for name in names for lag in lags]

    def added(self, has_regions: bool) -> list[str]:
        """The names of all the columns that are added to a user's rows."""
        place = [] if self.unit == "row" else ["position", self.unit]
        if has_regions:
            place = ["region", *(place or ["region_text"])]
        measures = [column.name for column in self.columns]
        return [*place, *measures, "sentence_starts", *(name for name, _, _ in self.lagged())]


class Spillover:
    """Adds the lagged columns to a table, which may come in parts."""

    def __init__(self, options: Options) -> None:
        self._lagged = options.lagged()
        # For each lagged column, the text and the value of each of the last rows.
        self._above: dict[str, deque[tuple[int, Any]]] = {
            name: deque([(-1, math.nan)] * lag, lag) for name, _, lag in self._lagged
        }

    def add(self, columns: Columns, texts: Sequence[int]) -> None:
        """Add the lagged columns to ``columns``.

        The rows are in reading order, and ``texts`` has the number of each one's text.
        """
        for name, measure, _ in self._lagged:
            above, columns[name] = self._above[name], []
            for text, value in zip(texts, columns[measure], strict=True):
                columns[name].append(above[0][1] if above[0][0] == text else math.nan)
                above.append((text, value))


def _needs(column: Column) -> str:
    return column.source.needs if isinstance(column.source, FromTree) else ""


def _names(add: str | Iterable[str] | None) -> list[str]:
    """The names in ``add=``, which has them in a list or with commas between them, or ``all``."""
    if not isinstance(add, Iterable | None):
        raise InputError(f"add must be a list of names, or 'all', not {add!r}")
    given = [add] if isinstance(add, str) else [] if add is None else add
    names = [name for part in given for name in str(part).replace(",", " ").split()]
    for name in names:
        one_of("a measure to add", name, (*ADDABLE, "all"))
    return list(dict.fromkeys(names))
