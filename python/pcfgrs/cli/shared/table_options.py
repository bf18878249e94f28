"""The options with which commands read a user's table, and what they say about it."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import click

from pcfgrs.cli.shared.common import note
from pcfgrs.cli.shared.paths import check_standard_input
from pcfgrs.errors import InputError
from pcfgrs.formats.stimuli import StimulusFile, StimulusTable

sheet_option = click.option(
    "--sheet",
    metavar="NAME",
    help="A workbook's sheet, by name or by number from 1. [default: the first with a column of "
    "text]",
)
header_option = click.option(
    "--header",
    type=click.IntRange(min=0),
    metavar="LINE",
    help="The number of the line that holds the columns' names, or 0 if none does. [default: "
    "guessed]",
)


def open_file(path: str, encoding: str | None) -> StimulusFile:
    """A file of stimuli or measures, or standard input for ``-``."""
    if path == "-":
        check_standard_input()
    return StimulusFile(path, encoding=encoding)


def read_table(
    file: StimulusFile,
    sheet: str | None,
    header: int | None,
    named: Collection[str],
    decimal: str | None = None,
    tier: str | None = None,
) -> StimulusTable:
    """Read the file's table, and tell the user what was assumed about it.

    ``named`` holds the values of the options that name columns. They help to choose a sheet.
    """
    columns = [*named, *(name for option in named for name in option.split(","))]
    table = file.table(sheet=sheet, header=header, tier=tier, decimal=decimal, columns=columns)
    if table.sheet:
        note(f"reading the sheet {table.sheet!r}; --sheet chooses another")
    if table.title_rows and header is None:
        note(f"passing over {table.title_rows} row(s) above the table; --header changes that")
    note_doubts(table.warnings)
    return table


def note_doubts(doubts: Iterable[InputError]) -> None:
    """Print each doubt as a warning with its line. There is only one input, so it is not named."""
    for doubt in doubts:
        doubt.file = None
        note(f"warning: {doubt.describe(command_line=True)}")
