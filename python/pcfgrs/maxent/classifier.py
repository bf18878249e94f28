"""Maximum-entropy classifiers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.memory import require_memory
from pcfgrs._base.running import chunks, progress_bar, thread_count, whole_number
from pcfgrs._base.saved import SavedModel
from pcfgrs._core import MaxEnt as CoreMaxEnt
from pcfgrs.errors import InputError
from pcfgrs.maxent.settings import RATE, TOLERANCE, Settings

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

Predicates = str | Mapping[str, float | str] | Iterable[str | tuple[str, float]]
Outcome = str | int
Event = tuple[Predicates, Outcome]

_PROBABILITIES_PER_CALL = 1 << 20
_CONTEXTS_PER_CALL = 20_000


@dataclass(frozen=True)
class Report:
    """How training went.

    >>> report = MaxEnt.train([(["x"], "A"), (["x"], "A"), (["x"], "B")]).report
    >>> print(report)
    converged after 1 iteration: log-likelihood -1.90954, gap ...
    """

    loglik: tuple[float, ...]
    """The log-likelihood of the events after 0, 1, 2... iterations."""
    objective: tuple[float, ...]
    """The same less the prior's penalty: what training maximizes."""
    gap: float
    """The largest relative difference left between an observed and an expected feature total."""
    converged: bool
    """Whether the gap is within the tolerance."""

    @property
    def iterations(self) -> int:
        """The iterations that were run.

        >>> Report((-2.0, -1.0), (-2.0, -1.0), 0.0, True).iterations
        1
        """
        return len(self.loglik) - 1

    def __repr__(self) -> str:
        return (
            f"{'converged' if self.converged else 'stopped short of convergence'} after "
            f"{_counted({'iteration': self.iterations})}: "
            f"log-likelihood {self.loglik[-1]:.6g}, gap {self.gap:.2g}"
        )


@dataclass(frozen=True)
class EventScores:
    """How well a model predicts some events.

    >>> model = MaxEnt.train([(["x"], "A"), (["x"], "B")])
    >>> model.evaluate([(["x"], "A")])
    EventScores(events=1, correct=1, accuracy=100.0, loglik=-0.693..., entropy=1.0)
    """

    events: int
    correct: int
    accuracy: float
    """In percent."""
    loglik: float
    """The sum of the outcomes' natural log probabilities; -inf if the model lacks one of them."""
    entropy: float
    """The conditional entropy of the model's outcome given these contexts, in bits."""


class MaxEnt(SavedModel):
    """A conditional maximum-entropy model: the probability of an outcome given some predicates.

    Predicates are a list of strings, or one string with spaces between them. In a dict, a number
    is a real value, as in ``{"length": 2.5}``. A string or False is a category:
    ``{"word": "owl"}`` is the predicate ``word=owl``, and ``{"long": False}`` is ``long=False``.
    True is the bare name. Predicates that the model does not have are ignored.

    >>> model = MaxEnt.train([(["x"], "A")] * 3 + [(["x"], "B")])
    >>> model
    <MaxEnt: 2 outcomes, 1 predicate, 2 features>
    >>> model.predict(["x"]), round(model.probabilities(["x"])["A"], 6)
    ('A', 0.75)
    """

    _core: CoreMaxEnt
    _core_type = CoreMaxEnt

    @classmethod
    def train(
        cls,
        events: Iterable[Event],
        algorithm: str = "gis",
        iterations: int = 100,
        cutoff: int = 0,
        variance: float | None = None,
        *,
        correction: bool = False,
        tolerance: float = TOLERANCE,
        rate: float = RATE,
        seed: int = 0,
        threads: int | None = None,
    ) -> MaxEnt:
        """Fit a model. No bias is added: for one, give every event the same extra predicate.

        Args:
            events: Pairs of predicates and an outcome, which is a string, an int or a bool.
            algorithm: ``gis``, ``lbfgs`` or ``adagrad``.
            iterations: The most iterations to run; for AdaGrad, passes over the events.
            cutoff: A (predicate, outcome) pair gets a weight if more events than this have it.
            variance: σ² of a Gaussian prior, which takes Σw²/2σ² off the log-likelihood.
            correction: Whether GIS uses the correction feature. The optimum is the same.
            tolerance: Stop once ``report.gap`` is this small.
            rate: AdaGrad's step size.
            seed: Fixes the order in which AdaGrad takes the events.
            threads: The threads to use, or None for every core. The model is the same for any.

        >>> events = [(["x"], "A")] * 3 + [(["x"], "B")]
        >>> round(MaxEnt.train(events, "lbfgs", variance=1).probabilities(["x"])["A"], 6)
        0.664547
        """
        settings = Settings(
            algorithm, iterations, cutoff, variance, correction, tolerance, rate, seed
        )
        events = _iterable(
            events, "(predicates, outcome) pairs, which read_events gets from a file"
        )
        with progress_bar(settings.iterations, "iterations", "training") as progress:
            return cls._wrap(CoreMaxEnt.train(events, settings, thread_count(threads), progress))

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        """The outcomes in order of first appearance, which also settles ties.

        >>> MaxEnt.train([(["x"], 7), (["y"], 2)]).outcomes
        (7, 2)
        """
        return tuple(self._positions)

    @lazy_property
    def _positions(self) -> dict[Outcome, int]:
        return {outcome: at for at, outcome in enumerate(self._core.outcomes())}

    @property
    def report(self) -> Report:
        """How training went.

        >>> MaxEnt.train([(["x"], "A"), (["y"], "B")], iterations=5).report.converged
        False
        """
        loglik, objective, gap, converged = self._core.report()
        return Report(tuple(loglik), tuple(objective), gap, converged)

    @property
    def real_valued(self) -> bool:
        """Whether any predicate had a value other than 1 in training.

        >>> MaxEnt.train([({"rain": 2.5}, "stay")]).real_valued
        True
        """
        return self._core.real_valued()

    def has_predicate(self, name: str) -> bool:
        """Whether the model has a weight for this predicate.

        >>> MaxEnt.train([({"sky": "dark"}, "stay")]).has_predicate("sky=dark")
        True
        """
        return self._core.has_predicate(name)

    def predict(self, predicates: Predicates) -> Outcome:
        """The likeliest outcome.

        >>> MaxEnt.train([("wet cold", "stay"), ("dry", "go")]).predict("dry")
        'go'
        """
        return self.predict_many([predicates], threads=1)[0]

    def predict_many(
        self, contexts: Iterable[Predicates], threads: int | None = None
    ) -> list[Outcome]:
        """The likeliest outcome of each context.

        >>> MaxEnt.train([("wet", "stay"), ("dry", "go")]).predict_many([["dry"], ["wet"]])
        ['go', 'stay']
        """
        outcomes = self.outcomes
        tables = self._logprobs(contexts, threads)
        return [outcomes[best] for table in tables for best in table.argmax(axis=1).tolist()]

    def probabilities(self, predicates: Predicates) -> dict[Outcome, float]:
        """The probability of every outcome.

        >>> MaxEnt.train([(["x"], "A"), (["y"], "B")]).probabilities(["never seen"])
        {'A': 0.5, 'B': 0.5}
        """
        return dict(
            zip(self._positions, self.probabilities_many([predicates], 1)[0].tolist(), strict=True)
        )

    def probabilities_many(
        self, contexts: Iterable[Predicates], threads: int | None = None
    ) -> NDArray[np.float64]:
        """An array with a row for each context, and a column for each of ``outcomes``.

        >>> MaxEnt.train([(["x"], "A"), (["x"], "B")]).probabilities_many([["x"], []])
        array([[0.5, 0.5],
               [0.5, 0.5]])
        """
        import numpy as np

        parts, held = [np.empty((0, len(self._positions)))], 0
        for part in self._logprobs(contexts, threads):
            parts.append(part)
            held += part.nbytes
            # Joining the parts makes a copy of them all.
            require_memory(held, "a table of so many probabilities")
        table: NDArray[np.float64] = np.concatenate(parts)
        return np.exp(table, out=table)

    def entropy(self, predicates: Predicates) -> float:
        """The entropy of the outcome in one context, in bits. ``evaluate`` gives the mean.

        >>> MaxEnt.train([(["x"], "A"), (["x"], "B")]).entropy(["x"])
        1.0
        """
        return _total_entropy(next(self._logprobs([predicates], threads=1)))

    def evaluate(self, events: Iterable[Event], threads: int | None = None) -> EventScores:
        """The accuracy, log-likelihood and conditional entropy on some events.

        >>> model = MaxEnt.train([(["x"], "A"), (["y"], "B")])
        >>> model.evaluate([(["x"], "A"), (["y"], "A")]).accuracy
        50.0
        """
        import numpy as np

        waiting: list[int] = []

        def contexts() -> Iterator[Predicates]:
            for event in _iterable(events, "(predicates, outcome) pairs"):
                try:
                    predicates, outcome = event
                    waiting.append(self._positions.get(outcome, -1))
                except (TypeError, ValueError):
                    message = f"an event must be (predicates, outcome); found {event!r:.80}"
                    raise InputError(message) from None
                yield predicates

        count, correct, loglik, entropy = 0, 0, 0.0, 0.0
        for table in self._logprobs(contexts(), threads):
            gold = np.array(waiting)
            waiting.clear()
            count += len(gold)
            correct += int((table.argmax(axis=1) == gold).sum())
            loglik += float(np.where(gold < 0, -np.inf, table[np.arange(len(gold)), gold]).sum())
            entropy += _total_entropy(table)
        if not count:
            raise InputError("there are no events to score")
        return EventScores(count, correct, 100 * correct / count, loglik, entropy / count)

    def features(self, k: int | None = 20, outcome: Outcome | None = None) -> pd.DataFrame:
        """The features of largest magnitude: the top ``k`` or all, for one outcome or any.

        >>> MaxEnt.train([(["x"], "A")] * 3 + [(["x"], "B")]).features().round(3)
          predicate outcome  weight
        0         x       B  -0.693
        1         x       A   0.405
        """
        import pandas as pd

        if outcome is not None and outcome not in self.outcomes:
            raise InputError(f"the model has no outcome {outcome!r}")
        k = self._core.sizes()[1] if k is None else whole_number("k", k)
        outcomes = self.outcomes
        heaviest = self._core.heaviest(k, None if outcome is None else self._positions[outcome])
        rows = [(predicate, outcomes[at], weight) for predicate, at, weight in heaviest]
        return pd.DataFrame(rows, columns=["predicate", "outcome", "weight"])

    def _logprobs(
        self, contexts: Iterable[Predicates], threads: int | None
    ) -> Iterator[NDArray[np.float64]]:
        """Tables of log probabilities, each for the next few contexts."""
        threads, width = thread_count(threads), len(self._positions)
        contexts = [contexts] if isinstance(contexts, str) else _iterable(contexts, "contexts")
        done = 0
        with progress_bar(None, "events", "classifying") as progress:
            for some in chunks(contexts, min(_CONTEXTS_PER_CALL, _PROBABILITIES_PER_CALL // width)):
                yield self._core.logprobs(some, threads).reshape(len(some), width)
                done += len(some)
                if progress:
                    progress(done)

    def __repr__(self) -> str:
        predicates, features = self._core.sizes()
        sizes = {"outcome": len(self._positions), "predicate": predicates, "feature": features}
        return f"<MaxEnt: {_counted(sizes)}>"

    def _repr_html_(self) -> str:
        return self._html(repr(self))

    def _html(self, title: str) -> str:
        from html import escape

        table = self.features(10).to_html(index=False, escape=True)
        return f"<p>{escape(title.strip('<>'))}<br>{self.report}</p>{table}"


def _counted(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in sizes.items())


def _iterable(items: Any, what: str) -> Iterable[Any]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError(f"expected {what}, not {items!r:.60}")
    return items


def _total_entropy(logprobs: NDArray[np.float64]) -> float:
    import numpy as np

    return abs(float((np.exp(logprobs) * logprobs).sum())) / math.log(2)
