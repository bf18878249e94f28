"""Lists of fragments, which the core writes as lines with tabs and without a header."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from pcfgrs._base.files import StrPath, suffix_of, write_binary
from pcfgrs.formats.tables import Dialect


@contextmanager
def open_listing(path: StrPath, *, any_name: bool = False) -> Iterator[BinaryIO]:
    """A stream for such lines, which become CSV if the name asks for that.

    A name that asks for a third format is refused, unless ``any_name`` is set.
    """
    suffix = suffix_of(path)
    with write_binary(path, (".csv", suffix) if any_name else (".csv",)) as stream:
        yield laid_out(stream, Dialect.for_name(path).line) if suffix == ".csv" else stream


def laid_out(stream: BinaryIO, layout: Callable[[list[str]], str]) -> BinaryIO:
    """A stream that hands the cells of each line to ``layout``, and writes what that returns."""
    return cast(BinaryIO, _Rewriter(stream, layout))


class _Rewriter(io.RawIOBase):
    def __init__(self, stream: BinaryIO, layout: Callable[[list[str]], str]) -> None:
        self.stream, self.layout, self.unfinished = stream, layout, b""

    def write(self, data: Any) -> int:
        *lines, self.unfinished = (self.unfinished + data).split(b"\n")
        for line in lines:
            self.stream.write(self.layout(line.decode().split("\t")).encode() + b"\n")
        return len(data)
