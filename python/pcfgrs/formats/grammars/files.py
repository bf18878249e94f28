"""Choosing the reader or the writer for a grammar file."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence

import pcfgrs._core as _core
from pcfgrs._base.files import (
    STANDARD_STREAM,
    StrPath,
    blaming,
    decode,
    display_name,
    path_name,
    read_bytes,
    read_text,
    suffix_of,
    write_bytes,
    write_saved,
    write_text,
)
from pcfgrs._base.filesystem import canonical_name
from pcfgrs._base.running import one_of
from pcfgrs._base.saved import is_saved, open_saved
from pcfgrs._base.suffixes import SAVED
from pcfgrs.errors import GrammarError, InputError, PcfgrsWarning
from pcfgrs.formats.grammars import bitpar, johnson
from pcfgrs.formats.grammars import nltk as nltk_grammar
from pcfgrs.formats.grammars import view as grammar_view
from pcfgrs.formats.grammars.reading import from_text
from pcfgrs.grammar.rules import rules_of

WRITABLE = ("pcfgrs", "text", "nltk", "bitpar", "discodop", "johnson")
READABLE = (*WRITABLE, "earleyx", "collins", "berkeley")

_WITH_LEXICON = ("bitpar", "discodop", "berkeley")
_BY_SUFFIX = {
    **dict.fromkeys([".pcfg", ".cfg", ".txt", ".gr", ".grammar"], "text"),
    ".rules": "bitpar",
    ".lt": "johnson",
}


def load(
    path: StrPath,
    lexicon: StrPath | None,
    start: str | None,
    normalize: bool,
    decode_roles: bool,
    format: str | None,
    encoding: str | None,
) -> _core.Grammar:
    """The grammar in a file."""
    _check_format(format, READABLE, lexicon)
    if isinstance(path, str) and not os.path.exists(path):
        line = path.strip().partition("\n")[0]
        if _core.is_rule(line.encode(errors="replace").decode()):
            raise InputError("this is the text of a grammar, not a path; use Grammar.from_string")
    data = read_bytes(path)
    with blaming(path):
        if format == "pcfgrs" or is_saved(data):
            if lexicon is not None:
                raise InputError("a saved grammar holds its own words, and takes no lexicon")
            grammar = open_saved(_core.Grammar, data)
            grammar = _core.normalized(grammar) if normalize else grammar
        else:
            suffix = suffix_of(path)
            if suffix == ".fcfg":
                raise GrammarError("a feature grammar needs unification; spell its symbols out")
            if format is None and lexicon is None and suffix == ".lt":
                format = "johnson"
            text = decode(data, path, encoding)
            del data
            words = None
            if lexicon is not None:
                words = read_text(lexicon, encoding), display_name(lexicon)
            # The start symbol is looked up among the labels that trees show. Decoding the roles
            # changes those labels, so in that case the start is set afterwards.
            early = None if decode_roles else start
            grammar = from_text(text, early, normalize, format, words, suffix == ".rules")
            start = start if decode_roles else None
        grammar = grammar.decode_roles() if decode_roles else grammar
        return grammar if start is None else grammar.with_start(start)


def format_for(path: StrPath, lexicon: StrPath | None, format: str | None) -> str:
    """The format in which a grammar would be saved: ours, unless the arguments suggest another.

    It fails if these files do not suit the format, so a command can call it before it works.

    >>> format_for("toy.pcfg", None, None)
    'text'
    """
    if format is None and lexicon is not None:
        format = "bitpar"
    elif format is None:
        is_stream = path_name(path) == STANDARD_STREAM
        format = "text" if is_stream else _BY_SUFFIX.get(suffix_of(path), "pcfgrs")
    _check_format(format, WRITABLE, lexicon)
    return format


def save(
    grammar: _core.Grammar, path: StrPath, lexicon: StrPath | None, format: str | None
) -> None:
    """Write a grammar. No file is touched unless the format can hold it."""
    # If a format is named, the file may have any suffix.
    own = (SAVED, suffix_of(path)) if format else ()
    format = format_for(path, lexicon, format)
    if format == "pcfgrs":
        write_saved(path, grammar.to_bytes(), (SAVED, *own))
        return
    _save_text(grammar, path, lexicon, format, own)
    if lost := _lost_in_text(grammar):
        problem = f"text keeps the rules but not {', nor '.join(lost)}; a .pcfgrs file keeps all"
        warnings.warn(problem, PcfgrsWarning, stacklevel=3)


def _lost_in_text(grammar: _core.Grammar) -> list[str]:
    """What a grammar has besides its rules and weights."""
    has = {
        "the handling of unknown words": any(is_class for _, is_class in grammar.words()),
        "which symbols are the parts of crossing nodes, so parses will have VP*1 and its like "
        "until join_gaps(decode=True) or `pcfgrs treebank join-gaps`": grammar.has_parts,
        "how its language is cut into sentences and tokens": grammar.writing() is not None,
    }
    return [what for what, is_there in has.items() if is_there]


def _save_text(
    grammar: _core.Grammar, path: StrPath, lexicon: StrPath | None, format: str, own: Sequence[str]
) -> None:
    rules, start = rules_of(grammar), grammar.start
    if lexicon is not None:
        if canonical_name(path_name(lexicon)) == canonical_name(path_name(path)):
            raise InputError("the rules and the lexicon need a file each")
        phrasal, lexical = bitpar.write(rules, start, binary=format == "discodop")
        with write_text(path, own=own) as first, write_text(lexicon) as second:
            first.write(phrasal)
            first.flush()
            second.write(lexical)
        return
    if format == "text":
        text = grammar_view.text(rules, start, dict(grammar.hidden())) + "\n"
    else:
        text = (johnson if format == "johnson" else nltk_grammar).write(rules, start)
    write_bytes(path, text.encode(), own)


def _check_format(format: str | None, known: Sequence[str], lexicon: StrPath | None) -> None:
    if format is None:
        return
    one_of("format", format, known)
    if format in _WITH_LEXICON and lexicon is None:
        option = "--output-lexicon" if known is WRITABLE else "--lexicon"
        raise InputError(f"the {format} format keeps its words in a second file").with_remedy(
            "name that lexicon with lexicon=", f"name that lexicon with {option}"
        )
    if format not in _WITH_LEXICON and lexicon is not None:
        raise InputError(f"the {format} format has no separate lexicon")
