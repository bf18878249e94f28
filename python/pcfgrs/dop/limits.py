"""The limits of a search for fragments: their names, types, defaults and checks."""

from __future__ import annotations

from typing import Any, TypedDict

import pcfgrs._core as _core
from pcfgrs._base.running import whole_number
from pcfgrs.errors import LimitError

MAX_DEPTH, MAX_LEAVES, MIN_COUNT = 3, 6, 2
MAX_ENUMERATED = _core.MAX_ENUMERATED

# The core takes a size in 32 bits. No fragment reaches this, so it stands for any larger limit.
HUGE = 2**32 - 1

_LEAST = {
    "max_depth": 1,
    "max_leaves": 1,
    "max_words": 0,
    "max_sites": 0,
    "min_words": 0,
    "min_count": 1,
    "top": 0,
    "cover": 1,
    "cover_sites": 0,
    "max_fragments": 0,
}
NAMES = tuple(_LEAST)


class _OtherLimits(TypedDict, total=False):
    max_words: int | None
    max_sites: int | None
    min_words: int
    cover: int | None
    cover_sites: int | None
    max_fragments: int | None


class LimitsOfAll(_OtherLimits, total=False):
    """The limits that `fragments` takes by keyword alone."""

    top: int | None


class CandidateLimits(_OtherLimits, total=False):
    """The limits on candidates, for a call whose ``top`` is its own."""

    max_depth: int | None
    max_leaves: int | None
    min_count: int


class Limits(CandidateLimits, total=False):
    """All the limits, which `FragmentSearch` describes."""

    top: int | None


def checked_limits(given: dict[str, Any]) -> dict[str, Any]:
    """The value of every limit, in the form that the core takes."""
    if unknown := given.keys() - _LEAST.keys():
        raise TypeError(f"{min(unknown)!r} is no limit; they are {', '.join(NAMES)}")
    checked: dict[str, Any] = {}
    for name, least in _LEAST.items():
        if given.get(name) is None:
            checked[name] = least if name.startswith("min") else None
        else:
            value = whole_number(name, given[name], least)
            checked[name] = value if name in ("min_count", "max_fragments") else min(value, HUGE)
    return checked


def with_defaults(kind: str, given: Any) -> dict[str, Any]:
    """Some limits, with those that a search for all fragments has unless they are given."""
    usual = {"max_depth": MAX_DEPTH, "max_leaves": MAX_LEAVES, "min_count": MIN_COUNT}
    return {**usual, **given} if kind == "all" else dict(given)


def most_listed(limits: dict[str, Any]) -> int | None:
    """The number of fragments past which a search is refused, if there is one."""
    if limits["top"] is not None:
        return None
    most: int | None = limits["max_fragments"]
    return MAX_ENUMERATED if most is None and limits["kind"] == "all" else most


def too_many(most: int) -> LimitError:
    """The refusal of a search whose parts together list more than ``most`` fragments."""
    return LimitError(f"there are more than {most} such fragments").with_remedy(
        "set tighter limits, ask for the top few, or raise max_fragments",
        "set tighter limits, ask for the --top few, or raise --max-fragments",
    )
