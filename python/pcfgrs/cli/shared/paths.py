"""The types of the files that commands name. Each is checked before the command starts work."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import click

from pcfgrs._base.files import (
    STANDARD_STREAM,
    check_name,
    checking_replacements,
    is_replaceable,
    keep_earlier,
    suffix_of,
)
from pcfgrs._base.filesystem import canonical_name, is_locked
from pcfgrs._base.folders import listing
from pcfgrs._base.suffixes import PICTURES, SAVED, TABLES, TREES
from pcfgrs.errors import InputError, PcfgrsError
from pcfgrs.formats.kinds import CONLL, SLASHED, TEXT, TREEBANK, Kind, kind_of_file
from pcfgrs.formats.parquet import PARQUET, check_parquet_name
from pcfgrs.formats.workbooks import WORKBOOK

_OUTPUTS = "pcfgrs.outputs"
_SHORT_NOTE = 100
_CORPORA = (TREEBANK, CONLL.noun, SLASHED.noun)


class _File(click.Path):
    """A path that the command reads or writes. Writing over an input is refused."""

    def __init__(self, role: str, *own: str, folders: bool = False, is_text: bool = True) -> None:
        """``own`` and ``is_text`` say which names may suit an output, as for `check_name`."""
        super().__init__(allow_dash=True, dir_okay=folders, readable=False)
        self.role, self.own, self.is_text = role, own, is_text

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = os.path.expanduser(str(super().convert(value, param, ctx)))
        if ctx is None or path == STANDARD_STREAM:
            return path
        if self.role == "output":
            if problem := self.problem(path):
                self.fail(problem, param, ctx)
            if _OUTPUTS not in ctx.meta:
                ctx.find_root().with_resource(checking_replacements(partial(_check_draft, ctx)))
            outputs = ctx.meta.setdefault(_OUTPUTS, {})
            if is_replaceable(path):
                _, owner = outputs.setdefault(canonical_name(path), (path, param))
                if owner is not param:
                    raise click.UsageError(f"two outputs are both {path}; they need a file each")
        # The shell may have opened a file too: `-o corpus < corpus`, or `-i corpus >> corpus`.
        if _is_open_as(path, sys.stdin if self.role == "output" else sys.stdout):
            raise _overwrites(path)
        roles = ctx.meta.setdefault("pcfgrs.files", {})
        # The reader reports a missing input, in its own words.
        with suppress(InputError, OSError):
            for file in listing(path)[0] if self.role == "input" else [path]:
                identity = _identity(file)
                if identity and roles.setdefault(identity, self.role) != self.role:
                    raise _overwrites(file)
        if self.role == "output" and is_locked(path):
            self.fail(f"a program has {path} open; close it, or choose another name", param, ctx)
        return path

    def problem(self, path: str) -> str | None:
        """What would make this output fail, or lose data, at the end of a long run."""
        try:
            check_name(path, self.own, is_text=self.is_text)
            if suffix_of(path) == PARQUET:
                check_parquet_name(path)
        except PcfgrsError as error:
            return str(error)
        if path.lower().endswith(f"{WORKBOOK}.gz"):
            return "a workbook is compressed already; leave out the .gz"
        return _unwritable(path.rstrip("/" + os.sep) if self.dir_okay else path)


class _Model(_File):
    def problem(self, path: str) -> str | None:
        # Training takes long, so this much of `check_replacement` is done before it.
        if (kind := _kind(path)) and kind.noun in _CORPORA:
            return f"{path} is {kind.noun}, which a model may not replace"
        return super().problem(path)


class _Picture(_File):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from pcfgrs.plot.figure import image_format

        image_format(value)
        return super().convert(value, param, ctx)


# An option may serve several writers, each of which checks the name again for its own format.
INPUT = _File("input", folders=True)
OUTPUT = _File("output", ".svg", ".tex", ".export", ".conllu", SAVED)
OUTPUT_OR_FOLDER = _File("output", *TABLES, ".conllu", folders=True)
TABLE_OUTPUT = _File("output", *TABLES, ".svg", ".tex")
MATRIX_OUTPUT = _File("output", ".npz", is_text=False)
MODEL_OUTPUT = _Model("output", SAVED)
SAVED_OUTPUT = _Model("output", SAVED, is_text=False)
PICTURE_OUTPUT = _Picture("output", *PICTURES)


def keep_earlier_outputs() -> None:
    """Stop a command that has no input, if one of its outputs holds an earlier result."""
    context = click.get_current_context(silent=True)
    for path, _ in context.meta.get(_OUTPUTS, {}).values() if context else ():
        keep_earlier(path)


def check_replacement(context: click.Context, path: str, new: Kind) -> None:
    """Refuse to replace a file of an input's kind with one of another kind.

    In ``-o *.mrg`` the shell makes the first treebank the output. Running a command again is never
    refused, as its earlier output is of the same kind as the new one.
    """
    old = _kind(path)
    if old is None or old.noun == new.noun:
        return
    if old == TEXT and not suffix_of(path) and os.path.getsize(path) < _SHORT_NOTE:
        # Neither its name nor its content shows that this is a text of a corpus.
        return

    def is_like(source: str) -> bool:
        if not os.path.isfile(source):
            # A pipe cannot be looked into again.
            return old.noun in _CORPORA
        if old.noun == TREEBANK and suffix_of(source) in TREES:
            # The reader may find trees in a file whose start does not show them.
            return True
        # Plain text may be anything, so only its name shows that it belongs with the inputs.
        is_named_alike = old != TEXT or suffix_of(source) == suffix_of(path)
        return is_named_alike and (_kind(source) or TEXT).noun == old.noun

    if any(map(is_like, _inputs(context))):
        raise click.UsageError(
            f"{path} is {old.noun}, like the input, which {new.noun} may not replace; "
            "give -o another name, or remove the file first",
            context,
        )


def check_sentences(sentences: Sequence[str]) -> None:
    """Refuse to replace a file with the results for its siblings' names, as in ``-o *.csv``."""
    context = click.get_current_context()
    suffixes = {suffix_of(name) for name in sentences if os.path.isfile(name)} - {""}
    for path, _ in context.meta.get(_OUTPUTS, {}).values():
        if suffix_of(path) in suffixes and os.path.exists(path):
            raise click.UsageError(
                f"the arguments are sentences and not files, so their results may not replace "
                f"{path}; read a file with -i"
            )


def check_standard_input() -> None:
    """Refuse to read the file that standard output is being added to."""
    if _is_open_as(0, sys.stdout):
        raise _overwrites("the file on standard input")


def _unwritable(path: str) -> str | None:
    if not os.path.isdir(os.path.dirname(path) or "."):
        return f"the folder of {path} does not exist"
    try:
        with suppress(FileNotFoundError):
            os.stat(path)
    except OSError as error:
        # A name that is too long, or on Windows one with a sign such as ? or |.
        return f"{path}: {error.strerror}"
    real = os.path.realpath(path)
    places = (real, os.path.dirname(real)) if is_replaceable(path) else ()
    for place in filter(os.path.exists, places):
        if not os.access(place, os.W_OK):
            return f"{place} is read-only"
    return None


def _check_draft(context: click.Context, path: str, draft: Path) -> None:
    check_replacement(context, path, _kind(str(draft)) or TEXT)


def _inputs(context: click.Context) -> Iterator[str]:
    """The files that a command reads, and any that its sentences happen to name."""
    for param in context.command.params:
        if isinstance(param, click.Argument) or getattr(param.type, "role", None) == "input":
            given = context.params.get(param.name or "") or ()
            for name in [given] if isinstance(given, str) else given:
                with suppress(InputError, OSError):
                    yield from listing(name)[0]


def _kind(path: str) -> Kind | None:
    """What a plain file holds, if anything."""
    with suppress(InputError, OSError):
        if os.path.isfile(path) and os.path.getsize(path):
            return kind_of_file(path)
    return None


def _identity(file: str | int) -> tuple[int, int] | str | None:
    """What a plain file has in common under all of its names."""
    with suppress(OSError):
        if stat.S_ISREG((status := os.stat(file)).st_mode):
            if status.st_ino:
                return status.st_dev, status.st_ino
            # Some network and cloud drives number all their files 0.
            return canonical_name(file) if isinstance(file, str) else None
    return None


def _is_open_as(file: str | int, stream: TextIO) -> bool:
    with suppress(io.UnsupportedOperation):
        return (identity := _identity(file)) is not None and identity == _identity(stream.fileno())
    return False


def _overwrites(name: str) -> click.UsageError:
    return click.UsageError(f"{name} is both input and output; choose another name")
