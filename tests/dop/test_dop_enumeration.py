"""DOP models against enumeration, on small random treebanks."""

import math
from collections import Counter
from fractions import Fraction
from functools import reduce

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from oracles import dop_oracle as oracle
from oracles.dop_oracle import banks, leaves, nested, text, trees
from pcfgrs import Parser, dop

estimators = st.sampled_from(["frequency", "equal", "bonnema"])
biases = st.sampled_from([1, 0.5, 2])


def train(bank, kind="dop1", **options):
    return dop.Model.train(map(text, bank), kind, **options).with_settings(prune=0)


def weights_of(model):
    return {nested(fragment): weight for fragment, weight in model.fragments()}


def near(value):
    return pytest.approx(float(value), rel=1e-9, abs=1e-300)


@given(banks, trees, estimators, biases)
def test_reduction_and_dop1_give_trees_the_enumerated_probability(bank, other, estimator, bias):
    weights = oracle.estimate(bank, estimator, bias)
    rivals = [] if oracle.has_unary_cycle(bank) else oracle.parses(bank, leaves(bank[0])[::-1])
    seen = {word for tree in bank for word in leaves(tree)}
    for kind in ("dop1", "reduction"):
        model = train(bank, kind, estimator=estimator, size_bias=bias)
        for tree in [*bank, *rivals[:5], *[other] * (set(leaves(other)) <= seen)]:
            assert math.exp(model.logprob(text(tree))) == near(oracle.probability(tree, weights))


@given(banks, estimators, biases, st.sampled_from([1, 2, None]))
def test_weights_are_the_enumerated_ones(bank, estimator, bias, depth):
    expected = oracle.estimate(bank, estimator, bias, lambda f: oracle.depth(f) <= (depth or 99))
    found = weights_of(train(bank, max_depth=depth, estimator=estimator, size_bias=bias))
    assert found == {fragment: near(weight) for fragment, weight in expected.items()}


@given(banks, estimators)
def test_double_has_the_recurring_fragments_and_all_rules(bank, estimator):
    recurring = {fragment for fragment, _ in dop.recurring_fragments(list(map(text, bank)))}
    expected = oracle.estimate(
        bank, estimator, keep=lambda f: oracle.depth(f) == 1 or text(f) in recurring
    )
    found = weights_of(train(bank, "double", smooth=False, estimator=estimator))
    assert found == {fragment: near(weight) for fragment, weight in expected.items()}


@given(banks, st.sampled_from(["double", "dop1", "reduction"]), estimators, st.booleans())
def test_weights_sum_to_one_for_each_label(bank, kind, estimator, smooth):
    totals = Counter()
    for rule in train(bank, kind, estimator=estimator, smooth=smooth).to_grammar().rules:
        totals[rule.lhs] += rule.prob
    assert list(totals.values()) == [near(1)] * len(totals)


@given(banks)
def test_derivations_are_the_enumerated_ones(bank):
    model, weights = train(bank), oracle.estimate(bank)
    for tree in bank:
        expected = {tuple(steps): near(prob) for steps, prob in oracle.derivations(tree, weights)}
        found = model.derivations(text(tree))
        assert {tuple(map(nested, steps)): steps.prob for steps in found} == expected
        assert model.count_derivations(text(tree)) == len(found) == len(expected)
        assert [d.prob for d in found] == pytest.approx(sorted(d.prob for d in found)[::-1])
        assert all(nested(reduce(dop.Fragment.substitute, steps)) == tree for steps in found)


@given(banks, estimators)
def test_objectives_find_the_enumerated_best(bank, estimator):
    assume(not oracle.has_unary_cycle(bank))
    weights, tokens = oracle.estimate(bank, estimator), leaves(bank[0])
    parses = oracle.parses(bank, tokens)
    assume(len(parses) <= 60)
    by_tree = {tree: oracle.derivations(tree, weights) for tree in parses}
    probs = {tree: sum(prob for _, prob in found) for tree, found in by_tree.items()}
    everything = [derivation for found in by_tree.values() for derivation in found]
    model = train(bank, estimator=estimator)

    best = model.parse(tokens, objective="derivation")
    assert best.derivation.prob == near(max(prob for _, prob in everything))
    assert best.prob == near(probs[nested(best.tree)])
    shortest = model.parse(tokens, objective="shortest").derivation
    length, prob = min((len(steps), -prob) for steps, prob in everything)
    assert (len(shortest), shortest.prob) == (length, near(-prob))

    total, expected = sum(probs.values()), Counter()
    for tree, prob in probs.items():
        for bracket in oracle.brackets(tree):
            expected[bracket] += prob / total
    for own in (model, train(bank, "reduction", estimator=estimator)):
        assert math.exp(own.sentence_logprob(tokens)) == near(total)
        best = own.parse(tokens, objective="parse", k=100_000)
        assert best.prob == near(max(probs.values())) and best.proved
        for k in (1, 3):
            early = own.parse(tokens, objective="parse", k=k, prune=0.2)
            assert not early.proved or early.prob == near(best.prob)
        marginals = Parser(own).marginals(tokens)
        assert marginals.phrases.sum() + marginals.tags.sum() == near(sum(expected.values()))
        for (start, end, label, is_tag), count in expected.items():
            table = marginals.tags[start] if is_tag else marginals.phrases[start, end]
            assert table[marginals.labels.index(label)] == near(count)

    def score(tree):
        return sum(expected[bracket] - Fraction(2, 5) for bracket in oracle.brackets(tree))

    chosen = nested(model.parse(tokens, objective="constituents", threshold=0.4).tree)
    assert chosen in probs
    if len({tuple(b[:2] for b in oracle.brackets(tree) if b[3]) for tree in parses}) == 1:
        assert float(score(chosen)) == pytest.approx(float(max(map(score, parses))))


@settings(max_examples=100)
@given(banks, st.sampled_from(["double", "dop1", "reduction"]), st.booleans())
def test_the_equivalent_pcfg_agrees_even_with_cycles_and_smoothing(bank, kind, smooth):
    model = train(bank, kind, smooth=smooth)
    grammar = model.to_grammar()
    dense, tokens = Parser(grammar), leaves(bank[0]) + ["new"] * smooth
    assert model.sentence_logprob(tokens) == pytest.approx(dense.logprob(tokens), abs=1e-9)
    ours, theirs = Parser(model).marginals(tokens), dense.marginals(tokens)
    for label in theirs.labels:
        own, same = ours.labels.index(label), theirs.labels.index(label)
        assert ours.phrases[:, :, own] == pytest.approx(theirs.phrases[:, :, same], abs=1e-9)
        assert ours.tags[:, own] == pytest.approx(theirs.tags[:, same], abs=1e-9)
    best = dense.parse(tokens)
    if kind != "reduction":
        found = model.parse(tokens, objective="derivation")
        assert found.derivation.logprob == pytest.approx(best.logprob, abs=1e-9)
    assert model.parse(tokens).logprob > -math.inf

    # The PCFG's derivations of one tree add up to that tree's probability.
    if not oracle.has_unary_cycle(bank) and not smooth and dense.count(tokens) <= 2000:
        same = [found.prob for found in dense.kbest(tokens, 2000) if found.tree == best.tree]
        assert math.exp(model.logprob(best.tree)) == near(sum(same))


@given(banks, trees)
def test_a_smoothed_model_of_single_rules_is_the_pcfg(bank, other):
    model = train(bank, smooth=True, max_depth=1, estimator="frequency")
    backed_off = Parser(model.pcfg).parse(leaves(other) * 2).tree
    for tree in (text(bank[0]), text(other), backed_off):
        assert model.logprob(tree) == pytest.approx(model.pcfg.logprob(tree), abs=1e-9)
