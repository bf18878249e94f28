"""The log-likelihood of a corpus from update to update."""

from __future__ import annotations

import math
import warnings
from typing import TYPE_CHECKING

import pcfgrs._core as _core
from pcfgrs._base.strings import counted
from pcfgrs.errors import InputError, NoParseError, PcfgrsWarning
from pcfgrs.learn.corpus import Corpus
from pcfgrs.learn.examples import why_skipped

if TYPE_CHECKING:
    from pcfgrs.learn.corpus import Floats


class Curve:
    """Scores one corpus again and again, and tells the user of sentences without a parse."""

    def __init__(self, corpus: Corpus, noun: str) -> None:
        if not corpus:
            raise InputError(f"there are no {noun}s")
        self.corpus = corpus
        self.skipped: list[int] = []
        self.too_long = 0
        self._noun = noun
        self._is_new = True
        self._has_lost = False

    def score(
        self, estimate: _core.Estimate, label: str, count: bool = False
    ) -> tuple[float, Floats]:
        """The log-likelihood and the expected counts.

        Sentences that had no parse at the first call are left out. If an update has made another
        sentence impossible, the log-likelihood is -inf.
        """
        evidence = self.corpus.expect(estimate, count, label)
        skipped = evidence.skipped()
        if self._is_new and len(skipped) == len(self.corpus):
            raise NoParseError(f"no {self._noun} has a parse; {self._first(estimate, skipped)}")
        if self._is_new and skipped:
            self._warn(estimate, skipped, "left out")
        elif lost := sorted(set(skipped).difference(self.skipped)):
            if not self._has_lost:
                self._warn(estimate, lost, "made impossible by an update, which smoothing prevents")
            self._has_lost = True
            return -math.inf, evidence.counts
        self._is_new, self.skipped = False, skipped
        self.too_long = sum(math.isnan(evidence.logprobs[at]) for at in skipped)
        return evidence.loglik(), evidence.counts

    def _first(self, estimate: _core.Estimate, positions: list[int]) -> str:
        return (
            f"the first is {why_skipped(estimate.grammar(), self.corpus.sentences[positions[0]])}"
        )

    def _warn(self, estimate: _core.Estimate, positions: list[int], what: str) -> None:
        share = f"{len(positions):,} of {counted(len(self.corpus), self._noun)}"
        message = f"{share} {what}; {self._first(estimate, positions)}"
        warnings.warn(message, PcfgrsWarning, stacklevel=4)
