"""Every table can be Parquet, and then holds what its text form holds."""

import math
import sys

import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from pcfgrs import InputError, Tagger, Treebank, dop
from pcfgrs.cli import cli
from pcfgrs.formats import listings, parquet
from pcfgrs.formats.tables import table_writer

duckdb, pl = pytest.importorskip("duckdb"), pytest.importorskip("polars")

BANK = Treebank([f'(S (N {word}) (P ") (V fly))' for word in ("owls", "owls", "NA", "été")])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parquet, "_ROWS_A_GROUP", 2)
    monkeypatch.setattr(listings, "_BYTES_A_GROUP", 1)
    return tmp_path


def test_polars_and_duckdb_read_a_table_of_fragments():
    table = dop.fragments(BANK, min_count=1)
    table.write("table.parquet")
    dop.FragmentSearch(BANK, "all").write("search.parquet")
    assert pl.read_parquet("table.parquet").rows() == list(table)
    assert duckdb.sql("select fragment, count from 'search.parquet'").fetchall() == list(table)
    assert dop.lookup(dop.read_fragments("table.parquet"), BANK) == table
    expected = table[::-2].to_pandas().to_dict("list")
    assert table[::-2].to_arrow().to_pydict() == expected
    assert pl.DataFrame(table[::-2]).to_dict(as_series=False) == expected


def test_other_columns_of_fragments():
    shared = dop.shared_fragments(BANK[:1], BANK[1:])
    shared.write("x.parquet", relative=True)
    found = pd.read_parquet("x.parquet")
    assert len(found.columns) == 5
    pd.testing.assert_frame_equal(found, shared.to_pandas()[found.columns], check_dtype=False)
    dop.write_occurrences(["(N owls)", "(N cats)"], [BANK], "x.parquet")
    assert pl.read_parquet("x.parquet").rows() == [("(N owls)", [0, 1]), ("(N cats)", [])]
    shared[:0].write("x.parquet")
    assert pq.read_table("x.parquet").column_names == ["fragment", "count_first", "count_second"]


def test_a_columns_type_may_show_only_in_its_last_row():
    columns = {
        "late": ([None, None, None, None, 3], [None, None, None, None, 3], "int64"),
        "widened": ([1, 2, 3, math.inf, math.nan], [1, 2, 3, math.inf, None], "double"),
        "huge": ([1, 2, 3, 4, 2**70], ["1", "2", "3", "4", str(2**70)], "string"),
        "mixed": (["a", 1, None, "b", "c"], ["a", "1", None, "b", "c"], "string"),
        "truth": ([True, False, None, None, True], [True, False, None, None, True], "bool"),
    }
    with table_writer("x.parquet", list(columns)) as write:
        write(zip(*(given for given, _, _ in columns.values()), strict=True))
    found = pq.read_table("x.parquet")
    for name, (_, values, kind) in columns.items():
        assert (found[name].to_pylist(), str(found[name].type)) == (values, kind)
    with pytest.raises(InputError, match="two are called 'a'"), table_writer("x.parquet", "aba"):
        pass


@pytest.mark.parametrize(
    "command",
    [
        "fragments a.mrg --count --by root",
        "fragments --keyness a.mrg b.mrg",
        "search N=noun a.mrg --show table",
        "search N a.mrg b.mrg --show counts",
        "treebank statistics a.mrg",
        "eval a.mrg a.mrg --per-sentence",
        "entropy -g g.pcfg",
        "parse -g g.pcfg -k 2 a",
        "surprisal -g g.pcfg a",
        "surprisal -g g.pcfg -i items.csv",
        "contrast measures.csv x y",
        "tagger tag -m tagger.pcfgrs -k 2 owls",
        "tagger eval -m tagger.pcfgrs a.mrg",
    ],
)
def test_commands(folder, command):
    BANK.write("a.mrg")
    BANK[2:].write("b.mrg")
    Tagger.train(BANK).save("tagger.pcfgrs")
    (folder / "g.pcfg").write_text("S -> 'a' S [0.25] | 'a' [0.75]")
    (folder / "items.csv").write_text("item,condition,text\n1,x,a a\n1,y,a\n2,x,a a a\n2,y,a\n")
    CliRunner().invoke(cli, "surprisal -g g.pcfg -i items.csv -o measures.csv")
    for name in ("x.tsv", "x.parquet"):
        done = CliRunner().invoke(cli, f"{command} -o {name}")
        assert done.exit_code == 0, done.output
    text = pd.read_table("x.tsv", keep_default_na=False, na_values=["", "NaN"])
    found = pl.read_parquet("x.parquet").to_pandas().replace("", None)
    assert len(text) and list(found.columns) == list(text.columns)
    for name in text:
        assert found[name].dropna().tolist() == pytest.approx(text[name].dropna().tolist())


def test_a_command_asks_for_pyarrow_before_its_work(monkeypatch):
    assert "leave out the .gz" in CliRunner().invoke(cli, "fragments no.mrg -o x.parquet.gz").output
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install pyarrow" in CliRunner().invoke(cli, "fragments no.mrg -o x.parquet").output
