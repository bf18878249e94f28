"""The default DOP model: its cost against the baseline, and its accuracy against the PCFG."""

from __future__ import annotations

from functools import partial

from harness import CRAFT, DATA, MAX_LENGTH, PCFGRS, Bench, measure, seconds, short_trees
from pcfgrs import Grammar, Parser, Tree, Treebank, dop, evaluate

TITLE = "DOP models"


def run(bench: Bench) -> None:
    baseline, saved = bench.baseline(), bench.scratch / "craft.dop.pcfgrs"
    training = measure(*PCFGRS, "dop", "train", CRAFT / "train.mrg", "-o", saved, "-j", 1)
    bench.fraction(
        "training on CRAFT, one thread, against the baseline", training.seconds, baseline, 6
    )
    memory = training.megabytes
    bench.row("its peak memory", f"{memory:.0f} MB", "at most 2,000 MB", memory <= 2000)
    loading = seconds(partial(dop.Model.load, saved), 3)
    size = saved.stat().st_size / 1e6
    bench.row(f"loading its {size:.0f} MB", f"{loading:.2f} s", "under 2 s", loading < 2)

    model, gold = dop.Model.load(saved), short_trees(CRAFT / "dev.mrg")
    sentences = [tree.leaves() for tree in gold if len(tree.leaves()) >= 5][:500]
    one, two = (seconds(partial(model.parse_many, sentences, threads=n), 2) for n in (1, 2))
    bench.fraction(
        "parsing 500 dev sentences, one thread, against the baseline", one, baseline, 0.6
    )
    bench.row("sentences a second", f"{len(sentences) / one:.0f}")
    bench.speedup("two threads against one", two, one, 1.7)

    ours, theirs = accuracy(bench, "CRAFT", model, Treebank.read(CRAFT / "train.mrg"), gold)
    bench.row("F1 on CRAFT", f"{ours:.2f}", "at least 82", ours >= 82)
    bench.row("its gain over the PCFG", f"{ours - theirs:.2f}", "at least 4", ours - theirs >= 4)
    gum = Treebank.read(DATA / "gum/train")
    accuracy(bench, "GUM", dop.Model.train(gum), gum, short_trees(DATA / "gum/dev"))


def accuracy(
    bench: Bench, corpus: str, model: dop.Model, bank: Treebank, gold: list[Tree]
) -> list[float]:
    """The F1 of the model and of the default PCFG, from raw words."""
    sentences, scores = [tree.leaves() for tree in gold], []
    for name, parser in [("DOP", model), ("PCFG", Parser(Grammar.from_treebank(bank)))]:
        found = parser.parse_many(sentences)
        result, failed = evaluate(gold, found), found.count(None)
        bench.row(
            f"{corpus} dev, {len(gold):,} sentences of up to {MAX_LENGTH} words, {name}",
            f"F1 {result.f1:.2f}, exact {result.exact_match:.1f}%, {failed} unparsed",
            "all parsed",
            not failed,
        )
        scores.append(result.f1)
    return scores
