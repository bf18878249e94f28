"""The incremental parser: references, awkward grammars, batches and states."""

import csv
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

from conftest import interrupted
from oracles.prefix_oracle import Engine
from pcfgrs import Grammar, GrammarError, InputError, LimitError, Parser, _core
from pcfgrs.incremental.states import OPTIONAL

COLUMNS = ("surprisal", "entropy", "entropy_change", "entropy_reduction", "prefix_logprob")


def engine(text, threads=None):
    return Engine(Grammar.from_string(text.replace(";", "\n")), threads)


def read_reference(path):
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    sentences = {}
    for row in rows:
        sentences.setdefault(row["sentence"], []).append(row["word"])
    return rows, [[word for word in words if word != "</s>"] for words in sentences.values()]


def craft(data, name):
    return Grammar.load(data / "craft" / f"{name}.rules", data / "craft" / f"{name}.lex")


@pytest.fixture(scope="module")
def h1v1(data):
    return craft(data, "h1v1")


@pytest.fixture(scope="module")
def dev20(reference):
    return read_reference(reference / "incremental.dev20.h1v1.tsv")[1]


@pytest.fixture(scope="module")
def horse(reference):
    return Engine(Grammar.load(reference / "hale2001-horse.pcfg"))


@pytest.mark.parametrize(("name", "entropy"), [("h1v1", 251.655027499), ("h2v2", 237.457279639)])
def test_treebank_reference(data, reference, name, entropy):
    rows, sentences = read_reference(reference / f"incremental.dev20.{name}.tsv")
    reader = Engine(craft(data, name))
    assert reader.start_entropy == pytest.approx(entropy, abs=1e-8)
    found = reader.measure(sentences, end=True)
    for column in ("surprisal", "entropy", "entropy_reduction"):
        expected = [float(row[column]) for row in rows]
        assert getattr(found, column) == pytest.approx(expected, abs=1e-8)


def test_hale_2003(reference):
    rows, sentences = read_reference(reference / "hale2003-relatives.tsv")
    found = Engine(Grammar.load(reference / "hale2003-relatives.pcfg")).measure(sentences)
    expected = [float(row["entropy_reduction"]) for row in rows]
    assert found.entropy_reduction == pytest.approx(expected, abs=1e-9)
    assert [value == 0 for value in found.entropy_reduction] == [value == 0 for value in expected]


def test_hale_2001(horse):
    found = horse.measure([["the", "horse", "raced", "past", "the", "barn", "fell"]])
    assert found.surprisal[-1] == pytest.approx(5.122137, abs=5e-7)
    assert (found.surprisal[0], found.entropy_reduction[0]) == (0, 0)


def test_the_ratio_counts_left_recursion_above_the_words_as_one(horse):
    ratios = horse.measure([["the", "horse", "raced", "past"]], ratio=True).ratio
    assert list(ratios[:2]) == [math.inf, math.inf]
    # The main clause and the reduced relative, under any number of noun phrases, both with VBN.
    assert ratios[2] == pytest.approx(0.876404494831 / 0.123595505169)
    assert len(horse.start().advance("the horse").analyses(4)) == 4


def refined(tmp_path, text):
    (tmp_path / "g.pcfg").write_text(text.replace(";", "\n"))
    return Engine(Grammar.load(tmp_path / "g.pcfg", decode=True))


def test_the_ratio_ignores_the_parent_that_a_symbol_is_split_by(tmp_path):
    reader = refined(
        tmp_path,
        "S -> NP^<S> 'fell' [1]; NP^<S> -> D N [0.5] | NP^<NP> 'there' [0.4] | D N N [0.1];"
        "NP^<NP> -> D N [1]; D -> 'the' [1]; N -> 'horse' [1]",
    )
    assert reader.measure([["the", "horse"]], ratio=True).ratio[1] == pytest.approx(0.9 / 0.1)


def test_the_ratio_tells_the_same_rules_in_other_places_apart(tmp_path):
    reader = refined(tmp_path, "S -> X^<S> [1]; X^<S> -> X^<S> X^<S> [0.25] | 'a' [0.75]")
    ratios = reader.measure([["a"] * 3], end=True, ratio=True).ratio
    assert list(ratios[2:]) == pytest.approx([1, 1])


@pytest.mark.parametrize("simd", _core.instruction_sets())
def test_every_instruction_set_agrees_with_the_states(h1v1, dev20, simd, monkeypatch):
    monkeypatch.setenv("PCFGRS_SIMD", simd)
    reader = Engine(h1v1)
    found = reader.measure(dev20)
    state = reader.start()
    for row, word in enumerate(dev20[0]):
        state = state.advance([word])
        for column in COLUMNS:
            assert getattr(found, column)[row] == pytest.approx(getattr(state, column), abs=1e-10)


def test_a_sentence_gets_the_same_bits_in_any_batch(h1v1, dev20):
    add = ("lexical_surprisal", "structure_entropy")
    together = Engine(h1v1, threads=3).measure(iter(dev20), end=True, add=add)
    reader = Engine(h1v1, threads=1)
    alone = [reader.measure([words], end=True, add=add) for words in dev20]
    without_entropy = reader.measure(dev20, end=True, entropy=False)
    assert without_entropy.entropy is None
    assert np.array_equal(without_entropy.surprisal, together.surprisal)
    for column in COLUMNS + add:
        joined = np.concatenate([getattr(one, column) for one in alone])
        assert np.array_equal(joined, getattr(together, column), equal_nan=True)


@pytest.mark.parametrize("length", [90, 100, 104, 130])
def test_the_next_word_is_known_at_the_word_that_needs_wide_numbers(length):
    reader = engine(
        "S -> A [0.5] | B [0.5]; A -> 'a' A [0.9] | 'x' [0.1]; B -> 'a' B [0.001] | 'b' 'c' [0.999]"
    )
    words = ["a"] * length + ["b"]
    assert reader.start().advance(words).next_words(5) == [("c", pytest.approx(1))]
    found = reader.measure([words], add=["next_word_entropy"])
    assert found.next_word_entropy[-1] == pytest.approx(0, abs=1e-9)


AMBIGUOUS = (
    "S -> S S [0.2] | A S [0.15] | S B [0.1] | A [0.25] | 'b' [0.3];"
    "A -> A B [0.2] | 'a' [0.5] | S [0.1] | [0.2]; B -> 'b' S 'a' [0.3] | 'b' [0.4] | 'a' [0.3]"
)


@pytest.mark.parametrize("simd", _core.instruction_sets())
@pytest.mark.parametrize("length", [1, 2, 8, 9, 10, 17, 64, 65, 66, 81, 100])
def test_words_get_the_same_bits_however_many_are_read_at_once(length, simd, monkeypatch):
    monkeypatch.setenv("PCFGRS_SIMD", simd)
    words = np.random.default_rng(length).choice(["a", "b"], length).tolist()
    grammar = Grammar.from_string(AMBIGUOUS.replace(";", "\n"))
    reader = Engine(grammar)
    whole = reader.measure([words], end=True)
    assert whole.prefix_logprob[-1] == pytest.approx(Parser(grammar).logprob(words), abs=1e-9)
    forked = reader.measure([words, [*words[: length // 2], "a"], [*words[:5], "b"]], end=True)
    state, steps = reader.start(), []
    for word in words:
        steps.append(state := state.advance([word]))
    for column in ("surprisal", "entropy"):
        expected = getattr(whole, column)[:length].tolist()
        assert getattr(forked, column)[:length].tolist() == expected
        assert [getattr(step, column) for step in steps] == expected


def test_surprisals_sum_to_the_reference_probability(h1v1, dev20, reference):
    with (reference / "cky.dev500.h1v1.tsv").open() as file:
        expected = [float(row["inside"]) for row in csv.DictReader(file, delimiter="\t")]
    found = Engine(h1v1).measure(dev20, end=True)
    totals = np.add.reduceat(found.surprisal, found.offsets[:-1])
    assert -totals * math.log(2) == pytest.approx(expected[:20], abs=1e-8)


def test_shared_beginnings_change_nothing(h1v1, dev20):
    words = dev20[0]
    batch = [words[:9], words[:5] + words[:3], words[:5], words[:9], [*words[:7], "zzz", "the"]]
    batch += [[*words[:7], "zzz"], words[:3] + words[:4], [], []]
    reader = Engine(h1v1)
    together = reader.measure(batch, end=True, add=OPTIONAL)
    alone = [reader.measure([tokens], end=True, add=OPTIONAL) for tokens in batch]
    for column in COLUMNS + OPTIONAL:
        joined = np.concatenate([getattr(one, column) for one in alone])
        assert np.array_equal(joined, getattr(together, column), equal_nan=True)


def test_a_sentence_far_below_the_range_of_floats():
    # Its n words have Catalan(n - 1) trees, all equally likely.
    reader = engine("S -> S S [0.001] | 'a' [0.499] | 'b' [0.5]")
    trees = math.comb(598, 299) // 300
    for entropy in (False, True):
        found = reader.measure([["a"] * 300], end=True, entropy=entropy)
        expected = math.log(trees) + 299 * math.log(0.001) + 300 * math.log(0.499)
        assert found.prefix_logprob[-1] == pytest.approx(expected, abs=1e-8)
    assert found.entropy[-1] == pytest.approx(math.log2(trees), abs=1e-8)


def test_an_analysis_can_underflow_and_creep_back():
    reader = engine(
        "S -> A [0.5] | B [0.5]; A -> 'a' A [0.9] | 'b' A [1e-4] | 'c' [0.0999];"
        "B -> 'a' B [1e-4] | 'b' B [0.9] | 'c' [0.0999]"
    )
    found = reader.measure([["a"] * 100 + ["b"] * 100 + ["c"]])
    assert found.surprisal[-1] == pytest.approx(-math.log2(0.0999), abs=1e-8)
    assert found.entropy[-1] == pytest.approx(1, abs=1e-8)


def test_next_words_of_a_treebank_grammar_sum_to_one():
    state = Engine(Grammar.english()).start().advance("The florp knew")
    following = dict(state.next_words())
    assert math.fsum(following.values()) == pytest.approx(1, abs=1e-12)
    assert following["that"] == pytest.approx(2 ** -state.advance("that").surprisal)
    assert following["<unknown>"] > 2 ** -state.advance("zorbles").surprisal > 0


@pytest.mark.parametrize("count", [80, 100, 110, 120, 200])
def test_an_analysis_far_behind_can_still_win(count):
    reader = engine(
        "S -> A 'x' [0.5] | B 'y' [0.5]; A -> 'a' A [0.9] | 'a' [0.1];"
        "B -> 'a' B [0.001] | 'a' [0.999]"
    )
    words = ["a"] * count + ["y"]
    expected = -(count - 1) * math.log2(0.001 / 0.9) - math.log2(0.999)
    found = reader.measure([words, ["a", "x"]])
    assert found.surprisal[count] == pytest.approx(expected, abs=1e-8)
    assert found.entropy[count] == 0
    state = reader.start().advance(words[:-1]).advance("y")
    assert state.surprisal == pytest.approx(expected, abs=1e-8)
    assert state.analyses(2)[0].share == pytest.approx(1)


def test_closures_below_the_range_of_floats():
    reader = engine("S -> 'x' [1] | A [1e-200]; A -> 'x' [1] | B [1e-200]; B -> 'y' [1]")
    assert reader.measure([["y"]]).surprisal[0] == pytest.approx(400 * math.log2(10))


def test_empty_derivations_below_the_range_of_floats():
    reader = engine("S -> E 'a' [1]; E -> A A [1]; A -> [1e-200] | 'b' [1]")
    state = reader.start().advance("a")
    assert state.surprisal == pytest.approx(400 * math.log2(10))
    assert state.entropy == pytest.approx(0, abs=1e-9)
    assert state.analyses(2)[0].share == pytest.approx(1)
    found = reader.measure([["a"]] * 2, entropy=False, ratio=True)
    assert list(found.surprisal) == [state.surprisal] * 2 and list(found.ratio) == [math.inf] * 2


def test_entropy_is_infinite_while_a_critical_symbol_can_follow():
    reader = engine("S -> 'x' C [0.5] | 'y' [0.25] | 'y' 'y' [0.25]; C -> C C [0.5] | 'a' [0.5]")
    found = reader.measure([["x", "a", "a", "a"], ["y"]], end=True)
    assert found.surprisal[:3] == pytest.approx([1, 0, 1])
    assert list(found.entropy) == pytest.approx([math.inf] * 4 + [1, 1, 0])
    assert np.isnan(found.entropy_reduction[:4]).all()
    assert list(found.entropy_reduction[4:]) == pytest.approx([math.inf, math.inf, 1])


def test_a_critical_symbol_that_derives_only_nothing():
    found = engine("S -> E 'a' [1]; E -> E E [0.5] | [0.5]").measure([["a"]], end=True)
    assert list(found.surprisal) == [0, 0] and list(found.entropy) == [math.inf, math.inf]


def test_impossible_empty_and_overlong_sentences_do_not_stop_a_batch():
    reader = engine("S -> 'a' S [0.5] | 'b' [0.25] | [0.25]")
    batch = [["b", "a", "a"], ["a", "zebra", "b"], [], ["a"] * 1001, ["a", "b"]]
    found = reader.measure(batch, end=True, ratio=True)
    rows = np.split(found.surprisal, found.offsets[1:-1])
    assert list(rows[0]) == pytest.approx([2, math.inf, math.nan, math.nan], nan_ok=True)
    assert list(rows[1]) == pytest.approx([1, math.inf, math.nan, math.nan], nan_ok=True)
    assert list(rows[2]) == [2] and list(rows[4]) == [1, 2, 0]
    assert np.isnan(rows[3]).all() and list(found.too_long) == [False, False, False, True, False]
    assert list(np.flatnonzero(found.unknown)) == [5]
    assert len(found.ratio) == len(found.surprisal)
    assert len(reader.measure([]).surprisal) == 0


def test_rounded_weights_are_rescaled_and_others_refused():
    thirds = engine("S -> 'a' [0.33] | 'b' [0.33] | 'c' [0.33]")
    assert thirds.measure([["a"]]).surprisal[0] == pytest.approx(math.log2(3))
    with pytest.raises(GrammarError, match=r"S total 0\.5.*normalize\(\).*conditioned\(\)"):
        engine("S -> 'a' [0.5]")
    with pytest.raises(GrammarError, match=r"0\.666667.*conditioned\(\)"):
        engine("S -> S S [0.6] | 'a' [0.4]")


def test_states_branch_and_pickle(horse):
    noun = horse.start().advance("the horse")
    fell, raced = noun.advance("fell"), noun.advance("raced past")
    assert noun.words == ["the", "horse"]
    stepwise = noun.advance("raced")
    assert raced.surprisal == pytest.approx(stepwise.surprisal + stepwise.advance("past").surprisal)
    assert raced.entropy_change == pytest.approx(raced.entropy - noun.entropy)
    assert raced.information_conveyed == pytest.approx(horse.start().entropy - raced.entropy)
    for state in (horse.start(), raced, fell.end(), noun.advance("the").advance("barn")):
        copy = pickle.loads(pickle.dumps(state))
        assert repr(copy) == repr(state) and copy.next_words() == state.next_words()
    assert str(fell.end().analyses(1)[0].tree) == "(S (NP (DT the) (NN horse)) (VP (VBD fell)))"


def test_states_refuse_what_they_cannot_do(horse):
    start = horse.start()
    with pytest.raises(InputError, match="has ended"):
        start.advance("the horse fell").end().advance("the")
    with pytest.raises(LimitError):
        start.advance(["the"] * 1001)
    with pytest.raises(InputError, match="k must be"):
        start.analyses(-1)
    assert start.analyses(0) == [] and start.next_words(0) == []


def test_words_stay_text_in_a_notebook():
    page = engine("S -> '<b>' '<i>' [1]").start().advance(["<b>"])._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page and "<i>" not in page


UNDER_A_CAP = """
import resource
from pcfgrs import Grammar, IncrementalParser, LimitError
small = IncrementalParser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]")).start()
many = [f"S -> A{n} [1]\\nA{n} -> A{n} B [1] | 'a' [1]" for n in range(20_000)]
large = IncrementalParser(Grammar.from_string("\\n".join([*many, "B -> 'a'"]), normalize=True))
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 200_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
two = small.advance("a a")
for call in (lambda: two.analyses(10**8), lambda: large.start().advance("a " * 999)):
    try:
        call()
    except LimitError:
        print("refused")
print(len(small.advance("a a a").end().analyses(10**8)), len(small.next_words(10**9)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_what_outgrows_the_memory_is_refused():
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert done.stdout.split() == ["refused", "refused", "2", "1"], done.stderr


def test_a_signal_stops_a_long_compilation():
    rng, size = np.random.default_rng(0), 6000
    lines = [f"N{n} -> 'a' [0.7]" for n in range(size)]
    for n in list(range(size)) * 3:
        lines.append("N{} -> N{} N{} [0.1]".format(n, *rng.integers(size, size=2)))
    grammar = Grammar.from_string("\n".join(lines))
    with interrupted():
        Engine(grammar)
