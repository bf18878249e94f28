"""Answers by brute force, straight from the user's rules, and random grammars to ask them of."""

import math
from functools import cache
from itertools import pairwise, product

from hypothesis import strategies as st

from pcfgrs import Grammar, Tree

SYMBOLS = ("S", "A", "B", "C")
WORDS = ("a", "b")


@st.composite
def rule_sets(draw, cycles=False, empties=True):
    """{(lhs, rhs): probability}, with long rules, words among symbols and left recursion.

    Without `cycles` every sentence has finitely many trees. Each symbol rewrites to a word with at
    least half of its mass, so that trees are mostly small.
    """
    symbols = SYMBOLS[: draw(st.integers(1, len(SYMBOLS)))]
    sides = st.lists(st.sampled_from(symbols + symbols + WORDS), min_size=1 - empties, max_size=4)
    rules = {}
    for lhs in symbols:
        drawn = draw(st.lists(sides.map(tuple), min_size=1, max_size=4, unique=True))
        weights = {rhs: draw(st.integers(1, 9)) for rhs in drawn}
        word = (draw(st.sampled_from(WORDS)),)
        weights[word] = weights.get(word, 0) + sum(weights.values())
        for rhs, weight in weights.items():
            rules[lhs, rhs] = weight
            if not cycles and has_cycle(rules):
                del rules[lhs, rhs]
    totals = {lhs: sum(w for (left, _), w in rules.items() if left == lhs) for lhs in symbols}
    return {(lhs, rhs): weight / totals[lhs] for (lhs, rhs), weight in rules.items()}


def grammar_of(rules):
    def spelt(item):
        return f"'{item}'" if item in WORDS else item

    lines = (f"{lhs} -> {' '.join(map(spelt, rhs))} [{p!r}]" for (lhs, rhs), p in rules.items())
    return Grammar.from_string("%start S\n" + "\n".join(lines))


def all_sentences(longest):
    return [list(words) for size in range(longest + 1) for words in product(WORDS, repeat=size)]


def nullable(rules):
    found = set()
    for _ in SYMBOLS:
        found |= {lhs for lhs, rhs in rules if found.issuperset(rhs)}
    return found


def has_cycle(rules):
    """Whether some symbol can derive itself and nothing else."""
    empty = nullable(rules)
    steps = {
        (lhs, item)
        for lhs, rhs in rules
        for at, item in enumerate(rhs)
        if empty.issuperset(rhs[:at] + rhs[at + 1 :])
    }
    for _ in SYMBOLS:
        steps |= {(a, d) for a, b in steps for c, d in steps if b == c}
    return any(a == b for a, b in steps)


def cuts(start, end, parts):
    """Every way to cut a span into this many, possibly empty, spans."""
    if parts == 0:
        return [[]] if start == end else []
    inner = (c for c in product(range(start, end + 1), repeat=parts - 1) if list(c) == sorted(c))
    return [list(pairwise((start, *points, end))) for points in inner]


def trees(rules, words, floor=0.0):
    """{tree: probability} of all trees whose probability is at least `floor`.

    The floor must be above zero if the grammar has cycles.
    """
    spans = [(i, i + size) for size in range(len(words) + 1) for i in range(len(words) - size + 1)]
    found = {(item, *span): {} for item in SYMBOLS + WORDS for span in spans}
    for at, word in enumerate(words):
        found[word, at, at + 1] = {word: 1.0}
    for span in spans:
        grew = True
        while grew:
            grew = False
            for (lhs, rhs), weight in rules.items():
                for parts in cuts(*span, len(rhs)):
                    options = [((), weight)]
                    for item, part in zip(rhs, parts, strict=True):
                        options = [
                            ((*children, child), p * q)
                            for children, p in options
                            for child, q in found[(item, *part)].items()
                            if p * q >= floor
                        ]
                    for children, p in options:
                        if (lhs, children) not in found[(lhs, *span)]:
                            found[(lhs, *span)][lhs, children] = p
                            grew = True

    @cache
    def tree(node):
        return node if isinstance(node, str) else Tree(node[0], [tree(child) for child in node[1]])

    return {tree(node): p for node, p in found["S", 0, len(words)].items()}


def probability(rules, words):
    """The sum over all trees, cycles included, by iterating each span to its fixed point."""
    inside = {(word, at, at + 1): 1.0 for at, word in enumerate(words)}
    for size in range(len(words) + 1):
        for start in range(len(words) - size + 1):
            span = (start, start + size)
            terms = [
                (lhs, weight, [(item, *part) for item, part in zip(rhs, parts, strict=True)])
                for (lhs, rhs), weight in rules.items()
                for parts in cuts(*span, len(rhs))
            ]
            while True:
                new = {(lhs, *span): 0.0 for lhs, _ in rules}
                for lhs, weight, children in terms:
                    new[(lhs, *span)] += weight * math.prod(inside.get(c, 0.0) for c in children)
                settled = all(p <= inside.get(key, 0.0) * (1 + 1e-14) for key, p in new.items())
                inside.update(new)
                if settled:
                    break
    return inside["S", 0, len(words)]


def nodes(tree, start=0):
    """Each node of a tree as (subtree, start, end)."""
    yield tree, start, start + len(tree.leaves())
    for child in tree.children:
        if isinstance(child, Tree):
            yield from nodes(child, start)
        start += len(child.leaves()) if isinstance(child, Tree) else 1


def rule_of(node):
    return node.label, tuple(c.label if isinstance(c, Tree) else c for c in node.children)
