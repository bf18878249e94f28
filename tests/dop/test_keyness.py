import math
import random

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.sparse import load_npz
from scipy.stats import false_discovery_control, power_divergence, ttest_ind

from pcfgrs import Grammar, InputError, LimitError, Parser, Tree, Treebank, dop, parse_running_text
from pcfgrs.cli import cli as commands

FILES = {
    "owl-1.mrg": ["(S (NP (D the) (N owl)) (V hoots))", "(S (NP (N Otis)) (V hoots))"] * 2,
    "owl-2.mrg": ["(S (NP (D the) (A big) (N owl)) (V hoots))", "(S (NP (N rain)) (V =falls))"],
    "bat-1.mrg": [
        "(S (NP (N bats)) (V fly) (P (Q -LRB-) (R low)))",
        "(S (NP (D the) (N bat)) (V hoots))",
    ],
    "bat-2.mrg": ["(S (NP (N bats)) (V fly))"] * 3,
}


@pytest.fixture
def groups(tmp_path):
    for name, trees in FILES.items():
        Treebank(trees).write(tmp_path / name)
    return [Treebank.read(tmp_path / f"{name}-*") for name in ("owl", "bat")]


def test_each_column_is_its_definition(groups):
    ranked = dop.keyness(*groups)
    assert set(ranked.fragment) == {
        text for text, _ in dop.recurring_fragments(groups[0] + groups[1])
    }
    assert ranked.log_likelihood.is_monotonic_decreasing and set(ranked.group) == {
        "first",
        "second",
    }
    words = np.array([group.word_counts().total() for group in groups])
    for row in ranked.itertuples():
        found = [dop.occurrences(row.fragment, group)[0].tolist() for group in groups]
        counts = np.array(list(map(len, found)))
        expected = counts.sum() * words / words.sum()
        assert row.log_likelihood == pytest.approx(power_divergence(counts, expected, lambda_=0)[0])
        rates = np.maximum(counts, 0.5) / words
        assert row.log_ratio == pytest.approx(math.log2(rates[0] / rates[1]))
        assert [row.count_first, row.count_second] == counts.tolist()
        assert [row.per_million_first, row.per_million_second] == pytest.approx(
            1e6 * counts / words
        )
        files = [
            len({group[n].file for n in trees}) for group, trees in zip(groups, found, strict=True)
        ]
        assert [row.files_first, row.files_second] == files
        side = int(counts[1] > expected[1])
        assert row.group == ("first", "second")[side]
        assert row.example.split() == min((groups[side][n].leaves() for n in found[side]), key=len)


def test_one_file_cannot_carry_a_fragment(groups):
    assert dop.keyness(*groups).fragment.str.contains("Otis").any()
    assert not dop.keyness(*groups, min_files=2).fragment.str.contains("Otis").any()
    assert dop.keyness(*groups, "(N cats)").empty and dop.keyness(*groups, top=0).empty
    with pytest.raises(InputError, match="second group has no words"):
        dop.keyness(groups[0], [])


@pytest.mark.parametrize(("others", "log_ratio"), [(2, 1), (10, 1), (20, 2)])
def test_the_sign_agrees_with_the_group(others, log_ratio):
    owl, bat = "(S (N owls) (V hoot))", "(S (N bats) (V fly))"
    pair = [owl] * 2 + [bat] * 18, [bat] * others
    for sign, group in ((1, "first"), (-1, "second")):
        row = dop.keyness(*pair[::sign], "(N owls)").iloc[0]
        assert (row.group, row.log_ratio) == (group, pytest.approx(sign * log_ratio))


def test_parsed_trees_keep_their_file(tmp_path):
    parser = Parser(Grammar.from_string("S -> N 'fly' '.'\nN -> 'Owls' | 'Bats'"))
    for name in ("Owls-1", "Owls-2", "Bats-1", "Bats-2"):
        (tmp_path / name).write_text(f"{name[:4]} fly.\n\nHoo!")
    owls, bats = (
        list(parse_running_text(parser, tmp_path / f"{name}-*", warn=False))
        for name in ("Owls", "Bats")
    )
    assert (owls[1].tree.file, owls[1].tree.line) == (str(tmp_path / "Owls-1"), 3)
    assert owls[2].parse.tree.file == str(tmp_path / "Owls-2")
    row = dop.keyness(Treebank(one.tree for one in owls), bats, "(N Owls)", min_files=2).iloc[0]
    assert (row.files_first, row.files_second) == (2, 0)
    with open(tmp_path / "Owls-1") as book:
        assert next(parse_running_text(parser, book)).tree.file == str(tmp_path / "Owls-1")
    with pytest.raises(InputError, match="min_files needs trees that were read or parsed from"):
        dop.keyness(["(N owls)"], ["(N bats)"], min_files=2)


def test_the_command_writes_a_table_that_reads_back(groups, cli, tmp_path):
    cli("fragments", "--keyness", "owl-*", "bat-*", "--top", 5, "-o", "key.csv")
    expected = dop.keyness(*groups, top=5)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "key.csv"), expected, check_dtype=False)
    assert list(map(str, dop.read_fragments(tmp_path / "key.csv"))) == expected.fragment.tolist()


def test_a_matrix_keeps_its_row_names(groups, cli, tmp_path):
    files = groups[0].by_file()
    assert dop.document_matrix("(V hoots)", files).row_names == list(files)
    cli("fragments", "owl-*", "--matrix", "counts.npz", "-o", "listed.csv")
    assert np.load(tmp_path / "counts.npz")["row_names"].tolist() == ["owl-1.mrg", "owl-2.mrg"]
    listed = pd.read_csv(tmp_path / "listed.csv", header=None)
    assert load_npz(tmp_path / "counts.npz").toarray().sum(axis=0).tolist() == listed[1].tolist()
    assert list(map(str, dop.read_fragments(tmp_path / "listed.csv"))) == listed[0].tolist()


def test_a_glob_leaves_no_star_in_a_name(groups, cli, tmp_path):
    cli("fragments", "--batch", "out", "owl-*.mrg", "bat-1.mrg")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["owl-.mrg_bat-1.mrg"]


def authors(sizes, pet_phrases=0, seed=0):
    """Groups of documents in which only the first group's use of `(A very)` is the group's own."""
    rng = random.Random(seed)

    def document(group):
        words = [f"w{number}" for number in range(30)]
        pets = rng.sample(range(30), pet_phrases)
        weights = [20 if number in pets else 1 for number in range(30)]
        very = 0.5 if group == 0 else 0.1
        return Treebank(
            f"(S (NP (A {'very' if rng.random() < very else 'so'}) (N {a})) (V {b}))"
            for a, b in (rng.choices(words, weights, k=2) for _ in range(rng.randint(60, 120)))
        )

    return {f"g{group}": [document(group) for _ in range(n)] for group, n in enumerate(sizes)}


@pytest.mark.parametrize("sizes", [(5, 8), (4, 5, 6)])
def test_the_statistics_of_documents_and_of_more_groups(sizes):
    groups = authors(sizes, pet_phrases=3)
    ranked = dop.keyness(groups, by_document=True, kind="all", max_depth=2, min_count=20)
    assert ranked.p_value.is_monotonic_increasing and "very" in ranked.fragment[0]
    assert ranked.q_value.tolist() == pytest.approx(false_discovery_control(ranked.p_value))
    documents = [document for group in groups.values() for document in group]
    names = np.repeat(list(groups), sizes)
    words = np.array([document.word_counts().total() for document in documents])
    counts, as_in_scipy = dop.document_matrix(ranked.fragment, documents).toarray().T, 0
    for row, found in zip(ranked.to_dict("records"), counts, strict=True):
        totals, sizes = (np.array([it[names == g].sum() for g in groups]) for it in (found, words))
        assert [row[f"count_{name}"] for name in groups] == totals.tolist()
        assert row["group"] == list(groups)[(totals / sizes).argmax()]
        g2 = power_divergence(totals, totals.sum() * sizes / sizes.sum(), lambda_=0)[0]
        assert row["log_likelihood"] == pytest.approx(g2)
        sides = names == row["group"], names != row["group"]
        if len(groups) > 2 and all(found[side].any() for side in sides):
            own, rest = (found[side].sum() / words[side].sum() for side in sides)
            assert row["log_ratio"] == pytest.approx(math.log2(own / rest))
        rates = [(found / words)[side] for side in sides]
        if not any(map(np.std, rates)) or row["t"] == pytest.approx(0):
            continue
        test = ttest_ind(*rates, equal_var=False, alternative="greater")
        by_chance = [found.sum() / words.sum() * np.mean(1 / words[side]) for side in sides]
        if all(it.var(ddof=1) > least for it, least in zip(rates, by_chance, strict=True)):
            as_in_scipy += 1
            assert row["t"] == pytest.approx(test.statistic)
            assert row["p_value"] == pytest.approx(min(len(groups) * test.pvalue, 1))
        else:
            assert abs(row["t"]) <= abs(test.statistic) + 1e-9
    assert as_in_scipy > 20
    few = dop.keyness(groups, fdr=0.05, top=3, kind="all", max_depth=2, min_count=20)
    pd.testing.assert_frame_equal(few, ranked[ranked.q_value <= 0.05][:3])


def test_the_pet_phrases_of_single_documents_are_no_discoveries():
    groups = authors((0, 6, 6), pet_phrases=2)
    assert (dop.keyness(groups["g1"], groups["g2"]).log_likelihood > 15).sum() > 10
    assert dop.keyness(groups["g1"], groups["g2"], fdr=0.05).empty
    with pytest.raises(InputError, match="the second group has one"):
        dop.keyness(groups["g1"], groups["g2"][:1], fdr=0.05)


def test_an_edition_is_no_style():
    def edition(quote, owls):
        sentence = f"(S (Q {quote}) (N {owls}) (V hoot) (P (R -RRB-) (Q {quote})))"
        return ["(S (Q *))", sentence, sentence, "(S (N Bats) (V fly) (M %))"]

    first, second = edition("“", "OWLS"), edition("'", "Owls")
    assert dop.keyness(first, second).log_likelihood[0] > 2
    ranked = dop.keyness(first, second, punctuation=False, ignore_case=True, kind="all")
    assert not ranked.log_likelihood.any() and "(M %)" in set(ranked.fragment)
    row = ranked.set_index("fragment").loc["(S (N owls) (V hoot))"]
    assert (row.per_million_first, row.example) == (pytest.approx(2e6 / 7), "“ OWLS hoot -RRB- “")
    assert dop.keyness(first, second, "(N OWLS)", ignore_case=True).count_second[0] == 2
    longer = set(dop.keyness(first, second, kind="all", single_words=False).fragment)
    dropped = set(dop.keyness(first, second, kind="all").fragment) - longer
    assert "(S (Q ))" in longer and {"(S (Q *))", "(N OWLS)"} <= dropped
    assert all(" )" not in text and len(Tree.from_string(text).leaves()) == 1 for text in dropped)


@pytest.mark.parametrize("top", [1, 12, 1000])
def test_rows_that_repeat_a_better_one_go(monkeypatch, top):
    monkeypatch.setattr("pcfgrs.dop._key_sentences._ROWS_A_PASS", 100)
    monkeypatch.setattr("pcfgrs.dop.comparison._SPARE_ROWS", 2)
    groups = authors((2, 2))
    bank = Treebank.concat([*groups["g0"], *groups["g1"]])
    ranked, kept = dop.keyness(groups, kind="all", min_count=5), {}
    for row, trees in enumerate(map(set, dop.occurrences(ranked.fragment, bank))):
        rivals = [other for at, other in kept.items() if ranked.group[at] == ranked.group[row]]
        sizes = [max(len(trees), len(other) * (2 * len(other) > len(bank))) for other in rivals]
        if all(len(trees & other) < 0.8 * size for other, size in zip(rivals, sizes, strict=True)):
            kept[row] = trees
    found = dop.keyness(groups, kind="all", min_count=5, repeats=False, top=top)
    pd.testing.assert_frame_equal(found, ranked.iloc[list(kept)[:top]].reset_index(drop=True))
    assert 12 < len(kept) < len(ranked) / 2


@pytest.mark.parametrize(
    "options",
    [
        {"top": 5},
        {"top": 5, "min_files": 2, "ignore_case": True, "repeats": False},
        {"kind": "all", "min_count": 9, "by_document": True, "punctuation": False},
        {"fragments": ["(A very)", "(V w3)", "(V none)"]},
    ],
)
def test_blocks_and_parts_change_nothing(tmp_path, monkeypatch, options):
    for name, documents in authors((3, 3), pet_phrases=2).items():
        for number, document in enumerate(documents):
            document.write(tmp_path / f"{name}-{number}.mrg")
    paths = [tmp_path / "g0-*", tmp_path / "g1-*"]
    expected = dop.keyness(*map(Treebank.read, paths), **options)
    monkeypatch.setattr("pcfgrs.treebank.blocks.UNIT", 900)
    monkeypatch.setattr("pcfgrs.formats.excerpts.SMALL_PIECE", 300)
    monkeypatch.setattr("pcfgrs.dop._key_ranking._TREES_A_PART", 20)
    monkeypatch.setattr("pcfgrs.dop._two_passes.memory_budget", lambda: 0)
    pd.testing.assert_frame_equal(dop.keyness(*paths, **options), expected)
    assert len(expected) > 1


def test_the_command_has_the_options_and_names_more_groups(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, documents in authors((6, 4, 4)).items():
        (tmp_path / name).mkdir()
        for number, document in enumerate(documents):
            document.map_words(str.title).write(f"{name}/{number}.mrg")
    flags = "--no-punctuation --ignore-case --no-single-words --no-repeats --fdr 0.1 -o key.tsv"
    assert CliRunner().invoke(commands, f"fragments --keyness g0 g1 g2 {flags}").exit_code == 0
    options = dict.fromkeys(["punctuation", "single_words", "repeats"], False)
    expected = dop.keyness({g: g for g in ("g0", "g1", "g2")}, ignore_case=True, fdr=0.1, **options)
    pd.testing.assert_frame_equal(pd.read_table("key.tsv"), expected, check_dtype=False)
    assert "(A very)" in expected.fragment[0] and "Very" in expected.example[0]
    assert "--no-repeats needs" in CliRunner().invoke(commands, "fragments g0 --no-repeats").output


def test_the_command_ranks_a_list_of_fragments(groups, cli, tmp_path):
    wanted = ["(V hoots)", "(NP (N ))", "(N owl)"]
    (tmp_path / "list.tsv").write_text("".join(f"{text}\t1\n" for text in wanted))
    arguments = "--keyness --complete list.tsv owl-* bat-* --top 2 -o key.tsv"
    cli("fragments", *arguments.split())
    expected = dop.keyness(*groups, wanted, top=2)
    pd.testing.assert_frame_equal(pd.read_table(tmp_path / "key.tsv"), expected, check_dtype=False)
    assert len(expected) == 2


def test_the_cap_on_candidates_holds_over_all_parts(monkeypatch):
    monkeypatch.setattr("pcfgrs.dop._key_ranking._TREES_A_PART", 20)
    groups = authors((1, 1))
    size = len(dop.fragments(groups["g0"][0] + groups["g1"][0]))
    assert len(dop.keyness(groups, kind="all", max_fragments=size)) == size
    with pytest.raises(LimitError, match=f"more than {size - 1} such"):
        dop.keyness(groups, kind="all", max_fragments=size - 1)
