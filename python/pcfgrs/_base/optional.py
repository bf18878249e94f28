"""The libraries that only some calls need."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from pcfgrs.errors import PcfgrsError

# The packages that pip knows by another name than Python does.
_PACKAGES = {"sklearn": "scikit-learn"}


def optional_module(name: str, purpose: str) -> Any:
    """The module ``name``, or else an error that says how to get it for this ``purpose``."""
    try:
        return import_module(name)
    except ImportError:
        top = name.partition(".")[0]
        package = _PACKAGES.get(top, top)
        raise PcfgrsError(f"{purpose} needs {package}: pip install {package}") from None
