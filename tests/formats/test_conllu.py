"""Reading, writing, searching and drawing dependency trees."""

import gzip
import pickle
import xml.etree.ElementTree as ET

import pytest
from hypothesis import given

from conftest import ROOT
from oracles.dependency_samples import SAMPLE, conllu, heads, rows
from pcfgrs import InputError, Tree, Treebank, TreeError, dop

OWL = "(root (nsubj (det (DET the)) (NOUN owl)) (VERB hoots))"


def written(bank, tmp_path):
    bank.write(tmp_path / "out.conllu")
    return (tmp_path / "out.conllu").read_text(encoding="utf-8")


def test_a_word_has_a_phrase_with_its_relation():
    first, second = Treebank.from_string(SAMPLE)
    assert str(first) == (
        "(root (nsubj (PRON Il)) (VERB va) (obl:arg (case (ADP à)) (det (DET le)) "
        "(PROPN Viêt_Nam)) (punct (PUNCT .)))"
    )
    assert first.leaves()[4] == "Viêt Nam" and (first.line, second.line) == (1, 12)
    assert [word.relation for word in first.dependencies()][-2:] == ["obl:arg", "punct"]
    assert second.is_crossing and second.leaves() == ["Rien", "ne", "vient", "de", "neuf"]


def test_what_is_read_is_written_back(tmp_path):
    bank = Treebank.from_string(SAMPLE)
    copies = [bank.clean(), bank[:1] + bank[1:], Treebank(list(bank)), bank.binarize().unbinarize()]
    copies += [pickle.loads(pickle.dumps(bank)), bank.split_gaps().join_gaps()]
    for copy in [bank, *copies, Treebank.load(ROOT / "tests/saved/treebank-3-conllu.pcfgrs")]:
        assert written(copy, tmp_path) == SAMPLE


@pytest.mark.parametrize("name", ["de_gsd-ud-dev", "tr_imst-ud-dev", "vi_vtb-ud-train"])
def test_real_treebanks_are_written_back(data, name, tmp_path):
    file = data / "ud" / f"{name}.conllu.gz"
    assert written(Treebank.read(file), tmp_path) == gzip.decompress(file.read_bytes()).decode()


@given(heads())
def test_any_arcs_survive_brackets(arcs):
    (tree,) = Treebank.from_string(conllu(arcs))
    for copy in tree, Tree.from_string(str(tree)):
        assert [word.head for word in copy.dependencies()] == arcs
        assert copy.head() == f"w{arcs.index(0) + 1}"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("\n\n", "\n \n\n").rstrip(),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\t_", "\t"),
    ],
)
def test_a_file_as_it_is_really_saved(change, tmp_path):
    (tmp_path / "trees").write_bytes(change(SAMPLE).encode())
    assert written(Treebank.read(tmp_path / "trees"), tmp_path) == SAMPLE


def test_conll_x_keeps_its_own_root_relation(tmp_path):
    bank = Treebank.from_string(
        rows("1 Uilen uil N N1 mv 2 su 2 su", "2 roepen _ V V1 _ 0 ROOT 0 ROOT")
    )
    assert str(bank[0]) == "(root (su (N Uilen)) (V roepen))"
    assert written(bank, tmp_path) == rows(
        "# sent_id = 1",
        "# text = Uilen roepen",
        "1 Uilen uil N N1 mv 2 su _ _",
        "2 roepen _ V V1 _ 0 ROOT _ _",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (conllu([0, 3, 2]), "line 6: the heads of word 2 lead back to it"),
        (conllu([2, 1]), "line 5: the heads of word 1 lead back"),
        (conllu([0, 2]), "line 6: the heads of word 2 lead back"),
        (conllu([0, "_"]), "line 6: word 2 has no head"),
        (conllu([0, 7]), "line 6: word 2 has the head 7"),
        (conllu([0, 1, 0]), "line 7: word 3 is a second root, after word 1"),
        (conllu([0, 1]).replace("2\tw2", "3\tw2"), "line 6: expected word number 2"),
        (rows("1-3 abc" + " _" * 8)[:-1] + conllu([0, 1]), "line 5: this multiword token lacks"),
        (conllu([0]).replace("\t", " "), "line 5: expected 10 columns with tabs"),
        (conllu([0]).replace("\n", "\t_\t_\n", 1), "line 5: expected 10 columns .* not 12"),
        (conllu([0, 1]).replace("dep\t_\t_", "de"), "line 6: expected 10 columns .* not 8"),
        (conllu([2, 0]).replace("dep\t", "dep "), "line 5: expected 10 columns .* not 9"),
        (rows("1 w1 _ X _ _ 0"), "line 5: expected 10 columns .* not 7"),
        (conllu([0, 1]).replace("w2", ""), "line 6: the column of the word is empty"),
        (conllu(range(10_001)), "line 5: .* 10000 deep"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_sentence_is_named(text, message, tmp_path):
    (file := tmp_path / "bad.conllu").write_text(conllu([2, 0, 2]) + text + conllu([0]))
    with pytest.raises(TreeError, match=f"bad.conllu, {message}"):
        Treebank.read(file)
    bank = Treebank.read(file, skip_bad=True)
    assert (len(bank), len(bank.problems)) == (2, 1)


def test_changed_trees_keep_the_right_lemmas(tmp_path):
    bank = Treebank.from_string(SAMPLE)[:1]
    lines = written(bank.clean(drop=["nsubj"]), tmp_path).split("\n")
    assert lines[2:4] == [
        "# text = va au Viêt Nam.",
        "1\tva\taller\tVERB\t_\tNumber=Sing\t0\troot\t_\t_",
    ]
    assert lines[4].startswith("2-3\tau") and lines[6].startswith("3\tle\tle\tDET\t_\t_\t4\tdet")
    changed = written(bank.map_words(str.lower).relabel({"obl:arg": "obl"}), tmp_path)
    assert "# text = il va au viêt nam." in changed and "\t2\tobl\t" in changed
    assert Treebank.from_string(changed)[0].leaves()[0] == "il"


def test_other_trees_are_not_written_as_conllu(tmp_path):
    with pytest.raises(InputError, match="only dependency trees"):
        Treebank(["(S (NP (N owls)) (V hoot))"]).write(tmp_path / "out.conllu")
    assert not list(tmp_path.iterdir())


def test_search_and_fragments_see_the_true_order():
    bank = Treebank.from_string(SAMPLE)
    assert [match.node.leaves() for match in bank.search("nmod ,, VERB")] == [["de", "neuf"]]
    assert (
        len(bank.search("nsubj <# PRON"))
        == len(Treebank(map(str, bank)).search("nsubj <# PRON"))
        == 2
    )
    assert list(dop.count(["(case (ADP ))", "(nsubj*1 (PRON ))"], bank)) == [2, 1]


def test_a_subtype_is_part_of_a_label_in_a_pattern():
    bank = Treebank.from_string(SAMPLE)
    patterns = ["obl:arg < case", "nsubj|obl:arg=it", "obl", "/^obl/", "nsubj : case", "VERB:case"]
    assert [len(bank.search(pattern)) for pattern in patterns] == [1, 3, 0, 1, 2, 2]
    assert len(bank.search("/^Viêt Nam$/")) == 1


def test_eight_columns_are_enough_and_conll_is_a_name_for_the_format(tmp_path):
    bank = Treebank.from_string(conllu([2, 0]))
    (tmp_path / "in.conllx").write_text(conllu([2, 0]).replace("\t_\t_\n", "\n"))
    Treebank.read(tmp_path / "in.conllx").write(tmp_path / "out.conll")
    assert (tmp_path / "out.conll").read_text() == written(bank, tmp_path)


def test_pictures_show_arcs():
    assert Tree.from_string(OWL).to_text(mark=(0,)).split("\n") == [
        "    ┌> the    DET   det",
        "  ┌>┴─ «owl»  NOUN  nsubj",
        "─>┴─── hoots  VERB  root",
    ]
    tree = Tree.from_string(OWL.replace("owl", "R&D<"))
    texts = [text.text for text in ET.fromstring(tree.to_svg()).findall("{*}text")]
    assert texts == ["det", "the", "DET", "nsubj", "R&D<", "NOUN", "root", "hoots", "VERB"]
    assert r"{R\&D\textless{}}" in tree.to_latex() and "ex]{3}{2}{nsubj}" in tree.to_latex()


@given(heads())
def test_every_word_has_one_arrow(arcs):
    lines = Treebank.from_string(conllu(arcs))[0].to_text().split("\n")
    assert [line.count(">") for line in lines] == [1] * len(arcs)


def test_commands_read_and_write_it(cli, tmp_path):
    (tmp_path / "in.conllu").write_text(SAMPLE, encoding="utf-8")
    cli("treebank", "convert", "in.conllu", "-o", "out.conllu")
    assert (tmp_path / "out.conllu").read_text(encoding="utf-8") == SAMPLE
    assert cli("draw", stdin=SAMPLE).stdout.count(">") == 11
