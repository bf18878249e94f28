"""Tables whose rows would be read after the wrong words."""

import io

import pandas as pd
import pytest

from pcfgrs import Grammar, IncrementalParser, InputError, PcfgrsWarning

GRAMMAR = Grammar.from_string("S -> owls V\nV -> hoot [0.75] | sing [0.25]")
SHUFFLED = "item,region,word\n1,2,hoot\n1,1,owls\n"
MERGED = "item,cond,word\n1,a,owls\n,a,hoot\n"


@pytest.fixture
def surprisal(cli, tmp_path):
    GRAMMAR.save(tmp_path / "g.pcfg")
    return lambda table, *options, **more: cli(
        "surprisal", "-g", "g.pcfg", *options, stdin=table, **more
    )


@pytest.mark.parametrize("header", ["item,cond", "Item_ID,Condition", "sent.no,subj"])
def test_usual_spellings_of_grouping_columns(surprisal, header):
    done = surprisal(f"{header},word\n1,a,owls\n1,b,owls\n1,a,sing\n1,b,sing\n")
    assert pd.read_csv(io.StringIO(done.stdout)).surprisal.tolist() == [0, 0, 2, 2]


@pytest.mark.parametrize(
    ("table", "by", "cause"),
    [(SHUFFLED, "item", "region goes back from 2 to 1"), (MERGED, "item,cond", "item is empty")],
)
def test_doubtful_rows_stop_a_guess_and_otherwise_warn(surprisal, table, by, cause):
    assert f"line 3: {cause}" in surprisal(table, status=1).stderr
    assert f"warning: line 3: {cause}" in surprisal(table, "--by", by).stderr
    with pytest.warns(PcfgrsWarning, match=f"row 1: {cause}"):
        IncrementalParser(GRAMMAR).annotate(pd.read_csv(io.StringIO(table)), by=by.split(","))


@pytest.mark.parametrize(
    "rows", ["1,2,hoot\n1,1,owls", "1,2.0,hoot\n1,1.0,owls", "1,1,owls\n1,10,hoot.\n1,2,owls"]
)
def test_words_out_of_order_are_refused_until_the_order_is_named(surprisal, rows):
    table = f"item,zone,word\n{rows}\n"
    assert "zone goes back" in surprisal(table, "--by", "item", status=1).stderr
    reader, frame = IncrementalParser(GRAMMAR), pd.read_csv(io.StringIO(table))
    with pytest.raises(InputError, match=r"zone goes back.*order="):
        reader.annotate(frame, by="item")
    assert reader.annotate(frame, by="item", order="zone").surprisal[frame.zone.idxmin()] == 0


def test_fillers_and_numbers_that_restart_after_a_stop_are_fine():
    table = "item,cond,zone,word\n1,a,1,It\n1,a,2,ran.\n1,a,1,It\n2,,1,It\n2,,2,ran.\n"
    frame = pd.read_csv(io.StringIO(table))
    measures = IncrementalParser(Grammar.english()).annotate(frame, by=["item", "cond"])
    assert measures.sentence_starts.tolist() == [1, 0, 1, 1, 0]


def test_whole_sentences_may_come_in_any_order():
    frame = pd.DataFrame({"list": 1, "position": [2, 1], "text": ["It ran.", "We left."]})
    measures = IncrementalParser(Grammar.english()).annotate(frame, "text", "list")
    assert measures.sentence_starts.tolist() == [1, 1]
