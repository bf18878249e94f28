"""The added columns, and the ways of reading rows: contexts, marks, order and spillover."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from conftest import ROOT
from pcfgrs import Grammar, IncrementalParser, InputError, Parser, PcfgrsWarning, Tree, Treebank
from pcfgrs.cli import cli
from pcfgrs.incremental import ADDABLE, COLUMNS
from pcfgrs.incremental.states import OPTIONAL
from pcfgrs.incremental.tree_columns import BestTree

NODE_COUNTS = ("nodes_top_down", "nodes_bottom_up", "nodes_left_corner")
FROM_TREE = ("tag", "depth", *NODE_COUNTS)
PLACES = ("sentence_position", "sentence_final")

TREES = """
(ROOT (S (NP (DT The) (NN man)) (VP (VBD left) (NP (DT the) (NN house))) (. .)))
(ROOT (S (NP (NNP Jan)) (, ,) (NP (DT the) (JJ well-known) (NN man)) (VP (VBD left)) (. .)))
(ROOT (S (`` ") (NP (PRP She)) (VP (VBD did) (RB n't) (VP (VB know))) (. !) ('' ")))
(ROOT (S (NP (NNP Mr.) (NNP Lee)) (VP (VBD saw) (NP (DT the) (JJ first) (NN café))) (. .)))
(ROOT (S (NP (NNP Jan.) (CD 5)) (VP (VBD left) (: --) (NP (JJ well) (HYPH -) (NN left))) (. ?)))
"""


@pytest.fixture(scope="module")
def reader():
    return IncrementalParser(Grammar.from_treebank(Treebank.from_string(TREES * 3)), threads=1)


WORDS = """The man well-known left left. . , Jan. Mr. 5 Lee She didn't doesn´t n't " "She know!"
    „The left.“ “ ... … Stop!--he (café) cafe\u0301 ﬁrst No. et al. left😀 -LRB- ? U.S."""
spaces = st.sampled_from([" ", " ", "  ", "\t", "\u00a0", "\n"])
texts = st.lists(st.tuples(st.sampled_from(WORDS.split()), spaces).map("".join), max_size=7)


@given(texts, texts, st.lists(st.integers(0, 14), max_size=3), st.booleans())
def test_a_word_s_measures_depend_on_nothing_after_it(reader, start, rest, cuts, punctuation):
    options = {"add": OPTIONAL, "punctuation": punctuation}
    alone = reader.metrics("".join(start), **options).drop(columns=["sentence", "text"])
    edges = [0, *sorted(cuts), None]
    rows = ["".join((start + rest)[span]) for span in map(slice, edges, edges[1:])]
    frame = pd.DataFrame({"item": 1, "text": rows})
    longer = reader.annotate(frame, "text", "item", unit="word", **options)
    longer = longer[longer.word != ""][: len(alone)][list(alone)].reset_index(drop=True)
    pd.testing.assert_frame_equal(longer, alone, check_dtype=False, atol=1e-8)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("She didn´t know.", "She didn't know."),
        ("Lee saw the ﬁrst cafe\u0301.", "Lee saw the first café."),
        ("The\u00a0man le\u00adft\u200b.", "The man left."),
        ("The well\u2011known man", "The well-known man"),
    ],
)
def test_typography_changes_no_measure(reader, typed, plain):
    table = reader.metrics(typed)
    assert table.word.tolist() == typed.split()
    assert table.drop(columns="word").equals(reader.metrics(plain).drop(columns="word"))
    assert "".join(reader.metrics(typed, unit="token").word) == "".join(typed.split())


leaves = st.sampled_from("ab")
trees = st.recursive(
    leaves, lambda below: st.builds(Tree, st.sampled_from("XY"), st.lists(below, max_size=3))
)


@given(st.lists(trees, min_size=2, max_size=3), st.sampled_from(["ROOT", "S"]))
def test_node_counts_follow_their_definitions(children, top):
    tree, phrases, tags = Tree(top, children), [], []

    def size(node):
        return 1 if isinstance(node, str) else len(node.leaves())

    def walk(node, start):
        if isinstance(node, str) or [type(child) for child in node.children] == [str]:
            tags.append(getattr(node, "label", node))
            return
        sizes = [size(child) for child in node.children]
        if sum(sizes) and node.label != "ROOT":
            phrases.append((start, start + sum(sizes) - 1, start + next(filter(None, sizes)) - 1))
        for at, child in enumerate(node.children):
            walk(child, start + sum(sizes[:at]))

    walk(tree, 0)
    places = range(len(tags))
    counts = [
        [[phrase[kind] for phrase in phrases].count(at) for at in places] for kind in range(3)
    ]
    depths = [sum(first <= at <= last for first, last, _ in phrases) for at in places]
    best = BestTree(tree, [True] * len(tags))
    assert [COLUMNS[name].source.compute(best) for name in FROM_TREE] == [tags, depths, *counts]


def test_words_and_regions_are_made_of_their_tokens(reader):
    text = '"She didn\'t know!"'
    tokens = reader.metrics(text, unit="token", add="all")
    assert tokens.tag.tolist() == ["``", "PRP", "VBD", "RB", "VB", ".", "''"]
    assert tokens.depth.tolist() == [1, 2, 2, 2, 3, 1, 1]
    words = reader.metrics(text, add="all", end=True)
    assert list(words)[-len(ADDABLE) - 1 : -1] == list(ADDABLE)
    assert words.tag.tolist() == ["``+PRP", "VBD+RB", "VB+.+''", ""]
    assert words.depth.tolist() == [2, 2, 3, 0]
    assert words.sentence_final.tolist() == [False, False, True, False]
    assert (words.syntactic_surprisal + words.lexical_surprisal).tolist() == pytest.approx(
        words.surprisal.tolist()
    )
    by_word = tokens.groupby(np.array([0, 0, 1, 1, 2, 2, 2]))
    for name in ("syntactic_surprisal", "lexical_surprisal", *NODE_COUNTS):
        assert words[name][:3].tolist() == pytest.approx(by_word[name].sum().tolist())
    for name in ("next_word_entropy", "structure_entropy"):
        assert words[name][:3].tolist() == pytest.approx(by_word[name].last().tolist())
    falls = -np.diff([reader.start().structure_entropy, *words.structure_entropy])
    assert words.structure_reduction.tolist() == pytest.approx(falls.clip(0))

    regions = reader.metrics('|"She|didn\'t know!"', marks="|", add="all")
    assert regions.word.tolist() == ["", '"She', "didn't know!\""]
    assert regions[["region", *PLACES]].to_numpy().tolist() == [[1, 0, 0], [2, 1, 0], [3, 2, 1]]
    assert regions.tag.tolist() == ["", "``+PRP", "VBD+RB+VB+.+''"]
    assert regions.nodes_bottom_up.tolist() == [0, 1, 3]
    assert regions.structure_reduction[2] == pytest.approx(words.structure_reduction[1:3].sum())
    assert regions.next_word_entropy[0] == reader.start().next_word_entropy


def test_punctuation_can_be_left_out(reader):
    text = "Jan, the man left ."
    tokens = reader.metrics(text, unit="token", add="all")
    words = reader.metrics(text, add="all", punctuation=False)
    kept = tokens[~tokens.word.isin([",", "."])]
    for name in ("surprisal", "entropy_change", "entropy_reduction", *OPTIONAL):
        last = kept[name].iloc[-1] if name.endswith("_entropy") else 0
        assert words[name].tolist() == pytest.approx([*kept[name], last]), name
    assert words.entropy.tolist() == pytest.approx([*kept.entropy, kept.entropy.iloc[-1]])


def test_a_phrase_that_ends_at_punctuation_counts_for_its_nearest_word(reader):
    table = reader.metrics('"She didn\'t know!"', add=NODE_COUNTS, punctuation=False)
    assert table[list(NODE_COUNTS)].T.to_numpy().tolist() == [[2, 1, 1], [1, 0, 3], [2, 1, 1]]
    english = IncrementalParser(Grammar.english())
    table = english.metrics("The dog barked.", add="nodes_bottom_up", punctuation=False)
    assert table.nodes_bottom_up.tolist() == [0, 1, 2]


@given(st.lists(trees, min_size=2, max_size=3))
def test_without_punctuation_phrases_count_as_in_a_tree_that_lacks_it(children):
    def tagged(node, dropped):
        if isinstance(node, str):
            return Tree("T", [] if node in dropped else [node])
        return Tree(node.label, [tagged(child, dropped) for child in node.children])

    whole, bare = (tagged(Tree("S", children), dropped) for dropped in ("", "b"))
    counted = [word == "a" for word in whole.leaves()]
    for name in NODE_COUNTS:
        compute = COLUMNS[name].source.compute
        expected = iter(compute(BestTree(bare, [True] * sum(counted))))
        assert compute(BestTree(whole, counted)) == [next(expected) if c else 0 for c in counted]


def test_columns_follow_the_words_where_branches_cross():
    bank = Treebank.from_string("(S (VP (N 0=a) (V 3=d)) (M 1=b) (N 2=c))")
    table = IncrementalParser(Grammar.mle(bank)).metrics("a b c d", add=FROM_TREE)
    assert table[list(FROM_TREE)].to_dict("list") == {
        "tag": ["N", "M", "N", "V"],
        "depth": [2, 1, 1, 2],
        "nodes_top_down": [2, 0, 0, 0],
        "nodes_bottom_up": [0, 0, 0, 2],
        "nodes_left_corner": [1, 0, 0, 1],
    }


def test_a_pruned_search_for_trees_is_declared_and_can_be_set():
    grammar = Grammar.english()
    usual, exact = IncrementalParser(grammar), IncrementalParser(grammar, tree_prune=0)
    assert usual.metrics("It ran.", add="tag").attrs == {"tree_prune": Parser(grammar).prune}
    assert usual.metrics("It ran.").attrs == exact.metrics("It ran.", add="tag").attrs == {}
    assert pickle.loads(pickle.dumps(exact)).tree_prune == 0 < usual.tree_prune
    for options, said in [([], f"{usual.tree_prune:g}"), (["--tree-prune", "0.25"], "0.25")]:
        done = CliRunner().invoke(cli, ["surprisal", "It ran.", "--add", "depth", *options])
        assert f"less likely than {said}; --tree-prune 0" in done.stderr
    done = CliRunner().invoke(cli, ["surprisal", "It ran.", "--add", "depth", "--tree-prune", "0"])
    assert done.exit_code == 0 and "prune" not in done.stderr


def test_the_manual_describes_every_column():
    page = (ROOT / "docs" / "measures.md").read_text(encoding="utf-8")
    assert [name for name in COLUMNS if f"`{name}`" not in page] == []


def test_entropy_can_be_left_out(reader):
    whole = reader.metrics("Jan, the man left.", add="structure_reduction")
    part = reader.metrics("Jan, the man left.", add="structure_reduction", entropy=False)
    assert set(whole) - set(part) == {"entropy", "entropy_change", "entropy_reduction"}
    pd.testing.assert_frame_equal(part, whole[list(part)])
    with pytest.raises(InputError, match="must be one of"):
        reader.metrics("Jan", add=["tags"])


def test_a_sentence_without_a_tree_has_no_counts():
    owls = IncrementalParser(Grammar.from_string("S -> 'owls' V\nV -> 'hoot'"))
    with pytest.warns(PcfgrsWarning, match="no tree"):
        table = owls.metrics(["owls", "owls hoot"], add=FROM_TREE)
    assert table[list(FROM_TREE)].isna().sum(axis=1).tolist() == [5, 0, 0]
    assert table.tag[1:].tolist() == ["owls", "V"]


def test_spillover_never_crosses_a_text(reader):
    frame = pd.DataFrame({"item": [1, 2, 1, 1, 2], "word": ["Jan", "The", "left.", "She", "man"]})
    table = reader.annotate(frame, by="item", lags=2)
    for lag in (1, 2):
        expected = table.groupby("item").surprisal.shift(lag)
        np.testing.assert_array_equal(table[f"surprisal_lag{lag}"], expected)
    table = reader.metrics(["Jan left. She left.", "The man"], lags=1)
    np.testing.assert_array_equal(table.entropy_lag1, table.groupby("text").entropy.shift())


def test_a_target_after_its_context(reader):
    frame = pd.DataFrame({"sentence": ["The man", "Jan left."], "word": ["left the", "She"]})
    with pytest.raises(InputError, match='context="sentence"'):
        reader.annotate(frame)
    table = reader.annotate(frame, context="sentence", add="sentence_position")
    words = reader.metrics(["The man left the", "She"]).surprisal
    assert table.surprisal.tolist() == pytest.approx([words[2:4].sum(), words[4]])
    assert table.sentence_position.tolist() == [3, 1]
    spelt = pd.DataFrame({"sentence": "Jan left.", "word": ["Jan", "left."]})
    assert reader.annotate(spelt).sentence_starts.tolist() == [1, 0]


def test_several_columns_and_an_order(reader):
    frame = pd.DataFrame({"id": 1, "n": [2, 1], "a": ["left.", "Jan"], "b": ["man", "The"]}, [7, 7])
    table = reader.annotate(frame, ["a", "b"], "id", order="n", prefix="g_")
    assert table[list(frame)].equals(frame)
    for name, text in (("g_a_surprisal", "Jan left."), ("g_b_surprisal", "The man")):
        assert table[name].tolist() == pytest.approx(reader.metrics(text).surprisal[::-1].tolist())


@pytest.mark.parametrize(
    "text",
    ["The man|left", "The*man*left", "The man *left* .", "It *left here*", "Jan | left | it"],
)
def test_marks_are_read_or_refused(reader, text):
    mark = "|" if "|" in text else "*"
    with pytest.raises(InputError, match=f'marks="[{mark}]"'):
        reader.metrics(text)
    with pytest.raises(InputError, match="marks="):
        reader.annotate(pd.DataFrame({"text": [text]}), "text", None)
    table = reader.annotate(pd.DataFrame({"text": [text]}), "text", None, marks=mark)
    assert table.region_text.tolist() == [part.strip() for part in text.split(mark)]
    plain = reader.metrics(text.replace(mark, " "))
    assert table.surprisal.sum() == pytest.approx(plain.surprisal.sum())
    assert reader.metrics(text, marks="").word.tolist() == text.split()
    assert len(reader.metrics([text.split()])) == len(text.split())


@pytest.mark.parametrize(
    "text",
    [
        "The_man left the_house.",
        "The man left the house . <eos>",
        "<s> The man <b>left</b> the<br/>house.</s>",
        'The man <span class="x">left</span> the&nbsp;house.',
        "The man left\\nthe house.",
    ],
)
def test_markup_is_refused_or_read_as_the_plain_text(reader, text):
    frame = pd.DataFrame({"text": [text]})
    for marks in (None, "|"):
        with pytest.raises(InputError, match=r'row 0: .*plain=True.*marks=""'):
            reader.annotate(frame, marks=marks, by=None)
    with pytest.raises(InputError, match="plain=True"):
        reader.metrics(text)
    bits = reader.metrics("The man left the house.").surprisal.sum()
    assert reader.annotate(frame, plain=True, by=None).surprisal[0] == pytest.approx(bits)
    assert reader.metrics(text, plain=True).surprisal.sum() == pytest.approx(bits)
    assert reader.metrics(text, marks="").word.tolist() == text.split()


def test_underscores_join_the_words_of_regions_or_stand_between_them(reader):
    regions = ["Jan, the man", "left", "the house."]
    joined = reader.metrics("Jan%2C_the_man  left the_house.", marks=" ", plain=True)
    assert joined.word.tolist() == regions
    assert reader.metrics("_".join(regions), marks="_").equals(joined)
    assert reader.metrics(r"She didn\'t", plain=True).word.tolist() == ["She", "didn't"]
    with pytest.raises(InputError, match="stands for a word"):
        reader.metrics("The <unk> left", plain=True)
    assert len(reader.metrics("jan_lee@example.org saw 1 < 2 > 0 and/or ___ R&D;")) == 10


def test_stars_that_mark_nothing(reader):
    assert len(reader.metrics(["*The man left", "2*3 or 4 * 5 * 6", "f**k", "a | b"])) == 14
    product = IncrementalParser(Grammar.from_string("S -> 'a*b' | 'c'"))
    assert product.metrics("a*b").surprisal.tolist() == [1]


@pytest.mark.parametrize("cell", [np.array(["a"]), ["a"], {"a": 1}, True, pd.Timestamp(0), b"a"])
def test_a_cell_that_is_not_text_is_refused(reader, cell):
    with pytest.raises(InputError, match=r"row 1: text (must hold text|has the list)"):
        reader.annotate(pd.DataFrame({"text": ["Jan", cell]}), "text", None)


def test_a_number_is_the_word_that_was_typed(reader):
    table = reader.annotate(pd.DataFrame({"text": [5, math.nan]}), "text", None, unit="word")
    assert table.word.tolist() == ["5", ""]
