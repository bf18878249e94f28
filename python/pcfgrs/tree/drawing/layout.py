"""Where the nodes of a tree go, in any picture."""

from __future__ import annotations

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import pcfgrs._core as _core

# The path of one node, or several paths.
Marks = tuple[int, ...] | Iterable[tuple[int, ...]] | None

# Control characters would steer a terminal, and XML forbids most of them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


@dataclass(eq=False, slots=True)
class Node:
    """A label or a word. ``level`` counts up from the words; ``x`` is the middle of the text."""

    text: str
    is_word: bool
    children: list[Node] = field(default_factory=list, repr=False)
    level: int = 0
    x: int = 0
    is_marked: bool = False
    # A word's place in the sentence, where branches cross.
    position: int | None = None


def visible(text: str) -> str:
    """``text`` with its control characters spelt out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def as_path(index: Any) -> list[int]:
    """The child numbers in an index of a tree."""
    steps = index if isinstance(index, tuple | list) else [index]
    try:
        return [max(-(2**31), min(operator.index(step), 2**31)) for step in steps]
    except TypeError:
        raise TypeError(f"a tree is indexed by children's numbers, not by {index!r:.60}") from None


def nodes_of(tree: _core.Tree, mark: Marks) -> list[Node]:
    """The nodes in preorder."""
    nodes: list[Node] = []
    for text, parent, is_word in tree.preorder():
        nodes.append(Node(visible(text), is_word))
        if parent is not None:
            nodes[parent].children.append(nodes[-1])
    if tree.is_crossing():
        words = (node for node in nodes if node.is_word)
        for word, position in zip(words, tree.positions(), strict=True):
            word.position = position
    is_one = isinstance(mark, tuple) and not any(isinstance(step, Iterable) for step in mark)
    for path in [mark] if is_one else mark or ():
        nodes[tree.locate(as_path(path))].is_marked = True
    return nodes


def place(nodes: list[Node], measure: Callable[[Node], int], gap: int) -> int:
    """Set each node's ``level`` and ``x``, and return the width of the whole.

    Every subtree has a vertical strip to itself, so no line can pass through any text.
    """
    if any(node.position for node in nodes):
        return _place_crossing(nodes, measure, gap)
    # How far each subtree reaches to the left and right of its root's middle.
    reach: dict[Node, tuple[int, int]] = {}
    for node in reversed(nodes):
        size = max(measure(node), 1)
        left, right = (size - 1) // 2, size - (size - 1) // 2
        node.level = int(not node.is_word) + max((c.level for c in node.children), default=0)
        if node.children:
            edge = 0
            for child in node.children:
                child.x = edge + reach[child][0]
                edge = child.x + reach[child][1] + gap
            middle = (node.children[0].x + node.children[-1].x) // 2
            left, right = max(left, middle), max(right, edge - gap - middle)
            for child in node.children:
                child.x -= middle
        reach[node] = left, right
    nodes[0].x = reach[nodes[0]][0]
    for node in nodes:
        for child in node.children:
            child.x += node.x
    return sum(reach[nodes[0]])


def _place_crossing(nodes: list[Node], measure: Callable[[Node], int], gap: int) -> int:
    """``place`` for a tree whose branches cross.

    Each leaf has a column, and each node stands in the column of its middle child. A horizontal bar
    joins a node's children. The node is raised until its bar overlaps no other at its level, so
    that only vertical lines cross a bar.
    """
    # A node without children takes the column after the word that precedes it.
    order, position = {}, -1
    for node in nodes:
        position = position if node.position is None else node.position
        if not node.children:
            order[node] = position
    leaves = sorted(order, key=order.__getitem__)
    column = {leaf: at for at, leaf in enumerate(leaves)}
    widths = [1] * len(leaves)
    # For each level, a bit for each column that a bar covers.
    taken: defaultdict[int, int] = defaultdict(int)
    for node in reversed(nodes):
        node.level = int(not node.is_word) + max((c.level for c in node.children), default=0)
        if node.children:
            node.children.sort(key=column.__getitem__)
            column[node] = column[node.children[(len(node.children) - 1) // 2]]
        ends = node.children or [node]
        bar = (2 << column[ends[-1]]) - (1 << column[ends[0]])
        while taken[node.level] & bar:
            node.level += 1
        taken[node.level] |= bar
        widths[column[node]] = max(widths[column[node]], measure(node))
    edges = list(accumulate((width + gap for width in widths), initial=0))
    for node in nodes:
        node.x = edges[column[node]] + (widths[column[node]] - 1) // 2
    return edges[-1] - gap
