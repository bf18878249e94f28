"""What keyness needs of single sentences: an example for each row, and which rows are repeats."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcfgrs._base.optional import optional_module
from pcfgrs._base.running import Progress
from pcfgrs.dop._documents import occurrences_in, shared_table
from pcfgrs.dop.table import FragmentTable
from pcfgrs.treebank.blocks import Block, Blocks, Segment
from pcfgrs.treebank.files import Step

# A row repeats a better one that is in at least this share of its sentences.
_OVERLAP = 0.8
# The most rows that one pass over the trees compares with each other.
_ROWS_A_PASS = 2048


class _Examples(NamedTuple):
    rows: NDArray[Any]
    lengths: NDArray[Any]
    sentences: NDArray[Any]


def examples(
    table: FragmentTable, groups: NDArray[Any], group_of_source: Sequence[int], blocks: Blocks
) -> NDArray[Any]:
    """For each fragment, the first of the shortest sentences that have it in its group."""
    # The sentences are shown as they were before the step, which the work therefore takes itself.
    before_step = Blocks(blocks.sources, blocks.threads, blocks.client)
    work = partial(_examples, groups, group_of_source, blocks.step)
    shortest, shared = partial(_shortest, len(table)), shared_table(table, blocks)
    (found,) = shortest(before_step.map(work, shared, "finding examples", merge=shortest))
    return found.sentences


def _examples(
    groups: NDArray[Any],
    group_of_source: Sequence[int],
    step: Step | None,
    table: FragmentTable,
    block: Block,
    threads: int | None,
    progress: Progress | None,
) -> _Examples:
    segments = [Segment(source, trees, trees, ()) for source, trees, _, _ in block.segments]
    segments = [segment.after(step) if step else segment for segment in segments]
    # For each tree after the step: its number in the block, and its group.
    numbers, tree_groups, before = [], [], 0
    for segment in segments:
        numbers += [before + number for number in segment.numbers()]
        tree_groups += [group_of_source[segment.source]] * len(segment.trees)
        before += len(segment.as_read)
    searched = Block(segments, 0, False) if step else block
    rows, counts, trees = occurrences_in(table, searched, threads, progress)
    rows = rows.repeat(counts)
    is_own = np.array(tree_groups, int)[trees] == groups[rows]
    rows, trees = rows[is_own], np.array(numbers, np.int64)[trees[is_own]]
    # The least key of a row is that of its shortest sentence, and among those of the first.
    keys = np.array(block.trees._core.sentence_lengths(), np.int64)[trees] << 32 | trees
    least = np.full(len(table), none := np.iinfo(np.int64).max)
    np.minimum.at(least, rows, keys)
    rows = np.flatnonzero(least != none)
    lengths, trees = np.divmod(least[rows], 1 << 32)
    sentence = cache(lambda tree: " ".join(block.trees._core.tree(tree).leaves()))
    return _Examples(rows, lengths, np.array(list(map(sentence, trees.tolist())), object))


def _shortest(size: int, parts: Iterator[_Examples]) -> list[_Examples]:
    lengths, sentences = np.full(size, np.inf), np.full(size, "", object)
    for part in parts:
        is_shorter = part.lengths < lengths[part.rows]
        rows = part.rows[is_shorter]
        lengths[rows], sentences[rows] = part.lengths[is_shorter], part.sentences[is_shorter]
    return [_Examples(np.arange(size), lengths, sentences)]


def without_repeats(
    table: FragmentTable, groups: NDArray[Any], top: int | None, blocks: Blocks
) -> list[int]:
    """The first ``top`` rows of a ranked table that repeat no better row of their group."""
    kept: list[int] = []
    # For each of those, the number of sentences that have it.
    sizes: list[int] = []
    start, top = 0, len(table) if top is None else top
    while start < len(table) and len(kept) < top:
        batch = range(start, min(start + min(4 * top, _ROWS_A_PASS), len(table)))
        rows, start = np.array([*kept, *batch]), batch.stop
        work, shared = partial(_shared_sentences, len(kept)), shared_table(table[rows], blocks)
        ((trees, together),) = _added_up(blocks.map(work, shared, "comparing", merge=_added_up))
        first_new = len(kept)
        all_sizes = np.append(sizes, together[first_new:].diagonal())
        is_kept = np.arange(len(rows)) < first_new
        for column, at in enumerate(range(first_new, len(rows))):
            cells = slice(*together.indptr[column : column + 2])
            others, shared_by_both = together.indices[cells], together.data[cells]
            # Most sentences of any row are those of a row that is nearly everywhere. Such a row is
            # repeated only by one that has most of its sentences too.
            is_everywhere = 2 * all_sizes[others] > trees
            needed = _OVERLAP * np.maximum(all_sizes[at], all_sizes[others] * is_everywhere)
            is_rival = is_kept[others] & (groups[rows[others]] == groups[rows[at]])
            is_kept[at] = not (is_rival & (shared_by_both >= needed)).any()
        kept, sizes = rows[is_kept].tolist(), all_sizes[is_kept].tolist()
    return kept[:top]


def _shared_sentences(
    first_new: int,
    table: FragmentTable,
    block: Block,
    threads: int | None,
    progress: Progress | None,
) -> tuple[int, Any]:
    """A block's number of trees, and how many of them each row shares with each new row."""
    sparse = optional_module("scipy.sparse", "dropping repeats")
    rows, counts, trees = occurrences_in(table, block, threads, progress)
    cells = np.ones(len(trees), np.int64), (trees, rows.repeat(counts))
    has = sparse.csc_matrix(cells, (len(block.trees), len(table))).sign()
    return len(block.trees), (has.T @ has[:, first_new:]).tocsc()


def _added_up(parts: Iterator[tuple[int, Any]]) -> list[tuple[int, Any]]:
    trees, together = next(parts)
    for more_trees, more in parts:
        trees, together = trees + more_trees, together + more
    return [(trees, together)]
