"""The columns of measures: one row for each, which says all that the rest of the code needs.

To add a column, write the function that computes it (in `tree_columns`, if it comes from the best
tree), give it a row here, and describe it in docs/measures.md.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pcfgrs.incremental.tree_columns as tree
from pcfgrs.errors import TreeError
from pcfgrs.incremental.combining import (
    Change,
    Columns,
    Combining,
    FirstProper,
    Last,
    Merged,
    joined,
    total,
)
from pcfgrs.incremental.states import Engine

if TYPE_CHECKING:
    from numpy.typing import NDArray


class FromParser(NamedTuple):
    """The incremental parser gives a value for each token, under the column's name."""


class FromColumn(NamedTuple):
    """Each token's value is a function of another column's: at the start, and after the token."""

    other: str
    compute: Callable[[float, float], float]


class FromTree(NamedTuple):
    """A function of the sentence's best tree gives a value for each token."""

    compute: Callable[[tree.BestTree], Sequence[Any]]
    needs: str = ""
    """``"heads"`` for a measure of memory, or ``"tags"`` if it also needs Penn's or UD's tags."""


class FromPlace(NamedTuple):
    """A function of some rows' places in their sentence, from 1, and of the last word's place.

    A word that the grammar passes over has the place 0.
    """

    compute: Callable[[Sequence[int], int | None], Iterable[Any]]


class Column(NamedTuple):
    """One column of a table of measures.

    >>> COLUMNS["depth"].option, COLUMNS["depth"].type
    ('add', <class 'int'>)
    """

    name: str
    source: FromParser | FromColumn | FromTree | FromPlace
    combining: Combining
    """How tokens make a word's value, and words a region's."""
    option: str | None = "add"
    """``"add"`` if ``add=`` names the column, the flag that turns it on, or None for always."""
    start: Callable[[Engine], float] | None = None
    """Gives the value before any word, for a column that describes the parser's state."""
    type: type = float
    is_graded: bool = True
    """Whether it measures a word's difficulty, and so is repeated by ``lags=``."""

    @property
    def missing(self) -> Any:
        """What the column has where a sentence could not be measured."""
        return None if self.type is str else False if self.type is bool else math.nan


_PARSER, _LAST = FromParser(), Last()
_BITS, _COUNT = Merged(total), Merged(sum)
_ANY, _JOINED = (Merged(merge, always_with_punctuation=True) for merge in (any, joined))
_FIRST = Merged(lambda values: next(filter(None, values), 0))

# Tables have their columns in this order, except that those of `add=` come as they are named.
# fmt: off
_ROWS = (
    Column("surprisal", _PARSER, _BITS, None),
    Column("entropy", _PARSER, _LAST, "entropy", start=lambda engine: engine.start_entropy),
    Column("entropy_reduction", _PARSER, Change("entropy", falls_only=True), "entropy"),
    Column("entropy_change", _PARSER, Change("entropy"), "entropy"),
    Column("prefix_logprob", _PARSER, _LAST, None, start=lambda _: 0.0, is_graded=False),
    Column("unknown", _PARSER, _ANY, None, type=bool, is_graded=False),
    Column("conveyed", FromColumn("entropy", lambda start, now: start - now), _LAST, "conveyed",
           start=lambda _: 0.0),
    Column("ratio", _PARSER, _LAST, "ratio", start=lambda _: math.nan),
    Column("syntactic_surprisal", _PARSER, _BITS),
    Column("lexical_surprisal", _PARSER, _BITS),
    Column("next_word_entropy", _PARSER, _LAST,
           start=lambda engine: engine.start().next_word_entropy),
    Column("structure_entropy", _PARSER, _LAST,
           start=lambda engine: engine.start_structure_entropy),
    Column("structure_reduction", _PARSER, Change("structure_entropy", falls_only=True)),
    Column("tag", FromTree(tree.tag), _JOINED, type=str, is_graded=False),
    Column("depth", FromTree(tree.depth), FirstProper(), type=int),
    Column("nodes_top_down", FromTree(tree.nodes_top_down), _COUNT, type=int),
    Column("nodes_bottom_up", FromTree(tree.nodes_bottom_up), _COUNT, type=int),
    Column("nodes_left_corner", FromTree(tree.nodes_left_corner), _COUNT, type=int),
    Column("integration_cost", FromTree(tree.integration_cost, "tags"), _COUNT, type=int),
    Column("dependency_length", FromTree(tree.dependency_length, "heads"), _COUNT, type=int),
    Column("open_dependencies", FromTree(tree.open_dependencies, "heads"), _LAST,
           start=lambda _: 0, type=int),
    Column("embedding_depth", FromTree(tree.embedding_depth, "heads"), _LAST,
           start=lambda _: 0, type=int),
    Column("sentence_position", FromPlace(lambda places, _: places), _FIRST,
           type=int, is_graded=False),
    Column("sentence_final", FromPlace(lambda places, last: (one == last for one in places)), _ANY,
           type=bool, is_graded=False),
)
# fmt: on

COLUMNS = {column.name: column for column in _ROWS}
"""Every column of measures, by its name."""
ADDABLE = tuple(column.name for column in _ROWS if column.option == "add")
"""The names that ``add=`` takes."""

# The types of the columns that hold no measures. A table without rows still has them.
_TYPES: dict[str, type] = {
    **dict.fromkeys(("sentence", "position", "text", "sentence_starts", "region"), int),
    **dict.fromkeys(("word", "token", "region_text"), str),
}
_NUMPY_TYPES = {int: "int64", float: "float64", bool: "bool", str: "object"}


def tree_values(
    columns: Iterable[Column], best: tree.BestTree | None, tokens: Sequence[str]
) -> tuple[Columns, bool]:
    """The values of those columns that come from a tree, and whether none of them is missing."""
    values, is_whole = {}, True
    for column in columns:
        if isinstance(column.source, FromTree):
            try:
                found = column.source.compute(best) if best else None
            except TreeError:
                # The head rules may fit most of a grammar's trees, and not this one.
                found = None
            values[column.name] = [column.missing] * len(tokens) if found is None else list(found)
            is_whole &= found is not None
    return values, is_whole


def as_array(name: str, values: list[Any]) -> NDArray[Any]:
    """A column as a NumPy array. One of numbers has NaN where a value is missing."""
    import numpy as np

    kind = COLUMNS[name].type if name in COLUMNS else _TYPES.get(name, float)
    # The column `region` holds numbers or names.
    if kind is str or any(isinstance(value, str) for value in values[:1]):
        return np.array(values, "object")
    if kind is float or not values:
        return np.array(values, _NUMPY_TYPES[kind])
    if None in values:
        return np.array(values, "object" if kind is bool else "float64")
    return np.array(values)
