"""The DOP examples run, and show what they claim."""

import runpy
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from conftest import ROOT

SAT = runpy.run_path(str(ROOT / "examples/dop_3sat.py"))


def output(name, *args):
    command = [sys.executable, ROOT / "examples" / name, *args]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_two_sentences():
    printed = output("dop_two_sentences.py")
    # Each tree has 17 fragments, and the two share (S NP VP), (VP V NP) and (S NP (VP V NP)).
    assert "The grammar has 31 fragments" in printed
    assert "(S (NP mice) (VP (V chase) (NP birds))) has 6 derivations" in printed
    assert "1/320  (S (NP ) (VP (V chase) (NP ))) + (NP mice) + (NP birds)" in printed
    assert printed.endswith("their sum, 1/64.\n")


def test_one_dimension():
    uniform = [f"{part}\t0.1667" for part in ("A", "B", "C", "AB", "BC", "ABC")]
    assert output("dop_one_dimension.py").splitlines() == uniform
    assert output("dop_one_dimension.py", "AA").splitlines() == ["A\t0.6667", "AA\t0.3333"]


def test_3sat_script():
    lines = output("dop_3sat.py").splitlines()
    assert "{1: " in lines[1] and lines[2].endswith(" satisfiable")
    assert lines[4].endswith("unsatisfiable") and lines[5].endswith("unsatisfiable")


literals = st.sampled_from([1, -1, 2, -2, 3, -3])
clauses = st.tuples(literals, literals, literals) | literals.map(lambda x: (x, x, x))


@settings(max_examples=30)
@given(st.lists(clauses, min_size=1, max_size=3))
@example([(1, 1, 1), (-1, -1, -1)])
@example([(1, 2, 2), (-1, -1, -1), (-2, -2, -2)])
def test_3sat_against_brute_force(formula):
    assignment = SAT["solve"](formula)
    assert (assignment is not None) == SAT["brute_force"](formula)
    assert assignment is None or SAT["satisfies"](assignment, formula)
    assert SAT["reduce"](formula)[0].finite_mass() == pytest.approx(1)
