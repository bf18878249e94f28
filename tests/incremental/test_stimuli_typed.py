"""Stimuli that would be scored as something else than their author meant."""

import io

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, IncrementalParser, InputError, PcfgrsWarning, contrast, read_stimuli
from pcfgrs.cli import cli

GRAMMAR = Grammar.from_string("""
    S -> N V '.' [1]
    N -> 'owls' [0.5] | 'bats' [0.25] | 'grace' [0.25]
    V -> 'hoot' [0.75] | 'sing' [0.25]
""")
READER = IncrementalParser(GRAMMAR)


@pytest.fixture
def surprisal(tmp_path):
    GRAMMAR.save(tmp_path / "g.pcfg")

    def run(name, text, *options):
        (tmp_path / name).write_text(text)
        files = ["-g", tmp_path / "g.pcfg", "-i", tmp_path / name, "-o", tmp_path / "out.tab"]
        done = CliRunner().invoke(cli, ["surprisal", *map(str, files), *options])
        if done.exit_code:
            return done.output
        return pd.read_csv(io.StringIO((tmp_path / "out.tab").read_text()), sep="\t")

    return run


def test_an_emoji_on_a_word_changes_no_value():
    plain, typed = map(READER.metrics, ["owls sing.", "owls🦉 ❤️sing.👍🏽"])
    assert typed.word.tolist() == ["owls🦉", "❤️sing.👍🏽"]
    assert typed.drop(columns="word").equals(plain.drop(columns="word"))
    assert READER.start().advance("owls🦉").words == ["owls"]
    assert READER.metrics("owls 🦉").unknown.tolist() == [False, True]
    known = IncrementalParser(Grammar.from_string("S -> 'owls' E\nE -> '🦉' | '!'"))
    assert known.metrics("owls🦉").surprisal.tolist() == [1]


@pytest.mark.parametrize(
    ("text", "sentences"), [("＂Owls hoot.＂ They sing.", 2), ("“Sing!” Grace cried.", 1)]
)
def test_boundaries_after_quotations(text, sentences):
    assert READER.metrics(text).sentence.nunique() == sentences


@pytest.mark.parametrize(
    "text", ["owls|hoot", "owls'|hoot", "owls,”|“hoot", "owls||hoot", "cafe\u0301*hoot"]
)
def test_marks_stop_tables_and_states(text):
    with pytest.raises(InputError, match="marks="):
        READER.metrics(text)
    with pytest.raises(InputError, match="list of tokens"):
        READER.start().advance(text)
    assert READER.start().advance([text]).words == [text]


def test_a_context_ends_at_its_blank():
    frame = pd.DataFrame({"frame": ["owls", "owls ____.", "owls __ ."], "word": "sing"})
    assert READER.annotate(frame, context="frame").surprisal.tolist() == [2, 2, 2]
    with pytest.raises(InputError, match="several blanks"):
        READER.annotate(frame.assign(frame="__ __"), context="frame")


def test_a_missing_sentence_is_no_value_in_a_contrast():
    wide = pd.DataFrame({"item": [1, 2], "a": "bats sing.", "b": ["owls sing.", None]})
    with pytest.warns(PcfgrsWarning, match="1 pair"):
        found = contrast(READER.annotate(wide, text=["a", "b"]))
    assert (found["items"][0], found.difference[0]) == (1, pytest.approx(1))


def test_an_unsaved_formula_is_refused_where_annotate_reads_it(tmp_path):
    book = openpyxl.Workbook()
    for row in [("a", "b"), ("owls sing.", "=A2")]:
        book.active.append(row)
    book.save(tmp_path / "items.xlsx")
    with pytest.warns(PcfgrsWarning, match="line 2: b has a formula without a saved value"):
        frame = read_stimuli(tmp_path / "items.xlsx")
    assert READER.annotate(frame, "a", None).surprisal.tolist() == [3]
    with pytest.raises(InputError, match="b has a formula without a saved value"):
        READER.annotate(frame, "b", None)


@pytest.mark.parametrize(
    ("name", "text", "bits"),
    [
        ("a.txt", "sentence\r\nowls sing.\r\nbats sing.\r\n", [3, 4]),
        ("a.txt", '"sentence"\n"1" "owls sing."\n"2" "bats sing."\n', [3, 4]),
        ("a.csv", '"sentence"\n"owls sing."\nNA\n', [3, 0]),
        ("a.txt", "item word\n1 owls\n1 sing\n", [1, 2]),
        ("a.csv", "sentence,target\nowls sing.,bats\nowls sing,sing\n", [3, 3]),
    ],
)
def test_narrow_tables(surprisal, name, text, bits):
    assert surprisal(name, text).surprisal.tolist() == pytest.approx(bits)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "sentence,target\nthe owls,sing\n", "--context sentence"),
        ("a.csv", "sentence,target\nowls ___.,sing\n", "--context sentence"),
        ("a.csv", "item,sentence\n1,\"['owls', 'sing']\"\n", "line 2: sentence has the list"),
        ("a.csv", "item,sentence\n1,['owls' 'sing']\n", "has the list"),
        ("a.csv", '"item","sentence"\n1,"c(""owls"", ""sing"")"\n', "has the list"),
        ("a.txt", "item word\n1 1 owls\n2 1 sing\n", "row names"),
        ("a.js", '// items\n["a", "DashedSentence", {s: "owls sing."}],\n', "Ibex"),
        ("a.txt", "# birds 1 a\nowls sing.\n? Do they? Y\n", "Linger"),
    ],
)
def test_refusals(surprisal, name, text, cause):
    assert cause in surprisal(name, text)
