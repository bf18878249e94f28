"""The ``pcfgrs`` command. Each subcommand is the ``command`` of the module with its name."""

from __future__ import annotations

import atexit
import errno
import gc
import io
import os
import signal
import stat
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from types import FrameType
from typing import NoReturn

import click

from pcfgrs import __version__
from pcfgrs._base.files import keeping_results
from pcfgrs.errors import InputError, PcfgrsError

COMMANDS = (
    "surprisal",
    "contrast",
    "entropy",
    "parse",
    "induce",
    "eval",
    "grammar",
    "treebank",
    "sample",
    "em",
    "tagger",
    "search",
    "fragments",
    "dop",
    "draw",
)

# A shell reports a process that a signal ended as this plus the signal's number.
_SIGNALLED = 128
PIPE_CLOSED = _SIGNALLED + 13


class _LazyGroup(click.Group):
    """Imports only the subcommand that runs, which keeps start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"pcfgrs.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _plain_failures():
            return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name, resilient_parsing=True), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> None:
        with _plain_failures(), keeping_results():
            super().invoke(ctx)
            sys.stdout.flush()


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Refuse a second value for an option that takes one. Left alone, click keeps the last."""
    _, rest, given = ctx.command.make_parser(ctx).parse_args(list(args))
    for option, times in Counter(given).items():
        if times == 1 or not isinstance(option, click.Option) or option.multiple:
            continue
        if not option.is_flag or option.secondary_opts:
            names = " / ".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{names} is given {times} times; give it once", ctx)
    group = ctx.command
    if isinstance(group, click.Group) and rest and (inner := group.get_command(ctx, rest[0])):
        _refuse_repeats(click.Context(inner, ctx, rest[0], resilient_parsing=True), rest[1:])


@contextmanager
def _plain_failures() -> Iterator[None]:
    """End with one message and a status, in place of a traceback."""
    try:
        yield
    except KeyboardInterrupt as stop:
        _fail_interrupted(stop)
    except RuntimeError as error:
        # Before Python 3.12, an exception in a class's __set_name__ is wrapped in a RuntimeError.
        if isinstance(error.__cause__, KeyboardInterrupt):
            _fail_interrupted(error.__cause__)
        raise
    except InputError as error:
        _fail(error.describe(command_line=True))
    except PcfgrsError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory")
    except UnicodeEncodeError as error:
        _fail(f"cannot write {error.object[error.start : error.end]!r} as {error.encoding}")
    except OSError as error:
        if _is_closed_pipe(error):
            _fail(None, PIPE_CLOSED)
        reason = error.strerror or str(error)
        _fail(f"{error.filename}: {reason}" if error.filename else reason)


def _is_closed_pipe(error: OSError) -> bool:
    # Whether the error is a write to a closed pipe, which Windows reports as EINVAL.
    if os.name == "nt" and error.errno == errno.EINVAL and not error.filename:
        with suppress(OSError):
            return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _warning_text(message: Warning | str, *_: object, **__: object) -> str:
    """A warning in one line. One that holds an InputError has the command line's remedy."""
    doubt = next(iter(getattr(message, "args", ())), None)
    text = doubt.describe(command_line=True) if isinstance(doubt, InputError) else message
    return f"pcfgrs: warning: {text}\n"


def _interrupt(number: int, frame: object) -> NoReturn:
    """Handle a signal by raising an exception, so that half-written outputs are removed.

    A second signal kills the process at once.
    """
    signal.signal(number, signal.SIG_DFL)
    raise KeyboardInterrupt(number)


def _unraisable(error: sys.UnraisableHookArgs) -> None:
    """Keep a signal's exception that arose in a finalizer, where Python would discard it.

    A profile function raises it again at the next call, before the command can do anything more.
    Ctrl-C also ends the program that feeds a pipe, so a command that ran on for even a moment could
    take its input for complete, and replace an earlier result.
    """
    stop = error.exc_value
    if not isinstance(stop, KeyboardInterrupt):
        sys.__unraisablehook__(error)
        return

    def raise_again(frame: FrameType, *_: object) -> None:
        if frame.f_code is not _unraisable.__code__:
            raise stop

    sys.setprofile(raise_again)


def _fail_interrupted(stop: KeyboardInterrupt) -> NoReturn:
    # A signal that comes just as a `with` block ends skips its clean-up. Python's last collection
    # then finalizes the block, and so removes its draft.
    atexit.unregister(gc.freeze)
    _fail("interrupted", _SIGNALLED + next(iter(stop.args), signal.SIGINT))


def _fail(message: str | None, status: int = 1) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try the failed output again as it exits, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if message:
        click.echo(f"pcfgrs: {message}", err=True)
    sys.exit(status)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pcfgrs")
def cli() -> None:
    """Probabilistic grammars: parsing, surprisal, DOP fragments, learning and tagging."""


def main() -> None:
    """Run the command line."""
    warnings.formatwarning = _warning_text
    sys.unraisablehook = _unraisable
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        # Windows has SIGBREAK in place of SIGHUP. Under nohup, SIGHUP must stay ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    for name, mode in (("stdin", "r"), ("stdout", "w")):
        # Replace a closed stream by one that reads as empty and cannot be written.
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDONLY), mode))
    for stream in (sys.stdout, sys.stderr):
        # Messages are UTF-8, like results. Windows would use its code page for a file or pipe.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    # Freezing saves Python a garbage collection over everything that was loaded, at exit.
    atexit.register(gc.freeze)
    # On Windows click would expand * and ? in sentences too. Commands expand their own globs.
    cli(prog_name="pcfgrs", windows_expand_args=False)
