"""Telling a saved DOP model from a grammar, without importing the models."""

from __future__ import annotations

import os

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, open_binary

_HEADER_BYTES = 64


def is_saved_model(path: StrPath) -> bool:
    """Whether a file holds a DOP model.

    A pipe is not examined, since that would consume its first bytes, and so gives False.

    >>> is_saved_model("-")
    False
    """
    if not os.path.isfile(os.path.expanduser(path)):
        return False
    with open_binary(path) as stream:
        return _core.saved_kind(stream.read(_HEADER_BYTES)) == _core.DopModel.SAVED_KIND
