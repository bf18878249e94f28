"""``pcfgrs em``, and the learning curves."""

import math

import pytest
from pytest import approx

from pcfgrs import Grammar, inside_outside
from pcfgrs.plot.learning import learning_curves

SIDES = "S -> L c | a R\nL -> a b\nR -> b c\n"


@pytest.fixture(autouse=True)
def grammar_file(tmp_path):
    (tmp_path / "g.pcfg").write_text(SIDES)


def first_prob(done):
    return Grammar.from_string(done.stdout).rules[0].prob


def test_brackets_in_lines_and_in_trees(cli):
    lines = "\ufeff(a b) c\r\n\r\n( a b ) c\r\na(b c)\r\n(a b) c"
    done = cli("em", "-g", "g.pcfg", "--brackets", "-n", 1, stdin=lines)
    assert first_prob(done) == 0.75
    assert f"after 0 updates: log-likelihood {4 * math.log(0.5):.6f}" in done.stderr
    trees = "( (S (X (A a) (B b))\n  (C c) (-NONE- *)))\n"
    assert first_prob(cli("em", "-g", "g.pcfg", "--trees", stdin=trees)) == 1


def test_a_random_start_resumes_and_draws(cli, tmp_path):
    (tmp_path / "text.txt").write_text("owls hoot\nbats fly far\n")
    options = ["--random", "--nonterminals", 4, "--preterminals", 5, "-i", "text.txt"]
    options += ["--checkpoint", "run.pcfgrs", "--held-out", "text.txt", "-o", "out.pcfgrs"]
    cli("em", *options, "-n", 2)
    done = cli("em", *options, "-n", 4, "--plot", "curves.svg")
    assert "after 1 update" not in done.stderr and "held out" in done.stderr
    text = [["owls", "hoot"], ["bats", "fly", "far"]]
    fit = inside_outside(Grammar.random(text, 4, 5), text, 4)
    assert Grammar.load(tmp_path / "out.pcfgrs") == fit.grammar
    assert "<svg" in (tmp_path / "curves.svg").read_text()


def test_smoothing_lets_a_random_grammar_score_new_words(cli, tmp_path):
    (tmp_path / "new.txt").write_text("bats hoot\n")
    options = ["--random", "--nonterminals", 2, "--preterminals", 2, "--held-out", "new.txt"]
    done = cli("em", *options, "--smoothing", 0.1, "-n", 1, "owls hoot")
    assert "held out -" in done.stderr and "-inf" not in done.stderr


def test_a_sentence_over_the_limit_is_reported(cli):
    done = cli("em", "-g", "g.pcfg", stdin="a b c\n" + "a " * 1001, status=1)
    assert first_prob(done) == 0.5 and "1 of 2 sentences left out" in done.stderr


@pytest.mark.parametrize(
    ("options", "stdin", "status", "message"),
    [
        (["--brackets"], "a b c\n(a b c\n", 1, "line 2: a bracket is never closed"),
        ([], "\n", 1, "standard input: there are no sentences"),
        ([], "c b a\n", 1, "no sentence has a parse"),
        (["-o", "x", "--checkpoint", "./x"], "a b c\n", 2, "a file each"),
        (["--random"], "a b c\n", 2, "its own grammar"),
    ],
)
def test_bad_input(cli, options, stdin, status, message):
    assert message in cli("em", "-g", "g.pcfg", *options, stdin=stdin, status=status).stderr


def test_curves_are_by_token_and_names_stay_text(tmp_path):
    fit = inside_outside(Grammar.from_string("S -> a S | a"), ["a a a a"], 2, held_out=["a a"])
    axes = learning_curves({"_$\\x$": fit}, path=tmp_path / "curves.png").axes[0]
    assert axes.lines[0].get_ydata() == approx([value / 4 for value in fit.loglik])
    assert axes.lines[1].get_ydata() == approx([value / 2 for value in fit.held_out_loglik])
    assert axes.get_legend().texts[0].get_text() == "_$\\x$"
