"""Grenander's entropy and its relatives."""

import math
import random

import numpy as np
import pytest
from hypothesis import assume, given

from oracles.oracle import WORDS, grammar_of, rule_sets
from oracles.prefix_oracle import intersected, reachable
from pcfgrs import Grammar, GrammarError, InputError
from pcfgrs.entropy import shannon_entropy


def grammar(text):
    return Grammar.from_string(text.replace(";", "\n"))


@given(rule_sets(cycles=True))
def test_random_grammars(rules):
    g = grammar_of(rules)
    symbols = reachable(rules)
    offspring, words = np.zeros((len(symbols), len(symbols))), np.zeros(len(symbols))
    for (lhs, rhs), p in rules.items():
        if lhs in symbols:
            offspring[symbols.index(lhs)] += [p * rhs.count(symbol) for symbol in symbols]
            words[symbols.index(lhs)] += p * sum(item in WORDS for item in rhs)
    radius = max(abs(np.linalg.eigvals(offspring)))
    assert g.spectral_radius() == pytest.approx(radius, abs=1e-6)
    assume(radius < 0.9)
    parts = g.entropy_parts()
    assert parts.entropy == pytest.approx(intersected(rules, [], whole=False)[1], abs=1e-9)
    assert parts.choice == pytest.approx(
        shannon_entropy(p for r, p in rules.items() if r[0] == "S")
    )
    assert parts.choice + parts.children == pytest.approx(parts.entropy)
    length = np.linalg.solve(np.eye(len(symbols)) - offspring, words)[0]
    assert g.expected_length() == pytest.approx(length)
    assert g.finite_mass() == 1


def test_a_supercritical_grammar_is_an_error_until_conditioned():
    g = grammar("S -> S S [0.6] | 'a' [0.4]")
    assert g.finite_mass() == pytest.approx(2 / 3, abs=1e-14)
    assert g.spectral_radius() == pytest.approx(1.2)
    for measure in (g.entropy, g.expected_length):
        with pytest.raises(GrammarError, match=r"0\.666667.*conditioned\(\)"):
            measure()
    for proper in (g.conditioned(), grammar("S -> S S [0.4] | 'a' [0.6]")):
        assert [rule.prob for rule in proper.rules] == pytest.approx([0.4, 0.6])
        assert proper.expected_length() == pytest.approx(3)
        assert proper.entropy() == pytest.approx(4.854752972, abs=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "S -> S S [0.5] | 'a' [0.5]",
        "S -> S S S [1/3] | 'a' [2/3]",
        "S -> A A [0.7] | 'a' [0.3]; A -> S [5/7] | 'b' [2/7]",
        "S -> S S [0.5] | A [0.5]; A -> A A [0.5] | B [0.5]; B -> B B [0.5] | 'b' [0.5]",
    ],
)
def test_a_critical_grammar_has_infinite_entropy(text):
    g = grammar(text)
    assert g.finite_mass() == 1
    assert g.spectral_radius() == pytest.approx(1, abs=1e-12)
    assert g.entropy() == g.expected_length() == g.conditioned().entropy() == math.inf


def test_a_nearly_critical_grammar_does_not():
    assert grammar("S -> S S [0.4999999] | 'a' [0.5000001]").entropy() == pytest.approx(5e6)


def test_symbols_below_a_critical_one_are_finite():
    g = grammar("S -> S S [0.5] | A [0.5]; A -> 'a' [0.5] | 'b' [0.5]")
    assert g.entropy("A") == 1


def test_a_double_root_other_than_one():
    g = grammar("S -> S S [0.51] | 'a' [25/51]")
    assert g.finite_mass() == pytest.approx(50 / 51, abs=1e-9)
    assert g.conditioned().entropy() == math.inf


def test_mass_that_diverges():
    with pytest.raises(GrammarError, match=r"of S add up to infinity.*normalize\(\)"):
        grammar("S -> S S [0.505] | 'a' [0.505]").finite_mass()


def test_normalizing_and_conditioning_differ():
    g = grammar("S -> A [0.5] | 'b' [0.5]; A -> 'a' [0.5]")
    with pytest.raises(GrammarError, match=r"A total 0\.5"):
        g.entropy()
    assert g.normalize().entropy() == 1
    assert g.conditioned().entropy() == pytest.approx(shannon_entropy([1 / 3, 2 / 3]))


def test_symbols_without_finite_trees():
    g = grammar("S -> A [0.5] | 'b' [0.5]; A -> A 'a' [1]")
    with pytest.raises(GrammarError, match=r"0\.5.*conditioned\(\)"):
        g.entropy()
    assert g.conditioned().entropy() == 0
    with pytest.raises(GrammarError, match="no finite trees"):
        g.entropy("A")
    with pytest.raises(InputError, match="no nonterminal"):
        g.entropy("NP")


def test_a_split_label_names_its_symbols():
    with pytest.raises(InputError, match=r"splits that label.*NP\^"):
        Grammar.english().entropy("NP")


@pytest.mark.parametrize("branching", [0.2, 0.4999, 0.5, 0.6])
@pytest.mark.parametrize("shape", ["ring", "tangle"])
def test_large_components_behave_like_one_symbol(shape, branching):
    size, pick = 400, random.Random(0).randrange
    pairs = [(at - 1, at + 1) if shape == "ring" else (pick(size), at + 1) for at in range(size)]
    g = grammar(
        ";".join(
            f"X{at} -> X{left % size} X{right % size} [{branching}] | 'a' [{1 - branching}]"
            for at, (left, right) in enumerate(pairs)
        )
    )
    assert g.spectral_radius() == pytest.approx(2 * branching)
    assert g.finite_mass() == pytest.approx(min(1, 1 / branching - 1), abs=1e-12)
    slack = abs(1 - 2 * branching)
    expected = shannon_entropy([branching, 1 - branching]) / slack if slack else math.inf
    assert g.conditioned().entropy() == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("loop", [0.5, 0.85, 0.95])
def test_the_radius_is_the_largest_of_any_component(loop):
    # X and Y hardly reach each other, so their two eigenvalues are close.
    pair = "X -> X 'a' [0.85] | Y [0.001] | 'a' [0.149];Y -> Y 'a' [0.848] | X [0.002] | 'a' [0.15]"
    g = grammar(f"S -> S 'a' [{loop}] | X [{1 - loop}];{pair}")
    of_pair = max(np.linalg.eigvals([[0.85, 0.001], [0.002, 0.848]]))
    assert g.spectral_radius() == pytest.approx(max(loop, of_pair), abs=1e-12)


def test_a_periodic_matrix_and_a_deep_chain():
    ring = ";".join(f"X{at} -> X{(at + 1) % 200} 'a' [1]" for at in range(1, 200))
    g = grammar(f"X0 -> X1 [0.5] | 'a' [0.5];{ring}")
    assert g.spectral_radius() == pytest.approx(0.5 ** (1 / 200), abs=1e-12)
    chain = ";".join(f"X{at} -> X{at + 1} 'a' [1]" for at in range(30_000))
    assert grammar(f"{chain}; X30000 -> 'a' [1]").expected_length() == 30_001


def test_shannon_entropy():
    assert shannon_entropy([0.5, 0.5, 0]) == 1
    assert shannon_entropy(np.full(10, 0.1), base=10) == pytest.approx(1)
    assert shannon_entropy({"a": 3, "b": 3}, base=math.e, normalize=True) == pytest.approx(0.693147)
    assert str(shannon_entropy([1])) == "0.0"
    for bad in ([], [0.5], [2, -1], [math.nan], "ab", 1):
        with pytest.raises(InputError):
            shannon_entropy(bad)
    with pytest.raises(InputError, match="base"):
        shannon_entropy([1], base=1)


def test_command(cli, tmp_path):
    (tmp_path / "g.pcfg").write_text("S -> S S [0.6] | A [0.4]\nA -> 'a' [0.5] | 'b' [0.5]\n")
    assert "conditioned" in cli("entropy", "-g", "g.pcfg", status=1).stderr
    done = cli("entropy", "-g", "g.pcfg", "--conditioned")
    header, *rows = (line.split("\t") for line in done.stdout.splitlines())
    assert header == ["symbol", "entropy", "choice", "children", "expected_length"]
    assert [row[0] for row in rows] == ["S", "A"]
    assert float(rows[0][1]) == pytest.approx(4.854752972 + 3)
    assert "spectral radius 0.8" in done.stderr
    assert cli("entropy", "-g", "g.pcfg", "A").stdout.splitlines()[1] == "A\t1.0\t1.0\t0.0\t1.0"
