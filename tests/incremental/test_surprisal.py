"""The tables of IncrementalParser: words, tokens, regions and running text."""

import math
import pickle
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcfgrs import (
    Grammar,
    IncrementalParser,
    InputError,
    LimitError,
    Parser,
    PcfgrsWarning,
    Tree,
    Treebank,
    contrast,
    plot,
)

MEASURES = ["surprisal", "entropy", "entropy_reduction", "entropy_change", "prefix_logprob"]
OWLS = """
S -> 'owls' V '.' [0.5] | 'NA' V '.' [0.5]
V -> 'hoot' [0.5] | 'did' W [0.5]
W -> "n't" [0.25] | 'too' [0.5] | 'so' [0.25]
"""


@pytest.fixture(scope="module")
def owls():
    return IncrementalParser(Grammar.from_string(OWLS))


@pytest.fixture(scope="module")
def english():
    return IncrementalParser(Grammar.english())


def test_a_displayed_word_is_one_row(owls):
    table = owls.metrics("owls didn't.", end=True, conveyed=True)
    assert table.word.tolist() == ["owls", "didn't.", "</s>"]
    assert table.position.tolist() == [1, 2, 3]
    assert table.surprisal.tolist() == pytest.approx([1, 3, 0])
    assert table.entropy.tolist() == pytest.approx([1.75, 0, 0])
    assert table.conveyed.tolist() == pytest.approx([1, 2.75, 2.75])
    assert table.prefix_logprob.tolist() == pytest.approx(np.log([1 / 2, 1 / 16, 1 / 16]))
    tokens = owls.metrics("owls didn't.", unit="token")
    assert tokens.equals(owls.metrics([["owls", "did", "n't", "."]]))


def test_a_word_s_reduction_is_its_clipped_net_change():
    rules = "S -> 'x' [0.9] | 'a' A [0.1]\nA -> '!' B | 'p' | 'q' | 'r'\nB -> 'y' | 'z'"
    reader = IncrementalParser(Grammar.from_string(rules))
    tokens, word = reader.metrics("a!", unit="token"), reader.metrics("a!")
    assert tokens.entropy_reduction.tolist() == pytest.approx([0, 1.25])
    assert word.entropy_change[0] == pytest.approx(tokens.entropy_change.sum())
    assert word.entropy_change[0] > 0
    assert word.entropy_reduction[0] == 0


def test_running_text_starts_afresh(english):
    text = "Mr. Lee left. We stayed."
    table = english.metrics([text, "", "Go"])
    assert table.sentence.tolist() == [0, 0, 0, 1, 1, 3]
    assert table.text.tolist() == [0, 0, 0, 0, 0, 2]
    assert table[MEASURES][:5].equals(english.metrics(["Mr. Lee left.", "We stayed."])[MEASURES])
    assert set(english.metrics(text, split=False).sentence) == {0}
    assert set(english.metrics([["Go", ".", "Stay", "."]]).sentence) == {0}


def test_an_impossible_word_is_infinite_and_the_batch_goes_on(owls):
    table = owls.metrics(["owls bark. ", "hoot owls", "owls"])
    np.testing.assert_allclose(table.surprisal, [1, math.inf, math.inf, math.nan, 1])
    assert table.entropy_reduction.isna().tolist() == [False, True, True, True, False]
    assert table.unknown.tolist() == [False, True, False, False, False]
    regions = pd.DataFrame({"sentence": 1, "word": ["hoot owls", "hoot ."]})
    np.testing.assert_allclose(owls.annotate(regions).surprisal, [math.inf, math.nan])


def test_empty_input_gives_the_same_columns(owls):
    assert owls.metrics([]).dtypes.drop("word").equals(owls.metrics("owls").dtypes.drop("word"))
    empty = owls.annotate(pd.DataFrame({"word": [], "sentence": []}))
    assert empty.empty and "surprisal" in empty


def test_a_sentence_over_the_limit_is_nan(owls):
    with pytest.warns(PcfgrsWarning, match="length limit"):
        table = owls.metrics([["owls"] * 20_000, ["owls"]])
    assert table.surprisal.notna().tolist() == [False] * 20_000 + [True]
    with pytest.warns(PcfgrsWarning, match="length limit"):
        assert len(owls.metrics("owls " * 2_000_000, split=False)) == 100_000


def test_rows_come_back_in_order_and_unchanged(owls):
    frame = pd.DataFrame(
        {
            "item": [1, 1, 1, 1, None],
            "cond": list("ababa"),
            "w": ["owls", "NA", "did", "hoot", "NA"],
        },
        index=[9, 9, 3, 1, 0],
    )
    before = frame.copy()
    table = owls.annotate(frame, "w", ["item", "cond"])
    assert frame.equals(before) and table[list(frame)].equals(frame)
    assert table.surprisal.tolist() == pytest.approx([1] * 5)
    assert table.sentence_starts.tolist() == [1, 1, 0, 0, 1]


@given(st.lists(st.integers(0, 9), max_size=5))
def test_a_region_sums_its_words(english, cuts):
    words = "The dog didn't bark, so we left. It slept.".split()  # noqa: SIM905
    edges = [0, *sorted(cuts), len(words)]
    spans = list(map(slice, edges, edges[1:]))
    frame = pd.DataFrame({"item": 1, "text": [" ".join(words[span]) for span in spans]})
    table = english.annotate(frame, "text", "item")
    by_word = english.metrics(" ".join(words))
    for name in ["surprisal", "entropy_reduction", "entropy_change"]:
        assert table[name].tolist() == pytest.approx([by_word[name][span].sum() for span in spans])
    entropies = [english.start().entropy, *by_word.entropy]
    assert table.entropy.tolist() == pytest.approx([entropies[span.stop] for span in spans])
    assert table.sentence_starts.sum() == 2


def test_rows_can_be_opened_into_words_or_tokens(owls):
    frame = pd.DataFrame({"sentence": ["owls didn't.", "", "NA hoot"], "id": [7, 8, 9]})
    assert owls.annotate(frame, "sentence").surprisal.tolist() == pytest.approx([4, 0, 2])
    words = owls.annotate(frame, "sentence", unit="word")
    assert words.word.tolist() == ["owls", "didn't.", "", "NA", "hoot"]
    assert words.id.tolist() == [7, 7, 8, 9, 9]
    tokens = owls.annotate(frame, "sentence", None, unit="token")
    assert tokens.position.tolist() == [1, 2, 3, 4, 0, 1, 2]


def test_mistakes_are_named(owls):
    frame = pd.DataFrame({"word": ["owls"], "sentence": [1], "entropy": [0]})
    with pytest.raises(InputError, match=r"'entropy'.*prefix"):
        owls.annotate(frame)
    assert owls.annotate(frame, prefix="g_").g_entropy[0] == pytest.approx(1.75)
    with pytest.raises(InputError, match=r"no column is named 'item'.*'sentence'"):
        owls.annotate(frame, by="item", prefix="g_")
    with pytest.raises(InputError, match="annotate"):
        owls.metrics(frame)
    with pytest.raises(InputError, match="unit"):
        owls.metrics("owls", unit="row")
    with pytest.raises(InputError, match="row 1: no value for sentence"):
        owls.annotate(pd.DataFrame({"word": "owls", "sentence": [1, None]}))
    with pytest.warns(PcfgrsWarning, match="keep_default_na"):
        owls.annotate(pd.DataFrame({"word": ["owls", math.nan], "sentence": 1}))


def test_a_reader_can_be_pickled(owls):
    assert pickle.loads(pickle.dumps(owls)).metrics("owls").equals(owls.metrics("owls"))


def test_ordinary_english_is_finite(english):
    texts = ["“I’ve 3,000 (or so)—no, 2½!” she said", "the the the", "Zzyzx 猫 ☃ :-)", "of"]
    assert np.isfinite(english.metrics(texts, end=True)[MEASURES]).all(axis=None)


def test_fell_is_more_surprising_on_the_garden_path(english):
    pair = ["The horse raced past the barn fell.", "The horse that was raced past the barn fell."]
    for unit, word in [("word", "fell."), ("token", "fell")]:
        table = english.metrics(pair, unit=unit)
        ambiguous, control = table[table.word == word].surprisal
        assert ambiguous > control


def test_pictures_hold_the_numbers(owls, tmp_path):
    table = owls.metrics([["owls", "did", "so"], ["owls", "$x^$"]])
    figure = plot.words(table, "surprisal", path=tmp_path / "words.svg")
    heights = [[bar.get_height() for bar in axes.patches] for axes in figure.axes]
    assert heights == [pytest.approx([1, 1, 2]), pytest.approx([1, 0])]
    assert [text.get_text() for text in figure.axes[1].texts] == ["∞"]
    assert figure._repr_png_().startswith(b"\x89PNG")
    rows = {"condition": "aaaab", "region": [2, 1, 2, 1, 1], "surprisal": [1, 2, 3, 6, 5]}
    line = plot.conditions(rows, "surprisal").axes[0].containers[0].lines[0]
    assert list(line.get_ydata()) == [4, 2]
    rows = {"item": [1, 1, 1, 2], "condition": "aaaa", "region": "rrrr", "surprisal": [2, 2, 2, 6]}
    mean, _, (error,) = plot.conditions(rows, "surprisal").axes[0].containers[0].lines
    assert (mean.get_ydata()[0], error.get_segments()[0][:, 1].tolist()) == (4, [2, 6])
    with pytest.raises(LimitError, match="at most"):
        plot.words(owls.metrics(["owls"] * 9))


def test_control_characters_leave_pictures_well_formed(tmp_path):
    odd = "a\x01b\uffff\x1b"
    grammar = Grammar.mle(Treebank([Tree("S", [Tree(odd, [odd]), Tree("V", ["c"])])]))
    reader = IncrementalParser(grammar)
    rows = {"item": 1, "condition": [odd, "b"], "region": odd, odd: [1, 2]}
    pictures = [
        partial(plot.words, reader.metrics([[odd, "c"]])),
        partial(plot.conditions, pd.DataFrame(rows), odd),
        partial(plot.contrast, contrast(rows, measures=odd)),
        partial(plot.readings, reader, [odd, "c"], 0),
        partial(plot.chart, Parser(grammar).marginals([odd, "c"])),
    ]
    for draw in pictures:
        draw(path=tmp_path / "odd.svg")
        ElementTree.parse(tmp_path / "odd.svg")
        assert r"a\x01b\uffff\x1b" in (tmp_path / "odd.svg").read_text(encoding="utf-8")
    ElementTree.fromstring(Tree(odd, [odd]).to_svg())


def test_a_pair_is_lined_up_on_its_shared_words(owls):
    table = owls.metrics(["owls did so.", "NA did too so"], add="syntactic_surprisal")
    above, below = plot.words(table, "surprisal").axes
    assert (list(above.get_xticks()), list(below.get_xticks())) == ([0, 1, 3], [0, 1, 2, 3])
    assert above.get_title("left") == "owls did so." and above.get_ylim() == below.get_ylim()
    parts = [[bar.get_height() for bar in bars] for bars in above.containers]
    assert parts[0] == pytest.approx(table.syntactic_surprisal[:3].tolist())
    assert np.sum(parts, axis=0) == pytest.approx([1, 1, 2])
