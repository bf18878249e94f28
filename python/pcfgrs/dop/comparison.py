"""The fragments that tell two groups of trees apart."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from pcfgrs._base.running import progress_bar, thread_count, whole_number
from pcfgrs.dop.counting import Trees, index_of
from pcfgrs.dop.matching import Fragments, as_table, joined_documents
from pcfgrs.dop.search import recurring_fragments
from pcfgrs.dop.table import FragmentTable
from pcfgrs.errors import InputError
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

GROUPS = ("first", "second")


def keyness(
    first: Trees,
    second: Trees,
    fragments: Fragments | None = None,
    *,
    top: int | None = None,
    min_files: int = 1,
    threads: int | None = None,
) -> pd.DataFrame:
    """A table of fragments, ranked by how surely their rates per word differ in two groups.

    ``group`` is the one with the higher rate. ``log_likelihood`` is G² (Rayson and Garside 2000),
    and ``log_ratio`` the binary log of the first rate over the second. There a count of 0 is taken
    as 0.5, or as half the count that the other group's rate would give, if that is less. Each group
    has a ``count``, a rate ``per_million`` words and the number of its ``files`` that have the
    fragment. ``example`` is the shortest sentence with it in ``group``.

    Args:
        first: Some trees.
        second: Other trees.
        fragments: Those to rank. By default, the recurring fragments of both groups together.
        top: Keep only so many rows.
        min_files: Keep only fragments that are in so many files of their ``group``.
        threads: The threads to use; every core by default.

    >>> owls = ["(S (N owls) (V hoot))", "(S (N owls) (V hunt))", "(S (N owls) (V fly))"]
    >>> bats = ["(S (N bats) (V hunt))", "(S (N bats) (V fly))"]
    >>> keyness(owls, bats, top=2)[["fragment", "group", "log_likelihood", "example"]].round(2)
                fragment   group  log_likelihood    example
    0  (S (N bats) (V ))  second            3.67  bats hunt
    1  (S (N owls) (V ))   first            3.06  owls hoot
    """
    import numpy as np
    import pandas as pd

    top = None if top is None else whole_number("top", top)
    min_files, threads = whole_number("min_files", min_files, 1), thread_count(threads)
    groups = [
        _Group(Treebank(trees), name) for trees, name in zip((first, second), GROUPS, strict=True)
    ]
    if min_files > 1 and all(group.files == [None] for group in groups):
        raise InputError(
            "min_files needs trees that were read or parsed from files; these were not"
        )
    if fragments is None:
        fragments = recurring_fragments(groups[0].bank + groups[1].bank, threads)
    table = as_table(fragments)
    counts, files, examples = np.stack([group.tally(table, threads) for group in groups], axis=1)
    words = np.array([[group.words] for group in groups], float)
    rates, g2 = counts / words, _log_likelihood(counts, words)
    higher = (rates[1] > rates[0]).astype(int)
    rows = np.argsort(-g2, kind="stable")
    rows = rows[files[higher[rows], rows] >= min_files][:top]
    # In a small group, half an occurrence could be a higher rate than that of the other group.
    in_place_of_zero = 0.5 * np.clip(rates[::-1] * words, np.finfo(float).tiny, 1)
    log_rates = np.log2(np.where(counts > 0, counts, in_place_of_zero) / words)
    columns: dict[str, Any] = {
        "fragment": table[rows].column("fragment"),
        "group": np.array(GROUPS, object)[higher[rows]],
        "log_likelihood": g2[rows],
        "log_ratio": (log_rates[0] - log_rates[1])[rows],
    }
    for name, values in (("count", counts), ("per_million", 1e6 * rates), ("files", files)):
        columns |= {f"{name}_{group}": values[side, rows] for side, group in enumerate(GROUPS)}
    sentence = cache(lambda side, tree: " ".join(groups[side].bank[tree].leaves()))
    chosen = higher[rows].tolist(), examples[higher[rows], rows].tolist()
    return pd.DataFrame(columns | {"example": list(map(sentence, *chosen))})


class _Group:
    """Trees in the order of their files."""

    def __init__(self, bank: Treebank, name: str) -> None:
        by_file = bank.by_file()
        self.files = list(by_file)
        self.bank, self.ends = joined_documents(by_file.values())
        sizes = bank.statistics()
        self.words = sizes["leaves"] - sizes["empty_elements"]
        if not self.words:
            raise InputError(f"the {name} group has no words")

    def tally(self, table: FragmentTable, threads: int | None) -> NDArray[np.int64]:
        """Three rows: each fragment's count, its number of files, and its shortest tree."""
        with progress_bar(len(self.bank), "trees", "looking up") as progress:
            tallies = table._core.tally(index_of(self.bank, threads), self.ends, threads, progress)
        return tallies.reshape(-1, 3).T


def _log_likelihood(counts: NDArray[np.int64], words: NDArray[np.float64]) -> NDArray[np.float64]:
    import numpy as np

    expected = counts.sum(axis=0) * words / words.sum()
    ratios = np.divide(counts, expected, out=np.ones(counts.shape), where=counts > 0)
    # Equal rates may round to just below 0.
    g2: NDArray[np.float64] = np.maximum(2 * (counts * np.log(ratios)).sum(axis=0), 0)
    return g2
