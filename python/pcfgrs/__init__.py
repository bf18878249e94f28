"""Probabilistic grammars: parsing, surprisal, DOP fragments, learning and tagging.

>>> import pcfgrs
>>> print(pcfgrs.Parser(pcfgrs.Grammar.from_string("S -> 'owls' 'hoot'")).parse("owls hoot").tree)
(S owls hoot)
"""

from importlib import import_module
from typing import TYPE_CHECKING

import pcfgrs._base.moved  # noqa: F401  Lets older pickles find their classes.
from pcfgrs._core import __version__
from pcfgrs.errors import (
    GrammarError,
    InputError,
    LimitError,
    MissingFileError,
    NoParseError,
    PcfgrsError,
    PcfgrsWarning,
    TreeError,
)

if TYPE_CHECKING:
    from pcfgrs import dop, plot
    from pcfgrs.conllu import parse_conllu
    from pcfgrs.entropy import shannon_entropy
    from pcfgrs.evaluation import AttachmentScores, Scores, evaluate
    from pcfgrs.formats.events import read_events
    from pcfgrs.formats.stimuli import read_stimuli
    from pcfgrs.formats.tagged import read_tagged
    from pcfgrs.grammar import Grammar, GrammarReport, Rule, Word, WordClass
    from pcfgrs.incremental import Analysis, IncrementalParser, State, contrast, tree_measures
    from pcfgrs.learn import Fit, HistogramLearner, OnlineEM, inside_outside
    from pcfgrs.maxent import MaxEnt
    from pcfgrs.parser import Chart, Marginals, Parse, Parser
    from pcfgrs.parser.book_files import ParsedBook, parse_books
    from pcfgrs.parser.books import ParsedSentence, parse_running_text
    from pcfgrs.tagger import Tagger
    from pcfgrs.templates import Templates
    from pcfgrs.tree import Tree
    from pcfgrs.treebank import Treebank
    from pcfgrs.treebank.files import TreeFiles
    from pcfgrs.treebank.match_counts import count_matches
    from pcfgrs.treebank.search import Match, Matches

__all__ = [
    "Analysis",
    "AttachmentScores",
    "Chart",
    "Fit",
    "Grammar",
    "GrammarError",
    "GrammarReport",
    "HistogramLearner",
    "IncrementalParser",
    "InputError",
    "LimitError",
    "Marginals",
    "Match",
    "Matches",
    "MaxEnt",
    "MissingFileError",
    "NoParseError",
    "OnlineEM",
    "Parse",
    "ParsedBook",
    "ParsedSentence",
    "Parser",
    "PcfgrsError",
    "PcfgrsWarning",
    "Rule",
    "Scores",
    "State",
    "Tagger",
    "Templates",
    "Tree",
    "TreeError",
    "TreeFiles",
    "Treebank",
    "Word",
    "WordClass",
    "__version__",
    "contrast",
    "count_matches",
    "dop",
    "evaluate",
    "inside_outside",
    "parse_books",
    "parse_conllu",
    "parse_running_text",
    "plot",
    "read_events",
    "read_stimuli",
    "read_tagged",
    "shannon_entropy",
    "tree_measures",
]

# Each name is imported when first used, so that a command loads only what it needs.
_HOMES = {
    "Tree": "tree",
    "Treebank": "treebank",
    "TreeFiles": "treebank.files",
    "count_matches": "treebank.match_counts",
    "Grammar": "grammar",
    "GrammarReport": "grammar",
    "Rule": "grammar",
    "Word": "grammar",
    "WordClass": "grammar",
    "Chart": "parser",
    "Marginals": "parser",
    "Parse": "parser",
    "Parser": "parser",
    "ParsedBook": "parser.book_files",
    "parse_books": "parser.book_files",
    "ParsedSentence": "parser.books",
    "parse_running_text": "parser.books",
    "Match": "treebank.search",
    "Matches": "treebank.search",
    "Scores": "evaluation",
    "AttachmentScores": "evaluation",
    "parse_conllu": "conllu",
    "evaluate": "evaluation",
    "shannon_entropy": "entropy",
    "Analysis": "incremental",
    "IncrementalParser": "incremental",
    "State": "incremental",
    "contrast": "incremental",
    "tree_measures": "incremental",
    "read_stimuli": "formats.stimuli",
    "Fit": "learn",
    "HistogramLearner": "learn",
    "OnlineEM": "learn",
    "inside_outside": "learn",
    "MaxEnt": "maxent",
    "Tagger": "tagger",
    "Templates": "templates",
    "read_events": "formats.events",
    "read_tagged": "formats.tagged",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(f"pcfgrs.{_HOMES[name]}"), name)
        if name in __all__:
            return import_module(f"pcfgrs.{name}")
        raise AttributeError(f"module 'pcfgrs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
