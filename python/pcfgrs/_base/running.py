"""What long calls share: progress bars, and checks of their numeric options."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from numbers import Real
from typing import TypeVar, cast

from pcfgrs.errors import InputError

T = TypeVar("T")

Progress = Callable[[int], None]

MAX_THREADS = 1024

_bar_is_open = ContextVar("bar_is_open", default=False)


@contextmanager
def progress_bar(
    total: int | None, unit: str, label: str = ""
) -> Iterator[Callable[..., None] | None]:
    """Show a progress bar, and give a callback that takes the units done and an optional note.

    There is no bar, and the callback is None, inside another bar or if stderr is not a terminal.
    """
    if _bar_is_open.get() or sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    token = _bar_is_open.set(True)
    try:
        with tqdm(total=total, unit=f" {unit}", desc=label, delay=1, leave=False) as bar:

            def report(done: int, note: str = "") -> None:
                bar.set_postfix_str(note, refresh=False)
                bar.update(done - bar.n)

            yield report
    finally:
        _bar_is_open.reset(token)


def whole_number(name: str, value: int, least: int = 0, most: int = 2**63 - 1) -> int:
    """``value`` if it is an integer in range, else an error that names the option."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most:,}"
        raise InputError(f"{name} must be {bound}, not {number}")
    return number


def real_number(name: str, value: object, least: float, most: float) -> float:
    """``value`` if it is a number in range, else an error that names the option."""
    if not isinstance(value, Real) or not least <= cast(float, value) <= most:
        raise InputError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}")
    return float(value)


def one_of(name: str, value: T, choices: Collection[T]) -> T:
    """``value`` if it is among the choices, else an error that names the option and lists them."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
    return value


def thread_count(threads: int | None) -> int | None:
    """The checked value of a ``threads=`` option; None means every core."""
    return None if threads is None else whole_number("threads", threads, 1, MAX_THREADS)


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Consecutive lists of up to ``size`` items, read only as they are needed."""
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk
