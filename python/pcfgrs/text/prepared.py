"""Sentences as the core takes them: tokens, with the tags and brackets that the user gave."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress
from typing import Any

import pcfgrs._core as _core
from pcfgrs._base.running import whole_number
from pcfgrs._base.strings import valid_unicode
from pcfgrs.errors import InputError
from pcfgrs.text.tokenizer import Tokenizer, batch

Sentence = str | Iterable[str] | Iterable[tuple[str, str | None]]
"""A string, a list of tokens, or a list of (token, tag) pairs."""

Tags = str | Iterable[str | None]

Brackets = Iterable[tuple[int, int]]
"""Spans of tokens, each as its start and its end, counted from 0."""

Prepared = tuple[list[str], Sequence[str | None], Sequence[tuple[int, int]]]

_ENDED: Any = object()


def prepare(
    tokenizer: Tokenizer,
    sentence: Sentence,
    tags: Tags | None = None,
    brackets: Brackets | None = None,
) -> Prepared:
    """One sentence with its tags, which may come as a list or as one string, and its brackets."""
    return as_read(tokenizer, as_given(tokenizer, sentence, tags, brackets))


def as_given(
    tokenizer: Tokenizer,
    sentence: Sentence,
    tags: Tags | None = None,
    brackets: Brackets | None = None,
) -> Prepared:
    """Like `prepare`, with all the tokens of a list."""
    words: Any = sentence
    if not isinstance(words, str) and isinstance(words, Iterable):
        words = list(words)
        if words and isinstance(words[0], tuple | list):
            if tags is not None:
                raise InputError("give tags in (token, tag) pairs or with tags=, not both")
            words, tags = _unzip(words)
    tokens = tokenizer.tokens(words, _core.MAX_TOKENS)
    if len(tokens) > _core.MAX_TOKENS:
        # It will be refused, and a string was not read to its end, so no tags would fit.
        return tokens[: _core.MAX_TOKENS + 1], (), ()
    return (
        tokens,
        () if tags is None else _checked_tags(tags, tokens),
        () if brackets is None else _checked_brackets(brackets),
    )


def as_read(tokenizer: Tokenizer, sentence: Prepared) -> Prepared:
    """A sentence without the tokens that a grammar for speech passes over, and their tags."""
    tokens, tags, brackets = sentence
    if not tokenizer.writing.is_speech or len(tokens) > _core.MAX_TOKENS:
        return sentence
    kept = [bool(_core.heard_key(token)) for token in tokens]
    places = [0, *accumulate(map(int, kept))]
    # A bracket that is no span of the tokens stays as it is, and the core refuses it.
    spans = [
        (places[start], places[end]) if start < end <= len(tokens) else (start, end)
        for start, end in brackets
        if not start < end <= len(tokens) or places[start] < places[end]
    ]
    return list(compress(tokens, kept)), list(compress(tags, kept)), spans


def prepare_all(
    tokenizer: Tokenizer,
    sentences: str | Iterable[Sentence],
    tags: Iterable[Tags] | None = None,
    brackets: Iterable[Brackets] | None = None,
) -> Iterator[Prepared]:
    """The sentences of a batch call, read as they are needed."""
    texts: Any = sentences
    lists: dict[str, Any] = {"tags": tags, "brackets": brackets}
    given = {name: iter(batch(own)) for name, own in lists.items() if own is not None}
    for sentence in chain(batch(texts), [_ENDED]):
        known: dict[str, Any] = {name: next(own, _ENDED) for name, own in given.items()}
        for name, own in known.items():
            if (own is _ENDED) != (sentence is _ENDED):
                raise InputError(f"there must be one list of {name} for each sentence")
        if sentence is not _ENDED:
            yield prepare(tokenizer, sentence, **known)


def _checked_tags(tags: Tags, tokens: list[str]) -> list[str | None]:
    if not isinstance(tags, Iterable):
        raise InputError(f"tags must be a list or a string, not {tags!r}")
    given: list[str | None] = list(tags.split() if isinstance(tags, str) else tags)
    if len(given) != len(tokens):
        raise InputError(f"there are {len(given)} tags for the {len(tokens)} tokens {tokens}")
    if not all(tag is None or isinstance(tag, str) for tag in given):
        raise InputError(f"tags must be strings or None, not {given}")
    valid_unicode(" ".join(filter(None, given)))
    return given


def _checked_brackets(brackets: Brackets) -> list[tuple[int, int]]:
    try:
        pairs = [(start, end) for start, end in brackets]
    except (TypeError, ValueError):
        raise InputError(f"brackets must be (start, end) pairs, not {brackets!r}") from None
    return [(whole_number("a start", i), whole_number("an end", j)) for i, j in pairs]


def _unzip(pairs: list[Any]) -> tuple[list[str], list[str | None]]:
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError(
            "a sentence is a string, a list of tokens or a list of (token, tag) pairs; "
            "for a list of sentences, use the method that ends in _many"
        )
    return [word for word, _ in pairs], [tag for _, tag in pairs]
