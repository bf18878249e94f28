"""Recurring fragments from file to file, against the baseline and disco-dop, and at scale."""

from __future__ import annotations

from itertools import islice
from pathlib import Path

from harness import CRAFT, PCFGRS, Bench, Result, Run, count_leaves, measure, seconds
from pcfgrs import Grammar, Treebank, dop

TITLE = "Fragments"

TRAIN = CRAFT / "train.h1v1.mrg"
PEER_TREES = 8_000
SCALES = (25_000, 250_000, 1_000_000)


def file_to_file(trees: Path, output: Path, threads: int) -> Run:
    """One run of the whole command, start-up included."""
    return measure(*PCFGRS, "fragments", trees, "-o", output, "-j", threads)


def sample_trees(bench: Bench, path: Path, count: int, seed: int = 0) -> None:
    """Write some trees that are drawn from the treebank's own grammar."""
    grammar = bench.scratch / "sampler.pcfgrs"
    if not grammar.exists():
        Grammar.mle(Treebank.read(TRAIN)).save(grammar)
    measure(*PCFGRS, "sample", "-g", grammar, "--trees", "-n", count, "--seed", seed, "-o", path)


def run(bench: Bench) -> None:
    output = bench.scratch / "fragments.tsv"
    one = min((file_to_file(TRAIN, output, 1) for _ in range(9)), key=lambda run: run.seconds)
    what = "recurring fragments of 25,095 trees, file to file, against the baseline"
    bench.fraction(what, one.seconds, bench.baseline(), 0.4)
    peak = max(one.megabytes, file_to_file(TRAIN, output, 2).megabytes)
    bench.row(
        "peak memory of that, on one thread or two", f"{peak:.0f} MB", "under 300 MB", peak < 300
    )
    in_memory(bench)
    against_disco_dop(bench)
    at_scale(bench)


def in_memory(bench: Bench) -> None:
    bank = Treebank.read(TRAIN)
    one, two = (seconds(lambda n=n: dop.recurring_fragments(bank, n), 3) for n in (1, 2))
    bench.row("the same from a Treebank to a table", f"{one:.2f} s; {two:.2f} s on two threads")
    table = dop.recurring_fragments(bank)
    for what, work in {
        f"looking up those {len(table):,} fragments": lambda: dop.count(table[:], bank[:], 1),
        "all fragments within the default limits": lambda: dop.fragments(bank, threads=1),
        "counting all occurrences": lambda: dop.count_fragments(bank, threads=1),
        "counting all distinct fragments": lambda: dop.count_fragments(bank, True, threads=1),
    }.items():
        bench.row(what, f"{seconds(work, 2):.2f} s")


def against_disco_dop(bench: Bench) -> None:
    ours, theirs, same = beside_disco_dop(bench)
    if theirs:
        what = f"{PEER_TREES:,} trees, against disco-dop ({theirs.seconds:.1f} s)"
        bench.speedup(what, ours.seconds, theirs.seconds, 100)
        bench.agreement("their lines and ours", same)


def beside_disco_dop(bench: Bench) -> tuple[Result, Result | None, bool]:
    """Our search, disco-dop's if it is installed, and whether the two write the same lines."""
    trees, ours, theirs = (bench.scratch / name for name in ("head.mrg", "ours.tsv", "theirs.tsv"))
    with TRAIN.open("rb") as lines:
        trees.write_bytes(b"".join(islice(lines, PEER_TREES)))
    words = count_leaves(Treebank.read(trees))
    result = Result(words, min(file_to_file(trees, ours, 1).seconds for _ in range(5)))
    if not (peer := bench.peer("discodop")):
        return result, None, False
    other = measure(peer, "fragments", trees, "--quiet", "-o", theirs).seconds
    same = sorted(ours.read_bytes().splitlines()) == sorted(theirs.read_bytes().splitlines())
    return result, Result(words, other), same


def keyness(bench: Bench, trees: Path, finding: Run) -> None:
    lines = trees.read_bytes().splitlines(keepends=True)
    halves = [bench.scratch / f"half-{number}.mrg" for number in (0, 1)]
    for number, half in enumerate(halves):
        half.write_bytes(b"".join(lines[number::2]))
    done = measure(*PCFGRS, "fragments", "--keyness", *halves, "--top", 200, "-j", 1)
    memory = f"{done.megabytes / finding.megabytes:.2f} of the memory of that search"
    bench.row("the top 200 of keyness between its halves", f"{done.seconds:.3g} s, {memory}")


def at_scale(bench: Bench) -> None:
    trees = bench.scratch / "sampled.mrg"
    costs = []
    for count in SCALES:
        sample_trees(bench, trees, count)
        done = measure(*PCFGRS, "fragments", trees, "-j", 1)
        size = trees.stat().st_size
        costs.append(done.seconds / (size + done.size) * 1e9)
        bench.row(
            f"{count:,} sampled trees ({size / 1e6:,.0f} MB), one thread, to a pipe",
            f"{done.seconds:.3g} s, {done.megabytes:,.0f} MB; "
            f"{done.lines:,} fragments in {done.size / 1e6:,.0f} MB",
            "within 6 GB",
            done.megabytes <= 6000,
        )
        if count == SCALES[1]:
            keyness(bench, trees, done)
    trees.unlink()
    measured = ", ".join(f"{cost:.1f}" for cost in costs)
    what = "seconds for each GB of input and output at those sizes"
    bench.row(what, measured, "no growth", costs[-1] <= costs[0])
