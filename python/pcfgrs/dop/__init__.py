"""Data-Oriented Parsing: count, list and look up the fragments of a treebank, and parse with them.

>>> from pcfgrs import Treebank, dop
>>> bank = Treebank(["(S (N owls) (V hoot))", "(S (N owls) (V fly))"])
>>> dop.count_fragments(bank)
12
>>> list(dop.recurring_fragments(bank))
[('(S (N owls) (V ))', 2)]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pcfgrs.dop.counting import count_fragments, unique_trees
from pcfgrs.dop.fragment import Fragment, read_fragments
from pcfgrs.dop.matching import (
    count,
    document_matrix,
    lookup,
    occurrences,
    save_matrix,
    write_occurrences,
)
from pcfgrs.dop.search import FragmentSearch, fragments, recurring_fragments, shared_fragments
from pcfgrs.dop.table import FragmentTable

if TYPE_CHECKING:
    from pcfgrs.dop.batch import write_batch
    from pcfgrs.dop.comparison import keyness
    from pcfgrs.dop.model import Model
    from pcfgrs.dop.parses import Derivation, ModelParse
    from pcfgrs.dop.settings import Settings
    from pcfgrs.dop.vectorizer import FragmentVectorizer
    from pcfgrs.dop.weighted import read_weighted

# Counting fragments should not wait for the parser or scikit-learn to be imported.
_LAZY = {
    "Derivation": "parses",
    "FragmentVectorizer": "vectorizer",
    "Model": "model",
    "ModelParse": "parses",
    "Settings": "settings",
    "keyness": "comparison",
    "read_weighted": "weighted",
    "write_batch": "batch",
}

__all__ = [
    "Derivation",
    "Fragment",
    "FragmentSearch",
    "FragmentTable",
    "FragmentVectorizer",
    "Model",
    "ModelParse",
    "Settings",
    "count",
    "count_fragments",
    "document_matrix",
    "fragments",
    "keyness",
    "lookup",
    "occurrences",
    "read_fragments",
    "read_weighted",
    "recurring_fragments",
    "save_matrix",
    "shared_fragments",
    "unique_trees",
    "write_batch",
    "write_occurrences",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
