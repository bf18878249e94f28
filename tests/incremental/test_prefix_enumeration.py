"""The incremental parser against brute force on random grammars."""

import math
from collections import Counter
from itertools import islice

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from oracles.oracle import SYMBOLS, WORDS, all_sentences, grammar_of, rule_sets
from oracles.prefix_oracle import Engine, derivations, entropy, intersected, lowest_cover
from pcfgrs import Tree

sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4)


@st.composite
def finite_rule_sets(draw):
    """Grammars without recursion, whose trees can all be listed."""
    rules = {}
    for at, lhs in enumerate(SYMBOLS[:3]):
        items = st.sampled_from(SYMBOLS[at + 1 : 3] * 2 + WORDS)
        sides = st.lists(items, max_size=3).map(tuple)
        weights = draw(st.dictionaries(sides, st.integers(1, 9), min_size=2, max_size=3))
        rules.update({(lhs, rhs): w / sum(weights.values()) for rhs, w in weights.items()})
    assume(not list(islice(derivations(rules), 300, 301)))
    return rules


def subcritical(rules):
    grammar = grammar_of(rules)
    assume(grammar.spectral_radius() < 0.9)
    return Engine(grammar)


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-9, nan_ok=True)


@given(finite_rule_sets())
def test_measures_equal_those_of_the_listed_trees(rules):
    trees = [(list(words), p) for _, _, words, p in derivations(rules)]
    engine = Engine(grammar_of(rules))
    assert engine.start_entropy == close(entropy([p for _, p in trees]))
    batch = all_sentences(3)
    found = engine.measure(batch, end=True)
    for words, first in zip(batch, found.offsets, strict=False):
        sets = [[p for w, p in trees if w[:n] == words[:n]] for n in range(len(words) + 1)]
        sets.append([p for w, p in trees if w == words])
        for row, before, after in zip(range(first, 999), sets, sets[1:], strict=False):
            if after:
                assert found.surprisal[row] == close(math.log2(sum(before) / sum(after)))
                assert found.entropy[row] == close(entropy(after))
                assert found.entropy_change[row] == close(entropy(after) - entropy(before))
                assert found.prefix_logprob[row] == close(math.log(sum(after)))
            else:
                assert found.surprisal[row] == close(math.inf if before else math.nan)
                assert math.isnan(found.entropy[row]) and math.isnan(found.entropy_reduction[row])


@given(rule_sets(cycles=True), sentences)
def test_recursion_cycles_and_empty_rules(rules, words):
    engine = subcritical(rules)
    found = engine.measure([words], end=True)
    state = engine.start()
    for row, word in enumerate([*words, "</s>"]):
        state = state.advance(word)
        p, bits = intersected(rules, words[: row + 1], whole=word == "</s>")
        assert math.exp(found.prefix_logprob[row]) == pytest.approx(p, rel=1e-9, abs=0)
        assert math.exp(state.prefix_logprob) == pytest.approx(p, rel=1e-9, abs=0)
        assert found.entropy[row] == close(bits) and state.entropy == close(bits)
        if p == 0:
            break


@given(rule_sets(cycles=True), sentences)
def test_next_words_sum_to_one_and_give_the_surprisal(rules, words):
    state = subcritical(rules).start()
    for word in words:
        following = dict(state.next_words())
        assert sum(following.values()) == pytest.approx(1, abs=1e-12)
        assert state.next_word_entropy == close(entropy(following.values()))
        state = state.advance(word)
        assert 2**-state.surprisal == close(following.get(word, 0))
        if word not in following:
            assert state.next_words() == [] and state.analyses(3) == []
            break


def partial_tree(applied):
    rules = iter(applied)

    def build(item):
        if item in WORDS:
            return item
        return Tree(item, [build(child) for child in next(rules, (item, ()))[1]])

    return build("S")


@given(rule_sets(cycles=True), sentences, st.booleans())
def test_analyses_are_the_best_leftmost_derivations(rules, words, ended):
    state = subcritical(rules).start().advance(words[:3])
    if ended:
        state = state.end()
    found = state.analyses(8)
    assume(found and found[-1].logprob > math.log(2e-5))
    floor = math.exp(found[-1].logprob) * 0.999 if len(found) == 8 else 2e-5
    listed = derivations(rules, None if ended else words[:3], floor)
    listed = [(a, p) for a, _, read, p in listed if list(read) == words[:3]]
    best = sorted((p for _, p in listed), reverse=True)[:8]
    assert [math.exp(analysis.logprob) for analysis in found] == pytest.approx(best)
    assert [a.share * math.exp(state.prefix_logprob) for a in found] == pytest.approx(best)
    trees = Counter(analysis.tree for analysis in found)
    assert not trees - Counter(partial_tree(applied) for applied, _ in listed)


@given(finite_rule_sets(), sentences)
def test_the_ratio_merges_ancestors(rules, words):
    ratios = Engine(grammar_of(rules)).measure([words], end=True, ratio=True).ratio
    for count, ratio in enumerate(ratios, 1):
        merged = Counter()
        if count <= len(words):
            for applied, _, _, p in derivations(rules, words[:count]):
                merged[lowest_cover(applied, count)] += p
        else:
            merged.update({a: p for a, _, read, p in derivations(rules) if list(read) == words})
        best = [p for _, p in merged.most_common(2)]
        assert ratio == close(best[0] / best[1] if best[1:] else math.inf if best else math.nan)
