"""Saved grammars, and the formats of other tools."""

import math
import pickle
import random
import zlib

import nltk
import pytest

from conftest import ROOT
from pcfgrs import Grammar, GrammarError, InputError, Parser, PcfgrsWarning, Treebank
from pcfgrs.grammar.rules import Word

TOY = Grammar.from_string("""
    N -> 'owls' [1/3] | "o'clock" [2/3]
    S -> N V [0.99997] | N N V [3e-5]
    V -> 'hoot' [0.5] | 'owls' [0.5]
""")
WITH_HELPERS = "S -> a S b [0.25] | [0.75]"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def craft(data):
    return Grammar.load(data / "craft/h1v1.rules", data / "craft/h1v1.lex")


def write(name, text):
    with open(name, "w", encoding="utf-8", newline="") as file:
        file.write(text)
    return name


def weights(grammar):
    return {(rule.lhs, rule.rhs): rule.prob for rule in grammar.rules}


@pytest.mark.parametrize(
    "paths",
    [
        ["g.pcfgrs"],
        ["g.pcfgrs.gz"],
        ["g"],
        ["g.pcfg"],
        ["g.CFG.gz"],
        ["g.lt"],
        ["g.rules", "g.lex"],
    ],
)
def test_each_format_reads_back(paths):
    TOY.save(*paths)
    assert Grammar.load(*paths) == TOY


def test_saved_files_and_pickles_keep_roles():
    grammar = Grammar.from_string(WITH_HELPERS).to_cnf()
    grammar.save("g.pcfgrs")
    assert grammar.hidden["S^<START>"] == "S"
    assert Grammar.load("g.pcfgrs") == pickle.loads(pickle.dumps(grammar)) == grammar


def test_text_gets_its_roles_back_only_on_request():
    grammar = Grammar.from_string(WITH_HELPERS).to_cnf()
    grammar.save("g.pcfg")
    assert Grammar.load("g.pcfg").hidden == {}
    assert Grammar.load("g.pcfg", decode=True) == grammar


def test_format_version_1_opens():
    grammar = Grammar.load(ROOT / "tests/saved/grammar-1.pcfgrs")
    assert grammar.start == "S^<START>"
    assert grammar.prob("(S a (S a b) b)") == pytest.approx(0.25 * 0.25 * 0.75)


def test_a_damaged_file_with_a_valid_checksum_is_an_error_or_a_grammar():
    body = Grammar.from_string(WITH_HELPERS).to_cnf()._core.to_bytes()[:-4]
    rng = random.Random(0)
    refused = 0
    for _ in range(1500):
        altered = bytearray(body)
        altered[rng.randrange(8, len(body))] = rng.choice([0, 1, 2, 9, 127, 255])
        try:
            grammar = Grammar._from_bytes(
                bytes(altered) + zlib.crc32(altered).to_bytes(4, "little")
            )
        except InputError:
            refused += 1
        else:
            assert grammar.start in grammar.report().totals
            assert all(0 <= rule.prob < math.inf for rule in grammar.rules)
    assert refused > 300


def test_a_treebank_grammar_reads_back_bit_for_bit(craft):
    craft.save("g.pcfg")
    assert craft.start == "ROOT"
    assert Grammar.load("g.pcfg") == craft


def test_a_treebank_grammar_in_discodops_format(craft):
    craft.save("g.rules", "g.lex", format="discodop")
    assert weights(Grammar.load("g.rules", "g.lex")) == pytest.approx(weights(craft), rel=1e-14)


def test_bitpar_counts_are_normalized_across_both_files():
    rules = write("g.rules", "\ufeff3 NP\tNP  N\r\n\r\n7.0 S NP\r\n")
    lexicon = write("g.lex", "barn owl\tNP 1\tN 0x1p1\r\n#\tN 6\t\n")
    grammar = Grammar.load(rules, lexicon)
    assert grammar.start == "NP"
    assert weights(grammar) == {
        ("NP", ("NP", "N")): 0.75,
        ("S", ("NP",)): 1,
        ("NP", ("barn owl",)): 0.25,
        ("N", ("barn owl",)): 0.25,
        ("N", ("#",)): 0.75,
    }


def test_discodop_rules_with_yield_functions():
    lexicon = write("g.lex", "owls\tN 1")
    grammar = Grammar.load(write("g.rules", "S\tN\tN\t01\t3/4\nS\tN\t0\t1/4"), lexicon)
    assert [rule.prob for rule in grammar.rules] == [0.75, 0.25, 1]
    with pytest.raises(GrammarError, match=r"g.rules, line 1: .*0,1 .*context-free"):
        Grammar.load(write("g.rules", "S\tN\tN\t0,1\t3"), lexicon)


@pytest.mark.parametrize(
    ("rules", "lexicon", "message"),
    [
        ("1 S N\nS N", "a\tN 1", "g.rules, line 2: expected a count"),
        ("1 S N", "a\tN 1\nb\tN", "g.lex, line 2: expected a word"),
        ("1 S N", "a\tN many", "g.lex, line 1: 'many' is not a weight"),
        ("1 S N", "", "g.lex: the lexicon has no words"),
        ("", "a\tN 1\tV 1", "g.rules: there are no rules"),
        ("1 S N", None, "g.rules: .*lexicon="),
        ("", None, "g.rules: the grammar has no rules"),
    ],
)
def test_faults_name_the_file(rules, lexicon, message):
    with pytest.raises(GrammarError, match=message):
        Grammar.load(write("g.rules", rules), None if lexicon is None else write("g.lex", lexicon))


def test_another_encoding_is_suggested_and_read(tmp_path):
    (tmp_path / "g.cfg").write_bytes("S -> 'búho'".encode("latin-1"))
    with pytest.raises(InputError, match="encoding="):
        Grammar.load("g.cfg")
    assert Grammar.load("g.cfg", encoding="latin-1").words == ("búho",)


def test_johnsons_weights_are_counts_and_nothing_is_quoted():
    grammar = Grammar.load(write("g.lt", "# a run\n3 0.1 X --> S S\nX --> S\nS --> 'a|"))
    assert grammar.start == "X"
    assert weights(grammar) == {("X", ("S", "S")): 0.75, ("X", ("S",)): 0.25, ("S", ("'a|",)): 1}


def test_symbols_that_another_tool_cannot_spell_are_renamed_aloud(tmp_path):
    grammar = Grammar.from_string("S -> , -LRB-\n, -> ','\n-LRB- -> '('")
    with pytest.warns(PcfgrsWarning, match=", as ,_"):
        grammar.save("g.lt")
    assert (tmp_path / "g.lt").read_text().endswith("1.0\t,_ --> ,\n1.0\t0 -LRB- --> (\n")
    with pytest.warns(PcfgrsWarning, match=", as _x2C_"):
        grammar.save("g.pcfg", format="nltk")
    theirs = nltk.PCFG.fromstring((tmp_path / "g.pcfg").read_text())
    assert next(nltk.ViterbiParser(theirs).parse([",", "("])).prob() == 1


@pytest.mark.parametrize(
    ("text", "paths", "format", "message"),
    [
        ("S -> a b", ["g.rules", "g.lex"], None, "to_cnf"),
        ("S -> S S S | a", ["g.rules", "g.lex"], "discodop", "to_cnf"),
        ("S -> a [0.5]", ["g.lt"], None, "normalize"),
        ("S -> 'a' | B", ["g.lt"], None, "B has no rules"),
        ("S -> 'a b'", ["g.lt"], None, "cannot hold 'a b'"),
        ("""S -> word"a'b\\"c" """, ["g.pcfg"], "nltk", "cannot hold the word"),
        ("S -> a", ["g.rules"], None, "second file"),
        ("S -> a", ["g.rules", "./g.rules"], None, "a file each"),
        ("S -> a", ["g"], "yaml", "format must be"),
    ],
)
def test_a_format_that_cannot_hold_the_grammar_writes_nothing(
    tmp_path, text, paths, format, message
):
    with pytest.raises(InputError, match=message):
        Grammar.from_string(text).save(*paths, format=format)
    assert not list(tmp_path.iterdir())


def test_nltk_reads_our_text_and_objects_go_both_ways():
    assert Grammar.from_nltk(nltk.PCFG.fromstring(str(TOY))) == TOY
    assert Grammar.from_nltk(TOY.to_nltk()) == TOY
    plain = Grammar.from_nltk(nltk.CFG.fromstring("S -> 'S' | S S"))
    assert plain == Grammar([("S", [Word("S")], 0.5), ("S", ["S", "S"], 0.5)])


def test_a_typical_nltk_script_ported():
    texts = [
        "(S (NP (D the) (N owl)) (VP (V saw) (NP (NP (D a) (N bat)) (PP (P in) (NP (N May))))))",
        "(S (NP (N May)) (VP (VP (V saw) (NP (D the) (N bat))) (PP (P in) (NP (D a) (N barn)))))",
        "(S (NP (D a) (N bat)) (VP (V saw) (NP (D the) (N owl))))",
    ]
    sentence = ["the", "bat", "saw", "a", "owl", "in", "the", "barn"]

    productions = [rule for text in texts for rule in nltk.Tree.fromstring(text).productions()]
    theirs = nltk.induce_pcfg(nltk.Nonterminal("S"), productions)
    their_best = next(nltk.ViterbiParser(theirs).parse(sentence))
    their_trees = list(nltk.InsideChartParser(theirs).parse(sentence))

    ours = Grammar.mle(Treebank(texts))
    parser = Parser(ours)
    best = parser.parse(sentence)

    assert weights(ours) == pytest.approx(weights(Grammar.from_nltk(theirs)))
    assert best.tree.to_nltk() == nltk.Tree.convert(their_best)
    assert best.log2prob == pytest.approx(their_best.logprob())
    assert parser.count(sentence) == len(their_trees) == 2
    assert math.exp(parser.logprob(sentence)) == pytest.approx(sum(t.prob() for t in their_trees))
    assert [ours.prob(tree) for tree in their_trees] == pytest.approx(
        [tree.prob() for tree in their_trees]
    )


def test_the_grammar_command_reports_and_converts(cli, tmp_path):
    write("g.pcfg", "S -> 'a' 'b' [3] | B [1]\nC -> C 'c'")
    assert "g.pcfg, line 1" in cli("grammar", "g.pcfg", status=1).stderr
    report = cli("grammar", "-g", "g.pcfg", "--normalize").stdout
    assert "undefined\tB\nunproductive\tC\nunreachable\tC\n" in report
    conversions = ["--normalize", "--to", "conditioned", "--to", "cnf"]
    cli("grammar", "g.pcfg", *conversions, "-o", "g.rules", "--output-lexicon", "g.lex")
    assert (tmp_path / "g.rules").read_text() == "1.0\tS\tWORD|<a>\tWORD|<b>\n"
    trees = cli("sample", "-g", "g.rules", "--lexicon", "g.lex", "--decode", "--trees", "-n", 2)
    assert trees.stdout == "(S a b)\n" * 2
