"""Normal forms, the probability of a tree, random grammars and the report."""

import itertools
import math

import pytest
from hypothesis import given, settings

from oracles import oracle
from pcfgrs import Grammar, GrammarError, InputError, LimitError, Parser, Tree, Treebank
from pcfgrs.grammar.rules import Word

grammars = oracle.rule_sets(cycles=True).map(oracle.grammar_of)


def language(grammar, sentences=None):
    """The probability of each short sentence that has any, by brute force."""
    swap = {grammar.start: "S", "S": grammar.start}
    rules = {
        (swap.get(lhs, lhs), tuple(swap.get(item, item) for item in rhs)): prob
        for lhs, rhs, prob in grammar.rules
    }
    found = {"".join(s): oracle.probability(rules, s) for s in sentences or oracle.all_sentences(3)}
    return {sentence: prob for sentence, prob in found.items() if prob > 0}


def product_of_rules(grammar, tree):
    weights = {(lhs, rhs): prob for lhs, rhs, prob in grammar.rules}
    return math.prod(weights[oracle.rule_of(node)] for node in tree.subtrees())


@settings(max_examples=40)
@given(grammars)
def test_chomsky_normal_form_keeps_every_sentences_probability(grammar):
    normal = grammar.to_cnf()
    assert language(normal) == pytest.approx(language(grammar), rel=1e-9)
    for lhs, rhs, prob in normal.rules:
        assert 0 < prob <= 1
        kinds = [isinstance(item, Word) for item in rhs]
        assert kinds in ([True], [False, False]) or (not kinds and lhs == normal.start)
    if any(not rule.rhs for rule in normal.rules):
        assert normal.start not in grammar.nonterminals
        assert all(normal.start not in rule.rhs for rule in normal.rules)
    report = normal.report()
    assert not report.unreachable + report.unproductive + report.undefined
    assert list(report.totals.values()) == pytest.approx([1] * len(report.totals))


@settings(max_examples=40)
@given(grammars)
def test_unique_normal_form_keeps_every_trees_probability(grammar):
    normal = grammar.to_unf()
    with_words = [rule for rule in normal.rules if any(isinstance(x, Word) for x in rule.rhs)]
    assert sorted(rule.rhs for rule in with_words) == sorted((word,) for word in grammar.words)
    for tree in grammar.conditioned().sample(5, max_length=12):
        expected = product_of_rules(grammar, tree)
        assert [grammar.prob(tree), normal.prob(tree)] == pytest.approx([expected] * 2, rel=1e-9)


def test_normal_form_keeps_weights_and_the_users_symbols():
    text = "S -> A B C [0.25] | A B D [0.75]\nA -> a\nB -> b\nC -> c\nD -> d"
    normal = Grammar.from_string(text).to_cnf()
    assert language(normal, ["abc", "abd", "ab"]) == {"abc": 0.25, "abd": 0.75}
    assert normal.prob("(S (A a) (B b) (C c))") == 0.25
    assert str(Parser(normal).parse("a b d").tree) == "(S (A a) (B b) (D d))"
    assert set(map(str, normal.sample(50))) == {"(S (A a) (B b) (C c))", "(S (A a) (B b) (D d))"}


def test_normal_form_of_a_partial_grammar_and_of_none():
    partial = Grammar.from_string("S -> A 'b' [0.5] | B [0.1]\nA -> [0.2] | A [0.5] | 'a' [0.1]")
    assert language(partial.to_cnf()) == pytest.approx({"b": 0.2, "ab": 0.1})
    with pytest.raises(GrammarError, match="derives no sentence"):
        Grammar.from_string("S -> S a").to_cnf()


def test_helpers_never_take_a_name_of_the_users():
    grammar = Grammar.from_string("S -> 'a' WORD|<a>\nWORD|<a> -> 'b'")
    assert language(grammar.to_cnf()) == language(grammar.to_unf()) == {"ab": 1}


def test_a_very_long_rule():
    grammar = Grammar([("S", [Word(f"w{n % 3}") for n in range(600)], 0.5)])
    assert grammar.to_cnf().prob(Tree("S", grammar.rules[0].rhs)) == 0.5


def test_the_probability_of_a_tree_is_the_product_of_its_rules():
    grammar = Grammar.from_string("""
        S -> NP VP [0.8]
        NP -> Det N [0.4] | Mary [0.5]
        VP -> V NP [0.3]
        Det -> the [0.5]
        N -> cat [0.6]
        V -> saw [0.6]
    """)
    tree = Tree.from_string("(S (NP (Det the) (N cat)) (VP (V saw) (NP Mary)))")
    assert grammar.prob(tree) == pytest.approx(0.00864)
    assert grammar.prob(f"( {tree} )") == pytest.approx(0.00864)
    assert grammar.prob("(NP Mary)", start="NP") == pytest.approx(0.5)
    for impossible in [
        "(NP Mary)",
        "(S (NP Mary))",
        "(S (NP Sue) (VP (V saw) (NP Mary)))",
        "(X y)",
    ]:
        assert grammar.logprob(impossible) == -math.inf


def test_an_outer_bracket_may_be_missing_or_named_otherwise():
    grammar = Grammar.from_string("ROOT -> S [0.5]\nS -> a")
    assert {grammar.prob(t) for t in ["(ROOT (S a))", "(TOP (S a))", "((S a))", "(S a)"]} == {0.5}


def test_a_deep_tree_does_not_underflow():
    grammar = Grammar.from_string("S -> a S [0.001] | a [0.999]")
    tree = Tree.from_string("(S a " * 5000 + ")" * 5000)
    assert grammar.logprob(tree) == pytest.approx(4999 * math.log(0.001) + math.log(0.999))


def test_hidden_symbols_are_summed_over(tmp_path):
    (tmp_path / "g.pcfg").write_text("""
        S -> A S|<r> [0.5] | S|<l> A [0.3] | S|<u> [0.2]
        S|<r> -> A A
        S|<l> -> A^<x> A [0.5] | A A [0.5]
        S|<u> -> S|<l> S|<w>
        S|<w> -> A
        A -> 'a' [0.5]
        A^<x> -> 'a' [0.1]
    """)
    grammar = Grammar.load(tmp_path / "g.pcfg", decode=True)
    left = 0.5 * 0.1 * 0.5 + 0.5 * 0.25
    assert grammar.prob("(S (A a) (A a) (A a))") == pytest.approx(0.5 * 0.125 + 0.5 * left * 0.5)


def test_binarized_grammars_score_the_plain_trees(data):
    craft = data / "craft"
    files = craft / "h1v1.rules", craft / "h1v1.lex"
    plain, decoded = Grammar.load(*files), Grammar.load(*files, decode=True)
    with open(craft / "train.h1v1.mrg", encoding="utf-8") as lines:
        bank = Treebank(itertools.islice(lines, 200))
    known = set(plain.words)
    bank = bank.map_words(lambda word: word if word in known else "UNK")
    for binary, tree in zip(bank, bank.unbinarize(decode=True), strict=True):
        assert decoded.logprob(tree) == pytest.approx(plain.logprob(binary))
        assert decoded.logprob(tree) > -math.inf


@pytest.mark.parametrize(
    "sentence", ["The owls in the barn didn't zorble.", "of of ) the (", "Quickly, 12 glimmed!"]
)
def test_a_parse_scores_as_the_parser_says(sentence):
    grammar = Grammar.english()
    for parse in Parser(grammar).kbest(sentence, 5):
        assert grammar.logprob(parse.tree) == pytest.approx(parse.logprob, abs=1e-9)


@pytest.mark.parametrize(("nonterminals", "preterminals"), [(1, 1), (6, 1), (3, 5)])
def test_a_random_grammar_is_dense_and_proper(nonterminals, preterminals):
    grammar = Grammar.random({"a", "b"}, nonterminals, preterminals, seed=3)
    symbols = nonterminals + preterminals
    assert len(grammar.rules) == symbols + nonterminals * symbols**2 + preterminals * 2
    assert all(rule.prob > 0 for rule in grammar.rules)
    assert list(grammar.report().totals.values()) == pytest.approx([1] * (symbols + 1))
    assert grammar.spectral_radius() < 1
    assert grammar == Grammar.random([["b", "a"], ["a"]], nonterminals, preterminals, seed=3)
    assert grammar != Grammar.random(["a", "b"], nonterminals, preterminals, seed=4)


def test_random_refuses_bad_sizes():
    with pytest.raises(LimitError):
        Grammar.random(["a"], 10**6, 10**6)
    for arguments in [([],), ("ab",), ([1],), (["a"], 0), (["a"], 1, 1, -1)]:
        with pytest.raises(InputError):
            Grammar.random(*arguments)


def test_the_report():
    report = Grammar.from_string("""
        S -> A 'x' [0.5] | Loop [0.25] | Missing [0.25]
        A -> [0.5] | 'a' [0.3]
        Loop -> Loop 'y'
        Island -> 'z'
    """).report()
    assert (report.rules, report.nonterminals, report.words) == (7, 5, 4)
    assert report.undefined == ("Missing",)
    assert report.unproductive == ("Loop",)
    assert report.unreachable == ("Island",)
    assert report.nullable == ("A",)
    assert report.off_totals == {"A": 0.8}
    assert report.finite_mass == pytest.approx(0.4)
