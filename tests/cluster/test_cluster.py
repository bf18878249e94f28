"""Every call with `client=` against the same call without, on separate worker processes."""

import gc
import os
import pickle
import random
import signal
import socket
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, IncrementalParser, Parser, Treebank, count_matches, dop, inside_outside
from pcfgrs._cluster import Shared, loop, run_tasks
from pcfgrs.cli import cli as commands
from pcfgrs.dop import _parts, matching
from pcfgrs.errors import InputError, LimitError, PcfgrsError, PcfgrsWarning
from pcfgrs.treebank import blocks

distributed = pytest.importorskip("distributed")

RULES = """
S -> NP VP [0.9] | S 'and' S [0.1]
NP -> 'owls' [0.3] | 'bats' [0.25] | 'moths' [0.2] | NP PP [0.15] | NP 'and' NP [0.1]
VP -> 'see' NP [0.4] | 'fly' [0.35] | VP PP [0.25]
PP -> 'near' NP [0.6] | 'with' NP [0.4]
"""
GRAMMAR = Grammar.from_string(RULES)
BANK = Treebank(GRAMMAR.sample(150, seed=1, max_length=14))
TEXTS = [" ".join(tree.leaves()) for tree in BANK]
ODD = [*TEXTS[:50], "owls purr", "fly fly", ["owls"] * 100_000, *TEXTS[50:]]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with (
        # On a busy machine a killed worker may restart late, and the cluster would give it up.
        distributed.client.dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as own,
        distributed.Client(own, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(loop, "CHUNK", 16)
    monkeypatch.setattr(blocks, "UNIT", 16 * blocks.BYTES_A_TREE)


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def models(client):
    return {name for name in client.cluster.scheduler.worker_plugins if name.startswith("pcfgrs-")}


@pytest.mark.filterwarnings("ignore:.*past a limit")
def test_parsing(client):
    parser = Parser(GRAMMAR)
    assert parser.parse_many(iter(ODD), client=client) == parser.parse_many(ODD)
    assert parser.logprob_many(ODD, client=client).tobytes() == parser.logprob_many(ODD).tobytes()
    assert parser.parse_many([], client=client) == []
    model = dop.Model.train(BANK)
    settings = {"objective": "parse", "k": 5}
    assert model.parse_many(ODD, client=client, **settings) == model.parse_many(ODD, **settings)


def test_a_constructor_keeps_its_client_and_a_pickle_does_not(client):
    grammar, model = Grammar.from_string(RULES), dop.Model.train(BANK[:5])
    for call in (
        Parser(grammar, client=client).parse_many,
        Parser(model, client=client).parse_many,
        IncrementalParser(grammar, client=client).metrics,
    ):
        before = models(client)
        pickle.loads(pickle.dumps(call))(TEXTS[:2])
        assert not models(client) - before
        call(TEXTS[:2])
        call(TEXTS[:2])
        assert len(models(client) - before) == 1


def test_surprisal(client):
    reader = IncrementalParser(GRAMMAR)
    odd = [text[:2000] for text in ODD]
    with pytest.warns(PcfgrsWarning, match="length limit"):
        there = reader.metrics(odd, end=True, ratio=True, client=client)
    with pytest.warns(PcfgrsWarning, match="length limit"):
        assert there.equals(reader.metrics(odd, end=True, ratio=True))
    frame = pd.DataFrame({"text": TEXTS})
    here = reader.annotate(frame, "text", None)
    assert reader.annotate(frame, "text", None, client=client).equals(here)


@pytest.mark.parametrize("dense", [False, True])
def test_em(client, dense):
    start = Grammar.random([text.split() for text in TEXTS], 3, 3) if dense else GRAMMAR
    options = {"iterations": 3, "held_out": TEXTS[:40], "smoothing": 0.1}
    here = inside_outside(start, TEXTS, **options)
    there = inside_outside(start, TEXTS, client=client, **options)
    assert (there.loglik, there.held_out_loglik) == (here.loglik, here.held_out_loglik)
    assert list(there.grammar.rules) == list(here.grammar.rules)


SEARCHES = [
    {},
    {"top": 25},
    {"top": 0},
    {"cover": 2, "min_words": 2},
    {"kind": "all", "max_depth": 3, "min_count": 2},
    {"kind": "shared", "other": BANK[100:], "top": 300},
]


@pytest.mark.parametrize("options", SEARCHES)
def test_searches(client, tmp_path, options):
    search = dop.FragmentSearch(BANK[:100], **options)
    assert search.table(client=client).to_pandas().equals(search.table().to_pandas())
    search.write(tmp_path / "here")
    search.write(tmp_path / "there", client=client)
    search.write_folder(tmp_path / "parts", client=client)
    joined = b"".join(part.read_bytes() for part in sorted((tmp_path / "parts").iterdir()))
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes() == joined


def test_large_parts_and_models_travel_in_pieces(client, tmp_path, monkeypatch):
    monkeypatch.setattr(_parts, "_PAGE_BYTES", 700)
    monkeypatch.setattr("pcfgrs._cluster.driver._PIECE_BYTES", 1000)
    before, search = models(client), dop.FragmentSearch(BANK)
    search.write(tmp_path / "there", client=client)
    search.write(tmp_path / "here")
    assert len(models(client) - before) > 1 and (tmp_path / "here").stat().st_size > 16 * 700
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()


def test_limits_hold_over_the_whole(client, tmp_path, monkeypatch):
    most = len(dop.fragments(BANK))
    assert dop.fragments(BANK, max_fragments=most, client=client) == dop.fragments(BANK)
    for where in (None, client):
        with pytest.raises(LimitError, match=f"more than {most - 1} such"):
            dop.fragments(BANK, min_words=3, max_fragments=most - 1, client=where)
        with open(tmp_path / "pipe", "wb") as pipe, pytest.raises(LimitError, match="cover"):
            search = dop.FragmentSearch(BANK, max_depth=2, cover=4, max_fragments=500)
            search.write(pipe, client=where)
        assert not (tmp_path / "pipe").read_bytes()
    with pytest.raises(InputError, match="not both"):
        dop.FragmentSearch(BANK).table(part=(0, 2), client=client)
    for module in (_parts, matching):
        monkeypatch.setattr(module, "result_budget", lambda: 10_000)
    with pytest.raises(LimitError, match="memory"):
        dop.recurring_fragments(BANK, client=client)
    with pytest.raises(LimitError, match="memory"):
        dop.occurrences(dop.fragments(BANK), BANK, client=client)


@pytest.mark.parametrize("trees", [0, 32, 150])
def test_lookup(client, trees):
    bank, table = BANK[:trees], [*dop.recurring_fragments(BANK[90:]), "(NP cats)", "(NP owls)"]
    assert (
        dop.lookup(table, bank, client=client)
        .to_pandas()
        .equals(dop.lookup(table, bank).to_pandas())
    )
    assert dop.count(table, bank, client=client).tolist() == dop.count(table, bank).tolist()
    there, here = dop.occurrences(table, bank, client=client), dop.occurrences(table, bank)
    assert [found.tolist() for found in there] == [found.tolist() for found in here]
    cuts = sorted([0, 0, 16, 16, 32, 150, 150, *random.Random(trees).sample(range(60), 4)])
    for documents in (bank, [], [bank[a:b] for a, b in pairwise(cuts)]):
        there, here = (dop.document_matrix(table, documents, client=c) for c in (client, None))
        assert (there.shape, there.dtype) == (here.shape, here.dtype)
        for name in ("data", "indices", "indptr"):
            assert getattr(there, name).tolist() == getattr(here, name).tolist()


@pytest.fixture
def tree_files(tmp_path, monkeypatch):
    """A file for ranges, a compressed one and a small one, under a path that is only ours."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(blocks, "UNIT", 1000)
    monkeypatch.setattr("pcfgrs.formats.excerpts.SMALL_PIECE", 600)
    for name, trees in (("a.mrg", BANK), ("b.mrg.gz", BANK[::-1]), ("c.mrg", BANK[:3])):
        trees.write(name)
    return "*.mrg*"


@pytest.mark.parametrize("is_shared", [True, False])
def test_workers_read_the_files_if_they_see_them(client, tree_files, monkeypatch, is_shared):
    if not is_shared:
        monkeypatch.setattr(blocks, "ask_workers", lambda *_: [(10**9, [False] * 3)])
    bank, sent = Treebank.read(tree_files), []
    submit = client.submit
    monkeypatch.setattr(client, "submit", lambda *a, **k: sent.append(a[2]) or submit(*a, **k))
    table = dop.fragments(bank, min_count=40)
    assert dop.fragments(tree_files, min_count=40, client=client) == table
    assert dop.lookup(table, tree_files, client=client) == table
    assert dop.count_fragments(tree_files, client=client) == dop.count_fragments(bank)
    assert count_matches("NP < PP", tree_files, client=client) == count_matches("NP < PP", bank)
    there, here = dop.occurrences(table, tree_files, client=client), dop.occurrences(table, bank)
    assert [found.tolist() for found in there] == [found.tolist() for found in here]
    there = dop.document_matrix(table, tree_files, rows="trees", client=client)
    assert there.row_names == [f"{tree.file}:{tree.line}" for tree in bank]
    options = {"kind": "all", "min_count": 40, "top": 9, "repeats": False, "ignore_case": True}
    there = dop.keyness("a.mrg", "[bc].mrg*", client=client, **options)
    assert there.equals(dop.keyness(bank[:150], bank[150:], **options))
    assert len(sent) > 30 and any(b"(NP owls)" in task for task in sent) != is_shared
    assert dop.recurring_fragments(tree_files, client=client) == dop.recurring_fragments(bank)


def test_a_folder_is_replaced_whole_or_left_alone(client, tmp_path):
    folder, search = tmp_path / "parts", dop.FragmentSearch(BANK)
    search.write_folder(folder, client=client)
    earlier = sorted(os.listdir(folder))
    assert len(earlier) > 1
    with pytest.raises(LimitError):
        dop.FragmentSearch(BANK, max_fragments=5).write_folder(folder, client=client)
    assert sorted(os.listdir(folder)) == earlier
    search.write_folder(folder)
    assert os.listdir(folder) == ["part-0000000-of-0000001.tsv"]
    (folder / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match=r"holds thesis\.txt"):
        search.write_folder(folder, client=client)
    assert len(os.listdir(folder)) == 2 and os.listdir(tmp_path) == ["parts"]


def _see_no_drafts(hide):
    """Make a worker like one on a machine with other disks."""
    if hide:
        Path.is_dir, Path.real_is_dir = lambda path: False, Path.is_dir
    else:
        Path.is_dir = Path.real_is_dir


def test_a_folder_that_is_not_shared(client, tmp_path):
    client.run(_see_no_drafts, True)
    try:
        with pytest.raises(PcfgrsError, match="does not share the folder"):
            dop.FragmentSearch(BANK).write_folder(tmp_path / "parts", client=client)
    finally:
        client.run(_see_no_drafts, False)
    assert not os.listdir(tmp_path)


class Log:
    """A model that notes in a folder which processes compile it."""

    def __init__(self, folder):
        self.folder = folder

    def note(self, name):
        with open(self.folder / name, "a") as file:
            print(os.getpid(), file=file)
        return self

    def read(self, name):
        return (self.folder / name).read_text().split() if (self.folder / name).exists() else []

    def compile(self):
        time.sleep(0.1)
        return self.note("compiled")

    def run(self, work, tasks, client):
        return run_tasks(work, Shared(self, Log.compile, self), tasks, 8, client)


def _who(log, task, threads, progress):
    time.sleep(0.02)
    return os.getpid(), threads


def _until_stopped(log, task, threads, progress):
    log.note("started")
    try:
        for _ in range(2400):
            progress(0)
            time.sleep(0.05)
    except Exception:
        log.note("stopped")
        raise


def test_reading_stays_a_little_ahead_and_bad_input_comes_in_turn(client, tmp_path):
    read, answered = [], []

    def tasks():
        for number in range(60):
            read.append(number)
            yield number
        raise InputError("bad line")

    with pytest.raises(InputError, match="bad line"):
        for number, (_, threads) in Log(tmp_path).run(_who, tasks(), client):
            assert len(read) - number <= 17 and threads == 1
            answered.append(number)
    assert answered == read


def test_ctrl_c_stops_the_workers(client, tmp_path):
    log = Log(tmp_path)

    def tasks():
        yield from range(8)
        eventually(lambda: len(log.read("started")) == 4)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(log.run(_until_stopped, tasks(), client))
    eventually(lambda: len(log.read("stopped")) >= 4 and not client.cluster.scheduler.tasks)


def test_a_worker_is_killed_mid_run(client, tmp_path):
    log, parser = Log(tmp_path), Parser(GRAMMAR)
    list(log.run(_who, range(40), client))
    first = set(client.run(os.getpid).values())
    assert sorted(map(int, log.read("compiled"))) == sorted(first)

    def sentences():
        yield from TEXTS
        os.kill(min(first), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        yield from TEXTS * 3

    assert parser.parse_many(sentences(), client=client) == parser.parse_many(TEXTS * 4)
    eventually(lambda: len({pid for _, (pid, _) in log.run(_who, range(12), client)} - first) == 1)
    compiled = log.read("compiled")
    assert len(compiled) == len(set(compiled)) == 3


def test_a_model_is_sent_again_after_a_reconnection(client):
    parser, before = Parser(Grammar.from_string(RULES)), models(client)
    with distributed.Client(client.scheduler.address, set_as_default=False) as other:
        expected = parser.parse_many(TEXTS[:3], client=other)
        sent, first = models(client) - before, other.scheduler_comm
        other.loop.add_callback(first.comm.abort)
        eventually(lambda: other.status == "running" and other.scheduler_comm not in (None, first))
        assert parser.parse_many(TEXTS[:3], client=other) == expected
        eventually(lambda: not sent & models(client))
        assert sent and parser.parse_many(TEXTS[:3], client=other) == expected


def test_models_are_freed(client):
    before, grammar = models(client), Grammar.from_string(RULES)
    Parser(grammar).parse_many(TEXTS[:1], client=client)
    with distributed.Client(client.scheduler.address, set_as_default=False) as other:
        Parser(GRAMMAR).parse_many(TEXTS[:1], client=other)
        sent = models(client) - before
    assert len(sent) == 2
    del grammar
    gc.collect()

    def held(dask_worker):
        return sent & dask_worker.plugins.keys()

    eventually(lambda: not sent & models(client) and not any(client.run(held).values()))
    with pytest.raises(PcfgrsError, match="connection to the Dask scheduler is closed"):
        Parser(GRAMMAR).parse_many(TEXTS, client=other)
    with pytest.raises(InputError, match=r"dask\.distributed\.Client, not str"):
        Parser(GRAMMAR, client="tcp://127.0.0.1:8786")


COMMANDS = [
    "parse -g g.pcfg -i lines.txt -k 2",
    "dop parse -g model.pcfgrs -i lines.txt --fragments",
    "surprisal -g g.pcfg -i lines.txt",
    "em -g g.pcfg -i lines.txt -n 2",
    "fragments bank.mrg",
    "fragments bank.mrg --sort --indices",
    "fragments --complete bank.mrg bank.mrg",
    "fragments bank.mrg --all --min-count 40",
    "fragments bank.mrg --count",
    "parse -g g.pcfg -i lines.txt --count",
    "parse -g model.pcfgrs -i lines.txt --consensus",
]


@pytest.mark.filterwarnings("ignore:1 of 21 sentences left out")
@pytest.mark.parametrize("command", COMMANDS)
def test_commands(client, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    GRAMMAR.save(tmp_path / "g.pcfg")
    BANK.write(tmp_path / "bank.mrg")
    dop.Model.train(BANK[:20]).save(tmp_path / "model.pcfgrs")
    (tmp_path / "lines.txt").write_text("\n".join([*TEXTS[:20], "", "owls purr"]))
    here = CliRunner().invoke(commands, command)
    before = client.cluster.scheduler.n_tasks
    there = CliRunner().invoke(commands, f"{command} --scheduler {client.scheduler.address}")
    assert here.exit_code == there.exit_code == 0 and here.stdout
    assert there.output == here.output
    assert client.cluster.scheduler.n_tasks > before


def test_no_scheduler_is_one_message(monkeypatch):
    monkeypatch.setattr("pcfgrs.cli.shared.cluster_options._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        done = CliRunner().invoke(commands, ["parse", "owls", "--scheduler", address])
    assert (done.exit_code, done.output) == (1, f"pcfgrs: no Dask scheduler answers at {address}\n")


def test_a_malformed_address_is_one_message(cli):
    done = cli("parse", "owls", "--scheduler", "tcp://127.0.0.1:port", status=1)
    assert done.stderr.startswith("pcfgrs: cannot use the") and done.stderr.count("\n") == 1


def test_dask_is_needed_only_for_a_cluster():
    script = (
        "import sys; sys.modules['dask'] = sys.modules['distributed'] = None\n"
        "from pcfgrs import Grammar, Parser, cli\n"
        "print(Parser(Grammar.from_string('S -> a')).parse_many(['a'])[0])\n"
        "cli.cli(['parse', 'owls', '--scheduler', 'unused'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "(S a) (p=1)\n"
    assert done.stderr == "pcfgrs: --scheduler needs Dask: pip install 'dask[distributed]'\n"
