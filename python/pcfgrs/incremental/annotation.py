"""The measures of a user's table, to be written beside its rows or put into a DataFrame."""

from __future__ import annotations

from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pcfgrs._base.files import StrPath
from pcfgrs.formats.file_tables import StimulusTable
from pcfgrs.formats.user_tables import UserTable
from pcfgrs.incremental.columns import as_array
from pcfgrs.incremental.combining import Columns
from pcfgrs.incremental.design import Choices, Design
from pcfgrs.incremental.regions import Measured, measure_passage
from pcfgrs.incremental.words import WordMeasurer

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Table = TypeVar("_Table", bound=UserTable)


class Annotation(Generic[_Table]):
    """The measures of a table of stimuli, as `IncrementalParser.annotate_table` gives them.

    Attributes:
        table: The user's table.
        columns: The new columns, as lists.
        source: For each row of the new columns, the position of its row in the user's table.
        notes: What the user should be told.
    """

    def __init__(self, table: _Table, choices: Choices, measurer: WordMeasurer) -> None:
        self.table, self.notes = table, measurer.notes
        self._unit, self._design = measurer.options.unit, Design(table, choices, measurer)
        passages = self._design.passages
        self._parts = {prefix: measure_passage(measurer, one) for prefix, one in passages.items()}
        measurer.finish()
        self.source, self.columns = _side_by_side(self._parts)

    @property
    def by(self) -> list[str]:
        """The names of the columns that grouped the rows."""
        return [self.table.title(at) for at in self._design.by_at]

    def write(self: Annotation[StimulusTable], path: StrPath) -> None:
        """Write every row and column of the table, with the measures. The name decides the format.

        In the table's own format, its rows come back exactly as they were.
        """
        design = self._design
        read = [at for at in (*design.text_at, *design.by_at, design.context_at) if at is not None]
        self.table.write(path, self.source, self.columns, read)

    def stacked(self) -> tuple[Columns, list[str], Columns]:
        """The measures for a person to read, with several columns of text one under the other.

        The result has three parts, each with an entry for every row: the columns that label it, of
        which the last holds its words; the name of the text that it belongs to; and its measures,
        under their names without a prefix.
        """
        table, design, parts = self.table, self._design, list(self._parts.values())
        passages, titles = list(design.passages.values()), list(map(table.title, design.text_at))
        text_of = {row: text for text, rows in enumerate(passages[0].texts) for row in rows}
        # For each of the user's rows, the rows that come from its first column of text are followed
        # by those from the second, and so on.
        cells = sorted(
            (row, side, at) for side, part in enumerate(parts) for at, row in enumerate(part.source)
        )
        measures = {
            name: [parts[side].columns[name][at] for _, side, at in cells]
            for name in parts[0].columns
        }
        keys = {table.title(at): table.cells(at) for at in design.by_at}
        labels: Columns = {name: [own[row] for row, _, _ in cells] for name, own in keys.items()}
        if len(parts) > 1:
            labels["column"] = [titles[side] for _, side, _ in cells]
        numbers = [] if keys else [[f"text {text_of[row] + 1}" for row, _, _ in cells]]
        texts = list(map(", ".join, zip(*numbers, *labels.values(), strict=True)))
        if design.has_regions:
            labels["region"] = measures["region"]
        whole = [" ".join(passages[side].rows[row]) for row, side, _ in cells]
        shown = measures.get(self._unit, measures.get("region_text", whole))
        labels[titles[0] if len(titles) == 1 else "text"] = shown
        return labels, texts, measures

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The new columns as NumPy arrays."""
        names = [name for part in self._parts.values() for name in part.columns]
        pairs = zip(self.columns.items(), names, strict=True)
        return {prefixed: as_array(name, values) for (prefixed, values), name in pairs}


def _side_by_side(parts: dict[str, Measured]) -> Measured:
    """The measures of several columns of text as one table, each under its prefix.

    Where one of the user's rows becomes several, one for each word or region, a column of text that
    has fewer of them is padded with None.
    """
    first, *others = parts.values()
    named = [
        {prefix + name: values for name, values in part.columns.items()}
        for prefix, part in parts.items()
    ]
    if all(part.source == first.source for part in others):
        return Measured(first.source, {name: own[name] for own in named for name in own})
    places: dict[int, list[list[int]]] = {}
    for side, part in enumerate(parts.values()):
        for place, row in enumerate(part.source):
            places.setdefault(row, [[] for _ in parts])[side].append(place)
    rows = [(row, beside) for row, sides in places.items() for beside in zip_longest(*sides)]
    columns = {
        name: [None if beside[side] is None else values[beside[side]] for _, beside in rows]
        for side, own in enumerate(named)
        for name, values in own.items()
    }
    return Measured([row for row, _ in rows], columns)
