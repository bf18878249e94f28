"""Time-aligned tables of words, as listening studies have: their times, and their pauses."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from pcfgrs.errors import InputError
from pcfgrs.formats.cells import NUMBER
from pcfgrs.formats.user_tables import UserTable
from pcfgrs.text.transcripts import lacks_stops

LONGEST_UNMARKED = 100
"""A transcript with more words than this in one text is taken to hold several sentences."""

_ROLES = {
    "onset": "onset|start|begin|[xt]min",
    "offset": "offset|end|stop|[xt]max",
    "duration": "dur|duration",
}
_USUAL_NAME = (
    r"(?i)\s*(word|t|time)?[ ._-]?({})s?([ ._-]?time)?([ ._-]*[(\[]?(m?s|m?sec)[)\]]?)?\s*"
)
# A time that is this many times shorter or longer than a typical word is probably in another unit.
_OTHER_UNIT = 50
# Times have few decimals, so a difference that falls short of a pause by this is rounding error.
_ROUNDING = 1e-9


class Timing:
    """When each row of a table is heard.

    The columns are those that the user names, or else columns of numbers with the usual names.
    """

    def __init__(self, table: UserTable, onset: Hashable | None, offset: Hashable | None) -> None:
        self._table = table
        self._onset_at = self._usual("onset") if onset is None else table.require(onset)
        self._offset_at = self._usual("offset") if offset is None else table.require(offset)

    def has_words(self, cells: Sequence[str]) -> bool:
        """Whether the rows have onsets, and most of those with any text have a single word."""
        filled = list(filter(None, cells))
        return self._onset_at is not None and 2 * sum(" " in cell for cell in filled) < len(filled)

    def is_transcript(self, cells: Sequence[str]) -> bool:
        """Whether the rows are timed words without the stops that end sentences in writing."""
        # A transcript may still have a stop at its very end.
        return self.has_words(cells) and lacks_stops(list(filter(None, cells))[:-1])

    def check_order(self, texts: Iterable[Sequence[int]]) -> None:
        """Refuse a text whose rows are not in the order in which they are heard."""
        onsets = self._onsets()
        for rows in texts:
            for last, row in pairwise(row for row in rows if not math.isnan(onsets[row])):
                if onsets[row] < onsets[last]:
                    problem = f"the onset goes back from {onsets[last]:g} to {onsets[row]:g}"
                    raise self._table.error(f"{problem} inside a text", row).with_remedy(
                        "name the column of recordings with by=, or sort the rows with order=",
                        "name the column of recordings with --by, or sort the rows with --order",
                    )

    def after_pauses(
        self, texts: Sequence[Sequence[int]], pause: float
    ) -> tuple[set[int], list[InputError]]:
        """The rows that follow a silence of at least ``pause``, and any doubts about them.

        ``texts`` has only the rows with words, so an empty row adds to the silence around it.
        """
        onsets, offsets = self._onsets(), self._offsets()
        lengths = {row: offsets[row] - onsets[row] for rows in texts for row in rows}
        for row in (row for row, length in lengths.items() if length < 0):
            raise self._table.error("this word's offset comes before its onset", row)
        doubts = []
        if untimed := [row for row, length in lengths.items() if math.isnan(length)]:
            problem = f"{len(untimed):,} word(s) lack a time, so a pause beside them is not seen"
            doubts.append(self._table.error(problem, untimed[0]))
        pairs = [pair for rows in texts for pair in pairwise(rows)]
        found = {row for last, row in pairs if onsets[row] - offsets[last] >= pause - _ROUNDING}
        step = _typical((onsets[row] - onsets[last] for last, row in pairs), pause)
        length = _typical(lengths.values(), step)
        if pairs and not 1 / _OTHER_UNIT < length / step < _OTHER_UNIT:
            raise self._table.error(
                f"a typical word lasts {length:g}, and the next begins {step:g} after its onset; "
                "give all the times in one unit"
            )
        # A very long pause may be meant, but then it ends some sentence.
        if pause < length / _OTHER_UNIT or (pause > length * _OTHER_UNIT and not found):
            raise self._table.error(
                f"the pause is {pause:g} and a typical word lasts {length:g}; give the pause in "
                "the unit of the table's times"
            )
        return found, doubts

    def _onsets(self) -> list[float]:
        if self._onset_at is None:
            raise self._lacks("onset")
        return self._table.numbers(self._onset_at)

    def _offsets(self) -> list[float]:
        if self._offset_at is not None:
            return self._table.numbers(self._offset_at)
        if (at := self._usual("duration")) is None:
            raise self._lacks("offset")
        return list(map(sum, zip(self._onsets(), self._table.numbers(at), strict=True)))

    def _lacks(self, role: str) -> InputError:
        problem = f"pauses need the words' {role}s, and {self._table.listing()}"
        return self._table.error(problem).with_remedy(
            f"name theirs with {role}=", f"name theirs with --{role}"
        )

    def _usual(self, role: str) -> int | None:
        """The first column that has a usual name for the role, and mostly holds numbers."""
        for at, name in enumerate(self._table.names):
            if re.fullmatch(_USUAL_NAME.format(_ROLES[role]), str(name)):
                cells = list(filter(None, self._table.cells(at)))
                if 2 * sum(NUMBER.fullmatch(cell) is not None for cell in cells) > len(cells):
                    return at
        return None


def _typical(times: Iterable[float], default: float) -> float:
    return statistics.median([time for time in times if time > 0] or [default])
