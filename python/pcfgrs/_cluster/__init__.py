"""One loop over the tasks of a job, which runs them here or on a Dask cluster.

Only `driver` and `worker` import Dask, and they load when there is a client.
"""

from pcfgrs._cluster.loop import (
    CHUNK,
    ask_workers,
    checked_client,
    run_sentences,
    run_side_by_side,
    run_tasks,
    worker_threads,
)
from pcfgrs._cluster.shared import Shared, Work

__all__ = [
    "CHUNK",
    "Shared",
    "Work",
    "ask_workers",
    "checked_client",
    "run_sentences",
    "run_side_by_side",
    "run_tasks",
    "worker_threads",
]
