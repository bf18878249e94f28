"""``pcfgrs treebank``."""

from __future__ import annotations

from typing import Literal

import click

from pcfgrs._base.files import write_text
from pcfgrs.cli.shared.common import (
    output_option,
    table_output_option,
    treebank_argument,
    write_table,
)
from pcfgrs.cli.shared.treebank_options import (
    Reading,
    cleaned,
    read_treebank,
    reading_options,
    report_style,
)
from pcfgrs.errors import InputError
from pcfgrs.treebank.treebank import FORMATS, MAX_VERTICAL, Treebank


@click.group()
def command() -> None:
    """Clean, convert, binarize and describe treebanks.

    A TREEBANK is a file, a folder, a pattern in quotes such as 'wsj/*.mrg', or -
    for standard input.
    """


@command.command()
@treebank_argument
@click.option("--keep-traces", is_flag=True, help="Keep traces and other empty elements.")
@click.option("--keep-functions", is_flag=True, help="Keep function tags, as in NP-SBJ.")
@click.option("--keep-indices", is_flag=True, help="Keep indices, as in NP-1 and NP=2.")
@click.option(
    "--keep-metadata",
    is_flag=True,
    help="Keep the trees' identifiers, and nodes labelled CODE or METADATA.",
)
@click.option(
    "--root", default="ROOT", show_default=True, help="The label for an unlabelled outer bracket."
)
@click.option(
    "--speech", is_flag=True, help="Also remove case and punctuation, as induce --speech does."
)
@reading_options
@output_option
def clean(
    treebanks: tuple[str, ...],
    keep_traces: bool,
    keep_functions: bool,
    keep_indices: bool,
    keep_metadata: bool,
    root: str,
    speech: bool,
    reading: Reading,
    output: str,
) -> None:
    """Remove traces, function tags and indices."""
    bank = read_treebank(treebanks, reading)
    report_style(bank)
    cleaned(
        bank,
        traces=not keep_traces,
        functions=not keep_functions,
        indices=not keep_indices,
        metadata=not keep_metadata,
        root=root,
        speech=speech,
    ).write(output)


@command.command()
@treebank_argument
@click.option(
    "--format",
    "format_name",
    type=click.Choice(FORMATS),
    help="The format to write. [default: chosen by the output's suffix (.conllu, .export, .dbr, "
    ".pcfgrs), else one that can hold the trees]",
)
@reading_options
@output_option
def convert(
    treebanks: tuple[str, ...], format_name: str | None, reading: Reading, output: str
) -> None:
    """Write the trees in another format."""
    read_treebank(treebanks, reading).write(output, format=format_name)


@command.command("split-gaps")
@treebank_argument
@reading_options
@output_option
def split_gaps(treebanks: tuple[str, ...], reading: Reading, output: str) -> None:
    """Undo crossing branches: split A at its gaps into A*1 and A*2."""
    bank = read_treebank(treebanks, reading)
    _check_spelling(bank, bank.join_gaps(decode=True), "splitting", "join-gaps")
    bank.split_gaps().write(output)


@command.command("join-gaps")
@treebank_argument
@reading_options
@output_option
def join_gaps(treebanks: tuple[str, ...], reading: Reading, output: str) -> None:
    """Restore crossing branches: join A*1 and A*2 into A."""
    read_treebank(treebanks, reading).join_gaps(decode=True).write(output)


@command.command()
@treebank_argument
@click.option(
    "--horizontal",
    default="2",
    show_default=True,
    metavar="N|all",
    help="How many of its children each new node names in its label, as in NP|<JJ>.",
)
@click.option(
    "--vertical",
    type=click.IntRange(1, MAX_VERTICAL),
    default=2,
    show_default=True,
    metavar="N",
    help="1 leaves the labels as they are, 2 adds the parent's label to each phrase's, as in "
    "NP^<S>, and so on.",
)
@click.option(
    "--factor",
    type=click.Choice(["right", "left"]),
    default="right",
    show_default=True,
    help="The side on which the new nodes branch.",
)
@reading_options
@output_option
def binarize(
    treebanks: tuple[str, ...],
    horizontal: str,
    vertical: int,
    factor: Literal["right", "left"],
    reading: Reading,
    output: str,
) -> None:
    """Give every node at most two children."""
    if horizontal != "all" and not (horizontal.isdecimal() and len(horizontal) < 10):
        raise click.BadParameter("give a number from 0, or 'all'", param_hint="--horizontal")
    bank = read_treebank(treebanks, reading)
    _check_spelling(bank, bank.unbinarize(decode=True), "binarization", "unbinarize")
    siblings = None if horizontal == "all" else int(horizontal)
    bank.binarize(siblings, vertical, factor=factor).write(output)


@command.command()
@treebank_argument
@reading_options
@output_option
def unbinarize(treebanks: tuple[str, ...], reading: Reading, output: str) -> None:
    """Undo binarization: remove A|<B> nodes, and turn A^<B> into A."""
    read_treebank(treebanks, reading).unbinarize(decode=True).write(output)


@command.command()
@treebank_argument
@click.option(
    "--by",
    type=click.Choice(["file", "label", "word"]),
    help="Give a row for each file, or the frequency of each label or word.",
)
@reading_options
@table_output_option
def statistics(treebanks: tuple[str, ...], by: str | None, reading: Reading, output: str) -> None:
    """Count trees, words and labels."""
    bank = read_treebank(treebanks, reading)
    if by is None:
        write_table(["measure", "value"], bank.statistics().items(), output)
    elif by == "file":
        rows = ([file, *part.statistics().values()] for file, part in bank.by_file().items())
        write_table(["file", *bank[:0].statistics()], rows, output)
    else:
        counts = bank.label_counts() if by == "label" else bank.word_counts()
        write_table([by, "count"], counts.most_common(), output)


@command.command()
@treebank_argument
@click.option("--tagged", is_flag=True, help="Write word/TAG.")
@click.option("--keep-traces", is_flag=True, help="Write empty elements too.")
@reading_options
@output_option
def words(
    treebanks: tuple[str, ...],
    tagged: bool,
    keep_traces: bool,
    reading: Reading,
    output: str,
) -> None:
    """Write the sentences, one a line."""
    bank = read_treebank(treebanks, reading)
    report_style(bank)
    with write_text(output) as out:
        for tree in cleaned(bank, traces=not keep_traces):
            out.write(" ".join(map("/".join, tree.pos()) if tagged else tree.leaves()) + "\n")


def _check_spelling(bank: Treebank, decoded: Treebank, step: str, inverse: str) -> None:
    """Refuse a treebank that already has a label spelt like one that ``step`` makes.

    A text file keeps only the spellings, so ``inverse`` could not tell the two apart.
    """
    for label in bank.label_counts() - decoded.label_counts():
        raise InputError(
            f"the label {label} is spelt like one that {step} makes, so the output could not be "
            f"turned back exactly; if {step} made it, use {inverse} first"
        )
