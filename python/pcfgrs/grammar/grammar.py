"""Weighted context-free grammars."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from types import EllipsisType
from typing import TYPE_CHECKING, Any

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.moved import moved_names
from pcfgrs._base.running import one_of, whole_number
from pcfgrs._base.saved import Saved
from pcfgrs.errors import InputError
from pcfgrs.grammar.rules import Rule, Word, rules_of, terminals_of

# Every command imports this module, so for a quick start the methods import what they need only
# when they are called.
if TYPE_CHECKING:
    from pcfgrs._core import Grammar as CoreGrammar
    from pcfgrs._core import TreeScorer
    from pcfgrs.entropy import SymbolEntropy
    from pcfgrs.grammar.report import GrammarReport
    from pcfgrs.tree.tree import Tree
    from pcfgrs.treebank.treebank import Treebank


class Grammar(Saved):
    """A probabilistic context-free grammar. It is immutable, and ``str`` gives its text.

    The constructor takes ``(lhs, rhs, weight)`` triples, with each terminal a ``Word``.
    Weights, ``start`` and ``normalize`` are treated as in ``from_string``.

    >>> print(Grammar([("S", ["S", "S"], 2), ("S", [Word("a")], 3)], normalize=True))
    %start S
    S -> S S [0.4]
    S -> 'a' [0.6]
    """

    _core_type = _core.Grammar
    _core: CoreGrammar

    def __init__(
        self, rules: Iterable[Sequence[Any]], start: str | None = None, *, normalize: bool = False
    ) -> None:
        from pcfgrs.formats.grammars.reading import from_triples

        if isinstance(rules, str | bytes) or not isinstance(rules, Iterable):
            raise InputError("Grammar() takes rules; use Grammar.from_string or Grammar.load")
        self._core = from_triples(rules, _name(start), normalize)

    @classmethod
    def from_string(
        cls,
        text: str,
        start: str | None = None,
        *,
        normalize: bool = False,
        format: str | None = None,
    ) -> Grammar:
        """Read rules such as ``S -> NP VP [0.8] | VP [0.2]`` or ``0.8 S -> NP VP``.

        Weights are kept as written. A left side without any has equally likely rules, and with
        ``normalize`` they are counts. The start symbol is ``start``, else that of a ``%start``
        line, else the first of ROOT, TOP and S that is or reaches the first left side, else the
        first left side. With ``format="text"``, nothing is refused or warned of as a likely typo.

        >>> Grammar.from_string("N -> owls | bats\\nS -> N hoot")
        <Grammar: 3 rules, 2 nonterminals, 3 words, start S>
        """
        from pcfgrs.formats.grammars.reading import ONE_TEXT, from_text

        if not isinstance(text, str):
            raise InputError(f"expected the text of a grammar, not {type(text).__name__}")
        if format is not None:
            one_of("format", format, ONE_TEXT)
        return cls._wrap(from_text(text, _name(start), normalize, format))

    @classmethod
    def load(
        cls,
        path: StrPath,
        lexicon: StrPath | None = None,
        start: str | None = None,
        *,
        normalize: bool = False,
        decode: bool = False,
        format: str | None = None,
        encoding: str | None = None,
    ) -> Grammar:
        """Read a saved grammar or text; with ``lexicon``, BitPar's, disco-dop's or Berkeley's.

        ``decode`` reads symbols such as ``NP|<JJ>`` and ``NP^<S>`` as the work of binarization,
        so that trees come back without them. A ``format`` is needed only for one of Mark
        Johnson's files (``"johnson"``) whose name does not end in ``.lt``. With ``"text"``, nothing
        is refused or warned of as a likely slip.

        >>> Grammar.from_string("S -> owls hoot").save("owls.pcfg")
        >>> Grammar.load("owls.pcfg").rules
        (Rule(lhs='S', rhs=(Word('owls'), Word('hoot')), prob=1.0),)
        """
        from pcfgrs.formats.grammars.files import load

        return cls._wrap(load(path, lexicon, _name(start), normalize, decode, format, encoding))

    @classmethod
    def english(cls, name: str = "default") -> Grammar:
        """The built-in English grammar, or with ``"fast"`` a smaller and less accurate one.

        With ``"speech"`` it is the one for transcripts, which ignores case and punctuation.

        >>> Grammar.english().start
        'ROOT'
        """
        from pcfgrs.grammar.induction import english

        return cls._wrap(english(name))

    @classmethod
    def mle(cls, bank: Treebank | Iterable[Tree]) -> Grammar:
        """The relative frequencies of the rules in the trees as they are.

        >>> from pcfgrs import Treebank
        >>> bank = Treebank.from_string("(S (V hoot)) (S (V hoot)) (S (V fly)) (S (V hoot))")
        >>> print(Grammar.mle(bank).rules[1])
        V -> 'hoot' [0.75]
        """
        from pcfgrs.grammar.induction import mle

        return cls._wrap(mle(_bank(bank)))

    @classmethod
    def from_treebank(
        cls,
        bank: Treebank | Iterable[Tree],
        horizontal: int | EllipsisType | None = ...,
        vertical: int | EllipsisType = ...,
        *,
        verb_frames: bool = False,
        cycles: int | EllipsisType = ...,
        ensemble: int = 1,
        features: str | None = None,
        keep_functions: bool = False,
        speech: bool = False,
        seed: int = 0,
        threads: int | None = None,
        extra: Treebank | Iterable[Tree] | None = None,
        extra_weight: float = 0.3,
        least_count: float | None = None,
        frames: str = "lemma",
        inflections: StrPath | None = None,
        name: str | None = None,
        as_is: bool = False,
    ) -> Grammar:
        """A grammar for real text: cleaned, Markovized, smoothed, and open to unknown words.

        A rule remembers ``horizontal`` siblings (None for all), and a label ``vertical`` levels,
        its own included. Both are 2, but ``cycles`` make them 0 and 1, and ``features`` 0 and 2.
        ``verb_frames`` splits the tags of verbs by their complements, and ``keep_functions`` keeps
        function tags such as ``-SBJ``. The trees of ``extra`` each count as ``extra_weight``.

        ``cycles`` of splitting and merging learn latent annotations, from ``seed``, for each of
        ``ensemble`` grammars. Rules expected fewer than ``least_count`` times are then dropped,
        or pooled if that is above 1.

        ``features="english"`` marks Penn-style trees with agreement, gaps, verb forms and frames.
        A verb's ``frames`` are shared by ``"lemma"`` or kept by ``"form"``. ``inflections`` is a
        dictionary file in AGID's format, which adds the unseen forms of the trees' words.

        ``cycles`` is 0 by default. Dependency trees get 4, and ``features="universal"``, which
        binarizes them from each head outwards and marks agreement and case.

        ``speech`` gives a grammar for transcripts. It ignores case and punctuation, in the trees
        and in all that it later reads.

        >>> from pcfgrs import Tree, Treebank
        >>> bank = Treebank.from_string("(ROOT (S (NP-SBJ (NNS owls)) (VP (VBP hoot))))")
        >>> unseen = Tree.from_string("(ROOT (S (NP (NNS bats)) (VP (VBP hoot))))")
        >>> Grammar.from_treebank(bank).prob(unseen) > 0
        True
        """
        from pcfgrs.grammar.induction import from_treebank
        from pcfgrs.treebank.training import training_trees

        core = from_treebank(
            training_trees(bank, as_is)._core,
            horizontal,
            vertical,
            verb_frames=verb_frames,
            cycles=cycles,
            ensemble=ensemble,
            features=features,
            keep_functions=keep_functions,
            speech=speech,
            seed=seed,
            threads=threads,
            extra=None if extra is None else training_trees(extra, as_is)._core,
            extra_weight=extra_weight,
            least_count=least_count,
            frames=frames,
            inflections=inflections,
            name=name,
        )
        return cls._wrap(core)

    @classmethod
    def random(
        cls,
        words: Iterable[str] | Iterable[Iterable[str]],
        nonterminals: int = 30,
        preterminals: int = 60,
        seed: int = 0,
    ) -> Grammar:
        """A dense grammar with random weights over some words, or those of some token lists.

        ROOT rewrites to any other symbol, a nonterminal to any two, a preterminal to any word.

        >>> Grammar.random(["a", "b"], nonterminals=2, preterminals=3)
        <Grammar: 61 rules, 6 nonterminals, 2 words, start ROOT>
        """
        return cls._wrap(
            _core.Grammar.random(
                _vocabulary(words),
                whole_number("nonterminals", nonterminals, 1),
                whole_number("preterminals", preterminals, 1),
                whole_number("seed", seed, most=2**64 - 1),
            )
        )

    @classmethod
    def from_nltk(cls, grammar: Any) -> Grammar:
        """The grammar of an ``nltk.PCFG``, or of an ``nltk.CFG`` with equally likely rules.

        >>> import nltk
        >>> Grammar.from_nltk(nltk.PCFG.fromstring("S -> 'a' S [0.25] | [0.75]")).rules[1]
        Rule(lhs='S', rhs=(), prob=0.75)
        """
        from pcfgrs.formats.grammars.nltk import from_object

        return cls._wrap(from_object(grammar))

    def to_nltk(self) -> Any:
        """The rules as an ``nltk.PCFG``, which needs each left side to total 1.

        >>> Grammar.from_string("S -> a | b").to_nltk().productions()
        [S -> 'a' [0.5], S -> 'b' [0.5]]
        """
        from pcfgrs.formats.grammars.nltk import to_object

        return to_object(self.rules, self.start)

    def save(
        self, path: StrPath, lexicon: StrPath | None = None, *, format: str | None = None
    ) -> None:
        """Write the grammar. Only ``"pcfgrs"`` keeps helper symbols and unknown words as such.

        ``format`` is ``"pcfgrs"``, ``"text"``, ``"nltk"``, ``"johnson"``, or with a ``lexicon``
        ``"bitpar"`` or ``"discodop"``. By default it is text for ``.pcfg``, ``.cfg``, ``.txt``,
        ``.gr`` and ``.grammar``, Johnson's for ``.lt``, BitPar's with a lexicon, else our own.

        >>> Grammar.from_string("S -> N V\\nN -> owls\\nV -> hoot").save("g.rules", "g.lex")
        >>> Grammar.load("g.rules", "g.lex")
        <Grammar: 3 rules, 3 nonterminals, 2 words, start S>
        """
        from pcfgrs.formats.grammars.files import save

        save(self._core, path, lexicon, format)

    def frames(self, word: str) -> dict[str, float]:
        """The probability of each subcategorization frame of a main verb, the likeliest first.

        The result is empty for a word that the lexicon does not have as such a verb.

        >>> max(Grammar.english().frames("took").items(), key=lambda frame: frame[1])[0][:2]
        'NP'
        """
        from pcfgrs.grammar.induction import frames

        return frames(self._core, word)

    @property
    def name(self) -> str | None:
        """The name and version of a built-in grammar, for citing it; else None."""
        return self._core.name

    @property
    def is_for_speech(self) -> bool:
        """Whether the grammar ignores case and punctuation.

        >>> Grammar.from_treebank(["(S (N Owls) (V hoot) (. .))"], speech=True).is_for_speech
        True
        """
        return self._is_for_speech

    @property
    def weighted(self) -> bool:
        """False if the grammar's text gave no weight at all."""
        return self._core.weighted

    @property
    def start(self) -> str:
        """The start symbol."""
        return self._core.start

    @property
    def rules(self) -> tuple[Rule, ...]:
        """The rules in the order written, each with ``lhs``, ``rhs`` and ``prob``."""
        return self._rules

    @property
    def nonterminals(self) -> tuple[str, ...]:
        """The nonterminals, helper symbols included."""
        return tuple(compress(self._core.symbols(), self._core.used()))

    @property
    def words(self) -> tuple[Word, ...]:
        """The terminals. A class of unknown words is a ``WordClass``."""
        return tuple(terminals_of(self._core))

    @property
    def hidden(self) -> dict[str, str | None]:
        """The symbols that trees show under another label, or (None) leave out as helpers."""
        used = set(self.nonterminals)
        return {symbol: label for symbol, label in self._core.hidden() if symbol in used}

    def with_start(self, start: str) -> Grammar:
        """The same rules with another start symbol.

        A label that the grammar has split, such as a treebank grammar's NP, stands for any of its
        refinements, each as often as the grammar's trees have it.

        >>> Grammar.from_string("S -> N hoot\\nN -> owls").with_start("N").start
        'N'
        """
        return self._wrap(self._core.with_start(_name(start) or ""))

    def tokenize(self, text: str) -> list[str]:
        """Split a sentence the way this grammar's lexicon does, as the parsers do with a string.

        >>> Grammar.english().tokenize("It didn't fall.")
        ['It', 'did', "n't", 'fall', '.']
        """
        from pcfgrs.text.speech import tokenizer_of

        return tokenizer_of(self._core).tokens(text)

    def logprob(
        self,
        tree: Tree | str,
        start: str | None = None,
        *,
        tags: Sequence[str | None] | None = None,
    ) -> float:
        """The natural log of a tree's probability; ``-inf`` if the start symbol cannot derive it.

        The tree is in your own symbols, as parsers return it: the sum is over whatever helper and
        refined symbols it may hide. An outer bracket such as ROOT may be missing or named
        otherwise. To score a subtree, name its symbol as ``start``. With the ``tags`` that a parser
        was given, a word under a tag that the lexicon denies it is weighed as in that parse.
        A grammar from ``from_treebank`` first cleans a raw tree, as it did its own.

        >>> g = Grammar.from_string("S -> N hoot [0.5] | N [0.5]\\nN -> owls [0.2] | [0.8]")
        >>> round(g.logprob("(S (N owls) hoot)"), 6), g.logprob("(S hoot)")
        (-2.302585, -inf)
        """
        from pcfgrs.text.prepared import _checked_tags
        from pcfgrs.treebank.treebank import as_tree

        tree = as_tree(tree)
        given = [] if tags is None else _checked_tags(tags, tree.leaves())
        # A mark that was left in could pass for an unknown word, and be charged as one.
        if self._is_for_speech and not all(map(_core.heard_key, tree.leaves())):
            if given:
                tree, given = _without_punctuation(tree, given)
            elif (cleaned := self._as_in_training(tree)) is not None:
                tree = cleaned
        logprob = self._scorer.logprob(tree._core, _name(start), given)
        if (
            logprob == -math.inf
            and not given
            and (cleaned := self._as_in_training(tree)) is not None
        ):
            return self._scorer.logprob(cleaned._core, _name(start), [])
        return logprob

    def _as_in_training(self, tree: Tree) -> Tree | None:
        """The tree cleaned as this grammar's treebank was, if there is anything to clean."""
        from pcfgrs.treebank.treebank import Treebank

        bank, speech = Treebank([tree]), self._is_for_speech
        # Only a grammar from `from_treebank` was trained on cleaned trees, and only such a grammar
        # has classes of unknown words.
        if not (speech or (bank.is_annotated and _core.Lexicon(self._core).has_classes)):
            return None
        with_functions, without = (
            bank.clean(functions=cut, speech=speech) for cut in (False, True)
        )
        shown = {*self.nonterminals, *self.hidden.values()}
        keeps_functions = shown & (with_functions.label_counts().keys() - without.label_counts())
        return next(iter(with_functions if keeps_functions else without), None)

    def prob(self, tree: Tree | str, start: str | None = None) -> float:
        """A tree's probability. That of a large tree underflows to 0; ``logprob`` does not.

        >>> Grammar.from_string("S -> a S | a").prob("(S a (S a))")
        0.25
        """
        return math.exp(self.logprob(tree, start))

    def sample(
        self,
        n: int = 1,
        seed: int = 0,
        *,
        max_length: int | None = None,
        threads: int | None = None,
    ) -> list[Tree]:
        """Draw ``n`` trees from the grammar's distribution, or from those of ``max_length`` words
        or fewer. A draw that passes a million rules is made again, with a warning.

        >>> [tree.leaves() for tree in Grammar.from_string("S -> owls hoot").sample(2)]
        [['owls', 'hoot'], ['owls', 'hoot']]
        """
        from pcfgrs.grammar.sampling import samples

        return list(samples(self._core, n, seed, max_length, threads, kept=True))

    def iter_sample(
        self, n: int, seed: int = 0, *, max_length: int | None = None, threads: int | None = None
    ) -> Iterator[Tree]:
        """The trees of ``sample``, one at a time and in constant memory.

        >>> next(Grammar.from_string("S -> owls hoot").iter_sample(10**12)).leaves()
        ['owls', 'hoot']
        """
        from pcfgrs.grammar.sampling import samples

        return samples(self._core, n, seed, max_length, threads, kept=False)

    def to_cnf(self) -> Grammar:
        """Chomsky normal form, with every sentence's probability kept.

        Each rule has one word or two symbols; only a new start symbol may rewrite to nothing.
        Trees hide the new helper symbols, and lack the nodes of unary and empty rules.

        >>> print(Grammar.from_string("S -> a b [0.25] | c [0.75]").to_cnf())
        %start S
        S -> WORD|<a> WORD|<b> [0.25]
        S -> 'c' [0.75]
        WORD|<a> -> 'a' [1.0]  # helper
        WORD|<b> -> 'b' [1.0]  # helper
        """
        return self._wrap(self._core.chomsky_normal_form())

    def to_unf(self) -> Grammar:
        """Unique normal form: each word is in one rule only, of a helper with no other rule.

        The old rules come first, with their weights. Trees and probabilities do not change.

        >>> print(*Grammar.from_string("S -> a S | a").to_unf().rules, sep="; ")
        S -> WORD|<a> S [0.5]; S -> WORD|<a> [0.5]; WORD|<a> -> 'a' [1.0]
        """
        return self._wrap(self._core.unique_normal_form())

    def normalize(self) -> Grammar:
        """The grammar with each left side's weights divided by their total.

        >>> Grammar.from_string("S -> a [0.1] | b [0.3]").normalize().rules[0].prob
        0.25
        """
        return self._wrap(_core.normalized(self._core))

    def conditioned(self) -> Grammar:
        """The distribution in which each finite tree has its share of the weight of them all.

        >>> round(Grammar.from_string("S -> S S [0.6] | a [0.4]").conditioned().rules[0].prob, 9)
        0.4
        """
        return self._wrap(_core.conditioned(self._core))

    def report(self) -> GrammarReport:
        """Sizes, totals, and the symbols that are undefined, unproductive or unreachable.

        >>> Grammar.from_string("S -> 'a'\\nT -> 'b'").report().unreachable
        ('T',)
        """
        from pcfgrs.grammar.report import report

        return report(self._core)

    def entropy(self, symbol: str | None = None) -> float:
        """The entropy in bits over the trees of ``symbol``, by default the start symbol.

        >>> round(Grammar.from_string("S -> S S [0.4] | a [0.6]").entropy(), 6)
        4.854753
        """
        return self.entropy_parts(symbol).entropy

    def entropy_parts(self, symbol: str | None = None) -> SymbolEntropy:
        """A symbol's entropy, split into its own ``choice`` of rule and its ``children``.

        >>> Grammar.from_string("S -> a S | a").entropy_parts().choice
        1.0
        """
        return self.entropy_table([self.start if symbol is None else symbol])[0]

    def entropy_table(self, symbols: Iterable[str] | None = None) -> list[SymbolEntropy]:
        """``entropy_parts`` of several symbols; by default, of the start and all that it reaches.

        >>> [row.entropy for row in Grammar.from_string("S -> N N\\nN -> a | b").entropy_table()]
        [2.0, 1.0]
        """
        from pcfgrs.entropy import symbol_entropies

        return symbol_entropies(self._core, [symbols] if isinstance(symbols, str) else symbols)

    def expected_length(self, symbol: str | None = None) -> float:
        """The mean number of words under ``symbol``, by default the start symbol.

        >>> Grammar.from_string("S -> a S | a").expected_length()
        2.0
        """
        return self.entropy_parts(symbol).expected_length

    def spectral_radius(self) -> float:
        """The rate at which nonterminals multiply down a tree. Above 1, some trees never end.

        >>> Grammar.from_string("S -> S S [0.6] | a [0.4]").spectral_radius()
        1.2
        """
        return _core.spectral_radius(self._core)

    def finite_mass(self, symbol: str | None = None) -> float:
        """The total weight of the finite trees of ``symbol``, by default the start symbol.

        >>> round(Grammar.from_string("S -> S S [0.6] | a [0.4]").finite_mass(), 6)
        0.666667
        """
        return _core.finite_mass(self._core, _name(symbol))

    @lazy_property
    def _rules(self) -> tuple[Rule, ...]:
        return rules_of(self._core)

    @lazy_property
    def _is_for_speech(self) -> bool:
        from pcfgrs.text.writing import writing_of

        return writing_of(self._core).is_speech

    @lazy_property
    def _scorer(self) -> TreeScorer:
        return _core.TreeScorer(self._core)

    def _content(self) -> object:
        weights = {(lhs, rhs, *map(type, rhs)): prob for lhs, rhs, prob in self.rules}
        return self.start, weights, self.hidden

    def __eq__(self, other: object) -> bool:
        """Equal grammars have the same start, rules, weights and roles, in any order."""
        if not isinstance(other, Grammar):
            return NotImplemented
        if self.start != other.start or len(self._core) != len(other._core):
            return False
        # Comparing the saved bytes recognizes a copy without listing all its lexical rules.
        return (
            self._core.to_bytes() == other._core.to_bytes() or self._content() == other._content()
        )

    def __hash__(self) -> int:
        return hash((self.start, len(self._core)))

    def __str__(self) -> str:
        from pcfgrs.formats.grammars.view import text

        return text(self.rules, self.start, self.hidden)

    def __repr__(self) -> str:
        classes = [is_class for _, is_class in self._core.words()]
        sizes = [
            (len(self._core), "rule", "rules"),
            (len(self.nonterminals), "nonterminal", "nonterminals"),
            (classes.count(False), "word", "words"),
            *([(classes.count(True), "word class", "word classes")] if any(classes) else []),
        ]
        counts = ", ".join(f"{size:,} {one if size == 1 else many}" for size, one, many in sizes)
        return f"<Grammar{f' {self.name}' if self.name else ''}: {counts}, start {self.start}>"

    def _repr_html_(self) -> str:
        from pcfgrs.formats.grammars.view import table

        # Listing a latent grammar's rules is slow, and the first few would tell nothing.
        return table(() if self._core.is_latent else self.rules, repr(self)[1:-1], self.hidden)


def _name(symbol: str | None) -> str | None:
    if symbol is not None and not isinstance(symbol, str):
        raise InputError(f"a symbol is given by its name, not as {symbol!r}")
    return symbol


def _without_punctuation(tree: Tree, tags: list[str | None]) -> tuple[Tree, list[str | None]]:
    """A tree and its words' tags, without the marks that a parser of speech passes over."""
    from pcfgrs.treebank.treebank import Treebank

    words = tree.leaves()
    silent = [word for word in words if not _core.heard_key(word)]
    if len(silent) == len(words):
        return tree, tags
    kept = [tag for tag, word in zip(tags, words, strict=True) if word not in silent]
    marks = "|".join(map(re.escape, set(silent)))
    cleaned = Treebank([tree]).clean(
        traces=False, functions=False, indices=False, metadata=False, root=None, empty=marks
    )
    return cleaned[0], kept


def _bank(trees: Treebank | Iterable[Tree]) -> _core.Treebank:
    from pcfgrs.treebank.treebank import Treebank

    return (trees if isinstance(trees, Treebank) else Treebank(trees))._core


def _vocabulary(words: Iterable[str] | Iterable[Iterable[str]]) -> list[str]:
    """The distinct words, sorted so that a set gives the same grammar in every run."""
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise InputError(f"expected a list of words, not {type(words).__name__}")
    found = set()
    for item in words:
        for word in item if isinstance(item, Iterable) and not isinstance(item, str) else [item]:
            if not isinstance(word, str):
                raise InputError(f"a word must be a string, not {word!r}")
            found.add(word)
    return sorted(found)


__getattr__ = moved_names(__name__)
