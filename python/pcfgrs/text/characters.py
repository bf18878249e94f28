"""Kinds of punctuation, and the way from a word as it is typed to its plain spelling and back."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate, pairwise

import pcfgrs._core as _core

# Which way a quotation mark faces depends on the language, so only its place in a word tells.
QUOTES = "\"'`“”„‟‘’‚‛«»‹›「」『』＂〝〞〟"
OPENERS = QUOTES + "([{（¿¡"
CLOSERS = QUOTES + ")]}）"
STOPS = ".?!…。？！؟।"
LONG_DASHES = "—―–"
DASH = rf"--+|[{LONG_DASHES}]+"
ADDRESS = re.compile(r"\w+://|www\.|[\w.+-]+@\w")
BRACKET_NAME = re.compile(r"-[LR][RSC]B-")

_READ_ALOUD = "%‰&#@§"


def is_punctuation(token: str) -> bool:
    """Whether a token is punctuation alone. Signs that are read aloud, such as ``%``, are not.

    >>> [is_punctuation(token) for token in (",", "``", "-LRB-", "%", "'s")]
    [True, True, True, False, False]
    """
    if token.isalnum():
        return False
    return BRACKET_NAME.fullmatch(token) is not None or all(
        unicodedata.category(mark)[0] == "P" and mark not in _READ_ALOUD
        for mark in _core.folded(token).replace("`", "'")
    )


def is_picture(character: str) -> bool:
    """Whether a character is an emoji or a similar symbol, or the colour of one."""
    return character > "\u2100" and unicodedata.category(character) in ("So", "Sk")


def is_invisible(text: str) -> bool:
    """Whether a text has only format characters, such as a zero-width space."""
    return all(unicodedata.category(character) == "Cf" for character in text)


def cut_as_typed(word: str, cut: Callable[[str], list[str]]) -> list[str]:
    """The pieces of ``word`` at the places where ``cut`` divides its plain spelling."""
    if word.isascii() or _core.folded(word) == word:
        return cut(word)
    # A letter goes with its accents and with any invisible characters beside it.
    starts = [
        at
        for at, character in enumerate(word)
        if unicodedata.category(character) not in ("Mn", "Mc", "Me", "Cf")
    ]
    edges = [0, *starts[1:], len(word)]
    plain = [_core.folded(word[start:stop]) for start, stop in pairwise(edges)]
    plain_edges = [0, *accumulate(map(len, plain))]
    pieces = cut(spelling := "".join(plain))
    if "".join(pieces) != spelling:
        # The tokens of a fused word need not spell it, but those around it are still as typed.
        typed_edge, done = dict(zip(plain_edges, edges, strict=True)), 0
        for number, piece in enumerate(pieces):
            start = spelling.find(piece, done)
            if start in typed_edge and start + len(piece) in typed_edge:
                done = start + len(piece)
                pieces[number] = word[typed_edge[start] : typed_edge[done]]
        return pieces
    stops = accumulate(map(len, pieces))
    places = sorted({0, *(edges[bisect_left(plain_edges, stop)] for stop in stops)})
    return [word[start:stop] for start, stop in pairwise(places)]
