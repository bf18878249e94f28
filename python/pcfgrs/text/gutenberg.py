"""Telling a Project Gutenberg book from the header and the licence around it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

# Files from before 2003 have their licence, the "small print", ahead of the book.
_MARKER = re.compile(
    r"""(?ix) [\s\ufeff]* (?:
        (?P<start> \*{3} \s* START \s OF \s .{0,30} PROJECT \s GUTENBERG
                 | \*END [*\s] THE \s SMALL \s PRINT )
      | (?P<end> \*{3} \s* END \s OF \s .{0,30} PROJECT \s GUTENBERG )
      | (?P<closing> \W{0,5} END \s OF \s (?:THE \s | THIS \s)? PROJECT \s GUTENBERG )
    )"""
)
_LONGEST_HEADER = 600


def has_header(lines: Iterable[str]) -> bool:
    """Whether the first lines of a text are Project Gutenberg's, up to the start of a book."""
    first = next(filter(None, map(_MARKER.match, islice(lines, _LONGEST_HEADER))), None)
    return bool(first and first["start"])


def book_lines(lines: Iterable[str], note: Callable[[str], None]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to the book. In any other text, all lines do.

    ``note`` is told at the end if some were left out. Files that were joined may be read as one.

    >>> start, end = (f"*** {at} OF THE PROJECT GUTENBERG EBOOK ***" for at in ("START", "END"))
    >>> list(book_lines(["Title", start, "Owls hoot.", end], print))[2]
    left out 3 lines of Project Gutenberg's header and licence
    ('Owls hoot.', True)
    """
    rest = iter(lines)
    head = list(islice(rest, _LONGEST_HEADER))
    in_book, in_marker, left_out = not has_header(head), False, 0
    for line in chain(head, rest):
        if found := _MARKER.match(line):
            # An omnibus has a closing line after each of its books, so that line ends nothing.
            in_book = bool(found["start"]) or (in_book and not found["end"])
        is_kept = in_book and not found and not (in_marker and line.rstrip().endswith("***"))
        # A long title puts the last stars of the marker on the next line.
        in_marker = bool(found) and not line.rstrip().endswith("*")
        left_out += not is_kept and bool(line.strip())
        yield line, is_kept
    if left_out:
        note(f"left out {left_out:,} lines of Project Gutenberg's header and licence")
