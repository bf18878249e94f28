"""The features of English: the marks on trees, and what a grammar learns from them."""

import math
import pickle
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcfgrs import Grammar, GrammarError, InputError, Parser, Tree, Treebank

OWL, OWLS = "(NP (DT the) (NN owl))", "(NP (DT the) (NNS owls))"


def marked(text):
    """For each labelled span of words, the features of the highest such node."""
    found = {}
    for node in Tree.from_string(f"(ROOT {text})").with_features().subtrees():
        label, _, features = node.label.rstrip("]").partition("[")
        pairs = dict(pair.split("=") for pair in features.split(",") if pair)
        found.setdefault(f"{label}: {' '.join(node.leaves())}", pairs)
    return found


def values(text, feature):
    return {span: it[feature] for span, it in marked(text).items() if feature in it}


def test_number_goes_up_the_heads_of_a_subject():
    text = f"(S (NP {OWL} (PP (IN near) {OWLS})) (VP (VBZ sees) {OWLS}))"
    assert values(text, "number") == {"NP: the owl near the owls": "sg", "NP: the owl": "sg"}
    assert values(text, "agrees") == {"VP: sees the owls": "sg"}


@pytest.mark.parametrize(
    ("subject", "number"),
    [
        (f"{OWL} (CC and) {OWL}", "pl"),
        ("(NNP Ann) (CC and) (NNP Lee)", "pl"),
        ("(DT the) (NN health) (CC and) (NN safety) (NN rule)", "sg"),
        ("(PRP I)", "I"),
        ("(DT These)", "pl"),
        (f"(NP (DT a) (NN lot)) (PP (IN of) {OWLS})", None),
    ],
)
def test_the_number_of_a_subject(subject, number):
    features = marked(f"(S (NP {subject}) (VP (VBD left)))").values()
    assert [it.get("number") for it in features if it.get("role") == "subject"] == [number]


def test_a_reflexive_agrees_through_verb_phrases():
    text = f"(S {OWLS} (VP (MD can) (VP (VB look) (PP (IN at) (NP (PRP themselves))))))"
    assert values(text, "agrees")["VP: can look at themselves"] == "pl"


TRACED = [
    "(SBAR (WHNP-1 (WDT that)) (S (NP (-NONE- *T*-1)) (VP (VBZ hoots))))",
    "(SBAR (WHNP-1 (WP who)) (S (NP (PRP we)) (VP (VBD fed) (NP (-NONE- *T*-1)))))",
    "(SBAR (WHNP-1 (-NONE- 0)) (S (NP (PRP we)) (VP (VBD sat) (PP (IN by) (NP (-NONE- *T*-1))))))",
    "(SBAR (WHNP-1 (WDT which)) (S (NP (PRP we)) (VP (VBD said) (SBAR (-NONE- 0) "
    "(S (NP (-NONE- *T*-1)) (VP (VBD left)))))))",
    "(SBAR (WHNP-1 (WDT that)) (S (NP (PRP we)) (VP (VP (VBD caught) (NP (-NONE- *T*-1))) (CC and) "
    "(VP (VBD tried) (S (NP (-NONE- *)) (VP (TO to) (VP (VB feed) (NP (-NONE- *T*-1)))))))))",
]


@pytest.mark.parametrize("clause", TRACED)
def test_a_guessed_gap_is_the_traced_one(clause):
    text = f"(NP {OWL} {clause})"
    without = str(Treebank([text]).clean()[0])
    assert values(text, "gap")
    assert marked(without) == marked(text)


def test_a_gap_is_marked_up_to_its_filler_and_counts_as_an_object():
    text = f"(NP {OWL} {TRACED[1]})"
    assert values(text, "gap") == {"S: we fed": "NP", "VP: fed": "NP"}
    assert values(text, "frame") == {"VBD: fed": "NP"}


@pytest.mark.parametrize("trace", ["(NP (-NONE- *T*-1))", "(NP-1 (-NONE- *T*))"])
def test_a_trace_overrules_the_guess(trace):
    clause = f"(S (NP (PRP we)) (VP (VBD used) {trace} (S (VP (TO to) (VP (VB hunt))))))"
    text = f"(NP {OWL} (SBAR (WHNP-1 (WDT that)) {clause}))"
    assert values(text, "frame") == {"VBD: used": "NP+to", "VB: hunt": "none"}


def test_a_wh_subject_labelled_np_is_repaired():
    found = marked(f"(NP {OWL} (SBAR (NP (WDT that)) (S (VP (VBZ hoots)))))")
    assert "WHNP: that" in found
    assert found["S: hoots"]["gap"] == "subject"
    assert found["SBAR: that hoots"]["agrees"] == "sg"


@pytest.mark.parametrize(
    ("auxiliary", "form", "frame"),
    [("(VBZ has)", "perfect", "none"), ("(VBZ is)", "passive", "NP")],
)
def test_the_perfect_is_not_the_passive(auxiliary, form, frame):
    found = marked(f"(S {OWL} (VP {auxiliary} (VP (VBN eaten))))")
    assert (found["VP: eaten"]["form"], found["VBN: eaten"]["frame"]) == (form, frame)


def test_a_time_is_no_object():
    assert values(f"(S {OWL} (VP (VBD left) (NP (NN today))))", "frame") == {"VBD: left": "none"}


EAT = "(VP (VB eat) (NP (NN anything)))"


@pytest.mark.parametrize(
    ("text", "is_licensed"),
    [
        (f"(S {OWL} (VP (VBD did) (RB not) {EAT}))", True),
        (f"(S (NP (JJ few) (NNS owls)) (VP (MD will) {EAT}))", True),
        (f"(SQ (VBD did) {OWL} {EAT})", True),
        (f"(SBAR (IN if) (S {OWL} (VP (MD will) {EAT})))", True),
        (f"(S {OWL} (VP (VBZ doubts) (SBAR (IN that) (S {OWLS} (VP (MD will) {EAT})))))", True),
        (f"(S {OWL} (VP (VBD did) {EAT}))", False),
        (f"(S (NP (DT a) (JJ few) (NNS owls)) (VP (MD will) {EAT}))", False),
        (f"(S (NP {OWL} (PP (IN with) (NP (DT no) (NN nest)))) (VP (MD will) {EAT}))", False),
    ],
)
def test_polarity_is_marked_up_to_a_licenser(text, is_licensed):
    assert values(text, "polarity").get("VP: eat anything") == ("needs" if is_licensed else None)


def test_a_reflexive_asks_for_the_gender_of_the_subject():
    text = (
        f"(S (NP (NP (PRP$ my) (NN aunt)) (PP (IN near) {OWL})) (VP (VBD hid) (NP (PRP herself))))"
    )
    assert values(text, "gender")["NP: my aunt near the owl"] == "f"
    assert values(text, "asks")["VP: hid herself"] == "f"


def test_a_reflexive_after_an_object_asks_nothing_of_the_subject():
    wash = "(S (VP (TO to) (VP (VB wash) (NP (PRP herself)))))"
    asks = values(f"(S {OWLS} (VP (VBD told) (NP (PRP her)) {wash}))", "asks")
    assert asks["S: to wash herself"] == "f" and "VP: told her to wash herself" not in asks


def test_a_dummy_subject_is_marked_down_to_its_predicate():
    text = f"(S (NP (EX there)) (VP (VBZ seems) (S (VP (TO to) (VP (VB be) {OWL})))))"
    assert values(text, "subject")["VP: be the owl"] == "there"
    assert values(text, "frame")["VBZ: seems"] == "raising"


@pytest.mark.parametrize(
    "subject", ["(SBAR (WHNP (WP what)) {})", "(NP (NP (DT all)) (SBAR {}))"], ids=["what", "all"]
)
def test_the_object_of_do_may_be_named_by_a_verb_phrase(subject):
    subject = subject.format("(S (NP (PRP she)) (VP (VBD did)))")
    text = f"(S {subject} (VP (VBD was) (VP (VB leave))))"
    assert values(text, "subject")["VP: was leave"] == "action"


def test_a_noun_says_what_clause_it_takes():
    text = f"(NP (DT the) (NN fact) (SBAR (IN that) (S {OWL} (VP (VBD saw) {OWLS}))))"
    assert values(text, "takes") == {"NN: fact": "that"}


CATEGORIES = "S SQ SINV SBAR SBARQ NP NP-1 VP PP WHNP WHNP-1 PRN ADVP"
LEAVES = """(VBZ is) (VBN done) (VB do) (TO to) (NN owl) (NNS owls) (IN that) (WP what) (CC and)
(, ,) (RB not) (DT any) (PRP itself) (NNP Will) (MD will) (-NONE- *T*-1) (NP (-NONE- *T*-1))"""
LABELS = st.sampled_from(CATEGORIES.split())
TAGS = st.sampled_from(list(Treebank.from_string(LEAVES)))
NODES = st.recursive(
    TAGS,
    lambda nodes: st.builds(Tree, LABELS, st.lists(nodes | st.just("so"), min_size=1, max_size=4)),
    max_leaves=10,
)
SENTENCE = Tree.from_string(f"(S {OWL} (VP (VBZ hoots)))")


@given(
    st.lists(NODES, max_size=3), st.lists(st.text(min_size=1, max_size=3), min_size=1, max_size=3)
)
def test_any_penn_trees_give_a_proper_grammar_that_parses_anything(trees, tokens):
    bank = Treebank([SENTENCE, *trees])
    grammar = Grammar.from_treebank(bank, features="english")
    totals = defaultdict(float)
    for rule in grammar.rules:
        totals[rule.lhs] += rule.prob
    assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-9)
    tree = Parser(grammar).parse(tokens).tree
    assert tree.leaves() == tokens
    assert set(Treebank([tree]).label_counts()) <= {*bank.clean().label_counts(), "ROOT", "WHNP"}


def clause(subject, verb, complement=""):
    return f"(S {subject} (VP {verb} {complement}) (. .))"


@pytest.fixture(scope="module")
def bank():
    near = "(NP {} (PP (IN near) {}))".format
    that = f"(SBAR (IN that) (S {OWL} (VP (VBD slept))))"
    trees = [
        clause(OWL.replace("the", "The"), "(VBZ sleeps)"),
        clause(OWLS, "(VBP sleep)"),
        clause(near(OWL, OWL), "(VBZ sleeps)"),
        clause(near(OWLS, OWLS), "(VBP sleep)"),
        clause(OWL, "(VBD knew)", that),
        clause(OWLS, "(VBP know)", OWL),
        clause(OWLS, "(VBP chase)", OWL),
        clause("(NP (NNS Bats))", "(VBD chased)", "(NP (NNP Will))"),
        clause(OWL, "(MD will)", "(VP (VB sleep))"),
    ]
    return Treebank(trees * 10)


def test_agreement_is_learned_across_a_noun_that_never_intervened(bank):
    def preference(grammar):
        logprob = Parser(grammar).logprob
        return logprob("The owl near the owls sleeps.") - logprob("The owls near the owls sleeps.")

    assert abs(preference(Grammar.from_treebank(bank))) < 1
    assert preference(Grammar.from_treebank(bank, features="english")) > math.log(100)


def test_a_combination_of_features_that_the_trees_lack_gets_a_rule():
    nobody, saw = "(NP (DT no) (NN owl))", "(VBD saw)"
    trees = [
        clause(OWL, saw, OWL),
        clause(OWL, "(VBZ sees)", OWL),
        clause("(NP (NN nobody))", "(VBZ sees)", "(NP (NN anything))"),
        clause(nobody, saw, "(NP (NN anything))"),
    ]
    bank = Treebank([f"(ROOT {tree})" for tree in trees] * 5)
    logprob = Parser(Grammar.from_treebank(bank, features="english")).logprob
    assert logprob("no owl sees anything .") > logprob("no owl saw anything .") - math.log(20)


def test_frames_are_shared_by_lemma_or_kept_by_form(bank):
    shared, kept = (
        Grammar.from_treebank(bank, features="english", frames=by) for by in ("lemma", "form")
    )
    assert sum(shared.frames("knew").values()) == pytest.approx(1)
    assert shared.frames("knew")["NP"] > 2 * kept.frames("knew")["NP"]
    assert next(iter(kept.frames("knew"))) == "that"
    assert shared.frames("zzz") == {}


def test_frames_of_other_grammars(bank):
    assert next(iter(Grammar.from_treebank(bank, verb_frames=True).frames("knew"))) == "SBAR"
    with pytest.raises(GrammarError, match="no verb frames"):
        Grammar.from_treebank(bank).frames("knew")


def test_a_first_word_is_looked_up_in_lower_case(bank):
    grammar = pickle.loads(pickle.dumps(Grammar.from_treebank(bank, features="english")))
    parser = Parser(grammar)
    assert parser.logprob("The owls chase bats.") == parser.logprob("the owls chase bats.")
    assert parser.logprob("Bats sleep.") == parser.logprob("bats sleep.")
    assert parser.logprob("The Owls sleep.") < parser.logprob("The owls sleep.")
    parse = parser.parse("Bats chased Will.")
    assert [tag for _, tag in parse.tree.pos()] == ["NNS", "VBD", "NNP", "."]
    assert parse.logprob == pytest.approx(grammar.logprob(parse.tree))


def test_a_dictionary_adds_the_unseen_forms(bank, tmp_path):
    file = tmp_path / "infl.txt"
    file.write_text(
        "know V: knew | known | knowing | knows, knoweth 2\r\n\nbat N: bats\n"
        "owl N: owls\nsleep V: slept | sleeping | sleeps\n"
    )
    grammar = Grammar.from_treebank(bank, features="english", inflections=file)
    assert {"knows", "bat", "knoweth"} & set(map(str, grammar.words)) == {"knows", "bat"}
    assert Parser(grammar).parse("The bat knows.").tree.pos()[1:3] == [
        ("bat", "NN"),
        ("knows", "VBZ"),
    ]
    file.write_text("bat N: bats\nknow,knew,known\n")
    with pytest.raises(InputError, match=r"infl\.txt, line 2"):
        Grammar.from_treebank(bank, features="english", inflections=file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "german"}, "features must be one of"),
        ({"frames": "form"}, "features="),
        ({"features": "english", "verb_frames": True}, "verb_frames"),
        ({"features": "english", "frames": "stem"}, "frames must be one of"),
    ],
)
def test_options_that_do_not_fit_are_named(bank, options, message):
    with pytest.raises(InputError, match=message):
        Grammar.from_treebank(bank, **options)


def test_other_labels_are_refused():
    with pytest.raises(InputError, match="Penn labels"):
        Grammar.from_treebank(Treebank(["(S (NN Eulen) (VVFIN rufen))"]), features="english")
