"""Sequence taggers."""

from pcfgrs._base.moved import moved_names
from pcfgrs.tagger.lines import iter_tagged, read_untagged, tagged_text, tags_fit
from pcfgrs.tagger.tagger import Tagger, load_model

__all__ = ["Tagger", "iter_tagged", "load_model", "read_untagged", "tagged_text", "tags_fit"]

__getattr__ = moved_names(__name__)
