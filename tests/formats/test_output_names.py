"""An output's name decides its format, or the writer stops."""

import pandas as pd
import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, InputError, Tagger, Treebank, dop
from pcfgrs.cli import cli

BANK = Treebank(["(S (N owls) (, ,) (V hoot))", "(S (N bats) (, ,) (V hoot))"])
WRITERS = {
    "table": lambda path: dop.recurring_fragments(BANK).write(path),
    "search": lambda path: dop.FragmentSearch(BANK).write(path),
    "occurrences": lambda path: dop.write_occurrences("(N owls)", [BANK], path),
    "trees": BANK.write,
    "saved trees": BANK.save,
    "grammar": lambda path: Grammar.mle(BANK).save(path),
    "tagger": lambda path: Tagger.train(BANK).save(path),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("writer", WRITERS)
def test_no_writer_takes_the_name_of_another_format(folder, writer):
    for name in ("x.feather", "x.JSON", "x.tsv.bz2", "x.xml.gz", "x.xlsx", "x.png"):
        with pytest.raises(InputError, match="cannot be written as"):
            WRITERS[writer](name)
    assert not list(folder.iterdir())
    WRITERS[writer]("x.out")


@pytest.mark.parametrize("writer", ["table", "search", "occurrences"])
def test_a_list_of_fragments_named_csv_has_commas(writer):
    for name in ("x.csv", "x.tsv"):
        WRITERS[writer](name)
    assert pd.read_csv("x.csv", header=None).equals(pd.read_table("x.tsv", header=None))


@pytest.mark.parametrize(
    ("writer", "name"),
    [
        ("table", "x.pcfgrs"),
        ("trees", "x.csv"),
        ("trees", "x.parquet"),
        ("saved trees", "x.mrg"),
        ("grammar", "x.tsv"),
        ("tagger", "x.txt"),
    ],
)
def test_no_writer_takes_the_name_of_another_of_our_formats(writer, name):
    with pytest.raises(InputError, match="cannot be written as"):
        WRITERS[writer](name)


def test_trees_named_as_a_saved_file_are_saved():
    BANK.write("x.pcfgrs")
    assert Treebank.load("x.pcfgrs") == BANK


@pytest.mark.parametrize(
    "command",
    [
        "fragments a.mrg -o x.feather",
        "fragments a.mrg --matrix x.tsv",
        "parse owls -o x.export",
        "treebank words a.mrg -o x.csv",
        "induce a.mrg -o x.json",
        "tagger train a.mrg -o x.txt",
        "dop train a.mrg -o x.pcfg",
        "draw a.mrg -o x.png",
    ],
)
def test_a_command_stops_before_its_work(folder, command):
    done = CliRunner().invoke(cli, command.split())
    assert done.exit_code == 2 and "cannot be written as" in done.stderr
