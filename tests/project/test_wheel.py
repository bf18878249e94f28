"""What a release needs: a wheel that works alone, one version, and the linked crates' licences."""

import os
import re
import subprocess
import sys
import sysconfig
import venv

import pytest
from packaging.licenses import canonicalize_license_expression

import pcfgrs
from conftest import ROOT

NOTICES = "THIRD-PARTY-LICENSES.toml"


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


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

    run(sys.executable, "-m", "pip", "--python", "env", "install", "--no-compile", wheels[-1])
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


@pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python"
)
def test_the_gil_stays_off():
    script = (
        "import sys, pcfgrs; pcfgrs.IncrementalParser(pcfgrs.Grammar.from_string('S -> a'))"
        ".metrics('a'); print(sys._is_gil_enabled())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_the_version_is_the_same_everywhere(cli):
    version = pcfgrs.__version__
    assert cli("--version").stdout.split()[-1] == version
    assert re.search(r"(?m)^version: (.*)", read("CITATION.cff"))[1] == version
    assert re.search(r"(?m)^## (\d.*)", read("CHANGELOG.md"))[1] == version


def test_pypi_can_read_the_licence_expression():
    expression = re.search(r'(?m)^license = "(.*)"', read("pyproject.toml"))[1]
    assert canonicalize_license_expression(expression) == expression


def test_the_notices_list_the_crates_that_any_platform_links():
    command = "cargo tree --locked --features python --target all -e normal --prefix none"
    tree = subprocess.check_output(command.split(), cwd=ROOT, text=True)
    linked = set(re.findall(r"(?m)^(?!pcfgrs )(\S+) v(\S+)", tree))
    entry = r'name = "(.*)"\n(?:package_)?version = "(.*)"'
    listed, locked = (set(re.findall(entry, read(name))) for name in (NOTICES, "Cargo.lock"))
    assert linked and linked <= listed <= locked, "run `make notices`"


def test_every_crate_has_the_text_of_its_licence():
    crates = read(NOTICES).split("[[third_party_libraries]]\n")[1:]
    missing = [it.split('"')[1] for it in crates if "NOT FOUND" in it or "\ntext = " not in it]
    assert crates and not missing, f"copy these crates' licences into {NOTICES}"
