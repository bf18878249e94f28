"""The built-in grammars' teacher, with a stand-in for RoBERTa. It needs the group `teacher`."""

import importlib
import re
import zlib
from itertools import product

import numpy as np
import pytest

from conftest import ROOT
from pcfgrs import Tree, Treebank

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

CLAUSE = "(ROOT (S (NP-SBJ (DT the) (NN {})) (VP (VBD saw) (NP (NNS {}))) (. .)))"
RELATIVE = "(ROOT (NP (NP (NNS {})) (SBAR (WHNP (WP who)) (S (NP-SBJ (PRP we)) {}))))"
WITH_TRACE = "(VP (VBD saw) (NP (-NONE- *T*-1)))"


@pytest.fixture
def teacher(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "grammars" / "english")
    return importlib.import_module("teacher")


@pytest.mark.parametrize("length", range(2, 8))
def test_the_splits_make_the_best_of_all_binary_trees(teacher, length):
    numbers = teacher.spans(length)
    gains = np.random.default_rng(length).random((5, len(numbers)))

    def trees(start, end):
        if end - start == 1:
            yield [numbers[start, end]]
        for split in range(start + 1, end):
            for left, right in product(trees(start, split), trees(split, end)):
                yield [numbers[start, end], *left, *right]

    def chosen(splits, start, end):
        split = start + splits[at := numbers[start, end]]
        if end - start == 1:
            return [at]
        return [at, *chosen(splits, start, split), *chosen(splits, split, end)]

    for own, splits in zip(gains, teacher.best_splits(gains, length), strict=True):
        assert chosen(splits, 0, length) == max(trees(0, length), key=lambda it: own[it].sum())


def test_it_learns_phrases_functions_and_gaps_and_keeps_them(teacher, monkeypatch, tmp_path):
    class RandomVectors:
        width = 32

        def __call__(self, sentences):
            seeds = [[zlib.crc32(it.encode()) for it in ("^", *words, "$")] for words in sentences]
            rows = [[np.random.default_rng(it).normal(size=32) for it in row] for row in seeds]
            return torch.tensor(np.array(rows)).to(teacher.PRECISION)

    monkeypatch.setattr(teacher, "Encoder", RandomVectors)
    plurals = ["owls", "bats", "moths"]
    unseen, *clauses = (CLAUSE.format(*it) for it in product(["owl", "bat", "moth"], plurals))
    bank = Treebank([*clauses, *(RELATIVE.format(noun, WITH_TRACE) for noun in plurals)])
    teacher.Teacher.train([bank], seed=0, epochs=80).save(tmp_path / "teacher")

    sentences = [Tree.from_string(unseen).leaves(), ["owls", "who", "we", "saw"]]
    (clause, doubt), (relative, _) = teacher.Teacher.load(tmp_path / "teacher").parse(sentences)
    assert str(clause) == unseen and doubt < 0.5
    likely = re.sub(r"GAP(9\d|100)", "GAP", str(relative))
    assert likely == RELATIVE.format("owls", "(VP-GAP (VBD saw))")
