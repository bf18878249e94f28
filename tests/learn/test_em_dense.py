"""The E-step of matrix products against that of the chart parser."""

import math
import random
from itertools import pairwise, product

import pytest
from pytest import approx

from pcfgrs import Grammar, _core, inside_outside
from pcfgrs.grammar.rules import Word

WORDS = list("abcdefg")


def texts(lengths, seed=0):
    rng = random.Random(seed)
    return [rng.choices(WORDS, k=length) for length in lengths]


def assert_agree(grammar, sentences):
    dense, sparse = _core.Estimate(grammar._core), _core.Estimate(grammar._core, sparse=True)
    assert dense.is_dense and not sparse.is_dense
    counts, logprobs = dense.expect(sentences, True, 1, None)
    right_counts, right_logprobs = sparse.expect(sentences, True, 1, None)
    assert logprobs == approx(right_logprobs, abs=1e-10, rel=0, nan_ok=True)
    assert abs(counts - right_counts).max() < 1e-10
    assert (abs(counts - right_counts) <= 1e-9 * right_counts + 1e-30).all()
    assert dense.expect(sentences, False, 3, None)[1].tobytes() == logprobs.tobytes()
    assert dense.expect(sentences, True, 3, None)[0].tobytes() == counts.tobytes()


def plain(sentences):
    return [(tokens, (), ()) for tokens in sentences]


@pytest.mark.parametrize("instructions", _core.instruction_sets())
@pytest.mark.parametrize("sizes", [(3, 7), (8, 8), (17, 3), (33, 9)])
def test_random_grammars(sizes, instructions, monkeypatch):
    monkeypatch.setenv("PCFGRS_SIMD", instructions)
    lengths = [*range(16), 54] if sizes[0] < 10 else range(12)
    assert_agree(Grammar.random(WORDS, *sizes, seed=1), plain(texts(lengths)))


def test_symbols_with_both_words_and_children():
    rng, symbols = random.Random(0), list("SABCDE")
    sides = [*product(symbols, repeat=2), *([Word(word)] for word in WORDS)]
    rules = [(lhs, rhs, rng.random()) for lhs in symbols for rhs in sides if rng.random() < 0.8]
    assert_agree(Grammar(rules, "S", normalize=True), plain(texts(range(12))))


def test_brackets_tags_and_failures():
    words = texts([9])[0]
    sentences = [
        (words, (), [(1, 4), (5, 7)]),
        (words, (), [(0, 2)]),
        (words, (), [(1, 4), (2, 6)]),
        (words, ["T1", *[None] * 8], ()),
        (["a", "z"], (), ()),
        (["a"] * 1001, (), ()),
    ]
    assert_agree(Grammar.random(WORDS, 4, 5), sentences)


@pytest.mark.parametrize("tiny", [0.0, 1e-320, 1e-200, 1e-40])
def test_weights_that_have_all_but_vanished(tiny):
    rng = random.Random(0)
    rules = Grammar.random(WORDS, 4, 5).rules
    faded = [(lhs, rhs, prob if rng.random() < 0.15 else tiny) for lhs, rhs, prob in rules]
    assert_agree(Grammar(faded, "ROOT"), plain(texts(list(range(1, 12)) * 3)))


def test_totals_on_both_sides_of_underflow():
    rules = Grammar.random(WORDS, 4, 5).rules
    faded = [(lhs, rhs, prob * (1e-12 if len(rhs) == 2 else 1)) for lhs, rhs, prob in rules]
    assert_agree(Grammar(faded, "ROOT"), plain(texts(range(15, 32))))


def test_a_long_run_stays_dense_and_never_falls():
    sentences = texts([3, 5, 8, 4, 6])
    fit = inside_outside(Grammar.random(WORDS, 5, 6), sentences, iterations=300, threads=1)
    assert all(after >= before - 1e-10 for before, after in pairwise(fit.loglik))
    assert math.isfinite(fit.loglik[-1]) and any(rule.prob == 0 for rule in fit.grammar.rules)
    assert_agree(fit.grammar, plain(sentences + texts([4, 7], seed=1)))


def test_other_shapes_go_to_the_parser():
    rules = [(lhs, rhs, prob / 2) for lhs, rhs, prob in Grammar.random(WORDS, 4, 5).rules]
    for extra in [("N0", ["N1"]), ("N0", []), ("N0", ["N1", "ROOT"]), ("N0", [Word("a"), "N1"])]:
        assert not _core.Estimate(Grammar([*rules, (*extra, 0.1)], "ROOT")._core).is_dense
