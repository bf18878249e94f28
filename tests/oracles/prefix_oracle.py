"""Answers about prefixes by brute force, from rules as {(lhs, rhs): probability}."""

import math
from collections import defaultdict

import numpy as np

from oracles.oracle import WORDS, cuts
from pcfgrs.incremental import states


class Engine(states.Engine):
    def measure(self, *args, **options):
        """The measures of token lists, as arrays."""
        columns = self.measure_lists(*args, **options)
        return states.Measures(*(None if one is None else np.asarray(one) for one in columns))


def entropy(probabilities):
    total = sum(probabilities)
    return -sum(p / total * math.log2(p / total) for p in probabilities)


def reachable(rules):
    """The symbols that S reaches, S first."""
    symbols = ["S"]
    for symbol in symbols:
        below = {item for lhs, rhs in rules if lhs == symbol for item in rhs}
        symbols.extend(sorted(below - {*symbols, *WORDS}))
    return symbols


def derivations(rules, words=None, floor=0.0):
    """(rules applied, what is left of the sentential form, words, probability) of each leftmost
    derivation above `floor`: complete ones or, given `words`, those that stop at the last of them.
    """
    agenda = [((), ("S",), (), 1.0)]
    while agenda:
        applied, rest, read, p = state = agenda.pop()
        if (not rest) if words is None else list(read) == words:
            yield state
        elif rest and rest[0] in WORDS:
            if words is None or rest[0] == words[len(read)]:
                agenda.append((applied, rest[1:], (*read, rest[0]), p))
        elif rest:
            for rule, weight in rules.items():
                if rule[0] == rest[0] and p * weight >= floor:
                    agenda.append(((*applied, rule), rule[1] + rest[1:], read, p * weight))


def intersected(rules, words, whole):
    """The probability and the entropy of the trees that begin with `words`, or are `whole`.

    This intersects the grammar with an automaton, and iterates each span to its fixed point.
    """
    size, symbols = len(words), reachable(rules)
    table = {(word, at, at + 1): (1.0, 0.0) for at, word in enumerate(words)}
    if not whole:
        table.update({(word, size, size): (1.0, 0.0) for word in WORDS})
    for width in range(size + 1):
        for start in range(size - width + 1):
            span = (start, start + width)
            terms = [
                (lhs, weight, [(item, *part) for item, part in zip(rhs, parts, strict=True)])
                for (lhs, rhs), weight in rules.items()
                if lhs in symbols
                for parts in cuts(*span, len(rhs))
            ]
            _iterate(table, span, terms)
    p, bits = table.get(("S", 0, size), (0.0, 0.0))
    return p, (bits / p + math.log2(p) if p else math.nan)


def _iterate(table, span, terms):
    while True:
        new = defaultdict(lambda: (0.0, 0.0))
        for lhs, p, children in terms:
            bits = -p * math.log2(p)
            for child in children:
                q, more = table.get(child, (0.0, 0.0))
                p, bits = p * q, p * more + bits * q
            total = new[(lhs, *span)]
            new[(lhs, *span)] = (total[0] + p, total[1] + bits)
        settled = all(
            now <= before * (1 + 1e-14)
            for key, pair in new.items()
            for now, before in zip(pair, table.get(key, (0.0, 0.0)), strict=True)
        )
        table.update(new)
        if settled:
            return


def lowest_cover(applied, count):
    """The rules of a stopped derivation from the lowest node over all `count` words read."""
    # Each entry: an item, and the positions in `applied` of the rules above it.
    stack, rules, paths = [("S", ())], iter(enumerate(applied)), []
    while len(paths) < count:
        item, above = stack.pop()
        if item in WORDS:
            paths.append(above)
        else:
            at, (_, rhs) = next(rules)
            stack.extend((child, (*above, at)) for child in reversed(rhs))
    return applied[max(set(paths[0]) & set(paths[-1])) :]
