"""Fragments as features for scikit-learn."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from pcfgrs._base.optional import optional_module
from pcfgrs._base.running import one_of, whole_number
from pcfgrs.dop.limits import NAMES, checked_limits
from pcfgrs.dop.matching import Document, Fragments, as_document, as_table, document_matrix
from pcfgrs.dop.search import table_of
from pcfgrs.errors import InputError
from pcfgrs.treebank.blocks import Blocks
from pcfgrs.treebank.files import Source, TreeFiles, is_path

if TYPE_CHECKING:
    from numpy.typing import NDArray

try:
    from sklearn.base import BaseEstimator, TransformerMixin
except ImportError:
    # The rest of `dop` must import without scikit-learn. The constructor asks for it.
    BaseEstimator, TransformerMixin = (type(name, (), {}) for name in ("Estimator", "Transformer"))


class FragmentVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns documents into counts of fragments, as ``CountVectorizer`` does with words.

    A document is a `Treebank` or other trees, a single tree, a path or `TreeFiles`. ``fit`` finds
    the fragments of all documents together, and keeps their table as ``fragments_``.

    Args:
        kind: ``"recurring"`` or ``"all"``.
        max_depth: Levels of rules in a fragment.
        max_leaves: Words and substitution sites together.
        max_words: Words; 0 gives features of syntax alone.
        max_sites: Substitution sites.
        min_words: The fewest words.
        min_count: The fewest occurrences in all documents together.
        min_documents: The fewest documents that have the fragment.
        top: Keep only so many, the most frequent.
        fragments: Use these, and search for none.
        threads: The threads to use; every core by default.

    >>> owls, bats = ["(S (N owls) (V hoot))", "(S (N owls) (V fly))"], ["(S (N bats) (V fly))"]
    >>> vectorizer = FragmentVectorizer()
    >>> vectorizer.fit_transform([owls, bats]).toarray().tolist()
    [[2, 1, 2], [0, 1, 1]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['(S (N owls) (V ))', '(S (N ) (V fly))', '(S (N ) (V ))']
    """

    def __init__(
        self,
        kind: Literal["recurring", "all"] = "recurring",
        *,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        max_words: int | None = None,
        max_sites: int | None = None,
        min_words: int = 0,
        min_count: int = 2,
        min_documents: int = 1,
        top: int | None = None,
        fragments: Fragments | None = None,
        threads: int | None = None,
    ) -> None:
        optional_module("sklearn", "FragmentVectorizer")
        # scikit-learn's protocol has the arguments kept as they are, and checked in `fit`.
        self.kind, self.fragments, self.threads = kind, fragments, threads
        self.max_depth, self.max_leaves = max_depth, max_leaves
        self.max_words, self.max_sites, self.min_words = max_words, max_sites, min_words
        self.min_count, self.min_documents, self.top = min_count, min_documents, top

    def fit(self, X: Iterable[Document], y: object = None) -> FragmentVectorizer:
        """Choose the fragments, from the documents ``X``. The labels ``y`` are not used.

        >>> FragmentVectorizer("all", max_depth=1).fit(["(N owls)", "(N owls)"]).fragments_
        count  fragment
            2  (N owls)
        """
        self._fit(_documents(X))
        return self

    def fit_transform(self, X: Iterable[Document], y: object = None) -> Any:
        """`fit`, and then `transform` the same documents.

        >>> FragmentVectorizer().fit_transform(["(N owls)", "(N owls)"]).shape
        (2, 1)
        """
        documents = _documents(X)
        self._fit(documents)
        return document_matrix(self.fragments_, documents, self.threads)

    def transform(self, X: Iterable[Document]) -> Any:
        """A SciPy CSR matrix of counts, with a row for each document.

        >>> FragmentVectorizer(fragments="(N owls)").fit([]).transform(["(N owls)"]).toarray()
        array([[1]])
        """
        self._check_is_fitted()
        return document_matrix(self.fragments_, _documents(X), self.threads)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """The text of each column's fragment.

        >>> FragmentVectorizer().fit(["(N owls)", "(N owls)"]).get_feature_names_out()
        array(['(N owls)'], dtype=object)
        """
        self._check_is_fitted()
        return self.fragments_.column("fragment")

    def _fit(self, documents: list[Source]) -> None:
        if self.fragments is not None:
            self.fragments_ = as_table(self.fragments)
            return
        limits = checked_limits({name: vars(self).get(name) for name in NAMES})
        limits["kind"] = one_of("kind", self.kind, ("recurring", "all"))
        blocks = Blocks(documents, self.threads)
        if (least := whole_number("min_documents", self.min_documents, 1)) == 1:
            table = table_of(blocks, limits)
        else:
            # The most frequent are chosen among those that enough documents have.
            table = table_of(blocks, limits | {"top": None})
            table = table[document_matrix(table, documents, self.threads).getnnz(axis=0) >= least]
            table = table if self.top is None else table.sort()[: self.top]
        if not table:
            raise InputError("these documents have no fragments within the limits")
        self.fragments_ = table

    def _check_is_fitted(self) -> None:
        optional_module("sklearn.utils.validation", "FragmentVectorizer").check_is_fitted(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _documents(documents: Any) -> list[Source]:
    if isinstance(documents, str | TreeFiles) or is_path(documents):
        raise InputError("expected a list of documents, such as a path for each")
    return list(map(as_document, documents))
