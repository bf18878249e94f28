"""The pictures that docs/pictures.py draws are the ones in the manual."""

import runpy

from conftest import ROOT


def test_pictures_are_current():
    drawn = runpy.run_path(str(ROOT / "docs" / "pictures.py"))["pictures"]()
    stored = {
        path.name: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("pcfgs-*.svg")
    }
    assert stored == drawn, "run python docs/pictures.py"
