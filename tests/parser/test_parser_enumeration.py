"""The parser against brute force, on random small grammars."""

import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from oracles import oracle
from pcfgrs import Parser, _core

sentences = st.lists(st.sampled_from(oracle.WORDS), max_size=4)


def parsable(rules, longest=3):
    found = ((words, oracle.trees(rules, words)) for words in oracle.all_sentences(longest))
    return [(words, trees) for words, trees in found if trees]


@given(oracle.rule_sets())
def test_every_tree_is_found_in_order(rules):
    parser = Parser(oracle.grammar_of(rules))
    for words in oracle.all_sentences(3):
        trees = oracle.trees(rules, words)
        found = parser.kbest(words, len(trees) + 2)
        assert parser.count(words) == len(found) == len(trees)
        assert {parse.tree: parse.prob for parse in found} == approx(trees)
        assert [p.logprob for p in found] == sorted((p.logprob for p in found), reverse=True)
        assert math.exp(parser.logprob(words)) == approx(sum(trees.values()))
        if trees:
            best = parser.parse(words)
            assert (best.tree, best.logprob) == (found[0].tree, found[0].logprob)
            assert sum(parse.share for parse in found) == approx(1)
            assert [p.logprob for p in parser.kbest(words, 2)] == [p.logprob for p in found[:2]]


@given(oracle.rule_sets(cycles=True), sentences)
def test_cycles_are_summed_and_listed(rules, words):
    parser = Parser(oracle.grammar_of(rules))
    assert math.exp(parser.logprob(words)) == approx(oracle.probability(rules, words), rel=1e-9)
    found = parser.kbest(words, 12)
    if found:
        trees = oracle.trees(rules, words, floor=found[-1].prob * 0.999)
        assert [parse.prob for parse in found] == approx(sorted(trees.values())[::-1][:12])
        assert len({parse.tree for parse in found}) == len(found)
        assert all(trees[parse.tree] == approx(parse.prob) for parse in found)
        assert parser.parse(words).tree == found[0].tree
    count = parser.count(words)
    assert len(parser.kbest(words, 300)) == min(count, 300)


@pytest.mark.parametrize("instructions", _core.instruction_sets())
@given(rules=oracle.rule_sets(cycles=True))
def test_lanes_agree_with_single_sentences(instructions, rules):
    batch = oracle.all_sentences(5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PCFGRS_SIMD", "scalar")
        plain = Parser(oracle.grammar_of(rules))
        patch.setenv("PCFGRS_SIMD", instructions)
        parser = Parser(plain.grammar)
    assert parser.instruction_set == instructions
    assert parser.parse_many(batch) == plain.parse_many(batch)
    assert parser.logprob_many(batch) == approx(plain.logprob_many(batch), abs=1e-12)


@given(oracle.rule_sets())
def test_marginals_are_expected_counts(rules):
    parser = Parser(oracle.grammar_of(rules))
    for words, trees in parsable(rules):
        expected = Counter()
        for tree, p in trees.items():
            for node, start, end in oracle.nodes(tree):
                is_tag = [type(child) for child in node.children] == [str]
                expected[is_tag, start, end, node.label] += p / sum(trees.values())
        found = parser.marginals(words)
        for column, label in enumerate(found.labels):
            for start in range(len(words)):
                assert found.tags[start, column] == approx(expected[True, start, start + 1, label])
                for end in range(start + 1, len(words) + 1):
                    want = expected[False, start, end, label]
                    assert found.phrases[start, end, column] == approx(want, abs=1e-12)


@given(oracle.rule_sets())
def test_samples_follow_the_posterior(rules):
    parser = Parser(oracle.grammar_of(rules))
    for words, trees in parsable(rules)[-2:]:
        drawn = parser.sample(words, 1000, seed=1)
        assert all(parse.prob == approx(trees[parse.tree]) for parse in drawn[:50])
        seen = Counter(parse.tree for parse in drawn)
        for tree, p in trees.items():
            assert seen[tree] / 1000 == approx(p / sum(trees.values()), abs=0.07)


def bracketings(start, end):
    if end - start == 1:
        return [{(start, end)}]
    return [
        {(start, end)} | left | right
        for split in range(start + 1, end)
        for left in bracketings(start, split)
        for right in bracketings(split, end)
    ]


@given(
    oracle.rule_sets(empties=False), st.lists(st.sampled_from(oracle.WORDS), min_size=2, max_size=5)
)
def test_no_bracketing_beats_the_consensus(rules, words):
    parser = Parser(oracle.grammar_of(rules))
    if parser.count(words) == 0:
        return
    marginals = parser.marginals(words)

    def gain(start, end):
        best, *others = sorted(marginals.phrases[start, end], reverse=True)
        return best + sum(p for p in others if p > 0.5)

    def inner(start, end):
        return 1 < end - start < len(words)

    tree = parser.consensus(words, threshold=0)
    assert (tree.label, tree.leaves()) == ("S", words)
    score = sum(marginals[i, j, node.label] for node, i, j in oracle.nodes(tree) if inner(i, j))
    options = bracketings(0, len(words))
    assert score == approx(max(sum(gain(*s) for s in spans if inner(*s)) for spans in options))
