"""Grammars as people type them, and text that reads back exactly."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcfgrs import Grammar, GrammarError, InputError, Parser, PcfgrsWarning
from pcfgrs.grammar.rules import Word

OWLS = Grammar(
    [
        ("S", ["N", Word("hoot")], 0.75),
        ("S", ["N"], 0.25),
        ("N", [Word("owls")], 1),
    ]
)


def read(text, **options):
    return Grammar.from_string(text.replace(" ; ", "\n"), **options)


def shown(text, **options):
    return [str(rule) for rule in read(text, **options).rules]


@pytest.mark.parametrize(
    "text",
    [
        "S -> N 'hoot' [0.75] | N [0.25] ; N -> 'owls' [1.0]",
        'S->N"hoot"[.75]|N[.25] ; N->"owls"[1]',
        "S → N hoot [0.75] ; S → N [0.25] ; N → owls",
        "0.75 S -> N hoot ; 0.25 S -> N ; 1 N -> owls",
        "3/4\tS --> N hoot ; 1/4 0.5 S --> N ; N --> owls",
        "[0.75] S -> N hoot ; [0.25] S -> N ; N -> owls",
        "S -> N hoot 0.75 | N 0.25 ; N -> owls 1",
        "S -> N hoot (0.75) | N (0.25) ; N -> owls (1.0)",
        "S -> N hoot : 0.75 ; S -> N : 0.25 ; N -> owls : 1.0",
        "S ::= N ‘hoot’ [ 7.5e-1 ] | N [25E-2] ; N ::= “owls”",
        "S -> [0.75] N 'hoot' | [0.25] N ; N -> 'owls'",
        "# birds ; S -> N 'hoot' [0.75] # mostly ;  | N [0.25]#rarely ; // ; N -> 'owls' # all",
        "S -> N 'hoot' [0.75] \\ ; | N [0.25] ; N -> 'owls' \\",
        "S -> N 'hoot' [0.75] | ; N [0.25] ; N -> 'owls'",
        "\ufeff\r\n  S -> N 'hoot' [0.75] | N [0.25]  \r\n\r\nN -> 'owls'\r",
        "N -> 'owls' ; S -> N 'hoot' [0.5] | N [0.25] | N 'hoot' [0.25]",
        "S->[N _hoot] : 0.75 ; S->[N] : 0.25 ; N->[_owls] : 1.0",
    ],
)
def test_every_spelling_gives_the_same_grammar(text):
    assert read(text) == OWLS


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("PRP$ -> my", "PRP$ -> 'my' [1.0]"),
        ("S -> S[+R] N[3] ; S[+R] -> a ; N[3] -> b", "S -> S[+R] N[3] [1.0]"),
        ("S -> ADVP|PRT '' # ; ADVP|PRT -> 'a' ; '' -> 'b' ; # -> '#'", "S -> ADVP|PRT '' # [1.0]"),
        ("A|<-LRB-> -> B|<C> 'a'", "A|<-LRB-> -> B|<C> 'a' [1.0]"),
        ("S -> don't 's", """S -> "don't" "'s" [1.0]"""),
        ("S -> O'Neil's N' ; N' -> a", """S -> "O'Neil's" N' [1.0]"""),
        (", -> ,", ", -> ',' [1.0]"),
        ("S -> 0 S 1 | 0 1", "S -> '0' S '1' [0.5]"),
        ("NUM -> 0.5 | 3.14", "NUM -> '0.5' [0.5]"),
        ("S -> version 2.0 | a", "S -> 'version' '2.0' [0.5]"),
        ("S -> [ S ] | ε", "S -> '[' S ']' [0.5]"),
        ("S -> ε | a", "S -> [0.5]"),
        ("S -> '' | 'a'", "S -> [0.5]"),
        ("S -> 'a | b' '->' '[1]' '#'", "S -> 'a | b' '->' '[1]' '#' [1.0]"),
        ("S -> '1\\/2' '\\'", r"S -> '1\\/2' '\\' [1.0]"),
        ("S -> 'a\u00a0b'", r"S -> 'a\xa0b' [1.0]"),
        ("S -> 'S' S | 'a'", "S -> 'S' S [0.5]"),
    ],
)
def test_awkward_symbols_and_words(text, first):
    assert shown(text)[0] == first


@pytest.mark.parametrize(
    ("text", "options", "start"),
    [
        ("N -> 'owls' [1.0] ; S -> N 'hoot' [1.0]", {}, "S"),
        ("S -> a ; ROOT -> S ; TOP -> S", {}, "ROOT"),
        ("A -> S ; S -> a", {}, "A"),
        ("S -> N ; % start N ; N -> a", {}, "N"),
        ("%start N ; S -> N ; N -> a", {"start": "S"}, "S"),
    ],
)
def test_the_start_symbol(text, options, start):
    assert read(text, **options).start == start


def test_a_grammar_that_begins_with_its_lexicon_parses():
    best = Parser(read("N -> 'owls' [1.0] ; S -> N 'hoot' [1.0]")).parse("owls hoot")
    assert (str(best.tree), best.prob) == ("(S (N owls) hoot)", 1)


@pytest.mark.parametrize(
    ("text", "options", "weights"),
    [
        ("S -> 'a' [2] | 'b' [1]", {"normalize": True}, [2 / 3, 1 / 3]),
        ("40 NP → Pronoun ; 60 NP → Noun", {"normalize": True}, [0.4, 0.6]),
        ("S -> a 3 | b 1", {"normalize": True}, [0.75, 0.25]),
        ("S -> 'a' | 'b'", {}, [0.5, 0.5]),
        ("S -> 'a' | 'b' | 'a'", {}, [0.5, 0.5]),
        ("S -> a [0.33] | b [0.33] | c [0.33]", {}, [0.33] * 3),
        ("S -> a [0.34] | b [0.34] | c [0.34]", {}, [0.34] * 3),
        ("S -> 'a' [0.5] | 'a' [0.5]", {}, [1]),
        ("S -> a [0.2] | b [0]", {}, [0.2, 0]),
    ],
)
def test_weights(text, options, weights):
    assert [rule.prob for rule in read(text, **options).rules] == weights


def test_rounded_weights_are_rescaled_in_a_distribution():
    assert read("S -> a [0.33] | b [0.33] | c [0.33]").entropy() == pytest.approx(math.log2(3))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("# none", None, "no rules"),
        ("A -> 'a' ; S -> 'a' | 'b' [1.0]", 2, "S has no weight"),
        ("S -> 'a' [2] | 'b' [1]", 1, "above 1.*normalize"),
        ("S -> a [0.6] ; A -> a ; S -> b [0.6]", 1, r"S total 1.2 \(lines 1, 3\)"),
        ("S -> a [-0.5]", 1, "not negative"),
        ("S -> a [1e999]", 1, "finite"),
        ("S -> a [nan]", 1, "not a weight"),
        ("S -> a [1/0]", 1, "not a weight"),
        ("S -> a [0,5]", 1, "not a weight"),
        ("S -> a[0,5]", 1, "not a weight"),
        ("S -> a [0.5", 1, "not a weight"),
        ("S -> a [p]", 1, "not a weight"),
        ("S -> 'a' [0.5] 'b' [0.5]", 1, "two weights"),
        ("S -> 'a [1.0]", 1, "never closed"),
        ("S\u00a0-> a", 1, r"U\+00A0"),
        ("S -> N\u00a0V", 1, r"U\+00A0"),
        ("S -> A A -> a", 1, "second arrow"),
        ("S -> a ; My grammar", 2, "expected a rule"),
        ("S T -> a", 1, "expected a rule"),
        ("-> a", 1, "expected a rule"),
        ("SYM -> # [1.0]", 1, "needs quotes"),
        ("%start T ; S -> a", 1, "T has no rules"),
        ("%start S ; %start T ; S -> T ; T -> a", 2, "already S"),
        ('S -> word"\\q"', 1, "JSON"),
        ('S -> word"\\ud800"', 1, "Unicode"),
        ("S -> S [1.0] | a [0.01]", 1, "through S .*diverges"),
        ("S -> A ; B -> b ; A -> S [1] ; A -> B [0.01]", 1, r"S, A .*\(lines 1, 3\)"),
        ("S -> A ; A -> S", 1, "diverges"),
        ("S -> E S E [1] | a [0.01] ; E ->", 1, "through S .*diverges"),
        ("S -> S S [0.51] | [0.51]", 1, "through S .*diverges"),
    ],
)
def test_faults_are_named_with_their_line(text, line, message):
    with pytest.raises(GrammarError, match=message) as caught:
        read(text)
    assert caught.value.line == line


@pytest.mark.parametrize(
    "text", ["S -> S S [0.5] | [0.5]", "S -> A [0.5] | x [0.5] ; A -> S [0.5] | y [0.5]"]
)
def test_cycles_with_finite_sums_load(text):
    assert read(text).finite_mass() == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("S -> NP VP ; VP -> hoot", "NP"),
        ("S -> Det Noun ; Noun -> owls", "Det"),
        ("S -> 'owls' hoot", "hoot"),
    ],
)
def test_a_likely_slip_draws_a_warning(text, name):
    with pytest.warns(PcfgrsWarning, match=rf"{name} \(line 1\)"):
        read(text)


def test_hales_grammars_load_without_a_warning(reference):
    for path in reference.glob("*.pcfg"):
        grammar = Grammar.load(path)
        assert len(grammar.rules) == len(path.read_text().strip().split("\n"))
        assert not grammar.report().undefined


@pytest.mark.parametrize(
    "call",
    [
        lambda: Grammar("S -> a"),
        lambda: Grammar([("S", "a", 1)]),
        lambda: Grammar([("S", [Word("a")], math.nan)]),
        lambda: Grammar.from_string(b"S -> a"),
        lambda: Grammar.from_string("S -> a", start=1),
        lambda: Grammar.load("S -> a"),
    ],
)
def test_wrong_arguments_are_input_errors(call):
    with pytest.raises(InputError):
        call()


PIECES = [*"aSN'\"\\|#%[]()<>-/$,.01 \t\n\rε\u00a0\u2009\ufeff‘’", "->", "word", "symbol", "[1]"]
names = st.lists(st.sampled_from(PIECES), max_size=4).map("".join) | st.text(max_size=2)


@settings(max_examples=200)
@given(st.data())
def test_any_grammar_reads_back_bit_for_bit(data):
    symbols = st.sampled_from(data.draw(st.lists(names, min_size=1, max_size=4)))
    right_sides = st.lists(symbols | symbols.map(Word) | names.map(Word), max_size=3)
    triples = st.tuples(symbols, right_sides, st.floats(0, 0.15))
    rules = data.draw(st.lists(triples, min_size=1, max_size=6))
    grammar = Grammar(rules, start=rules[-1][0])
    again = Grammar.from_string(str(grammar))
    assert again == grammar
    assert again.rules == grammar.rules


@pytest.mark.filterwarnings("ignore::pcfgrs.errors.PcfgrsWarning")
@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "\nS -> ", " [0.5]", "%start "]), max_size=14))
def test_any_text_is_a_grammar_or_a_grammar_error(pieces):
    try:
        grammar = Grammar.from_string("S -> " + "".join(pieces))
    except GrammarError:
        return
    assert Grammar.from_string(str(grammar)) == grammar


def test_views_mark_helpers_and_escape_markup():
    grammar = read("S -> <b> c d").to_cnf()
    assert "SEQ|<c-d> -> WORD|<c> WORD|<d> [1.0]  # helper" in str(grammar)
    assert "<i>&lt;b&gt;</i>" in grammar._repr_html_()
    assert "<b>" not in grammar._repr_html_()


@pytest.mark.parametrize(
    "text",
    [
        "S -> N hoot [0.75];\nS -> N [0.25],\nN -> owls [1].",
        "S -> N hoot [0.75] // usual ; S -> N [0.25] % rare ; N -> owls [1]; # all",
        "S –> N hoot [0.75] ; S —> N [0.25] ; N -> owls",
        "S -> [0.75] N hoot | N [0.25] ; N -> owls",
        "S -> N [0.75] 'hoot' | N [0.25] ; N -> 'owls'",
    ],
)
def test_marks_and_comments_after_a_weight_are_not_words(text):
    assert read(text) == OWLS


def test_a_mark_after_a_leading_weight_is_the_word():
    assert shown("P -> [0.5] . | [0.5] %") == shown("P -> '.' [0.5] | '%' [0.5]")
    assert shown("P -> . [0.5] | [0.5] ,") == shown("P -> '.' [0.5] | ',' [0.5]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("S -> a 0,7 ; S -> b 0,3", "looks like a weight"),
        ("S -> A {1} ; A -> a {0.7} | b {0.3}", "looks like a weight"),
        ("S -> a <0.7> | b <0.3>", "looks like a weight"),
        ("S -> a 70% | b 30%", "looks like a weight"),
        ("S -> a (p=0.7) | b (p=0.3)", "looks like a weight"),
        ("S -> 0.7 a | 0.3 b", "looks like a weight"),
        ("S -> A 3 | b 1 ; A -> a 2", "may be a count or a word"),
        ("S -> a [0.7] the usual one", "follows a rule's weight"),
    ],
)
def test_notation_that_is_not_read_does_not_pass_as_words(text, cause):
    with pytest.raises(GrammarError, match=f"line \\d: .*{cause}"):
        read(text)


def test_a_word_that_may_stand_for_nothing_draws_a_warning():
    with pytest.warns(PcfgrsWarning, match="line 1"):
        read("S -> a S b | λ")


def test_digits_are_words_in_a_grammar_over_digits():
    assert Parser(read("S -> 0 S 1 | 0 1")).count("0 0 1 1") == 1
