"""A search for fragments in parts, on a cluster. Joined in order, the parts are the whole."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import pcfgrs._core as _core
from pcfgrs._base.files import write_binary
from pcfgrs._base.memory import result_budget
from pcfgrs._base.running import Progress
from pcfgrs._cluster import Shared, Work, run_tasks, worker_threads
from pcfgrs.dop._folder import part_name
from pcfgrs.dop.limits import HUGE, most_listed, too_many
from pcfgrs.dop.table import FragmentTable
from pcfgrs.errors import LimitError, PcfgrsError

if TYPE_CHECKING:
    from distributed import Client

Part = tuple[int, int]

MAX_PARTS = 1 << 20

# With one part for so many trees, a part's output is some 20 MB of text.
_TREES_A_PART = 4000
# Parts are of uneven cost, so each thread gets several.
_PARTS_A_THREAD = 4
# The most text that one task returns.
_PAGE_BYTES = 1 << 27
# In memory, a row takes about twice its pickled size and this much more.
_BYTES_A_ROW = 8


@dataclass(frozen=True)
class Indexed:
    """What each worker holds of a search: the index of all the trees, and the limits."""

    index: _core.FragmentIndex
    limits: dict[str, Any]

    def write(
        self,
        write: Callable[[bytes], object],
        part: Part,
        threads: int | None,
        progress: Progress | None,
        **changes: Any,
    ) -> None:
        """Hand ``write`` the lines of one part, with some limits changed."""
        limits = SimpleNamespace(**self.limits | changes)
        self.index.write(write, limits, part, result_budget(), threads, progress)


class Parts:
    """One run of a search on a cluster."""

    def __init__(
        self, shared: Shared[Any], limits: dict[str, Any], trees: int, client: Client
    ) -> None:
        self._shared, self._limits, self._client = shared, limits, client
        self.count = min(
            max(_PARTS_A_THREAD * worker_threads(client), trees // _TREES_A_PART), MAX_PARTS
        )

    def table(self, report: Progress | None) -> FragmentTable:
        """The whole table, joined on this machine."""
        self._refuse_too_many()
        top, budget = self._limits["top"], result_budget()
        tables, held = [], 0
        for _, data in self._each(_pickled_table, report):
            tables.append(FragmentTable._from_bytes(data))
            held += 2 * len(data) + _BYTES_A_ROW * len(tables[-1])
            if top is not None and (rows := sum(map(len, tables))) > 2 * top:
                tables, held = [FragmentTable.concat(tables).sort()[:top]], held * top // rows
            if held > budget:
                raise LimitError(
                    f"a table of these fragments needs over {budget // 1_000_000} MB, too much of "
                    "this machine's memory; stream them to a file, or set tighter limits"
                )
        whole = FragmentTable.concat(tables)
        # Joining the top rows again makes their relative frequencies those of a search on one
        # machine.
        return whole if top is None else FragmentTable.concat([whole.sort()[:top]])

    def write(self, write: Callable[[bytes], object], report: Progress | None) -> None:
        """Hand ``write`` all lines, in order."""
        self._refuse_too_many()
        for part, (page, size) in self._each(partial(_page, 0, _PAGE_BYTES), report):
            write(page)
            # Rarely a part's text is longer than a page. The part is then searched again for each
            # page.
            for start in range(_PAGE_BYTES, size, _PAGE_BYTES):
                work = partial(_page, start, _PAGE_BYTES)
                for _, (page, _) in run_tasks(work, self._shared, [part], None, self._client):
                    write(page)

    def write_folder(self, draft: Path, report: Progress | None) -> None:
        """Have the workers write the parts in the folder ``draft``."""
        self._refuse_too_many()
        for (number, _), size in self._each(partial(_write_part, draft), report):
            file = draft / part_name(number, self.count)
            if not file.is_file() or file.stat().st_size != size:
                raise _not_shared(draft)

    def _refuse_too_many(self) -> None:
        """Count first, as one machine does, so that nothing is written before a refusal."""
        if self._limits["top"] is not None:
            return
        if self._limits["cover"]:
            list(run_tasks(_try_cover, self._shared, [(0, 1)], None, self._client))
        if (most := most_listed(self._limits)) is not None:
            total = 0
            for _, count in self._each(_count, None):
                if (total := total + count) > most:
                    raise too_many(most)

    def _each(
        self, work: Work[Indexed, Part, Any], report: Progress | None
    ) -> Iterator[tuple[Part, Any]]:
        parts = ((number, self.count) for number in range(self.count))
        # The progress bar counts the tasks of a search on one machine, so the parts are scaled to
        # those.
        scaled = report and (lambda done: report(done * _core.FRAGMENT_TASKS // self.count))
        return run_tasks(work, self._shared, parts, None, self._client, scaled, lambda _: 1)


def _pickled_table(
    search: Indexed, part: Part, threads: int | None, progress: Progress | None
) -> bytes:
    from pcfgrs._cluster.worker import task_budget

    limits = SimpleNamespace(**search.limits)
    return search.index.find(limits, part, task_budget(), threads, progress).to_bytes()


def _page(
    start: int,
    length: int,
    search: Indexed,
    part: Part,
    threads: int | None,
    progress: Progress | None,
) -> tuple[bytes, int]:
    """A stretch of a part's text, and the size of all of it."""
    chunks, size = [], 0

    def keep(chunk: bytes) -> None:
        nonlocal size
        chunks.append(chunk[max(start - size, 0) : max(start + length - size, 0)])
        size += len(chunk)

    search.write(keep, part, threads, progress)
    return b"".join(chunks), size


def _count(search: Indexed, part: Part, threads: int | None, progress: Progress | None) -> int:
    """A part's count towards ``max_fragments``, which includes those that ``min_words`` drops."""
    lines: list[int] = []
    unfiltered = {"min_words": 0, "cover": None}
    search.write(
        lambda text: lines.append(text.count(b"\n")), part, threads, progress, **unfiltered
    )
    return sum(lines)


def _try_cover(search: Indexed, part: Part, threads: int | None, progress: Progress | None) -> None:
    """Search for the cover alone, which raises a LimitError if it is too large."""
    search.write(len, part, threads, progress, min_count=HUGE)


def _write_part(
    draft: Path, search: Indexed, part: Part, threads: int | None, progress: Progress | None
) -> int:
    if not draft.is_dir():
        raise _not_shared(draft)
    with write_binary(draft / part_name(*part)) as stream:
        search.write(stream.write, part, threads, progress)
        return stream.tell()


def _not_shared(draft: Path) -> PcfgrsError:
    return PcfgrsError(
        f"a worker does not share the folder {os.fspath(draft.parent.parent)}; write where every "
        "machine has the same files under the same path, or write one plain file"
    )
