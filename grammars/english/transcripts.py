"""The contractions that become other words in a transcript without apostrophes.

A grammar for speech cuts ``dont`` in two, since that is no word. It cannot do so with ``cant`` or
``its``, and it cannot mend ``don t``, since ``don`` is a name. So some of the training trees are
respelt in these ways, and the grammar weighs each reading by its context.
"""

from __future__ import annotations

import random
import re

from pcfgrs import Tree, Treebank

# The share of the trees with a contraction in which it is joined, where that spells a word.
JOINED = 0.25
# The share in which a space stands for the apostrophe of *n't* or *o'clock*.
SPACED = 0.1

NEGATED = re.compile(r"\((MD|VB[DPZ]?) (?!ai\))(\w+)\) \(RB n['’]t\)", re.IGNORECASE)
NEGATED_AS_WORD = re.compile(r"\(MD (ca|wo)\) \(RB n['’]t\)", re.IGNORECASE)
LET_US = re.compile(r"\(VB let\) \(S(?:-\S+)? \(NP(?:-SBJ)? \(PRP ['’]s\)\)", re.IGNORECASE)
# The joined word takes the verb's place, which leaves its clause without a subject. Only a
# sentence's first clause is respelt, since a later one would seem to have a gap.
FIRST_SUBJECT = re.compile(
    r"^(?P<before>\(ROOT \(S (?:\(`` \S+\) )?(?:\(S(?:-\S+)? )?(?:\(CC \w+\) )?)"
    r"\(NP(?:-SBJ)? \(PRP (?P<subject>\w+)\)\) \(VP \((?P<tag>MD|VB[PZ]) ['’](?P<clitic>\w+)\)"
)
SUBJECT_AS_WORD = ("its", "were", "ill", "well", "hell", "shell", "id", "wed", "shed")


def with_transcribed_contractions(trees: Treebank, seed: int) -> Treebank:
    """The trees in their order, some with their contractions as transcripts spell them."""
    rng, order, respelt = random.Random(seed), list(range(len(trees))), []
    for number in sorted({match.tree for match in trees.search(r"/^[no]?['’][a-z]/")}):
        if (draw := rng.random()) < JOINED + SPACED:
            text = " ".join(str(trees[number]).split())
            order[number] = len(trees) + len(respelt)
            respelt.append(Tree.from_string(joined(text) if draw < JOINED else spaced(text)))
    return Treebank.concat([trees, Treebank(respelt)])[order] if respelt else trees


def joined(tree: str) -> str:
    """A tree's text, with one word for each contraction that spells a word."""

    def verb(found: re.Match[str]) -> str:
        word = (found["subject"] + found["clitic"]).lower()
        is_word = word in SUBJECT_AS_WORD
        return f"{found['before']}(VP ({found['tag']} {word})" if is_word else found[0]

    tree = LET_US.sub("(VB lets) (S", NEGATED_AS_WORD.sub(r"(MD \1nt)", tree))
    return FIRST_SUBJECT.sub(verb, tree)


def spaced(tree: str) -> str:
    """A tree's text, with ``did n't`` as ``didn t``. Training cuts ``o-clock`` in two."""
    return NEGATED.sub(r"(\1 \2n) (RB t)", re.sub("o['’]clock", "o-clock", tree))
