"""Tagged text in columns: a token on each line, and a blank line after each sentence."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pcfgrs._base.strings import ascii_split
from pcfgrs.errors import InputError
from pcfgrs.formats.joined_tags import DIVIDER, SGML_TAG, Token
from pcfgrs.formats.tables import find_delimiter, split_cells

# This many first lines show what separates the columns.
_LINES_SAMPLED = 200
# The first column may number the tokens if over this percentage of its cells begin with a digit.
_PERCENT_NUMBERED = 90
_INDEX = re.compile(r"[0-9]{1,15}")
_COMMENT = re.compile(r"# [\w. -]+ = |# new(doc|par)\b|-DOCSTART-")
_WORD_HEADERS = {"word", "words", "token", "tokens", "form", "text"}
_TAG_HEADERS = {"tag", "tags", "pos", "upos", "xpos", "label", "labels", "chunk", "ner"}


def read_columns(lines: Sequence[str], least: int, last: int | None = None) -> list[list[Token]]:
    """The sentences of a file with a token on each line, in at least ``least`` columns.

    Columns after the ``last`` are dropped, and so is a first one that only numbers the tokens.

    >>> read_columns(["1 Owls NNS", "2 hoot VBP", "", "1 Bats NNS"], 2)
    [[('Owls', 'NNS'), ('hoot', 'VBP')], [('Bats', 'NNS')]]
    """
    rows = _rows(lines, least)
    widths = Counter(len(row) for row in rows if row)
    width = max(least, widths.most_common(1)[0][0] if widths else 0)
    sentences: list[list[Token]] = [[]]
    is_first = True
    for number, row in enumerate(rows, 1):
        is_token = len(row) == width and all(row) and not SGML_TAG.fullmatch(lines[number - 1])
        if not row or (not is_token and DIVIDER.fullmatch(" ".join(row))):
            sentences.append([])
        elif is_token:
            if not (is_first and _is_header(row, number)):
                sentences[-1].append(row)
            is_first = False
        elif sentences[-1] or not row[0].startswith("#"):
            raise InputError(
                f"expected a token in {width} columns, and found {lines[number - 1][:60]!r}; "
                "if the file is not in columns, name its format",
                line=number,
            )
    numbered = _by_numbers(sentences, may_be_words=width <= 2) if width > 1 else None
    first, sentences = int(numbered is not None), numbered or sentences
    if first and (last or width) == 2 <= least:
        raise InputError("the first column only numbers the tokens, which leaves too few columns")
    return [[token[first:last] for token in sentence] for sentence in sentences if sentence]


def _rows(lines: Sequence[str], least: int) -> list[Token]:
    """The fields of each line; none for a blank line or a comment."""
    lines = ["" if _COMMENT.match(line) else line.strip(" \t") for line in lines]
    sample = [line for line in lines[:_LINES_SAMPLED] if line]

    # In a file whose columns are spaced, a comma is a token.
    has_commas = least > 1 and not find_delimiter(sample, " ")
    delimiter = find_delimiter(sample, "\t;," if has_commas else "\t")
    rows: Iterable[Iterable[str]]
    if delimiter is None:
        rows = map(ascii_split, lines)
    elif delimiter == "\t" and not find_delimiter(sample, ['"\t"']):
        # Only a spreadsheet's export quotes its fields. Elsewhere a quote is a token too.
        rows = (filter(None, line.split("\t")) for line in lines)
    else:
        rows = (split_cells(line, delimiter, number) for number, line in enumerate(lines, 1))
    stripped = (tuple(field.strip(" ") for field in row) for row in rows)
    return [row if any(row) else () for row in stripped]


def _is_header(row: Token, number: int) -> bool:
    names = [name.lower() for name in row if name.lower() != "id"]
    if _WORD_HEADERS.isdisjoint(names) or _TAG_HEADERS.isdisjoint(names):
        return False
    if names[0] not in _WORD_HEADERS:
        raise InputError("the words must be in the first column", line=number)
    return True


def _by_numbers(sentences: list[list[Token]], may_be_words: bool) -> list[list[Token]] | None:
    """If the first column numbers the tokens, the sentences; one also begins where it restarts."""
    tokens = [token for sentence in sentences for token in sentence]
    numbered = sum(token[0][0].isdigit() for token in tokens)
    if len(tokens) < 2 or 100 * numbered <= _PERCENT_NUMBERED * len(tokens):
        return None
    found: list[list[Token]] = []
    for sentence in filter(None, sentences):
        found.append([sentence[0]])
        for before, token in pairwise(sentence):
            counts_up = _INDEX.fullmatch(before[0]) and token[0] == str(int(before[0]) + 1)
            if not counts_up and (token[0] != found[-1][0][0] or token[0] == before[0]):
                if may_be_words:
                    return None
                problem = f"the first column holds numbers, but {token[0]} follows {before[0]}"
                raise InputError(f"{problem}; put the words first")
            if not counts_up:
                found.append([])
            found[-1].append(token)
    return found if len(found) < len(tokens) else None
