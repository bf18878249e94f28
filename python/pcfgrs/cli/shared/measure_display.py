"""Showing word-by-word measures to a person: progress, a table with bars, a picture, and notes."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import click

from pcfgrs._base.running import progress_bar
from pcfgrs.cli.shared.bars import bar_table
from pcfgrs.cli.shared.common import note
from pcfgrs.errors import LimitError
from pcfgrs.incremental import Notes, Part

_WORDS_LISTED = 20

Columns = dict[str, list[Any]]


def with_progress(parts: Iterable[Part]) -> Iterator[Part]:
    """The parts of a table, with a count of its tokens on a terminal."""
    with progress_bar(None, "tokens") as report:
        for part in parts:
            if report:
                report(part.notes.tokens)
            yield part


def show(labels: Columns, texts: Sequence[object], measures: Columns) -> None:
    """Print the measures, with a blank line between texts.

    The last column of ``labels`` holds the words, and ``texts`` says which text each row is in.
    """
    *others, (title, shown) = labels.items()
    flagged = zip(shown, measures["unknown"], strict=True)
    starred = [" ".join(text.split()) + " *" * is_unknown for text, is_unknown in flagged]
    width = shutil.get_terminal_size().columns
    header, *lines = bar_table({**dict(others), title: starred}, measures, width)
    blocks = groupby(zip(texts, lines, strict=True), key=lambda pair: pair[0])
    gap = "\n\n" if len(set(texts)) < len(texts) else "\n"
    click.secho(header, bold=True)
    click.echo(gap.join("\n".join(line for _, line in block) for _, block in blocks))


def draw(path: str, columns: Columns, by: str) -> None:
    """Draw as many of the first rows as fit, with a panel for each value of the column ``by``."""
    from pcfgrs.plot.measures import first_panels, words

    count = first_panels(columns[by])
    if count < len(columns[by]):
        note(f"drawing only the first {count} rows; pcfgrs.plot can draw others")
    words({name: values[:count] for name, values in columns.items()}, by=by, path=path)


def report(notes: Notes) -> None:
    """Print the notes from measuring. Fail if a sentence was over the limit."""
    sys.stdout.flush()
    if notes.transcript:
        note(notes.transcript.describe(command_line=True))
    if notes.prune:
        note(f"the chart is pruned at {notes.prune:g}, so the measures are close but not exact")
    if notes.tree_prune:
        note(
            "columns such as tag and depth come from the best tree, whose search prunes phrases "
            f"that seem less likely than {notes.tree_prune:g}; --tree-prune 0 keeps all"
        )
    if notes.unknown:
        listed = " ".join(word for word, _ in notes.unknown.most_common(_WORDS_LISTED))
        more = len(notes.unknown) - _WORDS_LISTED
        note(f"not in the lexicon: {listed}" + (f" and {more:,} more" if more > 0 else ""))
    if message := notes.about_unknown_words():
        note(f"{message}; use another grammar with -g (pcfgrs induce makes one from a treebank)")
    for message in filter(None, [notes.about_trees(), notes.about_ratios()]):
        note(message)
    if notes.too_long:
        starts = "; ".join(f"{words} ..." for words in notes.too_long[:_WORDS_LISTED])
        raise LimitError(
            f"over the limit on sentence length or memory, and so left as NaN: {starts}"
        )
