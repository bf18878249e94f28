"""Trees from the sparse left-to-right chart, against the search that prunes nothing."""

import pickle
from functools import cache

import pytest

from pcfgrs import Grammar, Parser, Treebank, evaluate


@cache
def gum(data):
    trees = Treebank.read(data / "gum" / "train").clean()[::6]
    held_out = [tree.leaves() for tree in Treebank.read(data / "gum" / "dev").clean()]
    return Grammar.from_treebank(trees, cycles=1), [it for it in held_out if 3 < len(it) < 12][:80]


def test_less_pruning_comes_closer_to_the_unpruned_trees(data):
    grammar, sentences = gum(data)
    exact = [parse.tree for parse in Parser(grammar, prune=0).parse_many(sentences)]

    def differences(prune):
        found = Parser(grammar, prune=prune).parse_many(sentences)
        return sum(parse.tree != tree for parse, tree in zip(found, exact, strict=True))

    assert differences(1e-9) == 0 and differences(None) <= 3 < differences(0.2)


def test_lists_and_consensus_trees_are_the_unpruned_ones(data):
    grammar, sentences = gum(data)
    exact, sparse = Parser(grammar, prune=0), Parser(grammar, prune=1e-9)
    assert sparse.consensus_many(sentences[:30]) == exact.consensus_many(sentences[:30])
    for sentence in sentences[:10]:
        assert [it.tree for it in sparse.kbest(sentence, 3)] == [
            it.tree for it in exact.kbest(sentence, 3)
        ]


def test_a_logprob_that_is_read_late_is_kept_by_copies():
    grammar = Grammar.english()
    first, second = Parser(grammar).parse_many(["The owl slept."] * 2)
    assert pickle.loads(pickle.dumps(first)) == second
    assert first.logprob == pytest.approx(grammar.logprob(first.tree), abs=1e-9)
    assert first.share is None


def test_a_result_does_not_depend_on_what_was_parsed_before():
    sentences = ["Time flies like an arrow", "Fruit flies like a banana, which rots.", "of of of"]
    grammar = Grammar.english()
    alone = [Parser(grammar).parse(sentence) for sentence in sentences]
    assert Parser(grammar).parse_many(sentences[::-1] * 2)[::-1] == alone * 2


@pytest.mark.parametrize("prune", [0.01, 0.1])
def test_heavy_pruning_keeps_the_brackets_that_are_certain(data, prune):
    gold = Treebank.read(data / "masc" / "dev").clean()[:60]
    parser, sentences = Parser(Grammar.english(), prune=prune), gold.sentences()
    best = evaluate(gold, parser.parse_many(sentences)).f1
    assert evaluate(gold, parser.consensus_many(sentences)).f1 > best - 3
