"""Looking up given fragments in treebanks, which are read a block at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, write_binary
from pcfgrs._base.memory import result_budget
from pcfgrs._base.optional import optional_module
from pcfgrs._base.running import Progress, one_of, progress_bar, thread_count, whole_number
from pcfgrs.dop._documents import count_in_documents, occurrences_in, shared_table
from pcfgrs.dop.table import FragmentTable, Output, Row, opened
from pcfgrs.errors import InputError, LimitError
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.blocks import Block, Blocks, DocumentKind
from pcfgrs.treebank.files import Source, TreeFiles, Trees, as_source, is_path
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    import numpy as np
    from distributed import Client
    from numpy.typing import NDArray

Fragments = FragmentTable[Any] | Tree | str | Iterable[Tree | str | Row]
Document = Trees | Tree

# An occurrence or a matrix entry, with the copies that joining and sorting take.
_BYTES_AN_ENTRY = 32
_KINDS: dict[str, DocumentKind] = {"files": "file", "trees": "tree"}


def lookup(
    fragments: Fragments, bank: Trees, threads: int | None = None, *, client: Client | None = None
) -> FragmentTable:
    """A table of the given fragments, in their order, with their counts in ``bank``.

    The fragments are a table, trees or bracketed strings, or just one. ``bank`` is some trees, or
    paths or `TreeFiles`, of any size. With ``client``, a Dask client, its workers get the fragments
    once and the trees a block at a time.

    >>> lookup(["(S (N ) (V hoot))", "(N cats)"], ["(S (N owls) (V hoot))"])
    count  fragment
        1  (S (N ) (V hoot))
        0  (N cats)
    """
    table = as_table(fragments)
    counts = count(table, bank, threads, client=client)
    return FragmentTable._wrap(table._core.with_counts(counts.view("uint64")))


def count(
    fragments: Fragments, bank: Trees, threads: int | None = None, *, client: Client | None = None
) -> NDArray[np.int64]:
    """How often each fragment occurs in ``bank``, overlapping occurrences included.

    >>> count(["(N owls)", "(S (N ) (V ))"], ["(S (N owls) (V hoot))", "(S (N bats) (V fly))"])
    array([1, 2])
    """
    import numpy as np

    table = as_table(fragments)
    totals = np.zeros(len(table), np.int64)
    for row in count_in_documents(table, Blocks([as_source(bank)], threads, client), "source"):
        totals[row.columns] = row.counts
    return totals


def occurrences(
    fragments: Fragments, bank: Trees, threads: int | None = None, *, client: Client | None = None
) -> list[NDArray[np.int64]]:
    """For each fragment, the number of the tree of each of its occurrences, counted from 0.

    The trees of `TreeFiles` keep their numbers if cleaning leaves others out.

    >>> occurrences(["(N owls)"], ["(NP (N owls) and (N owls))", "(N bats)", "(N owls)"])
    [array([0, 0, 2])]
    """
    starts, trees = _tree_lists(as_table(fragments), Blocks([as_source(bank)], threads, client))
    return [trees[start:end] for start, end in pairwise(starts.tolist())]


def write_occurrences(
    fragments: Fragments,
    banks: Sequence[Trees],
    path: Output,
    *,
    numbers: Sequence[Sequence[int] | None] | None = None,
    threads: int | None = None,
    client: Client | None = None,
) -> None:
    """Write each fragment with its ``occurrences`` in each treebank, as disco-dop does.

    ``numbers`` gives, for each treebank in memory, the numbers to write for its trees.

    >>> write_occurrences("(N owls)", [["(N bats)", "(NP (N owls) and (N owls))"]], "owls.tsv")
    >>> open("owls.tsv").read()
    '(N owls)\\t[1, 1]\\n'
    """
    import numpy as np

    table, threads, lists = as_table(fragments), thread_count(threads), []
    listed: Any = [banks] if is_path(banks) or isinstance(banks, TreeFiles) else banks
    sources = list(map(as_source, listed))
    with opened(path, "trees", len(sources)) as stream:
        for source, own in zip(sources, numbers or [None] * len(sources), strict=True):
            if own is not None:
                if not isinstance(source, Treebank):
                    raise InputError("numbers= is for trees in memory, and not for paths")
                if len(own) != len(source):
                    raise InputError(f"there are {len(own)} numbers for {len(source)} trees")
                own = [whole_number("a tree's number", number) for number in own]
            starts, trees = _tree_lists(table, Blocks([source], threads, client))
            lists.append((starts, trees if own is None else np.array(own, np.int64)[trees]))
        with progress_bar(len(table), "fragments", "writing") as progress:
            table._core.write_occurrences(stream.write, lists, threads, progress)


def document_matrix(
    fragments: Fragments,
    documents: Trees | Iterable[Document] | Mapping[Any, Document],
    threads: int | None = None,
    *,
    rows: Literal["files", "trees"] | None = None,
    client: Client | None = None,
) -> Any:
    """A SciPy CSR matrix of counts, with a row for each document and a column for each fragment.

    In a list or a mapping, a document is some trees or a path. In a Treebank each tree is one, and
    under one path or in `TreeFiles` each file is. ``rows`` asks for a row for each of the
    ``"files"`` or ``"trees"`` in any of those. The matrix's ``row_names`` are the keys, the paths,
    the places ``file:line``, or else the rows' numbers.

    >>> documents = [["(N owls)", "(N owls)"], ["(N bats)"]]
    >>> document_matrix(["(N bats)", "(N owls)"], documents).toarray().tolist()
    [[0, 2], [1, 0]]
    """
    import numpy as np

    sparse = optional_module("scipy.sparse", "a matrix")
    one_of("rows", rows, (None, *_KINDS))
    table, names = as_table(fragments), None
    if isinstance(documents, Treebank | TreeFiles | str) or is_path(documents):
        sources = [as_source(documents)]  # type: ignore[arg-type]
        kind = _KINDS[rows or ("trees" if isinstance(sources[0], Treebank) else "files")]
    else:
        listed: Any = documents.values() if isinstance(documents, Mapping) else documents
        given = list(listed)
        sources, kind = list(map(as_document, given)), _KINDS[rows] if rows else "source"
        names = [one if is_path(one) else number for number, one in enumerate(given)]
    if kind == "file":
        sources = list(map(in_order_of_files, sources))
    parts, entries, budget = [], 0, result_budget()
    for part in count_in_documents(table, Blocks(sources, threads, client), kind):
        parts.append(part)
        _check_fits(entries := entries + len(part.counts), budget)
    keys: list[Any] = [key for part in parts for key in part.keys]
    nothing = np.zeros(0, np.int64)
    counts = np.concatenate([nothing, *(part.counts for part in parts)])
    columns = np.concatenate([nothing, *(part.columns for part in parts)])
    starts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum()
    matrix = sparse.csr_matrix((counts, columns, starts), shape=(len(keys), len(table)))
    if kind == "source":
        matrix.row_names = list(documents) if isinstance(documents, Mapping) else names
    elif kind == "file":
        matrix.row_names = [file for _, file in keys]
    else:
        places = enumerate(keys)
        matrix.row_names = [
            f"{file}:{line}" if rows and file else at for at, (file, line) in places
        ]
    return matrix


def save_matrix(matrix: Any, path: StrPath) -> None:
    """Save a `document_matrix` for ``scipy.sparse.load_npz``. ``numpy.load`` finds its row names.

    >>> import numpy
    >>> save_matrix(document_matrix("(N owls)", {"one": ["(N owls)"]}), "counts.npz")
    >>> numpy.load("counts.npz")["row_names"].tolist()
    ['one']
    """
    import numpy as np

    # These are the arrays of SciPy's save_npz, whose reader passes over any others.
    rows = matrix.tocsr()
    arrays = {name: getattr(rows, name) for name in ("indices", "indptr", "shape", "data")}
    names = list(map(str, getattr(matrix, "row_names", range(rows.shape[0]))))
    with write_binary(path, (".npz",), is_text=False) as stream:
        np.savez_compressed(stream, format=b"csr", row_names=names, **arrays)


def as_table(fragments: Fragments) -> FragmentTable:
    """Fragments in any of the forms that calls take."""
    if isinstance(fragments, FragmentTable):
        return fragments
    if isinstance(fragments, str) or hasattr(fragments, "label"):
        fragments = Treebank([fragments])
    elif not isinstance(fragments, Iterable):
        raise InputError("expected fragments; dop.read_fragments reads a file of them")
    elif not isinstance(fragments, Treebank):
        fragments = Treebank(row[0] if isinstance(row, tuple) else row for row in fragments)
    return FragmentTable._wrap(_core.FragmentTable.from_trees(fragments._core))


def as_document(document: Any) -> Source:
    """The trees of one document, which may also be a single tree in brackets."""
    is_one_tree = isinstance(document, str) and not is_path(document)
    return as_source([document] if is_one_tree else document)


def in_order_of_files(source: Source) -> Source:
    """The same trees, with those of each file together."""
    if isinstance(source, TreeFiles):
        return source
    files = [file for file, _ in source._core.file_runs()]
    return source if len(set(files)) == len(files) else Treebank.concat(source.by_file().values())


def _tree_lists(table: FragmentTable, blocks: Blocks) -> tuple[NDArray[Any], NDArray[Any]]:
    """Where each fragment's list of trees begins, and all lists end to end."""
    import numpy as np

    found, totals, budget = deque[Any](), np.zeros(len(table), np.int64), result_budget()
    for part in blocks.map(_numbered, shared_table(table, blocks), "looking up"):
        found.append(part)
        totals[part[0]] += part[1]
        _check_fits(int(totals.sum()), budget)
    starts = np.append(0, totals.cumsum())
    # For each fragment, where its next tree goes.
    free, lists, before = starts[:-1].copy(), np.empty(starts[-1], np.int64), 0
    while found:
        rows, counts, trees, size = found.popleft()
        shifts = free[rows] - (counts.cumsum() - counts)
        lists[np.arange(len(trees)) + shifts.repeat(counts)] = trees.astype(np.int64) + before
        free[rows] += counts
        before += size
    return starts, lists


def _numbered(
    table: FragmentTable, block: Block, threads: int | None, progress: Progress | None
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], int]:
    """The occurrences in a block, with trees numbered as read, and its number of trees as read."""
    import numpy as np

    (segment,) = block.segments
    rows, counts, trees = occurrences_in(table, block, threads, progress)
    if len(segment.trees) < len(segment.as_read):
        trees = np.array(segment.numbers(), np.uint32)[trees]
    return rows, counts, trees, len(segment.as_read)


def _check_fits(entries: int, budget: int) -> None:
    if entries * _BYTES_AN_ENTRY > budget:
        raise LimitError(
            f"these occurrences need over {budget // 1_000_000} MB, too much of this machine's "
            "memory; look up fewer fragments or fewer trees at a time"
        )
