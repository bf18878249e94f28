"""Long sentences, whose probabilities no double holds, and requests that outgrow memory."""

import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from pcfgrs import Grammar, Parser, inside_outside


def log_catalan(n):
    return math.lgamma(2 * n + 1) - math.lgamma(n + 1) - math.lgamma(n + 2)


@pytest.mark.parametrize("length", [30, 81, 200])
@pytest.mark.parametrize("rare", [1e-3, 1e-12, 1e-120])
def test_sums_equal_their_closed_form(length, rare):
    grammar = Grammar.from_string(f"S -> S S [{rare}] | 'a' [{1 - rare}]")
    parser, words = Parser(grammar), ["a"] * length
    one_tree = (length - 1) * math.log(rare) + length * math.log1p(-rare)
    expected = approx(one_tree + log_catalan(length - 1), abs=1e-8)
    assert parser.logprob(words) == expected
    assert parser.logprob_many([words] * 7 + [words[1:], [], ["b"]])[3] == expected
    assert parser.sample(words)[0].logprob == approx(one_tree, abs=1e-8)
    share = math.exp(log_catalan(9) + log_catalan(length - 10) - log_catalan(length - 1))
    assert parser.marginals(words)[5, 15, "S"] == approx(share, abs=1e-8)


def test_words_of_very_different_cost_equal_a_sum_in_logarithms():
    parser = Parser(
        Grammar.from_string("""
            S -> S S [0.01] | A S [1e-9] | 'a' [0.5] | B [1e-7]
            A -> A A [1e-4] | 'a' [0.3] | 'b' [0.2]
            B -> 'b' [0.1]
        """)
    )
    words = ["a"] * 70 + ["b"] * 60 + ["a", "b"] * 20
    size = len(words)
    s, a = np.full((2, size + 1, size + 1), -np.inf)
    for at, word in enumerate(words):
        s[at, at + 1], a[at, at + 1] = np.log([0.5, 0.3] if word == "a" else [1e-8, 0.2])
    for width in range(2, size + 1):
        for i, j in zip(range(size), range(width, size + 1), strict=False):
            lefts = np.logaddexp(s[i, :j] + math.log(0.01), a[i, :j] + math.log(1e-9))
            s[i, j] = np.logaddexp.reduce(lefts + s[:j, j])
            a[i, j] = np.logaddexp.reduce(a[i, :j] + a[:j, j]) + math.log(1e-4)
    assert s[0, size] < -800
    assert parser.logprob(words) == approx(s[0, size], abs=1e-8)


@pytest.mark.parametrize("ending", ["x", "y"])
def test_two_analyses_that_both_fall_far_behind_count_only_if_they_win(ending):
    grammar = Grammar.from_string("""
        S -> A 'm' A 'x' [0.5] | B 'm' B 'y' [0.25] | B 'm' B 'x' [0.25]
        A -> 'a' A [0.5] | 'a' [0.5]
        B -> 'a' B [0.000001] | 'a' [0.999999]
    """)
    words = [*"a" * 90, "m", *"a" * 90, ending]
    by_b = math.log(0.25 * 0.999999**2) + 178 * math.log(1e-6)
    expected = approx(181 * math.log(0.5) if ending == "x" else by_b, abs=1e-8)
    assert Parser(grammar).logprob(words) == expected
    assert Parser(grammar).marginals(words)[0, 90, "B"] == approx(float(ending == "y"))


def test_a_long_sentence_gives_its_rule_counts():
    grammar = Grammar.from_string("S -> S S [0.00001] | 'a' [0.99999]")
    learned = inside_outside(grammar, [["a"] * 100], 1).grammar
    assert [rule.prob for rule in learned.rules] == approx([99 / 199, 100 / 199])


@pytest.mark.parametrize("rare", [0.1, 1e-3, 1e-5, 1e-60])
def test_the_best_tree_is_found_however_close_and_however_unlikely(rare):
    # Rounding cannot tell the two analyses apart, and the lengths run past each range of weights.
    closer = rare * (1 + 1e-9)
    text = f"S -> A [0.5] | B [0.5]\nA -> 'a' A [{rare}] | 'b' [0.5]\n"
    parser = Parser(Grammar.from_string(f"{text}B -> 'a' B [{closer}] | 'b' [0.5]"))
    lengths = [*range(1, 70), 130]
    for length, best in zip(
        lengths, parser.parse_many([["a"] * n + ["b"] for n in lengths]), strict=True
    ):
        assert best.tree[0].label == "B"
        assert best.logprob == approx(math.log(0.25) + length * math.log(closer), abs=1e-9)


def test_the_best_of_very_many_nearly_equal_trees():
    rng, symbols = np.random.default_rng(0), "SABCDE"
    bodies = [f"{left} {right}" for left in symbols for right in symbols] + ["'a'", "'b'"]
    rules = (f"{lhs} -> {rhs} [{1 + 0.01 * rng.random()}]" for lhs in symbols for rhs in bodies)
    parser = Parser(Grammar.from_string("\n".join(rules), normalize=True))
    words = rng.choice(["a", "b"], 25).tolist()
    assert parser.parse(words).logprob == approx(parser.chart(words)[0, 25, "S"].logprob, abs=1e-9)


def test_a_list_goes_on_below_the_range_of_rounded_weights():
    parser = Parser(
        Grammar.from_string("S -> A [0.5] | B [0.5]\nA -> 'a' A [0.5] | 'a' [0.5]\n"
                            "B -> 'a' B [1e-300] | 'a' [1]")
    )  # fmt: skip
    _, second = parser.kbest(["a"] * 11, 3)
    assert second.logprob == approx(math.log(0.5) + 3000 * math.log(0.1))


UNDER_A_CAP = """
import resource
from functools import partial
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
from pcfgrs import Grammar, LimitError, Parser, dop
model = dop.Model.from_fragments({"(S (S ) (S ))": 0.4, "(S a)": 0.6})
small = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]"))
many = "\\n".join(f"A{n} -> A{n} A{n} [0.5] | 'a' [0.5]" for n in range(3000))
large = Parser(Grammar.from_string(many))
calls = [
    lambda: small.sample("a a a", 10**9),
    lambda: small.kbest(["a"] * 200, 10**9),
    *(partial(f, ["a"] * 900) for f in (large.parse, large.logprob, large.consensus, large.count)),
    lambda: model.parse(["a"] * 900, max_memory=10**12),
    lambda: small.parse("a, " * 10**7),
    lambda: large.chart(["a"] * 40, per_cell=None),
]
for number, call in enumerate(calls):
    try:
        call()
        print(number, "was not refused")
    except LimitError:
        pass
print(len(small.kbest("a a a a", 10**15)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_what_outgrows_memory_is_a_limit_error():
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("5\n", "")
