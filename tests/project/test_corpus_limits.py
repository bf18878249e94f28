"""Fragments, searches, classifiers and beams raise LimitError where memory is short."""

import subprocess
import sys

import pytest

PROGRAM = """
import itertools, random, resource
import numpy
from pcfgrs import LimitError, MaxEnt, Tagger, Treebank, dop

with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 150_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
dice = random.Random(0)
tagger = Tagger.train([[("w", f"T{n}")] for n in range(30)], 1, templates="w0 t-4t-3t-2t-1")
flat = Treebank(
    "(S " + " ".join(f"(X {dice.choice('ab')})" for _ in range(60)) + ")" for _ in range(300)
)

def doubled(table):
    while True:
        table = dop.FragmentTable.concat([table] * 8)

calls = {
    "beam": lambda: tagger.tag(["w"] * 20, beam=10**6),
    "kbest": lambda: tagger.kbest(["w"] * 200, 10**4),
    "table": lambda: dop.fragments(flat, None, None, 1, max_fragments=10**15, top=10**9, threads=1),
    "joined": lambda: doubled(dop.fragments(flat[:1], min_count=1)),
    "distinct": lambda: dop.count_fragments(flat, True, budget=10**12, threads=1),
    "events": lambda: MaxEnt.train(([str(n) * 200], "A") for n in itertools.count()),
    "probabilities": lambda: MaxEnt.train([("x", n) for n in range(5000)], iterations=0)
    .probabilities_many(itertools.repeat("x"), 1),
    "matches": lambda: flat.search("__ : __=a : __=b", 1, all_bindings=True),
}
for name, call in calls.items():
    try:
        call()
    except LimitError:
        print(name, flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and sets a limit")
def test_each_call_is_refused_and_python_lives():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=600
    )
    refused = "beam kbest table joined distinct events probabilities matches"
    assert (done.returncode, " ".join(done.stdout.split())) == (0, refused), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and sets a limit")
def test_thousands_of_tags_fit_in_little_memory():
    script = """
import resource
from pcfgrs import Grammar
letters = str.maketrans("0123456789", "abcdefghij")
tags = [*range(5000), *[0] * 5000]
trees = [f"(S (T{tag} {str(n).translate(letters)}))" for n, tag in enumerate(tags)]
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
Grammar.from_treebank(trees, threads=1)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
