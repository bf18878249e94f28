"""The parser on grammars and sentences from CRAFT."""

import numpy as np
import pytest

from pcfgrs import Grammar, Parser, _core


@pytest.fixture(scope="module")
def sentences(data):
    lines = (data / "craft/dev500.txt").read_text(encoding="utf-8").rstrip("\n").split("\n")
    return [line.split(" ") for line in lines]


@pytest.fixture(scope="module", params=["h1v1", "h2v2"])
def case(request, data, reference):
    name = request.param
    grammar = Grammar.load(data / f"craft/{name}.rules", data / f"craft/{name}.lex")
    return grammar, np.loadtxt(reference / f"cky.dev500.{name}.tsv", skiprows=1)


@pytest.mark.parametrize("instructions", _core.instruction_sets())
def test_reference_values(case, sentences, instructions, monkeypatch):
    monkeypatch.setenv("PCFGRS_SIMD", instructions)
    parser, expected = Parser(case[0]), case[1]
    best = parser.parse_many(sentences)
    assert [parse.tree.leaves() for parse in best] == sentences
    np.testing.assert_allclose([p.logprob for p in best], expected[:, 0], rtol=0, atol=1e-8)
    np.testing.assert_allclose(parser.logprob_many(sentences), expected[:, 1], rtol=0, atol=1e-8)
    for sentence, parse, (_, total) in zip(sentences[:40], best, expected, strict=False):
        assert parser.parse(sentence) == parse
        assert parser.kbest(sentence, 3)[0].tree == parse.tree
        assert parser.grammar.logprob(parse.tree) == pytest.approx(parse.logprob, abs=1e-8)
        assert parser.logprob(sentence) == pytest.approx(total, abs=1e-8)


def test_threads_change_nothing(case, sentences):
    one, three = (Parser(case[0], threads=threads) for threads in (1, 3))
    assert one.parse_many(sentences[:100]) == three.parse_many(sentences[:100])
    assert (one.logprob_many(sentences[:100]) == three.logprob_many(sentences[:100])).all()
