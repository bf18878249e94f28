"""The incremental parser at the level of tokens: batches to arrays, and states that branch."""

from __future__ import annotations

import html
import sys
import warnings
from array import array
from collections.abc import Callable, Collection, Iterable, Sequence, Sized
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.running import Progress, thread_count, whole_number
from pcfgrs._base.strings import aligned
from pcfgrs._cluster import Shared, checked_client, run_sentences
from pcfgrs.errors import InputError, PcfgrsWarning
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.text.marks import unread_marks
from pcfgrs.text.speech import tokenizer_of
from pcfgrs.text.tokenizer import Text
from pcfgrs.tree.tree import Tree

if TYPE_CHECKING:
    from distributed import Client

END = "</s>"
UNKNOWN = "<unknown>"

OPTIONAL = (
    "syntactic_surprisal",
    "lexical_surprisal",
    "next_word_entropy",
    "structure_entropy",
    "structure_reduction",
)
"""The measures that a batch takes only on request."""

_ENTROPIES = ("entropy", "entropy_change", "entropy_reduction")
_RATIOS = ("ratio", "unproved_ratio")
# The core computes the two measures of each pair together.
_PAIRS = (OPTIONAL[:2], OPTIONAL[3:])


class Measures(NamedTuple):
    """Flat columns with a row for each token, and for each sentence's end if asked for.

    A measure that was not asked for is None.
    """

    offsets: Any
    """The rows of sentence ``i`` are ``offsets[i]:offsets[i + 1]``."""
    unknown: Any
    too_long: Any
    """For each sentence, whether it is over the limit of length or memory, and so all NaN."""
    surprisal: Any
    prefix_logprob: Any
    entropy: Any = None
    entropy_change: Any = None
    entropy_reduction: Any = None
    ratio: Any = None
    syntactic_surprisal: Any = None
    lexical_surprisal: Any = None
    next_word_entropy: Any = None
    structure_entropy: Any = None
    structure_reduction: Any = None
    unproved_ratio: Any = None
    """1 where the search for the two best analyses reached its limit before it proved them."""


class Analysis(NamedTuple):
    """A partial tree that stops at the last word read.

    >>> from pcfgrs import Grammar, IncrementalParser
    >>> g = Grammar.from_string("S -> N V [0.75] | N [0.25]\\nN -> 'owls' [1]\\nV -> 'hoot' [1]")
    >>> best = IncrementalParser(g).start().advance("owls").analyses(1)[0]
    >>> [child.label for child in best.tree.children], round(best.share, 6)
    (['N', 'V'], 0.75)
    """

    tree: Tree
    """Symbols that are still to be expanded have no children."""
    share: float
    """Its share of the prefix probability."""
    logprob: float
    """The natural log of its probability, summed over the symbols that trees hide."""

    def __str__(self) -> str:
        return f"{self.share:7.2%}  {self.tree}"

    def _repr_html_(self) -> str:
        return f"<div>{self.share:.2%} of the prefix probability<br>{self.tree._repr_svg_()}</div>"


class Analyses(list[Analysis]):
    """The likeliest analyses of a prefix, best first: a list that knows whether it is proved.

    >>> from pcfgrs import Grammar, IncrementalParser
    >>> IncrementalParser(Grammar.from_string("S -> 'owls'")).start().analyses().is_proved
    True
    """

    is_proved = True
    """False if the search reached its limit first, so that a likelier tree may be missing."""


class Engine:
    """A grammar compiled for reading token lists. ``IncrementalParser`` is built on it."""

    def __init__(
        self, grammar: Grammar, threads: int | None = None, *, client: Client | None = None
    ) -> None:
        if not isinstance(grammar, Grammar):
            raise InputError(f"expected a Grammar, not {type(grammar).__name__}")
        self.grammar = grammar
        self.threads = thread_count(threads)
        self.client = checked_client(client)
        self.tokenizer = tokenizer_of(grammar._core)
        self._core = _core.IncrementalParser(grammar._core)

    @property
    def start_entropy(self) -> float:
        """The entropy before any word, in bits."""
        return self._core.start_entropy

    @property
    def start_structure_entropy(self) -> float:
        """The structure entropy before any word, which leaves out the choice of words."""
        return self._core.start_structure_entropy

    def start(self) -> State:
        """The state before any word."""
        return State(self, self._core.start())

    def measure_lists(
        self,
        sentences: Iterable[Sequence[str]],
        end: bool = False,
        ratio: bool = False,
        *,
        entropy: bool = True,
        add: Collection[str] = (),
        prune: float = 0.0,
        client: Client | None = None,
    ) -> Measures:
        """The measures of token lists, as memory views, so that NumPy need not be imported."""
        end = bool(end)
        paired = [name for pair in _PAIRS if not set(pair).isdisjoint(add) for name in pair]
        optional = [*_ENTROPIES * bool(entropy), *_RATIOS * bool(ratio), *add, *paired]
        names = ["surprisal", "prefix_logprob", *dict.fromkeys(optional)]
        formats = dict.fromkeys(names, "d") | {"unknown": "?", "too_long": "?"}
        offsets = array("q", [0])
        columns = {name: bytearray() for name in formats}
        total = len(sentences) if isinstance(sentences, Sized) else None
        work, shared = partial(_measure, end, names, prune), Shared(self, Engine, self.grammar)
        client = checked_client(client) or self.client
        for chunk, parts in run_sentences(work, shared, sentences, self.threads, client, total):
            for column, part in zip(columns.values(), parts, strict=True):
                column += part
            for tokens in chunk:
                offsets.append(offsets[-1] + len(tokens) + end)
        views = {name: memoryview(columns[name]).cast(code) for name, code in formats.items()}  # type: ignore[call-overload]
        return Measures(memoryview(offsets), **views)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.grammar, self.threads)


def _measure(
    end: bool,
    names: list[str],
    prune: float,
    engine: Engine,
    sentences: list[Sequence[str]],
    threads: int | None,
    progress: Progress | None,
) -> Sequence[bytes]:
    return engine._core.measure(sentences, end, names, prune, threads, progress)


class State:
    """The parser after some words. It never changes, so one state can lead to many.

    >>> from pcfgrs import Grammar, IncrementalParser
    >>> g = Grammar.from_string("S -> 'owls' V [1]\\nV -> 'hoot' [0.75] | 'fly' [0.25]")
    >>> owls = IncrementalParser(g).start().advance("owls")
    >>> owls.next_words(2)
    [('hoot', 0.75), ('fly', 0.25)]
    >>> owls.advance("fly").surprisal, owls.advance("bark").surprisal
    (2.0, inf)
    """

    def __init__(self, engine: Engine, core: _core.State, last_step: int | None = 0) -> None:
        self._engine = engine
        self._core = core
        # How many tokens the last step read; None for the end of the sentence.
        self._last_step = last_step

    def advance(self, words: Text) -> State:
        """The state after one more word, or several.

        A string is split as the grammar's lexicon splits words; a list of tokens is used as it
        is. The new state's surprisal and entropy change are over all of the tokens.
        ``"</s>"`` is the same as ``end()``. A string with marks of regions is refused.
        """
        tokenizer = self._engine.tokenizer
        if isinstance(words, str):
            if words == END:
                return self.end()
            # A word that the lexicon lists is read even if it looks like a mark, since `next_words`
            # may have offered it.
            if (error := unread_marks(words, tokenizer)) and not tokenizer.lists(words):
                remedy = "advance by one region at a time, or give a list of tokens"
                raise error.with_remedy(remedy, remedy)
        tokens = tokenizer.tokens_by_word(words)
        return State(self._engine, self._core.advance(tokens), len(tokens))

    def end(self) -> State:
        """The state once the sentence has ended here. Its entropy is over the complete trees."""
        return State(self._engine, self._core.end(), None)

    @property
    def words(self) -> list[str]:
        """The tokens read so far."""
        return self._core.tokens()

    @property
    def surprisal(self) -> float:
        """Of the last step, in bits: infinite for an impossible word, and NaN after it."""
        return self._core.measure("surprisal")

    @property
    def syntactic_surprisal(self) -> float:
        """The part of the surprisal that goes into changing the tags' probabilities."""
        return self._core.measure("syntactic_surprisal")

    @property
    def lexical_surprisal(self) -> float:
        """The rest of the surprisal: the choice of this word, given its tag."""
        return self._core.measure("lexical_surprisal")

    @property
    def entropy(self) -> float:
        """Over the complete derivations that begin with these words, in bits."""
        return self._core.measure("entropy")

    @property
    def entropy_change(self) -> float:
        """The entropy after the last step minus the entropy before it."""
        return self._core.measure("entropy_change")

    @property
    def entropy_reduction(self) -> float:
        """The fall in entropy at the last step, or 0 if it rose."""
        return self._core.measure("entropy_reduction")

    @property
    def structure_entropy(self) -> float:
        """The entropy without the choice of the words still to come, in bits."""
        return self._structure[0]

    @property
    def structure_reduction(self) -> float:
        """The fall in structure entropy at the last step, or 0 if it rose."""
        return self._structure[1]

    @lazy_property
    def _structure(self) -> tuple[float, float]:
        return self._core.structure()

    @property
    def information_conveyed(self) -> float:
        """The entropy at the start minus the entropy now."""
        return self._engine.start_entropy - self.entropy

    @property
    def prefix_logprob(self) -> float:
        """The natural log of the probability that a sentence begins with these words."""
        return self._core.measure("prefix_logprob")

    @property
    def next_word_entropy(self) -> float:
        """The entropy of ``next_words()``, in bits; NaN where nothing can follow."""
        return self._core.next_word_entropy()

    def next_words(self, k: int | None = None) -> list[tuple[str, float]]:
        """The ``k`` likeliest next words with their probabilities; by default all of them.

        ``"</s>"`` is the end of the sentence, and ``"<unknown>"`` any word outside the lexicon.
        """
        count = sys.maxsize if k is None else whole_number("k", k)
        return self._core.next_words(count, UNKNOWN, END)

    def tags(self, position: int) -> dict[str, float]:
        """The tags of the token at ``position``, from 0, with their probabilities now.

        They are exact, and the likeliest comes first. Where the token has siblings, it is its own
        tag. After an impossible word there are none.

        >>> from pcfgrs import Grammar, IncrementalParser
        >>> g = Grammar.from_string("S -> V [.75] | N V [.25]\\nN -> 'fish' [1]\\nV -> 'fish' [1]")
        >>> fish = IncrementalParser(g).start().advance("fish")
        >>> fish.tags(0), fish.advance("fish").tags(0)
        ({'V': 0.75, 'N': 0.25}, {'N': 1.0})
        """
        return dict(self._core.tags(whole_number("position", position)))

    def analyses(self, k: int = 5) -> Analyses:
        """The ``k`` likeliest partial trees that stop at the last word, best first.

        After ``end()`` they are complete trees. Each share is exact, summed over the symbols that
        trees hide. The search goes on until the trees that it has not weighed are together less
        likely than the last in the list. If its limit comes first, it warns, and the list's
        ``is_proved`` is False.
        """
        analyses, unweighed = self._analyses(whole_number("k", k))
        if unweighed is not None:
            message = (
                "the search reached its limit, so a likelier analysis may be missing: the trees "
                f"that it did not weigh have {unweighed:.2%} of the probability, and the last in "
                f"the list has {analyses[-1].share:.2%}"
            )
            warnings.warn(message, PcfgrsWarning, stacklevel=2)
        return analyses

    def _analyses(self, k: int) -> tuple[Analyses, float | None]:
        found, unweighed = self._core.analyses(k)
        analyses = Analyses(Analysis(Tree._wrap(one[0]), one[1], one[2]) for one in found)
        analyses.is_proved = unweighed is None
        return analyses, unweighed

    def __repr__(self) -> str:
        text = " ".join(self.words + [END] * (self._last_step is None))
        return f"<State {text!r}: surprisal {self.surprisal:.3f}, entropy {self.entropy:.3f}>"

    def _repr_html_(self) -> str:
        table = "\n".join(aligned(["next word", "probability"], self.next_words(5)))
        best = "".join(analysis._repr_html_() for analysis in self._analyses(1)[0])
        return f"<div><pre>{html.escape(repr(self))}\n\n{html.escape(table)}</pre>{best}</div>"

    def __reduce__(self) -> tuple[Callable[..., State], tuple[Any, ...]]:
        return _replay, (self._engine, self.words, self._last_step)


def _replay(engine: Engine, tokens: list[str], last_step: int | None) -> State:
    split = len(tokens) - (last_step or 0)
    before = engine.start().advance(tokens[:split])
    return before.end() if last_step is None else before.advance(tokens[split:])
