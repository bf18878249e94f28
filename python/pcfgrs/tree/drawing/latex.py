"""Trees for LaTeX's forest package."""

from __future__ import annotations

import re

import pcfgrs._core as _core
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


def forest(tree: _core.Tree, mark: Marks) -> str:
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
    text = _LIGATURE.sub("{}", node.text.translate(_SPECIALS))
    if node.position is not None:
        text += f"$_{{{node.position}}}$"
    return f"[{{{text}}}" + ", tier=word" * node.is_word + ", draw" * node.is_marked
