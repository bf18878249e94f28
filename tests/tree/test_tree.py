import copy
import inspect
import pickle
from types import SimpleNamespace

import nltk
import pytest
from hypothesis import given

from oracles.tree_samples import chain, trees
from pcfgrs import LimitError, Tree, Treebank, TreeError

OWLS = "(S (NP (D the) (N owls)) (V hoot))"


def test_parts():
    tree = Tree.from_string("( S\n(NP the (N owls) )(V hoot)(X ))")
    assert str(tree) == "(S (NP the (N owls)) (V hoot) (X ))"
    assert tree.label == "S"
    assert tree.children[0].children == ["the", Tree("N", ["owls"])]
    assert tree.leaves() == ["the", "owls", "hoot"]
    assert tree.pos() == [("the", "NP"), ("owls", "N"), ("hoot", "V")]
    assert (tree.depth(), tree.file, tree.line) == (3, None, None)


def test_equality_is_by_content():
    tree = Tree.from_string(OWLS)
    from_bank = Treebank.from_string(f"(X y) {OWLS}")[1]
    assert tree == from_bank and len({tree, from_bank}) == 1
    assert Tree("A", ["b"]) != Tree("A", [Tree("b")])
    assert tree != OWLS


@given(trees(["S", "NP-1", ",", "a"], ["a", ",", "\\", "é\u00a0b", "longer-than-sixteen-bytes"]))
def test_every_form_reads_back(tree):
    assert Tree.from_string(str(tree)) == tree
    assert eval(repr(tree)) == tree
    assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == tree
    assert Tree.from_nltk(tree.to_nltk()) == tree
    assert tree.to_nltk().pos() == tree.pos()


def test_nltk_reads_what_we_write():
    assert nltk.Tree.fromstring(OWLS) == Tree.from_string(OWLS).to_nltk()


@pytest.mark.parametrize(
    ("word", "written"),
    [("file(s)", "file-LRB-s-RRB-"), (":)", ":-RRB-"), ("New York", "New_York"), ("a\nb", "a_b")],
)
def test_a_word_stays_one_leaf(word, written):
    tree = Tree("S", [Tree("N", [word])])
    assert tree.leaves() == [word]
    assert Tree.from_string(str(tree)).leaves() == [written]


def test_a_backslash_escapes_nothing():
    assert Tree.from_string(r"(S (SYM \) (N x))").leaves() == ["\\", "x"]


def test_a_childless_node_is_a_child_without_words():
    tree = Tree.from_string("(NP (N a) (HYPH ) (N b))")
    assert (tree.label, len(tree.children), tree.leaves()) == ("NP", 3, ["a", "b"])
    assert Tree.from_string("(S (NP) (.))") == Tree("S", [Tree("NP"), Tree(".")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no tree"),
        ("(())", "failed parse"),
        ("(A a) (B b)", "2 trees"),
        ("(A a", "lacks a closing"),
        ("(A a))", "too many"),
        ("(A a) b", "followed by"),
        ("[S [N owls]]", "round brackets"),
        ("(S (N file(s)))", "bracket in a word"),
        ("(S (-LRB- () (N a) (-RRB- )))", "bracket in a word"),
        ("(S (VP (V 0=is) (A 3=rich)) (N 1=John))", "position"),
        (chain(10_001), "deep"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_refused(text, cause):
    with pytest.raises(TreeError, match=cause):
        Tree.from_string(text)


@pytest.mark.parametrize(
    ("label", "children"), [(3, ["a"]), ("N", [3]), ("N", [""]), ("", ["a"]), (OWLS, ())]
)
def test_bad_parts_are_refused(label, children):
    with pytest.raises(TreeError):
        Tree(label, children)


def test_the_deepest_tree_needs_no_recursion():
    tree = Tree.from_string(chain(10_000))
    assert pickle.loads(pickle.dumps(tree)) == tree
    assert Treebank([tree]).clean().binarize().unbinarize()[0] == tree
    assert tree.depth() == 10_000
    assert tree.to_text().count("A") == tree.to_svg().count(">A<") == 10_000
    assert tree.to_latex().count("{A}") == 10_000
    shallower = Tree.from_string(chain(1500))
    assert Tree.from_nltk(shallower.to_nltk()) == shallower


def test_a_built_tree_and_a_read_one_behave_alike():
    read = Tree.from_string("(S (NP the (N owls)) (V hoot) (X ))")
    built = Tree("S", iter([read[0], Tree("V", "hoot"), Tree("X")]))
    for tree in (read, built, Tree("T", built)[0], Tree.from_string(f"(T a {read})")[1]):
        assert tree == read and hash(tree) == hash(read) and type(tree[0]) is Tree
        assert (len(tree), tree[-3][0], tree[0, 1, 0], tree[1:]) == (
            3,
            "the",
            "owls",
            list(read)[1:],
        )
        assert [node.label for node in reversed(tree)] == ["X", "V", "NP"]
        assert [node.label for node in tree.subtrees()] == ["S", "NP", "N", "V", "X"]
        assert list(tree.subtrees("N")) == [tree[0][1]] and not list(tree.subtrees("owls"))
        with pytest.raises(IndexError, match="S has no child number 3"):
            tree[3]
    assert (Tree.__name__, Tree.__module__) == ("Tree", "pcfgrs.tree.tree")
    assert list(inspect.signature(Tree).parameters) == ["label", "children"]


def test_a_word_that_nltks_tagger_left_without_a_tag_is_refused():
    with pytest.raises(TreeError, match="a label must be a string, not None"):
        Tree.from_nltk(nltk.Tree("NP", [("owls", None)]))


def test_a_tree_may_be_built_a_level_at_a_time():
    tree = Tree("A", ["a"])
    for _ in range(200_000):
        tree = Tree("A", [tree])
    assert tree.depth() == 200_001
    del tree
    with pytest.raises(LimitError):
        tree = Tree("A", ["a"])
        for _ in range(40):
            tree = Tree("A", [tree, tree])


def test_labels_keep_their_roles_under_a_new_parent():
    (binary,) = Treebank(["(S (A a) (B b) (C c))"]).binarize()
    assert str(Treebank([Tree("T", [binary])]).unbinarize()[0]) == "(T (S (A a) (B b) (C c)))"


def test_stanzas_and_benepars_trees():
    """The stand-ins have the attributes that those libraries' classes have."""

    def stanza_tree(tree):
        if isinstance(tree, str):
            return SimpleNamespace(label=tree, children=())
        return SimpleNamespace(label=tree.label, children=tuple(map(stanza_tree, tree)))

    tree = Tree("ROOT", [Tree.from_string(OWLS), Tree("X", ["New York"])])
    sentence = SimpleNamespace(constituency=stanza_tree(tree))
    document = SimpleNamespace(sentences=[sentence, sentence])
    assert list(Treebank([sentence.constituency, sentence, document])) == [tree] * 4
    assert len(Treebank(document)) == 2
    span = SimpleNamespace(start=0, sents=[], _=SimpleNamespace(parse_string=OWLS))
    assert list(map(str, Treebank([span, SimpleNamespace(sents=iter([span]))]))) == [OWLS] * 2
    with pytest.raises(TreeError, match="pipeline needs 'constituency'"):
        Treebank([SimpleNamespace(constituency=None)])
    with pytest.raises(TreeError, match="benepar"):
        Treebank(SimpleNamespace(start=0, sents=[], _=SimpleNamespace()))
