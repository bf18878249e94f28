import math
import subprocess
import sys

import pytest

GRAMMAR = "S -> S S [0.4] | A [0.6]\nA -> 'a'\n"
TREE = "(S (S (A a)) (S (A a)))"


@pytest.fixture(autouse=True)
def grammar(tmp_path):
    (tmp_path / "g.pcfg").write_text(GRAMMAR)


def test_the_built_in_grammar_needs_no_data(cli):
    tree = cli("parse", "The horse raced past the barn fell.").stdout
    assert tree.startswith("(ROOT") and "(NN horse)" in tree and tree.count("\n") == 1


def test_each_line_gives_one_line(cli):
    done = cli("parse", "-g", "g.pcfg", stdin="\ufeffa a\r\n\nb\n  \na a")
    assert done.stdout == f"{TREE}\n\n(())\n\n{TREE}\n"
    assert "line 3: no parse: unknown word 'b'" in done.stderr


def test_a_line_past_the_limit_fails_the_run_but_not_the_others(cli, tmp_path):
    done = cli(
        "parse", "-g", "g.pcfg", "--inside", "-o", "out", stdin="a " * 1001 + "\na\n", status=1
    )
    first, second = (tmp_path / "out").read_text().split()
    assert first == "nan" and float(second) == pytest.approx(math.log(0.6))
    assert "more than 1000 tokens" in done.stderr


def test_other_answers(cli):
    def run(*options):
        return cli("parse", "-g", "g.pcfg", *options).stdout

    assert run("--count", "a a a a", "b") == "5\n0\n"
    assert run("--consensus", "a a") == run("--tagged", "a/A a/A") == f"{TREE}\n"
    assert float(run("--logprob", "a a").split("\t")[1]) == pytest.approx(math.log(0.144))
    header, *rows = (line.split("\t") for line in run("-k", "9", "b", "a a a").splitlines())
    assert header == ["sentence", "rank", "logprob", "share", "tree"]
    assert [(row[0], row[1], round(float(row[3]), 9)) for row in rows] == [
        ("1", "1", 0.5),
        ("1", "2", 0.5),
    ]


def test_a_line_is_answered_before_the_next_arrives(tmp_path):
    command = [sys.executable, "-m", "pcfgrs", "parse", "-g", tmp_path / "g.pcfg"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for _ in range(2):
            process.stdin.write(b"a a\n")
            process.stdin.flush()
            assert process.stdout.readline().decode() == f"{TREE}\n"
