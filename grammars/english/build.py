"""Rebuild the built-in English grammars.

    pip install --group teacher
    python grammars/english/build.py DATA WORK

DATA holds the sources that python/pcfgrs/data/CREDITS.md names:

    gum/train/, masc/train/    Penn-style trees
    agid/infl.txt.gz           inflections
    prose/GENRE/*.txt.gz       raw text, a paragraph on each line

A neural teacher learns from the trees and parses the prose, and the grammars are trained on both.
Each stage is kept in WORK and not made again, so the teacher's libraries are needed only while some
prose is unparsed. The last stage leaves the files for python/pcfgrs/data/ there.
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from convention import read_gold
from prose import plausible, sentences_of, training_trees
from transcripts import with_transcribed_contractions

from pcfgrs import Grammar, Tree, Treebank
from pcfgrs._base.files import write_text

SEED = 0
# Only MASC has traces, and the teacher annotates as its first treebank does.
TREEBANKS = ("masc", "gum")
# The teacher's memory grows with the square of a sentence's length.
LONGEST_GOLD = 90
GRAMMARS: dict[str, dict[str, Any]] = {
    "english": {"name": "english-3.0", "cycles": 4, "least_count": 50},
    "english-fast": {"name": "english-fast-3.0", "vertical": 1, "least_count": 100},
    "english-speech": {
        "name": "english-speech-3.0",
        "cycles": 4,
        "least_count": 50,
        "speech": True,
    },
}

Parse = Callable[[Sequence[list[str]]], list[tuple[Tree, float]]]


def teacher_of(data: Path, path: Path) -> Parse:
    """The teacher's call that parses. It is trained first, unless it is saved at `path`."""
    from teacher import Teacher

    if not path.exists():
        banks = [read_gold(data / name / "train") for name in TREEBANKS]
        usable = [bank[[len(tree.leaves()) <= LONGEST_GOLD for tree in bank]] for bank in banks]
        Teacher.train(usable, SEED).save(path)
    return Teacher.load(path).parse


def parse_prose(data: Path, work: Path, gold: Treebank, teacher: Callable[[], Parse]) -> list[Path]:
    """A file for each text, with the teacher's doubt and tree for each sentence not seen before."""
    texts = sorted(data.glob("prose/*/*.txt.gz"))
    files = [
        work / f"{text.parent.name}__{text.name.removesuffix('.txt.gz')}.tsv" for text in texts
    ]
    if all(file.exists() for file in files):
        return files
    grammar, seen = Grammar.from_treebank(gold.clean()), set()
    for text, file in zip(texts, files, strict=True):
        new = dict.fromkeys(it for it in map(tuple, sentences_of(text, grammar)) if it not in seen)
        seen.update(new)
        if not file.exists():
            parses = teacher()([list(tokens) for tokens in new])
            lines = (f"{doubt:.2f}\t{' '.join(str(tree).split())}\n" for tree, doubt in parses)
            with write_text(file) as out:
                out.writelines(lines)
    return files


def prose_trees(files: list[Path], path: Path) -> Treebank:
    """The usable parses, with traces. They are shuffled so that each batch of EM has all genres."""
    if not path.exists():
        trees = plausible(Treebank.concat([training_trees(file, SEED) for file in files]))
        trees[random.Random(SEED).sample(range(len(trees)), len(trees))].save(path)
    return Treebank.load(path)


def build(data: Path, work: Path, teacher: Callable[[], Parse]) -> None:
    """Runs the stages that `work` lacks."""
    (work / "parses").mkdir(parents=True, exist_ok=True)
    gold = read_gold(*(data / name / "train" for name in TREEBANKS))
    prose = prose_trees(parse_prose(data, work / "parses", gold, teacher), work / "prose.pcfgrs")
    for file, options in GRAMMARS.items():
        if not (path := work / f"{file}.pcfgrs.gz").exists():
            Grammar.from_treebank(
                gold,
                extra=with_transcribed_contractions(prose, SEED) if "speech" in options else prose,
                extra_weight=1,
                features="english",
                inflections=data / "agid" / "infl.txt.gz",
                seed=SEED,
                as_is=True,
                **options,
            ).save(path)


def main() -> None:
    arguments = argparse.ArgumentParser(description="Rebuild the built-in English grammars.")
    arguments.add_argument("data", type=Path, help="the folder of sources")
    arguments.add_argument("work", type=Path, help="a folder for the stages and the results")
    data, work = vars(arguments.parse_args()).values()
    build(data, work, cache(lambda: teacher_of(data, work / "teacher.pt")))


if __name__ == "__main__":
    main()
