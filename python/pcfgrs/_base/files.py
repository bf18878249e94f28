"""Opening, decoding and atomically writing users' files. ``.gz`` and ``-`` work everywhere."""

from __future__ import annotations

import codecs
import errno
import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from pcfgrs._base import suffixes
from pcfgrs._base.filesystem import LOCKS_OPEN_FILES, patiently
from pcfgrs.errors import InputError, LimitError, MissingFileError

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"

_BATCH_BYTES = 1 << 19
_keeps_results = ContextVar("keeps_results", default=False)
_replacement_check: ContextVar[Callable[[str, Path], None] | None] = ContextVar(
    "replacement_check", default=None
)


def path_name(path: StrPath) -> str:
    """A path as a string, with ``~`` expanded."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not {path!r:.60}")
    return os.path.expanduser(path)


def display_name(path: StrPath) -> str:
    """The name of an input in messages."""
    name = os.fspath(path)
    return "standard input" if name == STANDARD_STREAM else name


def suffix_of(path: StrPath) -> str:
    """The suffix that tells a file's format, in lower case and without ``.gz``."""
    return os.path.splitext(path_name(path).lower().removesuffix(".gz"))[1]


@contextmanager
def reading(name: str | None = None) -> Iterator[None]:
    """Within this, memory that Python is refused is a LimitError, as in the core."""
    try:
        yield
    except MemoryError:
        raise LimitError("not enough memory to read the input", name) from None


@contextmanager
def blaming(path: StrPath) -> Iterator[None]:
    """Name ``path`` in any input error that names no file."""
    try:
        with reading():
            yield
    except InputError as error:
        raise error.at(display_name(path)) from None


@contextmanager
def open_binary(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file to read its bytes."""
    name = path_name(path)
    if name == STANDARD_STREAM:
        yield sys.stdin.buffer
        return
    if not os.path.exists(name):
        raise MissingFileError("no such file", name)
    if os.path.isdir(name):
        raise InputError("this is a folder, not a file", name)
    try:
        with reading(name), (gzip.open if _is_gzip(name) else open)(name, "rb") as stream:
            yield cast(BinaryIO, stream)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"not a whole gzip file ({error})", name) from None


def read_bytes(path: StrPath) -> bytes:
    """All the bytes of a file."""
    with open_binary(path) as stream:
        return stream.read()


def encoding_of(start: bytes, encoding: str | None = None) -> str:
    """The codec of a file with this start: the named one, else UTF-16 by its mark, else UTF-8."""
    if encoding is None and start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return _codec(encoding)


def decode(data: bytes, path: StrPath, encoding: str | None = None) -> str:
    """The text of bytes read from ``path``, with its line ends as they are."""
    try:
        return data.decode(encoding_of(data, encoding))
    except UnicodeError as error:
        raise _undecodable(error, path, lines_before=0) from None


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """All the text of a file, with every kind of line end turned into a newline."""
    return plain_newlines(decode(read_bytes(path), path, encoding))


def plain_newlines(text: str) -> str:
    """Turn Windows and old Mac line ends into newlines."""
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def read_lines(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file without their ends, as they arrive."""
    return chain.from_iterable(read_line_batches(path, encoding))


def read_line_batches(path: StrPath, encoding: str | None = None) -> Iterator[list[str]]:
    """The lines of a file in large batches; from a pipe or a terminal, all that has arrived."""
    return line_batches(read_blocks(path), path, encoding)


def read_blocks(path: StrPath) -> Iterator[bytes]:
    """The bytes of a file in large blocks; from a pipe or a terminal, all that has arrived."""
    with open_binary(path) as stream:
        read = stream.read if os.path.isfile(path) else cast(io.BufferedReader, stream).read1
        while data := read(_BATCH_BYTES):
            yield data


def line_batches(
    blocks: Iterator[bytes], path: StrPath, encoding: str | None = None
) -> Iterator[list[str]]:
    """The lines that each block of the file ``path`` completes."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished = [""]
    for text in chain(decoded(blocks, path, encoding), [None]):
        *lines, rest = newlines.decode(text or "", final=text is None).split("\n")
        if lines:
            lines[0], unfinished = "".join([*unfinished, lines[0]]), []
            yield lines
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield [last]


def is_replaceable(name: str) -> bool:
    """Whether an output is a plain file, and no device, pipe, folder or stream already open."""
    if name.startswith(("/dev/std", "/dev/fd/")) or not os.path.basename(name):
        return False
    return os.path.isfile(name) or not os.path.exists(name)


@contextmanager
def keeping_results() -> Iterator[None]:
    """Within this, as in every command, an empty output does not replace a file."""
    token = _keeps_results.set(True)
    try:
        yield
    finally:
        _keeps_results.reset(token)


@contextmanager
def checking_replacements(check: Callable[[str, Path], None]) -> Iterator[None]:
    """Within this, ``check(name, draft)`` may refuse to let a draft replace a file."""
    token = _replacement_check.set(check)
    try:
        yield
    finally:
        _replacement_check.reset(token)


def keep_earlier(path: StrPath) -> None:
    """A writer has nothing to write: under `keeping_results`, stop it if a result would be lost."""
    name = path_name(path)
    is_file = name != STANDARD_STREAM and is_replaceable(name) and os.path.exists(name)
    if _keeps_results.get() and is_file and os.path.getsize(name):
        raise InputError("there is nothing to write, so the earlier file is kept", name)


def check_name(path: StrPath, own: Collection[str] = (), *, is_text: bool = True) -> None:
    """Refuse an output whose name promises a format, unless its suffix is the writer's ``own``."""
    suffix = suffix_of(path)
    if suffix in own or (
        suffix not in suffixes.PROMISING and (is_text or suffix not in suffixes.TEXT)
    ):
        return
    problem = f"this output cannot be written as {suffix}, which its name promises"
    raise InputError(f"{problem}; give it another suffix", display_name(path))


@contextmanager
def write_binary(
    path: StrPath, own: Collection[str] = (), *, is_text: bool = True
) -> Iterator[BinaryIO]:
    """Write a file that takes the place of ``path`` only once it is complete.

    ``own`` and ``is_text`` say which names suit what is written, as for `check_name`.
    """
    check_name(path, own, is_text=is_text)
    name = path_name(path)
    with ExitStack() as stack:
        if name == STANDARD_STREAM:
            sys.stdout.flush()
            stream = sys.stdout.buffer
            stack.callback(stream.flush)
        elif not is_replaceable(name):
            stream = stack.enter_context(open(name, "ab"))
        else:
            stream = stack.enter_context(_replacing(name))
        if _is_gzip(name):
            packed = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
            stream = cast(BinaryIO, stack.enter_context(packed))
        yield stream
        if name != STANDARD_STREAM and is_replaceable(name) and not stream.tell():
            keep_earlier(name)


def write_bytes(path: StrPath, data: bytes, own: Collection[str] = ()) -> None:
    """Write a whole file of text atomically."""
    with write_binary(path, own) as stream:
        stream.write(data)


def write_saved(path: StrPath, data: bytes, own: Collection[str] = (suffixes.SAVED,)) -> None:
    """Write a whole file in our own format atomically."""
    with write_binary(path, own, is_text=False) as stream:
        stream.write(data)


@contextmanager
def write_text(
    path: StrPath, encoding: str = "utf-8", *, own: Collection[str] = ()
) -> Iterator[TextIO]:
    """Write text atomically, with line ends exactly as given."""
    with write_binary(path, own) as stream:
        text = io.TextIOWrapper(stream, encoding=encoding, newline="")
        try:
            yield text
        finally:
            text.detach()


class _Draft(io.FileIO):
    """The file that is to replace an output. It is checked as soon as it shows what it holds."""

    def __init__(self, path: Path, output: str) -> None:
        super().__init__(str(path), "x")
        self._path, self._output, self._check = path, output, _replacement_check.get()

    def write(self, data: Any) -> int:
        written = super().write(data)
        # Even if it is compressed, this much holds a whole block for the check to read.
        if self._check and self.tell() > 2 * _BATCH_BYTES:
            self.check()
        return written

    def check(self) -> None:
        check, self._check = self._check, None
        if check:
            check(self._output, self._path)


@contextmanager
def _replacing(name: str) -> Iterator[BinaryIO]:
    target = Path(name).resolve()
    draft = target.with_name(f".pcfgrs-{os.urandom(6).hex()}.part{'.gz' * _is_gzip(name)}")
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        with io.BufferedWriter(file := _Draft(draft, name)) as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        file.check()
        _replace(draft, target, name)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, name) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path, name: str) -> None:
    try:
        patiently(os.replace, draft, target)
    except PermissionError:
        if not LOCKS_OPEN_FILES:
            raise
        # Someone opened the earlier result while the new one was made, which may have taken hours.
        kept = draft.rename(target.with_name(f"new-{os.urandom(3).hex()}-{target.name}"))
        problem = f"a program has this file open, so the result is beside it, in {kept.name}"
        raise PermissionError(errno.EACCES, problem, name) from None


def decoded(blocks: Iterator[bytes], path: StrPath, encoding: str | None) -> Iterator[str]:
    """The text of the blocks of the file ``path``, as they arrive, with its own line ends."""
    first = next(blocks, b"")
    decoder, lines = codecs.getincrementaldecoder(encoding_of(first, encoding))(), 0
    for data in chain([first], blocks, [b""]):
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            raise _undecodable(error, path, lines_before=lines) from None
        lines += text.count("\n")
        if text:
            yield text


def _is_gzip(name: str) -> bool:
    return name.lower().endswith(".gz")


def _codec(encoding: str | None) -> str:
    try:
        # Unlike the lookup, the wrapper refuses codecs such as hex, which give no text.
        name = codecs.lookup(io.TextIOWrapper(io.BytesIO(), encoding or "utf-8").encoding).name
    except (LookupError, TypeError):
        raise InputError(f"unknown encoding {encoding!r}") from None
    return "utf-8-sig" if name == "utf-8" else name


def _undecodable(error: UnicodeError, path: StrPath, lines_before: int) -> InputError:
    if not isinstance(error, UnicodeDecodeError):
        return InputError(str(error), display_name(path))
    line = lines_before + error.object[: error.start].count(b"\n") + 1
    remedy = "name its encoding with {} (such as cp1252, latin-1 or mac-roman)".format
    return InputError(f"not {error.encoding.upper()} text", display_name(path), line).with_remedy(
        remedy("encoding="), remedy("--encoding")
    )
