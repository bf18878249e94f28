"""Latent grammars: their cost against the baseline and the Berkeley parser, and their accuracy."""

from __future__ import annotations

import subprocess
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import (
    CRAFT,
    DATA,
    PCFGRS,
    Bench,
    Result,
    count_leaves,
    measure,
    on_one_and_two,
    parsing_result,
    seconds,
    short_trees,
    with_cpu_seconds,
)
from pcfgrs import Grammar, Parser, Tree, Treebank, evaluate

TITLE = "Latent grammars"

BERKELEY = "edu.berkeley.nlp.PCFGLA"
SMALL_CYCLES = 4
# Java compiles its code while it runs, so the Berkeley parser first parses some training sentences.
WARM_UP_SENTENCES = 100


def run(bench: Bench) -> None:
    baseline, bank = bench.baseline(), Treebank.read(CRAFT / "train.mrg")
    gold = short_trees(CRAFT / "dev.mrg")
    sentences = [tree.leaves() for tree in gold if len(tree.leaves()) >= 5][:500]

    small, trained = small_treebank(), {}

    def train(threads: int) -> None:
        trained[threads] = Grammar.from_treebank(small, cycles=SMALL_CYCLES, threads=threads)

    one, two = on_one_and_two(train, 1)
    bench.fraction("4 cycles on every third CRAFT tree, against the baseline", one, baseline, 3)
    bench.speedup("the same on two threads, against one", two, one, 1.7)
    parsing = seconds(partial(Parser(trained[1], threads=1).parse_many, sentences), 2)
    bench.fraction(
        "parsing 500 dev sentences with it, against the baseline", parsing, baseline, 0.5
    )
    accuracy(bench, "its F1 on CRAFT dev", trained[1], gold)

    saved = bench.scratch / "latent.pcfgrs"
    whole = measure(*PCFGRS, "induce", CRAFT / "train.mrg", "--cycles", 5, "-j", 1, "-o", saved)
    bench.fraction("5 cycles on all of CRAFT, against the baseline", whole.seconds, baseline, 25)
    memory = f"{whole.megabytes:.0f} MB; the file has {saved.stat().st_size / 1e6:.1f} MB"
    bench.row("its peak memory", memory, "at most 2,000 MB", whole.megabytes <= 2000)
    accuracy(bench, "its F1 on CRAFT dev", Grammar.load(saved), gold, 86)

    four = Grammar.from_treebank(bank, cycles=5, ensemble=4)
    together = seconds(partial(Parser(four, threads=1).parse_many, sentences), 1)
    bench.fraction("parsing the 500 with four such, against the baseline", together, baseline, 1.5)
    accuracy(bench, "their F1 on CRAFT dev", four, gold, 88)
    gum = Grammar.from_treebank(Treebank.read(DATA / "gum/train"), cycles=5, ensemble=4)
    accuracy(
        bench, "F1 of four from GUM train, on GUM dev", gum, short_trees(DATA / "gum/dev"), 86.3
    )

    if theirs := berkeley(bench):
        ours = small_grammar()
        what = "4 cycles on every third tree, against the Berkeley parser"
        bench.speedup(f"{what}: training", ours.training, theirs.training)
        bench.speedup("the same: parsing CRAFT dev", ours.seconds, theirs.seconds)
        bench.row("its F1 on CRAFT dev", f"{theirs.score:.2f}")


def accuracy(
    bench: Bench, what: str, grammar: Grammar, gold: list[Tree], target: float = 0
) -> None:
    found = Parser(grammar).parse_many([tree.leaves() for tree in gold])
    f1 = evaluate(gold, found).f1
    verdict = (f"at least {target:g}", f1 >= target) if target else ()
    bench.row(
        what, f"{f1:.2f}; {len(gold) - found.count(None):,} of {len(gold):,} parsed", *verdict
    )


def small_treebank() -> Treebank:
    """As many trees as the Berkeley parser can learn from in a few minutes."""
    return Treebank.read(CRAFT / "train.mrg")[::3]


def small_grammar() -> Result:
    """Our side of the comparison with the Berkeley parser."""
    train = partial(Grammar.from_treebank, small_treebank(), cycles=SMALL_CYCLES, threads=1)
    grammar, training = with_cpu_seconds(train)
    result = parsing_result(Parser(grammar, threads=1).parse_many, short_trees(CRAFT / "dev.mrg"))
    return replace(result, training=training)


def berkeley(bench: Bench) -> Result | None:
    """The Berkeley parser, with its default settings. If it is absent, a row says so."""
    # This program runs the Java class that its first argument names, from the parser's jar.
    if not (program := bench.peer("berkeleyparser")):
        return None
    bank, gold = small_treebank(), short_trees(CRAFT / "dev.mrg")

    def train(model: Path) -> None:
        bank.write(trees := bench.scratch / "berkeley.mrg")
        options = ["-path", trees, "-treebank", "SINGLEFILE", "-SMcycles", SMALL_CYCLES]
        measure(program, f"{BERKELEY}.GrammarTrainer", *options, "-out", model)

    model, training = bench.peer_model("craft.berkeley.gr", train)
    trees = [*bank[:WARM_UP_SENTENCES], *gold]
    text = bench.written("berkeley.txt", [" ".join(tree.leaves()) for tree in trees])
    command = [program, f"{BERKELEY}.BerkeleyParser", "-gr", model, "-inputFile", text]
    # The parser prints each tree as soon as it has it.
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as parser:
        lines = ((line.strip(), time.perf_counter()) for line in parser.stdout)
        parses, times = zip(*lines, strict=True)
    found = bench.written("berkeley.parsed", parses[WARM_UP_SENTENCES:])
    elapsed = times[-1] - times[WARM_UP_SENTENCES - 1]
    return Result(count_leaves(gold), elapsed, evaluate(gold, found).f1, training)
