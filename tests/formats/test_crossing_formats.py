"""Reading NEGRA export, TIGER XML, Alpino XML and discbracket."""

import pytest

from pcfgrs import Tree, Treebank
from pcfgrs.errors import PcfgrsWarning, TreeError

# In each file the bracket hangs from the root, where it would leave a gap in S.
EXPECTED = Tree.from_string(
    "(ROOT (S (VP (NN 0=Mäuse) (VV 4=fangen)) (VM 1=will) ($[ 2=#LRB#) (PPER 3=R&D)) ($. 5=.))"
)
EXPORT = """%% by hand
#FORMAT 3
#BOT WORDTAG
1 NN Y noun
#EOT WORDTAG
#BOS 1 0 0 0 %% a comment
Mäuse\t\tNN\tAcc\tOA\t500
will\tVM\t--\tHD\t501
(\t$(\t--\t--\t0
R&D   PPER   --   SB   501   SB   500   %% a secondary edge
fangen\tVV\t--\tHD\t500
.\t$.\t--\t--\t0
#500\tVP\t--\tOC\t501
#501\tS\t--\t--\t0
#EOS 1
"""
EXPORT_4 = """#BOS 7
Mäuse Maus NN Acc OA 500
will wollen VM -- HD 501
( -- $( -- -- 502
R&D -- PPER -- SB 501 SB 500
fangen fangen VV -- HD 500
. -- $. -- -- 502
#500 -- VP -- OC 501
#501 -- S -- -- 502
#502 -- VROOT -- -- 0
#EOS 7
"""
TIGER = """<?xml version="1.0" encoding="ISO-8859-1"?>
<corpus><head><edgelabel><value name="HD"/></edgelabel></head><body>
<s id="s1"><graph root="s"><terminals>
<t id="1" word="M&#228;use" pos="NN"/><t id="2" word="will" pos="VM"/><t id="3" word="(" pos="$("/>
<t id="4" word="R&amp;D" pos="PPER"><secedge label="SB" idref="v"/></t>
<t id="5" word="fangen" pos="VV" lemma="fängt"/><t id="6" word="." pos="$."/>
</terminals><nonterminals>
<nt id="s" cat="S"><edge label="OC" idref="v"/><edge label="HD" idref="2"/><edge idref="4"/></nt>
<nt id="v" cat="VP"><edge label="HD" idref="5"/><edge label="OA" idref="1"/></nt>
</nonterminals></graph></s>
</body></corpus>
"""
ALPINO = """<?xml version="1.0" encoding="UTF-8"?>
<alpino_ds><node cat="top" rel="top">
<node begin="2" word="(" pt="$(" pos="punct"/><node begin="5" word="." pos="$."/>
<node cat="s" rel="--">
<node begin="3" word="R&amp;D" pt="PPER" index="1"/><node begin="1" word="will" pt="VM"/>
<node cat="vp" rel="oc"><node index="1" begin="3" rel="su"/><node cat="np"><node index="1"/></node>
<node begin="4" word="fangen" pt="VV"/><node begin="0" word="Mäuse" pt="NN"/></node>
</node></node><sentence>Mäuse will ( R&amp;D fangen .</sentence></alpino_ds>
"""
DISCBRACKET = (
    "(ROOT ($. 6=.) ($[ 3=#LRB#) (S (VM 2=will) (PPER 4=R&D) (VP-OC (VV 5=fangen) (NN 1=Mäuse))))"
    "\ta comment (with brackets)\n"
)
FILES = {"export": EXPORT, "export4": EXPORT_4, "tiger": TIGER, "alpino": ALPINO}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_format_gives_the_same_tree(name, newline, tmp_path):
    encoding = "latin-1" if name == "tiger" else "utf-8-sig"
    (tmp_path / "trees").write_text(FILES[name], encoding=encoding, newline=newline)
    (tmp_path / "notes.xml").write_text("<notes>none</notes>")
    with pytest.warns(PcfgrsWarning, match=r"skipped .*notes\.xml"):
        bank = Treebank.read(tmp_path)
    (tmp_path / "notes.xml").unlink()
    assert list(bank) == list(Treebank.from_string(FILES[name])) == [EXPECTED]
    assert bank[0].leaves() == ["Mäuse", "will", "(", "R&D", "fangen", "."]
    assert bank[0].line == {"export": 6, "export4": 1, "tiger": 3, "alpino": 2}[name]
    assert Treebank.read(tmp_path, edge_labels=True)[0] == EXPECTED.relabel({"VP": "VP-OC"})
    assert len(Treebank.read(tmp_path, attach_punctuation=False)[0]) == 3


def test_discbracket_may_count_from_one_and_have_comments():
    assert list(Treebank.from_string(DISCBRACKET * 2).clean()) == [EXPECTED] * 2


@pytest.mark.parametrize("words", [["0=a", "1=b"], ["1=2"], ["0=a", "0=a"], ["7=x"], ["0=a", "b"]])
def test_words_that_look_numbered_read_back(words):
    tree = Tree("S", words)
    assert Tree.from_string(str(tree)) == tree


def test_export_keeps_words_that_are_spelt_like_phrases(tmp_path):
    bank = Treebank(["(ROOT (NP (X #500) (X #501)) (X #))"])
    bank.write(tmp_path / "a.export")
    assert Treebank.read(tmp_path / "a.export") == bank


@pytest.mark.parametrize("tree", ["(S a (N b))", "(S (NP ) (N b))", "(S (N %%))", "(S (N #EOS))"])
def test_export_refuses_what_it_cannot_hold(tree, tmp_path):
    with pytest.raises(TreeError, match="export format"):
        Treebank([tree]).write(tmp_path / "a.export")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("export", "#EOS 1", "", "line 6: .*#EOS"),
        ("export", "#BOS 1 0", "#BSO", "line 6: expected #BOS"),
        ("export", "VM\t--\tHD", "VM", "line 8: expected a word"),
        ("export", "HD\t501", "HD\t509", "line 8: .*#509"),
        ("export", "S\t--\t--\t0", "S\t--\t--\t500", "own ancestor"),
        ("export4", "wollen VM --", "wollen VM", "line 3: expected a word"),
        ("tiger", 'idref="5"', 'idref="9"', "line 3: .*no node 9"),
        ("tiger", 'idref="5"', 'idref="2"', "two parents"),
        ("tiger", ' pos="VM"', "", "line 4: .*lacks pos="),
        ("tiger", "</terminals>", "", "not well-formed"),
        ("alpino", "</alpino_ds>", "", "cut short"),
        ("alpino", 'begin="4"', 'begin="1"', "same position"),
    ],
)
def test_a_bad_sentence_is_named_or_skipped(name, old, new, cause):
    text = FILES[name].replace(old, new)
    with pytest.raises(TreeError, match=cause):
        Treebank.from_string(text)
    bank = Treebank.from_string(FILES[name] + text, skip_bad=True)
    assert (list(bank), len(bank.problems)) == ([EXPECTED], 1)


def test_declared_entities_are_not_expanded(tmp_path):
    (tmp_path / "other.txt").write_text("owl")
    for source in ('"owl"', f'SYSTEM "{(tmp_path / "other.txt").as_uri()}"'):
        text = ALPINO.replace(
            "<alpino_ds>", f"<!DOCTYPE alpino_ds [<!ENTITY e {source}>]><alpino_ds>"
        )
        with pytest.raises(TreeError, match="entity"):
            Treebank.from_string(text.replace('"will"', '"&e;"'))


def test_depth_is_limited():
    nodes = '<node cat="a">' * 10_001 + '<node begin="0" word="a" pt="n"/>' + "</node>" * 10_001
    with pytest.raises(TreeError, match="deep"):
        Treebank.from_string(f"<alpino_ds>{nodes}</alpino_ds>")
