"""Treebanks that stay in their files."""

from __future__ import annotations

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, display_name
from pcfgrs._base.folders import find_files
from pcfgrs.errors import InputError, PcfgrsWarning, TreeError
from pcfgrs.formats.brackets import Excerpt, Excerpts, warn_of_files_without_trees
from pcfgrs.formats.excerpts import TreeFile
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.treebank import Treebank

Step = Callable[[Treebank], Treebank]

# Checking the style of trees costs more than reading them, so it stops after this much text.
_STYLE_SAMPLE = 1 << 25


@dataclass
class ReadingReport:
    """What a pass over `TreeFiles` met, which its ``report`` function is told.

    >>> ReadingReport().problems
    []
    """

    trees: int = 0
    """The trees that were read, before any were left out."""
    problems: list[TreeError] = field(default_factory=list)
    """The bad trees that ``skip_bad`` skipped."""
    skipped_files: list[str] = field(default_factory=list)
    """The files that are not treebanks, such as a README."""
    failures: int = 0
    """The failed parses, ``(())``, that stood among the trees."""
    emptied: int = 0
    """The trees that cleaning left without words."""
    duplicates: int = 0
    """The trees that ``unique`` left out."""
    is_annotated: bool = False
    """Whether any tree still holds an empty element, an index, a function tag or an identifier."""
    style_error: TreeError | None = None
    """What `Treebank.check_style` finds in the first few blocks, or in `TreeFiles.read`."""

    def _add(self, other: ReadingReport) -> None:
        for name in ("trees", "problems", "skipped_files", "failures", "emptied", "duplicates"):
            vars(self)[name] += vars(other)[name]
        self.is_annotated |= other.is_annotated
        self.style_error = self.style_error or other.style_error


class TreeFiles:
    """Files of trees that are read a block at a time, so that memory need not hold them all.

    Every call that counts fragments takes this in place of a `Treebank`. They take a plain path
    too; this class adds options for reading, and cleaning.

    Args:
        source: A file, folder, glob or list of those.
        report: Called with a `ReadingReport` once all the files have been read for the first time.
            Without it, skipped trees draw a warning.
        **options: Those of `Treebank.read`.

    >>> from pcfgrs import dop
    >>> Treebank(["(S (NP-SBJ (N owls)) (V hoot))"]).write("owls.mrg")
    >>> dop.count("(NP (N ))", TreeFiles("owls.mrg", skip_bad=True).clean())
    array([1])
    """

    def __init__(
        self,
        source: StrPath | Iterable[StrPath],
        *,
        report: Callable[[ReadingReport], None] | None = None,
        **options: Any,
    ) -> None:
        self._allows_empty = options.pop("allow_empty", False)
        # Reading nothing checks the options.
        Treebank.read([], allow_empty=True, threads=1, **options)
        is_one = isinstance(source, str | os.PathLike) or not isinstance(source, Iterable)
        sources: list[Any] = [source] if is_one else list(source)  # type: ignore[arg-type]
        self._files = [TreeFile(name) for name in find_files(sources)]
        self._name = ", ".join(map(display_name, sources))
        self._recipe = Recipe(options, (), len(self._files) > 1, False, False)
        self._report, self._has_reported = report, False

    @property
    def names(self) -> list[str]:
        """The files, in the order in which they are read."""
        return [file.name for file in self._files]

    def clean(self, **options: Any) -> TreeFiles:
        """The same files, of which each block is cleaned by `Treebank.clean` with these options.

        >>> Treebank(["(NP-SBJ (N owls))"]).write("owls.mrg")
        >>> print(TreeFiles("owls.mrg").clean().read()[0])
        (NP (N owls))
        """
        Treebank().clean(**options)
        return self._with(partial(Treebank.clean, **options))

    def unique(self) -> TreeFiles:
        """The same files without the trees that repeat an earlier one. They are then read whole.

        >>> Treebank(["(N owls)", "(N owls)"]).write("owls.mrg")
        >>> TreeFiles("owls.mrg").unique().read()
        <Treebank of 1 tree>
        """
        return self._with(without_duplicates)

    def each_file(self) -> list[TreeFiles]:
        """Each file on its own, with the same options and cleaning.

        >>> Treebank(["(N owls)"]).write("owls.mrg")
        >>> TreeFiles(["owls.mrg", "owls.mrg"]).each_file()
        [<TreeFiles of owls.mrg>, <TreeFiles of owls.mrg>]
        """
        singles = [self._with() for _ in self._files]
        for single, file in zip(singles, self._files, strict=True):
            single._files, single._name = [file], file.name
            single._recipe = replace(self._recipe, skips_files=False)
        return singles

    def spool(self) -> None:
        """Copy any pipe among the files to a temporary file, so that it can be read again.

        >>> Treebank(["(N owls)"]).write("owls.mrg")
        >>> TreeFiles("owls.mrg").spool()
        """
        for file in self._files:
            file.spool()

    def read(self, threads: int | None = None) -> Treebank:
        """All the trees, in memory.

        >>> Treebank(["(N owls)"]).write("owls.mrg")
        >>> TreeFiles("owls.mrg").read()
        <Treebank of 1 tree>
        """
        _, trees, report = self._recipe_after(0).load(self._files, threads)
        self._finish_pass(report)
        return trees

    def _with(self, *steps: Step) -> TreeFiles:
        other = copy.copy(self)
        other._recipe = replace(self._recipe, steps=self._recipe.steps + steps)
        other._report = self._report
        other._has_reported = False
        return other

    def _recipe_after(self, text: int) -> Recipe:
        """The recipe for what follows so many bytes of text. It checks only what will be told."""
        if self._report is None or self._has_reported:
            return self._recipe
        return replace(self._recipe, checks_annotation=True, checks_style=text < _STYLE_SAMPLE)

    def _finish_pass(self, report: ReadingReport) -> None:
        """Refuse files without trees. After the first pass, tell the user what it met."""
        is_first, self._has_reported = not self._has_reported, True
        if is_first:
            warn_of_files_without_trees(report.skipped_files)
        if not (report.trees or report.failures or self._allows_empty):
            first = f" (skipped: {report.problems[0]})" if report.problems else ""
            raise InputError(f"no trees{first}", self._name or None)
        if is_first and self._report:
            self._report(report)
        elif is_first and report.problems:
            message = (
                f"bad trees skipped: {len(report.problems):,}; the first is {report.problems[0]}"
            )
            warnings.warn(message, PcfgrsWarning, stacklevel=2)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_report": None}

    def __repr__(self) -> str:
        return f"<TreeFiles of {self._name}>"


@dataclass(frozen=True)
class Recipe:
    """How the text of `TreeFiles` becomes trees. It travels to wherever a block is read."""

    options: dict[str, Any]
    steps: tuple[Step, ...]
    skips_files: bool
    """Whether a file that is not a treebank is passed over, as it is among several."""
    checks_annotation: bool
    checks_style: bool

    @property
    def opening(self) -> tuple[str | None, bool | None]:
        """The options that `TreeFile.open` takes."""
        return self.options.get("encoding"), self.options.get("bracketed_words")

    @property
    def needs_all_trees(self) -> bool:
        """Whether a step compares trees with each other, so that they must be one block."""
        return without_duplicates in self.steps

    def load(
        self, parts: Sequence[TreeFile | Excerpt], threads: int | None
    ) -> tuple[Treebank, Treebank, ReadingReport]:
        """The trees of some files and excerpts: as they were read, and after the steps."""
        report, begins_a_file = ReadingReport(), False

        def excerpts() -> Iterator[Excerpt]:
            nonlocal begins_a_file
            for part in parts:
                excerpt = part.open(*self.opening) if isinstance(part, TreeFile) else part
                begins_a_file |= excerpt.line == 1
                if excerpt.is_treebank or not self.skips_files:
                    yield excerpt
                elif excerpt.line == 1:
                    report.skipped_files.append(excerpt.name or "")

        source: Any = Excerpts(excerpts())
        try:
            trees = as_read = Treebank.read(
                source, allow_empty=True, threads=threads, **self.options
            )
        except TreeError as error:
            if not self.options.get("skip_bad"):
                error.with_remedy("skip_bad=True skips such trees", "--skip-bad skips such trees")
            raise
        report.trees, report.problems, report.failures = len(trees), trees.problems, trees.failures
        for step in self.steps:
            before, trees = len(trees), step(trees)
            if step is without_duplicates:
                report.duplicates += before - len(trees)
            else:
                report.emptied += before - len(trees)
        report.is_annotated = self.checks_annotation and trees.is_annotated
        if self.checks_style and begins_a_file:
            try:
                trees.check_style()
            except TreeError as error:
                report.style_error = error.with_traceback(None)
        return as_read, trees, report


def without_duplicates(bank: Treebank) -> Treebank:
    """The trees that repeat no earlier one."""
    return Treebank._wrap(_core.unique_trees(bank._core))


Source = Treebank | TreeFiles
Trees = StrPath | TreeFiles | Iterable[Tree | str | StrPath]
"""What a counting call takes: a treebank or any other trees, or paths."""


def as_source(trees: Trees) -> Source:
    """Trees in memory as a `Treebank`, and paths as `TreeFiles`."""
    if isinstance(trees, Treebank | TreeFiles):
        return trees
    if is_path(trees):
        return TreeFiles(trees)  # type: ignore[arg-type]
    if isinstance(trees, Iterable) and not any(map(partial(hasattr, trees), _NOT_A_LIST)):
        items: list[Any] = list(trees)
        return TreeFiles(items) if items and all(map(is_path, items)) else Treebank(items)
    return Treebank(trees)  # type: ignore[arg-type]


# A string, a tree and a spaCy document can be iterated, but not over trees.
_NOT_A_LIST = ("encode", "label", "sents")


def is_path(item: object) -> bool:
    """Whether something names files. A string in brackets is a tree, unless a file is so named."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if "(" not in item:
        return bool(item.strip())
    return not item.lstrip("\ufeff \t\r\n").startswith(("(", "#")) or os.path.exists(item)
