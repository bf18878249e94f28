"""Searching a treebank with a Tregex pattern, and what such a search finds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast, overload

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath
from pcfgrs._base.lazy import lazy_property
from pcfgrs._base.memory import require_memory
from pcfgrs._base.running import chunks, progress_bar, thread_count, whole_number
from pcfgrs._base.strings import valid_unicode, width
from pcfgrs.errors import InputError
from pcfgrs.tree.tree import Tree
from pcfgrs.tree.walking import HeadRules

if TYPE_CHECKING:
    import pandas as pd

Row = TypeVar("Row", bound=tuple[Any, ...])
Path = tuple[int, ...]

CONTEXT = 5

_ROWS_AT_ONCE = 1024
_ROWS_SHOWN = 10
_BYTES_A_CELL = 64


class ConcordanceLine(NamedTuple):
    """The words of a match, between those before and after it in its sentence.

    >>> ConcordanceLine(0, "the", "owl", "hoots").words
    'owl'
    """

    tree: int
    left: str
    words: str
    right: str


@dataclass(frozen=True)
class Search:
    """A pattern with its treebank and options. The search runs once, and again after unpickling."""

    bank: _core.Treebank
    pattern: str
    all_bindings: bool
    heads: HeadRules | None
    threads: int | None

    @lazy_property
    def result(self) -> tuple[tuple[str, ...], _core.Matches]:
        """The pattern's names, and the matches."""
        pattern, heads = _core.Pattern(self.pattern), self.heads._core if self.heads else None
        with progress_bar(len(self.bank), "trees", "searching") as bar:
            found = pattern.search(self.bank, heads, self.all_bindings, self.threads, bar)
        return tuple(pattern.names), found

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "result"}


def search(
    bank: _core.Treebank,
    pattern: str,
    threads: int | None,
    all_bindings: bool,
    heads: HeadRules | StrPath | None,
) -> Matches:
    """The work of ``Treebank.search``."""
    rules = heads if heads is None or isinstance(heads, HeadRules) else HeadRules(heads)
    check_pattern(pattern)
    running = Search(bank, pattern, bool(all_bindings), rules, thread_count(threads))
    return Matches(running, range(len(running.result[1])))


def check_pattern(pattern: str) -> list[str]:
    """The names in a pattern; for a bad one, an error that points at the place.

    >>> check_pattern("VP < /^V/=verb < NP=object")
    ['verb', 'object']
    """
    if not isinstance(pattern, str):
        raise InputError(f"a pattern is a string, not {pattern!r:.60}")
    return _core.Pattern(valid_unicode(pattern)).names


class Match:
    """A node that fits a pattern. ``match[name]`` is a named node, or None if that was optional.

    >>> from pcfgrs import Treebank
    >>> match = Treebank(["(S (N owls) (VP (V eat) (N mice)))"]).search("VP < N=food")[0]
    >>> match.tree, match.span, str(match["food"]), match.parent.label
    (0, (1, 3), '(N mice)', 'S')
    """

    def __init__(self, search: Search, row: int) -> None:
        self._search, self._row = search, row
        self._names, self._core = search.result

    @property
    def tree(self) -> int:
        """The number of its tree in the treebank, from 0."""
        return self._core.places([self._row])[0][0]

    @lazy_property
    def root(self) -> Tree:
        """That whole tree, which also knows its ``file`` and ``line``."""
        return Tree._wrap(self._search.bank.tree(self.tree))

    @property
    def path(self) -> Path:
        """The child numbers that lead from the root to the node: ``root[path]`` is the node."""
        return cast(Path, self._paths[0])

    @property
    def node(self) -> Tree | str:
        """The subtree, or the word, that matches."""
        return cast(Tree | str, self.root[self.path])

    @property
    def parent(self) -> Tree | None:
        """The subtree right above the node; None for a root."""
        return cast(Tree, self.root[self.path[:-1]]) if self.path else None

    @property
    def span(self) -> tuple[int, int]:
        """The position of the node's first word, and that after its last."""
        summary = self._core.summaries([self._row])[0][0]
        assert summary
        return summary[1:3]

    @property
    def marks(self) -> list[Path]:
        """The paths of the node and of the named nodes, as a picture's ``mark=`` takes them."""
        return [path for path in self._paths if path is not None]

    @lazy_property
    def _paths(self) -> list[Path | None]:
        return [None if path is None else tuple(path) for path in self._core.paths(self._row)]

    def __getitem__(self, name: str) -> Tree | str | None:
        if name not in self._names:
            raise KeyError(f"the pattern names no node {name!r}")
        path = self._paths[1 + self._names.index(name)]
        return None if path is None else self.root[path]

    def draw(self) -> None:
        """Print the whole tree as text art, with the node and the named nodes marked."""
        self.root.draw(mark=self.marks)

    def _repr_svg_(self) -> str:
        return self.root.to_svg(mark=self.marks)

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Match) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[object, ...]:
        return self.tree, self.root, self._names, *self._paths

    def __reduce__(self) -> tuple[Any, ...]:
        return Match, (self._search, self._row)

    def __repr__(self) -> str:
        return f"<Match in tree {self.tree}: {self.node}>"


class Matches(Sequence[Match]):
    """What ``Treebank.search`` finds, in the order of the trees. It prints as a concordance.

    >>> from pcfgrs import Treebank
    >>> Treebank(["(S (N owls) (VP (V eat) (N mice)))"]).search("N")
    <2 matches>
    0           [owls] eat mice
    0  owls eat [mice]
    """

    def __init__(self, search: Search, rows: range) -> None:
        self._search, self._rows = search, rows
        self._names, self._core = search.result

    @property
    def names(self) -> tuple[str, ...]:
        """The names that the pattern gives to nodes."""
        return self._names

    @property
    def columns(self) -> list[str]:
        """The header of ``rows``. A name that is taken gets an underscore."""
        columns = ["tree", "file", "line", "label", "start", "end", "words"]
        for name in self.names:
            for column in (f"{name}_label", f"{name}_start", f"{name}_end", name):
                while column in columns:
                    column += "_"
                columns.append(column)
        return columns

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """For each match its place, and the label, span and words of its node and each named one.

        >>> from pcfgrs import Treebank
        >>> next(Treebank(["(S (N owls) (V hoot))"]).search("S < V=verb").rows())
        (0, None, None, 'S', 0, 2, 'owls hoot', 'V', 1, 2, 'hoot')
        """
        for rows in chunks(self._rows, _ROWS_AT_ONCE):
            for place, nodes in zip(
                self._core.places(rows), self._core.summaries(rows), strict=True
            ):
                yield (*place, *(cell for node in nodes for cell in node or [None] * 4))

    def to_pandas(self) -> pd.DataFrame:
        """The ``rows`` as a data frame.

        >>> from pcfgrs import Treebank
        >>> found = Treebank(["(S (N owls) (V hoot))"]).search("S < V=verb")
        >>> found.to_pandas()[["words", "verb", "verb_start"]]
               words  verb  verb_start
        0  owls hoot  hoot           1
        """
        import pandas as pd

        return pd.DataFrame(_within_memory(self.rows()), columns=self.columns)

    def concordance(self, context: int = CONTEXT) -> list[ConcordanceLine]:
        """Each match's words, with up to ``context`` words on each side.

        >>> from pcfgrs import Treebank
        >>> Treebank(["(S (D the) (N owl) (V hoots))"]).search("V").concordance(1)
        [ConcordanceLine(tree=0, left='owl', words='hoots', right='')]
        """
        context = whole_number("context", context)
        lines = (
            ConcordanceLine(place[0], *line)
            for rows in chunks(self._rows, _ROWS_AT_ONCE)
            for place, line in zip(
                self._core.places(rows), self._core.concordance(rows, context), strict=True
            )
        )
        return _within_memory(lines)

    def counts_by_file(self) -> dict[str | None, int]:
        """The number of matches in each file of the treebank, those without any included.

        >>> from pcfgrs import Treebank
        >>> Treebank(["(NP (N barn) (N owl))"]).search("N").counts_by_file()
        {None: 2}
        """
        counts = {file: 0 for file, _ in self._search.bank.file_runs()}
        for _, file, _ in self._places():
            counts[file] += 1
        return counts

    def tree_numbers(self) -> list[int]:
        """The trees that have a match, each once; ``bank[numbers]`` is a treebank of them.

        >>> from pcfgrs import Treebank
        >>> Treebank(["(V hoot)", "(NP (N barn) (N owl))"]).search("N").tree_numbers()
        [1]
        """
        return list(dict.fromkeys(tree for tree, _, _ in self._places()))

    def _places(self) -> Iterator[tuple[int, str | None, int | None]]:
        for rows in chunks(self._rows, _ROWS_AT_ONCE):
            yield from self._core.places(rows)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice) -> Matches: ...
    def __getitem__(self, index: int | slice) -> Match | Matches:
        try:
            rows = self._rows[index]
        except IndexError:
            raise IndexError(f"no match number {index} among {len(self)}") from None
        return Matches(self._search, rows) if isinstance(rows, range) else Match(self._search, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Matches, (self._search, self._rows)

    def _title(self) -> str:
        shown = f", the first {_ROWS_SHOWN} shown" if len(self) > _ROWS_SHOWN else ""
        return f"{len(self):,} match{'' if len(self) == 1 else 'es'}{shown}"

    def __repr__(self) -> str:
        return "\n".join([f"<{self._title()}>", *lined_up(self[:_ROWS_SHOWN].concordance())])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><td>{tree}</td><td style="text-align: right">{escape(left)}</td>'
            f'<td style="text-align: left"><b>{escape(words)}</b> {escape(right)}</td></tr>'
            for tree, left, words, right in self[:_ROWS_SHOWN].concordance()
        )
        picture = f'<div style="overflow-x: auto">{self[0]._repr_svg_()}</div>' if self else ""
        return f"<p>{self._title()}</p><table>{rows}</table>{picture}"


def lined_up(lines: Sequence[ConcordanceLine]) -> list[str]:
    """A concordance as text, with the matches in brackets below each other.

    >>> lined_up([ConcordanceLine(7, "the", "owl", "hoots")])
    ['7  the [owl] hoots']
    """
    digits = max((len(str(line.tree)) for line in lines), default=0)
    room = max((width(line.left) for line in lines), default=0)
    return [
        f"{tree:{digits}}  {' ' * (room - width(left))}{left} [{words}] {right}".rstrip()
        for tree, left, words, right in lines
    ]


def _within_memory(rows: Iterable[Row]) -> list[Row]:
    kept: list[Row] = []
    size = 0
    for some in chunks(rows, _ROWS_AT_ONCE):
        kept += some
        size += sum(_BYTES_A_CELL + len(str(cell)) for row in some for cell in row)
        # The same amount again must still be free, for the remaining rows and for a DataFrame's
        # copy.
        require_memory(size, "a table of so many matches")
    return kept
