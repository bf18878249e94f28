"""The constructions that tell the genres of the GUM corpus apart.

    python examples/genre_constructions.py GUM_FOLDER

The folder holds train/ and dev/ with GUM's constituency files, named GUM_<genre>_<title>.ptb
(Zeldes 2017, https://gucorpling.org/gum/). The script lists the constructions of train/ that are
most typical of each genre, and trains a classifier on fragments to guess the genres of dev/.
It needs scikit-learn.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from pcfgrs import PcfgrsError, Treebank, dop

SHOWN = 5


def read_documents(folder: Path) -> tuple[list[Treebank], list[str]]:
    """The trees of each file, and its genre."""
    files = Treebank.read(folder / "GUM_*_*").clean().by_file()
    return list(files.values()), [Path(file).name.split("_")[1] for file in files]


def report(gum: Path) -> None:
    documents, genres = read_documents(gum / "train")
    groups: dict[str, list[Treebank]] = {}
    for document, genre in zip(documents, genres, strict=True):
        groups.setdefault(genre, []).append(document)

    # Documents are the unit of the test, so one author's pet phrase ranks low.
    key = dop.keyness(
        groups,
        by_document=True,
        top=400,
        punctuation=False,
        ignore_case=True,
        single_words=False,
        repeats=False,
        min_count=10,
        max_leaves=8,
    )
    for genre, rows in key.groupby("group"):
        print(f"\n{genre}\n  per 1,000 words, log ratio against the other genres, and q-value")
        for _, row in rows.head(SHOWN).iterrows():
            rate = row[f"per_million_{genre}"] / 1000
            print(f"  {rate:6.2f} {row.log_ratio:5.1f} {row.q_value:6.3f}  {row.fragment}")

    features = dop.FragmentVectorizer(min_count=10, max_leaves=8)
    classifier = make_pipeline(features, TfidfTransformer(sublinear_tf=True), LinearSVC())
    unseen, truth = read_documents(gum / "dev")
    right = (classifier.fit(documents, genres).predict(unseen) == truth).sum()
    print(f"\n{right} of {len(truth)} held-out documents get their own genre")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gum", type=Path, help="the folder with train/ and dev/")
    try:
        report(parser.parse_args().gum)
    except PcfgrsError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
