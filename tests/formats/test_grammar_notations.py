"""The notations of courses and tools are never misread in silence, and keep their start symbols."""

import math
from fractions import Fraction

import pytest

from pcfgrs import Grammar, GrammarError, Parser, PcfgrsWarning
from pcfgrs.grammar.rules import Word

RULES = [("S", "NP VP", 10), ("NP", "owls", 9), ("NP", "bats", 1), ("VP", "hoot", 10)]
OWLS = Grammar.from_string("S -> NP VP\nNP -> owls [0.9] | bats [0.1]\nVP -> hoot")
NESTED = "CP -> C S\nS -> N VP\nVP -> V [0.8] | V CP [0.2]\nC -> that\nN -> owls\nV -> hoot"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(layout, first=""):
    lines = (
        layout.format(lhs=lhs, rhs=rhs, p=n / 10, n=n, q=rhs if lhs == "S" else f"'{rhs}'")
        for lhs, rhs, n in RULES
    )
    return first + "\n".join(lines)


def words(text):
    return set(Grammar.from_string(text).words)


@pytest.mark.parametrize("mark", ["#", ";", ":", ",", "@", "=", "%", "//", "|", "|||", "\t"])
@pytest.mark.parametrize("rhs", ["{rhs}", "{q}"])
def test_a_weight_after_any_mark(mark, rhs):
    assert Grammar.from_string(written(f"{{lhs}} -> {rhs} {mark} {{p}}")) == OWLS


@pytest.mark.parametrize(
    "layout",
    [
        "{lhs} -> {rhs};{p}",
        "{lhs} -> {rhs}, {p}",
        "{lhs} -> {q} #{p}",
        "{lhs} -> {rhs} ; {p} # as counted",
        "{lhs} -> {rhs} [{p}] # {n}",
        "{lhs} -> {rhs} ; {n}/10",
        "{p} : {lhs} -> {rhs}",
        "{p} -0.1 {lhs} --> {rhs}",
        "{p}\t{lhs}\t{rhs}",
        "{p} {lhs} {q}  # a comment",
        "{n}\t{lhs}\t{rhs}\t# counts",
        "{lhs}\t{rhs}\t{p}",
        "{lhs} {q} {p}",
        "{lhs} {rhs} : {p}",
    ],
)
@pytest.mark.parametrize("first", ["", "S\n", "# The start\nS ; 1.0\n\n", "S 1.0\n"])
def test_layouts_and_start_lines(layout, first):
    assert Grammar.from_string(written(layout, first)) == OWLS


@pytest.mark.parametrize(
    "layout",
    ["{lhs} -> {rhs} # {n}", "{lhs} -> {rhs} ; {n}", "{lhs} -> {rhs} {n}", "{lhs}\t{rhs}\t{n}"],
)
def test_counts_are_read_on_request_and_otherwise_refused(layout):
    assert Grammar.from_string(written(layout), normalize=True) == OWLS
    with pytest.raises(GrammarError, match=r"line 1: .*normalize=True"):
        Grammar.from_string(written(layout))


def test_numbered_rules_have_no_weights():
    assert Grammar.from_string("S -> a # 1\nS -> b # 2").rules[1].prob == 0.5


@pytest.mark.parametrize(
    "comments", [("(1)", "(2)"), ("0", "1"), ("1.", "2."), ("about 80% of cases", "version 1.0")]
)
def test_other_comments_are_no_weights(comments):
    assert Grammar.from_string("S -> a # {}\nS -> b # {}".format(*comments)).rules[1].prob == 0.5


def test_digits_and_names_can_be_words():
    assert words("S -> 0 A | 1 B\nA -> 0 S | 1\nB -> S 1 | A 0 | S 0") == {"0", "1"}
    assert words("1 ROOT Proper\n1 Proper Arthur\n1 Proper Zoot") == {"Arthur", "Zoot"}


def test_collins_counts():
    text = "9 UNARYRULE NP owls\n1 UNARYRULE NP bats\n10 NONTERMINAL NP\n3 UNARYRULE VP hoot\n"
    assert Grammar.from_string(text + "3 BINARYRULE S NP VP") == OWLS
    assert words("1 BINARYRULE S . .\n2 UNARYRULE . .\n1 UNARYRULE . #") == {".", "#"}


def test_pseudo_counts_are_passed_over(tmp_path):
    text = "S->[NP VP] : 1\n1 NP->[_owls] : 0.9\nNP->[_bats] : 1e-1\n1e-2 VP->[_hoot] : 1.0"
    assert Grammar.from_string(text) == Grammar.from_string(f"2 {text}") == OWLS
    (tmp_path / "g.lt").write_text(written("{n} -0.1 {lhs} --> {rhs}"))
    assert Grammar.load("g.lt") == OWLS


@pytest.mark.parametrize(
    "layout", ["{} -> {} ; {}", "{} -> {} # {}", "{2}\t{0}\t{1}", "{}\t{}\t{}"]
)
def test_a_table_holds_a_treebanks_punctuation(layout):
    leaves = ["'d", "'", ";", ",", "''", "``", "|", "[", "12:30", "0.5", "#"]
    rules = [("S", "X , 0", 1.0), (",", ",", 1.0), ("0", "0", 1.0)]
    rules += [("X", leaf, 0.0625) for leaf in leaves if leaf != ","]
    assert words("\n".join(layout.format(*rule) for rule in rules)) == {*leaves, "0"}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("S -> a # ; 0.5\nS -> b ; 0.5", {"a", "#", "b"}),
        ("S -> '#' a ||| 0.5\nS -> 'b' ||| 0.5\na -> 'c' ||| 1", {"#", "b", "c"}),
        ("S -> : (0.5) | = (0.5)", {":", "="}),
        ("S -> A 1.0\nA -> a 0.5 | a : 0.5", {"a", ":"}),
    ],
)
def test_a_mark_may_also_be_a_word(text, found):
    assert words(text) == found


def test_several_start_lines_are_a_choice():
    grammar = Grammar.from_string(written("{lhs} -> {rhs} ; {p}", "S ; 0.75\nNP ; 0.25\n"))
    best = Parser(grammar).parse("bats")
    assert (str(best.tree), best.prob) == ("(NP bats)", pytest.approx(0.025))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (written("{lhs} -> {rhs} p={p}"), "looks like a weight"),
        (written("{lhs} -> {rhs} # p = {p}"), "looks like a weight"),
        (written("{lhs} -> {rhs} -{p}"), "logarithms"),
        (written("{lhs}, {rhs}, {p}"), "looks like a weight"),
        (written("{lhs},{rhs},{p}"), "expected a rule"),
        (written("{lhs} {rhs}"), "expected a rule"),
        (written("{p} {lhs} {rhs}") + "\nVP -> fly", "as on the other lines"),
        (written("{lhs} -> {rhs} ; {p}") + "\nN -> fly 1.0", "looks like a weight"),
        (written("{lhs} -> {rhs} [{p}]", "Owls\n"), "Owls has no rules"),
        ("S -> N [1.0]\nN -> a 0.9 | b 0.1", "looks like a weight"),
        ("S -> N 'a'\nN -> 'b' | 0.5", "looks like a weight"),
        ("S -> a 0.5\nS -> b", "looks like a weight"),
    ],
)
def test_a_weight_that_would_be_missed_is_refused_with_its_line(text, cause):
    with pytest.raises(GrammarError, match=rf"line \d: .*{cause}"):
        Grammar.from_string(text)


@pytest.mark.parametrize("comment", ["(* a comment *)", "/* rule 1 */", "(*0.5*)"])
@pytest.mark.parametrize(
    "text", ["{}\nS -> a", "S -> a\n{}", "S -> a {}", "S -> 'a' [1.0] {}", "S -> A {0}\nA -> a {0}"]
)
def test_another_languages_comment_gets_a_message_about_comments(comment, text):
    with pytest.raises(GrammarError, match=r"line \d: .*comment.* #"):
        Grammar.from_string(text.format(comment))


SLIPS = [
    (written("{lhs} -> {rhs} ! {p}"), "begins or ends with !"),
    (written("{lhs} -> {rhs} p: {p}"), "begins or ends with p"),
    (written("{lhs} -> {rhs} ;"), "begins or ends with ;"),
    (written("{lhs} : {rhs} {p}"), "begins or ends with :"),
    (written("{lhs} $\\to$ {rhs} {p}"), "begins or ends with"),
    (written("{lhs} -> {rhs} {n} {p}"), "begins or ends with a number"),
    (written("{n} {lhs} {rhs} {p}"), "begins or ends with a number"),
    (written("{lhs} -> {n} {rhs}"), "begins or ends with a number"),
    (written("q({lhs} -> {rhs}) {p}"), "each bracket"),
    (written("({lhs} {rhs}) {p}"), "each bracket"),
    (written("{lhs} -> {rhs};"), r"VP; \(line 1\): read as a plain name"),
    ("S -> N hoot\nN -> owls 9\nN -> bats 1", "not read as counts"),
    ("S -> N V*\nN -> a\nV -> b", r"V\* \(line 1\)"),
    ("S -> N (PP)\nN -> a\nPP -> b", r"\(PP\) \(line 1\)"),
    ("<s> ::= <n><v>\n<n> ::= owls\n<v> ::= hoot", "blanks between its symbols"),
    ("S -> N hoot\nN -> 'owls' | bats", "no rules and no quotes"),
    ("1 S N\n1 N owls | bats", r"\| \(line 2\)"),
    ("1.0 S -> N // top\n1.0 N -> owls", r"// \(line 1\)"),
]


@pytest.mark.parametrize(("text", "cause"), SLIPS)
def test_a_slip_that_only_costs_parses_is_a_warning_unless_the_format_is_named(text, cause):
    with pytest.warns(PcfgrsWarning, match=cause):
        grammar = Grammar.from_string(text)
    assert Grammar.from_string(text, format="text") == grammar


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("E -> E + 1 | E - 1 | x", "x + 1 - 1"),
        ("E -> x | E + 1 | E - 1", "x + 1"),
        ("E -> E + 1\nE -> E - 1\nE -> x", "x - 1"),
        ("S -> E\nE -> 2 * E | E ^ 2 | y", "2 * y ^ 2"),
        ("S -> x = 1 | y", "x = 1"),
        ("N -> 0.25 | 0.5", "0.5"),
        ("S -> owls | 1", "1"),
    ],
)
def test_numbers_among_the_words_are_read_without_a_warning(text, sentence):
    assert Parser(Grammar.from_string(text)).count(sentence.split()) >= 1


@pytest.mark.parametrize(
    ("text", "rhs"),
    [
        ("S -> room 1 | room 2", "room 1"),
        ("S -> up 50% | down", "up 50%"),
        ("E -> x * 0.5 | x", "x * 0.5"),
        ("C -> (* text *)", "(* text *)"),
        ("S -> a # p = 0.5\nS -> b", "a"),
        ("7 S NP VP\n3 S VP", "NP VP"),
    ],
)
def test_the_named_format_doubts_nothing(text, rhs):
    with pytest.raises(GrammarError):
        Grammar.from_string(text)
    assert Grammar.from_string(text, format="text").rules[0].rhs == tuple(map(Word, rhs.split()))


@pytest.mark.parametrize("layout", ["{lhs} -> {rhs} {p}", "{lhs} -> {q} ; {p}", "{n} {lhs} {rhs}"])
def test_the_named_format_has_every_documented_notation(layout):
    assert Grammar.from_string(written(layout), format="text") == OWLS


def test_rules_without_their_lexicon_are_told_from_eisners():
    for text in ["7 S NP VP\n3 NP DT NN\n1 VP VBZ", "S\tNP\tVP\t01\t7\nNP\tNN\t0\t3"]:
        with pytest.raises(GrammarError, match="lexicon="):
            Grammar.from_string(text, normalize=True)
    assert Grammar.from_string("1 NP Papa\n1 NP it\n1 ROOT NP slept").start == "ROOT"


@pytest.mark.filterwarnings("ignore:.*cannot hold every symbol")
@pytest.mark.parametrize("start", ["CP", "S", "VP", "ROOT", "TOP"])
@pytest.mark.parametrize("format", ["pcfgrs", "text", "nltk", "johnson", "bitpar", "discodop"])
def test_every_round_trip_keeps_the_start(start, format):
    grammar = Grammar.from_string(f"{NESTED}\nROOT -> S\nTOP -> ROOT", start)
    paths = ["g.rules", "g.lex"] if format in ("bitpar", "discodop") else ["g.lt"]
    paths = ["g.pcfg"] if format in ("text", "nltk") else paths
    grammar.save(*paths, format=format)
    assert Grammar.load(*paths).start == Grammar.load(*paths, format=format).start == start


def test_each_format_has_its_own_start(tmp_path):
    Grammar.from_string(NESTED, "CP").save("g.rules", "g.lex")
    assert Parser(Grammar.load("g.rules", "g.lex")).parse("that owls hoot").prob == pytest.approx(
        0.8
    )
    (tmp_path / "g.cfg").write_text("N -> 'owls'\nS -> N")
    assert Grammar.load("g.cfg", format="nltk").start == "N"
    (tmp_path / "g.rules").write_text("1\tNP\tN\n1\tROOT\tNP")
    assert Grammar.load("g.rules", "g.lex").start == "ROOT"
    with pytest.warns(PcfgrsWarning, match="first parent, NP"):
        assert Grammar.load("g.rules", "g.lex", format="bitpar").start == "NP"
    with pytest.raises(GrammarError, match="cannot start at N"):
        Grammar.from_string(NESTED, "N").save("g.rules", "g.lex")


@pytest.mark.parametrize(
    "make",
    [
        lambda: Grammar.from_string("S -> a [1e-400] | b [1]"),
        lambda: Grammar.from_string("S -> a [3e-324] | b [1]"),
        lambda: Grammar.from_string("S -> a [1e-200/1e200] | b [1]"),
        lambda: Grammar.from_string("S -> a [0x1p-2000] | b [1]"),
        lambda: Grammar.from_string("S -> a [1e-200] | b [1e200]", normalize=True),
        lambda: Grammar([("S", [Word("a")], Fraction(1, 10**400))]),
    ],
)
def test_a_weight_that_no_double_holds_is_refused(make):
    with pytest.raises(GrammarError, match="too small"):
        make()


def test_the_least_doubles_read_back():
    grammar = Grammar([("S", [Word("a")], math.ulp(0)), ("S", [Word("b")], 1.234e-320)])
    assert Grammar.from_string(str(grammar)) == grammar
