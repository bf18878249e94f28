"""``pcfgrs contrast``: differences between conditions, from a table of measures."""

from __future__ import annotations

from fractions import Fraction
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
    help="The columns of measures to compare, with commas between them. [default: surprisal]",
)
@click.option(
    "--weights",
    metavar="NAME=W,...",
    multiple=True,
    help="In place of FIRST and SECOND, give each condition a weight. They must add up to 0: "
    "a=1/2,b=1/2,c=-1 compares the mean of a and b with c.",
)
@click.option(
    "--factors",
    metavar="COLUMNS",
    multiple=True,
    help="The two columns of a 2 by 2 design, for both main effects and the interaction. To order "
    "or choose levels, give the option for each factor, as COLUMN=FIRST,SECOND.",
)
@click.option(
    "--condition",
    metavar="COLUMN",
    help="The column of conditions. [default: one named like condition]",
)
@click.option(
    "--item",
    metavar="COLUMNS",
    multiple=True,
    help="The columns that identify an item. [default: one named like item]",
)
@click.option(
    "--region", metavar="COLUMN", help="The column of regions. [default: one named like region]"
)
@click.option(
    "--combine",
    type=click.Choice(COMBINATIONS),
    help="If a region has several rows, as one for each word, take their sum or their mean.",
)
@click.option(
    "--participant",
    metavar="COLUMN",
    help="The column of participants, if the items are repeated for each. [default: one named "
    "like participant or subject]",
)
@click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="P",
    default=0.95,
    show_default=True,
    help="The level of the confidence interval.",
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
    weights: tuple[str, ...],
    factors: tuple[str, ...],
    level: float,
    plot: str | None,
    sheet: str | None,
    header: int | None,
    output: str,
    encoding: str | None,
    **options: Any,
) -> None:
    """Compare conditions at each region, paired by item.

    TABLE is one that `pcfgrs surprisal` wrote, or - for standard input. FIRST and SECOND are two
    of its conditions, which you may leave out if it has no others. The result has the mean of FIRST
    minus SECOND, its confidence interval, and the share of the items in each direction.

    \b
      pcfgrs contrast measures.csv reduced full --plot effect.png
      pcfgrs contrast measures.csv --weights a=1,b=-1,c=-1,d=1
      pcfgrs contrast measures.csv --factors clause,length
    """
    if sum(map(bool, (conditions, weights, factors))) > 1:
        raise click.UsageError(
            "give either two conditions, or --weights, or --factors; in those options, put commas "
            "between the terms, and not spaces"
        )
    if len(conditions) not in (0, 2):
        raise click.UsageError(
            "name two conditions, or none if the table has just two; for more, give --weights"
        )
    chosen = _weights(weights) or conditions or None
    names = [name for option in measures or ["surprisal"] for name in option.split(",")]
    file = table_options.open_file(path, encoding)
    table = table_options.read_table(file, sheet, header, [*names, "item", *options["item"]])
    levels = _levels(factors) or None
    found = contrast_table(table, chosen, names, factors=levels, level=level, **options)
    contrasts = list(dict.fromkeys(found["contrast"]))
    shown = list(found)
    if common.on_terminal(output):
        shown = ["contrast"] * (len(contrasts) > 1) + list(_ON_TERMINAL)
    common.note(f"{'; '.join(contrasts)}, with {level * 100:g}% intervals")
    common.write_table(shown, zip(*(found[name] for name in shown), strict=True), output)
    if plot:
        from pcfgrs.plot import contrast

        contrast(found, path=plot)


def _weights(given: tuple[str, ...]) -> dict[str, float]:
    """The conditions and weights in the values of ``--weights``."""
    weights: dict[str, float] = {}
    for term in (term for option in given for term in option.split(",")):
        name, _, weight = term.rpartition("=")
        if name in weights:
            raise click.UsageError(f"--weights names {name} twice")
        try:
            weights[name] = float(Fraction(weight) if "/" in weight else weight)
        except (ValueError, ArithmeticError):
            name = ""
        if not name:
            raise click.UsageError(f"--weights takes terms such as a=0.5 or b=-1/2, not {term!r}")
    return weights


def _levels(given: tuple[str, ...]) -> dict[str, list[str] | None]:
    """The columns in the values of ``--factors``, each with its levels if they are named."""
    factors: dict[str, list[str] | None] = {}
    for columns, has_levels, levels in (option.partition("=") for option in given):
        if "=" in levels and levels.count(",") > 1:
            raise click.UsageError("to name the levels of both factors, give --factors twice")
        factors |= dict.fromkeys(columns.split(","))
        if has_levels:
            factors[columns.split(",")[-1]] = levels.split(",")
    return factors
