"""Handing text and Python's rules to the core's reader; docs/grammars.md has the notations."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

import pcfgrs._core as _core
from pcfgrs._base.files import plain_newlines
from pcfgrs.errors import GrammarError, PcfgrsWarning
from pcfgrs.grammar.rules import Word

# The formats that keep a whole grammar in one text.
ONE_TEXT = ("text", "nltk", "johnson", "earleyx", "collins")


def from_text(
    text: str,
    start: str | None,
    normalize: bool,
    format: str | None = None,
    lexicon: tuple[str, str] | None = None,
    named_like_rules: bool = False,
) -> _core.Grammar:
    """The grammar in a text. ``lexicon`` is the text of a second file, and its name."""
    with _valid_unicode():
        grammar, remarks = _core.read_grammar(
            plain_newlines(text), lexicon, format, start, bool(normalize), named_like_rules
        )
    for remark in remarks:
        warnings.warn(remark, PcfgrsWarning, stacklevel=3)
    return grammar


def from_triples(
    rules: Iterable[Sequence[Any]], start: str | None, normalize: bool
) -> _core.Grammar:
    """The grammar of ``(lhs, rhs, weight)`` triples, whose weights may be left out or None."""
    with _valid_unicode():
        return _core.grammar_of_rules(map(_checked, rules), Word, start, bool(normalize))


def _checked(rule: Sequence[Any]) -> tuple[str, list[str], float | None]:
    match rule:
        case [str(lhs), [*rhs], *rest] if len(rest) < 2 and all(isinstance(x, str) for x in rhs):
            weight = rest[0] if rest else None
        case _:
            raise GrammarError(f"a rule is (symbol, list of strings, weight), not {rule!r}")
    if weight is None:
        return lhs, rhs, None
    if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
        raise GrammarError(f"a weight must be a number from 0 up, not {weight!r}")
    if weight and not float(weight):
        raise GrammarError(f"a weight of {lhs} is too small for a floating-point number")
    return lhs, rhs, abs(float(weight))


@contextmanager
def _valid_unicode() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        piece = error.object[max(error.start - 20, 0) : error.end]
        raise GrammarError(f"{piece!r} is not valid Unicode") from None
