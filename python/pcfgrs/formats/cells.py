"""A row of a table in a file, and the text that a spreadsheet shows for a cell's value."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from types import MappingProxyType
from typing import NamedTuple

NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?%?")
"""A number as a table may spell it, in any language."""
RETYPE = "format the cell as text and type it again"

# What a number format shows as it is written: quoted or escaped text, a currency, or a sign.
# `_x` and `*x` only make room, and a colour in square brackets shows nothing.
_LITERAL = re.compile(r""""([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|([-+$€£¥%() ])|[_*].|\[[A-Za-z]+\]""")
_FIXED_POINT = re.compile(
    rf"(?P<before>(?:{_LITERAL.pattern})*)"
    r"(?P<grouped>#,#*)?#*(?P<digits>0+)(?:\.(?P<decimals>0+))?"
    rf"(?P<after>(?:{_LITERAL.pattern})*)"
)


class Row(NamedTuple):
    """A row of a table in a file."""

    cells: list[str]
    """The text that the user sees in each cell. A missing value is empty."""
    source: str | Sequence[object]
    """The row exactly as a text file has it, without its line end; or a workbook's values."""
    line: int
    faults: Mapping[int, str] = MappingProxyType({})
    """For each cell of a workbook whose text could not be worked out, the reason."""


def text_of(value: object) -> str:
    """A value as a cell without a format shows it.

    >>> [text_of(value) for value in (5.0, 0.25, True, None)]
    ['5', '0.25', 'TRUE', '']
    """
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)


def shown_text(number: float, number_format: str) -> str | None:
    """A number as Excel shows it in English; None for a format such as a fraction or an exponent.

    >>> [shown_text(0.5, form) for form in ("General", "0%", '"$"#,##0.00', "# ?/?")]
    ['0.5', '50%', '$0.50', None]
    """
    # A spreadsheet keeps 15 digits, and so hides the rounding error of a formula.
    digits = f"{number:.15g}" if isinstance(number, float) else str(number)
    if number_format.casefold() in ("general", "@"):
        return digits
    # Semicolons separate the formats of positive numbers, negative ones and zero.
    sections = number_format.split(";")[:3]
    section = 0 if number > 0 else 1 if number < 0 else 2
    has_own = section < len(sections)
    if not (form := _FIXED_POINT.fullmatch(sections[section if has_own else 0])):
        return None
    is_percentage = any(found[4] == "%" for found in _LITERAL.finditer(form[0]))
    with localcontext() as context:
        context.rounding = ROUND_HALF_UP
        size = abs(Decimal(digits)) * (100 if is_percentage else 1)
        rounded = f"{size:{',' if form['grouped'] else ''}.{len(form['decimals'] or '')}f}"
    whole, point, decimals = rounded.partition(".")
    before, after = (_LITERAL.sub(r"\1\2\3\4", form[side]) for side in ("before", "after"))
    sign = "-" if number < 0 and not has_own else ""
    return f"{sign}{before}{whole.zfill(len(form['digits']))}{point}{decimals}{after}".strip()
