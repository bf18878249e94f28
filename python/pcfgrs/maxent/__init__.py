"""Maximum-entropy classifiers."""

from pcfgrs._base.moved import moved_names
from pcfgrs.maxent.classifier import MaxEnt
from pcfgrs.maxent.lines import read_contexts

__all__ = ["MaxEnt", "read_contexts"]

__getattr__ = moved_names(__name__)
