"""A grammar stores how its language is cut into sentences and tokens."""

import io
import pickle
from dataclasses import replace

import pytest

from conftest import ROOT
from pcfgrs import (
    Grammar,
    IncrementalParser,
    Parser,
    PcfgrsWarning,
    Tree,
    Treebank,
    dop,
    inside_outside,
    parse_running_text,
)
from pcfgrs.text.tokenizer import Tokenizer
from pcfgrs.text.writing import english, writing_of

GERMAN = [
    "Am 3. Mai kam die Eule .",
    "Die Eule jagt z.B. Mäuse bzw. Ratten .",
    "Dann schlief sie , und dann kam der 2. Tag .",
    "Sie mag Feld- und Waldmäuse , so geht 's .",
    "Das steht in Art. 5 , auf diese Art .",
    "Er kennt diese Art .",
]
TEXT = "Am 4. Juni kam Dr. Ott. Sie jagt z.B. Mäuse. Es war der 5. Dann kam 1990. Otto schlief."
SENTENCES = [
    "Am 4. Juni kam Dr. Ott .",
    "Sie jagt z.B. Mäuse .",
    "Es war der 5.",
    "Dann kam 1990 .",
    "Otto schlief .",
]


def bank_of(sentences):
    return Treebank(Tree("S", [Tree("W", [word]) for word in one.split()]) for one in sentences)


def cut(grammar, text):
    found = parse_running_text(Parser(grammar), io.StringIO(text), warn=False)
    return [" ".join(sentence.tokens) for sentence in found]


@pytest.fixture(scope="module")
def german():
    return Grammar.from_treebank(bank_of(GERMAN))


@pytest.mark.parametrize(
    "train",
    [
        Grammar.from_treebank,
        Grammar.mle,
        lambda bank: Grammar.from_treebank(bank, cycles=1, ensemble=2),
        lambda bank: pickle.loads(pickle.dumps(dop.Model.train(bank))),
    ],
    ids=["smoothed", "mle", "latent", "dop"],
)
def test_every_model_of_a_german_treebank_knows_its_ordinals(train):
    found = cut(train(bank_of(GERMAN)), "Am 3. Mai kam die Eule. Die Eule jagt z.B. Mäuse.")
    assert found == [GERMAN[0], "Die Eule jagt z.B. Mäuse ."]


def test_what_is_learned_serves_new_text(german):
    assert cut(german, TEXT) == SENTENCES
    assert IncrementalParser(german).metrics(TEXT, entropy=False).sentence.nunique() == 5
    assert cut(german, "Sie kam um 500 v. Chr.") == ["Sie kam um 500 v. Chr ."]
    assert cut(german, "Nach Art. 7 geht's. Wald-\nund Feldmäuse") == [
        "Nach Art . 7 geht 's .",
        "Wald- und Feldmäuse",
    ]


def test_a_grammar_keeps_its_conventions_through_changes(german, tmp_path):
    german.save(tmp_path / "de.pcfgrs")
    for changed in (
        Grammar.load(tmp_path / "de.pcfgrs"),
        Grammar.load(ROOT / "tests/saved/grammar-3-writing.pcfgrs"),
        pickle.loads(pickle.dumps(german)),
        german.normalize(),
        german.conditioned(),
        german.to_cnf(),
        german.with_start("S"),
        inside_outside(german, ["Am 3. Mai kam die Eule."], 1).grammar,
    ):
        assert changed.tokenize("Am 4. Juni kam 1990.") == ["Am", "4.", "Juni", "kam", "1990", "."]
    with pytest.warns(PcfgrsWarning, match="how its language is cut"):
        german.save(tmp_path / "de.pcfg")


def test_english_small_and_older_grammars_keep_english_s_rules():
    grammars = [
        Grammar.from_treebank(bank_of(["The owl came 3. in the race .", *GERMAN[:1]])),
        Grammar.from_treebank(bank_of(["Owls hoot ."] * 300)),
        Grammar.from_string("S -> 'Am' '3.' 'Mai' '.'"),
        Grammar.load(ROOT / "tests/saved/grammar-2.pcfgrs"),
    ]
    assert all(writing_of(grammar._core) is english() for grammar in grammars)
    assert cut(grammars[1], "It was 3. Owls hoot.") == ["It was 3 .", "Owls hoot ."]


def test_a_french_treebank_has_its_own_clitics_and_no_ordinals():
    words = [f"Le mot{number} dort ." for number in range(200)]
    french = Grammar.from_treebank(
        bank_of([*words, "M. Roy a -t-il vu l' eau du vol ?", "Dort -il"])
    )
    assert cut(french, "Va-t-il voir l'ami de M. Roy? Il en a 3. Luc aime ce vol. Luc dort.") == [
        "Va -t-il voir l' ami de M. Roy ?",
        "Il en a 3 .",
        "Luc aime ce vol .",
        "Luc dort .",
    ]


def test_the_tokens_of_a_fused_word_need_not_spell_it():
    grammar = Grammar.from_treebank(bank_of(["à le lac ."]))
    tokenizer = Tokenizer(grammar._core, replace(english(), fused={"au": ["à", "le"]}))
    assert tokenizer.split(["(Au", "au’", "lac."]) == [
        ["(", "À", "le"],
        ["à", "le", "’"],
        ["lac", "."],
    ]


def test_text_says_that_it_loses_the_parts_of_crossing_nodes(cli, tmp_path):
    Treebank(["(S (VP (N 0=a) (V 2=c)) (M 1=b))"]).write(tmp_path / "x.dbr")
    assert "parts of crossing nodes" in cli("induce", "--mle", "x.dbr", "-o", "x.pcfg").stderr
