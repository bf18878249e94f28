"""Telling a transcript from written text, so that a grammar for writing is not misused on it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from pcfgrs.errors import InputError
from pcfgrs.text.boundaries import looks_finished
from pcfgrs.text.tokenizer import INITIALS
from pcfgrs.text.writing import english

WRITTEN_GRAMMARS = ("english-3.0", "english-fast-3.0")
"""The names of the built-in grammars for written text."""
# Fewer words may be one sentence that was typed in haste, and more add no evidence.
_FEWEST_WORDS, _MOST_WORDS = 50, 1000
# Shorter texts are a list of words or phrases, which would lack stops and capitals in writing too.
_WORDS_IN_A_SENTENCE = 4
# A transcript may have a stray stop, or a code in the other case, once in this many words.
_WORDS_FOR_A_STRAY = 100
_PRONOUN = re.compile("I(['’].*)?")


def lacks_stops(words: Sequence[str]) -> bool:
    """Whether next to none of the words ends a sentence. The stops of ``mr.`` and ``a.m.`` do not.

    >>> lacks_stops(["ask", "mr.", "lee"]), lacks_stops(["ask", "him."])
    (True, False)
    """
    stopped = (word for word in words if not word.isalnum() and looks_finished(word))
    titles = english().titles
    stops = sum(not (word.capitalize() in titles or INITIALS.fullmatch(word)) for word in stopped)
    return _WORDS_FOR_A_STRAY * stops < len(words)


def _lacks_case(words: Sequence[str]) -> bool:
    """Whether the words are all in lower case or all in capitals, apart from the pronoun *I*."""
    cased = [word for word in words if word.lower() != word.upper()]
    with_capital = sum(not word.islower() and not _PRONOUN.fullmatch(word) for word in cased)
    with_small = sum(not word.isupper() for word in cased)
    return _WORDS_FOR_A_STRAY * min(with_capital, with_small) < len(cased)


class TranscriptCheck:
    """Looks at the first words of one call, if its grammar is a built-in one for written text.

    >>> check = TranscriptCheck("english-3.0")
    >>> sentences = [["the", "owl", "was", "here"]] * 10
    >>> [check.doubt(sentences) is not None for _ in range(3)]
    [False, True, False]
    """

    def __init__(self, grammar_name: str | None) -> None:
        self._is_done = grammar_name not in WRITTEN_GRAMMARS
        self._words: list[str] = []
        self._sentences = 0

    def doubt(self, sentences: Iterable[Sequence[str]]) -> InputError | None:
        """What to tell the user, if with these sentences the text has proved to be a transcript."""
        if self._is_done:
            return None
        for sentence in filter(None, sentences):
            self._words += sentence[:_MOST_WORDS]
            self._sentences += 1
            if len(self._words) >= _MOST_WORDS:
                self._is_done = True
                break
        words = self._words
        is_enough = len(words) >= max(_FEWEST_WORDS, _WORDS_IN_A_SENTENCE * self._sentences)
        if not (is_enough and lacks_stops(words) and _lacks_case(words)):
            return None
        self._is_done = True
        problem = "this text looks like a transcript, and the grammar expects capitals and stops"
        return InputError(problem).with_remedy(
            'Grammar.english("speech") is made for it', "-g english-speech is made for it"
        )
