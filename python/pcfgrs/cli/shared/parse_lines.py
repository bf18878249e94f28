"""The loop of the parsing commands: one answer for each line, as the lines arrive."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from pcfgrs._base.files import STANDARD_STREAM, display_name, write_text
from pcfgrs._base.running import chunks
from pcfgrs.cli.shared.common import input_batches, note
from pcfgrs.cli.shared.running_text import checking_lines
from pcfgrs.errors import InputError, LimitError, NoParseError
from pcfgrs.formats.tables import table_writer
from pcfgrs.parser.parser import Parser
from pcfgrs.parser.results import Parse
from pcfgrs.text.prepared import Sentence
from pcfgrs.tree.tree import Tree

if TYPE_CHECKING:
    from distributed import Client

FAILED = "(())"

# Lists of k trees are held for a whole batch, so a batch has about this many trees.
_TREES_A_BATCH = 100_000
# This many sentences fill the parser's SIMD lanes, and still spread well over a cluster's workers.
_MOST_LINES_A_BATCH = 2048

tagged_option = click.option(
    "--tagged", is_flag=True, help="Tokens are written word/TAG; keep those tags."
)
logprob_option = click.option(
    "--logprob", is_flag=True, help="Add the tree's natural log probability, after a tab."
)
draw_option = click.option("--draw", is_flag=True, help="Draw each tree over several lines.")


@dataclass(frozen=True)
class Answer:
    """What to compute for a sentence, and how to write it."""

    call: str
    """The method of the parser, as `Parser.stream` names it."""
    text: Callable[[Any], str]
    no_parse: str = FAILED
    over_limit: str = FAILED


def best_trees(logprob: bool, draw: bool, features: bool = False) -> Answer:
    """The answer that is each sentence's best tree."""

    def text(best: Parse) -> str:
        return tree_text(best.tree, draw, features) + (f"\t{best.logprob!r}" if logprob else "")

    failed = (f"{FAILED}\t-inf", f"{FAILED}\tnan") if logprob else ()
    return Answer("parse", text, *failed)


def tree_text(tree: Tree, draw: bool, features: bool) -> str:
    """A tree on one line, or drawn with a blank line after it."""
    tree = tree.with_features() if features else tree
    return f"{tree.to_text()}\n" if draw else str(tree)


def note_pruning(parser: Parser) -> None:
    """Say that the search for trees is pruned, if it is."""
    if parser.prune:
        note(f"pruning at posterior {parser.prune:g}; --prune 0 prunes nothing")


@dataclass
class LineParser:
    """Parses a command's input line by line, and reports each failure.

    The command exits with status 1 if some sentence was over a limit.
    """

    parser: Parser
    sentences: Sequence[str]
    input_path: str | None
    encoding: str | None
    tagged: bool
    threads: int | None
    client: Client | None
    as_is: bool
    over_limit: bool = False

    def write_lines(self, answer: Answer, output: str) -> None:
        """Write a line for each input line: its answer, a failure's mark, or a blank."""

        def line(outcome: Any) -> str:
            if isinstance(outcome, NoParseError | LimitError):
                return answer.over_limit if isinstance(outcome, LimitError) else answer.no_parse
            return "" if outcome is None else answer.text(outcome)

        with write_text(output) as out:
            for batch in self._outcomes(answer.call):
                out.writelines(f"{line(outcome)}\n" for _, outcome in batch)
                out.flush()
        self._finish()

    def write_kbest(self, k: int, output: str, features: bool) -> None:
        """Write a table with a row for each of the ``k`` best trees of each line."""
        with table_writer(output, ["sentence", "rank", "logprob", "share", "tree"]) as write:
            for batch in self._outcomes("kbest", k):
                write(
                    (
                        number,
                        rank,
                        parse.logprob,
                        parse.share,
                        tree_text(parse.tree, False, features),
                    )
                    for number, found in batch
                    if isinstance(found, list)
                    for rank, parse in enumerate(found, 1)
                )
        self._finish()

    def _finish(self) -> None:
        if self.over_limit:
            sys.exit(1)

    def _outcomes(self, call: str, k: int = 1) -> Iterator[list[tuple[int, Any]]]:
        """Batches of (line number from 0, outcome).

        An outcome is the result, the error, or None for a blank line.
        """
        if call not in ("logprob", "count"):
            note_pruning(self.parser)
        source = None if self.sentences else display_name(self.input_path or STANDARD_STREAM)
        size = min(max(_TREES_A_BATCH // k, 2), _MOST_LINES_A_BATCH)
        # For each batch that is in the parser, its line numbers and whether each line has text.
        pending: deque[list[tuple[int, bool]]] = deque()

        def batches(arriving: Iterable[list[str]]) -> Iterator[list[Sentence]]:
            read = 0
            for part in (part for lines in arriving for part in chunks(lines, size)):
                lines = [(number, line.strip() and line) for number, line in enumerate(part, read)]
                read += len(lines)
                pending.append([(number, bool(line)) for number, line in lines])
                yield [
                    _pairs(line, source, number + 1) if self.tagged else line
                    for number, line in lines
                    if line
                ]

        arriving = input_batches(self.sentences, self.input_path, self.encoding)
        if not self.tagged:
            arriving = checking_lines(arriving, self.parser, source, self.as_is)
        sentences = batches(arriving)
        results = self.parser.stream(sentences, call, k=k, threads=self.threads, client=self.client)
        for found in map(iter, results):
            batch = [(at, next(found) if filled else None) for at, filled in pending.popleft()]
            for number, outcome in batch:
                if isinstance(outcome, NoParseError | LimitError):
                    place = f"{source}, line" if source else "sentence"
                    note(f"{place} {number + 1}: {outcome.describe(command_line=True)}")
                    self.over_limit |= isinstance(outcome, LimitError)
            yield batch


def _pairs(line: str, source: str | None, number: int) -> list[tuple[str, str]]:
    from pcfgrs.formats.joined_tags import read_marked

    try:
        return [(word, tag) for word, tag in read_marked(line, "/", number)]
    except InputError as error:
        raise error.at(source, number) from None
