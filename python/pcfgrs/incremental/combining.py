"""The ways in which tokens' values make a word's, and words' values a region's."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from pcfgrs.text.characters import is_punctuation

Columns = dict[str, list[Any]]
"""A table as plain lists, so that the command line needs neither pandas nor NumPy."""


class Sentence:
    """The columns of one sentence's tokens, and which tokens make up each of its words."""

    def __init__(
        self,
        tokens: Columns,
        at_start: Mapping[str, float],
        sizes: Iterable[int],
        punctuation: Sequence[bool],
        counts_punctuation: bool,
    ) -> None:
        self.tokens, self._at_start = tokens, at_start
        self.punctuation = punctuation
        """For each token, whether it is punctuation."""
        self.words = [range(*edges) for edges in pairwise([0, *accumulate(sizes)])]
        """For each word, the positions of its tokens."""
        self.counted: Sequence[Sequence[int]] = self.words
        """For each word, those of its tokens that add to its sums."""
        if not counts_punctuation:
            self.counted = [[at for at in word if not punctuation[at]] for word in self.words]
        self.stops = list(accumulate((own[-1] + 1 if own else 0 for own in self.counted), max))
        """For each word, the position after the last counted token up to its end."""

    def states(self, name: str) -> list[float]:
        """A column's value before each token, and then after the last."""
        return [self._at_start[name], *self.tokens[name]]


class Span(NamedTuple):
    """The words of one region, among those of all the texts."""

    words: slice
    begins_text: bool
    """Whether no word of its text comes before it."""


class Combining:
    """A way to combine a column's values. Each row of `COLUMNS` names one."""

    def words(self, name: str, sentence: Sentence) -> list[Any]:
        """The value of each word of a sentence, from those of its tokens."""
        raise NotImplementedError

    def regions(self, name: str, words: Columns, spans: Sequence[Span], start: Any) -> list[Any]:
        """The value of each region, from those of its words and the value at the ``start``."""
        raise NotImplementedError


def total(values: Sequence[float]) -> float:
    """A sum of bits. It is infinite with an impossible word, though the words after it are NaN."""
    return math.inf if math.inf in values else sum(values, 0.0)


def joined(tags: Sequence[str | None]) -> str | None:
    """Tags with ``+`` between them; None if one is missing."""
    return None if None in tags else "+".join(filter(None, tags))


@dataclass(frozen=True)
class Merged(Combining):
    """A function of all the values, such as their sum."""

    merge: Callable[[Sequence[Any]], Any]
    always_with_punctuation: bool = False

    def words(self, name: str, sentence: Sentence) -> list[Any]:
        values, merge = sentence.tokens[name], self.merge
        return [
            values[own[0]] if len(own) == 1 else merge([values[at] for at in own])
            for own in (sentence.words if self.always_with_punctuation else sentence.counted)
        ]

    def regions(self, name: str, words: Columns, spans: Sequence[Span], start: Any) -> list[Any]:
        values, merge = words[name], self.merge
        return [merge(values[span.words]) for span in spans]


class Last(Combining):
    """The value after the last token, for a column that describes the parser's state."""

    def words(self, name: str, sentence: Sentence) -> list[Any]:
        states = sentence.states(name)
        return [states[stop] for stop in sentence.stops]

    def regions(self, name: str, words: Columns, spans: Sequence[Span], start: Any) -> list[Any]:
        values = words[name]
        # An empty region has the value of the word before it, if its text has one.
        return [
            start if begins_text and own.start == own.stop else values[own.stop - 1]
            for own, begins_text in spans
        ]


@dataclass(frozen=True)
class Change(Combining):
    """A word has the net change of an entropy over its tokens, and a region its words' sum."""

    entropy: str
    """The column whose change this is."""
    falls_only: bool = False
    """Whether this is a reduction: the size of a fall, and 0 for a rise."""

    def words(self, name: str, sentence: Sentence) -> list[Any]:
        values, entropies = sentence.tokens[name], sentence.states(self.entropy)
        return [
            values[own[0]] if len(own) == 1 else self._net(entropies, own)
            for own in sentence.counted
        ]

    def regions(self, name: str, words: Columns, spans: Sequence[Span], start: Any) -> list[Any]:
        return Merged(total).regions(name, words, spans, start)

    def _net(self, entropies: list[float], tokens: Sequence[int]) -> float:
        if tokens and tokens[-1] - tokens[0] < len(tokens):
            # One subtraction over an unbroken run of tokens has the least rounding error.
            change = entropies[tokens[-1] + 1] - entropies[tokens[0]]
        else:
            change = sum((entropies[at + 1] - entropies[at] for at in tokens), 0.0)
        if not self.falls_only:
            return change
        return 0.0 if change >= 0 else -change


class FirstProper(Combining):
    """The value of the first token that is not punctuation, or else of the first token."""

    def words(self, name: str, sentence: Sentence) -> list[Any]:
        values = sentence.tokens[name] or [0]
        # A word that has no token of its own goes on with the token before. That may be so in the
        # user's trees, and is so for punctuation under a grammar for speech.
        return [
            values[min(word, key=sentence.punctuation.__getitem__, default=max(word.start - 1, 0))]
            for word in sentence.words
        ]

    def regions(self, name: str, words: Columns, spans: Sequence[Span], start: Any) -> list[Any]:
        def first(own: slice) -> Any:
            pairs = zip(map(is_punctuation, words["word"][own]), words[name][own], strict=True)
            return min(pairs, key=lambda pair: pair[0], default=(True, math.nan))[1]

        return [first(span.words) for span in spans]
