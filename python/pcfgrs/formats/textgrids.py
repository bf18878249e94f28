"""Praat's TextGrids, as tables of words with their times. praatio reads the format."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import Any

from pcfgrs._base.files import StrPath, plain_newlines
from pcfgrs._base.optional import optional_module
from pcfgrs.errors import InputError
from pcfgrs.formats.cells import Row, text_of
from pcfgrs.formats.file_tables import StimulusTable
from pcfgrs.formats.header import Header

is_textgrid = re.compile(r'\W*File type ?= ?"ooTextFile').match
"""Whether a text begins as the text files of Praat do."""

_UNKNOWN_WORD = r"[<\[{](unk|oov)[>\]}]"
is_unknown_word = re.compile(f"(?i){_UNKNOWN_WORD}").fullmatch
"""Whether a label is one that forced aligners give to a word outside their dictionaries."""

is_silence = re.compile(
    rf"(?i)sp|sil|#|_|(?!{_UNKNOWN_WORD})(<[^<>]+>|\[[^][]+\]|\{{[^{{}}]+\}})"
).fullmatch
"""Whether a label is one that aligners give to a silence or a noise, as most in brackets are."""

# The values of a Praat file: texts in quotes, numbers that stand by themselves, and flags.
_values = re.compile(r'(?:"[^"]*")+|(?<![^\s=])[-+.\d]\S*|<\w+>').findall

# An aligner may put the speaker before a tier's name. MAUS calls the tier of words ORT.
_names_words = re.compile(r"(?i)(.*[\W_])?(words?|ort(-mau)?)").fullmatch
_names_sentences = re.compile(r"(?i)(.*[\W_])?(sentences?|utterances?)").fullmatch

_Tier = dict[str, Any]


class TextGridTable(StimulusTable):
    """One tier of a TextGrid, with a row for each interval that is no silence.

    The columns are ``word``, ``onset`` and ``offset``, in seconds. If the file has a tier of
    sentences, ``sentence`` numbers them from 1.
    """

    def __init__(self, path: StrPath, text: str, tier: str | None) -> None:
        tiers = _interval_tiers(text)
        chosen = _tier_of_words(tiers, tier)
        words = [one for one in chosen["entries"] if one[2] and not is_silence(one[2])]
        self._onsets = [onset for onset, _, _ in words]
        columns = {
            "word": [word for _, _, word in words],
            "onset": self._onsets,
            "offset": [offset for _, offset, _ in words],
        }
        if sentences := _tier_of_sentences(tiers, chosen):
            # The boundaries in two tiers need not agree exactly, so a word goes by its middle.
            edges = sorted(
                {edge for *both, label in sentences["entries"] if label for edge in both}
            )
            places = [bisect_right(edges, (onset + offset) / 2) for onset, offset, _ in words]
            numbers = {place: number for number, place in enumerate(dict.fromkeys(places), 1)}
            columns["sentence"] = [numbers[place] for place in places]
        lines = [list(columns), *zip(*columns.values(), strict=True)]
        super().__init__(path, Header(1), [Row(list(map(text_of, one)), one, 1) for one in lines])
        self.quotes_words = True
        # praatio takes the end of the file for the end of a tier.
        for own in filter(None, (chosen, sentences)):
            if (end := max((one[1] for one in own["entries"]), default=own["xmin"])) < own["xmax"]:
                problem = f"the tier {own['name']!r} lasts until {own['xmax']:g} s, but has no "
                problem += f"interval after {end:g} s; is it cut short?"
                self.warnings.append(self.error(problem))

    def error(self, problem: str, row: int | None = None) -> InputError:
        return super().error(problem if row is None else f"at {self._onsets[row]:g} s: {problem}")


def _interval_tiers(text: str) -> list[_Tier]:
    """The tiers of intervals, whose ``entries`` are each an onset, an offset and a label."""
    reader = optional_module("praatio.utilities.textgrid_io", "reading a TextGrid")
    errors = optional_module("praatio.utilities.errors", "reading a TextGrid")
    # In the long format, praatio misreads times such as -0.5 and 5e-05. The short format is the
    # same values without their names, and it reads those correctly.
    short = ['"ooTextFile short"', '"TextGrid"', "", *_values(plain_newlines(text))[2:], ""]
    try:
        grid = reader.parseTextgridStr("\n".join(short), True)
        tiers = [tier for tier in grid["tiers"] if tier["class"] == "IntervalTier"]
        for tier in tiers:
            tier["entries"] = [(float(a), float(b), label) for a, b, label in tier["entries"]]
    except (errors.PraatioException, ValueError, LookupError):
        raise InputError("this is no whole TextGrid; save it from Praat as a text file") from None
    if not tiers:
        raise InputError("this TextGrid has no tier of intervals")
    return tiers


def _tier_of_words(tiers: list[_Tier], name: str | None) -> _Tier:
    """The tier with this name or number; by default the only one, or the only one of words."""
    if name is None:
        found = [tier for tier in tiers if _names_words(tier["name"])] or tiers
    else:
        found = [tier for tier in tiers if tier["name"] == name] or [
            tier for number, tier in enumerate(tiers, 1) if str(number) == str(name)
        ]
    if len(found) != 1:
        problem = "plainly holds the words" if name is None else f"is named {name!r}"
        listing = ", ".join(repr(tier["name"]) for tier in tiers)
        raise InputError(f"no one tier {problem}; those of intervals are {listing}").with_remedy(
            "give tier= a name, or a number in that list",
            "give --tier a name, or a number in that list",
        )
    return found[0]


def _tier_of_sentences(tiers: list[_Tier], words: _Tier) -> _Tier | None:
    """The tier of sentences by the speaker of the words, if there is one with any labels."""
    speaker = named[1] if (named := _names_words(words["name"])) else None
    for tier in tiers:
        named = _names_sentences(tier["name"])
        if named and named[1] == speaker and any(label for _, _, label in tier["entries"]):
            return tier
    return None
