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
    ("Few cats have ever complained.", "Many cats have ever complained."),
    ("The boy hurt himself.", "The boy hurt herself."),
    ("There seems to be a cat here.", "There tries to be a cat here."),
]
# The last word of each is to be likelier after the first beginning than after the second.
CONTINUATIONS = [
    ("The pilot who the mechanic", "The pilot who the mechanics", "admires"),
    ("The pilots who the mechanics", "The pilots who the mechanic", "admire"),
    ("The rumor", "The basket", "that"),
    ("The nurse", "The basket", "who"),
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


@pytest.mark.parametrize(("easy", "hard", "word"), CONTINUATIONS)
def test_a_word_is_likelier_where_it_fits(grammar, easy, hard, word):
    table = IncrementalParser(grammar).metrics([f"{easy} {word}", f"{hard} {word}"])
    fitting, other = table.surprisal[table.word == word]
    assert other - fitting > 1


def test_an_object_relative_shows_no_false_attraction(grammar):
    texts = [f"The pilots who the mechanic {verb}" for verb in ("has", "have")]
    singular, plural = IncrementalParser(grammar).metrics(texts).groupby("text").surprisal.last()
    assert plural - singular > 3


@pytest.mark.parametrize("rest", ["yesterday.", "last spring.", "in the garden."])
def test_a_filler_licenses_a_gap_that_words_follow_but_not_in_an_island(rest):
    reader = IncrementalParser(Grammar.english())

    def licensing(clause):
        texts = [f"I know {word} {clause} they hired {rest}" for word in ("who", "that")]
        rows = reader.metrics(texts).groupby("text").tail(len(rest.split()))
        with_filler, without = rows.groupby("text").surprisal.sum()
        return without - with_filler

    assert min(licensing(""), licensing("she said that")) > 1 > licensing("she left because")


def test_the_pseudo_cleft_takes_a_verb_only_after_do():
    logprob = Parser(Grammar.english()).logprob
    for start in ("What she", "All she"):
        did, ate = (logprob(f"{start} {verb} was leave.") for verb in ("did", "ate"))
        nominal = logprob(f"{start} did was bread.") - logprob(f"{start} ate was bread.")
        assert did - ate > nominal + 1


def test_a_reduced_relative_is_a_garden_path(grammar):
    texts = [f"The horse {words} past the barn fell." for words in ("raced", "that was raced")]
    table = IncrementalParser(grammar).metrics(texts)
    reduced, full = table.surprisal[table.word == "fell."]
    assert reduced - full > 3
    assert not table.unknown.any()


def test_a_given_bracket_that_the_parse_has_changes_nothing(grammar):
    parser, text = Parser(grammar), "The child who fed the cats near the old barn has left."
    assert parser.parse(text, brackets=[(4, 6)]).tree == parser.parse(text).tree


def test_a_quoted_question_is_a_question(grammar):
    tree = Parser(grammar).parse("“Did you see the owl?” she asked.").tree
    assert "SQ" in {node.label for node in tree.subtrees()}


def test_verbs_have_their_own_frames(grammar):
    assert grammar.frames("think")["clause"] > 10 * grammar.frames("take").get("clause", 0)
    assert grammar.frames("knew")["wh"] == pytest.approx(grammar.frames("knows")["wh"], rel=0.5)


def test_sentences_are_of_a_usual_length(grammar):
    assert 16 < grammar.expected_length() < 20
