"""Which rows of an experimenter's table make a text, and the signs that they are grouped wrongly.

A row that is read after the wrong words still gets plausible numbers, so nobody would notice.
"""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from pcfgrs.text.boundaries import looks_finished
from pcfgrs.text.characters import OPENERS

NUMBERED = r"[ ._-]?(?:id|no|nr|num|number|idx|index)"
PARTICIPANT = r"subj(?:ect)?|participant|worker"

names_groups = re.compile(
    rf"(?i)\s*(?:{PARTICIPANT}|exp(?:eriment)?|list|story|item|cond(?:ition)?|sent(?:ence)?|suite)"
    rf"(?:{NUMBERED}|[ ._-]?(?:name|label|type|code))?\s*"
).fullmatch
"""Whether a column's name is one whose values, by custom, tell one text from another."""

names_sentences = re.compile(
    rf"(?i)\s*(?:item|sent(?:ence)?|utt(?:erance)?)(?:{NUMBERED}|[ ._-]?(?:name|label|code))?\s*"
).fullmatch
"""Whether a column's name is one whose values, by custom, each stand for a single sentence."""

names_places = re.compile(
    rf"(?i)\s*(?:(?:zone|position|region)(?:{NUMBERED})?"
    rf"|(?:word|token)(?:{NUMBERED}|[ ._-]?pos(?:ition)?))\s*"
).fullmatch
"""Whether a column's name is one that, by custom, numbers the rows of a text."""

_TWO_WORDS = re.compile(r"[^\W\d_]\S*\s+\S*[^\W\d_]")
_CUT = "a new text begins inside a sentence; mend the keys, or group the rows by other columns"

NamedColumns = Mapping[str, Sequence[str]]


class Doubt(NamedTuple):
    """A row that is probably read after the wrong words."""

    row: int
    reason: str
    is_grave: bool = False
    """Whether it stops the run even if the columns that group the rows were named."""


def texts_by(keys: Iterable[Hashable]) -> list[list[int]]:
    """The rows of each text, which are those with equal keys."""
    texts: dict[Hashable, list[int]] = {}
    for row, key in enumerate(keys):
        texts.setdefault(key, []).append(row)
    return list(texts.values())


def sort_texts(
    texts: list[list[int]], cells: Sequence[str], name: str, order: Sequence[str]
) -> Doubt | None:
    """Sort each text's rows by a column of numbers, unless a row with words has no clear place."""
    places = [_number(cell) for cell in order]
    for rows in texts:
        rows.sort(key=places.__getitem__)
        filled = [row for row in rows if cells[row]]
        if filled and places[row := filled[-1]] == math.inf:
            return Doubt(row, f"{name} must be a number to order rows by, not {order[row]!r}")
        for above, row in pairwise(filled):
            if places[above] == places[row]:
                reason = f"{name} is {order[row]} twice in one text; group it by more columns"
                return Doubt(row, reason)
    return None


def unspelt(
    texts: Iterable[Sequence[int]], cells: Sequence[str], sentences: Sequence[str]
) -> Iterator[tuple[int, bool]]:
    """The first row of each text that does not begin as the sentence beside it does.

    It comes with True if the text is a later part of that sentence, as where a table of results
    keeps only the critical words. Otherwise the sentence may be the text's context.
    """
    for rows in filter(None, texts):
        whole, spelt = _letters(sentences[rows[0]]), _letters("".join(cells[row] for row in rows))
        # A table may lack the last words, but a single row may begin as its context does.
        is_spelt = whole in spelt or (len(rows) > 1 and whole.startswith(spelt))
        if not is_spelt and _TWO_WORDS.search(sentences[rows[0]]):
            yield rows[0], whole.find(spelt) > 0


def continues(before: str, after: str) -> bool:
    """Whether one text breaks off inside a sentence, and another plainly goes on from there.

    >>> continues("The owl", "ate"), continues("saw", "Kim."), continues("The owl", "The owls")
    (True, True, False)
    """
    first, second = (list(map(_letters, text.split())) for text in (before, after))
    # The wordings of two conditions share most of their words, unlike two parts of a sentence.
    shared = len(set(first) & set(second) - {""})
    if looks_finished(before) or 2 * shared > min(len(first), len(second)):
        return False
    # In text without capitals, length is the only sign: alternatives such as `the cake` and
    # `a shoe` tend to be equally long.
    is_unlike = _starts_sentence(before) or len(first) != len(second)
    return looks_finished(after) or (is_unlike and not _has_capital(after))


def worst_doubt(
    texts: Sequence[Sequence[int]],
    cells: Sequence[str],
    keys: NamedColumns,
    places: NamedColumns,
    is_guess: bool,
) -> Doubt | None:
    """The most serious sign that the rows are grouped wrongly; of equally serious ones, the first.

    ``cells`` has each row's words, ``keys`` the columns that group the rows, and ``places`` the
    columns that number them. ``is_guess`` says that the user did not name the grouping.
    """
    filled = [own for rows in texts if (own := [row for row in rows if cells[row]])]
    doubts = [*_missing_keys(cells, keys), *_broken_sentences(filled, cells, keys, places)]
    for name, column in places.items():
        numbered = (_misnumbered(rows, cells, name, column, is_guess) for rows in filled)
        doubts += filter(None, numbered)
    return min(doubts, key=lambda doubt: (not doubt.is_grave, doubt.row), default=None)


def _missing_keys(cells: Sequence[str], keys: NamedColumns) -> Iterator[Doubt]:
    """Rows that lack the keys of the row above, as merged cells do once they are saved as text."""
    above: tuple[str, ...] = ()
    for row, key in enumerate(zip(*keys.values(), strict=True)):
        if not cells[row]:
            continue
        changed = {
            name: own for name, own, old in zip(keys, key, above, strict=False) if own != old
        }
        if not any(key):
            reason = f"no value for {', '.join(keys)}; fill it in on every row"
            yield Doubt(row, reason, is_grave=True)
        elif changed and not any(changed.values()):
            reason = "is empty, so this row is not read with the one above; fill it in"
            yield Doubt(row, f"{next(iter(changed))} {reason}")
        above = key


def _broken_sentences(
    texts: Sequence[Sequence[int]], cells: Sequence[str], keys: NamedColumns, places: NamedColumns
) -> Iterator[Doubt]:
    """Texts that begin inside the sentence of the row above, as they do after a mistyped key."""
    if not keys:
        return
    filled = sorted(row for rows in texts for row in rows)
    above_row = {row: above for above, row in pairwise(filled)}
    # The first row of a text that seems to carry on an unfinished sentence, since it begins in
    # lower case.
    carried_on: int | None = None
    is_open = False
    for rows in sorted(texts, key=min):
        first, above = rows[0], above_row.get(rows[0])
        if above is not None and above not in rows and not looks_finished(cells[above]):
            for name, column in keys.items():
                own, old = column[first], column[above]
                if own != old and all(_alike(one[first], one[above]) for one in keys.values()):
                    yield Doubt(first, f"{name} is {own!r} here and {old!r} above, so {_CUT}")
            for name, column in places.items():
                if name not in keys and _number(column[first]) - _number(column[above]) == 1:
                    yield Doubt(first, f"{name} goes on to {column[first]}, yet {_CUT}")
        # Where the keys and numbers show nothing, a doubt needs a whole sentence that is spread
        # over texts: one that begins with a capital, goes on in lower case, and ends with a stop.
        is_finished = looks_finished(cells[rows[-1]])
        if is_open and not _has_capital(cells[first]):
            carried_on = first if carried_on is None else carried_on
            if is_finished:
                yield Doubt(carried_on, f"the row begins with a small letter, and {_CUT}")
            is_open = not is_finished
        else:
            carried_on, is_open = None, _starts_sentence(cells[first]) and not is_finished


def _misnumbered(
    rows: Sequence[int], cells: Sequence[str], name: str, column: Sequence[str], is_guess: bool
) -> Doubt | None:
    """The first row of a text whose number does not follow that of the row before it."""
    numbers = {row: _number(column[row]) for row in rows}
    distinct = len(set(numbers.values()))
    # Region numbers are checked less strictly. The words of a region share its number, and a
    # condition may reorder the regions, as in subject and object relative clauses.
    is_region = "region" in name.casefold()
    # The numbers may start again after a sentence, and then some occur twice. If none does, a
    # number that goes back means that the rows are shuffled, which is harmless only if each row is
    # a whole sentence.
    may_restart = distinct < len(rows) or all(looks_finished(cells[row]) for row in rows)
    for last, row in pairwise(rows):
        if numbers[last] == math.inf or numbers[row] > numbers[last] or distinct == 1:
            continue
        twice = f"{name} is {column[row]} twice in one text; group the rows by more columns"
        if numbers[row] == numbers[last]:
            # The tokens of one word may share its position, but two words do not.
            has_phrases = " " in cells[row] and " " in cells[last]
            if has_phrases or (not is_region and (is_guess or cells[row] == cells[last])):
                return Doubt(row, twice)
        elif not (may_restart and looks_finished(cells[last])):
            reason = (
                f"{name} goes back from {column[last]} to {column[row]} inside a text; rows are "
                f"read in the table's order, so order them by {name}, or group them by more columns"
            )
            return Doubt(row, reason, is_grave=not is_region)
        elif is_guess:
            return Doubt(row, twice)
    return None


def _first_word(text: str) -> str:
    return next(iter(text.lstrip(OPENERS + " ").split()), "")


def _has_capital(text: str) -> bool:
    """Whether a text may begin a sentence: it starts with neither a small letter nor a comma."""
    first = _first_word(text)[:1]
    return not first.islower() and first not in (",", ";")


def _starts_sentence(text: str) -> bool:
    """Whether a text's first word has a capital, and is not all in capitals as a label may be."""
    word = _first_word(text)
    return word[:1].isupper() and not word[1:].isupper()


def _alike(key: str, other: str) -> bool:
    """Whether two keys differ at most in letter case and in the spaces between their words."""
    return key.casefold().split() == other.casefold().split()


def _number(cell: str) -> float:
    """The number in a cell; infinity for any other cell, so that it sorts last."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return math.inf
    return number if math.isfinite(number) else math.inf


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
