"""A grammar as text that reads back exactly, and as a table for notebooks."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Mapping, Sequence

from pcfgrs.formats.grammars.export import decimal, symbols
from pcfgrs.grammar.rules import Rule, Word, WordClass

Hidden = Mapping[str, str | None]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_PLAIN_NAME = re.compile(r"[A-Z][\w/^<>$+-]*")
# What the reader could take for something else: a quote, a comment, an arrow, a number and so on.
_SPECIAL = re.compile(
    r"""^$| |\\$|^(?:['"‘“#%|\[]|//|word"|symbol"|[-–—=]+>|[→⟶⇒]|::=)"""
    r"|^[-+]?\.?[0-9][-+./0-9a-fA-FxXpP]*$"
)
# NLTK cannot read exponents, so only weights below this are written with one.
_LEAST_WITHOUT_EXPONENT = 1e-20
_ROWS_IN_TABLE = 50


def text(rules: Sequence[Rule], start: str, hidden: Hidden) -> str:
    """One line for each rule. A comment marks helpers, refined symbols and word classes."""
    left_sides = {rule.lhs for rule in rules}
    # With no quotes anywhere, the reader would have to guess which symbols are words.
    has_words = any(isinstance(item, Word) for rule in rules for item in rule.rhs)
    names = {
        name: name
        if has_words and _is_plain(name, name in left_sides)
        else _escaped("symbol", name)
        for name in [start, *symbols(rules)]
    }
    lines = [f"%start {names[start]}"]
    for rule in rules:
        items = (_quoted(item) if isinstance(item, Word) else names[item] for item in rule.rhs)
        weight = repr(rule.prob) if rule.prob < _LEAST_WITHOUT_EXPONENT else decimal(rule.prob)
        line = " ".join([names[rule.lhs], "->", *items, f"[{weight}]"])
        remark = _remark(rule, hidden)
        lines.append(f"{line}  # {_CONTROL.sub(' ', remark)}" if remark else line)
    return "\n".join(lines)


def table(rules: Sequence[Rule], caption: str, hidden: Hidden) -> str:
    """The first rules, in HTML."""
    rows = []
    for rule in rules[:_ROWS_IN_TABLE]:
        items = (
            f"<i>{html.escape(item)}</i>" if isinstance(item, Word) else html.escape(item)
            for item in rule.rhs
        )
        remark = html.escape(_remark(rule, hidden))
        rows.append(
            f"<tr><td>{html.escape(rule.lhs)}</td><td>→</td>"
            f'<td style="text-align:left">{" ".join(items) or "ε"}</td><td>{rule.prob:.4g}</td>'
            f'<td style="text-align:left;opacity:0.6">{remark}</td></tr>'
        )
    if len(rules) > len(rows):
        rows.append(f'<tr><td colspan="5">… {len(rules) - len(rows):,} more</td></tr>')
    return f"<table><caption>{html.escape(caption)}</caption>{''.join(rows)}</table>"


def _is_plain(symbol: str, has_rules: bool) -> bool:
    """Whether a symbol reads back as itself if it is written without an escape."""
    if not has_rules:
        return _PLAIN_NAME.fullmatch(symbol) is not None
    return symbol.isprintable() and not _SPECIAL.search(symbol)


def _remark(rule: Rule, hidden: Hidden) -> str:
    remarks = []
    if rule.lhs in hidden:
        remarks.append("helper" if hidden[rule.lhs] is None else f"shown as {hidden[rule.lhs]}")
    if any(isinstance(item, WordClass) for item in rule.rhs):
        remarks.append("class of unknown words")
    return "; ".join(remarks)


def _quoted(word: str) -> str:
    quote = '"' if "'" in word else "'"
    if not word or quote in word or _CONTROL.search(word):
        return _escaped("word", word)
    return f"{quote}{word}{quote}"


def _escaped(kind: str, name: str) -> str:
    return kind + json.dumps(name, ensure_ascii=not name.isprintable())
