"""The work of ``pcfgrs fragments``, once its options are checked."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

import click

import pcfgrs.dop as dop
from pcfgrs._base.files import write_binary, write_text
from pcfgrs._base.filesystem import canonical_name
from pcfgrs._base.folders import listing
from pcfgrs._base.lazy import lazy_property
from pcfgrs.cli.shared.common import note, on_terminal, write_table
from pcfgrs.cli.shared.treebank_options import Reading, cleaned, read_treebank, report_style
from pcfgrs.dop.counting import BUDGET
from pcfgrs.dop.search import MAX_DEPTH, MAX_LEAVES, MIN_COUNT
from pcfgrs.formats.listings import laid_out, open_listing
from pcfgrs.treebank.treebank import Treebank

if TYPE_CHECKING:
    from distributed import Client

_LIMITS = ("max_depth", "max_leaves", "max_words", "max_sites", "min_words", "min_count")
SEARCH = (*_LIMITS, "top", "cover", "max_fragments", "part")
LISTING = ("indices", "relfreq", "sort", "matrix")


@dataclass(frozen=True)
class _Input:
    """A treebank as it was read, and as it is searched."""

    read: Treebank
    bank: Treebank

    def numbers(self) -> list[int] | None:
        """Where each tree that is left stood among those read, if some were dropped."""
        if len(self.bank) == len(self.read):
            return None
        places = {(tree.file, tree.line): number for number, tree in enumerate(self.read)}
        if len(places) < len(self.read):
            note(f"tree numbers count only the {len(self.bank):,} trees that are left")
            return None
        return [places[tree.file, tree.line] for tree in self.bank]


@dataclass
class Run:
    """One run of the command, with the options that were given."""

    reading: Reading
    given: dict[str, Any]
    output: str
    threads: int | None
    client: Client | None
    warned: bool = False

    def read(self, paths: Sequence[str]) -> _Input:
        read = bank = read_treebank(paths, self.reading, self.threads)
        if "clean" in self.given:
            bank = cleaned(bank)
        elif not self.warned and bank.is_annotated:
            self.warned = True
            note(
                "these trees hold traces, indices, function tags or identifiers, which are "
                "counted as they are; --clean removes them"
            )
        report_style(bank)
        if "unique" in self.given:
            before, bank = len(bank), dop.unique_trees(bank)
            note(f"duplicate trees dropped: {before - len(bank):,}")
        return _Input(read if "indices" in self.given else bank, bank)

    def count(self, source: _Input) -> None:
        by, budget = self.given.get("by"), self.given.get("budget", BUDGET)
        distinct = "distinct" in self.given
        counts: Any = dop.count_fragments(
            source.bank, distinct, by=by, budget=budget, threads=self.threads
        )
        if hasattr(sys, "set_int_max_str_digits"):
            # Python will not print a number of over 4,300 digits unless asked.
            sys.set_int_max_str_digits(0)
        if by:
            write_table([by, "distinct" if distinct else "count"], counts.items(), self.output)
        else:
            with write_text(self.output) as out:
                print(counts, file=out)

    @lazy_property
    def limits(self) -> dict[str, Any]:
        limits: dict[str, Any] = {}
        if "all" in self.given:
            limits = {"max_depth": MAX_DEPTH, "max_leaves": MAX_LEAVES, "min_count": MIN_COUNT}
        limits |= {name: self.given[name] for name in SEARCH if name in self.given}
        limits["cover"], limits["cover_sites"] = limits.get("cover", (None, None))
        limits.pop("part", None)
        return limits

    @property
    def running(self) -> dict[str, Any]:
        return {
            "part": self.given.get("part", (0, 1)),
            "threads": self.threads,
            "client": self.client,
        }

    def search_of(self, first: _Input, second: _Input | None = None) -> dop.FragmentSearch:
        if second:
            return dop.FragmentSearch(first.bank, "shared", other=second.bank, **self.limits)
        kind: Any = "all" if "all" in self.given else "recurring"
        return dop.FragmentSearch(first.bank, kind, **self.limits)

    def search(self, sources: list[_Input]) -> None:
        if self.given.keys() & LISTING:
            self.write(self.search_of(*sources).table(**self.running), sources, self.output)
        elif "folder" in self.given:
            search = self.search_of(*sources)
            search.write_folder(self.given["folder"], threads=self.threads, client=self.client)
        else:
            search = self.search_of(*sources)
            with self.lines(self.output) as stream:
                search.write(stream, **self.running)

    def keyness(self, first: _Input, second: _Input) -> None:
        kind: Any = "all" if "all" in self.given else "recurring"
        # Here --top cuts the ranking, and not the search.
        limits = {name: value for name, value in self.limits.items() if name != "top"}
        search = dop.FragmentSearch(first.bank + second.bank, kind, **limits)
        options = {name: self.given[name] for name in ("top", "min_files") if name in self.given}
        table = search.table(**self.running)
        ranked = dop.keyness(first.bank, second.bank, table, threads=self.threads, **options)
        write_table(list(ranked.columns), ranked.itertuples(index=False), self.output)

    def look_up(self, wanted: Treebank | dop.FragmentTable, source: _Input, output: str) -> None:
        table = dop.lookup(wanted, source.bank, self.threads, client=self.client)
        self.write(table, [source], output)

    def batch(self, first: str, files: list[str]) -> None:
        folder = self.given["batch"]
        # The first argument may be a glob, whose signs Windows allows in no file name.
        prefix = re.sub(r'[*?<>:"|]', "", os.path.basename(os.path.normpath(first)))
        outputs = [os.path.join(folder, f"{prefix}_{os.path.basename(file)}") for file in files]
        if len(set(map(canonical_name, outputs))) < len(outputs):
            raise click.UsageError("two of these files have one name, so their results would too")
        inputs = set(map(canonical_name, [*files, *listing(first)[0]]))
        if clash := [output for output in outputs if canonical_name(output) in inputs]:
            raise click.UsageError(f"{min(clash)} is both input and output; choose another folder")
        if "complete" in self.given:
            base = None
            wanted = dop.lookup(dop.read_fragments(first, encoding=self.reading.encoding), [])
        else:
            base = self.read([first])
        os.makedirs(folder, exist_ok=True)
        for file, output in zip(files, outputs, strict=True):
            source = self.read([file])
            if base:
                wanted = self.search_of(base, source).table(**self.running)
            self.look_up(wanted, source, output)

    def write(self, table: dop.FragmentTable, sources: list[_Input], output: str) -> None:
        if "sort" in self.given:
            table = table.sort()
        if "matrix" in self.given:
            self.save_matrix(table, sources)
        with self.lines(output) as stream:
            if "indices" in self.given:
                banks, numbers = (
                    [each.bank for each in sources],
                    [each.numbers() for each in sources],
                )
                dop.write_occurrences(table, banks, stream, numbers=numbers, threads=self.threads)
            else:
                table.write(stream, relative="relfreq" in self.given, threads=self.threads)

    def save_matrix(self, table: dop.FragmentTable, sources: list[_Input]) -> None:
        files = [item for source in sources for item in source.bank.by_file().items()]
        if len(files) == 1:
            documents: Any = files[0][1]
            names = [f"{tree.file}:{tree.line}" for tree in documents]
        else:
            names, documents = [str(file) for file, _ in files], [bank for _, bank in files]
        matrix = dop.document_matrix(table, documents, self.threads, client=self.client)
        import numpy as np

        # These are the arrays of SciPy's save_npz, whose reader passes over any others.
        arrays = {name: getattr(matrix, name) for name in ("indices", "indptr", "shape", "data")}
        with write_binary(self.given["matrix"], (".npz",), is_text=False) as stream:
            np.savez_compressed(stream, format=b"csr", row_names=names, **arrays)
        rows = "trees" if len(files) == 1 else "files"
        note(f"the matrix has {len(names):,} {rows} as rows, which its array row_names lists")

    @contextmanager
    def lines(self, output: str) -> Iterator[BinaryIO]:
        # The names that --batch makes end as those of its treebanks do.
        with open_listing(output, any_name="batch" in self.given) as stream:
            is_shown = on_terminal(output) and "indices" not in self.given
            yield laid_out(stream, _counts_first) if is_shown else stream


def _counts_first(cells: list[str]) -> str:
    return "".join(f"{count:>12}  " for count in cells[1:]) + cells[0]
