"""What can be read off a tree: paths, spans, productions and dependencies."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, display_name, read_text

Path = tuple[int, ...]


class Word(str):
    """A terminal on the right side of a rule. It is a string, and equals the plain one.

    >>> Word("owls") == "owls", isinstance("NP", Word)
    (True, False)
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({super().__repr__()})"


class Production(NamedTuple):
    """A node's label and its children's. In ``rhs``, words are ``Word`` and labels plain strings.

    >>> print(Production("S", ("NP", Word("hoot"))))
    S -> NP 'hoot'
    """

    lhs: str
    rhs: tuple[str, ...]

    def __str__(self) -> str:
        items = (repr(str(item)) if isinstance(item, Word) else item for item in self.rhs)
        return " ".join([self.lhs, "->", *items])


class Span(NamedTuple):
    """A label over the words from ``start`` up to ``end``, counted from 0.

    >>> ["the", "owl", "hoots"][slice(*Span("NP", 0, 2)[1:])]
    ['the', 'owl']
    """

    label: str
    start: int
    end: int


class Dependency(NamedTuple):
    """A word and its head. As in CoNLL, words count from 1, and the sentence's head has head 0.

    ``phrase`` is the label of the highest node that the word heads.

    >>> Dependency(1, "owls", "NNS", 2, "NP-SBJ").head
    2
    """

    number: int
    word: str
    tag: str
    head: int
    phrase: str

    @property
    def relation(self) -> str:
        """In a dependency tree, the word's relation to its head. It is the same as ``phrase``."""
        return self.phrase


class HeadRules:
    """Head rules from a file in disco-dop's format. Read them once to use them on many trees.

    >>> from pcfgrs import Tree
    >>> with open("toy.headrules", "w") as file:
    ...     print("S right V", file=file)
    >>> Tree.from_string("(S (N Eulen) (V rufen))").head(HeadRules("toy.headrules"))
    'rufen'
    """

    def __init__(self, path: StrPath, *, encoding: str | None = None) -> None:
        self._source = read_text(path, encoding), display_name(path)
        self._core = _core.HeadRules(*self._source)

    def __getstate__(self) -> tuple[str, str]:
        return self._source

    def __setstate__(self, source: tuple[str, str]) -> None:
        self._source, self._core = source, _core.HeadRules(*source)

    def __repr__(self) -> str:
        return f"HeadRules({self._source[1]!r})"


def head_children(tree: _core.Tree, rules: HeadRules | StrPath | None) -> list[int | None]:
    """For each entry in preorder, the number of its head child, if it has children."""
    if rules is None:
        return tree.head_children(None)
    return tree.head_children((rules if isinstance(rules, HeadRules) else HeadRules(rules))._core)


def paths(tree: _core.Tree) -> Iterator[Path]:
    """The path to each labelled node, in preorder."""
    path: list[int] = []
    above = [0]
    child_counts: list[int] = []
    for at, (_, parent, is_word) in enumerate(tree.preorder()):
        child_counts.append(0)
        if parent is not None:
            while above[-1] != parent:
                del above[-1], path[-1]
            above.append(at)
            path.append(child_counts[parent])
            child_counts[parent] += 1
        if not is_word:
            yield tuple(path)


def spans(tree: _core.Tree) -> list[Span]:
    """Each unbroken stretch of each labelled node, in preorder."""
    entries = tree.preorder()
    # Each entry's stretches as (start, end). A childless node has an empty one.
    stretches, positions, end = [], iter(tree.positions()), 0
    for _, _, is_word in entries:
        end = next(positions) + 1 if is_word else end
        stretches.append([(end - is_word, end)])
    has_children = [False] * len(entries)
    for at in reversed(range(1, len(entries))):
        if (parent := entries[at][1]) is not None:
            if not has_children[parent]:
                has_children[parent], stretches[parent] = True, []
            stretches[parent] += _merged(stretches[at])
    return [
        Span(label, start, end)
        for (label, _, is_word), found in zip(entries, stretches, strict=True)
        if not is_word
        for start, end in _merged(found)
    ]


def _merged(stretches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(stretches):
        if merged and merged[-1][1] >= start:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


def productions(tree: _core.Tree) -> list[Production]:
    """The production of each labelled node, in preorder."""
    entries = tree.preorder()
    children: dict[int, list[str]] = {}
    for at, (text, parent, is_word) in enumerate(entries):
        if not is_word:
            children[at] = []
        if parent is not None:
            children[parent].append(Word(text) if is_word else text)
    return [Production(entries[at][0], tuple(rhs)) for at, rhs in children.items()]


def dependencies(tree: _core.Tree, rules: HeadRules | StrPath | None) -> list[Dependency]:
    """Each word with its head, in the order of the sentence."""
    if tree.is_dependency_tree():
        return [Dependency(number, *arc) for number, arc in enumerate(tree.dependents(), 1)]
    entries, heads = tree.preorder(), head_children(tree, rules)
    words = (at for at, entry in enumerate(entries) if entry[2])
    numbers = {at: position + 1 for at, position in zip(words, tree.positions(), strict=True)}
    # The entry of each node's head word, and the highest node that each word heads.
    head_words, highest = list(range(len(entries))), {}
    for at in reversed(range(len(entries))):
        if (child := heads[at]) is not None:
            head_words[at] = head_words[child]
        highest[head_words[at]] = at
    found = []
    for at, number in numbers.items():
        word, tag, _ = entries[at]
        phrase, parent, is_word = entries[highest[at]]
        head = 0 if parent is None else numbers.get(head_words[parent], 0)
        found.append(
            Dependency(number, word, entries[tag or 0][0], head, "" if is_word else phrase)
        )
    return sorted(found)
