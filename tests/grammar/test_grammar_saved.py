"""Saved grammars of each format version, and the features that older ones only spell."""

import pytest

from conftest import ROOT
from pcfgrs import Grammar, GrammarError, Parser, Treebank

TREES = [
    "(ROOT (S (NP (DT the) (NN owl)) (VP (VBD slept))))",
    "(ROOT (S (NP (PRP we)) (, ,) (VP (VBD fed) (NP (DT the) (NN owl)))))",
    "(ROOT (S (NP (DT the) (NNS owls)) (VP (VBD were) (VP (VBN fed)))))",
]
TRAINED = {
    "features": lambda: Grammar.from_treebank(Treebank(TREES), features="english"),
    "frames": lambda: Grammar.from_treebank(Treebank(TREES), 1, 1, verb_frames=True),
}


def load(version):
    return Grammar.load(ROOT / f"tests/saved/grammar-{version}.pcfgrs")


@pytest.mark.parametrize("version", ["2-features", "3"])
def test_a_grammar_with_features_opens(version):
    grammar = load(version)
    assert Parser(grammar).logprob("the owl slept") == pytest.approx(-4.465495023707392)
    frames = {"NP": 0.46045277, "passive NP": 0.43410978, "none": 0.10543745}
    assert grammar.frames("fed") == pytest.approx(frames)


@pytest.mark.parametrize("kind", TRAINED)
def test_version_2_gets_the_table_of_features_that_training_makes(kind):
    # Training has gained features since, so for those a file of version 3 stands in.
    converted, trained = load(f"2-{kind}"), load("3") if kind == "features" else TRAINED[kind]()
    assert converted.frames("fed") == pytest.approx(trained.frames("fed"))
    # The table is the last thing in a file before its checksum.
    old, new = (grammar._core.to_bytes()[:-4] for grammar in (converted, trained))
    assert old[old.index(b"\x05frame") :] == new[new.index(b"\x05frame") :]


def test_version_2_keeps_berkeleys_classes():
    parser = Parser(load("2-berkeley"))
    assert parser.logprob("larks warble") == pytest.approx(-5.075173815233827)
    assert parser.logprob("larks warble") == parser.logprob(["UNK-LC-s", "UNK-LC"])


@pytest.mark.filterwarnings("ignore:text keeps the rules")
@pytest.mark.parametrize("kind", TRAINED)
def test_features_are_read_from_text_only_on_request(kind, tmp_path):
    grammar, path = TRAINED[kind](), tmp_path / "g.pcfg"
    grammar.save(path)
    assert Grammar.load(path, decode=True).frames("fed") == pytest.approx(grammar.frames("fed"))
    with pytest.raises(GrammarError, match="no verb frames"):
        Grammar.load(path).frames("fed")
