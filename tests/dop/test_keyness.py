import math

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import load_npz
from scipy.stats import power_divergence

from pcfgrs import Grammar, InputError, Parser, Treebank, dop, parse_running_text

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
