"""Looking up given fragments in one block, and adding up their counts in each document."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.running import Progress
from pcfgrs._cluster import Shared
from pcfgrs.dop.indexing import index_of, kept_index_of
from pcfgrs.dop.table import FragmentTable
from pcfgrs.treebank.blocks import Block, Blocks, DocumentKind

if TYPE_CHECKING:
    from numpy.typing import NDArray


class DocumentCounts(NamedTuple):
    """A matrix in compressed sparse rows: a row for each document, a column for each fragment."""

    keys: list[Hashable]
    """Each document's key, as `Block.documents` gives it."""
    words: list[int]
    """Each document's number of words, if that was asked for; otherwise zeros."""
    counts: NDArray[Any]
    columns: NDArray[Any]
    starts: NDArray[Any]
    """Where each row begins in ``counts`` and ``columns``, and where the last one ends."""

    def rows(self, first: int, end: int) -> DocumentCounts:
        """The documents from number ``first`` up to ``end``."""
        cells = slice(self.starts[first], self.starts[end])
        starts = self.starts[first : end + 1] - cells.start
        own = slice(first, end)
        return DocumentCounts(
            self.keys[own], self.words[own], self.counts[cells], self.columns[cells], starts
        )

    def for_each_count(self, values: Any) -> NDArray[Any]:
        """One value for each document, repeated for each of that document's ``counts``."""
        import numpy as np

        return np.repeat(values, np.diff(self.starts))


def count_in_documents(
    table: FragmentTable, blocks: Blocks, kind: DocumentKind, *, with_words: bool = False
) -> Iterator[DocumentCounts]:
    """The rows of all documents in order, some at a time. Each document has exactly one row."""
    work, shared = partial(_count, kind, with_words), shared_table(table, blocks)
    if kind == "tree":
        return blocks.map(work, shared, "looking up")
    join = partial(_whole_documents, len(table))
    return join(blocks.map(work, shared, "looking up", merge=join))


def shared_table(table: FragmentTable, blocks: Blocks) -> Shared[FragmentTable]:
    """A table as the model of a job, ready for lookups wherever the job runs."""
    return Shared(table if blocks.client else _prepared(table), _prepared, table)


def occurrences_in(
    table: FragmentTable, block: Block, threads: int | None, progress: Progress | None
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The rows that occur in a block, how often each does, and the tree of each occurrence."""
    counts, trees = table._core.occurrences(_index(block, threads), threads, progress)
    (rows,) = counts.nonzero()
    return rows, counts[rows], trees


def words_in(block: Block, ends: list[int]) -> list[int]:
    """The number of words in each document of a block, without empty elements."""
    lengths = block.trees._core.sentence_lengths()
    return [sum(lengths[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _index(block: Block, threads: int | None) -> _core.FragmentIndex:
    return (kept_index_of if block.is_users_own else index_of)(block.trees, threads)


def _prepared(table: FragmentTable) -> FragmentTable:
    table._core.prepare()
    return table


def _count(
    kind: DocumentKind,
    with_words: bool,
    table: FragmentTable,
    block: Block,
    threads: int | None,
    progress: Progress | None,
) -> DocumentCounts:
    keys, ends = block.documents(kind)
    words = words_in(block, ends) if with_words else [0] * len(ends)
    return DocumentCounts(
        keys, words, *table._core.matrix(_index(block, threads), ends, threads, progress)
    )


def _whole_documents(width: int, parts: Iterable[DocumentCounts]) -> Iterator[DocumentCounts]:
    """Add up the rows that a document has in consecutive blocks."""
    import numpy as np

    # The last document so far, which may go on in the next block.
    key: Hashable = None
    words, totals = 0, np.zeros(width, np.int64)

    def add(row: DocumentCounts) -> None:
        nonlocal key, words
        key, words = row.keys[0], words + row.words[0]
        totals[row.columns] += row.counts

    def close() -> DocumentCounts:
        nonlocal words
        columns = np.flatnonzero(totals)
        row = DocumentCounts([key], [words], totals[columns], columns, np.array([0, len(columns)]))
        words = totals[columns] = 0
        return row

    for part in parts:
        if not (size := len(part.keys)):
            continue
        if key not in (None, part.keys[0]):
            yield close()
        add(part.rows(0, 1))
        if size > 1:
            yield close()
            yield part.rows(1, size - 1)
            add(part.rows(size - 1, size))
    if key is not None:
        yield close()
