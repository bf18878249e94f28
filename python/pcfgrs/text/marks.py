"""What experiment software writes into a stimulus, though a reader never sees it.

*Marks* stand between regions: ``The man|left`` or ``the *man*``. *Markup* is the rest: underscores
that join the words of a region, tags such as ``<eos>`` and ``<b>``, and escapes such as ``&nbsp;``.
"""

from __future__ import annotations

import html
import re

import pcfgrs._core as _core
from pcfgrs.errors import InputError
from pcfgrs.text.tokenizer import Tokenizer

_MARKED = re.compile(
    r"""(?x)
      [^\W\d_] [.,;:!?"'”’)]{0,3} ([|*^~#])\|? ["'“‘(]? [^\W\d_]   # between two letters
    | (\*) ["'“‘(]? [^\W\d_] (?:[^*]{0,200}[^\s*])? \*           # a pair around words
    | (\|) \s* ["'“‘(]? [^\W\d_] [^|]{0,200} \|
    | ([/^]) \s ["'“‘(]? [^\W\d_] [^/^]{0,200} \4 \s              # twice before a space
    """
)
# `<unknown>` is a next word that the parser itself offers.
_TAG = (
    r"(?!<unknown>)</?[A-Za-z][\w-]{0,30}(?:\s[^<>=]{1,30}=[^<>]{0,200})?\s?/?>"
    r"|<\|\w{1,30}\|>|\[(?:CLS|SEP|BOS|EOS|PAD|UNK|MASK)\]"
)
_JOINER = r"""(?:(?<=[^\W_])|(?<=[^\W_][.,;:!?"”’)]))_(?=["“‘($]?[^\W_])"""
# Ibex saves a comma as %2C, and scripts put a backslash before a quote or for a line break.
_ESCAPES = {"%2C": ",", "%20": " ", "\\'": "'", '\\"': '"', "\\n": " "}
_ESCAPE = "|".join([r"&(?:[a-z]{2,6}|#\d{2,5});", *map(re.escape, _ESCAPES)])
_MARKUP = re.compile(f"(?P<tag>{_TAG})|(?P<joiner>{_JOINER})|{_ESCAPE}")
_MAY_BE_MARKED = re.compile(r"[|*^~#/<[_&%\\]")
_ADDRESS = re.compile(r"@|://|www\.")
_BREAKING_TAG = re.compile(r"(?i)</?(br|p|div|li)\b")
_WORD_REACH = 200


def read_regions(text: str, tokenizer: Tokenizer, marks: str | None, plain: bool) -> list[str]:
    """What stands before, between and after the ``marks``; with ``plain``, without its markup.

    Marks and markup that the options leave unexplained are an InputError, unless ``marks`` is "".

    >>> from pcfgrs import Grammar
    >>> tokenizer = Tokenizer(Grammar.english()._core)
    >>> read_regions("The_man||left *here* <eos>", tokenizer, "|*", plain=True)
    ['The man', '', 'left', 'here', '']
    """
    regions = [text]
    if plain:
        # Tags go first, since a mark such as / or a space may stand inside one.
        regions = [re.sub(_TAG, _without_markup, text)]
    if marks:
        any_mark = "|".join(r"\s+" if mark == " " else re.escape(mark) for mark in marks)
        regions = [region.strip() for region in re.split(any_mark, regions[0].strip(" "))]
    if plain:
        regions = [_MARKUP.sub(_without_markup, region).strip() for region in regions]
    for region in regions if marks != "" else ():
        check = unread_marks if marks is None else _unread_markup
        if error := check(region, tokenizer):
            raise error
    return regions


def unread_marks(text: str, tokenizer: Tokenizer) -> InputError | None:
    """The error for a text that seems to have marks or markup, which no option has explained."""
    if not _MAY_BE_MARKED.search(text):
        return None
    if error := _unread_markup(text, tokenizer):
        return error
    found = _MARKED.search(_core.folded(text))
    if found is None or _ADDRESS.search(_word_at(found)) or tokenizer.lists_every_word(text):
        return None
    mark = found[found.lastindex or 0]
    return InputError(f"{mark!r} seems to mark regions in {_around(found)!r}").with_remedy(
        f'give marks="{mark}" for a row for each region, or marks="" to read it as text',
        f"give --marks '{mark}' for a row for each region, or --marks '' to read it as text",
    )


def _unread_markup(text: str, tokenizer: Tokenizer) -> InputError | None:
    for found in _MARKUP.finditer(text):
        word = _word_at(found)
        if _ADDRESS.search(word) or tokenizer.lists(word) or tokenizer.lists(word.rstrip(".,;:!?")):
            continue
        if tokenizer.lists_every_word(text):
            return None
        if found["joiner"]:
            return InputError(f"'_' seems to join words in {_around(found)!r}").with_remedy(
                'give plain=True to read it as a space, marks="_" if it stands between regions, '
                'or marks="" to read it as text',
                "give --plain to read it as a space, --marks '_' if it stands between regions, "
                "or --marks '' to read it as text",
            )
        return InputError(f"{found[0]!r} seems to be markup in {_around(found)!r}").with_remedy(
            'give plain=True to read the text without it, or marks="" to read it as text',
            "give --plain to read the text without it, or --marks '' to read it as text",
        )
    return None


def _without_markup(found: re.Match[str]) -> str:
    markup = found[0]
    if markup[1:-1].casefold() in ("unk", "mask"):
        raise InputError(f"{markup} stands for a word in {_around(found)!r}; put the word back")
    if markup.startswith(("<", "[")):
        return " " if _BREAKING_TAG.match(markup) else ""
    if _ADDRESS.search(_word_at(found)):
        return markup
    return " " if markup == "_" else _ESCAPES.get(markup) or html.unescape(markup)


def _word_at(found: re.Match[str]) -> str:
    """What stands between the spaces on either side of a match."""
    before = found.string[max(found.start() - _WORD_REACH, 0) : found.start()]
    after = found.string[found.end() : found.end() + _WORD_REACH]
    return re.split(r"\s", before)[-1] + found[0] + re.split(r"\s", after)[0]


def _around(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 15, 0) : found.start() + 35]
