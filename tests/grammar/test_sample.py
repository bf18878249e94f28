"""Sampling."""

from collections import Counter

import pytest

from pcfgrs import Grammar, GrammarError, InputError, LimitError, PcfgrsWarning

BRANCHING = Grammar.from_string("S -> S S [0.4] | a [0.6]")


def test_trees_come_as_often_as_their_probability():
    grammar = Grammar.from_string(
        "S -> A b A [0.7] | S [0.2] | [0.1] | c [0]\nA -> a [0.4] | [0.6]"
    )
    n = 20_000
    counts = Counter(grammar.sample(n))
    assert "(S (A a) b (A ))" in map(str, counts)
    for tree, count in counts.items():
        p = grammar.prob(tree)
        assert abs(count - n * p) < 4 * (n * p) ** 0.5 + 2
    assert sum(map(grammar.prob, counts)) > 0.999


def test_the_seed_alone_decides():
    trees = BRANCHING.sample(9000, seed=5, threads=1)
    assert BRANCHING.sample(9000, seed=5, threads=3) == trees
    assert BRANCHING.sample(300, seed=5) == trees[:300]
    assert BRANCHING.sample(300, seed=6) not in (trees[:300], trees[1:301])
    assert sum(len(tree.leaves()) for tree in trees) / 9000 == pytest.approx(3, abs=0.25)


def test_a_maximum_length_conditions_the_distribution():
    lengths = Counter(len(tree.leaves()) for tree in BRANCHING.sample(5000, max_length=2))
    assert set(lengths) == {1, 2}
    assert lengths[1] / 5000 == pytest.approx(0.6 / (0.6 + 0.4 * 0.36), abs=0.02)


def test_endless_trees_are_refused_with_their_mass():
    grammar = Grammar.from_string("S -> S S [0.6] | 'a' [0.4]")
    with pytest.raises(GrammarError, match=r"0\.666667.*conditioned\(\)"):
        grammar.sample(1)
    assert len(grammar.conditioned().sample(10)) == 10


def test_a_partial_grammar_is_refused():
    with pytest.raises(GrammarError, match=r"normalize\(\)"):
        Grammar.from_string("S -> a [0.5]").sample(1)


def doubling(levels):
    return "".join(f"D{n} -> D{n + 1} D{n + 1}\n" for n in range(levels)) + f"D{levels} -> a"


def test_the_bound_is_announced():
    grammar = Grammar.from_string("S -> b | D0\n" + doubling(25))
    with pytest.warns(PcfgrsWarning, match="bounded at 1,000,000"):
        assert set(map(str, grammar.sample(8))) == {"(S b)"}


def test_a_hopeless_search_ends():
    with pytest.raises(LimitError, match="too large"):
        Grammar.from_string(doubling(25)).sample(1)
    with pytest.raises(LimitError, match="at most 1 words"):
        Grammar.from_string("S -> a a").sample(1, max_length=1)


@pytest.mark.parametrize("options", [{"n": -1}, {"n": 1.5}, {"seed": -1}, {"max_length": "3"}])
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        BRANCHING.sample(**options)


def test_the_command_writes_a_line_for_each_sentence(cli):
    text = "S -> a S | ε"
    lines = cli("sample", "-g", "-", "-n", 20, "--seed", 2, stdin=text).stdout.split("\n")[:-1]
    assert lines == [" ".join(t.leaves()) for t in Grammar.from_string(text).sample(20, seed=2)]
