"""What a script does many times: walking and building trees, against NLTK, and small lookups."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import nltk

from harness import CRAFT, Bench, seconds
from pcfgrs import Tree, Treebank, dop

TITLE = "Scripts"

QUESTIONS = 100


def time_of(work: Callable[[Any], object], items: Iterable[Any]) -> float:
    """The seconds to do some work on each item. A Treebank gives new trees in every try."""
    return seconds(lambda: deque(map(work, items), 0))


def nested(tree: Any) -> Any:
    """One of our trees as nested pairs, by recursion over its children."""
    return tree.label, [it if isinstance(it, str) else nested(it) for it in tree]


def nested_nltk(tree: Any) -> Any:
    """The same for one of NLTK's."""
    return tree.label(), [it if isinstance(it, str) else nested_nltk(it) for it in tree]


def built(kind: Any, pair: Any) -> Any:
    """A tree from nested pairs, made a node at a time."""
    return kind(pair[0], [it if isinstance(it, str) else built(kind, it) for it in pair[1]])


def run(bench: Bench) -> None:
    bank = Treebank.read(CRAFT / "dev.mrg")
    theirs, pairs = [tree.to_nltk() for tree in bank], list(map(nested, bank))
    times = {
        f"the label of each of `subtrees()`, {len(bank):,} trees": (
            time_of(lambda tree: [node.label for node in tree.subtrees()], bank),
            time_of(lambda tree: [node.label() for node in tree.subtrees()], theirs),
        ),
        "a recursive walk": (time_of(nested, bank), time_of(nested_nltk, theirs)),
        "building each tree a node at a time, and listing its words": (
            time_of(lambda pair: built(Tree, pair).leaves(), pairs),
            time_of(lambda pair: built(nltk.Tree, pair).leaves(), pairs),
        ),
        "`tree[0]`, twenty times": (
            time_of(lambda tree: tree[0], list(bank) * 20),
            time_of(lambda tree: tree[0], theirs * 20),
        ),
    }
    for what, (ours, other) in times.items():
        bench.speedup(f"{what}, against NLTK", ours, other, 1)
    detour = time_of(lambda tree: Tree.from_string(tree.pformat(margin=10**9)), theirs)
    bench.speedup("`from_nltk`, against a string", time_of(Tree.from_nltk, theirs), detour, 1)

    train = Treebank.read(CRAFT / "train.mrg")
    wanted = [text for text, _ in dop.fragments(bank, top=QUESTIONS)]
    for trees in (train[:3], train):
        each = time_of(partial(dop.count, bank=trees), wanted) / QUESTIONS
        bench.row(f"`dop.count` of one fragment in {len(trees):,} trees", f"{1000 * each:.2g} ms")
