"""``pcfgrs eval``."""

from __future__ import annotations

from operator import attrgetter

import click

from pcfgrs._base.files import STANDARD_STREAM, suffix_of, write_text
from pcfgrs._base.suffixes import TABLES
from pcfgrs.cli.shared.common import INPUT, note, threads_option, write_table
from pcfgrs.cli.shared.paths import TABLE_OUTPUT
from pcfgrs.cli.shared.treebank_options import Reading, read_treebank, reading_options, report_style
from pcfgrs.evaluation import AttachmentScores, LabelScore, SentenceAttachments, evaluate

COLUMNS = (
    "number",
    "length",
    "status",
    "recall",
    "precision",
    "f1",
    "matched",
    "gold",
    "predicted",
    "crossing",
    "words",
    "correct_tags",
    "tagging_accuracy",
)
ATTACHMENT_COLUMNS = (*SentenceAttachments._fields, "upos", "uas", "las")


@click.command()
@click.argument("gold", type=INPUT)
@click.argument("predicted", type=INPUT, default="-")
@click.option(
    "-p",
    "--prm",
    type=INPUT,
    help="A parameter file of the program EVALB. The scores are then those that it would give.",
)
@click.option(
    "--max-length",
    type=click.IntRange(min=0),
    metavar="N",
    help="Score only sentences of up to N words.",
)
@click.option(
    "--unlabelled",
    is_flag=True,
    help="Count a phrase as right if it has the right words, whatever its label.",
)
@click.option(
    "--keep-functions",
    is_flag=True,
    help="Count a label as right only if its function tags, such as -SBJ, are right too.",
)
@click.option(
    "--gaps-only",
    is_flag=True,
    help="Score only the discontinuous phrases, whose words have a gap between them.",
)
@click.option("--by-label", is_flag=True, help="Write a table with a row for each label.")
@click.option("--per-sentence", is_flag=True, help="Write a table with a row for each sentence.")
@reading_options
@click.option(
    "-o",
    "--output",
    type=TABLE_OUTPUT,
    default=STANDARD_STREAM,
    help="Write this file instead of standard output.",
)
@threads_option
def command(
    gold: str,
    predicted: str,
    prm: str | None,
    max_length: int | None,
    unlabelled: bool,
    keep_functions: bool,
    gaps_only: bool,
    by_label: bool,
    per_sentence: bool,
    reading: Reading,
    output: str,
    threads: int | None,
) -> None:
    """Score parses against the right trees.

    Phrase-structure trees get precision, recall and F1. Dependency trees get the percentage of
    words with the right tag (UPOS), the right head (UAS), and the right head and relation (LAS).

    GOLD holds the right trees, and PREDICTED the parses. Each is a file, a folder or a pattern in
    quotes, and PREDICTED may come from standard input. A failed parse, written (()), as a blank
    line or as text, counts against recall. The options from --encoding to --drop say how to read
    GOLD. Of those, --encoding, --skip-bad and --edge-labels also apply to PREDICTED.

    \b
    pcfgrs treebank words dev.mrg | pcfgrs parse | pcfgrs eval dev.mrg
    pcfgrs eval dev.conllu parsed.conllu
    """
    if by_label and per_sentence:
        raise click.UsageError("give --by-label or --per-sentence, not both")
    if suffix_of(output) in TABLES and not (by_label or per_sentence):
        raise click.UsageError("the summary is no table; add --by-label or --per-sentence")
    if gold == predicted == STANDARD_STREAM:
        raise click.UsageError("only one of GOLD and PREDICTED can come from standard input")
    gold_trees = read_treebank([gold], reading, threads)
    report_style(gold_trees)
    # What comes through a pipe was written by a parser, whatever the gold file's encoding.
    encoding = None if predicted == STANDARD_STREAM else reading.encoding
    of_parses = Reading(encoding, reading.skip_bad, edge_labels=reading.edge_labels)
    scores = evaluate(
        gold_trees,
        read_treebank([predicted], of_parses, threads, allow_empty=True, allow_text=True),
        max_length,
        labelled=not unlabelled,
        keep_functions=keep_functions,
        gaps_only=gaps_only,
        prm=prm,
        threads=threads,
    )
    for sentence in scores.sentences:
        if sentence.problem:
            note(f"sentence {sentence.number}: {sentence.problem}")
    if by_label:
        write_table(LabelScore._fields, scores.by_label(), output)
        return
    if per_sentence:
        columns, sentences = (
            (ATTACHMENT_COLUMNS, scores.attachments)
            if isinstance(scores, AttachmentScores)
            else (COLUMNS, scores.sentences)
        )
        write_table(columns, map(attrgetter(*columns), sentences), output)
        return
    with write_text(output) as out:
        if isinstance(scores, AttachmentScores):
            out.write(f"{scores}\n")
            return
        if max_length is None:
            out.write(f"-- All --\n{scores}\n\n")
            max_length = scores.cutoff
        out.write(f"-- len<={max_length} --\n{scores.up_to(max_length)}\n")
