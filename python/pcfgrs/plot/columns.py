"""What the pictures of measures share: a table's columns, and how axes are labelled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from pcfgrs.errors import InputError
from pcfgrs.tree.drawing.layout import visible

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Tabular: TypeAlias = "pd.DataFrame | Mapping[str, Sequence[Any]]"

PANEL_HEIGHT = 2.2
MAX_BARS = 200


def names_of(names: str | Sequence[str]) -> list[str]:
    """An option that names one column or several, as a list."""
    if not names:
        raise InputError("name at least one column")
    return [names] if isinstance(names, str) else list(names)


def measures_of(table: Tabular, measures: str | Sequence[str] | None) -> list[str]:
    """The measures to draw: by default the surprisal, and the entropy reduction if it is there."""
    usual = ["surprisal", *["entropy_reduction"] * ("entropy_reduction" in table)]
    return usual if measures is None else names_of(measures)


def column(table: Tabular, name: str) -> list[Any]:
    """A column that must be there."""
    if name not in table:
        raise InputError(f"{name!r} is not among the columns {list(table)}")
    return list(table[name])


def groups(table: Tabular, by: str | Sequence[str]) -> dict[str, list[int]]:
    """The numbers of the rows that agree in the columns ``by``, under a title for each group.

    In a title, a cell that is not text comes after its column's name, as in "sentence 2".
    """
    columns = [
        [cell if isinstance(cell, str) else f"{name} {cell}" for cell in column(table, name)]
        for name in names_of(by)
    ]
    if not columns[0]:
        raise InputError("there are no rows to draw")
    found: dict[str, list[int]] = {}
    for row, cells in enumerate(zip(*columns, strict=True)):
        found.setdefault(", ".join(cells), []).append(row)
    return found


def axis_title(measure: str) -> str:
    """A measure's name, with its unit."""
    in_bits = any(part in measure for part in ("surprisal", "entropy", "reduction", "conveyed"))
    return measure.replace("_", " ") + " (bits)" * in_bits


def dress(axes: Axes, labels: Sequence[str], places: Sequence[int] | None = None) -> None:
    """Put users' words under the axes, as text and never as mathematics."""
    slanted = any(len(label) > 3 for label in labels)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ticks = range(len(labels)) if places is None else places
    axes.set_xticks(
        ticks, list(map(visible, labels)), parse_math=False, **(slant if slanted else {})
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.set_axisbelow(True)
