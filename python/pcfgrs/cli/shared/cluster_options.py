"""The ``--scheduler`` option."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from pcfgrs.errors import InputError, PcfgrsError

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10


def scheduler_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add ``--scheduler``, and pass the command ``client``: a connection to it, or None."""

    @wraps(command)
    def connected(*args: Any, scheduler: str | None, **options: Any) -> None:
        if scheduler is None:
            command(*args, client=None, **options)
            return
        client = _connect(scheduler)
        try:
            command(*args, client=client, **options)
        finally:
            client.close()  # type: ignore[no-untyped-call]

    return click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster: tcp://HOST:PORT."
    )(connected)


def _connect(address: str) -> Client:
    import logging

    # Given an empty address, Dask would start a local cluster of its own.
    if not address.strip():
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        import dask.config
        from distributed import Client
    except ImportError:
        raise PcfgrsError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    # Dask logs a traceback for each failure that it also raises.
    for name in ("distributed", "distributed.client", "tornado", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    # Dask's default timeout is half a minute. Shorten it, unless the user has set one.
    setting = "distributed.comm.timeouts.connect"
    timeout = dask.config.get(setting)
    if timeout == dask.config.get(setting, config=dask.config.merge(*dask.config.defaults)):
        timeout = _CONNECT_SECONDS

    class Connection(Client):
        def __del__(self) -> None:
            """Do nothing. Dask's own method hangs if the client failed to start."""

    try:
        return Connection(address, timeout=timeout, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError:
        raise PcfgrsError(f"no Dask scheduler answers at {address}") from None
    except (ValueError, TypeError, OverflowError, RuntimeError) as error:
        raise InputError(f"cannot use the scheduler address {address!r}: {error}") from None
