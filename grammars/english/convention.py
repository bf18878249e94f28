"""One way to annotate, for treebanks that each have their own.

A grammar that is trained on two conventions learns to tell the treebanks apart, and spends its
subsymbols on that. The convention here is Penn's, with flat noun phrases, prepositional *to* as
``IN``, one tag for each punctuation mark, and none of the marks of transcribed speech.
"""

from __future__ import annotations

import random
import re
import string
from collections.abc import Iterator
from pathlib import Path

from pcfgrs import Tree, Treebank

# GUM hardly ever brackets the inside of a noun phrase, so no treebank may.
FLATTENED = ("NML", "NX")
# These hold a speaker's false starts, the ends of spoken sentences and a transcriber's codes.
DROPPED = ("EDITED", "SU", "CODE")
RENAMED_TAGS = {"-LSB-": "-LRB-", "-RSB-": "-RRB-", "NFP": ":", "AFX": "JJ"}
PUNCTUATION_TAGS = {",": ",", "?": ".", "!": ".", ".": ".", ";": ":", ":": ":", "...": ":"}
CONTACT = re.compile(r"\w@\w|\d{3}[-. /]\d{3}[-.]\d{4}|^\d{3}-\d{4}$")
QUOTE_TAGS = {"“": "``", "‘": "``", "`": "``", "``": "``", "”": "''", "''": "''"}


def category(node: Tree | str) -> str:
    """A node's label without its function tags and index."""
    if isinstance(node, str):
        return ""
    return node.label if node.label.startswith("-") else re.split("[-=]", node.label)[0]


def is_tag(node: Tree) -> bool:
    return isinstance(node[0], str)


def read_gold(*paths: Path) -> Treebank:
    """The trees of some treebanks in the one convention, with their function tags and traces."""
    trees = Treebank.read(list(paths)).clean(
        traces=False, functions=False, indices=False, drop=DROPPED
    )
    return Treebank(conventional(tree) for tree in trees if is_whole(tree))


def is_whole(tree: Tree) -> bool:
    """Whether the speaker finished the sentence, and the transcriber understood it."""
    labels = [node.label for node in tree.subtrees()]
    has_words = any(tag != "-NONE-" and word[0].isalnum() for word, tag in tree.pos())
    return has_words and not any(label == "XX" or "-UNF" in label for label in labels)


def conventional(tree: Tree) -> Tree:
    """One tree in the convention."""
    sides = straight_quote_tags(tree.leaves())

    def rewritten(node: Tree, parent: str) -> list[Tree]:
        if is_tag(node):
            word = node.leaves()[0]
            tag = next(sides) if word == '"' else conventional_tag(word, category(node), parent)
            return [Tree(tag, [scrambled(word) if CONTACT.search(word) else word])]
        children = [new for child in node for new in rewritten(child, category(node))]
        if category(node) in FLATTENED:
            return children
        return [Tree("WHNP" if is_wh_subject(node, parent) else node.label, children)]

    return rewritten(tree, "")[0]


def scrambled(contact: str) -> str:
    """An e-mail address or telephone number of the same shape, which is no one's."""
    rng = random.Random(contact)
    kinds = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
    own, domain = re.fullmatch(r"(.*?)(\.[a-z]+)?", contact).groups("")
    return "".join(rng.choice(next((k for k in kinds if c in k), c)) for c in own) + domain


def conventional_tag(word: str, tag: str, parent: str) -> str:
    if word.lower() == "to" and tag in ("TO", "IN"):
        return "TO" if parent == "VP" else "IN"
    return PUNCTUATION_TAGS.get(word) or QUOTE_TAGS.get(word) or RENAMED_TAGS.get(tag, tag)


def straight_quote_tags(words: list[str]) -> Iterator[str]:
    """Opening and closing tags in turn. MASC tags most straight quotation marks as closing."""
    places = [place for place, word in enumerate(words) if word == '"']
    opens = len(places) % 2 == 0 or places[-1] < len(words) - 2 or places[0] == 0
    for _ in places:
        yield "``" if opens else "''"
        opens = not opens


def is_wh_subject(node: Tree, parent: str) -> bool:
    """Whether this is a wh-phrase that GUM labels ``NP-SBJ``, though it is outside its clause."""
    if node.label != "NP-SBJ" or parent not in ("SBAR", "SBARQ"):
        return False
    word, tag = node.pos()[0]
    return tag.startswith("W") or (word.lower() == "that" and len(node.leaves()) == 1)
