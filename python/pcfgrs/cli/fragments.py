"""``pcfgrs fragments``: count, list and look up the fragments of treebanks."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from pcfgrs._base.files import suffix_of
from pcfgrs.cli.fragments_run import KEYNESS, LISTING, SEARCH, FragmentsRun
from pcfgrs.cli.shared.cluster_options import scheduler_option
from pcfgrs.cli.shared.common import (
    note,
    table_output_option,
    threads_option,
    treebank_argument,
)
from pcfgrs.cli.shared.paths import MATRIX_OUTPUT
from pcfgrs.cli.shared.treebank_options import Reading, reading_options
from pcfgrs.dop.counting import BUDGET
from pcfgrs.dop.limits import MAX_DEPTH, MAX_ENUMERATED, MAX_LEAVES, MIN_COUNT

if TYPE_CHECKING:
    from distributed import Client

# For each option, those that would have no effect beside it.
_EXCLUDES = {
    "count": (*SEARCH, *LISTING, "all", "shared", "complete", "batch", "folder"),
    "distinct": (*SEARCH, *LISTING, "all", "shared", "complete", "batch", "folder", "scheduler"),
    "keyness": (*LISTING, "count", "distinct", "shared", "batch", "folder", "part"),
    "complete": (*SEARCH, "all", "shared"),
    "all": ("shared", "batch"),
    "batch": ("output", "matrix", "part"),
    "indices": ("relfreq",),
    "part": ("top", "relfreq", "sort", "scheduler"),
    "folder": (*LISTING, "output", "complete", "batch", "part"),
}


# Older releases of click take no type argument here.
class _Numbers(click.ParamType):  # type: ignore[type-arg]
    """Whole numbers in some pattern; a group that is absent gives None."""

    def __init__(self, name: str, pattern: str) -> None:
        self.name, self.pattern = name, pattern

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        match = re.fullmatch(self.pattern, value, re.IGNORECASE)
        if not match:
            self.fail(f"expected {self.name}, not {value!r}", param, ctx)
        numbers = [group and int(group) for group in match.groups()]
        return numbers[0] if len(numbers) == 1 else tuple(numbers)


_MOST = _Numbers("N|NONE", r"(\d{1,18})|none")
_COVER = _Numbers("DEPTH[,SITES]", r"(\d{1,9})(?:,(\d{1,9}))?")
_PART = _Numbers("K/N", r"(\d{1,9})/(\d{1,9})")


@click.command()
@treebank_argument
@click.option(
    "--all",
    is_flag=True,
    help="List all fragments within the limits below, and not only the recurring ones.",
)
@click.option("--shared", is_flag=True, help="List the fragments that two treebanks share.")
@click.option(
    "--keyness",
    is_flag=True,
    help="Rank the fragments by how well they tell the treebanks apart. Each argument is one "
    "group of files.",
)
@click.option(
    "--min-files",
    type=int,
    metavar="N",
    help="With --keyness: keep a fragment only if N files of its group have it.",
)
@click.option(
    "--no-punctuation",
    "punctuation",
    flag_value=False,
    default=True,
    help="With --keyness: remove punctuation first.",
)
@click.option("--ignore-case", is_flag=True, help="With --keyness: put words in lower case first.")
@click.option(
    "--no-single-words",
    "single_words",
    flag_value=False,
    default=True,
    help="With --keyness: leave out fragments whose only leaf is a word.",
)
@click.option(
    "--no-repeats",
    "repeats",
    flag_value=False,
    default=True,
    help="With --keyness: leave out a fragment if most of its sentences also have one that ranks "
    "higher. It needs --top or --fdr.",
)
@click.option(
    "--by-document",
    is_flag=True,
    help="With --keyness: rank by a t-test in which each file is one observation.",
)
@click.option(
    "--fdr",
    type=float,
    metavar="Q",
    help="With --keyness: rank as --by-document does, and keep what is significant at this false "
    "discovery rate, such as 0.05.",
)
@click.option(
    "--complete",
    is_flag=True,
    help="The first argument is a list of fragments: count those in the treebanks, or with "
    "--keyness rank them.",
)
@click.option(
    "--batch",
    type=click.Path(file_okay=False),
    metavar="FOLDER",
    help="List what the first argument, A, shares with each other file, B, in FOLDER/A_B.",
)
@click.option(
    "--count", is_flag=True, help="List nothing, but say how often fragments occur in all."
)
@click.option(
    "--distinct", is_flag=True, help="List nothing, but say how many different fragments there are."
)
@click.option(
    "--by",
    type=click.Choice(["root", "depth"]),
    help="With --count or --distinct: give a number for each top label, or for each depth.",
)
@click.option(
    "--budget",
    type=int,
    metavar="N",
    help=f"With --distinct: give up once one rule has taken N steps. [default: {BUDGET}]",
)
@click.option(
    "--max-depth",
    type=_MOST,
    help="The most levels of rules in a fragment; none lifts a limit. [default with --all: "
    f"{MAX_DEPTH}]",
)
@click.option(
    "--max-leaves",
    type=_MOST,
    help="The most words and substitution sites together in a fragment. [default with --all: "
    f"{MAX_LEAVES}]",
)
@click.option("--max-words", type=_MOST, help="The most words in a fragment.")
@click.option("--max-sites", type=_MOST, help="The most substitution sites in a fragment.")
@click.option("--min-words", type=int, metavar="N", help="The fewest words in a fragment.")
@click.option(
    "--min-count",
    type=int,
    metavar="N",
    help=f"Keep only the fragments that occur at least N times. [default with --all: {MIN_COUNT}]",
)
@click.option(
    "--top", type=int, metavar="K", help="Keep the K most frequent; with --keyness, the K best."
)
@click.option(
    "--cover",
    type=_COVER,
    help="Also list all fragments up to this depth and this many sites; 1 adds every rule.",
)
@click.option(
    "--max-fragments",
    type=int,
    metavar="N",
    help="Stop with an error if there are more than N to list. [default with --all: "
    f"{MAX_ENUMERATED}]",
)
@click.option(
    "--part",
    type=_PART,
    help="Cut the search into N parts, numbered from 0, and run only part K. Their outputs, in "
    "order, make the whole.",
)
@click.option(
    "--folder",
    type=click.Path(file_okay=False),
    metavar="FOLDER",
    help="Write the list as numbered files in this folder. On a cluster, the workers write them.",
)
@click.option(
    "--indices",
    is_flag=True,
    help="In place of a count, list the trees in which the fragment occurs, numbered from 0.",
)
@click.option(
    "--relfreq",
    is_flag=True,
    help="Write each count as a fraction of the total for the fragments with the same top label.",
)
@click.option("--sort", is_flag=True, help="Put the most frequent first.")
@click.option(
    "--matrix",
    type=MATRIX_OUTPUT,
    help="Also save each fragment's count in each file, as a sparse matrix for SciPy (.npz).",
)
@click.option("--clean", is_flag=True, help="Remove traces, indices and function tags first.")
@click.option("--unique", is_flag=True, help="Drop trees that repeat an earlier one.")
@table_output_option
@threads_option
@scheduler_option
@reading_options
def command(
    treebanks: Sequence[str], reading: Reading, client: Client | None, **values: Any
) -> None:
    """Count, list and look up tree fragments.

    By default, list the recurring fragments: the largest that any two trees have in common. Each
    line has a fragment, a tab and its count, with no header or quotes. A node without children,
    such as (NP ), is a substitution site: a place that any NP may fill. With --count, --complete,
    or --all and --min-count, the treebank may be larger than memory.

    \b
    pcfgrs fragments wsj/ --clean -o recurring.tsv
    pcfgrs fragments wsj/ --all --max-depth 2 --top 100
    pcfgrs fragments web/ --all --min-count 5000 -o frequent.parquet
    pcfgrs fragments wsj/ --count --by root
    pcfgrs fragments --shared news.mrg fiction.mrg
    pcfgrs fragments --keyness "trees/wells*" "trees/woolf*" --fdr 0.05 -o key.csv
    pcfgrs fragments --complete recurring.tsv brown/ --indices
    """
    source = click.get_current_context().get_parameter_source
    given = {name: values[name] for name in values if source(name) != ParameterSource.DEFAULT}
    if client:
        given["scheduler"] = True
    _check(given, treebanks)
    run = FragmentsRun(reading, given, values["output"], values["threads"], client)
    first, *rest = treebanks
    if "count" in given or "distinct" in given:
        run.count(treebanks)
    elif "batch" in given:
        run.batch(first, rest)
    elif "keyness" in given:
        run.keyness(*((rest, first) if "complete" in given else (treebanks, None)))
    elif "complete" in given:
        run.look_up(first, rest)
    elif "shared" in given:
        run.search([first], *rest)
    else:
        if len(treebanks) == 2 and "all" not in given:
            note("reading both as one treebank; --shared compares them")
        run.search(treebanks)


def _check(given: dict[str, Any], treebanks: Sequence[str]) -> None:
    def flag(name: str) -> str:
        negation = "no-" if given.get(name) is False else ""
        return f"--{negation}{name.replace('_', '-')}"

    arguments = len(treebanks)
    # With --keyness, --top cuts the ranking and is no limit of a search.
    used = given.keys() - ({"top"} if "keyness" in given else set())
    for name in filter(used.__contains__, _EXCLUDES):
        for other in filter(used.__contains__, _EXCLUDES[name]):
            raise click.UsageError(f"{flag(name)} does not go with {flag(other)}")
    if "by" in given and not given.keys() & {"count", "distinct"}:
        raise click.UsageError("--by needs --count or --distinct")
    if "budget" in given and "distinct" not in given:
        raise click.UsageError("--budget needs --distinct")
    for name in ("complete", "batch"):
        if name in given and arguments < 2:
            raise click.UsageError(f"{flag(name)} needs at least two arguments")
    for name in filter(given.__contains__, () if "keyness" in given else KEYNESS):
        raise click.UsageError(f"{flag(name)} needs --keyness")
    if "shared" in given and "batch" not in given and arguments != 2:
        raise click.UsageError("--shared needs two treebanks: files, folders or quoted globs")
    if "keyness" in given:
        _check_groups(treebanks[1:] if "complete" in given else treebanks)
    suffix = suffix_of(given.get("output", ""))
    if suffix == ".xlsx" and not given.keys() & {"keyness", "by"}:
        raise click.UsageError(
            "lists of fragments are written as .tsv, .csv or .parquet, not as workbooks"
        )


def _check_groups(groups: Sequence[str]) -> None:
    if len(groups) < 2:
        raise click.UsageError(
            "--keyness needs two treebanks or more: files, folders or quoted globs"
        )
    if len(groups) > 2 and len(set(groups)) < len(groups):
        raise click.UsageError("--keyness names its groups by these arguments, so they must differ")
    if len(groups) > 2 and all(map(os.path.isfile, groups)):
        # That is also what the shell makes of globs without quotes.
        note(f"taking these files as {len(groups)} groups; put quotes around a glob to make it one")
