"""What a type checker makes of a user's script."""

import re

import pytest

api = pytest.importorskip("mypy.api")

SCRIPT = """
from pcfgrs import Tree, Treebank, dop

bank = Treebank([Tree("N", ["owls"])])
table = dop.fragments("trees/", max_words=2)
text, n = table[0]
print(text.upper(), n + 1, table["(N owls)"][1] + 1, bank[0].label.upper())
text, first, second = dop.shared_fragments(bank, bank).sort()[:3][0]
for text, n in table:
    n.upper()  # wrong
dop.recurring_fragments(bank, max_dept=2)  # wrong
dop.fragments(bank, min_words="2")  # wrong
dop.keyness(bank, bank, min_cuont=2)  # wrong
dop.recuring_fragments(bank)  # wrong
"""


def test_mypy_finds_exactly_the_mistakes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "script.py").write_text(SCRIPT)
    # Reading the stubs of these libraries would take most of a minute.
    skipped = "pandas,pandas.*,distributed,distributed.*,dask.*,matplotlib.*,openpyxl.*,scipy.*"
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nfollow_imports = silent\n[mypy-{skipped}]\n"
        "follow_imports = skip\nfollow_imports_for_stubs = True\n"
    )
    report = api.run(["script.py"])[0]
    wrong = [at for at, line in enumerate(SCRIPT.split("\n"), 1) if line.endswith("# wrong")]
    assert list(map(int, re.findall(r"script.py:(\d+): error", report))) == wrong, report
