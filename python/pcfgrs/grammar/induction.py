"""Estimating grammars from treebanks, and the built-in English grammars."""

from __future__ import annotations

import os
import warnings
from functools import cache, lru_cache
from types import EllipsisType

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath, display_name, read_bytes, read_text
from pcfgrs._base.running import one_of, progress_bar, real_number, thread_count, whole_number
from pcfgrs.errors import InputError, PcfgrsWarning
from pcfgrs.treebank.treebank import MAX_VERTICAL

DATA = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data")
LANGUAGES = tuple(_core.LANGUAGES)
"""The values of ``features=``."""
UNIVERSAL = "universal"
"""The language of all dependency treebanks."""
DEPENDENCY_CYCLES = 4
BUILT_IN = {
    "default": "english.pcfgrs.gz",
    "fast": "english-fast.pcfgrs.gz",
    "speech": "english-speech.pcfgrs.gz",
}


def mle(bank: _core.Treebank) -> _core.Grammar:
    """The relative frequencies of the rules in the trees as they are."""
    return _core.mle(bank)


def from_treebank(
    bank: _core.Treebank,
    horizontal: int | EllipsisType | None,
    vertical: int | EllipsisType,
    *,
    verb_frames: bool,
    cycles: int | EllipsisType,
    ensemble: int,
    features: str | None,
    keep_functions: bool,
    speech: bool,
    seed: int,
    threads: int | None,
    extra: _core.Treebank | None,
    extra_weight: float,
    least_count: float | None,
    frames: str,
    inflections: StrPath | None,
    name: str | None,
) -> _core.Grammar:
    """``Grammar.from_treebank``, on core objects."""
    if features is None and bank.has_dependency_trees():
        features = UNIVERSAL
    if cycles is ...:
        cycles = DEPENDENCY_CYCLES if features == UNIVERSAL else 0
    cycles = whole_number("cycles", cycles)
    if horizontal is ...:
        horizontal = 0 if cycles or features else 2
    if vertical is ...:
        vertical = 1 if cycles or features == UNIVERSAL else 2
    one_of("features", features, (None, *LANGUAGES))
    if features == UNIVERSAL and (verb_frames or frames != "lemma"):
        raise InputError("a grammar from dependency trees has no verb frames to choose")
    if not features and frames != "lemma":
        raise InputError("keeping verb frames by form needs a grammar with features").with_remedy(
            'give features="english"', "give --features english"
        )
    if features and verb_frames:
        raise InputError("a grammar with features has verb frames already").with_remedy(
            "leave out verb_frames=", "leave out --verb-frames"
        )
    if least_count is not None and not (cycles or features or ensemble != 1):
        doubt = InputError("no rule is dropped, since a least count is only for latent grammars")
        remedy = "give cycles= or features=", "give --cycles or --features"
        warnings.warn(PcfgrsWarning(doubt.with_remedy(*remedy)), stacklevel=3)
    if name is not None and not isinstance(name, str):
        raise InputError(f"name must be a string, not {name!r}")
    settings: dict[str, object] = {
        "horizontal": None if horizontal is None else whole_number("horizontal", horizontal),
        "vertical": whole_number("vertical", vertical, 1, MAX_VERTICAL),
        "verb_frames": bool(verb_frames),
        # A dictionary of inflections needs a language. If no features name one, it is English,
        # whose dictionary is in AGID's format.
        "language": features or (None if inflections is None else "english"),
        "features": bool(features),
        "keep_functions": bool(keep_functions),
        "speech": bool(speech),
        "frames_by_lemma": one_of("frames", frames, ("lemma", "form")) == "lemma",
        "inflections": None
        if inflections is None
        else (read_text(inflections), display_name(inflections)),
        "cycles": cycles,
        "ensemble": whole_number("ensemble", ensemble, 1),
        "seed": whole_number("seed", seed, most=2**64 - 1),
        "least_count": None
        if least_count is None
        else real_number("least_count", least_count, 0, 1e6),
        "name": name,
    }
    banks = [(bank, 1.0)]
    if real_number("extra_weight", extra_weight, 0, 1e3) and extra is not None:
        banks.append((extra, float(extra_weight)))
    with progress_bar(100, "%", "training") as report:

        def observe(done: int, total: int, member: int, cycle: int, size: int, fit: float) -> None:
            if report:
                place = f"grammar {member}, cycle {cycle}, {size:,} symbols"
                report(100 * done // total, f"{place}, log-likelihood {fit:.4f} a word")

        return _core.from_treebank(banks, settings, thread_count(threads), observe)


@cache
def english(name: str) -> _core.Grammar:
    """A built-in grammar; data/CREDITS.md has the credits."""
    file = BUILT_IN[one_of("the grammar's name", name, BUILT_IN)]
    return _core.Grammar.from_bytes(read_bytes(os.path.join(DATA, file)))


def frames(grammar: _core.Grammar, word: str) -> dict[str, float]:
    """``Grammar.frames``, on a core grammar."""
    if not isinstance(word, str):
        raise InputError(f"expected one word, not {type(word).__name__}")
    return dict(_frames(grammar).of(word.encode(errors="replace").decode()))


@lru_cache(maxsize=1)
def _frames(grammar: _core.Grammar) -> _core.Frames:
    return _core.Frames(grammar)
