"""The E-step over a corpus, chunk by chunk."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.running import Progress
from pcfgrs._cluster import Shared, checked_client, run_sentences
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.text.prepared import Prepared

if TYPE_CHECKING:
    import numpy as np
    from distributed import Client
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]


class Evidence(NamedTuple):
    """The result of the E-step on some sentences."""

    counts: Floats
    """Each rule's expected uses; empty if they were not asked for."""
    logprobs: Floats
    """Each sentence's log probability: -inf without a parse, and NaN past a limit."""

    def loglik(self) -> float:
        """The log-likelihood of the sentences that have a parse."""
        return math.fsum(filter(math.isfinite, self.logprobs.tolist()))

    def skipped(self) -> list[int]:
        """The positions of the other sentences."""
        return [at for at, value in enumerate(self.logprobs.tolist()) if not math.isfinite(value)]


class Corpus:
    """Sentences that are read once for each update of ``grammar``."""

    def __init__(
        self,
        grammar: Grammar,
        sentences: Iterable[Prepared],
        threads: int | None,
        client: Client | None,
    ) -> None:
        self.sentences = list(sentences)
        self.threads = threads
        self._client = checked_client(client)
        self._start = Shared(None, _first_estimate, grammar)

    def __len__(self) -> int:
        return len(self.sentences)

    def tokens(self, skipped: Iterable[int]) -> int:
        """The number of tokens, less those of the sentences at these positions."""
        lengths = [len(tokens) for tokens, _, _ in self.sentences]
        return sum(lengths) - sum(lengths[at] for at in skipped)

    def expect(self, estimate: _core.Estimate, count: bool, label: str) -> Evidence:
        """Run the E-step on the corpus, which must not be empty.

        ``count`` asks for the expected counts, and ``label`` names the progress bar.
        """
        import numpy as np

        # Workers get the rules once, and then only each update's probabilities.
        shared = Shared(estimate, _later_estimate, estimate.probs(), self._start)
        work = partial(_expect, count)
        parts = run_sentences(
            work, shared, self.sentences, self.threads, self._client, len(self), label
        )
        _, (counts, first) = next(parts)
        logprobs = [first]
        for _, part in parts:
            counts += part.counts
            logprobs.append(part.logprobs)
        return Evidence(counts, np.concatenate(logprobs))


def _first_estimate(grammar: Grammar) -> _core.Estimate:
    return _core.Estimate(grammar._core)


def _later_estimate(probs: Floats, start: _core.Estimate) -> _core.Estimate:
    return start.with_probs(probs)


def _expect(
    count: bool,
    estimate: _core.Estimate,
    sentences: list[Prepared],
    threads: int | None,
    progress: Progress | None,
) -> Evidence:
    return Evidence(*estimate.expect(sentences, count, threads, progress))
