"""A bar for each word or region of a few texts."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from pcfgrs._base.files import StrPath
from pcfgrs.errors import LimitError
from pcfgrs.plot.columns import (
    MAX_BARS,
    PANEL_HEIGHT,
    Tabular,
    axis_title,
    column,
    dress,
    groups,
    measures_of,
)
from pcfgrs.plot.figure import COLOURS, finish, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PANELS = 8

_BAR_WIDTH = 0.5
_LETTERS_OVER_A_BAR = 6
_LEXICAL = "#b0b0b0"
_PALE = "70"


def words(
    table: Tabular,
    measures: str | Sequence[str] | None = None,
    *,
    text: str = "word",
    by: str | Sequence[str] = "sentence",
    path: StrPath | None = None,
) -> Figure:
    """A bar for each row of a table from ``metrics`` or ``annotate``, with a panel for each text.

    The texts of a pair stand one above the other, lined up on the words that they share. If the
    table has the two parts of the surprisal, its bars show them. Each measure has one scale.
    Unknown words have pale bars, and an infinite value shows as ∞. At most 8 texts and 200 rows
    fit.

    >>> from pcfgrs import Grammar, IncrementalParser
    >>> table = IncrementalParser(Grammar.english()).metrics(["The dog left.", "The old dog left."])
    >>> [axes.get_title("left") for axes in words(table, "surprisal", path="dogs.png").axes]
    ['The dog left.', 'The old dog left.']
    """
    names, panels = measures_of(table, measures), groups(table, by)
    # A missing cell is None or NaN. NaN is the only value that differs from itself.
    cells = ["" if cell is None or cell != cell else str(cell) for cell in column(table, text)]
    if len(panels) > MAX_PANELS or len(cells) > MAX_BARS:
        raise LimitError(
            f"a picture holds at most {MAX_PANELS} texts and {MAX_BARS} rows; choose some rows, "
            "or draw means with plot.conditions"
        )
    texts = [[cells[row] for row in rows] for rows in panels.values()]
    is_pair = len(texts) == 2
    places = _lined_up(*texts) if is_pair else [list(range(len(shown))) for shown in texts]
    sizes = [own[-1] + 1 for own in places]
    if is_pair:
        sizes = [max(sizes)] * 2
        figure = new_figure(max(5, 1 + _BAR_WIDTH * sizes[0]), 2 * PANEL_HEIGHT * len(names))
        grid = figure.subplots(2 * len(names), squeeze=False).reshape(len(names), 2)
    else:
        width = max(5, 1 + _BAR_WIDTH * (sum(sizes) + len(sizes)))
        figure = new_figure(width, 1 + PANEL_HEIGHT * len(names))
        grid = figure.subplots(len(names), len(texts), squeeze=False, width_ratios=sizes)
    for name, of_measure in zip(names, grid, strict=True):
        for at, (axes, rows) in enumerate(zip(of_measure, panels.values(), strict=True)):
            _draw_bars(axes, table, name, rows, places[at], COLOURS[at % len(COLOURS)])
            dress(axes, [_short(cell, 30) for cell in texts[at]], places[at])
            axes.set_xlim(-0.6, sizes[at] - 0.4)
            if at:
                axes.sharey(of_measure[0])
            if is_pair or not at:
                axes.set_ylabel(axis_title(name), parse_math=False)
        of_measure[0].autoscale(axis="y")
    for axes, key, shown, size in zip(grid[0], panels, texts, sizes, strict=True):
        title = " ".join([*[f"{key}:"] * (by != "sentence"), *shown])
        room = _LETTERS_OVER_A_BAR * (size if len(texts) > 2 else max(size, 9))
        axes.set_title(_short(title, max(room, 12)), loc="left", size="medium", parse_math=False)
    notes = ["coloured: syntactic; grey: lexical"] * any(_parts(table, name) for name in names)
    notes += ["pale: words outside the lexicon"] * ("unknown" in table and any(table["unknown"]))
    if notes:
        figure.supxlabel("; ".join(notes), size="small", color="grey")
    return finish(figure, path)


def first_panels(keys: Sequence[Hashable]) -> int:
    """How many of the first rows with these keys fit in one picture of `words`.

    Rows with the same key, such as the number of a sentence, share a panel.

    >>> first_panels(range(20))
    8
    """
    seen = set()
    for count, key in enumerate(keys):
        seen.add(key)
        if len(seen) > MAX_PANELS or count == MAX_BARS:
            return count
    return len(keys)


def _lined_up(first: list[str], second: list[str]) -> list[list[int]]:
    """A place for each word of two texts, such that the words they share have the same one."""
    keys = ["".join(filter(str.isalnum, word.casefold())) or word for word in first + second]
    matcher = SequenceMatcher(None, keys[: len(first)], keys[len(first) :], autojunk=False)
    places: list[list[int]] = [[], []]
    start = 0
    for _, *edges in matcher.get_opcodes():
        lengths = edges[1] - edges[0], edges[3] - edges[2]
        for own, length in zip(places, lengths, strict=True):
            own += range(start, start + length)
        start += max(lengths)
    return places


def _parts(table: Tabular, name: str) -> str | None:
    """The column with the syntactic part of a surprisal, if the table has it."""
    part = name.removesuffix("surprisal") + "syntactic_surprisal"
    return part if name.endswith("surprisal") and part in table else None


def _draw_bars(
    axes: Axes, table: Tabular, name: str, rows: list[int], places: list[int], colour: str
) -> None:
    def heights(measure: str) -> list[float]:
        values = column(table, measure)
        return [values[row] if math.isfinite(values[row]) else 0 for row in rows]

    unknown = column(table, "unknown") if "unknown" in table else None

    def shades(colour: str) -> list[str]:
        return [colour + _PALE * bool(unknown and unknown[row]) for row in rows]

    whole, part = heights(name), heights(_parts(table, name) or name)
    axes.bar(places, part, color=shades(colour))
    if _parts(table, name):
        rest = [total - lower for total, lower in zip(whole, part, strict=True)]
        axes.bar(places, rest, bottom=part, color=shades(_LEXICAL))
    values = column(table, name)
    for place, row in zip(places, rows, strict=True):
        if math.isinf(values[row]):
            axes.text(place, 0.5, "∞", transform=axes.get_xaxis_transform(), ha="center")


def _short(text: str, most: int) -> str:
    return textwrap.shorten(text, most, placeholder="…")
