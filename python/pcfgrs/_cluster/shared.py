"""What all the tasks of a job have in common."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pcfgrs._base.running import Progress

M = TypeVar("M")
T = TypeVar("T")
R = TypeVar("R")

Work = Callable[[M, T, int | None, Progress | None], R]
"""A function of a model, a task, the threads to use and a progress callback. It must pickle."""


@dataclass(frozen=True)
class Shared(Generic[M]):
    """A model, and how a worker makes its own copy of it."""

    model: M
    """What tasks use on this machine."""
    make: Callable[..., M]
    """Called once on each worker, with ``source`` and then the model of ``base``, if any."""
    source: object
    """What is pickled and sent. Workers keep their copies until it is garbage-collected here."""
    base: Shared[Any] | None = None
    """Another model that this one is made from, and that need not be sent again with it."""
