import pickle
import random
import re
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcfgrs import InputError, PcfgrsWarning, Tree, Treebank, evaluate

GOLD, TEST = "(S (NP (D a) (N b)) (VP (V c)))", "(S (D a) (VP (N b) (V c)))"
POSSESSIVE = "(S (NP (N a) (POS ')) (VP (V b)))"
QUOTED = POSSESSIVE.replace("POS", "''")
COLLINS = [
    *(f"DELETE_LABEL {tag}" for tag in ["TOP", "-NONE-", ",", ":", "``", "''", "."]),
    "DELETE_LABEL_FOR_LENGTH -NONE-",
    "EQ_LABEL ADVP PRT",
    "MAX_ERROR 100000",
]
QUOTES = [f"QUOTE_LABEL {tag}" for tag in ["``", "''", "POS", "NN", ":"]]


@pytest.fixture
def prm(tmp_path):
    def write(*more):
        (tmp_path / "rules.prm").write_text("\n".join(["# settings", *COLLINS, *more, ""]))
        return tmp_path / "rules.prm"

    return write


@pytest.mark.parametrize(
    ("gold", "test"),
    [
        ("(S (NP (NP (N a))) (VP (V b)))",) * 2,
        ("(TOP (S (NP-SBJ (N a)) (VP (V b)) (. .)))", "(TOP (S (NP (N a)) (VP (V b) (. .))))"),
        ("( (S-1 (NP=2 (-NONE- *)) (PRT (R up))) (ID x.1))", "(ROOT (S (ADVP (R up))))"),
        ("(S (NP (N a) (HYPH ) (N b)))", "(S (NP (N a) (N b)))"),
        ("(S (NP (N a)) (. .))", "(S (NP (N a)))"),
        ("(S (NP the owl) hoots)",) * 2,
        ("(S (NP (-LRB- -LRB-)))", Tree("S", [Tree("NP", [Tree("-LRB-", ["("])])])),
    ],
)
def test_perfect_parses(gold, test):
    scores = evaluate([gold], [test])
    assert (scores.f1, scores.exact_match, scores.tagging_accuracy) == (100, 100, 100)


@pytest.mark.parametrize("gold_root", ["TOP", "ROOT", "", "SIGMA", None])
@pytest.mark.parametrize("test_root", ["TOP", "ROOT", "", "Start", None])
def test_the_wrapper_is_no_bracket(gold_root, test_root):
    gold = GOLD if gold_root is None else f"({gold_root} {GOLD})"
    test = TEST if test_root is None else f"({test_root} {TEST})"
    assert evaluate([gold], [test]).f1 == pytest.approx(40)


def test_corpus_and_mean_sentence_f1():
    scores = evaluate([GOLD, GOLD], [TEST, GOLD])
    assert (round(scores.f1, 2), scores.mean_sentence_f1) == (72.73, 70)
    assert (scores.average_crossing, scores.no_crossing, scores.exact_match) == (0.5, 50, 50)
    assert pickle.loads(pickle.dumps(scores)) == scores
    assert scores.to_pandas()["f1"].tolist() == [40, 100]


def test_gold_tags_decide_what_is_punctuation(prm):
    for scores in (
        evaluate([POSSESSIVE], [QUOTED]),
        evaluate([POSSESSIVE], [QUOTED], prm=prm(*QUOTES)),
    ):
        assert (scores.f1, round(scores.tagging_accuracy, 2)) == (100, 66.67)
    assert evaluate([POSSESSIVE], [QUOTED], prm=prm()).errors == 1


@pytest.mark.parametrize("failure", [None, "(())", "", "(ROOT )", SimpleNamespace(tree=None)])
def test_a_failure_counts_against_recall(failure):
    scores = evaluate([GOLD, GOLD], [SimpleNamespace(tree=Tree.from_string(GOLD)), failure])
    assert (scores.precision, scores.recall, scores.exact_match, scores.failed) == (100, 50, 50, 1)


def test_a_parameter_file_brings_the_rules_of_evalb(prm):
    assert evaluate([GOLD, GOLD], [GOLD, None], prm=prm()).f1 == 100
    assert round(evaluate([f"(ROOT {GOLD})"], [f"(ROOT {TEST})"], prm=prm()).f1, 2) == 57.14
    assert evaluate([f"( {GOLD})"], [f"(TOP {GOLD})"], prm=prm()).recall == 75
    with pytest.raises(InputError, match=r"rules\.prm, line 12"):
        evaluate([GOLD], [GOLD], prm=prm("DELETE ."))


def test_length_counts_punctuation_but_not_traces():
    gold = ["(S (NP (-NONE- *)) (V a) (. .))", GOLD]
    predicted = ["(S (V a) (. .))", TEST]
    assert evaluate(gold, predicted, max_length=2).f1 == 100
    assert evaluate(gold, predicted, max_length=1).sentences == ()


def test_other_sentences_are_refused():
    other = GOLD.replace("c", "d")
    with pytest.raises(InputError, match="2 gold and 1 predicted"):
        evaluate([GOLD, GOLD], [GOLD])
    with pytest.raises(InputError, match="not the same sentences"):
        evaluate([GOLD], [other])
    with pytest.warns(PcfgrsWarning, match="sentence 2"):
        assert evaluate([GOLD, GOLD], [GOLD, other]).errors == 1
    assert evaluate([], []).f1 == 0


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        ("A\nB\nC\n", "A\n(())\nC\n"),
        ("A\nB\nC\n", "A\n\nC\n\n\n"),
        ("A\n\nB\n\nC\n", "A\n\n(())\n\nC"),
        ("A\n\nB\nC\n", "A\n\n\nC\n"),
    ],
)
def test_files_stay_aligned(gold, predicted):
    banks = [re.sub("[ABC]", r"(S (N \g<0>))", text) for text in (gold, predicted)]
    scores = evaluate(*map(Treebank.from_string, banks))
    assert [sentence.status for sentence in scores.sentences] == ["valid", "failed", "valid"]


def test_the_trees_on_one_line_are_one_partial_parse():
    (score,) = evaluate([GOLD], "(NP (D a) (N b)) (V c)").sentences
    assert (score.matched, score.gold, score.predicted) == (1, 3, 1)
    with pytest.raises(InputError, match="1 gold and 2 predicted"):
        evaluate([GOLD], f"{GOLD}\n(())\n")


def random_tree(rng, tagged, labels):
    """A tree over tagged words, and its brackets."""
    parts = [(Tree(tag, [word]), at, at + 1) for at, (word, tag) in enumerate(tagged)]
    brackets = []
    while len(parts) > 1 or not brackets:
        first = rng.randrange(len(parts))
        group = parts[first : first + rng.randint(1, 3)]
        brackets.append((rng.choice(labels), group[0][1], group[-1][2]))
        tree = Tree(brackets[-1][0], [part[0] for part in group])
        parts[first : first + len(group)] = [(tree, *brackets[-1][1:])]
    return parts[0][0], brackets


@given(st.randoms(use_true_random=True), st.integers(1, 9), st.booleans())
def test_counts_agree_with_their_definitions(rng, length, labelled):
    tagged = [("w", "T")] * length
    (gold, wanted), (test, given) = (random_tree(rng, tagged, ["S", "NP"]) for _ in range(2))
    (score,) = evaluate(gold, test, labelled=labelled).sentences
    both = [Counter(b if labelled else b[1:] for b in side) for side in (wanted, given)]
    assert score.matched == (both[0] & both[1]).total()
    assert (score.gold, score.predicted) == (len(wanted), len(given))
    assert score.crossing == sum(
        any(a < i < b < j or i < a < j < b for _, a, b in wanted) for _, i, j in given
    )


EVALB_SETTINGS = {
    "collins": [],
    "quotes": QUOTES,
    "unlabelled": ["LABELED 0", "CUTOFF_LEN 4", "EQ_WORD a b"],
}


@pytest.mark.parametrize("name", EVALB_SETTINGS)
def test_the_numbers_are_those_of_evalb(name, prm, cli, tmp_path):
    """The files in evalb/ hold what EVALB (Sekine and Collins) printed under "=== Summary ===".

    It ran as `evalb -p rules.prm gold test`, on the three files that this test writes. Any change
    to the random trees needs a new run of it.
    """
    rng = random.Random(0)
    labels = ["S", "NP", "NP-SBJ", "NP=1", "ADVP", "PRT", "ADVP|PRT", "TOP", "ROOT", "-X-", "-Y-"]
    tags = ["NN", "NN", "POS", "PRT", "ADVP", "''", ",", "-NONE-"]
    gold, test = [], []
    for _ in range(1500):
        tagged = [(rng.choice("aab'"), rng.choice(tags)) for _ in range(rng.randint(1, 7))]
        changed = [
            ("a" if rng.random() < 0.05 else word, rng.choice(tags) if rng.random() < 0.2 else tag)
            for word, tag in tagged
        ]
        gold.append(f"( {random_tree(rng, tagged, labels)[0]})\n")
        test.append(rng.choice([random_tree(rng, changed, labels)[0]] * 20 + ["", "(())"]))
    (tmp_path / "gold").write_text("".join(gold))
    (tmp_path / "test").write_text("".join(f"{tree}\n" for tree in test))
    printed = cli("eval", "-p", prm(*EVALB_SETTINGS[name]), "gold", "test").stdout
    expected = Path(__file__).parent / "evalb" / f"{name}.txt"
    assert printed.splitlines() == expected.read_text().splitlines()


def test_command(cli, tmp_path):
    (tmp_path / "gold.mrg").write_text(f"{GOLD}\n{GOLD}\n")
    done = cli("eval", "gold.mrg", stdin=f"\n{GOLD}\n")
    assert re.findall(r"Recall += +(\S+)", done.stdout) == ["50.00", "50.00"]
    assert "-- len<=40 --" in done.stdout
    table = cli("eval", "gold.mrg", "--per-sentence", stdin="\n\n").stdout.splitlines()
    assert [row.split("\t")[2] for row in table] == ["status", "failed", "failed"]
    assert "2 gold and 1 predicted" in cli("eval", "gold.mrg", stdin=GOLD, status=1).stderr


def test_function_tags_and_the_table_by_label(cli, tmp_path):
    gold = [
        "(S (NP-SBJ-1 (N a)) (VP (V b) (NP-TMP-CLR (N c)) (PRT (R d))))",
        "(S (NP (N a)) (V b))",
    ]
    parses = ["(S (NP-OBJ (N a)) (VP (V b) (NP-CLR-TMP (N c)) (ADVP (R d))))", "(())"]
    assert evaluate(gold, parses).precision == 100
    scores = evaluate(gold, parses, keep_functions=True)
    assert scores.precision == 80
    assert {row.label: row[1:5] for row in scores.by_label()} == {
        "S": (2, 1, 100, 50),
        "VP": (1, 1, 100, 100),
        "NP": (1, 0, 0, 0),
        "NP-SBJ": (1, 0, 0, 0),
        "NP-OBJ": (0, 1, 0, 0),
        "NP-CLR-TMP": (1, 1, 100, 100),
        "PRT": (1, 0, 0, 100),
        "ADVP": (0, 1, 100, 0),
    }
    assert [row[:3] for row in scores.up_to(2).by_label()] == [("NP", 1, 0), ("S", 1, 0)]
    (tmp_path / "gold.mrg").write_text("\n".join(gold))
    cli("eval", "gold.mrg", "--by-label", "-o", "labels.csv", stdin="\n".join(parses))
    lines = (tmp_path / "labels.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines[0] == "label,gold,predicted,precision,recall,f1" and lines[1].startswith("NP,3,2,")


@pytest.mark.parametrize(
    "failure",
    [
        "SENTENCE_SKIPPED_OR_UNPARSABLE",
        'No parse for: "a (b) c"',
        "Sentence skipped: no PCFG fallback.\nSENTENCE_SKIPPED_OR_UNPARSABLE",
    ],
)
@pytest.mark.parametrize("between", ["\n", "\n\n", "\r\n"])
@pytest.mark.parametrize("failed", [{0}, {1}, {3}, {0, 2}])
def test_text_in_a_trees_place_is_one_failed_parse(tmp_path, failure, between, failed):
    gold = [GOLD.replace("c", f"c{n}") for n in range(4)]
    parses = [failure if n in failed else tree for n, tree in enumerate(gold)]
    (path := tmp_path / "parsed").write_bytes(between.join(parses).encode())
    for predicted in (path, parses, Treebank.read(path, skip_bad=True)):
        scores = evaluate(gold, predicted)
        assert {n for n, row in enumerate(scores.sentences) if not row.matched} == failed
        assert (scores.failed, scores.errors, scores.precision) == (len(failed), 0, 100)


def test_other_text_among_parses(tmp_path, cli):
    assert evaluate([GOLD] * 2, f"Parsing 2 sentences\n{GOLD}\n{GOLD}").f1 == 100
    with pytest.raises(InputError, match="expected a tree"):
        evaluate([GOLD] * 2, f"{GOLD}\n-12.5 {GOLD}")
    with pytest.raises(InputError, match="not one tree"):
        evaluate([GOLD] * 2, "a b c\na b c")
    with pytest.raises(InputError, match="expected a tree"):
        evaluate(f"{GOLD}\nFAILED", [GOLD] * 2)
    (tmp_path / "gold").write_text(f"{GOLD}\n" * 4)
    rows = cli("eval", "gold", "--per-sentence", stdin=f"{GOLD}\nFAILED\nFAILED\n{GOLD}\n").stdout
    assert [row.split("\t")[6] for row in rows.splitlines()] == ["matched", "3", "0", "0", "3"]
