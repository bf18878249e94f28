"""The check that every kind of training makes on its trees."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

from pcfgrs.errors import PcfgrsWarning, TreeError
from pcfgrs.treebank.treebank import Treebank


def training_trees(trees: Treebank | Iterable[Any], as_is: bool) -> Treebank:
    """The trees as a Treebank. Unless taken ``as_is``, they must pass ``check_style``.

    The ``NOPARSE`` trees that stand for failed parses are then left out too.

    >>> len(training_trees(["(S (N owls) (V hoot))"], as_is=False))
    1
    """
    bank = Treebank(trees)
    if as_is:
        return bank
    if "NOPARSE" in bank.label_counts():
        parsed = bank[[tree.label != "NOPARSE" for tree in bank]]
        if failed := len(bank) - len(parsed):
            message = f"trees left out because they are NOPARSE: {failed:,}"
            warnings.warn(message, PcfgrsWarning, stacklevel=3)
        bank = parsed
    try:
        bank.check_style()
    except TreeError as error:
        assert error.remedy is not None
        raise error.with_remedy(
            f"{error.remedy.python}, or take the trees as they are with as_is=True",
            f"{error.remedy.command}, or take the trees as they are with --as-is",
        ) from None
    return bank
