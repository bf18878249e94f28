"""What the writers of other tools' grammar formats share."""

from __future__ import annotations

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal

from pcfgrs._base.strings import listed
from pcfgrs.errors import GrammarError, PcfgrsWarning
from pcfgrs.grammar.rules import Rule, Word, is_about_one

is_field = re.compile(r"[^ \t-\r]+").fullmatch


def decimal(weight: float) -> str:
    """A weight with every digit that it needs to read back exactly, and no exponent."""
    text = repr(weight)
    return f"{Decimal(text):f}" if "e" in text else text


def excerpt(text: str) -> str:
    """A piece of the user's text, quoted and short enough for a message."""
    return repr(str(text) if len(text) <= 60 else text[:57] + "...")


def symbols(rules: Sequence[Rule]) -> list[str]:
    """The nonterminals, in order of appearance."""
    items = (item for rule in rules for item in (rule.lhs, *rule.rhs))
    return list(dict.fromkeys(item for item in items if not isinstance(item, Word)))


def require_totals(rules: Sequence[Rule], tool: str, fits: Callable[[float], bool]) -> None:
    """Refuse weights that the other tool would reject, or would silently rescale."""
    weights = defaultdict(list)
    for rule in rules:
        weights[rule.lhs].append(rule.prob)
    for lhs, group in weights.items():
        if not fits(total := math.fsum(group)):
            raise GrammarError(
                f"the rules of {lhs} total {total:.6g}, and {tool} needs a total of 1"
            ).with_remedy("use normalize()", "use --normalize")


def start_first(rules: Sequence[Rule], start: str, tool: str, most: int | None) -> list[Rule]:
    """The rules of positive weight, with those of the start symbol first.

    A rule is refused unless its right side is a single word, or from 1 to ``most`` nonterminals.
    """
    require_totals(rules, tool, is_about_one)
    rules = [rule for rule in rules if rule.prob > 0]
    for rule in rules:
        mixed = len(rule.rhs) > 1 and any(isinstance(item, Word) for item in rule.rhs)
        if mixed or not rule.rhs or (most is not None and len(rule.rhs) > most):
            caveat = "" if rule.rhs else ", unless the sentence itself may be empty"
            remedy = f"{{}} gives rules that it can{caveat}".format
            raise GrammarError(f"{tool}'s format cannot hold {rule}").with_remedy(
                remedy("to_cnf()"), remedy("--to cnf")
            )
    return sorted(rules, key=lambda rule: rule.lhs != start)


def respelt(
    rules: Sequence[Rule], tool: str, respell: Callable[[str], str], avoid: set[str]
) -> dict[str, str]:
    """A distinct name for each symbol, none of them in ``avoid``. Changes draw a warning."""
    names = {symbol: respell(symbol) for symbol in symbols(rules)}
    changed = [symbol for symbol, name in names.items() if name != symbol or name in avoid]
    taken = avoid | set(names)
    for symbol in changed:
        while names[symbol] in taken:
            names[symbol] += "_"
        taken.add(names[symbol])
    if changed:
        changes = listed((f"{symbol} as {names[symbol]}" for symbol in changed), most=3)
        message = f"{tool}'s format cannot hold every symbol; writing {changes}"
        warnings.warn(message, PcfgrsWarning, stacklevel=2)
    return names
