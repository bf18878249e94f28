"""Trees for LaTeX's forest package, and dependency trees for tikz-dependency."""

from __future__ import annotations

import re

import pcfgrs._core as _core
from pcfgrs.tree.drawing.arcs import arcs_of
from pcfgrs.tree.drawing.layout import Marks, Node, nodes_of

_SPECIALS = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
    }
)
# The places between two characters that TeX would join into a ligature, such as `--`. The ligatures
# for double quotes are left as they are.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[!?])(?=`)|(?<=,)(?=,)")
_MAX_INDENT = 40


def latex(tree: _core.Tree, mark: Marks) -> str:
    """The environment that suits a tree."""
    return _dependency(tree, mark) if tree.is_dependency_tree() else _forest(tree, mark)


def _dependency(tree: _core.Tree, mark: Marks) -> str:
    arcs = arcs_of(tree, mark)
    words = [(r"\fbox" if arc.is_marked else "") + f"{{{_escaped(arc.word)}}}" for arc in arcs]
    rows = words, [f"{{{_escaped(arc.tag)}}}" for arc in arcs]
    lines = [r"\begin{dependency}", r"  \begin{deptext}"]
    lines += ["    " + r" \& ".join(row) + r" \\" for row in rows]
    lines.append(r"  \end{deptext}")
    for arc in arcs:
        head = "" if arc.head is None else f"{{{arc.head + 1}}}"
        command = rf"\dep{'edge' if head else 'root'}[edge height={3 * arc.level}ex]"
        lines.append(f"  {command}{head}{{{arc.position + 1}}}{{{_escaped(arc.relation)}}}")
    return "\n".join([*lines, r"\end{dependency}"])


def _escaped(text: str) -> str:
    return _LIGATURE.sub("{}", text.translate(_SPECIALS))


def _forest(tree: _core.Tree, mark: Marks) -> str:
    """A ``forest`` environment, with the words on one line.

    Its branches cannot cross, so where the tree's do, each word shows its position.
    """
    lines = [r"\begin{forest}"]
    stack: list[tuple[Node | None, int]] = [(nodes_of(tree, mark)[0], 1)]
    while stack:
        node, depth = stack.pop()
        indent = "  " * min(depth, _MAX_INDENT)
        if node is None:
            lines[-1] += "]"
        elif all(child.is_word for child in node.children):
            words = "".join(f" {_opening(child)}]" for child in node.children)
            lines.append(f"{indent}{_opening(node)}{words}]")
        else:
            lines.append(indent + _opening(node))
            stack.append((None, depth))
            stack.extend((child, depth + 1) for child in reversed(node.children))
    return "\n".join([*lines, r"\end{forest}"])


def _opening(node: Node) -> str:
    # A node's opening bracket, text and options.
    #
    # The braces around the text keep forest from interpreting its commas, equals signs and square
    # brackets.
    text = _escaped(node.text)
    if node.position is not None:
        text += f"$_{{{node.position}}}$"
    return f"[{{{text}}}" + ", tier=word" * node.is_word + ", draw" * node.is_marked
