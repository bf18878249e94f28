"""Counting a pattern's matches in any number of trees."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pcfgrs._base.files import StrPath
from pcfgrs._base.running import Progress
from pcfgrs.tree.walking import HeadRules
from pcfgrs.treebank.blocks import NO_MODEL, Block, Blocks
from pcfgrs.treebank.files import Trees, as_source
from pcfgrs.treebank.search import check_pattern

if TYPE_CHECKING:
    from distributed import Client


class FileCount(NamedTuple):
    """The matches in one file, beside its size.

    >>> FileCount("owls.mrg", 3, 2, 10).matches
    3
    """

    file: str | None
    matches: int
    trees: int
    words: int


def count_matches(
    pattern: str,
    bank: Trees,
    threads: int | None = None,
    *,
    all_bindings: bool = False,
    heads: HeadRules | StrPath | None = None,
    client: Client | None = None,
) -> list[FileCount]:
    """How many matches `Treebank.search` would find in each file.

    ``bank`` is some trees, or paths or `TreeFiles`, which are read a block at a time.

    >>> from pcfgrs import Treebank
    >>> Treebank(["(NP (N barn) (N owl))"]).write("owls.mrg")
    >>> count_matches("N > NP", "owls.mrg")
    [FileCount(file='owls.mrg', matches=2, trees=1, words=2)]
    """
    check_pattern(pattern)
    rules = heads if heads is None or isinstance(heads, HeadRules) else HeadRules(heads)
    work, blocks = (
        partial(_count, pattern, all_bindings, rules),
        Blocks([as_source(bank)], threads, client),
    )
    return _added_up(blocks.map(work, NO_MODEL, "searching"))


def _count(
    pattern: str,
    all_bindings: bool,
    heads: HeadRules | None,
    _: None,
    block: Block,
    threads: int | None,
    progress: Progress | None,
) -> list[FileCount]:
    trees = block.trees
    matches = trees.search(
        pattern, threads, all_bindings=all_bindings, heads=heads
    ).counts_by_file()
    lengths, start, counts = trees._core.sentence_lengths(), 0, []
    for file, size in trees._core.file_runs():
        words, start = sum(lengths[start : start + size]), start + size
        counts.append(FileCount(file, matches.pop(file, 0), size, words))
    return counts


def _added_up(parts: Iterator[list[FileCount]]) -> list[FileCount]:
    totals: dict[str | None, FileCount] = {}
    for part in parts:
        for file, *numbers in part:
            earlier = totals[file][1:] if file in totals else (0, 0, 0)
            totals[file] = FileCount(file, *map(sum, zip(earlier, numbers, strict=True)))
    return list(totals.values())
