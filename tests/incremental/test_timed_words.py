"""Time-aligned tables and TextGrids: their times stay, and pauses or a column end sentences."""

import io

import pandas as pd
import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, IncrementalParser, InputError, PcfgrsWarning, read_stimuli
from pcfgrs.cli import cli

GRAMMAR = "S -> N V\nN -> 'owls' [0.5] | 'bäts' [0.5]\nV -> 'hoot' [0.75] | 'fly' [0.25]"
READER = IncrementalParser(Grammar.from_string(GRAMMAR))
# In floating point, 1.4 - 1.1 is a little less than 0.3.
WORDS = [(0.2, 0.5, "owls"), (0.6, 1.1, "fly"), (1.4, 1.75, "bäts"), (1.75, 2.0, "fly")]
BITS = [1, 2, 1, 2]
SILENCES = [(0, 0.2, ""), (0.5, 0.6, "sp"), (1.1, 1.4, "")]


@pytest.fixture
def heard():
    return pd.DataFrame(WORDS, columns=["onset", "offset", "word"])


def textgrid(tiers, short=False, start=0):
    """A TextGrid in one of the two text formats of Praat's manual."""
    lines = [("xmin = ", start), ("xmax = ", 2), ("tiers? ", "<exists>"), ("size = ", len(tiers))]
    lines.append(("item []:", ""))
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        lines += [(f"item [{number}]:", ""), ("class = ", '"IntervalTier"')]
        lines += [("name = ", f'"{name}"'), ("xmin = ", start), ("xmax = ", 2)]
        lines.append(("intervals: size = ", len(intervals)))
        for at, (onset, offset, text) in enumerate(sorted(intervals), 1):
            lines += [(f"intervals [{at}]:", ""), ("xmin = ", onset), ("xmax = ", offset)]
            lines.append(("text = ", f'"{text}"'))
    body = filter(None, (str(value) if short else f"    {key}{value} " for key, value in lines))
    return "\n".join(['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *body])


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t, {"pause": 0.3}),
        (lambda t: t.set_axis(["Start (s)", "end_time", "text"], axis=1), {"pause": 0.3}),
        (
            lambda t: t.set_axis(["a", "b", "word"], axis=1),
            {"pause": 0.3, "onset": "a", "offset": "b"},
        ),
        (lambda t: t.assign(duration=t.offset - t.onset).drop(columns="offset"), {"pause": 0.3}),
        (lambda t: t.assign(onset=1000 * t.onset, offset=1000 * t.offset), {"pause": 300}),
        (lambda t: t.rename(columns={"word": "stimulus"}), {"pause": 0.3}),
        (lambda t: t[::-1], {"pause": 0.3, "order": "onset"}),
        (lambda t: t.assign(sentence=[1, 1, 2, 2], word_id=range(4)), {}),
        (lambda t: t.assign(unit=[1, 1, 2, 2]), {"by": "unit"}),
    ],
)
def test_pauses_or_a_column_end_sentences(heard, change, options):
    table = change(heard)
    found = READER.annotate(table, **options)
    pd.testing.assert_frame_equal(found[list(table)], table)
    assert found.sort_index().surprisal.tolist() == pytest.approx(BITS)
    assert found.sort_index().sentence_starts.tolist() == [1, 0, 1, 0]


def test_silent_rows_add_to_a_pause(heard):
    halves = [(1.1, 1.25, "sil"), (1.25, 1.4, "")]
    table = pd.DataFrame(sorted(WORDS + halves), columns=heard.columns)
    with pytest.warns(PcfgrsWarning, match="reading sil as silence"):
        found = READER.annotate(table, pause=0.3)
    assert found.surprisal.tolist() == pytest.approx([1, 2, 0, 0, 1, 2])
    assert READER.annotate(heard, pause=0.3, lags=1).surprisal_lag1[2] == pytest.approx(2)


def test_a_transcript_must_show_its_sentences(heard):
    long = pd.DataFrame({"word": ["owls", "fly"] * 60, "onset": range(120), "chapter": 1})
    for table, options in [(heard, {}), (heard.assign(story=1), {}), (long, {"by": "chapter"})]:
        with pytest.raises(InputError, match=r"where sentences end.*by=.*pause="):
            READER.annotate(table, **options)
    assert READER.annotate(heard, split=False).sentence_starts.sum() == 1
    stopped = IncrementalParser(Grammar.from_string(GRAMMAR.replace("N V", "N V '.'")))
    written = heard.assign(word=["owls", "fly.", "bäts", "fly."])
    assert stopped.annotate(written).surprisal.tolist() == pytest.approx(BITS)


def test_times_that_cannot_be_right(heard):
    for table, pause, message in [
        (pd.concat([heard, heard]), 0.3, "goes back from 1.75 to 0.2"),
        (heard.drop(columns="offset"), 0.3, "offsets.*offset="),
        (heard.drop(columns="onset"), 0.3, "onsets.*onset="),
        (heard.assign(offset=0.3), 0.3, "row 1: this word's offset"),
        (heard.assign(onset=1000 * heard.onset, offset=1000 * heard.offset), 0.3, "the unit"),
        (heard, 300, "the unit"),
        (heard.drop(columns="offset").assign(duration=300), 300, "in one unit"),
        (heard, 0, "longer than 0"),
    ]:
        with pytest.raises(InputError, match=message):
            READER.annotate(table, pause=pause)
    with pytest.warns(PcfgrsWarning, match="row 3: 1 word"):
        READER.annotate(heard.assign(onset=[0.2, 0.6, 1.4, "n/a"]), pause=0.3)


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_textgrid(heard, tmp_path, monkeypatch, short, encoding, end):
    monkeypatch.chdir(tmp_path)
    text = textgrid({"phones": [(0, 2, "aU")], "words": WORDS + SILENCES}, short)
    (tmp_path / "a.TextGrid").write_bytes(text.replace("\n", end).encode(encoding))
    (tmp_path / "g.pcfg").write_text(GRAMMAR, "utf-8")
    table = read_stimuli("a.TextGrid")
    pd.testing.assert_frame_equal(table, heard[["word", "onset", "offset"]])
    command = ["surprisal", "-g", "g.pcfg", "-i", "a.TextGrid"]
    done = CliRunner().invoke(cli, [*command, "--pause", "0.3"])
    found = pd.read_csv(io.StringIO(done.stdout), sep="\t")
    pd.testing.assert_frame_equal(found, READER.annotate(table, pause=0.3), check_dtype=False)
    stopped = CliRunner().invoke(cli, command)
    assert stopped.exit_code == 1 and "at 0.2 s" in stopped.stderr and "--pause" in stopped.stderr


def test_tiers(tmp_path):
    path = tmp_path / "a.TextGrid"
    sentences = [(0, 0.21, ""), (0.21, 1.0, "one"), (1.0, 1.4, ""), (1.4, 2, "two")]
    tiers = {"A - words": WORDS, "A - sentences": sentences, "B - words": [(0, 2, "NA")]}
    path.write_text(textgrid(tiers), "utf-8")
    with pytest.raises(InputError, match=r"'A - words', 'A - sentences', 'B - words'.*tier="):
        read_stimuli(path)
    assert READER.annotate(read_stimuli(path, tier="A - words")).sentence.tolist() == [1, 1, 2, 2]
    assert read_stimuli(path, tier="3").to_numpy().tolist() == [["NA", 0, 2]]


@pytest.mark.parametrize("short", [False, True])
def test_a_damaged_textgrid_is_never_read_in_silence(tmp_path, short):
    path, text = tmp_path / "a.TextGrid", textgrid({"words": WORDS}, short)
    for size in range(30, len(text.rstrip()), 7):
        path.write_text(text[:size], "utf-8")
        # The tests' settings turn a warning into an error.
        with pytest.raises((InputError, PcfgrsWarning), match=r"a\.TextGrid"):
            read_stimuli(path)
    path.write_text(textgrid({"words": WORDS, "sentences": [(0, 1, "one")]}, short), "utf-8")
    with pytest.warns(PcfgrsWarning, match="'sentences'.*cut short"):
        read_stimuli(path)


@pytest.mark.parametrize("short", [False, True])
def test_times_before_zero_and_labels_that_look_like_the_format(tmp_path, short):
    path = tmp_path / "a.TextGrid"
    words = [(-1, -0.5, "owls"), (-0.5, 5e-05, "item [1]"), (5e-05, 2, '""2""')]
    path.write_text(textgrid({"words": words}, short, start=-1), "utf-8")
    expected = [["owls", -1, -0.5], ["item [1]", -0.5, 5e-05], ['"2"', 5e-05, 2]]
    assert read_stimuli(path).to_numpy().tolist() == expected


@pytest.mark.parametrize("start", ["ooBinaryFile", '"Praat chronological TextGrid text file"'])
def test_other_formats_of_praat_are_named(tmp_path, start):
    (tmp_path / "a.TextGrid").write_text(f"{start}\n0 2\n", "utf-16" if " " in start else "ascii")
    with pytest.raises(InputError, match="binary or chronological"):
        read_stimuli(tmp_path / "a.TextGrid")


@pytest.mark.parametrize("label", ["[laughter]", "<cutoff>", "{NS}", "</s>", "#"])
def test_noises_are_no_words(heard, label):
    table = pd.DataFrame(sorted([*WORDS, (0.5, 0.6, label)]), columns=heard.columns)
    with pytest.warns(PcfgrsWarning, match="as silence"):
        assert READER.annotate(table, pause=0.3).surprisal.tolist() == pytest.approx(
            [1, 0, 2, 1, 2]
        )


def test_a_word_that_the_aligner_did_not_know_is_one_unknown_word(tmp_path):
    reader, path = IncrementalParser(Grammar.english("fast")), tmp_path / "a.TextGrid"
    words = [(0, 0.4, "the"), (0.4, 1, "<unk>"), (1, 2, "left")]
    path.write_text(textgrid({"words": words}), "utf-8")
    with pytest.warns(PcfgrsWarning, match="<unk> is read as an unknown word"):
        found = reader.annotate(read_stimuli(path), pause=0.3)
    assert found.word.tolist() == ["the", "<unk>", "left"]
    assert found.unknown.tolist() == [False, True, False]
    assert found.surprisal.tolist() == pytest.approx(reader.metrics("the unk left").surprisal)
