"""A workbook's cell is the text that it shows, both when it is read and when it is written."""

import re
import tracemalloc
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import example, given
from hypothesis import strategies as st

from pcfgrs import Grammar, IncrementalParser, InputError, read_stimuli
from pcfgrs.cli import cli
from pcfgrs.formats.cells import shown_text
from pcfgrs.formats.stimuli import StimulusFile
from pcfgrs.formats.tables import table_writer

GRAMMAR = Grammar.from_string("S -> 'pay' N\nN -> '50%' [0.25] | '3.50' [0.25] | '0.5' [0.5]")
READER = IncrementalParser(GRAMMAR)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GRAMMAR.save("g.pcfg")


def save(rows, **others):
    """A cell may be a pair of a value and its format. ``others`` are cells by their coordinates."""
    book = openpyxl.Workbook()
    for line, row in enumerate(rows, 1):
        for column, cell in enumerate(row, 1):
            value, form = cell if isinstance(cell, tuple) else (cell, "General")
            book.active.cell(line, column, value).number_format = form
    for coordinate, value in others.items():
        book.active[coordinate] = value
    book.save("in.xlsx")


def run(*options):
    return CliRunner().invoke(cli, ["surprisal", "-g", "g.pcfg", "-i", "in.xlsx", *options])


@pytest.mark.parametrize(
    ("number", "form", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (3.5, "0.00", "3.50"),
        (2.5, "0", "3"),
        (1.005, "0.00", "1.01"),
        (0.125, "0.0%", "12.5%"),
        (7, "000", "007"),
        (1234567, "#,##0", "1,234,567"),
        (-3.5, "0.00", "-3.50"),
        (3.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$3.50"),
        (-3.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($3.50)"),
        (3.5, "[$£-809]#,##0.00", "£3.50"),
        (3.5, "#,##0.00\\ [$€-407]", "3.50 €"),
        (50, '0"%"', "50%"),
        (0.5, "# ?/?", None),
        (1e6, "0.00E+00", None),
        (1e6, "#,##0,", None),
    ],
)
def test_number_formats(number, form, text):
    assert shown_text(number, form) == text


def test_a_number_is_scored_as_it_is_shown_and_measurements_keep_their_digits():
    rows = [(1, "pay", 1), (1, (0.5, "0%"), (300.456, "0.0")), (2, "pay", 1), (2, (3.5, "0.00"), 1)]
    save([("item", "word", "rt"), *rows])
    run("-o", "out.csv")
    for table in (pd.read_csv("out.csv"), READER.annotate(read_stimuli("in.xlsx"), by="item")):
        assert table.word.tolist() == ["pay", "50%", "pay", "3.50"]
        assert table.surprisal.tolist() == pytest.approx([0, 2, 0, 2])
        assert table.rt[1] == 300.456


def test_a_column_of_numbers_alone_is_not_scored_in_another_spelling():
    save([("verb", "amount"), ("pay", (0.5, "0%")), ("pay", (3.5, "0.00"))])
    run("--regions", "verb,amount", "-o", "out.xlsx")
    assert read_stimuli("out.xlsx").amount.tolist() == ["50%", "50%", "3.50", "3.50"]
    with pytest.raises(InputError, match=r"read_stimuli\(path, text='amount'\)"):
        READER.annotate(read_stimuli("in.xlsx"), regions=["verb", "amount"])
    table = READER.annotate(read_stimuli("in.xlsx", text="amount"), regions=["verb", "amount"])
    assert table.surprisal.tolist() == pytest.approx([0, 2, 0, 2])


def test_a_format_that_is_not_read_stops_only_the_column_of_text():
    save([("item", "word"), ((1, "0.0E+00"), "pay"), (1, (0.5, "# ?/?"))])
    assert "line 3: word has a number in a format that is not read" in run().stderr
    with pytest.raises(InputError, match="not spelt as its file shows"):
        READER.annotate(read_stimuli("in.xlsx"), by="item")
    save([("item", "word"), ((1, "0.0E+00"), "pay")])
    assert run().exit_code == 0


def test_items_that_are_shown_differently_differ():
    save([("item", "word"), ((1.1, "0.0"), "pay"), ((1.1, "0.00"), "pay")])
    assert read_stimuli("in.xlsx").item.tolist() == ["1.1", "1.10"]
    assert "\n1.10\tpay\t0.0" in run().stdout


def test_escapes_in_a_saved_workbook_are_undone():
    source = Path(__file__).parent / "tables" / "calc.xlsx"
    with zipfile.ZipFile(source) as saved, zipfile.ZipFile("in.xlsx", "w") as changed:
        for name in saved.namelist():
            escaped = b">a_x000D_b _x005F_x0041_ _xD83E__xDD89_<"
            changed.writestr(name, saved.read(name).replace(b">null<", escaped))
    assert read_stimuli("in.xlsx").text[4] == "a\rb _x0041_ 🦉"


@given(st.lists(st.sampled_from(["_x0041", "_", "\x01", "\r", "\n", "\uffff", "\ufffe", "<é"])))
@example(["_x0041", "\x01"])
def test_any_text_gives_a_valid_workbook_and_comes_back(pieces):
    text = f"a{''.join(pieces)}z"
    with table_writer("out.xlsx", ["n", "text"]) as write:
        write([(1, text)])
    with zipfile.ZipFile("out.xlsx") as book:
        for name in filter(re.compile(r".*\.xml").fullmatch, book.namelist()):
            ElementTree.fromstring(book.read(name))
    assert read_stimuli("out.xlsx").text.tolist() == [text]


@pytest.mark.parametrize(("stray", "shape"), [(" ", (2000, 2)), ("x", (2001, 3))])
def test_a_stray_cell_in_the_far_corner_costs_no_padding(stray, shape):
    save([("item", "word"), *((item, "pay") for item in range(2000))], XFD20000=stray)
    tracemalloc.start()
    table = StimulusFile("in.xlsx").table()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(table), len(table.names)) == shape
    assert most < 20 << 20
