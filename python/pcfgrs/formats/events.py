"""Event files, as OpenNLP and Zhang Le's toolkit write them: an outcome with its predicates."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from pcfgrs._base.files import StrPath, display_name, find_data_files, read_lines
from pcfgrs._base.running import one_of
from pcfgrs._base.strings import ascii_split
from pcfgrs.errors import InputError, PcfgrsWarning

VALUE_MARKS = ("=", ":")
OUTCOME_PLACES = ("first", "last")

Context = list[str | tuple[str, float]]

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?(nan|inf|infinity)", re.I | re.A)
_ENDS_IN_FRACTION = re.compile(r".+([=:])[+-]?\d*\.\d+")
_NAMED = re.compile(r".+(=.+|:[+-]?[\d.]+)")
_LINES_SAMPLED = 1000
# A name with so many different fractions is a measurement, and no category.
_MANY_FRACTIONS = 5
# So many outcomes, of which most occur once, leave nothing to learn.
_MANY_OUTCOMES = 20
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")


def read_events(
    source: StrPath | Iterable[StrPath],
    values: str | None = None,
    *,
    outcome: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[Context, str]]:
    """The (predicates, outcome) of each line of some files, as ``MaxEnt.train`` takes them.

    Args:
        source: A file, folder, glob or list of those.
        values: None for binary predicates, which keeps ``year=1990`` whole. ``"="`` reads
            OpenNLP's ``length=2.5`` as a value, and ``":"`` Zhang Le's ``length:2.5``.
            Files that are plainly real-valued are refused without one; ``"none"`` reads them.
        outcome: Whether it is ``"first"`` or ``"last"`` on its line. By default it is first, and
            files that plainly have it last are refused.
        encoding: The files' encoding, if not UTF-8.

    >>> from pathlib import Path
    >>> _ = Path("walks.txt").write_text("stay rain=2.5 cold\\n")
    >>> list(read_events("walks.txt", values="="))
    [([('rain', 2.5), 'cold'], 'stay')]
    """
    one_of("values", values, (None, *VALUE_MARKS, "none"))
    one_of("outcome", outcome, (None, *OUTCOME_PLACES))
    files = find_data_files(source)
    return (event for file in files for event in _events(file, values, outcome, encoding))


def read_context(fields: list[str], values: str | None, file: str, line: int) -> Context:
    """The predicates that some fields of a line stand for.

    >>> read_context(["year:1990", "at:home"], ":", "walks.txt", 1)
    [('year', 1990.0), 'at:home']
    """
    if values not in VALUE_MARKS:
        return list(fields)
    context: Context = []
    for field in fields:
        name, _, number = field.rpartition(values)
        if name and _DECIMAL_COMMA.fullmatch(number):
            raise InputError(f"write the value of {field!r} with a point, and no comma", file, line)
        if not name or not _NUMBER.fullmatch(number):
            context.append(field)
        elif math.isfinite(value := float(number)):
            context.append((name, value))
        else:
            raise InputError(f"the value of {field!r} is not a finite number", file, line)
    return context


def _events(
    file: str, values: str | None, outcome: str | None, encoding: str | None
) -> Iterator[tuple[Context, str]]:
    name = display_name(file)
    lines = (line for line in enumerate(map(ascii_split, read_lines(file, encoding)), 1) if line[1])
    sample = list(islice(lines, _LINES_SAMPLED))
    if outcome is None and _has_outcomes_last([fields for _, fields in sample if len(fields) > 1]):
        number, fields = sample[0]
        raise InputError(
            f"{fields[0]!r} looks like a predicate, and {fields[-1]!r} like its outcome",
            name,
            number,
        ).with_remedy('give outcome="last", or "first"', "give --outcome last, or first")
    if values is None:
        _check_for_values(sample, name)
    any_predicates = False
    for number, fields in chain(sample, lines):
        label = fields.pop(-1 if outcome == "last" else 0)
        any_predicates |= bool(fields)
        yield read_context(fields, values, name, number), label
    if not any_predicates:
        raise InputError(
            "no events: a line is an outcome and predicates, with spaces between", name
        )


def _has_outcomes_last(lines: list[list[str]]) -> bool:
    """Whether the last fields are plainly the outcomes. The manual states the rule."""
    firsts, lasts = [line[0] for line in lines], {line[-1] for line in lines}
    middles = {field for line in lines for field in line[1:-1]}
    are_bare = not any(map(_NAMED.fullmatch, lasts))
    if 2 * sum(map(bool, map(_NAMED.fullmatch, firsts))) > len(lines):
        return are_bare and (not middles or any(map(_NAMED.fullmatch, middles)))
    kinds = len(set(firsts))
    if not (1 < len(lasts) < kinds and lasts.isdisjoint(middles)):
        return False
    # Text begins with a capital.
    words = {field.lower() for field in middles}
    if 2 * sum(first.lower() in words for first in firsts) > len(lines):
        return True
    return are_bare and (
        (kinds >= max(_MANY_OUTCOMES, 5 * len(lasts)) and 2 * kinds > len(lines))
        or {last.lower() for last in lasts} == {"yes", "no"}
        or _decides_last_better({tuple(line) for line in lines})
    )


def _decides_last_better(lines: set[tuple[str, ...]]) -> bool:
    """Whether the rest of a line leaves its first field open far more often than its last.

    Rows of one length are a table, which may be read from either end.
    """

    def open_choices(distinct: set[tuple[str, ...]], rest: slice) -> int:
        return len(distinct) - len({line[rest] for line in distinct})

    first, last = open_choices(lines, slice(1, None)), open_choices(lines, slice(-1))
    # A predicate may follow from the others, as a word's shape does, but an outcome needs them all.
    last_without_first = open_choices({line[1:] for line in lines}, slice(-1))
    is_ragged = len(set(map(len, lines))) > 1
    # Noise alone makes the ratio 2 at most.
    is_clear = min(first, last_without_first) >= 3 * max(last, 1) and 5 * first >= len(lines)
    return is_ragged and is_clear


def _check_for_values(lines: list[tuple[int, list[str]]], file: str) -> None:
    """Refuse to take measurements for binary predicates; warn where there are too few to tell."""
    matches = (
        (n, next(filter(None, map(_ENDS_IN_FRACTION.fullmatch, fields)), None))
        for n, fields in lines
    )
    fractions = [(number, found) for number, found in matches if found]
    if 2 * len(fractions) <= len(lines):
        return
    number, (field, mark) = fractions[0][0], fractions[0][1].group(0, 1)
    if len({found[0] for _, found in fractions}) >= _MANY_FRACTIONS:
        raise InputError(f"{field!r} and its like look like real values", file, number).with_remedy(
            f"give values={mark!r}, or 'none' for binary predicates",
            f"give --values {mark}, or none for binary predicates",
        )
    warnings.warn(
        f"{file}, line {number}: {field!r} is read as one binary predicate; "
        f"for real values pass values={mark!r} (--values {mark})",
        PcfgrsWarning,
        stacklevel=2,
    )
