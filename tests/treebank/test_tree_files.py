"""Files that are read a block at a time give the trees that reading them whole gives."""

import gzip
import io
import os
import pickle
import random
import re

import pytest

from oracles import fragment_oracle as oracle
from pcfgrs import InputError, PcfgrsWarning, Treebank, TreeError, TreeFiles, count_matches
from pcfgrs.formats import excerpts
from pcfgrs.treebank import blocks

RANDOM = random.Random(0)
TREES = [
    oracle.text(("S", oracle.random_tree(RANDOM, 3), ("W", f"wörd{number}")))
    for number in range(200)
]
LAYOUTS = {
    "one a line": "\n".join(TREES),
    "indented": "\n\n".join(tree.replace(" (", "\n  (") for tree in TREES),
    "not indented": "\n".join(tree.replace(" (", "\n(") for tree in TREES),
    "with a margin": "\n".join("  " + tree.replace(" (", "\n    (") for tree in TREES),
    "with comments": "\n".join(f"# {at}{')' * (at % 9 == 0)}\n{it}" for at, it in enumerate(TREES)),
    "with scores": "".join(f"{tree}\n(p=0.25)\n" for tree in TREES),
    "with tags": "".join(f"<s> {tree} </s>\n" for tree in TREES),
}
ENCODINGS = {
    "plain": (str.encode, None),
    "windows": (lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), None),
    "old mac": (lambda text: text.replace("\n", "\r").encode(), None),
    "utf-16": (lambda text: text.encode("utf-16"), None),
    "latin-1": (lambda text: text.encode("latin-1"), "latin-1"),
}


@pytest.fixture(autouse=True)
def small_blocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(blocks, "UNIT", 700)
    monkeypatch.setattr(excerpts, "SMALL_PIECE", 600)


def in_blocks(files, threads=2):
    def trees(_, block, threads, progress):
        return block.trees

    return list(blocks.Blocks([files], threads).map(trees, blocks.NO_MODEL, ""))


def places(bank):
    return [(str(tree), tree.file, tree.line) for tree in bank]


@pytest.mark.parametrize("name", ["a.mrg", "a.mrg.gz"])
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_is_cut_between_its_trees(tmp_path, layout, encoding, name):
    encode, named = ENCODINGS[encoding]
    data = encode(LAYOUTS[layout])
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    found = in_blocks(TreeFiles(name, encoding=named))
    assert Treebank.concat(found) == Treebank(TREES)
    assert places(Treebank.concat(found)) == places(Treebank.read(name, encoding=named))
    assert len(found) > 3 or encoding == "old mac"


def test_bad_trees_are_found_on_their_lines(tmp_path):
    lines = list(TREES)
    lines[70], lines[150], lines[180] = lines[70] + ")", lines[150][:-1], "(())"
    (tmp_path / "a.mrg").write_text("\n".join(lines), encoding="utf-8")
    with pytest.raises(TreeError, match=r"a\.mrg, line 71: .*skip_bad"):
        in_blocks(TreeFiles("a.mrg"))
    with pytest.warns(PcfgrsWarning, match="bad trees skipped: 2; the first is a.mrg, line 71"):
        in_blocks(TreeFiles("a.mrg", skip_bad=True))
    reports = []
    files = TreeFiles("a.mrg", skip_bad=True, report=reports.append)
    assert Treebank.concat(in_blocks(files)) == Treebank.read("a.mrg", skip_bad=True)
    in_blocks(files)
    (report,) = reports
    assert ([problem.line for problem in report.problems], report.failures) == ([71, 151], 1)


def test_small_files_share_blocks_and_other_files_are_skipped(tmp_path):
    for number in range(40):
        Treebank(TREES[5 * number :][:5]).write(f"{number:02}.mrg")
    Treebank(["(S (VP (V 0=is) (A 2=rich)) (N 1=John))"]).write("50.export")
    (tmp_path / "README").write_text("(S (N this) (V is) (A documentation))")
    (tmp_path / "60.txt").write_text("No trees here.\n" * 200)
    with pytest.warns(PcfgrsWarning, match="60.txt"):
        whole = Treebank.read(".")
    with pytest.warns(PcfgrsWarning, match="60.txt") as caught:
        found = in_blocks(pickle.loads(pickle.dumps(TreeFiles("."))))
    assert places(Treebank.concat(found)) == places(whole) and len(caught) == 1
    assert 3 < len(found) < 40


def test_a_saved_treebank_is_read_whole_and_no_trees_are_an_error(tmp_path):
    Treebank(TREES).save("a.pcfgrs")
    assert in_blocks(TreeFiles("a.pcfgrs")) == [Treebank(TREES)]
    (tmp_path / "empty.mrg").touch()
    with pytest.raises(InputError, match=r"empty\.mrg: no trees"):
        in_blocks(TreeFiles("empty.mrg"))
    with pytest.raises(TypeError, match="skip_bat"):
        TreeFiles("empty.mrg", skip_bat=True)


def test_duplicates_are_found_across_blocks():
    Treebank(TREES * 2).write("a.mrg")
    assert in_blocks(TreeFiles("a.mrg").unique()) == [Treebank(TREES)]


def test_a_pipe_is_read_once_unless_it_is_spooled(monkeypatch):
    def piped():
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(TREES).encode())))
        return TreeFiles("-")

    files = piped()
    assert len(found := in_blocks(files)) > 3 and Treebank.concat(found) == Treebank(TREES)
    with pytest.raises(InputError, match="read already"):
        in_blocks(files)
    files = piped()
    files.spool()
    assert in_blocks(files) == in_blocks(files) == found
    assert files.read()[0].file == "standard input"
    copy = files._files[0].path
    del files
    assert not os.path.exists(copy)


def test_a_file_that_changes_between_passes_is_refused():
    Treebank(TREES).write("a.mrg")
    files = TreeFiles("a.mrg")
    Treebank(TREES[1:]).write("a.mrg")
    with pytest.raises(InputError, match="has changed"):
        in_blocks(files)


@pytest.mark.parametrize("threads", [1, 3])
def test_matches_are_counted_in_each_file(threads):
    Treebank(TREES[:150]).write("a.mrg")
    Treebank([*TREES[150:], "(S (-NONE- *) (W last))"]).write("b.mrg")
    expected = [
        (file, len(bank.search("A < B")), len(bank), len(re.findall(r" [xywl]", str(list(bank)))))
        for file, bank in Treebank.read("*.mrg").by_file().items()
    ]
    assert count_matches("A < B", "*.mrg", threads) == expected
    assert count_matches("A < B", Treebank.read("*.mrg"), threads) == expected


@pytest.mark.parametrize("mode", [{"mode": "rb"}, {"encoding": "utf-8"}])
def test_an_open_file_is_read_from_where_it_stands(tmp_path, mode):
    Treebank(TREES).write("a.mrg")
    with open("a.mrg", **mode) as file:
        file.readline()
        bank = Treebank.read(file)
        assert bank == Treebank(TREES[1:]) and bank[0].file == "a.mrg" and not file.closed
    both = Treebank.read([io.StringIO("(S (N é))"), "a.mrg", io.BytesIO(b"(S (N b))")])
    assert both == Treebank(["(S (N é))", *TREES, "(S (N b))"]) and both[0].file is None
    with pytest.raises(TreeError, match="line 2"):
        Treebank.read(io.StringIO("(S a)\n(S b"))
    with pytest.raises(InputError, match="no trees"):
        Treebank.read(io.StringIO(""))
