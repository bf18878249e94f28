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
    help="Learn finer categories than the treebank's labels, in N rounds of splitting and "
    "merging. Such a latent grammar parses better; try 5. [default: 0; 4 for dependency trees]",
)
@click.option(
    "--ensemble",
    type=click.IntRange(min=1),
    metavar="N",
    help="With cycles: train N grammars and join them. They parse better than one, and more "
    "slowly; try 4. [default: 1]",
)
@click.option(
    "--features",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    help="Teach the grammar agreement and more. english is for Penn Treebank labels, and adds "
    "gaps, verb forms and frames. universal is for dependency trees, and adds case. [default: "
    "universal for dependency trees, else none]",
)
@click.option(
    "--frames",
    type=click.Choice(["lemma", "form"]),
    help="With --features english: whether all forms of a verb prefer the same complements "
    "(lemma), or each has its own (form). [default: lemma]",
)
@click.option(
    "--inflections",
    type=click.Path(dir_okay=False),
    help="A list of English words with their inflections, in the format of AGID. It supplies the "
    "forms that the trees lack.",
)
@click.option("--keep-functions", is_flag=True, help="Keep function tags, such as -SBJ.")
@click.option(
    "--speech",
    is_flag=True,
    help="Make a grammar for transcripts, which ignores case and punctuation.",
)
@click.option(
    "--horizontal",
    type=click.IntRange(min=0),
    metavar="N",
    help="Long rules are cut into steps of two children. Each step remembers N of the children. "
    "[default: 2; 0 with cycles or features]",
)
@click.option(
    "--vertical",
    type=click.IntRange(min=1),
    metavar="N",
    help="1 uses the labels as they are, 2 adds the parent's label to each, and so on. [default: "
    "2; 1 with cycles]",
)
@click.option("--verb-frames", is_flag=True, help="Learn which complements each verb takes.")
@click.option(
    "--extra",
    multiple=True,
    type=click.Path(),
    metavar="TREEBANK",
    help="More trees, which count for less, such as a parser's output. May be repeated.",
)
@click.option(
    "--extra-weight",
    type=click.FloatRange(min=0),
    metavar="X",
    help="What a tree of --extra counts for, where the others count 1. [default: 0.3]",
)
@click.option(
    "--least-count",
    type=click.FloatRange(min=0),
    metavar="X",
    help="With cycles or features: drop the rules that are expected fewer than X times in the "
    "trees. If X is above 1, merge such rules into coarser ones instead. [default: from 0.001 to "
    "0.1, so as to keep some 60,000 rules]",
)
@click.option(
    "--mle",
    is_flag=True,
    help="Make the textbook's grammar: the relative frequencies of the rules, with no cleaning, "
    "smoothing or unknown words.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(WRITABLE, case_sensitive=False),
    help="The format to write. [default: chosen by the output's suffix]",
)
@click.option(
    "--output-lexicon",
    type=common.MODEL_OUTPUT,
    help="Write the words to this second file, which BitPar and disco-dop need.",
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
    """Estimate a grammar from a treebank.

    A TREEBANK is a file of trees, a folder, a pattern in quotes such as 'wsj/*.mrg', or - for
    standard input. The trees are cleaned and the grammar is smoothed, so that it can parse any
    text, even with words that the trees lack.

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
