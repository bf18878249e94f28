"""Reading text as a grammar for speech does, without case and punctuation.

Tokens keep the spelling that they were typed in, and the core looks them up by their `heard_key`.
What is left for this module is to cut words in the same places however they are typed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import pcfgrs._core as _core
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.strings import valid_unicode
from pcfgrs.errors import InputError
from pcfgrs.text.characters import cut_as_typed
from pcfgrs.text.tokenizer import Text, Tokenizer
from pcfgrs.text.writing import writing_of


def tokenizer_of(grammar: _core.Grammar) -> Tokenizer:
    """The tokenizer for the conventions that a grammar stores."""
    writing = writing_of(grammar)
    return (SpeechTokenizer if writing.is_speech else Tokenizer)(grammar, writing)


class SpeechTokenizer(Tokenizer):
    """Splits strings into the tokens that are heard. A word of punctuation alone has none.

    >>> from pcfgrs import Grammar
    >>> tokenizer_of(Grammar.english("speech")._core).tokens("Mr. Lee - I DONT know - isn't U.S.")
    ['Mr', 'Lee', 'I', 'DO', 'NT', 'know', 'is', "n't", 'U', 'S']
    """

    def tokens(self, sentence: Text, most: int | None = None) -> list[str]:
        """The tokens of a string, of which it takes at most ``most + 1``. A list stays as it is."""
        if not isinstance(sentence, str):
            return super().tokens(sentence)
        tokens = chain.from_iterable(self._tokens_of_each(self.words(sentence)))
        return list(islice(tokens, None if most is None else most + 1))

    def split(self, words: Iterable[str]) -> list[list[str]]:
        """The tokens of each displayed word."""
        return list(self._tokens_of_each(words))

    def listed(self, tokens: Sequence[str]) -> list[list[str]]:
        """The heard tokens that spell each token of a list, such as ``do`` and ``nt``.

        A fused word that its tokens do not spell, such as French ``des``, stays as the list has it.
        """
        return [
            cut if _core.heard_key("".join(cut)) == _core.heard_key(token) else [token]
            for token, cut in zip(tokens, self.split(tokens), strict=True)
        ]

    def is_abbreviation(self, word: str, before: str = "") -> bool:
        """Whether the stop at the end of ``word`` belongs to it, in any case of its letters."""
        spellings = (word.lower(), word.upper(), word.capitalize())
        is_abbreviation = super().is_abbreviation
        return any(is_abbreviation(spelling, before.lower()) for spelling in spellings)

    def may_end_sentence(self, word: str, following: str) -> bool:
        """False, since a capital after a stop shows nothing here."""
        return False

    def lists(self, token: str) -> bool:
        """Whether the token is one word of the lexicon, with no punctuation around it."""
        return self._lexicon.knows(token) and _core.heard_parts(token) == [token]

    def _knows(self, word: str) -> bool:
        return self.lists(word) and _core.heard_key(word) not in self.writing.mostly_fused

    def _find_slips(self) -> frozenset[str]:
        return frozenset()

    def _tokens_of_each(self, words: Iterable[str]) -> Iterator[list[str]]:
        last = ""
        for word in words:
            tokens: list[str] = []
            for part in self._parts(valid_unicode(word)):
                tokens += [part] if self._is_not_fused(last, part) else self._tokens_of(part)
                last = tokens[-1]
            yield tokens

    def _parts(self, word: str) -> list[str]:
        """The heard parts of a word. A clitic that stands alone keeps its apostrophe."""
        parts = _core.heard_parts(word)
        is_bound = len(parts) == 1 and _core.folded(word).lower() in self._bound_words
        return [word] if is_bound else parts

    @lazy_property
    def _bound_words(self) -> frozenset[str]:
        return self.writing.clitics | self.writing.elided

    def _is_not_fused(self, before: str, word: str) -> bool:
        places = self.writing.not_fused
        return bool(places) and f"{_core.heard_key(before)} {_core.heard_key(word)}" in places

    def _uncached_tokens(self, word: str) -> list[str]:
        return cut_as_typed(word, self._cut)

    def _cut(self, word: str) -> list[str]:
        """The tokens of one heard part: any elided words, its host, and any clitics."""
        before: list[str] = []
        after: list[str] = []
        while found := self._clitic.fullmatch(word):
            word = found[1]
            after.insert(0, found[2])
        while 0 < (end := word.find("'") + 1) < len(word):
            if word[:end].lower() not in self.writing.elided:
                break
            before.append(word[:end])
            word = word[end:]
        return [token for part in (*before, word) for token in self._unfused(part)] + after

    def _unfused(self, word: str) -> list[str]:
        key = _core.heard_key(word)
        if self._lexicon.knows(word) and key not in self.writing.mostly_fused:
            return [word]
        return self.writing.tokens_of_fused(word if word.lower() == key else key) or [word]


class ContractionCheck:
    """Looks for a whole contraction in the token lists of one call to a parser for speech.

    A parser cannot cut it, since tags, brackets and CoNLL-U's lines go by the list's tokens.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._is_done = tokenizer, False

    def doubt(self, sentences: Iterable[Sequence[str]]) -> InputError | None:
        """What to tell the user, if these sentences are the first to have one."""
        for tokens in () if self._is_done else sentences:
            for token, cut in zip(tokens, self._tokenizer.listed(tokens), strict=True):
                if len(cut) > 1 and len(_core.heard_parts(token)) == 1:
                    self._is_done = True
                    return InputError(
                        f"the token {token!r} is parsed as one word, and the grammar expects "
                        f"{' '.join(cut)!r}; give sentences as plain text to have such words cut"
                    )
        return None
