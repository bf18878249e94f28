"""Every command when things go wrong, and the main objects in threads and other processes."""

import multiprocessing
import os
import pickle
import shlex
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

from pcfgrs import (
    Grammar,
    HistogramLearner,
    IncrementalParser,
    MaxEnt,
    OnlineEM,
    Parser,
    Tagger,
    Treebank,
    dop,
)
from pcfgrs._base.files import write_bytes, write_text
from pcfgrs.cli import COMMANDS, main

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="uses fork, links or Linux's errors"
)

TREES = [
    "(S (NP (D the) (N owl)) (VP (V hoots)))",
    "(S (NP (D the) (N bat)) (VP (V sees) (NP (D the) (N owl))))",
] * 3
SENTENCES = ["the owl hoots", "the bat sees the owl"] * 3
EARLIER = b"an earlier result\n"

# The files in capitals are inputs. The first of them is also tried as a pipe that never ends.
LINES = [
    "surprisal -i TEXT -g GRAMMAR",
    "entropy -g GRAMMAR",
    "parse -i TEXT -g GRAMMAR",
    "induce BANK",
    "eval BANK GUESS",
    "grammar GRAMMAR --rules",
    "treebank clean BANK",
    "treebank binarize BANK",
    "treebank unbinarize BANK",
    "treebank statistics BANK",
    "treebank words BANK",
    "sample -g GRAMMAR",
    "em -i TEXT -g GRAMMAR -n 1",
    "tagger train BANK",
    "tagger tag -i TEXT -m TAGGER",
    "tagger eval BANK -m TAGGER",
    "fragments BANK",
    "fragments --complete GUESS BANK",
    "dop train BANK",
    "dop parse -i TEXT -g MODEL",
    "draw BANK",
    "search NP BANK",
    "contrast TABLE a b",
]
every_command = pytest.mark.parametrize("line", LINES)


def inputs(line):
    return [word for word in line.split() if word.isupper() and word != "NP"]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, bank = tmp_path_factory.mktemp("samples"), Treebank(TREES)
    bank.write(folder / "BANK")
    bank.write(folder / "GUESS")
    (folder / "TEXT").write_text("\n".join(SENTENCES) + "\n")
    rows = ["item,condition,region,surprisal", "1,a,1,2", "1,b,1,1", "2,a,1,4", "2,b,1,2"]
    (folder / "TABLE").write_text("\n".join(rows) + "\n")
    Grammar.mle(bank).save(folder / "GRAMMAR")
    Tagger.train(bank).save(folder / "TAGGER")
    dop.Model.train(bank).save(folder / "MODEL")
    # Imported once here, so that each forked command starts at once.
    for name in ("numpy", *(f"pcfgrs.cli.{command}" for command in COMMANDS)):
        import_module(name)
    return {file.name: file.read_bytes() for file in folder.iterdir()} | {"out": EARLIER}


class Shell:
    """Runs commands in forked processes, in a folder with the samples and an earlier output."""

    def __init__(self, root, samples):
        self.folder, self.samples = root, samples
        for name, content in samples.items():
            (self.folder / name).write_bytes(content)
        os.mkfifo(self.folder / "slow")

    def start(self, line, prepare=lambda: None):
        messages, self.errors = os.pipe()
        self.messages = open(messages)  # noqa: SIM115
        process = multiprocessing.get_context("fork").Process(
            target=self._command, args=(line, prepare)
        )
        process.start()
        os.close(self.errors)
        return process

    def _command(self, line, prepare):
        os.chdir(self.folder)
        redirect(0, os.devnull, os.O_RDONLY)
        redirect(1, os.devnull, os.O_WRONLY)
        os.dup2(self.errors, 2)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        prepare()
        sys.stdin, sys.stdout, sys.stderr = map(os.fdopen, (0, 1, 2), "rww")
        sys.argv = ["pcfgrs", *shlex.split(line)]
        main()

    def feeding(self, process):
        """The named pipe `slow`, once the command has opened it."""
        while process.is_alive():
            with suppress(OSError):
                pipe = os.open(self.folder / "slow", os.O_WRONLY | os.O_NONBLOCK)
                os.set_blocking(pipe, True)
                return open(pipe, "w")
            time.sleep(0.002)
        pytest.fail(f"the command ended without reading: {self.finish(process)}")

    def finish(self, process):
        process.join(60)
        process.kill()
        with self.messages:
            message = self.messages.read()
        assert not any(sign in message for sign in ("Traceback", "panicked", "ignored in")), message
        return process.exitcode, message

    def run(self, line, prepare=lambda: None):
        return self.finish(self.start(line, prepare))

    def fails(self, line, cause, prepare=lambda: None):
        status, message = self.run(line, prepare)
        assert status and status > 0 and cause in message.lower(), (status, message)
        self.assert_untouched()

    def assert_untouched(self):
        files = (file for file in self.folder.iterdir() if file.is_file() and not file.is_symlink())
        assert {file.name: file.read_bytes() for file in files} == self.samples


@pytest.fixture
def shell(tmp_path, samples):
    if sys.platform != "linux":
        pytest.skip("uses fork, /dev/full and /proc")
    return Shell(tmp_path, samples)


def redirect(descriptor, path, flags):
    os.dup2(os.open(path, flags), descriptor)


def limit(name, most):
    import resource

    resource.setrlimit(getattr(resource, name), (most, most))


def close_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, 1)


def test_the_table_has_every_command():
    assert {line.split()[0] for line in LINES} == set(COMMANDS)


@every_command
def test_a_closed_pipe_and_a_full_disk(shell, line):
    status, message = shell.run(f"{line} -o -", close_pipe)
    assert status == 141 and "pipe" not in message.lower()
    shell.fails(f"{line} -o -", "no space", lambda: redirect(1, "/dev/full", os.O_WRONLY))
    shell.fails(f"{line} -o /dev/full", "no space")
    shell.fails(f"{line} -o out", "out: file too large", lambda: limit("RLIMIT_FSIZE", 8))
    assert shell.run(f"{line} -o out")[0] == 0
    assert (shell.folder / "out").read_bytes() != EARLIER


@every_command
def test_wrong_paths(shell, line):
    (shell.folder / "folder").mkdir()
    shell.fails(f"{line} -o folder", "folder")
    shell.fails(f"{line} -o absent/out", "absent")
    for name in inputs(line):
        shell.fails(f"{line.replace(name, 'absent')} -o out", "absent: no such file")
        shell.fails(f"{line.replace(name, 'folder')} -o out", "folder: ")
        (shell.folder / f"{name}.link").symlink_to(name)
        trains = line.startswith("induce") or " train " in line
        cause = "may not replace" if trains else "both input and output"
        shell.fails(f"{line} -o {name}", cause)
        shell.fails(f"{line} -o {name}.link", cause)


@every_command
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_input_is_awaited(shell, line, number):
    process = shell.start(f"{line.replace(inputs(line)[0], 'slow')} -o out")
    with shell.feeding(process):
        os.kill(process.pid, number)
    status, message = shell.finish(process)
    assert (status, message.splitlines()[-1]) == (128 + number, "pcfgrs: interrupted")
    shell.assert_untouched()


@pytest.mark.parametrize(
    ("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129), ("SIGKILL", -9)]
)
def test_a_signal_halfway_through_the_output(shell, name, status):
    def has_written(descriptor):
        with suppress(FileNotFoundError):
            return descriptor.resolve().parent == shell.folder and descriptor.stat().st_size

    process = shell.start("tagger tag -m TAGGER -i slow -o out")
    with shell.feeding(process) as slow:
        print(SENTENCES[0], file=slow, flush=True)
        while not any(map(has_written, Path(f"/proc/{process.pid}/fd").iterdir())):
            time.sleep(0.01)
        os.kill(process.pid, getattr(signal, name))
    assert shell.finish(process)[0] == status
    if name == "SIGKILL":
        # The one signal that leaves no time to remove the hidden draft.
        (draft,) = shell.folder.glob(".pcfgrs-*.part")
        draft.unlink()
    shell.assert_untouched()


def test_a_file_that_the_shell_opened_is_not_overwritten(shell):
    def reading():
        redirect(0, "TEXT", os.O_RDONLY)

    def appending():
        redirect(1, "TEXT", os.O_WRONLY | os.O_APPEND)

    shell.fails("parse -g GRAMMAR -o TEXT", "both input and output", reading)
    shell.fails("parse -g GRAMMAR -i TEXT", "both input and output", appending)
    shell.fails("parse -g GRAMMAR", "both input and output", lambda: (reading(), appending()))
    assert shell.run("treebank words BANK -o /dev/stdout", appending)[0] == 0
    assert (shell.folder / "TEXT").read_text().splitlines() == SENTENCES * 2


def test_two_outputs_need_two_files(shell):
    shell.fails("fragments BANK -o new --matrix new", "a file each")
    shell.fails("surprisal -i TEXT -o new.svg --plot ./new.svg", "a file each")


@pytest.mark.parametrize("line", ["tagger train BANK", "parse -g GRAMMAR -i TEXT"])
def test_a_codec_that_gives_no_text(shell, line):
    shell.fails(f"{line} --encoding hex -o out", "unknown encoding")


def test_help_on_a_full_disk(shell):
    shell.fails("--help", "no space", lambda: redirect(1, "/dev/full", os.O_WRONLY))


@linux_only
def test_a_folder_is_no_name_for_a_file(tmp_path):
    with pytest.raises(IsADirectoryError):
        write_bytes(f"{tmp_path}/new/", b"")
    assert not list(tmp_path.iterdir())


@linux_only
def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o640)
    link.symlink_to(file)
    write_bytes(link, b"new")
    with pytest.raises(KeyboardInterrupt), write_text(link) as out:
        out.write("half")
        raise KeyboardInterrupt
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o640)
    assert link.is_symlink() and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("line", ["induce", "fragments", "tagger train"])
def test_more_trees_than_memory(shell, line):
    def cap():
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        limit("RLIMIT_AS", pages * os.sysconf("SC_PAGE_SIZE") + 30_000_000)

    process = shell.start(f"{line} slow -j 1 -o out", cap)
    with suppress(BrokenPipeError), shell.feeding(process) as endless:
        for _ in range(10_000):
            endless.write(f"{TREES[1]}\n" * 1000)
    status, message = shell.finish(process)
    assert status == 1 and "memory" in message and message.count("\n") == 1
    shell.assert_untouched()


def answer(subject):
    """What an object computes, on two threads of its own where it can."""
    many = SENTENCES * 50
    match subject:
        case Treebank():
            return list(dop.recurring_fragments(subject, threads=2))
        case Grammar():
            return list(map(str, subject.sample(50, threads=2)))
        case Parser() | dop.Model():
            return [str(best.tree) for best in subject.parse_many(many, threads=2)]
        case IncrementalParser():
            return subject.start().advance("the").next_words(2)
        case Tagger():
            return subject.tag_many(many, threads=2)
        case MaxEnt():
            return subject.predict_many(many, threads=2)
        case dop.FragmentTable():
            return dop.count(subject, TREES, threads=2).tolist()
        case OnlineEM() | HistogramLearner():
            return subject.grammar.rules
    raise TypeError(subject)


@pytest.fixture(scope="module")
def subjects():
    bank = Treebank(TREES)
    grammar = Grammar.mle(bank)
    online, histogram = OnlineEM(grammar), HistogramLearner(grammar)
    online.update(SENTENCES)
    histogram.observe(SENTENCES)
    histogram.learn(10)
    return [
        online,
        histogram,
        bank,
        grammar,
        Parser(grammar),
        IncrementalParser(grammar),
        Tagger.train(bank),
        MaxEnt.train([("owl hoots", "quiet"), ("bat", "busy")]),
        dop.Model.train(bank),
        dop.recurring_fragments(bank),
    ]


def test_threads_share_objects_that_are_not_yet_compiled(subjects):
    fresh = pickle.loads(pickle.dumps(subjects))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(answer, [subject for subject in fresh for _ in range(4)]))
    assert found == [answer(subject) for subject in subjects for _ in range(4)]


@pytest.mark.parametrize("method", [pytest.param("fork", marks=linux_only), "spawn"])
def test_other_processes_agree(subjects, method):
    expected = list(map(answer, subjects))
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map_async(answer, subjects).get(120) == expected
