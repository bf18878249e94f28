"""How a user's table is read: which columns hold the stimuli, and which rows make one text.

The command line and ``annotate`` both come here, with a file's table or with a DataFrame.
"""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pcfgrs._base.running import real_number
from pcfgrs.errors import InputError
from pcfgrs.formats.header import MISSING
from pcfgrs.formats.textgrids import is_silence, is_unknown_word
from pcfgrs.formats.user_tables import TEXT_COLUMNS, UserTable, plain_name
from pcfgrs.incremental.grouping import (
    continues,
    names_groups,
    names_places,
    names_sentences,
    sort_texts,
    texts_by,
    unspelt,
    worst_doubt,
)
from pcfgrs.incremental.regions import Passage, each_row
from pcfgrs.incremental.timing import LONGEST_UNMARKED, Timing
from pcfgrs.incremental.words import WordMeasurer
from pcfgrs.text.boundaries import looks_finished
from pcfgrs.text.transcripts import lacks_stops


class _Guess:
    def __repr__(self) -> str:
        return "GUESS"


GUESS: Any = _Guess()
"""The default of ``by``, for which None already means that each row is read by itself."""

_BLANK = re.compile(r"_{2,}")
_WHOLE_TEXTS = ("sentence", "stimulus")
_CONTEXT_COLUMNS = (*_WHOLE_TEXTS, "text", "context")


@dataclass(frozen=True)
class Choices:
    """What the user says about a table's columns; see ``IncrementalParser.annotate``."""

    text: Any = None
    by: Any = GUESS
    regions: Any = None
    separately: bool = False
    context: Hashable | None = None
    order: Hashable | None = None
    missing: str | None = None
    pause: float | None = None
    onset: Hashable | None = None
    offset: Hashable | None = None
    prefix: str = ""

    def __post_init__(self) -> None:
        if self.pause is not None and real_number("pause", self.pause, 0, math.inf) == 0:
            raise InputError("a pause must be longer than 0")
        if self.pause is not None and (self.context is not None or self.regions is not None):
            raise InputError("pauses lie between rows, so they go with neither context nor regions")
        if not isinstance(self.prefix, str):
            raise InputError(f"prefix must be a string, not {self.prefix!r}")
        if self.text is not None and self.regions is not None:
            raise InputError("the stimuli are in one place").with_remedy(
                "give text= or regions=, not both", "give --text or --regions, not both"
            )


class Design:
    """The stimuli of a table and their texts, once all the checks have passed.

    Attributes:
        passages: What is measured, under the prefix of its new columns: each column of text, or
            all the columns of regions as one.
        text_at: The positions of the columns of text or of regions.
        by_at: The positions of the columns that group the rows.
        context_at: The position of the column of contexts, if there is one.
    """

    def __init__(self, table: UserTable, choices: Choices, measurer: WordMeasurer) -> None:
        self._table, self._choices, self._measurer = table, choices, measurer
        self._notes, self._timing = measurer.notes, Timing(table, choices.onset, choices.offset)
        self.context_at = None if choices.context is None else table.require(choices.context)
        self.has_regions = choices.regions is not None
        self.text_at = self._text_columns()
        titles = [table.title(at) for at in self.text_at]
        prefixes = [choices.prefix]
        if len(titles) > 1 and not self.has_regions:
            prefixes = [f"{choices.prefix}{title}_" for title in titles]
        self._check_clashes(prefixes)

        stimuli = map(self._spoken, self._stimuli(self.text_at))
        columns = list(map(self._regions, stimuli))
        if self.has_regions:
            columns = [[[whole for (whole,) in row] for row in zip(*columns, strict=True)]]
        words = [[" ".join(filter(None, regions)) for regions in rows] for rows in columns]
        self.by_at: list[int] = []
        contexts = None if self.context_at is None else self._contexts(self.context_at)
        texts = self._texts(words) if contexts is None else each_row(len(table))
        self._check_separate(words, texts)
        names, after_pauses = titles if self.has_regions else None, self._pauses(words[0], texts)
        self.passages = {
            prefix: Passage(rows, texts, contexts, names, after_pauses)
            for prefix, rows in zip(prefixes, columns, strict=True)
        }

    def _text_columns(self) -> list[int]:
        table, choices = self._table, self._choices
        if self.has_regions:
            if self._measurer.options.marks:
                raise InputError("columns of regions cannot have marks between regions too")
            found = table.require_all(choices.regions)
        elif choices.text is None:
            found = [self._guess_text()]
        else:
            found = list(dict.fromkeys(table.require_all(choices.text)))
        if not found:
            raise InputError("name at least one column of text")
        if self.context_at in found:
            raise InputError(f"the column {choices.context!r} cannot be both text and its context")
        return found

    def _guess_text(self) -> int:
        """The first column that has a customary name for text.

        The guess is refused if that column may hold only a part of each stimulus.
        """
        table = self._table
        for name in (*TEXT_COLUMNS, "target"):
            if (at := table.find(name)) is None or at == self.context_at:
                continue
            # A column of such a name may hold only the numbers of words or sentences, or the names
            # of regions.
            cells = table.cells(at)
            if _are_numbers(cells) or (name == "region" and not any(map(looks_finished, cells))):
                continue
            if self.context_at is None:
                self._check_no_target(at)
            return at
        raise table.error("no column plainly holds the text").with_remedy(
            f"name its regions with regions=, or its one column with text=; {table.listing()}",
            f"name its regions with --regions, or its one column with --text; {table.listing()} "
            "(for plain text, use --layout sentences)",
        )

    def _check_no_target(self, at: int) -> None:
        """Refuse to guess if sentences are unfinished, and a column of targets may end them."""
        table = self._table
        if plain_name(table.names[at]) not in _WHOLE_TEXTS:
            return
        if (target := table.find("target")) is None:
            return
        for row, (cell, word) in enumerate(zip(table.cells(at), table.cells(target), strict=True)):
            is_open = _BLANK.search(cell) or (" " in cell and not looks_finished(cell))
            if is_open and word[:1].isalpha() and word.casefold() not in cell.casefold():
                raise self._may_be_context(at, f"may be the context of {table.title(target)}", row)

    def _may_be_context(self, at: int, problem: str, row: int) -> InputError:
        title = self._table.title(at)
        return self._table.error(f"{title} {problem}", row).with_remedy(
            f'give context="{title}" if it comes before the text, or name the text with text=',
            f"give --context {title} if it comes before the text, or name the text with --text",
        )

    def _check_clashes(self, prefixes: Sequence[str]) -> None:
        options = self._measurer.options
        added = options.added(has_regions=bool(self.has_regions or options.marks))
        names = [prefix + name for prefix in prefixes for name in added]
        if clashes := [name for name in names if name in self._table.names]:
            problem = f"the table already has a column named {', '.join(map(repr, clashes))}"
            remedy = "give the new columns a prefix, such as "
            raise self._table.error(problem).with_remedy(
                remedy + 'prefix="pcfg_"', remedy + "--prefix pcfg_"
            )
        if len(set(names)) < len(names):
            raise self._table.error("the columns of text need names that are less alike")

    def _stimuli(self, places: Sequence[int]) -> list[list[str]]:
        """The cells of some columns of text, with an empty one for each missing value."""
        table, missing = self._table, self._choices.missing
        lists_every_word = self._measurer.tokenizer.lists_every_word
        columns = [table.text(at) for at in places]
        # A column of regions may well be empty or hold only numbers, so it is not checked.
        for at, cells in zip(places, columns, strict=True) if not self.has_regions else ():
            title = table.title(at)
            if cells and at != self.context_at and all(v is None for v in table.values(at)):
                raise table.error(f"the column {title} has no text; {table.listing()}")
            self._notes.doubts += filter(None, [table.doubt_about(at)])
            truths = (row for row, cell in enumerate(cells) if cell in ("TRUE", "FALSE"))
            if (row := next(truths, None)) is not None and not "".join(cells).isupper():
                problem = f"{cells[row]} may be what a spreadsheet made of {cells[row].lower()!r}"
                self._notes.doubts.append(table.error(problem, row))
            are_numbers = len(cells) > 1 and all(cells) and _are_numbers(cells)
            if are_numbers and not all(map(lists_every_word, cells)):
                problem = f"the column {title} holds only numbers, which are read as words"
                self._notes.doubts.append(table.error(problem))
        if missing is not None:
            return [["" if cell == missing else cell for cell in cells] for cells in columns]
        # In a column of single words NA is a word. Among longer regions it may be a missing value.
        has_phrases = self.has_regions or any(" " in cell for cells in columns for cell in cells)
        for cells in columns if has_phrases and not table.quotes_words else ():
            for row, cell in enumerate(cells):
                if cell in MISSING and not lists_every_word(cell):
                    raise table.error(f"{cell} may be a word or a missing value", row).with_remedy(
                        f'give missing="{cell}" to read it as empty, or missing="" for a word',
                        f"give --missing '{cell}' to read it as empty, or --missing '' for a word",
                    )
        return columns

    def _spoken(self, cells: list[str]) -> list[str]:
        """The cells of a column of text. Among timed words, an aligner's labels are replaced."""
        if self._choices.missing == "" or not self._timing.has_words(cells):
            return cells
        distinct, replaced = sorted(set(cells)), dict[str, str]()
        if labels := list(filter(is_silence, distinct)):
            replaced |= dict.fromkeys(labels, "")
            guess = InputError(f"reading {', '.join(labels)} as silence")
            self._notes.guesses.append(
                guess.with_remedy('missing="" reads every cell', "--missing '' reads every cell")
            )
        for label in filter(is_unknown_word, distinct):
            if not self._measurer.tokenizer.lists(label):
                # Without its brackets it is one token, and like any other word the lexicon lacks.
                replaced[label] = label[1:-1].lower()
                problem = f"{label} is read as an unknown word; if you know the word, put it back"
                self._notes.doubts.append(self._table.error(problem, cells.index(label)))
        return [replaced.get(cell, cell) for cell in cells]

    def _pauses(self, words: list[str], texts: list[list[int]]) -> set[int]:
        """The rows that follow a pause. Without pauses, a transcript must show its sentences."""
        heard = [[row for row in rows if words[row]] for rows in texts]
        if (pause := self._choices.pause) is not None:
            if len(self.text_at) > 1:
                raise InputError("pauses need a table with one column of text")
            found, doubts = self._timing.after_pauses(heard, pause)
            self._notes.doubts += doubts
            return found
        if self._measurer.options.split and self._timing.is_transcript(words):
            titles = map(self._table.title, self.by_at)
            are_sentences = self._choices.by is not GUESS or any(map(names_sentences, titles))
            longest = max(heard, key=len)
            if len(longest) > (LONGEST_UNMARKED if are_sentences else 1):
                problem = f"nothing shows where sentences end in these {len(longest):,} timed words"
                remedy = (
                    "name a column of sentences with {}, or give the length of a pause that ends "
                    "one with {} ({} reads them as one sentence)"
                ).format
                raise self._table.error(problem, longest[0]).with_remedy(
                    remedy("by=", "pause=", "split=False"), remedy("--by", "--pause", "--no-split")
                )
        return set()

    def _regions(self, cells: Sequence[str]) -> list[list[str]]:
        """Each cell, cut at its marks."""
        rows: list[list[str]] = []
        try:
            for cell in cells:
                rows.append(self._measurer.regions(cell))
        except InputError as error:
            placed = self._table.error(error.message, len(rows))
            placed.remedy = error.remedy
            raise placed from None
        return rows

    def _contexts(self, at: int) -> list[str]:
        """The words before each row's text. In a cloze frame, they end at the blank."""
        (cells,), before = self._stimuli([at]), []
        for row, cell in enumerate(cells):
            first, *others = _BLANK.split(cell)
            if len(others) > 1:
                problem = f"the context {cell!r:.80} has several blanks; keep only the target's"
                raise self._table.error(problem, row)
            before.append(first)
        return [" ".join(regions) for regions in self._regions(before)]

    def _texts(self, columns: list[list[str]]) -> list[list[int]]:
        """The rows of each text, in reading order. ``columns`` have the words of each row."""
        table, order, is_guess = self._table, self._choices.order, self._choices.by is GUESS
        by_at = self._guess_groups(columns) if is_guess else table.require_all(self._choices.by)
        # If the rows are grouped by their own text, each is a whole text, and is read by itself.
        if by_at is not None and set(by_at).isdisjoint(self.text_at):
            self.by_at = by_at
        keys = {table.title(at): table.keys(at) for at in self.by_at}
        if by_at is None:
            texts = [list(range(len(table)))]
        else:
            texts = texts_by(zip(*keys.values(), strict=True)) if keys else each_row(len(table))

        words = [" ".join(filter(None, row)) for row in zip(*columns, strict=True)]
        places = {}
        # Without stops, a count of words that runs on through the sentences would look like a
        # mistake. Any onsets show the order better.
        is_timed = self._choices.pause is not None or self._timing.is_transcript(words)
        is_heard = self._measurer.tokenizer.writing.is_speech and lacks_stops(words)
        if order is None and not (is_timed or is_heard):
            named = (at for at, name in enumerate(table.names) if names_places(str(name)))
            places = {table.title(at): table.cells(at) for at in named if at not in self.text_at}
        if order is not None:
            numbers = table.keys(table.require(order))
            if doubt := sort_texts(texts, words, str(order), numbers):
                raise table.error(doubt.reason, doubt.row)
        if is_timed or (by_at is None and self._timing.has_words(words)):
            self._timing.check_order([row for row in rows if words[row]] for rows in texts)
        doubt = worst_doubt(texts, words, keys, places, is_guess)
        # Rows that are out of order do not spell their sentence either, but positions show why.
        if len(columns) == 1 and not (doubt and places):
            self._check_whole(words, texts)
        if doubt:
            error = table.error(doubt.reason, doubt.row).with_remedy(
                "by= and order= name the columns", "--by and --order name the columns"
            )
            if is_guess or doubt.is_grave:
                raise error
            self._notes.doubts.append(error)
        return texts

    def _guess_groups(self, columns: list[list[str]]) -> list[int] | None:
        """The columns that group the rows: none to read each by itself, None to read all as one."""
        table = self._table
        name = plain_name(table.names[self.text_at[0]])
        are_whole = all(map(looks_finished, filter(None, columns[0])))
        has_pause = self._choices.pause is not None
        if self.has_regions or are_whole or (name in _WHOLE_TEXTS and not has_pause):
            return []
        others = [at for at in range(len(table.names)) if at not in self.text_at]
        is_timed = has_pause or self._timing.has_words(columns[0])
        tests = [names_groups, names_sentences] if is_timed else [names_groups]
        if found := [at for at in others if any(test(str(table.names[at])) for test in tests)]:
            titles = ",".join(map(table.title, found))
            guess = InputError(f"reading rows that agree in {titles} as one text")
            self._notes.guesses.append(guess.with_remedy("by= changes that", "--by changes that"))
            return found
        # A list of words with times, or with at most row names and an order, is one running text.
        is_bare = all(table.names[at] in ("", self._choices.order) for at in others)
        if is_timed or (name in ("word", "token") and is_bare):
            return None
        if self._choices.separately:
            return []
        self._check_separate(columns, each_row(len(table)))
        raise table.error(f"no column plainly groups the rows; {table.listing()}").with_remedy(
            "say which rows make one text with by=, or read each by itself with by=None",
            "say which rows make one text with --by, or read each by itself with --each-row",
        )

    def _check_whole(self, words: list[str], texts: list[list[int]]) -> None:
        """Warn or stop if a text lacks the first words of the sentence in another column."""
        table, is_guess = self._table, self._choices.text is None and not self.has_regions
        for at, name in enumerate(table.names):
            if at in self.text_at or plain_name(name) not in _CONTEXT_COLUMNS:
                continue
            for row, is_excerpt in unspelt(texts, words, table.cells(at)):
                if is_guess:
                    raise self._may_be_context(
                        at, "holds words that the rows do not spell out", row
                    )
                if is_excerpt:
                    title = table.title(at)
                    problem = f"this text is read without the words that come before it in {title}"
                    doubt = table.error(problem, row).with_remedy(
                        f'to measure it in its sentence, give text="{title}" and unit="word"',
                        f"to measure it in its sentence, give --text {title} --unit word",
                    )
                    self._notes.doubts.append(doubt)
                    return

    def _check_separate(self, columns: list[list[str]], texts: list[list[int]]) -> None:
        """Refuse to score columns of text apart, if in most texts one continues another."""
        if len(columns) == 1 or self._choices.separately:
            return
        wholes = (
            [" ".join(filter(None, map(words.__getitem__, rows))) for words in columns]
            for rows in texts
        )
        several = [filled for whole in wholes if len(filled := list(filter(None, whole))) > 1]
        continued = [parts for parts in several if any(continues(*two) for two in pairwise(parts))]
        if 2 * len(continued) <= len(several):
            return
        titles = [self._table.title(at) for at in self.text_at]
        problem = (
            f"the columns of text continue one another, as in {' | '.join(continued[0])!r:.80}"
        )
        raise self._table.error(problem).with_remedy(
            f"give regions={titles} to read each row as one text, or separately=True to score "
            "each column by itself",
            "give them to --regions to read each row as one text, or add --separately to score "
            "each column by itself",
        )


def _are_numbers(cells: Sequence[str]) -> bool:
    joined = "".join(cells)
    return any(map(str.isdigit, joined)) and not any(map(str.isalpha, joined))
