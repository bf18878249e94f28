"""The new homes of names that old pickles refer to.

A pickle names each class and function by the module that it was in when the pickle was written.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each key is an old module, or `module:name` for one name in it. Its value is the present place.
# Both leave out the prefix `pcfgrs.`.
MOVED = {
    "_tree_files": "formats.brackets",
    "chart": "parser.chart",
    "dop.table:_unpickle": "dop.table:FragmentTable._from_bytes",
    "grammar.grammar:_from_bytes": "grammar.grammar:Grammar._from_bytes",
    "grammar:_from_bytes": "grammar.grammar:Grammar._from_bytes",
    "grammar_report": "grammar.report",
    "incremental.tables": "incremental.parser",
    "maxent:EventScores": "maxent.classifier:EventScores",
    "maxent:Report": "maxent.classifier:Report",
    "parses": "parser.results",
    "prefix": "incremental.states",
    "rules": "grammar.rules",
    "scores": "evaluation.scores",
    "tag_scores": "tagger.scores",
    "tagger:Tagging": "tagger.tagger:Tagging",
    "tree:_only_tree": "tree.tree:_only_tree",
}


def moved_names(module: str) -> Callable[[str], object]:
    """The ``__getattr__`` of a module that has lost names, which finds them where they are now."""
    old = module.removeprefix("pcfgrs.")

    def find(name: str) -> object:
        place = MOVED.get(f"{old}:{name}") or (old in MOVED and f"{MOVED[old]}:{name}")
        if not place or name.startswith("__"):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        home, _, attributes = place.partition(":")
        found: object = import_module(f"pcfgrs.{home}")
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
        return found

    return find


class _GoneModules:
    """An importer that stands in for modules that are gone. It is asked after all the others."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_gone = name.startswith("pcfgrs.") and name.removeprefix("pcfgrs.") in MOVED
        return ModuleSpec(name, self) if is_gone else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = moved_names(module.__name__)


sys.meta_path.append(_GoneModules())
