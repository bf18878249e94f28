"""Text in which a mark joins each tag to its word: ``word/TAG`` or ``word_TAG``."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from pcfgrs._base.strings import ascii_split
from pcfgrs.errors import InputError
from pcfgrs.text.characters import CLOSERS, STOPS

Token = tuple[str, ...]

SGML_TAG = re.compile(r"\s*</?\w[^<>\t]*>\s*")
DIVIDER = re.compile(rf"([\W_])(?:\1| ?\1 ?\1.*)|[\W_]{{4,}}|\*x\*.*|# .*|{SGML_TAG.pattern}")
"""A line that divides sentences, if it holds no tokens: a rule, a banner, a remark or a tag."""

_CHUNK = re.compile(r"(?<!\S)\[(?![/_])(?:[A-Z]+ )?([^\[\]]+)\](?!\S)")
_MAX_FIELDS = 10
# A file has a token on each line if at least this percentage of its lines hold just one.
_PERCENT_SINGLE = 90
# Text is wrapped only if stops are more than this many times as common before a blank line as at
# the ends of other lines.
_TIMES_AS_MANY_STOPS = 10


def read_marked(line: str, mark: str, number: int, width: int = 2) -> list[Token]:
    """The tokens of line ``number``, in ``width`` fields, without any brackets around chunks.

    >>> read_marked("[ 1/2/CD ] //SYM", "/", 1)
    [('1/2', 'CD'), ('/', 'SYM')]
    """
    tokens = [_cut(text, mark, width) for text in _texts(line, mark)]
    for token in tokens:
        if len(token) < width:
            found = mark.join(token)[:60]
            raise InputError(f"{found!r} is not of the form word{mark}TAG", line=number)
    return tokens


def marked_sentences(lines: Sequence[str], mark: str, last: int | None) -> Iterator[list[Token]]:
    """The sentences of lines that hold one each. Fields after the ``last`` are dropped.

    Tokens have as many fields as all of them allow.

    >>> list(marked_sentences(["owls/NNS/B-NP hoot/VBP/B-VP"], "/", 2))
    [[('owls', 'NNS'), ('hoot', 'VBP')]]
    """
    texts = (text for line in lines for text in _texts(line, mark))
    width, count = _MAX_FIELDS, 0
    for count, text in enumerate(texts, 1):  # noqa: B007
        if (width := len(_cut(text, mark, width))) <= 2:
            break
    # A lone fraction, 1/2/CD, shows nothing.
    width = max(width if count > 1 else 2, 2)
    if last and (width == 2 or last > width):
        raise InputError(f"these tokens have {width} fields, and no tag column {last} to choose")
    for number, line in enumerate(lines, 1):
        if tokens := read_marked(line, mark, number, width):
            yield [token[:last] for token in tokens] if last else tokens


def runs_across_lines(sample: Sequence[str], mark: str) -> bool:
    """Whether the first lines of a file show that its lines are only parts of sentences.

    >>> runs_across_lines(["Owls_NNS", "hoot_VBP", "", "Bats_NNS"], "_")
    True
    """
    lines = [line.strip() for line in without_dividers(sample, mark)]
    filled = list(filter(None, lines))
    inner = [line for line, following in pairwise(lines) if line and following]
    if not inner:
        return False
    single = sum(len(line.split(None, 1)) == 1 for line in filled)
    if 100 * single >= _PERCENT_SINGLE * len(filled):
        if len(inner) == len(filled) - 1:
            raise InputError(
                "each line holds one token, and nothing shows where a sentence ends; "
                "put a blank line after each sentence"
            )
        return True
    # Penn's files have each chunk on a line of its own.
    chunked = list(filter(_CHUNK.search, filled))
    if 2 * sum(map(bool, map(_CHUNK.fullmatch, chunked))) > len(chunked):
        return True
    # Wrapped sentences have their stops before the blank lines, and seldom at another line's end.
    outer = [line for line, following in pairwise([*lines, ""]) if line and not following]
    inner_stops, outer_stops = (
        sum(_has_stop(line, mark) for line in own) for own in (inner, outer)
    )
    stops_before_blanks = len(outer) > 1 and 2 * outer_stops > len(outer)
    return stops_before_blanks and _TIMES_AS_MANY_STOPS * inner_stops < outer_stops


def without_dividers(lines: Iterable[str], marks: str) -> Iterator[str]:
    """The lines, with a blank one for each that only divides sentences.

    >>> list(without_dividers(["=====", "=====/SYM"], "/"))
    ['', '=====/SYM']
    """
    for line in lines:
        yield "" if DIVIDER.fullmatch(line.strip()) and not _is_tagged(line, marks) else line


def _is_tagged(line: str, marks: str) -> bool:
    # `_____` and `</s>` could be read as a word with its tag.
    if len(set(line.strip())) == 1 or SGML_TAG.fullmatch(line):
        return False
    return any(all(mark in text[1:-1] for text in _texts(line, mark)) for mark in marks)


def gathered(lines: Iterable[str]) -> Iterator[str]:
    """As many lines, with all of a sentence on its first. A blank line ends a sentence.

    >>> list(gathered(["Owls_NNS", "hoot_VBP", "", "Bats_NNS"]))
    ['Owls_NNS hoot_VBP', '', '', 'Bats_NNS']
    """
    parts: list[str] = []
    for line in map(str.strip, lines):
        # In Penn's files, a blank line also stands between two chunks, and before a last quote.
        is_between_chunks = len(parts) > 1 and _CHUNK.fullmatch(parts[-2]) and _CHUNK.match(line)
        is_after_blank = bool(parts) and not parts[-1] and not is_between_chunks
        if is_after_blank and line == "''/''":
            yield from _on_first_line([*parts, line])
            parts = []
        elif is_after_blank:
            yield from _on_first_line(parts)
            parts = [line]
        else:
            parts.append(line)
    yield from _on_first_line(parts)


def _on_first_line(parts: list[str]) -> list[str]:
    return [" ".join(parts).strip(), *[""] * (len(parts) - 1)][: len(parts)]


def _has_stop(line: str, mark: str) -> bool:
    words = "".join(_cut(text, mark, 2)[0] for text in line.rsplit(None, 3)[-3:])
    return words.rstrip(CLOSERS).endswith(tuple(STOPS))


def _texts(line: str, mark: str) -> list[str]:
    """The tokens of a line, each with its tag."""
    if "]" not in line and line.isprintable():
        return line.split()
    texts: list[str] = []
    for text in ascii_split(_CHUNK.sub(r"\1", line)):
        # A no-break space belongs to a word, unless a tag stands on each side of it.
        pieces = text.split()
        texts += pieces if all(mark in piece[1:-1] for piece in pieces) else [text]
    return texts


def _cut(text: str, mark: str, most: int) -> Token:
    """Up to ``most`` fields, cut off from the right."""
    # The search starts before the last character, which may be the tag that is a mark.
    at = text.rfind(mark, 1, -1) if most > 1 else -1
    return (text,) if at < 0 else (*_cut(text[:at], mark, most - 1), text[at + 1 :])
