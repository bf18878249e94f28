"""Data-Oriented Parsing models."""

from __future__ import annotations

import html
import warnings
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, cast

import pcfgrs._core as _core
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.memory import result_budget
from pcfgrs._base.running import one_of, progress_bar, real_number, thread_count, whole_number
from pcfgrs._base.saved import SavedModel
from pcfgrs.dop import weighted
from pcfgrs.dop.fragment import Fragment
from pcfgrs.dop.parser import ModelBackend
from pcfgrs.dop.parses import Derivation, ModelParse
from pcfgrs.dop.settings import (
    ESTIMATORS,
    KINDS,
    MAX_DERIVATIONS,
    Settings,
)
from pcfgrs.errors import InputError, LimitError, PcfgrsWarning
from pcfgrs.grammar.grammar import Grammar, _name
from pcfgrs.parser.parser import Parser
from pcfgrs.text.prepared import Brackets, Sentence, Tags
from pcfgrs.text.tokenizer import Tokenizer
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.training import training_trees
from pcfgrs.treebank.treebank import MAX_VERTICAL, Treebank, as_tree

if TYPE_CHECKING:
    from distributed import Client

HORIZONTAL, VERTICAL = 1, 2
# Binarized, a recurring node of n children has n fragments of up to n levels, which no sentence
# needs. This bound keeps their total size linear in n.
RECURRING_DEPTH = 200

# No size or count reaches this, so it stands for any larger limit.
_HUGE = 2**32 - 1
# A notebook lists the fragments of a model up to this size.
_MOST_SHOWN = 100


class Model(SavedModel):
    """A weighted set of fragments that parses. `train`, `from_fragments` or `load` makes one.

    >>> model = Model.train(["(S (N owls) (V hoot))", "(S (N bats) (V fly))"], kind="dop1")
    >>> print(model.parse("owls fly"))
    (S (N owls) (V fly)) (p=0.1875)
    """

    _core_type = _core.DopModel
    _core: _core.DopModel

    def __init__(self) -> None:
        raise TypeError("a Model comes from Model.train, Model.from_fragments or Model.load")

    @classmethod
    def train(
        cls,
        bank: Treebank | Iterable[Tree | str],
        kind: str = "double",
        max_depth: int | None = None,
        *,
        estimator: str | None = None,
        size_bias: float = 1.0,
        max_leaves: int | None = None,
        max_words: int | None = None,
        min_count: int = 1,
        smooth: bool | None = None,
        horizontal: int | None = HORIZONTAL,
        vertical: int = VERTICAL,
        verb_frames: bool = False,
        keep_functions: bool = False,
        as_is: bool = False,
        threads: int | None = None,
    ) -> Model:
        """Estimate a model. The trees are cleaned as `Grammar.from_treebank` cleans them.

        Args:
            bank: The trees.
            kind: ``"double"`` for the recurring fragments, ``"dop1"`` for all within the limits,
                or ``"reduction"`` for all, without listing them. Every single rule is a fragment.
            max_depth: Levels of rules in a fragment; for ``"double"``, 200 by default.
            estimator: ``"frequency"``, ``"equal"`` or ``"bonnema"``. By default it is
                ``"frequency"``; with ``smooth``, ``"equal"``, or for the reduction ``"bonnema"``.
            size_bias: Multiplies a fragment's score for each rule after its first: below 1 it
                favours small fragments, above 1 large ones.
            max_leaves: Words and sites in a fragment.
            max_words: Words in a fragment.
            min_count: The fewest occurrences of a fragment.
            smooth: Markovize the trees, smooth the lexicon and add a back-off, as the PCFG does,
                so that any text parses. That is the default for ``"double"``. Without it the
                fragments are those of the trees as they are, with the textbook's probabilities.
                If those within ``max_depth`` are too many, ``"dop1"`` smooths, with a warning.
            horizontal: With ``smooth``, the siblings that a helper label remembers.
            vertical: With ``smooth``, the levels that a label names, its own included.
            verb_frames: With ``smooth``, split the tags of verbs by their complements.
            keep_functions: Keep function tags, as in NP-SBJ, in the model and its parses.
            as_is: Train even if many leaves seem not to be words; see `Treebank.check_style`.
            threads: By default, every core.

        >>> Model.train(["(S (N owls) (V hoot))"], "dop1", max_depth=1, estimator="bonnema")
        <Model: dop1, 3 fragments, estimator bonnema, objective constituents, pruned at ...>
        """
        one_of("kind", kind, KINDS)
        one_of("estimator", "equal" if estimator is None else estimator, ESTIMATORS)
        limits = (
            _limit("max_depth", max_depth, 1, RECURRING_DEPTH if kind == "double" else _HUGE),
            _limit("max_leaves", max_leaves, 1),
            _limit("max_words", max_words, 0),
            min(whole_number("min_count", min_count, 1), _HUGE),
        )
        if kind == "reduction" and limits != (_HUGE, _HUGE, _HUGE, 1):
            raise InputError("the reduction has all fragments; for limits, train the kind dop1")
        context = (
            None if horizontal is None else whole_number("horizontal", horizontal),
            whole_number("vertical", vertical, 1, MAX_VERTICAL),
            bool(verb_frames),
        )
        size_bias, threads = real_number("size_bias", size_bias, 1e-3, 1e3), thread_count(threads)
        trees = training_trees(bank, as_is)._core
        smoothed_estimator = "bonnema" if kind == "reduction" else "equal"

        def estimate(smoothed: bool) -> Model:
            if not smoothed and context != (HORIZONTAL, VERTICAL, False):
                error = InputError("horizontal, vertical and verb_frames are for a smoothed model")
                raise error.with_remedy("give smooth=True", "give --smooth")
            with progress_bar(None, "steps", "training") as progress:
                core = _core.DopModel.train(
                    trees,
                    kind,
                    estimator or (smoothed_estimator if smoothed else "frequency"),
                    size_bias,
                    limits,
                    context if smoothed else None,
                    bool(keep_functions),
                    result_budget(),
                    Settings()._plain(),
                    threads,
                    progress,
                )
            return cls._wrap(core)

        try:
            return estimate(kind == "double" if smooth is None else bool(smooth))
        except LimitError:
            if kind != "dop1" or smooth is not None or max_depth is None:
                raise
        # A node with n children has 2^n fragments of depth 2, until it is binarized.
        model = estimate(True)
        warnings.warn(
            "as they are, these trees have too many fragments within the limits, so they were "
            "binarized and smoothed as with smooth=True (--smooth)",
            PcfgrsWarning,
            stacklevel=2,
        )
        return model

    @classmethod
    def from_fragments(
        cls, fragments: weighted.Weighted, start: str | None = None, *, normalize: bool = False
    ) -> Model:
        """A tree-substitution grammar, from a mapping or pairs of fragments and weights.

        The weights stand as written, unless ``normalize`` divides them by the total of their root
        label. The model looks for the most probable parse, and prunes nothing.

        >>> Model.from_fragments({"(S (N ) hoot)": 2, "(N owls)": 3}, normalize=True)
        <Model: dop1, 2 fragments, weights as given, objective parse, exact>
        """
        trees, weights = weighted.split(fragments, normalize)
        settings = Settings(objective="parse", prune=0)._plain()
        make = _core.DopModel.from_fragments
        return cls._wrap(make(trees._core, weights, bool(normalize), _name(start), settings))

    @property
    def kind(self) -> str:
        """``"double"``, ``"dop1"`` or ``"reduction"``."""
        return self._core.recipe[0]

    @property
    def settings(self) -> Settings:
        """How the model parses."""
        return Settings(*self._core.search)

    @property
    def pcfg(self) -> Grammar:
        """The PCFG whose posteriors prune the model's charts."""
        return Grammar._wrap(self._core.pcfg)

    def with_settings(self, **settings: Any) -> Model:
        """The same fragments, shared in memory, with some of the `Settings` changed.

        >>> Model.from_fragments({"(S a)": 1}).with_settings(objective="shortest", prune=0.01)
        <Model: dop1, 1 fragment, weights as given, objective shortest, pruned at PCFG posterior 0.01>
        """  # noqa: E501
        if not settings:
            return self
        for name in settings:
            one_of("a setting", name, tuple(field.name for field in fields(Settings)))
        model = self._wrap(self._core.with_search(replace(self.settings, **settings)._plain()))
        vars(model)["_tokenizer"] = self._tokenizer
        return model

    def parse(
        self,
        sentence: Sentence,
        tags: Tags | None = None,
        *,
        brackets: Brackets | None = None,
        **settings: Any,
    ) -> ModelParse:
        """The best tree, with any `Settings` changed for this call. Else `NoParseError` says why.

        >>> model = Model.train(["(S (N owls) (V hoot))", "(S (N bats) (V fly))"], kind="dop1")
        >>> print(model.parse("owls hoot", objective="shortest").derivation)
        (S (N owls) (V hoot)) (p=0.125)
        """
        parser = Parser(self.with_settings(**settings))
        return cast(ModelParse, parser.parse(sentence, tags, brackets=brackets))

    def parse_many(
        self,
        sentences: str | Iterable[Sentence],
        tags: Iterable[Tags] | None = None,
        *,
        brackets: Iterable[Brackets] | None = None,
        threads: int | None = None,
        client: Client | None = None,
        **settings: Any,
    ) -> list[ModelParse | None]:
        """The best tree of each sentence; None where there is none or a limit is passed.

        >>> Model.from_fragments({"(S a)": 1}).parse_many(["a", "b"])
        [ModelParse((S a), logprob=0), None]
        """
        parser = Parser(self.with_settings(**settings), threads, client=client)
        return cast(list[ModelParse | None], parser.parse_many(sentences, tags, brackets=brackets))

    def logprob(self, tree: Tree | str) -> float:
        """The natural log of a tree's probability, over all its derivations; ``-inf`` without any.

        A trained model first drops the tree's traces and function tags, as training did.

        >>> model = Model.from_fragments({"(S (N a))": 0.5, "(S (N ))": 0.5, "(N a)": 1})
        >>> model.logprob("(S (N a))")
        0.0
        """
        return self._core.tree_logprob(self._tree(tree)._core)

    def sentence_logprob(self, sentence: Sentence, tags: Tags | None = None) -> float:
        """The natural log of a sentence's probability, over all its trees. It is never pruned.

        >>> Model.from_fragments({"(S (A a))": 0.5, "(S (B a))": 0.5}).sentence_logprob("a")
        0.0
        """
        return Parser(self).logprob(sentence, tags)

    def count_derivations(self, tree: Tree | str) -> int:
        """The exact number of a tree's derivations.

        >>> Model.train(["(S (N owls) (V hoot))"], "dop1").count_derivations("(S (N owls) (V hoot))")
        4
        """  # noqa: E501
        return self._core.count_derivations(self._tree(tree)._core)

    def derivations(self, tree: Tree | str, k: int | None = None) -> list[Derivation]:
        """A tree's derivations, the most probable first: all, or the first ``k``.

        >>> model = Model.from_fragments({"(S (N a))": 0.75, "(S (N ))": 0.25, "(N a)": 1})
        >>> model.derivations("(S (N a))")
        [<Derivation: (S (N a)) (p=0.75)>, <Derivation: (S (N )) ∘ (N a) (p=0.25)>]
        """
        wanted = self.count_derivations(tree) if k is None else k
        if k is None and wanted > MAX_DERIVATIONS:
            raise LimitError(
                f"this tree has more than {MAX_DERIVATIONS:,} derivations; "
                "ask for the best few with k=, or for their number with count_derivations"
            )
        found = self._core.derivations(
            self._tree(tree)._core, whole_number("k", wanted, 0, MAX_DERIVATIONS)
        )
        return [Derivation._wrap(derivation) for derivation in found]

    def fragments(self) -> list[tuple[Fragment, float]]:
        """Each fragment with its weight. A smoothed model shows its own labels and word classes.

        >>> [(str(f), weight) for f, weight in Model.train(["(S (V hoot))"], "dop1").fragments()]
        [('(V hoot)', 1.0), ('(S (V hoot))', 0.5), ('(S (V ))', 0.5)]
        """
        trees, weights = self._core.fragments()
        found = (Fragment._wrap(tree._core) for tree in Treebank._wrap(trees))
        return list(zip(found, weights, strict=True))

    def to_grammar(self) -> Grammar:
        """A PCFG that gives each tree the same probability; for the reduction, Goodman's.

        >>> Model.train(["(S (N owls) (V hoot))"], "reduction").to_grammar().prob("(S (N owls) (V hoot))")
        1.0
        """  # noqa: E501
        return Grammar._wrap(self._core.to_grammar())

    def finite_mass(self) -> float:
        """The total probability of finite trees. The rest is lost to trees that never end.

        >>> round(Model.from_fragments({"(S (S ) (S ))": 0.6, "(S a)": 0.4}).finite_mass(), 6)
        0.666667
        """
        mass = self.to_grammar().finite_mass()
        # Estimated weights pass 1 only by rounding.
        return mass if self._core.recipe[1] is None else min(mass, 1.0)

    def sample(
        self,
        n: int = 1,
        seed: int = 0,
        *,
        max_length: int | None = None,
        threads: int | None = None,
    ) -> list[Tree]:
        """Draw ``n`` finite trees, each with its share of `finite_mass`.

        >>> print(*Model.from_fragments({"(S (N ) hoot)": 1, "(N owls)": 1}).sample(1))
        (S (N owls) hoot)
        """
        return self._finite.sample(n, seed, max_length=max_length, threads=threads)

    def _backend(self, prune: float | None, objective: str | None) -> ModelBackend:
        given = {"prune": prune, "objective": objective}
        model = self.with_settings(**{name: it for name, it in given.items() if it is not None})
        return ModelBackend(model._core, self._tokenizer)

    def _tree(self, tree: Tree | str) -> Tree:
        """A tree to score. A trained model knows its labels only as training cleaned them."""
        if (isinstance(tree, list | tuple) and not hasattr(tree, "label")) or (
            isinstance(tree, str) and "(" not in tree
        ):
            raise InputError(
                "expected a tree; for the probability of a sentence, use sentence_logprob"
            )
        bank = Treebank([as_tree(tree)])
        if self._core.recipe[1] is None or not bank.is_annotated:
            return bank[0]
        plain, tagged = ((bank.clean(functions=cut) or bank)[0] for cut in (True, False))
        # Only a model that kept function tags knows labels that have them.
        return tagged if (_labels(tagged) - _labels(plain)) & set(self._core.labels()) else plain

    @lazy_property
    def _finite(self) -> Grammar:
        return self.to_grammar().conditioned()

    @lazy_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._core.pcfg)

    def __repr__(self) -> str:
        kind, estimator, size_bias, smooth = self._core.recipe
        size = self._core.size
        noun = ("subtree" if kind == "reduction" else "fragment") + "s" * (size != 1)
        parts = [
            kind,
            f"{size:,} {noun}",
            f"estimator {estimator}" if estimator else "weights as given",
        ]
        parts += [f"size bias {size_bias:g}"] * (size_bias != 1) + ["smoothed"] * smooth
        return f"<Model: {', '.join(parts)}, {self.settings}>"

    def _repr_html_(self) -> str:
        rows = []
        if self.kind != "reduction" and self._core.size <= _MOST_SHOWN:
            rows = [
                f'<tr><td>{weight:.4g}</td><td style="text-align: left">'
                f"<code>{html.escape(str(fragment))}</code></td></tr>"
                for fragment, weight in sorted(self.fragments(), key=lambda pair: str(pair[0]))
            ]
        return f"<p>{html.escape(repr(self)[1:-1])}</p><table>{''.join(rows)}</table>"


def _labels(tree: Tree) -> set[str]:
    return {node.label for node in tree.subtrees()}


def _limit(name: str, value: int | None, least: int, default: int = _HUGE) -> int:
    return default if value is None else min(whole_number(name, value, least), _HUGE)
