import pickle
import random

import pandas as pd
import pytest
from hypothesis import given, settings

from conftest import interrupted
from oracles.search_oracle import RELATIONS, nodes_of, patterns
from pcfgrs import InputError, Tree, Treebank

BANK = Treebank(
    [
        "(S (NP-SBJ (DT the) (NN owl)) (VP (VBD gave) (NP (PRP$ its) (NN chick)) (NP (NNS mice))))",
        "(S (NP (NP (NNP Ada)) (, ,) (NP (DT a) (NN bat)) (, ,)) (VP (MD can) (VP (VB fly))))",
        "(SBAR (WHNP-1 (WP what)) (S (NP-2 (NNS owls)) (VP (VBP eat) (NP (-NONE- *T*-1)))))",
    ]
)


def random_tree(dice, depth=3, childless=True):
    def below():
        return (
            random_tree(dice, depth - 1, childless)
            if depth and dice.random() < 0.7
            else dice.choice("xy")
        )

    width = dice.choice([0] * childless + [1, 1, 2, 2, 3])
    return Tree(dice.choice(["A", "B", "C", "A-X"]), [below() for _ in range(width)])


def crossing(tree, dice):
    """The same tree with its words shuffled, and each leaf's place in preorder."""
    places = list(range(len(tree.leaves())))
    dice.shuffle(places)
    order = []

    def shuffled(node):
        if isinstance(node, str):
            return [place := places.pop()], f"{place}={node}"
        children = sorted(map(shuffled, node.children), key=lambda child: min(child[0]))
        text = " ".join(child[1] for child in children)
        return [place for child in children for place in child[0]], f"({node.label} {text})"

    order, text = shuffled(tree)
    return text, order


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    dice = random.Random(0)
    trees = [random_tree(dice) for _ in range(6)]
    texts, orders = zip(
        *(crossing(random_tree(dice, 2, False), dice) for _ in range(5)), strict=True
    )
    path = tmp_path_factory.mktemp("search") / "crossing.discbracket"
    path.write_text("\n".join(texts))
    bank = Treebank(trees) + Treebank.read(path)
    return bank, list(map(nodes_of, bank, [None] * len(trees) + list(orders)))


def bindings(bank, pattern, **options):
    found = bank.search(pattern, **options)
    return [(match.tree, *match._paths) for match in found]


@pytest.mark.parametrize("sign", RELATIONS)
def test_each_relation_is_its_definition(samples, sign):
    bank, trees = samples
    expected = [
        (number, a.path, b.path)
        for number, nodes in enumerate(trees)
        for a in nodes
        for b in nodes
        if RELATIONS[sign](a, b, nodes)
    ]
    assert expected and sorted(bindings(bank, f"__ {sign} __=b", all_bindings=True)) == expected


@settings(max_examples=150)
@given(patterns())
def test_random_patterns_agree_with_brute_force(samples, pattern):
    (bank, trees), (text, names, meaning) = samples, pattern
    chosen = [at for at, nodes in enumerate(trees) if 3 < len(nodes) < 14]
    expected = {
        (number, node.path, *(way[name].path if name in way else None for name in names))
        for number, at in enumerate(chosen)
        for node in trees[at]
        for way in meaning(node, trees[at], {})
    }
    every, once = (bindings(bank[chosen], text, all_bindings=flag) for flag in (True, False))
    assert len(every) == len(expected) and set(every) == expected
    assert [found[:2] for found in once] == sorted({found[:2] for found in expected})
    assert set(once) <= expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_random_patterns_agree_with_nltk():
    from nltk import tgrep
    from nltk.tree import ParentedTree

    # NLTK's words have no parents, and it finds a sister by equality, so every node is distinct.
    dice, serial = random.Random(1), iter(range(10**6))

    def numbered(node):
        if isinstance(node, str):
            return Tree("T", [f"{node}{next(serial)}"])
        return Tree(node.label, map(numbered, node.children))

    def pattern(depth):
        signs = "< > << >> <, <- <2 >, >- >2 <: >: <<, >>, <<: $ $. $, $.. $,, . , .. ,,"
        node = dice.choice(["A", "B", "C|T", "/^A/", "/^[A-Z]/"])
        conditions = [
            f"{dice.choice(['', '', '!'])}{dice.choice(signs.split())} ({pattern(depth - 1)})"
            for _ in range(dice.randint(0, 2) if depth else 0)
        ]
        return f"{node} {dice.choice([' & ', ' | ', ' ']).join(conditions)}"

    bank = Treebank(numbered(random_tree(dice, 3, False)) for _ in range(6))
    theirs = [ParentedTree.fromstring(str(tree)) for tree in bank]
    for text in (pattern(2) for _ in range(40)):
        positions = tgrep.tgrep_positions(text, theirs)
        expected = [(number, path) for number, paths in enumerate(positions) for path in paths]
        assert bindings(bank, text) == expected, text


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("@NP <, (@NP $+ (/,/ $+ (@NP $+ /,/=comma))) <- =comma", ["Ada , a bat ,"]),
        (
            r"@SBAR < /^WH.*-([0-9]+)$/#1%i << (/^-NONE-/ < /^\*T\*-([0-9]+)$/#1%i)",
            ["what owls eat *T*-1"],
        ),
        (r"/^NP-(\d)/#1%i : /^\*T\*-(\d)/#1%i", []),
        ("VP <... { VBD ; NP < PRP$ ; NP }", ["gave its chick mice"]),
        ("VP <... { VBD ; NP }", []),
        ('NP < "," | NP-2', ["Ada , a bat ,", "owls"]),
        ("S < (VP < MD | VP < VBP) > SBAR|ROOT", ["owls eat *T*-1"]),
        ("_ROOT_ !< @NP", ["what owls eat *T*-1"]),
        ("VP=top <+(VP) VB < ~top", ["can fly"]),
        ("/(?i)^ada$/", ["Ada"]),
        ("@NP <# NN", ["the owl", "its chick", "a bat"]),
        ("S <<# gave", ["the owl gave its chick mice"]),
        ("__ >># (S < NP-2)", ["eat *T*-1", "eat", "eat"]),
        ("VBP ># VP", ["eat"]),
    ],
)
def test_patterns_of_each_kind(pattern, words):
    assert [line.words for line in BANK.search(pattern).concordance()] == words


def test_head_rules_come_from_a_file(tmp_path):
    (tmp_path / "heads").write_text("NP left DT\n")
    assert [str(m["h"]) for m in BANK.search("NP-SBJ <# __=h", heads=tmp_path / "heads")] == [
        "(DT the)"
    ]


@pytest.mark.parametrize(
    ("pattern", "place", "problem"),
    [
        ("", 1, "expected a node"),
        ("NP <", 5, "expected a node"),
        ("NP VP", 4, "expected a relation"),
        ("NP < (NN", 9, r"expected \)"),
        ("NP < NN)", 8, "closes nothing"),
        ("é < /(N/", 5, "regular expression"),
        (r"/\p{Nothing}/", 1, "property not found"),
        ("NP < /N", 6, "no closing /"),
        ("NP <0 NN", 4, "count from 1"),
        ("NP !< NN=a", 10, "cannot have a name"),
        ("NP < =a", 7, "earlier node"),
        ("/N/#1%a", 5, "groups"),
        ("(" * 10**5, 102, "nested"),
        ("A " + "!" * 10**5 + "< B", 104, "nested"),
        ("A" + "".join(f" < B=b{n}" for n in range(10**4)), 1, "too many"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_pattern_is_pointed_at(pattern, place, problem):
    with pytest.raises(InputError, match=f"character {place}: .*{problem}") as caught:
        BANK.search(pattern)
    assert str(caught.value).splitlines()[-1] == "  " + " " * min(place - 1, 60) + "^"


def test_large_patterns_and_deep_trees_are_quick():
    deep = Treebank(["(A " * 9000 + "x" + ")" * 9000])
    assert len(deep.search("A <<: x")) == 9000 and len(deep.search("x")[0].path) == 9000
    assert len(BANK.search("S" + " < VP" * 10**4)) == 3
    assert len(BANK.search("S" + "".join(f" << __=b{n}" for n in range(130)) + " < NP-2")) == 1
    assert not Treebank(["(A " * 150 + "x" + ")" * 150]).search("A << (" * 90 + "y" + ")" * 90)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_slow_search_is_interrupted(threads):
    names = range(12)
    pattern = (
        "S" + "".join(f" : __=n{n}" for n in names) + "".join(f" < =n{n}" for n in names) + " < Z"
    )
    bank = Treebank(list(BANK) * 200)
    with interrupted():
        bank.search(pattern, threads)


def test_matches_as_tables_and_pictures():
    found = BANK.search("@NP=words < /^NN/=noun ?< DT=article")
    frame = found.to_pandas()
    assert frame.noun.tolist() == ["owl", "chick", "mice", "Ada", "bat", "owls"]
    assert frame.words.tolist() == frame.words_.tolist() and frame.article.count() == 2
    assert found[1]["article"] is None and found[1].span == (3, 5)
    assert found[-1].parent.label == "S" and found[1:3].tree_numbers() == [0]
    assert list(pickle.loads(pickle.dumps(found[1:]))) == list(found)[1:]
    html = Treebank(["(S (N <b>) (V x))"]).search("V")._repr_html_()
    assert "&lt;b&gt;" in html and "<svg" in html
    assert BANK.search("Z").to_pandas().empty and repr(Treebank([]).search("Z")) == "<0 matches>"


def test_threads_change_nothing():
    bank = Treebank(list(BANK) * 300)
    one, two = (list(bank.search("@NP << __=x", n, all_bindings=True).rows()) for n in (1, 3))
    assert one == two and len(one) == 300 * len(BANK.search("@NP << __=x", all_bindings=True))


def test_a_gap_shows_in_a_concordance(tmp_path):
    (tmp_path / "a.discbracket").write_text("(S (VP (N 0=Mice) (V 3=eat)) (N 1=owls) (M 2=do))")
    found = Treebank.read(tmp_path / "a.discbracket").search("VP")
    assert found.concordance() == [(0, "", "Mice … eat", "")] and found[0].span == (0, 4)


def test_the_command(cli, tmp_path):
    BANK[:2].write(tmp_path / "a.mrg")
    BANK[2:].write(tmp_path / "b.mrg")
    assert cli("search", "VP < MD=m", "a.mrg", "--node", "m").stdout == "(MD can)\n"
    counts = cli("search", "DT", "*.mrg", "--show", "counts").stdout
    assert counts.splitlines()[1:] == ["a.mrg\t2\t2\t13", "b.mrg\t0\t1\t3"]
    cli("search", "NP < /,/=mark", "a.mrg", "-o", "found.csv")
    row = pd.read_csv(tmp_path / "found.csv").iloc[0]
    assert (row.file, row.line, row.mark, row.words) == ("a.mrg", 2, ",", "Ada , a bat ,")
    cli("search", "DT", "a.mrg", "-o", "found.svg")
    assert (tmp_path / "found.svg").read_text().count("<svg") == 1
    assert "character 5" in cli("search", "NP <", "missing.mrg", status=1).stderr
