"""From trees to the index in which the core searches them."""

from __future__ import annotations

import weakref
from collections.abc import Iterable

import pcfgrs._core as _core
from pcfgrs._base.memory import require_memory
from pcfgrs._base.running import Progress
from pcfgrs.treebank.blocks import NO_MODEL, Block, Blocks
from pcfgrs.treebank.treebank import Treebank

# What a word's tag takes in an index. The phrases above the tags take as much again, or more.
_BYTES_A_WORD = 20

# The treebank that was last looked into, with its index. It has one entry at most.
_kept: dict[weakref.ref[_core.Treebank], _core.FragmentIndex] = {}


def index_of(bank: Treebank, threads: int | None) -> _core.FragmentIndex:
    """The index of some trees. Those with crossing branches are split at their gaps."""
    return _core.FragmentIndex([bank.split_gaps()._core], [], threads)


def kept_index_of(bank: Treebank, threads: int | None) -> _core.FragmentIndex:
    """The same, kept until the treebank is dropped or another takes its place. A script that asks
    about one fragment after another then pays for the index once.
    """
    if (index := _kept.get(weakref.ref(bank._core))) is None:
        _kept.clear()
        index = index_of(bank, threads)
        _kept[weakref.ref(bank._core, lambda gone: _kept.pop(gone, None))] = index
    return index


def whole_index(first: Blocks, second: Blocks | None = None) -> _core.FragmentIndex:
    """One index of all the trees of one treebank, or of two that are compared."""
    sides = [_all_trees(blocks) if blocks else [] for blocks in (first, second)]
    return _core.FragmentIndex(sides[0], sides[1], first.threads)


def held_for_an_index(banks: Iterable[_core.Treebank]) -> list[_core.Treebank]:
    """All the blocks of a treebank; a LimitError once their index would not fit beside them."""
    held, words = [], 0
    for bank in banks:
        held.append(bank)
        words += sum(bank.sentence_lengths())
        require_memory(_BYTES_A_WORD * words, "the index of these trees")
    return held


def _all_trees(blocks: Blocks) -> list[_core.Treebank]:
    banks = [source for source in blocks.sources if isinstance(source, Treebank)]
    if len(banks) == len(blocks.sources) and not blocks.step:
        return [bank.split_gaps()._core for bank in banks]
    return held_for_an_index(blocks.map(_trees, NO_MODEL, "reading"))


def _trees(_: None, block: Block, threads: int | None, progress: Progress | None) -> _core.Treebank:
    return block.trees.split_gaps()._core
