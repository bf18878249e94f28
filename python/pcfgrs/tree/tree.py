"""Phrase-structure trees."""

from __future__ import annotations

import builtins
import inspect
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pcfgrs._core as _core
import pcfgrs.tree.walking as walking
from pcfgrs._base.files import STANDARD_STREAM, StrPath, plain_newlines, write_bytes
from pcfgrs._base.running import whole_number
from pcfgrs._base.strings import valid_unicode
from pcfgrs.errors import TreeError
from pcfgrs.tree.drawing.latex import latex
from pcfgrs.tree.drawing.layout import Marks, as_path
from pcfgrs.tree.drawing.svg import svg
from pcfgrs.tree.drawing.text import text_art
from pcfgrs.tree.gaps import with_gaps
from pcfgrs.tree.walking import Dependency, HeadRules, Path, Production, Span

Renaming = Callable[[str], str] | Mapping[str, str]


def _added_to_its_base(cls: type) -> Any:
    """Give the core's class these methods and this name, and let it stand for ``cls``.

    The core makes an object for each node of a walk. Those of its own class cost it half as much
    as those of a subclass.
    """
    for name, value in [*vars(cls).items(), ("__name__", "Tree"), ("__qualname__", "Tree")]:
        if name not in ("__dict__", "__weakref__"):
            setattr(_core.Node, name, value)
    return _core.Node


@_added_to_its_base
class Tree(_core.Node):
    """An immutable tree: a label over subtrees and words. Trees compare and hash by content.

    >>> tree = Tree("S", [Tree("N", ["owls"]), Tree("V", ["hoot"])])
    >>> print(tree)
    (S (N owls) (V hoot))
    >>> tree == Tree.from_string("(S (N owls) (V hoot))")
    True

    A tree is indexed by a child's number or by a path of them, and its length is its children's.

    >>> len(tree), tree[1], tree[0, 0]
    (2, Tree.from_string('(V hoot)'), 'owls')

    Attributes:
        label (str): The label of the top node; empty for an unlabelled bracket.
        children (list[Tree | str]): The subtrees and words right under the top node.
    """

    # The constructor, `label`, `children`, indexing and iteration are in the core. Python cannot
    # find the constructor's parameters there, and `help` and notebooks show them.
    __signature__ = inspect.signature(lambda label, children=(): None)

    @classmethod
    def _wrap(cls, core: _core.Tree) -> Tree:
        return cls(core)  # type: ignore[arg-type]

    @classmethod
    def from_string(cls, text: str) -> Tree:
        """Read one bracketed tree or fragment.

        >>> Tree.from_string("(S (NP ) (V hoot))").leaves()
        ['hoot']
        """
        if not isinstance(text, str):
            raise TreeError(f"expected a tree in brackets, not {type(text).__name__}")
        return cls._wrap(_core.Tree.parse(plain_newlines(valid_unicode(text))))

    @classmethod
    def from_nltk(cls, tree: Any) -> Tree:
        """Convert an ``nltk.Tree``. A leaf that is a (word, tag) pair becomes ``(tag word)``.

        >>> import nltk
        >>> print(Tree.from_nltk(nltk.Tree("NP", [("owls", "N")])))
        (NP (N owls))
        """
        if not callable(getattr(tree, "label", None)):
            raise TreeError(f"expected an nltk.Tree, not {type(tree).__name__}")
        return cls._wrap(_core.Tree.convert(tree))._with_positions()

    @classmethod
    def from_stanza(cls, tree: Any) -> Tree:
        """Convert a sentence that Stanza has parsed, or its ``constituency``.

        >>> from types import SimpleNamespace as Node
        >>> print(Tree.from_stanza(Node(label="N", children=[Node(label="owls", children=())])))
        (N owls)
        """
        tree = getattr(tree, "constituency", tree)
        if not hasattr(tree, "label") or not getattr(tree, "children", None):
            raise TreeError("expected a tree of Stanza's; its pipeline needs 'constituency'")
        return cls._wrap(_core.Tree.convert(tree))

    def _with_positions(self) -> Tree:
        """The tree with crossing branches, if its words are ``2=word`` and out of order."""
        if not all("=" in word for word in self.leaves()):
            return self
        found = [re.match(r"\d{1,9}(?==.)", word, re.ASCII) for word in self.leaves()]
        positions = [int(number[0]) if number else -1 for number in found]
        in_order = list(range(len(found)))
        if positions == in_order or sorted(positions) != in_order:
            return self
        # When printed, each such word gets its present position in front, as in `0=2=word`.
        # Removing that leaves discbracket notation.
        return self._wrap(_core.Tree.parse(re.sub(r" \d+=", " ", str(self))))

    def to_nltk(self) -> Any:
        """The same tree as an ``nltk.Tree``. Where branches cross, its leaves are ``2=word``.

        >>> Tree.from_string("(N owls)").to_nltk()
        Tree('N', ['owls'])
        """
        import nltk

        nodes: list[Any] = []
        positions = iter(self._core.positions()) if self.is_crossing else None
        for text, parent, is_word in self._core.preorder():
            if not is_word:
                nodes.append(nltk.Tree(text, []))
            else:
                nodes.append(f"{next(positions)}={text}" if positions else text)
            if parent is not None:
                nodes[parent].append(nodes[-1])
        return nodes[0]

    @property
    def is_crossing(self) -> bool:
        """Whether branches cross, so that some node has a gap.

        >>> Tree.from_string("(S (VP 0=is 2=rich) 1=John)").is_crossing
        True
        """
        return self._core.is_crossing()

    @property
    def file(self) -> str | None:
        """The file that the tree was read from."""
        origin = self._core.origin
        return origin[0] if origin else None

    @property
    def line(self) -> int | None:
        """The line of its file on which the tree begins, counted from 1."""
        origin = self._core.origin
        return origin[1] if origin else None

    def leaves(self) -> list[str]:
        """The words, in the order of the sentence.

        >>> Tree.from_string("(S (N owls) (V hoot))").leaves()
        ['owls', 'hoot']
        """
        return self._core.leaves()

    def pos(self) -> list[tuple[str, str]]:
        """Each word with the label right above it.

        >>> Tree.from_string("(S (N owls) (V hoot))").pos()
        [('owls', 'N'), ('hoot', 'V')]
        """
        return self._core.pos()

    def depth(self) -> int:
        """The number of labelled nodes on the longest path down.

        >>> Tree.from_string("(S (N owls) (V hoot))").depth()
        2
        """
        return self._core.depth()

    def subtrees(self, filter: Callable[[Tree], object] | str | None = None) -> Iterator[Tree]:
        """This tree and all below it, parents first; or those that pass a test or have a label.

        >>> tree = Tree.from_string("(S (N owls) (V hoot))")
        >>> [node.label for node in tree.subtrees(lambda node: node.depth() == 1)]
        ['N', 'V']
        """
        if filter is None or isinstance(filter, str):
            return iter(self._subtrees(filter))
        return builtins.filter(filter, self._subtrees(None))

    def paths(self) -> Iterator[Path]:
        """The path to each of ``subtrees()``. That of its parent is ``path[:-1]``.

        >>> list(Tree.from_string("(S (NP (N owls)) (V hoot))").paths())
        [(), (0,), (0, 0), (1,)]
        """
        return walking.paths(self._core)

    def spans(self) -> list[Span]:
        """The words under each of ``subtrees()``. A node with gaps has a span for each stretch.

        >>> Tree.from_string("(S (N owls) hoot)").spans()
        [Span(label='S', start=0, end=2), Span(label='N', start=0, end=1)]
        """
        return walking.spans(self._core)

    def productions(self) -> list[Production]:
        """The rule at each of ``subtrees()``.

        >>> print(*Tree.from_string("(S (N owls) hoot)").productions(), sep="; ")
        S -> N 'hoot'; N -> 'owls'
        """
        return walking.productions(self._core)

    def relabel(self, replace: Renaming) -> Tree:
        """The tree with each label replaced, by a function or by a dict that may lack some.

        >>> print(Tree.from_string("(S (N owls) (V hoot))").relabel({"N": "NOUN"}))
        (S (NOUN owls) (V hoot))
        """
        return self._wrap(relabelled(_core.Treebank.gather([self._core]), replace).tree(0))

    def with_features(self) -> Tree:
        """The cleaned tree, with the labels that ``features="english"`` gives it in training.

        >>> Tree.from_string("(S (NP (NNS owls)) (VP (VBP hoot)))").with_features()[0].label
        'NP[...number=pl...]'
        """
        bank = _core.with_features(_core.Treebank.gather([self._core]))
        if not len(bank):
            raise TreeError("this tree has no words")
        return Tree._wrap(bank.tree(0))

    def head(self, rules: HeadRules | StrPath | None = None) -> str | None:
        """The head word, by Collins's rules for Penn labels or by those of a file.

        It is None if the heads lead to a childless node. Without ``rules``, a tree with other
        labels is a TreeError.

        >>> Tree.from_string("(S (NP (DT the) (NN owl)) (VP (VBZ hoots)))").head()
        'hoots'
        """
        heads, at = walking.head_children(self._core, rules), 0
        while (child := heads[at]) is not None:
            at = child
        found = self._core.entry(at)
        return found if isinstance(found, str) else None

    def head_child(self, rules: HeadRules | StrPath | None = None) -> Tree | str | None:
        """The child that holds the head word; None if there are no children.

        >>> print(Tree.from_string("(NP (DT the) (NN owl))").head_child())
        (NN owl)
        """
        at = walking.head_children(self._core, rules)[0]
        return None if at is None else _child(self._core.entry(at))

    def dependencies(
        self, rules: HeadRules | StrPath | None = None, *, gaps: bool = False
    ) -> list[Dependency]:
        """Each word with the word that it depends on, by the rules of ``head``.

        A dependency tree needs no rules, and each of its words has a ``relation``.

        With ``gaps``, a filler has a further entry for each of its gaps. Its ``head`` is the verb
        or preposition that lacks it, and its ``phrase`` is ``gap:subject``, ``gap:object``, or
        ``gap:other`` for a filler such as *where* or *to whom*.

        >>> Tree.from_string("(S (NP (NNS owls)) (VP (VBP hoot)))").dependencies()[0]
        Dependency(number=1, word='owls', tag='NNS', head=2, phrase='NP')
        >>> question = "(SBARQ (WHNP (WP Who)) (SQ (VBD did) (NP (PRP it)) (VP (VB see))))"
        >>> Tree.from_string(question).dependencies(gaps=True)[1]
        Dependency(number=1, word='Who', tag='WP', head=4, phrase='gap:object')
        """
        words = walking.dependencies(self._core, rules)
        return with_gaps(self._core, words) if gaps else words

    def draw(self, *, mark: Marks = None) -> None:
        """Print the tree as text art; as an outline if it is too wide for the terminal.

        In every picture, ``mark`` is the path of a node to make stand out, or a list of paths.

        >>> Tree.from_string("(S (NP ) (V hoot))").draw()
          S
        ┌─┴──┐
        NP   V
             │
            hoot
        """
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        text = self.to_text(columns, mark=mark)
        try:
            print(text)
        except UnicodeEncodeError:
            # When output is redirected, Windows encodes it in a code page that lacks the
            # box-drawing characters.
            write_bytes(STANDARD_STREAM, f"{text}\n".encode())

    def to_text(self, max_width: int | None = None, *, mark: Marks = None) -> str:
        """The tree as text art; as an outline if that would be wider than ``max_width``.

        >>> print(Tree.from_string("(S (N owls) (V hoot))").to_text(max_width=8))
        S
        ├─ N owls
        └─ V hoot
        """
        limit = None if max_width is None else whole_number("max_width", max_width)
        return text_art(self._core, limit, mark)

    def to_svg(self, *, mark: Marks = None) -> str:
        """The tree as an SVG picture, which is also how it shows in a notebook.

        >>> ">R&amp;D</text>" in Tree("N", ["R&D"]).to_svg()
        True
        """
        return svg([(self._core, "", mark)])

    def to_latex(self, *, mark: Marks = None) -> str:
        r"""The tree for LaTeX's ``forest`` package, or a dependency tree for ``tikz-dependency``.

        >>> print(Tree("N", ["5%"]).to_latex())
        \begin{forest}
          [{N} [{5\%}, tier=word]]
        \end{forest}
        """
        return latex(self._core, mark)

    def _select(self, index: int | Path | slice) -> Any:
        """What ``tree[index]`` gives, for any index but the number of a child."""
        if isinstance(index, slice):
            return self.children[index]
        at = self._core.locate(as_path(index))
        return _child(self._core.entry(at)) if at else self

    def __reversed__(self) -> Iterator[Tree | str]:
        return reversed(self.children)

    def __bool__(self) -> bool:
        return True

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __str__(self) -> str:
        return str(self._core)

    def __repr__(self) -> str:
        return f"Tree.from_string({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return self._core.equals(other._core) if isinstance(other, Tree) else NotImplemented

    def __hash__(self) -> int:
        return self._core.content_hash()

    def __reduce__(self) -> tuple[Any, ...]:
        return _only_tree, (_core.Treebank.gather([self._core]),)


def relabelled(bank: _core.Treebank, replace: Renaming) -> _core.Treebank:
    """The trees with each label replaced."""

    def new(old: str) -> str:
        label = replace.get(old, old) if isinstance(replace, Mapping) else replace(old)
        if not isinstance(label, str) or (old and not label):
            raise TreeError(f"the new label for {old} must be a string with text, not {label!r}")
        return valid_unicode(label)

    if not callable(replace) and not isinstance(replace, Mapping):
        raise TreeError(f"labels are replaced by a function or a dict, not by {replace!r:.60}")
    return bank.renamed(False, new)


def _child(child: _core.Tree | str) -> Tree | str:
    return child if isinstance(child, str) else Tree._wrap(child)


def _only_tree(bank: _core.Treebank) -> Tree:
    return Tree._wrap(bank.tree(0))
