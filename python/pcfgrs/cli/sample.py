"""``pcfgrs sample``: draw sentences or trees from a grammar."""

from __future__ import annotations

import click

from pcfgrs._base.files import write_text
from pcfgrs.cli.shared.common import encoding_option, output_option, seed_option, threads_option
from pcfgrs.cli.shared.grammar_options import GrammarSource, grammar_options


@click.command()
@click.option(
    "-n",
    "count",
    type=click.IntRange(min=0),
    metavar="N",
    default=10,
    show_default=True,
    help="The number of sentences.",
)
@click.option("--trees", is_flag=True, help="Write the trees, and not only their words.")
@click.option(
    "--max-length",
    type=click.IntRange(min=0),
    metavar="N",
    help="Draw again whenever a sentence has more than N words.",
)
@seed_option
@grammar_options
@encoding_option
@output_option
@threads_option
def command(
    count: int,
    trees: bool,
    max_length: int | None,
    seed: int,
    grammar_source: GrammarSource,
    encoding: str | None,
    output: str,
    threads: int | None,
) -> None:
    """Draw random sentences from a grammar, one a line."""
    grammar = grammar_source.load()
    with write_text(output) as out:
        for tree in grammar.iter_sample(count, seed, max_length=max_length, threads=threads):
            out.write(f"{tree if trees else ' '.join(tree.leaves())}\n")
