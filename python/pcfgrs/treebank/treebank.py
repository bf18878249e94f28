"""Collections of trees: reading, cleaning, binarizing and writing them."""

from __future__ import annotations

import operator
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import IO, Any, Literal, overload

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, display_name, suffix_of, write_binary
from pcfgrs._base.folders import find_files
from pcfgrs._base.running import one_of, thread_count, whole_number
from pcfgrs._base.saved import Saved
from pcfgrs._base.strings import valid_unicode
from pcfgrs._base.suffixes import CONLLU, SAVED
from pcfgrs.errors import InputError, PcfgrsWarning, TreeError
from pcfgrs.formats.brackets import Excerpts, Notes, name_of_open, read_files, read_string
from pcfgrs.tree.tree import Renaming, Tree, relabelled
from pcfgrs.tree.walking import HeadRules
from pcfgrs.treebank.search import Matches, search

MAX_VERTICAL = 100
FORMATS = ("brackets", "discbracket", "export", "conllu")
_FORMAT_OF_SUFFIX = {
    **dict.fromkeys(CONLLU, "conllu"),
    ".export": "export",
    ".discbracket": "discbracket",
    ".dbr": "discbracket",
}
_TREES_PER_WRITE = 2000
_TREES_SHOWN = 3


class Treebank(Saved, Sequence[Tree]):
    """An immutable sequence of trees, stored compactly.

    It is made from Trees, bracketed strings, NLTK's trees, or the sentences or documents that
    Stanza or benepar have parsed. ``read`` reads files.

    >>> bank = Treebank(["(S (N owls) (V hoot))", "(S (N bats) (V fly))"])
    >>> len(bank + bank), bank[1].leaves()
    (4, ['bats', 'fly'])

    A slice, a list of numbers or a mask of booleans gives a treebank.

    >>> bank[[1, 1, 0]], bank[["owls" in tree.leaves() for tree in bank]]
    (<Treebank of 3 trees>, <Treebank of 1 tree>)
    """

    __slots__ = ("_core", "_notes")
    _core_type = _core.Treebank

    def __init__(self, trees: Iterable[Tree | str | Any] = ()) -> None:
        self._core: _core.Treebank
        self._notes: Notes
        if isinstance(trees, Treebank):
            self._core, self._notes = trees._core, trees._notes
            return
        if isinstance(trees, str | os.PathLike):
            raise InputError("use Treebank.read for a file, or Treebank.from_string for text")
        if hasattr(trees, "label") or not isinstance(trees, Iterable) or hasattr(trees, "sents"):
            trees = [trees]
        sentences = chain.from_iterable(map(_sentences_of, trees))
        self._core = _core.Treebank.gather([as_tree(tree)._core for tree in sentences])
        self._notes = Notes()

    @classmethod
    def _wrap(cls, core: _core.Treebank, notes: Notes | None = None) -> Treebank:
        bank = object.__new__(cls)
        bank._core, bank._notes = core, notes or Notes()
        return bank

    def _extras(self) -> tuple[Notes]:
        return (self._notes,)

    @classmethod
    def read(
        cls,
        source: StrPath | IO[Any] | Iterable[StrPath | IO[Any]],
        *,
        encoding: str | None = None,
        skip_bad: bool = False,
        lemmas: bool = False,
        suffix: str | None = None,
        label_suffix: str | None = None,
        bracketed_words: bool | None = None,
        edge_labels: bool = False,
        attach_punctuation: bool = True,
        allow_empty: bool = False,
        allow_text: bool = False,
        threads: int | None = None,
    ) -> Treebank:
        """Read a file, folder, glob or list of those. Folders and globs are read in sorted order.

        A file holds brackets, discbracket, NEGRA export, TIGER XML, Alpino XML or CoNLL-U.

        Args:
            source: Where the trees are. ``-`` is standard input, and ``.gz`` files are unpacked.
                An open file, text or binary, is read from where it stands and is left open.
            encoding: The files' encoding, if not UTF-8.
            skip_bad: List bad trees in ``problems`` instead of raising a TreeError.
            lemmas: Leaves are ``(tag word lemma)``; keep the word.
            suffix: What sets off a lemma or number on each word, as in ``owls/2.14``; cut it.
            label_suffix: What sets off an analysis on labels, as in ``NN|lem=owl``; cut it.
            bracketed_words: Leaves are ``(tag (word))``. By default, if most in the file are.
            edge_labels: In export and XML files, read those above phrases as function tags.
            attach_punctuation: Move it from the root to where it makes no gap.
            allow_empty: Return no trees, if there are none, instead of raising an InputError.
            allow_text: Pass over lines of text, which ``evaluate`` may then take for failed parses.
            threads: The number of threads; by default every core.

        >>> Treebank(["(S (N owls/1.1) (V hoot/1.2))"]).write("owls.mrg")
        >>> tree = Treebank.read("owls.mrg", suffix="/")[0]
        >>> tree.leaves(), tree.file, tree.line
        (['owls', 'hoot'], 'owls.mrg', 1)
        """
        is_one = isinstance(source, str | bytes) or _is_open(source)
        sources: list[Any] = (
            list(source) if isinstance(source, Iterable) and not is_one else [source]
        )
        switches = skip_bad, lemmas, True, attach_punctuation, edge_labels, allow_text
        reader = _core.TreeReader(*map(bool, switches))
        files = [file for one in sources for file in ([one] if _is_open(one) else find_files(one))]
        threads = thread_count(threads)
        bank = cls._wrap(*read_files(reader, files, encoding, threads, bracketed_words))
        if not bank and not bank.failures and not allow_empty:
            first = f" (skipped: {bank.problems[0]})" if bank.problems else ""
            names = (name_of_open(one) if _is_open(one) else display_name(one) for one in sources)
            raise InputError(f"no trees{first}", ", ".join(filter(None, names)) or None)
        if suffix:
            marks = Counter(word.count(suffix) for word in bank.word_counts())
            is_single = marks[1] > 0.75 * (marks.total() - marks[0])
            bank = bank.map_words(partial(_without_suffix, mark=suffix, is_single=is_single))
        if label_suffix:
            bank = bank.relabel(lambda label: label[:1] + label[1:].partition(label_suffix)[0])
        return bank

    @classmethod
    def from_string(
        cls, text: str, *, skip_bad: bool = False, allow_text: bool = False
    ) -> Treebank:
        """Read any number of trees from text. The options are those of ``read``.

        >>> bank = Treebank.from_string("(S (N owls)\\n(S (N bats))", skip_bad=True)
        >>> len(bank), str(bank.problems[0])
        (1, 'line 1: this tree lacks a closing bracket')
        """
        reader = _core.TreeReader(bool(skip_bad), False, True, True, allow_text=bool(allow_text))
        return cls._wrap(*read_string(reader, text))

    @classmethod
    def concat(cls, banks: Iterable[Iterable[Tree | str]]) -> Treebank:
        """The trees of some treebanks, one after another; ``a + b`` joins two.

        >>> Treebank.concat([Treebank(["(N owls)"]), Treebank(["(N bats)", "(N cats)"])])
        <Treebank of 3 trees>
        """
        return cls._wrap(_core.Treebank.concat([Treebank(bank)._core for bank in banks]))

    @property
    def problems(self) -> list[TreeError]:
        """What ``skip_bad`` skipped, each with its ``file`` and ``line``."""
        return list(self._notes.problems)

    @property
    def failures(self) -> int:
        """The number of failed parses, ``(())``, that stood among the trees."""
        return self._notes.failures

    @property
    def skipped_files(self) -> list[str]:
        """The files that were passed over because they are not treebanks, such as a README."""
        return list(self._notes.skipped_files)

    @property
    def is_crossing(self) -> bool:
        """Whether branches cross in any tree."""
        return self._core.is_crossing()

    @property
    def has_dependency_trees(self) -> bool:
        """Whether the trees are all dependency trees, as those from CoNLL-U are."""
        return self._core.has_dependency_trees()

    @property
    def is_annotated(self) -> bool:
        """Whether any tree holds an empty element, an index, a function tag or an identifier."""
        return self._core.is_annotated()

    def write(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the trees as ``"brackets"``, ``"discbracket"``, ``"export"`` or ``"conllu"``.

        By default the suffixes ``.conllu``, ``.export``, ``.discbracket`` and ``.dbr`` decide, and
        ``.pcfgrs`` means `save`. Otherwise it is discbracket if branches cross, and else brackets:
        one tree a line, in which a bracket in a word becomes ``-LRB-`` or ``-RRB-``.

        >>> Treebank([Tree("N", ["file(s)"])]).write("files.mrg")
        >>> Treebank.read("files.mrg")[0].leaves()
        ['file-LRB-s-RRB-']
        """
        if format is None and suffix_of(path) == SAVED:
            self.save(path)
            return
        usual = "discbracket" if self.is_crossing else "brackets"
        format = one_of("format", format or _FORMAT_OF_SUFFIX.get(suffix_of(path), usual), FORMATS)
        if format == "brackets" != usual:
            raise InputError("plain brackets cannot show crossing branches").with_remedy(
                "use split_gaps() first", "use pcfgrs treebank split-gaps"
            )
        with write_binary(path, (*_FORMAT_OF_SUFFIX, SAVED)) as stream:
            for start in range(0, len(self), _TREES_PER_WRITE):
                stream.write(self._core.lines(start, _TREES_PER_WRITE, format))

    def check_style(self) -> None:
        """Raise a TreeError, with the remedy, if many leaves are plainly not words.

        All training makes this check, unless it is given ``as_is=True``.

        >>> Treebank(["(S (nc gatos gato) (v comen comer))"]).check_style()
        Traceback (most recent call last):
        pcfgrs.errors.TreeError: in these trees, a lemma or another field follows each word, as in
        (nc gatos gato); use Treebank.read(lemmas=True)
        """
        self._core.check_style()

    def clean(
        self,
        *,
        traces: bool = True,
        functions: bool = True,
        indices: bool = True,
        metadata: bool = True,
        root: str | None = "ROOT",
        empty: str | None = None,
        drop: Iterable[str] = (),
        speech: bool = False,
    ) -> Treebank:
        """Remove annotation. A tree that is left without words is left out.

        Args:
            traces: Remove ``-NONE-`` elements, and the nodes that then hold no word.
            functions: Cut function tags: ``NP-SBJ`` becomes ``NP``.
            indices: Cut indices: ``NP-1`` and ``NP=2`` become ``NP``.
            metadata: Remove ``ID``, ``CODE`` and ``METADATA`` nodes, and identifiers on top.
            root: The label for an unlabelled outer bracket; None leaves it unlabelled.
            empty: A regular expression for words that are empty elements without ``-NONE-``.
            drop: Categories to remove with their words, such as ``EDITED``.
            speech: Remove case and punctuation, as a grammar for speech does in training.

        >>> bank = Treebank(["( (S (NP-SBJ-1 (-NONE- *)) (VP-IMP (V hoot))) )"])
        >>> print(bank.clean()[0])
        (ROOT (S (VP (V hoot))))
        """
        try:
            matches = re.compile(empty, re.DOTALL).fullmatch if empty else None
        except re.error as error:
            raise InputError(f"empty is not a regular expression: {error}") from None
        words = list(filter(matches, self.word_counts())) if matches else []
        labels = [drop] if isinstance(drop, str) else list(drop)
        switches = bool(traces), bool(functions), bool(indices), bool(metadata)
        cleaned = self._core.clean(*switches, root or None, words, labels)
        return self._derive(cleaned.as_speech() if speech else cleaned)

    def binarize(
        self,
        horizontal: int | None = 2,
        vertical: int = 2,
        *,
        factor: Literal["right", "left"] = "right",
    ) -> Treebank:
        """Give every node at most two children. ``unbinarize`` undoes it exactly.

        Args:
            horizontal: How many of its children a helper node names; None for all.
            vertical: 1 for plain labels, 2 to add each phrase's parent, 3 its grandparent too.
            factor: The side on which helper nodes nest.

        >>> bank = Treebank(["(S (NP (D the) (A old) (N owl)) (V hoots))"])
        >>> print(bank.binarize(horizontal=1, vertical=2)[0])
        (S (NP^<S> (D the) (NP|<A>^<S> (A old) (N owl))) (V hoots))
        """
        if horizontal is not None:
            horizontal = whole_number("horizontal", horizontal)
        vertical = whole_number("vertical", vertical, 1, MAX_VERTICAL)
        one_of("factor", factor, ("right", "left"))
        return self._derive(self._core.binarize(horizontal, vertical, factor == "left"))

    def unbinarize(self, *, decode: bool = False) -> Treebank:
        """Undo ``binarize``.

        A text file does not record which labels binarization made. For trees read from one,
        ``decode=True`` takes ``A|<B>`` as a helper and ``A^<B>`` as ``A``.

        >>> print(Treebank(["(NP a (NP|<b> b c))"]).unbinarize(decode=True)[0])
        (NP a b c)
        """
        core = self._core.decode_roles() if decode else self._core
        if not core.has_roles() and (label := core.undecoded_label()):
            advice = f"{label} is kept as a label of your own; if it is not, pass decode=True"
            warnings.warn(advice, PcfgrsWarning, stacklevel=2)
        return self._derive(core.unbinarize())

    def split_gaps(self) -> Treebank:
        """Ordinary trees, in which a node with gaps has become one node for each of its stretches.

        >>> print(Treebank(["(S (VP 0=is 2=rich) 1=John)"]).split_gaps()[0])
        (S (VP*1 is) John (VP*2 rich))
        """
        return self._derive(self._core.split_gaps()) if self.is_crossing else self

    def join_gaps(self, *, decode: bool = False) -> Treebank:
        """Undo ``split_gaps``.

        A text file does not record which labels splitting made. For trees read from one,
        ``decode=True`` takes ``A*1`` and ``A*2`` as parts of ``A``.

        >>> print(Treebank(["(S (VP*1 is) John (VP*2 rich))"]).join_gaps(decode=True)[0])
        (S (VP 0=is 2=rich) 1=John)
        """
        if not decode and (label := self._core.undecoded_part()):
            advice = f"{label} is kept as a label of your own; if it is not, pass decode=True"
            warnings.warn(advice, PcfgrsWarning, stacklevel=2)
        return self._derive(self._core.join_gaps(bool(decode)))

    def with_features(self) -> Treebank:
        """The cleaned trees, with the labels that ``features="english"`` gives them in training.

        >>> Treebank(["(S (NP (NNS owls)) (VP (VBP hoot)))"]).with_features()[0][0].label
        'NP[...number=pl...]'
        """
        return self._derive(_core.with_features(self._core))

    def relabel(self, replace: Renaming) -> Treebank:
        """Replace each label, by a function or by a dict that may lack some.

        >>> print(Treebank(["(NP (NNS owls))"]).relabel(lambda label: label[:2])[0])
        (NP (NN owls))
        """
        return self._derive(relabelled(self._core, replace))

    def map_words(self, replace: Callable[[str], str]) -> Treebank:
        """Replace each word by ``replace(word)``, which is called once for each distinct word.

        >>> print(Treebank(["(N Owls)"]).map_words(str.lower)[0])
        (N owls)
        """
        return self._derive(self._core.renamed(True, lambda word: _word(replace(word))))

    def search(
        self,
        pattern: str,
        threads: int | None = None,
        *,
        all_bindings: bool = False,
        heads: HeadRules | StrPath | None = None,
    ) -> Matches:
        """The nodes that fit a pattern in Tregex's language, which the manual describes.

        Args:
            pattern: Such as ``NP < (PP=modifier < IN)``.
            threads: The number of threads; by default every core.
            all_bindings: Give a match for each choice of the named nodes, not one for each node.
            heads: Head rules for ``<#`` and its like, if the labels are not Penn's.

        >>> found = Treebank(["(S (N owls) (VP (V eat) (N mice)))"]).search("N > VP")
        >>> [str(match.node) for match in found]
        ['(N mice)']
        """
        return search(self._core, pattern, threads, all_bindings, heads)

    def by_file(self) -> dict[str | None, Treebank]:
        """The trees of each file; those from no file are under None.

        >>> Treebank(["(N owls)"]).by_file()
        {None: <Treebank of 1 tree>}
        """
        groups: dict[str | None, list[int]] = {}
        start = 0
        for file, count in self._core.file_runs():
            groups.setdefault(file, []).extend(range(start, start + count))
            start += count
        return {file: self._wrap(self._core.select(group)) for file, group in groups.items()}

    def sentences(self) -> list[list[str]]:
        """The words of each tree.

        >>> Treebank(["(S (N owls) (V hoot))"]).sentences()
        [['owls', 'hoot']]
        """
        return [tree.leaves() for tree in self]

    def word_counts(self) -> Counter[str]:
        """How often each word occurs.

        >>> Treebank(["(S (N fish) (V fish))"]).word_counts()
        Counter({'fish': 2})
        """
        return Counter(dict(self._core.word_counts()))

    def label_counts(self) -> Counter[str]:
        """How often each label occurs.

        >>> Treebank(["(NP (N barn) (N owl))"]).label_counts()
        Counter({'N': 2, 'NP': 1})
        """
        return Counter(dict(self._core.label_counts()))

    def statistics(self) -> dict[str, int]:
        """The size and shape of the trees.

        >>> Treebank(["(S (N owls) (V hoot))"]).statistics()
        {'trees': 1, 'leaves': 2, 'empty_elements': 0, 'nodes': 3, 'max_leaves': 2,
         'max_depth': 2, 'max_children': 2, 'distinct_words': 2, 'distinct_labels': 3}
        """
        return {
            "trees": len(self),
            **dict(self._core.statistics()),
            "distinct_words": len(self._core.word_counts()),
            "distinct_labels": len(self._core.label_counts()),
        }

    def _derive(self, core: _core.Treebank) -> Treebank:
        same_places = len(core) == len(self)
        return self._wrap(core, self._notes if same_places else self._notes.without_places())

    def __len__(self) -> int:
        return len(self._core)

    @overload
    def __getitem__(self, index: int) -> Tree: ...
    @overload
    def __getitem__(self, index: slice | Iterable[int]) -> Treebank: ...
    def __getitem__(self, index: int | slice | Iterable[int]) -> Tree | Treebank:
        # An array or a column of a data frame gives Python's own numbers and booleans.
        chosen: Any = index.tolist() if hasattr(index, "tolist") else index
        if isinstance(chosen, slice):
            return self._wrap(self._core.select(range(len(self))[chosen]))
        if not isinstance(chosen, Iterable) or isinstance(chosen, str | tuple):
            return Tree._wrap(self._core.tree(self._number(chosen)))
        chosen = [item.item() if hasattr(item, "item") else item for item in chosen]
        if chosen and all(isinstance(item, bool) for item in chosen):
            if len(chosen) != len(self):
                raise IndexError(f"the mask has {len(chosen):,} values, for {len(self):,} trees")
            chosen = [at for at, is_chosen in enumerate(chosen) if is_chosen]
        return self._wrap(self._core.select(list(map(self._number, chosen))))

    def _number(self, index: Any) -> int:
        try:
            return range(len(self))[operator.index(index)]
        except IndexError:
            raise IndexError(f"no tree number {index} among {len(self)}") from None
        except TypeError:
            kinds = "a number, a slice, a list of numbers or a mask"
            raise TypeError(f"a treebank is indexed by {kinds}, not by {index!r:.60}") from None

    def __iter__(self) -> Iterator[Tree]:
        return map(Tree._wrap, map(self._core.tree, range(len(self))))

    def __add__(self, other: Treebank) -> Treebank:
        if not isinstance(other, Treebank):
            return NotImplemented
        return self.concat([self, other])

    def __eq__(self, other: object) -> bool:
        return self._core.equals(other._core) if isinstance(other, Treebank) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(map(hash, self)))

    def __repr__(self) -> str:
        return f"<Treebank of {len(self):,} tree{'' if len(self) == 1 else 's'}>"

    def _repr_html_(self) -> str:
        shown = "".join(f"<div>{tree.to_svg()}</div>" for tree in self[:_TREES_SHOWN])
        more = f", the first {_TREES_SHOWN} drawn" if len(self) > _TREES_SHOWN else ""
        return f'<p>{repr(self)[1:-1]}{more}</p><div style="overflow-x: auto">{shown}</div>'


def as_tree(tree: Any) -> Tree:
    """A Tree from a Tree, a bracketed string, a parse result, or a tree of another library."""
    tree = getattr(tree, "tree", tree)
    if isinstance(tree, Tree):
        return tree
    if isinstance(tree, str):
        return Tree.from_string(tree)
    if callable(getattr(tree, "label", None)):
        return Tree.from_nltk(tree)
    if hasattr(tree, "sents"):
        # benepar keeps the parse of a spaCy span in an extension.
        if not hasattr(getattr(tree, "_", None), "parse_string"):
            raise TreeError("this is no sentence that benepar has parsed; add it to the pipeline")
        return Tree.from_string(tree._.parse_string)
    if hasattr(tree, "label") or hasattr(tree, "constituency"):
        return Tree.from_stanza(tree)
    raise TreeError(
        "None is not a tree" if tree is None else f"{type(tree).__name__} is not a tree"
    )


def _sentences_of(item: Any) -> Iterable[Any]:
    """The sentences of a document of Stanza's or spaCy's. Anything else is one tree."""
    if isinstance(item, Tree | str):
        return (item,)
    if isinstance(sentences := getattr(item, "sentences", None), list):
        return sentences
    # A spaCy span has `sents` too, but also a `start` in its document.
    return item.sents if hasattr(item, "sents") and not hasattr(item, "start") else (item,)


def _is_open(source: object) -> bool:
    return isinstance(source, Excerpts) or hasattr(source, "readline")


def _word(word: object) -> str:
    if not isinstance(word, str) or not word:
        raise TreeError(f"a word must be a string with text, not {word!r}")
    return valid_unicode(word)


def _without_suffix(word: str, mark: str, is_single: bool) -> str:
    """A word without the suffix that ``mark`` sets off.

    ``is_single`` says that most words hold the mark just once. The suffix then begins at the last
    mark, and any earlier one belongs to the word.
    """
    parts = word.split(mark)
    if len(parts) == 1 or re.fullmatch(r"\*.*-\d+", word):
        return word
    if mark != "-" and not is_single:
        # The Penn Treebank writes a slash inside a word as 1\/2.
        return re.split(rf"(?<=[^\\]){re.escape(mark)}", word)[0]
    # A lemma repeats the hyphens of its word: snow-owls-snow-owl.
    keep = len(parts) // 2 if mark == "-" else len(parts) - 1
    return mark.join(parts[:keep]) or word
