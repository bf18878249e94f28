"""Fragments of more trees than memory holds. It needs 11 GB in the temporary folder."""

from __future__ import annotations

import filecmp
import sys
from pathlib import Path

from bench_fragments import sample_trees
from harness import PCFGRS, Bench, Run, measure

TITLE = "Fragments past memory, on two threads"

FILE_TREES, FILES, MIN_COUNT = 1_000_000, 20, 5_000
# The command as it runs where the trees do not fit in memory, however much this machine has.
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
    files = [bench.scratch / f"sampled-{seed:02}.mrg" for seed in range(FILES)]
    for seed, file in enumerate(files):
        sample_trees(bench, file, FILE_TREES, seed)
    held, streamed = bench.scratch / "held.tsv", bench.scratch / "streamed.tsv"
    tenth = files[: FILES // 10]
    trees, all_trees = FILE_TREES * len(tenth), FILE_TREES * FILES

    in_memory = frequent(tenth, held, 2, in_memory=True)
    measured = f"{in_memory.seconds:.3g} s, {in_memory.megabytes:,.0f} MB"
    bench.row(f"`--all --min-count {MIN_COUNT // 10}`, {trees:,} sampled trees in memory", measured)
    in_blocks = frequent(tenth, streamed, 2)
    bench.row("the same in two passes", f"{in_blocks.seconds:.3g} s, {in_blocks.megabytes:,.0f} MB")
    same = filecmp.cmp(held, streamed, shallow=False)
    bench.row("their lines", "identical" if same else "different", "identical", same)

    whole = frequent(files, streamed, 2)
    size = sum(file.stat().st_size for file in files)
    what = f"`--min-count {MIN_COUNT}`, {all_trees:,} trees ({size / 1e9:.1f} GB)"
    measured = f"{whole.seconds:.3g} s, {whole.megabytes:,.0f} MB"
    bench.row(what, measured, "within 1 GB", whole.megabytes <= 1000)
    what = "its time for each tree, against that in memory"
    bench.fraction(what, whole.seconds, 10 * in_memory.seconds, 2)
    what = "its time against ten times that of a tenth of the trees"
    bench.fraction(what, whole.seconds, 10 * in_blocks.seconds, 1.1)

    for what, options in {"`--count`": ["--count"], "`--complete`": ["--complete", held]}.items():
        done = measure(*PCFGRS, "fragments", *options, *tenth, "-j", 2)
        bench.row(f"{what}, {trees:,} trees", f"{done.seconds:.3g} s, {done.megabytes:,.0f} MB")
    for file in files:
        file.unlink()
