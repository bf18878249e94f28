"""From files of prose to files of trees."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TextIO

import pcfgrs._core as _core
from pcfgrs._base.files import (
    STANDARD_STREAM,
    StrPath,
    display_name,
    is_replaceable,
    path_name,
    suffix_of,
    write_text,
)
from pcfgrs._base.filesystem import canonical_name
from pcfgrs._base.folders import find_data_files
from pcfgrs.errors import InputError, LimitError, PcfgrsWarning
from pcfgrs.formats.tables import Rows, table_writer
from pcfgrs.parser.books import (
    UNPARSED,
    ParsedSentence,
    check_books,
    check_parser,
    parse_running_text,
    split_running_text,
)
from pcfgrs.parser.manifest import Manifest, Outcome
from pcfgrs.parser.parser import Parser

if TYPE_CHECKING:
    from distributed import Client

_OFFSETS = ("file", "sentence", "line", "start", "end", "parsed", "text")


class ParsedBook(NamedTuple):
    """What `parse_books` did with one file.

    >>> ParsedBook("emma.txt", "trees/emma.mrg", 8000, 2, 1, False).unparsed
    2
    """

    file: str
    output: str
    sentences: int
    unparsed: int
    """The number of sentences that are under ``NOPARSE``."""
    over_limit: int
    """How many of those were past the limit on length or memory."""
    is_kept: bool
    """Whether the trees are those of an earlier run."""


def parse_books(
    parser: Parser,
    source: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    resume: bool = False,
    offsets: StrPath | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    client: Client | None = None,
    as_is: bool = False,
    note: Callable[[str], None] | None = None,
) -> list[ParsedBook]:
    """Write the trees of `parse_running_text`, one on each line, to a file or into a folder.

    Args:
        parser: Its grammar's lexicon decides how words are cut.
        source: A file, folder, glob or list of those.
        output: A file for all the trees, or a folder in which each book gets one; see `tree_files`.
        resume: Keep each file in the folder that an earlier run finished, unless that file, its
            book, the grammar, an option or the version of pcfgrs has changed since.
        offsets: A table to write, of each sentence's place in its book. It includes kept books.
        encoding: The books' encoding, if not UTF-8.
        threads: The threads to use; by default the parser's.
        client: A Dask client to parse on.
        as_is: Take all of each file for prose, as `parse_running_text` then does.
        note: Is told of each sentence without a parse and each empty book, in place of a warning.

    >>> from pathlib import Path
    >>> from pcfgrs import Grammar
    >>> parser = Parser(Grammar.from_string("S -> 'Owls' 'hoot' '.'"))
    >>> _ = Path("owls.txt").write_text("Owls hoot. Owls hoot.")
    >>> for _ in range(2):
    ...     (book,) = parse_books(parser, "owls.txt", "trees/", resume=True)
    ...     print(book.output, book.sentences, book.is_kept)
    trees/owls.mrg 2 False
    trees/owls.mrg 2 True
    """
    check_parser(parser)
    files, output = find_data_files(source), path_name(output)
    if not files:
        raise InputError("there are no books to parse")
    targets = tree_files(files, output)
    if resume and output in targets:
        remedy = "make that folder first, or end the name of {} with /".format
        raise InputError("only a run into a folder can resume").with_remedy(
            remedy("the output"), remedy("-o")
        )
    _check_distinct(files, [*targets, *([path_name(offsets)] if offsets else [])])
    if not as_is:
        check_books(files, encoding)
    manifest = None if output in targets else Manifest(output, parser, encoding, as_is)
    split = partial(split_running_text, parser, encoding=encoding, as_is=as_is)
    parse = partial(
        parse_running_text, encoding=encoding, threads=threads, client=client, as_is=as_is
    )
    books = []
    with table_writer(offsets, _OFFSETS) if offsets else nullcontext() as write_rows:
        writer = _Writer(write_rows, note or _warn)
        for target, inputs in targets.items():
            job = manifest.job(inputs[0]) if manifest else None
            if resume and manifest and job and (outcome := manifest.find(job, target)):
                writer.keep(inputs[0], split(inputs[0]) if offsets else (), outcome)
                books.append(_book(inputs[0], target, outcome, is_kept=True))
                continue
            with write_text(target) as out:
                for file in inputs:
                    outcome, is_final = writer.write(file, parse(parser, file, warn=False), out)
                    books.append(_book(file, target, outcome, is_kept=False))
            if manifest and job and outcome and is_final:
                manifest.add(job, target, outcome)
    return books


def tree_files(files: Sequence[str], output: str) -> dict[str, list[str]]:
    """Each file that `parse_books` writes, with the books that go into it. Their folders are made.

    The output is a folder if it is one already, if it ends in ``/``, or if it is new, has no suffix
    and is for several books. Each book then gets a file there, under its own relative path.

    >>> tree_files(["emma.txt", "kim.txt.gz"], "trees/")
    {'trees/emma.mrg': ['emma.txt'], 'trees/kim.mrg': ['kim.txt.gz']}
    """
    is_new = output != STANDARD_STREAM and not os.path.exists(output)
    names_folder = output.endswith(("/", os.sep)) or (len(files) > 1 and not suffix_of(output))
    if not (os.path.isdir(output) and output != STANDARD_STREAM) and not (is_new and names_folder):
        return {output: list(files)}
    if STANDARD_STREAM in files:
        raise InputError("standard input has no name to give a file in a folder")
    folders = [os.path.dirname(os.path.abspath(file)) for file in files]
    if len({os.path.splitdrive(folder)[0].lower() for folder in folders}) > 1:
        raise InputError("these files are on several drives; parse each drive's separately")
    top = os.path.commonpath(folders) if files else ""
    sources: dict[str, str] = {}
    targets: dict[str, list[str]] = {}
    for file in files:
        stem = os.path.splitext(os.path.relpath(file, top).removesuffix(".gz"))[0]
        target = os.path.join(output, f"{stem}.mrg")
        if (name := canonical_name(target)) in sources:
            raise InputError(f"{sources[name]} and {file} would both become {target}")
        sources[name], targets[target] = file, [file]
    for target in targets:
        os.makedirs(os.path.dirname(target), exist_ok=True)
    return targets


class _Writer(NamedTuple):
    """Writes the trees, the rows of offsets and the notes of one book after another."""

    write_rows: Callable[[Rows], None] | None
    note: Callable[[str], None]

    def write(
        self, file: str, sentences: Iterable[ParsedSentence], out: TextIO
    ) -> tuple[Outcome, bool]:
        """The outcome, and whether another run would have the same, however much memory it had."""
        count, unparsed, over_limit, is_final = 0, [], 0, True
        for sentence in sentences:
            out.write(f"{sentence.tree}\n")
            if problem := sentence.problem:
                place = f"{sentence.file}, line {sentence.line}"
                self.note(f"{place}: {problem}; it is kept under {UNPARSED}")
                unparsed.append(count)
            if isinstance(problem, LimitError):
                over_limit += 1
                is_final &= len(sentence.tokens) > _core.MAX_TOKENS
            self._write_offsets(count, sentence, not problem)
            count += 1
        if not count:
            self.note(f"{display_name(file)} holds no text")
        return Outcome(count, unparsed, over_limit), is_final

    def keep(self, file: str, sentences: Iterable[ParsedSentence], outcome: Outcome) -> None:
        """Report a book whose trees are there already."""
        unparsed = set(outcome.unparsed)
        for number, sentence in enumerate(sentences):
            self._write_offsets(number, sentence, number not in unparsed)
        if unparsed:
            self.note(f"{file}: {len(unparsed):,} of its kept trees are under {UNPARSED}")

    def _write_offsets(self, number: int, sentence: ParsedSentence, is_parsed: bool) -> None:
        if self.write_rows:
            file, line, start, end, text, *_ = sentence
            self.write_rows([(file, number, line, start, end, is_parsed, text)])


def _book(file: str, output: str, outcome: Outcome, *, is_kept: bool) -> ParsedBook:
    sentences, unparsed, over_limit = outcome
    return ParsedBook(display_name(file), output, sentences, len(unparsed), over_limit, is_kept)


def _check_distinct(books: Iterable[str], outputs: Iterable[str]) -> None:
    """Refuse an output that would replace a book or another output."""
    taken = set(map(canonical_name, books))
    for output in outputs:
        if output != STANDARD_STREAM and is_replaceable(output):
            if (name := canonical_name(output)) in taken:
                raise InputError("this is a book or another output; choose another name", output)
            taken.add(name)


def _warn(message: str) -> None:
    warnings.warn(message, PcfgrsWarning, stacklevel=4)
