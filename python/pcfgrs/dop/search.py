"""Finding fragments: all of them, those that recur, and those that two treebanks share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath
from pcfgrs._base.memory import result_budget
from pcfgrs._base.running import one_of, progress_bar, thread_count, whole_number
from pcfgrs._cluster import Shared
from pcfgrs.dop._folder import part_name, replacing_parts
from pcfgrs.dop._parts import MAX_PARTS, Indexed, Part, Parts
from pcfgrs.dop._two_passes import in_two_passes, needs_two_passes
from pcfgrs.dop.indexing import whole_index
from pcfgrs.dop.limits import MAX_DEPTH, MAX_LEAVES, MIN_COUNT, NAMES, checked_limits
from pcfgrs.dop.table import FragmentTable, Output, opened
from pcfgrs.errors import InputError, LimitError
from pcfgrs.treebank.blocks import Blocks
from pcfgrs.treebank.files import TreeFiles, Trees, as_source

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

    from pcfgrs.dop.limits import Limits, LimitsOfAll

Held = TypeVar("Held")

WHOLE = (0, 1)

_Route = _core.FragmentIndex | Parts | FragmentTable


@dataclass(frozen=True, repr=False)
class FragmentSearch:
    """A search that is yet to run: into a table, or into a file without holding the results.

    Limits apply to each fragment, and None is no limit. With ``client=``, a Dask client, a search
    runs on its cluster. All fragments with a ``min_count`` are found in any number of trees, in two
    passes if those do not fit in memory. The other kinds need all trees in memory.

    Args:
        bank: The trees, which are searched as they are; or paths, or `TreeFiles`.
        kind: ``"recurring"``, ``"all"`` or ``"shared"``.
        other: The second treebank of a search for shared fragments.
        max_depth: Levels of rules; a single rule has depth 1.
        max_leaves: Words and substitution sites together.
        max_words: Words.
        max_sites: Substitution sites.
        min_words: The fewest words.
        min_count: The fewest occurrences, in both treebanks together if there are two.
        top: Keep only so many, the most frequent first.
        cover: Add all fragments of ``bank`` up to this depth, whatever the limits.
        cover_sites: The most substitution sites in those.
        max_fragments: Raise a LimitError rather than list more. By default that is ten million
            for all fragments and for a cover; recurring and shared ones have no such limit.

    >>> search = FragmentSearch(["(S (N owls) (V hoot))", "(S (N owls) (V fly))"], cover=1)
    >>> search.table(part=(0, 2)) + search.table(part=(1, 2)) == search.table()
    True
    """

    bank: Trees
    kind: Literal["recurring", "all", "shared"] = "recurring"
    _: KW_ONLY
    other: Trees | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    max_words: int | None = None
    max_sites: int | None = None
    min_words: int = 0
    min_count: int = 1
    top: int | None = None
    cover: int | None = None
    cover_sites: int | None = None
    max_fragments: int | None = None

    def __post_init__(self) -> None:
        one_of("kind", self.kind, ("recurring", "all", "shared"))
        if (self.kind == "shared") != (self.other is not None):
            raise InputError("kind='shared' and other= go together")
        other = None if self.other is None else as_source(self.other)
        vars(self).update(checked_limits({name: getattr(self, name) for name in NAMES}))
        vars(self).update(bank=as_source(self.bank), other=other)

    def table(
        self, *, part: Part = WHOLE, threads: int | None = None, client: Client | None = None
    ) -> FragmentTable[Any]:
        """Run the search. A table that would not fit in memory is a LimitError.

        ``part=(k, n)`` runs the k-th of n parts, from 0. Joined in order, the parts equal the
        whole; but each has its own ``top``, so sort those and take the top again.

        >>> list(FragmentSearch(["(S (N owls) hoot)", "(S (N bats) hoot)"]).table())
        [('(S (N ) hoot)', 2)]
        """
        part, threads = _checked(part, client), thread_count(threads)
        route = self._route(part, threads, client)
        if isinstance(route, FragmentTable):
            return route
        with progress_bar(_core.FRAGMENT_TASKS, "tasks", "searching") as progress:
            if isinstance(route, Parts):
                return route.table(progress)
            return FragmentTable._wrap(route.find(self, part, result_budget(), threads, progress))

    def write(
        self,
        path: Output,
        *,
        part: Part = WHOLE,
        threads: int | None = None,
        client: Client | None = None,
    ) -> None:
        """Write what ``table().write(path)`` would, as it is found, in bounded memory.

        >>> FragmentSearch(["(S (N owls) hoot)", "(S (N bats) hoot)"]).write("recurring.tsv")
        >>> open("recurring.tsv").read()
        '(S (N ) hoot)\\t2\\n'
        """
        part, threads = _checked(part, client), thread_count(threads)
        with opened(path, "count", 1 if self.other is None else 2) as out:
            self._write(self._route(part, threads, client), out, part, threads)

    def write_folder(
        self, folder: StrPath, *, threads: int | None = None, client: Client | None = None
    ) -> None:
        """Write numbered parts which, joined in the order of their names, are what `write` gives.

        Workers write their own parts, so they must share the folder above ``folder``. It appears
        once all parts are written, and may replace only an empty folder or one of earlier parts.
        Without a client, with ``top``, or after two passes, there is one part.

        >>> import os
        >>> FragmentSearch(["(S (N owls) hoot)", "(S (N bats) hoot)"]).write_folder("recurring")
        >>> os.listdir("recurring")
        ['part-0000000-of-0000001.tsv']
        """
        threads = thread_count(threads)
        with replacing_parts(folder) as draft:
            route = self._route(WHOLE, threads, client)
            if isinstance(route, Parts) and self.top is None:
                with progress_bar(_core.FRAGMENT_TASKS, "tasks", "searching") as progress:
                    route.write_folder(draft, progress)
            else:
                with opened(draft / part_name(0, 1)) as out:
                    self._write(route, out, WHOLE, threads)

    def _write(self, route: _Route, out: Any, part: Part, threads: int | None) -> None:
        with progress_bar(_core.FRAGMENT_TASKS, "tasks", "searching") as progress:
            if isinstance(route, FragmentTable):
                route.write(out, threads=threads)
            elif not isinstance(route, Parts):
                route.write(out.write, self, part, result_budget(), threads, progress)
            elif self.top is None:
                route.write(out.write, progress)
            else:
                route.table(progress).write(out, threads=threads)

    def _route(self, part: Part, threads: int | None, client: Client | None) -> _Route:
        """An index to search here, the parts to run on a cluster, or what two passes have found."""
        blocks, limits = Blocks([as_source(self.bank)], threads, client), self._limits()
        if client is not None:
            if needs_two_passes(blocks, limits):
                return in_two_passes(blocks, limits)
            return self._parts(client, threads)
        # The index is built once, for all the parts that this process runs.
        kept: dict[str, _core.FragmentIndex] = vars(self)
        if "_built" in kept:
            return kept["_built"]
        if part == WHOLE and self.other is None:
            found = held_or_searched(blocks, limits, whole_index)
        else:
            with needing_all_trees(self.kind):
                found = self._index(threads)
        return found if isinstance(found, FragmentTable) else kept.setdefault("_built", found)

    def _index(self, threads: int | None) -> _core.FragmentIndex:
        sides = (side for side in (self.bank, self.other) if side is not None)
        return whole_index(*(Blocks([as_source(side)], threads) for side in sides))

    def _parts(self, client: Client, threads: int | None) -> Parts:
        """Every worker gets all the trees, and builds its own index. This machine builds none."""
        kept: dict[str, Any] = vars(self)
        if "_in_memory" not in kept and TreeFiles in map(type, (self.bank, self.other)):
            with needing_all_trees(self.kind):
                sides: list[Any] = [
                    it.read(threads) if isinstance(it, TreeFiles) else it
                    for it in (self.bank, self.other)
                ]
            kept["_in_memory"] = replace(self, bank=sides[0], other=sides[1])
        search = kept.get("_in_memory", self)
        trees = len(search.bank) + len(search.other or ())
        return Parts(Shared(None, FragmentSearch._indexed, search), self._limits(), trees, client)

    def _indexed(self) -> Indexed:
        return Indexed(self._index(1), self._limits())

    def _limits(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("kind", *NAMES)}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __repr__(self) -> str:
        banks = " and ".join(repr(bank) for bank in (self.bank, self.other) if bank is not None)
        return f"<FragmentSearch for {self.kind} fragments of {banks}>"


def held_or_searched(
    blocks: Blocks, limits: dict[str, Any], hold: Callable[[Blocks], Held]
) -> Held | FragmentTable:
    """``hold(blocks)``, which needs all trees in memory; or else the result of two passes."""
    if not needs_two_passes(blocks, limits):
        try:
            with needing_all_trees(limits["kind"]):
                return hold(blocks)
        except LimitError:
            # The memory that trees take could only be guessed from the size of their text.
            if limits["kind"] != "all":
                raise
    return in_two_passes(blocks, limits)


def table_of(blocks: Blocks, limits: dict[str, Any]) -> FragmentTable:
    """The result of a search of several sources together, on this machine."""
    found = held_or_searched(blocks, limits, whole_index)
    if isinstance(found, FragmentTable):
        return found
    query = SimpleNamespace(**limits)
    return FragmentTable._wrap(found.find(query, WHOLE, result_budget(), blocks.threads, None))


@contextmanager
def needing_all_trees(kind: str) -> Iterator[None]:
    """If the trees do not fit in memory, name the search that does not need them to."""
    try:
        yield
    except LimitError as error:
        what = "a part of a search needs" if kind == "all" else f"{kind} fragments need"
        remedy = f"{what} all trees in memory, but {{}} works on any number of trees".format
        raise error.with_remedy(
            remedy("dop.fragments with a min_count"), remedy("--all with --min-count")
        ) from None


def _checked(part: Part, client: Client | None) -> Part:
    if not isinstance(part, tuple | list) or len(part) != 2:
        raise InputError(f"part must be a pair (k, n), not {part!r}")
    parts = whole_number("the number of parts", part[1], 1, MAX_PARTS)
    if parts > 1 and client is not None:
        raise InputError("a cluster makes its own parts: give part= or client=, not both")
    return whole_number("a part's number", part[0], 0, parts - 1), parts


def fragments(
    bank: Trees,
    max_depth: int | None = MAX_DEPTH,
    max_leaves: int | None = MAX_LEAVES,
    min_count: int = MIN_COUNT,
    *,
    threads: int | None = None,
    client: Client | None = None,
    **limits: Unpack[LimitsOfAll],
) -> FragmentTable:
    """All fragments within some limits, with their counts. ``FragmentSearch`` has the limits.

    If the trees do not fit in memory, they are read twice, a block at a time.

    >>> fragments(["(S (N owls) (V hoot))", "(S (N owls) (V fly))"])
    count  fragment
        2  (S (N owls) (V ))
        2  (S (N ) (V ))
        2  (N owls)
    """
    search = FragmentSearch(
        bank, "all", max_depth=max_depth, max_leaves=max_leaves, min_count=min_count, **limits
    )
    return search.table(threads=threads, client=client)


def recurring_fragments(
    bank: Trees,
    threads: int | None = None,
    *,
    client: Client | None = None,
    **limits: Unpack[Limits],
) -> FragmentTable:
    """The largest fragments that any two trees have in common: those that disco-dop finds.

    A count is of all occurrences, inside a larger fragment too. ``FragmentSearch`` has the
    limits, and writes a set that is too large for memory.

    >>> recurring_fragments(["(S (N owls) (V hoot))", "(S (N owls) (V fly))"], max_depth=2)
    count  fragment
        2  (S (N owls) (V ))
    """
    return FragmentSearch(bank, "recurring", **limits).table(threads=threads, client=client)


def shared_fragments(
    first: Trees,
    second: Trees,
    threads: int | None = None,
    *,
    client: Client | None = None,
    **limits: Unpack[Limits],
) -> FragmentTable[tuple[str, int, int]]:
    """The largest fragments that a tree of one treebank has in common with a tree of the other.

    ``FragmentSearch`` has the limits.

    >>> shared_fragments(["(S (N owls) hoot)"], ["(S (N bats) hoot)", "(S (N cats) hoot)"])
    count_first  count_second  fragment
              1             2  (S (N ) hoot)
    """
    return FragmentSearch(first, "shared", other=second, **limits).table(
        threads=threads, client=client
    )
