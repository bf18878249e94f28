"""Excel workbooks, through openpyxl, which is imported only when one is used."""

from __future__ import annotations

import io
import math
import re
import warnings
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, repeat
from operator import is_not
from typing import Any, NamedTuple

from pcfgrs._base.files import StrPath, keep_earlier, path_name, write_binary
from pcfgrs._base.memory import require_memory
from pcfgrs.errors import InputError, LimitError
from pcfgrs.formats.cells import RETYPE, Row, shown_text, text_of

WORKBOOK = ".xlsx"

UNSAVED = (
    "has a formula without a saved value; open the workbook in a spreadsheet program and save it"
)

_MOST_ROWS, _MOST_CHARACTERS = 1 << 20, (1 << 15) - 1
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Cells take about this many times the room of their XML, and an empty one this many bytes.
_GROWTH, _BYTES_PER_CELL = 12, 32
# Empty columns are kept only this far to the right, so that one stray cell adds one column.
_NEAR_COLUMNS = 100

# A workbook spells a character that XML cannot hold as _xHHHH_ (ECMA-376, part 1, 22.9.2.19).
# Text that looks like such an escape has its first underscore escaped.
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_NOT_IN_XML = r"\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff"
_NEEDS_ESCAPE = re.compile(rf"[{_NOT_IN_XML}]|_(?=x[0-9A-Fa-f]{{4}}[_{_NOT_IN_XML}])")
# In XML a `<` is always markup, so these cannot match a cell's text.
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


class _Cell(NamedTuple):
    value: object = None
    text: str = ""
    fault: str | None = None


_Cells = dict[int, dict[int, _Cell]]
"""The cells that hold something, by the numbers of their rows and columns."""


def is_workbook(start: bytes) -> bool:
    """Whether a file with this start may be a workbook. One in Excel's old format is refused."""
    if start.startswith(_OLD_OFFICE):
        raise InputError("this is an old (.xls) or encrypted Office file; save it as .xlsx or .csv")
    return start.startswith(_ZIP)


def read_sheet(
    data: bytes, name: str | None, fits: Callable[[list[Row]], bool]
) -> tuple[str | None, list[Row]]:
    """The rows of the named sheet, else of the first that ``fits``, else of the first with any.

    They come with the sheet's title if it was not named and there are others.
    """
    try:
        with warnings.catch_warnings():
            # openpyxl warns of styles and extensions that it would drop if it saved the file.
            warnings.simplefilter("ignore")
            book = _Book(data)
            if name is not None:
                return None, _rows(book.cells(_title(list(book.sheets), name)))
            visible = [key for key, sheet in book.sheets.items() if sheet.sheet_state == "visible"]
            chosen: tuple[str | None, list[Row]] = None, []
            for title in visible:
                rows = _rows(book.cells(title))
                found = title if len(visible) > 1 else None, rows
                if rows and fits(rows):
                    return found
                chosen = chosen if chosen[1] else found
            return chosen
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # A damaged file fails anywhere in the zip, the XML or openpyxl's own checks.
        raise InputError(
            f"not a whole .xlsx workbook ({error}); save it as one, or as CSV"
        ) from None


def _title(titles: list[str], name: str) -> str:
    numbered = {str(number): title for number, title in enumerate(titles, 1)}
    known = numbered | {title.casefold(): title for title in titles}
    if (title := known.get(str(name).casefold())) is None:
        raise InputError(f"no sheet is named {name!r}; they are {', '.join(map(repr, titles))}")
    return title


class _Book:
    """The sheets of a workbook, each of which is read only if it is asked for."""

    def __init__(self, data: bytes) -> None:
        from openpyxl.reader.excel import ExcelReader

        self._data = data
        self._reader = reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True)
        size = sum(part.file_size for part in reader.archive.infolist())
        require_memory(_GROWTH * size, "the workbook")
        reader.read()
        self.sheets = {sheet.title: sheet for sheet in reader.wb.worksheets}
        # openpyxl undoes one escape in the texts that cells share, and then the text that was
        # escaped looks like an escape itself.
        for part in reader.valid_files:
            if part.lower().endswith("sharedstrings.xml") and b"_x005F_" in (
                xml := self._xml(part)
            ):
                reader.shared_strings[:] = _shared_strings(xml)

    def cells(self, title: str) -> _Cells:
        """The cells of a sheet that hold something."""
        from openpyxl import load_workbook
        from openpyxl.worksheet.cell_range import CellRange

        cells: _Cells = {}
        blank = set()
        for stored in _stored_cells(self.sheets[title]):
            if (cell := _shown(stored)).text.strip():
                cells.setdefault(stored.row, {})[stored.column] = cell
            # A formula whose saved value is empty text has another type than "n", a number.
            elif stored.data_type == "n":
                blank.add((stored.row, stored.column))
        parts = {sheet.name: part.target for sheet, part in self._reader.parser.find_sheets()}
        xml = self._xml(parts[title])
        if blank and _FORMULA.search(xml):
            # openpyxl gives formulas or their values, but not both in one reading.
            formulas = load_workbook(io.BytesIO(self._data), read_only=True)[title]
            for stored in _stored_cells(formulas):
                if stored.data_type == "f" and (stored.row, stored.column) in blank:
                    cells.setdefault(stored.row, {})[stored.column] = _Cell(fault=UNSAVED)
        # A cell that is merged downwards holds for all its rows. A streamed sheet lists no merges.
        lines = sorted(cells)
        for merged in (CellRange(found.decode()) for found in _MERGED.findall(xml)):
            if top := cells.get(merged.min_row, {}).get(merged.min_col):
                first, last = (bisect_right(lines, end) for end in (merged.min_row, merged.max_row))
                for line in lines[first:last]:
                    cells[line][merged.min_col] = top
        return cells

    def _xml(self, part: str) -> bytes:
        return self._reader.archive.read(part)


def _shared_strings(xml: bytes) -> Iterator[str]:
    from xml.etree.ElementTree import fromstring

    for text in fromstring(xml).findall("{*}si"):
        yield "".join(run.text or "" for run in text.findall("{*}t") + text.findall("{*}r/{*}t"))


def _stored_cells(sheet: Any) -> Iterator[Any]:
    """The cells that a sheet's file lists, without those that openpyxl puts between them."""
    from openpyxl.cell.read_only import EMPTY_CELL

    # Otherwise every row would be as long as the longest.
    sheet.reset_dimensions()
    for row in sheet.iter_rows():
        yield from compress(row, map(is_not, row, repeat(EMPTY_CELL)))


def _shown(stored: Any) -> _Cell:
    value = _unescaped(stored.value) if isinstance(stored.value, str) else stored.value
    if value is None or stored.data_type != "n":
        return _Cell(value, text_of(value))
    if (text := shown_text(stored.value, stored.number_format)) is None:
        return _Cell(value, text_of(value), f"has a number in a format that is not read; {RETYPE}")
    return _Cell(value, text)


def _rows(cells: _Cells) -> list[Row]:
    """The rows that hold something, all of one length."""
    used = {column for row in cells.values() for column in row}
    near = max((column for column in used if column <= _NEAR_COLUMNS), default=0)
    columns, empty = sorted(used.union(range(1, near))), _Cell()
    require_memory(_BYTES_PER_CELL * len(columns) * len(cells), "the workbook")
    rows = []
    for line in sorted(cells):
        own = [cells[line].get(column, empty) for column in columns]
        faults = {at: cell.fault for at, cell in enumerate(own) if cell.fault}
        rows.append(Row([cell.text for cell in own], [cell.value for cell in own], line, faults))
    return rows


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    # A character past U+FFFF is escaped as two halves, which UTF-16 puts together.
    halves = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@contextmanager
def write_workbook(
    path: StrPath, header: Sequence[str]
) -> Iterator[Callable[[Iterable[Sequence[object]]], None]]:
    """A function that adds rows to the only sheet of a new workbook. Text is typed as text."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet, name, count = book.create_sheet("pcfgrs"), path_name(path), 0
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        # A sheet has no NaN, which is an empty cell, and no infinity.
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else "Inf" if value > 0 else "-Inf"
        if isinstance(value, int) and abs(value) > 2**53:
            value = str(value)
        if not isinstance(value, str):
            return value
        value = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(value) > _MOST_CHARACTERS:
            limit = f"a workbook's cell holds {_MOST_CHARACTERS:,} characters; write .tsv or .csv"
            raise LimitError(limit, name, count)
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"
        return text

    def write(rows: Iterable[Sequence[object]]) -> None:
        nonlocal count
        for row in rows:
            count += 1
            if count > _MOST_ROWS:
                raise LimitError(f"a sheet holds {_MOST_ROWS:,} rows; write .tsv or .csv", name)
            sheet.append([cell(value) for value in row])

    with write_binary(path, (WORKBOOK,)) as stream:
        try:
            write([header])
            yield write
        finally:
            sheet.close()
        if count == 1:
            keep_earlier(path)
        book.save(stream)
