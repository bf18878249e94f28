"""Reading word by word: surprisal, entropy and the analyses of a prefix."""

from pcfgrs.incremental.annotation import Annotation
from pcfgrs.incremental.columns import ADDABLE, COLUMNS
from pcfgrs.incremental.contrasts import COMBINATIONS, contrast, contrast_table
from pcfgrs.incremental.notes import Notes
from pcfgrs.incremental.options import UNITS
from pcfgrs.incremental.own_trees import tree_measures
from pcfgrs.incremental.parser import IncrementalParser, Part
from pcfgrs.incremental.states import Analyses, Analysis, State

__all__ = [
    "ADDABLE",
    "COLUMNS",
    "COMBINATIONS",
    "UNITS",
    "Analyses",
    "Analysis",
    "Annotation",
    "IncrementalParser",
    "Notes",
    "Part",
    "State",
    "contrast",
    "contrast_table",
    "tree_measures",
]
