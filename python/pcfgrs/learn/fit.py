"""The result of inside-outside."""

from __future__ import annotations

import html
from dataclasses import dataclass

from pcfgrs._base.strings import aligned, counted
from pcfgrs.grammar.grammar import Grammar


@dataclass(frozen=True, repr=False)
class Fit:
    """A learned grammar with its learning curve. ``str`` gives the likelihoods as a table.

    >>> from pcfgrs import Grammar, inside_outside
    >>> fit = inside_outside(Grammar.from_string("S -> a | b"), ["a", "a", "b"], iterations=1)
    >>> fit
    <Fit: 1 update on 3 sentences, log-likelihood -2.08 to -1.91>
    >>> print(fit)
    updates  loglik
          0  -2.079
          1  -1.910
    """

    grammar: Grammar
    """The rules, with their probabilities after the last update."""
    loglik: tuple[float, ...]
    """The natural log of the probability of the sentences: ``loglik[k]`` is after k updates."""
    held_out_loglik: tuple[float, ...]
    """The same for the held-out sentences that had a parse at the start; empty without any."""
    converged: bool
    """Whether the last update changed the log-likelihood by no more than the tolerance."""
    sentences: int
    """The number of sentences learned from."""
    tokens: int
    """The number of tokens in them."""
    held_out_tokens: int
    """The number of tokens behind ``held_out_loglik``."""
    skipped: tuple[int, ...]
    """The positions of the sentences left out: without a parse, or past the length limit."""
    too_long: int
    """How many of those were past the limit."""

    @property
    def iterations(self) -> int:
        """The number of updates made."""
        return len(self.loglik) - 1

    def __repr__(self) -> str:
        skipped = f" ({len(self.skipped):,} skipped)" if self.skipped else ""
        return (
            f"<Fit: {counted(self.iterations, 'update')} on {counted(self.sentences, 'sentence')}"
            f"{skipped}, log-likelihood {self.loglik[0]:,.2f} to {self.loglik[-1]:,.2f}>"
        )

    def __str__(self) -> str:
        columns = {"updates": range(len(self.loglik)), "loglik": self.loglik}
        if self.held_out_loglik:
            columns["held_out"] = self.held_out_loglik
        return "\n".join(aligned(list(columns), list(zip(*columns.values(), strict=True))))

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self)[1:-1])}</p><pre>{self}</pre>"
