"""What differs on Windows and macOS. Most of it can be shown anywhere; `make windows` runs all."""

import io
import os
import signal
import stat
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, InputError, Tagger, Tree, Treebank
from pcfgrs._base import filesystem
from pcfgrs._base.files import write_bytes
from pcfgrs._base.folders import find_files
from pcfgrs.cli import cli as command
from pcfgrs.dop._folder import part_name, replacing_parts
from pcfgrs.parser.book_files import tree_files

TREE = "(S (NP Łucja) (VP 歌う))\n"
PCFGRS = [sys.executable, "-m", "pcfgrs"]

windows_only = pytest.mark.skipif(os.name != "nt", reason="only Windows behaves so")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mrg").write_bytes(TREE.encode())
    Grammar.mle(Treebank([TREE])).save("g.pcfgrs")
    return tmp_path


def invoke(line):
    return CliRunner().invoke(command, line.split())


def test_pipes_carry_utf8_and_bare_newlines_under_any_code_page(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    line = [*PCFGRS, "parse", "-g", "g.pcfgrs"]
    done = subprocess.run(line, input="Łucja 歌う\r\n".encode(), capture_output=True)
    assert done.stdout == TREE.encode()
    done = subprocess.run([*line, "-i", "Łódź.txt"], capture_output=True)
    assert "Łódź.txt: no such file" in done.stderr.decode()


def test_a_saved_file_passes_through_pipes_unchanged(folder):
    saved = subprocess.check_output([*PCFGRS, "induce", "--mle", "a.mrg", "--format", "pcfgrs"])
    line = [*PCFGRS, "parse", "-g", "-", "Łucja 歌う"]
    assert subprocess.check_output(line, input=saved).decode() == TREE


def test_a_tree_is_drawn_under_any_code_page(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    (tree := Tree.from_string(TREE)).draw()
    assert sys.stdout.buffer.getvalue().decode() == tree.to_text() + "\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("load", [Grammar.load, Tagger.load])
def test_a_saved_file_that_a_shell_rewrote_as_text(folder, load, encoding):
    text = (folder / "g.pcfgrs").read_bytes().decode("cp437").replace("\n", "\r\n")
    (folder / "spoilt").write_bytes(text.encode(encoding))
    with pytest.raises(InputError, match=r"spoilt.*PowerShell.*-o"):
        load("spoilt")


def test_globs_are_expanded_in_paths_and_not_in_sentences(cli):
    assert cli("treebank", "words", "*.mrg").stdout == "Łucja 歌う\n"
    assert "a.mrg" not in cli("parse", "-g", "g.pcfgrs", "*.mrg").stdout


def test_a_folder_has_one_order_and_no_housekeeping(folder):
    names = ["1/a.mrg", "10/a.mrg", "1A.mrg"]
    for name in [*names, "Thumbs.db", "1/desktop.ini", ".DS_Store", "1/._a.mrg"]:
        (folder / "bank" / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / "bank" / name).touch()
    assert find_files("bank") == [os.path.normpath(f"bank/{name}") for name in names]


def test_parts_replace_a_folder_that_finder_has_seen(folder):
    (folder / "parts").mkdir()
    (folder / "parts" / ".DS_Store").touch()
    with replacing_parts("parts") as draft:
        (draft / part_name(0, 1)).touch()
    assert os.listdir("parts") == [part_name(0, 1)]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("fragments a.mrg -o new --matrix NEW", "a file each"),
        ("induce --mle a.mrg -o new --output-lexicon NEW", "a file each"),
        ("parse -g g.pcfgrs --running-text a.mrg A.txt -o new/", "would both become"),
    ],
)
def test_names_that_differ_in_case_are_one_output(folder, monkeypatch, line, problem):
    monkeypatch.setattr(filesystem, "IGNORES_CASE", True)
    (folder / "A.txt").write_text("Owls hoot.")
    result = invoke(line)
    assert result.exit_code == 2 and problem in result.output


def test_a_drive_without_file_numbers(folder, monkeypatch):
    def unnumbered(*args, real=os.stat, **options):
        fields = list(real(*args, **options))
        fields[stat.ST_INO] = 0
        return os.stat_result(fields)

    (folder / "out").write_text("earlier")
    monkeypatch.setattr(os, "stat", unnumbered)
    assert invoke("treebank words a.mrg -o out").exit_code == 0
    assert "both input and output" in invoke("treebank words a.mrg -o ./a.mrg").output


def test_an_impossible_name_is_refused_before_the_work():
    name = "why?.txt" if os.name == "nt" else "long" * 100
    result = invoke(f"treebank words a.mrg -o {name}")
    assert result.exit_code == 2 and name in result.output


def test_the_null_device_is_an_output(cli, folder):
    cli("treebank", "words", "a.mrg", "-o", os.devnull)
    assert sorted(os.listdir(folder)) == ["a.mrg", "g.pcfgrs"]


def test_a_closed_pipe_ends_a_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        line = [*PCFGRS, "sample", "-g", "g.pcfgrs"]
        done = subprocess.run(line, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


# The signal comes once the output's draft is there, and the command would run for hours.
SIGNALLED = """
import glob, signal, sys, threading, time
from pcfgrs.cli import main

def send(number):
    while not glob.glob(".pcfgrs-*.part"):
        time.sleep(0.01)
    time.sleep(0.1)
    signal.raise_signal(number)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=send, args=[int(sys.argv.pop())], daemon=True).start()
main()
"""


@pytest.mark.parametrize("name", ["SIGINT", pytest.param("SIGBREAK", marks=windows_only)])
def test_the_keyboard_stops_a_command_and_keeps_the_earlier_file(folder, name):
    (folder / "out").write_text("earlier")
    number = getattr(signal, name)
    line = f"sample -g g.pcfgrs -n {10**12} -o out {number:d}".split()
    done = subprocess.run([sys.executable, "-c", SIGNALLED, *line], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr.strip()) == (128 + number, b"pcfgrs: interrupted")
    assert (folder / "out").read_text() == "earlier" and len(os.listdir(folder)) == 3


# The signal comes as the input ends, while Python runs code whose exceptions it discards or wraps.
DISCARDING = """
import gc, io, signal, sys, weakref
from pcfgrs.cli import main

def send(*_):
    gc.callbacks.clear()
    signal.raise_signal(signal.SIGINT)

class Finalized:
    __del__ = send

class Referent:
    __set_name__ = send

def as_the_output_closes(frame, *_):
    if (frame.f_code.co_name, frame.f_back.f_code.co_name) == ("__exit__", "write_binary"):
        sys.settrace(None)
        Finalized()

def generator():
    try:
        yield
    finally:
        send()

class Input(io.BytesIO):
    def read1(self, size):
        if not (data := super().read1(size)):
            {discard}
        return data

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.stdin = io.TextIOWrapper(Input("Łucja 歌う\\n".encode()))
main()
"""


@pytest.mark.parametrize(
    "discard",
    [
        "Finalized()",
        "[Finalized(), Finalized()]",
        "next(generator())",
        "referent = Referent(); reference = weakref.ref(referent, send); del referent",
        "gc.callbacks.append(send); gc.collect()",
        "sys.settrace(as_the_output_closes)",
        "type('Made', (), {'name': Referent()})",
    ],
)
def test_a_signal_that_python_would_discard_keeps_the_earlier_file(folder, discard):
    (folder / "out").write_text("earlier")
    script = DISCARDING.format(discard=discard)
    line = [sys.executable, "-c", script, "parse", "-g", "g.pcfgrs", "-o", "out"]
    done = subprocess.run(line, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr.strip()) == (130, b"pcfgrs: interrupted")
    assert (folder / "out").read_text() == "earlier" and len(os.listdir(folder)) == 3


@windows_only
def test_an_open_output_is_refused_before_the_work(folder):
    with open("out", "w"):
        result = invoke("treebank words a.mrg -o out")
    assert result.exit_code == 2 and "a program has out open" in result.output


@windows_only
def test_a_result_is_kept_if_its_file_was_opened_meanwhile(folder):
    with open("out.csv", "w"), pytest.raises(PermissionError) as refusal:
        write_bytes("out.csv", b"result", own=[".csv"])
    (kept,) = folder.glob("new-*-out.csv")
    assert kept.read_bytes() == b"result" and kept.name in str(refusal.value)


def test_a_file_that_is_open_for_a_moment_is_replaced(folder):
    with open("out", "w") as scanner:
        threading.Timer(0.1, scanner.close).start()
        write_bytes("out", b"result")
    assert (folder / "out").read_bytes() == b"result"


@windows_only
def test_books_on_two_drives_have_no_common_folder(folder):
    with pytest.raises(InputError, match="several drives"):
        tree_files([r"C:\a.txt", r"D:\b.txt"], "new/")
