"""Print the tables of docs/performance.md: ``python benchmarks/run.py [TOPIC...]``."""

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
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--no-peers", action="store_true", help="do not time other tools")
    parser.add_argument("--grammar", type=Path, help="a grammar file for the topic defaults")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    if not DATA.is_dir():
        parser.error(f"no corpora in {DATA}; set PCFGRS_DATA (see docs/contributing.md)")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), peers=not options.no_peers, grammar=options.grammar)
        for topic in options.topics or TOPICS:
            module = import_module(f"bench_{topic}")
            print(
                f"\n## {module.TITLE}\n\n| what | measured | target | result |\n|---|---|---|---|"
            )
            module.run(bench)


if __name__ == "__main__":
    main()
