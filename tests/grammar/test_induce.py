"""Grammars from treebanks: relative frequencies, word classes, frames and the back-off."""

import math
import pickle
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcfgrs import Grammar, InputError, Parser, Tree, Treebank, evaluate
from pcfgrs.grammar.rules import Word, WordClass

LABELS = st.sampled_from(["S", "NP", "V", "ROOT"])
WORDS = st.sampled_from(["a", "b", "Owl", "owl", "7", "S", "<unknown:any>", "猫"])
NODES = st.recursive(
    st.builds(lambda label, word: Tree(label, [word]), LABELS, WORDS),
    lambda nodes: st.builds(Tree, LABELS, st.lists(nodes | WORDS, min_size=1, max_size=4)),
    max_leaves=8,
)
BANKS = st.lists(NODES, min_size=1, max_size=5).map(Treebank)


def table(grammar):
    return {(rule.lhs, tuple(rule.rhs)): rule.prob for rule in grammar.rules}


def tagged(*pairs):
    """A treebank of one-word sentences."""
    return Treebank([Tree("S", [Tree(tag, [word])]) for tag, word in pairs])


def tag_of(parser, token):
    return parser.parse([token]).tree.pos()[0][1]


def test_relative_frequencies():
    bank = Treebank(["(NP (Pronoun it))"] * 40 + ["(NP (Noun rain))"] * 60)
    rules = table(Grammar.mle(bank))
    assert (rules["NP", ("Pronoun",)], rules["NP", ("Noun",)]) == (0.4, 0.6)


@given(st.lists(NODES, min_size=1, max_size=5))
def test_mle_agrees_with_counting_by_hand(nodes):
    trees = [Tree("TOP", [node]) for node in nodes]
    counts = defaultdict(Counter)
    pending = list(trees)
    while pending:
        node = pending.pop()
        side = [(c, True) if isinstance(c, str) else (c.label, False) for c in node.children]
        counts[node.label][tuple(side)] += 1
        pending += [child for child in node.children if not isinstance(child, str)]
    grammar = Grammar.mle(Treebank(trees))
    assert grammar.start == "TOP"
    assert {
        (rule.lhs, tuple((str(item), isinstance(item, Word)) for item in rule.rhs)): rule.prob
        for rule in grammar.rules
    } == {
        (lhs, side): count / sides.total()
        for lhs, sides in counts.items()
        for side, count in sides.items()
    }


def test_mixed_and_missing_roots():
    mixed = Treebank(["(S (V go))", "(S (V go))", "(S (V go))", "(NP (N rain))"])
    assert table(Grammar.mle(mixed))["ROOT", ("NP",)] == 0.25
    assert Grammar.mle(Treebank(["( (S (V go)))"])).start == "ROOT"
    wrappers = Treebank(["( (S (V go)))", "(TOP (S (V go)))", "(S (V go))"])
    assert str(Parser(Grammar.from_treebank(wrappers)).parse("go").tree) == "(ROOT (S (V go)))"


@pytest.mark.parametrize("make", [Grammar.mle, Grammar.from_treebank])
def test_an_empty_treebank_is_an_error(make):
    with pytest.raises(InputError, match="no trees"):
        make(Treebank())


@pytest.mark.parametrize("options", [{"horizontal": -1}, {"vertical": 0}, {"vertical": "2"}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Grammar.from_treebank(tagged(("N", "owl")), **options)


@given(
    BANKS,
    st.sampled_from([0, 1, 2, None]),
    st.integers(1, 3),
    st.lists(WORDS | st.text(min_size=1, max_size=4), min_size=1, max_size=5),
)
def test_any_treebank_gives_a_proper_grammar_that_parses_anything(bank, h, v, tokens):
    grammar = Grammar.from_treebank(bank, h, v)
    totals = defaultdict(float)
    for rule in grammar.rules:
        totals[rule.lhs] += rule.prob
    assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-12)
    assert grammar.spectral_radius() < 1
    tree = Parser(grammar).parse(tokens).tree
    assert tree.leaves() == tokens
    assert set(Treebank([tree]).label_counts()) <= {*bank.label_counts(), "ROOT"}


@pytest.mark.parametrize(
    "text",
    [
        "(S (NP the barn owl) (VP saw (NP it)))",
        "(S (NP owls) (VP (V eat) (NP (NN mice))))",
        "(N owl)",
    ],
)
def test_one_tree_is_its_own_best_parse(text):
    tree = Tree.from_string(text)
    assert Parser(Grammar.from_treebank(Treebank([tree]))).parse(tree.leaves()).tree == tree


def test_annotation_and_earlier_binarization_make_no_difference():
    raw = Treebank(["( (S (NP-SBJ-1 (D the) (A old) (N owl)) (VP (V left) (NP (-NONE- *-1)))))"])
    expected = table(Grammar.from_treebank(raw.clean()))
    assert table(Grammar.from_treebank(raw)) == expected
    assert table(Grammar.from_treebank(raw.clean().binarize(1, 3))) == expected


def test_the_back_off_is_a_last_resort_and_repeats_no_tree():
    parser = Parser(Grammar.from_treebank(Treebank(["(S (NP (N owls)) (VP (V hoot)))"])))
    trees = [str(parse.tree) for parse in parser.kbest("owls hoot", 1000)]
    assert trees[0] == "(S (NP (N owls)) (VP (V hoot)))"
    assert len(set(trees)) == len(trees)
    assert parser.parse("owls hoot owls").prob < 1e-6


@pytest.mark.parametrize(
    ("letters", "noun", "verb"),
    [("bcdfgh", "ness", "ize"), ("бвгджз", "ость", "ать"), ("山川田中大小", "さ", "る")],
)
def test_suffixes_are_learned_in_any_script(letters, noun, verb):
    stems = [first + second for first in letters for second in letters]
    bank = tagged(*[("N", stem + noun) for stem in stems], *[("V", stem + verb) for stem in stems])
    parser = Parser(Grammar.from_treebank(bank))
    assert (tag_of(parser, letters + noun), tag_of(parser, letters + verb)) == ("N", "V")


def test_shapes_and_lower_case_forms_guide_unknown_words():
    bank = tagged(
        *[("NUM", str(number)) for number in range(10)],
        *[("NAME", f"A{letter}") for letter in "abcdefghij"],
        *[("P", word) for word in ["in", "on", "at", "by", "of", "to"] * 5],
        *[("P", word) for word in ["In", "On", "At", "By", "Of"]],
    )
    parser = Parser(Grammar.from_treebank(bank))
    assert [tag_of(parser, token) for token in ["1984", "Zoe", "To"]] == ["NUM", "NAME", "P"]


@given(st.lists(st.tuples(st.sampled_from(["N", "V", "A"]), st.sampled_from("abcdef")), min_size=1))
def test_an_unknown_word_is_never_likelier_than_one_seen_once(pairs):
    bank = tagged(*pairs, ("N", "once"))
    parser = Parser(Grammar.from_treebank(bank))
    once, never = (
        {parse.tree.pos()[0][1]: parse.logprob for parse in reversed(parser.kbest([word], 50))}
        for word in ("once", "never")
    )
    assert all(logprob <= once[tag] + 1e-12 for tag, logprob in never.items())
    assert parser.logprob(["never"]) < parser.logprob(["once"])


def test_typography_changes_no_probability():
    bank = Treebank(["(S (L -LRB-) (V is) (A n’t) (A n't) (R -RRB-))"])
    grammar = Grammar.from_treebank(bank)
    known = {item for rule in grammar.rules for item in rule.rhs if type(item) is Word}
    assert known == {"-LRB-", "is", "n't", "-RRB-"}
    parser = Parser(grammar)
    assert parser.logprob("(isn’t)") == parser.logprob("-LRB- is n't -RRB-")


def test_verb_frames_give_each_verb_its_own_preferences():
    clause = "(S (NP (N we)) (VP (V {}) (S (NP (N owls)) (VP (V hoot)))))"
    thing = "(S (NP (N we)) (VP (V {}) (NP (N owls))))"
    bank = Treebank([clause.format("know"), thing.format("feed")] * 20)

    def preference(**options):
        logprob = Parser(Grammar.from_treebank(bank, **options)).logprob
        return logprob("we know owls hoot") - logprob("we feed owls hoot")

    assert preference() == pytest.approx(0, abs=1e-9)
    assert math.log(10) < preference(verb_frames=True) < math.log(100)
    parser = Parser(Grammar.from_treebank(bank, verb_frames=True))
    assert str(parser.parse("we feed owls hoot").tree) == clause.format("feed")
    with pytest.raises(InputError, match="begin with V"):
        Grammar.from_treebank(tagged(("N", "owl")), verb_frames=True)


def test_word_classes_survive_a_pickle():
    grammar = Grammar.from_treebank(tagged(("N", "owl"), ("NUM", "1")))
    copy = pickle.loads(pickle.dumps(grammar))
    assert any(isinstance(item, WordClass) for rule in copy.rules for item in rule.rhs)
    assert Parser(copy).logprob("22") == Parser(grammar).logprob("22")


@pytest.mark.parametrize(
    ("entry", "typed"),
    [
        ("café", "cafe\u0301"),
        ("cafe\u0301", "café"),
        ("first", "ﬁrst"),
        ("ﬁrst", "first"),
        ("o'clock", "o´clock"),
        ("well\u2011known", "well\u2010known"),
        ("owl", "o\u00adwl\u200b"),
        ("10\u00a0000", "10\u202f000"),
    ],
)
def test_a_token_finds_the_word_with_its_folded_key(entry, typed):
    parser = Parser(Grammar.mle(tagged(("A", entry), ("B", "other"))))
    assert parser.parse([typed]).tree.pos() == [(typed, "A")]


def test_the_exact_spelling_comes_first():
    parser = Parser(Grammar.mle(tagged(("A", "first"), ("B", "ﬁrst"))))
    assert [tag_of(parser, token) for token in ("first", "ﬁrst", "fir\u00adst")] == ["A", "B", "A"]


@pytest.mark.parametrize("options", [{}, {"features": "english"}, {"cycles": 1}])
def test_function_tags_can_be_kept(options):
    bank = Treebank(["(S (NP-SBJ-1 (NNS owls)) (VP (VBD left) (NP-TMP (NN today))))"])
    parser = Parser(Grammar.from_treebank(bank, keep_functions=True, **options))
    assert parser.parse("owls left today").tree == bank.clean(functions=False)[0]


@pytest.mark.parametrize("options", [{}, {"cycles": 1}])
def test_extra_trees_count_as_their_weight(options):
    bank, extra = Treebank(["(S (N owl))"] * 4), Treebank(["(S (N owl) (N owl))"] * 4)
    grammar = Grammar.from_treebank(bank, extra=extra, extra_weight=0.25, **options)
    assert grammar.expected_length() == pytest.approx(1.2, abs=1e-4)


def test_accuracy_on_craft(data):
    grammar = Grammar.from_treebank(Treebank.read(data / "craft" / "train.mrg"))
    gold = [tree for tree in Treebank.read(data / "craft" / "dev.mrg") if len(tree.leaves()) <= 40]
    parses = Parser(grammar).parse_many(tree.leaves() for tree in gold)
    assert None not in parses
    assert evaluate(gold, [parse.tree for parse in parses]).f1 >= 76


def test_the_command(cli, tmp_path):
    (tmp_path / "owls.mrg").write_text("(S (N owls) (V hoot))\n(S (N bats) (V hoot))\n")
    assert "2 trees" in cli("induce", "owls.mrg", "-o", "owls.pcfgrs").stderr
    assert Parser(Grammar.load(tmp_path / "owls.pcfgrs")).parse("cats hoot").prob > 0
    printed = Grammar.from_string(cli("induce", "owls.mrg", "--mle").stdout)
    assert table(printed)["N", ("owls",)] == 0.5
    assert "--mle" in cli("induce", "owls.mrg", "--mle", "--vertical", 1, status=2).stderr
    assert "absent.mrg" in cli("induce", "absent.mrg", status=1).stderr


def test_the_command_trains_with_features_and_cycles(cli, tmp_path):
    (tmp_path / "owls.mrg").write_text("(S (NP-SBJ (NNS owls)) (VP (VBP hoot)))\n" * 30)
    options = ["--features", "english", "--cycles", 1, "--ensemble", 2, "--keep-functions"]
    cli("induce", "owls.mrg", *options, "--extra", "owls.mrg", "-o", "owls.pcfgrs")
    tree = Parser(Grammar.load(tmp_path / "owls.pcfgrs")).parse("Owls hoot").tree
    assert str(tree) == "(S (NP-SBJ (NNS Owls)) (VP (VBP hoot)))"
    assert (
        "--features"
        in cli("induce", "owls.mrg", "--frames", "form", "-o", "x.pcfgrs", status=1).stderr
    )


def test_the_back_off_derives_each_tree_once_where_words_have_no_tags():
    bank = ["(S (NP the owl) (VP saw (NP a bat)))", "(S (NP bats) (VP sleep))"] * 2
    grammar = Grammar.from_treebank(bank)
    parses = Parser(grammar).kbest("saw the a owl", 30)
    assert len({parse.tree for parse in parses}) == 30
    assert [it.logprob for it in parses] == pytest.approx(
        [grammar.logprob(it.tree) for it in parses]
    )
    assert grammar.finite_mass() == pytest.approx(1)


@pytest.mark.parametrize("keep_functions", [False, True])
def test_a_treebank_grammar_scores_the_raw_trees_that_it_came_from(keep_functions):
    raw = Treebank(["( (S (NP-SBJ-1 (N owls)) (VP (V try) (S (NP (-NONE- *-1)) (VP (V hoot))))))"])
    grammar = Grammar.from_treebank(raw, keep_functions=keep_functions)
    cleaned = raw.clean(functions=not keep_functions)[0]
    assert grammar.logprob(raw[0]) == grammar.logprob(cleaned) > -math.inf
    assert Grammar.mle([cleaned]).logprob(raw[0]) == -math.inf
