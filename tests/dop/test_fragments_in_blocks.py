"""Counting a block at a time, and searching in two passes, against one search in memory."""

import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracles import fragment_oracle as oracle
from pcfgrs import LimitError, Tree, Treebank, TreeFiles, dop
from pcfgrs.dop import _two_passes, indexing
from pcfgrs.formats import excerpts
from pcfgrs.treebank import blocks

RANDOM = random.Random(0)
TREES = [oracle.random_tree(RANDOM, 3) for _ in range(300)]
BANK = Treebank(oracle.texts(TREES))
NO_SIZE_LIMITS = {"max_depth": None, "max_leaves": None}


@pytest.fixture(autouse=True)
def little_memory(tmp_path, monkeypatch):
    """Blocks of a few trees, and no room for a whole file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(blocks, "UNIT", 400)
    monkeypatch.setattr(excerpts, "SMALL_PIECE", 300)
    monkeypatch.setattr(_two_passes, "memory_budget", lambda: 0)
    monkeypatch.setattr(_two_passes, "_COUNT_IN_A_BLOCK", 2)


@pytest.fixture
def files():
    for name, trees in (("a.mrg", BANK[:200]), ("b.mrg.gz", BANK[200:297]), ("c.mrg", BANK[297:])):
        trees.write(name)
    return "*.mrg*"


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("in_files", [True, False])
def test_sums_over_trees(files, monkeypatch, threads, in_files):
    monkeypatch.setattr(blocks, "MOST_TREES_UNCUT", 10)
    source, everything = files if in_files else BANK, oracle.all_fragments(TREES)
    wanted = RANDOM.sample(sorted(everything, key=oracle.text), 60) + [("A", "x"), ("C", "x")] * 2
    expected = [oracle.occurrences(fragment, TREES) for fragment in wanted]
    wanted = oracle.texts(wanted)
    assert dop.count(wanted, source, threads).tolist() == list(map(len, expected))
    assert [found.tolist() for found in dop.occurrences(wanted, source, threads)] == expected
    by_tree = np.array([np.bincount(trees, minlength=len(TREES)) for trees in expected]).T
    assert (dop.document_matrix(wanted, source, threads, rows="trees").toarray() == by_tree).all()
    by_file = np.add.reduceat(by_tree, [0, 200, 297])
    matrix = dop.document_matrix(wanted, files if in_files else Treebank.read(files).by_file())
    assert (matrix.toarray() == by_file).all() and matrix.dtype == np.int64
    assert matrix.row_names == ["a.mrg", "b.mrg.gz", "c.mrg"]
    mixed = dop.document_matrix(wanted, [Path("c.mrg"), [], BANK[:200], "b.mrg.gz"], threads)
    assert (mixed.toarray()[[2, 3, 0]] == by_file).all() and not mixed[1].nnz
    assert dop.count_fragments(source, threads=threads) == everything.total()
    assert dop.count_fragments(source, True, threads=threads) == len(everything)
    for by in ("root", "depth"):
        assert dop.count_fragments(source, by=by) == dop.count_fragments(BANK[:9] + BANK[9:], by=by)
    assert dop.recurring_fragments(source, threads) == dop.recurring_fragments(list(BANK), 1)


def test_trees_keep_their_numbers_when_cleaning_drops_others():
    Treebank(["(S (-NONE- *))", "(S-1 (N owls))", "(S (N bats))"] * 50).write("a.mrg")
    (found,) = dop.occurrences("(S (N owls))", TreeFiles("a.mrg").clean())
    assert found.tolist() == list(range(1, 150, 3))


def test_counts_have_64_bits(tmp_path):
    table = dop.lookup(["(N owls)", "(N bats)"], [])
    table = dop.FragmentTable._wrap(table._core.with_counts(np.array([2**40, 1], np.uint64)))
    table.save("large.pcfgrs")
    dop.FragmentTable.load("large.pcfgrs").sort().write("large.tsv", relative=True)
    assert (tmp_path / "large.tsv").read_text().startswith(f"(N owls)\t{2**40}/{2**40 + 1}\n")
    Treebank(["(S " + "(N owls)" * 200 + ")"] * 3).write("wide.mrg")
    assert dop.count_fragments("wide.mrg") == 3 * (2**200 + 200)


def test_both_spellings_of_a_bracket_count_for_one_fragment():
    bank = [Tree("N", [word]) for word in ("-LRB-", "(", "x", "-LRB-")]
    assert dop.occurrences("(N -LRB-)", bank)[0].tolist() == [0, 1, 3]


def test_one_index_serves_many_questions_and_goes_with_its_treebank(monkeypatch):
    built, index_of = [], indexing.index_of
    monkeypatch.setattr(indexing, "index_of", lambda *given: built.append(1) or index_of(*given))
    bank = BANK[:]
    assert [dop.count(f"(A {word})", bank)[0] > 0 for word in "xyz"] == [True, True, False]
    assert len(built) == len(indexing._kept) == 1
    del bank
    assert not indexing._kept


@given(
    oracle.limits,
    st.integers(1, 40),
    st.none() | st.integers(0, 30),
    st.sampled_from([{}, {}, {"cover": 1}, {"cover": 2, "cover_sites": 1}]),
    st.integers(1, 2),
)
def test_two_passes_give_the_same_rows_in_the_same_order(files, limits, least, top, cover, threads):
    limits = limits | cover | {"min_count": least, "top": top}
    found = dop.fragments(files, threads=threads, **limits)
    pd.testing.assert_frame_equal(found.to_pandas(), dop.fragments(BANK, **limits).to_pandas())


def test_a_fragment_that_is_just_frequent_enough_is_found_wherever_it_lies():
    for seed in range(20):
        trees = ["(S (N bats))"] * 283 + ["(S (N owls))"] * 17
        # The even spread is the hardest: no block has more than its share.
        random.Random(seed).shuffle(trees)
        trees = trees if seed else [f"(S (N {'bats' if at % 18 else 'owls'}))" for at in range(300)]
        Treebank(trees).write("a.mrg")
        assert dop.fragments("a.mrg", min_count=17)["(N owls)"] == ("(N owls)", 17)
        assert "(N owls)" not in dop.fragments("a.mrg", min_count=18)


def test_trees_in_memory_whose_index_does_not_fit_take_two_passes(monkeypatch):
    def refuse(*_):
        raise LimitError("not enough memory for the index")

    expected = dop.fragments(BANK, min_count=9)
    monkeypatch.setattr("pcfgrs.dop.search.whole_index", refuse)
    assert dop.fragments(BANK, min_count=9) == expected
    with pytest.raises(LimitError, match=r"recurring fragments need .* with a min_count"):
        dop.recurring_fragments(BANK)


def test_the_cap_holds_for_the_result_and_not_for_the_candidates(files):
    size = len(dop.fragments(BANK, min_count=9))
    assert len(dop.fragments(files, min_count=9, max_fragments=size)) == size
    with pytest.raises(LimitError, match=f"more than {size - 1} such"):
        dop.fragments(files, min_count=9, max_fragments=size - 1)


@pytest.mark.parametrize("budget", [15_000, 30_000])
def test_a_refusal_names_a_count_that_works(monkeypatch, budget):
    BANK.write(files := "a.mrg")
    monkeypatch.setattr(_two_passes, "_COUNT_IN_A_BLOCK", 16)
    monkeypatch.setattr(blocks.Blocks, "memory_for_a_task", lambda _: budget)
    with pytest.raises(LimitError, match="max_depth") as refusal:
        dop.fragments(files, min_count=2, **NO_SIZE_LIMITS)
    limits = {"min_count": int(re.search(r"about (\d+)", str(refusal.value))[1]), **NO_SIZE_LIMITS}
    assert dop.fragments(files, **limits) == dop.fragments(BANK, **limits)
    assert len(dop.fragments(BANK, **limits)) > 5


@pytest.mark.parametrize("refused", ["FragmentTable.concat", "require_memory"])
def test_candidates_that_are_few_but_too_large_get_the_same_refusal(files, monkeypatch, refused):
    def refuse(*_):
        raise LimitError("not enough memory")

    monkeypatch.setattr(f"pcfgrs.dop._two_passes.{refused}", refuse)
    with pytest.raises(LimitError, match=r"min_count of about \d+"):
        dop.fragments(files, min_count=9)


LIMITED = """
import resource, sys
import numpy
from pcfgrs.cli import main
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 130 * 10**6
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_the_command_takes_a_pipe_that_memory_cannot_hold():
    copies, trees = 2800, "".join(f"{tree}\n".replace("(A", "(Alpha") for tree in BANK)
    trees = trees.replace("(B", "(Bravo").replace("x", "xylophone").replace("y)", "yardstick)")

    def run(*options):
        command = [sys.executable, "-c", LIMITED, "fragments", "-", *options]
        return subprocess.run(command, input=trees * copies, capture_output=True, text=True)

    assert "--all with --min-count" in run().stderr
    once = dop.fragments(Treebank.from_string(trees), min_count=20)
    lines = "".join(f"{text}\t{count * copies}\n" for text, count in once)
    assert run("--all", "--min-count", str(20 * copies)).stdout == lines
