"""Undoing what typesetting did to words: italics, hyphens at line ends, and dashes without spaces.

This comes before words are cut into tokens and measured. It is the only step that looks at the
next word, and it does so only for a word that ends a line in a hyphen or a dash.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from pcfgrs.text.characters import ADDRESS, CLOSERS, DASH, LONG_DASHES, OPENERS, STOPS

# The soft hyphen, and the sign that scanners write for it, never belong to a word.
_SOFT_HYPHENS = "\u00ad¬"
HYPHENS = tuple("-\u2010" + _SOFT_HYPHENS)
_HYPHENS_AND_DASHES = (*HYPHENS, *LONG_DASHES)

MAY_NEED_MENDING = re.compile(
    rf"_|[{''.join(HYPHENS)}][ \t]*[\r\n]|[{STOPS}][{re.escape(CLOSERS)}]{{0,3}}(?:{DASH})"
)
"""A text without a match has nothing to mend."""


class Emphasis(NamedTuple):
    """How a kind of text marks italics and bold type."""

    anywhere: re.Pattern[str]
    at_edge: re.Pattern[str]
    """A mark that does not stand between two letters or digits, as that of ``snake_case`` does."""


def _emphasis(mark: str) -> Emphasis:
    return Emphasis(re.compile(mark), re.compile(rf"(?<![^\W_])(?:{mark})|(?:{mark})(?![^\W_])"))


# A longer run is a blank, as in `Mr. B____`.
_UNDERSCORES = r"(?<!_)_{1,2}(?!_)"
IN_ANY_TEXT = _emphasis(_UNDERSCORES)
# Elsewhere stars and tags may mark an experiment's regions.
IN_BOOKS = _emphasis(rf"{_UNDERSCORES}|(?<!\*)\*{{1,2}}(?!\*)|(?i:</?(?:i|b|u|em|strong|sc)>)")

_LONGEST_PART = 200
_LAST_LETTERS = re.compile(r"(?<![^\W\d_])[^\W\d_]+$")
_LETTERS = re.compile(r"[^\W\d_]+")
_DASH_AFTER_STOP = re.compile(
    rf"(?<=[{STOPS}])[{re.escape(CLOSERS)}_*]{{0,4}}(?P<dash>{DASH})"
    rf"(?=[{re.escape(OPENERS)}_*]{{0,4}}(?P<next>[^\W\d_]+))"
)


class Word(NamedTuple):
    """A displayed word, and where it stands in its source."""

    text: str
    start: int
    end: int
    line: int
    paragraph: int = 0


class Speller(Protocol):
    """What mending asks of a `Tokenizer`."""

    def lists(self, token: str) -> bool: ...
    def may_end_sentence(self, word: str, following: str) -> bool: ...
    def is_conjunction(self, word: str) -> bool: ...


def located(text: str, words: Iterable[str]) -> Iterator[Word]:
    """Words that stand in a text in this order, with their places. Lines are numbered from 0."""
    end = line = 0
    for word in words:
        start = text.index(word, end)
        line += text.count("\n", end, start) or text.count("\r", end, start)
        end = start + len(word)
        yield Word(word, start, end, line)


def mended(words: Iterable[Word], speller: Speller, emphasis: Emphasis) -> Iterator[Word]:
    """The words that a reader sees in what stands between the spaces of a text."""
    held = None
    for word in _plain(words, speller, emphasis):
        last = word
        if held:
            *done, last = _across_line_end(held, word, speller)
            yield from done
        held = last if last.text.endswith(_HYPHENS_AND_DASHES) else None
        if not held:
            yield last
    if held:
        yield held


def _plain(words: Iterable[Word], speller: Speller, emphasis: Emphasis) -> Iterator[Word]:
    for word in words:
        if word.text.isalnum() or speller.lists(word.text) or ADDRESS.match(word.text):
            yield word
        else:
            parts = (_without_emphasis(part, emphasis) for part in _parted_at_dashes(word, speller))
            yield from (part for part in parts if part.text)


def _parted_at_dashes(word: Word, speller: Speller) -> Iterator[Word]:
    """``sighed.--Miss`` as ``sighed.`` and ``--Miss``, since a sentence begins only at a word.

    Treebanks have a dash before a sentence far more often than after its stop.
    """
    text, done = word.text, 0
    for found in _DASH_AFTER_STOP.finditer(text):
        before = text[max(done, found.start() - _LONGEST_PART) : found.start()].replace("_", "")
        if not found["next"][0].islower() and speller.may_end_sentence(before, found["next"]):
            cut = found.start("dash")
            yield word._replace(text=text[done:cut], start=word.start + done, end=word.start + cut)
            done = cut
    yield word._replace(text=text[done:], start=word.start + done) if done else word


def _without_emphasis(word: Word, emphasis: Emphasis) -> Word:
    text = word.text
    if not emphasis.at_edge.search(text) or not any(map(str.isalnum, text)):
        return word
    # A pair may enclose part of a word, as in `_her_self`.
    plain, marks = emphasis.anywhere.subn("", text)
    return word._replace(text=plain if marks % 2 == 0 else emphasis.at_edge.sub("", text))


def _across_line_end(first: Word, second: Word, speller: Speller) -> list[Word]:
    """Two words, of which the first ends in a hyphen or a dash, as they would be on one line."""
    stem, hyphen = first.text[:-1], first.text[-1]
    is_wrapped = first.line != second.line and first.paragraph == second.paragraph
    if not is_wrapped or len(stem) > _LONGEST_PART:
        return [first, second]
    if hyphen not in HYPHENS or not stem[-1:].isalnum() or not second.text[0].isalnum():
        end, *rest = _parted_at_dashes(first._replace(text=first.text + second.text), speller)
        if len(rest) != 1:
            return [first, second]
        cut = first.end - (len(first.text) - len(end.text))
        return [end._replace(end=cut), rest[0]._replace(start=cut, end=second.end)]
    head, tail = _LAST_LETTERS.search(stem), _LETTERS.match(second.text)
    closed = head[0] + tail[0] if head and tail else ""
    is_word = closed and any(map(speller.lists, (closed, closed.lower(), closed.title())))
    if hyphen in _SOFT_HYPHENS or is_word:
        hyphen = ""
    elif speller.is_conjunction(second.text):
        # The hyphen is a suspended one, as in `pre- and post-war`.
        return [first, second]
    return [first._replace(text=stem + hyphen + second.text, end=second.end)]
