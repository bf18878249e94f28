"""From the measures of words to those of regions: a user's rows, or the parts of each."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise, repeat
from typing import NamedTuple

from pcfgrs._base.running import chunks
from pcfgrs.incremental.combining import Columns, Last, Span
from pcfgrs.incremental.options import Spillover
from pcfgrs.incremental.words import Stretch, WordMeasurer

_WORDS_IN_A_LINE = 15


class Passage(NamedTuple):
    """The stimuli of a table, and how they are read."""

    rows: Sequence[Sequence[str]]
    """For each row, the text of each of its regions."""
    texts: Sequence[Sequence[int]]
    """For each text, its rows in reading order."""
    contexts: Sequence[str] | None = None
    """For each row, words that are read before it and get no measures."""
    region_names: Sequence[str] | None = None
    """The names of every row's regions. Without them, regions are numbered through their text."""
    after_pauses: Collection[int] = ()
    """The rows that begin a sentence, whatever the words before them are."""


class Measured(NamedTuple):
    """The columns to add to a table."""

    source: list[int]
    """For each row of the columns, the user's row that it belongs to."""
    columns: Columns


class _Region(NamedTuple):
    row: int
    text: int
    label: int | str
    shown: str
    start: int
    """The position of its first word, among the words of all the texts."""
    stop: int
    begins_text: bool


def each_row(count: int) -> list[list[int]]:
    """The texts of a table whose rows are each read by themselves."""
    return [[row] for row in range(count)]


def measure_passage(measurer: WordMeasurer, passage: Passage) -> Measured:
    """The measures of each region, or of each of its words or tokens, in the order of the table."""
    options = measurer.options
    regions, stretches = _regions(measurer, passage)
    words = measurer.table(stretches)
    sizes = (
        one.sizes if one.sizes and options.unit == "token" else repeat(1, len(one.words))
        for one in stretches
    )
    # Where the rows of each displayed word begin in `words`, which may have one for each token.
    edges = [0, *accumulate(chain.from_iterable(sizes))]
    owners: list[_Region] = []
    spans: list[Span] = []
    for region in regions:
        start, stop = edges[region.start], edges[region.stop]
        if options.unit == "row" or start == stop:
            spans.append(Span(slice(start, stop), region.begins_text))
        else:
            spans += (Span(slice(at, at + 1), False) for at in range(start, stop))
        owners += [region] * (len(spans) - len(owners))

    columns: Columns = {
        name: combining.regions(name, words, spans, measurer.at_start.get(name))
        for name, _, combining, *_ in options.columns
    }
    places = words["position"]
    columns["sentence_starts"] = [places[span.words].count(1) for span in spans]
    columns["region"] = [region.label for region in owners]
    columns["region_text"] = [region.shown for region in owners]
    if options.unit != "row":
        columns[options.unit] = ["".join(words["word"][span.words]) for span in spans]
        # An empty region has the position of the word before it.
        columns["position"] = Last().regions("position", words, spans, 0)
    Spillover(options).add(columns, [region.text for region in owners])

    order = sorted(range(len(owners)), key=lambda at: owners[at].row)
    names = options.added(has_regions=bool(options.marks or passage.region_names))
    in_order = {name: [columns[name][at] for at in order] for name in names}
    return Measured([owners[at].row for at in order], in_order)


def measure_strings(
    measurer: WordMeasurer, strings: Iterable[str], size: int | None
) -> Iterator[Columns]:
    """A row for each whole string or marked region, in parts of about ``size`` words.

    There is at least one part, and only one without a ``size``.
    """
    rows = map(measurer.regions, strings)
    parts = iter([list(rows)]) if size is None else chunks(rows, max(size // _WORDS_IN_A_LINE, 1))
    done = 0
    for some in chain([next(parts, [])], parts):
        source, columns = measure_passage(measurer, Passage(some, each_row(len(some))))
        if measurer.options.unit == "row" and not measurer.options.marks:
            yield {"text": [whole for (whole,) in some], **columns}
        else:
            renamed = {"region_text": "word", "token": "word"}
            columns = {renamed.get(name, name): values for name, values in columns.items()}
            yield {**columns, "text": [done + row for row in source]}
        done += len(some)
    measurer.finish()


def _regions(measurer: WordMeasurer, passage: Passage) -> tuple[list[_Region], list[Stretch]]:
    """The regions and the sentences of a table, in reading order."""
    regions: list[_Region] = []
    stretches: list[Stretch] = []
    earlier_words = 0
    for text, rows in enumerate(passage.texts):
        words: list[str] = []
        earlier_regions = len(regions)
        sentence_edges = [0]
        for row in rows:
            if row in passage.after_pauses:
                sentence_edges.append(len(words))
            if passage.contexts:
                words += measurer.tokenizer.words(passage.contexts[row])
            for at, shown in enumerate(passage.rows[row]):
                names, number = passage.region_names, len(regions) - earlier_regions + 1
                start, begins_text = earlier_words + len(words), not words
                words += measurer.tokenizer.words(shown)
                label, stop = names[at] if names else number, earlier_words + len(words)
                regions.append(_Region(row, text, label, shown, start, stop, begins_text))
        for start, stop in pairwise([*sentence_edges, len(words)]):
            stretches += measurer.stretches(text, words[start:stop])
        earlier_words += len(words)
    return regions, stretches
