"""Brackets, the chart's values, batches and back ends, mostly against brute force."""

import dataclasses
import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from oracles import oracle
from pcfgrs import Grammar, InputError, NoParseError, Parser, Tree, dop

CATALAN = Grammar.from_string("S -> S S [0.4] | 'a' [0.6]")


def spans(tree, start=0):
    found = [(start, start + len(tree.leaves()))]
    for child in tree.children:
        found += spans(child, start) if isinstance(child, Tree) else []
        start += len(child.leaves()) if isinstance(child, Tree) else 1
    return found


def respects(tree, bracket):
    a, b = bracket
    return not any(i < a < j < b or a < i < b < j for i, j in spans(tree))


@given(oracle.rule_sets(), st.sampled_from([(0, 2), (1, 3)]))
def test_brackets_forbid_exactly_the_trees_that_cross_them(rules, bracket):
    parser = Parser(oracle.grammar_of(rules))
    for words in (words for words in oracle.all_sentences(3) if len(words) == 3):
        trees = {t: p for t, p in oracle.trees(rules, words).items() if respects(t, bracket)}
        found = parser.kbest(words, len(trees) + 2, brackets=[bracket])
        assert {parse.tree: parse.prob for parse in found} == approx(trees)
        assert parser.count(words, brackets=[bracket]) == len(trees)
        assert math.exp(parser.logprob(words, brackets=[bracket])) == approx(sum(trees.values()))
        if trees:
            assert parser.parse(words, brackets=[bracket]).prob == approx(max(trees.values()))
            assert all(it.tree in trees for it in parser.sample(words, 5, brackets=[bracket]))
            assert respects(parser.consensus(words, brackets=[bracket]), bracket)


@pytest.mark.parametrize("prune", [0, 1e-4])
def test_brackets_hold_for_a_dop_model(prune):
    model = dop.Model.from_fragments({"(S (S ) (S ))": 0.4, "(S a)": 0.6})
    left, right = model.parse_many(["a a a"] * 2, brackets=[[(0, 2)], [(1, 3)]], prune=prune)
    assert str(left.tree) == "(S (S (S a) (S a)) (S a))"
    assert str(right.tree) == "(S (S a) (S (S a) (S a)))"
    with pytest.raises(NoParseError):
        model.parse("a a a", brackets=[(0, 2), (1, 3)], prune=prune)


@pytest.mark.parametrize("brackets", [(0, 2), [(2, 1)], [(0, 4)], [(-1, 2)], [(0, 1, 2)], "ab", 3])
def test_bad_brackets_are_refused(brackets):
    with pytest.raises(InputError):
        Parser(CATALAN).parse("a a a", brackets=brackets)


@given(oracle.rule_sets(cycles=True))
def test_inside_times_outside_is_the_marginal(rules):
    parser = Parser(oracle.grammar_of(rules))
    for words in oracle.all_sentences(3):
        if words and (total := math.exp(parser.logprob(words))):
            chart, marginals = parser.chart(words, per_cell=None), parser.marginals(words)
            for start, end in chart:
                for symbol in set(chart[start, end]) & set(marginals.labels):
                    entry = chart[start, end, symbol]
                    expected = approx(marginals[start, end, symbol], abs=1e-12)
                    assert entry.inside * entry.outside / total == expected


def test_outside_values_by_hand():
    chart = Parser(CATALAN).chart("a a a")
    assert chart[0, 3, "S"].outside == approx(1)
    assert chart[0, 2, "S"].outside == approx(0.4 * 0.6)
    assert chart[1, 2, "S"].outside == approx(2 * (0.4 * 0.6) ** 2)


def test_a_chart_without_probabilities_has_every_back_pointer():
    chart = Parser(CATALAN).chart("a a a a", probabilities=False)
    assert [left[2] for left, _ in chart[0, 4, "S"].back_pointers] == [1, 2, 3]
    assert "S → S[0,2] S[2,4]" in str(chart) and "0." not in str(chart)


def test_the_chart_rounds_equal_numbers_alike():
    chart = Parser(Grammar.from_string("S -> S S [0.45] | 'a' [0.5]")).chart(["a"] * 9)
    assert {str(chart[at, at + 2, "S"]).split()[1] for at in range(8)} == {"0.113"}


def test_a_batch_of_consensus_trees_equals_single_calls():
    parser = Parser(Grammar.from_string("S -> S 'a' [0.3] | 'a' S [0.2] | 'a' [0.5]"))
    batch = [["a"] * (3 + at % 2) for at in range(20)]
    assert parser.consensus_many([*batch, "b"]) == [*map(parser.consensus, batch), None]


def test_options_reach_a_model_and_survive_a_pickle():
    weights = {"(S (A x))": 0.4, "(S (B x))": 0.3, "(S (B ))": 0.3, "(B x)": 1}
    model = dop.Model.from_fragments(weights)
    parser = pickle.loads(pickle.dumps(Parser(model, prune=0.01, objective="derivation")))
    assert type(parser) is Parser and parser.prune == 0.01
    assert str(parser.parse("x").tree) == "(S (A x))" != str(Parser(model).parse("x").tree)
    assert Parser(CATALAN, prune=0.01).prune == 0
    with pytest.raises(InputError, match="objective"):
        Parser(CATALAN, objective="rules")


def test_tiny_weights_through_empty_and_unary_rules():
    empty = Grammar.from_string("S -> E 'a' [1]\nE -> A A [1]\nA -> [1e-200] | 'b' [1]")
    unary = Grammar.from_string(
        "S -> A [1e-200] | 'b' [1]\nA -> B [1e-200] | 'c' [1]\nB -> 'a' [1]"
    )
    for parser in map(Parser, (empty, unary)):
        expected = approx(400 * math.log(0.1))
        assert parser.logprob("a") == expected == parser.parse("a").logprob
        assert parser.sample("a")[0].logprob == expected == parser.kbest("a", 2)[0].logprob
        assert parser.chart("a")[0, 1, "S"].inside_logprob == expected
        assert parser.marginals("a")[0, 1, "S"] == approx(1)


def test_a_share_is_there_however_it_is_first_asked_for():
    def first():
        return Parser(CATALAN).kbest("a a a", 2)[0]

    assert pickle.loads(pickle.dumps(first())) == first()
    assert dataclasses.astuple(first())[2] == approx(0.5) and "share=0.5" in repr(first())
    ((streamed,),) = Parser(CATALAN).stream([["a a a"]], "kbest", k=2)
    assert streamed[0] == first() and not hasattr(first(), "shares")
