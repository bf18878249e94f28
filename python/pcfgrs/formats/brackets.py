"""Feeding files of trees to the reader: brackets piece by piece, and other formats whole."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import BinaryIO

import pcfgrs._core as _core
from pcfgrs._base.files import blaming, decode, display_name, open_binary, plain_newlines
from pcfgrs._base.folders import is_documentation, warn_of_skipped
from pcfgrs._base.memory import require_memory
from pcfgrs._base.running import progress_bar
from pcfgrs._base.strings import valid_unicode
from pcfgrs.errors import InputError, TreeError
from pcfgrs.formats.kinds import BRACKETS, EXPORT, SAVED, XML_TREES, peek, recognize

# One thread does best with blocks that stay in its cache; several need enough to share.
_SMALL_BLOCK, _LARGE_BLOCK = 1 << 18, 1 << 22

# Kinds of gap between trees.
_BLANK, _FAILED_PARSE, _TEXT = 0, 1, 3

# The formats in which nodes name their parents or children, and which are read whole.
_LINKED = (EXPORT, XML_TREES)
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")

_INNERMOST = re.compile(rb"\([^()]*\)")
# An only child, without the space of a frontier node, and with a small or a foreign letter.
_BRACKETED_WORD = re.compile(rb"\([^\s()]+\s*\((?=[^\s()]*[a-z\x80-\xff])[^\s()]+\)\s*\)")
_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_SAMPLE = 1 << 12


@dataclass(frozen=True)
class Notes:
    """What reading met besides trees."""

    problems: Sequence[TreeError] = ()
    skipped_files: Sequence[str] = ()
    failures: int = 0
    # For each failure, skipped tree, line of text and blank line: the number of trees before it,
    # False if it is blank, and whether it is text.
    gap_places: Sequence[int] = ()
    gap_failed: Sequence[bool] = ()
    gap_is_text: Sequence[bool] = ()

    def without_places(self) -> Notes:
        """The notes for trees that are no longer numbered as they were read."""
        return replace(self, gap_places=(), gap_failed=(), gap_is_text=())


def read_files(
    reader: _core.TreeReader,
    files: Sequence[str],
    encoding: str | None,
    threads: int | None,
    bracketed_words: bool | None = False,
) -> tuple[_core.Treebank, Notes]:
    """Read ``files``. Among several, those that are not treebanks are passed over and listed."""
    skipped = []
    with progress_bar(None, "MB", "reading") as progress:
        size = 0
        for file in files:
            blocks = _blocks(file, encoding, _SMALL_BLOCK if threads == 1 else _LARGE_BLOCK)
            kind, blocks = peek(blocks, encoding)
            head, linked = next(blocks, b""), kind in _LINKED
            if len(files) == 1 and kind.format == SAVED:
                with blaming(file):
                    return _core.Treebank.from_bytes(_whole(head, blocks)), Notes()
            has_trees = linked or kind.format == BRACKETS.format
            if len(files) > 1 and (is_documentation(file) or not has_trees):
                skipped.append(file)
                continue
            reader.begin(display_name(file), _brackets_words(head, bracketed_words))
            for block in [_whole(head, blocks)] if linked else chain([head], blocks):
                if linked:
                    text = decode(block, file, encoding or _declared_encoding(block))
                    reader.add_linked(plain_newlines(text), kind == XML_TREES)
                # UTF-8 with plain line ends goes in as it is, which saves decoding it twice.
                elif encoding or b"\r" in block or not reader.feed(block, threads):
                    reader.feed(_as_utf8(block, file, encoding, reader), threads)
                size += len(block)
                if progress:
                    progress(size >> 20)
            reader.end()
    if unexpected := [file for file in skipped if not is_documentation(file)]:
        warn_of_skipped(unexpected, "no trees were found there as text")
    return _finish(reader, skipped)


def read_string(reader: _core.TreeReader, text: str) -> tuple[_core.Treebank, Notes]:
    """Read trees that come from no file."""
    if not isinstance(text, str):
        raise TreeError(f"expected trees in brackets, not {type(text).__name__}")
    text = plain_newlines(valid_unicode(text))
    data = text.encode()
    reader.begin(None, _brackets_words(data, None))
    if (kind := recognize(data)) in _LINKED:
        reader.add_linked(text.removeprefix("\ufeff"), kind == XML_TREES)
    else:
        reader.feed(data, 1)
    reader.end()
    return _finish(reader, [])


def _finish(reader: _core.TreeReader, skipped: list[str]) -> tuple[_core.Treebank, Notes]:
    core, problems, places, kinds = reader.finish()
    errors = [TreeError(*problem) for problem in problems]
    failed, is_text = [kind != _BLANK for kind in kinds], [kind == _TEXT for kind in kinds]
    return core, Notes(errors, skipped, kinds.count(_FAILED_PARSE), places, failed, is_text)


def _blocks(file: str, encoding: str | None, size: int) -> Iterator[bytes]:
    """Pieces that decode on their own: whole lines of UTF-8, or else the whole file."""
    with open_binary(file) as stream:
        pieces = iter(partial(stream.read, size), b"")
        for piece in pieces:
            if encoding or piece.startswith(_WIDE_MARKS):
                yield _whole(piece, pieces)
            else:
                yield piece + _whole(b"", _rest_of_line(stream, size))


def _rest_of_line(stream: BinaryIO, size: int) -> Iterator[bytes]:
    while piece := stream.readline(size):
        yield piece
        if piece.endswith(b"\n"):
            return


def _whole(first: bytes, rest: Iterator[bytes]) -> bytes:
    """The pieces joined, if there is the memory to decode them."""
    pieces, size, allowed = [first], len(first), 0
    for piece in rest:
        pieces.append(piece)
        if (size := size + len(piece)) > allowed:
            require_memory(6 * size, "the text of the trees")
            allowed = size + size // 4
    return b"".join(pieces)


def _as_utf8(block: bytes, file: str, encoding: str | None, reader: _core.TreeReader) -> bytes:
    try:
        return plain_newlines(decode(block, file, encoding)).encode(errors="replace")
    except InputError as error:
        error.line = error.line and error.line + reader.lines()
        raise error.at(error.file) from None


def _declared_encoding(data: bytes) -> str | None:
    found = _XML_ENCODING.match(data)
    return found[1].decode() if found else None


def _brackets_words(start: bytes, given: bool | None) -> bool:
    """Whether words have brackets of their own: as ``given``, or else if most at the start do."""
    if given is not None:
        return bool(given)
    # Without its zero bytes UTF-16 shows its brackets too.
    sample = start[: 2 * _SAMPLE].replace(b"\0", b"")[:_SAMPLE]
    words = len(_BRACKETED_WORD.findall(sample))
    return words > 1 and 2 * words > len(_INNERMOST.findall(sample))
