"""The mean difference between conditions at each region, paired by item."""

from __future__ import annotations

import math
import re
import statistics
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any

from pcfgrs._base.running import one_of, real_number
from pcfgrs.errors import InputError, PcfgrsWarning
from pcfgrs.formats.dataframes import FrameTable
from pcfgrs.formats.header import MISSING
from pcfgrs.formats.user_tables import UserTable, as_key
from pcfgrs.incremental.columns import COLUMNS
from pcfgrs.incremental.combining import Columns
from pcfgrs.incremental.grouping import NUMBERED, PARTICIPANT, names_places, texts_by
from pcfgrs.incremental.weights import Conditions, Factorial, Factors, Weights, formula, weights_of
from pcfgrs.text.boundaries import looks_finished

if TYPE_CHECKING:
    import pandas as pd

Names = str | Sequence[str]

COMBINATIONS = ("sum", "mean")
"""The values of ``combine=``."""

_USUAL_NAMES = {
    "condition": rf"cond(?:ition)?(?:{NUMBERED}|[ ._-]?name)?",
    "item": rf"item(?:{NUMBERED})?",
    "region": rf"region(?:{NUMBERED}|[ ._-]?name)?",
    "participant": rf"(?:{PARTICIPANT})(?:{NUMBERED}|[ ._-]?(?:name|code))?",
}
# The names of columns that tell one word's row from another's, besides those that number the rows.
_names_words = re.compile(r"(?i)(.*_)?(word|token|text|prefix_logprob)").fullmatch
_STATISTICS = (
    *("items", "mean_first", "mean_second", "difference", "low", "high"),
    *("share_positive", "share_negative"),
)
# A smaller difference is rounding error, as between two sentences that begin alike.
_TIE = 1e-9


def contrast(
    table: pd.DataFrame | Mapping[str, Sequence[Any]],
    conditions: Conditions | None = None,
    measures: Names = "surprisal",
    *,
    factors: Factors | None = None,
    condition: str | None = None,
    item: Names | None = None,
    region: str | None = None,
    combine: str | None = None,
    participant: str | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """The first condition minus the second, or a weighted sum of several, at each region.

    There is a row for each measure, contrast and region. ``difference`` is the mean over the
    ``items`` that have all those conditions, ``low`` and ``high`` are its paired t interval, and
    ``share_positive`` and ``share_negative`` are the shares of the items in each direction.

    Args:
        conditions: The two to compare, if the table has more; or a dict of weights that sum to 0,
            such as ``{"a": 1, "b": -1, "c": -1, "d": 1}``. In a wide table the conditions are what
            comes before the measures' names, as in ``ambiguous_surprisal``.
        factors: In place of conditions, the two columns of a 2 by 2 design. The result has both
            main effects, with weights of ±1/2, and the interaction, with ±1. A factor's first
            level is the first in the table, unless a dict gives its two levels in order:
            ``{"clause": ["reduced", "full"], "length": None}``.
        condition: The column of conditions; by default one named like ``condition``.
        item: The columns that tell items apart; by default one named like ``item``.
        region: The column of regions; by default one named like ``region``, if there is one.
        combine: ``"sum"`` or ``"mean"``, for an item with several different rows in one condition
            and region, such as its words. A sum is taken for each participant, and then averaged.
        participant: The column of participants; by default one named like ``participant`` or
            ``subject``, if there is one.
        level: The confidence of the interval.

    >>> table = {"item": [1, 1, 2, 2], "condition": list("abab"), "surprisal": [9, 5, 8, 6]}
    >>> contrast(table)[["contrast", "items", "difference", "share_positive"]]
      contrast  items  difference  share_positive
    0    a - b      2         3.0             1.0
    >>> table = {"item": 1, "verb": list("aabb"), "noun": list("xyxy"), "surprisal": [9, 5, 4, 2]}
    >>> contrast(table, factors=["verb", "noun"])[["contrast", "difference"]]
          contrast  difference
    0  verb: a - b         4.0
    1  noun: x - y         3.0
    2  verb x noun         2.0
    """
    import pandas as pd

    if not isinstance(table, pd.DataFrame | Mapping):
        raise InputError(f"contrast takes a pandas DataFrame, not {type(table).__name__}")
    columns = contrast_table(
        FrameTable(table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)),
        conditions,
        measures,
        factors=factors,
        condition=condition,
        item=item,
        region=region,
        combine=combine,
        participant=participant,
        level=level,
    )
    return pd.DataFrame(columns)


def contrast_table(
    table: UserTable,
    conditions: Conditions | None = None,
    measures: Names = "surprisal",
    *,
    factors: Factors | None = None,
    combine: str | None = None,
    level: float = 0.95,
    **roles: Names | None,
) -> Columns:
    """`contrast` for the table of a `StimulusFile`. It needs no pandas, and gives lists.

    >>> from pathlib import Path
    >>> from pcfgrs.formats.stimuli import StimulusFile
    >>> _ = Path("measures.csv").write_text("item,condition,surprisal\\n1,a,9\\n1,b,5\\n")
    >>> contrast_table(StimulusFile("measures.csv").table())["difference"]
    [4.0]
    """
    if combine is not None:
        one_of("combine", combine, COMBINATIONS)
    if real_number("level", level, 0, 1) in (0, 1):
        raise InputError(f"level must be between 0 and 1, not {level}")
    if factors is not None and (conditions is not None or roles.get("condition")):
        raise InputError("the factors make the conditions, so name one or the other")
    chosen = None if conditions is None else weights_of(conditions)
    for role in roles:
        one_of("an option", role, _USUAL_NAMES)
    design = None if factors is None else Factorial(table, factors)
    experiment = _Experiment(table, roles, combine, design)
    result: Columns = {name: [] for name in ("measure", "region", "contrast", *_STATISTICS)}
    for measure in [measures] if isinstance(measures, str) else measures:
        present = experiment.conditions(measure)
        contrasts = design.contrasts if design else _one_contrast(table, present, chosen)
        # The effects of a factorial design all weigh the same four conditions.
        weighted = next(iter(contrasts.values()))
        regions, lost = [], 0
        for region, items in experiment.by_item([present[name] for name in weighted]):
            whole = [values for values in items if all(map(math.isfinite, values))]
            lost += len(items) - len(whole) if whole else 0
            regions.append((region, whole))
        for (name, weights), (region, whole) in product(contrasts.items(), regions):
            line = (measure, region, name, *_statistics(whole, list(weights.values()), level))
            for column, cell in zip(result.values(), line, strict=True):
                column.append(cell)
        if lost:
            what = "pair(s)" if len(weighted) == 2 else f"set(s) of {len(weighted)} conditions"
            message = f"{measure}: {lost:,} {what} lack a finite value, and are left out"
            warnings.warn(message, PcfgrsWarning, stacklevel=3)
    if not any(result["items"]):
        raise table.error(
            "no item has a finite value in each of the conditions at any region; contrasts are "
            "paired by item, so an item needs them all"
        )
    return result


def _one_contrast(
    table: UserTable, present: Collection[str], chosen: Weights | None
) -> dict[str, Weights]:
    """The weights other than 0, under the contrast's name. By default they are 1 and -1."""
    if chosen is None and len(present) != 2:
        raise table.error(f"the conditions are {list(present)[:20]}").with_remedy(
            "name two with conditions=, or give weights or factors=",
            "name two after the table, or give --weights or --factors",
        )
    weights = chosen or weights_of(list(present))
    for name in weights:
        one_of("a condition", name, present)
    return {formula(weights): {name: weight for name, weight in weights.items() if weight}}


class _Experiment:
    """The item, condition, region and participant of each row of a table of measures."""

    def __init__(
        self,
        table: UserTable,
        roles: Mapping[str, Names | None],
        combine: str | None,
        design: Factorial | None,
    ) -> None:
        self._table, self._roles, self._combine = table, roles, combine
        self._factors = design.columns if design else []
        self._items = self._keys(self._role("item", required=True))
        self._region_at = self._region_column()
        self._participants: list[tuple[str, ...]] = []
        self._words: list[tuple[str, ...]] = []
        if combine == "sum":
            self._participants = self._keys(self._role("participant"))
            names = enumerate(map(str, table.names))
            telling = [at for at, name in names if names_places(name) or _names_words(name)]
            self._words = self._keys(telling)

    def conditions(self, measure: str) -> dict[Any, dict[int, float]]:
        """For each condition, the measure in each of its rows."""
        table = self._table
        may_be_wide = not self._factors and table.find(measure) is None
        present: dict[Any, dict[int, float]] = self._side_by_side(measure) if may_be_wide else {}
        if not present:
            values = table.numbers(table.require(measure))
            for row, key in enumerate(self._keys(self._factors or self._role("condition", True))):
                if all(key):
                    present.setdefault(key if self._factors else key[0], {})[row] = values[row]
        return present

    def by_item(self, conditions: list[dict[int, float]]) -> list[tuple[Any, list[list[float]]]]:
        """Each region's label, and for each item its one value in each of the conditions."""
        table, at = self._table, self._region_at
        regions = ["all"] * len(table) if at is None else table.keys(at)
        found: dict[str, dict[Hashable, list[dict[int, float]]]] = {}
        for side, values in enumerate(conditions):
            for row in filter(regions.__getitem__, values):
                if not any(self._items[row]):
                    # A row with neither an item nor a value is probably a remark below the table.
                    if math.isnan(values[row]):
                        continue
                    raise table.error("this row has no item; fill it in on every row", row)
                of_region = found.setdefault(regions[row], {})
                cells = of_region.setdefault(self._items[row], [{} for _ in conditions])
                cells[side][row] = values[row]
        shown = regions if at is None else table.values(at)
        stripped = (label.strip() if isinstance(label, str) else label for label in shown)
        labels = dict(zip(regions, stripped, strict=True))
        return [
            (labels[region], [list(map(self._one_value, own)) for own in found[region].values()])
            for region in _in_order([region for region in labels if region in found])
        ]

    def _role(self, role: str, required: bool = False) -> list[int]:
        """The columns that the user named for a role, or else the first with a usual name."""
        table, given = self._table, self._roles.get(role)
        found = table.require_all(given) if given else self._named_like(role)[:1]
        if required and not found:
            raise table.error(f"no column is named like {role}; {table.listing()}").with_remedy(
                f"name it with {role}=", f"name it with --{role}"
            )
        if len(found) > 1 and role in ("condition", "region"):
            raise InputError(f"the {role} is in one column, not in {given!r}")
        return found

    def _named_like(self, role: str) -> list[int]:
        names = enumerate(str(name).strip() for name in self._table.names)
        is_usual = re.compile(_USUAL_NAMES[role], re.IGNORECASE).fullmatch
        return [at for at, name in names if is_usual(name) and at not in self._factors]

    def _keys(self, columns: list[int]) -> list[tuple[str, ...]]:
        keys = zip(*map(self._table.keys, columns), strict=True)
        return list(keys) if columns else [()] * len(self._table)

    def _region_column(self) -> int | None:
        """The column that labels the regions. One named ``region`` may hold their words instead."""
        table, usual = self._table, self._named_like("region")
        if self._roles.get("region") or not usual:
            return next(iter(self._role("region")), None)
        conditions = self._keys(self._factors or self._role("condition"))
        texts = texts_by(zip(self._items, conditions, strict=True))

        def labels(at: int) -> Counter[str]:
            """The number of items that have each label."""
            pairs = set(zip(table.keys(at), self._items, strict=True))
            return Counter(label for label, _ in pairs if label)

        def varies(at: int) -> bool:
            """Whether the column has more distinct values than any one text has.

            That is so if it holds the regions' words, and not their labels.
            """
            keys = table.keys(at)
            most = max((len({keys[row] for row in rows} - {""}) for rows in texts), default=0)
            return len(labels(at)) > most

        at = (
            min(usual, key=lambda at: len(labels(at)) or math.inf) if varies(usual[0]) else usual[0]
        )
        counts = labels(at)
        # A label recurs in many items. A region's words mostly occur in one item, and sometimes end
        # a sentence.
        has_stops = any(looks_finished(label) and not label[0].isdigit() for label in counts)
        are_rare = len(set(self._items)) > 1 and 2 * list(counts.values()).count(1) > len(counts)
        if varies(at) and (has_stops or are_rare):
            problem = f"{table.title(at)} seems to hold the regions' words, and not their labels"
            raise table.error(problem).with_remedy(
                "name the column of labels or numbers with region=",
                "name the column of labels or numbers with --region",
            )
        return at

    def _side_by_side(self, measure: str) -> dict[str, dict[int, float]]:
        """The conditions of a wide table, which has columns such as ``ambiguous_surprisal``."""
        table, ending = self._table, f"_{measure}"
        # `a_lexical_surprisal` is not the surprisal of a condition `a_lexical`.
        longer = tuple(f"_{name}" for name in COLUMNS if name.endswith(ending))
        present = {}
        for at, name in enumerate(map(str, table.names)):
            if name.endswith(ending) and not f"_{name}".endswith(longer):
                condition, values = name.removesuffix(ending), table.numbers(at)
                # A missing sentence has 0 bits, as an empty region does, but it must not count as
                # an observation.
                if self._region_at is None and (text := table.find(condition)) is not None:
                    pairs = zip(table.cells(text), values, strict=True)
                    values = [math.nan if cell in ("", *MISSING) else bits for cell, bits in pairs]
                present[as_key(condition)] = dict(enumerate(values))
        return present

    def _one_value(self, rows: dict[int, float]) -> float:
        """The value of one item in one condition and region, from those of its rows."""
        values = list(rows.values())
        if not values or not all(map(math.isfinite, values)):
            return math.nan
        if self._combine == "sum":
            return self._sum(rows)
        if self._combine is None and max(values) - min(values) > _TIE:
            raise self._about(rows, f"has {len(values)} different values").with_remedy(
                'name more columns with item= or region=, or give combine="sum" or "mean"',
                "name more columns with --item or --region, or give --combine sum or mean",
            )
        return statistics.fmean(values)

    def _sum(self, rows: dict[int, float]) -> float:
        """The sum over an item's words, averaged over the participants who read them."""
        people: dict[Hashable, list[int]] = {}
        for row in rows:
            people.setdefault(self._participants[row], []).append(row)
        if len(set(map(len, people.values()))) > 1:
            problem = "has more rows for some participants than for others, so their sums differ"
            raise self._about(rows, f"{problem}; contrast a table with each word once")
        for own in people.values():
            counts = Counter((self._words[row], rows[row]) for row in own if rows[row])
            if 2 * sum(count for count in counts.values() if count > 1) > counts.total():
                problem = "has rows that repeat one another, which a sum would count again"
                raise self._about(rows, problem).with_remedy(
                    'name the column that tells them apart with participant=, or combine="mean"',
                    "name the column that tells them apart with --participant, or --combine mean",
                )
        return math.fsum(rows.values()) / len(people)

    def _about(self, rows: Collection[int], problem: str) -> InputError:
        row, at = min(rows), self._region_at
        region = "" if at is None else f" at region {self._table.cells(at)[row]}"
        item = ", ".join(self._items[row])
        return self._table.error(f"in one condition{region}, item {item} {problem}", row)


@cache
def t_quantile(level: float, freedom: int) -> float:
    """The value that Student's |t| stays below with probability ``level``.

    >>> round(t_quantile(0.95, 10), 3)
    2.228
    """

    def within(angle: float) -> float:
        # With t = √freedom · tan(angle), this is a finite series (Abramowitz and Stegun, 26.7.3).
        is_odd, cosine = freedom % 2, math.cos(angle)
        term, total = cosine**is_odd, 0.0
        for power in range(is_odd, freedom - 1, 2):
            total += term
            term *= cosine**2 * (power + 1) / (power + 2)
        total *= math.sin(angle)
        return (angle + total) * 2 / math.pi if is_odd else total

    low, high = 0.0, math.pi / 2
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if within(middle) < level else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _in_order(regions: list[str]) -> list[str]:
    """Numbered regions by their numbers, and others as the table first has them."""
    try:
        return sorted(regions, key=float)
    except ValueError:
        return regions


def _statistics(items: list[list[float]], weights: list[float], level: float) -> tuple[float, ...]:
    """The values of `_STATISTICS`, from each item's value in each condition."""
    if not items:
        return 0, *[math.nan] * (len(_STATISTICS) - 1)

    def side(values: list[float], sign: int) -> float:
        """The weighted sum over the conditions whose weights have this sign."""
        terms = zip(weights, values, strict=True)
        return math.fsum(abs(weight) * value for weight, value in terms if sign * weight > 0)

    pairs = [(side(values, 1), side(values, -1)) for values in items]
    count, tie = len(pairs), _TIE * max(weights)
    differences = [first - second if abs(first - second) > tie else 0.0 for first, second in pairs]
    mean, margin = statistics.fmean(differences), math.nan
    if count > 1:
        margin = t_quantile(level, count - 1) * statistics.stdev(differences) / math.sqrt(count)
    means = map(statistics.fmean, zip(*pairs, strict=True))
    shares = (sum(sign * one > 0 for one in differences) / count for sign in (1, -1))
    return count, *means, mean, mean - margin, mean + margin, *shares
