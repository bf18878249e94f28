"""Cutting a file of trees into excerpts, each of which can be read on its own and anywhere."""

from __future__ import annotations

import os
import re
import shutil
import stat
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

import pcfgrs._core as _core
from pcfgrs._base.files import STANDARD_STREAM, display_name, open_binary
from pcfgrs.errors import InputError
from pcfgrs.formats.brackets import SMALL_PIECE, Excerpt, open_excerpt, pieces_of
from pcfgrs.formats.kinds import BRACKETS

# About how many times smaller gzip makes a treebank. Only speed and memory depend on it.
_COMPRESSION = 8
_FIRST_BRACKET = re.compile(rb"(?m)^([ \t]*)\(")


class TreeFile:
    """One file of trees, which may be read several times, also from another process."""

    def __init__(self, name: str) -> None:
        self.name = display_name(name)
        self.path = name if name == STANDARD_STREAM else os.path.abspath(name)
        self._stamp = _stamp_of(self.path)
        self._is_used_up = False

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once, and only by this process."""
        return self._stamp is None

    @property
    def is_compressed(self) -> bool:
        """Whether it is gzipped, so that it can be read only from its start."""
        return self.path.lower().endswith(".gz")

    @property
    def weight(self) -> int:
        """About the bytes of its text, as far as that is known without reading; 0 for a pipe."""
        return self._stamp[0] * (_COMPRESSION if self.is_compressed else 1) if self._stamp else 0

    def is_here(self) -> bool:
        """Whether this process finds the file at its path, as it was when it was first seen."""
        return not self.is_pipe and _stamp_of(self.path) == self._stamp

    def spool(self) -> None:
        """If this is a pipe, copy it to a temporary file, which lasts as long as this object."""
        if not self.is_pipe:
            return
        import tempfile

        self._check()
        handle, path = tempfile.mkstemp(prefix="pcfgrs-")
        weakref.finalize(self, _remove, path, os.getpid())
        with open(handle, "wb") as copy, open_binary(self.path) as stream:
            shutil.copyfileobj(stream, copy)
        self.path, self._stamp = path, _stamp_of(path)

    def open(self, encoding: str | None, bracketed_words: bool | None) -> Excerpt:
        """The whole file."""
        return open_excerpt(self.name, self.pieces(), encoding, bracketed_words)

    def pieces(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """Its text in whole lines: all of it, or that between two offsets at which lines begin."""
        self._check()
        with open_binary(self.path) as stream:
            if start:
                stream.seek(start)
            for piece in pieces_of(stream, SMALL_PIECE):
                if end is not None and start + len(piece) >= end:
                    yield piece[: end - start]
                    return
                start += len(piece)
                yield piece

    def excerpts(
        self, size: int, encoding: str | None, bracketed_words: bool | None, as_ranges: bool
    ) -> Iterator[tuple[Excerpt | TreeFile, int, int]]:
        """The file in excerpts of about ``size`` bytes, each with its size and its part of
        `weight`.

        With ``as_ranges``, an excerpt holds only its place in the file wherever that is possible.
        A format that cannot be cut comes whole.
        """
        self._check()
        with open_binary(self.path) as stream:
            whole = open_excerpt(
                self.name, pieces_of(stream, SMALL_PIECE), encoding, bracketed_words
            )
            if whole.kind.format != BRACKETS.format and not self.is_pipe:
                yield self, self.weight, self.weight
                return
            as_ranges &= whole.is_verbatim and not self.is_compressed and not self.is_pipe
            start, line, weight_left = 0, 1, self.weight
            for pieces in _runs_of_trees(whole, size):
                length = sum(map(len, pieces))
                content = _Range(self, start, start + length) if as_ranges else tuple(pieces)
                text_left = self._text_left(stream, start + length, whole.is_verbatim)
                weight = weight_left * length // max(length + text_left, 1)
                yield replace(whole, pieces=content, line=line), length, weight
                start, weight_left = start + length, weight_left - weight
                line += sum(map(_core.count_lines, pieces))

    def _text_left(self, stream: IO[bytes], taken: int, is_verbatim: bool) -> int:
        """About the bytes of text that are still to come, after ``taken`` have come."""
        if self._stamp is None:
            return 0
        size = self._stamp[0]
        if is_verbatim and not self.is_compressed:
            return size - taken
        # The rest is taken to expand as the file has so far. It is read a little ahead of the text.
        position = max(getattr(stream, "fileobj", stream).tell(), 1)
        return int((size - position + min(2 * SMALL_PIECE, size // 4)) * taken // position)

    def _check(self) -> None:
        if self.is_pipe and self._is_used_up:
            raise InputError("this pipe has been read already; spool() it first", self.name)
        self._is_used_up = True
        if not self.is_pipe and not self.is_here():
            problem = "this file has changed since the job began, or a worker cannot see it"
            raise InputError(problem, self.name)


@dataclass(frozen=True)
class _Range:
    """Some lines of a file, which are read when they are needed."""

    file: TreeFile
    start: int
    end: int

    def __iter__(self) -> Iterator[bytes]:
        return self.file.pieces(self.start, self.end)


def _runs_of_trees(file: Excerpt, size: int) -> Iterator[list[bytes]]:
    """The pieces of a file in runs of at least ``size`` bytes, each of which begins with a tree."""
    run: list[bytes] = []
    length, margin = 0, None
    for piece in file.pieces:
        if margin is None:
            first = _FIRST_BRACKET.search(piece.removeprefix(b"\xef\xbb\xbf"))
            margin = len(first[1]) if first else 0
        # A short piece may lie wholly inside one tree, and then shows no place that is safe to cut.
        can_cut = length >= size and 2 * len(piece) >= SMALL_PIECE
        if can_cut and file.kind.format == BRACKETS.format:
            cut = _core.tree_start(piece, margin)
            if cut is not None:
                yield [*run, piece[:cut]]
                run, length, piece = [], 0, piece[cut:]
        run.append(piece)
        length += len(piece)
    yield run


def _stamp_of(path: str) -> tuple[int, int] | None:
    """The size of a plain file and the time of its last change; None for anything else."""
    if path == STANDARD_STREAM or path.startswith(("/dev/std", "/dev/fd/")):
        return None
    try:
        status = os.stat(path)
    except OSError:
        # Opening the file will say what is wrong.
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def _remove(path: str, owner: int) -> None:
    # A forked child that ends must leave its parent's file alone.
    if os.getpid() == owner:
        os.remove(path)
