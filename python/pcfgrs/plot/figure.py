"""Making and saving figures, without pyplot's global state or a display."""

from __future__ import annotations

import io
import os
from functools import cache
from typing import TYPE_CHECKING

from pcfgrs._base.files import StrPath, write_binary
from pcfgrs._base.suffixes import PICTURES
from pcfgrs.errors import InputError, PcfgrsError
from pcfgrs.tree.drawing.layout import visible

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""

_DOTS_PER_INCH = 150


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches."""
    return _figure_type()(figsize=(width, height), layout="constrained")


def image_format(path: StrPath) -> str:
    """The format that a file's name asks for, if pictures can be drawn in it.

    >>> image_format("surprisal.PDF")
    'pdf'
    """
    _figure_type()
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in PICTURES:
        raise InputError("a picture's name must end in .png, .svg or .pdf", os.fspath(path))
    return suffix.removeprefix(".")


def finish(figure: Figure, path: StrPath | None) -> Figure:
    """Spell out control characters, and save the figure, atomically, if there is a ``path``."""
    from matplotlib.text import Text

    # No font has control characters, and they would make an SVG file malformed. This loop cannot
    # mend tick labels, which matplotlib makes afresh for each drawing, so the code that sets those
    # spells them out itself.
    for text in figure.findobj(Text):
        text.set_text("\n".join(map(visible, text.get_text().split("\n"))))
    if path is not None:
        kind = image_format(path)
        with write_binary(path, PICTURES) as stream:
            figure.savefig(stream, format=kind, dpi=_DOTS_PER_INCH)
    return figure


class _ShownInNotebooks:
    """Lets notebooks show a figure. Without it they do so only once pyplot has been used."""

    def _repr_png_(self: Figure) -> bytes:  # type: ignore[misc]
        stream = io.BytesIO()
        self.savefig(stream, format="png")
        return stream.getvalue()


@cache
def _figure_type() -> type[Figure]:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise PcfgrsError("pictures need matplotlib: pip install matplotlib") from None
    return type("Figure", (_ShownInNotebooks, Figure), {})
