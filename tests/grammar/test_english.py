"""The built-in English grammars."""

import pytest

from pcfgrs import Grammar, IncrementalParser, InputError, Parser

PAIRS = [
    ("The owls near the barn are old.", "The owls near the barn is old."),
    ("The child who fed the cats has left.", "The child who fed the cats have left."),
    ("She ate these apples.", "She ate this apples."),
    ("The girls hurt themselves.", "The girls hurt himself."),
    ("The cat has eaten the fish.", "The cat has ate the fish."),
    ("I know what the cat took.", "I know that the cat took."),
    ("I know that the cat took the fish.", "I know what the cat took the fish."),
    ("No cat has ever complained.", "A cat has ever complained."),
]


@pytest.fixture(params=["default", "fast"], scope="module")
def grammar(request):
    return Grammar.english(request.param)


def test_each_has_a_name_that_it_shows(grammar):
    assert grammar.name.startswith("english-")
    assert grammar.name in repr(grammar)


def test_another_name_is_refused():
    with pytest.raises(InputError, match="default, fast"):
        Grammar.english("slow")


def test_grammatical_sentences_are_likelier(grammar):
    logprob = Parser(grammar).logprob
    assert [bad for good, bad in PAIRS if logprob(bad) >= logprob(good)] == []


def test_a_reduced_relative_is_a_garden_path(grammar):
    texts = [f"The horse {words} past the barn fell." for words in ("raced", "that was raced")]
    table = IncrementalParser(grammar).metrics(texts)
    reduced, full = table.surprisal[table.word == "fell."]
    assert reduced - full > 3
    assert not table.unknown.any()


def test_a_quoted_question_is_a_question(grammar):
    tree = Parser(grammar).parse("“Did you see the owl?” she asked.").tree
    assert "SQ" in {node.label for node in tree.subtrees()}


def test_verbs_have_their_own_frames(grammar):
    assert grammar.frames("think")["clause"] > 10 * grammar.frames("take").get("clause", 0)
    assert grammar.frames("knew")["wh"] == pytest.approx(grammar.frames("knows")["wh"], rel=0.5)


def test_sentences_are_of_a_usual_length(grammar):
    assert 16 < grammar.expected_length() < 20
