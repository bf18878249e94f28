"""The client's side: sending models once, and keeping a bounded number of tasks under way."""

from __future__ import annotations

import asyncio
import os
import pickle
import time
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm.core import CommClosedError

from pcfgrs._cluster.shared import M, R, Shared, T, Work
from pcfgrs._cluster.worker import Handle, Piece, Sweeper, name_prefix, run_task
from pcfgrs._core import __version__
from pcfgrs.errors import PcfgrsError, PcfgrsWarning

# The tasks that are under way for each thread of the cluster. Results are taken in order, so with
# only one each, every thread would wait for the slowest.
_AHEAD = 4
# Dask cannot pass one string of bytes that is over 2 GB.
_PIECE_BYTES = 1 << 28
_SEND_ATTEMPTS = 3
_RECOUNT_SECONDS = 1.0
_PATIENCE_SECONDS = 10.0
_LOST = "the connection to the Dask scheduler is closed"

# The models that workers already have. A key is the client, the model's source and the function
# that makes it. Its value is the connection that it was sent over, and the handle that tasks use.
_sent: dict[tuple[str, int, object], tuple[object, Handle]] = {}


def worker_threads(client: Client) -> int:
    """The threads of all workers."""
    with _plain_errors(client):
        try:
            return sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        except OSError:
            raise PcfgrsError(_LOST) from None


def ask_workers(client: Client, question: Callable[..., R], *arguments: Any) -> list[R]:
    """What a function returns on each worker. A worker that fails just then gives no answer."""
    with _plain_errors(client):
        return list(client.run(question, *arguments, on_error="ignore").values())


def run(
    work: Work[M, T, R], shared: Shared[M], tasks: Iterable[T], client: Client
) -> Iterator[tuple[T, R]]:
    """Each task with its result, in order. Closing the iterator cancels what is under way."""
    window = _Window(client)
    unread = iter(tasks)
    try:
        while True:
            try:
                task = next(unread)
            except StopIteration:
                break
            except Exception:
                # As on one machine, what came before the bad input is answered first.
                yield from window.drain()
                raise
            window.add(work, shared, task)
            while window.is_due():
                yield window.take()
        yield from window.drain()
    finally:
        window.cancel()


class _Window:
    """The tasks that are under way, each with its future, the oldest first."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._pending: deque[tuple[Any, Any]] = deque()
        self._threads, self._counted = worker_threads(client), time.monotonic()
        self._has_warned = False

    def add(self, work: Work[M, T, R], shared: Shared[M], task: T) -> None:
        with _plain_errors(self._client):
            job = pickle.dumps((work, _send(shared, self._client), task), pickle.HIGHEST_PROTOCOL)
            key = f"pcfgrs-{os.urandom(16).hex()}"
            self._pending.append((task, self._client.submit(run_task, __version__, job, key=key)))

    def is_due(self) -> bool:
        """Whether to take the oldest result now: it is ready, or too many tasks are under way."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._threads, self._counted = worker_threads(self._client), time.monotonic()
        is_full = len(self._pending) > _AHEAD * max(self._threads, 1)
        return is_full or (bool(self._pending) and self._pending[0][1].done())

    def take(self) -> tuple[Any, Any]:
        task, future = self._pending[0]
        with _plain_errors(self._client):
            data = self._wait(future)
        self._pending.popleft()
        future.release()
        return task, pickle.loads(data)

    def drain(self) -> Iterator[tuple[Any, Any]]:
        while self._pending:
            yield self.take()

    def cancel(self) -> None:
        while self._pending:
            self._pending.pop()[1].release()

    def _wait(self, future: Any) -> Any:
        while not (self._has_warned or future.done()):
            with suppress(asyncio.TimeoutError):
                return future.result(_PATIENCE_SECONDS)
            if not worker_threads(self._client):
                self._has_warned = True
                warnings.warn("the cluster has no workers; waiting for one", PcfgrsWarning, 2)
        return future.result()


def _send(shared: Shared[Any], client: Client) -> Handle:
    """Send a model to all workers, those that join later included, unless that was done before."""
    key = (client.id, id(shared.source), shared.make)
    # The scheduler drops a client's models with its connection, and the client may reconnect.
    connection = client.scheduler_comm
    if key in _sent and _sent[key][0] is connection:
        return _sent[key][1]
    base = _send(shared.base, client) if shared.base else None
    data = pickle.dumps((shared.make, shared.source), pickle.HIGHEST_PROTOCOL)
    starts = range(0, len(data), _PIECE_BYTES)
    names = tuple(name_prefix(client.id) + os.urandom(8).hex() for _ in starts)
    withdraw = weakref.finalize(shared.source, _withdraw, key, weakref.ref(client), names)
    withdraw.atexit = False
    try:
        _register(client, Sweeper(), Sweeper.name)
        for name, start in zip(names, starts, strict=True):
            _register(client, Piece(data[start : start + _PIECE_BYTES]), name)
    except BaseException:
        withdraw()
        raise
    _sent[key] = connection, Handle(names, base)
    return _sent[key][1]


def _register(client: Client, plugin: Piece | Sweeper, name: str) -> None:
    for attempts_left in reversed(range(_SEND_ATTEMPTS)):
        try:
            client.register_plugin(plugin, name=name)
            return
        except ImportError as error:
            raise PcfgrsError(
                f"install pcfgrs {__version__} on the scheduler and on every worker: {error}"
            ) from None
        except OSError as error:
            # If one worker dies while the model is being sent, Dask reports failure for all.
            if not attempts_left:
                raise PcfgrsError(f"cannot send the model to the cluster: {error}") from None


def _withdraw(
    key: tuple[str, int, object], owner: weakref.ref[Client], names: tuple[str, ...]
) -> None:
    """Free a model on the cluster. The garbage collector calls this, so it must not wait."""
    _sent.pop(key, None)
    client = owner()
    if client is None or client.status != "running":
        return
    scheduler: Any = client.scheduler

    async def unregister() -> None:
        for name in names:
            # The client may be closing, and then the Sweeper does this.
            with suppress(Exception):
                await scheduler.unregister_worker_plugin(name=name)

    if client.loop:
        client.loop.add_callback(unregister)


@contextmanager
def _plain_errors(client: Client) -> Iterator[None]:
    """Turn Dask's errors into one-line messages. An error that a task raised is left as it is."""
    if client.status != "running":
        raise PcfgrsError(_LOST)
    try:
        yield
    except KilledWorker:
        raise PcfgrsError(
            "each worker that ran one of the tasks died, most likely for lack of memory; "
            "give the workers more memory or fewer threads"
        ) from None
    except (CancelledError, CommClosedError):
        raise PcfgrsError("the Dask scheduler has gone, or has cancelled the job") from None
