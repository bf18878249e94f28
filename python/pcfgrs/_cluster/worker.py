"""What runs on the cluster: keeping models, and running one task."""

from __future__ import annotations

import pickle
import threading
from dataclasses import dataclass
from typing import Any, cast

from distributed import Scheduler, SchedulerPlugin, Status, Worker, WorkerPlugin, get_worker

from pcfgrs._base.memory import result_budget
from pcfgrs._core import __version__
from pcfgrs.errors import PcfgrsError

_SWEEP_DELAY_SECONDS = 3


class Piece(WorkerPlugin):
    """Some bytes of a pickled model.

    It is a plugin because the scheduler keeps plugins, and gives them to each worker that joins.
    The first piece of a model also holds the model itself, once it is unpickled.
    """

    lock: threading.Lock

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.model: Any = None

    def setup(self, worker: Worker) -> None:
        self.lock = threading.Lock()


class Sweeper(SchedulerPlugin):
    """Drops the models of a client that has left, however it ended."""

    name = "pcfgrs"
    idempotent = True

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        # The names are listed before the delay. A client that reconnects meanwhile sends new pieces
        # under the same prefix, and those must stay.
        names = [name for name in scheduler.worker_plugins if name.startswith(name_prefix(client))]

        async def sweep() -> None:
            for name in names:
                if name in scheduler.worker_plugins and scheduler.status == Status.running:
                    await scheduler.unregister_worker_plugin(None, name)

        # A local cluster closes right after its client, and a closing worker would log an error.
        scheduler.loop.call_later(_SWEEP_DELAY_SECONDS, sweep)


def name_prefix(client_id: str) -> str:
    """How the names of one client's pieces begin."""
    return f"pcfgrs-{client_id}-"


@dataclass(frozen=True)
class Handle:
    """What a task carries in place of a model: the names of the model's pieces."""

    pieces: tuple[str, ...]
    base: Handle | None

    def model(self, worker: Worker) -> Any:
        """This worker's copy, which the first task makes while the others wait."""
        pieces = [cast(Piece, worker.plugins[name]) for name in self.pieces]
        first = pieces[0]
        with first.lock:
            # The bytes are dropped once the model is made.
            if first.data:
                make, source = pickle.loads(b"".join(piece.data for piece in pieces))
                first.model = make(source, self.base.model(worker)) if self.base else make(source)
                for piece in pieces:
                    piece.data = b""
        return first.model


class _Cancelled(Exception):
    """Ends a task whose result nobody waits for."""


def run_task(version: str, job: bytes) -> bytes | None:
    """Run one task. The job and its result are pickled by us, since Dask would spend time on
    looking through lists for futures, and on hashing them."""
    worker = get_worker()
    if version != __version__:
        raise PcfgrsError(
            f"the worker {worker.address} has pcfgrs {__version__}, and the client has {version}; "
            "install the same release everywhere"
        )
    state = worker.state.tasks[worker.get_current_task()]

    def watch(_: int) -> None:
        if state.state == "cancelled":
            raise _Cancelled

    work, handle, task = pickle.loads(job)
    try:
        return pickle.dumps(work(handle.model(worker), task, 1, watch), pickle.HIGHEST_PROTOCOL)
    except _Cancelled:
        return None


def task_budget(worker: Worker | None = None) -> int:
    """The memory for one task's result: its share of what a result may take on this worker."""
    worker = worker or get_worker()
    limit = worker.memory_manager.memory_limit
    budget: int = min(result_budget(), limit // 4) if limit else result_budget()
    return budget // worker.state.nthreads
