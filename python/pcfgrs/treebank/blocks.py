"""Working through trees a block at a time, on this machine's threads or on a cluster.

Trees in memory, small files and excerpts of large files are all *units*. Consecutive units make a
block of a given size, and a block is a task. The cuts do not depend on the threads. On a
cluster a large compressed file is one task of several blocks, since a worker can read it only from
its start.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast

from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.memory import memory_budget, usable_threads
from pcfgrs._base.running import Progress, progress_bar, thread_count
from pcfgrs._cluster import Shared, Work, ask_workers, checked_client, run_side_by_side, run_tasks
from pcfgrs.formats.brackets import Excerpt
from pcfgrs.formats.excerpts import TreeFile
from pcfgrs.treebank.files import ReadingReport, Recipe, Source, Step, TreeFiles
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    from distributed import Client

M = TypeVar("M")
R = TypeVar("R")

DocumentKind = Literal["source", "file", "tree"]
Merge = Callable[[Iterator[R]], Iterable[R]]

# The bytes of text in an excerpt, and in a block unless a job asks for larger ones. The index of
# such a block stays in the processor's cache.
UNIT = 1 << 22
# The text that a tree in memory counts as.
BYTES_A_TREE = 512
# Up to this many trees in memory are one block on this machine, so that their index can be kept.
MOST_TREES_UNCUT = 1 << 18


def _no_model(_: object) -> None:
    return None


NO_MODEL: Shared[None] = Shared(None, _no_model, _no_model)
"""What the tasks of a job share if they need nothing but their blocks."""


class Segment(NamedTuple):
    """The trees that one source has in a block."""

    source: int
    trees: Treebank
    as_read: Treebank
    """The same before `steps`, which may have left some out."""
    steps: tuple[Step, ...]

    def after(self, step: Step) -> Segment:
        """The segment after one more step."""
        return self._replace(trees=step(self.trees), steps=(*self.steps, step))

    def numbers(self) -> Sequence[int]:
        """Where each tree stood among those `as_read`."""
        if len(self.trees) == len(self.as_read):
            return range(len(self.trees))
        numbered = Treebank._wrap(self.as_read._core.numbered())
        left = reduce(lambda trees, step: step(trees), self.steps, numbered)
        return cast(list[int], left._core.origin_lines())


@dataclass(frozen=True)
class Block:
    """Consecutive trees, which are in memory together."""

    segments: list[Segment]
    weight: int
    """Its part of `Blocks.weight`."""
    is_users_own: bool
    """Whether its trees are one treebank of the caller's, which may be asked about again."""

    @lazy_property
    def trees(self) -> Treebank:
        """The trees of all segments."""
        banks = [segment.trees for segment in self.segments]
        return banks[0] if len(banks) == 1 else Treebank.concat(banks)

    def documents(self, kind: DocumentKind) -> tuple[list[Hashable], list[int]]:
        """Each document's key, and the number of the tree after it. It may go on in the next block.

        The key of a source is its number. A file's is that with its name, and a tree's is its file
        and its line.
        """
        if kind == "tree":
            runs = self.trees._core.file_runs()
            files = [file for file, count in runs for _ in range(count)]
            places: list[Hashable] = list(zip(files, self.trees._core.origin_lines(), strict=True))
            return places, list(range(1, len(places) + 1))
        sizes: list[tuple[Hashable, int]] = []
        for source, trees, _, _ in self.segments:
            if kind == "source":
                sizes.append((source, len(trees)))
            else:
                sizes += (((source, file), count) for file, count in trees._core.file_runs())
        return [key for key, _ in sizes], list(accumulate(size for _, size in sizes))


class _Unit(NamedTuple):
    source: int
    recipe: Recipe | None
    content: Treebank | TreeFile | Excerpt
    size: int
    """The bytes of its text, or a guess at them."""
    weight: int
    is_whole: bool = False
    """Whether it is the only source, and in memory."""


class Blocks:
    """The trees of some sources, end to end. ``step`` is applied to them as they are read."""

    def __init__(
        self,
        sources: Iterable[Source],
        threads: int | None,
        client: Client | None = None,
        step: Step | None = None,
    ) -> None:
        self.sources, self.step = list(sources), step
        self.threads, self.client = thread_count(threads), checked_client(client)
        self.files = [
            file for one in self.sources if isinstance(one, TreeFiles) for file in one._files
        ]

    @property
    def weight(self) -> int:
        """About the bytes of all the text, apart from pipes. The blocks' weights sum to no more."""
        trees = sum(len(source) for source in self.sources if isinstance(source, Treebank))
        return BYTES_A_TREE * trees + sum(file.weight for file in self.files)

    def spool(self) -> None:
        """Make all sources readable more than once."""
        for file in self.files:
            file.spool()

    def memory_for_a_task(self) -> int:
        """The bytes that each task may take, while all threads run one."""
        budgets = [budget for budget, _ in self._answers]
        return min(budgets) if budgets else memory_budget() // (2 * usable_threads(self.threads))

    def map(
        self,
        work: Work[M, Block, R],
        shared: Shared[M],
        label: str,
        *,
        size: int | None = None,
        merge: Merge[R] = iter,
    ) -> Iterator[R]:
        """The result of ``work`` on each block, in order.

        ``size`` is a block's bytes of text, if not the usual. ``merge`` turns the results of some
        blocks into fewer, so that a worker need not keep one for each block of a large file.
        """
        reports: dict[int, ReadingReport] = defaultdict(ReadingReport)
        tasks = _grouped(self._units(size), size or UNIT)
        run = partial(_run_task, work, merge if self.client else iter, self.step, size or UNIT)
        if self.client is None:
            results = run_side_by_side(run, shared.model, tasks, self.threads)
        else:
            results = (found for _, found in run_tasks(run, shared, tasks, None, self.client))
        with progress_bar(self.weight >> 20 or None, "MB", label) as progress:
            done = 0
            try:
                for found, own_reports, weight in results:
                    for source, report in own_reports:
                        reports[source]._add(report)
                    if progress:
                        progress((done := done + weight) >> 20)
                    yield from found
            finally:
                results.close()  # type: ignore[attr-defined]
        for number, one in enumerate(self.sources):
            if isinstance(one, TreeFiles):
                one._finish_pass(reports[number])

    @lazy_property
    def _answers(self) -> list[tuple[int, list[bool]]]:
        """From each worker: the memory for a task, and whether it sees each of the files."""
        return ask_workers(self.client, _look_around, self.files) if self.client else []

    def _units(self, size: int | None) -> Iterator[_Unit]:
        is_local = self.client is None
        # Without workers, nobody has answered, and no file counts as shared.
        answers = [seen for _, seen in self._answers] if self.files else []
        seen_by_all = map(all, zip(*answers, strict=True))
        shared = {file for file, is_seen in zip(self.files, seen_by_all, strict=False) if is_seen}
        for number, source in enumerate(self.sources):
            if isinstance(source, Treebank):
                is_uncut = is_local and not size and len(source) <= MOST_TREES_UNCUT
                step = max(len(source) if is_uncut else UNIT // BYTES_A_TREE, 1)
                for start in range(0, max(len(source), 1), step):
                    trees = source if len(source) <= step else source[start : start + step]
                    weight, is_whole = (
                        BYTES_A_TREE * len(trees),
                        is_uncut and len(self.sources) == 1,
                    )
                    yield _Unit(number, None, trees, weight, weight, is_whole)
                continue
            text = 0
            for file in source._files:
                unit = _Unit(number, source._recipe_after(text), file, file.weight, file.weight)
                text += file.weight
                if is_local or (file in shared and not file.is_compressed):
                    yield from _cut(unit, size or UNIT, as_ranges=True)
                elif file in shared:
                    yield unit
                else:
                    yield from map(_with_its_text, _cut(unit, size or UNIT, as_ranges=False))


def _cut(unit: _Unit, size: int, as_ranges: bool) -> Iterator[_Unit]:
    """The excerpts of a file that is too large for a block. Any other unit stays as it is."""
    file = unit.content
    if isinstance(file, TreeFile) and (file.is_pipe or file.weight > max(size // 2, UNIT)):
        assert unit.recipe
        for content, length, weight in file.excerpts(UNIT, *unit.recipe.opening, as_ranges):
            yield unit._replace(content=content, size=length, weight=weight)
    else:
        yield unit


def _with_its_text(unit: _Unit) -> _Unit:
    """The unit for a worker that cannot read the file."""
    if not (isinstance(unit.content, TreeFile) and unit.recipe):
        return unit
    excerpt = unit.content.open(*unit.recipe.opening)
    is_skipped = unit.recipe.skips_files and not excerpt.is_treebank
    return unit._replace(
        content=replace(excerpt, pieces=() if is_skipped else tuple(excerpt.pieces))
    )


def _grouped(units: Iterable[_Unit], size: int) -> Iterator[list[_Unit]]:
    """The units of each block. A small remainder joins the block before it, so that no block is
    too small to judge by: reading guesses from many trees, and so does a search in two passes.
    """
    full: list[_Unit] = []
    filling: list[_Unit] = []
    length = 0
    for unit in units:
        stays_together = unit.recipe and unit.recipe.needs_all_trees
        if length >= size and not (stays_together and unit.source == filling[-1].source):
            full, filling, length = filling, [], 0
        filling.append(unit)
        length += unit.size
        if full and 2 * length >= size:
            yield full
            full = []
    if filling:
        yield full + filling


def _run_task(
    work: Work[M, Block, R],
    merge: Merge[R],
    step: Step | None,
    size: int,
    model: M,
    units: list[_Unit],
    threads: int | None,
    progress: Progress | None,
) -> tuple[list[R], list[tuple[int, ReadingReport]], int]:
    """The results of a task's blocks, what reading them met, and the task's weight."""
    reports = []

    def load(source: int, own: list[_Unit]) -> Segment:
        contents: list[Any] = [unit.content for unit in own]
        if recipe := own[0].recipe:
            as_read, trees, report = recipe.load(contents, threads)
            reports.append((source, report))
            segment = Segment(source, trees, as_read if recipe.steps else trees, recipe.steps)
        else:
            trees = contents[0] if len(contents) == 1 else Treebank.concat(contents)
            segment = Segment(source, trees, trees, ())
        return segment.after(step) if step else segment

    def run(own: list[_Unit]) -> R:
        segments = [load(source, list(its)) for source, its in groupby(own, attrgetter("source"))]
        is_whole = len(own) == 1 and own[0].is_whole and not step
        return work(
            model, Block(segments, sum(unit.weight for unit in own), is_whole), threads, progress
        )

    cut = (part for unit in units for part in _cut(unit, size, as_ranges=True))
    results = list(merge(map(run, _grouped(cut, size))))
    return results, reports, sum(unit.weight for unit in units)


def _look_around(files: list[TreeFile], dask_worker: Any) -> tuple[int, list[bool]]:
    from pcfgrs._cluster.worker import task_budget

    return task_budget(dask_worker), [file.is_here() for file in files]
