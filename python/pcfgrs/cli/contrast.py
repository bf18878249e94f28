"""``pcfgrs contrast``: the difference between two conditions, from a table of measures."""

from __future__ import annotations

from typing import Any

import click

from pcfgrs.cli.shared import common, table_options
from pcfgrs.cli.shared.paths import PICTURE_OUTPUT
from pcfgrs.incremental import COMBINATIONS, contrast_table

_ON_TERMINAL = ("measure", "region", "items", "difference", "low", "high", "share_positive")


@click.command()
@click.argument("path", type=common.INPUT, metavar="TABLE")
@click.argument("conditions", nargs=-1, metavar="[FIRST SECOND]")
@click.option(
    "-m",
    "--measure",
    "measures",
    metavar="COLUMNS",
    multiple=True,
    help="What to compare. [default: surprisal]",
)
@click.option("--condition", metavar="COLUMN", help="The column of conditions. [default: by name]")
@click.option(
    "--item",
    metavar="COLUMNS",
    multiple=True,
    help="The columns that identify an item. [default: by name]",
)
@click.option("--region", metavar="COLUMN", help="The column of regions. [default: by name]")
@click.option(
    "--combine",
    type=click.Choice(COMBINATIONS),
    help="How to join an item's rows in one condition and region, such as its words.",
)
@click.option(
    "--participant", metavar="COLUMN", help="The column of participants. [default: by name]"
)
@click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.95,
    show_default=True,
    help="The confidence of the interval.",
)
@click.option("--plot", type=PICTURE_OUTPUT, help="Also draw the differences, as PNG, SVG or PDF.")
@table_options.sheet_option
@table_options.header_option
@common.table_output_option
@common.encoding_option
def command(
    path: str,
    conditions: tuple[str, ...],
    measures: tuple[str, ...],
    level: float,
    plot: str | None,
    sheet: str | None,
    header: int | None,
    output: str,
    encoding: str | None,
    **options: Any,
) -> None:
    """The mean difference between two conditions at each region, paired by item.

    TABLE is one that `pcfgrs surprisal` wrote, or - for standard input. The result has FIRST minus
    SECOND, with its interval and the share of the items in each direction.

    \b
      pcfgrs contrast measures.csv reduced full --plot effect.png
    """
    if len(conditions) not in (0, 2):
        raise click.UsageError("name two conditions, or none if the table has just two")
    names = [name for option in measures or ["surprisal"] for name in option.split(",")]
    file = table_options.open_file(path, encoding)
    table = table_options.read_table(file, sheet, header, [*names, "item", *options["item"]])
    found = contrast_table(table, conditions or None, names, level=level, **options)
    shown = _ON_TERMINAL if common.on_terminal(output) else list(found)
    common.note(f"{found['contrast'][0]}, with {level * 100:g}% intervals")
    common.write_table(shown, zip(*(found[name] for name in shown), strict=True), output)
    if plot:
        from pcfgrs.plot import contrast

        contrast(found, path=plot)
