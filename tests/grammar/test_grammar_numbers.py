"""Tiny weights, nearly critical grammars, factored lexicons and refined starts."""

import math
import subprocess
import sys
from collections import Counter

import pytest

from pcfgrs import (
    Grammar,
    GrammarError,
    IncrementalParser,
    OnlineEM,
    Parser,
    Treebank,
    inside_outside,
)
from pcfgrs.grammar.rules import Word

TINY = Grammar.from_string("S -> E 'a'\nE -> A A\nA -> [1e-200] | 'b' [1]")
LOG_TINY = math.log(1e-200)
TREES = [
    "(ROOT (S (NP (PRP she)) (VP (VBD saw) (NP (PRP him)))))",
    "(ROOT (S (NP (PRP he)) (VP (VBD saw) (NP (DT the) (NN owl)))))",
    "(ROOT (S (NP (DT the) (JJ old) (NN owl)) (VP (VBD left))))",
    "(ROOT (S (NP (DT a) (NN bat)) (VP (VBD heard) (NP (PRP her)))))",
    "(ROOT (S (NP (PRP he)) (VP (VBD heard) (NP (DT a) (JJ old) (NN bat)))))",
]


def test_weights_multiply_below_the_least_double():
    assert Parser(TINY).logprob("a") == pytest.approx(2 * LOG_TINY, rel=1e-12)
    assert TINY.logprob("(S (E (A) (A)) a)") == pytest.approx(2 * LOG_TINY, rel=1e-12)
    assert Parser(TINY.to_unf()).logprob("a") == pytest.approx(2 * LOG_TINY, rel=1e-12)
    assert inside_outside(TINY, ["a"], 1).loglik == pytest.approx((2 * LOG_TINY, 0))
    surprisal = IncrementalParser(TINY).metrics(["a"]).surprisal.sum()
    assert surprisal == pytest.approx(-2 * LOG_TINY / math.log(2))


def test_tiny_weights_on_a_cycle():
    text = "S -> E 'a'\nE -> A A [0.5] | F [0.5]\nF -> E [0.5] | 'c' [0.5]\nA -> [1e-200] | 'b' [1]"
    expected = 2 * LOG_TINY + math.log(0.5 / 0.75)
    assert Parser(Grammar.from_string(text)).logprob("a") == pytest.approx(expected, rel=1e-12)


def test_conditioning_survives_a_mass_that_no_double_holds():
    grammar = Grammar.from_string("S -> A A [0.25] | S B [0.5]\nA -> a [1e-200]\nB -> b [0.5]")
    assert [rule.prob for rule in grammar.conditioned().rules] == pytest.approx([0.75, 0.25, 1, 1])


@pytest.mark.parametrize(
    "call",
    [
        TINY.to_cnf,
        Grammar.from_string("S -> A [1e-200] | a [1]\nA -> B [1e-200] | a [1]\nB -> b").to_cnf,
        Grammar.from_string("S -> A A\nA -> a [1e-200]").finite_mass,
        Grammar.from_string("S -> A A [0.5] | b [0.5]\nA -> a [1e-200]").conditioned,
    ],
)
def test_a_result_that_no_double_holds_is_refused(call):
    with pytest.raises(GrammarError, match=r"1e-400.*too small"):
        call()


def test_weights_that_square_without_end_are_refused():
    rules = [(f"A{n}", [f"A{n + 1}"] * 2, 1) for n in range(70)]
    grammar = Grammar([*rules, ("A70", [], 0.5), ("A70", [Word("a")], 0.5)])
    with pytest.raises(GrammarError, match="too little"):
        Parser(grammar)


@pytest.mark.parametrize("excess", [1e-3, 1e-6, 1e-8, 1e-10])
def test_a_barely_supercritical_grammar_loses_the_right_mass(excess):
    grammar = Grammar([("S", ["S", "S"], 0.5 + excess), ("S", [Word("a")], 0.5 - excess)])
    assert 1 - grammar.finite_mass() == pytest.approx(2 * excess / (0.5 + excess), rel=1e-5)


@pytest.mark.parametrize("branch", [0.45, 0.499999, 0.5, 0.55])
def test_two_rings_that_barely_touch_equal_one_symbol(branch):
    """Iteration hardly moves between the rings, so the solver falls back on elimination."""
    rules = []
    for ring, other, word in ("ABx", "BAy"):
        for n in range(60):
            own, onward = f"{ring}{n}", f"{ring}{(n + 1) % 60}"
            rules += [
                (own, [own, onward], branch * (1 - 1e-7)),
                (own, [own, f"{other}{n}"], branch * 1e-7),
                (own, [Word(word)], 1 - branch),
            ]
    rings = Grammar(rules)
    assert rings.spectral_radius() == pytest.approx(2 * branch, rel=1e-11)
    assert rings.finite_mass() == pytest.approx(min(1, (1 - branch) / branch), rel=1e-10)
    if branch <= 0.5:
        length = (1 - branch) / (1 - 2 * branch) if branch < 0.5 else math.inf
        assert rings.expected_length() == pytest.approx(length, rel=1e-8)


@pytest.fixture(scope="module")
def latent():
    return Grammar.from_treebank(Treebank(TREES * 5), cycles=1)


def test_a_factored_lexicon_equals_its_rules(latent):
    flat = Grammar(latent.rules, latent.start)
    assert latent.entropy() == pytest.approx(flat.entropy(), rel=1e-9)
    assert latent.conditioned().entropy() == pytest.approx(flat.entropy(), rel=1e-9)
    sentence = ["she", "saw", "the", "owl"]
    expected = Parser(flat).logprob(sentence)
    for grammar in (latent.to_cnf(), latent.to_unf(), latent.normalize()):
        assert Parser(grammar).logprob(sentence) == pytest.approx(expected, rel=1e-9)
    assert inside_outside(latent, [sentence], 1).loglik[0] == pytest.approx(expected, rel=1e-9)
    assert OnlineEM(latent).update([sentence]).sentences == 1


def test_samples_of_a_factored_grammar_have_their_probabilities(latent):
    counts = Counter(map(str, latent.sample(20_000)))
    for tree, count in counts.most_common(8):
        assert count == pytest.approx(20_000 * latent.prob(tree), abs=4.5 * math.sqrt(count))


@pytest.mark.parametrize("cycles", [0, 1])
def test_a_start_stands_for_all_its_refinements(cycles):
    grammar = Grammar.from_treebank(Treebank(TREES * 15), cycles=cycles)
    phrases = grammar.with_start("NP")
    best = Parser(phrases).parse("the owl")
    assert (phrases.start, str(best.tree)) == ("NP", "(NP (DT the) (NN owl))")
    assert best.logprob == pytest.approx(grammar.logprob(best.tree, start="NP"))
    assert math.isfinite(phrases.entropy())
    trees = [str(parse.tree) for parse in Parser(phrases).kbest("the old owl", 20)]
    assert len(set(trees)) == len(trees) > 0
    assert {tree.label for tree in phrases.sample(20)} == {"NP"}


def test_refinements_are_weighted_by_their_expected_counts(tmp_path):
    text = "S -> N^<S> V\nV -> v [0.75] | v N^<V> [0.25]\nN^<S> -> she\nN^<V> -> her"
    (tmp_path / "g.pcfg").write_text(text)
    grammar = Grammar.load(tmp_path / "g.pcfg", start="N", decode=True)
    assert grammar.prob("(N her)") == pytest.approx(0.25 / 1.25)


CAPPED = """
import resource
from pcfgrs import Grammar, HistogramLearner, LimitError
from pcfgrs.grammar.rules import Word

resource.setrlimit(resource.RLIMIT_AS, (400_000_000, 400_000_000))
chain = [(f"A{n}", [f"A{n + 1}"], 0.999) for n in range(4000)]
chain += [(f"A{n}", [Word("a"), f"A{n}"], 0.001) for n in range(4001)]
chain += [("A4000", [Word("a")], 0.9)]
for call in (
    lambda: Grammar.from_string("S -> a S | a").sample(10**9),
    lambda: Grammar.random(["a"], 300, 300),
    lambda: HistogramLearner(Grammar.random(["a"], 40, 110)),
    lambda: Grammar(chain).to_cnf(),
):
    try:
        call()
    except LimitError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_what_outgrows_memory_is_a_limit_error():
    done = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True)
    assert done.stdout.count("not enough memory") == 4, done.stdout + done.stderr
