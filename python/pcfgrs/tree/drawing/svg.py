"""Trees as SVG."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from html import escape
from itertools import accumulate

import pcfgrs._core as _core
from pcfgrs._base.memory import require_memory
from pcfgrs._base.strings import width
from pcfgrs.tree.drawing.arcs import Arc, arcs_of
from pcfgrs.tree.drawing.layout import Marks, Node, nodes_of, place, visible

# In pixels.
FONT_SIZE, LEVEL_HEIGHT, GAP, MARGIN = 14, 42, 14, 10
ARC_HEIGHT, RELATION_SIZE = 22, 11

LABEL_COLOUR, FRONTIER_COLOUR, LINE_COLOUR = "#1f4e8c", "#b3461e", "#777"
MARK_COLOUR = "#ffe08a"

# The memory for one shape's text, with the copies that are made while it is joined and written.
_BYTES_PER_SHAPE = 500


def svg(trees: Iterable[tuple[_core.Tree, str, Marks]]) -> str:
    """One picture of trees, one below another, each under its caption if that is not empty."""
    parts, widest, y = [], 0, MARGIN + FONT_SIZE
    allowed = 0
    for tree, caption, mark in trees:
        if caption := visible(caption):
            parts.append(f'<text x="0" y="{y}" text-anchor="start">{escape(caption)}</text>')
            y += 2 * FONT_SIZE
        draw = _draw_arcs if tree.is_dependency_tree() else _draw_phrases
        across, y = draw(tree, mark, y, parts)
        widest = max(widest, _pixels(caption), across)
        if len(parts) > allowed:
            require_memory(len(parts) * _BYTES_PER_SHAPE, "the picture")
            allowed = len(parts) * 5 // 4
    across, down = widest + 2 * MARGIN, max(y - LEVEL_HEIGHT, 0) + MARGIN + FONT_SIZE // 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{down}" '
        f'viewBox="{-MARGIN} 0 {across} {down}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="{FONT_SIZE}" text-anchor="middle">\n'
        f'<rect x="{-MARGIN}" width="{across}" height="{down}" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>"
    )


def _draw_phrases(tree: _core.Tree, mark: Marks, top: int, parts: list[str]) -> tuple[int, int]:
    """Add a tree's shapes to ``parts``. The result is its width, and where the next may begin."""
    nodes = nodes_of(tree, mark)
    across = place(nodes, lambda node: _pixels(node.text), GAP)
    bottom = top + nodes[0].level * LEVEL_HEIGHT
    parts.extend(_shapes(nodes, bottom, tree.is_crossing()))
    return across, bottom + (1 - min(node.level for node in nodes)) * LEVEL_HEIGHT


def _draw_arcs(tree: _core.Tree, mark: Marks, top: int, parts: list[str]) -> tuple[int, int]:
    """The same for a dependency tree: a row of words, with tags below and arcs above."""
    arcs = arcs_of(tree, mark)
    widths = [max(map(_pixels, (arc.word, arc.tag, arc.relation))) + GAP for arc in arcs]
    middles = [edge - size // 2 for edge, size in zip(accumulate(widths), widths, strict=True)]
    feet = top + max(arc.level for arc in arcs) * ARC_HEIGHT
    baseline = feet + FONT_SIZE + 2
    for arc, x in zip(arcs, middles, strict=True):
        if arc.is_marked:
            parts.append(_highlight(arc.word, x, baseline))
        parts += [
            *_arc_shapes(arc, middles, feet),
            f'<text x="{x}" y="{baseline}" font-style="italic">{escape(arc.word)}</text>',
            f'<text x="{x}" y="{baseline + FONT_SIZE + 4}" fill="{LABEL_COLOUR}">'
            f"{escape(arc.tag)}</text>",
        ]
    return sum(widths), baseline + FONT_SIZE + 4 + LEVEL_HEIGHT


def _arc_shapes(arc: Arc, middles: list[int], feet: int) -> list[str]:
    """An arrow that ends above the middle of its word, and leaves its head a little to one side."""
    tip, y = middles[arc.position], feet - arc.level * ARC_HEIGHT
    tail, start = tip, y
    if arc.head is not None:
        tail, start = middles[arc.head] + (6 if arc.head < arc.position else -6), feet
    # The label stands beside the arrow's own end, where no other arc of its level can be.
    anchor = "middle" if tail == tip else "end" if tail < tip else "start"
    return [
        f'<path d="M{tail} {start}V{y}H{tip}V{feet}m-3 -6l3 6l3 -6" fill="none" '
        f'stroke="{LINE_COLOUR}"/>',
        f'<text x="{tip}" y="{y - 3}" font-size="{RELATION_SIZE}" text-anchor="{anchor}" '
        f'fill="{FRONTIER_COLOUR}">{escape(arc.relation)}</text>',
    ]


def _highlight(text: str, x: int, baseline: int) -> str:
    across = _pixels(text) + 8
    return (
        f'<rect x="{x - across // 2}" y="{baseline - FONT_SIZE}" '
        f'width="{across}" height="{FONT_SIZE + 5}" rx="4" fill="{MARK_COLOUR}"/>'
    )


def _shapes(nodes: list[Node], bottom: int, is_crossing: bool) -> Iterator[str]:
    def baseline(node: Node) -> int:
        return bottom - node.level * LEVEL_HEIGHT

    def end(node: Node) -> int:
        return baseline(node) - FONT_SIZE if node.text else baseline(node) + 5

    edges = [(node, child) for node in nodes for child in node.children]
    if is_crossing:
        # Branches are square. The upright ones are drawn last, on white, to pass in front.
        bars = "".join(f"M{a.x} {baseline(a) + 5}v10H{b.x}" for a, b in edges)
        clearings = "".join(f"M{b.x} {baseline(a) + 20}V{end(b)}" for a, b in edges)
        yield f'<path d="{bars}" fill="none" stroke="{LINE_COLOUR}"/>'
        yield f'<path d="{clearings}" fill="none" stroke="white" stroke-width="7"/>'
        branches = "".join(f"M{b.x} {baseline(a) + 15}V{end(b)}" for a, b in edges)
    else:
        # A branch slants for one level and then drops straight, within its own subtree's strip.
        branches = "".join(
            f"M{a.x} {baseline(a) + 5}L{b.x} {baseline(a) + LEVEL_HEIGHT - FONT_SIZE}V{end(b)}"
            for a, b in edges
        )
    if branches:
        yield f'<path d="{branches}" fill="none" stroke="{LINE_COLOUR}"/>'
    for node in nodes:
        if node.is_marked:
            yield _highlight(node.text, node.x, baseline(node))
        colour = LABEL_COLOUR if node.children else FRONTIER_COLOUR
        style = 'font-style="italic"' if node.is_word else f'fill="{colour}"'
        yield f'<text x="{node.x}" y="{baseline(node)}" {style}>{escape(node.text)}</text>'


def _pixels(text: str) -> int:
    """A generous guess at the width of text, since the viewer chooses the font."""

    def ems(letter: str) -> float:
        if letter in "MWmw%@—…" or width(letter) == 2:
            return 1.0
        return 0.78 if letter.isupper() or letter in "<>=+#&~^" else 0.6 * width(letter)

    return round(FONT_SIZE * sum(map(ems, text)))
