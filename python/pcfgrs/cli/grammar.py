"""``pcfgrs grammar``: check a grammar, or convert it."""

from __future__ import annotations

from dataclasses import replace

import click

from pcfgrs._base.files import STANDARD_STREAM
from pcfgrs.cli.shared.common import (
    INPUT,
    MODEL_OUTPUT,
    encoding_option,
    on_terminal,
    write_table,
)
from pcfgrs.cli.shared.grammar_options import GrammarSource, grammar_options
from pcfgrs.formats.grammars.files import WRITABLE, format_for
from pcfgrs.grammar.grammar import Grammar

_CONVERSIONS = {"conditioned": Grammar.conditioned, "cnf": Grammar.to_cnf, "unf": Grammar.to_unf}


@click.command()
@click.argument("path", required=False, type=INPUT, metavar="[GRAMMAR]")
@grammar_options
@encoding_option
@click.option("--rules", is_flag=True, help="Write the rules instead of the report.")
@click.option(
    "--to",
    "conversions",
    type=click.Choice(list(_CONVERSIONS), case_sensitive=False),
    multiple=True,
    help="Convert the grammar: conditioned keeps only its finite trees, cnf is Chomsky normal "
    "form, and unf puts each word in one rule only. May be repeated.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(WRITABLE, case_sensitive=False),
    help="The format to write. [default: chosen by the output's suffix]",
)
@click.option("-o", "--output", type=MODEL_OUTPUT, help="Write the grammar to this file.")
@click.option(
    "--output-lexicon",
    type=MODEL_OUTPUT,
    help="Write the words to this second file, which BitPar and disco-dop need.",
)
def command(
    path: str | None,
    grammar_source: GrammarSource,
    encoding: str | None,
    rules: bool,
    conversions: tuple[str, ...],
    format_name: str | None,
    output: str | None,
    output_lexicon: str | None,
) -> None:
    """Check a grammar, or convert it to another form or format.

    Without an option that asks for the grammar itself, this reports its size, its totals, and any
    undefined, unproductive or unreachable symbols.
    """
    if path and grammar_source.path:
        raise click.UsageError("name the grammar once, as an argument or with -g")
    source = replace(grammar_source, path=path or grammar_source.path)
    if not (rules or conversions or format_name or output or output_lexicon):
        write_table(("property", "value"), source.load().report().rows(), STANDARD_STREAM)
        return
    output = output or STANDARD_STREAM
    format_name = format_for(output, output_lexicon, format_name)
    if format_name == "pcfgrs" and on_terminal(output):
        raise click.UsageError("the pcfgrs format is not text; name a file with -o")
    grammar = source.load()
    for conversion in conversions:
        grammar = _CONVERSIONS[conversion](grammar)
    grammar.save(output, output_lexicon, format=format_name)
