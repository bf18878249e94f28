"""``pcfgrs draw``."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import click

from pcfgrs._base.files import (
    STANDARD_STREAM,
    blaming,
    encoding_of,
    open_binary,
    plain_newlines,
    read_text,
    suffix_of,
    write_text,
)
from pcfgrs._base.folders import listing
from pcfgrs.cli.shared.common import INPUT, on_terminal, output_option
from pcfgrs.cli.shared.treebank_options import (
    Reading,
    read_treebank,
    reading_options,
    report_skipped,
)
from pcfgrs.errors import InputError, TreeError
from pcfgrs.formats.tables import find_delimiter, split_cells
from pcfgrs.tree import Picture, Tree, draw_all
from pcfgrs.tree.pictures import FORMATS
from pcfgrs.treebank import Treebank

_FORMAT_OF_SUFFIX = {".svg": "svg", ".tex": "latex"}
_SAMPLE = 1 << 16


@click.command()
@click.argument("trees", nargs=-1, type=INPUT)
@click.option(
    "--format",
    "style",
    type=click.Choice(FORMATS),
    help="[default: by the output's suffix (.svg, .tex), else text]",
)
@click.option("-n", "--number", "numbers", metavar="N[-M]", help="Draw only these trees, from 1.")
@reading_options
@output_option
def command(
    trees: tuple[str, ...], style: str | None, numbers: str | None, reading: Reading, output: str
) -> None:
    """Draw trees and fragments as text, SVG or LaTeX.

    TREES are treebanks, tables with a column of trees, or trees in brackets; by default they
    come from standard input. A tree too wide for the terminal is drawn as an outline.

    \b
    pcfgrs draw "(S (NP ) (VP (V hoot)))"
    pcfgrs parse "Owls hoot." | pcfgrs draw -o owls.svg
    """
    wanted = _range(numbers)
    fits_terminal = style is None and on_terminal(output)
    style = style or _FORMAT_OF_SUFFIX.get(suffix_of(output), "text")
    sources = [_read(source, reading) for source in trees or [STANDARD_STREAM]]
    count = sum(map(len, sources))
    if not (chosen := range(count)[wanted]):
        raise InputError(f"nothing to draw; the number of trees is {count:,}")
    max_width = shutil.get_terminal_size().columns if fits_terminal else None
    with write_text(output, own=_FORMAT_OF_SUFFIX) as out:
        out.writelines(draw_all(_pictures(sources, chosen), style, max_width=max_width))


def _range(numbers: str | None) -> slice:
    if numbers is None:
        return slice(None)
    if not (found := re.fullmatch(r"([1-9]\d{0,15})(?:-(\d{1,16}))?", numbers)):
        raise click.BadParameter("give a number from 1, or a range such as 3-7", param_hint="-n")
    return slice(int(found[1]) - 1, int(found[2] or found[1]))


def _pictures(sources: list[Sequence[Tree | Picture]], chosen: range) -> Iterator[Picture]:
    before = 0
    for source in sources:
        for at in range(max(chosen.start - before, 0), min(chosen.stop - before, len(source))):
            yield Picture(found) if isinstance(found := source[at], Tree) else found
        before += len(source)


def _read(source: str, reading: Reading) -> Sequence[Tree | Picture]:
    if source.lstrip().startswith("(") and not os.path.exists(source):
        return [Tree.from_string(source)]
    is_plain = reading == Reading(reading.encoding, reading.skip_bad)
    if not is_plain or listing(source)[0] != [source] or _is_treebank_file(source, reading):
        return read_treebank([source], reading)
    text = read_text(source, reading.encoding)
    with blaming(source):
        if table := list(_table(text)):
            return table
        bank = Treebank.from_string(text, skip_bad=reading.skip_bad)
    report_skipped(bank)
    return bank


def _is_treebank_file(source: str, reading: Reading) -> bool:
    """Whether this is a file (a pipe cannot be read twice) that begins as no table does."""
    if not os.path.isfile(source):
        return False
    with open_binary(source) as stream:
        start = stream.read(_SAMPLE)
    text = plain_newlines(start.decode(encoding_of(start, reading.encoding), errors="replace"))
    with blaming(source):
        return next(_table(text), None) is None


def _table(text: str) -> Iterator[Picture]:
    """The trees in a table, with the other cells as captions; nothing for any other text."""
    lines = [(at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    has_header = bool(lines) and "(" not in lines[0][1]
    delimiter = (find_delimiter([lines[0][1]]) if has_header else None) or "\t"
    header = split_cells(lines.pop(0)[1], delimiter, 1) if has_header else []
    if not lines or delimiter not in lines[0][1]:
        return
    # Tabs may also indent or separate trees; a table has one column of whole trees.
    first = split_cells(lines[0][1], delimiter, lines[0][0])
    columns = [at for at, cell in enumerate(first) if _is_bracketed(cell)]
    if len(columns) != 1 or sum(map(bool, header or first)) < 2:
        return
    if not has_header and "(" in _caption([], first, columns[0]):
        return
    for number, line in lines:
        row = split_cells(line, delimiter, number)
        cell = "".join(row[columns[0] : columns[0] + 1])
        try:
            if cell not in ("", "(())"):
                yield Picture(Tree.from_string(cell), _caption(header, row, columns[0]))
        except TreeError as error:
            raise TreeError(error.message, line=number) from None


def _is_bracketed(cell: str) -> bool:
    return cell.startswith("(") and cell.endswith(")") and cell.count("(") == cell.count(")")


def _caption(header: list[str], row: list[str], column: int) -> str:
    cells = enumerate(zip_longest(header, row, fillvalue=""))
    return ", ".join(
        f"{name} {cell}".strip() for at, (name, cell) in cells if cell and at != column
    )
