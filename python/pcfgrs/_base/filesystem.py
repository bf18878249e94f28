"""Where the file systems of Windows and macOS differ from those of Linux."""

from __future__ import annotations

import os
import sys
import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# Windows neither moves nor replaces a file that is open.
LOCKS_OPEN_FILES = sys.platform == "win32"
IGNORES_CASE = sys.platform in ("win32", "darwin")

_PAUSES = (0.02, 0.08, 0.3, 0.6, 1)
_SHARING_VIOLATION = 32
_HOUSEKEEPING = (".ds_store", "thumbs.db", "desktop.ini", "icon\r")


def canonical_name(path: str) -> str:
    """One spelling for the names of a file that need not exist yet; only for comparing."""
    real = os.path.realpath(path)
    return unicodedata.normalize("NFC", real).lower() if IGNORES_CASE else real


def portable_order(path: str) -> str:
    """A key that sorts paths alike under either separator."""
    return path.replace(os.sep, "/")


def is_housekeeping(file: str) -> bool:
    """Whether Explorer or Finder left this file, which they hide from the user."""
    name = os.path.basename(file).lower()
    return name in _HOUSEKEEPING or name.startswith("._")


def patiently(move: Callable[[Path, Path], object], source: Path, target: Path) -> None:
    """Move a file or folder. On Windows, retry while a virus scanner may hold the new file."""
    for pause in _PAUSES if LOCKS_OPEN_FILES else ():
        with suppress(PermissionError):
            move(source, target)
            return
        time.sleep(pause)
    move(source, target)


def is_locked(path: str) -> bool:
    """Whether a file cannot be replaced because some program has it open."""
    try:
        if LOCKS_OPEN_FILES and os.path.isfile(path):
            patiently(os.rename, Path(path), Path(path))
    except OSError as error:
        return getattr(error, "winerror", None) == _SHARING_VIOLATION
    return False
