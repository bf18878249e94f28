"""Writing the ``.lt`` grammars of Mark Johnson's programs."""

from __future__ import annotations

from collections.abc import Sequence

from pcfgrs.errors import GrammarError
from pcfgrs.formats.grammars.export import decimal, excerpt, is_field, respelt, start_first
from pcfgrs.grammar.rules import Rule, Word

_TOOL = "Mark Johnson"
_ARROW = "-->"
_MAX_CHILDREN = 62
_MAX_BYTES = 63


def write(rules: Sequence[Rule], start: str) -> str:
    """The text of a grammar. A symbol that is spelt like a word is renamed."""
    rules = start_first(rules, start, _TOOL, _MAX_CHILDREN)
    words = {rule.rhs[0] for rule in rules if isinstance(rule.rhs[0], Word)}
    names = respelt(rules, _TOOL, str, avoid=words | {_ARROW})
    if undefined := names.keys() - {rule.lhs for rule in rules}:
        raise GrammarError(
            f"{min(undefined)} has no rules, so {_TOOL}'s format would make it a word"
        )
    for name in [*names.values(), *sorted(words)]:
        if not is_field(name) or len(name.encode()) > _MAX_BYTES:
            raise GrammarError(f"{_TOOL}'s format cannot hold {excerpt(name)}")
    lines = []
    for lhs, rhs, prob in rules:
        # Johnson's programs would read a parent that begins like a number as the optional
        # pseudo-count, so one is written before it.
        count = "0 " if names[lhs][0] in "+-0123456789" else ""
        children = " ".join(item if isinstance(item, Word) else names[item] for item in rhs)
        lines.append(f"{decimal(prob)}\t{count}{names[lhs]} {_ARROW} {children}\n")
    return "".join(lines)
