"""The wheel that `make test` builds works alone, in a clean environment outside the checkout."""

import os
import subprocess
import sys
import venv

import pytest

from conftest import ROOT


def test_the_wheel_runs_the_first_command(tmp_path):
    wheels = sorted((ROOT / "dist").glob("*.whl"))
    if not wheels:
        pytest.skip("no wheel in dist/; `make install` builds one")
    venv.create(tmp_path / "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        scripts / "python",
        "install",
        "--no-compile",
        wheels[-1],
    )
    table = run(scripts / "pcfgrs", "surprisal", "The horse raced past the barn fell.")
    header, *rows = (line.split("\t") for line in table.splitlines())
    surprisal = {row[header.index("word")]: float(row[header.index("surprisal")]) for row in rows}
    assert list(surprisal) == ["The", "horse", "raced", "past", "the", "barn", "fell."]
    assert surprisal["fell."] > surprisal["the"] > 0


def test_importing_loads_no_heavy_library():
    script = (
        "import sys; from pcfgrs import *\n"
        "print([name for name in ('pandas', 'matplotlib', 'scipy', 'dask') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_the_notices_cover_every_linked_crate():
    command = "cargo tree --locked --features python -e normal,no-proc-macro --prefix none"
    lines = subprocess.check_output(command.split(), cwd=ROOT, text=True).splitlines()
    crates = {tuple(line.split()[:2]) for line in lines if not line.startswith("pcfgrs ")}
    notices = (ROOT / "THIRD-PARTY-LICENSES.toml").read_text(encoding="utf-8")
    entry = 'package_name = "{}"\npackage_version = "{}"'
    missing = [name for name, version in crates if entry.format(name, version[1:]) not in notices]
    assert crates and not missing, "run `make notices`"
