"""Tables of many shapes, each read by the command and by `read_stimuli` with `annotate`."""

import warnings
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, IncrementalParser, InputError, PcfgrsWarning, read_stimuli
from pcfgrs.cli import cli
from pcfgrs.formats.stimuli import StimulusFile

# "The owl slept." takes 3 bits, and "The mouse ate the owl." 5.
GRAMMAR = Grammar.from_string("""
    S -> 'The' N VP '.'
    N -> 'owl' [0.5] | 'mouse' [0.5]
    VP -> 'slept' [0.25] | 'ate' 'the' N [0.125] | 'left' [0.625]
""")
READER = IncrementalParser(GRAMMAR)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GRAMMAR.save("g.pcfg")


def command(name, options):
    arguments = ["surprisal", "-g", "g.pcfg", "-i", name, "-o", "out.xlsx"]
    for option, value in options.items():
        arguments += ["--each-row"] if value is None else [f"--{option}"]
        arguments += [] if value is None or value is True else [str(value)]
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def in_python(name, options):
    options = dict(options)
    return READER.annotate(read_stimuli(name, header=options.pop("header", None)), **options)


def measured(lines, name="in.csv", **options):
    """The table that both ways give, and what each said."""
    Path(name).write_text(lines.replace(" / ", "\n") + "\n", encoding="utf-8")
    done = command(name, options)
    assert done.exit_code == 0, done.stderr
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PcfgrsWarning)
        table = in_python(name, options)
    written = pd.read_excel("out.xlsx")
    assert len(written.columns) == len(table.columns)
    assert written.surprisal.tolist() == pytest.approx(table.surprisal.tolist(), nan_ok=True)
    return table, done.stderr, " ".join(str(one.message) for one in caught)


def refused(lines, name="in.csv", **options):
    """The messages of the command and of Python, which must both stop."""
    Path(name).write_text(lines.replace(" / ", "\n") + "\n", encoding="utf-8")
    done = command(name, options)
    assert done.exit_code == 1
    with pytest.raises(InputError) as error:
        in_python(name, options)
    return done.stderr, str(error.value)


@pytest.mark.parametrize(
    ("lines", "text", "names"),
    [
        ("item,,rating / 1,The owl slept.,5 / 2,The mouse slept.,4", "2", "item,,rating"),
        ("item,kind,stim / 1,sentence,The owl slept. / 2,list,The owl slept.", "stim", None),
        ("kind,stim / text,The owl slept. / word,The owl slept.", "2", None),
        ("n,s,1,2,3 / 1,The owl slept.,5,6,7 / 2,The owl slept.,4,5,6", "s", None),
        (",s / 0,The owl slept. / 1,The owl slept.", "s", None),
        ("item,1,s / p1,x,The owl slept. / 1,y,The owl slept.", "s", None),
        ("text / item,s / 1,The owl slept. / 2,The owl slept.", "s", "item,s"),
        (
            "Pilot, word by word / n,c,s / 1,a,The owl slept. / 2,b,The owl slept.",
            "s",
            "n,c,s",
        ),
        (
            "Date:,2024,, / ,,, / n,c,s,x / 1,a,The owl slept., / 2,b,The owl slept.,",
            "s",
            "n,c,s,x",
        ),
        (",Stimuli / n,s / 1,The owl slept. / 2,The owl slept.", "s", "n,s"),
        ("# a / # b, c / # d / n;s / 1;The owl slept. / 2;The owl slept.", "s", "n,s"),
        ("n,s /  / 1,The owl slept. / n,s / 2,The owl slept.", "s", None),
        ("low;71;The owl slept. / high;71;The mouse slept.", "3", "column1,column2,column3"),
        ("a,The owl slept. / b,The mouse slept.", "2", "column1,column2"),
        ("The owl slept. / The mouse slept.", "1", "column1"),
    ],
)
def test_the_header_is_found_by_shape(lines, text, names):
    table, said, warned = measured(lines, text=text)
    assert table.surprisal.tolist() == pytest.approx([3, 3])
    assert ",".join(table.columns).startswith((names or lines.split(" / ")[0]) + ",surprisal")
    assert ("--header" in said) == (names is not None and not lines.startswith(names))
    assert ("header=" in warned) == ("column1" in table)


@pytest.mark.parametrize(
    "cells", [["If so,", "it", "left,"], ["If so, it left.", "If not, it ran.", "It slept."]]
)
def test_a_single_column_keeps_its_commas(cells):
    Path("in.csv").write_text("\n".join(["text", *cells]))
    assert read_stimuli("in.csv").text.tolist() == cells


def test_a_first_row_that_may_be_data_is_not_lost_in_silence():
    said, raised = refused("low,The / low,owl", text="2", by="1")
    assert "--header, or 0 if there is none" in said and "read_stimuli(header=)" in raised
    Path("in.csv").write_text("Pilot, in May\nn,s\n1,The\n1,owl\n")
    assert all("--header" in command("in.csv", {"text": text}).stderr for text in "s2")
    table, *_ = measured("low,The / low,owl", text="2", by="1", header=0)
    assert table.surprisal.tolist() == pytest.approx([0, 1])
    table, *_ = measured("a,b / c,w / low,The / low,owl", text="w", by="c", header=2)
    assert table.surprisal.tolist() == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("lines", "options", "cause"),
    [
        ("item,text / 1,The old man / 1,#NAME?", {"by": "item"}, "a spreadsheet made"),
        ("item,text / 1,The old man / 1,#WERT!", {"by": "item"}, "a spreadsheet made"),
        ("item,text / 1,The old man / 1,#¿NOMBRE?", {"by": "item"}, "a spreadsheet made"),
        ("item,text / 1,The old man / 1,#####", {"by": "item"}, "a spreadsheet made"),
        ("item,text / 1,\"['The', 'owl']\"", {}, "has the list"),
        ("item,text / 1,The owl / 1,NA", {"by": "item"}, "may be a word or a missing value"),
        ("item,text / 1,The owl / ,slept.", {"by": "item"}, "no value for item"),
        ("item,text / 1, / 2,", {}, "has no text"),
        ("item,1,2 / 1,The owl,slept.", {"regions": "2,3"}, "no column is named '3'"),
        ("sentence,target / The owl,slept.", {}, "may be the context"),
        ("item,region,stim / 1,noun,The owl / 1,verb,slept.", {}, "no column plainly holds"),
        ("n,text / 1,The owl / 1,slept.", {}, "no column plainly groups"),
        ("item,text / 1,The_owl slept.", {}, "seems to join words"),
        ("item,text / 1,The owl slept . <eos>", {}, "seems to be markup"),
        ("item,text / 1,The owl slept.<|endoftext|>", {}, "seems to be markup"),
        ("item,text / 1,[CLS] The owl slept. [SEP]", {}, "seems to be markup"),
        ("item,text / 1,The [MASK] slept.", {"plain": True}, "stands for a word"),
        ("item,text / 1,The~owl slept.", {}, "seems to mark regions"),
        ("item,a,b,c / 1,the owl,ate,the mouse", {"text": "a,b,c"}, "continue one another"),
        ("item,context,word / 1,The owl,slept.", {}, "do not spell out"),
        ("item,text / 1,The owl^slept.", {}, "seems to mark regions"),
    ],
)
def test_python_has_the_command_s_checks(lines, options, cause):
    assert all(cause in message for message in refused(lines, **options))


def test_lines_with_tags_are_read_as_their_plain_text():
    Path("in.txt").write_text("<s> The owl slept. </s>\n<s> The%20mouse slept. </s>\n")
    assert "'<s>' seems to be markup" in command("in.txt", {}).stderr
    assert command("in.txt", {"plain": True}).exit_code == 0
    assert pd.read_excel("out.xlsx").surprisal.sum() == pytest.approx(6)


def test_a_word_that_a_spreadsheet_may_have_changed_draws_a_warning():
    _, *messages = measured("item,word / 1,The / 1,TRUE", by="item")
    assert all("what a spreadsheet made of 'true'" in message for message in messages)


def test_missing_values_can_be_named():
    table, *_ = measured("item,text / 1,The owl / 1,NA / 1,slept.", by="item", missing="NA")
    assert table.surprisal.tolist() == pytest.approx([1, 0, 2])


@pytest.mark.parametrize("keys", [("1.1", "1.10"), ("1", "01"), ("1", "1.0"), ("1e02", "100")])
def test_keys_that_are_typed_differently_differ(keys):
    table, *_ = measured("item,text / {},The owl / {},The mouse".format(*keys), by="item")
    assert (table.item.tolist(), table.surprisal.tolist()) == (list(keys), pytest.approx([1, 1]))
    assert read_stimuli("out.xlsx").item.tolist() == list(keys)


def test_keys_that_look_the_same_agree():
    table, *_ = measured("item,text / é,The owl / e\u0301 ,slept.", by="item")
    assert table.sentence_starts.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("item,condition,position,text / 1,Short,1,The owl / 1,short,2,slept.", "line 3"),
        ("item,condition,position,text / 1,short,1,The owl / 1,shrot,2,Ate", "goes on to 2"),
        ("item,condition,text / 1,a,The owl / 1,A,ate / 1,a,the mouse.", "'A' here and 'a' above"),
        ("item,condition,text / 1,a,The / 2,a,owl / 3,a,slept.", "line 3: the row begins with"),
    ],
)
def test_a_text_that_begins_inside_a_sentence_stops_a_guess_and_otherwise_warns(lines, cause):
    _, said, warned = measured(lines, by="item,condition")
    assert cause in said and "begins inside a sentence" in said and "begins inside" in warned
    assert all("begins inside a sentence" in message for message in refused(lines))


@pytest.mark.parametrize(
    "rows",
    [
        "1,a,1,The owl / 1,a,2,slept. / 1,b,1,The mouse / 1,b,2,slept.",
        "1,a,1,The / 1,b,1,The / 1,a,2,owl / 1,b,2,mouse",
    ],
)
def test_a_guess_that_makes_a_position_recur_stops(rows):
    lines = f"item,version,position,text / {rows}"
    assert all("position is 1 twice" in message for message in refused(lines))
    assert measured(lines, by="item,version")[1:] == ("", "")


def test_both_say_how_they_grouped_the_rows():
    table, said, warned = measured("subject,sentence,word / 1,1,The / 2,1,The / 1,1,owl")
    assert table.surprisal.tolist() == pytest.approx([0, 0, 1])
    assert all("agree in subject,sentence" in message for message in (said, warned))


def test_a_table_that_keeps_only_the_critical_words_draws_a_warning():
    lines = "item,sentence,w / 1,The owl slept.,owl / 1,The owl slept.,slept."
    _, *messages = measured(lines, text="w", by="item")
    assert all("without the words that come before it in sentence" in one for one in messages)
    assert measured(lines.replace(",owl", ",The owl"), text="w", by="item")[1:] == ("", "")


WIDE = "item,subject,verb,object / 1,The owl,ate,the mouse. / 2,The mouse,slept.,"


def test_a_text_may_run_across_columns():
    table, said, warned = measured(WIDE, regions="subject,verb,object", lags=1)
    assert (said, warned) == ("", "")
    assert table.item.tolist() == [1, 1, 1, 2, 2, 2]
    assert table.region.tolist() == ["subject", "verb", "object"] * 2
    assert table.region_text.tolist() == ["The owl", "ate", "the mouse.", "The mouse", "slept.", ""]
    assert table.surprisal.tolist() == pytest.approx([1, 3, 1, 1, 2, 0])
    assert table.surprisal_lag1.fillna(-1).tolist() == pytest.approx([-1, 1, 3, -1, 1, 2])
    words, *_ = measured(WIDE, regions="verb,object", context="subject", unit="word")
    assert words.word.tolist() == ["ate", "the", "mouse.", "slept.", ""]
    assert words.surprisal.tolist() == pytest.approx([3, 0, 1, 2, 0])


@pytest.mark.parametrize("text", ["subject,verb,object", "subject,verb", "verb,object"])
def test_columns_that_continue_one_another_are_not_scored_apart(text):
    said, raised = refused(WIDE, text=text)
    assert "--regions" in said and "--separately" in said
    assert "--regions" in refused(WIDE.replace("item", "n"), text=text)[0]
    assert "regions=" in raised and "separately=True" in raised
    assert command("in.csv", {"text": text, "separately": True}).exit_code == 0
    assert "verb_surprisal" in in_python("in.csv", {"text": text, "by": None, "separately": True})


@pytest.mark.parametrize(
    "lines",
    [
        "item,a,b / 1,The owl slept.,The mouse slept.",
        "item,a,b / 1,The owl slept,The mouse slept",
        "item,a,b / 1,The owl slept,The mouse slept.",
        "item,a,b / 1,The owl,The mouse / 1,slept.,ate / 1,,the owl.",
    ],
)
def test_conditions_side_by_side_are_scored_apart(lines):
    Path("in.csv").write_text(lines.replace(" / ", "\n"))
    table = in_python("in.csv", {"text": ["a", "b"], "by": "item"})
    assert table.a_surprisal.sum() == pytest.approx(3)


@pytest.mark.parametrize(
    ("lines", "layout"),
    [
        ("The owl, too, slept. / The mouse, too, left.", "sentences"),
        ("\tThe owl slept. / \tIt said a word, text, and left. / It ran.", "sentences"),
        ("The owl|slept. / The mouse|left.", "sentences"),
        ("I saw 3 owls / I saw 4 owls", "sentences"),
        ("The / owl / slept / .", "words"),
        ("low;71;The owl slept. / high;71;The mouse slept.", "table"),
        ("Study 1 / n,s / 1,The owl slept. / 2,The owl left.", "table"),
        ("sentence / If so, the owl slept. / If not, it left.", "table"),
    ],
)
def test_a_file_whose_name_says_nothing(lines, layout):
    Path("in.txt").write_text(lines.replace(" / ", "\n"))
    assert StimulusFile("in.txt").layout() == layout
    if layout == "table":
        assert len(StimulusFile("in.txt").table()) == 2


def test_a_name_that_promises_another_format_is_refused():
    Path("in.csv").write_text("sentence\nThe owl slept.\n")
    for source in (["-i", "in.csv"], ["The owl slept."]):
        done = CliRunner().invoke(cli, ["surprisal", "-g", "g.pcfg", *source, "-o", "x.feather"])
        assert done.exit_code and ".feather" in done.stderr and not Path("x.feather").exists()


def test_rows_may_lack_the_last_words_of_their_sentence():
    table, *_ = measured("sentence,word / The owl slept.,The / The owl slept.,owl")
    assert table.surprisal.tolist() == pytest.approx([0, 1])
