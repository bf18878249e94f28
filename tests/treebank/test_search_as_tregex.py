"""Heads, regular expressions and bound nodes. The expected values are those that Tregex gives."""

import pytest

from pcfgrs import LimitError, Tree, Treebank

WORDS = ["a", "B", "é", "ab", "aa", "1", "٣", "$", "+", "?", "€", "—", "a.b", "a-b", "NP", "NP-1"]
TREE = "(S (W (B b1) (B b2)) (X (B b3) (B b4) (A a) (B b5) (B b6)) (Y (B b7) (B b8)) (Z (B b9)))"


@pytest.mark.parametrize(
    ("expression", "found"),
    [
        (r"^\p{Punct}+$", "$ + ?"),
        (r"(?U)^\p{Punct}+$", "? —"),
        (r"^\p{IsPunctuation}$", "? —"),
        (r"^[\p{Punct}&&[^$]]$", "+ ?"),
        (r"^\p{Lower}$", "a"),
        (r"^\p{javaLowerCase}$", "a é"),
        (r"^\P{ASCII}", "é ٣ € —"),
        (r"^\d", "1"),
        (r"(?U)^\d", "1 ٣"),
        (r"^\w$", "a B 1"),
        (r"^a[\w-.]b", "a.b a-b"),
        (r"^[+--]", "+"),
        (r"\Qa.\E", "a.b"),
        (r"\044|\u20ac", "$ €"),
        (r"^NP(?!-)", "NP"),
        (r"(?<=a|a-)b", "ab a-b"),
        (r"(?<![a.-])b", ""),
        (r"(.)\1", "aa"),
        (r"^a*+a", ""),
        (r"(?iu)^É", "é"),
    ],
)
def test_regular_expressions_are_javas(expression, found):
    bank = Treebank([Tree("X", WORDS)])
    assert [match.node for match in bank.search(f"/{expression}/ > X")] == found.split()


def test_an_expression_that_backtracks_without_end_is_refused():
    bank = Treebank([Tree("X", ["a" * 60])])
    assert not bank.search("/^(a+)+b/")
    with pytest.raises(LimitError, match="ways to match"):
        bank.search(r"/^(a|aa)+\1(?=b)/")


@pytest.mark.parametrize(
    ("relation", "order"),
    [
        ("$++", "65"),
        ("$..", "65"),
        ("$--", "34"),
        ("$,,", "34"),
        ("$", "3456"),
        ("..", "78956"),
        (",,", "1243"),
        (".+(B)", "98765"),
        (":", "123456789"),
    ],
)
def test_a_name_binds_the_node_that_tregex_tries_first(relation, order):
    bank, pattern = Treebank([TREE]), f"A {relation} B=x"
    found = bank.search(pattern, all_bindings=True)
    assert "".join(match["x"][0][1] for match in found) == order
    assert bank.search(pattern)[0]["x"] == found[0]["x"]


@pytest.mark.parametrize(
    ("text", "in_pattern", "heard"),
    [
        ("(SBAR (WHNP (-NONE- 0)) (S (NP a) (VP b)))", "WHNP", "S"),
        ("(FRAG (NP (NN owls)) (. .))", ".", "NP"),
        ("(NX (JJ old) (NN owl))", "JJ", "NN"),
        ("(PP (PP (IN in)) (ADVP (RB too)))", "ADVP", "PP"),
        ("(NP (NN a) (, ,) (CC and) (NNS b))", "NNS", "NN"),
        ("(NP (NN a) (CC and) (NNS b))", "NN", "NN"),
    ],
)
def test_patterns_have_tregexs_heads_and_trees_a_head_that_is_heard(text, in_pattern, heard):
    bank = Treebank([text])
    assert bank.search("_ROOT_ <# __=head")[0]["head"].label == in_pattern
    assert bank[0].head_child().label == heard
