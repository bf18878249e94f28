"""Latent grammars: their cost against the baseline and the Berkeley parser, and their accuracy."""

from __future__ import annotations

import subprocess
from functools import partial
from pathlib import Path

from harness import CRAFT, DATA, PCFGRS, Bench, measure, on_one_and_two, seconds, short_trees
from pcfgrs import Grammar, Parser, Tree, Treebank, evaluate

TITLE = "Latent grammars"

BERKELEY = "edu.berkeley.nlp.PCFGLA"


def run(bench: Bench) -> None:
    baseline, bank = bench.baseline(), Treebank.read(CRAFT / "train.mrg")
    gold = short_trees(CRAFT / "dev.mrg")
    sentences = [tree.leaves() for tree in gold if len(tree.leaves()) >= 5][:500]

    trained = {}

    def train(threads: int) -> None:
        trained[threads] = Grammar.from_treebank(bank[::3], cycles=4, threads=threads)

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
    accuracy(bench, "their F1 on CRAFT dev", four, gold, 87.5)
    gum = Grammar.from_treebank(Treebank.read(DATA / "gum/train"), cycles=5, ensemble=4)
    accuracy(bench, "F1 of four from GUM train, on GUM dev", gum, short_trees(DATA / "gum/dev"), 86)

    if berkeley := bench.peer("berkeleyparser"):
        against_berkeley(bench, berkeley, bank[::3], sentences, one, parsing)


def accuracy(
    bench: Bench, what: str, grammar: Grammar, gold: list[Tree], target: float = 0
) -> None:
    found = Parser(grammar).parse_many([tree.leaves() for tree in gold])
    f1 = evaluate(gold, found).f1
    verdict = (f"at least {target:g}", f1 >= target) if target else ()
    bench.row(
        what, f"{f1:.2f}; {len(gold) - found.count(None):,} of {len(gold):,} parsed", *verdict
    )


def against_berkeley(
    bench: Bench,
    program: str,
    bank: Treebank,
    sentences: list[list[str]],
    training: float,
    parsing: float,
) -> None:
    """``program`` runs the Java class that its first argument names, from the parser's jar."""
    trees, model, text = (Path(bench.scratch, f"berkeley.{end}") for end in ("mrg", "gr", "txt"))
    bank.write(trees)
    text.write_text("".join(" ".join(tokens) + "\n" for tokens in sentences), encoding="utf-8")
    train = ["-path", trees, "-out", model, "-treebank", "SINGLEFILE", "-SMcycles", "4"]
    for what, ours, command in [
        ("training", training, [f"{BERKELEY}.GrammarTrainer", *train]),
        ("parsing", parsing, [f"{BERKELEY}.BerkeleyParser", "-gr", model, "-inputFile", text]),
    ]:
        theirs = seconds(
            partial(subprocess.run, [program, *command], capture_output=True, check=True), 1
        )
        bench.speedup(
            f"4 cycles, {what}, against the Berkeley parser ({theirs:.0f} s)", ours, theirs
        )
