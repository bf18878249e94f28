"""The statistics of keyness. All come from sums over documents, so no document need be kept."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pcfgrs._base.optional import optional_module
from pcfgrs.dop._documents import DocumentCounts

Columns = dict[str, NDArray[Any]]
"""Arrays whose last axis has a value for each fragment. Some have a row for each group."""


class Sums:
    """Sums over each group's documents. The arrays with two axes are by group and by fragment."""

    def __init__(
        self,
        parts: Iterable[DocumentCounts],
        group_of_source: Sequence[int],
        shape: tuple[int, int],
        by_document: bool,
    ) -> None:
        self.documents, self.words, self.inverse_words = np.zeros((3, shape[0]))
        self.counts, self.files = np.zeros((2, *shape), np.int64)
        # Of each document's rate per word, and of its square.
        self.rates, self.squares = np.zeros((2, shape[0], shape[1] * by_document))
        for part in parts:
            keys: list[Any] = part.keys
            groups = np.array([group_of_source[source] for source, _ in keys], np.int64)
            words = np.array(part.words, float)
            inverse_words = np.divide(1, words, out=np.zeros_like(words), where=words > 0)
            np.add.at(self.documents, groups, words > 0)
            np.add.at(self.words, groups, words)
            np.add.at(self.inverse_words, groups, inverse_words)
            cells = part.for_each_count(groups) * shape[1] + part.columns
            np.add.at(self.counts.reshape(-1), cells, part.counts.astype(np.int64))
            np.add.at(self.files.reshape(-1), cells, 1)
            if by_document:
                rates = part.counts * part.for_each_count(inverse_words)
                np.add.at(self.rates.reshape(-1), cells, rates)
                np.add.at(self.squares.reshape(-1), cells, rates**2)

    def groups(self) -> NDArray[np.int64]:
        """For each fragment, the first of the groups that have it most often for each word."""
        found: NDArray[np.int64] = (self.counts / self.words[:, None]).argmax(axis=0)
        return found

    def log_likelihood(self) -> NDArray[np.float64]:
        """G² of each fragment's counts, against counts in proportion to the groups' words."""
        expected = self.counts.sum(axis=0) * self.words[:, None] / self.words.sum()
        ratios = np.divide(
            self.counts, expected, out=np.ones(expected.shape), where=self.counts > 0
        )
        # Equal rates may round to just below 0.
        g2: NDArray[np.float64] = np.maximum(2 * (self.counts * np.log(ratios)).sum(axis=0), 0)
        return g2

    def welch(self, groups: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Welch's t between the rates of the documents in each fragment's group and of all other
        documents, and its p-value.
        """
        shape, fragments = self.counts.shape, np.arange(len(groups))
        overall_rate = self.counts.sum(axis=0) / self.words.sum()
        sums = (self.documents[:, None], self.inverse_words[:, None], self.rates, self.squares)
        inside = [np.broadcast_to(each, shape)[groups, fragments] for each in sums]
        outside = [each.sum(axis=0) - own for each, own in zip(sums, inside, strict=True)]
        means, errors, freedoms = [], [], []
        for documents, inverse_words, rates, squares in (inside, outside):
            means.append(rates / documents)
            variance = (squares - documents * means[-1] ** 2) / (documents - 1)
            # A few small counts may agree by accident. Rates cannot really vary less than they
            # would if occurrences fell at random.
            by_chance = overall_rate * inverse_words / documents
            errors.append(np.maximum(variance, by_chance) / documents)
            freedoms.append(documents - 1)
        t = (means[0] - means[1]) / np.sqrt(errors[0] + errors[1])
        freedom = sum(errors) ** 2 / (errors[0] ** 2 / freedoms[0] + errors[1] ** 2 / freedoms[1])
        # The group was chosen as the highest of several. With two, this is the two-sided test.
        tail = optional_module("scipy.special", "a test over documents").stdtr(freedom, -t)
        return t, np.minimum(shape[0] * tail, 1)


def log_ratio(
    counts: NDArray[Any], words: NDArray[Any], groups: NDArray[Any]
) -> NDArray[np.float64]:
    """The binary log of each fragment's rate in one of ``groups`` over its rate in all others."""
    own = counts[groups, np.arange(len(groups))]
    counts = np.stack([own, counts.sum(axis=0) - own])
    words = np.stack([words[groups], words.sum() - words[groups]])
    # In a small group, half an occurrence could be a higher rate than that of the other side.
    in_place_of_zero = 0.5 * np.clip((counts / words)[::-1] * words, np.finfo(float).tiny, 1)
    log_rates = np.log2(np.where(counts > 0, counts, in_place_of_zero) / words)
    ratios: NDArray[np.float64] = log_rates[0] - log_rates[1]
    return ratios


def q_values(
    wanted: NDArray[np.float64], tested: list[tuple[NDArray[Any], NDArray[Any]]]
) -> NDArray[np.float64]:
    """The adjusted p-values of Benjamini and Hochberg (1995), for some of all that were ``tested``.

    Those come in parts, each as its distinct p-values and how often each occurs.
    """
    if not len(wanted):
        return wanted
    values, times = (np.concatenate(column) for column in zip(*tested, strict=True))
    order = values.argsort()
    values, ranks = values[order], times[order].cumsum()
    adjusted = np.minimum.accumulate((values * ranks[-1] / ranks)[::-1])[::-1]
    found: NDArray[np.float64] = adjusted[values.searchsorted(wanted)]
    return found
