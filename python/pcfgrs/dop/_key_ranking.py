"""Ranking candidates for keyness a part at a time, so that memory holds only the best of them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pcfgrs._core as _core
from pcfgrs._base.memory import require_memory, result_budget
from pcfgrs._base.running import Progress, progress_bar
from pcfgrs.dop._documents import DocumentCounts, count_in_documents, words_in
from pcfgrs.dop._key_statistics import Columns, Sums, q_values
from pcfgrs.dop.indexing import held_for_an_index
from pcfgrs.dop.limits import most_listed, too_many
from pcfgrs.dop.table import FragmentTable
from pcfgrs.errors import InputError
from pcfgrs.treebank.blocks import NO_MODEL, Block, Blocks

# A search has a part for so many trees, up to a number of parts at which each is small beside the
# index.
_TREES_A_PART, _MOST_PARTS = 2000, 128


@dataclass
class Ranking:
    """The best of the fragments that have been added."""

    names: list[Any]
    group_of_source: list[int]
    min_files: int
    single_words: bool
    by_document: bool
    fdr: float | None
    size: int | None
    """How many rows to keep; None for all."""
    words: NDArray[np.float64] = field(init=False)
    """Those of each group."""
    is_cut: bool = False
    """Whether ``size`` has left out any row."""
    _parts: list[tuple[FragmentTable, Columns]] = field(default_factory=list)
    _tested: list[tuple[NDArray[Any], NDArray[Any]]] = field(default_factory=list)

    def add_from_blocks(self, table: FragmentTable, blocks: Blocks) -> None:
        """Add some fragments, which are counted in one pass over the trees."""
        table = self._eligible(table)
        self._add(table, count_in_documents(table, blocks, "file", with_words=True))

    def add_from_search(self, documents: IndexedDocuments, limits: dict[str, Any]) -> None:
        """Add all that a search finds."""
        index, threads = documents.index, documents.threads
        parts = min(len(index) // _TREES_A_PART + 1, _MOST_PARTS)
        query, most, listed = SimpleNamespace(**limits), most_listed(limits), 0
        with progress_bar(parts, "parts", "ranking") as progress:
            for part in range(parts):
                found = index.find(query, (part, parts), result_budget(), threads, None)
                if most is not None and (listed := listed + len(found)) > most:
                    raise too_many(most)
                table: FragmentTable = FragmentTable._wrap(found)
                table = self._eligible(table[table.column("count") >= self._least_count()])
                self._add(table, [documents.count(table)])
                if progress:
                    progress(part + 1)

    def result(self) -> tuple[FragmentTable, Columns]:
        """The rows that are kept, the best first."""
        table, columns = self._sorted()
        if self.by_document:
            columns["q_value"] = q_values(columns["p_value"], self._tested)
        if self.fdr is None:
            return table, columns
        is_discovery = columns["q_value"] <= self.fdr
        self.is_cut &= bool(is_discovery.all())
        return selected(table, columns, is_discovery)

    def _eligible(self, table: FragmentTable) -> FragmentTable:
        if self.single_words:
            return table
        is_longer: NDArray[np.bool_] = (table.column("leaves") > 1) | (table.column("words") == 0)
        return table[is_longer]

    def _least_count(self) -> float:
        """A count below which no fragment can pass the last of a full ranking.

        G² is at most 2 n ln(N / w), for n occurrences, N words, and w words in the smallest group.
        """
        if self.by_document or not self.is_cut or not self.size:
            return self.min_files
        last = self._parts[0][1]["log_likelihood"][-1]
        # The margin is for rounding.
        return float(0.999 * last / (2 * math.log(self.words.sum() / self.words.min())))

    def _add(self, table: FragmentTable, parts: Iterable[DocumentCounts]) -> None:
        shape = len(self.names), len(table)
        require_memory(100 * math.prod(shape), "the counts of so many fragments in each group")
        sums = Sums(parts, self.group_of_source, shape, self.by_document)
        self._check(sums)
        self.words, groups = sums.words, sums.groups()
        columns = {"group": groups, "log_likelihood": sums.log_likelihood()}
        columns |= {"count": sums.counts, "files": sums.files}
        is_kept = sums.files[groups, np.arange(len(table))] >= self.min_files
        if self.by_document:
            with np.errstate(invalid="ignore"):
                columns["t"], columns["p_value"] = sums.welch(groups)
            # Which fragments count as tested must not depend on the groups that they fall in.
            is_tested = sums.files.sum(axis=0) >= self.min_files
            self._tested.append(np.unique(columns["p_value"][is_tested], return_counts=True))
            is_kept &= columns["p_value"] <= (1 if self.fdr is None else self.fdr)
        table, columns = selected(table, columns, is_kept)
        # A selection would keep the whole part in memory.
        self._parts.append((FragmentTable.concat([table]), columns))
        if self.size is not None and sum(len(table) for table, _ in self._parts) > self.size:
            self._parts, self.is_cut = [selected(*self._sorted(), slice(self.size))], True

    def _check(self, sums: Sums) -> None:
        for name, words, documents in zip(self.names, sums.words, sums.documents, strict=True):
            if not words:
                raise InputError(f"the {name} group has no words")
            if self.by_document and documents < 2:
                raise InputError(
                    f"a test over documents needs two or more files in each group, and the {name} "
                    "group has one"
                )

    def _sorted(self) -> tuple[FragmentTable, Columns]:
        table = FragmentTable.concat(table for table, _ in self._parts)
        columns = {
            name: np.concatenate([own[name] for _, own in self._parts], axis=-1)
            for name in self._parts[0][1]
        }
        keys = [-columns["log_likelihood"], *([columns["p_value"]] if self.by_document else [])]
        return selected(table, columns, np.lexsort(keys))


def selected(table: FragmentTable, columns: Columns, rows: Any) -> tuple[FragmentTable, Columns]:
    """Some rows of a table and of its columns."""
    chosen: Any = table[rows]
    return chosen, {name: values[..., rows] for name, values in columns.items()}


class IndexedDocuments:
    """One index of all the trees, with the place of each document in it."""

    def __init__(self, blocks: Blocks) -> None:
        self.threads = blocks.threads
        self._keys: list[Hashable] = []
        self._ends: list[int] = []
        self._words: list[int] = []
        self.index = _core.FragmentIndex(held_for_an_index(self._read(blocks)), [], blocks.threads)

    def count(self, table: FragmentTable) -> DocumentCounts:
        """The counts of some fragments in all documents."""
        matrix = table._core.matrix(self.index, self._ends, self.threads, None)
        return DocumentCounts(self._keys, self._words, *matrix)

    def _read(self, blocks: Blocks) -> Iterator[_core.Treebank]:
        before = 0
        for trees, documents in blocks.map(_with_documents, NO_MODEL, "reading"):
            for key, end, words in documents:
                # A document may go on from the block before.
                if self._keys[-1:] != [key]:
                    self._keys.append(key)
                    self._ends.append(0)
                    self._words.append(0)
                self._ends[-1] = before + end
                self._words[-1] += words
            before += len(trees)
            yield trees


def _with_documents(
    _: None, block: Block, threads: int | None, progress: Progress | None
) -> tuple[_core.Treebank, list[tuple[Hashable, int, int]]]:
    keys, ends = block.documents("file")
    documents = list(zip(keys, ends, words_in(block, ends), strict=True))
    return block.trees.split_gaps()._core, documents
