"""``pcfgrs entropy``: Grenander's entropy of a grammar's symbols."""

from __future__ import annotations

import math

import click

from pcfgrs.cli.shared import common
from pcfgrs.cli.shared.grammar_options import GrammarSource, grammar_options
from pcfgrs.entropy import SymbolEntropy

# A treebank grammar has thousands of symbols, which would scroll the start symbol away.
_SHOWN_ON_TERMINAL = 40


@click.command("entropy")
@click.argument("symbols", nargs=-1)
@grammar_options
@click.option(
    "--conditioned",
    is_flag=True,
    help="If some of the grammar's derivations never end, count only the trees that do.",
)
@common.encoding_option
@common.table_output_option
def command(
    symbols: tuple[str, ...],
    grammar_source: GrammarSource,
    conditioned: bool,
    encoding: str | None,
    output: str,
) -> None:
    """Show the entropy of each symbol's trees.

    The entropy, in bits, is the sum of two parts: the choice among the symbol's own rules, and
    what its children are expected to add. Without SYMBOLS, the start symbol comes first, and
    then all that it reaches.

    \b
      pcfgrs entropy -g toy.pcfg
      pcfgrs entropy -g toy.pcfg NP VP
    """
    grammar = grammar_source.load()
    if conditioned:
        grammar = grammar.conditioned()
    rows = grammar.entropy_table(symbols or None)
    cut = common.on_terminal(output) and not symbols and len(rows) > _SHOWN_ON_TERMINAL
    common.write_table(SymbolEntropy._fields, rows[:_SHOWN_ON_TERMINAL] if cut else rows, output)
    if cut:
        common.note(f"the first {_SHOWN_ON_TERMINAL} of {len(rows):,} symbols; -o writes them all")
    if not symbols:
        common.note(f"spectral radius {grammar.spectral_radius():.6g}")
    if any(math.isinf(row.entropy) for row in rows):
        common.note("the grammar is critical: its trees end, but their mean size is infinite")
