"""``pcfgrs induce``: estimate a grammar from a treebank."""

from __future__ import annotations

from typing import Any

import click
from click.core import ParameterSource

from pcfgrs._base.files import STANDARD_STREAM
from pcfgrs.cli.shared import common
from pcfgrs.cli.shared.treebank_options import Reading, as_is_option, read_treebank, reading_options
from pcfgrs.formats.grammars.files import WRITABLE, format_for
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.grammar.induction import LANGUAGES

# Below this many trees, latent annotations have little to learn from.
_ENOUGH_FOR_CYCLES = 500


@click.command()
@common.treebank_argument
@common.model_output_option
@click.option(
    "--cycles",
    type=click.IntRange(min=0),
    metavar="N",
    help="Cycles of splitting and merging, which learn latent annotations; try 5. "
    "[default: 0; 4 for dependency trees]",
)
@click.option(
    "--ensemble",
    type=click.IntRange(min=1),
    metavar="N",
    help="Latent grammars to train and join; try 4. [default: 1]",
)
@click.option(
    "--features",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    help="Mark Penn-style trees with agreement, gaps, verb forms and frames. "
    "[default: universal for dependency trees]",
)
@click.option(
    "--frames",
    type=click.Choice(["lemma", "form"]),
    help="With --features: share a verb's frames among its forms, or not. [default: lemma]",
)
@click.option(
    "--inflections",
    type=click.Path(dir_okay=False),
    help="An English dictionary in AGID's format, for the forms that the trees lack.",
)
@click.option("--keep-functions", is_flag=True, help="Keep function tags, such as -SBJ.")
@click.option("--speech", is_flag=True, help="For transcripts: ignore case and punctuation.")
@click.option(
    "--horizontal",
    type=click.IntRange(min=0),
    metavar="N",
    help="Siblings that a binarized rule remembers. [default: 2; 0 with cycles or features]",
)
@click.option(
    "--vertical",
    type=click.IntRange(min=1),
    metavar="N",
    help="Levels in a label: 1 is plain, 2 adds the parent. [default: 2; 1 with cycles]",
)
@click.option("--verb-frames", is_flag=True, help="Learn each verb's subcategorization frames.")
@click.option(
    "--extra",
    multiple=True,
    type=click.Path(),
    metavar="TREEBANK",
    help="Trees that count less, such as a parser's; repeatable.",
)
@click.option(
    "--extra-weight",
    type=click.FloatRange(min=0),
    metavar="X",
    help="The weight of each extra tree. [default: 0.3]",
)
@click.option(
    "--least-count",
    type=click.FloatRange(min=0),
    metavar="X",
    help="With cycles or features: drop rules expected fewer times, or above 1 pool them. "
    "[default: 0.001 to 0.1, by the size of the treebank]",
)
@click.option("--mle", is_flag=True, help="Plain relative frequencies of the trees as they are.")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(WRITABLE, case_sensitive=False),
    help="The format to write. [default: by the output's name]",
)
@click.option(
    "--output-lexicon", type=common.MODEL_OUTPUT, help="The second file of BitPar or disco-dop."
)
@common.seed_option
@common.threads_option
@reading_options
@as_is_option
@click.pass_context
def command(
    context: click.Context,
    /,
    treebanks: tuple[str, ...],
    output: str,
    mle: bool,
    as_is: bool,
    format_name: str | None,
    output_lexicon: str | None,
    threads: int | None,
    reading: Reading,
    **options: Any,
) -> None:
    """Estimate a grammar from a treebank: cleaned, smoothed and ready for unknown words.

    \b
      pcfgrs induce wsj/ -o wsj.pcfgrs
      pcfgrs induce wsj/ --cycles 5 --ensemble 4 -o accurate.pcfgrs
      pcfgrs induce wsj/ --features english --cycles 3 -o for-surprisal.pcfgrs
      pcfgrs induce de_gsd-ud-train.conllu -o german.pcfgrs
    """
    source = context.get_parameter_source
    given = {name: options[name] for name in options if source(name) is not ParameterSource.DEFAULT}
    if mle and given:
        raise click.UsageError(f"--mle takes no --{next(iter(given)).replace('_', '-')}")
    if "extra_weight" in given and "extra" not in given:
        raise click.UsageError("--extra-weight needs --extra")
    if output == STANDARD_STREAM and not (mle or format_name or output_lexicon):
        format_name = "pcfgrs"
    format_name = format_for(output, output_lexicon, format_name)
    if format_name == "pcfgrs" and common.on_terminal(output):
        raise click.UsageError("name a file with -o, or print the rules with --format text")
    bank = read_treebank(treebanks, reading, threads)
    if "extra" in given:
        given["extra"] = read_treebank(given["extra"], reading, threads)
    grammar = (
        Grammar.mle(bank)
        if mle
        else Grammar.from_treebank(bank, threads=threads, as_is=as_is, **given)
    )
    grammar.save(output, output_lexicon, format=format_name)
    common.note(f"{len(bank):,} trees gave {grammar!r}")
    has_cycles = "cycles" in given or bank.has_dependency_trees
    if not mle and not has_cycles and len(bank) >= _ENOUGH_FOR_CYCLES:
        common.note("--cycles 5 takes longer to train, and parses much more accurately")
