"""Events and tagged text are read right or refused, and what the tagger prints reads back."""

import tracemalloc

import numpy as np
import pytest

from pcfgrs import InputError, MaxEnt, Tagger, Treebank, TreeError, read_events, read_tagged


def written(tmp_path, text):
    (tmp_path / "data.txt").write_text(text, encoding="utf-8")
    return tmp_path / "data.txt"


@pytest.mark.parametrize(("no", "yes"), [(False, True), (np.False_, np.True_)])
def test_false_is_evidence_as_in_nltk(no, yes):
    events = [({"long": no}, name) for name in "mmmf"] + [({"long": yes}, name) for name in "fffm"]
    model = MaxEnt.train(events)
    assert model.probabilities({"long": no})["m"] == pytest.approx(0.75)
    assert model.probabilities({"long": yes})["m"] == pytest.approx(0.25)
    assert not model.real_valued


def test_true_is_the_bare_predicate():
    model = MaxEnt.train([({"long": True}, "f"), ({"long": False}, "m")])
    assert model.predict_many([["long"], ["long=False"]]) == ["f", "m"]


@pytest.mark.parametrize(
    "text",
    [
        "sky=dark wind=high stay\nsky=clear wind=low go\n",
        "Sunny Happy stay\nRainy Sad go\n",
        "Sunny Happy go\nSunny Sad stay\nSunny Sad go\n",
        "sky=dark stay\n\nsky=clear go\n",
        "1:1 7:1 stay\n2:1 go\n",
        "wet cold dark stay\ncold wet stay\ndark warm go\nwarm dry go\n",
        "Wet and cold stay\nCold and wet stay\nDry but cold go\nWarm and dry go\n",
        "".join(f"town{n} {'go' if n % 3 else 'stay'}\n" for n in range(30)),
        "Sunny Calm go\nCloudy Calm go\nRainy Calm stay\nSunny Calm Warm go\nSnowy Calm Warm stay\n"
        "Rainy Calm Warm stay\nSunny Windy go\nCloudy Windy stay\nRainy Windy stay\n",
    ],
)
def test_outcomes_that_come_last_are_not_taken_for_predicates(tmp_path, text):
    with pytest.raises(InputError, match=r'line 1: .*outcome="last"'):
        list(read_events(written(tmp_path, text)))
    assert {label for _, label in read_events(tmp_path, outcome="last")} == {"stay", "go"}
    assert next(read_events(tmp_path, outcome="first"))[1] == text.split()[0]


@pytest.mark.parametrize(
    "text",
    [
        "= w=a t=b\n: w=: bias\n",
        "good a fine film\nbad a film not fine\n",
        "".join(f"{'go' if n % 3 else 'stay'} town{n}\n" for n in range(30)),
        "go Sunny Calm\ngo Cloudy Calm Warm\nstay Rainy Calm\nstay Cloudy Windy Warm\n",
        "".join(f"T{n} w=a cap={n % 2}\n" for n in range(30)),
    ],
)
def test_unusual_outcomes_that_come_first_are_read(tmp_path, text):
    assert next(read_events(written(tmp_path, text)))[1] == text.split()[0]


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000"])
def test_any_space_separates_the_fields_of_an_event(tmp_path, space):
    path = written(tmp_path, "stay sky=dark wind=high\ngo sky=clear\n".replace(" ", space, 2))
    assert list(read_events(path)) == [(["sky=dark", "wind=high"], "stay"), (["sky=clear"], "go")]


def test_a_table_that_ends_in_yes_or_no_is_refused(tmp_path):
    with pytest.raises(InputError, match='outcome="last"'):
        list(read_events(written(tmp_path, "Sunny Hot No\nCloudy Hot Yes\nRainy Mild Yes\n")))


def test_measurements_are_not_taken_for_binary_predicates(tmp_path):
    path = written(tmp_path, "".join(f"stay cold rain:{n}.5\n" for n in range(9)))
    with pytest.raises(InputError, match="values=':'"):
        list(read_events(path))
    assert next(read_events(path, "none"))[0] == ["cold", "rain:0.5"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("(/-LRB- owls/NNS )/-RRB-\n", [("(", "-LRB-"), ("owls", "NNS"), (")", "-RRB-")]),
        ("owls/N_PL hoot/V\n", [("owls", "N_PL"), ("hoot", "V")]),
        ("1/2/CD/B-NP owls/NNS/I-NP\n", [("1/2", "CD", "B-NP"), ("owls", "NNS", "I-NP")]),
        ("1/2/CD\n", [("1/2", "CD")]),
    ],
)
def test_marked_tokens_are_cut_where_they_were_joined(tmp_path, text, tokens):
    assert read_tagged(written(tmp_path, text)) == [tokens]


@pytest.mark.parametrize(("mark", "between"), [("\t", "\n"), ("/", " ")])
def test_lemmas_are_not_taken_for_tags(tmp_path, mark, between):
    tokens = [
        ("The", "DT", "the"),
        ("owls", "NNS", "owl"),
        ("often", "RB", "often"),
        ("hoot", "VBP", "hoot"),
    ]
    path = written(tmp_path, between.join(map(mark.join, tokens)))
    with pytest.raises(InputError, match=r"lemmas.*tag_column"):
        read_tagged(path)
    assert read_tagged(path, tag_column=2) == [[token[:2] for token in tokens]]


def test_words_are_not_taken_for_tags(tmp_path):
    with pytest.raises(InputError, match="more different tags than words"):
        read_tagged(written(tmp_path, "".join(f"N\tword{n}\n" for n in range(30))))


def test_leaves_that_are_no_words_do_not_train_a_tagger(cli, tmp_path):
    path = written(tmp_path, "(S (nc gatos gato) (v comen comer))\n")
    for corpus in (
        lambda: Treebank.read(path),
        lambda: iter(Treebank.read(path)),
        lambda: read_tagged(path),
    ):
        with pytest.raises(TreeError, match=r"lemmas=True.*as_is=True"):
            Tagger.train(corpus())
    assert Tagger.train(Treebank.read(path), as_is=True).tags == ("nc", "v")
    cli("tagger", "train", "data.txt", "--lemmas", "-o", "pos.pcfgrs")
    model = Tagger.load(tmp_path / "pos.pcfgrs").model
    assert model.has_predicate("w0=gatos") and not model.has_predicate("w0=gato")


def test_other_treebank_formats_give_tagged_words(tmp_path):
    Treebank(["(S (VP (V 0=is) (A 2=rich)) (N 1=Ada))"]).write(tmp_path / "a.export")
    assert read_tagged(tmp_path / "a.export") == [[("is", "V"), ("Ada", "N"), ("rich", "A")]]


def test_what_the_tagger_prints_reads_back(cli, tmp_path):
    tagged = [("owls", "NP"), ("eat", "(S\\NP)/NP"), ("mice", "NP")]
    Tagger.train([tagged]).save(tmp_path / "ccg.pcfgrs")
    cli("tagger", "tag", "-m", "ccg.pcfgrs", "owls eat mice", "-o", "out.txt")
    assert read_tagged(tmp_path / "out.txt") == [tagged]
    forced = cli(
        "tagger", "tag", "-m", "ccg.pcfgrs", "owls eat", "--output-format", "slash", status=1
    )
    assert "would not read back" in forced.stderr


def test_the_command_names_its_option_and_keeps_a_corpus(cli, tmp_path):
    written(tmp_path, "sky=dark stay\nsky=clear go\n")
    train = ("tagger", "train", "--events", "data.txt", "-o")
    assert "--outcome last" in cli(*train, "model.pcfgrs", status=1).stderr
    assert "outcomes: stay go" in cli(*train, "model.pcfgrs", "--outcome", "last").stderr
    assert MaxEnt.load(tmp_path / "model.pcfgrs").outcomes == ("stay", "go")
    (tmp_path / "a.mrg").write_text("(S (N owls))\n")
    assert "may not replace" in cli(*train, "a.mrg", status=2).stderr


def test_columns_are_tagged_in_batches_of_whole_sentences(cli, tmp_path):
    Tagger.train([[("owls", "N"), ("hoot", "V")]]).save(tmp_path / "pos.pcfgrs")
    tag = ("tagger", "tag", "-m", "pos.pcfgrs", "--format", "columns")
    text = "1 owls\n2 hoot\n\n" * 8000
    assert cli(*tag, stdin=text).stdout == "owls\tN\nhoot\tV\n\n" * 8000
    assert "line 24001" in cli(*tag, stdin=text + "1 barn owls\n", status=1).stderr


@pytest.mark.parametrize(
    ("sentence", "bad"), [("owls B-X\nhoot I-X\n\n", "a b c\n"), ("owls/B-X hoot/I-X\n", "a\n")]
)
def test_eval_reads_in_batches(cli, tmp_path, sentence, bad):
    Tagger.train([[("owls", "B-X"), ("hoot", "I-X")]]).save(tmp_path / "pos.pcfgrs")
    command, text = ("tagger", "eval", "-m", "pos.pcfgrs", "-"), sentence * 6000
    rows = cli(*command, stdin=text + text[: len(sentence) * 2000].replace("I-", "B-")).stdout
    scores = dict(map(str.split, rows.splitlines()))
    found = [float(scores[name]) for name in ("tokens", "accuracy", "spans", "precision", "recall")]
    assert found == [16000, 87.5, 10000, 75, 60]
    lines = text.count("\n")
    assert f"line {lines + 1}:" in cli(*command, stdin=text + bad, status=1).stderr


def test_evaluate_keeps_no_sentences():
    tagger, peaks = Tagger.train([[("owls", "N")]]), []
    for count in (5000, 20_000):
        tracemalloc.start()
        assert tagger.evaluate([("owls", "N")] for _ in range(count)).tokens == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
