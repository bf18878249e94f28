"""The links from fillers to their gaps, in trees with Penn's labels.

Where a gap is, is decided once, by the marking that the English grammars are trained on. It follows
traces where a tree has them, and otherwise guesses. This reads its result off ``with_features``.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import pcfgrs._core as _core
from pcfgrs.tree.walking import Dependency

_EMPTY_TAG = "-NONE-"
# The gap of a quotation that comes before "she said" has no wh-phrase, and gets no link.
_gap_of = re.compile(r"[\[,]gap=(subject|NP|action)[\],]").search


class Gap(NamedTuple):
    """A filler-gap dependency. Its words are given by their numbers, from 1."""

    filler: int
    """The head of the wh-phrase. In *the book she read* there is none, so it is the noun."""
    clause: int
    """The head of the clause that follows the filler."""
    site: int
    """The verb or preposition whose subject or object is missing."""
    is_subject: bool


def gaps(tree: _core.Tree, words: Sequence[Dependency]) -> list[Gap]:
    """The gaps of a tree. ``words`` are its dependencies, with or without its empty elements."""
    labels = (text for text, _, is_word in tree.preorder() if not is_word)
    has_clause = any(label.startswith("SBAR") for label in labels)
    if not has_clause or all(word.tag == _EMPTY_TAG for word in words):
        return []
    marked = _core.with_features(_core.Treebank.gather([tree]))
    nodes = marked.tree(0).preorder()
    children: list[list[int]] = [[] for _ in nodes]
    for at, (_, parent, _) in enumerate(nodes):
        if parent is not None:
            children[parent].append(at)
    # Marking drops empty elements and metadata, so its words are only some of the tree's.
    overt = (word for word in words if word.tag != _EMPTY_TAG)
    heads: dict[int, Dependency] = {}
    for at, (text, _, is_word) in enumerate(nodes):
        if is_word and (same := next((word for word in overt if word.word == text), None)):
            heads[at] = same
    # A phrase's head word is that of the one child which depends on none of the others.
    for at in reversed(range(len(nodes))):
        if own := {heads[child].number: heads[child] for child in children[at] if child in heads}:
            outward = (word for word in own.values() if word.head not in own)
            heads[at] = next(outward)

    kinds = [None if is_word else _gap_of(text) for text, _, is_word in nodes]
    found = []
    for at, (text, _, _) in enumerate(nodes):
        if not text.startswith("SBAR"):
            continue
        fillers = [child for child in children[at] if nodes[child][0].startswith("WHNP")]
        # Without a filler of its own, a clause that has the feature only passes on a higher gap.
        if kinds[at] and not fillers:
            continue
        for clause in (child for child in children[at] if kinds[child]):
            filler = heads[fillers[0]].number if fillers else heads[at].head
            path = [clause] if filler else []
            while path:
                node = path.pop()
                below = [child for child in children[node] if kinds[child]]
                path += reversed(below)
                if not below and (kind := kinds[node]):
                    site = heads[node].number
                    found.append(Gap(filler, heads[clause].number, site, kind[1] == "subject"))
    return found


def with_gaps(tree: _core.Tree, words: list[Dependency]) -> list[Dependency]:
    """The dependencies, where each filler's is followed by one for each of its gaps."""
    links = [
        words[gap.filler - 1]._replace(
            head=gap.site, phrase="gap:subject" if gap.is_subject else "gap:object"
        )
        for gap in gaps(tree, words)
    ]
    return sorted(words + links, key=lambda word: word.number)
