"""What a sentence's best tree says about each token. Each function here computes one column.

A column has a value for each token, in the order of the sentence, even where branches cross.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pcfgrs._core as _core
from pcfgrs.tree.tree import Tree


class Phrase(NamedTuple):
    """The positions of the tokens at which parsers of three kinds would build a phrase."""

    first: int
    """Its first token, where a top-down parser builds it."""
    last: int
    """Its last token, where a bottom-up parser does."""
    corner: int
    """The last token of its first child, where a left-corner parser does."""


class BestTree:
    """A sentence's tree, with what several columns need to know of it.

    Neither a tag nor a wrapper such as ``ROOT`` is a phrase. The tokens that are not ``counted``,
    which are punctuation, have tags and depths, but phrases are measured as if they were absent.

    >>> tree = Tree.from_string("(ROOT (S (NP (N owls)) (V hoot) (. .)))")
    >>> best = BestTree(tree, counted=[True, True, False])
    >>> tag(best), depth(best), nodes_bottom_up(best)
    (['N', 'V', '.'], [2, 1, 1], [1, 1, 0])
    """

    def __init__(self, tree: Tree, counted: Sequence[bool]) -> None:
        self.tree, self.counted = tree, counted
        self.tags, self.depths = [""] * len(counted), [0] * len(counted)
        self.phrases: list[Phrase] = []
        nodes = tree._core.preorder()
        children: list[list[int]] = [[] for _ in nodes]
        for at, (_, parent, _) in enumerate(nodes):
            if parent is not None:
                children[parent].append(at)
        is_tag = [len(own) == 1 and nodes[own[0]][2] for own in children]
        is_phrase = [
            not (node[2] or one_word) for node, one_word in zip(nodes, is_tag, strict=True)
        ]
        is_phrase[0] &= not _core.is_wrapper(tree.label)

        # Going down, count the phrases above each node. For each word, note its position.
        above, positions = [0] * len(nodes), iter(tree._core.positions())
        extents: dict[int, tuple[int, int]] = {}
        for at, (text, parent, is_word) in enumerate(nodes):
            if parent is None:
                continue
            above[at] = above[parent] + is_phrase[parent]
            if is_word:
                position = next(positions)
                self.tags[position] = nodes[parent][0] if is_tag[parent] else text
                self.depths[position] = above[at]
                if counted[position]:
                    extents[at] = position, position
        # Going up, find the first and last counted token of each node that has any.
        for at in reversed(range(len(nodes))):
            if own := [extents[child] for child in children[at] if child in extents]:
                (first, corner), last = min(own), max(end for _, end in own)
                extents[at] = first, last
                if is_phrase[at]:
                    self.phrases.append(Phrase(first, last, corner))

    def tally(self, positions: Iterable[int]) -> list[int]:
        """For each token, how many of the positions are its own."""
        counts = [0] * len(self.counted)
        for position in positions:
            counts[position] += 1
        return counts


def tag(best: BestTree) -> list[str]:
    """The label above each token. A token that has siblings is its own tag."""
    return best.tags


def depth(best: BestTree) -> list[int]:
    """The number of phrases above each token."""
    return best.depths


def nodes_top_down(best: BestTree) -> list[int]:
    """The number of phrases that begin at each token."""
    return best.tally(phrase.first for phrase in best.phrases)


def nodes_bottom_up(best: BestTree) -> list[int]:
    """The number of phrases that end at each token."""
    return best.tally(phrase.last for phrase in best.phrases)


def nodes_left_corner(best: BestTree) -> list[int]:
    """The number of phrases whose first child ends at each token."""
    return best.tally(phrase.corner for phrase in best.phrases)
