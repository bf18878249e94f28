"""``pcfgrs parse``."""

from __future__ import annotations

import math
import os
from decimal import Decimal
from typing import TYPE_CHECKING

import click

from pcfgrs._base.files import STANDARD_STREAM, suffix_of
from pcfgrs._base.suffixes import CONLLU
from pcfgrs.cli.shared.cluster_options import scheduler_option
from pcfgrs.cli.shared.common import (
    encoding_option,
    input_option,
    sentences_argument,
    threads_option,
)
from pcfgrs.cli.shared.grammar_options import GrammarSource, grammar_options
from pcfgrs.cli.shared.parse_lines import (
    Answer,
    LineParser,
    best_trees,
    draw_option,
    logprob_option,
    note_pruning,
    tagged_option,
    tree_text,
    write_prose_as_conllu,
)
from pcfgrs.cli.shared.paths import OUTPUT_OR_FOLDER
from pcfgrs.cli.shared.running_text import (
    all_prose_option,
    offsets_option,
    resume_option,
    running_text_option,
    write_running_text,
)
from pcfgrs.conllu import check_dependency_parser
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.parser.parser import Parser
from pcfgrs.parser.saved import is_saved_model

if TYPE_CHECKING:
    from distributed import Client

    from pcfgrs.dop.model import Model


@click.command("parse")
@sentences_argument
@grammar_options
@input_option
@click.option(
    "-o",
    "--output",
    type=OUTPUT_OR_FOLDER,
    default=STANDARD_STREAM,
    help="Write this file instead of standard output.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["brackets", "conllu"], case_sensitive=False),
    help="How to write the trees. [default: conllu if the output's name ends in .conllu, else "
    "brackets]",
)
@running_text_option
@resume_option
@offsets_option
@all_prose_option
@tagged_option
@logprob_option
@draw_option
@click.option(
    "-k",
    "--kbest",
    type=click.IntRange(1, 2**32),
    metavar="K",
    help="Write a table of each sentence's K best trees.",
)
@click.option(
    "--consensus",
    is_flag=True,
    help="Write the tree that is expected to have the most phrases right, in place of the best.",
)
@click.option(
    "--features",
    is_flag=True,
    help="Show the English grammar's features in the labels, as in NP[number=pl].",
)
@click.option(
    "--inside",
    is_flag=True,
    help="In place of a tree, write the sentence's natural log probability, summed over all its "
    "trees.",
)
@click.option(
    "--count",
    is_flag=True,
    help="In place of a tree, write the number of trees that the sentence has.",
)
@click.option(
    "--prune",
    type=click.FloatRange(0, 0.5),
    metavar="P",
    help="Under a latent grammar, such as the built-in one, or a DOP model, skip the phrases that "
    "seem less likely than P, given the sentence. 0 skips none, and is slow. [default: 0.0001, or "
    "a DOP model's own]",
)
@click.option(
    "--objective",
    metavar="NAME",
    help="What makes a tree the best. For a DOP model: constituents, parse, derivation or "
    "shortest (see pcfgrs dop parse --help). For a latent grammar: rules, or "
    "constituents, which is the default for an ensemble.",
)
@threads_option
@scheduler_option
@encoding_option
def command(
    sentences: tuple[str, ...],
    grammar_source: GrammarSource,
    input_path: str | None,
    output: str,
    format_name: str | None,
    running_text: bool,
    resume: bool,
    offsets: str | None,
    as_is: bool,
    tagged: bool,
    logprob: bool,
    draw: bool,
    kbest: int | None,
    consensus: bool,
    features: bool,
    inside: bool,
    count: bool,
    prune: float | None,
    objective: str | None,
    threads: int | None,
    client: Client | None,
    encoding: str | None,
) -> None:
    """Find the best tree of each sentence.

    Sentences come as arguments, or one a line from -i or standard input. The output has a line for
    each: a tree, or (()) if there is none. A blank line stays blank. -g can also name a saved DOP
    model, which parses by its own settings. With --running-text, the arguments are files or folders
    of prose.

    The input may also be CoNLL-U, of which only the words are read. A grammar from a dependency
    treebank can write that format too.

    \b
      pcfgrs parse --draw "The old horse fell."
      pcfgrs parse -g wsj.pcfgrs -i sentences.txt -o trees.mrg
      pcfgrs parse --running-text novels/ -o trees/
    """
    if sum(map(bool, (kbest, consensus, inside, count, logprob))) > 1:
        raise click.UsageError(
            "choose one of --kbest, --consensus, --inside, --count and --logprob"
        )
    if draw and (kbest or inside or count):
        raise click.UsageError("--draw shows one tree a sentence; pipe a table to `pcfgrs draw`")
    if features and (inside or count):
        raise click.UsageError("--features shows in trees, which --inside and --count do not write")
    if running_text and any((kbest, consensus, inside, count, logprob, draw, features, tagged)):
        raise click.UsageError("--running-text takes plain words, and writes only the best trees")
    if not running_text and (offsets or resume):
        raise click.UsageError(f"{'--offsets' if offsets else '--resume'} goes with --running-text")
    if not running_text and (output.endswith(("/", os.sep)) or os.path.isdir(output)):
        raise click.UsageError(f"{output} is a folder, which only --running-text writes to")
    writes_conllu = format_name == "conllu" if format_name else suffix_of(output) in CONLLU
    if writes_conllu and any((kbest, inside, count, logprob, draw, features, offsets, resume)):
        raise click.UsageError("CoNLL-U holds one tree for each sentence, and nothing else")
    parser = Parser(_load(grammar_source), prune=prune, objective=objective)
    if writes_conllu:
        check_dependency_parser(parser)
    if running_text:
        note_pruning(parser)
        sources = [*sentences, *([input_path] if input_path else [])]
        if writes_conllu:
            options = {"encoding": encoding, "threads": threads, "client": client, "as_is": as_is}
            write_prose_as_conllu(parser, sources, output, **options)
            return
        write_running_text(
            parser,
            sources,
            output,
            resume=resume,
            offsets=offsets,
            encoding=encoding,
            threads=threads,
            client=client,
            as_is=as_is,
        )
        return
    lines = LineParser(parser, sentences, input_path, encoding, tagged, threads, client, as_is)
    if writes_conllu:
        lines.write_conllu("consensus" if consensus else "parse", output)
    elif kbest:
        lines.write_kbest(kbest, output, features)
    elif inside:
        lines.write_lines(Answer("logprob", repr, "-inf", "nan"), output)
    elif count:
        if not isinstance(parser.grammar, Grammar):
            raise click.UsageError("--count needs a grammar; a DOP model does not count its trees")
        lines.write_lines(Answer("count", _digits, "0", "nan"), output)
    elif consensus:
        lines.write_lines(Answer("consensus", lambda tree: tree_text(tree, draw, features)), output)
    else:
        lines.write_lines(best_trees(logprob, draw, features), output)


def _load(source: GrammarSource) -> Grammar | Model:
    if source.path is None or not is_saved_model(source.path):
        return source.load()
    from pcfgrs.dop.model import Model

    if source.lexicon or source.start or source.normalize or source.decode:
        raise click.UsageError("a DOP model takes no --lexicon, --start, --normalize or --decode")
    return Model.load(source.path)


def _digits(count: float) -> str:
    # A count as text. Python's own conversion refuses integers of over 4,300 digits.
    return str(count if count == math.inf else Decimal(count))
