"""Trees as text art."""

from __future__ import annotations

import unicodedata

import pcfgrs._core as _core
from pcfgrs._base.memory import require_memory
from pcfgrs._base.strings import width
from pcfgrs.errors import LimitError
from pcfgrs.tree.drawing.arcs import Arc, arcs_of
from pcfgrs.tree.drawing.layout import Marks, Node, nodes_of, place

MAX_CELLS = 20_000_000

_UNLABELLED = "·"
_LEFT_TO_RIGHT_MARK = "\u200e"
_UP, _DOWN, _LEFT, _RIGHT, _JOINT = 1, 2, 4, 8, 16
# The character for each sum of those. Lines that meet without a joint cross, the upright in front.
_LINES = " │││───────────│        ─└┌├─┴┬┼"


def text_art(tree: _core.Tree, max_width: int | None, mark: Marks) -> str:
    """The tree with its root on top; or as an outline, if it would be wider than ``max_width``.

    A dependency tree has a line for each word, with the arcs to their left.
    """
    if tree.is_dependency_tree():
        lines = _arc_lines(arcs_of(tree, mark))
        if max_width is None or max(map(width, lines)) <= max_width:
            return "\n".join(lines)
    nodes = nodes_of(tree, mark)
    for node in nodes:
        node.text = _in_place(node.text) or _UNLABELLED
        node.text = f"«{node.text}»" if node.is_marked else node.text
    columns = place(nodes, lambda node: width(node.text), gap=2)
    if max_width is not None and columns > max_width:
        return _outline(nodes)
    top = nodes[0].level
    if columns * top > MAX_CELLS:
        raise LimitError(f"this tree is too large to draw as text ({columns:,} by {2 * top:,})")
    # Each piece of a vertical line costs a tuple in a list, and the text of each row is held twice.
    drops = sum(node.level - child.level for node in nodes for child in node.children)
    require_memory(200 * drops + 8 * columns * top, "the picture")
    rows: list[list[tuple[int, str]]] = [[] for _ in range(2 * top + 1)]
    for node in nodes:
        row = 2 * (top - node.level)
        rows[row].append((node.x - (max(width(node.text), 1) - 1) // 2, node.text))
        if node.children:
            rows[row + 1].append((node.children[0].x, _fork(node)))
        for child in node.children:
            for between in range(row + 2, 2 * (top - child.level)):
                rows[between].append((child.x, "│"))
    return "\n".join(_line(row) for row in rows if row)


def _arc_lines(arcs: list[Arc]) -> list[str]:
    top = max(arc.level for arc in arcs)
    if 2 * top * len(arcs) > MAX_CELLS:
        raise LimitError(f"this tree is too large to draw as text ({2 * top:,} by {len(arcs):,})")
    # Each level takes two columns. A cell has a bit for each side that a line leaves it by.
    cells = [bytearray(2 * top) for _ in arcs]
    for arc in arcs:
        (first, last), column = arc.ends, 2 * (top - arc.level)
        for word in range(first, last):
            cells[word][column] |= _DOWN
            cells[word + 1][column] |= _UP
        for row in cells[first], cells[last]:
            row[column] |= _RIGHT | _JOINT
            row[column + 1 :] = bytes(cell | _LEFT | _RIGHT for cell in row[column + 1 :])
    words = [_in_place(f"«{arc.word}»" if arc.is_marked else arc.word) for arc in arcs]
    widest = max(map(width, words)), max(width(arc.tag) for arc in arcs)
    return [
        f"{_arrow(row, arc)} {_padded(word, widest[0])}  {_padded(arc.tag, widest[1])}  "
        + arc.relation
        for row, word, arc in zip(cells, words, arcs, strict=True)
    ]


def _arrow(cells: bytearray, arc: Arc) -> str:
    """One word's row of the arcs. The tip of its own arc stands just after that arc's corner."""
    marks = [_LINES[cell] for cell in cells]
    marks[len(cells) - 2 * arc.level + 1] = ">"
    return "".join(marks)


def _padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def _in_place(text: str) -> str:
    """The text, with marks that keep a terminal from reordering right-to-left words."""
    is_rtl = any(unicodedata.bidirectional(letter) in ("R", "AL", "AN") for letter in text)
    return f"{_LEFT_TO_RIGHT_MARK}{text}{_LEFT_TO_RIGHT_MARK}" if is_rtl else text


def _fork(node: Node) -> str:
    first, *others = (child.x for child in node.children)
    if not others:
        return "│"
    marks = ["─"] * (others[-1] - first + 1)
    for x in others:
        marks[x - first] = "┬"
    marks[node.x - first] = "┼" if node.x in others else "┴"
    marks[0], marks[-1] = "├" if node.x == first else "┌", "┐"
    return "".join(marks)


def _line(pieces: list[tuple[int, str]]) -> str:
    parts: list[str] = []
    column = 0
    for start, text in sorted(pieces):
        if start < column:
            # An upright line passes in front of the bar before it.
            bar, back = parts.pop(), column - start
            parts += [bar[:-back] + text, bar[len(bar) - back + 1 :]]
        else:
            parts.append(" " * (start - column) + text)
            column = start + width(text)
    return "".join(parts)


def _outline(nodes: list[Node]) -> str:
    depths = {nodes[0]: 0}
    for node in nodes:
        depths.update(dict.fromkeys(node.children, depths[node] + 1))
        node.text = node.text if node.position is None else f"{node.position}={node.text}"
    # Each level of indentation is three box-drawing characters, which are held twice: in their
    # line, and in the joined text.
    require_memory(12 * sum(depths.values()), "the outline")
    lines = []
    stack = [(nodes[0], "", "")]
    while stack:
        node, branch, indent = stack.pop()
        if all(child.is_word for child in node.children):
            lines.append(branch + " ".join(part.text for part in (node, *node.children)))
            continue
        lines.append(branch + node.text)
        *others, last = node.children
        stack.append((last, indent + "└─ ", indent + "   "))
        stack.extend((child, indent + "├─ ", indent + "│  ") for child in reversed(others))
    return "\n".join(lines)
