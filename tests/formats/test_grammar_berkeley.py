"""The Berkeley parser's text dump."""

import math
import pickle

import pytest

from pcfgrs import Grammar, GrammarError, IncrementalParser, Parser, PcfgrsWarning

# ROOT_0 -> VP_0 is the chain through S_1, as Berkeley adds it.
RULES = """\
S_0 -> NP_0 VP_0 0.75
S_0 -> @S_0 VP_0 0.25
@S_0 -> NP_1 NP_0 1.0
ROOT_0 -> ROOT_0 1.0
ROOT_0 -> S_0 0.8
ROOT_0 -> S_1 2.0E-1
ROOT_0 -> VP_0 0.2
S_0 -> S_0 1.0
S_1 -> S_1 1.0
S_1 -> VP_0 1.0
NP_0 -> NN_0 0.5
NP_0 -> NN_1 0.5
NP_1 -> NN_1 1.0
VP_0 -> VB_0 1.0
NN_0 -> NN_0 1.0
"""
LEXICON = """\
NN owls [0.6, 0.1]
NN UNK-LC-s [0.1, 0.1]
NN bats [0.2, 0.7]
NN UNK-CAPS [0.1, 0.1]
VB hoot [1.5]
VB UNK-LC [0.25]
VB UNK-INITC [0.25]
"""


# The same weights, with ordinary words in place of the classes.
WITHOUT_CLASSES = LEXICON.replace("UNK", "word")


def load(folder, lexicon, warning):
    (folder / "g.grammar").write_text(RULES)
    (folder / "g.lexicon").write_text(lexicon)
    with pytest.warns(PcfgrsWarning, match=f"4 self-loops and 1 shortcuts.*{warning}"):
        return Grammar.load(folder / "g.grammar", folder / "g.lexicon")


@pytest.fixture
def grammar(tmp_path):
    return load(tmp_path, WITHOUT_CLASSES, "no UNK classes")


@pytest.fixture
def with_classes(tmp_path):
    return load(tmp_path, LEXICON, "unknown word.*UNK class.*rare words borrow")


def test_substates_are_summed_and_hidden(grammar):
    expected = math.log(0.8 * 0.75 * (0.6 + 0.1) / 2 * 0.75)
    best = Parser(grammar).parse("owls hoot")
    assert str(best.tree) == "(ROOT (S (NP (NN owls)) (VP (VB hoot))))"
    assert (grammar.start, best.logprob) == ("ROOT", pytest.approx(expected))
    assert Parser(grammar).logprob("owls hoot") == pytest.approx(expected)
    assert len(Parser(grammar).parse("bats owls hoot").tree.children[0].children) == 3


def test_a_chain_counts_once_and_keeps_its_middle_node(grammar):
    best = Parser(grammar).parse("hoot")
    assert str(best.tree) == "(ROOT (S (VP (VB hoot))))"
    assert best.prob == pytest.approx(0.2 * 0.75)


def test_unknown_words_take_berkeleys_classes(with_classes):
    grammar = pickle.loads(pickle.dumps(with_classes))
    parser = Parser(grammar)
    assert parser.logprob("larks warble") == parser.logprob(["UNK-LC-s", "UNK-LC"]) > -10
    assert parser.logprob("owls warbling") == parser.logprob(["owls", "UNK-LC"])
    assert parser.logprob("Warble") == parser.logprob(["UNK-INITC"])
    assert parser.logprob("owls Jo hoot") == parser.logprob(["owls", "UNK-CAPS", "hoot"]) > -10
    assert math.isfinite(IncrementalParser(grammar).start().entropy)


def test_rare_words_and_classes_borrow_the_tags_of_the_classes(with_classes):
    best = Parser(with_classes).parse("hoot owls")
    assert str(best.tree) == "(ROOT (S (NP (NN hoot)) (VP (VB owls))))"
    assert best.logprob == pytest.approx(with_classes.logprob(best.tree))
    assert Parser(with_classes).parse("owls Jo").tree.pos()[1] == ("Jo", "VB")
    assert with_classes.report().totals["VB_0"] == pytest.approx(1)
    before = IncrementalParser(with_classes).start().advance("bats")
    assert dict(before.next_words())["owls"] == pytest.approx(
        2 ** -before.advance("owls").surprisal
    )


def test_a_word_borrows_by_its_count_and_a_common_word_borrows_nothing(tmp_path):
    nouns = {"once": 1, "lone": 1, "sole": 1, "tenfold": 10, "common": 487}
    lexicon = "".join(f"NN {word} [{n / 500}, {n / 500}]\n" for word, n in nouns.items())
    grammar = load(tmp_path, lexicon + "VB hoot [0.9]\nVB UNK-LC [0.1]\n", "rare words borrow")
    verbs = {rule.rhs[0]: rule.prob for rule in grammar.rules if rule.lhs == "VB_0"}
    lent = {word: prob / verbs["UNK-LC"] for word, prob in verbs.items() if word in nouns}
    # Berkeley's weight is 0.1 c / (c + 0.1) times that of an unknown word.
    rare = {word: 0.1 * n / (n + 0.1) for word, n in nouns.items() if n <= 100}
    assert lent == pytest.approx(rare)


@pytest.mark.parametrize(
    ("rules", "lexicon", "message"),
    [
        (RULES, None, "Berkeley grammar; name its lexicon"),
        (RULES + "S -> NP VP 1", LEXICON, r"g.grammar, line 16: expected a rule"),
        (RULES, LEXICON + "NN larks 0.5", r"g.lexicon, line 8: expected an entry"),
        (RULES, "NN larks [-2.5]", r"g.lexicon, line 1: .*logarithms"),
        (RULES, "", "no words"),
    ],
    ids=["alone", "rule", "entry", "logs", "empty"],
)
def test_faults(tmp_path, rules, lexicon, message):
    (tmp_path / "g.grammar").write_text(rules)
    (tmp_path / "g.lexicon").write_text(lexicon or "")
    with pytest.raises(GrammarError, match=message):
        Grammar.load(tmp_path / "g.grammar", None if lexicon is None else tmp_path / "g.lexicon")
