"""A folder of numbered parts, which appears whole or not at all."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path

from pcfgrs._base.files import StrPath
from pcfgrs._base.filesystem import is_housekeeping, patiently
from pcfgrs.errors import InputError

_PART = re.compile(r"part-\d{7}-of-\d{7}\.tsv")


def part_name(number: int, count: int) -> str:
    """Names sort in the order of the parts."""
    return f"part-{number:07}-of-{count:07}.tsv"


@contextmanager
def replacing_parts(folder: StrPath) -> Iterator[Path]:
    """A hidden folder to write parts in, which then takes the place of ``folder``."""
    name = os.path.expanduser(folder)
    target = Path(name).resolve()
    _check_replaceable(target, name)
    scratch = target.with_name(f".pcfgrs-{os.urandom(6).hex()}.part")
    draft, earlier = scratch / "new", scratch / "old"
    try:
        draft.mkdir(parents=True)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        # A worker that died has left its unfinished file.
        for stray in filterfalse(_PART.fullmatch, os.listdir(draft)):
            (draft / stray).unlink(missing_ok=True)
        _check_replaceable(target, name)
        if target.exists():
            patiently(os.rename, target, earlier)
        patiently(os.rename, draft, target)
    finally:
        if earlier.exists() and not target.exists():
            patiently(os.rename, earlier, target)
        # The draft is renamed before it is removed, so that a worker that is still running cannot
        # add a file to it meanwhile.
        with suppress(OSError):
            draft.rename(scratch / "dropped")
        shutil.rmtree(scratch, ignore_errors=True)


def _check_replaceable(target: Path, name: str) -> None:
    if not target.parent.is_dir():
        raise InputError("the folder above this one does not exist", name)
    if not target.exists():
        return
    if not target.is_dir():
        raise InputError("this is a file, and parts need a folder", name)
    if os.path.ismount(target) or target == Path.cwd():
        raise InputError("this folder cannot be replaced; name a new one inside it", name)
    for entry in target.iterdir():
        if not (entry.is_file() and (_PART.fullmatch(entry.name) or is_housekeeping(entry.name))):
            raise InputError(f"this folder holds {entry.name}; name a new or an empty one", name)
