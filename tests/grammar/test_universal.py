"""Grammars from dependency treebanks: training, reading their language, and parsing to CoNLL-U."""

import math
import pickle
import random
import re
import subprocess
import sys
from itertools import product

import pytest
from hypothesis import given

from conftest import ROOT
from oracles.dependency_samples import SAMPLE, heads, rows
from pcfgrs import (
    Grammar,
    IncrementalParser,
    InputError,
    Parser,
    Treebank,
    evaluate,
    parse_conllu,
)
from pcfgrs.conllu import Unparsed, read_unparsed

NUMBERS = ("Sing", "Plur")


def clause(noun, subject, other, has_auxiliary):
    """Such as *Les chats du roi ont dormi.* The subject's number is not that of the other noun."""
    one, two = f"Number={NUMBERS[subject]}", f"Number={NUMBERS[other]}"
    root = 6 + has_auxiliary
    verb = [f"6 {('dort', 'dorment')[subject]} _ VERB _ {one}|VerbForm=Fin 0 root _ SpaceAfter=No"]
    if has_auxiliary:
        verb = [
            f"6 {('a', 'ont')[subject]} _ AUX _ {one}|VerbForm=Fin 7 aux _ _",
            "7 dormi _ VERB _ VerbForm=Part 0 root _ SpaceAfter=No",
        ]
    return rows(
        f"1 {('Le', 'Les')[subject]} _ DET _ {one} 2 det _ _",
        f"2 {noun}{'s' * subject} _ NOUN _ {one}|Mood={noun[0]} {root} nsubj _ _",
        f"3-4 {('du', 'des')[other]}" + " _" * 8,
        "3 de _ ADP _ _ 5 case _ _",
        f"4 {('le', 'les')[other]} _ DET _ {two} 5 det _ _",
        f"5 roi{'s' * other} _ NOUN _ {two} 2 nmod _ _",
        *verb,
        f"{root + 1} . _ PUNCT _ _ {root} punct _ _",
    )


WITH_ARTICLE = rows(
    "1 Mange _ VERB _ _ 0 root _ _",
    "2 des _ DET _ Number=Plur 3 det _ _",
    "3 rats _ NOUN _ Number=Plur 1 obj _ _",
)
ELIDED = rows(
    "1 Dort _ VERB _ _ 0 root _ _",
    "2 jusqu' _ ADP _ _ 4 case _ SpaceAfter=No",
    "3 à _ ADP _ _ 4 case _ _",
    "4 demain _ ADV _ _ 1 obl _ _",
)
CLAUSES = product(["chat", "chien", "lion", "loup"], (0, 1), (0, 1), (0, 1))
FRENCH = "".join(clause(*one) for one in CLAUSES) * 2 + SAMPLE + WITH_ARTICLE + ELIDED


@pytest.fixture(scope="module")
def french():
    return Grammar.from_treebank(Treebank.from_string(FRENCH), cycles=0)


@pytest.mark.parametrize(
    ("start", "right", "wrong"),
    [
        ("Le chat des rois", "dort", "dorment"),
        ("Les lions du roi", "dorment", "dort"),
        ("Le loup des rois", "a", "ont"),
        ("Les chiens du roi", "ont", "a"),
    ],
)
def test_a_verb_or_its_auxiliary_agrees_across_a_phrase(french, start, right, wrong):
    reader = IncrementalParser(french)
    good, bad = (reader.metrics(f"{start} {verb}", entropy=False) for verb in (right, wrong))
    assert list(good.word) == [*start.split(), right]
    assert bad.surprisal.iloc[-1] > good.surprisal.iloc[-1] + 3


def test_only_features_that_agree_are_marked(french):
    assert any("Number=Plur" in symbol for symbol in french.nonterminals)
    assert not any("Mood" in symbol for symbol in french.nonterminals)
    choose = random.Random(0).choice
    shuffled = "".join(
        part + choose(NUMBERS)[:3] for part in FRENCH.replace("Sing", "Plur").split("Plur")
    )
    grammar = Grammar.from_treebank(Treebank.from_string(shuffled[:-3]), cycles=0)
    assert not any("Number" in symbol for symbol in grammar.nonterminals)


def test_a_preposition_governs_its_case():
    phrases = [
        rows(f"1 {word} _ ADP _ _ 2 case _ _", f"2 {pronoun} _ PRON _ Case={case} 0 root _ _")
        for word, pronoun, case in [("mit", "ihm", "Dat"), ("für", "ihn", "Acc")]
    ]
    parser = Parser(Grammar.from_treebank(Treebank.from_string("".join(phrases) * 5), cycles=0))
    assert parser.logprob("mit ihm") > parser.logprob("mit ihn") + 2


def test_fused_words_are_cut_unless_the_word_before_says_otherwise(french, tmp_path):
    french.save(tmp_path / "fr.pcfgrs")
    saved = Grammar.load(ROOT / "tests/saved/grammar-3-universal.pcfgrs")
    for grammar in french, Grammar.load(tmp_path / "fr.pcfgrs"), saved:
        assert " ".join(grammar.tokenize("Du chat des rois.")) == "De le chat de les rois ."
        assert " ".join(grammar.tokenize("Mange des rats jusqu'au roi")) == (
            "Mange des rats jusqu' à le roi"
        )
        assert grammar.tokenize("Le chat de le roi .") == ["Le", "chat", "de", "le", "roi", "."]


def test_an_unknown_word_takes_the_part_of_speech_of_its_stem():
    stems = ["".join(letters) for letters in product("bdgk", "aeo", "lmr")]
    tags = {stem: ("NOUN", "VERB")[at % 2] for at, stem in enumerate(stems)}
    trees = [f"(root ({tags[stem]} {stem}{end}))" for stem in stems for end in ("ler", "dim")]
    parser = Parser(pickle.loads(pickle.dumps(Grammar.from_treebank(trees, cycles=0))))
    assert {stem: parser.parse(f"{stem}imler").tree.pos()[0][1] for stem in stems} == tags


def crosses(arcs):
    spans = [sorted(arc) for arc in enumerate(arcs, 1)]
    return any(a < c < b < d for (a, b), (c, d) in product(spans, spans))


@given(heads())
def test_crossing_arcs_are_lifted_and_others_are_kept(arcs):
    # With a tag and a relation for each word, the grammar has just one tree for the sentence.
    lines = (f"{n} w{n} _ T{n} _ _ {head} r{n} _ _" for n, head in enumerate(arcs, 1))
    bank = Treebank.from_string(rows(*lines))
    grammar = Grammar.from_treebank(bank, cycles=0)
    found = Parser(grammar).parse(bank[0].pos())
    lifted = [word.head for word in found.tree.dependencies()]
    assert not crosses(lifted) and (lifted == arcs) != crosses(arcs)
    for old, new in zip(arcs, lifted, strict=True):
        while old != new:
            assert old, "a word may move only to an ancestor"
            old = arcs[old - 1]


@pytest.mark.parametrize("options", [{"cycles": 0}, {"cycles": 1, "ensemble": 2}])
def test_every_tree_is_a_dependency_tree(options):
    grammar = Grammar.from_treebank(Treebank.from_string(FRENCH), **options)
    parser, trees = Parser(grammar), grammar.sample(20)
    for text in ". . de le", "dort", "Le Le zzz . roi ont", "Le chat du roi dort.":
        parses = parser.kbest(text, 3)
        assert parses[0].logprob == pytest.approx(grammar.logprob(parses[0].tree))
        assert parses[0].logprob > -math.inf
        trees += [parser.consensus(text, threshold=0.9), *(parse.tree for parse in parses)]
    assert Treebank(trees).has_dependency_trees


def test_other_trees_are_refused():
    with pytest.raises(InputError, match="need dependency trees"):
        Grammar.from_treebank(["(S (N owls) (V hoot))"], features="universal")


def test_parsing_keeps_the_tokens_and_nothing_of_an_old_analysis(french, tmp_path):
    (tmp_path / "in.conllu").write_text(SAMPLE, encoding="utf-8")
    parse_conllu(Parser(french), tmp_path / "in.conllu").write(tmp_path / "out.conllu")
    text = (tmp_path / "out.conllu").read_text(encoding="utf-8")
    assert text.startswith("# newdoc\n# sent_id = a\n") and "3-4\tau" in text
    assert "SpaceAfter=No" in text and "aller" not in text and "3.1" not in text
    assert evaluate(SAMPLE, text).attachments[0].aligned == 6


@pytest.mark.parametrize(
    ("text", "tokens", "kept"),
    [
        ("Dort jusqu’au roi.", None, "Dort jusqu’au roi."),
        ("Dort \u200b _au_ roi.", None, "Dort au roi."),
        ("Va au Viêt Nam.", ["Va", "à", "le", "Viêt Nam", "."], "Va au Viêt Nam."),
    ],
)
def test_a_parse_of_text_says_how_it_was_written(french, text, tokens, kept):
    lines = Unparsed.from_text(Parser(french), text, tokens).to_conllu(None)
    assert f"# text = {kept}\n" in lines and re.search(r"\n\d-\d\tau\t", lines)


def test_ids_and_words_are_recognized_without_a_name(french, cli, tmp_path):
    french.save(tmp_path / "fr.pcfgrs")
    parse = ("parse", "-g", "fr.pcfgrs")
    cli(*parse, "-o", "out.conll", stdin="# a remark\n1\tLe\n2\tchat\n3\tdort\n\n1\tDort\n")
    found = Treebank.read(tmp_path / "out.conll")
    assert [tree.leaves() for tree in found] == [["Le", "chat", "dort"], ["Dort"]]
    assert cli(*parse, stdin="1\tLe chat\n2\tLe roi\n").stdout.count("(root") == 2


def test_batches_of_lines_may_end_anywhere():
    lines = ("# a title\n\n" + SAMPLE).split("\n")
    (whole,) = read_unparsed([lines])
    for size in 1, 2, 5:
        batches = (lines[at : at + size] for at in range(0, len(lines), size))
        assert [one for batch in read_unparsed(batches) for one in batch] == whole
    with pytest.raises(InputError, match="in, line 17: expected word number 1"):
        list(read_unparsed(([line.replace("1\tRien", "2\tRien")] for line in lines), "in"))


def test_a_sentence_without_a_parse_is_still_a_tree():
    assert str(Unparsed(["a", "b"]).with_parse(None)) == "(root (X a) (dep (X b)))"


def test_a_real_treebank_parses_text_into_valid_conllu(data, tmp_path):
    udeval = pytest.importorskip("udtools.udeval")
    train, dev = (
        Treebank.read(data / f"ud/fr_sequoia-ud-{it}.conllu.gz") for it in ("train", "dev")
    )
    parser = Parser(Grammar.from_treebank(train, cycles=2))
    dev[:100].write(gold := tmp_path / "gold.conllu")
    texts = re.findall(r"(?m)^# text = (.*)", gold.read_text(encoding="utf-8"))
    with open(found := tmp_path / "found.conllu", "w", encoding="utf-8", newline="") as out:
        for number, text in enumerate(texts, 1):
            sentence = Unparsed.from_text(parser, text)
            out.write(sentence.to_conllu(parser.parse(sentence.tokens), number))
    validate = [sys.executable, "-m", "udtools.cli", "--lang", "fr", "--level", "2", found]
    assert "PASSED" in subprocess.run(validate, capture_output=True, text=True).stderr
    official = udeval.evaluate(*map(udeval.load_conllu_file, map(str, (gold, found))))
    assert official["Words"].f1 > 0.97
    assert evaluate(gold, found).las == pytest.approx(100 * official["LAS"].f1)
    assert official["LAS"].f1 > 0.75


def test_the_commands_from_training_to_scores(cli, tmp_path):
    (tmp_path / "train.conllu").write_text(FRENCH, encoding="utf-8")
    (tmp_path / "gold.conllu").write_text(clause("lion", 1, 0, 1), encoding="utf-8")
    cli("induce", "train.conllu", "-o", "fr.pcfgrs")
    cli("parse", "-g", "fr.pcfgrs", "-i", "gold.conllu", "-o", "out.conllu")
    assert cli("eval", "gold.conllu", "out.conllu").stdout.split()[-3:] == ["LAS", "=", "100.00"]
    expected = (tmp_path / "out.conllu").read_text(encoding="utf-8")
    text = "Les lions du roi ont dormi."
    assert f"# text = {text}\n" in expected
    assert cli("parse", "-g", "fr.pcfgrs", "--format", "conllu", text).stdout == expected
    prose = cli(
        "parse", "-g", "fr.pcfgrs", "--running-text", "--format", "conllu", stdin=f"{text} " * 2
    )
    assert prose.stdout == expected + expected.replace("sent_id = 1", "sent_id = 2")
    (tmp_path / "a.pcfg").write_text("S -> 'a'")
    refused = cli("parse", "-g", "a.pcfg", "a", "-o", "a.conllu", status=1)
    assert "a grammar from a dependency treebank" in refused.stderr
