"""Checking and splitting text, and laying it out in columns, wide characters included."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real

from pcfgrs.errors import InputError

_ASCII_WORD = re.compile(r"[^ \t-\r]+")
_LONG_TEXT = 100_000


def valid_unicode(text: str) -> str:
    """``text``, unless it holds a lone surrogate, as wrongly decoded bytes leave behind."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            around = text[max(error.start - 20, 0) : error.end + 20]
            raise InputError(f"{around!r} is not valid Unicode; check its encoding") from None
    return text


def ascii_split(text: str) -> list[str]:
    """The pieces between ASCII white space. A no-break space may be part of a token."""
    # In printable text the only white space is the space itself, and there are no surrogates, so
    # the faster `str.split` gives the same result.
    return text.split() if text.isprintable() else _ASCII_WORD.findall(valid_unicode(text))


def ascii_words(text: str) -> Iterator[str]:
    """The same pieces as `ascii_split`, without making them all at once if the text is long."""
    if len(text) < _LONG_TEXT:
        return iter(ascii_split(text))
    return (valid_unicode(word[0]) for word in _ASCII_WORD.finditer(text))


def width(text: str) -> int:
    """The terminal columns that ``text`` takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    columns: int = wcswidth(text)
    return columns if columns >= 0 else len(text)


def aligned(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    """The lines of a table, with numbers rounded and set flush right."""
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    numeric = [any(isinstance(row[at], Real) for row in rows) for at in range(len(header))]

    def pad(cell: str, at: int) -> str:
        space = " " * (widths[at] - width(cell))
        return space + cell if numeric[at] else cell + space

    return ["  ".join(pad(cell, at) for at, cell in enumerate(row)).rstrip() for row in cells]


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few of some names, for a message."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def counted(number: int, noun: str) -> str:
    """A number with its noun, in the singular or the plural."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
