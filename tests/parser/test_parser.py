"""The parser on worked examples, awkward grammars and bad input."""

import math
import multiprocessing
import pickle

import pytest
from pytest import approx

from pcfgrs import Grammar, InputError, LimitError, NoParseError, Parser, Tree, Treebank
from pcfgrs.errors import PcfgrsWarning


def parser_of(text, **options):
    return Parser(Grammar.from_string(text.replace(";", "\n")), **options)


@pytest.fixture(scope="module")
def catalan():
    return parser_of("S -> S S [0.4] | 'a' [0.6]")


def test_a_textbook_grammar_gives_the_textbook_number():
    parser = parser_of(
        "S → NP VP [0.9]; NP → Det N [0.5]; VP → V NP [0.6];"
        "Det → the [0.8]; N → cat [0.7]; V → chased [0.9]"
    )
    best = parser.parse("the cat chased the cat")
    assert best.prob == approx(0.0381024)
    assert best.log2prob == approx(math.log2(0.0381024))
    assert str(best.tree) == "(S (NP (Det the) (N cat)) (VP (V chased) (NP (Det the) (N cat))))"


def test_thirty_words_with_every_bracketing(catalan):
    words = ["a"] * 30
    assert catalan.parse(words).logprob == approx(-41.897199937330, abs=1e-10)
    assert catalan.logprob(words) == approx(-7.356183835785, abs=1e-10)
    assert catalan.count(words) == 1_002_242_216_651_368
    assert catalan.count(["a"] * 101) == math.comb(200, 100) // 101


def test_a_unary_cycle():
    parser = parser_of("S -> A [0.5] | 'x' [0.5]; A -> S [0.5] | 'y' [0.5]")
    assert math.exp(parser.logprob("x")) == approx(2 / 3)
    assert parser.count("x") == math.inf
    assert [parse.prob for parse in parser.kbest("x", 3)] == approx([1 / 2, 1 / 8, 1 / 32])


def test_failures_say_why_and_do_not_end_a_batch():
    parser = Parser(Grammar.mle(Treebank([Tree.from_string("(S (N owls) (V hoot))")])))
    with pytest.raises(NoParseError, match="unknown word 'bats' at 0"):
        parser.parse("bats hoot")
    with pytest.raises(NoParseError, match="no derivation"):
        parser.parse("hoot owls")
    batch = ["bats hoot", "hoot owls", "", "owls hoot"]
    assert [best and best.prob for best in parser.parse_many(iter(batch))] == [None, None, None, 1]
    assert parser.logprob_many(batch).tolist() == [-math.inf] * 3 + [0]
    assert [(parser.count(s), parser.kbest(s, 2)) for s in batch[:3]] == [(0, [])] * 3
    assert parser.parse_many([]) == [] and parser.logprob_many([]).shape == (0,)
    assert len(parser.parse_many("owls hoot")) == 1


def test_tiny_word_probabilities_do_not_change_the_tree():
    parser = parser_of(
        "S -> A [0.5] | B [0.5]; A -> W A [0.1] | W [0.9]; B -> W B [0.9] | W [0.1];"
        "W -> 'a' [0.0000000001] | 'z' [0.9999999999]"
    )
    best = parser.parse(["a"] * 40)
    assert best.tree.children[0].label == "B"
    assert best.logprob == approx(-928.138829581828, abs=1e-9)
    assert "e-404" in str(best)


@pytest.mark.parametrize("rare", [1e-3, 1e-30, 1e-300])
@pytest.mark.parametrize("length", [5, 100, 107, 110, 120, 999])
@pytest.mark.parametrize("step", ["'a' {}", "{} 'a'"])
def test_an_analysis_that_falls_far_behind_and_then_wins(rare, length, step):
    parser = parser_of(
        f"S -> A 'x' [0.5] | B 'y' [0.5]; A -> {step.format('A')} [0.9] | 'a' [0.1];"
        f"B -> {step.format('B')} [{rare}] | 'a' [{1 - rare}]"
    )
    words = ["a"] * length + ["y"]
    expected = approx(math.log(0.5 * (1 - rare)) + (length - 1) * math.log(rare), abs=1e-8)
    assert parser.parse(words).logprob == parser.kbest(words, 2)[0].logprob == expected
    assert parser.logprob(words) == expected
    if length < 200:
        assert parser.logprob_many([words] * 9)[4] == expected
        assert parser.marginals(words)[0, length, "B"] == approx(1)
        assert parser.sample(words)[0].logprob == expected


@pytest.mark.parametrize("winner", "AB")
def test_a_near_tie_is_settled_exactly(winner):
    a, b = (0.5 + 1e-10, 0.5 - 1e-10)[:: 1 if winner == "A" else -1]
    parser = parser_of(f"S -> A [{a}] | B [{b}]; A -> 'a' A | 'a'; B -> 'a' B | 'a'")
    batch = [["a"] * 30] * 20
    assert {best.tree.children[0].label for best in parser.parse_many(batch)} == {winner}
    assert parser.parse(batch[0]).tree.children[0].label == winner


@pytest.mark.parametrize("length", [15, 16, 17, 32, 33, 50])
def test_one_sentence_alone_equals_its_lane_in_a_batch(length):
    parser = parser_of("S -> S S [0.2] | A S [0.1] | S 'b' [0.3] | 'a' [0.4]; A -> 'b' | S 'a' A")
    words = ["a", *("ab"[at * at % 7 % 2] for at in range(length - 1))]
    alone, lane = parser.parse(words), parser.parse_many([words] * 16)[3]
    assert alone == lane and alone.tree.leaves() == words
    assert parser.logprob(words) == approx(parser.logprob_many([words] * 16)[3], abs=1e-12)
    assert alone.logprob == approx(parser.grammar.logprob(alone.tree))


def test_a_long_unary_chain():
    chain = ";".join(f"A{at} -> A{at + 1}" for at in range(5000))
    parser = parser_of(f"{chain}; A5000 -> 'a' | A5000 A5000")
    assert parser.count("a a a") == len(parser.kbest("a a a", 5)) == 2


def test_a_tree_of_astronomical_size_is_refused():
    doubling = ";".join(f"E{at} -> E{at + 1} E{at + 1}" for at in range(60))
    parser = parser_of(f"S -> 'a' E0; {doubling}; E60 ->")
    assert parser.logprob("a") == approx(0)
    with pytest.raises(LimitError, match="nodes"):
        parser.parse("a")


def test_the_length_limit(catalan):
    long = ["a"] * 1001
    for call in (catalan.parse, catalan.logprob, catalan.count, catalan.chart):
        with pytest.raises(LimitError, match="more than 1000 tokens"):
            call(long)
    with pytest.warns(PcfgrsWarning, match="sentence 0 is past a limit"):
        assert [best is None for best in catalan.parse_many([long, "a"])] == [True, False]
    with pytest.warns(PcfgrsWarning, match="1000 tokens"):
        assert [math.isnan(value) for value in catalan.logprob_many([long, "a"])] == [True, False]


def test_given_tags():
    parser = parser_of(
        "S -> N V [0.7] | V N [0.3]; N -> 'fish' [0.5] | 'owls' [0.5]; V -> 'fish' [1]"
    )
    assert parser.parse("fish fish").tree.pos() == [("fish", "N"), ("fish", "V")]
    tagged = [("fish", "V"), ("fish", "N")]
    assert parser.parse(tagged).tree.pos() == tagged
    assert parser.parse("fish fish", tags="V N").prob == approx(0.15)
    assert parser.parse_many(["fish fish"], tags=[["V", None]])[0].tree.pos() == tagged
    assert parser.parse("bats owls", tags="N V").prob == approx(0.7)
    with pytest.raises(NoParseError, match="no tag 'X'"):
        parser.parse("fish fish", tags="N X")
    with pytest.raises(InputError, match="1 tags"):
        parser.parse("fish fish", tags="N")
    with pytest.raises(InputError, match="each sentence"):
        parser.parse_many(["fish fish"], tags=[])


@pytest.mark.parametrize(
    "call",
    [
        lambda p: p.parse(None),
        lambda p: p.parse([1, 2]),
        lambda p: p.parse([["a", "a", "a"]]),
        lambda p: p.parse_many(5),
        lambda p: p.parse_many(["a"], threads=0),
        lambda p: p.kbest("a", -1),
        lambda p: p.kbest("a", 1.5),
        lambda p: p.consensus("a", threshold=math.nan),
        lambda p: Parser("S -> 'a'"),
    ],
)
def test_bad_arguments(catalan, call):
    with pytest.raises(InputError):
        call(catalan)


def test_the_chart_shows_probabilities_and_back_pointers():
    parser = parser_of("S -> N '<' N [0.5] | S S [0.2] | N [0.3]; N -> 'a' [0.9] | 'b' [0.1]")
    chart = parser.chart("a < b a")
    assert chart[0, 3]["S"].prob == approx(0.045)
    assert chart[0, 3]["S"].children == (("N", 0, 1), ("⟨'<' N⟩", 1, 3))
    assert chart[0, 4]["S"].inside_logprob == approx(parser.logprob("a < b a"))
    assert chart[0, 4]["S"].logprob == approx(parser.parse("a < b a").logprob)
    assert "S 0.27 → N[0,1]" in str(chart)
    assert "&lt;" in chart._repr_html_() and "'<'" not in chart._repr_html_()
    assert "… 1 more" in str(parser.chart("a", per_cell=1))


def total(parser):
    return parser.logprob_many([["a"] * n for n in range(1, 40)]).sum()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_processes_and_pickles(catalan, method):
    expected = total(catalan)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(total, [catalan]).get(timeout=120) == expected
    for result in (catalan.parse("a a"), catalan.chart("a a")):
        assert pickle.loads(pickle.dumps(result)) == result
