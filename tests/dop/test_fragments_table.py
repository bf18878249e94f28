"""Tables of fragments, and fragments as trees."""

import contextlib
import gzip
import pickle
import zlib

import nltk
import numpy as np
import pytest

from conftest import ROOT
from pcfgrs import InputError, TreeError, dop

BANK = ["(S (N owls) (V hoot))", "(S (N owls) (V fly))", "(S (N <b>) (V fly))"]


@pytest.fixture
def table():
    return dop.fragments(BANK, min_count=1)


def test_selections_are_those_of_a_list(table):
    rows = list(table)
    for chosen in (slice(2, 9), slice(None, None, -2), slice(50, 60), slice(0, None, 10**30)):
        assert list(table[chosen]) == rows[chosen]
        assert list(table[chosen][1:]) == rows[chosen][1:]
    assert table[-1] == table[np.int64(len(rows) - 1)] == rows[-1]
    assert list(table[[3, -1, 3]]) == [rows[3], rows[-1], rows[3]] and not table[[]]
    assert list(table[table.column("count") == 2]) == [row for row in rows if row[1] == 2]
    for wrong in (len(rows), [len(rows)], [True], [0.5]):
        with pytest.raises(IndexError):
            table[wrong]


def test_sorting_is_stable(table):
    assert list(table.sort()) == sorted(table, key=lambda row: -row[1])
    assert list(table.sort(descending=False)) == sorted(table, key=lambda row: row[1])
    assert list(table.sort("fragment")) == sorted(table)
    with pytest.raises(InputError, match="choose from fragment, count"):
        table.sort("size")


def test_columns(table):
    frame = table.to_pandas()
    assert list(frame.columns) == table.columns
    assert frame.groupby("root").relative_frequency.sum().tolist() == pytest.approx([1, 1, 1])
    row = frame.set_index("fragment").loc["(S (N owls) (V ))"]
    assert row.tolist() == [2, 2 / 12, "S", 2, 2, 1, 1]


def test_selections_and_pickles_keep_relative_frequencies(table):
    copy = pickle.loads(pickle.dumps(table[::3]))
    assert copy == table[::3] and hash(copy) == hash(table[::3])
    assert (copy.column("relative_frequency") == table.column("relative_frequency")[::3]).all()


def test_shared_tables_have_two_counts(table, tmp_path):
    shared = pickle.loads(pickle.dumps(dop.shared_fragments(BANK[:1], BANK[1:])))
    frame = shared.to_pandas()
    assert frame[["count", "count_first", "count_second"]].values.tolist() == [[2, 1, 1], [3, 1, 2]]
    shared.write(tmp_path / "shared.gz", relative=True)
    lines = gzip.decompress((tmp_path / "shared.gz").read_bytes()).splitlines()
    assert lines == [b"(S (N owls) (V ))\t1/2\t1/3", b"(S (N ) (V ))\t1/2\t2/3"]
    with pytest.raises(InputError, match="cannot be joined"):
        shared + table


def test_words_stay_text_in_a_notebook(table):
    html = table[table.column("root") == "N"]._repr_html_()
    assert "&lt;b&gt;" in html and "<b>" not in html
    assert repr(table).endswith(f"[{len(table)} fragments]")


def test_a_table_saved_in_format_1_opens():
    table = dop.FragmentTable.load(ROOT / "tests/saved/fragment-table-1.pcfgrs")
    assert list(table) == [("(S (N owls) (V ))", 2), ("(S (N ) (V fly))", 2), ("(S (N ) (V ))", 3)]


def test_a_selection_is_saved_with_its_relative_frequencies(table, tmp_path):
    table[::2].save(tmp_path / "table.pcfgrs.gz")
    assert (
        dop.FragmentTable.load(tmp_path / "table.pcfgrs.gz")
        .to_pandas()
        .equals(table[::2].to_pandas())
    )
    with pytest.raises(InputError, match=r"tagger-1\.pcfgrs: this is a saved tagger"):
        dop.FragmentTable.load(ROOT / "tests/saved/tagger-1.pcfgrs")


def test_a_damaged_pickle_with_a_valid_checksum_never_panics(table):
    body = table._core.to_bytes()[:-4]
    for at in range(len(body)):
        for value in (0, 1, 2, 5, 127, 255):
            altered = body[:at] + bytes([value]) + body[at + 1 :]
            with contextlib.suppress(InputError):
                checksum = zlib.crc32(altered).to_bytes(4, "little")
                opened = dop.FragmentTable._from_bytes(altered + checksum)
                assert len(list(opened)) == len(opened.column("relative_frequency"))
                assert len(dop.count(opened, BANK)) == len(opened.column("depth"))


def test_written_fragments_read_back(tmp_path):
    bank = ["( (S (, ,) (CD 12) 7 (. .)))", '( (S (, ;) (CD ") 7 (. .)))']
    table, path = dop.fragments(bank, min_count=1), tmp_path / "table.tsv"
    for write in (
        table.write,
        table.to_pandas().to_csv,
        lambda path: table.to_pandas().to_csv(path, sep=";", index=False),
        lambda path: table.write(path, relative=True),
        lambda path: dop.write_occurrences(table, [bank, []], path),
    ):
        write(path)
        assert dop.lookup(dop.read_fragments(path), bank) == table


def test_a_fragment_may_span_lines_and_a_bad_one_is_located(tmp_path):
    path = tmp_path / "wanted.txt"
    path.write_text("Wanted\n\n(S\n\t(N owls)\t3\n\t(V ))\n(N bats) 4\n (N cats) \t 5\n")
    assert list(map(str, dop.read_fragments(path))) == [
        "(S (N owls) 3 (V ))",
        "(N bats)",
        "(N cats)",
    ]
    path.write_text("fragment\tcount\n(N owls)\t3\nNP (N bats)\t2\n")
    with pytest.raises(TreeError, match=r"wanted\.txt, line 3"):
        dop.read_fragments(path)


def test_substitution():
    clause = dop.Fragment.from_string("(S (NP ) and (VP (V eat) (NP )))")
    assert clause.sites() == ["NP", "NP"] and clause.depth() == 3
    assert str(clause.substitute("(NP (N ))", -1)) == "(S (NP ) and (VP (V eat) (NP (N ))))"
    whole = pickle.loads(pickle.dumps(clause @ "(NP owls)" @ "(NP mice)"))
    assert isinstance(whole, dop.Fragment) and whole.leaves() == ["owls", "and", "eat", "mice"]
    with pytest.raises(TreeError, match="the site is NP"):
        clause @ "(VP hoot)"
    with pytest.raises(TreeError, match="no site"):
        whole @ "(NP owls)"


def test_a_row_is_found_by_its_fragment(table):
    for number, (text, count) in enumerate(table):
        assert text in table and (text, count) in table and table.fragment(number) in table
        assert table[text] == (text, count) and table.index(text) == number
    assert table["(S (N) (V  fly))"] == ("(S (N ) (V fly))", 2)
    assert "(N owls)" not in table[table.column("root") == "S"] and ("(N owls)", 9) not in table
    assert table[nltk.Tree("N", ["owls"])] == table["(N owls)"]
    assert (table[1:] + table).index(table[1][0]) == 0
    with pytest.raises(KeyError):
        table["(N cats)"]
    with pytest.raises(TreeError):
        "N owls" in table  # noqa: B015
    assert "(N a-LRB-)" in dop.fragments([dop.Fragment("N", ["a("])], min_count=1)
