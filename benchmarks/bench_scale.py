"""Fragments of more trees than memory holds. It needs 11 GB in the temporary folder."""

from __future__ import annotations

import filecmp
import sys
from pathlib import Path

from harness import CRAFT, PCFGRS, Bench, Run, measure
from pcfgrs import Grammar, Treebank

TITLE = "Fragments past memory"

FILE_TREES, FILES, MIN_COUNT = 1_000_000, 20, 5_000
# The same budget on every machine: each thread's blocks, and the candidates, must fit in it.
SMALL_BUDGET = """
import pcfgrs.cli, pcfgrs.dop._two_passes as search
search.memory_budget = lambda: 10**9
pcfgrs.cli.main()
"""


def frequent(files: list[Path], output: Path, threads: int, *, in_memory: bool = False) -> Run:
    """All fragments of some files, at a count in proportion to their number."""
    program = PCFGRS if in_memory else [sys.executable, "-c", SMALL_BUDGET]
    least = MIN_COUNT * len(files) // FILES
    return measure(
        *program, "fragments", *files, "--all", "--min-count", least, "-o", output, "-j", threads
    )


def run(bench: Bench) -> None:
    grammar = bench.scratch / "craft.pcfgrs"
    Grammar.mle(Treebank.read(CRAFT / "train.h1v1.mrg")).save(grammar)
    files = [bench.scratch / f"sampled-{seed:02}.mrg" for seed in range(FILES)]
    for seed, file in enumerate(files):
        sampling = ["-g", grammar, "--trees", "-n", FILE_TREES, "--seed", seed, "-o", file]
        measure(*PCFGRS, "sample", *sampling)
    held, streamed = bench.scratch / "held.tsv", bench.scratch / "streamed.tsv"
    tenth = files[: FILES // 10]
    trees, all_trees = FILE_TREES * len(tenth), FILE_TREES * FILES

    in_memory = frequent(tenth, held, 1, in_memory=True)
    measured = f"{in_memory.seconds:.3g} s, {in_memory.megabytes:,.0f} MB"
    bench.row(f"`--all --min-count {MIN_COUNT // 10}`, {trees:,} sampled trees in memory", measured)
    one, two = (frequent(tenth, streamed, threads) for threads in (1, 2))
    bench.row("the same in two passes", f"{one.seconds:.3g} s, {one.megabytes:,.0f} MB")
    same = filecmp.cmp(held, streamed, shallow=False)
    bench.row("their lines", "identical" if same else "different", "identical", same)
    bench.speedup("the same on two threads, against one", two.seconds, one.seconds, 1.8)

    whole = frequent(files, streamed, 2)
    size = sum(file.stat().st_size for file in files)
    what = f"`--min-count {MIN_COUNT}`, {all_trees:,} trees ({size / 1e9:.1f} GB), two threads"
    measured = f"{whole.seconds:.3g} s, {whole.megabytes:,.0f} MB"
    bench.row(what, measured, "within 1 GB", whole.megabytes <= 1000)
    in_memory = frequent(tenth, held, 2, in_memory=True)
    what = "its time for each tree, against that in memory on two threads"
    bench.fraction(what, whole.seconds, 10 * in_memory.seconds, 2)
    what = "its time against ten times that of a tenth of the trees"
    bench.fraction(what, whole.seconds, 10 * two.seconds, 1.1)

    for what, options in {"`--count`": ["--count"], "`--complete`": ["--complete", held]}.items():
        done = measure(*PCFGRS, "fragments", *options, *tenth, "-j", 1)
        bench.row(f"{what}, {trees:,} trees", f"{done.seconds:.3g} s, {done.megabytes:,.0f} MB")
    for file in files:
        file.unlink()
