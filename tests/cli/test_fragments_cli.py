"""``pcfgrs fragments``, and the example that comes with it."""

import random
import signal
import subprocess
import sys

import pytest
from scipy.sparse import load_npz

from conftest import ROOT
from oracles import fragment_oracle as oracle

OWLS = "(S (N owls) (V hoot))\n(S (N owls) (V fly))\n"
BATS = "(S (N bats) (V fly))\n"


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "owls.mrg").write_text(OWLS)
    (tmp_path / "bats.mrg").write_text(BATS)
    (tmp_path / "wanted.tsv").write_text("(V fly)\t9\n(N owls)\t9\n")
    return lambda line, **options: cli("fragments", *line.split(), **options)


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("owls.mrg", "(S (N owls) (V ))\t2\n"),
        ("owls.mrg --indices", "(S (N owls) (V ))\t[0, 1]\n"),
        ("owls.mrg --count", "12\n"),
        ("owls.mrg --distinct --by root", "root\tdistinct\nS\t6\nV\t2\nN\t1\n"),
        ("owls.mrg --all --max-depth none --min-words 1 --top 1", "(S (N owls) (V ))\t2\n"),
        (
            "owls.mrg --cover=1,0 --relfreq --sort",
            "(S (N owls) (V ))\t2/2\n(N owls)\t2/2\n(V hoot)\t1/2\n(V fly)\t1/2\n",
        ),
        ("--shared owls.mrg bats.mrg", "(S (N ) (V fly))\t1\t1\n(S (N ) (V ))\t2\t1\n"),
        ("--complete wanted.tsv bats.mrg", "(V fly)\t1\n(N owls)\t0\n"),
    ],
)
def test_output(run, line, output):
    done = run(line)
    assert (done.stdout, done.stderr) == (output, "")


def test_batch(run, tmp_path):
    run("--complete --batch=out wanted.tsv owls.mrg bats.mrg")
    assert (tmp_path / "out/wanted.tsv_owls.mrg").read_text() == "(V fly)\t1\n(N owls)\t2\n"
    run("--batch=out bats.mrg owls.mrg")
    lines = (tmp_path / "out/bats.mrg_owls.mrg").read_text().splitlines()
    assert lines == ["(S (N ) (V fly))\t1", "(S (N ) (V ))\t2"]


def test_matrix(run, tmp_path):
    run("--complete wanted.tsv owls.mrg bats.mrg --matrix counts.npz")
    assert load_npz(tmp_path / "counts.npz").toarray().tolist() == [[1, 2], [1, 0]]


def test_annotation_is_kept_and_reported_unless_cleaned(run):
    trees = "(S (NP-SBJ (N owls)))\n(S (NP (N owls)))\n"
    done = run("-", stdin=trees)
    assert done.stdout == "(N owls)\t2\n" and "--clean" in done.stderr
    done = run("- --clean", stdin=trees)
    assert (done.stdout, done.stderr) == ("(S (NP (N owls)))\t2\n", "")


def test_trees_keep_their_numbers_when_duplicates_go(run):
    done = run("- --unique --indices", stdin=BATS + BATS + OWLS)
    assert "(S (N owls) (V ))\t[2, 3]\n" in done.stdout and "bats" not in done.stdout


def test_a_count_of_thousands_of_digits_is_printed(run):
    assert len(run("- --count", stdin="(S " + "(N owls)" * 20_000 + ")").stdout) == 6022


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("owls.mrg --count --top 3", 2, "--count does not go with --top"),
        ("owls.mrg --shared", 2, "two treebanks"),
        ("owls.mrg --part 2/2", 1, "at most 1"),
        ("owls.mrg --all --max-fragments 2 -o wanted.tsv", 1, "--min-count"),
    ],
)
def test_refusals(run, tmp_path, line, status, message):
    assert message in run(line, status=status).stderr
    assert (tmp_path / "wanted.tsv").read_text() == "(V fly)\t9\n(N owls)\t9\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("threads", ["1", "2"])
def test_quadratic_output_streams_and_stops_on_ctrl_c(tmp_path, threads):
    path = tmp_path / "flat.mrg"
    path.write_text("\n".join(oracle.texts(oracle.flat_trees(random.Random(0), 10_000, 40))))
    command = [sys.executable, "-m", "pcfgrs", "fragments", path, "-j", threads]
    # A shell's background job inherits an ignored SIGINT.
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline().startswith(b"(S (X ")
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == b"pcfgrs: interrupted\n"
        finally:
            process.kill()
    assert process.returncode == 130


def test_the_genre_example_beats_guessing(data):
    command = [sys.executable, "-Xutf8", ROOT / "examples/genre_constructions.py", data / "gum"]
    lines = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    right, _, total = lines.splitlines()[-1].split()[:3]
    assert "\nconversation\n" in lines and int(right) >= int(total) / 2
