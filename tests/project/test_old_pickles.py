"""Pickles of the first release's layout load in a process that has imported nothing of ours."""

import math
import pickle
import subprocess
import sys

import pytest

from conftest import ROOT
from pcfgrs import Word, WordClass

FOLDER = ROOT / "tests/saved/pickles"
SENTENCE = "owls chase bats"
PARSED = "(S (NP owls) (VP chase (NP bats)))"
PROB = 0.75 * 0.5 * 0.25
FIRST_TREE = "(S (NP (N owls)) (VP (V hunt) (NP (N mice))))"

# For each pickle, something that must hold of what it loads as.
HOLDS = {
    "tree": lambda it: str(it) == FIRST_TREE,
    "treebank": lambda it: (len(it), str(it[0]), len(it.problems)) == (3, FIRST_TREE, 0),
    "grammar": lambda it: it.prob(PARSED) == pytest.approx(PROB),
    "grammar_2": lambda it: it.prob(PARSED) == pytest.approx(PROB),
    "treebank_grammar": lambda it: it.logprob(FIRST_TREE) > -math.inf,
    "rules": lambda it: len(it) == 5 and isinstance(it[1].rhs[0], Word) and it[1].lhs == "NP",
    "classes": lambda it: any(isinstance(rule.rhs[0], WordClass) for rule in it),
    "report": lambda it: it.rules == 5,
    "parse": lambda it: str(it.tree) == PARSED and it.prob == pytest.approx(PROB),
    "chart": lambda it: "VP" in str(it),
    "marginals": lambda it: it[1, 3, "VP"] == pytest.approx(1),
    "scores": lambda it: it.f1 == 100,
    "parser": lambda it: str(it.parse(SENTENCE).tree) == PARSED,
    "incremental_parser": lambda it: it.start().advance("bats").surprisal == pytest.approx(2),
    "incremental_parser_2": lambda it: it.start().advance("bats").surprisal == pytest.approx(2),
    "state": lambda it: it.advance("hoot").surprisal == pytest.approx(1),
    "analyses": lambda it: "(NP owls)" in str(it[0].tree),
    "fit": lambda it: it.grammar.prob(PARSED) == pytest.approx(2 / 3 * 0.5 / 3),
    "fragment": lambda it: it.sites() == ["NP"],
    "fragment_table": lambda it: ("(S (NP (N owls)) (VP ))", 2) in list(it),
    "dop_model": lambda it: it.parse("owls hunt moths").tree.leaves()[2] == "moths",
    "dop_parse": lambda it: it.tree.leaves() == ["owls", "hunt", "moths"],
    "derivations": lambda it: it[0][0].label in ("S", "ROOT"),
    "dop_settings": lambda it: it.k > 0,
    "classifier": lambda it: it.predict(["dark"]) == "stay",
    "classifier_report": lambda it: it.iterations == 100,
    "event_scores": lambda it: it.accuracy == 100,
    "tagger": lambda it: it.tag("owls fly") == [("owls", "N"), ("fly", "V")],
    "taggings": lambda it: it[0].tags == ["N", "V"],
    "tag_scores": lambda it: it.accuracy == 100,
    "templates": lambda it: list(it) == ["w0", "w-1"],
    "online_em": lambda it: it.sentences == 1 and it.grammar.prob(PARSED) > PROB,
    "histogram_learner": lambda it: len(it.grammar.rules) == 5,
}


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.iterdir()))
def test_an_old_pickle_works_and_pickles_again(name):
    loaded = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    assert HOLDS[name](loaded) and repr(loaded)
    assert HOLDS[name](pickle.loads(pickle.dumps(loaded)))


@pytest.mark.parametrize("first", ["rules", "taggings"])
def test_all_load_in_a_fresh_process(first):
    program = "import pickle, sys; [pickle.load(open(path, 'rb')) for path in sys.argv[1:]]"
    paths = [FOLDER / f"{first}.pickle", *FOLDER.iterdir()]
    subprocess.run([sys.executable, "-c", program, *paths], check=True, timeout=120)


def test_other_names_are_still_missing():
    with pytest.raises(ImportError):
        import pcfgrs.no_such_module  # noqa: F401
    with pytest.raises(ImportError):
        from pcfgrs.tagger import NoSuchName  # noqa: F401
