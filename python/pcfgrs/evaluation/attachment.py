"""Scoring dependency trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import pcfgrs._core as _core
from pcfgrs.evaluation.scores import Scores, SentenceScore, percent

if TYPE_CHECKING:
    import pandas as pd


class SentenceAttachments(NamedTuple):
    """The counts of words for one gold sentence, numbered from 1.

    ``predicted`` counts the parser's words within it, and ``aligned`` those that match a gold word.
    The last three count the aligned words with the right tag, head, and head and relation.

    >>> SentenceAttachments(1, 4, 4, 4, 4, 3, 2).las
    50.0
    """

    number: int
    gold: int
    predicted: int
    aligned: int
    correct_tags: int
    correct_heads: int
    correct_arcs: int

    @property
    def upos(self) -> float:
        """The F1 of the tags."""
        return percent(2 * self.correct_tags, self.gold + self.predicted)

    @property
    def uas(self) -> float:
        """The F1 of the heads."""
        return percent(2 * self.correct_heads, self.gold + self.predicted)

    @property
    def las(self) -> float:
        """The F1 of the heads with their relations."""
        return percent(2 * self.correct_arcs, self.gold + self.predicted)


@dataclass(frozen=True, repr=False)
class AttachmentScores(Scores):
    """The scores of dependency trees, in percent, as the CoNLL 2018 shared task defines them.

    Punctuation counts, and the subtypes of relations do not. Each score is an F1, which is the
    share of right words wherever both sides have the same words. What `Scores` says of brackets
    holds here of labelled arcs, so ``f1`` is ``las``, and ``by_label`` has a row for each relation.

    >>> from pcfgrs import evaluate
    >>> gold = "(root (nsubj (NOUN owls)) (VERB hoot))"
    >>> evaluate(gold, gold.replace("nsubj", "obj"))
    <AttachmentScores of 1 sentence: UPOS 100.00, UAS 100.00, LAS 50.00>
    """

    attachments: Sequence[SentenceAttachments] = field(default=())
    """The counts for each gold sentence."""

    @property
    def upos(self) -> float:
        """The F1 of the tags."""
        return self._all().upos

    @property
    def uas(self) -> float:
        """The unlabelled attachment score: the F1 of the heads."""
        return self._all().uas

    @property
    def las(self) -> float:
        """The labelled attachment score: the F1 of the heads with their relations."""
        return self._all().las

    def up_to(self, max_length: int) -> AttachmentScores:
        """The scores of the sentences with at most so many words, punctuation included."""
        short = super().up_to(max_length)
        assert isinstance(short, AttachmentScores)
        is_short = [sentence.gold <= max_length for sentence in self.attachments]
        return replace(short, attachments=tuple(compress(self.attachments, is_short)))

    def to_pandas(self) -> pd.DataFrame:
        """One row for each gold sentence."""
        import pandas as pd

        frame = pd.DataFrame(list(self.attachments), columns=list(SentenceAttachments._fields))
        for measure in ("upos", "uas", "las"):
            frame[measure] = [getattr(sentence, measure) for sentence in self.attachments]
        return frame

    def _all(self) -> SentenceAttachments:
        columns = range(len(SentenceAttachments._fields))
        return SentenceAttachments._make(sum(row[at] for row in self.attachments) for at in columns)

    def _summary(self) -> list[tuple[str, str]]:
        total = self._all()
        counts = {
            "Sentences": len(self.sentences),
            "Failed parses": self.failed,
            "Gold words": total.gold,
            "Predicted words": total.predicted,
            "Aligned words": total.aligned,
        }
        measures = {"UPOS": total.upos, "UAS": total.uas, "LAS": total.las}
        return [
            *((name, str(count)) for name, count in counts.items()),
            *((name, f"{value:.2f}") for name, value in measures.items()),
        ]

    def __repr__(self) -> str:
        count = len(self.sentences)
        return (
            f"<AttachmentScores of {count:,} sentence{'' if count == 1 else 's'}: "
            f"UPOS {self.upos:.2f}, UAS {self.uas:.2f}, LAS {self.las:.2f}>"
        )


def score_attachments(
    gold: Sequence[_core.Tree], predicted: Sequence[_core.Tree | None]
) -> AttachmentScores:
    """The scores of two lists of trees that spell the same text. None is a failed parse."""
    rows, relations = _core.score_attachments(gold, predicted)
    counts = tuple(SentenceAttachments(number, *row[0]) for number, row in enumerate(rows, 1))
    sentences = tuple(
        SentenceScore(
            number, "valid" if found else "failed", size, arcs, size, found, 0, aligned, tags, None
        )
        for number, size, found, aligned, tags, _, arcs in counts
    )
    return AttachmentScores(
        sentences,
        _labels=tuple(relations),
        _label_counts=tuple(row[1] for row in rows),
        attachments=counts,
    )
