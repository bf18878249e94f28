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
@click.option("--add", metavar="NAMES", multiple=True, help="More measures; see below.")
@click.option("--no-entropy", is_flag=True, help="Leave out the entropy columns, which is faster.")
@click.option("--no-punctuation", is_flag=True, help="Leave punctuation's share out of each row.")
@click.option("--conveyed", is_flag=True, help="Add the entropy at the start minus that now.")
@click.option("--ratio", is_flag=True, help="Add the odds of the best analysis to the next best.")
@click.option(
    "--lags",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Add the measures of the N rows before, for spillover.",
)
@click.option(
    "--prune",
    type=click.FloatRange(0, 0.5),
    metavar="P",
    help="For large corpora: drop whatever holds less than this share of the prefix. 1e-9 is "
    "several times faster, and as a rule within 0.001 bits. By default the measures are exact.",
)
@click.option(
    "--tree-prune",
    type=click.FloatRange(0, 0.5),
    metavar="P",
    help="How much a latent grammar prunes in finding the best tree, for columns such as tag: "
    "less for a smaller P, and nothing for 0.",
)
@click.option(
    "--trees",
    type=common.INPUT,
    metavar="TREEBANK",
    multiple=True,
    help="Your own trees of the text, in its order, for columns such as integration_cost. If --add "
    "names no such column, all are added.",
)
@click.option(
    "--heads",
    type=common.INPUT,
    metavar="FILE",
    help="Head rules for the measures of memory, if the labels are not Penn's.",
)
@click.option(
    "--text",
    metavar="COLUMN",
    multiple=True,
    help="A table's column of words, regions or sentences. Several each get their own measures.",
)
@click.option(
    "--regions",
    metavar="COLUMNS",
    multiple=True,
    help="The columns that each row's text runs across. A row comes back for each.",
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
    help="Read rows that agree in these columns as one text, such as item,condition.",
)
@click.option("--each-row", is_flag=True, help="Read each row of a table by itself.")
@click.option("--context", metavar="COLUMN", help="The words that come before each row's text.")
@click.option("--order", metavar="COLUMN", help="Numbers that give the rows' reading order.")
@click.option("--missing", metavar="CELL", help="What stands for no text in a table, such as NA.")
@click.option(
    "--pause",
    type=click.FloatRange(min=0, min_open=True),
    metavar="TIME",
    help="Among time-aligned words, a silence this long ends a sentence. It is in the table's "
    "unit, which for a TextGrid is seconds.",
)
@click.option("--onset", metavar="COLUMN", help="When each word begins. [default: by name]")
@click.option("--offset", metavar="COLUMN", help="When each word ends. [default: by name]")
@click.option("--tier", metavar="NAME", help="A TextGrid's tier of words. [default: by name]")
@click.option("--marks", metavar="MARKS", help="What stands between regions, such as '|'.")
@click.option(
    "--plain", is_flag=True, help="Read _ between words as a space, and drop tags such as <eos>."
)
@table_options.sheet_option
@table_options.header_option
@click.option("--prefix", default="", metavar="TEXT", help="Put this before added columns' names.")
@click.option(
    "--decimal",
    type=click.Choice([".", ","]),
    help="The decimal mark of a table that comes back in its own format. [default: the table's]",
)
@click.option(
    "--layout",
    type=click.Choice(["table", "sentences", "words", "prose"]),
    help="The input is a table with a header, a text on each line, a word on each line with "
    "blank lines between texts, or wrapped prose. [default: by the file's name and first lines]",
)
@click.option(
    "--unit",
    type=click.Choice(UNITS),
    help="What gets a row of output. [default: row for a table or with --marks, else word]",
)
@click.option("--no-split", is_flag=True, help="Do not start afresh after the end of a sentence.")
@click.option("--end", is_flag=True, help="Add a row for the end of each sentence.")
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
    """Surprisal, entropy and more, word by word, in bits.

    A table (CSV, TSV or a workbook) comes back with all its rows and columns, and the measures.
    A TextGrid gives a row for each word, with its onset and offset.

    \b
      pcfgrs surprisal "The horse raced past the barn fell."
      pcfgrs surprisal -i items.xlsx --text region --by item,condition --add all -o measures.csv
      pcfgrs surprisal -i chapter.TextGrid --pause 0.4 -o measures.csv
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
