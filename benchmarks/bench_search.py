"""Tree search against nltk.tgrep, on two threads, and at ten times the trees."""

from __future__ import annotations

from functools import partial
from importlib.util import find_spec

from harness import CRAFT, Bench, Result, count_leaves, on_one_and_two, seconds, timed
from pcfgrs import Tree, Treebank

TITLE = "Tree search"

# Both tools give these one meaning.
PATTERNS = [
    "NP < PP",
    "VP < (/^VB/ $. NP) !< PP",
    "S << (SBAR < WHNP)",
    "NP <, DT <- /^NN/ . VP",
    "PP >> (NP $.. VP)",
]
PEER_TREES = 5_000


def search_all(bank: Treebank, threads: int) -> list[int]:
    """The number of matches of each pattern."""
    return [len(bank.search(pattern, threads)) for pattern in PATTERNS]


def run(bench: Bench) -> None:
    bank = Treebank.read(CRAFT / "train.mrg")
    one, two = on_one_and_two(partial(search_all, bank))
    bench.row(f"{len(PATTERNS)} patterns on {len(bank):,} trees, one thread", f"{one:.3f} s")
    bench.speedup("the same on two threads, against one", two, one, 1.7)
    larger = bank[list(range(len(bank))) * 10]
    ten = seconds(partial(search_all, larger, 1), 3)
    bench.fraction("ten times the trees, against ten times that time", ten, 10 * one, 1.1)
    ours, theirs, same = beside_nltk(bench)
    if theirs:
        what = f"{PEER_TREES:,} trees, against nltk.tgrep ({theirs.seconds:.1f} s)"
        bench.speedup(what, ours.seconds, theirs.seconds, 200)
        bench.agreement("their counts and ours", same)


def beside_nltk(bench: Bench) -> tuple[Result, Result | None, bool]:
    """Our search, NLTK's if it is installed, and whether the two count the same matches."""
    bank = Treebank.read(CRAFT / "train.mrg")[:PEER_TREES]
    ours = Result(count_leaves(bank), seconds(partial(search_all, bank, 1)))
    if not (bench.peers and find_spec("nltk")):
        bench.row("NLTK", "not installed" if bench.peers else "not run")
        return ours, None, False
    from nltk import ParentedTree, tgrep

    trees = [ParentedTree.convert(tree.to_nltk()) for tree in bank]
    counts, elapsed = timed(
        lambda: [sum(map(len, tgrep.tgrep_positions(text, trees))) for text in PATTERNS]
    )
    # Tregex also matches a word such as "PP", whose ancestors NLTK does not know.
    nodes = ([match.node for match in bank.search(text)] for text in PATTERNS)
    same = counts == [sum(isinstance(node, Tree) for node in found) for found in nodes]
    return ours, Result(ours.words, elapsed), same
