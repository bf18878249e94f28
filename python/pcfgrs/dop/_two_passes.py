"""All frequent fragments of more trees than memory holds (Savasere, Omiecinski and Navathe 1995).

Give each block a share w of the treebank, with shares that sum to at most 1. A fragment that occurs
t times in all occurs more than (t - 1) w times in some block. So the first pass searches each block
for the fragments above that count, and the second looks all these *candidates* up in every block.
It also notes where each first occurs, which gives the order in which one search would list them.
"""

from __future__ import annotations

import math
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.memory import memory_budget, require_memory, result_budget
from pcfgrs._base.running import Progress
from pcfgrs.dop._documents import shared_table
from pcfgrs.dop.indexing import index_of
from pcfgrs.dop.limits import HUGE, most_listed, too_many
from pcfgrs.dop.table import FragmentTable
from pcfgrs.errors import LimitError, PcfgrsError
from pcfgrs.treebank import blocks as cutting
from pcfgrs.treebank.blocks import NO_MODEL, Block, Blocks

if TYPE_CHECKING:
    from collections.abc import Iterator

    from numpy.typing import NDArray

# Blocks are so large that a candidate needs about this count in one. In smaller blocks, many rare
# fragments reach the count by chance, and larger ones take more memory for little gain.
_COUNT_IN_A_BLOCK = 16
# The memory of one search of all the trees, and of the search of a block, for each byte of text.
# The second allows for a block that is larger than was planned, and for a cleaned copy.
_GROWTH_IN_MEMORY, _GROWTH_OF_A_BLOCK = 5, 10
# A candidate in the table and in the trie, with its counts.
_BYTES_A_CANDIDATE = 100
# The count and the first match of an edge of the trie: in a block, in the sums, and in the result.
_BYTES_AN_EDGE = 64
# For the core, a limit that large is none.
_NO_LIMIT = 2**64 - 1


class _Overflow(Exception):
    """There are more candidates than memory holds."""


@contextmanager
def _holding_candidates() -> Iterator[None]:
    """Tell a lack of memory for candidates from the limits that reading the trees may meet."""
    try:
        yield
    except LimitError:
        raise _Overflow from None


class _Plan(NamedTuple):
    limits: dict[str, Any]
    weight: int
    """That of all blocks."""
    capacity: int
    """The most candidates that fit in memory."""

    def count_in(self, block: Block) -> int:
        """The count that makes a fragment of this block a candidate."""
        return int((self.limits["min_count"] - 1) * block.weight // max(self.weight, 1) + 1)


def needs_two_passes(blocks: Blocks, limits: dict[str, Any]) -> bool:
    """Whether a search for all fragments should work in blocks, and not try to hold the trees."""
    if limits["kind"] != "all" or not blocks.files:
        return False
    blocks.spool()
    # On a cluster the blocks are the tasks, so it takes at least two.
    suits_a_cluster = blocks.client is not None and limits["min_count"] >= 2 * _COUNT_IN_A_BLOCK
    return suits_a_cluster or _GROWTH_IN_MEMORY * blocks.weight > memory_budget()


def in_two_passes(blocks: Blocks, limits: dict[str, Any]) -> FragmentTable:
    """The table that one search of all the trees would give."""
    import numpy as np

    blocks.spool()
    for_a_task = blocks.memory_for_a_task()
    wanted = _COUNT_IN_A_BLOCK * blocks.weight // limits["min_count"]
    size = max(min(wanted, for_a_task // _GROWTH_OF_A_BLOCK), cutting.UNIT)
    plan = _Plan(limits, blocks.weight, min(result_budget(), for_a_task) // _BYTES_A_CANDIDATE)
    candidates = _candidates(blocks, plan, size)
    if candidates is None:
        raise _refusal(blocks, plan, size)
    counts, first_matches = _totals(candidates, blocks, size)

    # A cover is listed whatever its counts, and after all the other fragments.
    is_covered = np.zeros(len(candidates), bool)
    if limits["cover"]:
        is_covered = candidates.column("depth") <= limits["cover"]
        if limits["cover_sites"] is not None:
            is_covered &= candidates.column("sites") <= limits["cover_sites"]
    rows = []
    for is_listed in ((counts >= limits["min_count"]) & ~is_covered, is_covered):
        own = candidates._core.sort_as_found(np.flatnonzero(is_listed).tolist(), first_matches)
        if (most := most_listed(limits)) is not None and len(own) > most:
            raise too_many(most)
        rows += own
    if limits["top"] is not None:
        rows = [rows[at] for at in np.argsort(-counts[rows], kind="stable")[: limits["top"]]]
    return FragmentTable._wrap(candidates[rows]._core.with_counts(counts[rows].view("uint64")))


def _candidates(blocks: Blocks, plan: _Plan, size: int) -> FragmentTable | None:
    """The first pass. It gives None if memory cannot hold the candidates for the second."""
    work, unite = partial(_search, plan), partial(_united, plan.capacity)
    try:
        (found,) = unite(blocks.map(work, NO_MODEL, "first pass", size=size, merge=unite))
        with _holding_candidates():
            require_memory(_BYTES_AN_EDGE * found._core.prepare(), "the candidates' counts")
        return found
    except _Overflow:
        return None


def _refusal(blocks: Blocks, plan: _Plan, size: int) -> PcfgrsError:
    needed = next(blocks.map(partial(_count_that_fits, plan), NO_MODEL, "estimating", size=size))
    problem = (
        "these trees do not fit in memory, and nor do the fragments that might occur "
        f"{plan.limits['min_count']:,} times in them"
    )
    return LimitError(problem).with_remedy(
        f"give a min_count of about {needed}, or a lower max_depth or max_leaves",
        f"give a --min-count of about {needed}, or a lower --max-depth or --max-leaves",
    )


def _search(
    plan: _Plan, _: None, block: Block, threads: int | None, progress: Progress | None
) -> FragmentTable:
    index = index_of(block.trees, threads)
    room = plan.capacity * _BYTES_A_CANDIDATE // 2
    with _holding_candidates():
        return _find(index, plan, room, threads, progress, min_count=plan.count_in(block), top=None)


def _find(
    index: _core.FragmentIndex,
    plan: _Plan,
    room: int,
    threads: int | None,
    progress: Progress | None,
    **changes: Any,
) -> FragmentTable:
    # With a limit on their number, the core would run the search twice. Here memory is the limit.
    limits = SimpleNamespace(**plan.limits | changes | {"max_fragments": _NO_LIMIT})
    return FragmentTable._wrap(index.find(limits, (0, 1), room, threads, progress))


def _united(capacity: int, tables: Iterator[FragmentTable]) -> list[FragmentTable]:
    """One table that has each fragment of some tables once."""
    held: list[FragmentTable] = []

    def unite() -> None:
        with _holding_candidates():
            held[:] = [FragmentTable._wrap(FragmentTable.concat(held)._core.distinct())]
        if len(held[0]) > capacity:
            raise _Overflow

    for table in tables:
        held.append(table)
        # Uniting copies all that is held, so it waits until as much again has come.
        if sum(map(len, held)) > min(2 * len(held[0]), capacity):
            unite()
    unite()
    return held


def _count_that_fits(
    plan: _Plan, _: None, block: Block, threads: int | None, progress: Progress | None
) -> int:
    """An estimate, from one block, of a ``min_count`` whose candidates fit in memory."""
    # Blocks share many candidates: n blocks are taken to have √n times as many as one has.
    share = max(block.weight, 1) / max(plan.weight, 1)
    top = min(int(plan.capacity * math.sqrt(share) / 2) + 1, HUGE)
    # At counts that chance alone gives, blocks share too few candidates for that to hold.
    too_low = max(plan.count_in(block), _COUNT_IN_A_BLOCK // 4)
    index, room = index_of(block.trees, threads), plan.capacity * _BYTES_A_CANDIDATE * 4
    while top:
        try:
            best = _find(
                index, plan, room, threads, progress, min_count=too_low, top=top, cover=None
            )
            if len(best) == top:
                # Other blocks have those same fragments a few standard deviations more often.
                too_low = best[-1][1] + 3 * math.isqrt(best[-1][1])
            break
        except LimitError:
            # Without size limits, a sentence that is often repeated makes very large fragments.
            top //= 8
    needed = max(math.ceil((too_low + 1) / share), 2 * plan.limits["min_count"])
    step = 10 ** max(len(str(needed)) - 2, 0)
    return int(-(-needed // step) * step)


def _totals(
    candidates: FragmentTable, blocks: Blocks, size: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The second pass: each candidate's count, and where each edge of their trie first matches."""
    import numpy as np

    edges = candidates._core.prepare()
    add_up = partial(_added_up, edges)
    shared = shared_table(candidates, blocks)
    (found,) = add_up(blocks.map(_edge_uses, shared, "second pass", size=size, merge=add_up))
    counts, first_matches = np.zeros((2, edges), np.int64)
    counts[found.edges], first_matches[found.edges] = found.counts, found.first_matches
    return counts[: len(candidates)], first_matches


class _EdgeUses(NamedTuple):
    """The edges of the candidates' trie that have matches in some consecutive blocks."""

    edges: NDArray[Any]
    counts: NDArray[Any]
    first_matches: NDArray[Any]
    """Node numbers, which run on from block to block as if each had 2³¹ nodes."""
    blocks: int


def _edge_uses(
    candidates: FragmentTable, block: Block, threads: int | None, progress: Progress | None
) -> _EdgeUses:
    uses = candidates._core.edge_uses(index_of(block.trees, threads), threads, progress)
    return _EdgeUses(uses[0::3], uses[1::3], uses[2::3], 1)


def _added_up(edges: int, parts: Iterator[_EdgeUses]) -> list[_EdgeUses]:
    import numpy as np

    counts, first_matches = np.zeros((2, edges), np.int64)
    blocks = 0
    for part in parts:
        is_new = counts[part.edges] == 0
        first_matches[part.edges[is_new]] = part.first_matches[is_new].astype(np.int64) + (
            blocks << 31
        )
        counts[part.edges] += part.counts
        blocks += part.blocks
    used = np.flatnonzero(counts)
    return [_EdgeUses(used, counts[used], first_matches[used], blocks)]
