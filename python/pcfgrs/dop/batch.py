"""One list of fragments for each of many treebanks, as disco-dop's ``--batch`` writes them."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

from pcfgrs._base.files import StrPath, path_name, suffix_of, write_binary
from pcfgrs._base.filesystem import canonical_name
from pcfgrs._base.folders import find_data_files, listing
from pcfgrs.dop.fragment import read_fragments
from pcfgrs.dop.matching import as_table, lookup, write_occurrences
from pcfgrs.dop.search import FragmentSearch
from pcfgrs.errors import InputError
from pcfgrs.treebank.files import TreeFiles

if TYPE_CHECKING:
    from collections.abc import Iterable

    from distributed import Client
    from typing_extensions import Unpack

    from pcfgrs.dop.limits import Limits


def write_batch(
    first: StrPath | TreeFiles,
    others: StrPath | Iterable[StrPath] | TreeFiles,
    folder: StrPath,
    *,
    complete: bool = False,
    sort: bool = False,
    relative: bool = False,
    indices: bool = False,
    encoding: str | None = None,
    threads: int | None = None,
    client: Client | None = None,
    **limits: Unpack[Limits],
) -> list[str]:
    """Compare ``first``, A, with each file B of ``others``, and write ``folder/A_B``.

    Each output lists the fragments that A and B share, with their counts in B. Returns their paths.

    Args:
        first: A treebank; with ``complete``, a file of fragments.
        others: The treebanks, one in each file.
        folder: Where to write. It is made if need be.
        complete: Look up the fragments that ``first`` lists, and search for none.
        sort: Put the most frequent first.
        relative: Write each count over the total for its root label.
        indices: Write the tree of each occurrence in place of a count.
        encoding: That of the files that are given as paths, if not UTF-8.
        threads: The threads to use; every core by default.
        client: A Dask client, on whose cluster the work is done.
        **limits: Those of `FragmentSearch`.

    >>> from pcfgrs import Treebank
    >>> Treebank(["(S (N owls) hoot)"]).write("a.mrg")
    >>> Treebank(["(S (N bats) hoot)"]).write("b.mrg")
    >>> [open(path).read() for path in write_batch("a.mrg", "b.mrg", "out")]
    ['(S (N ) hoot)\\t1\\n']
    """
    if not isinstance(others, TreeFiles):
        others = TreeFiles(find_data_files(others), encoding=encoding)
    outputs = _outputs(first, others.names, path_name(folder))
    wanted: Any
    if not complete:
        files = first if isinstance(first, TreeFiles) else TreeFiles(first, encoding=encoding)
        base = files.read(threads)
    elif limits or isinstance(first, TreeFiles):
        raise InputError("with complete=True, give the path of a file of fragments and no limits")
    else:
        wanted = as_table(read_fragments(first, encoding=encoding))
    os.makedirs(path_name(folder), exist_ok=True)
    for file, output in zip(others.each_file(), outputs, strict=True):
        file.spool()
        if not complete:
            search = FragmentSearch(base, "shared", other=file, **limits)
            wanted = search.table(threads=threads, client=client)
        table = lookup(wanted, file, threads, client=client)
        table = table.sort() if sort else table
        # An output's name ends as its treebank's does, and so promises nothing of its format.
        with write_binary(output, (suffix_of(output),)) as stream:
            if indices:
                write_occurrences(table, [file], stream, threads=threads, client=client)
            else:
                table.write(stream, relative=relative, threads=threads)
    return outputs


def _outputs(first: StrPath | TreeFiles, files: list[str], folder: str) -> list[str]:
    name = first._name if isinstance(first, TreeFiles) else path_name(first)
    # The first argument may be a glob, whose signs Windows allows in no file name.
    prefix = re.sub(r'[*?<>:"|]', "", os.path.basename(os.path.normpath(name)))
    outputs = [os.path.join(folder, f"{prefix}_{os.path.basename(file)}") for file in files]
    if len(set(map(canonical_name, outputs))) < len(outputs):
        raise InputError("two of these files have one name, so their results would too")
    own = first.names if isinstance(first, TreeFiles) else listing(name)[0]
    inputs = set(map(canonical_name, [*files, *own]))
    if clash := [output for output in outputs if canonical_name(output) in inputs]:
        raise InputError(f"{min(clash)} is both input and output; choose another folder")
    return outputs
