"""UPOS, UAS and LAS, by hand and against the scorer of Universal Dependencies."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracles.dependency_samples import SAMPLE, heads, rows
from pcfgrs import InputError, Treebank, evaluate

GOLD = Treebank.from_string(SAMPLE)


def test_subtypes_do_not_count_and_punctuation_does():
    changed = SAMPLE.replace("obl:arg", "obl").replace("2\tpunct", "5\tpunct")
    changed = changed.replace("\tadvmod", "\tdep").replace("\tADJ", "\tNOUN")
    scores = evaluate(GOLD, changed)
    assert (scores.upos, scores.uas, scores.las) == pytest.approx((1000 / 11, 1000 / 11, 900 / 11))
    assert scores.f1 == scores.las and scores.up_to(5).las == 80
    assert {row.label: row.recall for row in scores.by_label()}["advmod"] == 0
    assert list(scores.to_pandas().correct_heads) == [5, 5]


def test_trees_without_multiword_tokens_borrow_those_of_the_gold():
    assert evaluate(GOLD, [str(tree) for tree in GOLD]).las == 100


def test_a_failed_parse_counts_against_recall():
    for predicted in [GOLD[0], None], f"{GOLD[0]}\n(())\n", f"{GOLD[0]}\n\n":
        scores = evaluate(GOLD, predicted)
        assert (scores.failed, scores.las) == (1, pytest.approx(100 * 2 * 6 / (11 + 6)))


def test_words_are_aligned_by_their_characters():
    whole = rows(
        "1 Il _ PRON _ _ 2 nsubj _ _",
        "2 va _ VERB _ _ 0 root _ _",
        "3 au _ ADP _ _ 4 case _ _",
        "4 Viêt _ PROPN _ _ 2 obl _ _",
        "5 Nam _ PROPN _ _ 4 flat _ _",
    ) + rows("1 . _ PUNCT _ _ 0 root _ _")
    assert tuple(evaluate(GOLD[:1], whole).attachments[0]) == (1, 6, 6, 3, 3, 2, 2)


def test_other_sentences_and_options_are_refused():
    with pytest.raises(InputError, match=r'gold sentence 2 has "Rien" where .* nothing more'):
        evaluate(GOLD, GOLD[:1])
    with pytest.raises(InputError, match="options for brackets"):
        evaluate(GOLD, GOLD, labelled=False)
    with pytest.raises(InputError, match="dependency trees, and the parses are not"):
        evaluate("(root (NOUN owls))", "(ROOT (NP (NOUN owls)))")
    with pytest.raises(InputError, match="give the parses as CoNLL-U"):
        evaluate(GOLD[:1], str(GOLD[0]).replace("Viêt_Nam)", "Viêt) (flat (PROPN Nam))"))


@st.composite
def analyses(draw, text):
    """Some way to cut a text into sentences, tokens and words, with any trees."""
    sentences = []
    while text:
        tokens = []
        while text and len(tokens) < draw(st.integers(1, 5)):
            size = draw(st.integers(1, 3))
            parts = st.lists(st.sampled_from(["a", "b", "A", "ab"]), min_size=2, max_size=3)
            tokens.append((text[:size], draw(st.just([text[:size]]) | parts)))
            text = text[size:]
        arcs, lines, done = draw(heads(sum(len(words) for _, words in tokens))), [], 0
        for form, words in tokens:
            lines += [f"{done + 1}-{done + len(words)} {form}" + " _" * 8] * (len(words) > 1)
            for word in words:
                tag, relation = draw(st.sampled_from("XY")), draw(st.sampled_from(["obj", "obl:a"]))
                head, done = arcs[done], done + 1
                lines.append(f"{done} {word} _ {tag} _ _ {head} {relation if head else 'root'} _ _")
        sentences.append(rows(*lines))
    return "".join(sentences)


@given(
    st.text("ab", min_size=1, max_size=14).flatmap(lambda t: st.tuples(analyses(t), analyses(t)))
)
def test_as_the_official_scorer(sides):
    udeval = pytest.importorskip("udtools.udeval")
    official = udeval.evaluate(*(udeval.load_conllu(io.StringIO(side), "", {}) for side in sides))
    scores = evaluate(*sides)
    expected = [100 * official[name].f1 for name in ("UPOS", "UAS", "LAS")]
    assert [scores.upos, scores.uas, scores.las] == pytest.approx(expected)
