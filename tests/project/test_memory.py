"""Calls under a cap on the address space: they wait, skip a sentence or refuse, and never die."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcfgrs import (
    Grammar,
    IncrementalParser,
    LimitError,
    Parser,
    PcfgrsWarning,
    Tagger,
    Treebank,
    dop,
)
from pcfgrs._base.lazy import lazy_property

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")

# Each of 3,000 symbols covers every span, so a chart grows quickly.
WIDE = "\n".join(f"S -> A{n} [1]\nA{n} -> A{n} B [1] | 'a' [1]" for n in range(3000)) + "\nB -> 'a'"
TREE = "(S (NP (DT the) (JJ old) (NN owl)) (VP (VBD saw) (NP (DT a) (JJ grey) (NN bat))) (. .))"


def outcome(call, megabytes):
    """What `call` returns in a child with so much to spare, and whether it warned."""

    def child(pipe):
        import resource

        with open("/proc/self/statm") as file:
            cap = int(file.read().split()[0]) * resource.getpagesize() + megabytes * 10**6
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                pipe.send((call(), bool(caught)))
            except LimitError:
                pipe.send("refused")

    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=child, args=(theirs,))
    process.start()
    process.join()
    return ours.recv() if ours.poll() else "died"


def in_fresh_process(check, folder):
    """Run a function of this module where no earlier test has left freed memory behind."""
    script = f"import test_memory; test_memory.{check.__name__}()"
    paths = os.pathsep.join([os.path.dirname(__file__), *sys.path])
    environment = os.environ | {"PYTHONPATH": paths}
    if check is threads_wait_for_memory:
        # glibc would reserve 64 MB for each thread, which leaves barely room for one chart.
        environment["MALLOC_ARENA_MAX"] = "1"
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, env=environment)
    assert done.returncode == 0, done.stderr


def a_long_sentence_costs_no_other_its_result():
    grammar = Grammar.from_string(WIDE, normalize=True)
    reader, parser = IncrementalParser(grammar), Parser(grammar)
    # The short ones begin as the long one does, so the incremental parser reads them together.
    batch = [["a"] * 4, ["a"] * 400, ["a"] * 5]
    reader.metrics(batch[:1]), parser.parse_many(batch[:1], threads=1)
    calls = [
        lambda: list(reader.metrics(batch).groupby("text").surprisal.count() > 0),
        lambda: [best is not None for best in parser.parse_many(batch)],
        lambda: [tree is not None for tree in parser.consensus_many(batch)],
        lambda: [logprob < 0 for logprob in parser.logprob_many(batch)],
    ]
    assert [outcome(call, 80) for call in calls] == [([True, False, True], True)] * len(calls)


def threads_wait_for_memory():
    parser = Parser(Grammar.from_string(WIDE, normalize=True))
    reader = IncrementalParser(parser.grammar)
    reader.metrics(["a"]), parser.logprob("a")

    def together(call, length):
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda less: call(["a"] * (length - less)), range(4)))

    # The budget holds one chart at a time, and not four.
    def measured(tokens):
        return bool(reader.metrics([tokens]).surprisal.notna().all())

    assert outcome(lambda: together(measured, 60), 700) == ([True] * 4, False)
    # With barely room for one, each is measured or skipped.
    assert "died" not in [outcome(lambda: together(measured, 60), spare) for spare in (250, 275)]
    parsed = outcome(lambda: together(lambda it: parser.logprob_many([it])[0] < 0, 130), 500)
    assert parsed == ([True] * 4, False)


def a_wider_beam_asks_for_its_memory_too():
    reader = IncrementalParser(Grammar.english(), threads=1, prune=1e-9)
    reader.metrics("Owls hoot.")
    # Clauses that run on like this are read again with wider beams, in the first one's columns.
    clause = "the old man who saw the dog in the park said that she had gone home and "
    batch = [[*(clause * 7).split(), "."], ["Owls", "hoot", "."]]

    def measured():
        return list(reader.metrics(batch).groupby("text").surprisal.count() > 0)

    assert [outcome(measured, spare) for spare in (90, 120)] == [([False, True], True)] * 2


def a_large_treebank_is_refused():
    bank = Treebank([TREE])[[0] * 100_000]
    bank.save("bank.pcfgrs")
    bank.write("bank.mrg")
    calls = [
        lambda: Treebank.read("bank.mrg"),
        lambda: Treebank.load("bank.pcfgrs"),
        lambda: pickle.dumps(bank),
        lambda: Grammar.from_treebank(bank),
        lambda: dop.Model.train(bank),
        bank.with_features,
        lambda: [list(bank) for _ in range(5)],
        lambda: [bank.sentences() for _ in range(5)],
    ]
    for number, call in enumerate(calls):
        found = [outcome(lambda call=call: call() and None, spare) for spare in (2, 8, 20, 45, 70)]
        assert found[0] == "refused" and "died" not in found, (number, found)


def small_holes_are_no_room_for_a_treebank():
    bank = Treebank([TREE])[[0] * 200_000]
    bank.write("bank.mrg")

    def read():
        return len(Treebank.read("bank.mrg", threads=1))

    # A long session leaves such holes: here 120 MB are free, in pieces of 150 KB.
    pins = [bytes(3000) for _ in range(40_000)][::50]
    found = [outcome(read, spare) for spare in (10, 20, 30, 40)]
    assert pins and found[0] == "refused" and "died" not in found, found


@linux_only
@pytest.mark.parametrize(
    "check",
    [
        a_long_sentence_costs_no_other_its_result,
        threads_wait_for_memory,
        a_wider_beam_asks_for_its_memory_too,
        a_large_treebank_is_refused,
        small_holes_are_no_room_for_a_treebank,
    ],
)
def test_with_little_to_spare(check, tmp_path):
    in_fresh_process(check, tmp_path)


def test_more_analyses_than_could_fit_are_refused_before_they_are_sought():
    state = IncrementalParser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]")).start()
    with pytest.raises(LimitError, match=f"{10**12} analyses"):
        state.advance("a a a a a a").analyses(10**12)
    assert len(state.advance("a a a a a a").end().analyses(10**12)) == 42


def test_a_tagger_goes_on_after_a_sentence_that_is_past_its_limit():
    tagger = Tagger.train([[("a", f"T{n}")] for n in range(450)], templates="t-3 t-2 t-1")
    batch = [["a"], ["a"] * 4, ["a"]]
    with pytest.warns(PcfgrsWarning, match="sentence 1 is past a limit"):
        found = tagger.tag_many(batch, beam=10**6)
    assert [tagged is not None for tagged in found] == [True, False, True]
    with pytest.raises(LimitError, match="hypotheses"):
        tagger.tag(batch[1], beam=10**6)


def test_one_objects_lazy_property_does_not_wait_for_anothers():
    class Lazy:
        def __init__(self, compute):
            self.compute = compute

        @lazy_property
        def value(self):
            return [self.compute()]

    begun, done = threading.Event(), threading.Event()
    slow, quick = Lazy(lambda: begun.set() or done.wait(10)), Lazy(done.set)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(lambda: slow.value)
        begun.wait()
        assert quick.value is quick.value and waiting.result() == [True]
