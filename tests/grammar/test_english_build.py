"""The script that makes the built-in grammars, on a sample and with a stand-in for its teacher."""

import gzip
import importlib
import re

import pytest

from conftest import ROOT
from pcfgrs import Grammar, Parser, Tree, Treebank
from pcfgrs.grammar.induction import BUILT_IN

OWL, OWLS = "(NP (DT the) (NN owl))", "(NP (DT the) (NNS owls))"
GOLD = f"(ROOT (S (NP-SBJ (DT the) (NN owl)) (VP (VBD flew) (PP (TO to) {OWLS})) (. .)))\n" * 120
RELATIVE = "(SBAR (WHNP (WDT that)) (S (NP-SBJ (NNS owls)) (VP-GAP90 (VBD saw))))"
PARSES = {
    "the bat that owls saw flew .": (
        f"(ROOT (S (NP-SBJ (NP (DT the) (NN bat)) {RELATIVE}) (VP (VBD flew)) (. .)))"
    ),
    "the moth fly .": "(ROOT (S (NP-SBJ (DT the) (NN moth)) (VP (VBP fly)) (. .)))",
}


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "grammars" / "english")
    return importlib.import_module


def test_the_grammars_learn_from_the_plausible_parses(script, tmp_path):
    data, work, asked = tmp_path / "data", tmp_path / "work", []
    files = {
        "masc/train/a.mrg": GOLD,
        "gum/train/a.mrg": GOLD,
        "agid/infl.txt.gz": "bat N: bats\nowl N: owls\n",
    }
    files["prose/tales/a.txt.gz"] = "the bat that owls saw flew.\nthe moth fly.\nthe moth fly.\n"
    for name, text in files.items():
        (data / name).parent.mkdir(parents=True)
        (data / name).write_bytes((gzip.compress if name.endswith(".gz") else bytes)(text.encode()))

    def parse(sentences):
        asked.extend(map(" ".join, sentences))
        return [(Tree.from_string(PARSES[" ".join(tokens)]), 0.0) for tokens in sentences]

    for _ in range(2):
        script("build").build(data, work, lambda: parse)
    assert asked == list(PARSES)
    assert "(-NONE- *T*-1)" in str(Treebank.load(work / "prose.pcfgrs")[0])
    for built_in, file in BUILT_IN.items():
        grammar = Grammar.load(work / file)
        assert grammar.name == Grammar.english(built_in).name
        assert grammar.is_for_speech == (built_in == "speech")
        assert {"bat", "bats", "moth"} & set(map(str, grammar.words)) == {"bat", "bats"}
        assert ("to", "IN") in Parser(grammar).parse("the owl flew to the owls .").tree.pos()


def test_some_contractions_are_spelt_as_transcripts_have_them(script):
    clause = "(ROOT (S (NP-SBJ (PRP {})) (VP {} (VP (VB go)))))"
    parts = [("I", "(MD ca) (RB n’t)"), ("We", "(MD 'll)"), ("They", "(MD 'll)"), ("We", "(MD do)")]
    trees = Treebank([clause.format(*part) for part in parts] * 100)
    respelt = script("transcripts").with_transcribed_contractions(trees, 0)
    spellings = [{" ".join(words) for words in respelt[at::4].sentences()} for at in range(4)]
    assert spellings == [
        {"I ca n’t go", "I cant go", "I can t go"},
        {"We 'll go", "well go"},
        {"They 'll go"},
        {"We do go"},
    ]


def test_contact_details_keep_only_their_shape(script):
    tree = Tree.from_string("(NP (NN owl.1@example.org) (CD 202-555-0142) (CD 1999-2004))")
    address, number, years = script("convention").conventional(tree).leaves()
    assert re.fullmatch(r"[a-z]{3}\.\d@[a-z]{7}\.org", address) and "example" not in address
    assert re.fullmatch(r"\d{3}-\d{3}-\d{4}", number) and "555" not in number
    assert years == "1999-2004"


def test_a_filler_whose_only_gap_is_in_an_island_gives_up_its_tree(script):
    traces = script("traces")
    question = f"(SBARQ (WHNP (WP what)) (SQ (VBD did) {OWL} (VP (VB say) {{}})))"
    clause = f"(SBAR{{}} (IN {{}}) (S {OWL} (VP-GAP90 (VBD ate))))"
    complement, adjunct = (
        traces.Node.of(Tree.from_string(question.format(clause.format(*parts))))
        for parts in [("", "that"), ("-ADV", "because")]
    )
    assert traces.with_traces(complement)
    assert "(VP (VBD ate) (NP (-NONE- *T*-1)))" in " ".join(str(complement.tree()).split())
    assert not traces.with_traces(adjunct)
