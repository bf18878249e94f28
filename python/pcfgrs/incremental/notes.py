"""What a person should be told about a table of measures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pcfgrs.errors import InputError

QUOTED_WORDS = 6
"""A note names a sentence by this many of its first words."""


@dataclass
class Notes:
    """What came up while texts were measured. ``pcfgrs surprisal`` prints all of it.

    >>> from pcfgrs import Grammar, IncrementalParser
    >>> (part,) = IncrementalParser(Grammar.from_string("S -> 'owls'")).stream(["owls", "bats"])
    >>> part.notes.tokens, part.notes.unknown
    (2, Counter({'bats': 1}))
    """

    guesses: list[InputError] = field(default_factory=list)
    """What was decided for the user, each with the option that decides otherwise."""
    doubts: list[InputError] = field(default_factory=list)
    """What may be wrong with the input, though it was measured."""
    transcript: InputError | None = None
    """That the text is a transcript, if it plainly is one and the grammar is for written text."""
    tokens: int = 0
    """The number of tokens that were read."""
    unknown: Counter[str] = field(default_factory=Counter)
    """The tokens outside the lexicon."""
    too_long: list[str] = field(default_factory=list)
    """The first words of each sentence that is too long, also for memory, and so has only NaN."""
    without_tree: Counter[str] = field(default_factory=Counter)
    """The first words of each sentence that lacks the tree, or the heads, that a column needs."""
    prune: float = 0.0
    """The threshold at which the chart for the measures was pruned; 0 if they are exact."""
    tree_prune: float = 0.0
    """The threshold at which the search for trees was pruned; 0 if it was not, or none was made."""
    unproved_ratios: int = 0
    """The number of tokens at which the search for the two best analyses reached its limit."""

    def lacks_tree(self, words: Sequence[str]) -> None:
        """Take note of a sentence that lacks the tree, or the heads, that a column needs."""
        self.without_tree[" ".join(words[:QUOTED_WORDS])] += 1

    def about_ratios(self) -> str | None:
        """The message for ratios that may be between other analyses than the best two."""
        if not self.unproved_ratios:
            return None
        return (
            "the ratio is that of the best two analyses among those that were weighed; at "
            f"{self.unproved_ratios:,} of {self.tokens:,} tokens, no proof rules out a better one"
        )

    def about_unknown_words(self) -> str | None:
        """The message for a grammar that does not fit the text."""
        if 2 * self.unknown.total() <= self.tokens:
            return None
        return "most words are unknown to this grammar, so these numbers say little"

    def about_trees(self) -> str | None:
        """The message for sentences without a tree, if there are any."""
        if not self.without_tree:
            return None
        return (
            f"{self.without_tree.total():,} sentence(s) have no tree, or no heads in it, and so no "
            "values in the columns that need them; the first begins "
            f"{next(iter(self.without_tree))!r}"
        )
