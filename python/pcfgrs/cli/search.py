"""``pcfgrs search``."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence

import click

from pcfgrs._base.files import suffix_of, write_text
from pcfgrs._base.running import one_of
from pcfgrs._base.suffixes import TABLES
from pcfgrs.cli.shared import common
from pcfgrs.cli.shared.treebank_options import Reading, reading_options, report_reading, tree_files
from pcfgrs.tree.pictures import Picture, draw_all
from pcfgrs.treebank.match_counts import FileCount, count_matches
from pcfgrs.treebank.search import CONTEXT, ConcordanceLine, Matches, check_pattern, lined_up

_TABLE_VIEWS = ("table", "counts", "concordance")
_VIEWS = ("subtrees", "trees", "concordance", "counts", "table", "pictures", "total")
_VIEW_OF_SUFFIX = {".svg": "pictures", ".tex": "pictures"} | dict.fromkeys(
    (".tsv", *TABLES), "table"
)


@click.command()
@click.argument("pattern")
@common.treebank_argument
@click.option(
    "--show",
    type=click.Choice(_VIEWS),
    help="What to write: each match's subtree, its whole tree, its words in context, the counts "
    "for each file, a table of the matches, their pictures, or their number. [default: pictures "
    "if -o ends in .svg or .tex, table if it names one, else subtrees]",
)
@click.option(
    "--count", is_flag=True, help="Write only the number of matches, as --show total does."
)
@click.option(
    "--node",
    metavar="NAME",
    help="Write the node that the pattern names with =NAME, in place of the whole match.",
)
@click.option(
    "--context",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"The words to show on each side of a match in a concordance. [default: {CONTEXT}]",
)
@click.option(
    "--first", type=click.IntRange(min=1), metavar="N", help="Write only the first N matches."
)
@click.option(
    "--all-bindings",
    is_flag=True,
    help="If a node fits the pattern in several ways, count it once for each choice of the named "
    "nodes.",
)
@click.option(
    "--heads",
    type=common.INPUT,
    metavar="FILE",
    help="A file of rules that say which child heads each phrase, in disco-dop's format.",
)
@click.option("--clean", is_flag=True, help="Remove traces, indices and function tags first.")
@common.table_output_option
@common.threads_option
@reading_options
def command(
    pattern: str,
    treebanks: Sequence[str],
    show: str | None,
    count: bool,
    node: str | None,
    context: int | None,
    first: int | None,
    all_bindings: bool,
    heads: str | None,
    clean: bool,
    output: str,
    threads: int | None,
    reading: Reading,
) -> None:
    """Find the nodes that fit a Tregex pattern.

    In a pattern, A < B finds an A that has a child B, and A << B one that has a B anywhere below
    it. Put the pattern in single quotes, and in brackets too if it begins with a hyphen.

    \b
    pcfgrs search 'NP < (PP < (IN < of))' wsj/ --show concordance
    pcfgrs search '@VP <, /^VB/=verb <2 @NP <3 @NP' wsj/ -o ditransitives.csv
    pcfgrs search '@SBAR !< IN !< /^WH/' novels/ --show counts
    """
    if count and show:
        raise click.UsageError("give --count or --show, not both")
    implied = "subtrees" if node else "concordance" if context is not None else None
    view = (
        "total" if count else show or implied or _VIEW_OF_SUFFIX.get(suffix_of(output), "subtrees")
    )
    _check(view, output, node, context)
    names = check_pattern(pattern)
    if node is not None:
        one_of("--node", node, names or ["the pattern's =names"])
    files = tree_files(treebanks, reading, report_reading)
    files = files.clean() if clean else files
    if view in ("counts", "total"):
        counts = count_matches(pattern, files, threads, all_bindings=all_bindings, heads=heads)
        _write_counts(counts, first, view, output)
        return
    bank = files.read(threads)
    matches = bank.search(pattern, threads, all_bindings=all_bindings, heads=heads)[:first]
    if not matches:
        common.note("no matches")
    if view == "table":
        common.write_table(matches.columns, matches.rows(), output)
    elif view == "concordance":
        lines = matches.concordance(CONTEXT if context is None else context)
        if common.on_terminal(output):
            _write(lined_up(lines), output)
        else:
            common.write_table(ConcordanceLine._fields, lines, output)
    elif view == "pictures":
        _draw(matches, output)
    elif view == "trees":
        _write((bank[number] for number in matches.tree_numbers()), output)
    else:
        nodes = (match.node if node is None else match[node] for match in matches)
        _write(filter(lambda found: found is not None, nodes), output)


def _write_counts(counts: list[FileCount], first: int | None, view: str, output: str) -> None:
    total, rows = 0, []
    for row in counts:
        matches = row.matches if first is None else min(row.matches, first - total)
        rows.append(row._replace(matches=matches))
        total += matches
    if view == "total":
        _write([total], output)
        return
    if not total:
        common.note("no matches")
    common.write_table(FileCount._fields, rows, output)


def _check(view: str, output: str, node: str | None, context: int | None) -> None:
    if node is not None and view != "subtrees":
        raise click.UsageError("--node is for --show subtrees")
    if context is not None and view != "concordance":
        raise click.UsageError("--context is for --show concordance")
    suffix = suffix_of(output)
    if (suffix in TABLES and view not in _TABLE_VIEWS) or (
        suffix in (".svg", ".tex") and view != "pictures"
    ):
        raise click.UsageError(f"--show {view} is not written as {suffix}")


def _draw(matches: Matches, output: str) -> None:
    pictures = (Picture(match.root, f"tree {match.tree}", match.marks) for match in matches)
    style = {".svg": "svg", ".tex": "latex"}.get(suffix_of(output), "text")
    room = shutil.get_terminal_size().columns if common.on_terminal(output) else None
    with write_text(output, own=(".svg", ".tex")) as out:
        out.writelines(draw_all(pictures, style, max_width=room) if matches else ())


def _write(items: Iterable[object], output: str) -> None:
    with write_text(output) as out:
        out.writelines(f"{item}\n" for item in items)
