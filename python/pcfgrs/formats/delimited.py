"""Reading a table that is kept as text, as Excel, LibreOffice, R, pandas or a person wrote it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from pcfgrs.errors import InputError
from pcfgrs.formats.cells import Row
from pcfgrs.formats.header import (
    SAMPLED_ROWS,
    Header,
    find_header,
    has_column_of_numbers,
    numbered_names,
)
from pcfgrs.formats.tables import DELIMITERS, Dialect, find_delimiter
from pcfgrs.text.boundaries import looks_finished

_DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d+([eE][-+]?\d+)?\s*")
_DECIMAL_POINT = re.compile(r"\s*-?\d+\.\d+([eE][-+]?\d+)?\s*")
_THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2}[.,]\d{3}\s*")
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
# The start of a line shows its shape, and the csv module refuses a very long cell.
_SAMPLED_CHARACTERS = 1 << 16


def read_delimited(
    text: str, header_line: int | None, usual_delimiters: str
) -> tuple[Dialect, Header, list[Row]]:
    """The dialect, the place of the header, and the rows from the header on.

    A table without a header gets one. A table of one column gets the first of ``usual_delimiters``
    that its text lacks, since Excel leaves a comma unquoted where it writes semicolons.
    """
    lines = io.StringIO(text, newline="").readlines()
    delimiter, sample = first_rows(lines, max((header_line or 0) - 1, 0))
    header = find_header(sample, header_line)
    start = header.line - 1
    first = lines[start].rstrip("\r\n")
    if delimiter is None:
        bare = _QUOTED_CELL.sub("", "".join(lines[start:]))
        delimiter = next((mark for mark in usual_delimiters if mark not in bare), "\t")
    dialect = Dialect(delimiter, newline=lines[start][len(first) :] or "\n")
    dialect = replace(dialect, quotes_text=delimiter == " " or _all_quoted(first, delimiter))
    dialect, rows = _rows(lines, start, dialect)
    # A spreadsheet saves the empty rows that were ever touched.
    rows = [row for row in rows if len(row.cells) == 1 or any(map(str.strip, row.cells))]
    if not rows:
        raise InputError("the table is empty")
    if header.has_names:
        names, *rows = rows
    else:
        made = numbered_names(len(rows[0].cells))
        names = Row(made, dialect.line(made), header.line)
    if _has_row_names(names, rows, dialect):
        names = names._replace(cells=["", *names.cells])
    rows = [_fitted(row, len(names.cells), dialect.delimiter) for row in rows]
    if dialect.quotes_text and any('"' in str(row.source) for row in rows):
        rows = [_without_bare_na(row, dialect) for row in rows]
    return replace(dialect, decimal=_decimal_mark(rows, dialect.delimiter)), header, [names, *rows]


def first_rows(lines: Sequence[str], start: int = 0) -> tuple[str | None, list[Row]]:
    """The delimiter, if there are several columns, and the first lines that are not blank.

    Each line is cut by itself, which is enough to show the table's shape.
    """
    numbered = enumerate(islice(lines, start, None), start + 1)
    filled = ((at, line) for at, line in numbered if line.strip().strip(DELIMITERS))
    sample = {
        at: line.rstrip("\r\n")[:_SAMPLED_CHARACTERS] for at, line in islice(filled, SAMPLED_ROWS)
    }

    def cut(mark: str) -> list[Row]:
        readers = (csv.reader([one], delimiter=mark, skipinitialspace=True) for one in texts)
        return list(map(Row, map(next, readers), texts, sample))

    if not (texts := [line.replace("\0", "") for line in sample.values()]):
        return None, []
    if " " in _QUOTED_CELL.sub("", texts[0]) and _all_quoted(texts[0], " "):
        # R's write.table puts spaces between quoted names.
        return " ", cut(" ")
    marks = [mark for mark in DELIMITERS if _may_delimit(mark, cut(mark))]
    for some in (texts, texts[len(texts) // 2 :], texts[:1]):
        if delimiter := find_delimiter(some, marks):
            return delimiter, cut(delimiter)
    if _are_spaced_columns(spaced := cut(" ")):
        return " ", spaced
    return None, cut("\t")


def _may_delimit(mark: str, rows: list[Row]) -> bool:
    """Whether a mark that cuts these rows may be more than the punctuation of a single column."""
    is_in_names = len(rows[0].cells) > 1 and not looks_finished(str(rows[0].source))
    if mark == "\t" or is_in_names or has_column_of_numbers(rows):
        return True
    # The first line may be a title, or data. In prose, a space follows a comma or a semicolon.
    tight = re.compile(rf"{re.escape(mark)}\S")
    cut = [row for row in rows if len(row.cells) > 1 and tight.search(str(row.source))]
    return mark != "|" and len(cut) >= min(2, len(rows))


def _are_spaced_columns(rows: list[Row]) -> bool:
    """Whether rows that were cut at spaces line up under the first, with or without row names."""
    first, *others = rows
    has_names = len(first.cells) > 1 or _all_quoted(str(first.source), " ")
    extra = {len(row.cells) - len(first.cells) for row in others}
    return has_names and extra <= {0, 1} and has_column_of_numbers(rows)


def _all_quoted(line: str, delimiter: str) -> bool:
    return set(_QUOTED_CELL.sub("\0", line).split(delimiter)) == {"\0"}


def _rows(lines: list[str], start: int, dialect: Dialect) -> tuple[Dialect, list[Row]]:
    """The rows from line ``start`` on, and the dialect with its way of quoting.

    A double quote may enclose a cell, or be part of a stimulus. The rows are read both ways, and
    the reading that gives a regular table wins.
    """
    delimiter = dialect.delimiter
    written = ((line.rstrip("\r\n"), at) for at, line in enumerate(lines[start:], start + 1))
    literal = [Row(text.split(delimiter), text, at) for text, at in written if text.strip(" ")]
    unquoted = replace(dialect, quoted=False), literal
    if not any(cell.lstrip(" ").startswith('"') for row in literal for cell in row.cells):
        return unquoted if delimiter == "\t" else (dialect, literal)
    if dialect.quotes_text and any('\\"' in line for line in lines):
        # R's write.table writes a quote as \". R reads that back only from a table with spaces
        # between its cells, so any other table goes back to the user with doubled quotes.
        doubled = [line.replace('\\"', '""') for line in lines]
        sources = lines if delimiter == " " else doubled
        with suppress(InputError):
            rows = list(_quoted_rows(doubled, sources, start, dialect))
            if len({len(row.cells) for row in rows[1:]}) <= 1:
                return dialect, rows
    # With tabs the header may be a cell short, above a column of row names.
    literal_fits = len({len(row.cells) for row in literal[delimiter == "\t" :]}) == 1
    try:
        quoted = list(_quoted_rows(lines, lines, start, dialect))
    except InputError:
        if not dialect.quotes_text and (literal_fits or delimiter == "\t"):
            return unquoted
        raise
    # Quotation marks that are words would pair up across rows, and swallow the rows between them.
    are_words = len(quoted) < len(literal) or (
        delimiter == "\t" and not _is_quoted_by_a_program(literal)
    )
    return unquoted if are_words and literal_fits and not dialect.quotes_text else (dialect, quoted)


def _is_quoted_by_a_program(literal: list[Row]) -> bool:
    """Whether the quotes in a file with tabs were added by a program, and are not the text's own.

    Every program quotes a cell that has a quote in it, and Excel also quotes one that has a comma
    or a semicolon.
    """
    cells = [cell for row in literal for cell in row.cells]
    inner = [cell[1:-1] for cell in cells if _QUOTED_CELL.fullmatch(cell)]
    bare = [cell for cell in cells if not _QUOTED_CELL.fullmatch(cell)]
    if any('"' in cell for cell in bare):
        return False
    if '"' in str(literal[0].source) or any('""' in cell or not cell for cell in inner):
        return True
    return any(
        all(mark in cell for cell in inner) and not any(mark in cell for cell in bare)
        for mark in ",;"
    ) or all(("," in cell or ";" in cell) and " " in cell for cell in inner)


def _quoted_rows(
    lines: list[str], sources: list[str], start: int, dialect: Dialect
) -> Iterator[Row]:
    reader = csv.reader(
        lines[start:], delimiter=dialect.delimiter, strict=True, skipinitialspace=True
    )
    first = start
    try:
        for cells in reader:
            stop = start + reader.line_num
            written = "".join(sources[first:stop]).rstrip("\r\n")
            if written.strip(" "):
                yield Row(cells, written, first + 1)
            first = stop
    except csv.Error as error:
        raise InputError(
            f'a quoted cell does not end properly ({error}); write a quote inside a cell as ""',
            line=first + 1,
        ) from None


def _has_row_names(header: Row, rows: list[Row], dialect: Dialect) -> bool:
    """Whether each row begins with a name that has no title in the header, as R writes it."""
    if {len(row.cells) for row in rows} != {len(header.cells) + 1}:
        return False
    names = [row.cells[0] for row in rows]
    if len(set(names)) < len(names) or not any(row.cells[-1] for row in rows):
        return False
    if all(str(row.source).startswith('"') for row in [header, *rows]):
        return True
    # With any delimiter but a tab, the extra cell may come from a comma or a space in the text.
    return dialect.delimiter == "\t" and all(map(str.isdigit, names))


def _fitted(row: Row, width: int, delimiter: str) -> Row:
    """A row with empty cells added or dropped at its end, to match the header."""
    extra, written = len(row.cells) - width, str(row.source)
    if extra <= 0:
        return Row(row.cells + [""] * -extra, written + delimiter * -extra, row.line)
    if written.endswith(delimiter * extra):
        return Row(row.cells[:width], written[:-extra], row.line)
    names = "; for R's row names, keep its quotes or give row.names = FALSE"
    raise InputError(
        f"{len(row.cells)} cells under a header of {width}; "
        f"put text that holds {delimiter!r} in double quotes{names * (extra == 1)}",
        line=row.line,
    )


def _without_bare_na(row: Row, dialect: Dialect) -> Row:
    """The row with an empty cell for each bare NA: R quotes the word, but not a missing value."""
    if "NA" not in row.cells:
        return row
    written = str(row.source).replace('\\"', "") if dialect.delimiter == " " else str(row.source)
    bare = _QUOTED_CELL.sub("\0", written).split(dialect.delimiter)
    pairs = zip(row.cells, bare, strict=False)
    cells = ["" if cell == outside == "NA" else cell for cell, outside in pairs]
    return row._replace(cells=cells) if len(bare) == len(row.cells) else row


def _decimal_mark(rows: list[Row], delimiter: str) -> str:
    """The decimal mark that the numbers show; without any, a comma if the delimiter is ``;``."""
    if delimiter == ",":
        return "."
    cells = {cell for row in rows for cell in row.cells if not _THOUSANDS.fullmatch(cell)}
    commas, points = (any(map(form.fullmatch, cells)) for form in (_DECIMAL_COMMA, _DECIMAL_POINT))
    return "," if (commas or not points if delimiter == ";" else commas and not points) else "."
