"""The back end for latent grammars, whose trees each have many derivations."""

from __future__ import annotations

import math
from functools import partial

import pcfgrs._core as _core
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.running import Progress
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.parser.backend import THRESHOLD, Failure
from pcfgrs.parser.chart import Chart
from pcfgrs.parser.exact import ExactBackend, parse_lists
from pcfgrs.parser.results import Marginals, Parse
from pcfgrs.text.prepared import Prepared
from pcfgrs.text.speech import tokenizer_of
from pcfgrs.tree.tree import Tree


class LatentBackend:
    """Finds trees by their posteriors, with pruning. Sums and samples are never pruned."""

    def __init__(self, grammar: Grammar, prune: float | None, objective: str | None) -> None:
        self._grammar = grammar
        self.prune = _core.LatentParser.PRUNE if prune is None else prune
        objective = None if objective is None else str(objective)
        self._core = _core.LatentParser(grammar._core, self.prune > 0, objective, THRESHOLD)
        self.tokenizer = tokenizer_of(grammar._core)
        self.instruction_set = self._core.instruction_set

    @lazy_property
    def _exact(self) -> ExactBackend:
        return ExactBackend(self._grammar, self.tokenizer)

    def parses(
        self, sentences: list[Prepared], threads: int | None, progress: Progress | None
    ) -> list[Parse | Failure]:
        """Each sentence's best tree by the objective."""
        found = self._core.kbest(sentences, 1, False, self.prune, threads, progress)
        return [
            self._parse(*best[0], sentence) if isinstance(best, list) else best
            for best, sentence in zip(found, sentences, strict=True)
        ]

    def _parse(self, tree: _core.Tree, logprob: float, sentence: Prepared) -> Parse:
        if not math.isnan(logprob):
            return Parse(Tree._wrap(tree), logprob)
        return Parse._unscored(Tree._wrap(tree), partial(self._core.logprob, tree, sentence[1]))

    def kbests(
        self, sentences: list[Prepared], threads: int | None, progress: Progress | None, k: int
    ) -> list[list[Parse] | Failure]:
        """Each sentence's ``k`` best distinct trees."""
        return parse_lists(self._core.kbest(sentences, k, True, self.prune, threads, progress))

    def logprobs(
        self, sentences: list[Prepared], threads: int | None, progress: Progress | None
    ) -> list[float | Failure]:
        """The natural log of each sentence's probability."""
        return self._exact.logprobs(sentences, threads, progress)

    def consensuses(
        self,
        sentences: list[Prepared],
        threads: int | None,
        progress: Progress | None,
        threshold: float,
    ) -> list[Tree | Failure]:
        """Each sentence's tree with the most expected correct brackets."""
        found = self._core.consensus(sentences, threshold, self.prune, threads, progress)
        return [Tree._wrap(tree) if isinstance(tree, _core.Tree) else tree for tree in found]

    def marginals(self, sentence: Prepared) -> Marginals:
        """The posterior of each label over each span."""
        return self._exact.marginals(sentence)

    def count(self, sentence: Prepared) -> int | float:
        """The number of visible trees."""
        count = self._core.count(sentence)
        return math.inf if count is None else count

    def sample(self, sentence: Prepared, n: int, seed: int) -> list[Parse]:
        """Trees drawn from the posterior, each with the sum over its derivations."""
        trees = [drawn.tree for drawn in self._exact.sample(sentence, n, seed)]
        logprobs = {tree: self._core.logprob(tree._core, sentence[1]) for tree in set(trees)}
        return [Parse(tree, logprobs[tree]) for tree in trees]

    def chart(self, sentence: Prepared, per_cell: int, probabilities: bool) -> Chart:
        """The CYK table of the subsymbols."""
        return self._exact.chart(sentence, per_cell, probabilities)
