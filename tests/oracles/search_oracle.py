"""Random patterns, each with its text and its meaning, written straight from the definitions."""

from dataclasses import dataclass, field

from hypothesis import strategies as st


@dataclass(eq=False)
class Node:
    label: str
    path: tuple
    parent: "Node | None"
    children: list = field(default_factory=list)
    leaves: list = field(default_factory=list)
    """The places in the sentence of the leaves below, in order."""


def nodes_of(tree, order=None):
    """The nodes in preorder. `order` has each leaf's place, if that is not its rank."""
    nodes, places = [], iter(order or range(10**6))

    def add(subtree, path, parent):
        node = Node(getattr(subtree, "label", subtree), path, parent)
        nodes.append(node)
        for at, child in enumerate(getattr(subtree, "children", ())):
            node.children.append(add(child, (*path, at), node))
        node.leaves = sorted(p for c in node.children for p in c.leaves) or [next(places)]
        return node

    add(tree, (), None)
    return nodes


def repeated(step, over=lambda node: True):
    def holds(a, b, nodes):
        reached, open_ = set(), [a]
        while open_:
            start = open_.pop()
            for node in nodes:
                if node not in reached and step(start, node, nodes):
                    reached.add(node)
                    open_ += [node] * bool(over(node))
        return b in reached

    return holds


def converse(relation):
    return lambda a, b, nodes: relation(b, a, nodes)


def nth(number):
    return lambda a, b, _: (
        b in (a.children[number - 1 :] if number > 0 else a.children[::-1][-number - 1 :])[:1]
    )


def child(a, b, _):
    return b.parent is a


def only(a, b, _):
    return a.children == [b]


def sister(a, b, _):
    return a is not b and a.parent is b.parent


def before(a, b, _):
    return a.leaves[-1] < b.leaves[0]


def touches(a, b, _):
    return a.leaves[-1] + 1 == b.leaves[0]


def leaf(number):
    def holds(a, b, nodes):
        below = [n for n in nodes if not n.children and repeated(child)(a, n, nodes)]
        below += [a] * bool(number and not a.children)
        below.sort(key=lambda node: node.leaves, reverse=number < 0)
        return b in (below[abs(number) - 1 :][:1] if number else below)

    return holds


PAIRS = [
    ("<", ">", child),
    ("<,", ">,", nth(1)),
    ("<-", ">-", nth(-1)),
    ("<`", ">`", nth(-1)),
    ("<2", ">2", nth(2)),
    ("<-2", ">-2", nth(-2)),
    ("<:", ">:", only),
    ("<<", ">>", repeated(child)),
    ("<<,", ">>,", repeated(nth(1))),
    ("<<-", ">>-", repeated(nth(-1))),
    ("<<:", ">>:", repeated(only)),
    ("<+(A|B)", ">+(A|B)", repeated(child, lambda node: node.label in ("A", "B"))),
    (".+(!C)", ",+(!C)", repeated(touches, lambda node: node.label != "C")),
    ("..", ",,", before),
    (".", ",", touches),
    ("$++", "$--", lambda a, b, _: sister(a, b, _) and a.path < b.path),
    ("$+", "$-", lambda a, b, _: sister(a, b, _) and a.path[-1] + 1 == b.path[-1]),
    ("$..", "$,,", lambda a, b, _: sister(a, b, _) and before(a, b, _)),
    ("$.", "$,", lambda a, b, _: sister(a, b, _) and touches(a, b, _)),
]
RELATIONS = {
    **{sign: holds for sign, _, holds in PAIRS},
    **{sign: converse(holds) for _, sign, holds in PAIRS},
    "$": sister,
    "==": lambda a, b, _: a is b,
    "<=": lambda a, b, _: a is b or b.parent is a,
    ":": lambda a, b, _: True,
    "<<<": leaf(0),
    "<<<2": leaf(2),
    "<<<-1": leaf(-1),
}
DESCRIPTIONS = {
    "__": lambda label: True,
    "A": lambda label: label == "A",
    "x": lambda label: label == "x",
    "B|C|y": lambda label: label in ("B", "C", "y"),
    "!A|x": lambda label: label not in ("A", "x"),
    "@A": lambda label: label in ("A", "A-X"),
    "/^[AB]/": lambda label: label[0] in "AB",
    "!/X/": lambda label: "X" not in label,
}

# A meaning takes a node, all nodes and the names bound so far, and yields each way to go on.


def both(first, second):
    return lambda n, nodes, bound: (b for a in first(n, nodes, bound) for b in second(n, nodes, a))


def either(first, second):
    return lambda *state: [*first(*state), *second(*state)]


def draw_node(draw, names, depth, negated):
    kinds = ["plain", "plain", *["name"] * (not negated), *["same", "link"] * bool(names)]
    kind = draw(st.sampled_from(kinds))
    name = draw(st.sampled_from(names)) if kind in ("same", "link") else f"n{len(names)}"
    text = draw(st.sampled_from(["__", *DESCRIPTIONS]))
    fits = DESCRIPTIONS[text]
    names += [name] * (kind == "name")

    def meaning(node, _, bound):
        if kind == "same":
            return [bound] * (bound.get(name) is node)
        if kind == "link":
            return [bound] * (name in bound and bound[name].label == node.label)
        return [bound | {name: node} if kind == "name" else bound] * fits(node.label)

    text = {"plain": text, "name": f"{text}={name}", "same": f"={name}", "link": f"~{name}"}[kind]
    if depth == 0 or not draw(st.integers(0, depth)):
        return text, meaning
    more, condition = draw_condition(draw, names, depth - 1, negated)
    return f"({text} {more})", both(meaning, condition)


def draw_condition(draw, names, depth, negated):
    kind = draw(st.sampled_from(["<", "<", *(["!", "?", "&", "|", " "] if depth else [])]))
    if kind == "<":
        sign = draw(st.sampled_from(list(RELATIONS)))
        text, target = draw_node(draw, names, depth, negated)

        def related(node, nodes, bound):
            others = [other for other in nodes if RELATIONS[sign](node, other, nodes)]
            return [way for other in others for way in target(other, nodes, bound)]

        return f"{sign} {text}", related
    text, first = draw_condition(draw, names, depth - 1, negated or kind == "!")
    if kind == "!":
        return f"![{text}]", lambda n, nodes, bound: [bound] * (not list(first(n, nodes, bound)))
    if kind == "?":
        return f"?[{text}]", lambda n, nodes, bound: list(first(n, nodes, bound)) or [bound]
    more, second = draw_condition(draw, names, depth - 1, negated)
    return f"[{text} {kind} {more}]", (either if kind == "|" else both)(first, second)


@st.composite
def patterns(draw):
    """A pattern's text, its names and its meaning."""
    names = []
    text, node = draw_node(draw, names, 0, False)
    more, condition = draw_condition(draw, names, 2, False)
    return f"{text} {more}", names, both(node, condition)
