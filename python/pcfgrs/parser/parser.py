"""One parser for grammars, latent grammars and DOP models."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator, Sized
from functools import cache, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from pcfgrs._base.memory import warn_of_limits
from pcfgrs._base.running import (
    one_of,
    progress_bar,
    real_number,
    thread_count,
    whole_number,
)
from pcfgrs._cluster import Shared, checked_client, run_sentences, run_tasks
from pcfgrs.errors import InputError, LimitError, NoParseError, PcfgrsWarning
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.parser.backend import THRESHOLD, Backend, Failure, Parsable
from pcfgrs.parser.calls import CALLS, BackendMaker, compute, of_grammar
from pcfgrs.parser.chart import Chart
from pcfgrs.parser.results import Marginals, Parse
from pcfgrs.text.prepared import Brackets, Prepared, Sentence, Tags, prepare, prepare_all
from pcfgrs.text.speech import ContractionCheck
from pcfgrs.text.transcripts import TranscriptCheck
from pcfgrs.tree.tree import Tree

if TYPE_CHECKING:
    import numpy as np
    from distributed import Client
    from numpy.typing import NDArray

    from pcfgrs.parser.expected import ExpectedCounts

# This many sentences of a batch show whether it suits the grammar.
_SENTENCES_CHECKED = 100


class Parser:
    """A parser for one grammar or DOP model. With an ordinary grammar it is exact.

    A sentence is a string, a list of tokens, or a list of (token, tag) pairs. Tags can also be
    given as ``tags=``; a tag of None leaves the choice to the parser. ``brackets=`` lists spans of
    tokens, as (start, end), that no node may cross.

    Args:
        grammar: A `Grammar` or a `dop.Model`.
        threads: For the methods that end in ``_many``; by default, every core.
        client: A Dask client, on whose cluster those methods run. A pickle leaves it out.
        prune: A latent grammar or a DOP model looks for trees only among the nodes whose
            posterior seems to be above this. They prune by default; 0 prunes nothing.
        objective: What makes a tree the best, for a latent grammar or a DOP model.

    >>> from pcfgrs import Grammar
    >>> parser = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]"))
    >>> print(parser.parse("a a"))
    (S (S a) (S a)) (p=0.144)
    """

    def __init__(
        self,
        grammar: Grammar | Parsable,
        threads: int | None = None,
        *,
        client: Client | None = None,
        prune: float | None = None,
        objective: str | None = None,
    ) -> None:
        self._grammar = grammar
        self._threads = thread_count(threads)
        self._client = checked_client(client)
        prune = None if prune is None else real_number("prune", prune, 0, 0.5)
        self._make = BackendMaker(prune, objective)
        self._backend = self._make(grammar)
        self._grammar_name = grammar.name if isinstance(grammar, Grammar) else None

    @property
    def grammar(self) -> Any:
        """The grammar or model that the parser was made from."""
        return self._grammar

    @property
    def prune(self) -> float:
        """The posterior below which the search for trees drops a label; 0 if it is exact."""
        return self._backend.prune

    @property
    def instruction_set(self) -> str:
        """The SIMD instructions in use: ``avx512``, ``avx2``, ``neon`` or ``scalar``."""
        return self._backend.instruction_set

    def __repr__(self) -> str:
        pruning = f", prune={self.prune:g}" if self.prune else ""
        return f"Parser({self._grammar!r}, threads={self._threads}{pruning})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Parser, **vars(self._make)), (self._grammar, self._threads)

    def parse(
        self, sentence: Sentence, tags: Tags | None = None, *, brackets: Brackets | None = None
    ) -> Parse:
        """The best tree. Without one, `NoParseError` says why.

        >>> Parser(Grammar.from_string("S -> 'owls' 'hoot'")).parse("bats hoot")
        Traceback (most recent call last):
        pcfgrs.errors.NoParseError: no parse: unknown word 'bats' at 0
        """
        best: Parse = self._one("parse", None, sentence, tags, brackets)
        return best

    def parse_many(
        self,
        sentences: str | Iterable[Sentence],
        tags: Iterable[Tags] | None = None,
        *,
        brackets: Iterable[Brackets] | None = None,
        threads: int | None = None,
        client: Client | None = None,
    ) -> list[Parse | None]:
        """The best tree of each sentence; None without one, or past a limit, with a warning.

        >>> Parser(Grammar.from_string("S -> 'a'")).parse_many(["a", "b"])
        [Parse((S a), logprob=0), None]
        """
        found = self._many("parse", None, sentences, tags, brackets, threads, client)
        return [best if isinstance(best, Parse) else None for best in found]

    def kbest(
        self,
        sentence: Sentence,
        k: int,
        tags: Tags | None = None,
        *,
        brackets: Brackets | None = None,
    ) -> list[Parse]:
        """The ``k`` best trees, best first, or all if there are fewer.

        >>> parser = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]"))
        >>> [round(found.share, 6) for found in parser.kbest("a a a", 5)]
        [0.5, 0.5]
        """
        backend, sentences = self._backend, [self._prepare(sentence, tags, brackets)]
        k = whole_number("k", k)
        found = backend.kbests(sentences, 1, None, k)[0] if k else []
        if isinstance(found, LimitError):
            raise found
        total = cache(lambda: backend.logprobs(sentences, 1, None)[0])
        return [parse._with_share(total) for parse in found] if isinstance(found, list) else []

    def logprob(
        self, sentence: Sentence, tags: Tags | None = None, *, brackets: Brackets | None = None
    ) -> float:
        """The natural log of the sentence's probability, over all trees; ``-inf`` without any.

        >>> parser = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]"))
        >>> round(math.exp(parser.logprob("a a a a")), 9)
        0.041472
        """
        try:
            return float(self._one("logprob", None, sentence, tags, brackets))
        except NoParseError:
            return -math.inf

    def logprob_many(
        self,
        sentences: str | Iterable[Sentence],
        tags: Iterable[Tags] | None = None,
        *,
        brackets: Iterable[Brackets] | None = None,
        threads: int | None = None,
        client: Client | None = None,
    ) -> NDArray[np.float64]:
        """`logprob` for each sentence; NaN, with a warning, for one that is past a limit.

        >>> Parser(Grammar.from_string("S -> 'a'")).logprob_many(["a", "b"])
        array([  0., -inf])
        """
        import numpy as np

        found = self._many("logprob", None, sentences, tags, brackets, threads, client)
        return np.array([_as_logprob(value) for value in found], dtype=np.float64)

    def count(
        self, sentence: Sentence, tags: Tags | None = None, *, brackets: Brackets | None = None
    ) -> int | float:
        """The exact number of parses, or ``math.inf`` if a cycle gives endless ones.

        >>> Parser(Grammar.from_string("S -> S S | 'a'")).count(["a"] * 30)
        1002242216651368
        """
        try:
            return of_grammar(self._backend).count(self._prepare(sentence, tags, brackets))
        except NoParseError:
            return 0

    def sample(
        self,
        sentence: Sentence,
        n: int = 1,
        tags: Tags | None = None,
        *,
        brackets: Brackets | None = None,
        seed: int = 0,
    ) -> list[Parse]:
        """``n`` trees of the sentence, each drawn with its share of the sentence's probability.

        >>> parser = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]"))
        >>> len({drawn.tree for drawn in parser.sample("a a a a", 100, seed=1)})
        5
        """
        n, seed = whole_number("n", n), whole_number("seed", seed)
        return of_grammar(self._backend).sample(self._prepare(sentence, tags, brackets), n, seed)

    def marginals(
        self, sentence: Sentence, tags: Tags | None = None, *, brackets: Brackets | None = None
    ) -> Marginals:
        """The posterior of each label over each span, as NumPy arrays.

        >>> parser = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]"))
        >>> parser.marginals("a a a").phrases[0, :, 0].round(6).tolist()
        [0.0, 0.0, 0.5, 1.0]
        """
        return self._backend.marginals(self._prepare(sentence, tags, brackets))

    def expected_counts(
        self,
        sentences: str | Iterable[Sentence],
        tags: Iterable[Tags] | None = None,
        *,
        brackets: Iterable[Brackets] | None = None,
        threads: int | None = None,
        client: Client | None = None,
    ) -> ExpectedCounts:
        """How often each rule is expected to be used in the sentences: inside-outside's E-step.

        It is exact, whatever ``prune`` is. Sentences without a parse are left out, with a warning.

        >>> parser = Parser(Grammar.from_string("S -> S 'a' [0.3] | 'a' S [0.2] | 'a' [0.5]"))
        >>> parser.expected_counts(["a a"])
        expected  rule
           0.600  S -> S 'a'
           0.400  S -> 'a' S
           1.000  S -> 'a'
        """
        from pcfgrs.parser.expected import expected_counts

        if not isinstance(self._grammar, Grammar):
            raise InputError("a DOP model has fragments and no rules; use its to_grammar()")
        prepared = list(prepare_all(self._backend.tokenizer, sentences, tags, brackets))
        return expected_counts(self._grammar, prepared, *self._where(threads, client))

    def consensus(
        self,
        sentence: Sentence,
        tags: Tags | None = None,
        *,
        brackets: Brackets | None = None,
        threshold: float = THRESHOLD,
    ) -> Tree:
        """The tree with the most expected correct brackets (Goodman 1996).

        Each bracket scores its posterior minus ``threshold``: the default favours F1, and 0 gives
        the best expected recall, with many wrong brackets. The grammar may not derive the tree.

        >>> parser = Parser(Grammar.from_string("S -> S 'a' [0.3] | 'a' S [0.2] | 'a' [0.5]"))
        >>> print(parser.consensus("a a a"))
        (S (S a a) a)
        """
        tree: Tree = self._one("consensus", _threshold(threshold), sentence, tags, brackets)
        return tree

    def consensus_many(
        self,
        sentences: str | Iterable[Sentence],
        tags: Iterable[Tags] | None = None,
        *,
        brackets: Iterable[Brackets] | None = None,
        threshold: float = THRESHOLD,
        threads: int | None = None,
        client: Client | None = None,
    ) -> list[Tree | None]:
        """`consensus` for each sentence; None without a parse, or past a limit, with a warning.

        >>> print(*Parser(Grammar.from_string("S -> 'a'")).consensus_many(["a", "b"]))
        (S a) None
        """
        threshold = _threshold(threshold)
        found = self._many("consensus", threshold, sentences, tags, brackets, threads, client)
        return [tree if isinstance(tree, Tree) else None for tree in found]

    def chart(
        self,
        sentence: Sentence,
        tags: Tags | None = None,
        *,
        brackets: Brackets | None = None,
        per_cell: int | None = 12,
        probabilities: bool | None = None,
    ) -> Chart:
        """The CYK table, with the ``per_cell`` likeliest symbols of each span, or all for None.

        Without ``probabilities`` it shows every back-pointer in their place. That is the default
        for a grammar that was written without weights.

        >>> parser = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]"))
        >>> parser.chart("a a")[0, 2, "S"].children
        (('S', 0, 1), ('S', 1, 2))
        """
        limit = 2**32 if per_cell is None else whole_number("per_cell", per_cell, 1)
        if probabilities is None:
            probabilities = isinstance(self._grammar, Grammar) and self._grammar.weighted
        prepared = self._prepare(sentence, tags, brackets)
        return of_grammar(self._backend).chart(prepared, limit, probabilities)

    def stream(
        self,
        batches: Iterable[Iterable[Sentence]],
        call: str = "parse",
        *,
        k: int = 1,
        threshold: float = THRESHOLD,
        threads: int | None = None,
        client: Client | None = None,
    ) -> Iterator[list[Any]]:
        """The results of each batch of sentences, as soon as it is done, in constant memory.

        ``call`` names the method: ``parse``, ``kbest`` (with ``k``), ``logprob``, ``consensus``
        (with ``threshold``) or ``count``. A sentence that fails has its `NoParseError` or
        `LimitError` in place of a result.

        >>> for results in Parser(Grammar.from_string("S -> 'a'")).stream([["a"], ["b"]]):
        ...     print(*results)
        (S a) (p=1)
        no parse: unknown word 'b' at 0
        """
        options = {"kbest": whole_number("k", k, 1), "consensus": _threshold(threshold)}
        if one_of("call", call, CALLS) == "count":
            of_grammar(self._backend)
        work = partial(compute, call, options.get(call))
        check, tokenizer = self._new_check(), self._backend.tokenizer
        tasks = (_checked(check, prepare_all(tokenizer, batch), stacklevel=2) for batch in batches)
        where = self._where(threads, client)

        def results() -> Iterator[list[Any]]:
            with progress_bar(None, "sentences") as report:
                for _, found in run_tasks(work, self._shared, tasks, *where, report):
                    yield list(found)

        return results()

    @property
    def _shared(self) -> Shared[Backend]:
        return Shared(self._backend, self._make, self._grammar)

    def _where(
        self, threads: int | None, client: Client | None
    ) -> tuple[int | None, Client | None]:
        return thread_count(threads) or self._threads, checked_client(client) or self._client

    def _prepare(
        self, sentence: Sentence, tags: Tags | None, brackets: Brackets | None
    ) -> Prepared:
        prepared = prepare(self._backend.tokenizer, sentence, tags, brackets)
        return _checked(self._new_check(), [prepared], stacklevel=4)[0]

    def _new_check(self) -> TranscriptCheck | ContractionCheck:
        """What watches the sentences of one call for text that does not suit the grammar."""
        if self._backend.tokenizer.writing.is_speech:
            return ContractionCheck(self._backend.tokenizer)
        return TranscriptCheck(self._grammar_name)

    def _one(
        self,
        call: str,
        option: float | None,
        sentence: Sentence,
        tags: Tags | None,
        brackets: Brackets | None,
    ) -> Any:
        (outcome,) = compute(
            call, option, self._backend, [self._prepare(sentence, tags, brackets)], 1, None
        )
        if isinstance(outcome, Failure):
            raise outcome
        return outcome

    def _many(
        self,
        call: str,
        option: float | None,
        sentences: str | Iterable[Sentence],
        tags: Iterable[Tags] | None,
        brackets: Iterable[Brackets] | None,
        threads: int | None,
        client: Client | None,
    ) -> list[Any]:
        total = len(sentences) if isinstance(sentences, Sized) else None
        prepared = prepare_all(self._backend.tokenizer, sentences, tags, brackets)
        first = islice(prepared, _SENTENCES_CHECKED)
        prepared = chain(_checked(self._new_check(), first, 3), prepared)
        work, where = partial(compute, call, option), self._where(threads, client)
        found: list[Any] = []
        for _, results in run_sentences(work, self._shared, prepared, *where, total):
            found += results
        warn_of_limits(found, stacklevel=3)
        return found


def _checked(
    check: TranscriptCheck | ContractionCheck, sentences: Iterable[Prepared], stacklevel: int
) -> list[Prepared]:
    """The sentences, with a warning if they do not suit the grammar."""
    listed = list(sentences)
    if doubt := check.doubt(tokens for tokens, _, _ in listed):
        warnings.warn(PcfgrsWarning(doubt), stacklevel=stacklevel + 1)
    return listed


def _threshold(threshold: float) -> float:
    return real_number("threshold", threshold, 0, 1)


def _as_logprob(outcome: float | Failure) -> float:
    if isinstance(outcome, float):
        return outcome
    return -math.inf if isinstance(outcome, NoParseError) else math.nan
