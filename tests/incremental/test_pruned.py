"""The pruned measures and the batched entropy of the next word, against the exact chart."""

import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import assume, given

from oracles.oracle import all_sentences, grammar_of, rule_sets
from oracles.prefix_oracle import Engine
from pcfgrs import Grammar, IncrementalParser, InputError

SENTENCES = [
    "The horse raced past the barn fell.",
    "While the keeper dressed the owl that the children had found flew off.",
    "The old man the boats, and nobody who has ever seen them row has forgotten it.",
    "What did the zorbish clerk say that she would send to Lisbon last spring?",
]
ADDED = ["syntactic_surprisal", "next_word_entropy", "structure_entropy"]


@pytest.fixture(scope="module")
def english():
    return Grammar.english()


@given(rule_sets(cycles=True))
def test_random_grammars_get_the_exact_measures(rules):
    grammar = grammar_of(rules)
    assume(grammar.spectral_radius() < 0.9)
    engine, batch = Engine(grammar), all_sentences(4)
    exact, pruned = (engine.measure(batch, True, add=ADDED, prune=it) for it in (0, 1e-12))
    for name in ["surprisal", "entropy", "prefix_logprob", *ADDED]:
        np.testing.assert_allclose(getattr(pruned, name), getattr(exact, name), 1e-4, 1e-4)


def errors(grammar, sentences, prune, **options):
    exact, pruned = (
        IncrementalParser(grammar, prune=it).metrics(sentences, **options) for it in (None, prune)
    )
    columns = exact.select_dtypes(float).columns
    assert pruned.isna().equals(exact.isna())
    return (pruned[columns] - exact[columns]).abs().max()


def test_english_is_close_and_closer_with_less_pruning(english):
    found = errors(english, SENTENCES, 1e-9, end=True, add=ADDED)
    assert 0 < found.surprisal < 1e-3 and found.entropy < 0.05 and found.structure_entropy < 0.05
    assert found.syntactic_surprisal < 0.01 and found.next_word_entropy < 0.01
    coarse, fine = (errors(english, SENTENCES, it, entropy=False).surprisal for it in (1e-6, 1e-11))
    assert fine < found.surprisal < coarse < 0.5
    assert errors(english, SENTENCES[:1], 1e-20).max() == 0


def test_shuffled_words_are_close_too(english):
    rng = random.Random(0)
    shuffled = [rng.sample(it, 8) for it in map(english.tokenize, SENTENCES) for _ in range(5)]
    assert errors(english, shuffled, 1e-9, entropy=False).surprisal < 0.01


@pytest.mark.parametrize("otherwise", ["", "| 'y' [1e-12]"])
def test_an_analysis_that_was_dropped_is_found_again(otherwise):
    """After ten times `a`, B is far under the threshold, and it alone makes `y` likely."""
    grammar = Grammar.from_string(
        f"""S -> A X [0.5] | B 'y' [0.5]
        X -> 'x' [1] {otherwise}
        A -> 'a' A [0.9] | 'a' [0.1]
        B -> 'a' B [0.05] | 'a' [0.95]"""
    )
    assert errors(grammar, [["a"] * 10 + ["y"]], 1e-9).surprisal < 1e-5


def test_a_words_measures_depend_on_no_later_word_or_other_sentence(english):
    reader = IncrementalParser(english, prune=1e-7)
    tokens = english.tokenize("The owl that of hunted the by slept soundly .")
    alone = reader.metrics([tokens]).surprisal.tolist()
    together = reader.metrics([[*tokens[:n], "barns"] for n in range(1, len(tokens) + 1)])
    for n, rows in together.groupby("text"):
        assert rows.surprisal.tolist()[:-1] == alone[: n + 1]


def test_pruning_is_said_and_kept(cli):
    grammar = Grammar.from_string("S -> 'a' S [0.5] | 'a' [0.5]")
    reader = pickle.loads(pickle.dumps(IncrementalParser(grammar, prune=1e-9)))
    assert reader.metrics("a a").attrs == {"prune": 1e-9} and "prune=1e-09" in repr(reader)
    assert IncrementalParser(grammar).metrics("a a").attrs == {}
    assert "pruned at 1e-09" in cli("surprisal", "--prune", "1e-9", "Owls hoot.").stderr
    with pytest.raises(InputError, match="prune"):
        IncrementalParser(grammar, prune=-1)


def test_the_next_words_entropy_is_that_of_the_listed_words(english):
    reader, tokens = IncrementalParser(english), english.tokenize(SENTENCES[1])[:10]
    table, state = reader.metrics([tokens], add="next_word_entropy"), reader.start()
    for token, bits in zip(tokens, table.next_word_entropy, strict=True):
        state = state.advance([token])
        listed = -math.fsum(p * math.log2(p) for _, p in state.next_words(10**7))
        assert bits == pytest.approx(listed, abs=1e-9)
