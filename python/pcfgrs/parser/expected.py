"""The E-step of inside-outside, on its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import pcfgrs._core as _core
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.strings import aligned
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.grammar.rules import Rule
from pcfgrs.learn.corpus import Corpus
from pcfgrs.learn.curve import Curve
from pcfgrs.text.prepared import Prepared
from pcfgrs.tree.walking import Production

if TYPE_CHECKING:
    from distributed import Client

_ROWS_SHOWN = 40


class ExpectedCounts(Mapping[Rule, float]):
    """Each rule's expected number of uses, in the order of ``grammar.rules``.

    A rule is found as a `Rule`, or by its text without the weight, as in ``"S -> NP 'hoot'"``.

    >>> from pcfgrs import Grammar, Parser
    >>> counts = Parser(Grammar.from_string("S -> 'a' S | 'a'")).expected_counts(["a a a"])
    >>> round(counts["S -> 'a' S"], 9), round(counts.loglik, 3)
    (2.0, -2.079)
    """

    def __init__(self, rules: Sequence[Rule], counts: Sequence[float], loglik: float) -> None:
        self._rules, self._counts = rules, counts
        self.loglik = loglik
        """The natural log of the probability of the sentences that have a parse."""

    def __getitem__(self, rule: Rule | str) -> float:
        text = _text(rule) if isinstance(rule, Rule) else " ".join(str(rule).split())
        if text not in self._by_text:
            raise KeyError(rule)
        return self._by_text[text]

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def __repr__(self) -> str:
        used = [(n, _text(rule)) for rule, n in zip(self._rules, self._counts, strict=True) if n]
        left_out = len(self) - len(used[:_ROWS_SHOWN])
        footer = [f"[and {left_out:,} more]"] * (left_out > 0)
        return "\n".join(aligned(["expected", "rule"], used[:_ROWS_SHOWN]) + footer)

    @lazy_property
    def _by_text(self) -> dict[str, float]:
        # As tuples, the rules A -> B and A -> 'B' would be equal.
        return dict(zip(map(_text, self._rules), self._counts, strict=True))


def expected_counts(
    grammar: Grammar, sentences: list[Prepared], threads: int | None, client: Client | None
) -> ExpectedCounts:
    """The work of ``Parser.expected_counts``."""
    estimate, rules = _core.Estimate(grammar._core), grammar.rules
    if not sentences:
        return ExpectedCounts(rules, [0.0] * len(rules), 0.0)
    curve = Curve(Corpus(grammar, sentences, threads, client), "sentence")
    loglik, counts = curve.score(estimate, "counting", count=True)
    return ExpectedCounts(rules, counts.tolist(), loglik)


def _text(rule: Rule) -> str:
    return str(Production(rule.lhs, rule.rhs))
