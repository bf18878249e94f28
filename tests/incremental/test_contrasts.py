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


@pytest.fixture
def crossed():
    """A 2 by 2 design with a filler. The conditions a to d are its cells, row by row."""
    index = pd.MultiIndex.from_product(
        [range(6), ["reduced", "full"], ["long", "short"], [1, 2]],
        names=["item", "clause", "length", "region"],
    )
    table = pd.DataFrame({"surprisal": np.random.default_rng(1).normal(10, 3, 48)}, index)
    table = table.reset_index().assign(condition=list("aabbccdd") * 6)
    filler = pd.DataFrame({"item": [9], "region": 1, "surprisal": 5.0, "condition": "filler"})
    return pd.concat([table, filler], ignore_index=True)


@pytest.mark.parametrize(
    ("weights", "name"),
    [
        ({"a": 1, "b": -1, "c": -1, "d": 1}, "a + d - b - c"),
        ({"c": -1, "a": 0.5, "b": 0.5, "filler": 0}, "0.5 a + 0.5 b - c"),
    ],
)
def test_weights_give_the_interval_of_the_weighted_sum(crossed, weights, name):
    for row in contrast(crossed, weights).itertuples():
        wide = crossed[crossed.region == row.region].pivot(index="item", columns="condition")
        sums = sum(weight * wide.surprisal[one] for one, weight in weights.items() if weight)
        sums = sums.dropna()
        assert (row.contrast, row.items) == (name, 6)
        assert (row.low, row.high) == pytest.approx(
            stats.ttest_1samp(sums, 0).confidence_interval()
        )
        assert row.mean_first - row.mean_second == pytest.approx(sums.mean())
        assert row.share_positive == pytest.approx((sums > 0).mean())


def test_an_item_needs_only_the_weighted_conditions(crossed):
    fewer = crossed[(crossed.item > 0) | (crossed.condition != "d")]
    assert contrast(fewer, {"a": 2, "b": -1, "c": -1, "d": 0})["items"].tolist() == [6, 6]
    with pytest.warns(PcfgrsWarning, match=r"2 set\(s\) of 4"):
        assert set(contrast(fewer, factors="clause,length")["items"]) == {5}


def test_two_factors_give_three_effects(crossed):
    found = contrast(crossed, factors=["clause", "length"])
    effects = {
        "clause: reduced - full": [0.5, 0.5, -0.5, -0.5],
        "length: long - short": [0.5, -0.5, 0.5, -0.5],
        "clause x length": [1, -1, -1, 1],
    }
    parts = [
        contrast(crossed, dict(zip("abcd", weights, strict=True))).assign(contrast=name)
        for name, weights in effects.items()
    ]
    pd.testing.assert_frame_equal(found, pd.concat(parts, ignore_index=True))
    turned = contrast(
        crossed.fillna("filler"),
        factors={"clause": ["full", "reduced"], "length": ["long", "short"]},
    )
    assert turned.difference.tolist() == pytest.approx(found.difference * [-1, -1, 1, 1, -1, -1])
    panels = plot.contrast(found).axes
    assert [axes.get_title() for axes in panels] == list(effects)
    assert list(panels[2].containers[0].lines[0].get_ydata()) == found.difference[4:].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"conditions": {"a": 1, "b": -0.5}}, "sum to 0"),
        ({"conditions": {"a": 0, "b": 0}}, "other than 0"),
        ({"conditions": {"a": math.nan, "b": 1}}, "finite number"),
        ({"conditions": {"a": 1, "b": -1, "e": 0}}, "must be one of"),
        ({"conditions": ["a", "b"], "factors": "clause,length"}, "one or the other"),
        ({"factors": ["clause", "clause"]}, "two factors"),
        ({"factors": ["clause", "condition"]}, "levels of condition are"),
        ({"factors": {"clause": None, "condition": ["a", "b"]}}, "no row has both clause 'full'"),
        ({"factors": {"clause": ["full", "ful"], "length": None}}, "a level of clause"),
    ],
)
def test_a_wrong_design_is_refused(crossed, options, message):
    with pytest.raises(InputError, match=message):
        contrast(crossed, **options)


def test_designs_on_the_command_line(crossed):
    def run(options):
        return CliRunner().invoke(cli, ["contrast", "-", *options.split()], crossed.to_csv())

    for options, same in {
        "--weights a=1/3,b=1/3,c=1/3,d=-1": {
            "conditions": {**dict.fromkeys("abc", 1 / 3), "d": -1}
        },
        "--factors clause,length": {"factors": ["clause", "length"]},
        "--factors clause=full,reduced --factors length": {
            "factors": {"clause": ["full", "reduced"], "length": None}
        },
    }.items():
        found = pd.read_csv(io.StringIO(run(options).stdout), sep="\t")
        pd.testing.assert_frame_equal(found, contrast(crossed, **same))
    for wrong in ("a=1,b", "a=1/0,b=1", "a=1,a=-1", "1,-1", "a=1,b=-1 a b"):
        assert run(f"--weights {wrong}").exit_code == 2
    assert "commas" in run("--factors clause length").stderr
    assert "twice" in run("--factors clause=full,reduced,length=long,short").stderr


def test_na_is_no_third_level(crossed):
    expected = contrast(crossed, factors="clause,length")
    pd.testing.assert_frame_equal(contrast(crossed.fillna("NA"), factors="clause,length"), expected)


def test_the_region_may_be_a_factor(crossed):
    long = crossed[crossed.length == "long"]
    first, second = contrast(long, ["reduced", "full"], condition="clause").difference
    found = contrast(long, factors=["clause", "region"])
    assert found.difference[[0, 2]].tolist() == pytest.approx(
        [(first + second) / 2, first - second]
    )


def test_long_titles_stay_apart_and_inside_the_picture(crossed):
    named = crossed.replace({"reduced": "reduced_relative", "full": "unreduced_relative"})
    named = named.rename(columns={"clause": "clause_reduction", "length": "verb_ambiguity"})
    figure = plot.contrast(contrast(named, factors=["clause_reduction", "verb_ambiguity"]))
    figure.draw_without_rendering()
    edges = [x for axes in figure.axes for x in axes.title.get_window_extent().intervalx]
    assert [0, *edges, figure.bbox.width] == sorted([0, *edges, figure.bbox.width])


def test_spaces_are_no_part_of_a_region(crossed):
    spaced = crossed.assign(region=crossed.region.map({1: " noun", 2: " verb"}))
    assert contrast(spaced, ["a", "b"]).region.tolist() == ["noun", "verb"]
