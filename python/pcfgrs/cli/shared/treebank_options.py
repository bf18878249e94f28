"""The options of every command that reads treebanks.

A command decorated with ``reading_options`` receives ``reading``, which it hands to
``read_treebank``. ``reading.encoding`` is the value of ``--encoding``. One that trains also has
``as_is_option``, and hands ``as_is`` to the call that trains.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import wraps
from typing import Any

import click

from pcfgrs._base.folders import is_documentation
from pcfgrs.cli.shared.common import encoding_option, note
from pcfgrs.errors import TreeError
from pcfgrs.treebank.files import ReadingReport, TreeFiles
from pcfgrs.treebank.treebank import Treebank

# With these options, cleaning removes only what --empty and --drop name.
_ONLY_REMOVING: dict[str, Any] = {"root": None} | dict.fromkeys(
    ["traces", "functions", "indices", "metadata"], False
)

as_is_option = click.option(
    "--as-is",
    is_flag=True,
    help="Train even if many of the trees' leaves look like lemmas or codes, and not like words.",
)


@dataclass(frozen=True)
class Reading:
    """How to read treebanks: options of ``Treebank.read``, then two of ``Treebank.clean``."""

    encoding: str | None = None
    skip_bad: bool = False
    lemmas: bool = False
    suffix: str | None = None
    label_suffix: str | None = None
    bracketed_words: bool | None = None
    edge_labels: bool = False
    empty: str | None = None
    drop: tuple[str, ...] = ()


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add an option for each field of ``Reading``, and pass them on as ``reading``."""

    @encoding_option
    @click.option("--skip-bad", is_flag=True, help="List malformed trees and go on without them.")
    @click.option(
        "--lemmas", is_flag=True, help="The trees have (tag word lemma); read only the word."
    )
    @click.option(
        "--suffix",
        metavar="MARK",
        help="Drop what follows MARK in a word: with /, owls/2.14 is read as owls.",
    )
    @click.option(
        "--label-suffix",
        metavar="MARK",
        help="Drop what follows MARK in a label: with +, NN+lem=owl is read as NN.",
    )
    @click.option(
        "--bracketed-words/--no-bracketed-words",
        default=None,
        help="Whether the trees write words in brackets, as (tag (word)). [default: yes if most "
        "words are]",
    )
    @click.option(
        "--edge-labels",
        is_flag=True,
        help="Read the edge labels of export and XML files as function tags, as in NP-SB.",
    )
    @click.option(
        "--empty",
        metavar="REGEX",
        help="Remove the words that match REGEX from the trees, such as unmarked traces.",
    )
    @click.option(
        "--drop",
        multiple=True,
        metavar="LABEL",
        help="Remove the nodes of this category from the trees, with their words. May be repeated.",
    )
    @wraps(command)
    def with_reading(*args: Any, **options: Any) -> None:
        reading = Reading(**{field.name: options.pop(field.name) for field in fields(Reading)})
        command(*args, reading=reading, **options)

    return with_reading


def read_treebank(
    paths: Sequence[str],
    reading: Reading,
    threads: int | None = None,
    *,
    allow_empty: bool = False,
    allow_text: bool = False,
) -> Treebank:
    """Read treebanks, and report on standard error whatever was not read as a tree."""
    options = asdict(reading)
    empty, drop = options.pop("empty"), options.pop("drop")
    try:
        bank = Treebank.read(
            paths, **options, allow_empty=allow_empty, allow_text=allow_text, threads=threads
        )
    except TreeError as error:
        if not reading.skip_bad:
            error.with_remedy("skip_bad=True skips such trees", "--skip-bad skips such trees")
        raise
    report_skipped(bank)
    return cleaned(bank, **_ONLY_REMOVING, empty=empty, drop=drop) if empty or drop else bank


def tree_files(
    paths: Sequence[str], reading: Reading, report: Callable[[ReadingReport], None]
) -> TreeFiles:
    """The same trees as `read_treebank` gives, to be read a block at a time."""
    options = asdict(reading)
    empty, drop = options.pop("empty"), options.pop("drop")
    files = TreeFiles(paths, report=report, **options)
    return files.clean(**_ONLY_REMOVING, empty=empty, drop=drop) if empty or drop else files


def cleaned(bank: Treebank, **options: Any) -> Treebank:
    """``bank.clean(**options)``, with a note on standard error if trees are left out."""
    result = bank.clean(**options)
    report_reading(ReadingReport(emptied=len(bank) - len(result)))
    return result


def report_skipped(bank: Treebank) -> None:
    """Say on standard error what was not read as a tree."""
    report_reading(ReadingReport(len(bank), bank.problems, bank.skipped_files, bank.failures))


def report_reading(report: ReadingReport) -> None:
    """Say on standard error what was not read as a tree, or was left out."""
    # The reader itself warns of any other file that it skips.
    for file in filter(is_documentation, report.skipped_files):
        note(f"skipped {file}: not a treebank")
    for problem in report.problems:
        note(f"skipped {problem}")
    if report.failures:
        note(f"failed parses among the trees: {report.failures:,}")
    if report.emptied:
        note(f"trees left out because they hold no words: {report.emptied:,}")


def report_style(bank: Treebank) -> None:
    """Say on standard error if many leaves are not words."""
    try:
        bank.check_style()
    except TreeError as error:
        note(error.describe(command_line=True))
