"""Every `>>>` example in the docstrings, the README and the manual runs, in an empty folder."""

import doctest
import importlib
import os
import pkgutil
import re
import subprocess
import sys
from contextlib import suppress

import pytest

import pcfgrs
from conftest import ROOT

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
MODULES = ["pcfgrs", *(m.name for m in pkgutil.walk_packages(pcfgrs.__path__, "pcfgrs."))]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    assert doctest.testmod(importlib.import_module(name), optionflags=FLAGS).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples(page):
    text = re.sub(r"(?m)^```.*$", "", page.read_text(encoding="utf-8"))
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


@pytest.mark.skipif(os.name == "nt", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_shell_examples(page):
    """Each `$ command` of a console block succeeds, and prints any lines that follow it."""
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text(encoding="utf-8"))
    prelude = f'set -o pipefail; pcfgrs() {{ "{sys.executable}" -m pcfgrs "$@"; }}; '
    for example in re.split(r"(?m)^\$ ", "".join(blocks))[1:]:
        command, _, shown = example.partition("\n")
        printed = on_terminal(["bash", "-c", prelude + command])
        assert not shown.strip() or printed.split() == shown.split(), printed


def on_terminal(command):
    import pty

    controller, terminal = pty.openpty()
    environment = {**os.environ, "COLUMNS": "80"}
    with subprocess.Popen(command, stdout=terminal, env=environment) as process:
        os.close(terminal)
        output = b""
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while part := os.read(controller, 4096):
                output += part
    os.close(controller)
    assert process.returncode == 0, command
    return re.sub(r"\x1b\[[0-9;]*m", "", output.decode())
