"""What a grammar holds, and what may be wrong with it."""

from __future__ import annotations

import html
import math
from dataclasses import dataclass
from typing import NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.strings import listed
from pcfgrs.errors import GrammarError
from pcfgrs.grammar.rules import is_about_one

_NAMES_SHOWN = 20
_WORDS_SHOWN = 5


class Subsymbol(NamedTuple):
    """One of the symbols that a latent grammar split a symbol into.

    >>> from pcfgrs import Grammar, Treebank
    >>> bank = Treebank.from_string("(ROOT (S (N she) (V saw) (N her))) " * 50)
    >>> sorted(part.words[0] for part in Grammar.from_treebank(bank, cycles=1).report().splits["N"])
    ['her', 'she']
    """

    name: str
    member: int
    """Its grammar in an ensemble, from 0."""
    path: str
    """A 0 or a 1 for each split that made it: the longer the shared beginning, the more alike."""
    share: float
    """Its share of the expected uses of the symbol, within that grammar."""
    words: tuple[str, ...]
    """For a subtag, its likeliest words."""


@dataclass(frozen=True, repr=False)
class GrammarReport:
    """The result of ``Grammar.report``. Printed, it is a summary; its fields hold every name.

    >>> from pcfgrs import Grammar
    >>> report = Grammar.from_string("S -> 'a' [0.5] | B [0.2]\\nC -> C 'c'").report()
    >>> report.undefined, report.unproductive, report.unreachable, report.off_totals
    (('B',), ('C',), ('C',), {'S': 0.7})
    """

    start: str
    rules: int
    nonterminals: int
    helpers: int
    words: int
    word_classes: int
    undefined: tuple[str, ...]
    """Symbols that are used but have no rules."""
    unproductive: tuple[str, ...]
    """Symbols that have rules, but derive no finite tree of positive weight."""
    unreachable: tuple[str, ...]
    """Symbols that no rules lead to from the start."""
    nullable: tuple[str, ...]
    """Symbols that can derive the empty string."""
    totals: dict[str, float]
    """The total weight of each left side."""
    finite_mass: float
    """The total weight of the start symbol's finite trees; infinite if that sum diverges."""
    splits: dict[str, tuple[Subsymbol, ...]] | None = None
    """For a latent grammar, the subsymbols of each symbol. Printing shows the first member's."""

    @property
    def off_totals(self) -> dict[str, float]:
        """The totals that are more than 0.02 from 1."""
        return {lhs: total for lhs, total in self.totals.items() if not is_about_one(total)}

    def rows(self) -> list[tuple[str, str]]:
        """The summary, as pairs of heading and text."""
        lists = {
            "undefined": self.undefined,
            "unproductive": self.unproductive,
            "unreachable": self.unreachable,
            "nullable": self.nullable,
            "totals not 1": [f"{lhs} ({total:.6g})" for lhs, total in self.off_totals.items()],
        }
        return [
            ("start", self.start),
            ("rules", str(self.rules)),
            ("nonterminals", str(self.nonterminals)),
            *([("helpers among them", str(self.helpers))] if self.helpers else []),
            ("words", str(self.words)),
            *([("word classes", str(self.word_classes))] if self.word_classes else []),
            *((name, listed(names, _NAMES_SHOWN) or "none") for name, names in lists.items()),
            ("mass of finite trees", f"{self.finite_mass:.9g}"),
            *(row for split in (self.splits or {}).items() for row in _split_rows(*split)),
        ]

    def __repr__(self) -> str:
        return "\n".join(f"{heading:<21} {text}" for heading, text in self.rows())

    def _repr_html_(self) -> str:
        rows = (
            f"<tr><th>{html.escape(name)}</th><td>{html.escape(text)}</td></tr>"
            for name, text in self.rows()
        )
        return f"<table>{''.join(rows)}</table>"


def report(grammar: _core.Grammar) -> GrammarReport:
    """Examine a grammar."""
    survey = grammar.survey()
    helpers = {name for name, shown in grammar.hidden() if shown is None}
    classes = [is_class for _, is_class in grammar.words()]
    try:
        mass = _core.finite_mass(grammar)
    except GrammarError:
        mass = math.inf
    return GrammarReport(
        start=grammar.start,
        rules=len(grammar),
        nonterminals=len(survey),
        helpers=sum(name in helpers for name, *_ in survey),
        words=classes.count(False),
        word_classes=classes.count(True),
        undefined=tuple(name for name, rules, *_ in survey if not rules),
        unproductive=tuple(name for name, rules, *_, fertile, _ in survey if rules and not fertile),
        unreachable=tuple(name for name, _, _, reachable, *_ in survey if not reachable),
        nullable=tuple(name for name, *_, nullable in survey if nullable),
        totals={name: total for name, rules, total, *_ in survey if rules},
        finite_mass=mass,
        splits=_splits(grammar) if grammar.is_latent else None,
    )


def _splits(grammar: _core.Grammar) -> dict[str, tuple[Subsymbol, ...]]:
    found = _core.subsymbols(grammar, _WORDS_SHOWN)
    totals: dict[tuple[str, int], float] = {}
    for _, base, member, _, count, _ in found:
        totals[base, member] = totals.get((base, member), 0.0) + count
    splits: dict[str, list[Subsymbol]] = {}
    for name, base, member, path, count, words in found:
        share = count and count / totals[base, member]
        splits.setdefault(base, []).append(Subsymbol(name, member, path, share, tuple(words)))
    return {base: tuple(splits[base]) for base in sorted(splits)}


def _split_rows(base: str, subsymbols: tuple[Subsymbol, ...]) -> list[tuple[str, str]]:
    """A row for each subtag, or one for all the subsymbols of a phrase."""
    first = [part for part in subsymbols if part.member == 0]
    shares = [f"{part.path or '-'} ({part.share:.0%})" for part in first]
    if not any(part.words for part in first):
        return [(base, ", ".join(shares))] if len(first) > 1 else []
    return [
        (part.name, f"{share}: {' '.join(part.words)}")
        for part, share in zip(first, shares, strict=True)
    ]
