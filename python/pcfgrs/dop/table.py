"""Tables of fragments."""

from __future__ import annotations

import io
import operator
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, BinaryIO, Generic, SupportsIndex, cast, overload

from pcfgrs._base.files import StrPath
from pcfgrs._base.memory import result_budget
from pcfgrs._base.moved import moved_names
from pcfgrs._base.optional import optional_module
from pcfgrs._base.running import progress_bar, thread_count
from pcfgrs._base.saved import Saved
from pcfgrs._base.strings import aligned
from pcfgrs._core import FragmentTable as CoreTable
from pcfgrs.dop.fragment import Fragment
from pcfgrs.errors import InputError, LimitError
from pcfgrs.formats.listings import Cells, column_suffixes, open_listing
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import TypeVar

    RowType = TypeVar("RowType", default=tuple[str, int])
else:
    from typing import TypeVar

    # Before Python 3.13, only a type checker knows of defaults for type variables.
    RowType = TypeVar("RowType")

Row = tuple[str, int] | tuple[str, int, int]
Output = StrPath | BinaryIO

_SIZE = ("depth", "leaves", "words", "sites")
_ROWS_AT_ONCE = 4096
_ROWS_SHOWN = 10
# A Python string's header and the other columns of a data frame, with their working copies.
_BYTES_PER_ROW = 200


class FragmentTable(Saved, Generic[RowType]):
    """An immutable list of ``(text, count)``, held in Rust. Selections of it copy no fragments.

    A number or a fragment gives a row, and a slice, a list of numbers or a Boolean mask gives a
    table. A table of the fragments that two treebanks share has rows ``(text, count in the first,
    count in the second)``.

    >>> from pcfgrs import dop
    >>> table = dop.fragments(["(S (N owls) (V hoot))", "(S (N owls) (V fly))"], min_count=1)
    >>> len(table), table[0]
    (9, ('(S (N owls) (V hoot))', 1))
    >>> "(N owls)" in table, table["(N owls)"]
    (True, ('(N owls)', 2))
    >>> table[table.column("words") > 0].sort()[:2]
    count  fragment
        2  (S (N owls) (V ))
        2  (N owls)
    """

    __slots__ = ("__weakref__", "_core")
    _core: CoreTable
    _core_type = CoreTable

    def __init__(self) -> None:
        raise TypeError("tables come from dop.fragments, dop.recurring_fragments and dop.lookup")

    @classmethod
    def concat(cls, tables: Iterable[FragmentTable[RowType]]) -> FragmentTable[RowType]:
        """The rows of some tables, one after another; ``a + b`` joins two.

        >>> from pcfgrs import dop
        >>> parts = [dop.fragments([tree], min_count=1) for tree in ("(N owls)", "(N bats)")]
        >>> list(FragmentTable.concat(parts))
        [('(N owls)', 1), ('(N bats)', 1)]
        """
        return cls._wrap(CoreTable.concat([table._core for table in tables]))

    @property
    def columns(self) -> list[str]:
        """The names that ``column`` and ``sort`` take, and ``to_pandas`` gives."""
        shares = [f"relative_frequency{suffix}" for suffix in self._suffixes]
        counts = dict.fromkeys(["count", *self._count_names])
        return ["fragment", *counts, *shares, "root", *_SIZE]

    @property
    def _suffixes(self) -> list[str]:
        return column_suffixes(self._core.columns)

    @property
    def _count_names(self) -> list[str]:
        return [f"count{suffix}" for suffix in self._suffixes]

    def column(self, name: str) -> NDArray[Any]:
        """One of the ``columns`` as a NumPy array.

        A relative frequency is a count over the summed counts of the fragments with the same root
        label, in the table as it was found or joined: selecting rows does not change it.

        >>> from pcfgrs import dop
        >>> table = dop.fragments(["(N owls)"] * 3 + ["(N bats)"], min_count=1)
        >>> table.column("relative_frequency")
        array([0.75, 0.25])
        """
        import numpy as np

        if name not in self.columns:
            raise InputError(f"there is no column {name!r}; choose from {', '.join(self.columns)}")
        side = int(name.endswith("_second"))
        if name == "fragment":
            self._check_text_fits()
            texts = (text for chunk in self._chunks() for text in chunk.texts())
            return np.fromiter(texts, object, len(self))
        if name == "root":
            numbers, labels = self._core.roots()
            return np.array(labels, object)[numbers]
        if name in _SIZE:
            return self._core.sizes()[_SIZE.index(name) :: len(_SIZE)].copy()
        if name == "count" and self._core.columns == 2:
            return self._core.counts(0) + self._core.counts(1)
        if name.startswith("count"):
            return self._core.counts(side)
        return self._core.counts(side) / np.maximum(self._core.totals(side), 1)

    def sort(self, by: str = "count", *, descending: bool | None = None) -> FragmentTable[RowType]:
        """The table in the order of a column: numbers falling and text rising. Ties stay in order.

        >>> from pcfgrs import dop
        >>> list(dop.fragments(["(N owls)", "(N bats)"], min_count=1).sort("fragment"))
        [('(N bats)', 1), ('(N owls)', 1)]
        """
        keys = self.column(by)
        if descending is None:
            descending = keys.dtype != object
        if descending:
            return self[len(self) - 1 - keys[::-1].argsort(kind="stable")[::-1]]
        return self[keys.argsort(kind="stable")]

    def index(self, fragment: str | Tree) -> int:
        """The number of the first row that has a fragment; a ValueError if none has.

        >>> from pcfgrs import dop
        >>> dop.fragments(["(N owls)", "(N bats)"], min_count=1).index("(N bats)")
        1
        """
        if (row := self._row_of(fragment)) is None:
            raise InputError(f"{fragment} is not in this table")
        return row

    def fragment(self, row: int) -> Fragment:
        """One fragment as a tree, to draw or to substitute.

        >>> from pcfgrs import dop
        >>> dop.recurring_fragments(["(S (N owls) hoot)", "(S (N bats) hoot)"]).fragment(0).sites()
        ['N']
        """
        return Fragment._wrap(self._only(row).to_trees().tree(0))

    def to_pandas(self) -> pd.DataFrame:
        """A data frame with all the ``columns``; a LimitError if it would not fit in memory.

        >>> from pcfgrs import dop
        >>> dop.recurring_fragments(["(S (N owls) hoot)", "(S (N bats) hoot)"]).to_pandas()
                fragment  count  relative_frequency root  depth  leaves  words  sites
        0  (S (N ) hoot)      2                 1.0    S      1       2      1      1
        """
        import pandas as pd

        columns = {name: self.column(name) for name in self.columns if name not in _SIZE}
        sizes = self._core.sizes().reshape(-1, len(_SIZE)).T
        return pd.DataFrame(columns | dict(zip(_SIZE, sizes, strict=True)))

    def to_arrow(self) -> Any:
        """A pyarrow table with all the ``columns``, made without a Python string for each row.

        polars and DuckDB take the result, or this table itself.

        >>> from pcfgrs import dop
        >>> dop.fragments(["(N owls)"] * 2).to_arrow().select(["fragment", "count"]).to_pylist()
        [{'fragment': '(N owls)', 'count': 2}]
        """
        pa = optional_module("pyarrow", "an Arrow table")
        self._check_text_fits()
        buffers = map(pa.py_buffer, self._core.text_column())
        numbers, labels = self._core.roots()
        sizes = self._core.sizes().reshape(-1, len(_SIZE)).T
        made = {
            "fragment": pa.LargeStringArray.from_buffers(len(self), *buffers),
            "root": pa.array(labels, pa.string()).take(numbers),
            **dict(zip(_SIZE, sizes, strict=True)),
        }
        return pa.table({it: made[it] if it in made else self.column(it) for it in self.columns})

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def write(self, path: Output, *, relative: bool = False, threads: int | None = None) -> None:
        """Write disco-dop's format, a fragment, a tab and its count, to a path or a binary file.

        Nothing is quoted. A path named ``.csv`` gets commas and quotes, and one named ``.parquet``
        gets typed columns. With ``relative``, a count is written over the total for its root label.

        >>> from pcfgrs import dop
        >>> dop.fragments(["(N owls)", "(N bats)"], min_count=1).write("nouns.tsv", relative=True)
        >>> open("nouns.tsv").read()
        '(N owls)\\t1/2\\n(N bats)\\t1/2\\n'
        """
        threads = thread_count(threads)
        cells: Cells = "fraction" if relative else "count"
        with (
            opened(path, cells, self._core.columns) as stream,
            progress_bar(len(self), "fragments", "writing") as progress,
        ):
            self._core.write(stream.write, bool(relative), threads, progress)

    def _check_text_fits(self) -> None:
        sample = self[:: 1 + len(self) // 1000]._core.texts()
        need = len(self) * (_BYTES_PER_ROW + sum(map(len, sample)) // max(len(sample), 1))
        # Unlike a growing result, the strings are never copied, so they may take twice as much.
        if need > 2 * result_budget():
            raise LimitError(
                f"the text of {len(self):,} fragments needs about {need / 1e6:,.0f} MB, too much "
                "of this machine's memory; select some rows first, iterate, or write to a file"
            )

    def _row_of(self, fragment: str | Tree) -> int | None:
        if isinstance(fragment, str) and (row := self._core.row_of(fragment)) is not None:
            return row
        # The fragment may be spelt otherwise than a table does it, as in (NP) for (NP ).
        (text,) = CoreTable.from_trees(Treebank([fragment])._core).texts()
        return self._core.row_of(text)

    def _chunks(self) -> Iterator[CoreTable]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            yield self[start : start + _ROWS_AT_ONCE]._core

    def _only(self, row: SupportsIndex) -> CoreTable:
        if not -len(self) <= operator.index(row) < len(self):
            raise IndexError(f"no fragment number {row} among {len(self)}")
        return self._core.slice(operator.index(row) % len(self), 1, 1)

    def _select(self, chosen: ArrayLike) -> CoreTable:
        import numpy as np

        rows = np.asarray(chosen)
        if rows.dtype == bool and rows.shape == (len(self),):
            rows = np.flatnonzero(rows)
        if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
            raise IndexError("select with a number, a slice, numbers or one Boolean for each row")
        if rows.size and not -len(self) <= rows.min() <= rows.max() < len(self):
            raise IndexError(f"a row number is outside this table of {len(self)}")
        return self._core.select(rows.astype(np.int64) % max(len(self), 1))

    def __len__(self) -> int:
        return len(self._core)

    def __iter__(self) -> Iterator[RowType]:
        for chunk in self._chunks():
            counts = map(chunk.count_list, range(chunk.columns))
            yield from cast(Iterator[RowType], zip(chunk.texts(), *counts, strict=True))

    def __contains__(self, item: Any) -> bool:
        if _is_fragment(item):
            return self._row_of(item) is not None
        if isinstance(item, tuple):
            return any(row == item for row in self)
        raise TypeError(f"a table holds fragments and rows, not {type(item).__name__}")

    @overload
    def __getitem__(self, rows: int | str | Tree) -> RowType: ...
    @overload
    def __getitem__(self, rows: slice | list[int] | NDArray[Any]) -> FragmentTable[RowType]: ...
    def __getitem__(self, rows: Any) -> Any:
        if _is_fragment(rows):
            if (row := self._row_of(rows)) is None:
                raise KeyError(str(rows))
            return self[row]
        if isinstance(rows, slice):
            chosen = range(len(self))[rows]
            step = chosen.step if len(chosen) > 1 else 1
            return self._wrap(self._core.slice(chosen.start, step, len(chosen)))
        if hasattr(rows, "__len__"):
            return self._wrap(self._select(rows))
        return next(iter(self._wrap(self._only(rows))))

    def __add__(self, other: FragmentTable[RowType]) -> FragmentTable[RowType]:
        return self.concat([self, other]) if isinstance(other, FragmentTable) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FragmentTable):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __hash__(self) -> int:
        return hash((len(self), *self[:_ROWS_SHOWN]))

    def _shown(self) -> tuple[list[str], list[list[Any]], list[str]]:
        first: Any = self[:_ROWS_SHOWN]
        rows = [[*counts, text] for text, *counts in first]
        footer = [] if 0 < len(self) <= _ROWS_SHOWN else [f"[{len(self):,} fragments]"]
        return [*self._count_names, "fragment"], rows, footer

    def __repr__(self) -> str:
        header, rows, footer = self._shown()
        return "\n".join(aligned(header, rows) + footer)

    def _repr_html_(self) -> str:
        from html import escape

        header, rows, footer = self._shown()
        lines = ["".join(f"<th>{name}</th>" for name in header)]
        for *counts, text in rows:
            fragment = f'<td style="text-align: left"><code>{escape(text)}</code></td>'
            lines.append("".join(f"<td>{count}</td>" for count in counts) + fragment)
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        return f"<table>{body}</table>" + "".join(f"<p>{line}</p>" for line in footer)


def _is_fragment(item: object) -> bool:
    """Whether something is a fragment's text or a tree, be it ours or another library's."""
    return isinstance(item, str) or hasattr(item, "label")


def opened(
    output: Output, cells: Cells = "count", treebanks: int = 1
) -> AbstractContextManager[BinaryIO]:
    """A stream for lines with such ``cells``. A path is written atomically."""
    if isinstance(output, io.TextIOBase):
        raise InputError("fragments are written as bytes: give a path, '-' or a binary file")
    if isinstance(output, str | os.PathLike):
        return open_listing(output, cells, treebanks)
    return nullcontext(output)


__getattr__ = moved_names(__name__)
