"""Tables for a terminal, with a bar beside each number."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from pcfgrs._base.strings import aligned, width
from pcfgrs.incremental import COLUMNS

_EIGHTHS = " ▏▎▍▌▋▊▉"
_SHORTEST, _LONGEST = 4, 20
_BARRED = {"surprisal": "surprisal", "entropy": "entropy", "entropy_reduction": "reduction"}
_LEXICAL = "░"


def bar(value: float, most: float, length: int) -> str:
    """A bar for ``value``, on a scale where ``most`` fills ``length`` columns.

    >>> bar(3, 4, 2)
    '█▌'
    """
    if not value > 0:
        return ""
    whole, part = divmod(round(8 * length * (1 if value >= most else value / most)), 8)
    return ("█" * whole + _EIGHTHS[part]).rstrip()


def split_bar(part: float, value: float, most: float, length: int) -> str:
    """A bar that is solid as far as ``part``, and shaded for the rest.

    >>> split_bar(1, 4, 4, 4)
    '█░░░'
    """
    solid, whole = (
        round(length * (1 if number >= most else number / most)) if number > 0 else 0
        for number in (part, value)
    )
    return "█" * solid + _LEXICAL * (whole - solid)


def bar_table(
    labels: Mapping[str, Sequence[str]], measures: Mapping[str, Sequence[Any]], columns: int
) -> list[str]:
    """The lines of a table that fits in ``columns`` if it can: the labels, then the measures."""
    barred = {name: title for name, title in _BARRED.items() if name in measures}
    asked = [name for name, column in COLUMNS.items() if column.option not in (None, "entropy")]
    others = [name for name in measures if name in asked or "_lag" in name]

    def lines(length: int) -> list[str]:
        table: list[tuple[str, Sequence[object]]] = list(labels.items())
        for name, title in barred.items():
            values = measures[name]
            most = max(filter(math.isfinite, values), default=0.0)
            numbers = [f"{value:.2f}" for value in values]
            digits = max(map(len, numbers), default=0)
            bars = [bar(value, most, length) for value in values]
            if name == "surprisal" and "syntactic_surprisal" in measures:
                pairs = zip(measures["syntactic_surprisal"], values, strict=True)
                bars = [split_bar(part, value, most, length) for part, value in pairs]
            cells = zip(numbers, bars, strict=True)
            table.append((title, [f"{n:>{digits}} {drawn:<{length}}" for n, drawn in cells]))
        table += [(_short_title(name), measures[name]) for name in others]
        titles, cells_by_column = zip(*table, strict=True)
        return aligned(titles, list(zip(*cells_by_column, strict=True)))

    excess = max(0, max(map(width, lines(_LONGEST))) - columns + 1)
    return lines(max(_SHORTEST, _LONGEST - math.ceil(excess / len(barred))))


def _short_title(name: str) -> str:
    """A column's name without the part that its neighbours share, since a terminal is narrow."""
    return name if "_lag" in name else name.removeprefix("nodes_").removesuffix("_surprisal")
