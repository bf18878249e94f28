"""Print the tables of scores in docs/english.md.

    python benchmarks/english_tables.py [--blimp FOLDER] [GRAMMAR ...]

FOLDER holds BLiMP's files of JSON lines (github.com/alexwarstadt/blimp). Without a GRAMMAR file,
the built-in grammars are scored. docs/contributing.md says where the other data is expected.
"""

from __future__ import annotations

import argparse
import ast
import operator
import re
import warnings
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path

import pandas as pd

from english_pairs import CLEAR, accuracies
from harness import DATA, short_trees
from pcfgrs import Grammar, IncrementalParser, Parser, Tree, Treebank, evaluate
from pcfgrs.errors import PcfgrsWarning

TREEBANKS = {
    "Natural Stories": DATA / "naturalstories" / "all-parses.txt.penn",
    "MASC dev": DATA / "masc" / "dev",
    "GUM dev": DATA / "gum" / "dev",
}
PUNCTUATION = r"-[LR][RSC]B-|[^\w$%&#@]+"
PUBLISHED = ["lstm-42M", "rnng-42M", "gpt2", "gpt2-xl"]
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.And: operator.and_,
    ast.Or: operator.or_,
    ast.Gt: lambda left, right: left - right > CLEAR,
    ast.Lt: lambda left, right: right - left > CLEAR,
    ast.Eq: lambda left, right: abs(left - right) <= 1e-3,
}


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name, sep="\t", quoting=3, keep_default_na=False)


def story_trees() -> Treebank:
    return Treebank.read(TREEBANKS["Natural Stories"]).clean()


def stories() -> list[str]:
    return list(read("naturalstories/words.tsv").groupby("story").word.agg(" ".join))


def blimp(grammar: Grammar, folder: Path) -> pd.Series:
    """For each phenomenon, the percentage of pairs whose good sentence is the likelier."""
    pairs = pd.concat(pd.read_json(file, lines=True) for file in sorted(folder.glob("*.jsonl")))
    parser = Parser(grammar)
    good, bad = (
        pd.Series(parser.logprob_many(pairs[it])) for it in ("sentence_good", "sentence_bad")
    )
    # Two unknown words of one class make a tie, which counts as a miss.
    right = 100.0 * (good - bad > 1e-6)
    by_phenomenon = right.groupby(pairs.linguistics_term.to_numpy()).mean()
    return pd.concat([by_phenomenon, pd.Series({"all": right.mean()})])


def holds(formula: str, bits: pd.DataFrame) -> pd.Series:
    """Whether a formula of SyntaxGym is true of each item, given the bits of its regions."""
    python = re.sub(r"\((\d+);%(.+?)%\)", r"('\2', \1)", formula)
    python = python.translate(
        str.maketrans({"[": "(", "]": ")", "&": " and ", "|": " or ", "=": "=="})
    )

    def value(node: ast.expr) -> pd.Series:
        match node:
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return OPERATORS[type(sign)](value(left), value(right))
            case ast.BoolOp(sign, parts):
                return reduce(OPERATORS[type(sign)], map(value, parts))
            case ast.Tuple():
                return bits[ast.literal_eval(node)]
        return ast.literal_eval(node)

    return value(ast.parse(python.strip(), mode="eval").body)


def first_formulas() -> pd.DataFrame:
    return read("experiments/syntaxgym_formulas.tsv").query("prediction == 1").set_index("suite")


def by_circuit(suites: pd.Series) -> pd.Series:
    circuits = suites.groupby(first_formulas().circuit).mean()
    return pd.concat([circuits, pd.Series({"all": suites.mean()})])


def syntaxgym(grammar: Grammar) -> pd.Series:
    """For each circuit, the share of items that its suites' first formulas predict."""
    regions, keys = read("experiments/syntaxgym.tsv"), ["suite", "item", "condition"]
    table = IncrementalParser(grammar).annotate(regions, text="text", by=keys, split=False)
    formulas, shares = first_formulas().formula, {}
    for suite, rows in table.groupby("suite"):
        bits = rows.set_index(["item", "condition", "region"]).surprisal.unstack([1, 2])
        shares[suite] = holds(formulas[suite], bits).mean()
    return by_circuit(pd.Series(shares))


def sap(grammar: Grammar, measure: str = "surprisal") -> pd.Series:
    """Each item's measure in the harder condition less that in the easier, by construction."""
    items, found = read("experiments/sap.tsv"), []
    for side in ("hard", "easy"):
        words = IncrementalParser(grammar).metrics(list(items[side]), split=False)
        is_critical = words.position == words.text.map(items[f"{side}_position"])
        found.append(words[measure][is_critical].to_numpy())
    return pd.Series(found[0] - found[1], items.construction)


def f1(grammar: Grammar, path: Path) -> float:
    gold = short_trees(path)
    return evaluate(gold, Parser(grammar).parse_many(tree.leaves() for tree in gold)).f1


def as_heard(trees: Iterable[Tree]) -> Treebank:
    """Trees without punctuation, whose words are in lower case and lack their apostrophes."""
    bank = Treebank(trees).clean(empty=PUNCTUATION)
    return bank.map_words(lambda word: re.sub("['’]", "", word.lower()))


def heard_f1(grammar: Grammar, path: Path) -> pd.Series:
    """F1 from the written tokens and from a transcript's. Both are scored on the heard words."""
    gold = short_trees(path)
    parser, heard, scores = Parser(grammar), as_heard(gold), {}
    for name, trees in (("written", gold), ("transcript", heard)):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PcfgrsWarning)
            parses = parser.parse_many(tree.leaves() for tree in trees)
        scores[name] = evaluate(heard, as_heard(parse.tree for parse in parses)).f1
    return pd.Series(scores)


def other_figures(grammar: Grammar) -> pd.Series:
    words = IncrementalParser(grammar).metrics(stories(), entropy=False)
    garden_paths = sap(grammar, "entropy_reduction")[["NP/S", "NP/Z", "MV/RR"]]
    return pd.Series(
        {f"F1 on {name}": f1(grammar, path) for name, path in TREEBANKS.items()}
        | {
            "perplexity on Natural Stories": 2 ** words.surprisal.mean(),
            "its unknown words, %": 100 * words.unknown.mean(),
            "expected tokens in a sentence": grammar.expected_length(),
            "garden paths with less entropy reduction": (garden_paths < 0).sum(),
        }
    )


def main() -> None:
    arguments = argparse.ArgumentParser(description="Print the tables in docs/english.md.")
    arguments.add_argument("--blimp", type=Path, metavar="FOLDER")
    arguments.add_argument("files", nargs="*", metavar="GRAMMAR")
    folder, files = vars(arguments.parse_args()).values()
    grammars = [*map(Grammar.load, files)] or [Grammar.english(), Grammar.english("fast")]

    def show(title: str, score: Callable[[Grammar], object], *others: pd.DataFrame) -> None:
        ours = pd.DataFrame({grammar.name: score(grammar) for grammar in grammars})
        print(f"\n{title}\n{pd.concat([ours, *others], axis=1).round(2).to_string()}", flush=True)

    if folder:
        show("BLiMP", lambda grammar: blimp(grammar, folder))
    show("Other figures", other_figures)
    # The grammar for speech has only the scores that follow.
    grammars += [] if files else [Grammar.english("speech")]
    show("Minimal pairs, held-out frames", lambda grammar: accuracies(grammar, held_out=True))
    show("Minimal pairs, development frames", lambda grammar: accuracies(grammar, held_out=False))
    published = read("experiments/syntaxgym_published.tsv").set_index("suite")[PUBLISHED]
    show("SyntaxGym", syntaxgym, published.apply(by_circuit))
    models = read("experiments/sap.tsv").groupby("construction")[["lstm", "rnng", "gpt2"]].mean()
    show("SAP", lambda grammar: sap(grammar).groupby(level=0).mean(), models)
    show("F1 on Natural Stories", lambda grammar: heard_f1(grammar, TREEBANKS["Natural Stories"]))


if __name__ == "__main__":
    main()
