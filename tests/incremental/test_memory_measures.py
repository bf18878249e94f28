"""The measures of memory against values worked by hand, and the user's own trees."""

import io
import pickle

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from pcfgrs import (
    Grammar,
    IncrementalParser,
    InputError,
    Parser,
    PcfgrsWarning,
    Tree,
    Treebank,
    tree_measures,
)
from pcfgrs.cli import cli

MEMORY = ["dependency_length", "open_dependencies", "integration_cost", "embedding_depth"]


def about_reporter(clause):
    subject = f"(NP (NP (DT The) (NN reporter)) {clause})"
    return f"(ROOT (S {subject} (VP (VBD disliked) (NP (DT the) (NN editor))) (. .)))"


SENATOR = "(NP (DT the) (NN senator))"
OBJECT = about_reporter(f"(SBAR (WHNP (WP who)) (S {SENATOR} (VP (VBD attacked))))")
SUBJECT = about_reporter(f"(SBAR (WHNP (WP who)) (S (VP (VBD attacked) {SENATOR})))")
BARE = about_reporter(f"(SBAR (S {SENATOR} (VP (VBD attacked))))")
STRANDED = about_reporter(
    f"(SBAR (WHNP (WP who)) (S {SENATOR} (VP (VBD had) (VP (VBN talked) (PP (IN to))))))"
)
QUESTION = """(SBARQ (WHNP (WP Who)) (SQ (VBD did) (NP (NNP Kim))
    (VP (VB say) (SBAR (S (VP (VBD left)))))) (. ?))"""
# Without its trace, this gap would be guessed to follow `leave`.
TRACED = """( (SBARQ (WHNP-1 (WP Who)) (SQ (VBD did) (NP-SBJ (NNP Kim)) (VP (VB ask)
    (NP (-NONE- *T*-1)) (S (NP-SBJ (-NONE- *)) (VP (TO to) (VP (VB leave)))))) (. ?)) )"""
POSSESSIVE = "(S (NP (NP (NNS Owls) (POS ')) (NNS nests)) (, ,) (VP (MD may) (VP (VB fall))))"
UNIVERSAL = """(root (nsubj (det (DET The)) (NOUN reporter) (acl:relcl (obj (PRON who))
    (nsubj (det (DET the)) (NOUN senator)) (aux (AUX had)) (VERB attacked)))
    (VERB tried) (xcomp (mark (PART to)) (VERB leave)) (punct (PUNCT .)))"""
# A hearing is scheduled on owls today: the arc from `hearing` to `owls` crosses others.
CROSSING = """(root (nsubj:pass (det (DET 0=A)) (NOUN 1=hearing) (nmod (case (ADP 4=on))
    (NOUN 5=owls))) (aux:pass (AUX 2=is)) (VERB 3=scheduled) (obl (NOUN 6=today)))"""
PIED_PIPED = about_reporter(
    f"(SBAR (WHPP (IN to) (WHNP (WP whom))) (S {SENATOR} (VP (VBD had) (VP (VBN talked)))))"
)
# Some treebanks put a trace's index on the phrase above it.
INDEX_ABOVE = TRACED.replace("(NP (-NONE- *T*-1))", "(NP-1 (-NONE- *T*))")
TOPIC = """(S (NP-TPC-1 (NNS Owls)) (, ,) (NP-SBJ (NNP Kim))
    (VP (MD can) (VP (VB count) (PP (IN on) (NP (-NONE- *T*-1))))))"""
BY_HAND = {
    PIED_PIPED: ("011101167030", "123233311200", "010001123010", "112121111100"),
    INDEX_ABOVE: ("0015110", "1321100", "0113000", "1111100"),
    TOPIC: ("000115", "112220", "101102", "111110"),
    UNIVERSAL: ("0 1 0 0 1 0 12 6 0 3 0", "12344511200", "01001153000", "11121111100"),
    CROSSING: ("0103053", "1232310", "0111022", "1111110"),
    OBJECT: ("0110145030", "1223311200", "0100133010", "1112111100"),
    SUBJECT: ("0111035030", "1222311200", "0101013010", "1111111100"),
    BARE: ("010144030", "123311200", "010133010", "112111100"),
    STRANDED: ("011011167030", "122333311200", "010011023010", "111211111100"),
    QUESTION: ("001250", "132200", "011130", "111100"),
    TRACED: ("0015110", "1321100", "0113000", "1111100"),
    POSSESSIVE: ("001011", "111110", "101010", "111110"),
}


def digits(table):
    """Each measure's values as one string, with spaces if some have two digits."""
    return tuple(
        (" " if table[name].max() > 9 else "").join(map(str, table[name])) for name in MEMORY
    )


@pytest.fixture(scope="module")
def reader():
    return IncrementalParser(Grammar.english("fast"))


@pytest.mark.parametrize("tree", BY_HAND, ids=range(len(BY_HAND)))
def test_values_worked_by_hand(tree):
    assert digits(tree_measures([tree])) == BY_HAND[tree]


def test_dependencies_link_fillers_to_their_gaps():
    def links(tree):
        plain, words = tree.dependencies(), tree.dependencies(gaps=True)
        assert [word for word in words if word in plain] == plain
        extra = (word for word in words if word not in plain)
        return [(one.word, plain[one.head - 1].word, one.phrase) for one in extra]

    both = f"(SBAR (WHNP (WP who)) (S {SENATOR} (VP (VP (VBD met)) (CC and) (VP (VBD paid)))))"
    why = """(SBARQ (WHADVP-1 (WRB Why)) (SQ (VBD did) (NP (NNP Kim)) (VP (VB say)
        (SBAR (S (NP (PRP he)) (VP (VBD left) (ADVP (-NONE- *T*-1))))))))"""
    twice = """(S (NP (NP (NNS Owls)) (SBAR (WHNP-1 (WP who))
        (S (NP (-NONE- *T*-1)) (VP (VBD left))))) (VP (VBD knew) (SBAR (WHNP-1 (WP what))
        (S (NP (PRP we)) (VP (VBD saw) (NP (-NONE- *T*-1)))))))"""
    crossing = """(S (NP (NP (NNS 0=Owls)) (SBAR (WHNP (WP 2=who))
        (S (NP (PRP 3=we)) (VP (VBD 4=met))))) (VP (VBD 1=came)))"""
    for tree, expected in {
        OBJECT: [("who", "attacked", "gap:object")],
        SUBJECT: [("who", "attacked", "gap:subject")],
        BARE: [("reporter", "attacked", "gap:object")],
        STRANDED: [("who", "to", "gap:object")],
        QUESTION: [("Who", "left", "gap:subject")],
        TRACED: [("Who", "ask", "gap:object")],
        about_reporter(both): [("who", "met", "gap:object"), ("who", "paid", "gap:object")],
        INDEX_ABOVE: [("Who", "ask", "gap:object")],
        TOPIC: [("Owls", "on", "gap:object")],
        PIED_PIPED: [("to", "talked", "gap:other")],
        why: [("Why", "left", "gap:other")],
        why.replace("(ADVP (-NONE- *T*-1))", ""): [("Why", "say", "gap:other")],
        twice: [("who", "left", "gap:subject"), ("what", "saw", "gap:object")],
        crossing: [("who", "met", "gap:object")],
        UNIVERSAL: [],
        "(SBAR (-NONE- 0))": [],
    }.items():
        assert links(Tree.from_string(tree)) == expected
    for indices in (True, False):
        assert links(Treebank([TRACED]).clean(indices=indices)[0]) == [
            ("Who", "leave", "gap:object")
        ]


def test_a_grammar_from_a_dependency_treebank():
    reader = IncrementalParser(Grammar.from_treebank([UNIVERSAL] * 3, cycles=0))
    tokens = Tree.from_string(UNIVERSAL).leaves()
    found = reader.metrics([tokens], add="all")
    own = tree_measures([Parser(reader.grammar).parse(tokens).tree])
    pd.testing.assert_frame_equal(found[MEMORY], own[MEMORY])


def test_the_english_grammar_puts_the_cost_at_the_verb():
    reader = IncrementalParser(Grammar.english())
    for tree in (OBJECT, SUBJECT):
        text = " ".join(Tree.from_string(tree).leaves()[:-1]) + "."
        for punctuation in (True, False):
            table = reader.metrics(text, add=MEMORY, punctuation=punctuation, entropy=False)
            assert digits(table) == tuple(values[:-1] for values in BY_HAND[tree])
    regions = reader.metrics("The reporter who||attacked the senator|left.", marks="|", add=MEMORY)
    assert digits(regions) == ("2045", "2210", "1023", "1110")


SHAPES = st.recursive(st.sampled_from("w,"), lambda own: st.lists(own, min_size=1, max_size=4))


@given(SHAPES)
def test_embedding_depth_is_the_stack_of_a_left_corner_parser(shape):
    def tree(node):
        if isinstance(node, str):
            return Tree("NN" if node == "w" else ",", [node])
        return Tree("NP", list(map(tree, node)))

    def binary(node):
        if isinstance(node, str):
            return node if node == "w" else None
        first, *rest = list(filter(None, map(binary, node))) or [None]
        return (first, binary_list(rest)) if rest else first

    def binary_list(nodes):
        return (nodes[0], binary_list(nodes[1:])) if nodes[1:] else nodes[0]

    stack, sizes = [], []

    def read(goal):
        """Read the words of a node that an incomplete constituent on the stack is waiting for."""
        spine = [goal]
        while spine[-1] != "w":
            spine.append(spine[-1][0])
        for node in reversed(spine[:-1]):
            # A node that is the goal itself joins the constituent that was waiting for it.
            is_new = node is not goal or not stack
            stack.extend([node] * is_new)
            sizes.append(len(stack))
            read(node[1])
            del stack[len(stack) - is_new :]

    if whole := binary(shape):
        read(whole)
    table = tree_measures([tree([shape])], "embedding_depth")
    assert table.embedding_depth[table.word == "w"].tolist() == sizes + [0] * bool(whole)


def test_a_grammar_gives_only_the_measures_that_its_trees_allow(tmp_path):
    grammar = Grammar.from_string(
        "Satz -> Nomen Adverb Verb\nNomen -> 'Eulen'\nAdverb -> 'oft'\nVerb -> 'rufen'"
    )
    text, rules = "Eulen oft rufen", tmp_path / "heads"
    assert set(MEMORY).isdisjoint(IncrementalParser(grammar).metrics(text, add="all", lags=1))
    for name in MEMORY:
        with pytest.raises(InputError, match=f"{name} needs heads.*heads="):
            IncrementalParser(grammar).metrics(text, add=["all", name])
    rules.write_text("Satz right Verb")
    reader = pickle.loads(pickle.dumps(IncrementalParser(grammar, heads=rules)))
    table = reader.metrics(text, add="all")
    assert table.dependency_length.tolist() == [0, 0, 3] and "integration_cost" not in table
    with pytest.raises(InputError, match=r"integration_cost.*Penn's or UD's tags.*Nomen"):
        reader.metrics(text, add="integration_cost")
    grammar.save(tmp_path / "g.pcfg")
    command = ["surprisal", text, "-g", str(tmp_path / "g.pcfg"), "--add", "open_dependencies"]
    assert "--heads" in CliRunner().invoke(cli, command).stderr
    done = CliRunner().invoke(cli, [*command, "--heads", str(rules)])
    assert pd.read_csv(io.StringIO(done.stdout), sep="\t").open_dependencies.tolist() == [1, 2, 0]


def test_own_trees_give_what_the_same_parses_would(reader):
    text = '"She didn\'t pay $5 (in cash)," he said. The well-known owl left!'
    sentences = reader.metrics(text, unit="token").groupby("sentence").word.agg(list)
    trees = [parse.tree for parse in Parser(reader.grammar).parse_many(sentences)]
    for options in ({}, {"unit": "token", "end": True}, {"punctuation": False, "lags": 1}):
        own = reader.metrics(text, add="all", trees=trees, **options)
        pd.testing.assert_frame_equal(own, reader.metrics(text, add="all", **options))


def test_trees_may_be_cut_otherwise_than_the_text(reader):
    trees = [
        "(S (`` ``) (NP (JJ Well-fed) (NNS owls)) (VP (MD can) (RB not) (VP (VB fly))) (. .))",
        "(S (NP (NNS Bats)) (VP (VBP don't)) (. .) ('' ''))",
    ]
    table = reader.metrics("well - fed owls cannot fly bats don't", trees=trees)
    assert table.tag.tolist() == ["``+JJ", "", "", "NNS", "MD+RB", "VB+.", "NNS", "VBP+.+''"]
    assert digits(table) == ("00012201", "11111010", "00011011", "11111010")
    assert table.depth.tolist() == [2, 2, 2, 2, 2, 3, 2, 2]
    plain = reader.metrics("well - fed owls cannot fly bats don't")
    pd.testing.assert_frame_equal(table[list(plain)], plain)


def test_a_mismatch_shows_its_place(reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.mrg").write_text(f"{OBJECT}\n{SUBJECT}\n")
    bank = Treebank.read("gold.mrg")
    first, second = (" ".join(words[:-1]) + "." for words in bank.sentences())
    for texts, message in [
        (
            [first, second.replace("senator", "senate")],
            r"gold.mrg, line 2: .* the \[senate\] disliked.* tree 2 .* the \[senator\] .*token 6",
        ),
        ([first], r"line 2: the text has ended where tree 2 has '\[The\] reporter"),
        ([first, second, "Owls hoot."], r"\[Owls\] hoot.' after the last of the 2 trees"),
    ]:
        with pytest.raises(InputError, match=message):
            reader.metrics(texts, trees=bank)
        with pytest.raises(InputError, match=message):
            reader.annotate(pd.DataFrame({"sentence": texts}), trees=bank)
    # A sentence that recurs needs its tree only once.
    texts = [first, first, second, first]
    pd.DataFrame({"sentence": texts}).to_csv("items.csv", index=False)
    options = "-g english-fast -i items.csv --trees gold.mrg --add integration_cost"
    done = CliRunner().invoke(cli, ["surprisal", *options.split()])
    assert pd.read_csv(io.StringIO(done.stdout)).integration_cost.tolist() == [9, 9, 7, 9]


def test_a_sentence_may_recur_before_a_tree_that_begins_like_it(reader):
    short = "(S (NP (NNS Owls)) (VP (VBP hoot)) (. .))"
    trees = [short, short.replace("hoot)", "hoot) (ADVP (RB often))")]
    table = reader.metrics(["Owls hoot.", "Owls hoot.", "Owls hoot often."], trees=trees)
    assert table.open_dependencies.tolist() == [1, 0, 1, 0, 1, 1, 0]


def test_a_failed_parse_has_no_values_and_an_empty_tree_keeps_its_number(reader):
    trees = ["(S (-NONE- *))", "(NOPARSE Hoo hoo !)", POSSESSIVE]
    with pytest.warns(PcfgrsWarning, match="1 sentence.*'Hoo hoo !'"):
        table = tree_measures(trees)
    assert table.sentence.tolist() == [1] * 3 + [2] * 6
    assert table[MEMORY].isna().sum(axis=1).tolist() == [4] * 3 + [0] * 6
    with pytest.warns(PcfgrsWarning, match="1 sentence"):
        table = reader.metrics(["Hoo hoo!", "Owls' nests, may fall"], trees=trees)
    assert table.integration_cost.fillna(-1).tolist() == [-1, -1, 1, 1, 1, 0]
    with pytest.raises(InputError, match="tree 3 has"):
        reader.metrics(["Hoo hoo!", "Bats"], trees=trees)


def test_tree_measures_refuses_what_trees_cannot_give():
    with pytest.raises(InputError, match="does not come from a tree"):
        tree_measures([OBJECT], "syntactic_surprisal")
    with pytest.raises(InputError, match="no trees"):
        tree_measures(["(S (-NONE- *))"])
    assert "integration_cost" not in tree_measures(["(S (NP (N owls)) (VP (V hoot)))"])
