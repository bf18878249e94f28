"""Minimal pairs for subject-verb agreement in French and German. A model wrote them.

Every subject occurs in both numbers with both forms of its verb, so a grammar that only prefers the
commoner form scores one half.
"""

from __future__ import annotations

from collections.abc import Iterator

from pcfgrs import Grammar, IncrementalParser

# Each row has a subject and a verb, both as singular/plural, and two ways to go on between them: a
# phrase whose noun is singular, and one whose noun is plural.
ITEMS = {
    "French": """
        Le médecin/Les médecins | de la ville/de ces villes | est/sont
        Le patient/Les patients | de ce service/de ces services | doit/doivent
        La femme/Les femmes | dans la salle/dans les salles | peut/peuvent
        Le ministre/Les ministres | de ce pays/de ces régions | a/ont
        L'enfant/Les enfants | de cette école/de ces écoles | reste/restent
        La question/Les questions | sur le projet/sur les projets | concerne/concernent
        Le rapport/Les rapports | sur cette affaire/sur ces affaires | montre/montrent
        Une étude/Plusieurs études | sur le traitement/sur les traitements | indique/indiquent
        Le juge/Les juges | de cette affaire/de ces affaires | était/étaient
        Cet homme/Ces hommes | avec le chapeau/avec les chapeaux | avait/avaient
        Le président/Les présidents | de la commission/de ces commissions | fait/font
        La voiture/Les voitures | devant la maison/devant les maisons | arrive/arrivent
        Le chat/Les chats | sous la table/sous les tables | dort/dorment
        Le professeur/Les professeurs | de mon fils/de mes filles | parle/parlent
        La décision/Les décisions | de la cour/de ces tribunaux | sera/seront
        Un élève/Deux élèves | de la classe/de ces classes | travaille/travaillent
        Le directeur/Les directeurs | de la banque/de ces banques | veut/veulent
        La mesure/Les mesures | contre la crise/contre les risques | permet/permettent
        Le voisin/Les voisins | de mon frère/de mes parents | chantait/chantaient
        Le journal/Les journaux | de la région/de ces régions | devrait/devraient
    """,
    "German": """
        Der Mann/Die Männer | aus der Stadt/aus den Städten | ist/sind
        Das Kind/Die Kinder | mit dem Hund/mit den Hunden | hat/haben
        Die Frau/Die Frauen | in dem Haus/in den Häusern | kann/können
        Der Präsident/Die Präsidenten | des Landes/der Länder | wird/werden
        Das Unternehmen/Die Unternehmen | in der Region/in den Regionen | muss/müssen
        Der Gast/Die Gäste | des Hotels/der Hotels | war/waren
        Die Partei/Die Parteien | mit dem Plan/mit den Plänen | will/wollen
        Das Haus/Die Häuser | an der Straße/an den Straßen | steht/stehen
        Der Preis/Die Preise | für das Zimmer/für die Zimmer | liegt/liegen
        Die Frage/Die Fragen | nach dem Grund/nach den Gründen | bleibt/bleiben
        Ein Freund/Zwei Freunde | aus der Schule/aus den Schulen | kommt/kommen
        Der Mitarbeiter/Die Mitarbeiter | der Firma/der Firmen | hatte/hatten
        Das Ergebnis/Die Ergebnisse | der Studie/der Studien | zeigt/zeigen
        Der Arzt/Die Ärzte | aus dem Dorf/aus den Dörfern | sagte/sagten
        Die Stadt/Die Städte | an dem Fluss/an den Flüssen | wurde/wurden
        Das Buch/Die Bücher | über den Krieg/über die Kriege | soll/sollen
        Der Lehrer/Die Lehrer | des Kindes/der Kinder | geht/gehen
        Die Katze/Die Katzen | unter dem Tisch/unter den Tischen | schläft/schlafen
        Dieser Spieler/Diese Spieler | mit dem Ball/mit den Bällen | macht/machen
        Der Nachbar/Die Nachbarn | meines Bruders/meiner Eltern | arbeitet/arbeiten
    """,
}


def pairs(language: str, across_phrase: bool) -> Iterator[tuple[str, str]]:
    """The words up to the verb, with its right form and with its wrong one.

    Across a phrase, that phrase's noun has the number that the subject has not.
    """
    for row in ITEMS[language].strip().split("\n"):
        subjects, phrases, verbs = (part.strip().split("/") for part in row.split("|"))
        for number, other in (0, 1), (1, 0):
            start = f"{subjects[number]} {phrases[other]}" if across_phrase else subjects[number]
            yield f"{start} {verbs[number]}", f"{start} {verbs[other]}"


def accuracy(grammar: Grammar, language: str, across_phrase: bool) -> float:
    """The share of pairs in which the right form of the verb has the lower surprisal."""
    texts = [text for pair in pairs(language, across_phrase) for text in pair]
    table = IncrementalParser(grammar).metrics(texts, entropy=False)
    verbs = table.groupby("sentence").surprisal.last().to_numpy()
    return float((verbs[0::2] < verbs[1::2]).mean())
