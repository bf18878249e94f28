"""The tables and the plot of docs/performance.md, in the form that the page has them.

The README repeats the first table. Tools that are absent are named on standard error.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial

import bench_defaults as defaults
import bench_dependencies as dependencies
import bench_fragments as fragments
import bench_latent as latent
import bench_parsing as parsing
import bench_search as search
import bench_tagging as tagging
import speed_plot
from english_tables import stories, story_trees
from harness import (
    CRAFT,
    HERE,
    PCFGRS,
    Bench,
    Result,
    best_try,
    measure,
    parsing_result,
    short_trees,
    with_cpu_seconds,
)
from pcfgrs import Grammar, Parser, Tagger, dop

PLOT = HERE.parent / "docs" / "speed.svg"
FRENCH = "fr_sequoia"
SAMPLED_TREES = 1_000_000

Table = Iterator[Sequence[str]]
"""A header, and then the rows."""


def run(bench: Bench) -> None:
    show("The default jobs", beside_other_tools(bench))
    show("The English grammars", english_grammars())
    show("Models from a treebank", craft_models(bench))
    show("Grammars from dependency treebanks", dependency_grammars(bench))
    show("Whole commands", commands(bench))


def show(title: str, table: Table) -> None:
    with redirect_stdout(sys.stderr):
        header, *rows = table
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    print(f"## {title}\n", *lines, sep="\n", end="\n\n", flush=True)


def rounded(number: float) -> str:
    """Two digits, since timings vary too much to have a third."""
    short = float(f"{number:.2g}")
    return f"{short:,.0f}" if short >= 10 else f"{short:#.2g}"


@dataclass(frozen=True)
class Comparison:
    """One job, done by pcfgrs and by another tool."""

    job: str
    ours: Result
    tool: str
    theirs: Result | None
    accuracy: str
    """What the table says of each side's accuracy, with a place for the score if there is one."""

    def cells(self) -> tuple[str, ...]:
        return self.job, *self.side(self.ours), self.tool, *self.side(self.theirs)

    def side(self, result: Result | None) -> tuple[str, str]:
        if result is None:
            return "absent", ""
        # spaCy has no score that fits its job's measure.
        if result.score is None and "{" in self.accuracy:
            return rounded(result.speed), "not comparable"
        training = f"; trained in {rounded(result.training)} s" if result.training else ""
        return rounded(result.speed), self.accuracy.format(result.score) + training


def beside_other_tools(bench: Bench) -> Table:
    yield "job", "pcfgrs, words a second", "accuracy", "other tool", "words a second", "accuracy"
    found = list(comparisons(bench))
    yield from (comparison.cells() for comparison in found)
    speeds = [(it.job, it.ours.speed, it.tool, it.theirs and it.theirs.speed) for it in found]
    speed_plot.draw(speeds, rounded, PLOT)


def comparisons(bench: Bench) -> Iterator[Comparison]:
    ours, sentences = story_surprisal("default", 0)
    theirs = defaults.gpt2(bench, sentences)
    yield Comparison("Surprisal, English", ours, "GPT-2 small", theirs, "perplexity {:.0f}")

    theirs = defaults.spacy(bench, [tree.leaves() for tree in story_trees()])
    yield Comparison("Parsing, English", story_parsing("default"), "spaCy", theirs, "F1 {:.1f}")

    ours, theirs = latent.small_grammar(), latent.berkeley(bench)
    yield Comparison("Parsing, from a treebank", ours, "Berkeley parser", theirs, "F1 {:.1f}")

    ours, theirs = treebank_parsing(bench, FRENCH), dependencies.udpipe(bench, FRENCH)
    yield Comparison("Dependency parsing, French", ours, "UDPipe", theirs, "LAS {:.1f}")

    ours, theirs = parsing.exact_result(), parsing.exact_peer(bench, "discodop")
    yield Comparison("Exact parsing, plain PCFG", ours, "disco-dop", theirs, "exact")

    for job, tool, (ours, theirs, same) in [
        ("Recurring fragments", "disco-dop", fragments.beside_disco_dop(bench)),
        ("Tree search", "NLTK", search.beside_nltk(bench)),
    ]:
        if theirs and not same:
            raise RuntimeError(f"{job}: {tool} and pcfgrs disagree")
        yield Comparison(job, ours, tool, theirs, "exact")


def story_parsing(name: str) -> Result:
    return parsing_result(Parser(Grammar.english(name), threads=1).parse_many, story_trees())


def story_surprisal(name: str, prune: float) -> tuple[Result, list[str]]:
    """The time and the perplexity of ``metrics`` on Natural Stories, and its sentences."""
    metrics, texts = defaults.by_threads(Grammar.english(name), prune), stories()
    words, elapsed = best_try(lambda: metrics(texts, 1))
    return Result(len(words), elapsed, 2 ** words.surprisal.mean()), defaults.sentences_of(words)


def treebank_parsing(bench: Bench, name: str) -> Result:
    return dependencies.dependency_result(bench, name, *dependencies.trained(name))


def english_grammars() -> Table:
    yield "in place of the default", "surprisal, words a second", "parsing, words a second"
    pruned, fast = story_surprisal("default", defaults.PRUNE)[0], story_surprisal("fast", 0)[0]
    yield f"`prune={defaults.PRUNE:g}`".replace("e-0", "e-"), rounded(pruned.speed), ""
    yield '`Grammar.english("fast")`', rounded(fast.speed), rounded(story_parsing("fast").speed)


def craft_models(bench: Bench) -> Table:
    yield "model", "command", "training, s", "words a second", "accuracy"
    gold, saved = short_trees(CRAFT / "dev.mrg"), bench.scratch / "model.pcfgrs"

    def train(command: str, threads: int = 1) -> tuple[str, ...]:
        options = [CRAFT / "train.mrg", "-o", saved, "-j", threads]
        _, training = with_cpu_seconds(lambda: measure(*PCFGRS, *command.split(), *options))
        return f"`{command}`", rounded(training)

    def parse(model: Parser | dop.Model | None = None) -> tuple[str, ...]:
        parse_many = (model or Parser(Grammar.load(saved))).parse_many
        result = parsing_result(partial(parse_many, threads=1), gold)
        return rounded(result.speed), f"F1 {result.score:.1f}"

    yield "Plain PCFG", *train("induce"), *parse()
    yield "DOP", *train("dop train"), *parse(dop.Model.load(saved))
    yield "Latent grammar", *train("induce --cycles 5"), *parse()
    # On one thread, this training would take half of the time of all the tables.
    yield "Ensemble of four", *train("induce --cycles 5 --ensemble 4", threads=2), *parse()
    costs, result = train("tagger train"), tagging.tagging_result(Tagger.load(saved))
    yield "Tagger", *costs, rounded(result.speed), f"{result.score:.1f}% of tags"


def dependency_grammars(bench: Bench) -> Table:
    yield "treebank", "words a second", "LAS"
    for title, name in ("Turkish IMST", "tr_imst"), ("Vietnamese VTB", "vi_vtb"):
        result = treebank_parsing(bench, name)
        yield title, rounded(result.speed), f"{result.score:.1f}"


def commands(bench: Bench) -> Table:
    yield "command", "input", "seconds", "memory, MB"
    sampled = bench.scratch / "sampled.mrg"
    fragments.sample_trees(bench, sampled, SAMPLED_TREES)
    for command, what, argument in [
        ("surprisal", "One sentence", "The horse raced past the barn fell."),
        ("fragments", f"{SAMPLED_TREES:,} trees drawn from CRAFT's grammar", sampled),
    ]:
        done, _ = best_try(partial(measure, *PCFGRS, command, argument, "-j", 1))
        yield f"`{command}`", what, rounded(done.seconds), rounded(done.megabytes)
