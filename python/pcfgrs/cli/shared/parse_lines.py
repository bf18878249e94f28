"""The loop of the parsing commands: one answer for each line, as the lines arrive."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from pcfgrs._base.files import STANDARD_STREAM, display_name, write_text
from pcfgrs._base.running import chunks
from pcfgrs.cli.shared.common import INPUT, input_batches, note
from pcfgrs.cli.shared.running_text import checking_lines
from pcfgrs.conllu import Unparsed, begins_conllu, read_unparsed
from pcfgrs.errors import InputError, LimitError, NoParseError
from pcfgrs.formats.tables import table_writer
from pcfgrs.parser.books import parse_running_text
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
    "--tagged",
    is_flag=True,
    help="The input is written word/TAG, and the trees must keep those tags.",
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
        note(f"pruning phrases that seem less likely than {parser.prune:g}; --prune 0 keeps all")


def write_prose_as_conllu(
    parser: Parser, sources: Sequence[str], output: str, **options: Any
) -> None:
    """Write the sentences of running text into one file, and exit with 1 if one was too long."""
    if output.endswith(("/", os.sep)) or os.path.isdir(output):
        raise click.UsageError(f"{output} is a folder, and CoNLL-U is written into one file")
    context = click.get_current_context()
    files = [INPUT.convert(name, None, context) for name in sources or [STANDARD_STREAM]]
    is_over_limit = False
    with write_text(output, own=[".conllu"]) as out:
        for number, found in enumerate(parse_running_text(parser, files, warn=False, **options), 1):
            sentence = Unparsed.from_text(parser, found.text, found.tokens)
            out.write(sentence.to_conllu(found.parse, number))
            if found.problem:
                note(f"{found.file}, line {found.line}: {found.problem}")
                is_over_limit |= isinstance(found.problem, LimitError)
    if is_over_limit:
        sys.exit(1)


class _Input(NamedTuple):
    """One sentence of a command's input, or a blank line."""

    number: int
    """Its place among the others, from 0."""
    line: int
    sentence: Sentence
    """What the parser is given; empty for a blank line."""
    unparsed: Unparsed | None = None


@dataclass
class LineParser:
    """Parses a command's input line by line, or in CoNLL-U by sentences, and reports each failure.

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
                        given.number,
                        rank,
                        parse.logprob,
                        parse.share,
                        tree_text(parse.tree, False, features),
                    )
                    for given, found in batch
                    if isinstance(found, list)
                    for rank, parse in enumerate(found, 1)
                )
        self._finish()

    def write_conllu(self, call: str, output: str) -> None:
        """Write the dependency tree that a ``call`` finds for each sentence."""
        numbers = count(1)
        with write_text(output, own=[".conllu"]) as out:
            for batch in self._outcomes(call):
                for given, outcome in batch:
                    if given.sentence and (sentence := self._unparsed(given)).tokens:
                        found = outcome if isinstance(outcome, Parse | Tree) else None
                        out.write(sentence.to_conllu(found, next(numbers)))
                out.flush()
        self._finish()

    @property
    def _source(self) -> str | None:
        return None if self.sentences else display_name(self.input_path or STANDARD_STREAM)

    def _inputs(self) -> Iterator[list[_Input]]:
        source, numbers = self._source, count()
        arriving = input_batches(self.sentences, self.input_path, self.encoding)
        if (first := next(arriving, None)) is None:
            return
        arriving = chain([first], arriving)
        if source and begins_conllu(self.parser, first, source):
            if self.tagged:
                raise click.UsageError("--tagged reads word/TAG, and this input is CoNLL-U")
            for found in read_unparsed(arriving, source):
                yield [_Input(next(numbers), one.line, one.tokens, one) for one in found]
            return
        if not self.tagged:
            arriving = checking_lines(arriving, self.parser, source, self.as_is)
        for lines in arriving:
            numbered = zip((line.strip() and line for line in lines), numbers, strict=False)
            yield [
                _Input(at, at + 1, _pairs(line, source, at + 1) if self.tagged and line else line)
                for line, at in numbered
            ]

    def _unparsed(self, given: _Input) -> Unparsed:
        if isinstance(given.sentence, str):
            return Unparsed.from_text(self.parser, given.sentence)
        return given.unparsed or Unparsed([pair[0] for pair in given.sentence])

    def _finish(self) -> None:
        if self.over_limit:
            sys.exit(1)

    def _outcomes(self, call: str, k: int = 1) -> Iterator[list[tuple[_Input, Any]]]:
        """Batches of (input, outcome).

        An outcome is the result, the error, or None for a blank line.
        """
        if call not in ("logprob", "count"):
            note_pruning(self.parser)
        size = min(max(_TREES_A_BATCH // k, 2), _MOST_LINES_A_BATCH)
        # The batches that are in the parser.
        pending: deque[list[_Input]] = deque()

        def batches() -> Iterator[list[Sentence]]:
            for part in (part for inputs in self._inputs() for part in chunks(inputs, size)):
                pending.append(part)
                yield [given.sentence for given in part if given.sentence]

        results = self.parser.stream(batches(), call, k=k, threads=self.threads, client=self.client)
        for found in map(iter, results):
            batch = [
                (given, next(found) if given.sentence else None) for given in pending.popleft()
            ]
            for given, outcome in batch:
                if isinstance(outcome, NoParseError | LimitError):
                    place = f"{self._source}, line" if self._source else "sentence"
                    note(f"{place} {given.line}: {outcome.describe(command_line=True)}")
                    self.over_limit |= isinstance(outcome, LimitError)
            yield batch


def _pairs(line: str, source: str | None, number: int) -> list[tuple[str, str]]:
    from pcfgrs.formats.joined_tags import read_marked

    try:
        return [(word, tag) for word, tag in read_marked(line, "/", number)]
    except InputError as error:
        raise error.at(source, number) from None
