"""Where the arcs of a dependency tree go, in any picture."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pcfgrs._core as _core
from pcfgrs.tree.drawing.layout import Marks, nodes_of, visible


@dataclass(slots=True)
class Arc:
    """A word with the arc that leads to it. Positions count from 0, and the root has no head."""

    position: int
    word: str
    tag: str
    head: int | None
    relation: str
    is_marked: bool
    level: int = 0
    """The arc's distance from the words, from 1. The root's lies beyond all others."""

    @property
    def ends(self) -> tuple[int, int]:
        """The positions of the arc's left and right end."""
        head = self.position if self.head is None else self.head
        return min(self.position, head), max(self.position, head)


def arcs_of(tree: _core.Tree, mark: Marks) -> list[Arc]:
    """The arc of each word. A marked phrase or tag marks its head word."""
    marked = set(_marked_words(tree, mark))
    arcs = [
        Arc(
            at, visible(word), visible(tag), head - 1 if head else None, visible(name), at in marked
        )
        for at, (word, tag, head, name) in enumerate(tree.dependents())
    ]
    below: dict[int | None, list[Arc]] = {}
    for arc in sorted(arcs, key=lambda arc: arc.ends[0] - arc.ends[1]):
        below.setdefault(arc.head, []).append(arc)
    from_top = below[None]
    for arc in from_top:
        from_top.extend(below.get(arc.position, ()))
    # An arc lies above those that leave its word, and above those that it spans. For each gap
    # between two words, `heights` has the highest arc so far.
    heights = [0] * len(arcs)
    for arc in reversed(from_top):
        left, right = (0, len(arcs)) if arc.head is None else arc.ends
        leaving = (other.level for other in below.get(arc.position, ()))
        arc.level = max([*heights[left:right], *leaving]) + 1
        heights[left:right] = [arc.level] * (right - left)
    return arcs


def _marked_words(tree: _core.Tree, mark: Marks) -> Iterator[int]:
    nodes = nodes_of(tree, mark)
    positions = dict(zip((node for node in nodes if node.is_word), tree.positions(), strict=True))
    for node in (node for node in nodes if node.is_marked):
        while not node.is_word:
            node = next(one for one in node.children if one.is_word or one.children[0].is_word)
        yield positions[node]
