"""Finding where running text starts a new sentence.

Whether a word starts one depends only on it and the words before it, so a text can be split as it
arrives, and no later word changes an earlier word's measures.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import pcfgrs._core as _core
from pcfgrs.text.characters import CLOSERS, LONG_DASHES, OPENERS, QUOTES, STOPS, is_picture
from pcfgrs.text.tokenizer import Tokenizer, last_part

_STOPS = tuple(STOPS)
_DASHES = "-" + LONG_DASHES
_ALWAYS_CLOSING = frozenset((*")]}）”’»›」』", "''", "-RRB-", "-RSB-", "-RCB-"))
# Standing alone, these close a quotation if the mark that they answer has opened one.
_ANSWERS = {'"': '"', "'": "'", "“": "„", "‘": "‚", "«": "»"}
_EMPHASIS = "_*"
_LETTERS = re.compile(r"[^\W_]+")
_FOOTNOTE = re.compile(r"(\[\d{1,3}\]){1,9}$")
_SHORT, _KEPT = 4, 100


def split_sentences(words: Iterable[str], tokenizer: Tokenizer) -> Iterator[list[str]]:
    """The sentences of a text's displayed words, which are read only as they are needed.

    >>> from pcfgrs import Grammar
    >>> tokenizer = Tokenizer(Grammar.english()._core)
    >>> list(split_sentences("Mr. Lee left. We stayed.".split(), tokenizer))
    [['Mr.', 'Lee', 'left.'], ['We', 'stayed.']]
    """
    return map(list, lazy_sentences(words, tokenizer))


def lazy_sentences(words: Iterable[str], tokenizer: Tokenizer) -> Iterator[Iterator[str]]:
    """Like `split_sentences`, without holding a sentence, which may be endless."""
    return (sentence for _, sentence in groupby(words, _Splitter(tokenizer).sentence_of))


def looks_finished(text: str) -> bool:
    """Whether a text ends as a sentence does."""
    return text.rstrip().rstrip(CLOSERS + _DASHES + _EMPHASIS + " ").endswith(_STOPS)


class _Splitter:
    """What the words so far say about the next one."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._writing = tokenizer, tokenizer.writing
        self._number = 0
        self._first = ""
        # The last word with its stops and closing marks, spaced or not: `left.”` or `man...`.
        self._ending = ""
        self._before_ending = ""
        self._open_quotes: set[str] = set()

    def sentence_of(self, word: str) -> int:
        """The number of the sentence that the next word is in."""
        if self._writing.is_speech:
            word = word.lower()
        if word.isalnum() and word.isascii() and self._ending[-1:].isalnum():
            # Most words are plain and follow a plain word, so none of the rules below applies.
            self._before_ending, self._ending = self._ending, word
            return self._number
        if not word.isascii() and word not in _ALWAYS_CLOSING:
            word = _without_pictures(_core.folded(word) if word[0] not in QUOTES else word)
        if word.endswith("]"):
            word = _FOOTNOTE.sub("", word)
        if self._belongs_to_ending(word):
            # A stop that stands alone is no abbreviation's.
            space = " " * (word == "." and not self._ending.endswith(_STOPS))
            self._ending = self._ending[-_KEPT:] + space + (")" if word[:2] == "-R" else word)
        else:
            if not self._ending[-1:].isalnum() and self._starts_sentence(word):
                self._number += 1
                self._first = ""
            self._before_ending, self._ending = self._ending, word
            self._first = self._first or word
        if not word.isalnum():
            self._follow_quotes(word)
        return self._number

    def _belongs_to_ending(self, word: str) -> bool:
        return (
            word in _ALWAYS_CLOSING
            or _ANSWERS.get(word) in self._open_quotes
            or not word.strip(STOPS + CLOSERS * word.startswith(_STOPS))
        )

    def _follow_quotes(self, word: str) -> None:
        opened, closed = word.lstrip(_DASHES)[:1], _ANSWERS.get(word.rstrip(".,;:?!)")[-1:])
        if closed in self._open_quotes and (len(word) == 1 or closed != opened):
            self._open_quotes.remove(closed)
        elif opened in _ANSWERS.values() and (len(word) == 1 or closed != opened):
            self._open_quotes.add(opened)

    def _starts_sentence(self, word: str) -> bool:
        # A dash after a stop, as in `left.--`, changes nothing. One hyphen is part of a word.
        has_dash = self._ending.rstrip(CLOSERS).endswith(("--", *LONG_DASHES))
        marked = self._ending.rstrip(_DASHES * has_dash)
        ending = marked.rstrip(CLOSERS + _EMPHASIS + _DASHES * has_dash).replace("…", "...")
        if not ending.endswith(_STOPS) or word.startswith((",", ";", ":")):
            return False
        is_closed = marked.endswith(tuple(CLOSERS))
        last = ending.lstrip(OPENERS + _EMPHASIS)
        following = found[0] if (found := _LETTERS.search(word)) else ""
        opening = word.lstrip(_DASHES)[:1] or word[:1]
        is_first_word = following.istitle() and following.lower() in self._writing.first_words
        if last.endswith("..") and not last.endswith("...."):
            return is_first_word or (is_closed and opening in QUOTES)
        if following.islower() and following[0].islower():
            if has_dash:
                return False
            # Before a small letter, a short word with a stop is likely an abbreviation, and a
            # question is likely a quoted one. Stimuli all in lower case give no such hint.
            is_plain_stop = last.endswith(" .") or (last.endswith(".") and len(last) > _SHORT)
            is_sure = (is_plain_stop and not is_closed) or self._first.islower()
            return is_sure and not last.endswith("..") and not self._is_abbreviation(last)
        if not last.endswith("."):
            is_quoted = is_closed and marked[-1] in QUOTES
            return not is_quoted or opening in OPENERS or self._follows_quotation(following)
        if last[:-1].isdigit() and self._first.lstrip(OPENERS) == last:
            return False
        final, is_number = last_part(last), following[:1].isdigit()
        if final.lower() in self._writing.before_numbers and is_number and not is_closed:
            return False
        if self._is_abbreviation(last):
            is_initial = len(word) == 2 and word.endswith(".")
            return final not in self._writing.titles and is_first_word and not is_initial
        return True

    def _is_abbreviation(self, word: str) -> bool:
        return self._tokenizer.is_abbreviation(last_part(word), self._before_ending)

    def _follows_quotation(self, word: str) -> bool:
        """Whether a word after ``?”`` or ``!”`` starts afresh, and is not who said it."""
        if word.lower() in self._writing.first_words or word.lower() in self._writing.not_names:
            return True
        if not word or word in self._writing.capitalized:
            return False
        return not self._tokenizer.may_be_name(word)


def _without_pictures(word: str) -> str:
    return "".join(character for character in word if not is_picture(character))
