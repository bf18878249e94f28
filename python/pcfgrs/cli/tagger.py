"""``pcfgrs tagger``: train, apply and score taggers and classifiers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, fields
from itertools import chain, islice
from typing import Any

import click
from click.core import ParameterSource

from pcfgrs._base.files import STANDARD_STREAM, blaming, read_text
from pcfgrs.cli.shared import common
from pcfgrs.cli.shared.paths import TABLE_OUTPUT
from pcfgrs.cli.shared.treebank_options import Reading, as_is_option, read_treebank, reading_options
from pcfgrs.cli.tagger_output import ARGUMENTS, Request, classify, tag_text
from pcfgrs.formats.events import OUTCOME_PLACES, VALUE_MARKS, read_events
from pcfgrs.formats.joined_tags import Token
from pcfgrs.formats.tagged import FORMATS
from pcfgrs.maxent.classifier import MaxEnt
from pcfgrs.maxent.settings import ALGORITHMS, RATE, TOLERANCE
from pcfgrs.tagger import Tagger, iter_tagged, load_model
from pcfgrs.tagger.lines import INPUT_FORMATS, OUTPUT_FORMATS
from pcfgrs.templates import PRESETS, Templates

_OUTCOMES_SHOWN = 10
_SENTENCES_SAMPLED = 1000
_FOR_TAGGERS = (
    "format",
    "tag_column",
    "preset",
    "templates",
    "template_file",
    "dictionary",
    "beam",
    "output_format",
    "as_is",
    *(field.name for field in fields(Reading) if field.name != "encoding"),
)

_files_argument = click.argument(
    "files", nargs=-1, required=True, type=common.INPUT, metavar="FILE..."
)
_model_option = click.option(
    "-m",
    "--model",
    "model_path",
    type=common.INPUT,
    required=True,
    help="The file that pcfgrs tagger train saved.",
)
_beam_option = click.option(
    "--beam",
    type=int,
    metavar="N",
    help="Keep the N best sequences of tags after each word. [default: the preset's, 3 or 4]",
)
_values_option = click.option(
    "--values",
    type=click.Choice([*VALUE_MARKS, "none"]),
    help="For events: read predicates such as name=2.5 (OpenNLP) or name:2.5 (Zhang Le) as having "
    "real values, or with none as plain names.",
)
_outcome_option = click.option(
    "--outcome",
    type=click.Choice(OUTCOME_PLACES),
    help="Where an event's outcome stands on its line. [default: first]",
)


def _corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    format_option = click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="The files' format. [default: recognized from the text]",
    )
    column_option = click.option(
        "--tag-column",
        type=click.IntRange(min=2),
        metavar="N",
        help="The tag's column, from 1. [default: the last; in CoNLL-U, 4]",
    )
    command = _values_option(_outcome_option(reading_options(as_is_option(command))))
    return format_option(column_option(command))


@click.group()
def command() -> None:
    """Train, apply and score maximum-entropy taggers and classifiers.

    \b
      pcfgrs tagger train wsj.mrg -o pos.pcfgrs
      pcfgrs tagger tag -m pos.pcfgrs "The old man the boats."
      pcfgrs tagger eval -m pos.pcfgrs held-out.conllu
    """


@command.command()
@_files_argument
@click.option(
    "-o", "--output", type=common.SAVED_OUTPUT, required=True, help="Save the model here."
)
@click.option(
    "--events",
    is_flag=True,
    help="Train a classifier. Each line is an event: an outcome, then the facts (predicates) that "
    "predict it.",
)
@_corpus_options
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS), case_sensitive=False),
    help="The task: parts of speech (pos), phrases (chunk), the words in text without spaces "
    "(segment), or a textbook's tagger (classic). It decides the defaults below. [default: pos]",
)
@click.option(
    "--templates",
    metavar="TEXT",
    help="The facts to collect at each word. 'w0 w-1 t-1' is the word, the word before and the "
    "tag before.",
)
@click.option("--template-file", type=common.INPUT, help="Read the templates from this file.")
@click.option(
    "--algorithm",
    type=click.Choice(ALGORITHMS, case_sensitive=False),
    help="The method of training. [default: the preset's; gis for events]",
)
@click.option("-n", "--iterations", type=int, metavar="N", help="The most iterations to run.")
@click.option(
    "--cutoff", type=int, metavar="N", help="Keep only the features that occur more than N times."
)
@click.option(
    "--variance",
    type=float,
    help="The variance of a Gaussian prior on the weights. A smaller one guards more against "
    "overfitting, and inf not at all.",
)
@click.option(
    "--correction/--no-correction",
    default=None,
    help="With gis: add the textbook's correction feature, which gives every event the same total "
    "of features.",
)
@click.option(
    "--tolerance",
    default=TOLERANCE,
    show_default=True,
    help="Stop once observed and expected feature totals differ by this fraction.",
)
@click.option("--rate", default=RATE, show_default=True, help="With adagrad: the size of a step.")
@click.option(
    "--dictionary",
    type=int,
    metavar="N",
    help="A word that was seen at least N times may take only the tags that it was seen with. 0 "
    "turns that off.",
)
@_beam_option
@common.seed_option
@common.threads_option
def train(
    files: Sequence[str],
    output: str,
    events: bool,
    format: str | None,
    tag_column: int | None,
    values: str | None,
    outcome: str | None,
    reading: Reading,
    as_is: bool,
    template_file: str | None,
    **options: Any,
) -> None:
    """Train a tagger, or a classifier.

    The files hold trees, word/TAG or word_TAG text, columns or CoNLL-U. With --preset segment, they
    are text with spaces between words. With --events, they are event files, and the result is a
    classifier.
    """
    _refuse_other_options(is_tagger=not events)
    if common.on_terminal(output):
        raise click.UsageError("a model is not text; name a file with -o")
    given = {name: value for name, value in options.items() if value is not None}
    preset = PRESETS[given.get("preset", "pos")]
    trained: Tagger | MaxEnt
    if events:
        trained = model = MaxEnt.train(
            read_events(files, values, outcome=outcome, encoding=reading.encoding), **given
        )
    else:
        if template_file and "templates" in given:
            raise click.UsageError("give --templates or --template-file, not both")
        if template_file:
            with blaming(template_file):
                given["templates"] = Templates(read_text(template_file, reading.encoding))
        corpus = _corpus(files, format, preset.segments, tag_column, reading, as_is)
        trained = Tagger.train(corpus, **given)
        model = trained.model
    trained.save(output)
    # AdaGrad stops after a few passes by design, so do not report that it has not converged.
    algorithm = given.get("algorithm", "gis" if events else preset.algorithm)
    report = model.report
    result = f"log-likelihood {report.loglik[-1]:.6g}" if algorithm == "adagrad" else report
    common.note(f"{repr(trained).strip('<>')}; {result}")
    if events:
        more = " ..." if len(model.outcomes) > _OUTCOMES_SHOWN else ""
        common.note(f"outcomes: {' '.join(map(str, model.outcomes[:_OUTCOMES_SHOWN]))}{more}")


@command.command()
@common.sentences_argument
@_model_option
@common.input_option
@click.option(
    "-o",
    "--output",
    type=TABLE_OUTPUT,
    default="-",
    help="Write this file instead of standard output.",
)
@click.option(
    "--format",
    type=click.Choice(INPUT_FORMATS, case_sensitive=False),
    help="The input's format. [default: text; columns if the model reads several]",
)
@click.option(
    "--output-format",
    type=click.Choice(OUTPUT_FORMATS, case_sensitive=False),
    help="The output's format. [default: slash for text, else columns]",
)
@click.option(
    "-k",
    "--kbest",
    type=click.IntRange(min=1),
    metavar="K",
    help="Write a table of the K best answers, with their probabilities.",
)
@_beam_option
@_values_option
@_outcome_option
@click.option(
    "--labelled/--unlabelled",
    default=None,
    help="Whether the lines of events also hold their outcomes.",
)
@common.encoding_option
@common.threads_option
def tag(
    sentences: Sequence[str],
    model_path: str,
    input_path: str | None,
    output: str,
    format: str | None,
    output_format: str | None,
    kbest: int | None,
    beam: int | None,
    values: str | None,
    outcome: str | None,
    labelled: bool | None,
    encoding: str | None,
    threads: int | None,
) -> None:
    """Tag or segment sentences, or classify events, one a line."""
    model = _load(model_path, values)
    arrivals = common.input_batches(sentences, input_path, encoding)
    source = ARGUMENTS if sentences else input_path or STANDARD_STREAM
    request = Request(arrivals, source, output, kbest, threads)
    with blaming(source):
        if isinstance(model, Tagger):
            tag_text(model, request, format, output_format, beam)
        else:
            classify(model, request, values, labelled, outcome)


@command.command("eval")
@_files_argument
@_model_option
@_corpus_options
@_beam_option
@common.table_output_option
@common.threads_option
def evaluate(
    files: Sequence[str],
    model_path: str,
    format: str | None,
    tag_column: int | None,
    values: str | None,
    outcome: str | None,
    reading: Reading,
    as_is: bool,
    beam: int | None,
    output: str,
    threads: int | None,
) -> None:
    """Score a model on tagged text or events, in percent.

    Tags that mark spans also get precision, recall and F1. Events also get their log-likelihood,
    and the conditional entropy in bits.
    """
    model = _load(model_path, values)
    if isinstance(model, Tagger):
        gold = _corpus(files, format, model.segments, tag_column, reading, as_is, in_batches=True)
        start = list(islice(gold, _SENTENCES_SAMPLED))
        tags = {token[-1] for sentence in start for token in sentence}
        if not model.segments and tags.isdisjoint(model.tags):
            common.note("the model has none of these tags; is --tag-column right?")
        rows = model.evaluate(chain(start, gold), threads, beam=beam).rows()
    else:
        scores = model.evaluate(
            read_events(files, values, outcome=outcome, encoding=reading.encoding), threads
        )
        rows = list(asdict(scores).items())
    common.write_table(["measure", "value"], rows, output)


def _corpus(
    paths: Sequence[str],
    format: str | None,
    segments: bool,
    tag_column: int | None,
    reading: Reading,
    as_is: bool,
    in_batches: bool = False,
) -> Iterator[list[Token]]:
    if format != "trees" and reading == Reading(reading.encoding):
        return iter_tagged(
            paths,
            format,
            segments=segments,
            tag_column=tag_column,
            encoding=reading.encoding,
            as_is=as_is,
            in_batches=in_batches,
        )
    if format not in (None, "trees") or tag_column:
        raise click.UsageError("options for reading trees do not go with --format or --tag-column")
    return iter_tagged(read_treebank(paths, reading), as_is=as_is)


def _load(path: str, values: str | None) -> Tagger | MaxEnt:
    model = load_model(path)
    _refuse_other_options(isinstance(model, Tagger))
    if isinstance(model, MaxEnt) and model.real_valued and values is None:
        raise click.UsageError("this model has real values; say how they are written with --values")
    return model


def _refuse_other_options(is_tagger: bool) -> None:
    """Refuse any option that is for the other kind of model, and would be ignored."""
    context = click.get_current_context()
    unused = ("values", "labelled", "outcome") if is_tagger else _FOR_TAGGERS
    for name in unused:
        if context.get_parameter_source(name) == ParameterSource.COMMANDLINE:
            owner = "event files (train --events)" if is_tagger else "taggers, not for events"
            raise click.UsageError(f"--{name.replace('_', '-')} is for {owner}")
