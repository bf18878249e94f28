"""The examples for psycholinguists run, and show what they are meant to."""

import math
import re
import runpy
import sys

import pytest

from conftest import ROOT


def run(monkeypatch, name, *args):
    """The example's variables once it has run."""
    monkeypatch.setattr(sys, "argv", [name, *map(str, args)])
    return runpy.run_path(str(ROOT / "examples" / name))


def test_garden_paths(monkeypatch, capsys, tmp_path):
    run(monkeypatch, "garden_paths.py", tmp_path / "horse.svg")
    printed = re.findall(r"surprisal +([\d.]+)", capsys.readouterr().out)
    horse, control, chair, comma = map(float, printed)
    assert horse > control + 1 and chair > comma + 1
    assert "<svg" in (tmp_path / "horse.svg").read_text(encoding="utf-8")


def test_attachment(monkeypatch):
    example = run(monkeypatch, "attachment.py")
    parser, sentence, shares = example["parser"], example["SENTENCE"], example["shares"]
    # A bracket around "The daughter of the colonel" rules out the low attachment, and one around
    # "the colonel who was standing by the window" rules out the high one. The sum over the trees
    # that a bracket leaves is thus a second way to each share. It differs a little, since the
    # second bracket also rules out trees in which "by the window" lies outside the clause.
    for site, bracket in [("high (the daughter)", (0, 5)), ("low (the colonel)", (3, 11))]:
        share = math.exp(parser.logprob(sentence, brackets=[bracket]) - parser.logprob(sentence))
        assert shares[site] == pytest.approx(share, abs=0.05) and shares[site] > 0.02


def test_relative_clauses(monkeypatch, tmp_path):
    effect = run(monkeypatch, "relative_clauses.py", tmp_path / "a.png")["effect"]
    effect = effect.set_index("region")
    assert effect.difference["head"] == effect.difference["who"] == 0
    # Object relatives are the harder ones: the whole confidence interval lies above zero.
    assert effect.low["clause"] > 0


def test_language_model(monkeypatch, tmp_path):
    rows = "item,word,surprisal\n1,The,\n1,null,12.5\n1,left.,7\n2,It,\n2,rained.,9.25\n"
    (tmp_path / "lm.csv").write_text(rows)
    table = run(monkeypatch, "language_model.py", tmp_path / "lm.csv", tmp_path / "out")["table"]
    assert table.lm_surprisal[table.word == "null"].tolist() == [12.5]
    assert table.sentence_starts.tolist() == [1, 0, 0, 1, 0] and (table.surprisal > 0).all()


def test_natural_stories(monkeypatch, data):
    example = run(monkeypatch, "natural_stories.py", data / "naturalstories/words.tsv")
    assert example["finite"] == len(example["words"]) == 10_256
    # The corpus has 485 trees; it is of two minds about the words after a quoted question.
    assert abs(example["words"].sentence_starts.sum() - 485) <= 15
