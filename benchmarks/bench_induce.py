"""How fast a grammar is estimated from a treebank, and how well it parses."""

from __future__ import annotations

from harness import CRAFT, MAX_LENGTH, Bench, seconds, short_trees
from pcfgrs import Grammar, Parser, Treebank, evaluate

TITLE = "Grammars from treebanks"


def run(bench: Bench) -> None:
    def estimate() -> Grammar:
        return Grammar.from_treebank(Treebank.read(CRAFT / "train.mrg"))

    what = "reading CRAFT train and `from_treebank`, against the baseline's h1v1 run"
    bench.fraction(what, seconds(estimate), bench.baseline(), 1 / 3)

    gold = short_trees(CRAFT / "dev.mrg")
    found = Parser(estimate()).parse_many(tree.leaves() for tree in gold)
    f1, failed = evaluate(gold, found).f1, found.count(None)
    what = f"labelled F1 on CRAFT dev, default settings, from words, up to {MAX_LENGTH} of them"
    measured = f"{f1:.2f}; {len(gold) - failed:,} of {len(gold):,} parsed"
    bench.row(what, measured, "at least 76, all parsed", f1 >= 76 and not failed)
