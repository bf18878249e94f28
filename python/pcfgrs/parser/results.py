"""What a parser returns."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from typing import TYPE_CHECKING, Any

from pcfgrs._base.memory import require_memory
from pcfgrs.text.prepared import Prepared
from pcfgrs.tree.tree import Tree

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SURE_DIGITS = 11


class _Deferring:
    """Gives `Parse` a slot for the function that computes a field when it is first read."""

    __slots__ = ("_compute",)
    _compute: Callable[[], float | None]


@dataclass(frozen=True, slots=True)
class Parse(_Deferring):
    """A tree of a sentence, with its probability.

    >>> from pcfgrs import Grammar, Parser
    >>> best = Parser(Grammar.from_string("S -> 'a' [0.25] | 'b' [0.75]")).parse("a")
    >>> print(best.tree, round(best.prob, 6), round(best.log2prob, 6))
    (S a) 0.25 -2.0
    """

    tree: Tree
    """In the user's own symbols and words."""
    logprob: float
    """The natural logarithm of the tree's probability."""
    share: float | None = None
    """The tree's share of the sentence's probability; set by ``kbest``."""

    @classmethod
    def _unscored(cls, tree: Tree, logprob: Callable[[], float]) -> Parse:
        """A tree that is scored when its ``logprob`` is first read, which many callers never do."""
        return cls(tree, math.nan)._deferring("logprob", logprob)

    def _with_share(self, total: Callable[[], object]) -> Parse:
        """This tree, whose share comes from the sentence's log probability when it is first read.

        That sum costs more than the search for the best few trees, and many callers never need it.
        """
        logprob = self.logprob

        def share() -> float | None:
            return min(math.exp(logprob - it), 1.0) if isinstance(it := total(), float) else None

        return Parse(self.tree, logprob)._deferring("share", share)

    def _deferring(self, name: str, compute: Callable[[], float | None]) -> Parse:
        object.__delattr__(self, name)
        object.__setattr__(self, "_compute", compute)
        return self

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> float | None:
            if name not in ("logprob", "share"):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            object.__setattr__(self, name, value := self._compute())
            return value

    @property
    def prob(self) -> float:
        """The probability. It rounds to 0 under 1e-323, where ``logprob`` is still right."""
        return math.exp(self.logprob)

    @property
    def log2prob(self) -> float:
        """The logarithm to base 2, which is what NLTK reports."""
        return self.logprob / math.log(2)

    def __str__(self) -> str:
        return f"{self.tree} (p={format_probability(self.logprob)})"

    def __repr__(self) -> str:
        share = "" if self.share is None else f", share={self.share:.6g}"
        return f"{type(self).__name__}({self.tree}, logprob={self.logprob:.6g}{share})"

    def _repr_html_(self) -> str:
        return f"{self.tree.to_svg()}<p>p = {format_probability(self.logprob)}</p>"


@dataclass(frozen=True, eq=False)
class Marginals:
    """How likely each label is over each span, given the whole sentence.

    The values are expected numbers of nodes, which are probabilities unless a unary chain can hold
    the same label twice.

    >>> from pcfgrs import Grammar, Parser
    >>> found = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]")).marginals("a a a")
    >>> round(found[0, 2, "S"], 6), found.phrases.shape
    (0.5, (4, 4, 1))
    """

    tokens: tuple[str, ...]
    """The sentence."""
    labels: tuple[str, ...]
    """The labels along the last axis of the arrays."""
    phrases: NDArray[np.float64]
    """Indexed by start, end and label: the nodes other than tags."""
    tags: NDArray[np.float64]
    """Indexed by position and label: the nodes whose only child is the word."""

    @classmethod
    def _compute(cls, core: Any, sentence: Prepared) -> Marginals:
        """The marginals of a sentence under a compiled grammar or model."""
        import numpy as np

        size, labels = len(sentence[0]), tuple(core.labels())
        tag_counts, phrase_counts = core.marginals(sentence)
        require_memory(8 * (size + 1) ** 2 * len(labels), "the marginals")
        tags, phrases = np.zeros((size, len(labels))), np.zeros((size + 1, size + 1, len(labels)))
        for position, _, label, count in tag_counts:
            tags[position, label] = count
        for start, end, label, count in phrase_counts:
            phrases[start, end, label] = count
        tags.flags.writeable = phrases.flags.writeable = False
        return cls(tuple(sentence[0]), labels, phrases, tags)

    def __getitem__(self, key: tuple[int, int, str]) -> float:
        """The value for a start, an end and a label, as tag or as phrase."""
        start, end, label = key
        if label not in self.labels:
            raise KeyError(label)
        column = self.labels.index(label)
        as_tag = self.tags[start, column] if end == start + 1 else 0.0
        return float(self.phrases[start, end, column] + as_tag)

    def __repr__(self) -> str:
        return f"<Marginals of {len(self.labels)} labels over {len(self.tokens)} tokens>"


def format_probability(logprob: float, digits: int = 6) -> str:
    """A probability from its logarithm, also below the smallest float.

    >>> format_probability(math.log(0.25)), format_probability(-1000, digits=3)
    ('0.25', '5.08e-435')
    >>> [format_probability(math.log(0.1125) + error, 3) for error in (-1e-15, 1e-15)]
    ['0.113', '0.113']
    """
    if not math.isfinite(logprob):
        return f"{math.exp(logprob):g}"
    # Two computations of one probability may differ in their last bits. Rounding first to the
    # digits that are sure makes both print alike when the next digit is a 5.
    value = Context(_SURE_DIGITS, Emin=MIN_EMIN).exp(Decimal(logprob))
    value = value.normalize(Context(digits, ROUND_HALF_UP, Emin=MIN_EMIN))
    return f"{float(value):.{digits}g}" if abs(logprob) < 700 else f"{value:e}"
