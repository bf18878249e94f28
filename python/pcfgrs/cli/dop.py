"""``pcfgrs dop``: train a Data-Oriented Parsing model, and parse with it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from pcfgrs.cli.shared import common
from pcfgrs.cli.shared.cluster_options import scheduler_option
from pcfgrs.cli.shared.parse_lines import (
    LineParser,
    best_trees,
    draw_option,
    logprob_option,
    tagged_option,
)
from pcfgrs.cli.shared.running_text import all_prose_option
from pcfgrs.cli.shared.treebank_options import Reading, as_is_option, read_treebank, reading_options
from pcfgrs.dop.model import HORIZONTAL, VERTICAL, Model
from pcfgrs.dop.parses import ModelParse
from pcfgrs.dop.settings import ESTIMATORS, KINDS, OBJECTIVES, Settings
from pcfgrs.dop.weighted import read_weighted
from pcfgrs.parser.parser import Parser

if TYPE_CHECKING:
    from distributed import Client

_COUNT = click.IntRange(min=1)
_MEGABYTE = 1_000_000


def settings_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `_settings` collects."""
    options = (
        click.option(
            "--objective",
            type=click.Choice(OBJECTIVES),
            help="Which tree is best: the one with the surest phrases (constituents), the most "
            "probable (parse), or that of the most probable or the shortest derivation. [a new "
            "model's default: constituents]",
        ),
        click.option(
            "--prune",
            type=float,
            metavar="P",
            help="Skip phrases whose probability in the sentence, under a plain PCFG, is not "
            f"above P. [a new model's default: {Settings.prune:g}]",
        ),
        click.option("--exact", is_flag=True, help="Skip no phrases, as with --prune 0."),
        click.option(
            "--threshold",
            type=float,
            metavar="P",
            help="With --objective constituents: a phrase is worth having if it is likelier than "
            f"P. [a new model's default: {Settings.threshold:g}]",
        ),
        click.option(
            "-k",
            "--derivations",
            "k",
            type=_COUNT,
            metavar="K",
            help="With --objective parse: choose among the trees of the K best derivations. [a "
            f"new model's default: {Settings.k}]",
        ),
        click.option(
            "--max-memory",
            type=_COUNT,
            metavar="MB",
            help="The megabytes that parsing one sentence may take. [a new model's default: "
            f"{Settings.max_memory // _MEGABYTE}]",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    """Take the settings that were given out of ``options``."""
    given = {name: options.pop(name) for name in vars(Settings())}
    if options.pop("exact"):
        if given["prune"]:
            raise click.UsageError("choose one of --prune and --exact")
        given["prune"] = 0
    if given["max_memory"]:
        given["max_memory"] *= _MEGABYTE
    given = {name: value for name, value in given.items() if value is not None}
    Settings(**given)
    return given


@click.group("dop")
def command() -> None:
    """Train a Data-Oriented Parsing model, and parse with it.

    \b
      pcfgrs dop train wsj/ -o wsj.pcfgrs
      pcfgrs dop parse -g wsj.pcfgrs --fragments "Owls hoot."
    """


@command.command()
@common.treebank_argument
@click.option(
    "-o", "--output", type=common.SAVED_OUTPUT, required=True, help="Save the model in this file."
)
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    default=KINDS[0],
    show_default=True,
    help="Which fragments to keep: the largest that two trees share (double), all within the "
    "limits below (dop1), or all without listing them (reduction).",
)
@click.option(
    "--estimator",
    type=click.Choice(ESTIMATORS),
    help="How fragments are weighted: by their counts (frequency), with an equal vote for each "
    "node of the trees (equal), or by counts halved for each node below the top (bonnema). "
    "[default: frequency; with smoothing equal, or for the reduction bonnema]",
)
@click.option(
    "--size-bias",
    default=1.0,
    metavar="B",
    help="Multiply a fragment's weight by B for each rule after its first. Below 1 favours small "
    "fragments. [default: 1]",
)
@click.option(
    "--max-depth", type=_COUNT, metavar="N", help="The most levels of rules in a fragment."
)
@click.option(
    "--max-leaves",
    type=_COUNT,
    metavar="N",
    help="The most words and substitution sites together in a fragment.",
)
@click.option(
    "--max-words", type=click.IntRange(min=0), metavar="N", help="The most words in a fragment."
)
@click.option(
    "--min-count",
    type=_COUNT,
    default=1,
    metavar="N",
    help="Keep only the fragments that occur at least N times. [default: 1]",
)
@click.option(
    "--smooth/--no-smooth",
    default=None,
    help="Binarize and smooth as pcfgrs induce does, so that any text gets a parse. [default: "
    "only for --kind double]",
)
@click.option(
    "--horizontal",
    type=click.IntRange(min=0),
    default=HORIZONTAL,
    show_default=True,
    metavar="N",
    help="With smoothing, long rules are cut into steps of two children. Each step remembers N of "
    "the children.",
)
@click.option(
    "--vertical",
    type=_COUNT,
    default=VERTICAL,
    show_default=True,
    metavar="N",
    help="With smoothing: 1 uses the labels as they are, 2 adds the parent's label to each, and "
    "so on.",
)
@click.option(
    "--verb-frames", is_flag=True, help="With smoothing: learn which complements each verb takes."
)
@click.option("--keep-functions", is_flag=True, help="Keep function tags, as in NP-SBJ.")
@as_is_option
@click.option(
    "--weighted",
    is_flag=True,
    help="The files hold no trees, but a fragment, a tab and its weight on each line.",
)
@click.option(
    "--normalize",
    is_flag=True,
    help="With --weighted: the weights are counts, so turn them into probabilities.",
)
@click.option("--start", metavar="SYMBOL", help="With --weighted: the start symbol.")
@settings_options
@common.threads_option
@reading_options
@click.pass_context
def train(
    context: click.Context,
    /,
    treebanks: tuple[str, ...],
    output: str,
    weighted: bool,
    normalize: bool,
    start: str | None,
    threads: int | None,
    reading: Reading,
    **options: Any,
) -> None:
    """Estimate a model from a treebank.

    The options from --objective to --max-memory are for parsing. The model keeps them as its
    defaults.
    """
    settings = _settings(options)
    if common.on_terminal(output):
        raise click.UsageError("a model is not text; name a file with -o")
    if weighted:
        for name in options:
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
                raise click.UsageError(f"--weighted takes no --{name.replace('_', '-')}")
        lists = (read_weighted(path, encoding=reading.encoding) for path in treebanks)
        pairs = [pair for pairs in lists for pair in pairs]
        model = Model.from_fragments(pairs, start, normalize=normalize)
    elif normalize or start:
        raise click.UsageError("--normalize and --start go with --weighted")
    else:
        model = Model.train(read_treebank(treebanks, reading, threads), threads=threads, **options)
    model = model.with_settings(**settings)
    model.save(output)
    common.note(f"saved {model!r}")


@command.command()
@common.sentences_argument
@click.option(
    "-m",
    "--model",
    "-g",
    "--grammar",
    "path",
    type=common.INPUT,
    required=True,
    help="The file that pcfgrs dop train saved.",
)
@common.input_option
@common.output_option
@tagged_option
@all_prose_option
@settings_options
@logprob_option
@click.option(
    "--proved",
    is_flag=True,
    help="With --objective parse: say whether the tree is proved to be the most probable.",
)
@click.option("--fragments", is_flag=True, help="Add the fragments that build the tree.")
@draw_option
@common.threads_option
@scheduler_option
@common.encoding_option
def parse(
    sentences: tuple[str, ...],
    path: str,
    input_path: str | None,
    output: str,
    tagged: bool,
    as_is: bool,
    logprob: bool,
    proved: bool,
    fragments: bool,
    draw: bool,
    threads: int | None,
    client: Client | None,
    encoding: str | None,
    **options: Any,
) -> None:
    """Find each sentence's best tree. Settings that you leave out are the model's own.

    The output has a line for each sentence: a tree, or (()) if there is none. A blank line stays
    blank. What the options add follows the tree after tabs; with --draw, fragments are drawn under
    it.
    """
    settings = _settings(options)
    model = Model.load(path).with_settings(**settings)
    if proved and model.settings.objective != "parse":
        raise click.UsageError("--proved goes with --objective parse")
    if fragments and model.kind == "reduction":
        raise click.UsageError("the reduction lists no fragments; train the kind dop1 or double")
    plain = best_trees(logprob, draw)

    def text(best: ModelParse) -> str:
        parts = [plain.text(best)]
        if proved:
            parts.append("proved" if best.proved else "unproved")
        if fragments:
            parts += (
                f"{part.to_text()}\n" if draw else str(part) for part in best.derivation or ()
            )
        return ("\n" if draw else "\t").join(parts)

    lines = LineParser(
        Parser(model), sentences, input_path, encoding, tagged, threads, client, as_is
    )
    lines.write_lines(replace(plain, text=text), output)
