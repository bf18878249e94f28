"""The links between a sentence's words, and its discourse referents, for the measures of memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pcfgrs.errors import InputError, TreeError
from pcfgrs.text.characters import is_punctuation
from pcfgrs.tree.gaps import Gap
from pcfgrs.tree.tree import Tree
from pcfgrs.tree.walking import Dependency, HeadRules

_PENN_REFERENTS = frozenset(("NN", "NNS", "NNP", "NNPS", "VBD", "VBP", "VBZ", "MD"))
_PENN_TAGS = _PENN_REFERENTS | frozenset(
    "$ # ADD AFX CC CD DT EX FW GW IN JJ JJR JJS LS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB "  # noqa: SIM905
    "VBG VBN WDT WP WP$ WRB XX".split()
)
_UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN SCONJ SYM VERB X".split()  # noqa: SIM905
)
# The relations of Universal Dependencies whose clauses are finite even without a subject.
_FINITE_CLAUSES = ("root", "ccomp", "parataxis", "acl:relcl", "advcl:relcl")
# Trees are taken to have other labels or tags if more than this share of them are unknown.
_MOST_UNKNOWN = 0.1


class Link(NamedTuple):
    """Two words that depend on one another, by their positions among the tokens."""

    earlier: int
    later: int
    is_object_gap: bool = False
    """Whether the later word stands for the gap of its own object."""


def is_word(word: Dependency) -> bool:
    """Whether a token counts in the measures of memory, as punctuation does not."""
    return word.tag != "PUNCT" and not is_punctuation(word.word)


def links(words: Sequence[Dependency], gaps: Sequence[Gap]) -> list[Link]:
    """The dependencies, except that a filler is linked to its gap and not to its clause.

    Punctuation has no links. What depends on it, as *owls* on the mark in *owls' nests*, is linked
    to the word above it.
    """
    replaced = {frozenset((gap.filler, gap.clause)) for gap in gaps}
    counts = [False, *map(is_word, words)]
    found = []
    for word in words:
        head = word.head
        if counts[word.number] and frozenset((word.number, head)) not in replaced:
            while head and not counts[head]:
                head = words[head - 1].head
            if head:
                found.append(Link(min(word.number, head) - 1, max(word.number, head) - 1))
    for filler, _, site, kind in gaps:
        if counts[filler] and counts[site]:
            is_after = filler < site and kind == "object"
            found.append(Link(min(filler, site) - 1, max(filler, site) - 1, is_after))
    return found


def referents(words: Sequence[Dependency]) -> list[bool]:
    """For each token, whether it is a noun that is no pronoun, or a finite verb."""
    finite = _finite_verbs(words)
    return [
        is_word(word)
        and (
            _tag(word) in _PENN_REFERENTS or word.tag in ("NOUN", "PROPN") or word.number in finite
        )
        for word in words
    ]


def _finite_verbs(words: Sequence[Dependency]) -> set[int]:
    """The numbers of the finite verbs in a tree of Universal Dependencies, whose tags do not tell.

    A clause is finite if it has a subject or one of `_FINITE_CLAUSES` as its relation, and a
    conjunct if it is joined to a finite verb. Its finite verb is the auxiliary or copula that is
    farthest from its head, or else the head.
    """
    has_subject, auxiliaries = set[int](), dict[int, list[int]]()
    for word in words:
        relation = word.phrase.partition(":")[0]
        if relation in ("nsubj", "csubj") or word.phrase in ("expl", "expl:subj"):
            has_subject.add(word.head)
        elif relation in ("aux", "cop") and word.tag == "AUX":
            auxiliaries.setdefault(word.head, []).append(word.number)
    finite: set[int] = set()
    for number, _, tag, head, relation in words:
        own = auxiliaries.get(number, [])
        is_joined = relation == "conj" and (head in finite or bool(own and head in has_subject))
        if number in has_subject or relation in _FINITE_CLAUSES or is_joined:
            if own:
                finite.add(max((abs(auxiliary - number), auxiliary) for auxiliary in own)[1])
            elif tag in ("VERB", "AUX"):
                finite.add(number)
    return finite


def obstacles(trees: Sequence[Tree], rules: HeadRules | None) -> dict[str, InputError]:
    """Why trees like these cannot meet a column's needs, which are ``"heads"`` or ``"tags"``."""
    headless, tags, strangers = 0, 0, Counter[str]()
    for tree in trees:
        try:
            words = list(filter(is_word, tree.dependencies(rules)))
        except TreeError:
            headless += 1
            continue
        # Only the relations of a dependency tree show which of UD's verbs are finite.
        known = _PENN_TAGS | _UNIVERSAL_TAGS if tree._core.is_dependency_tree() else _PENN_TAGS
        tags += len(words)
        strangers.update(word.tag for word in words if _tag(word) not in known)
    if headless > _MOST_UNKNOWN * len(trees):
        problem = "needs heads, and the built-in head rules are for Penn's labels"
        error = InputError(problem).with_remedy(
            "give a file of head rules with heads=", "give a file of head rules with --heads"
        )
        return {"heads": error, "tags": error}
    if strangers.total() > _MOST_UNKNOWN * tags:
        examples = ", ".join(tag for tag, _ in strangers.most_common(3))
        problem = f"tells nouns and finite verbs by Penn's or UD's tags, and not by {examples}"
        return {"tags": InputError(problem)}
    return {}


def _tag(word: Dependency) -> str:
    """A word's tag without any function tags."""
    return word.tag.partition("-")[0]
