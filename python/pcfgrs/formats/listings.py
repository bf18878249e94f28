"""Lists of fragments, which the core writes as lines with tabs, without a header or quotes."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, Literal, cast

from pcfgrs._base.files import StrPath, suffix_of, write_binary
from pcfgrs._base.optional import optional_module
from pcfgrs.formats.parquet import PARQUET, arrow_writer, check_parquet_name
from pcfgrs.formats.tables import Dialect

Cells = Literal["count", "fraction", "trees"]
"""What follows a fragment for each treebank: ``3``, ``3/40`` or ``[0, 0, 7]``."""

_BYTES_A_GROUP = 1 << 24


def column_suffixes(treebanks: int) -> list[str]:
    """What tells apart the columns of each treebank."""
    usual = {1: [""], 2: ["_first", "_second"]}
    return usual.get(treebanks) or [f"_{number + 1}" for number in range(treebanks)]


@contextmanager
def open_listing(path: StrPath, cells: Cells, treebanks: int) -> Iterator[BinaryIO]:
    """A stream for such lines, which become CSV or Parquet if the name asks for that."""
    suffix = suffix_of(path)
    if suffix == PARQUET:
        with _parquet_listing(path, cells, column_suffixes(treebanks)) as stream:
            yield stream
        return
    with write_binary(path, (".csv",)) as stream:
        yield laid_out(stream, Dialect.for_name(path).line) if suffix == ".csv" else stream


def laid_out(stream: BinaryIO, layout: Callable[[list[str]], str]) -> BinaryIO:
    """A stream that hands the cells of each line to ``layout``, and writes what that returns."""

    def rewrite(text: bytes) -> None:
        lines = text.decode().split("\n")[:-1]
        stream.write("".join(layout(line.split("\t")) + "\n" for line in lines).encode())

    return cast(BinaryIO, _WholeLines(rewrite, 0))


class _WholeLines(io.RawIOBase):
    """A stream that passes on whole lines, once it has ``least`` bytes of them."""

    def __init__(self, take: Callable[[bytes], None], least: int) -> None:
        self.take, self.least, self.held = take, least, bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        if len(self.held) >= self.least and b"\n" in data:
            self.pass_on()
        return len(data)

    def pass_on(self) -> None:
        if end := self.held.rfind(b"\n") + 1:
            self.take(bytes(self.held[:end]))
            del self.held[:end]


@contextmanager
def _parquet_listing(path: StrPath, cells: Cells, suffixes: list[str]) -> Iterator[BinaryIO]:
    pa = check_parquet_name(path)
    csv, compute = (optional_module(f"pyarrow.{name}", "Parquet") for name in ("csv", "compute"))
    names = ["fragment", *(f"count{suffix}" for suffix in suffixes)]

    def typed(text: Any) -> Any:
        """The table for some lines, whose cells are all strings."""
        columns = {"fragment": text["fragment"]}
        for suffix in suffixes:
            cell = text[f"count{suffix}"].combine_chunks()
            if cells == "trees":
                inside = compute.utf8_trim(cell, "[]")
                # An empty string would split into one empty number.
                lists = compute.split_pattern(
                    compute.if_else(compute.equal(inside, ""), None, inside), ", "
                )
                columns[f"trees{suffix}"] = lists.cast(pa.list_(pa.int64())).fill_null([])
                continue
            numbers = compute.split_pattern(cell, "/") if cells == "fraction" else None
            count = (cell if numbers is None else compute.list_element(numbers, 0)).cast(pa.int64())
            columns[f"count{suffix}"] = count
            if numbers is not None:
                total = compute.list_element(numbers, 1).cast(pa.float64())
                share = compute.divide(count, compute.max_element_wise(total, 1.0))
                columns[f"relative_frequency{suffix}"] = share
        return pa.table(columns)

    def parsed(lines: bytes) -> Any:
        return csv.read_csv(
            pa.BufferReader(lines),
            csv.ReadOptions(use_threads=False, block_size=len(lines) + 1, column_names=names),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )

    nothing = pa.schema(dict.fromkeys(names, pa.string())).empty_table()
    with arrow_writer(path, typed(nothing).schema) as write:
        stream = _WholeLines(lambda lines: write(typed(parsed(lines))), _BYTES_A_GROUP)
        yield cast(BinaryIO, stream)
        stream.pass_on()
