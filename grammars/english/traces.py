"""From the teacher's guesses at gaps to traces, as the Penn Treebank has them.

The teacher says of each phrase how likely it is to lack a noun phrase. Here each wh-phrase is given
the likeliest such place among those that are in no island, since a grammar that sees a few gaps in
islands would learn to allow them. A tree in which some filler finds no place is given up.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from convention import is_tag

from pcfgrs import Tree

CLAUSES = ("S", "SQ", "SINV")
ADVERBIAL = {"ADV", "TMP", "PRP", "MNR", "LOC"}
# A spoken wh-phrase must have a gap somewhere, so less evidence will do for it.
LEAST_FOR_SPOKEN, LEAST_FOR_SILENT = 0.1, 0.5
# A tree is given up if a phrase without a filler is more likely than this to lack its object, since
# its verb would pass for intransitive.
MOST_UNBOUND = 0.7


class Unusable(Exception):
    """The fillers and the gaps of a tree do not match."""


@dataclass(eq=False)
class Node:
    """A node of a tree that can be changed."""

    label: str
    children: list[Node]
    word: str | None = None
    gap: float = 0.0
    """The probability that it lacks a noun phrase, until a filler has claimed it."""

    @classmethod
    def of(cls, tree: Tree) -> Node:
        if is_tag(tree):
            return cls(tree.label, [], tree[0])
        label, _, percent = tree.label.partition("-GAP")
        return cls(label, [cls.of(child) for child in tree], gap=int(percent or 0) / 100)

    @property
    def category(self) -> str:
        return self.label if self.word else self.label.partition("-")[0]

    @property
    def functions(self) -> set[str]:
        return set() if self.word else set(self.label.split("-")[1:])

    def first_word(self) -> str:
        return (self.word or self.children[0].first_word()).lower()

    def having(self, *categories: str) -> list[Node]:
        return [child for child in self.children if child.category in categories]

    def below(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.below()

    def tree(self) -> Tree:
        return Tree(self.label, [self.word] if self.word else [it.tree() for it in self.children])


def with_traces(top: Node) -> bool:
    """Gives each filler of a tree its trace, and says whether that could be done."""
    indices = count(1)
    try:
        bind_within(top, "", indices)
    except Unusable:
        return False
    # What is left over may be the gap of a cleft: "it is the owl I am afraid of".
    for node in list(top.below()):
        if node.category == "SBAR" and node.children[0].category == "S":
            bind_silent(node, node.children[0], next(indices))
    # The teacher also sees a gap where a phrase other than a noun phrase was moved.
    return any(it.category in ("WHPP", "WHADJP") for it in top.below()) or not any(
        it.gap > MOST_UNBOUND and it.category in ("VP", "PP") for it in top.below()
    )


def bind_within(node: Node, parent: str, indices: Iterator[int]) -> None:
    """Binds the inner fillers first, so that an outer one cannot take their gaps."""
    for place, child in enumerate(node.children):
        # "Easy to please" and "a book to read" have an SBAR in Penn's style, and not in GUM's.
        is_infinitive = child.category == "S" and child.first_word() == "to"
        if is_infinitive and node.category in ("NP", "ADJP") and best_sites(child)[0] > 0.9:
            node.children[place] = child = Node("SBAR", [child])
        # The clauses of a coordination all modify what the whole does.
        bind_within(child, parent if child.category == node.category else node.category, indices)
    clauses = node.having(*CLAUSES)
    if node.category in ("SBAR", "SBARQ") and clauses and node.having("WHNP"):
        if not bind(node.having("WHNP")[0], clauses[0], LEAST_FOR_SPOKEN, next(indices)):
            raise Unusable
    elif node.category == "SBAR" and clauses and parent in ("NP", "ADJP") and is_silent(node):
        index = next(indices)
        if not bind_silent(node, clauses[0], index) and parent == "NP":
            # This says that no noun phrase is missing, as in "the day we met".
            node.children.insert(0, Node(f"WHADVP-{index}", [Node("-NONE-", [], "0")]))
    elif node.category == "S" and node.having("VP") and len(node.having("NP")) > 1:
        topic, subject = node.having("NP")[:2]
        if "SBJ" in subject.functions and not topic.functions & {"VOC", "TMP", "ADV"}:
            label, topic.label = topic.label, "NP-TPC"
            if not bind(topic, node.having("VP")[0], LEAST_FOR_SILENT, next(indices)):
                topic.label = label


def is_silent(clause: Node) -> bool:
    """Whether a clause under a noun or an adjective may have a filler that is not spoken."""
    first = clause.children[0]
    return first.category == "S" or first.word in ("for", "that")


def bind_silent(node: Node, clause: Node, index: int) -> bool:
    """Gives an SBAR a filler that is silent or *that*, if its clause has a gap."""
    filler = Node("WHNP", [Node("-NONE-", [], "0")])
    if is_bound := bind(filler, clause, LEAST_FOR_SILENT, index):
        if node.first_word() == "that" and node.children[0].word:
            filler.children = [Node("WDT", [], node.children.pop(0).word)]
        node.children.insert(0, filler)
    return is_bound


def bind(filler: Node, within: Node, least: float, index: int) -> bool:
    """Puts the filler's traces at their likeliest places, if those are at least so likely."""
    likelihood, sites = best_sites(within)
    if likelihood < least:
        return False
    filler.label += f"-{index}"
    for site in sites:
        trace = Node("NP", [Node("-NONE-", [], f"*T*-{index}")])
        # The features need to know only which phrase holds the trace, and not where in it.
        site.children.append(trace)
    # The teacher's guesses above a site are for that same gap.
    for node in within.below():
        if node.gap and any(site in node.below() for site in sites):
            node.gap = 0.0
    return True


def best_sites(node: Node) -> tuple[float, list[Node]]:
    """The likeliest place of a gap within a node, or one in each of its conjuncts."""
    conjuncts = node.having(node.category)
    if len(conjuncts) > 1 and node.category != "NP":
        found = [best_sites(conjunct) for conjunct in conjuncts]
        sites = [site for _, own in found for site in own]
        if not all(own for _, own in found):
            return 0.0, []
        return sum(likelihood for likelihood, _ in found) / len(found), sites
    options = [best_sites(child) for child in node.children if is_transparent(node, child)]
    if node.category in CLAUSES and not node.having("NP", "SBAR") and is_finite(node):
        # A finite clause must have a subject, whatever else the teacher thinks it lacks.
        return max(node.gap, LEAST_FOR_SPOKEN), [node]
    if can_lack_object(node):
        options.append((node.gap, [node]))
    elif len(node.children) == 1 and node.gap:
        # The teacher's figure is for the whole chain of nodes over these words.
        options += [(node.gap, [it]) for it in node.children if can_lack_object(it)]
    return max(options, key=lambda option: (option[0], bool(option[1])), default=(0.0, []))


def is_finite(node: Node) -> bool:
    verbs = node.having("VBD", "VBP", "VBZ", "MD")
    return bool(verbs) or any(map(is_finite, node.having("VP")))


def can_lack_object(node: Node) -> bool:
    if node.category == "PP":
        return all(child.word for child in node.children)
    has_verb = any(child.word and child.label.startswith("VB") for child in node.children)
    return node.category in ("VP", "SQ") and has_verb and not node.having("VP")


def is_transparent(parent: Node, child: Node) -> bool:
    """Whether a filler above the parent can reach a gap within the child."""
    if child.word or "SBJ" in child.functions or (parent.having("CC") and parent.category == "NP"):
        return False
    is_adjunct = bool(child.functions & ADVERBIAL)
    match parent.category, child.category:
        case "S" | "SQ" | "SINV" | "VP", "VP":
            return True
        case ("SBAR", "S") | ("SQ", "SQ") | ("S", "S"):
            return True
        case "VP" | "SQ" | "ADJP" | "ADVP", "PP":
            return True
        case "NP", "PP":
            return not is_adjunct
        case "VP" | "SQ" | "S", "ADJP":
            return True
        case "VP" | "SQ" | "PP", "NP" | "PP" | "ADVP":
            return not is_adjunct
        case "VP" | "ADJP", "S":
            return not is_adjunct
        case "VP" | "ADJP", "SBAR":
            first = child.children[0]
            return not is_adjunct and (first.category == "S" or first.word in ("that", "for"))
        case "PP", "S":
            # "What did she insist on buying?", but not "What did she leave after buying?"
            return "CLR" in parent.functions
    return False
