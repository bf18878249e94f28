"""Phrase-structure trees, and pictures of them."""

from pcfgrs._base.moved import moved_names
from pcfgrs.tree.pictures import Picture, draw_all, table_pictures
from pcfgrs.tree.tree import Tree
from pcfgrs.tree.walking import Dependency, HeadRules, Production, Span

__all__ = [
    "Dependency",
    "HeadRules",
    "Picture",
    "Production",
    "Span",
    "Tree",
    "draw_all",
    "table_pictures",
]

__getattr__ = moved_names(__name__)
