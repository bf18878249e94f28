"""What holds for every command: repeated options, earlier results, and the writer of tables."""

import csv
import gzip

import click
import openpyxl
import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, Parser
from pcfgrs._base.files import keeping_results, read_lines, read_text, write_text
from pcfgrs.cli import cli
from pcfgrs.cli.shared import common
from pcfgrs.errors import InputError
from pcfgrs.formats.tables import find_delimiter

TREE = "(S (NP owls) (VP hoot))\n"
GRAMMAR = "S -> NP VP\nNP -> 'owls'\nVP -> 'hoot'\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.pcfg").write_text(GRAMMAR)
    (tmp_path / "a.mrg").write_text(TREE)
    return tmp_path


def commands(group=cli, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def test_no_repeated_option_is_dropped():
    tried = 0
    for path, command in commands():
        for option in command.params:
            if isinstance(option, click.Option) and not (option.is_flag or option.multiple):
                given = [
                    option.opts[0],
                    *["1"] * option.nargs,
                    option.opts[-1],
                    *["2"] * option.nargs,
                ]
                result = CliRunner().invoke(cli, [*path, *given])
                assert (result.exit_code, "given 2 times" in result.output) == (2, True), given
                tried += 1
    assert tried > 100


@pytest.mark.parametrize("stdin", ["", "\n \n"])
@pytest.mark.parametrize("options", [[], ["-k", "2"]])
def test_no_input_replaces_no_result(folder, stdin, options):
    line = ["parse", "-g", "g.pcfg", *options, "-o"]
    result = CliRunner().invoke(cli, [*line, "a.mrg"], input=stdin)
    assert result.exit_code == 1 and "earlier file is kept" in result.output
    assert (folder / "a.mrg").read_text() == TREE
    assert CliRunner().invoke(cli, [*line, "new.mrg"], input=stdin).exit_code == 0


@pytest.mark.parametrize("name", ["out.tsv", "out.csv.gz", "out.xlsx"])
def test_a_table_without_rows_replaces_no_result(folder, name):
    (folder / name).write_text("earlier")
    own = (".csv", ".xlsx")
    with keeping_results():
        with pytest.raises(InputError, match="earlier file is kept"):
            common.write_table(["word"], [], name)
        with pytest.raises(InputError, match="earlier file is kept"), write_text(name, own=own):
            pass
    assert (folder / name).read_text() == "earlier"


@pytest.mark.parametrize(
    ("content", "refused"),
    [
        (TREE, True),
        ("*x* header *x*\n\n( (S\n  (NP owls)))", True),
        ("#FORMAT 4\n#BOS 1\n", True),
        ("Owls/NNS hoot/VBP ./.\n", True),
        (GRAMMAR, False),
        ("(\tLRB 1/2\n)\tRRB 1/2\n", False),
    ],
)
def test_a_model_replaces_no_treebank(folder, content, refused):
    command = click.command()(common.model_output_option(lambda output: None))
    (folder / "old").write_text(content)
    (folder / "old.gz").write_bytes(gzip.compress(content.encode("utf-16")))
    for name in ("old", "old.gz"):
        assert CliRunner().invoke(command, ["-o", name]).exit_code == 2 * refused


def test_the_name_decides_the_format_and_no_cell_runs():
    words = ["=SUM(A1)", "-LRB-", "@owl", "--", "-1.5", "=", 'a "b", c', "two\nlines", "a\tb"]
    rows = [(word, -0.5) for word in words]
    for name, delimiter, guarded in (("t.tsv", "\t", 0), ("t.CSV", ",", 3)):
        common.write_table(["word", "x"], rows, name)
        with open(name, newline="") as file:
            _, *found = csv.reader(file, delimiter=delimiter)
        assert found == [["'" * (at < guarded) + word, "-0.5"] for at, word in enumerate(words)]
    common.write_table(["word", "x"], rows, "t.xlsx")
    sheet = openpyxl.load_workbook("t.xlsx").active
    assert list(sheet.values)[1:] == rows
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-8"])
def test_a_byte_order_mark_names_the_encoding(folder, codec):
    (folder / "text").write_bytes("\ufeffcafé\r\nowls".encode(codec))
    assert read_text("text") == "café\nowls"
    assert list(read_lines("text")) == ["café", "owls"]


def test_find_delimiter():
    assert find_delimiter(["a,b\tc,d,e"]) == "\t"
    assert find_delimiter(['"a;b;c",d']) == ","
    assert find_delimiter(["0,5;a", "1,5;b,c", "2;d"]) == ";"
    assert find_delimiter(["owls", "bats", ","]) is None


def test_the_help_says_what_every_command_and_option_does():
    for path, command in commands():
        # A list of commands cuts a longer summary short, on a terminal of 80 columns.
        assert not command.get_short_help_str(65).endswith("..."), path
        for option in command.params:
            if isinstance(option, click.Option):
                assert (option.help or "").partition("[default")[0].strip(), (path, option.name)


def test_the_help_has_the_default_threshold_of_pruning():
    default = f"[default: {Parser(Grammar.english()).prune:g}"
    for name, option_name in (("parse", "prune"), ("surprisal", "tree_prune")):
        options = {option.name: option for option in dict(commands())[name,].params}
        assert default in options[option_name].help


def test_an_unknown_name_of_a_grammar_is_answered_with_the_known_ones():
    for name, is_a_name in (("german", True), ("english-3.0", True), ("german.pcfgrs", False)):
        done = CliRunner().invoke(cli, ["parse", "-g", name, "owls hoot"])
        assert done.exit_code == 1 and f"{name}: no such file" in done.stderr
        assert ("english-fast, english-speech" in done.stderr) == is_a_name
