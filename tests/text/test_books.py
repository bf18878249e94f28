"""Books as they come: dashes, italics, broken words, Project Gutenberg's files, and folders."""

import io
import os
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcfgrs import (
    Grammar,
    IncrementalParser,
    InputError,
    Parser,
    PcfgrsWarning,
    Treebank,
    parse_running_text,
)
from pcfgrs.text.running import passages, sign_of_running_text
from pcfgrs.text.tokenizer import Tokenizer

START = "*** START OF THE PROJECT GUTENBERG EBOOK OWLS ***"
END = "*** END OF THE PROJECT GUTENBERG EBOOK OWLS ***"


@pytest.fixture(scope="module")
def grammar():
    return Grammar.english("fast")


@pytest.fixture(scope="module")
def english(grammar):
    return Tokenizer(grammar._core)


@pytest.fixture(scope="module")
def owls():
    return Parser(Grammar.from_string("S -> 'Owls' 'hoot' '.'"))


def tokens(english, text):
    found = (english.split(passage.words) for passage in passages([text], english))
    return " | ".join(" ".join(token for word in words for token in word) for words in found)


@pytest.mark.parametrize("dash", ["--", "—", "–", "---"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She sighed.~Miss Hale left.~It was.", "She sighed . | ~ Miss Hale left . | ~ It was ."),
        ("She sighed.~\nMiss Hale left.", "She sighed . | ~ Miss Hale left ."),
        ("She sighed.~ Miss Hale left.~\n\nYes", "She sighed . ~ | Miss Hale left . ~ | Yes"),
        ("She sighed. ~Miss Hale left.", "She sighed . | ~ Miss Hale left ."),
        ("“Why?”~“_She_ knows!”~He left.", "“ Why ? ” | ~ “ She knows ! ” | ~ He left ."),
        ("He spoke to one man~Mr. Hale of Bath.", "He spoke to one man ~ Mr. Hale of Bath ."),
        ("He left.~Mr. Hale stayed.", "He left . | ~ Mr. Hale stayed ."),
        ("It was he~J. Hale~who left.", "It was he ~ J. Hale ~ who left ."),
        ("How she cares!~and for what.~or whom", "How she cares ! ~ and for what . ~ or whom"),
        ("The U.S.~China talks ended.", "The U.S. ~ China talks ended ."),
    ],
)
def test_dashes(english, dash, text, expected):
    assert tokens(english, text.replace("~", dash)) == expected.replace("~", dash)


def test_an_abbreviation_may_end_a_compound(english):
    assert tokens(english, "Ask Mr./Mrs. Hale.") == "Ask Mr. / Mrs. Hale ."
    assert "|" not in tokens(english, "The ex-Gov. Hale met non-U.S. Navy men.")


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("She was _very_ tired.", "She was very tired."),
        ("_She read “The\nTimes”._ __Then__ she slept.", "She read “The Times”. Then she slept."),
        ("It was _late_--_Emma_'s _own_ hour!", "It was late--Emma's own hour!"),
        ("It was remark-\nable.", "It was remarkable."),
        ("(_Remark- \r\n  able_, she said.)", "(Remarkable, she said.)"),
        ("It was RE-\nMARK-\nABLE.", "It was REMARKABLE."),
        ("The zor\u00ad\nbix is well-\nbuilt.", "The zorbix is well-built."),
        ("It is a World-\nMarket.", "It is a World-Market."),
        ("In 1914-\n18, pre-\nand post-war.", "In 1914-18, pre- and post-war."),
    ],
)
def test_typesetting_changes_no_token_and_no_measure(grammar, english, typed, plain):
    assert tokens(english, typed) == tokens(english, plain)
    assert english.tokens(typed) == english.tokens(plain)
    reader = IncrementalParser(grammar)
    measures = (
        reader.metrics(text, entropy=False)[["word", "surprisal"]] for text in (typed, plain)
    )
    assert next(measures).equals(next(measures))


def test_books_have_more_kinds_of_italics(english):
    assert tokens(english, "It is *very*, **very** <i>late</i>.") == "It is very , very late ."
    assert tokens(english, "It was _her_self, un_happy_.") == "It was herself , unhappy ."


def test_other_underscores_and_hyphens_stay(english):
    words = ["snake_case", "B____", "___", "_", "https://example.org/_a_", "remark-", "able"]
    assert list(english.words(" ".join(words))) == words
    assert english.tokens("The _start flag is set .") == ["The", "_start", "flag", "is", "set", "."]
    assert Grammar.from_string("S -> '_a_' 'b'").tokenize("_a_ _b_") == ["_a_", "b"]


def test_the_measures_start_a_sentence_after_a_dash(grammar):
    reader = IncrementalParser(grammar)
    joined = reader.metrics("She sighed.--Miss Hale had left.--It was late.", entropy=False)
    assert joined.sentence.nunique() == 3
    alone = reader.metrics("--It was late.", entropy=False)
    assert joined.surprisal[-3:].tolist() == pytest.approx(alone.surprisal.tolist())


@given(st.lists(st.sampled_from([*"aB._*-— \n”", "--", "-\n", "re", "mark", "The"]), max_size=14))
def test_mending_loses_no_letter_and_keeps_the_places(english, pieces):
    def letters(text):
        return "".join(filter(str.isalpha, text))

    text = "".join(pieces)
    found = list(passages(pieces, english))
    assert letters("".join(word for one in found for word in one.words)) == letters(text)
    assert all(letters(text[one.start : one.end]) == letters("".join(one.words)) for one in found)


@pytest.mark.parametrize(
    "mark", [".", ". ", ".-", "-", "_", "*", "?”", "a.--", "a-\n", "[1]", "'s"]
)
def test_time_follows_the_length_of_a_run_of_marks(english, mark):
    line = f"It {mark * (30_000 // len(mark))} x"
    assert sign_of_running_text([line], english) is None
    assert sum(len(one.words) for one in passages([line], english)) >= 2


@pytest.mark.parametrize(
    "text",
    [
        f"The Project Gutenberg eBook of Owls\n\n{START}\n\nOwls hoot.\n\n{END}\nThe licence.\n",
        "Title\n***START OF THIS PROJECT GUTENBERG EBOOK OWLS, AND\nWHY THEY HOOT***\nOwls hoot.\n"
        f"End of Project Gutenberg's Owls\n{END}\n*** START: FULL LICENSE ***\nThe licence.",
        "Title\n***START**THE SMALL PRINT!**\nThe licence.\n*END*THE SMALL PRINT! FOR ETEXTS*END*\n"
        "Owls hoot.\nEnd of The Project Gutenberg Etext of Owls",
        f"Owls hoot.\n{END}\nThe licence.\n*END THE SMALL PRINT! FOR ETEXTS*END*",
    ],
)
def test_only_the_book_of_a_gutenberg_file_is_parsed(owls, text):
    text = text.replace("\n", "\r\n")
    with pytest.warns(PcfgrsWarning, match=r"left out \d+ lines of Project Gutenberg's"):
        (found,) = parse_running_text(owls, io.StringIO(text))
    assert text[found.start : found.end] == text.splitlines()[found.line - 1] == "Owls hoot."
    whole = parse_running_text(owls, io.StringIO(text), as_is=True, warn=False)
    assert [word for one in whole for word in one.text.split() if word == "licence."]


def test_joined_gutenberg_files_and_other_lines_of_stars(owls):
    book = f"Title\n{START}\nOwls hoot.\n\n*** END OF PART ONE ***\n\nOwls hoot.\n{END}\nLicence\n"
    with pytest.warns(PcfgrsWarning, match="left out 8 lines"):
        assert len(list(parse_running_text(owls, io.StringIO(book * 2), warn=False))) == 6


@pytest.mark.parametrize("frame", ["{}", f"Title\n{START}\n\n{{}}\n\n{END}\nThe licence."])
def test_the_command_measures_a_wrapped_book_as_if_it_were_not(cli, frame):
    def measures(text):
        done = cli("surprisal", "-g", "english-fast", "--no-entropy", stdin=text)
        return [line.split("\t")[2:4] for line in done.stdout.splitlines()]

    wrapped = "The owl in the barn was _very_ remark-\nable, and so was\nMr. Hale.\n\nIt left."
    plain = "The owl in the barn was very remarkable, and so was Mr. Hale.\nIt left."
    assert measures(frame.format(wrapped)) == measures(plain)


def test_no_file_is_skipped_without_a_word(owls, tmp_path):
    books = ["citation-needed.txt", "copying_machines.txt", "licence-to-kill.txt", "more/a.txt"]
    skipped = [".007.txt", "LICENSE-MIT", "README.md", "licence.txt"]
    (tmp_path / "more").mkdir()
    for name in (*books, *skipped, ".DS_Store"):
        (tmp_path / name).write_text("Owls hoot.")
    with pytest.warns(PcfgrsWarning) as caught:
        found = [os.path.relpath(one.file, tmp_path) for one in parse_running_text(owls, tmp_path)]
    assert found == list(map(os.path.normpath, books))
    assert ", ".join(str(tmp_path / name) for name in skipped) + ";" in str(caught[0].message)
    with pytest.warns(PcfgrsWarning, match="skipped .*more; "):
        assert len(list(parse_running_text(owls, f"{tmp_path}/[cm]*"))) == 2


def test_a_treebank_is_not_skipped_for_its_name_or_a_broken_link(tmp_path):
    for name in ("a.mrg", "licence-to-kill.mrg", "citation.mrg"):
        (tmp_path / name).write_text("(S (N owls))")
    assert len(Treebank.read(tmp_path)) == 3
    with suppress(OSError):
        (tmp_path / "b.mrg").symlink_to("gone.mrg")
    # Windows may refuse to make a link, and wine reports success without making one.
    if not (tmp_path / "b.mrg").is_symlink():
        pytest.skip("this system makes no links")
    with pytest.raises(InputError, match=r"b\.mrg: no such file"):
        Treebank.read(tmp_path)
