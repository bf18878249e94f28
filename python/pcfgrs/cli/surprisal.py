"""``pcfgrs surprisal``: measures for each word of some sentences, or each row of a table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

import click

from pcfgrs.cli.shared import common, measure_display, table_options
from pcfgrs.cli.shared.cluster_options import scheduler_option
from pcfgrs.cli.shared.grammar_options import GrammarSource, grammar_options
from pcfgrs.cli.shared.paths import PICTURE_OUTPUT
from pcfgrs.cli.shared.treebank_options import Reading, read_treebank
from pcfgrs.errors import InputError, LimitError
from pcfgrs.formats.stimuli import StimulusFile, StimulusTable
from pcfgrs.incremental import ADDABLE, UNITS, Annotation, IncrementalParser, Notes, Part

if TYPE_CHECKING:
    from distributed import Client

# Plain text is measured and written in parts of this many rows, times the second on a cluster.
_ROWS_AT_ONCE, _FOR_A_CLUSTER = 30_000, 30
_COLUMN_OPTIONS = (
    *("text", "regions", "by", "separately", "context", "order", "missing"),
    *("pause", "onset", "offset"),
)


@click.command(epilog=f"--add takes all, or any of {', '.join(ADDABLE)}.")
@common.sentences_argument
@common.input_option
@common.table_output_option
@grammar_options
@click.option(
    "--add",
    metavar="NAMES",
    multiple=True,
    help="More measures, with commas between their names, or all. The names are listed below.",
)
@click.option("--no-entropy", is_flag=True, help="Leave out the entropy columns, which is faster.")
@click.option(
    "--no-punctuation",
    is_flag=True,
    help="Do not count punctuation towards the word or region that it is attached to. The grammar "
    "still reads it.",
)
@click.option(
    "--conveyed",
    is_flag=True,
    help="Add the column conveyed: how far the entropy has fallen since the sentence began.",
)
@click.option(
    "--ratio",
    is_flag=True,
    help="Add the column ratio: how many times as probable the best analysis so far is as the "
    "second best.",
)
@click.option(
    "--lags",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Add the measures of the N rows before each row, as surprisal_lag1 and so on, to model "
    "spillover.",
)
@click.option(
    "--prune",
    type=click.FloatRange(0, 0.5),
    metavar="P",
    help="For large corpora: drop the analyses that hold less than this share of the probability "
    "of the words so far. 1e-9 is several times faster, and as a rule within 0.001 bits. By "
    "default the measures are exact.",
)
@click.option(
    "--tree-prune",
    type=click.FloatRange(0, 0.5),
    metavar="P",
    help="Columns such as tag and depth come from the best tree. Under a latent grammar, such as "
    "the built-in one, the search for it skips phrases that seem less likely than P. 0 skips none, "
    "and is slow. [default: 0.0001]",
)
@click.option(
    "--trees",
    type=common.INPUT,
    metavar="TREEBANK",
    multiple=True,
    help="Take the columns that need a tree, such as tag and integration_cost, from your own "
    "trees of the text, in reading order. If --add names no such column, all are added.",
)
@click.option(
    "--heads",
    type=common.INPUT,
    metavar="FILE",
    help="A file of rules that say which child heads each phrase. The measures of memory need it "
    "if the labels are not the Penn Treebank's.",
)
@click.option(
    "--text",
    metavar="COLUMN",
    multiple=True,
    help="The table's column of words, regions or sentences. If you name several, with commas, "
    "each gets its own measures. [default: guessed from the columns' names]",
)
@click.option(
    "--regions",
    metavar="COLUMNS",
    multiple=True,
    help="For a table with a column for each region: those columns in reading order, such as "
    "subject,verb,end. The output has a row for each region.",
)
@click.option(
    "--separately",
    is_flag=True,
    help="Score each column of --text by itself, even if they seem to continue one another.",
)
@click.option(
    "--by",
    metavar="COLUMNS",
    multiple=True,
    help="For a table with a row for each word or region: the columns that say which rows belong "
    "together, such as item,condition. [default: guessed from the columns' names]",
)
@click.option(
    "--each-row", is_flag=True, help="Each row of the table is a sentence or text of its own."
)
@click.option(
    "--context",
    metavar="COLUMN",
    help="A column of words that are read before each row's text, and get no measures themselves.",
)
@click.option(
    "--order",
    metavar="COLUMN",
    help="A column of numbers that gives the reading order, if the rows are not in it.",
)
@click.option(
    "--missing", metavar="CELL", help="Read cells that hold just this, such as NA, as empty."
)
@click.option(
    "--pause",
    type=click.FloatRange(min=0, min_open=True),
    metavar="TIME",
    help="For words with times: a silence of at least this length ends a sentence. Give it in the "
    "table's unit, which for a TextGrid is seconds.",
)
@click.option(
    "--onset",
    metavar="COLUMN",
    help="The column of times at which the words begin. [default: one named like onset or start]",
)
@click.option(
    "--offset",
    metavar="COLUMN",
    help="The column of times at which the words end. [default: one named like offset or end]",
)
@click.option(
    "--tier",
    metavar="NAME",
    help="The TextGrid's tier of words. [default: its only tier of intervals, or one named like "
    "words]",
)
@click.option(
    "--marks",
    metavar="MARKS",
    help="The characters that divide a sentence into regions, such as '|' in 'The man|left'.",
)
@click.option(
    "--plain",
    is_flag=True,
    help="Remove the markup of experiment software: read _ between words as a space, and drop "
    "tags such as <eos>.",
)
@table_options.sheet_option
@table_options.header_option
@click.option(
    "--prefix",
    default="",
    metavar="TEXT",
    help="Put this before the new columns' names, as when your table already has such columns.",
)
@click.option(
    "--decimal",
    type=click.Choice([".", ","]),
    help="The decimal mark of the new numbers, when the output has the input's format. [default: "
    "the table's own]",
)
@click.option(
    "--layout",
    type=click.Choice(["table", "sentences", "words", "prose"]),
    help="How the input is laid out: as a table, with a sentence or more on each line, with a "
    "word on each line and blank lines between texts, or as wrapped prose. [default: guessed from "
    "the file's name and first lines]",
)
@click.option(
    "--unit",
    type=click.Choice(UNITS),
    help="Write a row for each row or region of the input, for each word, or for each token "
    "(didn't is two). [default: row for a table or with --marks, else word]",
)
@click.option(
    "--no-split", is_flag=True, help="Read each text as one sentence, even if it has stops inside."
)
@click.option(
    "--end", is_flag=True, help="Add a row, </s>, with the surprisal of each sentence's end."
)
@click.option("--plot", type=PICTURE_OUTPUT, help="Also draw the measures, as PNG, SVG or PDF.")
@common.threads_option
@scheduler_option
@common.encoding_option
def command(
    sentences: tuple[str, ...],
    input_path: str | None,
    output: str,
    grammar_source: GrammarSource,
    prune: float | None,
    tree_prune: float | None,
    trees: tuple[str, ...],
    heads: str | None,
    each_row: bool,
    sheet: str | None,
    header: int | None,
    tier: str | None,
    prefix: str,
    decimal: str | None,
    layout: str | None,
    plot: str | None,
    threads: int | None,
    client: Client | None,
    encoding: str | None,
    **options: Any,
) -> None:
    """Measure surprisal, entropy and more, word by word, in bits.

    Give sentences in quotes, or a file with -i. A table (CSV, TSV or an Excel workbook) comes back
    with all its rows and columns, and a new column for each measure. Plain text gives a row for
    each word, and so does a Praat TextGrid, with the word's times.

    \b
      pcfgrs surprisal "The horse raced past the barn fell."
      pcfgrs surprisal -i items.xlsx --text text --by item,condition -o measures.csv
      pcfgrs surprisal -i wide.csv --regions subject,verb,end --add all -o measures.csv
      pcfgrs surprisal -g english-speech -i chapter.TextGrid --pause 0.4 -o measures.csv
    """
    columns = _column_options(options, each_row)
    for name in ("split", "entropy", "punctuation"):
        options[name] = not options.pop(f"no_{name}")
    if columns or sheet or tier or decimal or header is not None:
        if sentences or layout not in (None, "table"):
            raise click.UsageError(
                "options that name columns or sheets are for a table, given with -i"
            )
        layout = "table"
    file = None if sentences else table_options.open_file(input_path or "-", encoding)
    layout = _layout(file, layout) if file else "sentences"
    if options["end"] and (layout == "table" or options["marks"] or options["unit"] == "row"):
        raise click.UsageError("--end adds rows, so it is for plain text read word by word")

    if trees:
        options["trees"] = read_treebank(trees, Reading(encoding), threads)

    def reader() -> IncrementalParser:
        grammar = grammar_source.load()
        return IncrementalParser(
            grammar, threads, client=client, prune=prune, tree_prune=tree_prune, heads=heads
        )

    if file and layout == "table":
        named = [*columns.get("text", ()), *columns.get("regions", ())]
        table = table_options.read_table(file, sheet, header, named, decimal, tier)
        annotation = reader().annotate_table(table, prefix=prefix, **columns, **options)
        notes = _write_table(annotation, output, plot)
    else:
        numbered: Iterator[tuple[int, str]]
        if file and layout == "prose":
            numbered = file.paragraphs()
        elif file:
            numbered = enumerate(chain.from_iterable(common.unless_empty(file.line_batches())), 1)
        else:
            numbered = enumerate(common.input_lines(sentences, input_path, encoding), 1)
        texts = _Texts(numbered, layout)
        size = _ROWS_AT_ONCE * (_FOR_A_CLUSTER if client else 1)
        parts = texts.blamed(reader().stream(texts, size=size, **options), file)
        has_regions = options["marks"] and options["unit"] in (None, "row")
        title = "region" if has_regions else options["unit"] or "word"
        notes = _write_text(parts, title, prefix, output, plot)
    measure_display.report(notes)


def _column_options(options: dict[str, Any], each_row: bool) -> dict[str, Any]:
    """Remove from ``options`` those that name a table's columns, and return the ones given."""
    taken = {name: options.pop(name) for name in _COLUMN_OPTIONS}
    columns = {name: value for name, value in taken.items() if value not in (None, (), False)}
    if "by" in columns and (each_row or "context" in columns):
        raise click.UsageError("--by goes with neither --each-row nor --context")
    return {**columns, "by": None} if each_row else columns


def _layout(file: StimulusFile, given: str | None) -> str:
    if file.is_workbook and given not in (None, "table"):
        raise click.UsageError("a workbook is a table, and has no other --layout")
    layout = given or file.layout()
    if layout == "words" and not given:
        # Such a file may as well be a list of single words.
        common.note("reading each line as a sentence; for running words, use --layout words")
        return "sentences"
    if layout == "prose" and not given:
        common.note("reading wrapped prose by paragraphs; --layout sentences reads each line alone")
    return layout


class _Texts:
    """The texts in some numbered lines. It remembers the latest text's line, for error messages."""

    def __init__(self, lines: Iterable[tuple[int, str]], layout: str) -> None:
        self._lines, self._has_a_word_a_line = lines, layout == "words"
        self._latest: int | None = None

    def __iter__(self) -> Iterator[str]:
        if not self._has_a_word_a_line:
            for number, line in self._lines:
                self._latest = number
                yield line
            return
        for is_filled, block in groupby(self._lines, key=lambda pair: bool(pair[1].strip())):
            if is_filled:
                numbers, words = zip(*block, strict=True)
                self._latest = numbers[0]
                yield " ".join(words)

    def blamed(self, parts: Iterator[Part], file: StimulusFile | None) -> Iterator[Part]:
        """Pass the parts through, and add the file and line to an error about the latest text.

        Those are the errors that have a remedy, except that a limit is met after more was read.
        """
        try:
            yield from parts
        except LimitError:
            raise
        except InputError as error:
            raise error.at(file.name, self._latest) if file and error.remedy else error from None


def _write_text(
    parts: Iterator[Part], title: str, prefix: str, output: str, plot: str | None
) -> Notes:
    """Write a row for each word, token, region or line of plain text, which ``title`` names."""
    parts = measure_display.with_progress(parts)
    first, notes = next(parts)
    if common.on_terminal(output):
        for part in parts:
            for name, values in part.columns.items():
                first[name] += values
    else:
        with common.table_output([prefix + name for name in first], output) as write:
            for columns in chain([first], (part.columns for part in parts)):
                write(zip(*columns.values(), strict=True))
    # With a row for each line there is no column `word`, and `text` holds the line itself.
    shown = first.get("word", first["text"])
    numbers = first.get("sentence", first["text"] if "word" in first else [0] * len(shown))
    if common.on_terminal(output):
        measure_display.show({title: shown}, numbers, first)
    if plot:
        measure_display.draw(plot, {**first, "word": shown, "sentence": numbers}, "sentence")
    return notes


def _write_table(annotation: Annotation[StimulusTable], output: str, plot: str | None) -> Notes:
    """Write the user's table with the measures added."""
    for guess in annotation.notes.guesses:
        common.note(guess.describe(command_line=True))
    table_options.note_doubts(annotation.notes.doubts)
    if not common.on_terminal(output):
        annotation.write(output)
        if (dialect := annotation.table.dialect_for(output)) and dialect.decimal == ",":
            common.note("numbers have a decimal comma; --decimal . changes that")
    if plot or common.on_terminal(output):
        labels, texts, measures = annotation.stacked()
        if common.on_terminal(output):
            measure_display.show(labels, texts, measures)
        if plot:
            shown = list(labels.values())[-1]
            measure_display.draw(plot, {**measures, "word": shown, "group": texts}, "group")
    return annotation.notes
