"""The jobs that most users run, under the built-in grammar or the one that ``--grammar`` names."""

from __future__ import annotations

import gzip
import json
import math
import os
import subprocess
from collections.abc import Callable
from functools import partial

import pandas as pd

from english_tables import TREEBANKS, read, stories, story_trees
from harness import (
    DATA,
    HERE,
    MAX_LENGTH,
    PCFGRS,
    Bench,
    Result,
    on_one_and_two,
    seconds,
    short_trees,
)
from pcfgrs import Grammar, IncrementalParser, Parser, Tree, evaluate

TITLE = "The default jobs"

NOVEL = DATA / "prose" / "fiction" / "john-buchan_the-thirty-nine-steps.txt.gz"
PRUNE = 1e-9
# What release 0.2.0 took under english-2.0, in runs of the baseline on the same machine.
EARLIER_RUNS = {"SAP": 0.26, "novel": 3.9}
PEER_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}


def run(bench: Bench) -> None:
    grammar = Grammar.load(bench.grammar) if bench.grammar else Grammar.english()
    bench.row("grammar", grammar.name or str(bench.grammar))
    stimuli = list(read("experiments/sap.tsv")[["hard", "easy"]].stack())
    parsing(bench, grammar, stimuli)
    novel(bench)
    all_columns(bench, grammar, stimuli)
    surprisal(bench, grammar)


def parsing(bench: Bench, grammar: Grammar, stimuli: list[str]) -> None:
    parsers, baseline = {threads: Parser(grammar, threads) for threads in (1, 2)}, bench.baseline()
    tokens = [tree.leaves() for tree in story_trees()]

    def trees(sentences: list[str] | list[list[str]], threads: int) -> list[Tree | None]:
        return [best and best.tree for best in parsers[threads].parse_many(sentences)]

    one, two = on_one_and_two(partial(trees, tokens), 5)
    bench.fraction("`parse_many` on Natural Stories, against the baseline", one, baseline, 0.2)
    bench.row("its tokens a second", f"{sum(map(len, tokens)) / one:,.0f}")
    two_threads(bench, one, two)
    short = short_trees(TREEBANKS["Natural Stories"])
    f1 = evaluate(short, trees([tree.leaves() for tree in short], 2)).f1
    bench.row(f"its F1 up to {MAX_LENGTH} tokens", f"{f1:.2f}", "at least 86", f1 >= 86)
    if theirs := spacy(bench, tokens):
        what = f"the same against spaCy's small parser ({theirs.seconds:.3g} s)"
        bench.speedup(what, one, theirs.seconds)

    one, two = on_one_and_two(partial(trees, stimuli))
    what = f"`parse_many` on the {len(stimuli)} SAP sentences, against release 0.2.0"
    bench.speedup(what, one, EARLIER_RUNS["SAP"] * baseline, 2.5)
    two_threads(bench, one, two)


def novel(bench: Bench) -> None:
    output, grammar = bench.scratch / "novel.mrg", ["-g", bench.grammar] if bench.grammar else []
    command = [*PCFGRS, "parse", *grammar, "--running-text", NOVEL, "-o", output, "-j"]
    one, two = on_one_and_two(
        lambda threads: subprocess.run([*command, str(threads)], capture_output=True, check=True), 2
    )
    what = "`parse --running-text` on a novel, file to file, against release 0.2.0"
    bench.speedup(what, one, EARLIER_RUNS["novel"] * bench.baseline(), 6)
    with gzip.open(NOVEL, "rt", encoding="utf-8") as file:
        bench.row("its words a second", f"{len(file.read().split()) / one:,.0f}")
    two_threads(bench, one, two)


def all_columns(bench: Bench, grammar: Grammar, stimuli: list[str]) -> None:
    metrics = by_threads(grammar)
    jobs = [(1, None), (1, "all"), (2, "all")]
    # The jobs take turns, to share any noise.
    turns = [
        [seconds(partial(metrics, stimuli, n, add=add), 1) for n, add in jobs] for _ in range(3)
    ]
    plain, one, two = map(min, zip(*turns, strict=True))
    bench.fraction('`add="all"` on the SAP sentences, against the plain table', one, plain, 2.5)
    two_threads(bench, one, two)


def surprisal(bench: Bench, grammar: Grammar) -> None:
    texts = stories()
    words = sum(len(text.split()) for text in texts)
    exact, pruned, tables = by_threads(grammar), by_threads(grammar, PRUNE), []
    slow = seconds(lambda: tables.append(exact(texts, 1)), 1)
    one, two = on_one_and_two(lambda threads: tables.append(pruned(texts, threads)), 2)
    bench.row("`metrics` on Natural Stories", f"{slow:.3g} s, {words / slow:,.0f} words a second")
    bench.speedup(f"with `prune={PRUNE:g}`, against that", one, slow, 4)
    two_threads(bench, one, two)
    errors = (tables[0][["surprisal", "entropy"]] - tables[1][["surprisal", "entropy"]]).abs()
    worst = errors.max(skipna=False)
    measured = f"{worst.surprisal:.1e} bits"
    bench.row("its largest error in surprisal", measured, "at most 0.001", worst.surprisal <= 1e-3)
    bench.row("its largest error in entropy", f"{worst.entropy:.1e} bits")

    sentences = sentences_of(tables[0])[::5]
    if theirs := gpt2(bench, sentences):
        what = f"`metrics` on every fifth sentence, against GPT-2 small ({theirs.seconds:.3g} s)"
        bench.speedup(what, seconds(partial(exact, sentences, 1), 1), theirs.seconds)
        ours = seconds(partial(pruned, sentences, 1), 2)
        bench.speedup(f"the same with `prune={PRUNE:g}`", ours, theirs.seconds)


def sentences_of(table: pd.DataFrame) -> list[str]:
    """The sentences into which ``metrics`` cut its texts."""
    return list(table.groupby("sentence").word.agg(" ".join))


def by_threads(grammar: Grammar, prune: float = 0) -> Callable[..., pd.DataFrame]:
    """``metrics`` with a number of threads as its second argument, and all compiling done."""
    readers = {threads: IncrementalParser(grammar, threads, prune=prune) for threads in (1, 2)}
    for reader in readers.values():
        reader.metrics("Owls hoot.")
    return lambda texts, threads, **options: readers[threads].metrics(texts, **options)


def two_threads(bench: Bench, one: float, two: float) -> None:
    bench.speedup("the same on two threads, against one", two, one, 1.85)


def spacy(bench: Bench, sentences: list[list[str]]) -> Result | None:
    printed = peer(bench, "spaCy's small parser", "en_core_web_sm", "peer_spacy.py", sentences)
    return Result(sum(map(len, sentences)), *printed) if printed else None


def gpt2(bench: Bench, sentences: list[str]) -> Result | None:
    """GPT-2's time, and its perplexity for each word between spaces."""
    if not (printed := peer(bench, "GPT-2 small", "transformers", "peer_gpt2.py", sentences)):
        return None
    (elapsed, nats), words = printed, sum(len(sentence.split()) for sentence in sentences)
    return Result(words, elapsed, math.exp(nats / words))


def peer(bench: Bench, name: str, module: str, script: str, sentences: object) -> list[float]:
    """The numbers that a peer prints for some sentences. If it is absent, a row says so."""
    if not (python := bench.python_with(module, name)):
        return []
    file = bench.written("sentences.json", [json.dumps(sentences)])
    printed = subprocess.check_output([python, HERE / script, file], env=os.environ | PEER_SETTINGS)
    if not printed:
        bench.row(name, "absent: the model has not been downloaded")
    return [float(number) for number in printed.split()]
