"""What a sentence's best tree says about each token. Each function here computes one column.

A column has a value for each token, in the order of the sentence, even where branches cross.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.lazy import lazy_property
from pcfgrs.incremental.links import Link, is_word, links, referents
from pcfgrs.tree.gaps import gaps
from pcfgrs.tree.tree import Tree
from pcfgrs.tree.walking import Dependency, HeadRules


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
    The measures of memory always leave punctuation out. They take heads from ``rules``, and gaps
    from the ``traced`` tree, which is the same one before its empty elements were removed.

    >>> tree = Tree.from_string("(ROOT (S (NP (N owls)) (V hoot) (. .)))")
    >>> best = BestTree(tree, counted=[True, True, False])
    >>> tag(best), depth(best), nodes_bottom_up(best)
    (['N', 'V', '.'], [2, 1, 1], [1, 1, 0])
    """

    def __init__(
        self,
        tree: Tree,
        counted: Sequence[bool],
        rules: HeadRules | None = None,
        traced: Tree | None = None,
    ) -> None:
        self.tree, self.counted = tree, counted
        self._rules, self._traced = rules, traced or tree
        self.tags, self.depths = [""] * len(counted), [0] * len(counted)
        self.phrases: list[Phrase] = []
        nodes = tree._core.preorder()
        children: list[list[int]] = [[] for _ in nodes]
        for at, (_, parent, _) in enumerate(nodes):
            if parent is not None:
                children[parent].append(at)
        self.children, self.parents = children, [parent or 0 for _, parent, _ in nodes]
        self.leaves = [0] * len(counted)
        """For each token, the number of its node in preorder."""
        is_tag = [len(own) == 1 and nodes[own[0]][2] for own in children]
        is_phrase = [
            not (node[2] or one_word) for node, one_word in zip(nodes, is_tag, strict=True)
        ]
        is_phrase[0] &= not _core.is_wrapper(tree.label)

        # Going down, count the phrases above each node. For each word, note its position.
        above, positions = [0] * len(nodes), iter(tree._core.positions())
        extents: dict[int, tuple[int, int]] = {}
        for at, (text, parent, is_leaf) in enumerate(nodes):
            if parent is None:
                continue
            above[at] = above[parent] + is_phrase[parent]
            if is_leaf:
                position = next(positions)
                self.tags[position] = nodes[parent][0] if is_tag[parent] else text
                self.depths[position], self.leaves[position] = above[at], at
                if counted[position]:
                    extents[at] = position, position
        # Going up, find the first and last counted token of each node that has any.
        for at in reversed(range(len(nodes))):
            if own := [extents[child] for child in children[at] if child in extents]:
                (first, corner), last = min(own), max(end for _, end in own)
                extents[at] = first, last
                if is_phrase[at]:
                    self.phrases.append(Phrase(first, last, corner))

    @lazy_property
    def dependencies(self) -> list[Dependency]:
        """Each token with its head."""
        return self.tree.dependencies(self._rules)

    @lazy_property
    def is_word(self) -> list[bool]:
        """For each token, whether it is no punctuation."""
        return list(map(is_word, self.dependencies))

    @lazy_property
    def links(self) -> list[Link]:
        """The links between the words."""
        return links(self.dependencies, gaps(self._traced._core, self.dependencies))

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


def integration_cost(best: BestTree) -> list[int]:
    """1 for a referent, plus the referents between the ends of each link that a token closes."""
    costs = list(map(int, referents(best.dependencies)))
    before = [0, *accumulate(costs)]
    for earlier, later, is_object_gap in best.links:
        # An object's gap stands after its verb, so the verb itself lies between the two ends.
        costs[later] += before[later + is_object_gap] - before[earlier + 1]
    return costs


def dependency_length(best: BestTree) -> list[int]:
    """The summed distances, in words, of the links between each token and earlier ones."""
    lengths, places = [0] * len(best.leaves), list(accumulate(map(int, best.is_word)))
    for earlier, later, _ in best.links:
        lengths[later] += places[later] - places[earlier]
    return lengths


def open_dependencies(best: BestTree) -> list[int]:
    """The number of links from each token or an earlier one to a later one."""
    opened = best.tally(link.earlier for link in best.links)
    closed = best.tally(link.later for link in best.links)
    return list(accumulate(more - fewer for more, fewer in zip(opened, closed, strict=True)))


def embedding_depth(best: BestTree) -> list[int]:
    """The size of a left-corner parser's stack after each token.

    In the tree binarized to the right, that is 1 plus the left children of right children on the
    way down to the lowest node over this word and the next. Punctuation changes nothing.
    """
    words = [position for position, counts in enumerate(best.is_word) if counts]
    parents, firsts = best.parents, {best.leaves[position]: position for position in words}
    for at in reversed(range(1, len(parents))):
        if at in firsts:
            firsts[parents[at]] = min(firsts[at], firsts.get(parents[at], firsts[at]))
    stacks, is_right = [1] * len(parents), [False] * len(parents)
    for at, children in enumerate(best.children):
        own = sorted((child for child in children if child in firsts), key=firsts.__getitem__)
        for place, child in enumerate(own):
            # Binarizing would hang each middle child to the left under a new right child. An only
            # child is on the same side as its parent.
            is_last = place == len(own) - 1
            is_right[child] = is_last and (place > 0 or is_right[at])
            stacks[child] = stacks[at] + (not is_last and (place > 0 or is_right[at]))
    depths = [0] * len(best.leaves)
    for position, following in pairwise(words):
        one, other = best.leaves[position], best.leaves[following]
        # In preorder, the later of two nodes is never above the other.
        while one != other:
            one, other = min(one, other), parents[max(one, other)]
        depths[position:following] = [stacks[one]] * (following - position)
    return depths
