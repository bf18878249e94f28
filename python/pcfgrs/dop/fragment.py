"""Fragments as trees, and files of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, cast

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, display_name, read_text, suffix_of
from pcfgrs.errors import InputError, TreeError
from pcfgrs.formats.parquet import PARQUET, read_column
from pcfgrs.formats.tables import find_delimiter, split_cells
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.treebank import Treebank, as_tree

# A whole fragment as one cell of a row, perhaps quoted, among cells that hold no bracket.
_ROW = re.compile(r'(?:[^()]*[\t,;])?[ \d/]*("?)(\(.*\))\1(?: *[\t,;][^()]*| +[\d\[][^()]*| *)')


class Fragment(Tree):
    """A tree whose childless nodes are substitution sites. ``a @ b`` is ``a.substitute(b)``.

    >>> clause = Fragment.from_string("(S (NP ) (VP (V eat) (NP )))")
    >>> print(clause @ "(NP owls)" @ "(NP mice)")
    (S (NP owls) (VP (V eat) (NP mice)))
    """

    __slots__ = ()

    @classmethod
    def _wrap(cls, core: _core.Tree) -> Fragment:
        return cast(Fragment, super()._wrap(core))

    @classmethod
    def from_string(cls, text: str) -> Fragment:
        """Read one fragment. A site is written ``(NP )`` or ``(NP)``.

        >>> Fragment.from_string("(NP (D the) (N))")
        Fragment.from_string('(NP (D the) (N ))')
        """
        return cast(Fragment, super().from_string(text))

    def sites(self) -> list[str]:
        """The labels of the substitution sites, left to right.

        >>> Fragment.from_string("(S (NP ) (VP (V eat) (PP )))").sites()
        ['NP', 'PP']
        """
        nodes = self._core.preorder()
        return [nodes[at][0] for at in _sites(nodes)]

    def depth(self) -> int:
        """The levels of rules: a single rule has depth 1, whether it ends in words or sites.

        >>> Fragment.from_string("(S (NP ) (VP ))").depth()
        1
        """
        levels: list[int] = []
        for _, parent, _ in self._core.preorder():
            levels.append(0 if parent is None else levels[parent] + 1)
        return max(levels)

    def substitute(self, other: Tree | str, site: int = 0) -> Fragment:
        """Put ``other`` in a site with its root label: the leftmost, or the one numbered ``site``.

        >>> print(Fragment.from_string("(S (NP ) (VP ))").substitute("(VP hoot)", site=1))
        (S (NP ) (VP hoot))
        """
        other, nodes = as_tree(other), self._core.preorder()
        sites = _sites(nodes)
        if not isinstance(site, int) or not -len(sites) <= site < len(sites):
            raise TreeError(f"there is no site number {site!r} among this fragment's {len(sites)}")
        label, parent, _ = nodes[at := sites[site]]
        if label != other.label:
            raise TreeError(f"the site is {label}, but the root of what goes in is {other.label}")
        # The child numbers that lead to the site, from the site upwards.
        places = []
        while parent is not None:
            places.append(sum(node[1] == parent for node in nodes[parent:at]))
            at, parent = parent, nodes[parent][1]
        path, node = [], self._core
        for place in reversed(places):
            path.append((node.label, children := node.children(), place))
            node = cast(_core.Tree, children[place])
        node = other._core
        for label, children, place in reversed(path):
            children[place] = node
            node = _core.Tree(label, children)
        return self._wrap(node)

    def __matmul__(self, other: Tree | str) -> Fragment:
        return self.substitute(other)

    def __repr__(self) -> str:
        return f"Fragment.from_string({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _as_fragment, (Tree._wrap(self._core),)


def _as_fragment(tree: Tree) -> Fragment:
    return Fragment._wrap(tree._core)


def _sites(nodes: list[tuple[str, int | None, bool]]) -> list[int]:
    """The positions, among nodes in preorder, of the labelled ones that have no children."""
    parents = {parent for _, parent, _ in nodes}
    return [at for at, (_, _, is_word) in enumerate(nodes) if not is_word and at not in parents]


def read_fragments(path: StrPath, *, encoding: str | None = None) -> Treebank:
    """The fragments in a file, as trees. A header and other columns, as in a table, are ignored.

    A ``.parquet`` file has them in its column ``fragment``.

    >>> from pathlib import Path
    >>> _ = Path("wanted.tsv").write_text("(NP (D the) (N ))\\t12\\n(N owls)\\n")
    >>> [str(fragment) for fragment in read_fragments("wanted.tsv")]
    ['(NP (D the) (N ))', '(N owls)']
    """
    if suffix_of(path) == PARQUET:
        lines: Iterable[str] = (str(cell or "") for cell in read_column(path, "fragment"))
    else:
        lines = _fragment_cells(read_text(path, encoding))
    # The reader's third option is off, so that (,) is a site. In a treebank it would be a comma.
    reader = _core.TreeReader(False, False, False)
    reader.begin(display_name(path))
    reader.feed("\n".join(lines).encode(), 1)
    reader.end()
    trees = Treebank._wrap(reader.finish()[0])
    if not trees:
        raise InputError("no fragments", display_name(path))
    return trees


def _fragment_cells(text: str) -> Iterator[str]:
    """The fragment on each line of ``text``, without other cells, so that line numbers stay right.

    A line that is no row of a table, such as one of a fragment on several lines, stays as it is.
    """
    lines = text.split("\n")
    delimiter = find_delimiter(lines[:1]) or "\t"
    header = [] if "(" in lines[0] else split_cells(lines[0], delimiter, 1)
    if header[:1] == ["fragment"] and "example" in header:
        # In a table of keyness, the sentences may hold brackets too.
        lines = ["".join(split_cells(line, delimiter, n)[:1]) for n, line in enumerate(lines, 1)]
    unclosed, in_header = 0, True
    for line in lines:
        in_header &= "(" not in line
        surplus = line.count("(") - line.count(")")
        if in_header or not line.strip("\t,; "):
            yield ""
        elif not unclosed and not surplus and (row := _ROW.fullmatch(line)):
            yield row[2].replace('""', '"') if row[1] else row[2]
        else:
            yield line
        unclosed += surplus
