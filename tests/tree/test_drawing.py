from itertools import pairwise
from xml.etree import ElementTree

from hypothesis import given
from wcwidth import wcswidth

from oracles.tree_samples import trees
from pcfgrs import Tree, Treebank

SVG = "{http://www.w3.org/2000/svg}"
SAMPLES = trees(["S", "NP", "A-LONG-LABEL", "名詞"], ["a", "owl", "ふくろう", "e\u0301", "<&>"])


def test_text_art():
    tree = Tree.from_string("(S (NP (D the) (N 梟)) (VP saw (NP ) (P up)))")
    assert tree.to_text().split("\n") == [
        "        S",
        "   ┌────┴─────┐",
        "   NP         VP",
        " ┌─┴─┐    ┌───┼───┐",
        " D   N    │   NP  P",
        " │   │    │       │",
        "the  梟  saw      up",
    ]


@given(SAMPLES)
def test_every_line_of_text_art_ends_at_text(tree):
    # One cell for each column, so a wide character fills two.
    grid = ["".join(c * wcswidth(c) for c in line) for line in tree.to_text().split("\n")]
    assert tree.to_text().split("\n")[-1].split() == tree.leaves()
    for upper, lower in pairwise(line.ljust(max(map(len, grid))) for line in grid):
        for above, below in zip(upper, lower, strict=True):
            assert above not in "│┌┬┐┼" or below not in " ─"
            assert below not in "│┴┼" or above not in " ─"


@given(SAMPLES)
def test_svg_shows_the_words_in_order(tree):
    texts = list(ElementTree.fromstring(tree._repr_svg_()).iter(f"{SVG}text"))
    words = [text for text in texts if text.get("font-style")]
    assert [word.text for word in words] == tree.leaves()
    assert all(int(a.get("x")) < int(b.get("x")) for a, b in pairwise(words))
    assert [t.text for t in texts if t not in words] == [node.label for node in tree.subtrees()]


def test_words_stay_text():
    tree = Tree("<b>", ["</svg><script>", "\x1b[2J", "\\input{x}%\n", "a,b=[c]--"])
    shown = [text.text for text in ElementTree.fromstring(tree.to_svg()).iter(f"{SVG}text")]
    assert shown[:3] == ["<b>", "</svg><script>", "\\x1b[2J"]
    assert "<script>" not in Treebank([tree])._repr_html_()
    assert "\x1b" not in tree.to_text() + tree.to_text(max_width=0)
    assert r"[{\textbackslash{}input\{x\}\%\textbackslash{}n}, tier=word]" in tree.to_latex()
    assert "[{a,b=[c]-{}-}, tier=word]" in tree.to_latex()


def test_command(cli, tmp_path):
    owls = Tree.from_string("(S (NP ) (V hoot))")
    assert cli("draw", owls).stdout == owls.to_text() + "\n"
    cli("draw", "-n", "2", "-o", "a.svg", stdin=f"(N a)\n(())\n{owls}\n")
    assert (tmp_path / "a.svg").read_text(encoding="utf-8") == owls.to_svg() + "\n"
    table = f"fragment\tcount\n{owls}\t7\n"
    assert cli("draw", "--format", "latex", stdin=table).stdout == f"% count 7\n{owls.to_latex()}\n"
    assert "line 3" in cli("draw", stdin=f"{table}(N a\t1\n", status=1).stderr
    assert cli("draw", stdin="(S\t(NP )\n\t(V hoot))").stdout == owls.to_text() + "\n"
    assert "standard input, line 2" in cli("draw", stdin="(N a)\n(N b", status=1).stderr
