"""The work of ``pcfgrs tagger tag``: lines in, answers out, a batch at a time."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import TypeVar

import click

from pcfgrs._base.files import display_name, write_text
from pcfgrs._base.running import chunks, progress_bar
from pcfgrs.cli.shared.common import on_terminal, write_table
from pcfgrs.formats.events import Context
from pcfgrs.formats.tagged import TOKEN_A_LINE
from pcfgrs.maxent import MaxEnt, read_contexts
from pcfgrs.tagger import Tagger, read_untagged, tagged_text, tags_fit
from pcfgrs.tagger.lines import LINES_A_BATCH

T = TypeVar("T")

ARGUMENTS = "the arguments"
"""The source of sentences that come from no file."""


@dataclass(frozen=True)
class Request:
    """The input, the output and the options that taggers and classifiers share."""

    arrivals: Iterator[list[str]]
    """The lines of input, in the portions in which they arrive."""
    source: str
    output: str
    kbest: int | None
    threads: int | None

    @property
    def size(self) -> int:
        """The most lines to answer at once, which bounds the memory of their answers."""
        return LINES_A_BATCH // (self.kbest or 1) + 1

    def lines(self) -> Iterator[list[str]]:
        """The portions of the input, with a progress bar."""
        done = 0
        with progress_bar(None, "lines", "tagging") as progress:
            for lines in self.arrivals:
                yield lines
                done += len(lines)
                # A bar would break up results that go to the same terminal.
                if progress and not on_terminal(self.output):
                    progress(done)

    def write(self, batches: Iterable[Iterable[str]]) -> None:
        """Write each batch of lines as soon as it is ready."""
        with write_text(self.output) as out:
            for lines in batches:
                out.writelines(f"{line}\n" for line in lines)
                out.flush()


def tag_text(
    tagger: Tagger, request: Request, format: str | None, to: str | None, beam: int | None
) -> None:
    """Tag or segment the input."""
    if request.kbest and to == "columns":
        raise click.UsageError("-k writes a table with a sentence in each row, not columns")
    columns, threads = tagger.templates.columns, request.threads
    default = "text" if columns == 1 else "columns"
    # A sentence that was typed as an argument is text, whatever it looks like.
    format = format or (default if request.source == ARGUMENTS else None)
    batches = read_untagged(request.lines(), format, columns=columns, size=request.size)
    format = format or default
    if to is None and tagger.segments and format == "text":
        to = "words"
    elif to is None:
        needs_columns = format in TOKEN_A_LINE or not tags_fit(tagger.tags)
        to = "columns" if needs_columns and not request.kbest else "slash"

    is_over_limit = False

    def filled(results: Iterable[list[T] | None]) -> Iterator[list[T]]:
        """The results, with a blank for a sentence past a limit, of which the tagger has warned."""
        nonlocal is_over_limit
        for result in results:
            is_over_limit |= result is None
            yield result or []

    if k := request.kbest:
        found = (
            best for some in batches for best in tagger.kbest_many(some, k, threads, beam=beam)
        )
        rows = (
            (number, rank, it.prob, it.logprob, tagged_text(it.tagged, to, check=False))
            for number, best in enumerate(filled(found))
            for rank, it in enumerate(best, 1)
        )
        write_table(["sentence", "rank", "prob", "logprob", "tagged"], rows, request.output)
    elif to == "words":
        words = (tagger.segment_many(map(str, some), threads, beam=beam) for some in batches)
        request.write(map(" ".join, filled(some)) for some in words)
    else:
        tagged = (tagger.tag_many(some, threads, beam=beam) for some in batches)
        request.write((tagged_text(it, to) for it in filled(some)) for some in tagged)
    if is_over_limit:
        sys.exit(1)


def classify(
    model: MaxEnt, request: Request, values: str | None, labelled: bool | None, outcome: str | None
) -> None:
    """Write the outcome of each line of predicates; a blank line stays blank."""
    # Each batch of lines gives one of contexts, so no answer waits for input that is still to come.
    parts, same = tee(some for lines in request.lines() for some in chunks(lines, request.size))
    lines, file = chain.from_iterable(same), display_name(request.source)
    contexts = read_contexts(model, lines, values, labelled=labelled, outcome=outcome, file=file)
    batches = (list(islice(contexts, len(part))) for part in parts)
    if k := request.kbest:
        found = (row for some in batches for row in _ranked(model, some, k, request.threads))
        rows = (
            (number, rank, *pair)
            for number, best in enumerate(found)
            for rank, pair in enumerate(best, 1)
        )
        write_table(["event", "rank", "prob", "outcome"], rows, request.output)
    else:
        answers = (_ranked(model, some, 1, request.threads) for some in batches)
        request.write((str(best[0][1]) if best else "" for best in some) for some in answers)


def _ranked(
    model: MaxEnt, contexts: Sequence[Context | None], k: int, threads: int | None
) -> Iterator[list[tuple[float, str | int]]]:
    table = model.probabilities_many([context or () for context in contexts], threads)
    orders, outcomes = (-table).argsort(axis=1, kind="stable")[:, :k].tolist(), model.outcomes
    for context, row, order in zip(contexts, table, orders, strict=True):
        yield [] if context is None else [(float(row[at]), outcomes[at]) for at in order]
