"""``pcfgrs em``: fit a grammar's probabilities to sentences."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from pcfgrs._base.files import STANDARD_STREAM, display_name
from pcfgrs._base.strings import counted
from pcfgrs.cli.shared import common
from pcfgrs.cli.shared.cluster_options import scheduler_option
from pcfgrs.cli.shared.grammar_options import GrammarSource, grammar_options
from pcfgrs.cli.shared.paths import PICTURE_OUTPUT
from pcfgrs.cli.shared.treebank_options import Reading, as_is_option, read_treebank, reading_options
from pcfgrs.errors import InputError
from pcfgrs.formats.grammars.files import format_for
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.learn.em import inside_outside
from pcfgrs.learn.examples import Example, read_bracketed
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.training import training_trees
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    from distributed import Client

_RANDOM_ONLY = ("nonterminals", "preterminals", "seed")
_WORD = re.compile(r"\S+", re.ASCII)


@click.command("em")
@common.sentences_argument
@grammar_options
@common.input_option
@common.model_output_option
@click.option(
    "--output-lexicon",
    type=common.MODEL_OUTPUT,
    help="Write the words to this second file, which BitPar needs.",
)
@click.option(
    "-n",
    "--iterations",
    type=click.IntRange(min=0),
    default=10,
    show_default=True,
    metavar="N",
    help="Stop after N updates of the probabilities.",
)
@click.option(
    "--tolerance",
    type=float,
    metavar="X",
    help="Stop earlier, once an update changes the log-likelihood by no more than this fraction "
    "of it, such as 1e-5.",
)
@click.option(
    "--smoothing",
    default=0.0,
    metavar="X",
    help="Add X to each rule's expected count. [default: 0]",
)
@click.option(
    "--held-out",
    type=common.INPUT,
    help="A file of other sentences, which are scored after each update and not learned from.",
)
@click.option(
    "--checkpoint",
    type=common.SAVED_OUTPUT,
    help="Save the run in this file after each update. If the file exists, go on from there.",
)
@click.option("--plot", type=PICTURE_OUTPUT, help="Draw the learning curves in this file.")
@click.option(
    "--brackets",
    is_flag=True,
    help="The sentences have brackets that their trees must respect, as in: (the owl) hoots",
)
@click.option(
    "--trees",
    is_flag=True,
    help="The input is a treebank. Respect its brackets, and ignore its labels.",
)
@click.option(
    "--random",
    is_flag=True,
    help="In place of -g, start from a grammar that has every possible rule, with random "
    "probabilities.",
)
@click.option(
    "--nonterminals",
    default=30,
    show_default=True,
    metavar="N",
    help="With --random: the number of symbols for phrases.",
)
@click.option(
    "--preterminals",
    default=60,
    show_default=True,
    metavar="N",
    help="With --random: the number of symbols for parts of speech.",
)
@common.seed_option
@common.threads_option
@scheduler_option
@reading_options
@as_is_option
@click.pass_context
def command(
    context: click.Context,
    sentences: tuple[str, ...],
    grammar_source: GrammarSource,
    input_path: str | None,
    output: str,
    output_lexicon: str | None,
    iterations: int,
    tolerance: float | None,
    smoothing: float,
    held_out: str | None,
    checkpoint: str | None,
    plot: str | None,
    brackets: bool,
    trees: bool,
    random: bool,
    nonterminals: int,
    preterminals: int,
    seed: int,
    threads: int | None,
    client: Client | None,
    reading: Reading,
    as_is: bool,
) -> None:
    """Fit a grammar's probabilities to sentences, by inside-outside.

    Sentences come one a line. The grammar goes to -o, and the log-likelihoods to standard error.

    \b
      pcfgrs em -g start.pcfg -i corpus.txt -o learned.pcfg
      pcfgrs em --random -i corpus.txt -n 100 --checkpoint run.pcfgrs -o learned.pcfgrs
    """
    if brackets and trees:
        raise click.UsageError("choose one of --brackets and --trees")
    if random and (grammar_source.path or grammar_source.lexicon or grammar_source.start):
        raise click.UsageError("--random makes its own grammar: no -g, --lexicon or --start")
    if not random and ParameterSource.COMMANDLINE in map(
        context.get_parameter_source, _RANDOM_ONLY
    ):
        raise click.UsageError("--nonterminals, --preterminals and --seed go with --random")
    if (reading != Reading(reading.encoding) or as_is) and (sentences or not trees):
        raise click.UsageError("the options for reading a treebank go with --trees and a file")
    if checkpoint == STANDARD_STREAM:
        raise click.UsageError("-o, --checkpoint and --plot need a file each")
    format_name = format_for(output, output_lexicon, None)

    def read(arguments: Sequence[str], path: str | None) -> Sequence[Example]:
        lines = common.input_lines(arguments, path, reading.encoding)
        source = None if arguments else display_name(path or STANDARD_STREAM)
        found: Sequence[Example]
        if not trees:
            found = _examples(lines, source, brackets, random)
        elif arguments:
            found = Treebank(arguments).clean()
        else:
            bank = read_treebank([path or STANDARD_STREAM], reading, threads)
            found = training_trees(bank, as_is).clean()
        if not found:
            raise InputError("there are no sentences", source)
        return found

    grammar = None if random else grammar_source.load()
    training = read(sentences, input_path)
    testing = None if held_out is None else read((), held_out)
    if grammar is None:
        # Words that only the held-out sentences have keep a probability only with smoothing.
        known = [*training, *testing] if testing and smoothing else training
        grammar = Grammar.random(map(_tokens, known), nonterminals, preterminals, seed)
    if format_name not in ("pcfgrs", "text"):
        # Learning changes only the weights, so find out now if the format cannot hold the rules.
        with TemporaryDirectory() as folder:
            lexicon = output_lexicon and os.path.join(folder, "lexicon")
            grammar.normalize().save(os.path.join(folder, "rules"), lexicon, format=format_name)
    fit = inside_outside(
        grammar,
        training,
        iterations,
        threads,
        tolerance=tolerance,
        smoothing=smoothing,
        held_out=testing,
        checkpoint=checkpoint,
        callback=_report,
        client=client,
        as_is=True,
    )
    fit.grammar.save(output, output_lexicon)
    if plot is not None:
        from pcfgrs.plot.learning import learning_curves

        learning_curves(fit, path=plot)
    common.note(repr(fit).removeprefix("<Fit: ").removesuffix(">"))
    if fit.too_long:
        common.note(f"{counted(fit.too_long, 'sentence')} over the length limit")
        context.exit(1)


def _report(updates: int, loglik: float, held_out: float | None) -> None:
    line = f"after {counted(updates, 'update')}: log-likelihood {loglik:.6f}"
    common.note(line if held_out is None else f"{line}, held out {held_out:.6f}")


def _examples(
    lines: Iterable[str], source: str | None, brackets: bool, tokenized: bool
) -> list[Example]:
    found: list[Example] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if brackets:
            try:
                found.append(read_bracketed(line))
            except InputError as error:
                raise error.at(source, number) from None
        else:
            found.append(_WORD.findall(line) if tokenized else line)
    return found


def _tokens(example: Any) -> list[str]:
    if isinstance(example, Tree):
        return example.leaves()
    return list(example[0] if isinstance(example, tuple) else example)
