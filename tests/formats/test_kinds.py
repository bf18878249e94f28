"""What a file is taken to hold, and what follows for the readers and for the guard on outputs."""

import io
import os

import pytest
from click.testing import CliRunner

from pcfgrs import Grammar, InputError, Parser, Tagger, Treebank, parse_running_text, read_tagged
from pcfgrs.cli import cli
from pcfgrs.cli.shared import paths
from pcfgrs.formats import kinds

TREES = "(S (NP owls) (VP hoot))\n(S (NP bats) (VP hoot))\n"
GRAMMAR = "S -> NP VP\nNP -> 'owls' | 'bats'\nVP -> 'hoot'\n"
SUBTITLES = (
    "1\n00:00:01,000 --> 00:00:04,000\nOwls hoot.\n\n2\n00:00:05,000 --> 00:00:06,000\nNo.\n"
)
TIGER_TREE = (
    '<body><s id="s1"><graph root="n"><terminals><t id="t" word="Eulen" pos="NN"/></terminals>'
    '<nonterminals><nt id="n" cat="NP"><edge label="NK" idref="t"/></nt></nonterminals></graph></s>'
    "</body></corpus>"
)

SAMPLES = {
    kinds.BRACKETS: [
        TREES,
        "(N owls)",
        "(())\n",
        "( (S\n    (NP the barn owl)\n    will\n    (VP hoot)))",
        "( S ( NP owls ) ( VP hoot ) )",
        "My trees\n(S (N owl/1.1) (V hoots/1.2))",
        "*x* (c) someone *x*\n#1 Owls (often) hoot at night in the old barn\n(S (N a))",
        "<S ID=1>(S (N owls))</S>",
        f"(NOPARSE {'hoot ' * 50})\n{TREES}",
    ],
    kinds.TREE_TABLE: ["(S (NP ) (VP ))\t2\n", 'fragment,count\n"(S (, ,) (VP ))",2\n'],
    kinds.EXPORT: ["#BOS 1\n", "%% a remark\n#FORMAT 4\n", "#BOT ORIGIN\n"],
    kinds.XML_TREES: [f"<corpus>{TIGER_TREE}", '<?xml version="1.0"?>\n<alpino_ds version="1">'],
    kinds.CONLL: ["# text = Owls\n1\tOwls" + "\t_" * 8, "1\tOwls" + "\t_" * 13],
    kinds.SLASHED: [
        "(/( owls/NNS )/)\n",
        "=====\n[ The/DT owl/NN ]\nhoots/VBZ\n",
        "owls/N_PL hoot/V",
    ],
    kinds.UNDERSCORED: ["The_DT\nowls_NNS\n", "1/2_CD"],
    kinds.TABLE: ["measure\tvalue\ntokens\t3\n", "(\tLRB 1/2\n)\tRRB 1/2\n"],
    kinds.GRAMMAR: [GRAMMAR],
    kinds.SUBTITLES: [
        SUBTITLES,
        "WEBVTT\n\n00:01.000 --> 00:04.000\nOwls hoot.",
        "[00:00.000 --> 00:04.000]  Owls hoot.",
        "0:00:01.000,0:00:04.000\nOwls hoot.\n\n0:00:05.000,0:00:06.000\nNo.",
        "[00:12.00]Owls hoot\n[00:17.20]at night",
        "0:05\nowls hoot\n0:09\nat night",
        "{1}{25}Owls hoot.\n{26}{50}No.",
        "[Script Info]\nTitle: Owls",
    ],
    kinds.MARKUP: [
        "<!DOCTYPE html>\n<p>Owls hoot.",
        '<?xml version="1.0"?><TEI><s>Owls hoot.</s></TEI>',
        "{\\rtf1 Owls hoot.}",
        "% a paper\n\\documentclass{article}",
        "\\section{Owls}\nThey \\emph{hoot}.",
    ],
    kinds.MARKED_UP: [
        "<p>Owls hoot.</p>",
        "Owls\n<p>They hoot.</p>\n<p>They\nhunt.</p>",
        "<p>Owls hoot.\n<p>They hunt.",
        'Owls\n\nThey <a href="x">hoot</a>.',
        "Owls&nbsp;hoot &amp; hunt.",
    ],
    kinds.JSON: ['{"text": "Owls hoot."}\n'],
    kinds.BINARY: ["%PDF-1.4", "PK\x03\x04"],
    kinds.TEXT: [
        "",
        "(1) The owl slept.\n(2) The bat (a small one) did not.",
        "(He left at once.)\nShe stayed.",
        "Owls hoot.\n(They do (mostly) at night.)\nBats do not, and never have, as far as we know.",
        "\tOwls hoot.\n\tBats fly.",
        "1:10 And the owl hooted.\n1:11 And the bat flew.",
        "<i>Emma</i> is a novel.",
        "She was <i>very</i> tired and/or ill.",
        "( ( O\nowl NN B_NP\n",
        "Owls\tNNS\nhoot\tVBP\n\nBats\tNNS\n",
    ],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.pcfg").write_text(GRAMMAR)
    return tmp_path


@pytest.mark.parametrize("kind", SAMPLES, ids=lambda kind: f"{kind.format} {kind.noun}")
def test_a_kind_is_known_however_the_file_is_saved(kind):
    for text in SAMPLES[kind]:
        for data in (
            text.encode(),
            text.replace("\n", "\r\n").encode("utf-8-sig"),
            text.replace("\n", "\r").encode("utf-16"),
        ):
            assert kinds.recognize(data) == kind, text


@pytest.mark.parametrize("piece", ["(", "( ", "\n", " ", "[", "<a", "\t", "1:", ">", '"'])
def test_a_long_run_of_one_mark_is_no_kind_of_data(piece):
    assert kinds.recognize((piece * 300_000).encode()) == kinds.TEXT


def test_tiger_xml_may_have_a_long_head(folder):
    values = "".join(f'<value name="lemma{n}"/>\n' for n in range(60_000))
    (folder / "bank").mkdir()
    (folder / "bank/a.xml").write_text(f"<corpus><head>{values}</head>{TIGER_TREE}")
    assert Treebank.read("bank/a.xml", threads=1).sentences() == [["Eulen"]]
    assert Treebank.from_string((folder / "bank/a.xml").read_text()).sentences() == [["Eulen"]]
    assert read_tagged("bank") == [[("Eulen", "NN")]]
    (folder / "bank/b.mrg").write_text(TREES)
    assert len(Treebank.read("bank", threads=1)) == 3


@pytest.mark.parametrize(
    ("text", "noun"),
    [(SUBTITLES, "subtitles"), ("<p>owls hoot</p>", "markup"), (TREES, "treebank")],
)
def test_only_prose_is_running_text(folder, text, noun):
    parser = Parser(Grammar.from_string(GRAMMAR))
    (folder / "a.txt").write_text(text)
    for source in ("a.txt", io.StringIO(text)):
        with pytest.raises(InputError, match=f"{noun}.*as_is=True"):
            parse_running_text(parser, source)
    assert list(parse_running_text(parser, "a.txt", as_is=True, warn=False))
    for command in (["parse", "-g", "g.pcfg"], ["parse", "-g", "g.pcfg", "--running-text"]):
        piped = CliRunner().invoke(cli, command, input=text)
        assert piped.exit_code == 1 and "--as-is" in piped.stderr
        assert CliRunner().invoke(cli, [*command, "--as-is"], input=text).exit_code == 0
    Tagger.train([[("owls", "N")]]).save("pos.pcfgrs")
    tagged = CliRunner().invoke(cli, ["tagger", "tag", "-m", "pos.pcfgrs"], input=text)
    assert tagged.exit_code == 1 and noun in tagged.stderr


def test_a_grammar_of_brackets_reads_brackets(folder):
    (folder / "dyck.pcfg").write_text("S -> '(' S ')' | '(' ')'")
    done = CliRunner().invoke(cli, ["parse", "-g", "dyck.pcfg", "--count"], input="( ( ) )\n")
    assert done.stdout == "1\n"


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("fragments", TREES),
        ("fragments --count", TREES),
        ("fragments --all --indices", TREES),
        ("treebank words", TREES),
        ("treebank statistics", TREES),
        ("draw", TREES),
        ("search NP --count", TREES),
        ("parse -g g.pcfg --running-text", "owls hoot\n"),
        ("parse -g g.pcfg -i", "owls hoot\n"),
        ("em -g g.pcfg -n 1 -i", "owls hoot\n"),
        ("tagger tag -m pos.pcfgrs -i", "owls hoot\n"),
        ("tagger eval -m pos.pcfgrs", "owls/N hoot/V\n"),
        ("tagger eval -m pos.pcfgrs", "owls\tN\n\nhoot\tV\n"),
    ],
)
def test_no_file_of_the_input_s_kind_is_replaced_by_another_kind(folder, command, content):
    Tagger.train([[("owls", "N"), ("hoot", "V")]]).save("pos.pcfgrs")
    for name in ("a.txt", "b.txt"):
        (folder / name).write_text(content)
    refused = CliRunner().invoke(cli, [*command.split(), "b.txt", "-o", "a.txt"])
    assert refused.exit_code == 2 and "may not replace" in refused.stderr
    assert (folder / "a.txt").read_text() == content and not list(folder.glob(".*"))
    for name in 2 * ["result.txt", "result.txt.gz"]:
        assert CliRunner().invoke(cli, [*command.split(), "b.txt", "-o", name]).exit_code == 0


def test_trees_replace_trees_and_nothing_from_a_pipe_does(folder):
    for name in ("a.mrg", "b.mrg"):
        (folder / name).write_text(TREES)
    assert CliRunner().invoke(cli, ["fragments", "-", "-o", "a.mrg"], input=TREES).exit_code == 2
    assert CliRunner().invoke(cli, ["treebank", "binarize", "b.mrg", "-o", "a.mrg"]).exit_code == 0


def test_a_treebank_is_kept_beside_one_that_begins_with_failed_parses(folder):
    (folder / "a.mrg").write_text(TREES)
    (folder / "b.mrg").write_text("SENTENCE_SKIPPED_OR_UNPARSABLE\n".join([TREES[:24]] * 3))
    refused = CliRunner().invoke(cli, ["fragments", "--skip-bad", "-o", "a.mrg", "b.mrg"])
    assert "may not replace" in refused.stderr and (folder / "a.mrg").read_text() == TREES


def test_a_long_run_is_stopped_once_its_output_shows_what_it_is(folder, monkeypatch):
    for name in ("a.txt", "b.txt"):
        (folder / name).write_text("owls hoot\n" * 400_000)
    sizes = []
    recognize = paths.kind_of_file
    monkeypatch.setattr(
        paths, "kind_of_file", lambda path: sizes.append(os.path.getsize(path)) or recognize(path)
    )
    refused = CliRunner().invoke(cli, ["parse", "-g", "g.pcfg", "-i", "b.txt", "-o", "a.txt"])
    assert refused.exit_code == 2 and "may not replace" in refused.stderr
    # The whole output would take 9.6 MB.
    assert sizes[0] < 3_000_000 and not list(folder.glob(".*"))


def test_files_that_are_given_as_sentences_are_kept(folder):
    for name in ("a.csv", "b.csv"):
        (folder / name).write_text("sentence\nowls hoot\n")
    refused = CliRunner().invoke(cli, ["surprisal", "-g", "g.pcfg", "-o", "a.csv", "b.csv"])
    assert refused.exit_code == 2 and "with -i" in refused.stderr
    assert (folder / "a.csv").read_text() == "sentence\nowls hoot\n"
