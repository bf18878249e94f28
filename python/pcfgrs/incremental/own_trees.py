"""The columns that come from a tree, for trees that the user has, and their alignment with text."""

from __future__ import annotations

import warnings
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath
from pcfgrs.errors import InputError, PcfgrsWarning
from pcfgrs.incremental.columns import COLUMNS, FromTree, as_array, tree_values
from pcfgrs.incremental.combining import Columns, Sentence
from pcfgrs.incremental.links import obstacles
from pcfgrs.incremental.notes import Notes
from pcfgrs.incremental.options import Options
from pcfgrs.incremental.tree_columns import BestTree
from pcfgrs.parser.books import UNPARSED
from pcfgrs.text.boundaries import looks_finished
from pcfgrs.text.characters import BRACKET_NAME, is_punctuation
from pcfgrs.text.writing import Writing
from pcfgrs.tree.tree import Tree
from pcfgrs.tree.walking import HeadRules
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    import pandas as pd

Trees = Iterable[Tree | str] | Tree

# This many trees, spread over the treebank, show what labels and tags it has.
_SAMPLE = 200
_QUOTED_TOKENS = 4


def tree_measures(
    trees: Trees,
    add: str | Iterable[str] = "all",
    *,
    punctuation: bool = True,
    heads: HeadRules | StrPath | None = None,
) -> pd.DataFrame:
    """A table of the measures that come from a tree, with a row for each token of your own trees.

    It needs no grammar. The columns ``sentence`` (the tree's number, from 0), ``position`` (from 1)
    and ``word`` come first. To put such measures beside the words of a study, give ``trees=`` to
    `IncrementalParser.annotate`.

    Args:
        trees: A treebank or some trees. Empty elements get no rows, but traces show the gaps.
        add: The names of the columns; by default all that these trees allow.
        punctuation: False counts nodes as if the trees had no punctuation.
        heads: Head rules or their file, for labels other than Penn's.

    >>> tree = "(S (NP (DT The) (NN owl)) (ADVP (RB often)) (VP (VBZ hoots)))"
    >>> tree_measures([tree], "dependency_length").dependency_length.tolist()
    [0, 1, 0, 3]
    """
    import pandas as pd

    options, notes = Options(add=add, punctuation=punctuation), Notes()
    for column in map(COLUMNS.__getitem__, options.named):
        if not isinstance(column.source, FromTree):
            raise InputError(f"{column.name} does not come from a tree; IncrementalParser gives it")
    own = OwnTrees(trees, options, head_rules(heads), notes)
    if message := notes.about_trees():
        warnings.warn(message, PcfgrsWarning, stacklevel=2)
    table = own.places | own.columns
    return pd.DataFrame({name: as_array(name, values) for name, values in table.items()})


def head_rules(heads: HeadRules | StrPath | None) -> HeadRules | None:
    """The rules that an option ``heads=`` gives."""
    return heads if heads is None or isinstance(heads, HeadRules) else HeadRules(heads)


class OwnTrees:
    """The measures of all the tokens of some trees, one tree after the other.

    It takes out of ``options`` the columns that the trees do not allow.

    Attributes:
        trees: The trees that have words, by their numbers, without empty elements and metadata.
        places: The columns ``sentence``, ``position`` and ``word``.
        columns: The columns of measures.
    """

    def __init__(
        self, trees: Trees, options: Options, rules: HeadRules | None, notes: Notes
    ) -> None:
        self.trees: dict[int, Tree] = {}
        traced: dict[int, Tree] = {}
        for number, tree in enumerate(Treebank(trees)):
            # A function tag may mark a head, so those stay. A tree without words is cleaned away.
            bank = Treebank([tree]).clean(traces=False, functions=False, indices=False, root=None)
            for clean in bank.clean(functions=False, root=None):
                self.trees[number], traced[number] = clean, bank[0]
        if not self.trees:
            raise InputError("there are no trees with words")
        if not options.needs_trees:
            options.add_tree_columns()
        if options.needs_heads:
            parsed = [tree for tree in self.trees.values() if tree.label != UNPARSED]
            options.leave_out(obstacles(parsed[:: len(parsed) // _SAMPLE + 1], rules))
        wanted = [one for one in options.columns if isinstance(one.source, FromTree)]
        self.places: Columns = {"sentence": [], "position": [], "word": []}
        self.columns: Columns = {one.name: [] for one in wanted}
        for number, clean in self.trees.items():
            tokens = clean.leaves()
            counted = [options.punctuation or not is_punctuation(token) for token in tokens]
            is_parsed = clean.label != UNPARSED
            best = BestTree(clean, counted, rules, traced[number]) if is_parsed else None
            values, is_whole = tree_values(wanted, best, tokens)
            if not is_whole:
                notes.lacks_tree(tokens)
            self.places["sentence"] += [number] * len(tokens)
            self.places["position"] += range(1, len(tokens) + 1)
            self.places["word"] += tokens
            for name, column in self.columns.items():
                column += values[name]


class Alignment:
    """Hands the measures of the trees' tokens to the tokens of a text, a sentence at a time.

    The two need only spell the same letters and digits. They may differ in case and punctuation,
    and in where tokens and sentences end. A tree's token goes to the token that has its first
    letter, and its punctuation to the punctuation at the same place, or else to the token before.
    """

    def __init__(self, own: OwnTrees, writing: Writing) -> None:
        self._own, self._writing = own, writing
        self._spelling = _core.heard_key if writing.is_speech else _spelling
        self._keys = list(map(self._spelling, own.places["word"]))
        self._letters = "".join(self._keys)
        self._starts = [0, *accumulate(map(len, self._keys))]
        # For each of the trees' tokens, whether no letter of its tree comes before it.
        self._opens = [
            self._starts[at] == self._starts[at - position + 1]
            for at, position in enumerate(own.places["position"])
        ] + [True]
        # The numbers of letters after which the trees have punctuation, or one of them ends.
        self._breaks = {
            start
            for start, opens, key in zip(self._starts, self._opens, [*self._keys, ""], strict=True)
            if opens or not key
        }
        # The numbers of the trees' tokens and of their letters that have been handed out.
        self._token = self._letter = 0
        self._earlier: dict[tuple[str, ...], Columns] = {}

    def columns(self, words: Sequence[str], tokens: Sequence[Sequence[str]]) -> Columns:
        """The measures of the next sentence's tokens, of which each word has a list.

        A sentence that recurs, as for each participant, needs its tree only once.
        """
        keys, sentence = self._matching_keys(words, tokens), tuple(words)
        letter = self._letter + sum(map(len, chain.from_iterable(keys)))
        # A sentence that recurs may happen to spell the first words of the next tree.
        is_repeat = (
            sentence in self._earlier
            and letter not in self._breaks
            and looks_finished(" ".join(words))
        )
        if len(keys) == len(words) and not is_repeat:
            start = self._token
            self._earlier[sentence] = self._combined(start, self._advance(keys))
        elif sentence not in self._earlier:
            raise self._about_token(letter, f"the text has {_quoted(words, len(keys))}")
        return self._earlier[sentence]

    def finish(self) -> None:
        """Refuse trees that go on after the text has ended."""
        if self._letter < len(self._letters):
            raise self._about_token(self._letter, "the text has ended")

    def _matching_keys(
        self, words: Sequence[str], tokens: Sequence[Sequence[str]]
    ) -> list[list[str]]:
        """For each word up to the first mismatch, the letters that each of its tokens takes."""
        found, letter = [], self._letter
        for word, own in zip(words, tokens, strict=True):
            keys = list(map(self._spelling, own))
            if not self._letters.startswith("".join(keys), letter):
                # Only one of the two may have cut a fused word, such as French `du`, in two.
                parts = self._writing.tokens_of_fused(self._spelling(word))
                others = filter(None, map(self._spelling, (word, "".join(parts))))
                whole = next((one for one in others if self._letters.startswith(one, letter)), None)
                if whole is None:
                    break
                first = next(at for at, key in enumerate(keys) if key)
                keys = [whole * (at == first) for at in range(len(keys))]
            found.append(keys)
            letter += sum(map(len, keys))
        return found

    def _advance(self, words: list[list[str]]) -> list[int]:
        """Hand out the trees' tokens. The result has the end of each token's share of them."""
        stops: list[int] = []
        for keys in words:
            for at, key in enumerate(keys):
                if key:
                    self._close(stops)
                    self._letter += len(key)
                    while self._starts[self._token] < self._letter:
                        self._token += 1
                elif self._is_at_punctuation() and not (
                    any(keys[:at]) and self._opens[self._token]
                ):
                    self._token += 1
                stops.append(self._token)
        self._close(stops)
        return stops

    def _close(self, stops: list[int]) -> None:
        """Give the last token any punctuation that follows in its tree and that the text lacks."""
        while stops and self._is_at_punctuation() and not self._opens[self._token]:
            stops[-1] = self._token = self._token + 1

    def _is_at_punctuation(self) -> bool:
        """Whether the trees' next token is punctuation that comes before any further letter."""
        at = self._token
        return at < len(self._keys) and self._starts[at + 1] == self._letter

    def _combined(self, start: int, stops: list[int]) -> Columns:
        """The measures of tokens that have these shares, combined as those of a word's tokens."""
        # A token without a share has the state of the one before, so that one is read too.
        before = max(start - 1, 0)
        shared = slice(before, max(self._token, before + 1))
        columns = {name: values[shared] for name, values in self._own.columns.items()}
        sizes = [stop - first for first, stop in pairwise([before, start, *stops])]
        punctuation = [not key for key in self._keys[shared]]
        sentence = Sentence(columns, dict.fromkeys(columns, 0), sizes, punctuation, True)
        return {name: COLUMNS[name].combining.words(name, sentence)[1:] for name in columns}

    def _about_token(self, letter: int, problem: str) -> InputError:
        """An error that also shows the trees' token with this letter, and its file and line."""
        if letter == len(self._letters):
            return InputError(f"{problem} after the last of the {len(self._own.trees):,} trees")
        at = bisect_right(self._starts, letter) - 1
        number, position = (self._own.places[name][at] for name in ("sentence", "position"))
        tree = self._own.trees[number]
        shown = _quoted(tree.leaves(), position - 1)
        problem = f"{problem} where tree {number + 1:,} has {shown}, at its token {position}"
        return InputError(problem, tree.file, tree.line if tree.file else None)


def _spelling(token: str) -> str:
    """What a token of a text and one of a tree must agree in."""
    plain = _core.folded(BRACKET_NAME.sub("", token)).casefold()
    return "".join(one for one in plain if not (one.isspace() or is_punctuation(one)))


def _quoted(words: Sequence[str], at: int) -> str:
    """A word in brackets, among its neighbours."""
    before, after = words[max(at - _QUOTED_TOKENS, 0) : at], words[at + 1 :][:_QUOTED_TOKENS]
    return repr(" ".join([*before, f"[{words[at]}]", *after]))
