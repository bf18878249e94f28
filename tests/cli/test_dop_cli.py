"""``pcfgrs dop``, and models under ``pcfgrs parse``."""

import math

import pytest

from pcfgrs import dop
from pcfgrs.errors import InputError

TREES = "(S (N owls) (V hoot))\n(S (N owls) (V fly))\n(S (N bats) (V fly))\n"
PARSE = "(S (N bats) (V hoot))"


def test_train_and_parse(cli, tmp_path):
    (tmp_path / "bank.mrg").write_text(TREES)
    assert "pruned at" in cli("dop", "train", "bank.mrg", "-o", "m.pcfgrs").stderr
    for command in (["dop", "parse"], ["parse"], ["parse", "--consensus"]):
        assert cli(*command, "-g", "m.pcfgrs", stdin="bats hoot\n\n").stdout == f"{PARSE}\n\n"
    inside = cli("parse", "-g", "m.pcfgrs", "--inside", "bats hoot").stdout
    assert float(inside) == dop.Model.load(tmp_path / "m.pcfgrs").sentence_logprob("bats hoot")
    assert cli("parse", "-g", "m.pcfgrs", "-k", 1, "bats hoot").stdout.endswith(f"\t{PARSE}\n")
    assert "--count" in cli("parse", "-g", "m.pcfgrs", "--count", "bats", status=2).stderr
    assert "saved DOP model" in cli("sample", "-g", "m.pcfgrs", status=1).stderr


def test_weighted_fragments_and_what_built_a_parse(cli, tmp_path):
    (tmp_path / "f.tsv").write_text("(S (N ) (V hoot))\t3\n(S (N ) (V ))\t1\n(N bats)\t2\n")
    refused = cli("dop", "train", "--weighted", "f.tsv", "-o", "m.pcfgrs", status=1)
    assert "--normalize" in refused.stderr
    cli("dop", "train", "--weighted", "--normalize", "f.tsv", "-o", "m.pcfgrs")
    options = ["--logprob", "--proved", "--fragments"]
    done = cli("dop", "parse", "-g", "m.pcfgrs", *options, "bats hoot", "owls hoot")
    first, second = (line.split("\t") for line in done.stdout.splitlines())
    assert float(first.pop(1)) == pytest.approx(math.log(0.75))
    assert first == [PARSE, "proved", "(S (N ) (V hoot))", "(N bats)"]
    assert second == ["(())", "-inf"] and "unknown word 'owls'" in done.stderr


def test_a_line_past_the_memory_budget_is_reported(cli, tmp_path):
    dop.Model.from_fragments({"(S (S ) (S ))": 0.4, "(S a)": 0.6}).save(tmp_path / "m.pcfgrs")
    options = ["--exact", "--max-memory", 1]
    done = cli("dop", "parse", "-g", "m.pcfgrs", *options, "a " * 100, "a", status=1)
    assert done.stdout == "(())\n(S a)\n" and "1 MB" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "(S (, ) a)\t0.25\n(, ,)\t1",
        "\ufeff(S (, ) a) 1/4\r\n\r\n(, ,)  1.0\r\n",
        'fragment,weight\n"(S (, ) a)","0.25"\n"(, ,)",1\n,\n',
        "Fragment;Weight\n(S (, ) a);2.5e-1\n(, ,);1\n",
    ],
)
def test_weighted_files_as_users_save_them(text, tmp_path):
    (tmp_path / "f").write_bytes(text.encode())
    found = [(str(fragment), weight) for fragment, weight in dop.read_weighted(tmp_path / "f")]
    assert found == [("(S (, ) a)", 0.25), ("(, ,)", 1)]


@pytest.mark.parametrize("line", ["(S b)", "(S b)\t0,5", "(S b)\tnan", "(S b)\t1/0", "(S (b)\t1"])
def test_a_bad_line_is_located(line, tmp_path):
    (tmp_path / "f").write_text(f"(S a)\t0.5\n{line}\n")
    with pytest.raises(InputError, match="f, line 2: "):
        dop.read_weighted(tmp_path / "f")


def test_a_weighted_line_is_never_taken_for_a_heading(tmp_path):
    (tmp_path / "f").write_text("S b\t0.5\n(S a)\t0.5\n")
    with pytest.raises(InputError, match="f, line 1: "):
        dop.read_weighted(tmp_path / "f")
