"""A user's table, from a file or a DataFrame, as the code that measures it sees it.

Both kinds give their cells as text through this one class, and so get the same checks.
"""

from __future__ import annotations

import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

from pcfgrs.errors import InputError
from pcfgrs.formats.cells import RETYPE
from pcfgrs.formats.header import MISSING

TEXT_COLUMNS = ("word", "token", "text", "content", "region", "sentence", "stimulus")
"""The usual names of the column of text, the most telling first."""

# Each language has its own names for errors, such as #WERT! and #¿NOMBRE?. A narrow cell shows ###.
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[^\W\da-z][^\sa-z]*[!?]|#N[/.]?[ABDV]|#{3,}|Err:\d{3}")
# As pandas and R write a list, an array or a tuple of strings into a cell.
_PRINTED_LIST = re.compile(r"""(?s)(\[|c?\()(['"]).*?\2,?\s+['"].*['"][])]|\[(['"])\S*\3\]""")
# BIDS, the layout of data in neuroimaging, writes n/a.
_NO_VALUE = ("", "n/a", *MISSING)


def as_key(cell: str) -> str:
    """A cell as it is compared with others: as typed, however its accents are encoded."""
    return unicodedata.normalize("NFC", cell)


def plain_name(name: Hashable) -> str:
    """A column's name without what people vary: letter case, and quotes and spaces around it."""
    return as_key(str(name).strip().strip('"').casefold())


def with_header_remedy(error: InputError) -> InputError:
    """The error, with the advice to say where the header is."""
    remedy = "give the header's line with {}, or 0 if there is none".format
    return error.with_remedy(remedy("read_stimuli(header=)"), remedy("--header"))


class UserTable(ABC):
    """Columns of cells. A method's ``at`` is a column's position, and ``row`` a row's, from 0."""

    names: Sequence[Hashable]
    """The names of the columns."""
    decimal = "."
    quotes_words = False
    """Whether the table tells the word NA from a missing value, as R's files do."""
    is_header_sure = True
    """False if the names may be a file's first row of data."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of rows."""

    @abstractmethod
    def cells(self, at: int) -> list[str]:
        """The text of a column's cells, without spaces around it. A missing value is empty."""

    @abstractmethod
    def values(self, at: int) -> Sequence[Any]:
        """A column's values as they are stored, with None for a missing one."""

    @abstractmethod
    def check(self, at: int, as_text: bool) -> None:
        """Refuse a column that lacks values which the user sees, or with ``as_text`` their text."""

    @abstractmethod
    def error(self, problem: str, row: int | None = None) -> InputError:
        """An error that names the table's file and the row's place, as far as they are known."""

    def doubt_about(self, at: int) -> InputError | None:
        """What may have happened to a column of stimuli before it came here."""
        return None

    def find(self, name: Hashable) -> int | None:
        """The position of a column. Letter case and spaces count only where names are alike."""
        found = [at for at, own in enumerate(self.names) if own == name] or [
            at for at, own in enumerate(self.names) if plain_name(own) == plain_name(name)
        ]
        if len(found) > 1:
            raise self.error(f"several columns are named {name!r}")
        return found[0] if found else None

    def require(self, name: Hashable) -> int:
        """The position of a column, given by its name or by a string with its number from 1."""
        if (at := self.find(name)) is not None:
            return at
        numbered = {str(at + 1): at for at in range(len(self.names))}
        # Where numbers are names, as of regions, one that is missing is no position.
        if isinstance(name, str) and not any(str(own).strip().isdigit() for own in self.names):
            at = numbered.get(name.strip())
        if at is None:
            error = self.error(f"no column is named {name!r}; {self.listing()}")
            raise error if self.is_header_sure else with_header_remedy(error)
        # Someone who gives a column's number may do so because the file has no names.
        if self.names[at] and not self.is_header_sure:
            problem = f"{self.title(at)!r} may be the name of a column or its first cell of data"
            raise with_header_remedy(self.error(problem))
        return at

    def require_all(self, names: Any) -> list[int]:
        """The positions of the columns in an option: a name, names with commas, or a list."""
        if names is None:
            return []
        is_list = isinstance(names, Iterable) and not isinstance(names, str)
        if is_list and not (isinstance(names, tuple) and names in self.names):
            return [at for name in names for at in self.require_all(name)]
        if isinstance(names, str) and self.find(names) is None:
            return list(map(self.require, names.split(",")))
        return [self.require(names)]

    def title(self, at: int) -> str:
        """The name of a column, for messages and for the names of its measures."""
        return str(self.names[at]).strip() or f"column{at + 1}"

    def listing(self) -> str:
        """The columns, for a message."""
        return f"the columns are {', '.join(map(repr, self.names))}"

    def keys(self, at: int) -> list[str]:
        """The cells of a column that identifies rows, such as the items."""
        self.check(at, as_text=False)
        return list(map(as_key, self.cells(at)))

    def numbers(self, at: int) -> list[float]:
        """The values of a column of numbers, with NaN for a missing one."""
        self.check(at, as_text=False)
        numbers = []
        for row, (value, cell) in enumerate(zip(self.values(at), self.cells(at), strict=True)):
            written = cell.replace(self.decimal, ".") if isinstance(value, str) else value
            try:
                numbers.append(math.nan if cell in _NO_VALUE else float(written))
            except (TypeError, ValueError):
                raise self.error(f"{self.title(at)} must hold numbers, not {cell!r}", row) from None
        return numbers

    def text(self, at: int) -> list[str]:
        """The cells of a column of stimuli, which no program may have turned into anything else."""
        self.check(at, as_text=True)
        cells, title = self.cells(at), self.title(at)
        for row, (value, cell) in enumerate(zip(self.values(at), cells, strict=True)):
            if isinstance(value, list | tuple) or _PRINTED_LIST.fullmatch(cell):
                problem = f"has the list {cell:.40}; join its words with spaces"
            elif isinstance(value, bool) or not isinstance(value, str | Real | None):
                problem = (
                    f"must hold text, but has the {type(value).__name__} {cell:.40}; "
                    f"if a spreadsheet made that of what was typed, {RETYPE}"
                )
            elif _SPREADSHEET_ERROR.fullmatch(cell):
                problem = f"has {cell}, which a spreadsheet made of what was typed; {RETYPE}"
            else:
                continue
            raise self.error(f"{title} {problem}", row)
        return cells
