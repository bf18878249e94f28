"""Trees with crossing branches: splitting, joining, cleaning, drawing and scoring them."""

import math
import pickle
from collections import Counter
from contextlib import nullcontext
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conftest import ROOT
from oracles.tree_samples import constituents, crossing_trees
from pcfgrs import Grammar, Parser, Tree, Treebank, dop, evaluate
from pcfgrs.errors import InputError, PcfgrsWarning

# One label is spelt like a part, and twins under one parent are common.
LABELS = ["VP", "VP", "NP", "VP*1"]
WORDS = [("a", "N"), ("b", "V"), ("VP*2", "N"), (",", "$,")]
TREES = crossing_trees(LABELS, WORDS)
BANKS = st.lists(TREES, min_size=1, max_size=3).map(Treebank)
RICH = Tree.from_string("(S (N 1=John) (VP (A 2=rich) (V 0=is)))")


def stretches(positions):
    starts = sorted(at for at in positions if at - 1 not in positions)
    return list(
        zip(starts, sorted(at + 1 for at in positions if at + 1 not in positions), strict=True)
    )


def test_words_keep_their_order_and_children_are_sorted():
    assert str(RICH) == "(S (VP (V 0=is) (A 2=rich)) (N 1=John))"
    assert RICH.pos() == [("is", "V"), ("John", "N"), ("rich", "A")]
    assert Tree.from_string("(S (VP (V is) (A rich)) (N John))") != RICH
    assert RICH[0] == Tree.from_string("(VP (V is) (A rich))")
    assert Tree("T", ["so", RICH, RICH]).leaves() == ["so", *RICH.leaves() * 2]
    assert RICH.to_nltk().leaves() == ["0=is", "2=rich", "1=John"]
    assert Tree.from_nltk(RICH.to_nltk()) == RICH


@given(TREES)
def test_spans_are_the_stretches_of_each_node(tree):
    expected = [(label, *run) for label, held, _ in constituents(tree) for run in stretches(held)]
    assert tree.spans() == expected
    assert tree.is_crossing == (len(expected) > len(constituents(tree)))


@given(BANKS)
@pytest.mark.filterwarnings("ignore:.*kept as a label")
def test_splitting_makes_a_node_of_each_stretch_and_joining_undoes_it(bank):
    split = bank.split_gaps()
    assert not split.is_crossing and split.sentences() == bank.sentences()
    for whole, parts in zip(bank, split, strict=True):
        assert Counter(s[1:] for s in parts.spans()) == Counter(s[1:] for s in whole.spans())
    assert split.join_gaps() == bank
    assert pickle.loads(pickle.dumps(split)).join_gaps() == bank
    assert (split[::-1] + bank).join_gaps() == bank[::-1] + bank
    assert Treebank(list(split)).join_gaps() == bank
    assert split.binarize().unbinarize().join_gaps() == bank == bank.binarize().unbinarize()


def test_parts_are_read_from_their_spelling_only_on_request():
    bank = Treebank(["(S (A 0=a 2=c) (A 1=b 3=d))"])
    printed = Treebank([str(bank.split_gaps()[0])])
    assert str(printed[0]) == "(S (A*1 a) (A**1 b) (A*2 c) (A**2 d))"
    with pytest.warns(PcfgrsWarning, match="decode=True"):
        assert printed.join_gaps() == printed
    assert printed.join_gaps(decode=True) == bank


@given(TREES)
def test_cleaning_closes_the_gaps_of_removed_words(tree):
    kept = [at for at, (_, tag) in enumerate(tree.pos()) if tag != "V"]
    expected = [
        (label, frozenset(kept.index(at) for at in held if at in kept), is_tag)
        for label, held, is_tag in constituents(tree)
        if held.intersection(kept)
    ]
    bank = Treebank([tree])
    found = [node for left in bank.clean(drop=["V"]) for node in constituents(left)]
    assert Counter(found) == Counter(expected)
    assert bank.split_gaps().clean(drop=["V"]).sentences() == bank.clean(drop=["V"]).sentences()


@given(BANKS)
def test_every_way_out_leads_back(tmp_path_factory, bank):
    folder = tmp_path_factory.mktemp("formats")
    for name in ("a.export", "a.discbracket", "a.mrg"):
        bank.write(folder / name)
        assert Treebank.read(folder / name, attach_punctuation=False) == bank
    bank.save(folder / "a.pcfgrs")
    assert Treebank.load(folder / "a.pcfgrs") == Treebank.read(folder / "a.pcfgrs") == bank
    assert Treebank(map(str, bank)) == pickle.loads(pickle.dumps(bank)) == bank


def test_plain_brackets_refuse_crossing_branches(tmp_path):
    with pytest.raises(InputError, match="split_gaps"):
        Treebank([RICH]).write(tmp_path / "a.mrg", format="brackets")


def test_version_2_still_opens():
    assert Treebank.load(ROOT / "tests/saved/treebank-2.pcfgrs").join_gaps() == Treebank([RICH] * 2)


@given(TREES)
def test_attached_punctuation_makes_no_gap(tree):
    attached = Treebank.from_string(str(tree))[0]
    loose = {min(held) for _, held, _ in constituents(tree)} & {
        at for at, _ in enumerate(tree.leaves()) if _hangs_from_root(tree, at)
    }
    before, after = constituents(tree), constituents(attached)
    without = [
        Counter((label, held - loose) for label, held, _ in side) for side in (before, after)
    ]
    assert without[0] == without[1] and attached.pos() == tree.pos()
    for _, held, _ in after:
        gaps = zip(stretches(held), stretches(held)[1:], strict=False)
        assert not any(set(range(left[1], right[0])) <= loose for left, right in gaps)


def _hangs_from_root(tree, position):
    above = [label for label, held, _ in constituents(tree) if position in held]
    return above == ["ROOT", "$,"]


@given(st.data(), st.booleans())
def test_scores_are_of_sets_of_positions(data, gaps_only):
    gold = data.draw(crossing_trees(LABELS, WORDS))
    sentence = [*gold.pos(), ("a", "N"), (".", "$.")]
    gold, predicted = (data.draw(crossing_trees(LABELS, WORDS, sentence=sentence)) for _ in "ab")
    kept = [at for at, (_, tag) in enumerate(sentence) if tag[0] != "$"]

    def brackets(tree):
        found = [
            (label, frozenset(kept.index(at) for at in held if at in kept))
            for label, held, is_tag in constituents(tree)[1:]
            if not is_tag
        ]
        return Counter(one for one in found if len(stretches(one[1])) > gaps_only)

    wanted, given = brackets(gold), brackets(predicted)
    crossing = sum(any(a & b and a - b and b - a for _, b in wanted) for _, a in given.elements())
    score = evaluate([gold], [predicted], gaps_only=gaps_only).sentences[0]
    counts = (wanted & given).total(), wanted.total(), given.total(), crossing
    assert (score.matched, score.gold, score.predicted, score.crossing) == counts


def test_a_parameter_file_may_have_the_settings_of_disco_dop(tmp_path):
    (tmp_path / "a.prm").write_text("DELETE_LABEL S\nDELETE_WORD John\nDISC_ONLY 0\nTED 0\n")
    score = evaluate([RICH], ["(S (VP (V is) (N John) (A rich)))"], prm=tmp_path / "a.prm")
    assert (score.f1, score.sentences[0].words) == (100, 2)


TRAINERS = {
    "mle": Grammar.mle,
    "smoothed": Grammar.from_treebank,
    "split": lambda bank: Grammar.from_treebank(bank.split_gaps()),
    "latent": lambda bank: Grammar.from_treebank(bank, cycles=1, threads=1),
    "dop": dop.Model.train,
}


@pytest.mark.parametrize("train", TRAINERS.values(), ids=TRAINERS)
def test_parses_come_back_with_their_crossing_branches(train):
    # The user's own VP*1 is no part.
    tree = Tree.from_string("(ROOT (S (VP (V 0=is) (A 2=rich)) (VP*1 (N 1=John))))")
    model = pickle.loads(pickle.dumps(train(Treebank([tree] * 3))))
    parse = Parser(model).parse(["is", "John", "rich"])
    assert parse.tree == tree
    assert parse.logprob == pytest.approx(model.logprob(tree))


@pytest.mark.parametrize("kind", ["smoothed", "latent", "dop"])
@pytest.mark.parametrize("words", ["a b", "b c", "a c", "c b a", "a b c a b c"])
def test_a_part_without_its_partner_makes_no_parse(kind, words):
    model = TRAINERS[kind](Treebank(["(S (VP (N 0=a) (V 2=c)) (M 1=b))"]))
    parses = [Parser(model).parse(words), *Parser(model).kbest(words, 5)]
    for objective in ["parse", "derivation", "shortest"] if kind == "dop" else []:
        parses.append(Parser(model, objective=objective).parse(words))
    for parse in parses:
        assert parse.logprob == pytest.approx(model.logprob(parse.tree))
        assert parse.logprob > -math.inf and "*" not in str(parse.tree)


@settings(max_examples=40)
@given(BANKS, st.sampled_from(list(TRAINERS)), st.data())
def test_a_parse_has_the_probability_of_its_joined_tree(bank, kind, data):
    model = TRAINERS[kind](bank)
    words = data.draw(st.lists(st.sampled_from(bank[0].leaves()), min_size=1, max_size=5))
    best = Parser(model).kbest(words, 6)
    assert len({parse.tree for parse in best}) == len(best)
    drawn = Parser(model).sample(words, 4) if best and kind != "dop" else []
    for parse in [*best, *drawn, *filter(None, Parser(model).parse_many([words]))]:
        assert parse.logprob == pytest.approx(model.logprob(parse.tree))


def test_the_best_trees_are_the_most_probable_split_forms():
    bank = Treebank(
        [
            "(S (VP (N 0=a) (N 2=a)) (N 1=a))",
            "(S (VP (N 0=a) (N 2=a) (N 4=a)) (N 1=a) (N 3=a))",
            "(S (VP (N a)) (S (N a) (N a)))",
        ]
    )
    grammar = Grammar.from_treebank(bank, 0, 1)
    # The same rules, with the parts as labels like any other.
    split = Grammar.from_treebank(Treebank(map(str, bank.split_gaps())), 0, 1)
    derived = Parser(split).kbest("a a a a", 300)
    joined = Treebank([parse.tree for parse in derived]).join_gaps(decode=True).split_gaps()
    exact = [it.logprob for it, tree in zip(derived, joined, strict=True) if it.tree == tree]
    assert 10 < len(exact) < 150
    assert [it.logprob for it in Parser(grammar).kbest("a a a a", 10)] == pytest.approx(exact[:10])


@pytest.mark.parametrize("kind", ["smoothed", "dop"])
def test_a_sentence_with_stray_parts_in_all_its_best_derivations_gets_a_tree_without_gaps(kind):
    tree = "(S (VP (N 0=a) (N 2=a) (N 4=a)) (NP (N 1=a) (N 3=a) (N 5=a)))"
    train = dop.Model.train if kind == "dop" else Grammar.from_treebank
    model = train(Treebank([tree]), horizontal=0, vertical=1)
    model = model.with_settings(objective="parse", k=2) if kind == "dop" else model
    gives_up = pytest.warns(PcfgrsWarning, match='begins "a a a a a a", so a likelier tree')
    with nullcontext() if kind == "dop" else gives_up:
        parse = Parser(model).parse(["a"] * 30)
    assert not parse.tree.is_crossing
    assert -math.inf < parse.logprob == pytest.approx(model.logprob(parse.tree))


@pytest.mark.parametrize("kind", ["mle", "smoothed", "latent"])
def test_a_tree_is_scored_with_given_tags_as_its_parse_was(kind):
    tags = ["A", "V", "A"]
    grammar = TRAINERS[kind](Treebank([RICH, "(S (A rich) (V is) (A rich))"] * 9))
    parse = Parser(grammar).parse("John is is", tags=tags)
    assert -math.inf < parse.logprob == pytest.approx(grammar.logprob(parse.tree, tags=tags))
    assert grammar.logprob(parse.tree) == -math.inf
    with pytest.raises(InputError, match="2 tags for the 3 tokens"):
        grammar.logprob(parse.tree, tags=tags[:2])


def test_samples_and_fragments_keep_the_order_of_the_words():
    bank = Treebank([RICH] * 2)
    assert Grammar.mle(bank).sample(1) == [RICH]
    assert str(bank.split_gaps()[0]) in [row[0] for row in dop.fragments(bank)]


def test_a_picture_shows_the_gap():
    assert RICH.to_text(mark=(0,)).split("\n") == [
        " S",
        " ├─────┐",
        "«VP»   │",
        " ├─────│─────┐",
        " V     N     A",
        " │     │     │",
        " is   John  rich",
    ]
    assert "2=rich" in RICH.to_text(max_width=0) and "rich$_{2}$" in RICH.to_latex()


@given(TREES)
def test_pictures_keep_every_label_and_the_order_of_the_words(tree):
    lines = tree.to_text().split("\n")
    assert lines[-1].split() == tree.leaves()
    labels = [text for line in lines[:-1:2] for text in line.split() if text != "│"]
    assert Counter(labels) == Counter(node.label for node in tree.subtrees())
    texts = ElementTree.fromstring(tree.to_svg()).iter("{http://www.w3.org/2000/svg}text")
    words = sorted((int(text.get("x")), text.text) for text in texts if text.get("font-style"))
    assert [word for _, word in words] == tree.leaves()


def test_commands(cli):
    split = cli("treebank", "split-gaps", "-", stdin=str(RICH)).stdout
    assert split == "(S (VP*1 (V is)) (N John) (VP*2 (A rich)))\n"
    assert "join-gaps" in cli("treebank", "split-gaps", "-", stdin=split, status=1).stderr
    assert cli("treebank", "join-gaps", "-", stdin=split).stdout == f"{RICH}\n"
    export = cli("treebank", "convert", "-", "--format", "export", stdin=str(RICH)).stdout
    assert export.split("\n") == [
        "#BOS 1",
        "is\tV\t--\t--\t500",
        "John\tN\t--\t--\t501",
        "rich\tA\t--\t--\t500",
        "#500\tVP\t--\t--\t501",
        "#501\tS\t--\t--\t0",
        "#EOS 1",
        "",
    ]
