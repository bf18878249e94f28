"""Scoring tags against the right ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pcfgrs._base.strings import aligned
from pcfgrs.errors import InputError
from pcfgrs.text.spans import marks_spans, spans

Tagged = Sequence[Sequence[str]]


@dataclass(frozen=True, repr=False)
class TagScores:
    """Scores in percent, pooled over all tokens and all spans.

    The span scores are None unless the tags mark spans. A span is right if its type and both of
    its ends are.

    >>> score_tags([[("an", "B-NP"), ("owl", "I-NP")]], [[("an", "B-NP"), ("owl", "B-NP")]])
    measure          value
    tokens               2
    accuracy        50.000
    unknown_tokens       0
    spans                1
    precision        0.000
    recall           0.000
    f1               0.000
    """

    tokens: int
    accuracy: float
    unknown_tokens: int
    """The tokens whose word is not in the training data."""
    unknown_accuracy: float
    """NaN if there are no such tokens."""
    spans: int | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None

    def rows(self) -> list[tuple[str, float]]:
        """The name and value of each score that has one.

        >>> score_tags([[("owls", "N")]], [[("owls", "N")]]).rows()
        [('tokens', 1), ('accuracy', 100.0), ('unknown_tokens', 0)]
        """
        scores = vars(self).items()
        return [
            (name, score) for name, score in scores if score is not None and not math.isnan(score)
        ]

    def __repr__(self) -> str:
        return "\n".join(aligned(["measure", "value"], self.rows()))


def score_tags(
    gold: Sequence[Tagged],
    predicted: Sequence[Tagged],
    is_known: Callable[[str], bool] = lambda word: True,
) -> TagScores:
    """Compare two taggings of the same sentences. A token's word is first and its tag last.

    >>> score_tags([[("owls", "N"), ("hoot", "V")]], [[("owls", "N"), ("hoot", "N")]]).accuracy
    50.0
    """
    if len(gold) != len(predicted):
        raise InputError(f"{len(gold):,} gold sentences against {len(predicted):,} predicted")
    return score_pairs(zip(gold, predicted, strict=True), is_known)


def score_pairs(
    pairs: Iterable[tuple[Tagged, Tagged]], is_known: Callable[[str], bool]
) -> TagScores:
    """Like ``score_tags``, for each sentence's two taggings in turn. It keeps only counts.

    >>> score_pairs([([("owls", "N")], [("owls", "V")])], str.isupper).unknown_accuracy
    0.0
    """
    tokens = correct = unknown = unknown_correct = wanted = found = matched = 0
    has_spans = True
    for number, (right, guess) in enumerate(pairs):
        if [token[0] for token in right] != [token[0] for token in guess]:
            raise InputError(f"the two taggings of sentence {number} have different words")
        tokens += len(right)
        for token, guessed in zip(right, guess, strict=True):
            is_right = token[-1] == guessed[-1]
            correct += is_right
            if not is_known(token[0]):
                unknown += 1
                unknown_correct += is_right
        if has_spans := has_spans and marks_spans({token[-1] for token in (*right, *guess)}):
            gold, own = ({*spans([token[-1] for token in one])} for one in (right, guess))
            wanted, found, matched = wanted + len(gold), found + len(own), matched + len(gold & own)
    if not tokens:
        raise InputError("there are no tagged words to score")
    unknown_accuracy = 100 * unknown_correct / unknown if unknown else math.nan
    counts = tokens, 100 * correct / tokens, unknown, unknown_accuracy
    if not has_spans:
        return TagScores(*counts)
    precision, recall = 100 * matched / (found or 1), 100 * matched / (wanted or 1)
    return TagScores(*counts, wanted, precision, recall, 200 * matched / (wanted + found or 1))
