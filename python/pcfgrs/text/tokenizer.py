"""Splitting text into tokens the way a grammar's own lexicon does.

White space cuts a string into *displayed words*, which `mending` frees of typesetting. A word that
the grammar knows is one token. Any other loses its outer punctuation, then its clitics, and is
then cut at inner dashes, slashes and brackets. A grammar without word classes cannot read an
unknown piece, so there a cut inside a word is made only if every piece is known. How a word is cut
depends on no later word, except that `Tokenizer.tokens` leaves a whole string alone if it is
already tokenized.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse, groupby, islice, pairwise
from typing import Protocol

import pcfgrs._core as _core
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.strings import ascii_split, ascii_words, valid_unicode
from pcfgrs.errors import InputError
from pcfgrs.text.characters import (
    ADDRESS,
    BRACKET_NAME,
    DASH,
    OPENERS,
    QUOTES,
    STOPS,
    cut_as_typed,
    is_invisible,
    is_picture,
)
from pcfgrs.text.mending import IN_ANY_TEXT, MAY_NEED_MENDING, located, mended
from pcfgrs.text.writing import Writing, english, writing_of

Text = str | Iterable[str]
"""A string that is still to be split, or a list of tokens."""

# Marks that running text attaches to a word. Standing alone, they show that text is tokenized.
_DETACHED = frozenset(". , ; : ? ! / ( ) [ ] `` '' -LRB- -RRB-".split())  # noqa: SIM905
# Larger numbers are years or amounts. `3.10.` is a day and a month.
_ORDINAL = re.compile(r"\d{1,3}\.|\d\d?\.\d\d?\.")
_ELISION = re.compile(r"(\w+')(\w.*)")
_RUN = re.compile(r"\.{2,}|-{2,}|``|''")
INITIALS = re.compile(r"(?:[^\W\d_]\.){2,}|[A-Z][a-z]\.[A-Z]\.")
_BREAK = re.compile(
    r"(\.{2,}|-{2,}|[—―–…()\[\]{}“”„«»\";%?!，。、；：！？]|(?<!\d)[,:/]|[,:/](?!\d))"
)
# What follows the last dash of a word, or the three or more characters after its last other break.
_LAST_PART = re.compile(rf"(?s).*(?:{DASH}|[-/,;:(“\"](?=...))[{re.escape(OPENERS)}]*(?=\w)")
_WORDS_REMEMBERED = 50_000
# The symbols before it, such as ℃ and №, are read aloud.
_FIRST_EMOJI = "\u2300"


def batch(sentences: str | Iterable[Text]) -> Iterable[Text]:
    """The sentences of a batch call. A bare string is one text, never its characters."""
    if isinstance(sentences, str):
        return [sentences]
    if isinstance(sentences, bytes) or not isinstance(sentences, Iterable):
        raise InputError(f"expected sentences, not {type(sentences).__name__}")
    # Iterating over a DataFrame gives the names of its columns.
    if hasattr(sentences, "columns"):
        raise InputError("expected sentences, not a whole table; give its column of text")
    return sentences


class Lexicon(Protocol):
    """What the tokenizer asks of a grammar or a tagger; see ``_core.Lexicon``."""

    @property
    def has_classes(self) -> bool: ...
    @property
    def splits_hyphens(self) -> bool: ...
    def knows(self, token: str) -> bool: ...
    def unknown(self, tokens: list[str]) -> list[str]: ...
    def containing(self, text: str) -> list[str]: ...


class Tokenizer:
    """Splits strings into the tokens of one grammar.

    >>> from pcfgrs import Grammar
    >>> Tokenizer(Grammar.english()._core).tokens("Dr. Lee didn't pay (yet).")
    ['Dr.', 'Lee', 'did', "n't", 'pay', '(', 'yet', ')', '.']
    """

    def __init__(self, source: _core.Grammar | Lexicon, writing: Writing | None = None) -> None:
        """By default a grammar is read by the conventions that it stores, or else by English's."""
        self._lexicon = _core.Lexicon(source) if isinstance(source, _core.Grammar) else source
        self.writing = writing or (
            writing_of(source) if isinstance(source, _core.Grammar) else english()
        )
        clitics = self.writing.clitics
        self._clitic = self.writing.clitic_pattern()
        self._clitics = clitics | {clitic.replace("'", "’") for clitic in clitics}
        self._slips = self._find_slips()
        self._cuts: dict[str, list[str]] = {}
        self._with_letter: dict[str, frozenset[str]] = {}

    def tokens(self, sentence: Text, most: int | None = None) -> list[str]:
        """The tokens of a string. One that is already tokenized stays as it is, and so does a list.

        A string of more than ``most`` words gives only its first ``most + 1``, to be refused.
        """
        if not isinstance(sentence, str):
            return _token_list(sentence)
        if most is not None and len(sentence) > 2 * most:
            first = list(islice(self.words(sentence), most + 1))
            if len(first) > most:
                return first
        words = ascii_split(sentence)
        if self._is_tokenized(words):
            return words
        return list(chain.from_iterable(self.split(self.words(sentence))))

    def tokens_by_word(self, text: Text) -> list[str]:
        """Like `tokens`, but with the words of a string cut as `measured` cuts them."""
        if not isinstance(text, str):
            return list(chain.from_iterable(self.listed(_token_list(text))))
        return list(chain.from_iterable(self.measured(self.words(text))))

    def listed(self, tokens: Sequence[str]) -> list[list[str]]:
        """What is measured for each token of a list. Only a grammar for speech changes any."""
        return [[token] for token in tokens]

    def words(self, text: str) -> Iterator[str]:
        """The displayed words of a string."""
        words = self.between_spaces(text)
        if not MAY_NEED_MENDING.search(text):
            return words
        return (word.text for word in mended(located(text, words), self, IN_ANY_TEXT))

    def between_spaces(self, text: str) -> Iterator[str]:
        """What stands between the spaces of a string, as it was typed."""
        if text.isascii():
            return ascii_words(text)
        parts = ([word] if self._knows(word) else word.split() for word in ascii_words(text))
        return (word for word in chain.from_iterable(parts) if not is_invisible(word))

    def split(self, words: Iterable[str]) -> list[list[str]]:
        """The tokens of each displayed word."""
        return [
            [word]
            if self._ends_abbreviation(before, word) or self._is_not_fused(before, word)
            else self._tokens_of(word)
            for before, word in pairwise(chain([""], words))
        ]

    def _is_not_fused(self, before: str, word: str) -> bool:
        """Whether the word before shows that a word is whole here, as in French ``avec des``."""
        if not self.writing.not_fused or word.lower() not in self.writing.mostly_fused:
            return False
        last = self._tokens_of(before)[-1] if before and not word.istitle() else ""
        return _core.folded(f"{last} {word}").lower() in self.writing.not_fused

    def measured(self, words: Iterable[str]) -> list[list[str]]:
        """Like `split`, less any emoji on a word that the lexicon lacks: it only decorates it."""
        return [
            tokens if len(tokens) == 1 else list(filterfalse(self._decorates, tokens)) or tokens
            for tokens in self.split(words)
        ]

    def _decorates(self, token: str) -> bool:
        return token >= _FIRST_EMOJI and any(map(is_picture, token)) and not self._knows(token)

    def is_abbreviation(self, word: str, before: str = "") -> bool:
        """Whether the stop at the end of ``word`` belongs to it. That of ``Jan.`` does not.

        An ordinal such as German ``3.`` counts as an abbreviation.
        """
        stem = word[:-1]
        return word.endswith(".") and (
            word in self.writing.abbreviations
            or self._ends_abbreviation(before, word)
            or (self.writing.has_ordinals and _ORDINAL.fullmatch(word) is not None)
            or INITIALS.fullmatch(word) is not None
            or (len(stem) == 1 and stem.isupper() and stem not in self.writing.capitalized)
            or (
                stem.isalpha()
                and word.lower() not in self.writing.not_abbreviations
                and word.lower() not in self.writing.before_numbers
                and self._knows(word)
                and not (self._knows(stem) or self._knows(stem.lower()))
            )
        )

    def _ends_abbreviation(self, before: str, word: str) -> bool:
        """Whether two words are one abbreviation, as ``et al.`` is."""
        return word.endswith(".") and f"{before} {word}" in self.writing.abbreviations

    def may_end_sentence(self, word: str, following: str) -> bool:
        """Whether the stop on a word can be a sentence's, before a word with a capital."""
        is_first_word = following.lower() in self.writing.first_words
        return is_first_word or not self.is_abbreviation(last_part(word))

    def is_conjunction(self, word: str) -> bool:
        """Whether a word may follow a suspended hyphen."""
        return word in self.writing.conjunctions

    def may_be_name(self, word: str) -> bool:
        """Whether a word with a capital is more than a common word at the start of a sentence."""
        if word.lower() in self.writing.names or not self._knows(word.lower()):
            return True
        # Unlike `knows`, this finds only the very spelling.
        if word[0] not in self._with_letter:
            self._with_letter[word[0]] = frozenset(self._lexicon.containing(word[0]))
        return word in self._with_letter[word[0]] or f"{word}." in self.writing.abbreviations

    @property
    def is_for_real_text(self) -> bool:
        """Whether the lexicon is an open one, as that of a treebank's grammar is."""
        return self._lexicon.has_classes

    def lists_every_word(self, text: str) -> bool:
        """Whether the lexicon is a closed one, with each displayed word of the text in it."""
        return not self._lexicon.has_classes and all(map(self._knows, self.words(text)))

    def lists(self, token: str) -> bool:
        """Whether the lexicon has this token."""
        return self._lexicon.knows(token)

    def _knows(self, word: str) -> bool:
        return self._lexicon.knows(word) and _core.folded(word) not in self._slips

    def _find_slips(self) -> frozenset[str]:
        """Words such as ``it's`` that are cut, though a treebank has sometimes left them whole."""
        if not self._lexicon.has_classes:
            return frozenset()
        cuts = filter(None, map(self._clitic.fullmatch, self._lexicon.containing("'")))
        words = [cut[0] for cut in cuts if not self._lexicon.unknown([cut[1], cut[2]])]
        words += self.writing.mostly_fused
        return frozenset(words + [word.capitalize() for word in words])

    def _is_tokenized(self, words: list[str]) -> bool:
        if words and self._hides_stop(words[-1]):
            return False
        unknown = self._lexicon.unknown(words)
        # Dialogue too may have a clitic by itself, as in `What 're you?`
        has_clitic = not self._clitics.isdisjoint(words) and not any(
            word[-1] in STOPS + QUOTES for word in unknown
        )
        if _DETACHED.isdisjoint(words) and not has_clitic:
            return not unknown and self._slips.isdisjoint(map(_core.folded, words))
        return not any(self._is_running_text(_core.folded(word)) for word in unknown)

    def _is_running_text(self, word: str) -> bool:
        """Whether an unknown word plainly holds several tokens, whatever stands around it."""
        if not self._lexicon.has_classes or is_invisible(word):
            return True
        if word.lower() in self.writing.mostly_fused:
            return True
        if word[0] == word[-1] == "_" and word[1:-1].isalpha():
            return True
        if word[-1] in ",;?!" and word[-2:-1].isalpha():
            return True
        if " " in word and word.replace(" ", "").isalpha():
            return True
        if word[-1] == "." and word[:-1].islower() and len(word) > 3:
            return self._knows(word[:-1]) and not self.is_abbreviation(word)
        clitic = self._clitic.fullmatch(word)
        return clitic is not None and self._knows(clitic[1]) and self._knows(clitic[2])

    def _hides_stop(self, word: str) -> bool:
        """Whether a word such as ``No.`` or ``1.`` is a plain word and a stop, known or not."""
        return (
            word.endswith(".")
            and word[:-1].isalnum()
            and self._lexicon.has_classes
            and not self.is_abbreviation(word)
        )

    def _tokens_of(self, word: str) -> list[str]:
        if (tokens := self._cuts.get(word)) is not None:
            return tokens
        if len(word) > _core.LONGEST_WORD:
            return [word]
        if len(self._cuts) >= _WORDS_REMEMBERED:
            self._cuts.clear()
        self._cuts[word] = tokens = self._uncached_tokens(word)
        return tokens

    def _uncached_tokens(self, word: str) -> list[str]:
        tokens = [word] if self._is_whole(word) else cut_as_typed(word, self._cut)
        return tokens if len(tokens) == 1 else self._face_quotes(tokens)

    def _cut(self, word: str) -> list[str]:
        """The tokens of a word in its plain spelling."""
        if not word.isascii() and not self._is_whole(word):
            parts = ["".join(run) for _, run in groupby(word, is_picture)]
            if len(parts) > 1 or is_picture(word[0]):
                cuts = ([part] if is_picture(part[0]) else self._cut(part) for part in parts)
                return list(chain.from_iterable(cuts))
        before: list[str] = []
        after: list[str] = []
        while not self._is_whole(word):
            if word[0] not in OPENERS and (mark := self._loose_end(word)):
                after.append(mark)
                word = word[: -len(mark)]
            elif mark := _first_mark(word):
                before.append(mark)
                word = word[len(mark) :]
            else:
                break
        return [*before, *self._cut_inside(word), *reversed(after)]

    def _loose_end(self, word: str) -> str | None:
        """The punctuation that closes a word. The stop of ``man--Mr.`` is not loose."""
        mark = _last_mark(word)
        is_fixed = mark == "." and (last := last_part(word)) != word and self.is_abbreviation(last)
        return None if is_fixed else mark

    def _is_whole(self, word: str) -> bool:
        if self._knows(word):
            return not self._hides_stop(word)
        if not self._lexicon.has_classes:
            return False
        return self.is_abbreviation(word) or BRACKET_NAME.search(word) is not None

    def _face_quotes(self, tokens: list[str]) -> list[str]:
        """A word's straight quotes as a lexicon that tells opening from closing spells them."""
        faced, opens = [], True
        for token in tokens:
            if token == '"' and not self._knows(token):
                double = "``" if opens else "''"
                faced.append(double if self._knows(double) else token)
            else:
                faced.append("`" if token == "'" and opens and self._has_backquote else token)
            opens = token in ("--", "—") or (opens and not any(map(str.isalnum, token)))
        return faced

    def _cut_inside(self, word: str) -> list[str]:
        if self._knows(word) or ADDRESS.match(word) or BRACKET_NAME.search(word):
            return [word]
        parts = list(filter(None, _BREAK.split(word)))
        if len(parts) > 1:
            pieces = [token for part in parts for token in self._cut(part)]
        else:
            cuts = map(self._split_hyphens, self._split_clitics(word))
            pieces = list(chain.from_iterable(cuts))
        if self._lexicon.has_classes or not self._lexicon.unknown(pieces):
            return pieces
        return [word]

    def _split_clitics(self, word: str) -> list[str]:
        clitics: list[str] = []
        while not self._knows(word) and (found := self._clitic.fullmatch(word)):
            if not self._knows(found[2]) and not self._knows(found[2].lower()):
                break
            word = found[1]
            clitics.insert(0, found[2])
        if self._knows(word):
            return [word, *clitics]
        elided = _ELISION.fullmatch(word)
        if elided and self._knows(elided[1].lower()) and self._elides:
            return [elided[1], *self._unfused(elided[2]), *clitics]
        return [*self._unfused(word), *clitics]

    def _unfused(self, word: str) -> list[str]:
        """The tokens of a fused word that the lexicon lacks; any other word as it is."""
        tokens = [] if self._knows(word) else self.writing.tokens_of_fused(word)
        is_known = (self._knows(token.lower()) or self._knows(token) for token in tokens)
        return tokens if tokens and all(is_known) else [word]

    def _split_hyphens(self, word: str) -> list[str]:
        parts = word.split("-")
        if len(parts) == 1 or not all(parts) or self._knows(word):
            return [word]
        if self._lexicon.has_classes:
            if not self._lexicon.splits_hyphens:
                return [word]
            if parts[0].lower() in self._prefixes:
                parts[:2] = [f"{parts[0]}-{parts[1]}"]
        return [token for part in parts for token in ("-", part)][1:]

    @lazy_property
    def _prefixes(self) -> frozenset[str]:
        """What the lexicon keeps before a hyphen, such as ``non``, though it cuts at others."""
        words = self._lexicon.containing("-")
        counts = Counter(word.partition("-")[0].lower() for word in words)
        return frozenset(prefix for prefix, count in counts.items() if count >= 3)

    @lazy_property
    def _has_backquote(self) -> bool:
        return "`" in self._lexicon.containing("`")

    @lazy_property
    def _elides(self) -> bool:
        """Whether the lexicon mostly cuts after an apostrophe, as in French, not before it."""
        # A language that cuts before a clitic's first letter, as English does with `n't`, does not
        # elide, though a lexicon from novels has more forms such as `goin'` than it has clitics.
        if any(clitic[0].isalpha() and self._knows(clitic) for clitic in self.writing.clitics):
            return False
        words = [word for word in self._lexicon.containing("'") if word.strip("'")]
        return sum(word.endswith("'") - word.startswith("'") for word in words) > 0


def last_part(word: str) -> str:
    """The end of a word in which an abbreviation may stand, without opening marks.

    >>> [last_part(word) for word in ("man--Mr.", "non-U.S.", "(Dr.", "A/B.")]
    ['Mr.', 'U.S.', 'Dr.', 'A/B.']
    """
    earlier = _LAST_PART.match(word[-_core.LONGEST_WORD :])
    return earlier.string[earlier.end() :] if earlier else word.lstrip(OPENERS)


def _token_list(sentence: Iterable[str]) -> list[str]:
    try:
        tokens = list(sentence)
        valid_unicode(" ".join(tokens))
    except TypeError:
        raise InputError(
            f"a sentence is a string or a list of strings, not {sentence!r:.60}"
        ) from None
    return tokens


def _is_mark(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] == "P" or category == "Sc" or character in "`<>"


def _first_mark(word: str) -> str | None:
    """The punctuation that opens a word, if something else remains."""
    run = _RUN.match(word)
    mark = run[0] if run else word[0]
    signs_a_number = mark in ("-", ".") and word[1:2].isdigit()
    return mark if mark != word and _is_mark(word[0]) and not signs_a_number else None


def _last_mark(word: str) -> str | None:
    """The punctuation that closes a word, if something else remains."""
    run = _RUN.match(word[::-1])
    mark = run[0] if run else word[-1]
    # One hyphen marks a word that is broken off.
    return mark if mark not in (word, "-") and _is_mark(word[-1]) else None
