"""``pcfgrs draw``."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence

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
from pcfgrs.errors import InputError
from pcfgrs.tree import Picture, Tree, draw_all, table_pictures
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
    help="How to draw. An outline is indented text. [default: svg or latex if -o ends in .svg or "
    ".tex, else text]",
)
@click.option(
    "-n",
    "--number",
    "numbers",
    metavar="N[-M]",
    help="Draw only tree N, or trees N to M, counting from 1.",
)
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
        if table := list(table_pictures(text)):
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
        return next(table_pictures(text), None) is None
