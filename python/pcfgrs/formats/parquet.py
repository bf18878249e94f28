"""Writing Parquet through pyarrow, which is imported only then. Memory holds one row group."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from pcfgrs._base.files import StrPath, display_name, keep_earlier, path_name, write_binary
from pcfgrs._base.optional import optional_module
from pcfgrs.errors import InputError

PARQUET = ".parquet"

_ROWS_A_GROUP = 1 << 16


def check_parquet_name(path: StrPath) -> Any:
    """Refuse an output that cannot be written as Parquet; otherwise return pyarrow."""
    if path_name(path).lower().endswith(".gz"):
        raise InputError("Parquet is compressed already; leave out the .gz", display_name(path))
    return optional_module("pyarrow", "Parquet")


@contextmanager
def arrow_writer(path: StrPath, schema: Any) -> Iterator[Callable[[Any], None]]:
    """A function that adds an Arrow table to a new file, as a row group. The file is atomic."""
    check_parquet_name(path)
    parquet, rows = optional_module("pyarrow.parquet", "Parquet"), 0
    with (
        write_binary(path, (PARQUET,), is_text=False) as stream,
        parquet.ParquetWriter(stream, schema, compression="zstd") as writer,
    ):

        def write(table: Any) -> None:
            nonlocal rows
            rows += len(table)
            writer.write_table(table)

        yield write
        if not rows:
            keep_earlier(path)


@contextmanager
def write_parquet(
    path: StrPath, header: Sequence[str]
) -> Iterator[Callable[[Iterable[Sequence[object]]], None]]:
    """A function that adds rows to a new file. None and NaN are missing values.

    A column's type is the narrowest that holds all its values, which only the last row settles. So
    full row groups wait in a temporary file until then.
    """
    import tempfile

    pa = check_parquet_name(path)
    if repeated := [name for at, name in enumerate(header) if name in header[:at]]:
        problem = f"Parquet's columns need different names, and two are called {repeated[0]!r}"
        raise InputError(f"{problem}; rename one, or write .tsv or .csv", display_name(path))
    rows: list[Sequence[object]] = []
    types: list[set[Any]] = [set() for _ in header]

    def take_group() -> Any:
        columns = [_array(pa, [row[at] for row in rows]) for at in range(len(header))]
        for seen, column in zip(types, columns, strict=True):
            seen.add(column.type)
        rows.clear()
        return pa.Table.from_arrays(columns, names=list(header))

    with ExitStack() as stack:
        waiting: Any = None
        groups = 0

        def write(more: Iterable[Sequence[object]]) -> None:
            nonlocal waiting, groups
            for row in more:
                rows.append(row)
                if len(rows) == _ROWS_A_GROUP:
                    waiting = waiting or stack.enter_context(tempfile.TemporaryFile())
                    pickle.dump(take_group(), waiting)
                    groups += 1

        yield write
        last = take_group()
        schema = pa.schema(zip(header, (_widest(pa, seen) for seen in types), strict=True))
        with arrow_writer(path, schema) as write_group:
            if waiting:
                waiting.seek(0)
            for _ in range(groups):
                write_group(pickle.load(waiting).cast(schema, safe=False))
            if len(last):
                write_group(last.cast(schema, safe=False))


def read_column(path: StrPath, name: str) -> list[Any]:
    """The values in one column of a Parquet file."""
    pa = optional_module("pyarrow", "Parquet")
    try:
        with optional_module("pyarrow.parquet", "Parquet").ParquetFile(path_name(path)) as file:
            if name not in file.schema_arrow.names:
                raise InputError(f"this table has no column {name!r}", display_name(path))
            values: list[Any] = file.read([name])[name].to_pylist()
            return values
    except pa.ArrowInvalid:
        raise InputError("not a whole Parquet file", display_name(path)) from None


def _array(pa: Any, values: list[object]) -> Any:
    """A column of one type. Mixed values, and integers past 64 bits, become text."""
    kinds = set(map(type, values))
    # pyarrow would take True for 1 among floats.
    if not (bool in kinds and len(kinds - {bool, type(None)})):
        try:
            array = pa.array(values, from_pandas=True)
            if array.null_count == len(values) and float in kinds:
                return array.cast(pa.float64())
            return array
        except (pa.ArrowException, OverflowError, TypeError):
            pass
    return pa.array([None if it is None or it != it else str(it) for it in values], pa.string())


def _widest(pa: Any, types: set[Any]) -> Any:
    types = types - {pa.null()}
    if len(types) == 1:
        return next(iter(types))
    is_numeric = all(pa.types.is_integer(it) or pa.types.is_floating(it) for it in types)
    return pa.float64() if types and is_numeric else pa.string()
