"""Pictures of several trees together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from pcfgrs._base.running import one_of
from pcfgrs.errors import TreeError
from pcfgrs.formats.tables import find_delimiter, split_cells
from pcfgrs.tree.drawing.layout import Marks, visible
from pcfgrs.tree.drawing.svg import svg
from pcfgrs.tree.tree import Tree

FORMATS = ("text", "outline", "svg", "latex")


class Picture(NamedTuple):
    """A tree to draw, with the text to go above it and the paths of the nodes to mark.

    >>> Picture(Tree("N", ["owls"]), "tree 1").mark is None
    True
    """

    tree: Tree
    caption: str = ""
    mark: Marks = None


def draw_all(
    pictures: Iterable[Picture], format: str = "svg", *, max_width: int | None = None
) -> Iterator[str]:
    """The pieces of one document that shows the trees one below another.

    ``format`` is ``"svg"``, ``"latex"``, ``"outline"`` or ``"text"``, in which a tree that is wider
    than ``max_width`` becomes an outline.

    >>> print(*draw_all([Picture(Tree("N", ["owls"]), "tree 1", [()])], "outline"), end="")
    tree 1
    «N» owls
    """
    if one_of("format", format, FORMATS) == "svg":
        yield svg((tree._core, caption, mark) for tree, caption, mark in pictures) + "\n"
        return
    for at, (tree, caption, mark) in enumerate(pictures):
        lines = [""] if at else []
        if caption:
            lines.append(("% " if format == "latex" else "") + visible(caption))
        if format == "latex":
            lines.append(tree.to_latex(mark=mark))
        else:
            lines.append(tree.to_text(0 if format == "outline" else max_width, mark=mark))
        yield "\n".join(lines) + "\n"


def table_pictures(text: str) -> Iterator[Picture]:
    r"""The trees in the text of a table, each with the other cells of its row as a caption.

    The table must have just one column of trees. Any other text gives nothing.

    >>> [picture.caption for picture in table_pictures("count\ttree\n3\t(N owls)")]
    ['count 3']
    """
    lines = [(at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    has_header = bool(lines) and "(" not in lines[0][1]
    delimiter = (find_delimiter([lines[0][1]]) if has_header else None) or "\t"
    header = split_cells(lines.pop(0)[1], delimiter, 1) if has_header else []
    if not lines or delimiter not in lines[0][1]:
        return
    # Tabs may also indent or separate trees; a table has one column of whole trees.
    first = split_cells(lines[0][1], delimiter, lines[0][0])
    columns = [at for at, cell in enumerate(first) if _is_bracketed(cell)]
    if len(columns) != 1 or sum(map(bool, header or first)) < 2:
        return
    if not has_header and "(" in _caption([], first, columns[0]):
        return
    for number, line in lines:
        row = split_cells(line, delimiter, number)
        cell = "".join(row[columns[0] : columns[0] + 1])
        try:
            if cell not in ("", "(())"):
                yield Picture(Tree.from_string(cell), _caption(header, row, columns[0]))
        except TreeError as error:
            raise TreeError(error.message, line=number) from None


def _is_bracketed(cell: str) -> bool:
    return cell.startswith("(") and cell.endswith(")") and cell.count("(") == cell.count(")")


def _caption(header: list[str], row: list[str], column: int) -> str:
    cells = enumerate(zip_longest(header, row, fillvalue=""))
    return ", ".join(
        f"{name} {cell}".strip() for at, (name, cell) in cells if cell and at != column
    )
