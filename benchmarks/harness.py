"""What the benchmarks share: the data folder, the baseline, timing and the rows of the table."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from pcfgrs import Tree, Treebank, evaluate

HERE = Path(__file__).parent
DATA = Path(os.environ.get("PCFGRS_DATA", HERE.parent.parent / "shared")).resolve() / "data"
CRAFT = DATA / "craft"
PCFGRS = [sys.executable, "-m", "pcfgrs"]
# By custom, trees are scored on sentences of up to this many tokens.
MAX_LENGTH = 40
# Work that has taken this long is not tried again.
LONG_SECONDS = 4

T = TypeVar("T")


def dev500() -> list[list[str]]:
    """The benchmark's sentences, as tokens."""
    lines = (CRAFT / "dev500.txt").read_text(encoding="utf-8").rstrip("\n").split("\n")
    return [line.split(" ") for line in lines]


def short_trees(path: Path) -> list[Tree]:
    return [tree for tree in Treebank.read(path).clean() if len(tree.leaves()) <= MAX_LENGTH]


def count_leaves(trees: Sequence[Tree]) -> int:
    return sum(len(tree.leaves()) for tree in trees)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """What some work returns, and its wall time."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest wall time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def best_try(work: Callable[[], T]) -> tuple[T, float]:
    """Like ``timed``, but short work is tried up to five times, and the quickest try counts."""
    tries = [timed(work)]
    while len(tries) < 5 and sum(elapsed for _, elapsed in tries) < LONG_SECONDS:
        tries.append(timed(work))
    return min(tries, key=itemgetter(1))


def with_cpu_seconds(work: Callable[[], T]) -> tuple[T, float]:
    """What some work returns, and the CPU time of all its threads and child processes."""
    start = sum(os.times()[:4])
    return work(), sum(os.times()[:4]) - start


def on_one_and_two(work: Callable[[int], object], repeats: int = 7) -> tuple[float, float]:
    """The shortest times on one thread and on two, taken in turns to share any noise."""
    turns = [[seconds(partial(work, threads), 1) for threads in (1, 2)] for _ in range(repeats)]
    return min(one for one, _ in turns), min(two for _, two in turns)


@dataclass(frozen=True)
class Result:
    """How fast and how well one tool did one job."""

    words: int
    seconds: float
    score: float | None = None
    """The job's own measure of accuracy, if it has one."""
    training: float | None = None
    """The CPU seconds of training the model, if it was trained here."""

    @property
    def speed(self) -> float:
        """Words a second."""
        return self.words / self.seconds


def parsing_result(parse_many: Callable, gold: Sequence[Tree]) -> Result:
    """The shortest time to parse the words of some trees, and the F1 on the short ones."""
    tokens = [tree.leaves() for tree in gold]
    found, elapsed = best_try(lambda: [best and best.tree for best in parse_many(tokens)])
    return Result(count_leaves(gold), elapsed, evaluate(gold, found, max_length=MAX_LENGTH).f1)


# A child's peak memory starts from its parent's, so a small process stands in between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
unit = 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - start, peak * unit, file=sys.stderr)
"""


@dataclass(frozen=True)
class Run:
    """What one command took, and what it wrote to its pipe."""

    seconds: float
    megabytes: float
    lines: int
    size: int


def measure(*command: object) -> Run:
    """Run a command to its end, reading and dropping its standard output."""
    launch = [sys.executable, "-c", LAUNCHER, *map(str, command)]
    lines = size = 0
    with subprocess.Popen(launch, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while block := process.stdout.read1(1 << 20):
            lines, size = lines + block.count(b"\n"), size + len(block)
        report = process.stderr.read().decode()
    if process.returncode:
        raise RuntimeError(report)
    elapsed, peak = map(float, report.split()[-2:])
    return Run(elapsed, peak / 1e6, lines, size)


@dataclass(eq=False)
class Bench:
    """One run of the benchmarks. Each topic's ``run(bench)`` adds its rows."""

    scratch: Path
    """A temporary folder."""
    peers: bool = True
    """Whether to time other tools, which takes most of the run."""
    grammar: Path | None = None
    """A grammar file for the topic ``defaults``, in place of the built-in grammar."""
    models: Path | None = None
    """A folder that keeps the models of other tools from one run to the next."""
    _baselines: dict[tuple[str, str], float] = field(default_factory=dict)

    def baseline(self, grammar: str = "h1v1", mode: str = "viterbi") -> float:
        """Seconds that textbook_cky.cpp takes to parse dev500, measured once in this run."""
        program = self.scratch / "textbook_cky"
        if not program.exists():
            subprocess.run(["g++", "-O2", "-o", program, HERE / "textbook_cky.cpp"], check=True)
        if (grammar, mode) not in self._baselines:
            files = [CRAFT / name for name in (f"{grammar}.rules", f"{grammar}.lex", "dev500.txt")]
            done = subprocess.run([program, *files, mode], capture_output=True, check=True)
            self._baselines[grammar, mode] = float(done.stderr)
            self.row(f"baseline, {grammar}, {mode}", f"{float(done.stderr):.2f} s")
        return self._baselines[grammar, mode]

    def peer(self, program: str) -> str | None:
        """The path of another tool; if it is not on PATH, a row says so."""
        path = shutil.which(program) if self.peers else None
        if path is None:
            self.row(program, "absent from PATH" if self.peers else "not run")
        return path

    def python_with(self, module: str, name: str) -> Path | None:
        """This Python or the first on PATH that has a peer's module; if none has, a row says so."""
        probe = f"import importlib.util as u; raise SystemExit(not u.find_spec({module!r}))"
        others = (Path(folder, "python") for folder in os.get_exec_path())
        for python in (Path(sys.executable), *others) if self.peers else ():
            if python.is_file() and subprocess.run([python, "-c", probe]).returncode == 0:
                return python
        self.row(name, "absent from every Python on PATH" if self.peers else "not run")
        return None

    def peer_model(self, name: str, train: Callable[[Path], object]) -> tuple[Path, float]:
        """Another tool's model file, and the CPU seconds in which ``train`` wrote it."""
        folder = self.models or self.scratch
        model, cost = folder / name, folder / f"{name}.seconds"
        # The time is written last, so a training that was stopped is done again.
        if not cost.exists():
            folder.mkdir(parents=True, exist_ok=True)
            cost.write_text(f"{with_cpu_seconds(partial(train, model))[1]:.1f}\n")
        return model, float(cost.read_text())

    def written(self, name: str, lines: Sequence[str]) -> Path:
        """A temporary file with some lines."""
        path = self.scratch / name
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    def row(self, what: str, measured: str, target: str = "", met: bool | None = None) -> None:
        """Print one row of the table."""
        verdict = "" if met is None else "met" if met else "**short**"
        print(f"| {what} | {measured} | {target} | {verdict} |", flush=True)

    def speedup(self, what: str, ours: float, theirs: float, target: float | None = None) -> None:
        """A row for how many times faster ``ours`` seconds is than ``theirs``."""
        measured = f"{ours:.3g} s, {theirs / ours:,.{2 if theirs < 10 * ours else 0}f}x"
        if target is None:
            self.row(what, measured)
        else:
            self.row(what, measured, f"at least {target:g}x", theirs / ours >= target)

    def agreement(self, what: str, same: bool) -> None:
        """A row for whether another tool's answers are the same as ours."""
        self.row(what, "identical" if same else "different", "identical", same)

    def fraction(self, what: str, ours: float, theirs: float, target: float) -> None:
        """A row for ``ours`` seconds as a multiple of ``theirs``."""
        measured = f"{ours:.3g} s, {ours / theirs:.2f} of it"
        self.row(what, measured, f"at most {target:.2g}", ours / theirs <= target)


LENGTHS = (70, 100, 160, 250, 400)


def length_curve(
    bench: Bench, what: str, work: Callable[[list[str]], object], words: list[str]
) -> None:
    """A row of times over the cube of the length, each against that at the first length."""
    times = [seconds(partial(work, words[:n]), 3 if n == LENGTHS[0] else 1) for n in LENGTHS]
    ratios = [
        time / times[0] * (LENGTHS[0] / n) ** 3 for n, time in zip(LENGTHS, times, strict=True)
    ]
    measured = f"{times[0]:.3g} s; " + ", ".join(f"{ratio:.2f}" for ratio in ratios[1:])
    bench.row(f"length curve of {what}", measured, "at most 1.5", max(ratios) <= 1.5)
