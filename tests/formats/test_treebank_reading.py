import gzip
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pcfgrs import Grammar, InputError, Parser, PcfgrsWarning, Treebank, TreeError, _core

OWLS, BATS = "(S (N owls) (V hoot))", "(S (N bats) (V fly))"


def read(text):
    """The trees as text with their lines, and the lines of the problems."""
    bank = Treebank.from_string(text, skip_bad=True)
    return [(tree.line, str(tree)) for tree in bank], [problem.line for problem in bank.problems]


@pytest.mark.parametrize(
    "text",
    [
        f"{OWLS}{BATS}",
        f"(S (N owls)\n(V hoot))\n{BATS}",
        f"(\nS\n\t(N owls )\n  (V\nhoot) )\n\n\n   {BATS}\n\n",
        f"*x* banner (c) *x*\n#1 owls (hoot\n{OWLS}\n;; :)\n{BATS}",
        f"<DOC>\n<ID> 7 </ID>\n<S ID=1>\n{OWLS}\n</S>\n<s> {BATS} </s>\n</DOC>",
        f"\ufeff{OWLS}\r\n\ufeff# joined files\r{BATS}\r\n",
    ],
)
def test_layouts(text, tmp_path):
    (tmp_path / "a.mrg").write_bytes(text.encode())
    assert Treebank.read(tmp_path / "a.mrg") == Treebank([OWLS, BATS])


def test_a_hash_is_a_comment_only_in_column_0():
    bank = Treebank.from_string("(S (# #)\n# aside (\n (N\n#1)\n #2)")
    assert bank[0].leaves() == ["#", "#1", "#2"]


def test_only_ascii_space_separates():
    words = ["a\u00a0b", "\u2009c", "d\u200a", "e\x1cf", "g\0"]
    assert Treebank.from_string(f"(S {' '.join(words)})")[0].leaves() == words


def test_a_wrapper_may_branch():
    (tree,) = Treebank.from_string(f"( {OWLS} (. .) )")
    assert (tree.label, tree.leaves()) == ("", ["owls", "hoot", "."])


def test_a_bad_tree_is_an_error_with_its_place(tmp_path):
    path = tmp_path / "a.mrg"
    path.write_text(f"{OWLS[:-1]}\n{BATS}\n")
    with pytest.raises(TreeError) as caught:
        Treebank.read(path)
    assert (caught.value.file, caught.value.line) == (str(path), 1)
    bank = Treebank.read(path, skip_bad=True)
    assert list(map(str, bank)) == [BATS]
    assert [(problem.file, problem.line) for problem in bank.problems] == [(str(path), 1)]


@pytest.mark.parametrize(
    ("bad", "lines"),
    [
        ("(S (N a)) (V b))", 1),
        ("(S (N a))\n  (V b)\n  (V c))", 3),
        ("(\n  (S (N a)\n(Fp . .))", 3),
        ("(\n  (S (N a)))\n(Fp . .))", 3),
        ("(S (N a)\n#2 a remark :)", 2),
        ("(S (N a)) left over", 1),
        ("a title", 1),
    ],
)
def test_no_part_of_a_bad_tree_becomes_a_tree(bad, lines):
    first, last = f"( {OWLS})", f"( {BATS})"
    assert read(f"{first}\n{bad}\n{last}") == ([(1, first), (2 + lines, last)], [2])


def test_two_faults_do_not_cancel():
    text = f"(ROOT {OWLS}\n(ROOT {BATS})\n(ROOT {OWLS}))"
    assert read(text) == ([(2, f"(ROOT {BATS})")], [1, 3])


def test_many_unclosed_trees_are_each_reported():
    assert read("(S (N a)\n" * 30_000) == ([], list(range(1, 30_001)))


def test_failed_parses_are_counted():
    bank = Treebank.from_string(f"(())\n{OWLS}\n()\n(ROOT ( ))\n")
    assert (len(bank), bank.failures, bank.problems) == (1, 3, [])


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("(S (nc gatos gato) (v comen comer))", {"lemmas": True}, "gatos comen"),
        ("(S (N a-b) (, ,-,) (N c-d-e-f) (X ---) (N g))", {"suffix": "-"}, "a , c-d - g"),
        ("(S (N a/2.1) (N 1\\/2/2.2) (-NONE- *T*-1))", {"suffix": "/"}, "a 1\\/2 *T*-1"),
        ("(S (n a) (,) (...) (, ) (NP))", {}, "a , ..."),
        ("(S (NP the owl) saw (NP it))", {}, "the owl saw it"),
    ],
)
def test_kinds_of_leaves(text, options, words, tmp_path):
    (tmp_path / "a.mrg").write_text(text)
    assert Treebank.read(tmp_path / "a.mrg", **options)[0].leaves() == words.split()


@pytest.mark.parametrize("encoding", ["latin-1", "cp437"])
def test_other_encodings_must_be_named(encoding, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(f"{OWLS}\n(S (N búho))\n", encoding=encoding)
    with pytest.raises(InputError, match="encoding="):
        Treebank.read(tmp_path)
    assert Treebank.read(tmp_path, encoding=encoding)[3].leaves() == ["búho"]


def test_utf_16_is_known_by_its_mark(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(f"{OWLS}\n(S (N búho))\n" * 9000, encoding="utf-16")
    assert Treebank.read(tmp_path, threads=1)[-1].leaves() == ["búho"]


def test_a_late_decoding_error_has_the_right_line(tmp_path):
    (tmp_path / "a").write_bytes(f"{OWLS}\n".encode() * 20_000 + b"(N \xfa)")
    with pytest.raises(InputError) as caught:
        Treebank.read(tmp_path / "a", threads=1)
    assert caught.value.line == 20_001


def test_folders_globs_and_lists(tmp_path):
    (tmp_path / "01").mkdir()
    (tmp_path / "01" / "z.mrg").write_text(f"# first\n\n{OWLS}")
    (tmp_path / "02.mrg.gz").write_bytes(gzip.compress(BATS.encode()))
    others = {"README": f"An example:\n{OWLS}".encode(), "a.sh": b"f() (ls)", "b": b"\0" * 9}
    for name, content in others.items():
        (tmp_path / name).write_bytes(content)
    with pytest.warns(PcfgrsWarning, match=r"skipped .*a\.sh, .*b; no trees"):
        bank = Treebank.read(tmp_path)
    assert bank == Treebank([OWLS, BATS]) == Treebank.read(f"{tmp_path}/**/*.mrg*")
    assert bank.skipped_files == [str(tmp_path / name) for name in others]
    assert (bank[0].file, bank[0].line) == (str(tmp_path / "01" / "z.mrg"), 3)
    assert list(bank.by_file().values()) == [bank[:1], bank[1:]]
    assert Treebank.read([tmp_path / "02.mrg.gz", tmp_path / "01"]) == bank[::-1]


def test_a_damaged_treebank_in_a_folder_is_not_passed_over(tmp_path):
    (tmp_path / "a.mrg").write_text(OWLS)
    (tmp_path / "b.mrg").write_text(f"My trees\n{BATS}")
    with pytest.raises(TreeError, match=r"b\.mrg, line 1"):
        Treebank.read(tmp_path)


@pytest.mark.parametrize("name", ["empty.mrg", "missing.mrg", "*.ptb"])
def test_no_trees_is_an_error_that_names_the_path(name, tmp_path):
    (tmp_path / "empty.mrg").write_text("\n")
    with pytest.raises(InputError, match=re.escape(name)):
        Treebank.read(tmp_path / name)


def outcome(pieces, threads=1):
    reader = _core.TreeReader(True, False, True)
    for piece in pieces:
        reader.feed(piece.encode(), threads)
    reader.end()
    core, *notes = reader.finish()
    lines = [tree.line for tree in Treebank._wrap(core)]
    return core.lines(0, len(core)), lines, core.word_counts(), notes


SCRAPS = ["(", ")", "(S ", "(ROOT ", "(N a)", "b", " ", "\n", "\n", "\n(", "#", "(())", "<s>", OWLS]


@example(["(S\n (\n", "N a)"])
@given(st.lists(st.lists(st.sampled_from(SCRAPS), max_size=8).map("".join), max_size=12))
def test_pieces_may_end_anywhere(pieces):
    assert outcome(pieces) == outcome(["".join(pieces)])


@pytest.mark.parametrize("fault", ["", "(S (N a)\n", "(S (N a)))\n", "(())\n\n"])
def test_threads_change_nothing(fault):
    lines = [f"(S (N owl{n % 5000})\n  (V hoots))\n" for n in range(90_000)]
    lines.insert(50_000, fault)
    text = "".join(lines)
    assert outcome([text[:2_000_001], text[2_000_001:]], threads=3) == outcome([text])


def test_real_corpora(data):
    stories = Treebank.read(data / "naturalstories" / "all-parses.txt.penn")
    assert stories.statistics().items() >= {
        ("trees", 485),
        ("leaves", 12_355),
        ("empty_elements", 626),
        ("max_depth", 25),
    }
    assert stories.clean().statistics()["leaves"] == 11_729
    aligned = Treebank.read(data / "naturalstories" / "all-parses-aligned.txt.penn", suffix="/")
    assert aligned.clean().sentences() == stories.clean().sentences()
    assert len(Treebank.read(data / "gum")) == 7425 + 1022


@pytest.mark.parametrize(
    "score", ["(p=0.25)", "(p=1)", "(p=2.5e-07)", "(P = 0.25)", "(logprob: -1.4)", "(0.25)"]
)
@pytest.mark.parametrize("between", [" ", "", "\t", "\n"])
def test_a_score_after_a_tree_is_no_tree(score, between):
    text = f"(S a){between}{score}\n(S\n  (N b)){between}{score}\n"
    assert Treebank.from_string(text) == Treebank(["(S a)", "(S (N b))"])


def test_printed_parses_read_back():
    parses = Parser(Grammar.from_string("S -> a [0.25] | A [0.5]\nA -> a")).kbest("a", 2)
    assert list(Treebank.from_string("\n".join(map(str, parses)))) == [it.tree for it in parses]
    assert len(Treebank.from_string("(S a) (NP=2) (: 2) (CD 0.5) (nan)")) == 5
