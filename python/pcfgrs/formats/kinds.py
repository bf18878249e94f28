"""Telling from its first bytes what a file holds. The readers and the guard on outputs ask here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice, pairwise
from typing import NamedTuple

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, encoding_of, plain_newlines, read_blocks, suffix_of


class Kind(NamedTuple):
    """What a file holds."""

    format: str
    """The notation, which decides the reader."""
    noun: str
    """The content, as messages call it. Files in several formats may hold the same content."""


TREEBANK = "a treebank"

BRACKETS = Kind("brackets", TREEBANK)
EXPORT = Kind("export", TREEBANK)
XML_TREES = Kind("xml", TREEBANK)
CONLL = Kind("conll", "a dependency treebank")
SLASHED = Kind("slash", "tagged text")
UNDERSCORED = Kind("underscore", "tagged text")
TABLE = Kind("tabs", "a table")
TREE_TABLE = Kind("brackets", "a table")
"""Rows that begin with a tree, such as fragments with their counts."""
GRAMMAR = Kind("rules", "a grammar")
MARKUP = Kind("markup", "markup")
MARKED_UP = Kind("tags", "markup")
"""Lines with tags or escapes, which are not declared to be a document in some format."""
SUBTITLES = Kind("subtitles", "a file of subtitles")
JSON = Kind("json", "JSON")
SCRIPT = Kind("script", "an Ibex or other script")
LINGER = Kind("linger", "a file of Linger's items")
BINARY = Kind("binary", "a binary file")
TEXT = Kind("text", "plain text")
"""Text with no sign of anything else: prose, events, columns with spaces, or a CSV table."""

SAVED = "saved"
"""The format of our own saved files. Their noun says what was saved."""

TAG_MARKS = {SLASHED.format: "/", UNDERSCORED.format: "_"}

# A file's kind is guessed from its start alone, which is this long.
_SAMPLE_BYTES = 1 << 18
# TIGER XML lists its tags, and perhaps every lemma, before its first tree.
_LONGEST_XML_HEAD = 1 << 27
# Each test looks at no more of that start than it needs, so that guessing stays quick.
_SAMPLE_LINES = 200
_SAMPLE_TOKENS = 1000
_TREE_LINES = 20
_SAMPLE_CHARACTERS = 1 << 13
# Rules, tabs and tags on words show a file's kind if most of its lines or tokens have them.
_MOST = 0.5
# Markup and subtitles have plain text between their tags or times, so fewer lines suffice.
_MANY = 0.25

_BINARY = re.compile(r"%PDF-|[^\x01-\x08]{0,100}[\x01-\x08]")
_XML_START = re.compile(r"[\s\ufffd]*<")
_XML_TREES = re.compile(rb"<(?:alpino_ds|terminals|edgelabel)[\s>]")
_EXPORT = re.compile(r"\n#(?:BO[ST][ \t]|FORMAT[ \t]+\d)")
_COMMENTS = ("#", "*x*", ";;", "%%", "//")

# A line that begins a tree, perhaps after SGML tags. In tagged text, `(/(` and `(_(` are tokens.
_TREE_START = re.compile(
    r"""(?mx)
    \n (?:[ \t]*<[^<>\n]*>)* [ \t"]*
    ( \( (?![/_]) \s* (?:[^\s()]+\s*)? \(             # (S (NP
    | \( [^\s()a-z]+ [ \t] [^()\n]* (?:\(|\)\ *$)     # (VP saw (NP, or all of (NP the owl)
    )"""
)
_CLOSED_BRACKET = re.compile(r"\([^()\n]*\)")
_CELL_AFTER_TREE = re.compile(r"[^\n]*\)\"?[\t,]\"?[\w[-][^()]")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# A book may have tags for italics and bold type.
_SIGN_OF_MARKUP = re.compile(
    r"(?i)</(?!(?:i|b|u|em|strong|sc)>)[a-z][\w:.-]*>|/>|<(?:p|br)>|&(?:[a-z]{2,6}|#\d{2,5});"
)
_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_TIMED_LINE = re.compile(
    rf"{_TIME}(?:,{_TIME})?$|\[{_TIME}\]|\d\d:\d\d:\d\d\S* |\{{\d+\}}\{{\d*\}}"
)
_NO_TOKEN = re.compile(r"[\W_]+|\[[A-Z]+")
_RULE = re.compile(r"(?:\S+\s+){1,3}--?>\s")
_REMARK = re.compile(r"#(?![/_\t])|\*x\*")
_CONLL_LINE = re.compile(r"\d+(?:[-.]\d+)?(?:\t[^\t]*){9}")
_NUMBERED_WORD = re.compile(r"(?P<id>\d+(?:[-.]\d+)?)\t(?P<word>[^\t]*)")

_SIGNATURES = (
    (MARKUP, r"(?i)\A\s*(<\?xml|<!doctype|<!--|<html|\{\\rtf)"),
    (MARKUP, r"^\\(documentclass|(begin|chapter|section)\*?\{)"),
    (SUBTITLES, rf"\A\s*(WEBVTT|\[Script Info\])|^[ \[]*{_TIME} *--> *{_TIME}"),
    (JSON, r'\A[\s[]*(\{\s*"[^"\n]*"\s*:|\[\s*"(\\.|[^"\\\n])*"\s*[],])'),
    (SCRIPT, r"^[ \t]*((var|const|let)\s+\w+\s*=|PennController\W|newTrial\()"),
    (SCRIPT, r"""["'],\s*\{\s*["']?s["']?\s*:"""),
    (LINGER, r"^# \S+ \d+ \S+ *\n.+\n\? .* [YN] *$"),
)


def recognize(start: bytes, encoding: str | None = None) -> Kind:
    """What a file that begins with these bytes holds.

    >>> recognize(b"(S (NP owls) (VP hoot))").noun, recognize(b"(Owls hoot.) Bats fly.").noun
    ('a treebank', 'plain text')
    """
    if saved := _core.saved_kind(start[:_SAMPLE_CHARACTERS]):
        return Kind(SAVED, f"a {saved}")
    text = start[:_SAMPLE_BYTES].decode(encoding_of(start, encoding), "replace")
    # Zero bytes are UTF-16 without its byte-order mark, or padding. The reader says what is wrong.
    text = "\n" + plain_newlines(text.replace("\0", "").lstrip("\ufeff"))
    if _BINARY.match(text, 1):
        return BINARY
    if _XML_START.match(text) and _XML_TREES.search(start.replace(b"\0", b"")):
        return XML_TREES
    return EXPORT if _EXPORT.search(text) else _bracketed(text) or _by_lines(text)


def peek(blocks: Iterator[bytes], encoding: str | None = None) -> tuple[Kind, Iterator[bytes]]:
    """What a file holds, and all its blocks again, so that a pipe too can be looked into."""
    seen: list[bytes] = []
    size, wanted = 0, _SAMPLE_BYTES
    while True:
        while size < wanted and (block := next(blocks, b"")):
            seen.append(block)
            size += len(block)
        kind = recognize(b"".join(seen), encoding)
        if kind.noun != MARKUP.noun or size < wanted or size >= _LONGEST_XML_HEAD:
            return kind, chain(seen, blocks)
        wanted = 4 * size


def kind_of_file(path: StrPath, encoding: str | None = None) -> Kind:
    """What the file at ``path`` holds."""
    return peek(read_blocks(path), encoding)[0]


def is_conllu(kind: Kind, name: str | None) -> bool:
    """Whether a file is to be read as CoNLL-U. If its lines lack columns, its name decides."""
    is_named_so = suffix_of(name or "") in (".conllu", ".conllx")
    return kind == CONLL or (is_named_so and kind.noun != TREEBANK and kind.format != SAVED)


def has_numbered_words(lines: Iterable[str]) -> bool:
    r"""Whether lines have the first two columns of CoNLL-U, which are all that a parser needs.

    >>> has_numbered_words(["1\tOwls", "2\thoot"]), has_numbered_words(["1\tOwls hoot."])
    (True, False)
    """
    rows = [line for line in map(str.strip, lines) if line and not line.startswith("#")]
    found = list(filter(None, map(_NUMBERED_WORD.match, rows)))
    numbers = [row["id"] for row in found if row["id"].isdigit()]
    # A few words may have spaces in them. In a numbered list of sentences, most rows do.
    spaced = sum(" " in row["word"] for row in found)
    counts_up = ("1", "2") in pairwise(numbers)
    return len(found) == len(rows) and counts_up and 2 * spaced < len(rows)


def _bracketed(text: str) -> Kind | None:
    """The kind of a text that is mostly in brackets from its first tree on."""
    if not (first := _TREE_START.search(text)):
        return None
    sample = text[first.start(1) :][:_SAMPLE_CHARACTERS]
    if _CELL_AFTER_TREE.match(sample):
        return TREE_TABLE
    lines = _TAG.sub("", sample).split("\n", _TREE_LINES)[:_TREE_LINES]
    # In columns, `( ( O` is a token with its tags.
    if not any(map(_CLOSED_BRACKET.search, lines)):
        return None
    rest = [line.strip() for line in lines if not line.startswith(_COMMENTS)]
    in_trees = sum(len(line) for line in rest if line.startswith("(") or line.endswith(")"))
    return BRACKETS if 2 * in_trees > sum(map(len, rest)) else None


def _by_lines(text: str) -> Kind:
    """The kind of a text that holds no trees."""
    sample = text[: 8 * _SAMPLE_CHARACTERS]
    stripped = [line.strip() for line in sample.strip().split("\n")]
    lines = [line for line in stripped if line and not _REMARK.match(line)][:_SAMPLE_LINES]

    def over(share: float, found: Iterator[object]) -> bool:
        return sum(map(bool, found)) > share * len(lines)

    # A table of that width has a header. Empty cells at the end of the line count as columns.
    rows = (line.lstrip() for line in sample.split("\n"))
    if _CONLL_LINE.match(next((row for row in rows if row.rstrip() in lines[:1]), "")):
        return CONLL
    for kind, signature in _SIGNATURES:
        if re.compile(signature, re.MULTILINE).search(sample):
            return kind
    has_tags = any(map(_TAG.match, lines[:1])) or over(_MANY, map(_TAG.match, lines))
    if has_tags and _SIGN_OF_MARKUP.search(sample):
        return MARKED_UP
    if over(_MOST, map(_RULE.match, lines)):
        return GRAMMAR
    is_table = over(_MOST, ("\t" in line for line in lines)) and all(stripped[:_SAMPLE_LINES])
    # The cells of a table may hold slashes and underscores, but few of its columns' names do.
    if tagged := _tagged(lines[:1] if is_table else lines):
        return tagged
    if is_table:
        return TABLE
    if over(_MANY, map(_SIGN_OF_MARKUP.search, lines)):
        return MARKED_UP
    return SUBTITLES if len(lines) > 1 and over(_MANY, map(_TIMED_LINE.match, lines)) else TEXT


def _tagged(lines: list[str]) -> Kind | None:
    """The kind of lines whose tokens mostly have a tag joined to them, as their first ones do."""
    # Brackets around chunks and dividing lines are no tokens.
    rows = [list(filterfalse(_NO_TOKEN.fullmatch, line.split())) for line in lines]
    firsts, tokens = [row[0] for row in rows if row], list(islice(chain(*rows), _SAMPLE_TOKENS))

    def share(kind: Kind) -> tuple[float, int]:
        mark = TAG_MARKS[kind.format]
        shares = (sum(mark in t[1:-1] for t in some) / len(some) for some in (firsts, tokens))
        # A word or a tag may hold the other mark, so a tie goes to the one that comes last.
        last = sum(token.rfind(mark) == max(map(token.rfind, "/_")) for token in tokens)
        return min(shares), last

    best = max(SLASHED, UNDERSCORED, key=share) if tokens else None
    return best if best and share(best)[0] > _MOST else None
