"""Small and random dependency trees, as CoNLL-U."""

from hypothesis import strategies as st


def rows(*lines):
    """A sentence whose columns are typed with spaces. A tilde stands for a space in a word."""
    tabbed = (line if line[0] == "#" else line.replace(" ", "\t") for line in lines)
    return "\n".join(tabbed).replace("~", " ") + "\n\n"


SAMPLE = rows(
    "# newdoc",
    "# sent_id = a",
    "# text = Il va au Viêt Nam.",
    "1 Il il PRON CLS Number=Sing|Person=3 2 nsubj 2:nsubj _",
    "2 va aller VERB _ Number=Sing 0 root 0:root _",
    "3-4 au _ _ _ _ _ _ _ _",
    "3 à à ADP _ _ 5 case 5:case _",
    "4 le le DET _ _ 5 det 5:det _",
    "5 Viêt~Nam Viêt~Nam PROPN _ _ 2 obl:arg 2:obl SpaceAfter=No",
    "6 . . PUNCT _ _ 2 punct 2:punct _",
) + rows(
    "# sent_id = b",
    "# text = Rien ne vient de neuf",
    "0.1 il il PRON _ _ _ _ 3:expl _",
    "1 Rien rien PRON _ _ 3 nsubj _ _",
    "2 ne ne ADV _ Polarity=Neg 3 advmod _ _",
    "3 vient venir VERB _ _ 0 root _ _",
    "3.1 vient venir VERB _ _ _ _ 3:conj _",
    "4 de de ADP _ _ 5 case _ _",
    "5 neuf neuf ADJ _ _ 1 nmod _ _",
)


def conllu(arcs):
    """The sentence in which word n is `wn`, and has the nth of these heads."""
    lines = (
        f"{n} w{n} _ X _ _ {head} {'dep' if head else 'root'} _ _" for n, head in enumerate(arcs, 1)
    )
    return rows(*lines)


@st.composite
def heads(draw, size=None):
    """The heads of any tree, whose arcs may cross."""
    order = draw(st.permutations(range(1, (size or draw(st.integers(1, 9))) + 1)))
    found = {word: draw(st.sampled_from(order[:at] or [0])) for at, word in enumerate(order)}
    return [found[word] for word in sorted(found)]
