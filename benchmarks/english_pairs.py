"""Minimal pairs for judging English grammars, from the frames in english_pairs.txt."""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pcfgrs import Grammar, IncrementalParser

ITEMS = 24
# A smaller effect, in bits, counts as none.
CLEAR = 0.1


def read_frames() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The lists of words, and each phenomenon's frames."""
    words, frames = defaultdict(list), {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            own = frames[line[3:]] = []
        elif " = " in line and not line.startswith("#"):
            name, _, listed = line.partition(" = ")
            words[name] += [word.replace("_", " ") for word in listed.split()]
        elif line and not line.startswith("#"):
            own.append(line)
    return words, frames


WORDS, FRAMES = read_frames()


def items(frame: str) -> Iterator[list[str]]:
    """Each item's good and bad sentence, and then those of its comparison, if it has one."""
    rng = random.Random(frame)
    for _ in range(ITEMS):
        places = [rng.randrange(1000) for _ in range(3)]
        sentences = []
        for part in frame.split(" ; "):
            for side in (r"\1", r"\2"):
                # Lists such as `greet` and `greets` are in step, and a list that recurs moves on.
                uses: dict[str, int] = defaultdict(int)

                def word(match: re.Match[str], uses=uses, places=places) -> str:  # noqa: ANN001
                    choices, uses[match[1]] = WORDS[match[1]], uses[match[1]] + 1
                    return choices[places[uses[match[1]] - 1] % len(choices)]

                text = re.sub(r"\{(\w+)\}", word, re.sub(r"\[([^]]*)\|(.*?)\]", side, part))
                sentences.append(re.sub(r"\[(.*?)\|(.*?)\]", side, text))
        yield sentences


def effects(reader: IncrementalParser, frame: str) -> list[float]:
    """For each item, the bad sentence's surprisal less the good one's, in bits."""
    found = list(items(frame))
    sentences = [sentence for item in found for sentence in item]
    table = reader.metrics([it.replace(">", "").split() for it in sentences], entropy=False)
    bits = iter(
        rows.surprisal.iloc[len(sentence[: max(sentence.find(">"), 0)].split()) :].sum()
        for sentence, (_, rows) in zip(sentences, table.groupby("text"), strict=True)
    )
    return [sum(sign * next(bits) for sign in (-1, 1, 1, -1)[: len(item)]) for item in found]


def accuracies(grammar: Grammar, held_out: bool) -> dict[str, float]:
    """For each phenomenon, the share of items with a clear effect the right way."""
    reader, shares = IncrementalParser(grammar), {}
    for name, frames in FRAMES.items():
        chosen = [frame for at, frame in enumerate(frames) if (at % 3 == 2) == held_out]
        found = [effect for frame in chosen for effect in effects(reader, frame)]
        shares[name] = sum(effect > CLEAR for effect in found) / len(found)
    return shares
