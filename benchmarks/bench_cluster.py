"""What a cluster costs: two one-thread workers on this machine, against two threads here."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from harness import CRAFT, Bench, dev500, seconds
from pcfgrs import Grammar, IncrementalParser, Parser, Treebank, dop, inside_outside

TITLE = "Clusters"

# Eight chunks of sentences, so that both workers stay busy.
SENTENCES, TREES = 10_000, 100_000


def run(bench: Bench) -> None:
    from distributed import Client, LocalCluster

    grammar = Grammar.load(CRAFT / "h1v1.rules", CRAFT / "h1v1.lex")
    # A sentence that is repeated is read once, so each copy is turned to begin at another word.
    turned = [words[turn:] + words[:turn] for turn in range(40) for words in dev500()]
    sentences = list(map(list, dict.fromkeys(map(tuple, turned))))[:SENTENCES]
    bank = Treebank(Grammar.english().sample(TREES, max_length=40))
    parser, reader = Parser(grammar, threads=2), IncrementalParser(grammar, threads=2)
    wanted, file = dop.recurring_fragments(bank[:5000]), bench.scratch / "recurring.tsv"

    def mine(method: str, path: object, **where: object) -> None:
        # A new search each time, so that sending and indexing the trees are counted.
        getattr(dop.FragmentSearch(bank), method)(path, threads=2, **where)

    jobs: dict[str, Callable[..., object]] = {
        f"`parse_many`, {SENTENCES:,} sentences": partial(parser.parse_many, sentences),
        "`logprob_many`": partial(parser.logprob_many, sentences),
        "`metrics`": partial(reader.metrics, sentences),
        "`inside_outside`, one update": partial(inside_outside, grammar, sentences, 1, 2),
        f"recurring fragments of {TREES:,} trees, to a file": partial(mine, "write", file),
        "the same, to a folder": partial(mine, "write_folder", bench.scratch / "parts"),
        f"`count` of {len(wanted):,} fragments": partial(dop.count, wanted, bank, 2),
    }
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        small = partial(parser.parse_many, sentences[:1], client=client)
        bench.row("one sentence, with sending the grammar", f"{seconds(small, 1) * 1000:.0f} ms")
        bench.row("one sentence, after that", f"{seconds(small) * 1000:.0f} ms")
        for what, job in jobs.items():
            here = seconds(job, 1)
            start = time.thread_time()
            there = seconds(partial(job, client=client), 1)
            serial = time.thread_time() - start
            measured = f"{there:.3g} s, {there / here:.2f} of the time on threads"
            bench.row(what, f"{measured}; the calling thread works {serial:.2g} s")
