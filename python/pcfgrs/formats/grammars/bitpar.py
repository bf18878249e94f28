"""Writing the rule and lexicon files of BitPar and disco-dop."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pcfgrs.errors import GrammarError
from pcfgrs.formats.grammars.export import decimal, excerpt, is_field, respelt, start_first, symbols
from pcfgrs.grammar.rules import Rule, Word

# A rule file whose fields are separated only by tabs is read as disco-dop's. Its start symbol is
# then one of these, if it has one, and not the left side of the first rule.
_ROOTS = {"ROOT", "TOP"}


def write(rules: Sequence[Rule], start: str, binary: bool) -> tuple[str, str]:
    """The texts of the rule file and the lexicon. ``binary`` asks for disco-dop's limits."""
    tool = "disco-dop" if binary else "BitPar"
    rules = start_first(rules, start, tool, most=2 if binary else None)
    rivals = set() if start == "ROOT" else _ROOTS.intersection(symbols(rules)) - {start}
    names = respelt(rules, tool, str, avoid=rivals if binary else set())
    separator = " " if rivals and not binary else "\t"
    phrasal = []
    lexicon: defaultdict[str, list[str]] = defaultdict(list)
    for lhs, rhs, prob in rules:
        if isinstance(rhs[0], Word):
            lexicon[rhs[0]].append(f"{names[lhs]} {decimal(prob)}")
        else:
            phrasal.append([decimal(prob), names[lhs], *map(names.__getitem__, rhs)])
    if phrasal[0][1] != start if phrasal else len(names) > 1:
        raise GrammarError(f"{tool}'s format cannot start at {start}, which has only words")
    for symbol in symbols(rules):
        if not is_field(symbol) or (binary and symbol == "Epsilon"):
            raise GrammarError(f"{tool}'s format cannot hold the symbol {excerpt(symbol)}")
    for word in lexicon:
        if word != word.strip(" ") or not is_field(word.replace(" ", "")):
            raise GrammarError(f"{tool}'s format cannot hold the word {excerpt(word)}")
    entries = ("\t".join([word, *tags]) + "\n" for word, tags in lexicon.items())
    return "".join(separator.join(fields) + "\n" for fields in phrasal), "".join(entries)
