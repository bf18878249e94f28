"""The hidden file in a folder of trees that lets a long job resume.

It has a line of JSON for each finished book. Lines are only ever added, so several jobs can share a
folder. A line that is lost or cannot be read costs no more than parsing its book again.
"""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.files import read_blocks
from pcfgrs._base.folders import MANIFEST
from pcfgrs.parser.parser import Parser


class Outcome(NamedTuple):
    """What parsing one book came to."""

    sentences: int
    unparsed: list[int]
    """The numbers of the sentences without a parse."""
    over_limit: int
    """How many of those were past a limit."""


class Manifest:
    """The books that are finished in a folder. ``options`` are any others that change the trees."""

    def __init__(self, folder: str, parser: Parser, *options: str | bool | None) -> None:
        self._path = Path(folder, MANIFEST)
        grammar = hashlib.sha256(parser.grammar._core.to_bytes()).hexdigest()
        self._settings = [_core.__version__, grammar, parser.prune, parser._make.objective, options]
        self._finished: dict[tuple[str, str], Outcome] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError, TypeError):
                job, trees, *outcome = json.loads(line)
                self._finished[job, trees] = Outcome(*outcome)

    def job(self, book: str) -> str | None:
        """A hash of all that a book's trees depend on; None for a pipe, which is read only once."""
        if not os.path.isfile(book):
            return None
        return hashlib.sha256(json.dumps([_hash(book), self._settings]).encode()).hexdigest()

    def find(self, job: str, trees: str) -> Outcome | None:
        """The outcome of a job, if the file ``trees`` holds just what that job wrote."""
        return self._finished.get((job, _hash(trees))) if os.path.isfile(trees) else None

    def add(self, job: str, trees: str, outcome: Outcome) -> None:
        """Record that a job has written the file ``trees``."""
        if os.path.isfile(trees) and (key := (job, _hash(trees))) not in self._finished:
            self._finished[key] = outcome
            with self._path.open("ab") as out:
                # The line break comes first, in case a crash cut the previous line short.
                out.write(f"\n{json.dumps([*key, *outcome])}".encode())


def _hash(file: str) -> str:
    digest = hashlib.sha256()
    for block in read_blocks(file):
        digest.update(block)
    return digest.hexdigest()
