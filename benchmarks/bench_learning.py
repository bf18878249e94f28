"""Inside-outside against the baseline's inside pass, and the memory of the stream learners."""

from __future__ import annotations

import subprocess
import sys

import numpy as np

from harness import CRAFT, HERE, Bench, dev500, on_one_and_two
from pcfgrs import Grammar, inside_outside

TITLE = "Learning"

NONTERMINALS, PRETERMINALS = 30, 60

STREAM = """
from itertools import cycle, islice
from pcfgrs import Grammar, HistogramLearner, OnlineEM
grammar = Grammar.from_string("S -> S S [0.1] | a S [0.3] | a [0.2] | b [0.4]")
stream = cycle([tree.leaves() for tree in grammar.sample(1000)])
read = {}(grammar).{}
for size in (10_000, 990_000):
    read(islice(stream, size))
    print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def run(bench: Bench) -> None:
    baseline, text = bench.baseline("h1v1", "inside"), dev500()
    sparse = Grammar.load(CRAFT / "h1v1.rules", CRAFT / "h1v1.lex")
    iteration(bench, "h1v1 on dev500", sparse, text, baseline, 6)
    dense = Grammar.random(text[:100], NONTERMINALS, PRETERMINALS)
    ours = iteration(bench, "dense, first 100 sentences", dense, text[:100], baseline, 16)
    torch_struct(bench, dense, text[:100], ours)
    for learner, method in [("OnlineEM", "update"), ("HistogramLearner", "observe")]:
        printed = subprocess.check_output([sys.executable, "-c", STREAM.format(learner, method)])
        early, late = (int(kilobytes) / 1000 for kilobytes in printed.split())
        what = f"{learner}, peak memory after 10,000 and 1,000,000 sentences"
        bench.row(what, f"{early:.1f} MB, {late:.1f} MB", "within 1 MB", late - early <= 1)


def iteration(
    bench: Bench, name: str, grammar: Grammar, text: list[list[str]], baseline: float, target: float
) -> float:
    """A whole call for one update: the set-up, the E-step, the M-step and a closing inside pass."""
    one, two = on_one_and_two(lambda threads: inside_outside(grammar, text, 1, threads))
    bench.speedup(f"{name}, one update, against the baseline", one, baseline, target)
    bench.speedup("the same on two threads, against one", two, one, 1.7)
    return one


def torch_struct(bench: Bench, grammar: Grammar, text: list[list[str]], ours: float) -> None:
    if not (python := bench.python_with("torch_struct", "torch-struct")):
        return
    # Its sentences have two words or more.
    text = [tokens for tokens in text if len(tokens) > 1]
    symbols, probs = NONTERMINALS + PRETERMINALS, np.array([rule.prob for rule in grammar.rules])
    roots, rules, lexicon = np.split(probs, [symbols, symbols + NONTERMINALS * symbols**2])
    numbers = {word: number for number, word in enumerate(grammar.words)}
    np.savez(
        arrays := bench.scratch / "dense.npz",
        roots=roots[:NONTERMINALS],
        rules=rules.reshape(NONTERMINALS, symbols, symbols),
        lexicon=lexicon.reshape(PRETERMINALS, -1).T,
        words=[numbers[token] for tokens in text for token in tokens],
        lengths=[len(tokens) for tokens in text],
    )
    printed = subprocess.check_output([python, HERE / "torch_struct_step.py", arrays])
    theirs, loglik = map(float, printed.split())
    bench.speedup(f"the same against torch-struct's E-step ({theirs:.3g} s, f32)", ours, theirs)
    gap = abs(loglik / inside_outside(grammar, text, 0).loglik[0] - 1)
    bench.row("its log-likelihood against ours", f"{gap:.1e} apart", "at most 1e-5", gap <= 1e-5)
