"""The options that name a grammar, for every subcommand that takes one.

A command under ``@grammar_options`` gets one argument, ``grammar_source``, and calls its ``load``.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from pcfgrs.cli.shared.common import INPUT, note
from pcfgrs.errors import MissingFileError
from pcfgrs.formats.grammars.files import READABLE
from pcfgrs.grammar.grammar import Grammar

# The names that -g has for the built-in grammars. A file of the same name takes precedence.
_BUILT_IN = {
    None: "default",
    "english": "default",
    "english-fast": "fast",
    "english-speech": "speech",
}
# A value such as "german" or "english-3.0" is probably meant as a built-in grammar's name.
_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*(-[\d.]+)?")


@dataclass(frozen=True)
class GrammarSource:
    """What the command line says about the grammar. No ``path`` means the built-in one."""

    path: str | None
    lexicon: str | None
    start: str | None
    normalize: bool
    decode: bool
    encoding: str | None
    format: str | None

    def load(self) -> Grammar:
        """Read the grammar, and say its name if it has one."""
        if self.path is not None and (self.path not in _BUILT_IN or os.path.isfile(self.path)):
            if _NAME.fullmatch(self.path) and not os.path.exists(self.path):
                names = ", ".join(filter(None, _BUILT_IN))
                raise MissingFileError(
                    f"no such file; the built-in grammars are {names}, and pcfgrs induce makes "
                    "others from treebanks",
                    self.path,
                )
            grammar = Grammar.load(
                self.path,
                self.lexicon,
                self.start,
                normalize=self.normalize,
                decode=self.decode,
                format=self.format,
                encoding=self.encoding,
            )
        elif self.lexicon or self.format:
            raise click.UsageError("--lexicon and --grammar-format go with a file; name it with -g")
        else:
            grammar = Grammar.english(_BUILT_IN[self.path])
            grammar = grammar if self.start is None else grammar.with_start(self.start)
        if grammar.name:
            note(f"grammar: {grammar.name}")
        return grammar


_OPTIONS = (
    click.option(
        "-g",
        "--grammar",
        "grammar_path",
        type=INPUT,
        help="The grammar: a file, or one of the built-in english, english-fast (for large "
        "corpora) and english-speech (for transcripts). [default: english]",
    ),
    click.option(
        "--lexicon",
        type=INPUT,
        help="The second file of a grammar from BitPar, disco-dop or the Berkeley parser, which "
        "holds its words.",
    ),
    click.option(
        "--start",
        metavar="SYMBOL",
        help="The symbol at the top of every tree, such as NP for noun phrases alone. [default: "
        "the grammar's own]",
    ),
    click.option(
        "--normalize",
        is_flag=True,
        help="The grammar's weights are counts: scale each symbol's rules so that they add up to "
        "1.",
    ),
    click.option(
        "--decode",
        is_flag=True,
        help="The grammar was binarized, with symbols such as NP|<JJ> and NP^<S>: keep those out "
        "of the trees.",
    ),
    click.option(
        "--grammar-format",
        metavar="NAME",
        help=f"The format of the grammar's file: {', '.join(READABLE)}. [default: recognized from "
        "the file]",
    ),
    click.option(
        "--grammar-encoding",
        metavar="NAME",
        help="The encoding of the grammar's file. [default: that of --encoding]",
    ),
)


def grammar_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add ``-g`` and its companions, and pass them on as ``grammar_source``."""

    @functools.wraps(command)
    def with_source(*args: Any, **options: Any) -> None:
        source = GrammarSource(
            options.pop("grammar_path"),
            options.pop("lexicon"),
            options.pop("start"),
            options.pop("normalize"),
            options.pop("decode"),
            options.pop("grammar_encoding") or options.get("encoding"),
            options.pop("grammar_format"),
        )
        command(*args, grammar_source=source, **options)

    for option in reversed(_OPTIONS):
        with_source = option(with_source)
    return with_source
