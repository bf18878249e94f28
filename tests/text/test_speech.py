"""Grammars for speech, which ignore case and punctuation, and the note about transcripts."""

import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conftest import ROOT
from pcfgrs import Grammar, IncrementalParser, Parser, Tree, Treebank
from pcfgrs.conllu import Unparsed, parse_conllu
from pcfgrs.errors import InputError, LimitError, PcfgrsWarning

WRITTEN = [
    "(ROOT (S (NP-SBJ (NNP Mr.) (NNP Lee)) (VP (VBZ does) (RB n't) (VP (VB hoot))) (. .)))",
    "(ROOT (S (`` “) (NP-SBJ (DT The) (JJ well-fed) (NNP U.S.) (NNS owls)) (VP (VBP hoot)) (. !)))",
    "(ROOT (S (INTJ (UH Well)) (, ,) (NP-SBJ (PRP we)) (VP (MD 'll) (VP (VB hoot))) (. .)))",
    "(ROOT (S (NP-SBJ (-NONE- *)) (VP (VB Pay) (-LRB- -LRB-) (NP (CD 1,000) (NN %)))))",
    "(ROOT (X (: ...)))",
] * 3
HEARD = [
    "(ROOT (S (NP-SBJ (NNP mr) (NNP lee)) (VP (VBZ does) (RB nt) (VP (VB hoot)))))",
    "(ROOT (S (NP-SBJ (DT the) (JJ well) (JJ fed) (NNP u) (NNP s) (NNS owls)) (VP (VBP hoot))))",
    "(ROOT (S (INTJ (UH well)) (NP-SBJ (PRP we)) (VP (MD ll) (VP (VB hoot)))))",
    "(ROOT (S (NP-SBJ (-NONE- *)) (VP (VB pay) (NP (CD 1000) (NN %)))))",
] * 3
FRENCH = """\
1	L'	_	DET	_	Number=Sing	2	det	_	_
2	aigle	_	NOUN	_	Number=Sing	4	nsubj	_	_
3	,	_	PUNCT	_	_	2	punct	_	_
4	parle	_	VERB	_	Number=Sing	0	root	_	_
5-6	au	_	_	_	_	_	_	_	_
5	à	_	ADP	_	_	7	case	_	_
6	le	_	DET	_	Number=Sing	7	det	_	_
7	chat-huant	_	NOUN	_	Number=Sing	4	obl	_	_
8	.	_	PUNCT	_	_	4	punct	_	_

1	Hou	_	INTJ	_	_	2	dep	_	_
2	!	_	PUNCT	_	_	0	root	_	_
3	hou	_	INTJ	_	_	2	dep	_	_

"""
TRANSCRIPT = [
    "the owl that lived in our barn was very old",
    "we did not see it for a long time",
    "mr. lee said that it had flown to the woods",
] * 2


@pytest.fixture(scope="module", params=[{}, {"cycles": 1, "features": "english"}])
def grammar(request):
    trained = Grammar.from_treebank(WRITTEN, speech=True, as_is=True, **request.param)
    return pickle.loads(pickle.dumps(trained))


@pytest.fixture(scope="module")
def speech():
    return IncrementalParser(Grammar.english("speech"))


def bits(reader, text):
    return reader.metrics([text], entropy=False).surprisal.to_numpy()


def shape(parse):
    return re.sub(r" [^() ]+\)", ")", " ".join(str(parse.tree).split()))


def test_training_is_that_on_trees_stripped_by_hand():
    trained = Grammar.from_treebank(WRITTEN, speech=True, as_is=True)
    by_hand = Grammar.from_treebank(HEARD, as_is=True)
    assert trained.is_for_speech and not by_hand.is_for_speech
    assert {rule[:2]: rule.prob for rule in trained.rules} == pytest.approx(
        {rule[:2]: rule.prob for rule in by_hand.rules}
    )


def test_crossing_branches_are_trained_on_as_any_others():
    tree = "(S (VP (PTK 0=Auf) (V 3=hören)) ($, 1=,) (N 2=Groß-Eulen) ($. 4=.))"
    parser = Parser(Grammar.from_treebank(Treebank.from_string(tree), speech=True, as_is=True))
    best = parser.parse("AUF GROSS EULEN HÖREN").tree
    assert best.is_crossing and [tag for _, tag in best.pos()] == ["PTK", "N", "N", "V"]


@given(st.data())
@settings(max_examples=40, derandomize=True, deadline=None)
def test_case_and_punctuation_change_nothing(grammar, data):
    vocabulary = ["mr", "lee", "does", "the", "owls", "hoot", "we", "well", "zebras", "straße"]
    plain = data.draw(st.lists(st.sampled_from(vocabulary), min_size=1, max_size=6))
    case = st.sampled_from([str.lower, str.upper, str.title])
    frame = st.sampled_from(["{}", "{},", "“{}”", "({}", "{} --", "; {}", "{}'", "-LRB- {}"])
    typed = " ".join(data.draw(frame).format(data.draw(case)(word)) for word in plain) + "."
    parser, reader = Parser(grammar), IncrementalParser(grammar)
    best, expected = parser.parse(plain), reader.metrics([plain], add="all")
    measures = expected.columns.drop(["word", "position"])
    for sentence in (typed, typed.split()):
        assert parser.logprob(sentence) == parser.logprob(plain)
        assert shape(parser.parse(sentence)) == shape(best)
        table = reader.metrics([sentence], add="all")
        assert table.word.tolist() == typed.split()
        is_heard = ~table.word.isin(["--", "--.", ";", "-LRB-"])
        assert table[is_heard][measures].reset_index(drop=True).equals(expected[measures])
        assert not table[~is_heard].surprisal.any()


def test_leaves_are_as_typed_and_tags_and_brackets_keep_their_tokens(grammar):
    parser = Parser(grammar)
    assert parser.parse("Mr. LEE doesn't hoot!").tree.leaves() == [
        "Mr",
        "LEE",
        "does",
        "n't",
        "hoot",
    ]
    tokens, tags = ["“", "The", "owls", ",", "hoot"], ["``", None, "NNP", ",", "VB"]
    best = parser.parse(tokens, tags, brackets=[(0, 1), (2, 5)])
    plain = parser.parse("The owls hoot", [None, "NNP", "VB"], brackets=[(1, 3)])
    assert best.tree == plain.tree and best.tree.pos()[1:] == [("owls", "NNP"), ("hoot", "VB")]
    crossed = parser.logprob(tokens, brackets=[(2, 5)])
    assert crossed == parser.logprob("The owls hoot", brackets=[(1, 3)]) < parser.logprob(tokens)


def test_a_written_tree_has_the_probability_of_its_transcript(grammar):
    assert grammar.logprob(WRITTEN[0]) == grammar.logprob(HEARD[0]) > -50


def test_a_mark_in_a_tree_is_never_charged_as_an_unknown_word():
    grammar = Grammar.english("speech")
    plain = "(ROOT (NP (NN dog) (NN house)))"
    for tag in ("NN", "HYPH"):
        marked = f"(ROOT (NP (NN dog) ({tag} -) (NN house)))"
        assert grammar.logprob(marked) == grammar.logprob(plain) > -50
        tagged = grammar.logprob(marked, tags=["NN", tag, "NN"])
        assert tagged == grammar.logprob(plain, tags=["NN", "NN"]) > -50


def test_cleaning_for_speech_gives_the_trees_that_training_sees(grammar):
    heard = Treebank(WRITTEN).clean(speech=True)
    assert list(heard) == list(Treebank(HEARD).clean())
    assert grammar.logprob(WRITTEN[1]) == grammar.logprob(heard[1]) > -80


def test_the_command_cleans_for_speech(cli, tmp_path):
    Treebank(WRITTEN).write(tmp_path / "written.mrg")
    printed = cli("treebank", "clean", "written.mrg", "--speech").stdout
    assert list(Treebank.from_string(printed)) == list(Treebank(HEARD).clean())


def test_stops_still_end_sentences_in_any_case(grammar):
    reader, text = IncrementalParser(grammar), "Mr. Lee does. The U.S. owls hoot? We hoot. * * *"
    for typed in (text, text.lower(), text.upper()):
        table = reader.metrics(typed, add="depth")
        assert table.sentence.tolist() == [0] * 3 + [1] * 4 + [2] * 2 + [3] * 3
        assert np.isfinite(table.surprisal).all()


@pytest.mark.parametrize("unit", ["row", "word", "token"])
def test_a_row_of_punctuation_stays_in_its_table(grammar, unit):
    words = ["“", "We'll", "—", "hoot", "!"]
    frame = pd.DataFrame({"sentence": 1, "id": range(5), "word": words})
    options = {
        "unit": unit,
        "add": "all",
        "prefix": "p_",
        "trees": [WRITTEN[2].replace("Well", "-")],
    }
    reader = IncrementalParser(grammar)
    table = reader.annotate(frame, text="word", by="sentence", **options)
    plain = pd.DataFrame({"sentence": 1, "word": ["we'll", "hoot"]})
    expected = reader.annotate(plain, text="word", by="sentence", **options)
    assert table.id.unique().tolist() == [0, 1, 2, 3, 4]
    names = ["p_surprisal", "p_entropy", "p_dependency_length", "p_sentence_final", "p_tag"]
    assert table[table.id % 2 == 1][names].values.tolist() == expected[names].values.tolist()
    assert not table[table.id % 2 == 0].p_surprisal.any()


def test_a_transcript_may_count_its_words_through_its_sentences(grammar):
    words = ["we", "hoot", "owls", "hoot"]
    frame = pd.DataFrame({"sentence": [1, 1, 2, 2], "position": [1, 2, 3, 4], "word": words})
    assert IncrementalParser(grammar).annotate(frame).sentence_starts.tolist() == [1, 0, 1, 0]


def test_a_dependency_grammar_for_speech(tmp_path, cli):
    (tmp_path / "fr.conllu").write_text(FRENCH * 3, encoding="utf-8")
    cli("induce", "fr.conllu", "--speech", "--cycles", "0", "-o", "fr.pcfgrs")
    for file in (tmp_path / "fr.pcfgrs", ROOT / "tests/saved/grammar-3-speech.pcfgrs"):
        parser = Parser(Grammar.load(file))
        texts = [
            "L'aigle, parle au chat-huant.",
            "LAIGLE PARLE AU CHAT HUANT",
            "l aigle parle au chat huant",
        ]
        assert len(set(parser.logprob_many(texts))) == 1
        arcs = [(word.head, word.phrase) for word in parser.parse(texts[0]).tree.dependencies()]
        assert arcs[1:3] == [(3, "nsubj"), (0, "root")] and arcs[-1] == (6, "flat")
    sentence = Unparsed.from_text(parser, texts[0])
    assert "4-5\tau" in sentence.to_conllu(parser.parse(sentence.tokens))
    gold = Treebank.read(tmp_path / "fr.conllu")
    parsed = parse_conllu(parser, tmp_path / "fr.conllu")
    assert [tree.leaves() for tree in parsed] == [tree.leaves() for tree in gold]
    marks = [word for word in parsed[0].dependencies() if word.tag == "PUNCT"]
    assert [(word.number, word.head, word.phrase) for word in marks] == [
        (3, 2, "punct"),
        (8, 7, "punct"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "i do n't know",
        "she did n't come",
        "i 'm here",
        "that 's good",
        "they 'll see",
        "you 've won",
    ],
)
def test_a_contraction_costs_the_same_however_it_is_typed(speech, text):
    joined = re.sub(" (n?')", r"\1", text)
    spellings = [text, joined, text.replace("'", ""), joined.replace("'", ""), joined.upper()]
    totals = [bits(speech, spelling).sum() for spelling in spellings]
    assert totals == pytest.approx([totals[0]] * 5) and totals[0] < 30


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("i cant go", "i can't go"),
        ("i ca nt go", "i can't go"),
        ("i don t know", "i don't know"),
        ("she didn t come", "she didn't come"),
        ("its a dog", "it's a dog"),
        ("ill take it", "i'll take it"),
        ("we ll see john s dog", "We'll see John's dog."),
        ("mr lee left the u s army", "Mr. Lee left the U.S. Army."),
    ],
)
def test_no_spelling_of_a_transcript_costs_much_more(speech, typed, written):
    assert abs(bits(speech, typed).sum() - bits(speech, written).sum()) < 8


def test_words_that_look_like_contractions_keep_their_readings(speech):
    text = "they were ill and its owner did well"
    tags = speech.metrics(text, add="tag").tag.tolist()
    assert tags == ["PRP", "VBD", "JJ", "CC", "PRP$", "NN", "VBD", "RB"]
    assert speech.grammar.tokenize("cant id shell wont") == ["cant", "id", "shell", "wont"]


@pytest.mark.parametrize(
    ("easy", "hard"),
    [
        ("the owls near the barn are", "the owls near the barn is"),
        ("the boy hurt himself", "the boy hurt herself"),
        ("i know that she bought the", "i know what she bought the"),
        ("she took the", "she slept the"),
        ("nobody has ever", "somebody has ever"),
        ("the woman who was brought the sandwich fell", "the woman brought the sandwich fell"),
        ("as the woman arrived the doctor was", "as the woman visited the doctor was"),
    ],
)
def test_the_features_work_without_capitals_and_punctuation(speech, easy, hard):
    assert bits(speech, hard)[-1] > bits(speech, easy)[-1] + 1


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_grammar_for_writing_says_once_that_a_text_is_a_transcript(case):
    grammar, lines = Grammar.english("fast"), list(map(case, TRANSCRIPT))
    reader, parser = IncrementalParser(grammar), Parser(grammar)
    rows = [(number, word) for number, line in enumerate(lines) for word in line.split()]
    for call in (
        lambda: reader.metrics(lines, add="tag", entropy=False),
        lambda: reader.annotate(pd.DataFrame(rows, columns=["sentence", "word"]), entropy=False),
        lambda: parser.parse_many(lines),
        lambda: list(parser.stream([lines, lines])),
    ):
        with pytest.warns(PcfgrsWarning, match=r'transcript.*english\("speech"\)') as said:
            call()
        assert len(said) == 1


def test_the_commands_name_the_grammar_for_speech(cli):
    for command in ("surprisal", "parse"):
        done = cli(command, "-g", "english-fast", stdin="\n".join(TRANSCRIPT))
        assert done.stderr.count("-g english-speech") == 1
    assert "transcript" not in cli("parse", "-g", "english-speech", *TRANSCRIPT).stderr


@pytest.mark.parametrize(
    "lines",
    [
        TRANSCRIPT[:1],
        [f"{line}." for line in TRANSCRIPT],
        [line.capitalize() for line in TRANSCRIPT],
        " ".join(TRANSCRIPT).split(),
    ],
)
def test_ordinary_stimuli_get_no_such_note(lines):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert all(Parser(Grammar.english("fast")).parse_many(lines))


@pytest.mark.parametrize(
    "lines", [[f"I’m sure {line}" for line in TRANSCRIPT], [f"{x} at 5 a.m." for x in TRANSCRIPT]]
)
def test_curly_apostrophes_and_initials_do_not_hide_a_transcript(lines):
    with pytest.warns(PcfgrsWarning, match="transcript"):
        IncrementalParser(Grammar.english("fast")).metrics(lines, entropy=False)


@pytest.mark.parametrize("repeats", [4, 20])
@pytest.mark.parametrize("name", ["fast", "speech"])
def test_a_chapter_without_stops_is_refused(name, repeats):
    reader, chapter = IncrementalParser(Grammar.english(name)), " ".join(TRANSCRIPT * repeats)
    table = pd.DataFrame({"word": chapter.split()})
    for call in (lambda: reader.metrics(["chapter one", chapter]), lambda: reader.annotate(table)):
        with pytest.raises(LimitError, match=r"where sentences end.*by=.*pause=") as refused:
            call()
        assert ("speech" in str(refused.value)) == (name == "fast")


def test_one_long_stretch_between_pauses_is_refused_but_not_a_written_sentence(grammar):
    reader, onsets = IncrementalParser(grammar), np.arange(600.0)
    lengths = np.where((onsets < 380) & (onsets % 2 == 1), 0.5, 1)
    table = pd.DataFrame({"word": ["owls", "hoot"] * 300, "onset": onsets, "duration": lengths})
    with pytest.raises(LimitError, match=r"shorter silences.*split=False"):
        reader.annotate(table, pause=0.4)
    assert len(reader.metrics("owls, " * 205 + "hoot.", entropy=False)) == 206


@pytest.mark.parametrize("name", ["MR.", "u.s."])
def test_an_abbreviation_does_not_pass_for_the_sentence_marks_of_timed_words(grammar, name):
    table = pd.DataFrame({"word": [name, "owls", "hoot", "we", "hoot"], "onset": range(5)})
    with pytest.raises(InputError, match="where sentences end"):
        IncrementalParser(grammar).annotate(table)


def test_a_batch_of_written_sentences_goes_on_past_an_endless_one():
    reader = IncrementalParser(Grammar.english("fast"))
    with pytest.warns(PcfgrsWarning) as said:
        table = reader.metrics(["Owls hoot.", "owls hoot " * 600])
    assert any("length limit" in str(one.message) for one in said)
    assert table.surprisal.notna().tolist() == [True] * 2 + [False] * 1200


@pytest.mark.parametrize("text", ["i dont know", "WE'RE here", "it’s a well-known U.S. firm"])
def test_a_list_of_words_is_measured_as_their_string_is(speech, text):
    words = text.split()
    assert speech.metrics([words], add="all").equals(speech.metrics(text, add="all"))
    assert speech.start().advance(words).entropy == speech.start().advance(text).entropy


def test_a_list_keeps_a_fused_word_that_its_tokens_do_not_spell():
    reader = IncrementalParser(Grammar.load(ROOT / "tests/saved/grammar-3-speech.pcfgrs"))
    table = reader.metrics([["L'aigle", ",", "parle", "au"]], unit="token")
    assert table.word.tolist() == ["L'", "aigle", "parle", "au"]


def test_a_parser_says_once_that_a_list_has_a_whole_contraction(speech):
    parser = Parser(speech.grammar)
    with pytest.warns(PcfgrsWarning, match="'dont'.*'do nt'") as said:
        parser.parse_many([["i", "dont"], ["we", "can't"]])
    assert len(said) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert all(parser.parse_many(["i dont", ["it", "is", "n't", "well-known", "."]]))


def test_a_bare_tag_and_a_tree_of_marks_alone():
    grammar = Grammar.from_treebank([Tree("UH", ["Uh-oh"]), "(X (. .))"], speech=True, as_is=True)
    assert {"uh", "oh"} <= set(map(str, grammar.words))
