"""Inside-outside: its counts against brute force, and the loop around them."""

import math
import pickle
import random
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from conftest import ROOT
from oracles import oracle
from pcfgrs import Grammar, Parser, Tree, _core, inside_outside
from pcfgrs.errors import InputError, NoParseError, PcfgrsWarning

SAVED = ROOT / "tests/saved"
SPLITS = Grammar.from_string("S -> S S [0.3] | 'a' S [0.2] | 'a' [0.3] | 'b' [0.2]")
TEXT = ["a b a", "b", "a a a b", "b b", "a"]


def expect(grammar, sentences):
    """Each rule's expected count, and each (tokens, brackets) sentence's log probability."""
    batch = [(tokens, (), spans) for tokens, spans in sentences]
    counts, logprobs = _core.Estimate(grammar._core, True).expect(batch, True, 1, None)
    sides = [(rule.lhs, rule.rhs) for rule in grammar.rules]
    return dict(zip(sides, counts, strict=True)), list(logprobs)


def crosses(tree, spans):
    nodes = [(i, j) for _, i, j in oracle.nodes(tree)]
    return any(i < a < j < b or a < i < b < j for i, j in nodes for a, b in spans)


def enumerated(rules, sentences):
    counts, logprobs = dict.fromkeys(rules, 0.0), []
    for words, spans in sentences:
        trees = {t: p for t, p in oracle.trees(rules, words).items() if not crosses(t, spans)}
        total = sum(trees.values())
        logprobs.append(math.log(total) if trees else -math.inf)
        for tree, prob in trees.items():
            for node, _, _ in oracle.nodes(tree):
                counts[oracle.rule_of(node)] += prob / total
    return counts, logprobs


def mirrored(rules):
    return {(lhs, rhs[::-1]): prob for (lhs, rhs), prob in rules.items()}


def probs(grammar):
    return [rule.prob for rule in grammar.rules]


@settings(max_examples=30)
@given(oracle.rule_sets())
def test_counts_agree_with_enumeration(rules):
    sentences = [(words, ()) for words in oracle.all_sentences(3)]
    counts, logprobs = enumerated(rules, sentences)
    for instructions in _core.instruction_sets():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PCFGRS_SIMD", instructions)
            found = expect(oracle.grammar_of(rules), sentences)
            reverse = expect(
                oracle.grammar_of(mirrored(rules)), [(words[::-1], ()) for words, _ in sentences]
            )
        assert found[0] == approx(counts, abs=1e-10) and found[1] == approx(logprobs)
        assert reverse[0] == approx(mirrored(counts), abs=1e-10) and reverse[1] == approx(logprobs)


@given(oracle.rule_sets(), st.randoms(use_true_random=False))
def test_brackets_rule_out_the_trees_that_cross_them(rules, rng):
    sampled = oracle.grammar_of(rules).conditioned().sample(30, max_length=4)
    texts = sorted({tuple(tree.leaves()) for tree in sampled if len(tree.leaves()) > 2})[:3]
    sentences = []
    for words in texts:
        start = rng.randrange(len(words) - 1)
        sentences.append((list(words), [(start, rng.randint(start + 2, len(words)))]))
    counts, logprobs = enumerated(rules, sentences)
    found = expect(oracle.grammar_of(rules), sentences)
    assert found[0] == approx(counts, abs=1e-10) and found[1] == approx(logprobs)
    reverse = [(w[::-1], [(len(w) - end, len(w) - start)]) for w, [(start, end)] in sentences]
    found = expect(oracle.grammar_of(mirrored(rules)), reverse)
    assert found[0] == approx(mirrored(counts), abs=1e-10) and found[1] == approx(logprobs)


@given(oracle.rule_sets(cycles=True), st.data())
def test_counts_under_cycles_are_derivatives_of_the_likelihood(rules, data):
    rule = data.draw(st.sampled_from(sorted(rules)))
    texts = [words for words in oracle.all_sentences(2) if oracle.probability(rules, words)]

    def loglik(shift):
        changed = {**rules, rule: rules[rule] * math.exp(shift)}
        return sum(math.log(oracle.probability(changed, words)) for words in texts)

    counts, _ = expect(oracle.grammar_of(rules), [(words, ()) for words in texts])
    assert counts[rule] == approx((loglik(1e-5) - loglik(-1e-5)) / 2e-5, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("instructions", _core.instruction_sets())
def test_counts_of_sentences_that_underflow(instructions, monkeypatch):
    monkeypatch.setenv("PCFGRS_SIMD", instructions)
    grammar = Grammar.from_string("S -> S S E [1e-20] | 'a' [1.0]\nE -> [0.5] | 'b' [0.5]")
    lengths = [2, 30, 29, 13, 14, 28, 30, 27, 26, 25]
    counts, logprobs = expect(grammar, [(["a"] * n, ()) for n in lengths])
    joins = sum(lengths) - len(lengths)
    assert list(counts.values()) == approx([joins, sum(lengths), joins, 0], rel=1e-10)
    trees = [math.comb(2 * n - 2, n - 1) // n for n in lengths]
    assert logprobs == approx(
        [math.log(t) + (n - 1) * math.log(0.5e-20) for t, n in zip(trees, lengths, strict=True)]
    )


@given(oracle.rule_sets(cycles=True))
def test_the_likelihood_never_falls(rules):
    grammar = oracle.grammar_of(rules)
    texts = [tree.leaves() for tree in grammar.conditioned().sample(8, max_length=8)]
    fit = inside_outside(grammar, texts, iterations=12, threads=1)
    assert all(after >= before - 1e-9 for before, after in pairwise(fit.loglik))
    assert fit.loglik[-1] == approx(Parser(fit.grammar).logprob_many(texts).sum(), abs=1e-9)


def test_totals_above_one_do_not_make_it_fall():
    fit = inside_outside(Grammar.from_string("S -> a [0.51] | b [0.51]"), ["a", "b"], 1)
    assert fit.loglik == approx([2 * math.log(0.5)] * 2)


def test_the_reference_likelihoods(data, reference):
    craft = data / "craft"
    grammar = Grammar.load(craft / "h1v1.rules", craft / "h1v1.lex")
    lines = (craft / "dev500.txt").read_text(encoding="utf-8").rstrip("\n").split("\n")
    rows = (reference / "em.dev500.h1v1.tsv").read_text().splitlines()[1:]
    fit = inside_outside(grammar, [line.split(" ") for line in lines], iterations=3)
    assert fit.loglik == approx([float(row.split("\t")[1]) for row in rows], abs=1e-6, rel=0)


def test_threads_change_nothing_and_chunks_only_the_rounding(monkeypatch):
    texts = [tree.leaves() for tree in SPLITS.sample(200, max_length=12)]
    one, three = (inside_outside(SPLITS, iter(texts), 3, threads) for threads in (1, 3))
    assert one == three
    monkeypatch.setattr("pcfgrs._cluster.loop.CHUNK", 7)
    assert probs(inside_outside(SPLITS, texts, 3).grammar) == approx(probs(one.grammar), rel=1e-12)


def test_smoothing_and_a_left_side_that_nothing_uses():
    grammar = Grammar.from_string("S -> a | b | T\nT -> c [0.125] | d [0.25]")
    assert probs(inside_outside(grammar, ["a"] * 3, 2).grammar) == [1, 0, 0, 0.125, 0.25]
    smoothed = inside_outside(grammar, ["a"] * 3, 2, smoothing=0.5)
    assert probs(smoothed.grammar) == approx([3.5 / 4.5, 0.5 / 4.5, 0.5 / 4.5, 0.125, 0.25])


def test_the_tolerance_stops_at_the_first_small_change():
    fit = inside_outside(SPLITS, TEXT, 1000, tolerance=1e-4)
    changes = [abs(after / before - 1) for before, after in pairwise(fit.loglik)]
    assert fit.converged and changes[-1] <= 1e-4 < min(changes[:-1])
    assert fit.grammar == inside_outside(SPLITS, TEXT, fit.iterations).grammar
    assert not inside_outside(SPLITS, TEXT, 1, tolerance=1e-4).converged


def test_held_out_sentences_are_scored_and_not_learned():
    seen = []
    fit = inside_outside(SPLITS, TEXT, 2, held_out=["b a"], callback=lambda *row: seen.append(row))
    assert fit.grammar == inside_outside(SPLITS, TEXT, 2).grammar
    assert fit.held_out_loglik[::2] == approx(
        [Parser(g).logprob("b a") for g in (SPLITS, fit.grammar)]
    )
    assert seen == list(zip(range(3), fit.loglik, fit.held_out_loglik, strict=True))


def test_losing_a_held_out_sentence_is_no_gain():
    with pytest.warns(PcfgrsWarning, match="1 of 2 held-out sentences made impossible.*'b'"):
        fit = inside_outside(SPLITS, ["a"], 2, held_out=["a", "b"])
    assert fit.held_out_loglik == (approx(math.log(0.06)), -math.inf, -math.inf)


def test_sentences_without_a_parse_are_counted():
    with pytest.warns(PcfgrsWarning, match="2 of 7 sentences left out.*unknown word 'c'"):
        fit = inside_outside(SPLITS, ["a c", *TEXT, ["a"] * 1001], 2)
    assert (fit.skipped, fit.too_long, fit.sentences, fit.tokens) == ((0, 6), 1, 5, 11)
    assert fit.loglik == approx(inside_outside(SPLITS, TEXT, 2).loglik)
    with pytest.raises(NoParseError, match=r"no sentence has a parse.*unknown word 'c'"):
        inside_outside(SPLITS, ["c", "d"])
    with pytest.raises(InputError, match="no sentences"):
        inside_outside(SPLITS, [])


def test_the_ways_to_give_brackets():
    grammar = Grammar.from_string("S -> L c | a R\nL -> a b\nR -> b c")
    tree = Tree.from_string("(X (Y a b) (Z c))")
    for example in (tree, tree.to_nltk(), (["a", "b", "c"], [(0, 2)]), ("a b c", {(0, 2)})):
        assert probs(inside_outside(grammar, [example], 1).grammar)[:2] == [1, 0]
    assert probs(inside_outside(grammar, [("a b c", [])], 1).grammar)[:2] == [0.5, 0.5]
    tagged = Grammar.from_string("S -> A A | B B\nA -> x\nB -> x")
    for example in ([("x", "B"), ("x", "B")], (("x", "B"), ("x", None))):
        assert probs(inside_outside(tagged, [example], 1).grammar)[:2] == [0, 1]
    for spans in ([(0, 4)], [(-1, 2)], [(2, 2)], [3], [(0.5, 2)]):
        with pytest.raises(InputError, match="bracket"):
            inside_outside(grammar, [("a b c", spans)])


def test_full_brackets_give_relative_frequencies():
    grammar = Grammar.from_string("S -> S A | A S | A A\nA -> a")
    rng = random.Random(0)
    sides = [rng.choice(["(S {} (A a))", "(S (A a) {})"]) for _ in range(9)]
    text = "(S (A a) (A a))"
    for side in sides:
        text = side.format(text)
    left = Counter(sides)["(S {} (A a))"]
    fit = inside_outside(grammar, [Tree.from_string(text)], 1)
    assert probs(fit.grammar) == approx([left / 10, (9 - left) / 10, 0.1, 1])


def test_an_interrupted_run_resumes(tmp_path):
    path, made = tmp_path / "run.pcfgrs", []
    options = {"smoothing": 0.1, "held_out": ["b a"]}

    def interrupt(updates, *_):
        if updates == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inside_outside(SPLITS, TEXT, 6, checkpoint=path, callback=interrupt, **options)
    fit = inside_outside(
        SPLITS, TEXT, 6, checkpoint=path, callback=lambda k, *_: made.append(k), **options
    )
    assert made == [3, 4, 5, 6]
    assert fit == inside_outside(SPLITS, TEXT, 6, **options) == pickle.loads(pickle.dumps(fit))


def test_no_other_file_is_taken_for_a_checkpoint(tmp_path):
    path = tmp_path / "run.pcfgrs"
    inside_outside(SPLITS, TEXT, 2, checkpoint=path)
    saved = path.read_bytes()
    with pytest.raises(InputError, match=r"run\.pcfgrs.*other sentences"):
        inside_outside(SPLITS, TEXT[1:], 3, checkpoint=path)
    with pytest.raises(InputError, match="already at update 2"):
        inside_outside(SPLITS, TEXT, 1, checkpoint=path)
    assert path.read_bytes() == saved
    SPLITS.save(path)
    with pytest.raises(InputError, match="a saved grammar, not a saved checkpoint"):
        inside_outside(SPLITS, TEXT, 2, checkpoint=path)
    assert Grammar.load(path) == SPLITS


def test_the_first_format_of_checkpoints_opens():
    made = []
    path = SAVED / "checkpoint-1.pcfgrs"
    fit = inside_outside(SPLITS, TEXT, 2, checkpoint=path, callback=lambda k, *_: made.append(k))
    assert made == [2] and fit.loglik == approx(inside_outside(SPLITS, TEXT, 2).loglik)


@pytest.mark.parametrize(
    "option",
    [{"iterations": -1}, {"smoothing": math.nan}, {"tolerance": -1}, {"threads": 0}],
    ids=str,
)
def test_bad_options(option):
    with pytest.raises(InputError, match=next(iter(option))):
        inside_outside(SPLITS, TEXT, **option)


@pytest.mark.parametrize("option", [{"callback": 3}, {"checkpoint": 3}, {"smoothing": 10**400}])
def test_options_of_the_wrong_kind_are_input_errors(option):
    with pytest.raises(InputError):
        inside_outside(Grammar.from_string("S -> a"), ["a"], **option)


def test_a_parser_shows_the_e_step():
    rules = {(rule.lhs, rule.rhs): rule.prob for rule in SPLITS.rules}
    expected, logprobs = enumerated(rules, [(text.split(), []) for text in TEXT])
    with pytest.warns(PcfgrsWarning, match="1 of 6 sentences left out"):
        counts = Parser(SPLITS).expected_counts([*TEXT, "c"])
    assert {rule[:2]: count for rule, count in counts.items()} == approx(expected)
    assert counts.loglik == approx(sum(logprobs)) and counts["S ->  'b'"] == approx(5)
    total = sum(counts.values())
    updated = inside_outside(SPLITS, TEXT, 1).grammar.rules
    assert [rule.prob for rule in updated] == approx([n / total for n in counts.values()])
    assert set(Parser(SPLITS).expected_counts([]).values()) == {0} and "S -> 'c'" not in counts


def test_a_word_and_a_symbol_of_one_name_have_their_own_counts():
    grammar = Grammar.from_string("S -> A [0.5] | 'A' [0.5]\nA -> 'b' [1]")
    assert list(Parser(grammar).expected_counts(["A", "A", "b"]).values()) == approx([1, 2, 1])
