"""What the built-in English grammars cost. english_tables.py prints what they know."""

from __future__ import annotations

from english_tables import stories, story_trees
from harness import PCFGRS, Bench, measure, seconds
from pcfgrs import Grammar, IncrementalParser, Parser

TITLE = "The English grammar"


def run(bench: Bench) -> None:
    sentence = "The horse raced past the barn fell."
    start = min(measure(*PCFGRS, "surprisal", sentence).seconds for _ in range(3))
    bench.row("`pcfgrs surprisal` on one sentence", f"{start:.2f} s", "at most 1 s", start <= 1)
    default, fast = (times(Grammar.english(name)) for name in ("default", "fast"))
    for job, most, least in [("exact measures", 5, None), ("parsing", 0.33, 2.5)]:
        what = f"Natural Stories on one thread, {job}"
        bench.fraction(f"{what}, against the baseline", default[job], bench.baseline(), most)
        bench.speedup(
            f"{what}, the fast grammar against the default", fast[job], default[job], least
        )


def times(grammar: Grammar) -> dict[str, float]:
    reader, parser = IncrementalParser(grammar, threads=1), Parser(grammar, threads=1)
    texts = stories()
    tokens = [tree.leaves() for tree in story_trees()]
    return {
        "exact measures": seconds(lambda: reader.metrics(texts), 1),
        "parsing": seconds(lambda: [parse.tree for parse in parser.parse_many(tokens)], 3),
    }
