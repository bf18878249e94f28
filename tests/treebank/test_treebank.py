import pickle
import subprocess
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import ROOT
from oracles.tree_samples import trees
from pcfgrs import InputError, PcfgrsWarning, Tree, Treebank, TreeError, _core

ANNOTATED = "( (S-1 (NP-SBJ=2 (NP (-NONE- *T*-1))) (VP-TMP-3 (V hoot))) )"
AWKWARD = ["A", "B", "A-B", "A|<B>", "A|<B>'", "A^<B>", "A|<A-B>", "B^<A>", "|<", "A|<>"]


def cleaned(text, **options):
    return [str(tree) for tree in Treebank([text]).clean(**options)]


def test_a_treebank_is_a_sequence():
    texts = [f"(N w{n})" for n in range(5)]
    bank = Treebank(iter(texts))
    assert [str(tree) for tree in bank] == texts
    assert str(bank[-1]) == texts[-1]
    assert bank[3:0:-2] == Treebank(texts[3:0:-2])
    assert bank[:2] + bank[2:] == bank != bank[1:]
    assert hash(bank[:2]) == hash(Treebank(texts[:2]))
    assert len(Treebank()) == len(bank[9:]) == 0
    with pytest.raises(IndexError):
        bank[5]
    with pytest.raises(InputError, match=r"Treebank\.read"):
        Treebank("wsj.mrg")
    with pytest.raises(TreeError, match="None"):
        Treebank([None])


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("traces", "( (S-1 (VP-TMP-3 (V hoot))))"),
        ("functions", "( (S-1 (NP=2 (NP (-NONE- *T*-1))) (VP-3 (V hoot))))"),
        ("indices", "( (S (NP-SBJ (NP (-NONE- *T*-1))) (VP-TMP (V hoot))))"),
    ],
)
def test_each_cleaning_by_itself(option, expected):
    off = {"traces": False, "functions": False, "indices": False, "root": None}
    assert cleaned(ANNOTATED, **{**off, option: True}) == [expected]


@pytest.mark.parametrize(
    ("label", "as_phrase", "as_tag"),
    [
        ("NP-SBJ-3=1", "NP", "NP"),
        ("NP-SBJ=1-3", "NP", "NP"),
        ("NNS-4", "NNS", "NNS"),
        ("N-A", "N", "N-A"),
        ("WHNP-", "WHNP", "WHNP-"),
        ("==MV+v-pcp", "==MV+v", "==MV+v-pcp"),
        *((label,) * 3 for label in ["-LRB-", "ADVP|PRT", "S[-R]", "NS21", "=", "NP|<A-B>"]),
    ],
)
def test_labels(label, as_phrase, as_tag):
    assert cleaned(f"({label} ({label} x))") == [f"({as_phrase} ({as_tag} x))"]
    assert Treebank([f"({label} (N a-1))"])._core.is_annotated() == (as_phrase != label)
    assert Treebank([f"(S ({label} x))"])._core.is_annotated() == (as_tag != label)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("(S (VBD (-NONE- *)) (NN *P) (CD 0))", {}, ["(S (NN *P) (CD 0))"]),
        ("(S (NP *pro*) (V a))", {"empty": r"\*.*\*"}, ["(S (V a))"]),
        ("( (S (CODE x) (META (N a))) (ID 1,.7))", {}, ["(ROOT (S (META (N a))))"]),
        ("( (CODE <p_3>))", {}, []),
        ("(E (ID x) (CODE y) (ID z))", {}, ["(E (ID x) (CODE y) (ID z))"]),
        ("( (S ( (N a) (N b))) (. .))", {}, ["(ROOT (S (N a) (N b)) (. .))"]),
        ("(S (EDITED-1 (N a)) (N b) (HYPH ))", {"drop": ["EDITED"]}, ["(S (N b))"]),
        ("(S (NP-1 ) (N b))", {"traces": False}, ["(S (NP ) (N b))"]),
    ],
)
def test_what_cleaning_removes(text, options, expected):
    assert cleaned(text, **options) == expected


@given(
    trees(["S", "NP", "VP"], ["a", "b"], bare_words=False),
    st.sampled_from([None, 0, 1, 2]),
    st.integers(1, 2),
)
def test_right_binarization_is_that_of_nltk(tree, horizontal, vertical):
    expected = tree.to_nltk()
    expected.chomsky_normal_form(horzMarkov=horizontal, vertMarkov=vertical - 1)
    assert Treebank([tree]).binarize(horizontal, vertical)[0].to_nltk() == expected


def test_left_factoring_and_grandparents():
    bank = Treebank(["(S (VP (NP (A a) (B b) (C c) (D d))))"])
    assert str(bank.binarize(2, 3, factor="left")[0]) == (
        "(S (VP^<S> (NP^<VP-S> (NP|<B-C>^<VP-S> (NP|<A-B>^<VP-S> (A a) (B b)) (C c)) (D d))))"
    )


@given(
    st.lists(trees(AWKWARD, AWKWARD[:4]), min_size=1, max_size=3),
    st.sampled_from([None, 0, 1, 2]),
    st.integers(1, 3),
    st.sampled_from(["left", "right"]),
)
@pytest.mark.filterwarnings("ignore::pcfgrs.errors.PcfgrsWarning")
def test_binarization_is_undone_whatever_the_labels(sample, horizontal, vertical, factor):
    bank = Treebank(sample)
    binary = bank.binarize(horizontal, vertical, factor=factor)
    assert all(len(node.children) <= 2 for tree in binary for node in tree.subtrees())
    assert binary.unbinarize() == bank
    assert binary.binarize().unbinarize() == bank
    assert pickle.loads(pickle.dumps(binary[1:])).unbinarize() == bank[1:]
    assert Treebank(pickle.loads(pickle.dumps(list(binary)))).unbinarize() == bank
    alone = [Treebank([tree]).binarize(horizontal, vertical)[0] for tree in sample]
    assert (Treebank(alone) + bank).unbinarize() == bank + bank


def test_different_contexts_get_different_helpers():
    bank = Treebank(["(S (X x) (A-B a) (C c))", "(S (X x) (A a) (B-C c))"]).binarize(None, 1)
    assert [tree.children[1].label for tree in bank] == ["S|<A-B-C>", "S|<A-B-C>'"]


def test_helper_labels_in_text_are_decoded_only_on_request(tmp_path):
    bank = Treebank(["(S (NP (D a) (A b) (N c)) (V d) (. e))"])
    bank.binarize().write(tmp_path / "a.mrg.gz")
    binary = Treebank.read(tmp_path / "a.mrg.gz")
    with pytest.warns(PcfgrsWarning, match="decode=True"):
        assert binary.unbinarize() == binary
    assert binary.unbinarize(decode=True) == bank


@pytest.mark.parametrize("options", [{"horizontal": -1}, {"vertical": 0}, {"factor": "up"}])
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Treebank(["(N a)"]).binarize(**options)


def test_a_pickle_keeps_origins_and_notes(tmp_path):
    (tmp_path / "a").write_text("(())\n(N a\n(N b)\n")
    bank = pickle.loads(pickle.dumps(Treebank.read(tmp_path / "a", skip_bad=True).clean()))
    assert (bank[0].file, bank[0].line) == (str(tmp_path / "a"), 3)
    assert (bank.failures, bank.problems[0].line) == (1, 2)


def test_altered_bytes_with_a_right_checksum_never_panic():
    _, (data,) = Treebank(["(S (A a) (B b) (C c))"]).binarize()._core.__reduce__()
    refused = 0
    for at in range(len(data) - 4):
        for value in (0, 1, 3, 127, 255):
            body = data[:at] + bytes([value]) + data[at + 1 : -4]
            try:
                core = _core.Treebank(body + zlib.crc32(body).to_bytes(4, "little"))
            except InputError:
                refused += 1
            else:
                core.binarize(1, 2, False).lines(0, 9)
    assert refused > len(data)


def test_version_1_still_opens():
    bank = Treebank.load(ROOT / "tests/saved/treebank-1.pcfgrs")
    assert bank.unbinarize()[0] == Tree.from_string("(S (NP (N owls)) (V hoot) (. .))")


def test_craft_is_cleaned_and_binarized_as_by_other_tools(data):
    train = Treebank.read(data / "craft" / "train.mrg")
    assert train.binarize(1, 1) == Treebank.read(data / "craft" / "train.h1v1.mrg")
    raw = Treebank.read(data / "craft" / "raw" / "11319941.tree").clean()
    assert raw == train[: len(raw)]


def test_commands(cli, tmp_path):
    (tmp_path / "a.mrg").write_text("( (S (NP-SBJ (-NONE- *)) (V a) (N b) (N b)) )\n(S (N c)\n")
    assert "a.mrg, line 2" in cli("treebank", "clean", "a.mrg", status=1).stderr
    done = cli("treebank", "clean", "a.mrg", "--skip-bad")
    assert done.stdout == "(ROOT (S (V a) (N b) (N b)))\n" and "line 2" in done.stderr
    binary = cli("treebank", "binarize", "-", "--horizontal", "1", stdin=done.stdout).stdout
    assert binary == "(ROOT (S^<ROOT> (V a) (S|<N>^<ROOT> (N b) (N b))))\n"
    assert "unbinarize" in cli("treebank", "binarize", "-", stdin=binary, status=1).stderr
    assert cli("treebank", "unbinarize", "-", stdin=binary).stdout == done.stdout
    assert cli("treebank", "words", "a.mrg", "--skip-bad", "--tagged").stdout == "a/V b/N b/N\n"
    counts = cli("treebank", "statistics", "-", "--by", "word", stdin=binary).stdout
    assert counts == "word\tcount\nb\t2\na\t1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_growth_without_end_is_a_limit_error(tmp_path):
    script = """
import gzip, resource
from pcfgrs import Tree, Treebank
from pcfgrs.errors import LimitError
resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))
wide = Tree("S", ["a"] * 100_000)
# Each of 9,000 nested nodes has 5,000 stretches.
evens, odds = (" ".join(f"{at}=a" for at in range(first, 10_000, 2)) for first in (0, 1))
gappy = Treebank([f"(S {'(A ' * 9000}{evens}{')' * 9000} {odds})"])
with open("a.mrg.gz", "wb") as file:
    file.write(gzip.compress(b"a" * (1 << 24), 1) * 100)
for call in [
    lambda: Tree("S", [wide] * 1000).depth(),
    lambda: Treebank([wide] * 1000),
    lambda: Treebank([wide])[[0] * 1000],
    lambda: Treebank(Tree("S", [f"{at}" + "a" * 999] * 999) for at in range(9)).binarize(None),
    lambda: Tree.from_string("(A a " * 9999 + ")" * 9999).to_text(max_width=0),
    lambda: Treebank.read("a.mrg.gz"),
    gappy.split_gaps,
]:
    try:
        call()
    except LimitError:
        print("refused")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.stdout.split() == ["refused"] * 7, done.stderr
