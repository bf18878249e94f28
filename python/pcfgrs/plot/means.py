"""Means over items, region by region: of each condition, and of the contrasts between them."""

from __future__ import annotations

import math
import statistics
import textwrap
from collections.abc import Sequence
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
    from matplotlib.figure import Figure

_MOST_MEASURES, _MOST_CONTRASTS = 20, 6
# A title has about this many characters to the inch, and each of its lines is this high.
_TITLE_DENSITY, _TITLE_LINE = 10, 0.2


def conditions(
    table: Tabular,
    measures: str | Sequence[str] | None = None,
    *,
    x: str = "region",
    by: str | Sequence[str] = "condition",
    path: StrPath | None = None,
) -> Figure:
    """A line for each condition through its mean in each region, with standard errors.

    If the table has a column ``item``, these are over items, however many rows each one has.

    >>> table = {"condition": "aabb", "region": [1, 2, 1, 2], "surprisal": [3, 9, 3, 5]}
    >>> conditions(table, "surprisal").axes[0].get_ylabel()
    'surprisal (bits)'
    """
    names = measures_of(table, measures)
    regions = column(table, x)
    places = list(dict.fromkeys(regions))
    if all(isinstance(place, int | float) for place in places):
        places.sort()
    lines = groups(table, by)
    items = column(table, "item") if "item" in table else range(len(regions))
    if len(places) > MAX_BARS or len(lines) > 2 * len(COLOURS):
        raise LimitError(f"at most {2 * len(COLOURS)} conditions and {MAX_BARS} regions fit")
    figure = new_figure(max(6, 2.5 + 0.6 * len(places)), 1 + PANEL_HEIGHT * len(names))
    grid = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for name, axes in zip(names, grid, strict=True):
        values = column(table, name)
        for at, rows in enumerate(lines.values()):
            found: dict[object, dict[object, list[float]]] = {place: {} for place in places}
            for row in rows:
                found[regions[row]].setdefault(items[row], []).append(values[row])
            samples = [list(map(statistics.fmean, own.values())) for own in found.values()]
            means, errors = zip(*map(_mean_and_error, samples), strict=True)
            style, colour = divmod(at, len(COLOURS))
            fmt = ("o-", "s--")[style]
            axes.errorbar(range(len(places)), means, errors, fmt=fmt, color=COLOURS[colour])
        axes.set_ylabel(axis_title(name), parse_math=False)
        dress(axes, [str(place) for place in places])
    legend = figure.legend(grid[0].containers, list(lines), loc="outside right upper")
    legend.set_frame_on(False)
    for label in legend.get_texts():
        label.set_parse_math(False)
    return finish(figure, path)


def contrast(table: Tabular, *, path: StrPath | None = None) -> Figure:
    """The result of `pcfgrs.contrast`: each region's mean difference, with its interval.

    There is a row of panels for each measure, and a column for each contrast.

    >>> import pcfgrs
    >>> table = {"item": [1, 1, 2, 2], "condition": list("abab"), "surprisal": [9, 5, 8, 6]}
    >>> contrast(pcfgrs.contrast(table)).axes[0].get_title()
    'a - b'
    """
    measures, contrasts = groups(table, "measure"), groups(table, "contrast")
    regions, means, lows, highs = (
        column(table, name) for name in ("region", "difference", "low", "high")
    )
    widest = max(map(len, groups(table, ["measure", "contrast"]).values()))
    if widest > MAX_BARS or len(measures) > _MOST_MEASURES or len(contrasts) > _MOST_CONTRASTS:
        raise LimitError(
            f"at most {_MOST_MEASURES} measures, {_MOST_CONTRASTS} contrasts and {MAX_BARS} "
            "regions fit"
        )
    width = max(5, 1.5 + max(2.5, 0.6 * widest) * len(contrasts))
    room = int(_TITLE_DENSITY * (width - 1) / len(contrasts))
    titles = [textwrap.wrap(name, room, break_on_hyphens=False) for name in contrasts]
    above_panels = 0.3 + _TITLE_LINE * max(map(len, titles))
    figure = new_figure(width, above_panels + (PANEL_HEIGHT + 0.5) * len(measures))
    grid = figure.subplots(len(measures), len(contrasts), sharey="row", squeeze=False)
    for (measure, of_measure), panels in zip(measures.items(), grid, strict=True):
        for of_contrast, axes in zip(contrasts.values(), panels, strict=True):
            rows = sorted(set(of_measure) & set(of_contrast))
            below = [means[row] - lows[row] for row in rows]
            above = [highs[row] - means[row] for row in rows]
            heights = [means[row] for row in rows]
            axes.errorbar(range(len(rows)), heights, [below, above], fmt="o-", color=COLOURS[0])
            axes.axhline(0, color="grey", linewidth=0.8)
            dress(axes, [str(regions[row]) for row in rows])
        panels[0].set_ylabel(axis_title(measure), parse_math=False)
    for lines, axes in zip(titles, grid[0], strict=True):
        axes.set_title("\n".join(lines), parse_math=False)
    return finish(figure, path)


def _mean_and_error(sample: list[float]) -> tuple[float, float]:
    if not sample or not all(map(math.isfinite, sample)):
        return math.nan, math.nan
    error = statistics.stdev(sample) / math.sqrt(len(sample)) if len(sample) > 1 else 0.0
    return statistics.fmean(sample), error
