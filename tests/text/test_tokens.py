"""Splitting strings into tokens and sentences."""

from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcfgrs import Grammar, InputError, Tree, Treebank
from pcfgrs.text.boundaries import split_sentences
from pcfgrs.text.tokenizer import Tokenizer, batch


@pytest.fixture(scope="module")
def english():
    return Tokenizer(Grammar.english()._core)


def with_words(words, estimate=Grammar.from_treebank):
    tree = Tree("S", [Tree("W", [word]) for word in words.split(" ")])
    return Tokenizer(estimate(Treebank([tree]))._core)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The barn fell.", "The barn fell ."),
        ("I didn't, can't and won't!", "I did n't , ca n't and wo n't !"),
        ("it's the dogs' and O'Neil's", "it 's the dogs ' and O'Neil 's"),
        ("It's late", "It 's late"),
        ("“We’d’ve left,” she said.", "“ We ’d ’ve left , ” she said ."),
        ('He said "No."', 'He said " No . "'),
        ("No.", "No ."),
        ("So did I.", "So did I ."),
        ("Dr. J. Lee left the U.S. at 3:30 p.m.", "Dr. J. Lee left the U.S. at 3:30 p.m."),
        ("(It cost $3.50, or 1,000%.)", "( It cost $ 3.50 , or 1,000 % . )"),
        ("a long-bearded non-swimmer", "a long - bearded non-swimmer"),
        ("wait—what... and/or -5?!", "wait — what ... and / or -5 ? !"),
        ("I cannot see https://example.org/a-b.", "I can not see https://example.org/a-b ."),
        ("We went to ( of all places ) Paris.", "We went to ( of all places ) Paris ."),
        ("It didn't rain .", "It did n't rain ."),
        ("the\u00a0horse\u200b fell", "the horse\u200b fell"),
        ("the \u200b horse", "the horse"),
        ("She doesn´t, he doesn‘t.", "She does n´t , he does n‘t ."),
        ("The ﬁrst (cafe\u0301), it\u00ad's", "The ﬁrst ( cafe\u0301 ) , it\u00ad 's"),
        ("It left😀 👍🏽now.❤️", "It left 😀 👍🏽 now . ❤️"),
        ("Stop!--he cried", "Stop ! -- he cried"),
        ("„Go.“—Why?—«Now»", "„ Go . “ — Why ? — « Now »"),
        ("The nurse helped Jan.", "The nurse helped Jan ."),
        ("Jan. 5, said Mr.", "Jan . 5 , said Mr."),
        ("Lee et al. met Ed.", "Lee et al. met Ed ."),
        ("\t the  horse\r\n", "the horse"),
    ],
)
def test_english(english, text, tokens):
    assert english.tokens(text) == tokens.split(" ")


@pytest.mark.parametrize(
    "text",
    ["The zig-zag file(s) did n't load .", "Ca2+ -LRB- p<0.05 -RRB-", "It is 5\u2009mm long .", ""],
)
def test_tokenized_text_stays(english, text):
    assert " ".join(english.tokens(text)) == text


def test_the_treebank_s_own_text_stays(english, data):
    sentences = Treebank.read(data / "gum" / "dev").sentences()
    assert [english.tokens(" ".join(words)) for words in sentences] == sentences


@given(st.text("ab1 .,'’´\"„()-—$n'tﬁ\u0301😀", max_size=20))
def test_no_character_is_lost_or_invented(english, text):
    tokens = english.tokens(text)
    assert all(tokens)
    assert "".join(tokens) == text.replace(" ", "")


def test_the_lexicon_decides():
    penn = with_words("`` '' well-known old-style - did n't")
    assert penn.tokens('"Long-lost," didn\'t') == ["``", "Long-lost", ",", "''", "did", "n't"]
    assert with_words("don't go").tokens("don't, won't") == ["don't", ",", "won't"]
    assert with_words("l' d' eau").tokens("L'ami d'eau") == ["L'", "ami", "d'", "eau"]


def test_a_small_grammar_cuts_a_word_only_into_words_that_it_has():
    small = with_words("owls hoot . did n't a.b -", Grammar.mle)
    assert small.tokens("owls didn't hoot.") == ["owls", "did", "n't", "hoot", "."]
    assert small.tokens("a.b owls-hoot barn-owls") == ["a.b", "owls", "-", "hoot", "barn-owls"]


def test_a_long_line_is_not_tokenized_past_the_limit(english):
    assert english.tokens("It isn't. " * 1_000_000, 4) == ["It", "isn't.", "It", "isn't.", "It"]
    assert english.tokens("It  isn't.", 4) == ["It", "is", "n't", "."]


def test_sentences_are_found_as_the_words_arrive(english):
    assert next(split_sentences(cycle(["It", "left."]), english)) == ["It", "left."]


def test_token_lists_are_used_as_they_are(english):
    assert english.tokens(iter(["didn't", "a b"])) == ["didn't", "a b"]
    assert batch("owls hoot") == ["owls hoot"]
    for bad in (None, 3, ["a", 3], b"owls"):
        with pytest.raises(InputError, match="list of strings"):
            english.tokens(bad)


@pytest.mark.parametrize(
    "text",
    [
        "It fell. | We left! | Why? | Nobody knows",
        "Mr. Lee met Dr. J. Doe on St. Mark's day.",
        "See Fig. 3, No. 5, e.g. The Times. | It is new.",
        "She left the U.S. | Then she joined the U.S. Army.",
        "“Who is it?” he asked. | “It is me.” | (It was.) | Good.",
        'He said , " Go . " | " Why ? " | It fell . -RRB- | Yes',
        "the horse fell. | the dog ran. | it hid",
        "1. Wait... What is 3.5 times two?",
        "It weighs approx. five tons, i.e. a lot.",
        "So did I. | Nobody else did.",
        "The nurse helped Jan. | Sam left on Jan. 5 with the rep. | Lee stayed.",
        "The man . . . left the house. | It was … Sam… and . . . | Then it ended.... | Sam left.",
        "„The man left.“ | She saw it. | ‚Go.‘ | »Go.« | «Go.» | 「Go.」 | It ended.",
        "« He left . » | „ She left . “ | “ It left . ” | ' Go . ' | Yes",
        '" Go . | Now . " | " Why ? " Lee asked .',
        '"Stop!" Mary cried. | "Why?" I asked. | "Go!" | She left. | "Now!" | "No!" Mr. Lee said.',
        "It left.[3] | It came back. [4] | _It stayed._ | It left.😀 | Then it hid.\u200b | Yes",
        "He took plan B . | Lee did not .",
    ],
)
def test_sentences(english, text):
    found = split_sentences(text.replace("| ", "").split(), english)
    assert " | ".join(map(" ".join, found)) == text
