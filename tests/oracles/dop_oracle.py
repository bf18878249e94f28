"""DOP by enumeration, in exact fractions. A tree is (label, *children), and a site (label,)."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product

from hypothesis import strategies as st

words = st.sampled_from("ab")


def _nodes(children):
    return st.tuples(st.sampled_from("SXY"), st.lists(children, min_size=1, max_size=3)).map(
        lambda pair: (pair[0], *pair[1])
    )


trees = (
    st.lists(st.recursive(words, _nodes, max_leaves=3), min_size=1, max_size=3)
    .map(lambda children: ("S", *children))
    .filter(lambda tree: len(subtrees(tree)) <= 7 and len(leaves(tree)) <= 5)
)
banks = st.lists(trees, min_size=1, max_size=4)


def text(tree):
    return tree if isinstance(tree, str) else f"({tree[0]} {' '.join(map(text, tree[1:]))})"


def nested(tree):
    return tree if isinstance(tree, str) else (tree.label, *map(nested, tree.children))


def subtrees(tree):
    return [] if isinstance(tree, str) else [tree, *(s for c in tree[1:] for s in subtrees(c))]


def leaves(tree):
    return [tree] if isinstance(tree, str) else [word for c in tree[1:] for word in leaves(c)]


def cuts(tree):
    """Each fragment at the root, with the subtrees that it leaves, left to right."""
    options = [
        [(child, [])] if isinstance(child, str) else [((child[0],), [child]), *cuts(child)]
        for child in tree[1:]
    ]
    return [
        ((tree[0], *(part for part, _ in choice)), [s for _, rest in choice for s in rest])
        for choice in product(*options)
    ]


def depth(fragment):
    return (
        0 if isinstance(fragment, str) or len(fragment) == 1 else 1 + max(map(depth, fragment[1:]))
    )


def estimate(bank, estimator="frequency", size_bias=1, keep=lambda _: True):
    scores, totals = defaultdict(Fraction), Counter()
    for node in (node for tree in bank for node in subtrees(tree)):
        here = [fragment for fragment, _ in cuts(node) if keep(fragment)]
        for fragment in here:
            below = subtrees(fragment)[1:]
            score = Fraction(size_bias) ** sum(len(part) > 1 for part in below)
            score /= {"frequency": 1, "equal": len(here), "bonnema": 2 ** len(below)}[estimator]
            scores[fragment] += score
            totals[fragment[0]] += score
    return {fragment: score / totals[fragment[0]] for fragment, score in scores.items()}


def derivations(tree, weights):
    """Each derivation as its fragments in leftmost order, with its probability."""
    found = []
    for fragment, rest in cuts(tree):
        if fragment in weights:
            for parts in product(*(derivations(subtree, weights) for subtree in rest)):
                steps, prob = [fragment], weights[fragment]
                for own, weight in parts:
                    steps, prob = steps + own, prob * weight
                found.append((steps, prob))
    return found


def probability(tree, weights):
    return sum(prob for _, prob in derivations(tree, weights))


def has_unary_cycle(bank):
    pairs = {
        (node[0], node[1][0])
        for tree in bank
        for node in subtrees(tree)
        if len(node) == 2 and not isinstance(node[1], str)
    }
    for _ in range(2):
        pairs |= {(a, d) for a, b in pairs for c, d in pairs if b == c}
    return any(a == b for a, b in pairs)


def parses(bank, tokens):
    """All trees of the tokens under the rules of a bank without unary cycles."""
    rules = {
        (node[0], *(c if isinstance(c, str) else (c[0],) for c in node[1:]))
        for tree in bank
        for node in subtrees(tree)
    }

    def spanning(item, span):
        if isinstance(item, str):
            return [item] if span == [item] else []
        own = sorted((rule for rule in rules if rule[0] == item[0]), key=text)
        return [(item[0], *row) for rule in own for row in rows(rule[1:], span)]

    def rows(items, span):
        if len(items) == 1:
            return [(child,) for child in spanning(items[0], span)]
        return [
            (first, *rest)
            for k in range(1, len(span))
            for first in spanning(items[0], span[:k])
            for rest in rows(items[1:], span[k:])
        ]

    return spanning(("S",), tokens)


def brackets(tree, start=0):
    """Each node as (start, end, label, whether it is a tag)."""
    if isinstance(tree, str):
        return []
    found = [
        (start, start + len(leaves(tree)), tree[0], len(tree) == 2 and isinstance(tree[1], str))
    ]
    for child in tree[1:]:
        found += brackets(child, start)
        start += len(leaves(child))
    return found
