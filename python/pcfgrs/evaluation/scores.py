"""The results of scoring parses."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import compress
from operator import add
from typing import TYPE_CHECKING, NamedTuple

from pcfgrs._base.running import whole_number

if TYPE_CHECKING:
    import pandas as pd

STATUSES = ("valid", "error", "skipped", "failed")


class SentenceScore(NamedTuple):
    """The counts for one sentence, numbered from 1.

    ``status`` is ``valid``, ``failed`` (no parse), ``error`` (the words differ, as ``problem``
    says) or ``skipped`` (nothing to score). ``gold`` and ``predicted`` count brackets.

    >>> SentenceScore(1, "valid", 3, 1, 3, 2, 1, 3, 3, None).f1
    40.0
    """

    number: int
    status: str
    length: int
    matched: int
    gold: int
    predicted: int
    crossing: int
    words: int
    correct_tags: int
    problem: str | None

    @property
    def precision(self) -> float:
        """The percentage of predicted brackets that are right."""
        return percent(self.matched, self.predicted)

    @property
    def recall(self) -> float:
        """The percentage of gold brackets that were found."""
        return percent(self.matched, self.gold)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall; 100 for an exact match without brackets."""
        return 100.0 if self.exact else percent(2 * self.matched, self.gold + self.predicted)

    @property
    def exact(self) -> bool:
        """Whether the two trees have the same brackets."""
        return self.status == "valid" and self.matched == self.gold == self.predicted

    @property
    def tagging_accuracy(self) -> float:
        """The percentage of words that have the gold tag."""
        return percent(self.correct_tags, self.words)


class LabelScore(NamedTuple):
    """The brackets that have one label, and their scores in percent.

    >>> LabelScore("NP", 4, 2, 100.0, 50.0, 66.7).recall
    50.0
    """

    label: str
    gold: int
    predicted: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, repr=False)
class Scores:
    """Bracket scores for a corpus, in percent. Printing gives EVALB's summary.

    >>> from pcfgrs import evaluate
    >>> evaluate(["(S (NP (N owls)) (V hoot))"], ["(S (N owls) (V hoot))"])
    <Scores of 1 sentence: precision 100.00, recall 50.00, f1 66.67, exact match 0.00>
    """

    sentences: Sequence[SentenceScore]
    """The counts for each sentence."""
    cutoff: int = 40
    """The length up to which ``pcfgrs eval`` gives a second summary."""
    as_evalb: bool = False
    """Whether a parameter file made the scores EVALB's own."""
    _labels: Sequence[str] = field(default=(), compare=False)
    # For each sentence, five numbers for each of its labels: the label's place in `_labels`, the
    # gold brackets, the matched ones of these, and the same two for the predicted brackets.
    _label_counts: Sequence[bytes] = field(default=(), compare=False)

    @property
    def precision(self) -> float:
        """The share of all predicted brackets that are right."""
        return percent(self._total("matched"), self._total("predicted"))

    @property
    def recall(self) -> float:
        """The share of all gold brackets that were found."""
        return percent(self._total("matched"), self._total("gold"))

    @property
    def f1(self) -> float:
        """Corpus F1: the harmonic mean of ``precision`` and ``recall``."""
        return percent(2 * self._total("matched"), self._total("gold") + self._total("predicted"))

    @property
    def mean_sentence_f1(self) -> float:
        """The mean of the sentences' own F1, in which a short one weighs as much as a long one."""
        return _mean(sentence.f1 for sentence in self._with("valid", "failed"))

    @property
    def exact_match(self) -> float:
        """The share of sentences whose brackets are all right."""
        return _mean(100 * sentence.exact for sentence in self._with("valid", "failed"))

    @property
    def average_crossing(self) -> float:
        """The mean number of predicted brackets that cross a gold one, in parsed sentences."""
        return _mean(sentence.crossing for sentence in self._with("valid"))

    @property
    def no_crossing(self) -> float:
        """The share of parsed sentences without a crossing bracket."""
        return _mean(100 * (sentence.crossing == 0) for sentence in self._with("valid"))

    @property
    def two_or_less_crossing(self) -> float:
        """The share of parsed sentences with at most two crossing brackets."""
        return _mean(100 * (sentence.crossing <= 2) for sentence in self._with("valid"))

    @property
    def tagging_accuracy(self) -> float:
        """The share of words in parsed sentences that have the gold tag, punctuation aside."""
        return percent(self._total("correct_tags"), self._total("words"))

    @property
    def failed(self) -> int:
        """The number of sentences without a parse, which count against recall."""
        return len(self._with("failed"))

    @property
    def errors(self) -> int:
        """The number of sentences left out because the two trees have different words."""
        return len(self._with("error"))

    @property
    def skipped(self) -> int:
        """The number of sentences left out because they have no words to score."""
        return len(self._with("skipped"))

    def up_to(self, max_length: int) -> Scores:
        """The scores of the sentences with at most so many words, punctuation included."""
        limit = whole_number("max_length", max_length)
        short = [sentence.length <= limit for sentence in self.sentences]
        return replace(
            self,
            sentences=tuple(compress(self.sentences, short)),
            _label_counts=tuple(compress(self._label_counts, short)),
        )

    def by_label(self) -> list[LabelScore]:
        """A row for each label, the commonest first. ``pandas.DataFrame`` makes a table of them.

        >>> from pcfgrs import evaluate
        >>> evaluate("(S (NP (N owls)) (V hoot))", "(S (N owls) (V hoot))").by_label()[0]
        LabelScore(label='NP', gold=1, predicted=0, precision=0.0, recall=0.0, f1=0.0)
        """
        totals = [[0] * 4 for _ in self._labels]
        for at, *counts in struct.iter_unpack("<5I", b"".join(self._label_counts)):
            totals[at] = list(map(add, totals[at], counts))
        rows = []
        for label, (gold, found, predicted, right) in zip(self._labels, totals, strict=True):
            precision, recall = percent(right, predicted), percent(found, gold)
            f1 = 2 * precision * recall / (precision + recall) if found and right else 0.0
            rows.append(LabelScore(label, gold, predicted, precision, recall, f1))
        rows = [row for row in rows if row.gold or row.predicted]
        return sorted(rows, key=lambda row: (-row.gold, row.label))

    def to_pandas(self) -> pd.DataFrame:
        """One row for each sentence."""
        import pandas as pd

        frame = pd.DataFrame(list(self.sentences), columns=list(SentenceScore._fields))
        for measure in ("precision", "recall", "f1", "exact"):
            frame[measure] = [getattr(sentence, measure) for sentence in self.sentences]
        return frame

    def _with(self, *statuses: str) -> list[SentenceScore]:
        return [sentence for sentence in self.sentences if sentence.status in statuses]

    def _total(self, count: str) -> int:
        return sum(getattr(sentence, count) for sentence in self.sentences)

    def _summary(self) -> list[tuple[str, str]]:
        # The rows of the summary, spelt exactly as in EVALB, since scripts search for them.
        counts = {
            "Number of sentence": len(self.sentences),
            "Number of Error sentence": self.errors,
            "Number of Skip  sentence": self.skipped,
            "Number of Valid sentence": len(self._with("valid")),
            **({} if self.as_evalb else {"Number of Failed parse": self.failed}),
        }
        measures = {
            "Bracketing Recall": self.recall,
            "Bracketing Precision": self.precision,
            "Bracketing FMeasure": self.f1,
            "Complete match": self.exact_match,
            "Average crossing": self.average_crossing,
            "No crossing": self.no_crossing,
            "2 or less crossing": self.two_or_less_crossing,
            "Tagging accuracy": self.tagging_accuracy,
            **({} if self.as_evalb else {"Mean sentence F1": self.mean_sentence_f1}),
        }
        return [
            *((name, str(count)) for name, count in counts.items()),
            *((name, f"{value:.2f}") for name, value in measures.items()),
        ]

    def __str__(self) -> str:
        return "\n".join(f"{name:<25} = {value:>6}" for name, value in self._summary())

    def __repr__(self) -> str:
        count = len(self.sentences)
        return (
            f"<Scores of {count:,} sentence{'' if count == 1 else 's'}: "
            f"precision {self.precision:.2f}, recall {self.recall:.2f}, f1 {self.f1:.2f}, "
            f"exact match {self.exact_match:.2f}>"
        )

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{escape(name)}<td>{value}" for name, value in self._summary())
        return f"<table>{''.join(rows)}</table>"


def percent(part: int, whole: int) -> float:
    """A part as a percentage of a whole, or 0 if the whole is."""
    return 100 * part / whole if whole else 0.0


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else 0.0
