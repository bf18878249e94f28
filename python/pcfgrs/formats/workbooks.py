"""Excel workbooks, through openpyxl, which is imported only when one is used."""

from __future__ import annotations

import io
import math
import re
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pcfgrs._base.files import StrPath, keep_earlier, path_name, write_binary
from pcfgrs._base.memory import require_memory
from pcfgrs.errors import InputError, LimitError
from pcfgrs.formats.cells import Row, shown_text, text_of

WORKBOOK = ".xlsx"

UNSAVED = (
    "has a formula without a saved value; open the workbook in a spreadsheet program and save it"
)
UNKNOWN_FORMAT = (
    "has a number in a format that is not read; format the cell as text and type it again"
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
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(data)) as archive:
            # openpyxl warns of styles and extensions that it would drop if it saved the file.
            warnings.simplefilter("ignore")
            size = sum(part.file_size for part in archive.infolist())
            require_memory(_GROWTH * size, "the workbook")
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            strings = _shared_strings(archive)
            if name is not None:
                title = _title([sheet.title for sheet in book.worksheets], name)
                return None, _rows(_cells(book[title], strings))
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            chosen: tuple[str | None, list[Row]] = None, []
            for sheet in visible:
                rows = _rows(_cells(sheet, strings))
                found = sheet.title if len(visible) > 1 else None, rows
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


def _shared_strings(archive: zipfile.ZipFile) -> list[str]:
    """The texts that cells refer to by number. openpyxl's own list has lost some escapes."""
    from xml.etree.ElementTree import fromstring

    parts = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    return [
        "".join(run.text or "" for run in [*text.findall("{*}t"), *text.findall("{*}r/{*}t")])
        for part in parts[:1]
        for text in fromstring(archive.read(part)).findall("{*}si")
    ]


def _cells(sheet: Any, strings: list[str]) -> _Cells:
    """The cells of a sheet that hold something.

    openpyxl's public iterators pad every row out to its last formatted cell, and give a formula or
    its value but not both. So this calls the parser below them.
    """
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            cell = super().parse_cell(element)
            value = cell["value"]
            if isinstance(value, str):
                value = _unescaped(value)
            # A formula whose saved value is empty text has another type than "n", a number.
            elif value is None and cell["data_type"] == "n":
                is_formula = element.find(FORMULA_TAG) is not None
                return cell["column"], _Cell(fault=UNSAVED if is_formula else None)
            elif cell["data_type"] == "n":
                shown = shown_text(value, ReadOnlyCell(sheet, **cell).number_format)
                fault = UNKNOWN_FORMAT if shown is None else None
                return cell["column"], _Cell(value, shown or text_of(value), fault)
            return cell["column"], _Cell(value, text_of(value))

    book, cells = sheet.parent, {}
    with sheet._get_source() as source:
        dates: Any = book.epoch, book._date_formats, getattr(book, "_timedelta_formats", set())
        parser: Any = Parser(source, strings or sheet._shared_strings, True, *dates)
        for line, row in parser.parse():
            if filled := {column: cell for column, cell in row if cell.text.strip() or cell.fault}:
                cells[line] = filled
    # A cell that is merged downwards holds for all its rows.
    lines = sorted(cells)
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        if top := cells.get(merged.min_row, {}).get(merged.min_col):
            first, last = (bisect_right(lines, end) for end in (merged.min_row, merged.max_row))
            for line in lines[first:last]:
                cells[line][merged.min_col] = top
    return cells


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
