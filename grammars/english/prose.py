"""From raw prose to the trees that the grammars learn from."""

from __future__ import annotations

import gzip
import random
from collections.abc import Iterator
from pathlib import Path

from convention import conventional
from traces import Node, is_finite, with_traces

from pcfgrs import Grammar, Tree, Treebank
from pcfgrs.text.boundaries import split_sentences
from pcfgrs.text.tokenizer import Tokenizer

LONGEST = 70
# The teacher's expected mistakes for each word, above which its tree is not used.
MOST_DOUBT = 0.12
# The editions all have double quotation marks, where many British texts have single ones.
IN_SINGLE_QUOTES = 0.25
SINGLE = {"``": "‘", "''": "’"}
# A novel repeats a few first names thousands of times, so some are replaced by any listed name.
RENAMED = 0.3
# Writers nearly always omit *that* in "what she said (that) we saw". The grammar would lose the
# construction for lack of examples, so it is put back in this share of such clauses.
WITH_THAT = 0.5
QUOTABLE = ("S", "SQ", "SBARQ", "SINV", "FRAG", "INTJ")
PUNCTUATION = (",", ".", ":", "''")
GENDERS = Path(__file__).parents[2] / "src" / "language" / "english" / "genders.txt"

# A parse that matches one of these is nearly always wrong, and would teach a false effect.
UNLIKELY = {
    "a singular subject with a plural verb": r"/role=subject,number=sg/ $++ /^VP.*agrees=(pl|I)/",
    "the other way round": r"/role=subject,number=pl/ $++ /^VP.*agrees=(sg|was|I)/",
    "a finite verb phrase that modifies a noun": r"/^NP/ < /^VP\[form=finite/",
    "a subject inside a wh-phrase": r"/^WHNP/ < (/^WHNP|^WP(\[|$)/ $+ /^NP/)",
    "a clause with neither subject nor gap": r"/^SBAR/ < /^S\[kind=subjectless.*form=finite/",
    "a finite clause with two subjects": (
        r"/^S\[.*form=finite/ < (/^NP(\[|$)/ !</^PRP.*reflexive/ !== /role=/"
        r" $+ /^NP.*role=subject/)"
    ),
    "a bare verb after its subject": r"/^S\[role=main,form=bare/ < (/^NP/ $+ /^VP/)",
    "a run-on noun phrase": r"/^S\[/ < (/^NP(\[|$)/ !== /role=/ $+ /^S\[.*form=finite/)",
    "*ever* before a verb, with no licenser": r"/^ADVP\[kind=ever\]/ $+ /^VP/",
    "a run-on clause": r"/^S\[.*form=finite/ $+ /^(S|VP)\[.*form=finite|^NP.*role=subject/",
    "a run-on verb phrase": r"/^VP\[form=finite/ [ $- /^VP/ | > /^VP/ $- /^(NP|PP|PRT|ADJP)/ ]",
    "a wh-pronoun as an adverb": r"/^WHADVP/ <: /^WP/",
    "a wh-phrase without its clause": r"/^SBAR(\[|$)/ < /^WHNP/ < /^VP/",
}


def sentences_of(file: Path, grammar: Grammar) -> Iterator[list[str]]:
    """The tokens of a file's sentences, as `grammar` cuts them. Each line is a paragraph."""
    tokenizer = Tokenizer(grammar._core)
    with gzip.open(file, "rt", encoding="utf-8") as paragraphs:
        for paragraph in paragraphs:
            # Standard Ebooks keep a dash with its word by an invisible character.
            words = tokenizer.words(paragraph.replace("\u2060", "").replace("\ufeff", ""))
            for sentence in split_sentences(words, tokenizer):
                tokens = [token for word in tokenizer.split(sentence) for token in word]
                if 0 < len(tokens) <= LONGEST:
                    yield tokens


def first_names() -> dict[str, list[str]]:
    """For each first name of the features' list, all the names of its gender."""
    by_gender: dict[str, list[str]] = {}
    for line in GENDERS.read_text(encoding="utf-8").partition("# First names")[2].splitlines():
        if line.startswith("NNP"):
            _, gender, names = line.split("|")
            by_gender.setdefault(gender, []).extend(names.title().split())
    return {name: names for names in by_gender.values() for name in names}


def training_trees(parses: Path, seed: int) -> Treebank:
    """The usable trees of a file that has a doubt and a tree of the teacher's on each line."""
    rng, names, trees = random.Random(f"{seed} {parses.name}"), first_names(), []
    for line in parses.read_text(encoding="utf-8").splitlines():
        doubt, text = line.split("\t")
        tree = Tree.from_string(text)
        if float(doubt) > MOST_DOUBT * len(tree.leaves()) + 1:
            continue
        top = Node.of(conventional(tree))
        for node in list(top.below())[:0:-1]:
            node.children = [part for child in node.children for part in unquoted(child)]
        if not with_traces(top):
            continue
        has_single_quotes = rng.random() < IN_SINGLE_QUOTES
        for node in top.below():
            if has_single_quotes and node.label in SINGLE:
                node.word = SINGLE[node.label]
            elif node.label == "NNP" and node.word in names and rng.random() < RENAMED:
                node.word = rng.choice(names[node.word])
            elif node.category == "VP":
                for clause in filter(lacks_that, node.having("SBAR")):
                    if rng.random() < WITH_THAT:
                        clause.children.insert(0, Node("IN", [], "that"))
        trees.append(top.tree())
    return Treebank(trees)


def unquoted(node: Node) -> list[Node]:
    """A quotation with its marks beside it, as in Penn's style; any other node as it is.

    The teacher often puts them inside. The grammar would then learn that a verb may follow a clause
    directly, and would read "the horse raced past the barn fell" that way.
    """
    if node.category not in QUOTABLE or node.children[-1].label != "''":
        return [node]
    first = int(node.children[0].label == "``")
    kept = [at for at, child in enumerate(node.children) if child.label not in PUNCTUATION]
    if not (inner := node.children[first : max(kept, default=-1) + 1]):
        return [node]
    is_one = len(inner) == 1 and inner[0].category in QUOTABLE
    quotation = inner[0] if is_one else Node(node.label, inner, gap=node.gap)
    return [*node.children[:first], quotation, *node.children[first + len(inner) :]]


def lacks_that(clause: Node) -> bool:
    """Whether this is a finite clause without *that*, from which an object was taken out."""
    inner = clause.children[0]
    if len(clause.children) > 1 or inner.category != "S" or not is_finite(inner):
        return False
    has_gap = any(node.label == "-NONE-" for it in inner.having("VP") for node in it.below())
    return has_gap and not any(node.category.startswith("WH") for node in inner.below())


def plausible(trees: Treebank) -> Treebank:
    """The trees that match none of the unlikely patterns."""
    marked = trees.with_features().relabel(without_functions)
    unlikely = {match.tree for pattern in UNLIKELY.values() for match in marked.search(pattern)}
    return trees[[number not in unlikely for number in range(len(trees))]]


def without_functions(label: str) -> str:
    category, bracket, features = label.partition("[")
    return (category.partition("-")[0] or category) + bracket + features
