"""``pcfgrs surprisal``, and the tables that it reads and writes."""

import ast
import inspect
import io
import math
import subprocess
import sys
from importlib import import_module

import pandas as pd
import pytest
from click.testing import CliRunner

from pcfgrs.cli import cli as pcfgrs
from pcfgrs.cli.shared.bars import bar_table

GRAMMAR = (
    """S -> W S [0.5] | W [0.5]\nW -> 'NA' [0.5] | 'null' [0.25] | '"' [0.125] | ',' [0.125]"""
)
ADDED = "surprisal entropy entropy_reduction entropy_change prefix_logprob unknown sentence_starts"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command on a file with this content; the result has the output's bytes."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.pcfg").write_text(GRAMMAR)

    def run(name, content, *args, status=0):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = ["surprisal", "-g", "g.pcfg", "-i", name, *args]
        done = CliRunner().invoke(pcfgrs, arguments, catch_exceptions=False)
        assert done.exit_code == status, done.stderr
        return done

    return run


def opened(done, **options):
    return pd.read_csv(io.BytesIO(done.stdout_bytes), keep_default_na=False, **options)


def test_the_first_command_loads_no_heavy_library():
    code = (
        "import atexit, sys; from pcfgrs.cli import main; "
        "heavy = {'pandas', 'numpy', 'matplotlib'}; "
        "atexit.register(lambda: print(heavy & set(sys.modules))); main()"
    )
    command = [sys.executable, "-c", code, "surprisal", "The horse raced past the barn fell."]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    *table, loaded = done.stdout.splitlines()
    assert [line.split("\t")[2] for line in table[-2:]] == ["barn", "fell."]
    assert loaded == "set()"


@pytest.mark.parametrize("name", ["surprisal", "contrast"])
def test_the_command_imports_only_public_names(name):
    source = inspect.getsource(import_module(f"pcfgrs.cli.{name}"))
    imported = [
        (node.module, alias.name)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pcfgrs")
        for alias in node.names
        if not node.module.startswith(("pcfgrs.cli.shared", "pcfgrs.errors"))
    ]
    assert imported and "import pcfgrs" not in source
    for module, used in imported:
        assert "._" not in module and used in getattr(import_module(module), "__all__", ())


@pytest.mark.parametrize(
    ("name", "lines", "newline", "options"),
    [
        ("a.csv", ["item,word", "01,NA", "01,null", '01,""""'], "\n", {}),
        ("a.csv", ["\ufeffitem;word", "01;NA", "01;null", '01;""""'], "\r\n", {"sep": ";"}),
        ("a.csv", ['"Item","Word"', '1,"NA"', "1, null", '1,","'], "\r", {}),
        ("a.csv", ["item,word", "1,NA", "1,null", '1,"'], "\n", {"quoting": 3}),
        ("a.tok", ["word\titem", "NA\t1", "null\t1", '"\t1'], "\n", {"sep": "\t", "quoting": 3}),
        ("a.tsv", ["word\titem", "NA\t1", "null\t1", '""""\t1'], "\n", {"sep": "\t"}),
        (
            "a.csv",
            ["item;x;word", "1;0,5;NA", "1;;null", "1;;,"],
            "\n",
            {"sep": ";", "decimal": ","},
        ),
        ("a.csv", ["word", "NA", "null", '","'], "\n", {}),
    ],
)
def test_a_table_keeps_its_rows_and_its_dialect(run, name, lines, newline, options):
    done = run(name, newline.join(lines))
    written = done.stdout_bytes.decode().removesuffix(newline).split(newline)
    assert [row[: len(line)] for row, line in zip(written, lines, strict=True)] == lines
    table = opened(done, **options)
    assert list(table)[-7:] == ADDED.split()
    assert table.surprisal.tolist() == pytest.approx([1, 3, 4])
    assert table.unknown.dtype == bool


def test_quotes_that_are_words_swallow_no_rows(run):
    done = run("a.csv", 'item,word\n1,"\n1,NA\n1,"\n')
    assert opened(done, quoting=3).surprisal.tolist() == pytest.approx([3, 2, 4])


def test_titles_blank_lines_short_rows_and_empty_regions(run):
    content = 'Study 1\n\nitem,region,text,note\n1,1,"NA\nnull",x\n\n1,2\n1,3,NA,,\n'
    table = opened(run("a.csv", content))
    assert table.text.tolist() == ["NA\nnull", "", "NA"]
    assert table.surprisal.tolist() == pytest.approx([4, 0, 2])


def test_grouping(run):
    content = "a,b,w\n1,x,NA\n1,y,NA\n1,x,NA\n"
    for args, expected in [
        (["--by", "a"], [1, 2, 2]),
        (["--by", "a,b"], [1, 1, 2]),
        (["--by", "1,2"], [1, 1, 2]),
        (["--by", "a", "--by", "b"], [1, 1, 2]),
        (["--each-row"], [1, 1, 1]),
    ]:
        done = run("a.csv", content, "--text", "w", *args)
        assert opened(done).surprisal.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("content", "args", "message"),
    [
        ("a,w\n1,NA\n", [], "--text; the columns are 'a', 'w'"),
        ("a,word\n1,NA\n", [], "--by"),
        ("a,word\n1,NA\n", ["--by", "b"], "no column is named 'b'"),
        ("word,entropy\nNA,1\n", [], "--prefix"),
        ("item,word\n1,NA\n1,NA, null\n", [], "a.csv, line 3: 3 cells"),
        ('item,word\n1,"NA,\n1,NA\n', [], "a.csv, line 2: a quoted cell"),
        (b"item,word\n1,caf\xe9\n", [], "--encoding"),
        ("item,word\n1,NA\n,null\n", [], "line 3: no value for item"),
        ("", [], "empty"),
        ("item,text\n1,\n", [], "has no text"),
        ("item,word\n1,NA\n", ["--plot", "a.doc"], ".png"),
    ],
)
def test_bad_tables_get_a_message(run, content, args, message):
    assert message in run("a.csv", content, *args, status=1).stderr


def test_plain_text(run):
    table = opened(run("a.txt", 'NA "\n\nnull bats null\n', "--end"), sep="\t", na_values="NaN")
    assert table.word.tolist() == ["NA", '"', "</s>", "</s>", "null", "bats", "null", "</s>"]
    assert table.surprisal[5] == math.inf and math.isnan(table.surprisal[6])
    words = opened(run("a.txt", "NA\nNA\n\nNA\n", "--layout", "words"), sep="\t")
    assert words.position.tolist() == [1, 2, 1]
    lines = opened(run("a.txt", "NA NA\nnull\n", "--unit", "row"), sep="\t")
    assert lines.surprisal.tolist() == pytest.approx([3, 2])


def test_unknown_words_and_long_sentences_are_reported(run):
    done = run("a.txt", "NA bats fly\n")
    assert "bats fly" in done.stderr and "another grammar" in done.stderr
    done = run("a.txt", "NA " * 20_000 + "\nnull\n", status=1)
    assert "limit" in done.stderr and "\tnull\t2" in done.stdout


def test_a_picture(run, tmp_path):
    run("a.csv", "condition,word\na,NA\nb,null\n", "--plot", "a.png", "-o", "out.csv")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(tmp_path / "out.csv")) == 2


def test_bars_are_to_scale_and_fit_the_terminal():
    values = [8.0, 4.0, math.inf, math.nan]
    measures = dict.fromkeys(["surprisal", "entropy", "entropy_reduction"], values)
    _, *lines = bar_table({"word": list("abcd")}, measures, 60)
    assert max(map(len, lines)) < 60
    whole, half, infinite, missing = (line.count("█") + line.count("▌") / 2 for line in lines)
    assert whole == 2 * half == infinite > 0 == missing


def test_a_bar_shows_both_parts_of_a_surprisal():
    measures = {"surprisal": [8.0, 4.0], "syntactic_surprisal": [2.0, 4.0]}
    _, *lines = bar_table({"word": list("ab")}, measures, 80)
    assert [(line.count("█"), line.count("░")) for line in lines] == [(5, 15), (10, 0)]


def test_plain_text_in_parts_equals_the_whole(run, monkeypatch):
    text, args = "NA null NA\n\n" * 20 + "NA " * 2500, ("--lags", "2", "--add", "sentence_final")
    whole = run("a.txt", text, *args, status=1)
    monkeypatch.setattr("pcfgrs.cli.surprisal._ROWS_AT_ONCE", 15)
    assert run("a.txt", text, *args, status=1).stdout == whole.stdout
    table = opened(whole, sep="\t")
    assert table.position.tolist()[-2500:] == list(range(1, 2501))
    assert (table.sentence.max(), table.sentence_final.sum()) == (40, 21)
    marked = opened(run("a.txt", "NA|null NA\nnull|\n", "--marks", "|"), sep="\t")
    assert marked[["text", "region"]].to_numpy().tolist() == [[0, 1], [0, 2], [1, 1], [1, 2]]
    assert marked.surprisal.tolist() == pytest.approx([1, 5, 2, 0])


def test_plain_text_is_written_before_all_of_it_is_read(tmp_path):
    (tmp_path / "g.pcfg").write_text(GRAMMAR)
    command = [sys.executable, "-m", "pcfgrs", "surprisal", "-g", tmp_path / "g.pcfg"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"NA NA\n" * 10_500)
        process.stdin.flush()
        assert process.stdout.readline().startswith(b"sentence")
        process.kill()


def test_a_context_and_a_wide_table(run):
    cloze = "sentence,word\nNA null,NA\n,NA\n"
    assert "--context sentence" in run("a.csv", cloze, status=1).stderr
    table = opened(run("a.csv", cloze, "--context", "sentence"))
    assert table.surprisal.tolist() == pytest.approx([2, 1])
    spelt = "sentence,word\nNA null,NA\nNA null,null\n"
    assert opened(run("a.csv", spelt)).surprisal.tolist() == pytest.approx([1, 3])
    wide = ("a,b\nNA,null NA\n", "--text", "a", "--text", "b", "--each-row")
    table = opened(run("a.csv", *wide, "--plot", "a.svg"))
    assert [table.a_surprisal[0], table.b_surprisal[0]] == pytest.approx([1, 4])
    assert opened(run("a.csv", *wide, "--unit", "word")).a_word.tolist() == ["NA", ""]


def test_rows_in_another_order(run):
    content = "item_number,condition_name,n,content\n1,a,10,null\n1,b,1,null\n1,a,9,NA\n"
    table = opened(run("a.csv", content, "--order", "n", "--lags", "1"), na_values="NaN")
    assert table.surprisal.tolist() == pytest.approx([3, 2, 1])
    assert table.surprisal_lag1.fillna(-1).tolist() == pytest.approx([1, -1, -1])
    for wrong, cause in (("9", "line 4: n is 9 twice"), ("x", "line 2: n must be a number")):
        assert cause in run("a.csv", content.replace("10", wrong), "--order", "n", status=1).stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"items": [{"text": "NA"}]}', "JSON"),
        ('[\n  "NA null",\n  "NA"\n]', "JSON"),
        ('// Study\nvar items = [["a", "DashedSentence", {s: "NA"}]];', "Ibex"),
        ("(ROOT (S (W NA)))", "treebank"),
        ("NA\nThe man|left", "line 2: '|' seems to mark regions"),
    ],
)
def test_what_is_not_prose_is_refused(run, content, cause):
    assert cause in run("a.txt", content, status=1).stderr
