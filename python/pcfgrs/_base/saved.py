"""Saving, loading and pickling for the classes that wrap one Rust object, as its bytes."""

from __future__ import annotations

import re
from typing import Any, ClassVar, TypeVar

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, blaming, encoding_of, read_bytes, write_saved
from pcfgrs.errors import InputError

Self = TypeVar("Self", bound="Saved")
Core = TypeVar("Core")

# What the first bytes of a saved file become when a program, such as PowerShell, decodes them as
# text and changes the line end.
_REWRITTEN = re.compile(r"[^\x00-\x7f]PCFGRS\r\n")


def is_saved(data: bytes) -> bool:
    """Whether these are the bytes of a saved file, even one that was rewritten as text."""
    return data.startswith(_core.Grammar.MAGIC) or _is_rewritten(data)


def open_saved(core_type: type[Core], data: bytes) -> Core:
    """The Rust object in the bytes of a saved file."""
    if _is_rewritten(data):
        raise InputError(
            "this saved file was rewritten as text, as by PowerShell's >; make it again with -o"
        )
    return core_type.from_bytes(data)  # type: ignore[attr-defined, no-any-return]


def _is_rewritten(data: bytes) -> bool:
    return bool(_REWRITTEN.match(data[:32].decode(encoding_of(data), "replace")))


class Saved:
    """A wrapper of a ``_core_type``, which is a Rust class with ``to_bytes`` and ``from_bytes``.

    What belongs to one run and not in a file, such as ``threads``, is an *extra*: a further
    argument of ``_wrap``. A pickle keeps the values that ``_extras`` gives.
    """

    __slots__ = ()
    _core: Any
    _core_type: ClassVar[Any]

    @classmethod
    def _wrap(cls: type[Self], core: Any) -> Self:
        wrapper = object.__new__(cls)
        object.__setattr__(wrapper, "_core", core)
        return wrapper

    def _extras(self) -> tuple[Any, ...]:
        return ()

    @classmethod
    def _from_bytes(cls: type[Self], data: bytes, *extras: Any) -> Self:
        return cls._wrap(open_saved(cls._core_type, data), *extras)

    @classmethod
    def _load(cls: type[Self], path: StrPath, *extras: Any) -> Self:
        with blaming(path):
            return cls._from_bytes(read_bytes(path), *extras)

    @classmethod
    def load(cls: type[Self], path: StrPath) -> Self:
        """Read what ``save`` wrote.

        >>> from pcfgrs import Tagger
        >>> Tagger.train([[("owls", "N")]]).save("tagger.pcfgrs")
        >>> Tagger.load("tagger.pcfgrs").tags
        ('N',)
        """
        return cls._load(path)

    def save(self, path: StrPath) -> None:
        """Write all of it in pcfgrs's own format, compressed if the name ends in ``.gz``.

        >>> from pcfgrs import MaxEnt
        >>> MaxEnt.train([(["x"], "A")]).save("model.pcfgrs.gz")
        """
        write_saved(path, self._core.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_bytes, (self._core.to_bytes(), *self._extras())


class SavedModel(Saved):
    """A model, which is trained or loaded and has no constructor."""

    def __init__(self) -> None:
        name = type(self).__name__
        raise TypeError(f"make a {name} with {name}.train or {name}.load")
