"""The loop that every batch call goes through."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from pcfgrs._base.memory import usable_threads
from pcfgrs._base.running import Progress, chunks, progress_bar
from pcfgrs._cluster.shared import M, R, Shared, T, Work
from pcfgrs.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

# Enough sentences to fill the SIMD lanes with like lengths, and few enough to spread over workers.
# The last bits of a sum depend on how it is cut into chunks, so every machine uses the same size.
CHUNK = 2048

# On Windows, a wait without a time limit does not notice Ctrl-C.
_POLL_SECONDS = 0.1


def checked_client(client: Client | None) -> Client | None:
    """The checked value of a ``client=`` option; None means this machine."""
    if client is None:
        return None
    dask = sys.modules.get("distributed")
    is_client = dask is not None and isinstance(client, dask.Client)
    if not is_client:
        raise InputError(
            f"client must be a dask.distributed.Client, not {type(client).__name__}; "
            "Client(address) connects to a scheduler"
        )
    if client.asynchronous:
        raise InputError("client must not be asynchronous")
    return client


def worker_threads(client: Client) -> int:
    """How many tasks the cluster runs at once."""
    from pcfgrs._cluster import driver

    checked_client(client)
    return max(driver.worker_threads(client), 1)


def run_tasks(
    work: Work[M, T, R],
    shared: Shared[M],
    tasks: Iterable[T],
    threads: int | None,
    client: Client | None,
    report: Progress | None = None,
    size: Callable[[Any], int] = len,
) -> Iterator[tuple[T, R]]:
    """Each task with its result, in order. Tasks are read only a little ahead of the results.

    ``report`` is told the summed ``size`` of the work done. ``threads`` is for this machine: on
    a worker each task has one thread, and Dask runs as many tasks as the worker has threads.
    """
    done = 0

    def here(task: T) -> tuple[T, R]:
        return task, work(
            shared.model, task, threads, report and partial(_report_after, report, done)
        )

    results: Iterator[tuple[T, R]] = map(here, tasks)
    if client is not None:
        checked_client(client)
        from pcfgrs._cluster import driver

        results = driver.run(work, shared, tasks, client)
    try:
        for task, result in results:
            if report:
                done += size(task)
                report(done)
            yield task, result
    finally:
        # A traceback that holds this frame must not keep the cluster working.
        del results


def run_side_by_side(
    work: Work[M, T, R], model: M, tasks: Iterable[T], threads: int | None
) -> Iterator[R]:
    """The result of each task, in order. This machine runs the tasks as a worker would: several at
    once, with one thread each. If there are fewer tasks than threads, they share the others.
    """
    threads, tasks = usable_threads(threads), iter(tasks)
    first = list(islice(tasks, threads))
    width, tasks = len(first), chain(iter(first), tasks)
    del first
    if width <= 1:
        yield from (work(model, task, threads, None) for task in tasks)
        return
    from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait

    is_stopped = False
    pending: deque[Future[R]] = deque()

    def watch(_: int) -> None:
        if is_stopped:
            raise CancelledError

    def oldest() -> R:
        while not wait([pending[0]], _POLL_SECONDS).done:
            pass
        return pending.popleft().result()

    pool = ThreadPoolExecutor(width)
    try:
        for task in tasks:
            # In the caller's context a task knows that a progress bar is open, and adds none.
            run = partial(work, model, task, threads // width, watch)
            pending.append(pool.submit(copy_context().run, run))
            if len(pending) >= 2 * width:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        is_stopped = True
        pool.shutdown(cancel_futures=True)


def ask_workers(client: Client, question: Callable[..., R], *arguments: Any) -> list[R]:
    """What a function returns on each worker that the cluster has now. It is given the worker as
    ``dask_worker``, if it takes that."""
    from pcfgrs._cluster import driver

    checked_client(client)
    return driver.ask_workers(client, question, *arguments)


def run_sentences(
    work: Work[M, list[T], R],
    shared: Shared[M],
    sentences: Iterable[T],
    threads: int | None,
    client: Client | None,
    total: int | None,
    label: str = "",
) -> Iterator[tuple[list[T], R]]:
    """`run_tasks` over chunks of sentences, with a progress bar."""
    with progress_bar(total, "sentences", label) as report:
        yield from run_tasks(work, shared, chunks(sentences, CHUNK), threads, client, report)


def _report_after(report: Progress, earlier: int, done: int) -> None:
    report(earlier + done)
