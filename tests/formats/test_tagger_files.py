import gzip
import pickle
import zlib

import pytest

from conftest import ROOT
from pcfgrs import InputError, MaxEnt, PcfgrsWarning, Tagger
from pcfgrs.formats.events import read_events
from pcfgrs.formats.tagged import read_tagged

SAVED = ROOT / "tests" / "saved"

SENTENCES = [[("(", "LRB"), ("1/2", "CD"), ("a_b", "NN")], [("#", "SYM"), ("é\u00a0e", "X")]]


def conllu_line(number, word, upos, xpos="_"):
    return f"{number}\t{word}\t_\t{upos}\t{xpos}\t_\t_\t_\t_\t_\n"


CONLLU = (
    "# text = (1/2 a_b\n"
    + conllu_line("1-2", "(1/2", "_")
    + "".join(conllu_line(n, *token, xpos="x") for n, token in enumerate(SENTENCES[0], 1))
    + conllu_line("3.1", "elided", "V")
    + "\n"
    + "".join(conllu_line(n, *token, xpos="x") for n, token in enumerate(SENTENCES[1], 1))
)
TEXTS = [
    "(/LRB 1/2/CD a_b/NN\n#/SYM é\u00a0e/X",
    "(_LRB\t1/2_CD a_b_NN \n\n#_SYM é\u00a0e_X\n",
    "( LRB\n1/2 CD\na_b NN\n\n\n# SYM\né\u00a0e X\n",
    "-DOCSTART- X\n\n# id = 1\n(\tLRB\n1/2\tCD\na_b\tNN\t\n\t\n# a comment\n#\tSYM\né\u00a0e\tX",
    'Word;Tag\n(;LRB\n"1/2";CD\na_b;NN\n;\n#;SYM\né\u00a0e;X\n',
    '"id"\t"word"\t"tag"\n"1"\t"("\t"LRB"\n"2"\t"1/2"\t"CD"\n"3"\t"a_b"\t"NN"\n\n'
    '"1"\t"#"\t"SYM"\n"2"\t"é\u00a0e"\t"X"\n',
    CONLLU,
]


@pytest.fixture
def file(tmp_path):
    def write(text, name="data.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("text", TEXTS)
def test_every_format_gives_the_same_sentences(file, text):
    assert read_tagged(file(text)) == SENTENCES
    assert read_tagged(file("\ufeff" + text.replace("\n", "\r\n"))) == SENTENCES
    assert (
        read_tagged(file(gzip.compress(text.encode("cp1252")), "a.gz"), encoding="cp1252")
        == SENTENCES
    )


def test_trees_and_words(file):
    trees = "( (S\n  (NP-SBJ (-NONE- *))\n  (VP (VB hoot))))"
    assert read_tagged(file(trees)) == [[("hoot", "VB")]]
    assert read_tagged(file("蝙蝠\u3000飞\n"), "words") == [[("蝙", "B"), ("蝠", "E"), ("飞", "S")]]


def test_the_tag_column(file):
    chunks = file("( ( O\nowl NN B_NP\n")
    assert read_tagged(chunks) == [[("(", "(", "O"), ("owl", "NN", "B_NP")]]
    assert read_tagged(chunks, tag_column=2) == [[("(", "("), ("owl", "NN")]]
    assert read_tagged(file(CONLLU), tag_column=5)[1] == [("#", "x"), ("é\u00a0e", "x")]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "data.txt: no tagged sentences"),
        ("a/X b/Y\nc/X d\n", {}, "data.txt, line 2: 'd' is not of the form word/TAG"),
        ("a X\nb Y\nc\n", {}, "data.txt, line 3: expected a token in 2 columns"),
        ("My own corpus\na X\nb Y\n", {}, "line 1: expected a token in 2 columns"),
        ("a X\n", {"tag_column": 3}, "line 1: expected a token in 3 columns"),
        ("tag word\nX a\n", {}, "line 1: the words must be in the first column"),
        ("a/X\n", {"tag_column": 2}, "no tag column"),
        (conllu_line(1, "a", "_", "X"), {}, "line 1: no tag in column 4"),
        (conllu_line(1, "a", "X") + "2 b _ X\n", {}, "line 2: expected 10 columns"),
        ("(S (N owls)\n", {}, "data.txt, line 1: .*bracket"),
        ("The_DT\nowls_NNS\n._.\n\n", {}, "put a blank line after each sentence"),
        ("1 a X\n1 b X\n2 c X\n", {}, "the first column holds numbers"),
        ("a/X", {"format": "xml"}, "format must be one of"),
    ],
)
def test_bad_tagged_text_is_located(file, text, options, message):
    with pytest.raises(InputError, match=message):
        read_tagged(file(text), **options)


OWLS = [
    [("The", "DT"), ("owls", "NNS"), ("hoot", "VBP"), (".", ".")],
    [("Bats", "NNS"), (".", ".")],
]


@pytest.mark.parametrize(
    "text",
    [
        "The_DT\nowls_NNS\nhoot_VBP\n._.\n\nBats_NNS\n._.\n",
        "The_DT\nowls_NNS\nhoot_VBP\n._.\n_______\nBats_NNS\n._.\n",
        "*x* (c) *x*\n======\n\n[ The/DT ]\n\n[ owls/NNS ]\nhoot/VBP ./. \n\n"
        "[ Bats/NNS ]\n./.\n=====\n",
        "[ The/DT owls/NNS ] hoot/VBP ./.\n-=-=-=-\n[NP Bats/NNS ] ./.\n",
        "==\nThe/DT owls/NNS hoot/VBP ./.\n~~\nBats/NNS ./.\n",
        "[The/DT owls/NNS] hoot/VBP ./.\n[Bats/NNS] ./.\n",
        "=== part 1 ===\nThe/DT owls/NNS\nhoot/VBP ./.\n* * *\nBats/NNS\n./.\n",
        "<s id=1>\nThe_DT owls_NNS hoot_VBP ._.\n</s>\n<s id=2>\nBats_NNS ._.\n</s>\n",
        "The/DT\u00a0owls/NNS hoot/VBP ./.\nBats/NNS ./.\n",
        "<s id=1>\nThe DT\nowls NNS\nhoot VBP\n. .\n</s>\nBats NNS\n. .\n=====\n",
        "1 The DT\n2 owls NNS\n3 hoot VBP\n4 . .\n1 Bats NNS\n2 . .\n",
    ],
)
def test_sentences_are_found_in_every_layout(file, text):
    assert read_tagged(file(text)) == OWLS
    assert read_tagged(file(text.replace("\n", "\r\n"))) == OWLS


def test_a_line_of_tagged_punctuation_is_no_divider(file):
    found = read_tagged(file("[ $/$ ]\n.../: ,/,\n[ 5/CD ]\n[/( ]/)\n"))
    assert [[word for word, _ in one] for one in found] == [["$", "...", ",", "5", "[", "]"]]


def test_the_command_tags_sentences_that_run_across_lines(cli, tmp_path):
    Tagger.train(OWLS).save(tmp_path / "pos")
    text = "The_X\nowls_X\n\nBats_X\n"
    done = cli("tagger", "tag", "-m", "pos", "--format", "underscore", stdin=text)
    assert done.stdout == "The/X/DT owls/X/NNS\nBats/X/NNS\n"


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("{at}\t{word}\t{lemma}\t{lemma}\t{tag}\t{tag}\t_\t_\t0\t0\tDEP\tDEP\t_\t_", 5),
        ("{at} {word} {lemma} {lemma} {tag} {tag} _ _ 0 0 DEP DEP _ _", 5),
        ("{word}\t{tag}\t{head}", 2),
        ("{word}\t{tag}\t{head}\tDEP", 2),
        ("{word}/{tag}/{head}", 2),
        ("{word} {tag} _", 2),
        ("{word} {tag} {lemma}-x", 2),
    ],
)
def test_only_a_named_column_is_taken_among_lemmas_and_heads(file, row, column):
    def line(at, word, tag):
        return row.format(at=at, word=word, tag=tag, lemma=word.lower().rstrip("s"), head=at - 1)

    lines = (map(line, range(1, 9), *zip(*sentence, strict=True)) for sentence in OWLS)
    path = file("\n\n".join(map("\n".join, lines)))
    with pytest.raises(InputError, match="tag_column="):
        read_tagged(path)
    assert [[(t[0], t[-1]) for t in one] for one in read_tagged(path, tag_column=column)] == OWLS


def test_event_files(file):
    opennlp = file("\ufeffA w=1990 a=b\r\n\r\nB\tlength=2e0\nC\n")
    assert list(read_events(opennlp)) == [
        (["w=1990", "a=b"], "A"),
        (["length=2e0"], "B"),
        ([], "C"),
    ]
    assert list(read_events(opennlp, "="))[:2] == [
        ([("w", 1990), "a=b"], "A"),
        ([("length", 2)], "B"),
    ]
    zhang = file("A x:0.5 y=z:2\n")
    assert list(read_events(zhang, ":")) == [([("x", 0.5), ("y=z", 2)], "A")]
    with pytest.raises(InputError, match="values=':'"):
        list(read_events(zhang))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "no events"),
        ("A,x,y\nB,z\n", "with spaces between"),
        ("A x=1\nA x=1e999", "line 2: .* not a finite number"),
        ("A x=2,5", "line 1: .* with a point"),
    ],
)
def test_bad_events_are_located(file, text, message):
    with pytest.raises(InputError, match=message):
        list(read_events(file(text), "="))


def test_saving_keeps_everything(tmp_path):
    tagger = Tagger.train(SENTENCES * 30, beam=2)
    tagger.save(tmp_path / "tagger.pcfgrs.gz")
    loaded = Tagger.load(tmp_path / "tagger.pcfgrs.gz")
    assert loaded.kbest("( new a_b", 5) == tagger.kbest("( new a_b", 5)
    assert loaded.model.report == tagger.model.report
    assert loaded.model.features(None).equals(tagger.model.features(None))
    assert pickle.dumps(loaded) == pickle.dumps(tagger)
    with pytest.raises(InputError, match=r"tagger\.pcfgrs\.gz: this is a saved tagger"):
        MaxEnt.load(tmp_path / "tagger.pcfgrs.gz")


def test_files_of_format_1_open():
    assert MaxEnt.load(SAVED / "classifier-1.pcfgrs").probabilities(["x"]) == pytest.approx(
        {"A": 0.75, "B": 0.25}
    )
    tagger = Tagger.load(SAVED / "tagger-1.pcfgrs")
    assert tagger.tag("cats fly") == [("cats", "N"), ("fly", "V")]
    assert tagger.model.probabilities(["t-1w0=N,fly"])["V"] > 0.5


@pytest.mark.parametrize("name", ["classifier-1.pcfgrs", "tagger-1.pcfgrs"])
def test_damage_under_a_valid_checksum_is_an_error_or_harmless(name):
    body = (SAVED / name).read_bytes()[:-4]
    refused = 0
    for at in range(len(body)):
        for byte in (0, 1, body[at] ^ 1, 0x7F, 0xFF):
            altered = body[:at] + bytes([byte]) + body[at + 1 :]
            data = altered + zlib.crc32(altered).to_bytes(4, "little")
            try:
                if name.startswith("tagger"):
                    assert 0 <= Tagger._from_bytes(data).kbest(["owls", "fly", "?"], 2)[0].prob <= 1
                else:
                    probabilities = MaxEnt._from_bytes(data).probabilities(["x", "y"])
                    assert sum(probabilities.values()) == pytest.approx(1)
            except InputError:
                refused += 1
    assert refused > len(body)


@pytest.mark.parametrize("numbers", [(1, 2, 1, 2), (0, 1, 0, 1), (7, 8, 9, 10)])
def test_token_numbers_are_never_words(tmp_path, numbers):
    path = tmp_path / "numbered.txt"
    path.write_text("{} Owls N\n{} hoot V\n\n{} Bats N\n{} fly V\n".format(*numbers))
    assert read_tagged(path) == [[("Owls", "N"), ("hoot", "V")], [("Bats", "N"), ("fly", "V")]]
    with pytest.raises(InputError, match="only numbers the tokens"):
        read_tagged(path, tag_column=2)


def test_a_folder_is_read_without_its_documentation(tmp_path):
    (tmp_path / "README.md").write_text("Owl corpus\n")
    (tmp_path / "owls.txt").write_text("Owls N\n")
    with pytest.warns(PcfgrsWarning, match="skipped .*README.md"):
        assert read_tagged(tmp_path) == [[("Owls", "N")]]
    with pytest.warns(PcfgrsWarning, match="skipped .*README.md"):
        assert list(read_events(tmp_path)) == [(["N"], "Owls")]
    assert read_tagged(tmp_path / "README.md") == [[("Owl", "corpus")]]


def test_events_are_not_taken_for_columns(tmp_path):
    path = tmp_path / "attachments.txt"
    path.write_text("V verb=join prep=as\nN verb=is prep=of\n")
    with pytest.raises(InputError, match="--events"):
        read_tagged(path)
    assert len(read_tagged(path, "columns")[0]) == 2


def test_untagged_conllu_can_be_tagged(cli, tmp_path):
    Tagger.train([[("de", "ADP"), ("el", "DET")]]).save(tmp_path / "pos")
    lines = [conllu_line(*fields, "_") for fields in (("1-2", "del"), (1, "de"), (2, "el"))]
    done = cli("tagger", "tag", "-m", "pos", "--format", "conllu", stdin="".join(lines))
    assert done.stdout == "de\tADP\nel\tDET\n\n"
