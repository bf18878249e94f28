"""Surprisal and entropy: dev500 against the baseline, the built-in grammar, and long sentences."""

from __future__ import annotations

from functools import partial

from harness import CRAFT, Bench, dev500, length_curve, on_one_and_two, seconds
from pcfgrs import Grammar, IncrementalParser, Treebank

TITLE = "Surprisal and entropy"

PARTS = ["syntactic_surprisal", "lexical_surprisal", "structure_entropy", "structure_reduction"]


def run(bench: Bench) -> None:
    craft(bench)
    bank = Treebank.read(CRAFT.parent / "naturalstories" / "all-parses.txt.penn")
    stories = [tree.leaves() for tree in bank]
    english(bench, stories)
    lengths(bench)


def craft(bench: Bench) -> None:
    sentences = dev500()
    words = sum(map(len, sentences))
    for name in ("h1v1", "h2v2"):
        grammar = Grammar.load(CRAFT / f"{name}.rules", CRAFT / f"{name}.lex")
        readers = {threads: IncrementalParser(grammar, threads) for threads in (1, 2)}
        one, two = on_one_and_two(lambda n, readers=readers: readers[n].metrics(sentences), 5)
        baseline = bench.baseline(name, "inside")
        bench.speedup(f"`metrics`, {name}, one thread", one, baseline, 18)
        bench.row(f"`metrics`, {name}, words a second", f"{words / one:,.0f}")
        bench.speedup(f"`metrics`, {name}, two threads against one", two, one, 1.7)
        metrics = partial(readers[1].metrics, sentences)
        bare = seconds(partial(metrics, entropy=False), 3)
        bench.speedup(f"`metrics`, {name}, `entropy=False`", bare, baseline, 32)
        full = seconds(partial(metrics, add=PARTS), 3)
        bench.fraction(f"with surprisal's parts and structure entropy, {name}", full, one, 2)


def english(bench: Bench, stories: list[list[str]]) -> None:
    grammar = Grammar.english()
    compiling = seconds(partial(IncrementalParser, grammar))
    bench.row("compiling the built-in grammar", f"{compiling * 1000:.0f} ms")
    reader = IncrementalParser(grammar, 1)
    reading = seconds(partial(reader.metrics, stories), 1)
    what = "Natural Stories, built-in grammar, one thread, against the baseline on dev500"
    bench.fraction(what, reading, bench.baseline(), 3)
    state = reader.start().advance("The horse that was raced past the old barn")
    step = seconds(partial(state.advance, "fell"), 20) * 1000
    bench.row("`advance` to the tenth word", f"{step:.1f} ms", "at most 3 ms", step <= 3)
    for what, call in [
        ("next_words", partial(state.next_words, 10)),
        ("tags", partial(state.tags, 4)),
        ("analyses", partial(state.analyses, 10)),
    ]:
        bench.row(f"`{what}` after nine words", f"{seconds(call) * 1000:.1f} ms")


def lengths(bench: Bench) -> None:
    tokens = [token for sentence in dev500() for token in sentence]
    h2v2 = Grammar.load(CRAFT / "h2v2.rules", CRAFT / "h2v2.lex")
    for name, grammar in (("h2v2", h2v2), ("the built-in grammar", Grammar.english())):
        metrics = IncrementalParser(grammar, 1).metrics
        length_curve(bench, f"`metrics`, {name}", lambda words, f=metrics: f([words]), tokens)
