"""The work of ``pcfgrs tagger tag``: lines in, answers out, a batch at a time."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import click

from pcfgrs._base.files import display_name, write_text
from pcfgrs._base.running import chunks, progress_bar
from pcfgrs._base.strings import ascii_split
from pcfgrs.cli.shared.common import on_terminal, write_table
from pcfgrs.errors import InputError
from pcfgrs.formats.columns import read_columns
from pcfgrs.formats.events import Context, read_context
from pcfgrs.formats.joined_tags import (
    Token,
    gathered,
    read_marked,
    runs_across_lines,
    without_dividers,
)
from pcfgrs.formats.kinds import TABLE, TAG_MARKS, TEXT, recognize
from pcfgrs.formats.tagged import (
    TOKEN_A_LINE,
    read_batches,
    read_conllu,
)
from pcfgrs.maxent.classifier import MaxEnt
from pcfgrs.tagger.tagger import Tagged, Tagger, Untagged
from pcfgrs.text.spans import join_characters

T = TypeVar("T")

INPUT_FORMATS = ("text", "tokens", *TAG_MARKS, "columns", "conllu")
OUTPUT_FORMATS = (*TAG_MARKS, "columns")

ARGUMENTS = "the arguments"
"""The source of sentences that come from no file."""

_LINES_PER_BATCH = 10_000


@dataclass(frozen=True)
class Run:
    """The input, the output and the options that taggers and classifiers share."""

    arrivals: Iterator[list[str]]
    """The lines of input, in the portions in which they arrive."""
    source: str
    output: str
    kbest: int | None
    threads: int | None

    def batches(self, read: Callable[[str, int], T]) -> Iterator[list[T]]:
        """What ``read`` makes of each line and its number, a limited number of lines at a time."""
        size, done = _LINES_PER_BATCH // (self.kbest or 1) + 1, 0
        with progress_bar(None, "lines", "tagging") as progress:
            for lines in (some for arrived in self.arrivals for some in chunks(arrived, size)):
                yield [read(line, number) for number, line in enumerate(lines, done + 1)]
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
    tagger: Tagger, run: Run, format: str | None, to: str | None, beam: int | None
) -> None:
    """Tag or segment the input."""
    columns = tagger.templates.columns
    if format is None and columns == 1 and run.source != ARGUMENTS:
        run = _of_plain_text(run)
    format = format or ("text" if columns == 1 else "columns")
    if columns > 1 and format in ("text", "tokens", "conllu"):
        raise click.UsageError(f"this model reads {columns} columns, which plain words lack")
    if run.kbest and to == "columns":
        raise click.UsageError("-k writes a table with a sentence in each row, not columns")
    as_words = tagger.segments and format == "text" and to is None
    needs_columns = format in TOKEN_A_LINE or not all(_fits(tag, "/") for tag in tagger.tags)
    to = to or ("columns" if needs_columns and not run.kbest else "slash")

    def written(tagged: Tagged) -> str:
        if to == "columns":
            return "".join("\t".join(token) + "\n" for token in tagged)
        for word, *tags in () if run.kbest else tagged:
            if " " in word or not all(_fits(tag, TAG_MARKS[to]) for tag in tags):
                raise InputError(
                    f"{TAG_MARKS[to].join([word, *tags])!r} would not read back as one token "
                    "with its tag; give --output-format columns"
                )
        return " ".join(join_characters(tagged) if as_words else map(TAG_MARKS[to].join, tagged))

    is_over_limit = False

    def filled(results: Iterable[list[T] | None]) -> Iterator[list[T]]:
        """A sentence past a limit, of which the tagger has warned, keeps its place as a blank."""
        nonlocal is_over_limit
        for result in results:
            is_over_limit |= result is None
            yield result or []

    if k := run.kbest:
        batches = _sentences(run, format, columns)
        found = (b for some in batches for b in tagger.kbest_many(some, k, run.threads, beam=beam))
        rows = (
            (number, rank, tagging.prob, tagging.logprob, written(tagging.tagged))
            for number, best in enumerate(filled(found))
            for rank, tagging in enumerate(best, 1)
        )
        write_table(["sentence", "rank", "prob", "logprob", "tagged"], rows, run.output)
    elif as_words:
        texts = run.batches(lambda line, _: line)
        words = (tagger.segment_many(some, run.threads, beam=beam) for some in texts)
        run.write(map(" ".join, filled(some)) for some in words)
    else:
        batches = _sentences(run, format, columns)
        tagged = (tagger.tag_many(some, run.threads, beam=beam) for some in batches)
        run.write(map(written, filled(some)) for some in tagged)
    if is_over_limit:
        sys.exit(1)


def classify(
    model: MaxEnt, run: Run, values: str | None, labelled: bool | None, outcome: str | None
) -> None:
    """Write the outcome of each line of predicates; a blank line stays blank."""
    batches = _contexts(model, run, values, labelled, -1 if outcome == "last" else 0)
    if k := run.kbest:
        found = (row for some in batches for row in _ranked(model, some, k, run.threads))
        rows = (
            (number, rank, *pair)
            for number, best in enumerate(found)
            for rank, pair in enumerate(best, 1)
        )
        write_table(["event", "rank", "prob", "outcome"], rows, run.output)
    else:
        answers = (_ranked(model, some, 1, run.threads) for some in batches)
        run.write((str(best[0][1]) if best else "" for best in some) for some in answers)


def _of_plain_text(run: Run) -> Run:
    """The same run, unless its first lines are tagged text, trees or other data."""
    first = next(run.arrivals, [])
    kind = recognize("\n".join(first).encode(errors="replace"))
    if kind not in (TEXT, TABLE):
        raise InputError(f"this is {kind.noun}; name its --format, or give --format text")
    return replace(run, arrivals=chain([first], run.arrivals))


def _fits(tag: str, mark: str) -> bool:
    """Whether a reader will find this tag behind the last ``mark`` of its token."""
    return " " not in tag and mark not in tag[:-1]


def _sentences(run: Run, format: str, columns: int) -> Iterable[Sequence[Untagged]]:
    if format in TOKEN_A_LINE:
        return _in_columns(run, format, columns)
    if format in TAG_MARKS:
        return _with_marks(run, TAG_MARKS[format])
    return run.batches(lambda line, _: line if format == "text" else ascii_split(line))


def _with_marks(run: Run, mark: str) -> Iterator[Sequence[Untagged]]:
    first = next(run.arrivals, [])
    arrivals = (list(without_dividers(lines, mark)) for lines in chain([first], run.arrivals))
    is_gathered = runs_across_lines(first[:_LINES_PER_BATCH], mark)
    lines = (
        chunks(gathered(chain.from_iterable(arrivals)), _LINES_PER_BATCH)
        if is_gathered
        else arrivals
    )
    for batch in replace(run, arrivals=lines).batches(lambda line, at: read_marked(line, mark, at)):
        yield list(filter(None, batch)) if is_gathered else batch


def _in_columns(run: Run, format: str, columns: int) -> Iterator[Sequence[Untagged]]:
    def read(lines: list[str]) -> Iterable[list[Token]]:
        return read_columns(lines, columns) if format == "columns" else read_conllu(lines, None)

    for found in read_batches(chain.from_iterable(run.arrivals), format, read):
        yield from chunks(found, _LINES_PER_BATCH // (run.kbest or 1) + 1)


def _contexts(
    model: MaxEnt, run: Run, values: str | None, labelled: bool | None, place: int
) -> Iterator[list[Context | None]]:
    # An outcome is ignored like any unknown predicate, unless it is a predicate too.
    ambiguous = set(filter(model.has_predicate, map(str, model.outcomes)))
    file = display_name(run.source)

    def read(line: str, number: int) -> Context | None:
        fields = line.split()
        if fields and labelled is None and fields[place] in ambiguous:
            problem = f"{fields[place]!r} may be an outcome or a predicate"
            raise InputError(f"{problem}; say --labelled or --unlabelled", file, number)
        if not fields:
            return None
        if labelled:
            del fields[place]
        return read_context(fields, values, file, number)

    return run.batches(read)


def _ranked(
    model: MaxEnt, contexts: Sequence[Context | None], k: int, threads: int | None
) -> Iterator[list[tuple[float, str | int]]]:
    table = model.probabilities_many([context or () for context in contexts], threads)
    orders, outcomes = (-table).argsort(axis=1, kind="stable")[:, :k].tolist(), model.outcomes
    for context, row, order in zip(contexts, table, orders, strict=True):
        yield [] if context is None else [(float(row[at]), outcomes[at]) for at in order]
