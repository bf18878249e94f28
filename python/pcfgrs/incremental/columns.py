"""The columns of measures: one row for each, which says all that the rest of the code needs.

To add a column, write the function that computes it (in `tree_columns`, if it comes from the best
tree), give it a row here, and describe it in docs/measures.md.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import pcfgrs.incremental.tree_columns as tree
from pcfgrs.incremental.combining import Change, Combining, FirstProper, Last, Merged, joined, total
from pcfgrs.incremental.states import Engine


class FromParser(NamedTuple):
    """The incremental parser gives a value for each token, under the column's name."""


class FromColumn(NamedTuple):
    """Each token's value is a function of another column's: at the start, and after the token."""

    other: str
    compute: Callable[[float, float], float]


class FromTree(NamedTuple):
    """A function of the sentence's best tree gives a value for each token."""

    compute: Callable[[tree.BestTree], Sequence[Any]]


class FromPlace(NamedTuple):
    """A function of some rows' places in their sentence, from 1, and of the last word's place."""

    compute: Callable[[range, int | None], Iterable[Any]]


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


_PARSER, _LAST = FromParser(), Last()
_BITS, _COUNT = Merged(total), Merged(sum)
_ANY, _JOINED = (Merged(merge, always_with_punctuation=True) for merge in (any, joined))
_FIRST = Merged(lambda values: values[0] if values else 0)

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
