"""The back end that fills a grammar's whole chart."""

from __future__ import annotations

import math

import pcfgrs._core as _core
from pcfgrs._base.running import Progress
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.parser.backend import Failure
from pcfgrs.parser.chart import Chart, Children, Entry
from pcfgrs.parser.results import Marginals, Parse
from pcfgrs.text.prepared import Prepared
from pcfgrs.text.speech import tokenizer_of
from pcfgrs.text.tokenizer import Tokenizer
from pcfgrs.tree.tree import Tree


class ExactBackend:
    """Exhaustive CYK, as a `Backend` and a `GrammarBackend`. Each derivation counts as a tree."""

    prune = 0.0

    def __init__(self, grammar: Grammar, tokenizer: Tokenizer | None = None) -> None:
        self._core = _core.Parser(grammar._core)
        self.tokenizer = tokenizer or tokenizer_of(grammar._core)
        self.instruction_set = self._core.instruction_set

    def parses(
        self, sentences: list[Prepared], threads: int | None, progress: Progress | None
    ) -> list[Parse | Failure]:
        """Each sentence's most probable tree."""
        return [
            Parse(Tree._wrap(best[0]), best[1]) if isinstance(best, tuple) else best
            for best in self._core.parse(sentences, threads, progress)
        ]

    def kbests(
        self, sentences: list[Prepared], threads: int | None, progress: Progress | None, k: int
    ) -> list[list[Parse] | Failure]:
        """Each sentence's ``k`` most probable trees."""
        return parse_lists(self._core.kbest(sentences, k, threads, progress))

    def logprobs(
        self, sentences: list[Prepared], threads: int | None, progress: Progress | None
    ) -> list[float | Failure]:
        """The natural log of each sentence's probability."""
        return self._core.logprobs(sentences, threads, progress)

    def consensuses(
        self,
        sentences: list[Prepared],
        threads: int | None,
        progress: Progress | None,
        threshold: float,
    ) -> list[Tree | Failure]:
        """Each sentence's tree with the most expected correct brackets."""
        found = self._core.consensus(sentences, threshold, threads, progress)
        return [Tree._wrap(tree) if isinstance(tree, _core.Tree) else tree for tree in found]

    def marginals(self, sentence: Prepared) -> Marginals:
        """The posterior of each label over each span."""
        return Marginals._compute(self._core, sentence)

    def count(self, sentence: Prepared) -> int | float:
        """The number of derivations."""
        count = self._core.count(sentence)
        return math.inf if count is None else count

    def sample(self, sentence: Prepared, n: int, seed: int) -> list[Parse]:
        """The trees of derivations drawn from the posterior, each with its derivation's weight."""
        drawn = self._core.sample(sentence, n, seed)
        return [Parse(Tree._wrap(tree), logprob) for tree, logprob in drawn]

    def chart(self, sentence: Prepared, per_cell: int, probabilities: bool) -> Chart:
        """The CYK table."""
        cells, omitted = {}, {}
        for start, end, entries, more in self._core.table(sentence, per_cell, not probabilities):
            cells[start, end] = {
                symbol: Entry(
                    symbol,
                    best,
                    inside,
                    tuple(pointers[0]),
                    outside,
                    None if probabilities else tuple(sorted(map(tuple, pointers), key=_by_split)),
                )
                for symbol, best, inside, outside, pointers in entries
            }
            omitted[start, end] = more
        return Chart(tuple(sentence[0]), cells, omitted)


def parse_lists(
    lists: list[list[tuple[_core.Tree, float]] | Failure],
) -> list[list[Parse] | Failure]:
    """Each sentence's trees with their log probabilities, as parses."""
    return [
        [Parse(Tree._wrap(tree), logprob) for tree, logprob in found]
        if isinstance(found, list)
        else found
        for found in lists
    ]


def _by_split(children: Children) -> list[tuple[int, str]]:
    return [(end, symbol) for symbol, _, end in children]
