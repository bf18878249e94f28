"""The memory budget, for what Python allocates. The core reads the machine's limits."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

from pcfgrs._core import memory_budget, require_memory, usable_threads
from pcfgrs.errors import LimitError, PcfgrsWarning

__all__ = ["memory_budget", "require_memory", "result_budget", "usable_threads", "warn_of_limits"]


def result_budget() -> int:
    """The most bytes that a growing result may take.

    It is a third of the budget, since the result is copied as it grows and then converted.
    """
    return memory_budget() // 3


def warn_of_limits(outcomes: Sequence[object], stacklevel: int) -> None:
    """Warn once of the sentences in a batch whose outcome is a LimitError."""
    if over := [at for at, outcome in enumerate(outcomes) if isinstance(outcome, LimitError)]:
        others = f" (and {len(over) - 1:,} more)" * (len(over) > 1)
        message = f"sentence {over[0]}{others} is past a limit and has no result"
        warnings.warn(f"{message}: {outcomes[over[0]]}", PcfgrsWarning, stacklevel=stacklevel + 1)
