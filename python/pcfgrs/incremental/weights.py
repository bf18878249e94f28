"""Contrasts as weights on conditions: a pair, the user's own, or the effects of two factors."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from numbers import Real
from typing import Any

from pcfgrs._base.running import one_of
from pcfgrs.errors import InputError
from pcfgrs.formats.cells import text_of
from pcfgrs.formats.header import MISSING
from pcfgrs.formats.user_tables import UserTable, as_key

Conditions = Sequence[Hashable] | Mapping[Any, float]
"""Two conditions, or a weight for each of several."""
Factors = str | Sequence[Hashable] | Mapping[Any, Sequence[Hashable] | None]
"""The columns of two factors, perhaps each with its two levels."""
Weights = dict[Any, float]


def weights_of(conditions: Conditions) -> Weights:
    """The checked weights of the conditions that the user named, under their keys.

    >>> weights_of(["a", 2.0])
    {'a': 1.0, '2': -1.0}
    """
    if not isinstance(conditions, Mapping):
        is_list = isinstance(conditions, Collection) and not isinstance(conditions, str)
        if not (is_list and len(conditions) == len(set(map(_key, conditions))) == 2):
            raise InputError(
                f"name two different conditions, or give a dict of weights, not {conditions!r}"
            )
        conditions = dict(zip(conditions, (1, -1), strict=True))
    for name, weight in conditions.items():
        if not (isinstance(weight, Real) and math.isfinite(weight)):
            raise InputError(f"the weight of {name} must be a finite number, not {weight!r}")
    weights = {_key(name): float(weight) for name, weight in conditions.items()}
    if len(weights) < len(conditions):
        raise InputError(f"a condition has two weights in {conditions!r}")
    if not any(weights.values()):
        raise InputError("some conditions need weights other than 0")
    if abs(total := sum(weights.values())) > 1e-9 * max(map(abs, weights.values())):
        hint = "; write a third as 1/3" * (abs(total) < 0.05)
        raise InputError(f"the weights must sum to 0, and not to {total:g}{hint}")
    return weights


def formula(weights: Weights) -> str:
    """The name of a contrast, with the positive terms first.

    >>> formula({"c": -1, "a": 0.5, "b": 0.5, "filler": 0})
    '0.5 a + 0.5 b - c'
    """
    terms = (
        f"{'+' if weight > 0 else '-'} {f'{abs(weight):.4g} ' * (abs(weight) != 1)}{name}"
        for name, weight in sorted(weights.items(), key=lambda pair: pair[1] < 0)
        if weight
    )
    return " ".join(terms).removeprefix("+ ")


class Factorial:
    """A 2 by 2 design, whose conditions are the pairs of its factors' levels.

    Attributes:
        columns: The positions of the two factors' columns.
        contrasts: The weights of the two main effects and of the interaction, under their names.
    """

    def __init__(self, table: UserTable, factors: Factors) -> None:
        if isinstance(factors, Mapping):
            self.columns, chosen = list(map(table.require, factors)), list(factors.values())
        else:
            self.columns, chosen = table.require_all(factors), [None, None]
        if not len(self.columns) == len(set(self.columns)) == 2:
            raise InputError("name the columns of two factors; other designs need weights")
        names = list(map(table.title, self.columns))
        rows, columns = (_levels(table, *own) for own in zip(self.columns, chosen, strict=True))
        cells = {(a, b): (x, y) for a, x in rows.items() for b, y in columns.items()}
        present = set(zip(*map(table.keys, self.columns), strict=True))
        for a, b in (cell for cell in cells if cell not in present):
            raise table.error(f"no row has both {names[0]} {a!r} and {names[1]} {b!r}")
        self.contrasts: dict[str, Weights] = {
            f"{names[0]}: {formula(rows)}": {cell: x / 2 for cell, (x, _) in cells.items()},
            f"{names[1]}: {formula(columns)}": {cell: y / 2 for cell, (_, y) in cells.items()},
            " x ".join(names): {cell: x * y for cell, (x, y) in cells.items()},
        }


def _levels(table: UserTable, at: int, chosen: Sequence[Hashable] | None) -> Weights:
    """A factor's two levels, with the weights 1 and -1; by default in the table's order."""
    present, title = list(dict.fromkeys(filter(None, table.keys(at)))), table.title(at)
    if chosen is None and len(present) > 2:
        # R writes NA for the level that a filler lacks.
        present = [level for level in present if level not in MISSING]
    if chosen is None and len(present) != 2:
        raise table.error(f"the levels of {title} are {present[:20]}").with_remedy(
            f'name two, as in factors={{"{title}": [FIRST, SECOND], ...}}',
            f"name two, as in --factors {title}=FIRST,SECOND --factors OTHER",
        )
    if isinstance(chosen, str) or (chosen is not None and len(chosen) != 2):
        raise InputError(f"name two levels of {title}, not {chosen!r}")
    levels = weights_of(present if chosen is None else list(chosen))
    return {one_of(f"a level of {title}", level, present): sign for level, sign in levels.items()}


def _key(name: Hashable) -> str:
    return as_key(text_of(name).strip())
