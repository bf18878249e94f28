"""Event files, as OpenNLP and Zhang Le's toolkit write them: an outcome with its predicates."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from pcfgrs._base.files import StrPath, display_name, read_lines
from pcfgrs._base.folders import find_data_files
from pcfgrs._base.running import one_of
from pcfgrs.errors import InputError

VALUE_MARKS = ("=", ":")
OUTCOME_PLACES = ("first", "last")

Context = list[str | tuple[str, float]]

_NUMBER = re.compile(
    r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|[+-]?(nan|inf|infinity)", re.I | re.A
)
_ENDS_IN_FRACTION = re.compile(r".+([=:])[+-]?\d*\.\d+")
_NAMED = re.compile(r".+(=.+|:[+-]?[\d.]+)")
# This many first lines decide where the outcome stands, and whether predicates have values.
_LINES_SAMPLED = 1000
# Outcomes are few and predicates many. So the last fields are predicates if they are of at least
# this many kinds, and of this many times as many kinds as the first fields.
_MANY_KINDS, _TIMES_AS_MANY_KINDS = 10, 3
# They are also predicates if a sign of one, such as a name with a value, is on the last field of
# one line in this many, and more than this many times as often as on the first field.
_LINES_PER_SIGN, _TIMES_AS_MANY_SIGNS = 3, 2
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
            a file that could as well have it last is refused.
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
    lines = (line for line in enumerate(map(str.split, read_lines(file, encoding)), 1) if line[1])
    sample = list(islice(lines, _LINES_SAMPLED))
    whole = [line for line in sample if len(line[1]) > 1]
    if outcome is None and not _shows_outcomes_first([fields for _, fields in whole]):
        number, fields = whole[0]
        raise InputError(
            f"the outcome could be {fields[-1]!r} as well as {fields[0]!r}", name, number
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


def _shows_outcomes_first(lines: list[list[str]]) -> bool:
    """Whether the last fields are plainly predicates, by a sign that the first ones lack."""
    firsts, lasts = [line[0] for line in lines], [line[-1] for line in lines]
    middles = {field for line in lines for field in line[1:-1]}
    first_kinds, last_kinds = len(set(firsts)), len(set(lasts))

    def favours_first(is_predicate: Callable[[str], object]) -> bool:
        first, last = (sum(map(bool, map(is_predicate, end))) for end in (firsts, lasts))
        return last > _TIMES_AS_MANY_SIGNS * first and _LINES_PER_SIGN * last >= len(lines)

    # Where only one end has names, as in `wet cold label=stay`, it may well be the outcome.
    has_names = not middles or any(map(_NAMED.fullmatch, middles))
    is_text = len(middles) > len(lines)
    return (
        max(first_kinds, last_kinds) <= 1
        or (first_kinds > 1 and last_kinds >= max(_TIMES_AS_MANY_KINDS * first_kinds, _MANY_KINDS))
        or (has_names and favours_first(lambda field: _NAMED.fullmatch(field) or field == "bias"))
        or (is_text and favours_first(lambda field: field.endswith((".", "?", "!"))))
        or favours_first(_ENDS_IN_FRACTION.fullmatch)
        or favours_first(middles.__contains__)
    )


def _check_for_values(lines: list[tuple[int, list[str]]], file: str) -> None:
    """Refuse to take measurements for binary predicates."""
    matches = (
        (n, next(filter(None, map(_ENDS_IN_FRACTION.fullmatch, fields)), None))
        for n, fields in lines
    )
    fractions = [(number, found) for number, found in matches if found]
    if 2 * len(fractions) > len(lines):
        number, (field, mark) = fractions[0][0], fractions[0][1].group(0, 1)
        raise InputError(f"{field!r} and its like look like real values", file, number).with_remedy(
            f"give values={mark!r}, or 'none' for binary predicates",
            f"give --values {mark}, or none for binary predicates",
        )
