"""What the parsing commands do with running text: ``--running-text``, and the hint to use it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

import click

from pcfgrs._base.files import STANDARD_STREAM, display_name, suffix_of, write_text
from pcfgrs._base.filesystem import canonical_name
from pcfgrs._base.folders import find_data_files
from pcfgrs.cli.shared.common import note, table_output
from pcfgrs.cli.shared.paths import INPUT, OUTPUT, TABLE_OUTPUT, check_replacement
from pcfgrs.errors import LimitError
from pcfgrs.formats.kinds import BRACKETS
from pcfgrs.parser.books import (
    UNPARSED,
    check_books,
    check_sentences,
    find_running_text,
    parse_running_text,
)
from pcfgrs.parser.parser import Parser

if TYPE_CHECKING:
    from distributed import Client

_OFFSETS = ("file", "sentence", "line", "start", "end", "parsed", "text")

running_text_option = click.option(
    "--running-text",
    is_flag=True,
    help="The input is books as they are: files or folders. If -o is a folder, each gets a file.",
)
all_prose_option = click.option(
    "--as-is", is_flag=True, help="Take all of the input for prose, whatever it looks like."
)
offsets_option = click.option(
    "--offsets",
    type=TABLE_OUTPUT,
    metavar="FILE",
    help="With --running-text, also write a table of each sentence's place in its source.",
)


def write_running_text(
    parser: Parser,
    sources: Sequence[str],
    output: str,
    offsets: str | None,
    encoding: str | None,
    threads: int | None,
    client: Client | None,
    as_is: bool,
) -> None:
    """Write a tree for each sentence, report each failure, and exit with 1 if one was too long."""
    context = click.get_current_context()
    files = find_data_files(
        [INPUT.convert(name, None, context) for name in sources or [STANDARD_STREAM]]
    )
    targets = _targets(files, output)
    if not as_is:
        check_books(files, encoding)
    parse = partial(
        parse_running_text, encoding=encoding, threads=threads, client=client, as_is=as_is
    )
    is_over_limit = False
    with table_output(_OFFSETS, offsets) if offsets else nullcontext() as write_rows:
        for target, inputs in targets.items():
            check_replacement(context, target, BRACKETS)
            with write_text(target) as out:
                for file in inputs:
                    found = parse(parser, file, warn=False)
                    number = -1
                    for number, sentence in enumerate(found):
                        out.write(f"{sentence.tree}\n")
                        name, line, start, end, text, _, _, problem = sentence
                        if problem:
                            note(f"{name}, line {line}: {problem}; it is kept under {UNPARSED}")
                            is_over_limit |= isinstance(problem, LimitError)
                        if write_rows:
                            write_rows([(name, number, line, start, end, not problem, text)])
                    if number < 0:
                        note(f"{display_name(file)} holds no text")
    if is_over_limit:
        sys.exit(1)


def _targets(files: Sequence[str], output: str) -> dict[str, list[str]]:
    """Each output file, with the inputs that go into it.

    If the output is a folder, each input gets a file there, under its own relative path.
    """
    is_new = output != STANDARD_STREAM and not os.path.exists(output)
    names_folder = output.endswith(("/", os.sep)) or (len(files) > 1 and not suffix_of(output))
    if not (os.path.isdir(output) and output != STANDARD_STREAM) and not (is_new and names_folder):
        return {output: list(files)}
    if STANDARD_STREAM in files:
        raise click.UsageError("standard input has no name to give a file in a folder")
    folders = [os.path.dirname(os.path.abspath(file)) for file in files]
    if len({os.path.splitdrive(folder)[0].lower() for folder in folders}) > 1:
        raise click.UsageError("these files are on several drives; parse each drive's separately")
    top = os.path.commonpath(folders)
    sources: dict[str, str] = {}
    targets: dict[str, list[str]] = {}
    for file in files:
        stem = os.path.splitext(os.path.relpath(file, top).removesuffix(".gz"))[0]
        target = os.path.join(output, f"{stem}.mrg")
        if (name := canonical_name(target)) in sources:
            raise click.UsageError(f"{sources[name]} and {file} would both become {target}")
        sources[name], targets[target] = file, [file]
    for target in targets:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        OUTPUT.convert(target, None, click.get_current_context())
    return targets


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
