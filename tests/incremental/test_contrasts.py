"""Differences between conditions, against SciPy's paired test."""

import io
import math

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from pcfgrs import InputError, PcfgrsWarning, contrast, plot, read_stimuli
from pcfgrs.cli import cli
from pcfgrs.incremental.contrasts import t_quantile


@pytest.fixture
def table():
    index = pd.MultiIndex.from_product(
        [range(7), list("abc"), [10, 9]], names=["Item_ID", "condition_name", "region"]
    )
    values = np.random.default_rng(0).normal(10, 3, len(index))
    return pd.DataFrame({"surprisal": values}, index).sample(frac=1, random_state=0).reset_index()


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 7, 30, 501])
@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_t_quantile(freedom, level):
    assert t_quantile(level, freedom) == pytest.approx(stats.t.ppf(0.5 + level / 2, freedom), 1e-9)


def test_each_region_has_its_paired_interval(table):
    found = contrast(table, ["c", "a"], level=0.9)
    assert found.region.tolist() == [9, 10]
    for row in found.itertuples():
        wide = table[table.region == row.region].pivot(index="Item_ID", columns="condition_name")
        first, second = wide.surprisal.c, wide.surprisal.a
        interval = stats.ttest_rel(first, second).confidence_interval(0.9)
        assert (row.low, row.high) == pytest.approx(interval)
        assert (row.items, row.contrast) == (7, "c - a")
        assert (row.mean_first, row.difference) == pytest.approx(
            (first.mean(), (first - second).mean())
        )
        assert row.share_positive == pytest.approx((first > second).mean())
        assert row.share_negative == pytest.approx((first < second).mean())
    line = plot.contrast(found).axes[0].containers[0].lines[0]
    assert list(line.get_ydata()) == found.difference.tolist()


def test_a_wide_table():
    wide = {"item": [1, 2], "a_surprisal": [5, 7], "a_lexical_surprisal": 0, "b_surprisal": [5, 4]}
    row = contrast(wide).iloc[0]
    assert (row.contrast, row.difference, row.share_positive, row.share_negative) == (
        "a - b",
        1.5,
        0.5,
        0,
    )


def test_rows_that_do_not_pair_are_never_silent(table):
    with pytest.raises(InputError, match="name two"):
        contrast(table)
    with pytest.raises(InputError, match="must be one of"):
        contrast(table, ["a", "d"])
    twice = pd.concat([table, table])
    pd.testing.assert_frame_equal(contrast(twice, ["a", "b"]), contrast(table, ["a", "b"]))
    whole = table.drop(columns="region")
    with pytest.raises(InputError, match="2 different values"):
        contrast(whole, ["a", "b"])
    summed = contrast(whole, ["a", "b"], combine="sum").difference[0]
    assert summed == pytest.approx(contrast(table, ["a", "b"]).difference.sum())
    table.loc[(table.Item_ID == 0) & (table.region == 9), "surprisal"] = math.inf
    with pytest.warns(PcfgrsWarning, match="1 pair"):
        assert contrast(table, ["a", "b"])["items"].tolist() == [6, 7]


def words_read_by(*people):
    """One item of two words, with the same bits in both conditions."""
    rows = [
        (person, 1, condition, word, bits)
        for condition, count in zip("ab", people, strict=True)
        for person in range(count)
        for word, bits in [("the", 4), ("owl", 8)]
    ]
    return pd.DataFrame(rows, columns=["subject", "item", "condition", "word", "surprisal"])


@pytest.mark.parametrize("people", [(2, 1), (3, 3)])
def test_a_sum_does_not_grow_with_the_participants(people):
    table = words_read_by(*people)
    found = contrast(table, combine="sum")
    assert (found.mean_first[0], found.difference[0]) == (12, 0)
    table = table.rename(columns={"subject": "who"})
    assert contrast(table, combine="sum", participant="who").equals(found)
    for fewer in (table, table[["item", "condition", "surprisal"]]):
        with pytest.raises(InputError, match=r"repeat one another.*participant="):
            contrast(fewer, combine="sum")


def test_a_sum_needs_every_word_once():
    with pytest.raises(InputError, match="more rows for some participants"):
        contrast(words_read_by(2, 1)[1:], combine="sum")
    equal_words = words_read_by(1, 1).assign(surprisal=[3, 3, 1, 1])
    assert contrast(equal_words, combine="sum").difference[0] == 4


def test_regions_are_told_by_their_labels_and_not_their_words():
    texts = ["The owl|slept.", "The owls|slept.", "A bat|flew.", "A bat|fly."]
    table = pd.DataFrame(
        {
            "item": [1] * 4 + [2] * 4,
            "condition": list("aabb" * 2),
            "region": [region for text in texts for region in text.split("|")],
            "region_number": [1, 2] * 4,
            "surprisal": [5, 2, 4, 2, 3, 9, 3, 5],
        }
    )
    found = contrast(table)
    assert (found.region.tolist(), found.difference.tolist()) == ([1, 2], [0.5, 2])
    assert contrast(table[:4]).region.tolist() == [1, 2]
    with pytest.raises(InputError, match=r"regions' words.*region="):
        contrast(table.drop(columns="region_number"))


def test_keys_are_compared_as_typed(tmp_path):
    rows = ["1.1,é,5", "1.1,b,4", "1.10,e\u0301,9", "1.10,b,6"]
    (tmp_path / "m.csv").write_text("\n".join(["item,condition,surprisal", *rows]), "utf-8")
    found = contrast(read_stimuli(tmp_path / "m.csv"), ["é", "b"])
    assert (found["items"][0], found.difference[0]) == (2, 2)
    done = CliRunner().invoke(cli, ["contrast", str(tmp_path / "m.csv")])
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.stdout), sep="\t"), found)


def test_the_command(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("m.csv", sep=";", decimal=",")
    table.to_excel("m.xlsx")
    for name in ("m.csv", "m.xlsx"):
        done = CliRunner().invoke(cli, ["contrast", name, "b", "a", "--plot", "effect.png"])
        found = pd.read_csv(io.StringIO(done.stdout), sep="\t")
        pd.testing.assert_frame_equal(found, contrast(table, ["b", "a"]))
    assert (tmp_path / "effect.png").stat().st_size
