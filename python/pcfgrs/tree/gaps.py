"""The links from fillers to their gaps, in trees with Penn's labels.

Traces show the gaps where a tree has them. Otherwise a noun phrase's gap is guessed by the marking
that the English grammars are trained on, and any other gap is put at its clause's main verb.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pcfgrs._core as _core
from pcfgrs.tree.walking import Dependency

_EMPTY_TAG = "-NONE-"
_CLAUSES = ("S", "SQ", "SINV")
_INDEX = re.compile(r"(?<=.)-(\d+)")
_is_trace = re.compile(r"\*T\*(-\d+)?").fullmatch
# A quotation before "she said" has a trace too, but it already depends on its verb.
_is_filler = re.compile(r"WH|(NP|PP|ADJP|ADVP)-.*TPC").match
_gap_of = re.compile(r"[\[,]gap=(subject|NP|action)[\],]").search


class Gap(NamedTuple):
    """A filler-gap dependency. Its words are given by their numbers, from 1."""

    filler: int
    """The head of the fronted phrase. In *the book she read* there is none, so it is the noun."""
    clause: int
    """The head of the clause that follows the filler."""
    site: int
    """The verb or preposition that lacks the phrase."""
    kind: str
    """``"subject"`` or ``"object"`` for a noun phrase, and otherwise ``"other"``."""


def gaps(tree: _core.Tree, words: Sequence[Dependency]) -> list[Gap]:
    """The gaps of a tree. ``words`` are its dependencies, with or without its empty elements."""
    found = list(_traced(_Nodes(tree, words))) if any(map(_is_trace, tree.leaves())) else []
    labels = (text for text, _, is_word in tree.preorder() if not is_word)
    has_clause = any(label.startswith("SBAR") for label in labels)
    if has_clause and any(word.tag != _EMPTY_TAG for word in words):
        # The marking makes no guess for a filler that has an index.
        plain = _core.Treebank.gather([tree]).renamed(False, lambda label: _INDEX.sub("", label))
        marked, traced = _core.with_features(plain).tree(0), {gap.clause for gap in found}
        found += (gap for gap in _guessed(_Nodes(marked, words)) if gap.clause not in traced)
    return [gap for gap in found if gap.filler not in (0, gap.site)]


def with_gaps(tree: _core.Tree, words: list[Dependency]) -> list[Dependency]:
    """The dependencies, where each filler's is followed by one for each of its gaps."""
    links = [
        words[gap.filler - 1]._replace(head=gap.site, phrase=f"gap:{gap.kind}")
        for gap in gaps(tree, words)
    ]
    return sorted(words + links, key=lambda word: word.number)


class _Nodes:
    """A tree's nodes, by their numbers in preorder.

    Attributes:
        labels: Each node's label, which is empty for a word.
        heads: The head word of each node that holds more than empty elements.
        traces: The node above each trace's tag, with the index that the trace or that node has.
    """

    def __init__(self, tree: _core.Tree, words: Sequence[Dependency]) -> None:
        nodes = tree.preorder()
        self.labels = ["" if is_word else text for text, _, is_word in nodes]
        self.parents = [parent or 0 for _, parent, _ in nodes]
        self._children: list[list[int]] = [[] for _ in nodes]
        for at in range(1, len(nodes)):
            self._children[self.parents[at]].append(at)
        self.heads: dict[int, Dependency] = {}
        self.traces: list[tuple[int, str | None]] = []
        # Marking drops metadata, so a marked tree has only some of the words.
        overt = (word for word in words if word.tag != _EMPTY_TAG)
        leaves = (at for at, (_, _, is_word) in enumerate(nodes) if is_word)
        for _, at in sorted(zip(tree.positions(), leaves, strict=True)):
            text, tag = nodes[at][0], self.parents[at]
            if self.labels[tag] != _EMPTY_TAG:
                if same := next((word for word in overt if word.word == text), None):
                    self.heads[at] = same
            elif _is_trace(text):
                phrase = self.parents[tag]
                self.traces.append((phrase, _index(text) or _index(self.labels[phrase])))
        # A phrase's head word is that of the one child which depends on none of the others.
        for at in reversed(range(len(nodes))):
            if own := {self.heads[child].number: self.heads[child] for child in self.children(at)}:
                self.heads[at] = next(word for word in own.values() if word.head not in own)

    def above(self, at: int) -> Iterator[int]:
        """The nodes above one, nearest first."""
        while at:
            at = self.parents[at]
            yield at

    def category(self, at: int) -> str:
        """A node's label without function tags, indices and features."""
        return re.split(r"[-=\[]", self.labels[at])[0]

    def children(self, at: int, *categories: str) -> list[int]:
        """The children that hold words; only those of some categories, if any are named."""
        own = [child for child in self._children[at] if child in self.heads]
        return [one for one in own if self.category(one) in categories] if categories else own

    def gap(self, above: int, filler: int | None, site: int, kind: str) -> Gap:
        """The gap at ``site``, whose filler is a child of ``above`` or is not spoken."""
        heads = self.heads
        is_wh_clause = self.category(above).startswith("SBAR")
        clause = next(iter(self.children(above, *_CLAUSES) if is_wh_clause else ()), above)
        number = heads[filler].number if filler in heads else heads[above].head
        return Gap(number, heads[clause].number, heads[site].number, kind)


def _traced(nodes: _Nodes) -> Iterator[Gap]:
    """The gaps that traces show."""
    labelled = enumerate(nodes.labels)
    fillers = {(nodes.parents[at], _index(own)): at for at, own in labelled if _is_filler(own)}
    for phrase, index in nodes.traces:
        # A sentence may use one index twice, so a trace belongs to the nearest filler above it.
        path = [at for at in nodes.above(phrase) if at in nodes.heads]
        above = next((at for at in path if (at, index) in fillers), None)
        if index is None or above is None:
            continue
        site = path[0]
        kind = "object" if nodes.category(phrase) == "NP" else "other"
        lacks_subject = "SBJ" in nodes.labels[phrase] or not nodes.children(site, "NP")
        if kind == "object" and nodes.category(site) in _CLAUSES and lacks_subject:
            kind = "subject"
        yield nodes.gap(above, fillers[above, index], site, kind)


def _guessed(nodes: _Nodes) -> Iterator[Gap]:
    """The gaps of a marked tree, where each node from a noun phrase's gap up has a feature."""
    kinds = list(map(_gap_of, nodes.labels))
    for at in (at for at, label in enumerate(nodes.labels) if label.startswith("SBAR")):
        if fillers := nodes.children(at, "WHPP", "WHADVP", "WHADJP"):
            for site in nodes.children(at, *_CLAUSES)[:1]:
                while below := nodes.children(site, "VP"):
                    site = below[0]
                yield nodes.gap(at, fillers[0], site, "other")
            continue
        filler = next(iter(nodes.children(at, "WHNP")), None)
        # Without a filler of its own, a clause that has the feature only passes on a higher gap.
        path = [] if kinds[at] and filler is None else [at]
        while path:
            node = path.pop()
            below = [child for child in nodes.children(node) if kinds[child]]
            path += reversed(below)
            if not below and node != at and (kind := kinds[node]):
                yield nodes.gap(at, filler, node, "subject" if kind[1] == "subject" else "object")


def _index(text: str) -> str | None:
    return found[1] if (found := _INDEX.search(text)) else None
