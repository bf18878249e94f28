"""Random trees for the tests of trees, scores and pictures."""

import re

from hypothesis import strategies as st

from pcfgrs import Tree


def trees(labels, words, max_leaves=12, bare_words=True):
    """Trees whose words have tags, or with ``bare_words`` may also stand beside subtrees."""
    labels, words = st.sampled_from(labels), st.sampled_from(words)
    tagged = st.builds(lambda tag, word: Tree(tag, [word]), labels, words)

    def phrase(parts):
        children = st.lists(parts | words if bare_words else parts, min_size=1, max_size=5)
        return st.builds(Tree, labels, children)

    return phrase(st.recursive(tagged, phrase, max_leaves=max_leaves))


def chain(depth):
    return "(A " * depth + "x" + ")" * depth


@st.composite
def crossing_trees(draw, labels, tagged_words, max_leaves=9, sentence=None):
    """Trees under ROOT in which any nodes may be siblings, so that branches often cross."""
    if sentence is None:
        sentence = draw(st.lists(st.sampled_from(tagged_words), min_size=1, max_size=max_leaves))
    nodes = [f"({tag} {at}={word})" for at, (word, tag) in enumerate(sentence)]
    for _ in range(draw(st.integers(0, len(nodes) + 1))):
        nodes, size = draw(st.permutations(nodes)), draw(st.integers(1, 3))
        nodes = [f"({draw(st.sampled_from(labels))} {' '.join(nodes[:size])})", *nodes[size:]]
    return Tree.from_string(f"(ROOT {' '.join(nodes)})")


def constituents(tree):
    """Each node's label, positions and whether it is a tag, read from the tree's printed form."""
    found, stack, rank = [], [], 0
    for token in re.findall(r"\([^\s()]*|\)|[^\s()]+", str(tree)):
        if token[0] == "(":
            stack.append([token[1:], frozenset(), False])
            found.append(stack[-1])
        elif token == ")":
            stack.pop()
        else:
            position = int(token.split("=")[0]) if tree.is_crossing else rank
            rank, stack[-1][2] = rank + 1, True
            for node in stack:
                node[1] |= {position}
    return list(map(tuple, found))
