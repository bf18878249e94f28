import gzip
import io
import itertools
import textwrap

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcfgrs import Grammar, LimitError, NoParseError, Parser, PcfgrsWarning, Treebank
from pcfgrs.parser.books import find_running_text, parse_running_text
from pcfgrs.text.running import passages

PARAGRAPHS = [
    ["The barn at night"],
    [
        "The old owl sat in the barn with Mr. Lee and Ada until the moon was high above the hills.",
        "She said nothing to Otis, who had come all the way from the far side of the wood.",
    ],
    ["“Is anyone there?” asked the bat.", "“I thought that I heard—”"],
    ["“Only us,” said Ada, and then she read out the list of everything that they had found:"],
    ["Mice were first on it, as they always were in the long and hungry weeks before the spring."],
]
SENTENCES = [sentence for paragraph in PARAGRAPHS for sentence in paragraph]
TEXTS = [" ".join(paragraph) for paragraph in PARAGRAPHS]


@pytest.fixture(scope="module")
def parser():
    trees = ["(S (W The) (S (W owl) (S (W said) (S (W nothing) (S (W .))))))"] * 2
    return Parser(Grammar.from_treebank(Treebank([*trees, "(S (W Bats) (S (W flew)))"])), threads=1)


def sentences(parser, chunks):
    return [" ".join(passage.words) for passage in passages(chunks, parser._backend.tokenizer)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_layout_gives_the_same_sentences(parser, end):
    layouts = ["\n".join(TEXTS), "\n\n".join(TEXTS)]
    for width in range(20, 100):
        layouts.append(
            "\n\n".join(textwrap.fill(text, width, initial_indent="  ") for text in TEXTS)
        )
    for layout in layouts:
        assert sentences(parser, [layout.replace("\n", end)]) == SENTENCES, layout


@pytest.mark.parametrize("heading", ["The barn at night", "CHAPTER I", "# Owls"])
def test_a_heading_needs_no_blank_line(parser, heading):
    text = f"{heading}\n{textwrap.fill(TEXTS[1], 70)}"
    assert sentences(parser, [text]) == [heading, *PARAGRAPHS[1]]


def test_an_indent_starts_a_paragraph(parser):
    text = "\n".join(textwrap.fill(text, 60, initial_indent="  ") for text in TEXTS[2:])
    assert sentences(parser, [text]) == SENTENCES[3:]


def test_one_long_line_does_not_unwrap_a_book(parser):
    long = "See " + "the owl and " * 20 + "the bat."
    text = f"{long}\n\n" + TEXTS[1].replace(" and", "\nand").replace(" Otis", "\nOtis")
    assert sentences(parser, [text]) == [long, *PARAGRAPHS[1]]


def test_a_page_break_does_not_end_a_sentence(parser):
    assert sentences(parser, [TEXTS[4].replace(" long", "\n\n\f\nlong")]) == PARAGRAPHS[4]


@given(st.lists(st.text("aB.?”“é \n\r\t\u00a0\u2028", max_size=12), max_size=8))
def test_no_letter_is_lost_however_the_text_arrives(parser, chunks):
    text, found = "".join(chunks), list(passages(chunks, parser._backend.tokenizer))
    assert found == list(passages([text], parser._backend.tokenizer))
    assert [word for passage in found for word in passage.words] == text.split()
    for words, start, end, line in found:
        assert text[start:end].split() == words and text[start:end] == text[start:end].strip()
        assert line == 1 + io.StringIO(text[:start], newline=None).read().count("\n")


@pytest.mark.parametrize(
    "chunk", ["The owl said nothing. " * 1000, "owl " * 5000, "x" * 10**5], ids=len
)
def test_an_endless_line_streams(parser, chunk):
    first = (
        next(passages(itertools.repeat(chunk), parser._backend.tokenizer)) if " " in chunk else None
    )
    assert first is None or len(first.words) in (4, 2000)
    assert "".join(sentences(parser, [chunk] * 2)).replace(" ", "") == 2 * chunk.replace(" ", "")


def test_a_failure_keeps_its_place_and_its_words():
    parser = Parser(Grammar.from_string("S -> 'Owls' 'hoot' '.'"))
    text = f"Owls hoot. Bats (small ones) fly. Owls {'hoot ' * 4500}hoot. Owls hoot."
    with pytest.warns(PcfgrsWarning, match="3 of 5"):
        found = list(parse_running_text(parser, io.StringIO(text)))
    kinds = [type(sentence.problem) for sentence in found]
    assert kinds == [type(None), NoParseError, LimitError, LimitError, type(None)]
    assert "".join(word for one in found for word in one.tree.leaves()) == text.replace(" ", "")


def test_only_plain_prose_draws_the_hint(parser):
    assert find_running_text(parser, SENTENCES) is None
    assert find_running_text(parser, ["the owl sat in the old barn", "the bat flew ."]) is None
    assert find_running_text(parser, TEXTS)[0] == 1
    assert "go on" in find_running_text(parser, textwrap.wrap(TEXTS[4], 40))[1]


def test_a_folder_of_books_becomes_a_folder_of_trees(parser, cli, tmp_path):
    parser.grammar.save(tmp_path / "g.pcfgrs")
    (tmp_path / "books/more").mkdir(parents=True)
    text = "The owl said\r\nnothing. Bats flew."
    (tmp_path / "books/a.txt").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "books/more/a.txt.gz").write_bytes(gzip.compress(b"Bats flew."))
    parse = ("parse", "-g", "g.pcfgrs")
    cli(*parse, "--running-text", "books", "-o", "trees/", "--offsets", "places.tsv")
    assert len(Treebank.read(tmp_path / "trees/a.mrg")) == 2
    assert Treebank.read(tmp_path / "trees/more/a.mrg").sentences() == [["Bats", "flew", "."]]
    row = pd.read_table(tmp_path / "places.tsv").iloc[1]
    assert (text[row.start : row.end], row.line, row.sentence) == ("Bats flew.", 2, 1)
    assert "--running-text" in cli(*parse, stdin="The owl said nothing. Bats flew.").stderr
