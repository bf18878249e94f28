"""OnlineEM and HistogramLearner."""

import math
import pickle
import runpy
import subprocess
import sys
import zlib
from itertools import count

import pytest
from pytest import approx

from conftest import ROOT
from pcfgrs import Grammar, HistogramLearner, OnlineEM, inside_outside
from pcfgrs.errors import InputError, PcfgrsWarning

SAVED = ROOT / "tests/saved"
EXAMPLE = runpy.run_path(str(ROOT / "examples" / "three_learners.py"))
CHAIN = Grammar.from_string("S -> a S | b S | a")
TEXT = ["a", "b a", "a a a", "b b a", "a"] * 7


def probs(grammar):
    return [rule.prob for rule in grammar.rules]


@pytest.mark.parametrize("name", EXAMPLE["SOURCES"])
def test_online_em_finds_the_source_in_one_pass(name):
    assert EXAMPLE["errors"]("online EM", name)[-1] <= 0.02


@pytest.mark.parametrize("name", ["palindromes", "english", "attachment"])
def test_histograms_come_near_the_source_in_a_thousand_iterations(name):
    assert EXAMPLE["errors"]("histograms", name)[-1] <= 0.07


def test_the_steps_of_online_em():
    means = [0.5, 0.5]
    for k, counts in enumerate([(1, 0), (0.5, 0.5), (0, 1)]):
        step = (k + 2) ** -0.7
        means = [(1 - step) * old + step * new for old, new in zip(means, counts, strict=True)]
    learner = OnlineEM(Grammar.from_string("S -> a | b"), batch_size=2)
    assert probs(learner.update(list("aaabbb")).grammar) == approx(means)
    assert probs(learner.update("a").grammar)[0] == approx(means[0] + 5**-0.7 / 2 * means[1])


def test_a_rule_outlasts_a_long_wait():
    learner = OnlineEM(Grammar.from_string("S -> a | b"), batch_size=1, decay=0.01)
    assert learner.update(["a"] * 1000).update("b").sentences == 1001


def test_online_em_learns_dense_grammars():
    start = Grammar.random(["a", "b"], 4, 5)
    before, after = (
        inside_outside(g, TEXT, 0) for g in (start, OnlineEM(start).update(TEXT).grammar)
    )
    assert after.loglik[0] > before.loglik[0] + 10


def test_one_step_of_the_histograms():
    outcomes = set()
    for seed in range(20):
        learner = HistogramLearner(Grammar.from_string("S -> a | b"), seed, h=10, step=0.1)
        assert math.isnan(learner.observe("a").divergence)
        outcomes.add(round(learner.learn(1).grammar.rules[0].prob, 9))
    # Either an "a" was sampled and rewarded, or a "b" was sampled and punished.
    assert outcomes == {round(1.1 / 2.1, 9), round(1 / 1.9, 9)}


def test_histograms_take_cycles_and_empty_rules():
    grammar = Grammar.from_string("S -> T [0.3] | a S [0.2] | [0.5]\nT -> S [0.5] | b [0.5]")
    learner = HistogramLearner(grammar).observe(["a a a", "a a", "a a a a", ""]).learn(1000)
    assert [rule[:2] for rule in learner.grammar.rules] == [rule[:2] for rule in grammar.rules]
    assert probs(learner.grammar)[1] > 0.4


def test_histograms_need_sentences():
    with pytest.raises(InputError, match="first observe"):
        HistogramLearner(CHAIN).learn(1)


@pytest.mark.parametrize("rule", ["a S", "S a", "S S"])
def test_histograms_recover_from_a_start_that_never_ends(rule):
    steep = Grammar.from_string(f"S -> {rule} [1] | a [0]")
    learner = HistogramLearner(steep).observe(["a"] * 4 + ["a a"] * 2 + ["a a a"]).learn(1000)
    # The likeliest value is about a third, and each word halving the count suggests a half.
    assert 0.3 < probs(learner.grammar)[0] < 0.55


def feed(learner, sentences):
    return (learner.update if isinstance(learner, OnlineEM) else learner.observe)(sentences)


def finish(learner, iterations):
    return learner.learn(iterations) if isinstance(learner, HistogramLearner) else learner


@pytest.mark.parametrize("kind", [OnlineEM, HistogramLearner])
def test_a_saved_learner_goes_on_as_if_unbroken(kind, tmp_path):
    whole = finish(feed(kind(CHAIN, threads=1), TEXT), 700)
    feed(kind(CHAIN), TEXT[:13]).save(tmp_path / "learner.pcfgrs.gz")
    resumed = finish(feed(kind.load(tmp_path / "learner.pcfgrs.gz", threads=3), TEXT[13:]), 90)
    resumed = finish(pickle.loads(pickle.dumps(resumed)), 610)
    assert repr(resumed) == repr(whole)
    assert probs(resumed.grammar) == approx(probs(whole.grammar), rel=1e-12)


@pytest.mark.parametrize("kind", [OnlineEM, HistogramLearner])
def test_an_endless_stream_can_be_interrupted(kind):
    def endless():
        for number in count():
            if number == 1234:
                raise KeyboardInterrupt
            yield "b a"

    learner = kind(CHAIN)
    with pytest.raises(KeyboardInterrupt):
        feed(learner, endless())
    with pytest.warns(PcfgrsWarning, match="1 of 2 sentences left out"):
        feed(learner, ["b", "a"])
    assert (learner.sentences, learner.skipped) == (1235, 1)


@pytest.mark.parametrize(
    ("kind", "name"), [(OnlineEM, "online-em-1"), (HistogramLearner, "histogram-learner-1")]
)
def test_saved_files_open_unless_damaged(kind, name):
    data = (SAVED / f"{name}.pcfgrs").read_bytes()
    saved = finish(kind.load(SAVED / f"{name}.pcfgrs"), 10)
    assert probs(saved.grammar) == approx(probs(finish(feed(kind(CHAIN), TEXT), 20).grammar))
    refused = 0
    for at in range(len(data) - 4):
        body = data[:at] + bytes([data[at] ^ 0xC1]) + data[at + 1 : -4]
        try:
            learner = kind._from_bytes(body + zlib.crc32(body).to_bytes(4, "little"), 1)
            assert all(0 <= prob <= 1 for prob in probs(finish(feed(learner, "a"), 1).grammar))
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("call", ["OnlineEM(g).update", "HistogramLearner(g).observe"])
def test_memory_does_not_grow_with_the_stream(call):
    script = f"""
from pcfgrs import Grammar, HistogramLearner, OnlineEM
g = Grammar.from_string("S -> a S | b S | a")
read = {call}
for size in (10_000, 60_000):
    read(["ab"[int(bit)] for bit in f"{{n % 64:b}}0"] for n in range(size))
    print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""
    early, late = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert late - early < 400, "kilobytes; 8 bytes a sentence would be 480"


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        (OnlineEM, {"batch_size": 0}),
        (OnlineEM, {"decay": math.nan}),
        (HistogramLearner, {"h": 0}),
        (HistogramLearner, {"step": "1%"}),
        (HistogramLearner, {"seed": -1}),
    ],
)
def test_bad_options(kind, option):
    with pytest.raises(InputError, match=next(iter(option))):
        kind(CHAIN, **option)
