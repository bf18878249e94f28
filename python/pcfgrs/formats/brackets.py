"""Feeding files of trees to the reader: brackets piece by piece, and other formats whole."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, Any

import pcfgrs._core as _core
from pcfgrs._base.files import (
    blaming,
    decode,
    display_name,
    line_batches,
    open_binary,
    plain_newlines,
    reading,
)
from pcfgrs._base.folders import is_documentation, warn_of_skipped
from pcfgrs._base.memory import require_memory
from pcfgrs._base.running import progress_bar
from pcfgrs._base.strings import valid_unicode
from pcfgrs.errors import InputError, TreeError
from pcfgrs.formats.kinds import (
    BRACKETS,
    CONLL,
    EXPORT,
    SAVED,
    XML_TREES,
    Kind,
    is_conllu,
    peek,
    recognize,
)

# One thread does best with pieces that stay in its cache; several need enough to share.
SMALL_PIECE, _LARGE_PIECE = 1 << 18, 1 << 22

# Kinds of gap between trees.
_BLANK, _FAILED_PARSE, _TEXT = 0, 1, 3

# The formats in which nodes name their parents or children, and which are read whole.
_LINKED = (EXPORT, XML_TREES, CONLL)
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")

_INNERMOST = re.compile(rb"\([^()]*\)")
# An only child, without the space of a frontier node, and with a small or a foreign letter.
_BRACKETED_WORD = re.compile(rb"\([^\s()]+\s*\((?=[^\s()]*[a-z\x80-\xff])[^\s()]+\)\s*\)")
_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_BARE_RETURN = re.compile(rb"\r[^\n]")
# This many first bytes show whether words have brackets of their own.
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


@dataclass(frozen=True)
class Excerpt:
    """A file that is ready to be read, or some whole trees from the middle of one."""

    name: str | None
    kind: Kind
    pieces: Iterable[bytes]
    """Its bytes, each piece ending at the end of a line."""
    encoding: str | None
    """That of the pieces. Brackets are always in UTF-8 by now."""
    bracketed_words: bool
    is_verbatim: bool
    """Whether the pieces are the file's own bytes, and not a conversion of them."""
    line: int = 1

    @property
    def is_treebank(self) -> bool:
        """Whether the file is read if it is one among others."""
        has_trees = self.kind in _LINKED or self.kind.format == BRACKETS.format
        return has_trees and not is_documentation(self.name or "")


@dataclass(frozen=True)
class Excerpts:
    """Excerpts that are all to be read. Each is opened only when its turn comes."""

    each: Iterator[Excerpt]


def open_excerpt(
    name: str | None, pieces: Iterator[bytes], encoding: str | None, bracketed_words: bool | None
) -> Excerpt:
    """A whole file, of which only the beginning is read now, to tell what it holds."""
    kind, pieces = peek(pieces, encoding)
    kind = CONLL if is_conllu(kind, name) else kind
    head = next(pieces, b"")
    pieces, bracketed_words = chain([head], pieces), _brackets_words(head, bracketed_words)
    is_plain = not (encoding or head.startswith(_WIDE_MARKS) or _BARE_RETURN.search(head[:_SAMPLE]))
    if is_plain or kind in _LINKED or kind.format == SAVED:
        return Excerpt(name, kind, pieces, encoding, bracketed_words, True)
    lines = line_batches(pieces, name or "", encoding)
    converted = ("\n".join([*some, ""]).encode(errors="replace") for some in lines)
    return Excerpt(name, kind, converted, None, bracketed_words, False)


def read_files(
    reader: _core.TreeReader,
    files: Sequence[str | IO[Any] | Excerpts],
    encoding: str | None,
    threads: int | None,
    bracketed_words: bool | None = False,
) -> tuple[_core.Treebank, Notes]:
    """Read ``files``. Among several, those that are not treebanks are passed over and listed."""
    skipped = []
    with progress_bar(None, "MB", "reading") as progress, reading():
        size = 0
        opened = (_opened(file, encoding, threads, bracketed_words) for file in files)
        for text in chain.from_iterable(opened):
            name, pieces, linked = text.name or "", iter(text.pieces), text.kind in _LINKED
            if len(files) == 1 and text.kind.format == SAVED:
                with blaming(name):
                    return _core.Treebank.from_bytes(_whole(b"", pieces)), Notes()
            if len(files) > 1 and not text.is_treebank:
                skipped.append(name)
                continue
            reader.begin(text.name, text.bracketed_words, text.line)
            for piece in [_whole(b"", pieces)] if linked else pieces:
                if linked:
                    whole = decode(piece, name, text.encoding or _declared_encoding(piece))
                    reader.add_linked(plain_newlines(whole), text.kind.format)
                # UTF-8 with plain line ends goes in as it is, which saves decoding it twice.
                elif b"\r" in piece or not reader.feed(piece, threads):
                    reader.feed(_as_utf8(piece, name, reader), threads)
                size += len(piece)
                if progress:
                    progress(size >> 20)
            reader.end()
    warn_of_files_without_trees(skipped)
    return _finish(reader, skipped)


def warn_of_files_without_trees(skipped: Sequence[str]) -> None:
    """Name the files that were passed over, but for a README and its like."""
    if unexpected := [file for file in skipped if not is_documentation(file)]:
        warn_of_skipped(unexpected, "no trees were found there as text")


def name_of_open(file: IO[Any]) -> str | None:
    """The name under which a file was opened, if it has one."""
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else None


def _opened(
    file: str | IO[Any] | Excerpts,
    encoding: str | None,
    threads: int | None,
    bracketed_words: bool | None,
) -> Iterable[Excerpt]:
    if isinstance(file, Excerpts):
        return file.each
    size = SMALL_PIECE if threads == 1 else _LARGE_PIECE
    if isinstance(file, str):
        return [open_excerpt(display_name(file), _pieces_at(file, size), encoding, bracketed_words)]
    if isinstance(file.read(0), str):
        # The text is decoded already, whatever an XML declaration in it says.
        encoding = "utf-8"
    return [open_excerpt(name_of_open(file), pieces_of(file, size), encoding, bracketed_words)]


def read_string(reader: _core.TreeReader, text: str) -> tuple[_core.Treebank, Notes]:
    """Read trees that come from no file."""
    if not isinstance(text, str):
        raise TreeError(f"expected trees in brackets, not {type(text).__name__}")
    text = plain_newlines(valid_unicode(text))
    data = text.encode()
    reader.begin(None, _brackets_words(data, None))
    if (kind := recognize(data)) in _LINKED:
        reader.add_linked(text.removeprefix("\ufeff"), kind.format)
    else:
        reader.feed(data, 1)
    reader.end()
    return _finish(reader, [])


def _finish(reader: _core.TreeReader, skipped: list[str]) -> tuple[_core.Treebank, Notes]:
    core, problems, places, kinds = reader.finish()
    errors = [TreeError(*problem) for problem in problems]
    failed, is_text = [kind != _BLANK for kind in kinds], [kind == _TEXT for kind in kinds]
    return core, Notes(errors, skipped, kinds.count(_FAILED_PARSE), places, failed, is_text)


def pieces_of(stream: IO[Any], size: int) -> Iterator[bytes]:
    """The rest of an open file in pieces of about ``size`` bytes, which end where a line does."""
    while piece := _bytes(stream.read(size)):
        yield piece + _whole(b"", _rest_of_line(stream, size))


def _pieces_at(path: str, size: int) -> Iterator[bytes]:
    with open_binary(path) as stream:
        yield from pieces_of(stream, size)


def _rest_of_line(stream: IO[Any], size: int) -> Iterator[bytes]:
    while piece := _bytes(stream.readline(size)):
        yield piece
        if piece.endswith(b"\n"):
            return


def _bytes(piece: str | bytes) -> bytes:
    return valid_unicode(piece).encode() if isinstance(piece, str) else piece


def _whole(first: bytes, rest: Iterator[bytes]) -> bytes:
    """The pieces joined, if there is the memory to decode them."""
    pieces, size, allowed = [first], len(first), 0
    for piece in rest:
        pieces.append(piece)
        if (size := size + len(piece)) > allowed:
            require_memory(6 * size, "the text of the trees")
            allowed = size + size // 4
    return b"".join(pieces)


def _as_utf8(piece: bytes, file: str, reader: _core.TreeReader) -> bytes:
    try:
        return plain_newlines(decode(piece, file)).encode(errors="replace")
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
