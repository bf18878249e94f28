"""How a language is written. A grammar stores this; `Writing` in the core describes each field."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import pcfgrs._core as _core

_Lists = list[tuple[str, list[str]]]
_Stored = tuple[_Lists, _Lists, bool, bool]


@dataclass(frozen=True)
class Writing:
    """What a reader must know, besides a lexicon, to cut a text into sentences and tokens."""

    abbreviations: frozenset[str]
    titles: frozenset[str]
    before_numbers: frozenset[str]
    not_abbreviations: frozenset[str]
    first_words: frozenset[str]
    not_names: frozenset[str]
    names: frozenset[str]
    capitalized: frozenset[str]
    conjunctions: frozenset[str]
    clitics: frozenset[str]
    elided: frozenset[str]
    mostly_fused: frozenset[str]
    not_fused: frozenset[str]
    fused: Mapping[str, Sequence[str]]
    has_ordinals: bool
    is_speech: bool

    def clitic_pattern(self) -> re.Pattern[str]:
        """Matches a word that ends in a clitic, with a group for each of the two."""
        spellings = (re.escape(clitic).replace("'", "['‘`]") for clitic in sorted(self.clitics))
        return re.compile(rf"(?i)(.*?\w)({'|'.join(spellings) or '(?!)'})")

    def tokens_of_fused(self, word: str) -> list[str]:
        """The tokens that a word stands for, in its own letter case; none if it is not fused.

        >>> english().tokens_of_fused("Cannot")
        ['Can', 'not']
        """
        tokens = list(self.fused.get(word.lower(), ()))
        if "".join(tokens) == word.lower():
            letters = iter(word)
            return ["".join(next(letters, "") for _ in token) for token in tokens]
        if tokens and word[0].isupper():
            tokens[0] = tokens[0].capitalize()
        return tokens


def writing_of(grammar: _core.Grammar) -> Writing:
    """The conventions that a grammar stores, or else those of English."""
    return _from_core(stored) if (stored := grammar.writing()) else english()


@cache
def english() -> Writing:
    """The conventions of English."""
    return _from_core(_core.english_writing())


def _from_core(stored: _Stored) -> Writing:
    lists, fused, has_ordinals, is_speech = stored
    sets = {name: frozenset(words) for name, words in lists}
    sets["abbreviations"] |= sets["titles"]
    return Writing(**sets, fused=dict(fused), has_ordinals=has_ordinals, is_speech=is_speech)
