"""Counting fragments without listing them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, overload

from pcfgrs._base.running import Progress, one_of, progress_bar, whole_number
from pcfgrs.dop.indexing import index_of, whole_index
from pcfgrs.errors import InputError
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.blocks import NO_MODEL, Block, Blocks
from pcfgrs.treebank.files import Trees, as_source, without_duplicates
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    from collections.abc import Iterable

    from distributed import Client

BUDGET = 200_000_000


@overload
def count_fragments(
    bank: Trees,
    distinct: bool = ...,
    *,
    by: None = ...,
    budget: int = ...,
    threads: int | None = ...,
    client: Client | None = ...,
) -> int: ...
@overload
def count_fragments(
    bank: Trees,
    distinct: bool = ...,
    *,
    by: Literal["root"],
    budget: int = ...,
    threads: int | None = ...,
    client: Client | None = ...,
) -> dict[str, int]: ...
@overload
def count_fragments(
    bank: Trees,
    distinct: bool = ...,
    *,
    by: Literal["depth"],
    budget: int = ...,
    threads: int | None = ...,
    client: Client | None = ...,
) -> dict[int, int]: ...
def count_fragments(
    bank: Trees,
    distinct: bool = False,
    *,
    by: Literal["root", "depth"] | None = None,
    budget: int = BUDGET,
    threads: int | None = None,
    client: Client | None = None,
) -> int | dict[str, int] | dict[int, int]:
    """The exact number of fragments in a treebank.

    Args:
        bank: The trees, which are counted as they are. Paths are read a block at a time, except
            that distinct fragments need all trees in memory.
        distinct: Count each fragment once, not once for each of its occurrences.
        by: Give a dict of counts for each ``"root"`` label, largest first, or for each ``"depth"``.
        budget: The steps that counting distinct fragments may spend on one root rule before it
            raises a LimitError. A step holds a few bytes.
        threads: The threads to use; every core by default.
        client: A Dask client, on whose cluster occurrences are counted.

    >>> bank = ["(S (N owls) (V hoot))", "(S (N owls) (V fly))"]
    >>> count_fragments(bank), count_fragments(bank, distinct=True)
    (12, 9)
    >>> count_fragments(bank, by="root"), count_fragments(bank, by="depth")
    ({'S': 8, 'N': 2, 'V': 2}, {1: 6, 2: 6})
    """
    one_of("by", by, (None, "root", "depth"))
    if distinct and by == "depth":
        raise InputError("only occurrences are counted by depth, not distinct fragments")
    if distinct and client is not None:
        raise InputError("only occurrences are counted on a cluster, not distinct fragments")
    budget, blocks = whole_number("budget", budget, 1), Blocks([as_source(bank)], threads, client)
    if distinct:
        index = whole_index(blocks)
        with progress_bar(len(index), "trees", "counting") as progress:
            counts: dict[Any, int] = dict(index.types_by_root(budget, blocks.threads, progress))
    else:
        work = partial(_occurrences, by == "depth")
        (counts,) = _added_up(blocks.map(work, NO_MODEL, "counting", merge=_added_up))
    if by == "depth":
        return dict(sorted(counts.items()))
    if by == "root":
        return dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])))
    return sum(counts.values())


def _occurrences(
    by_depth: bool, _: None, block: Block, threads: int | None, progress: Progress | None
) -> dict[Any, int]:
    index = index_of(block.trees, threads)
    if by_depth:
        return dict(enumerate(index.tokens_by_depth(threads, progress), 1))
    return dict(index.tokens_by_root(threads, progress))


def _added_up(parts: Iterator[dict[Any, int]]) -> list[dict[Any, int]]:
    totals: Counter[Any] = Counter()
    for part in parts:
        totals.update(part)
    return [totals]


def unique_trees(bank: Iterable[Tree | str]) -> Treebank:
    """The treebank without the trees that repeat an earlier one.

    >>> unique_trees(["(N owls)", "(N bats)", "(N owls)"])
    <Treebank of 2 trees>
    """
    return without_duplicates(Treebank(bank))
