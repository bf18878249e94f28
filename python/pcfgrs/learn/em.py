"""Inside-outside: expectation maximization over all the trees of each sentence."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath
from pcfgrs._base.running import real_number, thread_count, whole_number
from pcfgrs.errors import InputError
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.learn.checkpoint import Checkpoint, TrainingState
from pcfgrs.learn.corpus import Corpus
from pcfgrs.learn.curve import Curve
from pcfgrs.learn.examples import Examples, core_of, prepared
from pcfgrs.learn.fit import Fit
from pcfgrs.text.speech import tokenizer_of
from pcfgrs.treebank.training import training_trees
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    from distributed import Client

Callback = Callable[[int, float, float | None], object]

MAX_SMOOTHING = 1e12


def inside_outside(
    grammar: Grammar,
    sentences: Examples,
    iterations: int = 10,
    threads: int | None = None,
    *,
    tolerance: float | None = None,
    smoothing: float = 0.0,
    held_out: Examples | None = None,
    checkpoint: StrPath | None = None,
    callback: Callback | None = None,
    client: Client | None = None,
    as_is: bool = False,
) -> Fit:
    """Fit the probabilities of a grammar's rules to sentences, by up to ``iterations`` updates.

    A sentence may come with brackets that no node may cross (Pereira and Schabes 1992): as a
    ``Tree``, or as ``(tokens, [(start, end), ...])``. Sentences without a parse are left out, with
    a warning. A left side that no sentence uses keeps its probabilities.

    ``tolerance`` stops the run once an update changes the log-likelihood by no more than that
    fraction. ``smoothing`` is added to each rule's expected count. ``held_out`` sentences are
    scored, and not learned from. ``checkpoint`` names a file that is written after each update, and
    from which the same call resumes. ``callback`` is given the number of updates made, the
    log-likelihood, and the held-out one or None. With ``client``, a Dask client, the E-step runs on
    its cluster. ``as_is`` takes a ``Treebank`` even if many of its leaves seem not to be words.

    >>> from pcfgrs import Grammar
    >>> fit = inside_outside(Grammar.from_string("S -> a S | a"), ["a", "a a a a"], iterations=2)
    >>> [round(rule.prob, 3) for rule in fit.grammar.rules]
    [0.6, 0.4]
    >>> [round(loglik, 3) for loglik in fit.loglik]
    [-3.466, -3.365, -3.365]
    """
    core, threads = core_of(grammar), thread_count(threads)
    iterations = whole_number("iterations", iterations)
    smoothing = real_number("smoothing", smoothing, 0, MAX_SMOOTHING)
    if tolerance is not None:
        tolerance = real_number("tolerance", tolerance, 0, 1)
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function, not {callback!r}")
    if isinstance(sentences, Treebank):
        sentences = training_trees(sentences, as_is)
    tokenizer = tokenizer_of(core)
    training = Curve(Corpus(grammar, prepared(tokenizer, sentences), threads, client), "sentence")
    testing = None
    if held_out is not None:
        unseen = Corpus(grammar, prepared(tokenizer, held_out), threads, client)
        testing = Curve(unseen, "held-out sentence")

    run, file = TrainingState(_core.Estimate(core)), None
    if checkpoint is not None:
        corpora = [curve.corpus for curve in (training, testing) if curve]
        file = Checkpoint(checkpoint, core, corpora, smoothing)
        start, run = run, file.resume(run, iterations, testing is not None)
        if testing and run.loglik:
            testing.score(start.estimate, "held out")
    while True:
        updates = len(run.loglik)
        loglik, counts = training.score(run.estimate, f"update {updates + 1}", updates < iterations)
        run.loglik.append(loglik)
        if testing:
            run.held_out.append(testing.score(run.estimate, "held out")[0])
        if callback:
            callback(updates, loglik, run.held_out[-1] if testing else None)
        converged = _has_settled(run.loglik, tolerance)
        if converged or updates == iterations:
            break
        run.estimate = run.estimate.maximize(counts, smoothing)
        if file:
            file.save(run)
    return Fit(
        grammar=Grammar._wrap(run.estimate.grammar()),
        loglik=tuple(run.loglik),
        held_out_loglik=tuple(run.held_out),
        converged=converged,
        sentences=len(training.corpus) - len(training.skipped),
        tokens=training.corpus.tokens(training.skipped),
        held_out_tokens=testing.corpus.tokens(testing.skipped) if testing else 0,
        skipped=tuple(training.skipped),
        too_long=training.too_long,
    )


def _has_settled(loglik: list[float], tolerance: float | None) -> bool:
    if tolerance is None or len(loglik) < 2:
        return False
    return abs(loglik[-1] - loglik[-2]) <= tolerance * abs(loglik[-2])
