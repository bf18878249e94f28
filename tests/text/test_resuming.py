"""Parsing books into files, and going on after an interruption."""

import os
import warnings
from pathlib import Path

import pytest

from pcfgrs import (
    Grammar,
    InputError,
    LimitError,
    Parser,
    PcfgrsWarning,
    Treebank,
    dop,
    parse_books,
)

RULES = "S -> N 'hoot' '.'\nN -> 'Owls' | 'Bats'"
BOOKS = {
    "a.txt": "Owls hoot. Bats hoot.",
    "b.txt": "Bats hoot. Mice hoot.",
    "c/d.txt": "Owls hoot.",
}
MANIFEST = Path("trees/.pcfgrs-finished")


@pytest.fixture(autouse=True)
def books(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("books/c")
    for name, text in BOOKS.items():
        Path("books", name).write_text(text)


def parsed(parser=None, **options):
    """The names of the books that a resumed run parses."""
    parser = parser or Parser(Grammar.from_string(RULES))
    done = parse_books(parser, "books", "trees/", **{"resume": True, "note": len, **options})
    return "".join(Path(book.file).stem for book in done if not book.is_kept)


def contents(*names):
    return {path: path.read_bytes() for name in names for path in Path().glob(name)}


def test_a_resumed_run_writes_what_an_unbroken_one_does():
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        parsed(resume=False, note=interrupt)
    assert sorted(os.listdir("trees")) == [MANIFEST.name, "a.mrg", "c"]
    assert parsed() == "bd"
    assert parsed(offsets="places.tsv") == ""
    resumed = contents("trees/**/*.mrg", "places.tsv", str(MANIFEST))
    assert parsed(resume=False, offsets="places.tsv") == "abd"
    assert contents("trees/**/*.mrg", "places.tsv", str(MANIFEST)) == resumed
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(Treebank.read("trees")) == 5


def test_only_what_changed_is_parsed_again():
    parsed()
    os.utime("books/b.txt", (0, 0))
    assert parsed(threads=1) == ""
    Path("books/a.txt").write_text("Bats hoot. Owls hoot.")
    Path("trees/c/d.mrg").write_text("(S (N Owls)")
    assert parsed() == "ad"
    os.remove("trees/b.mrg")
    assert parsed() == "b"
    # A copy of a book has no trees yet, though its text has been parsed.
    Path("books/e.txt").write_text(BOOKS["b.txt"])
    assert parsed() == "e"


def test_another_grammar_or_option_parses_everything_again():
    parsed()
    assert parsed(Parser(Grammar.from_string(f"{RULES} | 'Mice'"))) == "abd"
    assert parsed(as_is=True) == parsed(encoding="latin-1") == "abd"
    model = dop.Model.train(["(S (N Owls) (V hoot) (. .))", "(S (N Bats) (V hoot) (. .))"])
    assert parsed(Parser(model)) == parsed(Parser(model, prune=0.01)) == "abd"
    assert parsed(Parser(model, prune=0.01, objective="shortest")) == "abd"
    assert parsed(Parser(model, prune=0.01, objective="shortest")) == ""


def test_a_damaged_record_costs_only_its_book():
    parsed()
    MANIFEST.write_bytes(b"\xff\n3\n[[], []]" + MANIFEST.read_bytes()[:-9])
    assert (parsed(), parsed()) == ("d", "")


def test_a_book_that_lacked_memory_is_tried_again(monkeypatch):
    def refuse(self, batches, *_, **__):
        return ([LimitError("not enough memory")] * len(batch) for batch in batches)

    with monkeypatch.context() as patch:
        patch.setattr(Parser, "stream", refuse)
        parsed()
    assert parsed() == "abd"


def test_failures_are_warned_of_in_both_runs():
    for message in ("line 1: no parse: unknown word 'Mice'", "1 of its kept trees"):
        with pytest.warns(PcfgrsWarning, match=message):
            parsed(note=None)


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("all.mrg", {"resume": True}, "only a run into a folder"),
        ("books/a.txt", {}, "a book or another output"),
        ("all.txt", {"offsets": "all.txt"}, "a book or another output"),
    ],
)
def test_unsuitable_outputs_are_refused(output, options, message):
    with pytest.raises(InputError, match=message):
        parse_books(Parser(Grammar.from_string(RULES)), "books", output, **options)
    assert Path("books/a.txt").read_text() == BOOKS["a.txt"]


def test_the_command_resumes_with_the_same_status(cli):
    Path("g.pcfg").write_text(RULES)
    Path("books/a.txt").write_text("hoot " * 1001)
    command = ("parse", "-g", "g.pcfg", "--running-text", "books", "-o", "trees/")
    assert "earlier run" not in cli(*command, status=1).stderr
    assert "3 of 3 files from an earlier run" in cli(*command, "--resume", status=1).stderr


def test_an_empty_list_of_books_replaces_nothing():
    with pytest.raises(InputError, match="no books"):
        parse_books(Parser(Grammar.from_string(RULES)), [], "books/a.txt")
    assert Path("books/a.txt").read_text() == BOOKS["a.txt"]
