import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, Parser, Tagger, Treebank
from pcfgrs.cli.tagger import command

TREES = [
    "(S (NP (DT The) (NN owl)) (VP (VBZ hoots)) (. .))",
    "(S (NP (DT A) (NN bat)) (VP (VBZ flies)) (. .))",
]


def table(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def test_parts_of_speech_from_training_to_parsing(cli, tmp_path):
    Treebank(TREES).write(tmp_path / "owls.mrg")
    assert "4 tags" in cli("tagger", "train", "owls.mrg", "-o", "pos").stderr
    tagged = cli("tagger", "tag", "-m", "pos", stdin="The cat flies.\n\nA owl\n").stdout
    assert tagged == "The/DT cat/NN flies/VBZ ./.\n\nA/DT owl/NN\n"

    header, best, second = table(
        cli("tagger", "tag", "-m", "pos", "-k2", "--output-format", "underscore", "A bat")
    )
    assert header == ["sentence", "rank", "prob", "logprob", "tagged"]
    assert best[-1] == "A_DT bat_NN" and float(best[2]) > float(second[2])

    (tmp_path / "gold.txt").write_text("The/DT cat/JJ flies/VBZ ./.\n")
    scores = dict(table(cli("tagger", "eval", "-m", "pos", "gold.txt")))
    assert (scores["accuracy"], scores["unknown_accuracy"]) == ("75.0", "0.0")

    Grammar.from_treebank(Treebank(TREES)).save(tmp_path / "owls.pcfgrs")
    parsed = cli("parse", "-g", "owls.pcfgrs", "--tagged", stdin=tagged.splitlines()[0])
    assert "(NP (DT The) (NN cat)) (VP (VBZ flies))" in parsed.stdout


def test_tags_feed_the_parser():
    bank = Treebank(TREES)
    tagged = Tagger.train(bank).tag_many(["The cat flies.", "A owl sings."])
    parses = Parser(Grammar.from_treebank(bank)).parse_many(tagged)
    assert [best.tree.pos() for best in parses] == tagged


def test_chunks_with_the_users_templates(cli, tmp_path):
    (tmp_path / "train.txt").write_text(
        "an DT B-NP\nowl NN I-NP\nhoots VBZ B-VP\n\nhoots VBZ B-VP\n"
    )
    (tmp_path / "templates.txt").write_text("c2[0]  # the part of speech\nt-1\n")
    options = ["--template-file", "templates.txt", "--algorithm", "lbfgs", "-o", "chunker"]
    assert "2 templates" in cli("tagger", "train", "train.txt", *options).stderr
    chunked = cli("tagger", "tag", "-m", "chunker", stdin="a DT\nbat NN\n\nflies VBZ\n").stdout
    assert chunked == "a\tDT\tB-NP\nbat\tNN\tI-NP\n\nflies\tVBZ\tB-VP\n\n"
    assert dict(table(cli("tagger", "eval", "-m", "chunker", "train.txt")))["f1"] == "100.0"


def test_segmentation(cli, tmp_path):
    (tmp_path / "train.txt").write_text("猫头鹰 在 叫\n蝙蝠 在 飞\n", encoding="utf-8")
    cli("tagger", "train", "train.txt", "--preset", "segment", "-o", "words")
    assert cli("tagger", "tag", "-m", "words", "猫头鹰在飞").stdout == "猫头鹰 在 飞\n"
    assert dict(table(cli("tagger", "eval", "-m", "words", "train.txt")))["spans"] == "6"


def test_events(cli, tmp_path):
    (tmp_path / "events.txt").write_text("A x:2\n" * 3 + "B x:2\nB A:1\n")
    cli("tagger", "train", "--events", "events.txt", "--values", ":", "-o", "model")
    tag = ["tagger", "tag", "-m", "model"]
    assert "--values" in cli(*tag, "x:2", status=2).stderr
    tag += ["--values", ":"]
    assert "--labelled" in cli(*tag, "-i", "events.txt", status=1).stderr
    assert cli(*tag, "--labelled", stdin="B x:2\n\nA A:1\n").stdout == "A\n\nB\n"
    _, best = table(cli(*tag, "-k", 1, "x:2"))
    assert (float(best[2]), best[3]) == (pytest.approx(0.75), "A")
    scores = table(cli("tagger", "eval", "-m", "model", "--values", ":", "events.txt"))
    assert dict(scores)["accuracy"] == "80.0"


def test_mistakes_leave_no_model(cli, tmp_path):
    (tmp_path / "bad.txt").write_text("a/X b/Y\nc/X d\n")
    train = ["tagger", "train", "bad.txt", "-o", "model"]
    assert "bad.txt, line 2" in cli(*train, status=1).stderr
    assert "--beam is for taggers" in cli(*train, "--events", "--beam", 2, status=2).stderr
    assert "not a file saved by" in cli("tagger", "tag", "-m", "bad.txt", "a", status=1).stderr
    assert not (tmp_path / "model").exists()


def test_a_sentence_past_a_limit_keeps_its_place(tmp_path, monkeypatch):
    Tagger.train([[("a", "X")]]).save(tmp_path / "pos")
    # Reaching the real limit takes many seconds.
    monkeypatch.setattr(Tagger, "tag_many", lambda *_, **__: [None, [("a", "X")]])
    done = CliRunner().invoke(command, ["tag", "-m", str(tmp_path / "pos")], input="a a\na\n")
    assert (done.exit_code, done.stdout) == (1, "\na/X\n")
