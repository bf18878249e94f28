"""Sampling trees, a batch at a time."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import pcfgrs._core as _core
from pcfgrs._base.memory import memory_budget
from pcfgrs._base.running import progress_bar, thread_count, whole_number
from pcfgrs.errors import LimitError, PcfgrsWarning
from pcfgrs.tree.tree import Tree

_BATCH = 8192
# The memory that Python needs for each tree, not counting the tree's nodes.
_TREE_BYTES = 250


def samples(
    grammar: _core.Grammar,
    n: int,
    seed: int,
    max_length: int | None,
    threads: int | None,
    *,
    kept: bool,
) -> Iterator[Tree]:
    """The first ``n`` trees that ``seed`` gives.

    ``kept`` says that the caller keeps them all. They are then refused as soon as it is clear that
    they will not fit in memory.
    """
    n, seed = whole_number("n", n), whole_number("seed", seed, most=2**64 - 1)
    max_length = None if max_length is None else whole_number("max_length", max_length)
    threads = thread_count(threads)
    budget = memory_budget() if kept and n > _BATCH else None
    return _drawn(_core.Sampler(grammar), n, seed, max_length, threads, budget)


def _drawn(
    sampler: _core.Sampler,
    n: int,
    seed: int,
    max_length: int | None,
    threads: int | None,
    budget: int | None,
) -> Iterator[Tree]:
    oversized = used = 0
    with progress_bar(n, "trees") as progress:
        for first in range(0, n, _BATCH):
            end = min(first + _BATCH, n)
            trees, redrawn, size = sampler.trees(seed, first, end, max_length, threads)
            oversized += redrawn
            used += size + _TREE_BYTES * len(trees)
            if budget is not None and used / end * n > budget:
                raise LimitError(
                    f"not enough memory for {n:,} sampled trees: about {used / end * n / 1e6:,.0f} "
                    f"MB are needed, and {budget // 10**6:,} MB can be had; "
                    "iter_sample() gives them one at a time"
                )
            yield from map(Tree._wrap, trees)
            if progress:
                progress(end)
    if oversized:
        warnings.warn(
            f"sampling is bounded at {sampler.MAX_RULES:,} rules or words a tree; "
            f"{oversized:,} of {n + oversized:,} draws grew past that and were made again",
            PcfgrsWarning,
            stacklevel=3,
        )
