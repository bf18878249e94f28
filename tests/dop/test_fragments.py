"""Counting, finding and looking up fragments, against brute force and known answers."""

import io
import pickle
import random
from collections import Counter
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracles import fragment_oracle as oracle
from oracles.fragment_oracle import text, texts, treebanks
from pcfgrs import InputError, LimitError, Tree, Treebank, TreeError, dop

UNLIMITED = {"max_depth": None, "max_leaves": None, "min_count": 1}


def rows(fragments, *banks):
    return sorted(
        (text(f), *(len(oracle.occurrences(f, bank)) for bank in banks)) for f in fragments
    )


def written(source, **options):
    source.write(stream := io.BytesIO(), **options)
    return stream.getvalue()


@given(treebanks())
def test_totals(trees):
    bank, found = texts(trees), oracle.all_fragments(trees)
    assert dop.count_fragments(bank) == found.total()
    assert dop.count_fragments(bank, distinct=True) == len(found)
    assert dop.count_fragments(bank, by="root") == Counter(f[0] for f in found.elements())
    assert dop.count_fragments(bank, True, by="root") == Counter(f[0] for f in found)
    depths = Counter(oracle.shape(f)[0] for f in found.elements())
    assert dop.count_fragments(bank, by="depth") == depths


def test_totals_past_128_bits():
    wide = "(S " + "(N owls)" * 200 + ")"
    assert dop.count_fragments([wide, wide]) == 2 * (2**200 + 200)
    assert dop.count_fragments([wide, wide], distinct=True) == 2**200 + 1
    assert dop.count_fragments([wide], by="depth") == {1: 201, 2: 2**200 - 1}


def test_distinct_counting_says_when_its_budget_ends():
    bank = texts(oracle.flat_trees(random.Random(0), 100, 40))
    with pytest.raises(LimitError, match="budget of 10000 steps"):
        dop.count_fragments(bank, distinct=True, budget=10_000)


@given(treebanks(), oracle.limits)
def test_enumeration(trees, limits):
    bank, found = texts(trees), oracle.all_fragments(trees)
    assert sorted(dop.fragments(bank, **UNLIMITED)) == sorted(
        (text(f), n) for f, n in found.items()
    )
    expected = [(text(f), n) for f, n in found.items() if oracle.admits(limits, f, n)]
    assert sorted(dop.fragments(bank, **limits)) == sorted(expected)


@given(treebanks(), oracle.limits)
def test_recurring(trees, limits):
    bank, found = texts(trees), oracle.recurring(trees)
    assert sorted(dop.recurring_fragments(bank)) == rows(found, trees)
    kept = [f for f in found if oracle.admits(limits, f, len(oracle.occurrences(f, trees)))]
    assert sorted(dop.recurring_fragments(bank, **limits)) == rows(kept, trees)


@given(treebanks(), treebanks())
def test_shared(first, second):
    found = oracle.maximal(product(first, second))
    assert sorted(dop.shared_fragments(texts(first), texts(second))) == rows(found, first, second)


@pytest.mark.parametrize("seed", range(4))
def test_recurring_and_shared_with_more_matches_than_fit_a_mask(seed):
    rng = random.Random(seed)
    trees = [oracle.random_tree(rng, 3, "A", 2) for _ in range(70)]
    trees += [trees[0]] * 20
    assert sorted(dop.recurring_fragments(texts(trees))) == rows(oracle.recurring(trees), trees)
    first, second = trees[:2], trees[2:]
    found = oracle.maximal(product(first, second))
    assert sorted(dop.shared_fragments(texts(first), texts(second))) == rows(found, first, second)


@pytest.mark.parametrize("bias", [0.5, 0.85])
def test_recurring_where_witnesses_are_rare(bias):
    rng, width = random.Random(1), 16
    codes = [sum((rng.random() < bias) << bit for bit in range(width)) for _ in range(400)]
    bank = ["(S " + " ".join(f"(X {code >> b & 1})" for b in range(width)) + ")" for code in codes]
    expected = {
        "(S "
        + " ".join("(X )" if free >> b & 1 else f"(X {kept >> b & 1})" for b in range(width))
        + ")"
        for free, kept in {(a ^ b, a & b) for a, b in combinations(codes, 2)}
    }
    assert {found for found, _ in dop.recurring_fragments(bank)} == expected | {"(X 0)", "(X 1)"}


@given(treebanks(), st.integers(1, 2), st.none() | st.integers(0, 2))
def test_cover(trees, depth, sites):
    def is_small(fragment):
        size = oracle.shape(fragment)
        return size[0] <= depth and (sites is None or size[2] <= sites)

    cover = set(filter(is_small, oracle.all_fragments(trees)))
    table = dop.recurring_fragments(texts(trees), cover=depth, cover_sites=sites)
    assert sorted(table) == rows(oracle.recurring(trees) | cover, trees)


@given(treebanks(), st.sampled_from(["all", "recurring"]), st.integers(0, 12))
def test_top_is_the_head_of_the_sorted_table(trees, kind, top):
    whole = list(dop.FragmentSearch(texts(trees), kind).table())
    expected = sorted(whole, key=lambda row: -row[1])[:top]
    assert list(dop.FragmentSearch(texts(trees), kind, top=top).table()) == expected


@given(treebanks(), st.sampled_from(["all", "recurring"]), st.integers(1, 7))
def test_parts_join_to_the_whole(trees, kind, parts):
    search = dop.FragmentSearch(texts(trees), kind, cover=1)
    whole = search.table(threads=1)
    pieces = [pickle.loads(pickle.dumps(search)).table(part=(k, parts)) for k in range(parts)]
    assert dop.FragmentTable.concat(pickle.loads(pickle.dumps(pieces))) == whole
    assert b"".join(written(search, part=(k, parts)) for k in range(parts)) == written(whole)


def test_one_heavy_rule_is_split_among_parts_and_threads():
    search = dop.FragmentSearch(texts(oracle.flat_trees(random.Random(0), 300, 30)))
    parts = [written(search, part=(k, 4), threads=3) for k in range(4)]
    assert all(parts) and b"".join(parts) == written(search, threads=1)


def test_tasks_that_outgrow_their_batch_keep_their_order(monkeypatch):
    search = dop.FragmentSearch(["(S " + "(N owls)" * 17 + ")"], "all")
    whole = written(search.table(threads=1))
    assert len(set(whole.splitlines())) == 2**17 + 1
    monkeypatch.setattr("pcfgrs.dop.search.result_budget", lambda: 1)
    assert written(search, threads=3) == whole


@given(treebanks(), treebanks())
def test_lookup(source, trees):
    wanted = list(oracle.all_fragments(source))[:200]
    wanted += wanted[:3]
    expected = [oracle.occurrences(fragment, trees) for fragment in wanted]
    bank = Treebank(texts(trees))
    assert dop.count(texts(wanted), bank).tolist() == list(map(len, expected))
    assert [found.tolist() for found in dop.occurrences(texts(wanted), bank)] == expected
    by_tree = [[found.count(tree) for found in expected] for tree in range(len(trees))]
    assert dop.document_matrix(texts(wanted), bank).toarray().tolist() == by_tree
    halves = dop.document_matrix(texts(wanted), [[], bank[:2], [], bank[2:], []]).toarray()
    assert halves.sum(0).tolist() == list(map(len, expected)) and not halves[::2].any()
    assert halves[1].tolist() == [sum(tree < 2 for tree in found) for found in expected]


def test_lookup_takes_fragments_in_any_form():
    bank = [Tree("N", ["file(s)"]), Tree("N", ["file(s)"])]
    table = dop.recurring_fragments(bank)
    assert list(table) == [("(N file-LRB-s-RRB-)", 2)]
    for form in (table, list(table), table[0][0], table.fragment(0), iter(bank[:1])):
        assert dop.count(form, bank).tolist() == [2]
    assert dop.count([], bank).tolist() == []
    with pytest.raises(TreeError, match="no children"):
        dop.count("(N )", bank)


def test_a_hopeless_request_is_refused_before_any_output():
    bank = ["(S " + "(N owls)" * 60 + ")"]
    stream = io.BytesIO()
    with pytest.raises(LimitError, match=r"more than 10000000 .*max_leaves"):
        dop.FragmentSearch(bank, "all").write(stream)
    assert not stream.getvalue()
    assert list(dop.fragments(bank, **UNLIMITED, top=1)) == [("(N owls)", 60)]


@pytest.mark.parametrize("kind", ["all", "recurring"])
def test_the_cap_is_exact(kind):
    bank = texts(oracle.flat_trees(random.Random(0), 5, 8))
    size = len(dop.FragmentSearch(bank, kind).table())
    assert len(dop.FragmentSearch(bank, kind, max_fragments=size).table()) == size
    with pytest.raises(LimitError):
        dop.FragmentSearch(bank, kind, max_fragments=size - 1).table()


def test_results_that_would_not_fit_are_refused(monkeypatch):
    bank = texts(oracle.flat_trees(random.Random(0), 50, 12))
    table = dop.recurring_fragments(bank)
    for module in ("search", "table", "matching"):
        monkeypatch.setattr(f"pcfgrs.dop.{module}.result_budget", lambda: 5000)
    for call in (
        lambda: dop.recurring_fragments(bank),
        lambda: dop.occurrences(table, bank),
        lambda: dop.document_matrix(table, bank),
        table.to_pandas,
    ):
        with pytest.raises(LimitError, match="memory"):
            call()


def test_deep_trees_need_no_recursion():
    depth = 3000
    chain = "".join(f"(A{level} " for level in range(depth))
    bank = [chain + word + ")" * depth for word in "xyz"]
    assert dop.count_fragments(bank, by="depth")[depth] == 3
    assert dop.count_fragments(bank, distinct=True) == depth * (depth - 1) // 2 + 3 * depth
    table = dop.recurring_fragments(bank)
    assert list(table) == [(chain + ")" * depth, 3)]
    assert dop.count(table, bank).tolist() == [3]
    assert table.fragment(0) @ f"(A{depth - 1} x)" == Tree.from_string(bank[0])


@pytest.mark.parametrize(
    "options",
    [{"max_depth": 0}, {"max_leaves": 2.5}, {"min_count": -1}, {"top": "3"}, {"threads": 0}],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        dop.fragments(["(N owls)"], **options)


def test_no_trees_have_no_fragments():
    assert dop.count_fragments([]) == dop.count_fragments([], distinct=True) == 0
    assert len(dop.recurring_fragments([]).sort().to_pandas()) == 0
    assert len(dop.shared_fragments([], ["(N owls)"])) == 0


@pytest.fixture(scope="module")
def binarized(data):
    return Treebank.read(data / "craft/train.h1v1.mrg")


def test_disco_dops_output(binarized, reference):
    expected = (reference / "fragments.first1000.tsv").read_bytes().splitlines()
    assert sorted(written(dop.FragmentSearch(binarized[:1000])).splitlines()) == sorted(expected)


def test_all_of_binarized_craft(binarized):
    table = dop.recurring_fragments(binarized)
    assert (len(table), table.column("count").sum()) == (732_454, 8_974_449)
    assert (dop.count(table[::50], binarized) == table[::50].column("count")).all()
    tokens = dop.count_fragments(binarized)
    assert tokens == int(
        "2942279872323009063528142207277573895183843999371075089329963726872479615949079652701086"
        "492937811782083371744787358660656757849327691"
    )
    repeats = tokens - dop.count_fragments(binarized, distinct=True)
    assert repeats == 79571108386956938954494517676839908364565612136366823924


def test_all_of_craft(data):
    bank = Treebank.read(data / "craft/train.mrg")
    assert len(dop.recurring_fragments(bank)) == 431_941
    tokens = dop.count_fragments(bank)
    assert tokens == int(
        "4447347811075861052729502436548816099490915836163363748430428891236606324640654813532035"
        "70636320930698695837016621380245631127015"
    )
    assert sum(dop.count_fragments(bank, by="depth").values()) == tokens
    assert tokens - dop.count_fragments(bank, distinct=True) == 222_038_004_523_113_968
