"""What do the measures add to a regression of reading times, beside word length and frequency?

Run: python examples/natural_stories.py WORDS [TREES]

WORDS is a table of the Natural Stories corpus (Futrell et al. 2021; CC BY-NC-SA 4.0), with the
columns story, zone, word, rt (the mean reading time) and count (the word's in Google Books).
Counts from a small corpus would not do: surprisal would then gain by knowing frequencies better.
With TREES, the corpus's file all-parses.txt.penn, the measures of memory come from its corrected
parses and not from the grammar's.

Each story is scored by a least-squares fit to the other nine. A sentence's last word is left out,
since readers pause there and its stop holds nearly all the entropy reduction; so are its first two
words, whose spillover would come from the sentence before. A grammar charges many bits for commas,
hyphens and capitals, and readers slow down at them, so the strict baseline knows those too.
The measures of memory differ by word class, so a third baseline adds the commonest classes.
"""

import sys

import numpy as np
import pandas as pd

from pcfgrs import Grammar, IncrementalParser, Treebank, read_stimuli

LAGS, CLASSES = 2, 12
SHAPES = {"punctuation": r"[,;:?!)]|[.']$", "hyphen": r"\w-\w", "capital": r"^\W*[A-Z]"}
BASELINES = {"plain": ["length", "frequency"], "strict": ["length", "frequency", *SHAPES]}
MEMORY = ["integration_cost", "dependency_length", "open_dependencies", "embedding_depth"]
MEASURES = ["surprisal", "syntactic_surprisal", "entropy_reduction", *MEMORY]


def centred(table: pd.DataFrame, predictors: list[str]) -> tuple[np.ndarray, ...]:
    """For each fitted word its story, its time, and its positions and lagged predictors."""
    values = table[predictors].astype(float)
    lagged = [values.groupby(table.story).shift(lag) for lag in range(LAGS + 1)]
    columns = pd.concat([table[["rt", "sentence_position", "zone"]], *lagged], axis=1)
    fitted = (table.sentence_position > LAGS) & ~table.sentence_final
    stories, rows = table.story[fitted].to_numpy(), columns[fitted].to_numpy(float, copy=True)
    # Each story had its own readers.
    for story in set(stories):
        rows[stories == story] -= rows[stories == story].mean(axis=0)
    return stories, rows[:, 0], rows[:, 1:]


def held_out(table: pd.DataFrame, predictors: list[str]) -> pd.Series:
    """The log-likelihood of each fitted word, in nats, under the number of its story."""
    stories, times, x = centred(table, predictors)
    scores = pd.Series(0.0, stories)
    for story in set(stories):
        others = stories != story
        misses = times - x @ np.linalg.lstsq(x[others], times[others], rcond=None)[0]
        variance = misses[others].var()
        scores[~others] = -(np.log(2 * np.pi * variance) + misses[~others] ** 2 / variance) / 2
    return scores


def gain(table: pd.DataFrame, baseline: list[str], measure: str) -> str:
    """What a measure adds for each word, with its standard error over stories."""
    gains = 1000 * (held_out(table, [*baseline, measure]) - held_out(table, baseline))
    return f"{gains.mean():.1f} ± {gains.groupby(level=0).mean().sem():.1f}"


def slope(table: pd.DataFrame, baseline: list[str], measure: str) -> str:
    """The milliseconds that one unit of a measure costs, summed over the word and its spillover."""
    _, times, x = centred(table, [*baseline, measure])
    weights = np.linalg.lstsq(x, times, rcond=None)[0][2:].reshape(LAGS + 1, -1)
    return f"{weights[:, -1].sum():+.1f}"


if len(sys.argv) not in (2, 3):
    sys.exit(__doc__)

trees = None
if len(sys.argv) == 3:
    # The trees correct one word that the readers saw misspelt.
    trees = Treebank.read(sys.argv[2]).map_words(lambda word: word.replace("peeked", "peaked"))

words = IncrementalParser(Grammar.english()).annotate(
    read_stimuli(sys.argv[1]),
    by="story",
    add=["syntactic_surprisal", "sentence_position", "sentence_final", "tag", *MEMORY],
    trees=trees,
)
finite = np.isfinite(words[MEASURES]).all(axis=1).sum()
print(f"{len(words):,} words in {words.sentence_starts.sum()} sentences")
print(f"{finite:,} have finite measures; {words.unknown.mean():.1%} hold an unknown token")

words["length"] = words.word.str.len()
words["frequency"] = np.log2(words["count"] + 1)
words = words.assign(**{name: words.word.str.contains(shape) for name, shape in SHAPES.items()})
# A word's class is the first two letters of its first tag, such as NN or VB.
classes = pd.get_dummies(words.tag.str.extract("([A-Z]{2})")[0])
commonest = list(classes.sum().nlargest(CLASSES).index)
words[commonest] = classes[commonest]
BASELINES["word class"] = BASELINES["strict"] + commonest
results = {name: [gain(words, base, one) for one in MEASURES] for name, base in BASELINES.items()}
results["strict slope"] = [slope(words, BASELINES["strict"], one) for one in MEASURES]
print("\nHeld-out gain in log-likelihood for each word, in thousandths of a nat, and slope in ms:")
print(pd.DataFrame(results, MEASURES))
