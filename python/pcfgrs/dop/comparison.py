"""The fragments that tell groups of trees apart."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from pcfgrs._base.optional import optional_module
from pcfgrs._base.running import one_of, real_number, whole_number
from pcfgrs.dop._key_ranking import IndexedDocuments, Ranking, selected
from pcfgrs.dop._key_sentences import examples, without_repeats
from pcfgrs.dop._key_statistics import Columns, log_ratio
from pcfgrs.dop.limits import checked_limits, with_defaults
from pcfgrs.dop.matching import Fragments, as_table, in_order_of_files
from pcfgrs.dop.search import held_or_searched
from pcfgrs.dop.table import FragmentTable
from pcfgrs.errors import InputError
from pcfgrs.text.characters import BRACKET_NAME, is_punctuation
from pcfgrs.treebank.blocks import Blocks
from pcfgrs.treebank.files import Source, TreeFiles, Trees, as_source
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

    from pcfgrs.dop.limits import CandidateLimits

Group = Trees | list[Treebank]

# Where repeats are dropped, the ranking keeps so many times the rows that are asked for. If too
# few of them are left, it is made again with so many times more.
_SPARE_ROWS = 16


def keyness(
    first: Group | Mapping[Any, Group],
    second: Group | None = None,
    fragments: Fragments | None = None,
    *,
    top: int | None = None,
    min_files: int = 1,
    punctuation: bool = True,
    ignore_case: bool = False,
    single_words: bool = True,
    repeats: bool = True,
    by_document: bool = False,
    fdr: float | None = None,
    kind: Literal["recurring", "all"] = "recurring",
    threads: int | None = None,
    client: Client | None = None,
    **limits: Unpack[CandidateLimits],
) -> pd.DataFrame:
    """A table of fragments, ranked by how surely their rates per word differ between groups.

    ``group`` is the one with the highest rate. ``log_likelihood`` is G² (Rayson and Garside 2000).
    ``log_ratio`` is the binary log of the first group's rate over the second's or, with more
    groups, of the rate in ``group`` over that in all others. Each group has a ``count``, a rate
    ``per_million`` words and the number of its ``files`` that have the fragment. ``example`` is the
    shortest sentence with it in ``group``. The manual has the details.

    Args:
        first: A group, or a mapping from names to two or more groups. A group is some trees, paths
            or `TreeFiles`, whose documents are its files; or a list with a Treebank for each
            document.
        second: The other group.
        fragments: Those to rank. By default, those that a search of all groups together finds.
        top: Keep only so many rows.
        min_files: Keep only fragments that are in so many documents of their ``group``.
        punctuation: If False, remove punctuation from the trees first.
        ignore_case: Put all words in lower case first.
        single_words: If False, leave out fragments whose only leaf is a word.
        repeats: If False, drop a row when one better row of its group is in four fifths of its
            sentences. That needs ``top`` or ``fdr``.
        by_document: Rank by Welch's t-test on the rates of the documents, which adds the columns
            ``t``, ``p_value`` and ``q_value``.
        fdr: Rank so, and keep only the rows that pass this false discovery rate.
        kind: The fragments to search for: ``"recurring"``, or ``"all"`` as `fragments` does.
        threads: The threads to use; every core by default.
        client: A Dask client, on whose cluster the passes over the trees run.
        **limits: On that search, as in `FragmentSearch`.

    >>> owls = ["(S (N owls) (V hoot))", "(S (N owls) (V hunt))", "(S (N owls) (V fly))"]
    >>> bats = ["(S (N bats) (V hunt))", "(S (N bats) (V fly))"]
    >>> keyness(owls, bats, top=2)[["fragment", "group", "log_likelihood", "example"]].round(2)
                fragment   group  log_likelihood    example
    0  (S (N bats) (V ))  second            3.67  bats hunt
    1  (S (N owls) (V ))   first            3.06  owls hoot
    """
    top = None if top is None else whole_number("top", top)
    min_files = whole_number("min_files", min_files, 1)
    fdr = None if fdr is None else real_number("fdr", fdr, 0, 1)
    by_document = bool(by_document) or fdr is not None
    one_of("kind", kind, ("recurring", "all"))
    query = checked_limits(with_defaults(kind, limits)) | {"kind": kind}
    if fragments is not None and (limits or kind != "recurring"):
        raise InputError("kind and limits choose the candidates, so they do not go with fragments")
    if not repeats and top is None and fdr is None:
        raise InputError("rows are compared in pairs to drop repeats").with_remedy(
            "give top or fdr", "give --top or --fdr"
        )
    if by_document or not repeats:
        optional_module("scipy", "a test over documents" if by_document else "dropping repeats")

    names, sources, group_of_source = _groups(first, second)
    if (min_files > 1 or by_document) and len(sources) == len(names) and _lack_files(sources):
        option = "a test over documents" if by_document else "min_files"
        raise InputError(
            f"{option} needs trees that were read or parsed from files; these were not, so give "
            "each group as a list with a Treebank for each document"
        )
    step = (
        partial(_normalized, punctuation, ignore_case) if ignore_case or not punctuation else None
    )
    blocks = Blocks(sources, threads, client, step)
    blocks.spool()
    if fragments is None:
        add = _searching(blocks, query)
    else:
        given = as_table(fragments)
        if ignore_case:
            given = as_table(_normalized(True, True, Treebank._wrap(given._core.to_trees())))
        add = partial(Ranking.add_from_blocks, table=given, blocks=blocks)

    size = top if repeats or top is None else _SPARE_ROWS * top
    while True:
        ranking = Ranking(names, group_of_source, min_files, single_words, by_document, fdr, size)
        add(ranking)
        table, columns = ranking.result()
        if not repeats:
            rows = without_repeats(table, columns["group"], top, blocks)
            table, columns = selected(table, columns, rows)
        if not (size and ranking.is_cut and top is not None and len(table) < top):
            break
        size *= _SPARE_ROWS
    # With this goes the index, if there is one.
    del add
    columns["example"] = examples(table, columns["group"], group_of_source, blocks)
    return _frame(table, columns, names, ranking.words)


def _groups(first: Any, second: Any) -> tuple[list[Any], list[Source], list[int]]:
    """The names of the groups, their sources of trees, and the group of each source."""
    if isinstance(first, Mapping):
        if second is not None:
            raise InputError("a mapping holds all the groups; give fragments= by its name")
        groups = first
    else:
        groups = {"first": first} | ({} if second is None else {"second": second})
    if len(groups) < 2:
        raise InputError("keyness needs two groups, or a mapping from names to two or more")
    sources, group_of_source = [], []
    for number, group in enumerate(groups.values()):
        is_listed = isinstance(group, list | tuple) and group and isinstance(group[0], Treebank)
        for trees in group if is_listed else [group]:
            sources.append(in_order_of_files(as_source(trees)))
            group_of_source.append(number)
    return list(groups), sources, group_of_source


def _lack_files(sources: list[Source]) -> bool:
    return not any(
        isinstance(source, TreeFiles) or any(file for file, _ in source._core.file_runs())
        for source in sources
    )


def _normalized(punctuation: bool, ignore_case: bool, bank: Treebank) -> Treebank:
    """The trees without what an edition decides and an author does not."""
    if not punctuation:
        marks = list(filter(is_punctuation, bank.word_counts()))
        bank = Treebank._wrap(bank._core.clean(False, False, False, False, None, marks, []))
    if ignore_case:
        bank = bank.map_words(lambda word: word if BRACKET_NAME.search(word) else word.lower())
    return bank


def _searching(blocks: Blocks, query: dict[str, Any]) -> Callable[[Ranking], None]:
    """A function that adds to a ranking all that a search finds."""
    found = held_or_searched(blocks, query, IndexedDocuments)
    if isinstance(found, FragmentTable):
        return partial(Ranking.add_from_blocks, table=found, blocks=blocks)
    return partial(Ranking.add_from_search, documents=found, limits=query)


def _frame(table: FragmentTable, columns: Columns, names: list[Any], words: Any) -> pd.DataFrame:
    groups, counts = columns["group"], columns["count"]
    shown: dict[str, Any] = {
        "fragment": table.column("fragment"),
        "group": np.fromiter(names, object)[groups],
        **{name: columns[name] for name in ("t", "p_value", "q_value") if name in columns},
        "log_likelihood": columns["log_likelihood"],
        "log_ratio": log_ratio(counts, words, groups * (len(names) > 2)),
    }
    per_million = 1e6 * (counts / words[:, None])
    for measure, rows in (
        ("count", counts),
        ("per_million", per_million),
        ("files", columns["files"]),
    ):
        shown |= {f"{measure}_{name}": row for name, row in zip(names, rows, strict=True)}
    return pd.DataFrame(shown | {"example": columns["example"]})
