"""Tables as other programs save them. tests/formats/tables/make.py made those in that folder."""

import datetime
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from pcfgrs import read_stimuli
from pcfgrs.cli import cli

SAVED = sorted((Path(__file__).parent / "tables").glob("[cpr]*"))
WORDS = """When he left , she said " no twice . The café 's null NA =A1""".split()  # noqa: SIM905
TEXTS = ["When he left, she", "", 'said "no" twice.', "The café's", "null", '"']
# Each token takes four bits, and one more says that the sentence goes on.
SURPRISALS = [24, 0, 30, 14, 5, 5]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rules = "".join(f"W -> {word!r}\n" for word in WORDS)
    Path("g.pcfg").write_text(f"S -> W S | W\n{rules}", encoding="utf-8")

    def run(path, *args, status=0):
        done = CliRunner().invoke(cli, ["surprisal", "-g", "g.pcfg", "-i", str(path), *args])
        assert done.exit_code == status, (done.stderr, done.exception)
        return done

    return run


def saved(rows, name="in.xlsx", title="items", book=None):
    book = book or openpyxl.Workbook()
    sheet = book.create_sheet(title)
    for row in rows:
        sheet.append(row)
    book.save(name)
    return book


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_each_program_s_file_gives_the_same_table(run, path):
    for name in ("out.xlsx", "out.tsv", f"out{path.suffix}"):
        run(path, "-o", name)
        table = read_stimuli(name).fillna({"text": ""})
        assert table.text.tolist() == TEXTS
        assert table.surprisal.tolist() == pytest.approx(SURPRISALS)
        assert table.rt.fillna(0).tolist() == [300.5, 0, 410, 298.25, 1000, 350]
    assert pd.read_excel("out.xlsx").rt[0] == 300.5


@pytest.mark.parametrize(
    ("content", "surprisal"),
    [
        ('item\ttext\r\n1\t"When he left, she"\r\n2\tshe\r\n', 24),
        ('item\ttext\n1\t"no,"\n2\tleft,\n', 19),
        ('item\ttext\n1\t"no"\n', 14),
        ("sep=;\r\nitem;text\r\n1;left, she\r\n;\r\n", 14),
    ],
)
def test_quotes_are_excel_s_or_the_text_s(run, content, surprisal):
    Path("in.txt").write_text(content, newline="")
    run("in.txt", "--each-row", "-o", "out.xlsx")
    assert pd.read_excel("out.xlsx").surprisal[0] == pytest.approx(surprisal)


def test_r_s_row_names_stay_names_unless_rows_repeat(run):
    path = next(path for path in SAVED if path.name == "r-table.txt")
    assert run(path).stdout.startswith('"item" "region"')
    assert run(path, "--unit", "token").stdout.startswith('"row" "item" "region"')


def test_missing_values_and_the_word_na(run):
    Path("r.csv").write_text('"item","text"\n1,"he left"\n1,NA\n1,"NA"\n')
    assert pd.read_csv(io.StringIO(run("r.csv").stdout)).surprisal.tolist() == pytest.approx(
        [9, 0, 5]
    )
    Path("in.csv").write_text("item,text\n1,he left\n1,NaN\n")
    assert "line 3: NaN may be a word or a missing value" in run("in.csv", status=1).stderr
    assert "\n1,NaN,0.0," in run("in.csv", "--missing", "NaN").stdout
    Path("in.csv").write_text("item,text\n1,#NAME?\n")
    assert "a spreadsheet made" in run("in.csv", status=1).stderr


def test_semicolons_go_with_decimal_commas(run):
    Path("in.csv").write_text('"";"word"\n"1";"he"\n')
    assert ";-2,77" in run("in.csv").stdout
    assert ";-2.77" in run("in.csv", "--decimal", ".").stdout


def test_no_cell_becomes_a_formula(run):
    Path("in.csv").write_text("cond,sentence\n+wh,he =A1\n")
    run("in.csv", "--unit", "word", "-o", "out.csv")
    assert pd.read_csv("out.csv").iloc[1].tolist()[:4] == ["+wh", "he =A1", 2, "'=A1"]
    Path("in.tsv").write_text("cond\tword\n+wh\t=A1\n")
    run("in.tsv", "-o", "out.csv")
    assert pd.read_csv("out.csv").iloc[0].tolist()[:2] == ["'+wh", "'=A1"]
    run("in.tsv", "-o", "out.xlsx")
    assert [cell.data_type for cell in openpyxl.load_workbook("out.xlsx").active[2][:2]] == [
        "s",
        "s",
    ]


def test_sheets(run):
    book = saved([["sentence"], ["he"]], title="pilot")
    saved([["sentence"], ["he left"]], title="Main", book=book)
    assert "reading the sheet 'pilot'" in run("in.xlsx").stderr
    for name in ("main", "3"):
        assert "he left\t" in run("in.xlsx", "--sheet", name).stdout
    assert "'pilot', 'Main'" in run("in.xlsx", "--sheet", "other", status=1).stderr


def test_only_the_columns_that_are_read_need_values(run):
    saved([["item", "word", "length", "day"], [1, "he", "=LEN(B2)", datetime.date(2020, 1, 2)]])
    done = run("in.xlsx")
    assert "\n1\the\t\t2020-01-02" in done.stdout
    assert "warning: line 2: length has a formula without a saved value" in done.stderr
    for args, cause in [
        (["--text", "length"], "line 2: length has a formula without a saved value"),
        (["--by", "length"], "line 2: length has a formula"),
        (["--text", "day"], "a spreadsheet made"),
    ]:
        assert cause in run("in.xlsx", *args, status=1).stderr


def test_merged_cells_hold_for_their_rows(run):
    book = saved([["item", "word"], [1, "he"], [None, "left"]])
    book["items"].merge_cells("A2:A3")
    book.save("in.xlsx")
    table = pd.read_csv(io.StringIO(run("in.xlsx").stdout), sep="\t")
    assert table.sentence_starts.tolist() == [1, 0]


def test_damaged_and_old_workbooks(run):
    saved([["word"], ["he"]])
    Path("cut.xlsx").write_bytes(Path("in.xlsx").read_bytes()[:500])
    assert "not a whole .xlsx" in run("cut.xlsx", status=1).stderr
    Path("old.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(100))
    assert "save it as .xlsx" in run("old.xls", status=1).stderr
