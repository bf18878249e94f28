"""Measure speed and accuracy: ``python benchmarks/run.py [TOPIC...]``.

The topic ``manual`` prints the tables of docs/performance.md and draws its plot. It takes its
figures from the other topics, so it runs only if it is named.
"""

from __future__ import annotations

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from harness import DATA, Bench

TOPICS = [
    "defaults",
    "grammar_text",
    "parsing",
    "induce",
    "latent",
    "dependencies",
    "english",
    "surprisal",
    "fragments",
    "fragment_threads",
    "scale",
    "scripts",
    "search",
    "learning",
    "tagging",
    "dop",
    "cluster",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(["manual", *TOPICS]))
    parser.add_argument("--no-peers", action="store_true", help="do not time other tools")
    parser.add_argument("--grammar", type=Path, help="a grammar file for the topic defaults")
    parser.add_argument(
        "--models", type=Path, metavar="FOLDER", help="keep the models of other tools for next time"
    )
    options = parser.parse_args()
    if unknown := set(options.topics) - {"manual", *TOPICS}:
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    if not DATA.is_dir():
        parser.error(f"no corpora in {DATA}; set PCFGRS_DATA (see docs/contributing.md)")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), not options.no_peers, options.grammar, options.models)
        for topic in options.topics or TOPICS:
            module = import_module(f"bench_{topic}")
            if topic in TOPICS:
                print(f"\n## {module.TITLE}\n")
                print("| what | measured | target | result |\n|---|---|---|---|")
            module.run(bench)


if __name__ == "__main__":
    main()
