"""The examples for psycholinguists run, and show what they are meant to."""

import re
import runpy
import sys

from conftest import ROOT


def run(monkeypatch, name, *args):
    """The example's variables once it has run."""
    monkeypatch.setattr(sys, "argv", [name, *map(str, args)])
    return runpy.run_path(str(ROOT / "examples" / name))


def test_garden_paths(monkeypatch, capsys, tmp_path):
    run(monkeypatch, "garden_paths.py", tmp_path / "horse.svg")
    printed = re.findall(r"surprisal +([\d.]+)", capsys.readouterr().out)
    horse, control, chair, comma = map(float, printed)
    assert horse > control and chair > comma
    assert "<svg" in (tmp_path / "horse.svg").read_text(encoding="utf-8")


def test_attachment(monkeypatch):
    example = run(monkeypatch, "attachment.py")
    assert all(example["shares"][site] > 0 for site in example["SITES"].values())
    assert sum(example["shares"].values()) <= 1


def test_relative_clauses(monkeypatch, tmp_path):
    effect = run(monkeypatch, "relative_clauses.py", tmp_path / "a.png")["effect"]
    difference = effect.set_index("region").difference
    assert difference["who"] == 0 != difference["clause"]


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
