"""What the parsing commands do with running text: ``--running-text``, and the hint to use it."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from pcfgrs._base.files import STANDARD_STREAM
from pcfgrs._base.folders import find_data_files
from pcfgrs.cli.shared.common import note
from pcfgrs.cli.shared.paths import INPUT, OUTPUT, TABLE_OUTPUT, check_replacement
from pcfgrs.errors import InputError
from pcfgrs.formats.kinds import BRACKETS
from pcfgrs.parser.book_files import parse_books, tree_files
from pcfgrs.parser.books import check_sentences, find_running_text
from pcfgrs.parser.parser import Parser

running_text_option = click.option(
    "--running-text",
    is_flag=True,
    help="Read files or folders of prose, and split them into sentences. If -o is a folder, each "
    "input gets a file of trees there.",
)
all_prose_option = click.option(
    "--as-is",
    is_flag=True,
    help="Read all of the input as prose, even if it looks like trees, a table or markup, or has "
    "a Project Gutenberg licence.",
)
resume_option = click.option(
    "--resume",
    is_flag=True,
    help="With --running-text into a folder, skip the files that are finished and unchanged.",
)
offsets_option = click.option(
    "--offsets",
    type=TABLE_OUTPUT,
    metavar="FILE",
    help="With --running-text, also write a table of each sentence's place in its source.",
)


def write_running_text(parser: Parser, sources: Sequence[str], output: str, **options: Any) -> None:
    """Check the outputs, call `parse_books`, and exit with 1 if a sentence was too long."""
    context = click.get_current_context()
    files = find_data_files(
        [INPUT.convert(name, None, context) for name in sources or [STANDARD_STREAM]]
    )
    try:
        targets = tree_files(files, output)
    except InputError as error:
        raise click.UsageError(str(error)) from None
    for target in targets:
        if target != output:
            OUTPUT.convert(target, None, context)
        check_replacement(context, target, BRACKETS)
    books = parse_books(parser, files, output, note=note, **options)
    if kept := sum(book.is_kept for book in books):
        note(f"kept the trees of {kept:,} of {len(books):,} files from an earlier run")
    if any(book.over_limit for book in books):
        sys.exit(1)


def checking_lines(
    batches: Iterable[list[str]], parser: Parser, source: str | None, as_is: bool
) -> Iterator[list[str]]:
    """Pass the batches through, after checking that the input is plain text.

    The first line that does not look like one sentence gets a note.
    """
    read, is_noted = 0, False
    for lines in batches:
        if source and not read and not as_is:
            check_sentences(parser, lines, source)
        if not is_noted and (sign := find_running_text(parser, lines)):
            place = f"{f'{source}, line' if source else 'sentence'} {read + sign[0] + 1}"
            note(f"{place} {sign[1]}, and is parsed as one; --running-text splits a file of prose")
            is_noted = True
        read += len(lines)
        yield lines
