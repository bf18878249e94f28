"""The work of ``pcfgrs fragments``, once its options are checked."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pcfgrs.dop as dop
from pcfgrs._base.files import write_binary, write_text
from pcfgrs._base.folders import find_data_files
from pcfgrs.cli.shared.common import note, on_terminal, write_table
from pcfgrs.cli.shared.treebank_options import Reading, report_reading, tree_files
from pcfgrs.dop.counting import BUDGET
from pcfgrs.dop.limits import with_defaults
from pcfgrs.formats.listings import laid_out
from pcfgrs.treebank.files import ReadingReport, TreeFiles

if TYPE_CHECKING:
    from distributed import Client

    from pcfgrs.dop.table import Output

_LIMITS = ("max_depth", "max_leaves", "max_words", "max_sites", "min_words", "min_count")
SEARCH = (*_LIMITS, "top", "cover", "max_fragments", "part")
LISTING = ("indices", "relfreq", "sort", "matrix")
KEYNESS = (
    "min_files",
    "punctuation",
    "ignore_case",
    "single_words",
    "repeats",
    "by_document",
    "fdr",
)


@dataclass
class FragmentsRun:
    """One run of the command, with the options that were given."""

    reading: Reading
    given: dict[str, Any]
    output: str
    threads: int | None
    client: Client | None
    has_noted_annotation: bool = False

    def files(self, paths: Sequence[str]) -> TreeFiles:
        """Some treebanks, to be read and cleaned as the options say."""
        files = tree_files(paths, self.reading, self._report)
        files = files.clean() if "clean" in self.given else files
        if self.given.keys() & {"indices", "matrix"}:
            # These take a further pass.
            files.spool()
        return files.unique() if "unique" in self.given else files

    def count(self, paths: Sequence[str]) -> None:
        by, budget = self.given.get("by"), self.given.get("budget", BUDGET)
        distinct = "distinct" in self.given
        counts: Any = dop.count_fragments(
            self.files(paths), distinct, by=by, budget=budget, **self._where
        )
        if hasattr(sys, "set_int_max_str_digits"):
            # Python will not print a number of over 4,300 digits unless asked.
            sys.set_int_max_str_digits(0)
        if by:
            write_table([by, "distinct" if distinct else "count"], counts.items(), self.output)
        else:
            with write_text(self.output) as out:
                print(counts, file=out)

    def search(self, paths: Sequence[str], other: str | None = None) -> None:
        sources = [self.files(paths), *([self.files([other])] if other else [])]
        kind: Any = "shared" if other else self._kind
        limits = with_defaults(kind, self._limits)
        search = dop.FragmentSearch(sources[0], kind, other=sources[1] if other else None, **limits)
        part = self.given.get("part", (0, 1))
        if self.given.keys() & LISTING:
            self._write(search.table(part=part, **self._where), sources)
        elif "folder" in self.given:
            search.write_folder(self.given["folder"], **self._where)
        else:
            with self._lines() as output:
                search.write(output, part=part, **self._where)

    def keyness(self, paths: Sequence[str], listed: str | None) -> None:
        names = paths if len(paths) > 2 else ("first", "second")
        groups = {name: self.files([path]) for name, path in zip(names, paths, strict=True)}
        options = {name: self.given[name] for name in KEYNESS if name in self.given}
        if listed:
            options["fragments"] = dop.read_fragments(listed, encoding=self.reading.encoding)
        # Among the limits is --top, which here cuts the ranking and not the search.
        ranked = dop.keyness(groups, kind=self._kind, **options, **self._limits, **self._where)
        write_table(list(ranked.columns), ranked.itertuples(index=False), self.output)

    def look_up(self, listed: str, paths: Sequence[str]) -> None:
        wanted = dop.read_fragments(listed, encoding=self.reading.encoding)
        files = self.files(paths)
        self._write(dop.lookup(wanted, files, **self._where), [files])

    def batch(self, first: str, paths: Sequence[str]) -> None:
        complete = "complete" in self.given
        dop.write_batch(
            first if complete else self.files([first]),
            self.files(find_data_files(paths)),
            self.given["batch"],
            complete=complete,
            sort="sort" in self.given,
            relative="relfreq" in self.given,
            indices="indices" in self.given,
            encoding=self.reading.encoding,
            **self._where,
            **self._limits,
        )

    @property
    def _kind(self) -> Any:
        return "all" if "all" in self.given else "recurring"

    @property
    def _limits(self) -> dict[str, Any]:
        limits = {
            name: self.given[name] for name in SEARCH if name in self.given and name != "part"
        }
        if "cover" in limits:
            limits["cover"], limits["cover_sites"] = limits["cover"]
        return limits

    @property
    def _where(self) -> dict[str, Any]:
        return {"threads": self.threads, "client": self.client}

    def _report(self, report: ReadingReport) -> None:
        report_reading(report)
        if report.is_annotated and "clean" not in self.given and not self.has_noted_annotation:
            self.has_noted_annotation = True
            note(
                "these trees hold traces, indices, function tags or identifiers, which are "
                "counted as they are; --clean removes them"
            )
        if report.style_error:
            note(report.style_error.describe(command_line=True))
        if "unique" in self.given:
            note(f"duplicate trees dropped: {report.duplicates:,}")

    def _write(self, table: dop.FragmentTable, sources: list[TreeFiles]) -> None:
        if "sort" in self.given:
            table = table.sort()
        if "matrix" in self.given:
            self._save_matrix(table, sources)
        with self._lines() as output:
            if "indices" in self.given:
                dop.write_occurrences(table, sources, output, **self._where)
            else:
                table.write(output, relative="relfreq" in self.given, threads=self.threads)

    def _save_matrix(self, table: dop.FragmentTable, sources: list[TreeFiles]) -> None:
        rows: Any = "files" if sum(len(source.names) for source in sources) > 1 else "trees"
        matrix = dop.document_matrix(table, sources, rows=rows, **self._where)
        if rows == "files" and len(matrix.row_names) == 1:
            # The other files, such as a README, held no trees.
            matrix = dop.document_matrix(table, sources, rows=(rows := "trees"), **self._where)
        dop.save_matrix(matrix, self.given["matrix"])
        note(f"the matrix has {matrix.shape[0]:,} {rows} as rows, which its array row_names lists")

    @contextmanager
    def _lines(self) -> Iterator[Output]:
        """Where lines of fragments go. A person reads them better with the counts in front."""
        if on_terminal(self.output) and "indices" not in self.given:
            with write_binary(self.output) as stream:
                yield laid_out(stream, _counts_first)
        else:
            yield self.output


def _counts_first(cells: list[str]) -> str:
    return "".join(f"{count:>12}  " for count in cells[1:]) + cells[0]
