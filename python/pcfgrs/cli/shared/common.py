"""Options and output that the subcommands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import click

from pcfgrs._base.files import STANDARD_STREAM, read_line_batches, write_text
from pcfgrs._base.running import MAX_THREADS
from pcfgrs._base.strings import aligned
from pcfgrs.cli.shared.paths import INPUT as INPUT
from pcfgrs.cli.shared.paths import MODEL_OUTPUT as MODEL_OUTPUT
from pcfgrs.cli.shared.paths import OUTPUT as OUTPUT
from pcfgrs.cli.shared.paths import SAVED_OUTPUT as SAVED_OUTPUT
from pcfgrs.cli.shared.paths import (
    TABLE_OUTPUT,
    check_sentences,
    check_standard_input,
    keep_earlier_outputs,
)
from pcfgrs.formats.tables import Rows, table_writer

sentences_argument = click.argument("sentences", nargs=-1)
treebank_argument = click.argument(
    "treebanks", nargs=-1, required=True, type=INPUT, metavar="TREEBANK..."
)
input_option = click.option(
    "-i", "--input", "input_path", type=INPUT, help="Read this file instead of standard input."
)
output_option, table_output_option, model_output_option = (
    click.option("-o", "--output", type=kind, default=STANDARD_STREAM, help=help)
    for kind, help in (
        (OUTPUT, "Write this file instead of standard output."),
        (
            TABLE_OUTPUT,
            "Write this file instead of standard output: .tsv, .csv, .xlsx or .parquet.",
        ),
        (MODEL_OUTPUT, "Write this file instead of standard output."),
    )
)
threads_option = click.option(
    "-j",
    "--threads",
    type=click.IntRange(1, MAX_THREADS),
    metavar="N",
    help="Threads to use. [default: every core]",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The encoding of the input, such as cp1252. [default: UTF-8]"
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    default=0,
    show_default=True,
    help="The random seed.",
)


def note(message: str) -> None:
    """Tell the user something, on standard error."""
    click.echo(f"pcfgrs: {message}", err=True)


def input_lines(
    sentences: Sequence[str], input_path: str | None, encoding: str | None
) -> Iterator[str]:
    """Sentences from the arguments, ``-i`` or standard input, one a line, blank ones too."""
    return chain.from_iterable(input_batches(sentences, input_path, encoding))


def input_batches(
    sentences: Sequence[str], input_path: str | None, encoding: str | None
) -> Iterator[list[str]]:
    """The same as `input_lines`, in batches of all that has arrived."""
    if sentences and input_path:
        raise click.UsageError("give sentences as arguments or with -i, not both")
    if len(sentences) == 1 and os.path.isfile(sentences[0]):
        note(f"taking {sentences[0]!r} as a sentence; to read the file, use -i")
    if len(sentences) > 2 and all(len(sentence.split()) == 1 for sentence in sentences):
        note("taking each argument as a sentence; put quotes around a sentence of several words")
    if sentences:
        check_sentences(sentences)
        return iter([list(sentences)])
    if input_path in (None, STANDARD_STREAM):
        check_standard_input()
    return unless_empty(read_line_batches(input_path or STANDARD_STREAM, encoding))


def unless_empty(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    """The batches. Blank input, as from a command that failed, replaces no earlier result."""
    filled = False
    for lines in batches:
        filled = filled or any(map(str.strip, lines))
        yield lines
    if not filled:
        keep_earlier_outputs()


def on_terminal(output: str) -> bool:
    """Whether a person reads the output as it is written."""
    return output == STANDARD_STREAM and sys.stdout.isatty()


@contextmanager
def table_output(header: Sequence[str], output: str) -> Iterator[Callable[[Rows], None]]:
    """A function that writes more rows of a table, in the format that the output's name gives.

    A terminal gets the whole table at the end, aligned and rounded.
    """
    if not on_terminal(output):
        with table_writer(output, header) as write:
            yield write
        return
    rows: list[Sequence[object]] = []
    yield rows.extend
    with write_text(output) as out:
        out.writelines(f"{line}\n" for line in aligned(header, rows))


def write_table(header: Sequence[str], rows: Rows, output: str) -> None:
    """Write a whole table, as `table_output` does."""
    with table_output(header, output) as write:
        write(rows)
