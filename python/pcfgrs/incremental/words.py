"""From texts to sentences, and from the measures of tokens to those of displayed words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.running import chunks
from pcfgrs.errors import LimitError
from pcfgrs.incremental.columns import COLUMNS, FromColumn, FromParser, FromPlace, tree_values
from pcfgrs.incremental.combining import Change, Columns, Sentence
from pcfgrs.incremental.notes import QUOTED_WORDS, Notes
from pcfgrs.incremental.options import Options, Spillover
from pcfgrs.incremental.own_trees import Alignment, OwnTrees, Trees
from pcfgrs.incremental.states import END, Engine
from pcfgrs.incremental.tree_columns import BestTree
from pcfgrs.parser.parser import Parser
from pcfgrs.parser.results import Parse
from pcfgrs.text.boundaries import lazy_sentences, looks_finished
from pcfgrs.text.characters import is_punctuation
from pcfgrs.text.marks import read_regions
from pcfgrs.text.tokenizer import Text
from pcfgrs.text.transcripts import WRITTEN_GRAMMARS, TranscriptCheck, lacks_stops
from pcfgrs.tree.walking import HeadRules

if TYPE_CHECKING:
    from distributed import Client

# A string that is read as one sentence, and is far over the length limit, gets rows of NaN for only
# this many of its words.
_MOST_UNREAD_WORDS = 100_000
# More tokens than this in a transcript are several sentences. To measure them as one would take
# from minutes to hours.
_LONGEST_SPOKEN = 200


class Stretch(NamedTuple):
    """A sentence, or a part of one that is too long to be held at once."""

    text: int
    """The number of the text that it is from."""
    words: list[str]
    tokens: tuple[str, ...]
    sizes: list[int] | None
    """The number of tokens in each word; None if each word is one."""
    before: int = 0
    """The number of rows that the sentence's earlier parts have."""
    is_last: bool = True
    """Whether the sentence ends with this part."""

    @property
    def is_readable(self) -> bool:
        """Whether this is a whole sentence within the length limit."""
        return not self.before and self.is_last and len(self.tokens) <= _core.MAX_TOKENS


class WordMeasurer:
    """Makes one table with a row for each word or token, at once or in parts.

    If a column comes from a tree, it needs a ``parser`` or the user's own ``trees``.
    """

    def __init__(
        self,
        engine: Engine,
        parser: Parser | None,
        options: Options,
        client: Client | None = None,
        prune: float = 0.0,
        rules: HeadRules | None = None,
        trees: Trees | None = None,
    ) -> None:
        self.options, self.tokenizer = options, engine.tokenizer
        self.notes = Notes(prune=prune, tree_prune=parser.prune if parser else 0.0)
        self._engine, self._parser, self._client = engine, parser, client
        self._sentence, self._rules, self._alignment = -1, rules, None
        self._transcript_check = TranscriptCheck(engine.grammar.name)
        if trees is not None:
            own = OwnTrees(trees, options, rules, self.notes)
            self._alignment = Alignment(own, self.tokenizer.writing)
        # A change is worked out from its entropy, which the table itself need not have.
        ways = [column.combining for column in options.columns]
        entropies = [COLUMNS[way.entropy] for way in ways if isinstance(way, Change)]
        self._computed = list({one.name: one for one in options.columns + entropies}.values())
        self.at_start = {one.name: one.start(engine) for one in self._computed if one.start}
        """The value before any word, for each column that describes the parser's state."""

    def regions(self, text: str) -> list[str]:
        """The regions of a string, as the options say to read its marks and markup."""
        return read_regions(text, self.tokenizer, self.options.marks, self.options.plain)

    def texts(self, texts: Iterable[Text], size: int | None = None) -> Iterator[Columns]:
        """The table of some texts, in parts of about ``size`` rows; in one part without it."""
        spillover = Spillover(self.options)
        stretches = chain.from_iterable(map(self._stretches_of, enumerate(texts)))
        for some in _portions(stretches, size):
            columns = self.table(some)
            spillover.add(columns, columns["text"])
            yield columns
        self.finish()

    def finish(self) -> None:
        """Check, after the last text, that none of the user's trees is left over."""
        if self._alignment:
            self._alignment.finish()

    def stretches(self, text: int, words: Iterable[str]) -> Iterator[Stretch]:
        """The sentences of a text's displayed words. A text without words is one empty sentence."""
        sentences = lazy_sentences(words, self.tokenizer) if self.options.split else [iter(words)]
        is_empty = True
        for sentence in sentences:
            before, shown = 0, list(islice(sentence, _core.MAX_TOKENS + 1))
            rest = chunks(sentence, _core.MAX_TOKENS) if len(shown) > _core.MAX_TOKENS else iter(())
            while shown:
                following: list[str] = next(rest, [])
                parts = self.tokenizer.measured(shown)
                tokens = tuple(chain.from_iterable(parts))
                yield Stretch(text, shown, tokens, _sizes(parts), before, not following)
                before += len(tokens if self.options.unit == "token" else shown)
                shown, is_empty = following, False
        if is_empty:
            yield Stretch(text, [], (), None)

    def table(self, stretches: Sequence[Stretch]) -> Columns:
        """A row for each word or token of some sentences."""
        options = self.options
        self.notes.transcript = self.notes.transcript or self._transcript_check.doubt(
            stretch.words for stretch in stretches
        )
        if options.split and not self.notes.tokens:
            self._require_sentences(stretches)
        names = ["sentence", "position", "word", *(one.name for one in options.columns), "text"]
        columns: Columns = {name: [] for name in names}
        for stretch, tokens in zip(stretches, self._token_columns(stretches), strict=True):
            self._take_note(stretch, tokens)
            has_end = options.end and stretch.is_last
            shown = stretch.tokens if options.unit == "token" else stretch.words
            sizes = None if options.unit == "token" else stretch.sizes
            values: dict[str, Any] = tokens
            if sizes or not options.punctuation:
                all_sizes = [*(sizes or repeat(1, len(shown))), *[1] * has_end]
                values = self._word_columns(stretch, tokens, all_sizes)
            self._sentence += not stretch.before
            count, last = len(shown) + has_end, stretch.before + len(shown)
            places = range(stretch.before + 1, last + 1 + has_end)
            read: Sequence[int] = places
            if sizes and 0 in sizes:
                is_read = [*map(bool, sizes), *[True] * has_end]
                counts = accumulate(map(int, is_read))
                read = [(stretch.before + n) * own for n, own in zip(counts, is_read, strict=True)]
                last -= sizes.count(0)
            for name, source, *_ in options.columns:
                if isinstance(source, FromPlace):
                    values[name] = source.compute(read, last if stretch.is_last and last else None)
            values |= {
                "word": [*shown, END][:count],
                "sentence": repeat(self._sentence, count),
                "text": repeat(stretch.text, count),
                "position": places,
            }
            for name, column in columns.items():
                column.extend(values[name])
        return columns

    def _stretches_of(self, numbered: tuple[int, Text]) -> Iterable[Stretch]:
        number, text = numbered
        if isinstance(text, str):
            (text,) = self.regions(text)
            most = None if self.options.split else _MOST_UNREAD_WORDS
            return self.stretches(number, islice(self.tokenizer.words(text), most))
        words = self.tokenizer.tokens(text)
        parts = self.tokenizer.listed(words)
        return [Stretch(number, words, tuple(chain.from_iterable(parts)), _sizes(parts))]

    def _require_sentences(self, stretches: Sequence[Stretch]) -> None:
        """Refuse real text that runs on without a sentence's end, as a whole chapter may."""
        is_written = self._engine.grammar.name in WRITTEN_GRAMMARS
        endless = _unreadable_chapter(stretches)
        if is_written or self.tokenizer.writing.is_speech:
            endless = endless or _run_on_speech(stretches)
        if not (endless and self.tokenizer.is_for_real_text):
            return
        remedy = (
            "give each sentence a stop or {}; for a table, name a column of sentences with {}, or "
            "end them at shorter silences with {} ({} reads the text as it is)"
        ).format
        python = remedy("a string of its own", "by=", "pause=", "split=False")
        command = remedy("a line of its own", "--by", "--pause", "--no-split")
        if is_written:
            python += '. For a transcript, also use Grammar.english("speech")'
            command += ". For a transcript, also use -g english-speech"
        start = " ".join(endless.words[:QUOTED_WORDS])
        problem = f"nothing shows where sentences end in the text that begins {start!r}"
        raise LimitError(problem).with_remedy(python, command)

    def _token_columns(self, stretches: Sequence[Stretch]) -> Iterator[Columns]:
        """The measures of each stretch's tokens. A sentence that recurs is read once."""
        options = self.options
        # A mismatch with the user's trees should show before the long work begins.
        aligned = iter([self._aligned(stretch) for stretch in stretches])
        distinct = list(dict.fromkeys(one.tokens for one in stretches if one.is_readable))
        numbers = {tokens: number for number, tokens in enumerate(distinct)}
        from_parser = [one for one in self._computed if isinstance(one.source, FromParser)]
        measured = self._engine.measure_lists(
            distinct,
            options.end,
            options.ratio,
            entropy=options.entropy,
            add=[one.name for one in from_parser if one.option == "add"],
            prune=self.notes.prune,
            client=self._client,
        )
        parses = self._parser.parse_many(distinct, client=self._client) if self._parser else []
        for stretch in stretches:
            has_end = options.end and stretch.is_last
            if stretch.is_readable:
                number = numbers[stretch.tokens]
                if measured.too_long[number]:
                    self.notes.too_long.append(" ".join(stretch.words[:QUOTED_WORDS]))
                rows = slice(measured.offsets[number], measured.offsets[number + 1])
                if options.ratio:
                    self.notes.unproved_ratios += int(sum(measured.unproved_ratio[rows]))
                columns = {name: getattr(measured, name)[rows].tolist() for name, *_ in from_parser}
            else:
                size = len(stretch.tokens) + has_end
                columns = {one.name: [one.missing] * size for one in from_parser}
            for name, source, *_ in self._computed:
                if isinstance(source, FromColumn):
                    start = self.at_start[source.other]
                    columns[name] = [source.compute(start, now) for now in columns[source.other]]
            of_tree = next(aligned)
            if self._parser:
                best = parses[numbers[stretch.tokens]] if stretch.is_readable else None
                of_tree = self._tree_columns(stretch, best)
            # The row for the end has "" or 0 in the columns that come from a tree.
            for name, values in of_tree.items():
                columns[name] = [*values, *[COLUMNS[name].type()] * has_end]
            yield columns

    def _aligned(self, stretch: Stretch) -> Columns:
        """The columns that come from the user's own trees, if there are any."""
        if not self._alignment:
            return {}
        tokens = iter(stretch.tokens)
        sizes = stretch.sizes or repeat(1, len(stretch.words))
        return self._alignment.columns(stretch.words, [list(islice(tokens, n)) for n in sizes])

    def _tree_columns(self, stretch: Stretch, best: Parse | None) -> Columns:
        """The columns that come from the best tree."""
        counted = [self.options.punctuation or not is_punctuation(one) for one in stretch.tokens]
        tree = BestTree(best.tree, counted, self._rules) if best else None
        columns, is_whole = tree_values(self._computed, tree, stretch.tokens)
        if not is_whole and stretch.is_readable and stretch.tokens:
            self.notes.lacks_tree(stretch.words)
        return columns

    def _word_columns(self, stretch: Stretch, tokens: Columns, sizes: list[int]) -> Columns:
        """The measures of words that have these numbers of tokens."""
        punctuation = [*map(is_punctuation, stretch.tokens), False]
        sentence = Sentence(tokens, self.at_start, sizes, punctuation, self.options.punctuation)
        return {name: COLUMNS[name].combining.words(name, sentence) for name in tokens}

    def _take_note(self, stretch: Stretch, tokens: Columns) -> None:
        self.notes.tokens += len(stretch.tokens)
        if any(tokens["unknown"]):
            flags = zip(stretch.tokens, tokens["unknown"], strict=False)
            self.notes.unknown.update(token for token, unknown in flags if unknown)
        if not (stretch.is_readable or stretch.before):
            self.notes.too_long.append(" ".join(stretch.words[:QUOTED_WORDS]))


def _unreadable_chapter(stretches: Sequence[Stretch]) -> Stretch | None:
    """The first stretch over the length limit, if most of the text is such and lacks stops.

    In a batch that has written sentences too, the long ones only get no values.
    """
    unread = [one for one in stretches if not one.is_readable]
    words, texts = [word for one in unread for word in one.words], {one.text for one in unread}
    if 2 * len(words) <= sum(len(one.words) for one in stretches) or not lacks_stops(words):
        return None
    others = (one.words for one in stretches if one.text not in texts)
    return None if any(looks_finished(" ".join(own)) for own in others) else unread[0]


def _run_on_speech(stretches: Sequence[Stretch]) -> Stretch | None:
    """The first stretch of a transcript that is too long for a sentence, but within the limit.

    A written sentence of that length differs from it in having commas and a final stop.
    """
    for one in stretches:
        if one.is_readable and len(one.tokens) > _LONGEST_SPOKEN:
            text = " ".join(one.words)
            if not ("," in text and looks_finished(text)):
                words = [word for stretch in stretches for word in stretch.words]
                return one if lacks_stops(words) else None
    return None


def _sizes(words: list[list[str]]) -> list[int] | None:
    """`Stretch.sizes`, from the tokens of each word."""
    sizes = list(map(len, words))
    return None if sizes.count(1) == len(sizes) else sizes


def _portions(stretches: Iterable[Stretch], size: int | None) -> Iterator[list[Stretch]]:
    """Lists of about ``size`` tokens. There is at least one list."""
    portion: list[Stretch] = []
    tokens = 0
    for stretch in stretches:
        if size is not None and tokens >= size:
            yield portion
            portion, tokens = [], 0
        portion.append(stretch)
        tokens += len(stretch.tokens) + 1
    yield portion
