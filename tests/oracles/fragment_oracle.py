"""Fragments by brute force, straight from their definitions. A tree is (label, *children)."""

from collections import Counter
from itertools import combinations, product

from hypothesis import strategies as st


def text(tree):
    if isinstance(tree, str):
        return tree
    return f"({tree[0]} {' '.join(map(text, tree[1:]))})"


def texts(trees):
    return [text(tree) for tree in trees]


def rule(node):
    """None for a node without children, which shares a rule with no other."""
    children = [child if isinstance(child, str) else child[:1] for child in node[1:]]
    return (node[0], *children) if children else None


def nodes(tree, context=None):
    """Each node that has children, with its parent's rule and its place there."""
    if not isinstance(tree, str) and rule(tree):
        yield tree, context
        for place, child in enumerate(tree[1:]):
            yield from nodes(child, (rule(tree), place))


def rooted_at(node):
    def choices(child):
        if isinstance(child, str):
            return [child]
        return [child[:1], *(rooted_at(child) if rule(child) else [])]

    return [(node[0], *children) for children in product(*map(choices, node[1:]))]


def all_fragments(trees):
    return Counter(found for tree in trees for node, _ in nodes(tree) for found in rooted_at(node))


def common(a, b):
    if isinstance(a, str):
        return a
    if rule(a) is None or rule(a) != rule(b):
        return a[:1]
    return (a[0], *map(common, a[1:], b[1:]))


def maximal(pairs):
    found = set()
    for first, second in pairs:
        for (a, around_a), (b, around_b) in product(nodes(first), list(nodes(second))):
            if rule(a) == rule(b) and (around_a is None or around_a != around_b):
                found.add(common(a, b))
    return found


def recurring(trees):
    return maximal(combinations(trees, 2))


def matches(fragment, node):
    if isinstance(fragment, str) or rule(fragment) is None:
        return True
    return rule(fragment) == rule(node) and all(map(matches, fragment[1:], node[1:]))


def occurrences(fragment, trees):
    return [
        at for at, tree in enumerate(trees) for node, _ in nodes(tree) if matches(fragment, node)
    ]


def shape(fragment):
    """Depth, words and sites."""
    if isinstance(fragment, str):
        return 0, 1, 0
    if rule(fragment) is None:
        return 0, 0, 1
    depths, words, sites = zip(*map(shape, fragment[1:]), strict=True)
    return 1 + max(depths), sum(words), sum(sites)


def admits(limits, fragment, count):
    depth, words, sites = shape(fragment)
    sizes = {
        "max_depth": depth,
        "max_leaves": words + sites,
        "max_words": words,
        "max_sites": sites,
    }
    return (
        all(limits[name] is None or size <= limits[name] for name, size in sizes.items())
        and words >= limits["min_words"]
        and count >= limits["min_count"]
    )


def random_tree(rng, depth, labels="AB", arity=3):
    """Few labels and words, so that much recurs; some nodes are childless or hold words too."""

    def child():
        dice = rng.random()
        if dice < 0.08:
            return rng.choice("xy")
        if dice < 0.12:
            return (rng.choice(labels),)
        return random_tree(rng, rng.randrange(depth), labels, arity)

    children = [child() for _ in range(rng.randint(1, arity))] if depth else [rng.choice("xy")]
    return (rng.choice(labels), *children)


@st.composite
def treebanks(draw):
    rng = draw(st.randoms(use_true_random=True))
    labels, arity = rng.choice(["A", "AB"]), rng.randint(1, 4)
    depth = 2 if arity == 4 else 3
    trees = [random_tree(rng, depth, labels, arity) for _ in range(rng.randint(1, 10))]
    return trees + rng.choices(trees, k=rng.randint(0, 2))


def _most(least):
    return st.none() | st.integers(least, 6)


limits = st.fixed_dictionaries(
    {
        "max_depth": _most(1),
        "max_leaves": _most(1),
        "max_words": _most(0),
        "max_sites": _most(0),
        "min_words": st.integers(0, 2),
        "min_count": st.integers(1, 3),
    }
)


def flat_trees(rng, count, width):
    """The worst case: nearly every pair of these trees has a fragment of its own."""
    return [("S", *(("X", rng.choice("ab")) for _ in range(width))) for _ in range(count)]
