"""Finding the files that a folder or a glob names, and saying which are passed over."""

from __future__ import annotations

import glob
import os
import re
import warnings
from collections.abc import Callable, Iterable
from itertools import filterfalse

from pcfgrs._base.files import STANDARD_STREAM, StrPath, path_name
from pcfgrs._base.filesystem import is_housekeeping, portable_order
from pcfgrs._base.strings import listed
from pcfgrs.errors import MissingFileError, PcfgrsWarning

MANIFEST = ".pcfgrs-finished"
"""The file in which a folder of trees records the books that are done."""

_FILES_LISTED = 20
_KEPT_BY_TOOLS = (".git", ".svn", ".ipynb_checkpoints", MANIFEST)
# `README.ptb` and `LICENSE-MIT` are documentation, but `licence-to-kill.txt` is a book.
_DOCUMENTATION = re.compile(
    r"(?i:\d*readme([.\-_].*)?|(licen[cs]e|copying|changelog|citation)(\.(txt|md|rst|cff|bib))?)"
    r"|(LICEN[CS]E|COPYING)(\.\w+|[-_][A-Z\d.]+(\.txt|\.md)?)"
)


def find_files(source: StrPath | Iterable[StrPath]) -> list[str]:
    """The files that a path, folder, glob or list of those names; each in sorted order.

    A warning names what a folder or a glob holds besides, such as hidden files.
    """
    return _found(source, lambda _: False)


def find_data_files(source: StrPath | Iterable[StrPath]) -> list[str]:
    """Like ``find_files``, without the documentation that a folder or a glob brings in."""
    return _found(source, is_documentation)


def _found(source: StrPath | Iterable[StrPath], is_unwanted: Callable[[str], bool]) -> list[str]:
    if isinstance(source, Iterable) and not isinstance(source, str | os.PathLike):
        return [file for part in source for file in _found(part, is_unwanted)]
    files, others = listing(source)
    wanted = [file for file in files if not is_unwanted(file)] or files
    if others := sorted({*others, *files}.difference(wanted)):
        warn_of_skipped(others, "to read one, name it")
    return wanted


def warn_of_skipped(files: Iterable[str], reason: str) -> None:
    """Say which files were not read."""
    warnings.warn(f"skipped {listed(files, _FILES_LISTED)}; {reason}", PcfgrsWarning, stacklevel=3)


def listing(source: StrPath) -> tuple[list[str], list[str]]:
    """The files to read for a path, a folder or a glob, and what else is there.

    A broken link counts as a file, so that reading it says what is wrong.
    """
    name = path_name(source)
    if name == STANDARD_STREAM or (os.path.exists(name) and not os.path.isdir(name)):
        return [name], []
    files: list[str] = []
    others: list[str] = []
    if os.path.isdir(name):
        _walk(name, files, others, frozenset())
    else:
        for found in glob.glob(name, recursive=True):
            if not os.path.isdir(found):
                files.append(found)
            elif "**" not in name:
                others.append(found)
    files = sorted(filterfalse(is_housekeeping, files), key=portable_order)
    if not files:
        raise MissingFileError("no files here" if os.path.isdir(name) else "no such file", name)
    return files, list(filterfalse(is_housekeeping, others))


def _walk(folder: str, files: list[str], others: list[str], above: frozenset[str]) -> None:
    """Add what a folder holds. Unlike with a glob, a folder that cannot be read is an error."""
    if (real := os.path.realpath(folder)) in above:
        return
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        if name in _KEPT_BY_TOOLS:
            continue
        if name.startswith("."):
            others.append(path)
        elif os.path.isdir(path):
            _walk(path, files, others, above | {real})
        else:
            is_pipe_or_device = os.path.exists(path) and not os.path.isfile(path)
            (others if is_pipe_or_device else files).append(path)


def is_documentation(file: str) -> bool:
    """Whether a file is named like those that accompany a corpus: README, LICENSE and so on."""
    return bool(_DOCUMENTATION.fullmatch(os.path.basename(file)))
