import itertools
import math
import multiprocessing
import pickle
import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import interrupted
from pcfgrs import InputError, LimitError, MaxEnt, Tagger, Tree, Treebank, _core
from pcfgrs.tagger.scores import score_tags
from pcfgrs.templates import PRESETS, Templates
from pcfgrs.text.spans import join_characters, spans, tag_characters


def tagged(text):
    return [tuple(token.split("/")) for token in text.split()]


def random_corpus(seed, sentences=30, words="abcd", tags="XYZ"):
    rng = random.Random(seed)
    lengths = [rng.randint(1, 6) for _ in range(sentences)]
    return [[(rng.choice(words), rng.choice(tags)) for _ in range(n)] for n in lengths]


OWLS = [
    tagged("The/DT owl/NN did/VBD n't/RB hoot/VB ./."),
    tagged("A/DT bat/NN -LRB-/-LRB- small/JJ -RRB-/-RRB- flew/VBD ./."),
] * 3


def test_the_classic_predicates():
    sentence = tagged("increases/VBZ the/DT board/NN to/TO seven/CD")
    assert Templates.preset("classic").predicates(sentence)[2] == [
        "t-1=DT",
        "t-2t-1=VBZ,DT",
        "w0=board",
        "w-1=the",
        "w-2=increases",
        "w1=to",
        "w2=seven",
    ]


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("w+1", ","),
        ("w2", "</s>"),
        ("lower(w-2)", "<s>"),
        ("t-2t-1", "<s>,DT"),
        ("prefix1(t-1)&c2[-1]", "D,x"),
        ("C1[0]", "ÉCole-17"),
        ("prefix2(lower(w0))", "éc"),
        ("suffix8(w0)", "ÉCole-17"),
        ("suffix9(w0)", None),
        ("prefix4(w-1)w0", None),
        ("shape(w0)", "Xx-d"),
        ("shape(c2[0])", "nc"),
        ("length(w0)", "8"),
        ("capital(w0)upper(w0)digit(w0)hyphen(w0)", "yes,yes,yes,yes"),
        ("capital(w-1)", None),
        ("w1c2[1]", r"\,,\\"),
    ],
)
def test_the_notation(template, value):
    sentence = [("the", "x", "DT"), ("ÉCole-17", "三十年", "NN"), (",", "\\", ",")]
    assert Templates(template).predicates(sentence)[1] == ([f"{template}={value}"] if value else [])


def test_separators_comments_and_repeats():
    assert list(Templates("bias, w±1  # the neighbours\r\n\tw-1 t-1")) == [
        "bias",
        "w-1",
        "w+1",
        "t-1",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "no templates"),
        ("w0\nword", '"word" on line 2: expected a word'),
        ("w", "expected an offset"),
        ("w100", "from 0 to 99"),
        ("t0", "only earlier tags"),
        ("t-5", "only earlier tags"),
        ("c0[0]", "expected a column from 1"),
        ("suffix(w0)", "expected a length"),
        ("lower( w0 )", "expected a word"),
        ("lower(w0", r'expected "\)"'),
        ("w0&", "expected a word"),
        ("lower(" * 100_000, "nest more than"),
        ("w0" * 100_000, "joins more than"),
        (" ".join(f"w{a}w{b}" for a in range(99) for b in range(99)), "more than 1000"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_templates_are_named(text, message):
    with pytest.raises(InputError, match=message):
        Templates(text)


@given(st.lists(st.sampled_from([*"wtc0129-+±&()[], #\né", "lower(", "suffix2(", "bias"])))
def test_templates_are_refused_or_survive_printing(pieces):
    try:
        templates = Templates("".join(pieces))
    except InputError:
        return
    assert pickle.loads(pickle.dumps(templates)) == templates


@pytest.mark.parametrize("algorithm", ["gis", "lbfgs", "adagrad"])
def test_a_tagger_holds_the_model_of_its_events(algorithm):
    corpus = random_corpus(0, words=["a", "B,", "c\\", "1-é"])
    options = {"algorithm": algorithm, "iterations": 5, "variance": 1}
    tagger = Tagger.train(corpus, **options)
    model = MaxEnt.train(tagger.templates.events(corpus), **options)
    assert pickle.dumps(tagger.model) == pickle.dumps(model)


@given(
    st.integers(0, 100),
    st.sampled_from(["w0", "w0 t-1", "t-2t-1 w1 t-1w0 bias", "t-4 t-3t-1 w-1w0", "pos"]),
    st.lists(st.sampled_from("abcde"), max_size=5),
    st.sampled_from([0, 2]),
)
def test_a_wide_beam_equals_exhaustive_search(seed, templates, words, dictionary):
    corpus = random_corpus(seed, sentences=5)
    templates = PRESETS[templates].templates if templates in PRESETS else templates
    tagger = Tagger.train(corpus, templates=templates, dictionary=dictionary)
    model = tagger.model

    def allowed(word):
        seen = [tag for sentence in corpus for known, tag in sentence if known == word]
        return set(seen if 0 < dictionary <= len(seen) else tagger.tags)

    def logprob(tags):
        events = list(tagger.templates.events([list(zip(words, tags, strict=True))]))
        return model.evaluate(events).loglik if events else 0.0

    exact = {tags: logprob(tags) for tags in itertools.product(*map(allowed, words))}
    ranked = sorted(exact.values(), reverse=True)
    for k in (1, 4, 300):
        found = tagger.kbest(words, k, beam=300)
        assert [each.logprob for each in found] == pytest.approx(ranked[:k])
        assert [exact[tuple(each.tags)] for each in found] == pytest.approx(ranked[:k])
        assert len({tuple(each.tags) for each in found}) == len(found)
    assert tagger.tag(words, beam=300) == found[0].tagged
    assert dictionary or sum(each.prob for each in found) == pytest.approx(1)


def test_a_beam_recovers_from_a_garden_path():
    corpus = [tagged("a/X b/P")] * 3 + [tagged("a/X b/Q")] * 3 + [tagged("a/Y b/R")] * 4
    tagger = Tagger.train(corpus, templates="t-1", algorithm="lbfgs", variance=math.inf)
    assert tagger.tag("a b", beam=1)[0] == ("a", "X")
    assert tagger.tag("a b", beam=2) == tagged("a/Y b/R")


def test_a_long_sentence_scores_as_its_events_do():
    tagger = Tagger.train(random_corpus(1))
    words = random.Random(0).choices(["a", "b", "c", "d", *map(str, range(500))], k=3000)
    (best,) = tagger.kbest(words, 1)
    events = tagger.templates.events([best.tagged])
    assert best.logprob == pytest.approx(tagger.model.evaluate(events).loglik, abs=1e-8)


def test_no_tag_depends_on_threads_batching_or_instruction_set(monkeypatch):
    tagger = Tagger.train(random_corpus(2, tags="ABCDEFGHIJK"))
    sentences = [[word for word, _ in s] for s in random_corpus(3, 1500, words="abcdefg")]
    alone = [tagger.kbest(sentence, 2) for sentence in sentences]
    for threads, name in enumerate(_core.instruction_sets(), 2):
        monkeypatch.setenv("PCFGRS_SIMD", name)
        assert tagger.kbest_many(iter(sentences), 2, threads) == alone


def test_strings_are_split_as_the_training_data_is():
    tagger = Tagger.train(OWLS)
    assert tagger.tag("The owl didn't hoot.") == OWLS[0]
    assert tagger.tag("A bat (small) flew.") == tagged(
        "A/DT bat/NN (/-LRB- small/JJ )/-RRB- flew/VBD ./."
    )
    assert [word for word, _ in tagger.tag(["didn't", "hoot."])] == ["didn't", "hoot."]
    assert tagger.tag_many("The owl") == [tagged("The/DT owl/NN")]
    assert tagger.tag_many(["", []]) == [[], []]
    assert tagger.tag_many([]) == []


def test_trees_train_without_their_empty_elements():
    text = "( (S (NP-SBJ (-NONE- *)) (VP (VB hoot) (NP (NN-TMP today)))) )"
    for corpus in (Treebank([text]), [Tree.from_string(text)], Treebank([text]).binarize()):
        assert Tagger.train(corpus).tags == ("VB", "NN")


def test_a_chunker_reads_columns():
    sentence = tagged("the/DT/B-NP owl/NN/I-NP hoots/VBZ/B-VP ././O")
    chunker = Tagger.train([sentence] * 3, preset="chunk")
    assert chunker.tag([("a", "DT"), ["bat", "NN", "kept"]]) == [
        ("a", "DT", "B-NP"),
        ("bat", "NN", "kept", "I-NP"),
    ]
    assert chunker.evaluate([sentence]).f1 == 100
    with pytest.raises(InputError, match=r"\(word, column 2\) tuples"):
        chunker.tag("a bat")
    with pytest.raises(InputError, match=r"\(word, column 2, tag\) tuples"):
        Tagger.train(OWLS, preset="chunk")
    with pytest.raises(InputError, match="2 columns and a tag"):
        chunker.evaluate(OWLS)


def test_a_segmenter_takes_words_in_any_form():
    words = ["猫头鹰", "在", "夜里", "叫"]
    forms = [words, "\u3000".join(words), [(word, "N") for word in words], tag_characters(words)]
    first, *others = (Tagger.train([form] * 3, preset="segment") for form in forms)
    assert all(pickle.dumps(other) == pickle.dumps(first) for other in others)
    assert first.segment_many(["猫头鹰在夜里叫", "夜 里叫", ""]) == [words, ["夜", "里", "叫"], []]
    scores = first.evaluate(["猫头鹰 在 夜 里 叫"])
    assert (scores.precision, scores.recall) == (75, 60)
    with pytest.raises(InputError, match="preset='segment'"):
        Tagger.train(OWLS).segment("owls")


@given(st.lists(st.text("ab", min_size=1, max_size=4)))
def test_characters_spell_their_words(words):
    assert join_characters(tag_characters(words)) == words


@pytest.mark.parametrize(
    "tags",
    [
        "B-A I-A B-A O B-B-C",
        "I-A I-A B-A O I-B-C",
        "B-A E-A S-A O S-B-C",
        "B-A L-A U-A O U-B-C",
        "I-A E-A I-A O I-B-C",
    ],
)
def test_span_schemes_agree(tags):
    assert spans(tags.split()) == [(0, 2, "A"), (2, 3, "A"), (4, 5, "B-C")]


def test_scores():
    gold = [tagged("a/B-NP b/I-NP c/B-VP d/O"), tagged("e/B-NP")]
    guess = [tagged("a/B-NP b/B-NP c/B-VP d/O"), tagged("e/I-NP")]
    scores = score_tags(gold, guess, is_known=lambda word: word > "b")
    assert (scores.accuracy, scores.unknown_tokens, scores.unknown_accuracy) == (60, 2, 50)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((50, 200 / 3, 400 / 7))
    assert score_tags(OWLS, OWLS).f1 is None
    with pytest.raises(InputError, match="different words"):
        score_tags(gold, gold[::-1])


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "empty"),
        ([[]], {}, "empty"),
        ("train.txt", {}, "read_tagged"),
        ([["owls", "hoot"]], {}, r"sentence 0 must be a list of \(word, tag\)"),
        (OWLS[0], {}, r"\(word, tag\) tuples"),
        ([[("owls", None)]], {}, "tuples of strings"),
        ([None], {}, "sentence 0"),
        ([[1]], {"preset": "segment"}, "list of words"),
        (OWLS, {"preset": "ner"}, "preset must be one of"),
        (OWLS, {"preset": "classic"}, "lower the cutoff"),
        (OWLS, {"beam": 0}, "beam must be at least 1"),
        (OWLS, {"dictionary": -1}, "dictionary must be at least 0"),
        (OWLS, {"templates": 3}, "templates must be text"),
    ],
)
def test_bad_input_is_named(corpus, options, message):
    with pytest.raises(InputError, match=message):
        Tagger.train(corpus, **options)


def test_a_search_past_the_limit_is_refused():
    tagger = Tagger.train([[("a", str(tag)) for tag in range(500)]], templates="t-1", dictionary=0)
    with pytest.raises(LimitError, match="narrow the beam"):
        tagger.kbest(["a"] * 3, 1_000_000)


def test_ctrl_c_stops_training():
    with interrupted():
        Tagger.train(OWLS, iterations=10**12, tolerance=0, variance=1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_tags():
    tagger, sentences = Tagger.train(OWLS), ["The owl flew ."] * 1000
    wanted = tagger.tag_many(sentences, 2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(tagger.tag_many, (sentences, 2)) == wanted


def test_accuracy_on_craft(data):
    tagger = Tagger.train(Treebank.read(data / "craft" / "train.mrg"))
    scores = tagger.evaluate(Treebank.read(data / "craft" / "dev.mrg"))
    assert scores.accuracy >= 97.9
    assert scores.unknown_accuracy >= 94
