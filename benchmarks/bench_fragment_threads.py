"""What a second thread gains in searches for fragments, each timed as a whole command."""

from __future__ import annotations

from functools import partial

from bench_fragments import TRAIN, file_to_file, sample_trees
from bench_scale import FILE_TREES, frequent
from harness import Bench, on_one_and_two

TITLE = "Fragments on two threads, against one"

RECURRING_TREES = 250_000


def run(bench: Bench) -> None:
    sampled, output = bench.scratch / "sampled.mrg", bench.scratch / "fragments.tsv"
    one, two = on_one_and_two(partial(file_to_file, TRAIN, output), 5)
    bench.speedup("recurring fragments of 25,095 trees, file to file", two, one, 1.8)
    sample_trees(bench, sampled, RECURRING_TREES)
    one, two = on_one_and_two(partial(file_to_file, sampled, output), 2)
    bench.speedup(f"the same for {RECURRING_TREES:,} sampled trees", two, one, 1.8)
    sample_trees(bench, sampled, FILE_TREES)
    one, two = on_one_and_two(partial(frequent, [sampled], output), 2)
    bench.speedup(f"frequent fragments of {FILE_TREES:,} trees, in two passes", two, one, 1.8)
    sampled.unlink()
    output.unlink()
