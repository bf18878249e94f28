"""Learners that read a stream of sentences in constant memory."""

from __future__ import annotations

import threading
import warnings
from itertools import islice
from typing import Any, Generic, TypeVar

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath
from pcfgrs._base.running import progress_bar, real_number, thread_count, whole_number
from pcfgrs._base.saved import Saved
from pcfgrs._base.strings import counted
from pcfgrs.errors import PcfgrsWarning
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.learn.examples import Examples, core_of, prepared
from pcfgrs.text.prepared import Prepared
from pcfgrs.text.speech import tokenizer_of

State = TypeVar("State", _core.OnlineEM, _core.HistogramLearner)
Learner = TypeVar("Learner", bound="_Learner[Any]")

# The number of sentences or iterations in one step. An interrupted step leaves no trace.
_STEP = 512


class _Learner(Saved, Generic[State]):
    """What the two learners share.

    Each step replaces the state instead of changing it, so a learner can be read or saved at any
    moment.
    """

    _core: State

    def __init__(self, state: State, threads: int | None) -> None:
        self._core = state
        self._threads = thread_count(threads)
        self._tokenizer = tokenizer_of(state.grammar())
        self._stepping = threading.Lock()

    @property
    def grammar(self) -> Grammar:
        """The rules that were given, with the probabilities learned so far."""
        return Grammar._wrap(self._core.grammar())

    @property
    def sentences(self) -> int:
        """The number of sentences learned from."""
        return self._core.tally()[0]

    @property
    def skipped(self) -> int:
        """The number of sentences left out: without a parse, or past the length limit."""
        return self._core.tally()[1]

    @classmethod
    def load(cls: type[Learner], path: StrPath, threads: int | None = None) -> Learner:
        """Read a learner that ``save`` wrote. It goes on as if nothing had happened.

        >>> OnlineEM(Grammar.from_string("S -> a | b")).update(["a"]).save("learner.pcfgrs")
        >>> OnlineEM.load("learner.pcfgrs").sentences
        1
        """
        return cls._load(path, thread_count(threads))

    @classmethod
    def _wrap(cls: type[Learner], core: Any, threads: int | None = None) -> Learner:
        learner = cls.__new__(cls)
        _Learner.__init__(learner, core, threads)
        return learner

    def _extras(self) -> tuple[Any, ...]:
        return (self._threads,)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self._facts())}>"

    def _repr_html_(self) -> str:
        return f"<p>{repr(self)[1:-1]}</p>{self.grammar._repr_html_()}"

    def _facts(self) -> list[str]:
        read: str = counted(self.sentences, "sentence")
        return [read, f"{self.skipped:,} skipped"] if self.skipped else [read]

    def _read(self, sentences: Examples) -> None:
        stream = prepared(self._tokenizer, sentences)
        done, skipped_before = 0, self.skipped
        with progress_bar(None, "sentences") as report:
            while True:
                chunk: list[Prepared] = []
                try:
                    chunk.extend(islice(stream, _STEP))
                finally:
                    # A stream cannot be read twice, so what came before its failure is learned.
                    with self._stepping:
                        self._core = self._core.read(chunk, self._threads)
                done += len(chunk)
                if report:
                    report(done)
                if len(chunk) < _STEP:
                    break
        left_out = self.skipped - skipped_before
        if left_out:
            message = f"{left_out:,} of {counted(done, 'sentence')} left out: no parse, or too long"
            warnings.warn(message, PcfgrsWarning, stacklevel=3)


class OnlineEM(_Learner[_core.OnlineEM]):
    """Stepwise online EM (Liang and Klein 2009), from the grammar's own probabilities.

    After batch k of ``batch_size`` sentences, the running counts move (k + 2) ** -``decay`` of the
    way to the batch's expected counts. It converges for a ``decay`` above 0.5; a lower one follows
    a stream that changes.

    >>> learner = OnlineEM(Grammar.from_string("S -> a S | a"))
    >>> learner.update(["a", "a a a a"] * 500)
    <OnlineEM: 1,000 sentences>
    >>> round(learner.grammar.rules[0].prob, 2)
    0.6
    """

    _core_type = _core.OnlineEM

    def __init__(
        self,
        grammar: Grammar,
        batch_size: int = 10,
        decay: float = 0.7,
        threads: int | None = None,
    ) -> None:
        batch_size = whole_number("batch_size", batch_size, 1)
        decay = real_number("decay", decay, 0.01, 1)
        super().__init__(_core.OnlineEM(core_of(grammar), batch_size, decay), threads)

    def update(self, sentences: Examples) -> OnlineEM:
        """Learn from sentences, given as to ``inside_outside``, and return this learner.

        The stream may be endless: after Ctrl-C the learner can still be used. How a stream is
        divided among calls does not change what is learned.

        >>> from itertools import cycle, islice
        >>> OnlineEM(Grammar.from_string("S -> a | b")).update(islice(cycle("ab"), 25)).sentences
        25
        """
        self._read(sentences)
        return self


class HistogramLearner(_Learner[_core.HistogramLearner]):
    """Heeringa and Oates's learner, from the grammar's own probabilities.

    For each rule it keeps two histograms of how often a sentence uses the rule: one of the observed
    sentences, and one of its own samples, rescaled to ``h`` sentences. The rules of a sample are
    multiplied by 1 + ``step`` if it lowers the relative entropy between the two, else by
    1 - ``step``.

    >>> learner = HistogramLearner(Grammar.from_string("S -> a | b"), seed=0)
    >>> learner.observe(["a", "a", "a", "b"]).learn(1000)
    <HistogramLearner: 4 sentences, 1,000 iterations>
    >>> 0.6 < learner.grammar.rules[0].prob < 0.9
    True
    """

    _core_type = _core.HistogramLearner

    def __init__(
        self,
        grammar: Grammar,
        seed: int = 0,
        *,
        h: int = 30,
        step: float = 0.01,
        threads: int | None = None,
    ) -> None:
        state = _core.HistogramLearner(
            core_of(grammar),
            whole_number("h", h, 1, _core.HistogramLearner.MAX_SIZE),
            real_number("step", step, 0, 0.5),
            whole_number("seed", seed, most=2**64 - 1),
        )
        super().__init__(state, threads)

    @property
    def iterations(self) -> int:
        """The number of iterations made."""
        return self._core.iterations()

    @property
    def divergence(self) -> float:
        """The relative entropy in bits between the histograms; NaN before the first iteration."""
        return self._core.divergence()

    def observe(self, sentences: Examples) -> HistogramLearner:
        """Add sentences to the observed histograms, and return this learner. It keeps no sentence.

        The stream may be endless: after Ctrl-C the learner can still be used.

        >>> HistogramLearner(Grammar.from_string("S -> a S | a")).observe(["a", "a a"]).sentences
        2
        """
        self._read(sentences)
        return self

    def learn(self, iterations: int = 1000) -> HistogramLearner:
        """Sample one sentence and take one step, this many times, and return this learner.

        >>> HistogramLearner(Grammar.from_string("S -> a | b")).observe("a").learn(5).iterations
        5
        """
        iterations = whole_number("iterations", iterations)
        with progress_bar(iterations, "iterations") as report:
            for done in range(0, iterations, _STEP):
                if report:
                    report(done)
                with self._stepping:
                    self._core = self._core.learn(min(_STEP, iterations - done))
        return self

    def _facts(self) -> list[str]:
        return [*super()._facts(), counted(self.iterations, "iteration")]
