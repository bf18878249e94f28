import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from conftest import ROOT
from oracles.tree_samples import chain, trees
from pcfgrs import Tree, Treebank
from pcfgrs.errors import TreeError
from pcfgrs.tree import HeadRules, Picture, draw_all

SAMPLES = trees(["S", "NP", "VP", "NN", "VBZ"], ["a", "owl", "NP"])
OWL = Tree.from_string(
    "(S (NP-SBJ (DT the) (NN owl)) (VP (VBZ sits) (PP (IN on) (NP (NNS roofs)))) (. .))"
)


@given(SAMPLES)
def test_paths_spans_and_productions_agree_with_nltk(tree):
    theirs = tree.to_nltk()
    for path in theirs.treepositions():
        part = theirs[path]
        assert tree[path] == (part if isinstance(part, str) else Tree.from_nltk(part))
    paths = [path for path in theirs.treepositions() if not isinstance(theirs[path], str)]
    assert list(tree.paths()) == paths
    assert list(tree.subtrees()) == [tree[path] for path in paths]
    assert list(map(str, tree.productions())) == list(map(str, theirs.productions()))
    leaves = theirs.treepositions("leaves")
    under = [[at for at, leaf in enumerate(leaves) if leaf[: len(path)] == path] for path in paths]
    assert [span[1:] for span in tree.spans()] == [(held[0], held[-1] + 1) for held in under]


def test_indexing():
    assert (len(OWL), OWL[-1, 0], OWL[1][0][0], OWL[()]) == (3, ".", "sits", OWL)
    assert list(OWL) == OWL.children == [OWL[0], *OWL[1:]]
    assert Tree("NP") and not len(Tree("NP"))
    assert Tree.from_string("(S (A a) (B ) c)").spans()[2] == ("B", 1, 1)
    for index in (3, -4, (0, 0, 0, 0), 10**30):
        with pytest.raises(IndexError, match="no child"):
            OWL[index]
    with pytest.raises(TypeError, match="children's numbers"):
        OWL["NP"]


def test_filters_and_new_labels():
    assert [str(node) for node in OWL.subtrees("NP")] == ["(NP (NNS roofs))"]
    assert [node.label for node in OWL.subtrees(lambda node: len(node) == 3)] == ["S"]
    assert str(Tree("N", ["N"]).relabel(str.lower)) == "(n N)"
    assert Treebank([OWL]).relabel({"S": "IP"})[0] == Tree("IP", OWL.children)
    with pytest.raises(TreeError, match="new label for S"):
        OWL.relabel(lambda label: None)


def test_heads_and_dependencies(tmp_path):
    assert (OWL.head(), OWL[0].head(), OWL.head_child()) == ("sits", "owl", OWL[1])
    assert [(one.head, one.phrase) for one in OWL.dependencies()] == [
        *((2, "DT"), (3, "NP-SBJ"), (0, "S"), (3, "PP"), (4, "NP"), (3, "."))
    ]
    assert Tree.from_string("(S (VP ))").head() is None
    (tmp_path / "rules").write_text("S left N\nVP right A\n")
    rules = pickle.loads(pickle.dumps(HeadRules(tmp_path / "rules")))
    crossing = Tree.from_string("(S (VP (V 0=is) (A 2=rich)) (N 1=John))")
    assert [one[1:4] for one in crossing.dependencies(rules)] == [
        *(("is", "V", 3), ("John", "N", 0), ("rich", "A", 2))
    ]
    assert crossing.head(tmp_path / "rules") == "John"


@given(SAMPLES)
def test_dependencies_form_a_tree_under_the_head(tree):
    found = tree.dependencies()
    assert [(one.word, one.tag) for one in found] == tree.pos()
    assert [one.word for one in found if not one.head] == [tree.head()]
    for one in found:
        for _ in found:
            one = found[one.head - 1] if one.head else one
        assert not one.head


def test_deep_trees_need_no_recursion():
    tree = Tree.from_string(chain(3000))
    assert tree[(0,) * 3000] == tree.head() == tree.dependencies()[0].word == "x"
    assert len(tree.spans()) == len(tree.productions()) == sum(1 for _ in tree.paths()) == 3000


def test_a_treebank_is_indexed_by_numbers_or_a_mask():
    bank = Treebank(f"(N {word})" for word in "abc")
    mask = [True, False, True]
    for index in (
        mask,
        np.array(mask),
        list(np.array(mask)),
        pd.Series(mask),
        [0, -1],
        range(0, 3, 2),
    ):
        assert bank[index].sentences() == [["a"], ["c"]]
    assert bank[np.int64(1)] == bank[np.array([1])][0] == Tree("N", ["b"])
    assert not bank[[]]
    for index in ([True], [3]):
        with pytest.raises(IndexError):
            bank[index]
    for index in ("a", [0.5], (0, 1)):
        with pytest.raises(TypeError, match="indexed by"):
            bank[index]


def test_pictures_mark_nodes():
    assert "«VP»" in OWL.to_text(mark=(1,)) and "«" not in OWL.to_text()
    assert OWL.to_text(0, mark=[(), (0, 0, 0)]).count("«") == 2
    assert OWL.to_svg(mark=[(0,), (1,)]).count("<rect") == 3
    assert "[{VP}, draw" in OWL.to_latex(mark=(1,))
    both = "".join(draw_all([Picture(OWL, "one <1>", (0,)), Picture(OWL)]))
    assert (both.count("<svg"), both.count("<rect"), both.count("one &lt;1&gt;")) == (1, 2, 1)


GERMAN = "(ROOT (S (NP (ART die) (NN Eule)) (VVFIN ruft) (PP (APPR im) (NN Wald))) ($. .))"


@pytest.mark.parametrize("text", [GERMAN, "(SMAIN (NP (lid de) (n uil)) (ww roept))"])
def test_penn_rules_are_refused_for_other_labels(text, cli):
    tree, bank = Tree.from_string(text), Treebank([text])
    for call in (tree.head, tree.head_child, tree.dependencies, lambda: bank.search("__ !<<# NP")):
        with pytest.raises(TreeError, match=r"for Penn labels.*file of head rules"):
            call()
    assert len(bank.search("NP < __")) == 1
    assert "--heads" in cli("search", "__ ># NP", "-", stdin=text, status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "(S (NP (D the) (N owl)) (VP (V eats) (NP (N mice)) (PP (P at) (NP night))))",
        "(CLAUSE (noun owls) (verb-HD eats))",
        "( (TITLE (-LSB- -LSB-) (VBZ eats) (NN owl)) (ID a.1))",
        "(S (NP (NN owl)) (VP (VBZ eats) (NP (NN mice)) (ADVP (RB very) (ODD late))))",
    ],
)
def test_a_few_other_labels_do_no_harm(text):
    assert Tree.from_string(text).head() == "eats"


def test_punctuation_is_a_head_only_where_a_phrase_rule_names_it(tmp_path):
    rules = tmp_path / "rules"
    rules.write_text("ROOT left $.\nS left VVFIN\nIP right\nLIST left PU\n")
    assert Tree.from_string(GERMAN).head(rules) == "ruft"
    heads = {"(IP (VV 叫) (PU 。))": "叫", "(X ($-LRB- -LRB-) (N a))": "a", "(IP (N 5) (N %))": "%"}
    heads |= {"(LIST (N a) (PU ,) (N b))": ",", "(IP (PU .) (PU !))": "!"}
    assert {text: Tree.from_string(text).head(rules) for text in heads} == heads


def test_every_tree_of_the_english_corpora_has_heads(data):
    for source in ("craft/raw", "gum/dev", "masc"):
        assert all(tree.head() for tree in Treebank.read(data / source))


@pytest.mark.parametrize(
    ("text", "head"),
    [
        ("(NP (# #) (CD 34))", "34"),
        ("(CIT (NP (NNP Lee)) (NP (CD 2004)))", "Lee"),
        ("(S (NP (NNS owls) (CIT (CD 1) (CD 2))) (VP (VBP hoot) (CIT (CD 3))))", "hoot"),
        ("(HEADING (LST (LS 1)) (NP (NNS Results)))", "1"),
    ],
)
def test_a_tree_with_penns_tags_has_a_head_whatever_its_phrases(text, head):
    assert Tree.from_string(text).head() == head


def test_a_foreign_clause_is_refused_though_its_phrases_are_known():
    phrase = "(PP (NP (N a) (N b)) (P c))"
    with pytest.raises(TreeError, match="such as IP-MAT"):
        Tree.from_string(f"(IP-MAT {phrase} {phrase} (VB d))").head()


EXPORT = """#BOS 1
die ART -- NK 500
Eule NN -- HD 500
ruft VVFIN -- HD 501
laut ADJD -- MO 501
. $. -- -- 0
#500 NP -- SB 501
#501 S -- -- 0
#EOS 1
"""
TIGER = """<corpus><s><graph><terminals>
<t id="1" word="die" pos="ART"/><t id="2" word="Eule" pos="NN"/><t id="3" word="ruft" pos="VVFIN"/>
<t id="4" word="laut" pos="ADJD"/><t id="5" word="." pos="$."/></terminals><nonterminals>
<nt id="a" cat="NP"><edge label="NK" idref="1"/><edge label="HD" idref="2"/></nt>
<nt id="b" cat="S"><edge label="SB" idref="a"/><edge label="HD" idref="3"/>
<edge label="MO" idref="4"/></nt></nonterminals></graph></s></corpus>"""


@pytest.mark.parametrize("text", [EXPORT, TIGER])
@pytest.mark.parametrize("edge_labels", [False, True])
def test_an_hd_edge_above_a_word_marks_the_head(tmp_path, text, edge_labels):
    (tmp_path / "trees").write_text(text)
    (rules := tmp_path / "rules").write_text("S left NP\nNP left ART")
    bank = Treebank.read(tmp_path / "trees", edge_labels=edge_labels)
    assert bank.clean() == Treebank(
        ["(ROOT (S (NP (ART die) (NN Eule)) (VVFIN ruft) (ADJD laut)) ($. .))"]
    )
    bank.write(tmp_path / "again.export")
    copies = [bank.clean(), bank + bank, Treebank(list(bank)), pickle.loads(pickle.dumps(bank))]
    for copy in [bank, *copies, Treebank.read(tmp_path / "again.export")]:
        assert copy[0].head() == copy[0].head(rules) == "ruft"
        assert [word.head for word in copy[0].dependencies(rules)] == [2, 3, 0, 3, 3]
        assert copy.search("@NP <# NN", heads=rules)


def test_version_3_keeps_marked_heads():
    assert Treebank.load(ROOT / "tests/saved/treebank-3.pcfgrs")[0].head() == "ruft"
