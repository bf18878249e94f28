"""Treebanks whose leaves hold more than words."""

from itertools import product

import pytest

from pcfgrs import Grammar, Parser, Tagger, Tree, Treebank, dop, evaluate
from pcfgrs.errors import PcfgrsWarning, TreeError
from pcfgrs.treebank.training import training_trees

CASES = {
    "traces": ("( (IP (NP-SBJ *pro*) (N owls) (V hoot)) (ID a.1))", {}, {"empty": r"\*.*"}),
    "stars": ("(S (NP *) (NP (N owls)) (CP 0) (CP (V hoot)))", {}, {"empty": r"\*.*|0"}),
    "other tag": ("(S (NP (NONE *)) (N owls) (V hoot))", {}, {"empty": r"\*.*"}),
    "zeros": ("(S (NP-SBJ 0) (N owls) (V hoot))", {}, {"empty": r"\*.*|0"}),
    "underscores": ("(S (N owls_owl) (V hoot_hoot))", {"suffix": "_"}, {}),
    "word nodes": ("(S (N (W owls) (LEMMA owl)) (V (W hoot) (LEMMA x)))", {}, {"drop": ["LEMMA"]}),
    "lemmas": ("(S (n owls owl) (v hoot hoot))", {"lemmas": True}, {}),
    "more fields": ("(S (n owls pl owl) (v hoot pres hoot))", {"lemmas": True}, {}),
    "suffixes": ("(S (N owls-owl) (V hoot-hoot))", {"suffix": "-"}, {}),
    "numbers": ("(S (N owls/1.1) (V hoot/1.2))", {"suffix": "/"}, {}),
    "analysed words": ("(S (N owls|owl|num=pl) (V hoot|hoot))", {"suffix": "|"}, {}),
    "words as in SPMRL": ("(S (N owls##lem=owl##) (V hoot##lem=hoot|t=p##))", {"suffix": "#"}, {}),
    "morphemes": ("(S (N owls+N+Pl) (V hoot+V))", {"suffix": "+"}, {}),
    "features beside words": ("(S (N owls num=pl) (V hoot t=pres))", {"lemmas": True}, {}),
    "features on tags": ("(S (N|Case=Nom|Num=Pl owls) (V|T=Pres hoot))", {"label_suffix": "|"}, {}),
    "lemmas on tags": ("(S (N/owl/Pl owls) (V/hoot/Pres hoot))", {"label_suffix": "/"}, {}),
    "in brackets": ("(S (N[lem=owl,n=pl] owls) (V[lem=hoot] hoot))", {"label_suffix": "["}, {}),
    "in braces": ("(S (N{lem=owl} owls) (V{lem=hoot} hoot))", {"label_suffix": "{"}, {}),
    "nodes": (
        "( (META (ID-LOCAL a.1) (COMMENT ))"
        "  (S (n owls (lemma owl) (seg ow-ls)) (v hoot (lemma x))))",
        {},
        {"drop": ["META", "lemma", "seg"]},
    ),
    "identifiers": ("(S (SENT_ID s1) (N owls) (V hoot))", {}, {"drop": ["SENT_ID"]}),
}


@pytest.mark.parametrize("name", CASES)
def test_the_refusal_names_the_options_that_mend_the_trees(name, tmp_path):
    text, reading, cleaning = CASES[name]
    (tmp_path / "a.psd").write_text(text)
    bank = Treebank.read(tmp_path / "a.psd")
    with pytest.raises(TreeError, match=r"a\.psd, line 1: .*as_is=True") as caught:
        training_trees(bank, as_is=False)
    for option, value in {**reading, **cleaning}.items():
        spelt = f'"{value}"' if isinstance(value, str) else str(value).replace("'", '"')
        assert f"{option}={spelt}" in str(caught.value).replace('=r"', '="')
        assert f"--{option}".replace("_", "-") in caught.value.remedy.command
    assert training_trees(bank, as_is=True) == bank
    mended = Treebank.read(tmp_path / "a.psd", **reading).clean(**cleaning)
    assert training_trees(mended, as_is=False).sentences() == [["owls", "hoot"]]
    assert all(label.isalpha() for label in mended.label_counts())


def test_spmrls_analyses_are_morphology():
    plain = "(S (NP (NN owls) (# #)) (VP (VB hoot)) (. .))"
    text = (
        "(S (NP-SB##case=nom## (NN##lem=barn-owl|num=pl## owls) (###lem=#|_## #))"
        " (VP (VB##lem=hoot|_## hoot)) (.##lem=.## .))"
    )
    bank = Treebank([text])
    assert str(bank[0]) == text and bank.is_annotated and bank.clean() == Treebank([plain])
    assert Grammar.from_treebank(bank).rules == Grammar.from_treebank([plain]).rules
    assert set(Tagger.train(bank).tags) == {"NN", "#", "VB", "."}
    scores = evaluate(bank, [plain])
    assert (scores.f1, scores.tagging_accuracy, scores.sentences[0].words) == (100, 100, 3)
    assert bank[0].head() == "hoot" and len(bank.search("@NN")) == 1


@pytest.mark.parametrize("train", [Grammar.from_treebank, dop.Model.train, Tagger.train])
def test_all_training_makes_the_check(train):
    bank = Treebank([CASES["traces"][0]])
    with pytest.raises(TreeError, match="empty="):
        train(bank)
    assert train(bank, as_is=True) is not None and "*pro*" in Grammar.mle(bank).words


def test_words_in_brackets_of_their_own_are_read(tmp_path):
    text = "(S (NP (NN\t(barn owls))) (VP (VB (hunt)) (NN (mice)) (NN (now))) (RB (too)) (Z (.)))"
    (tmp_path / "a.mrg").write_text(text)
    words = [["barn_owls", "hunt", "mice", "now", "too", "."]]
    assert Treebank.read(tmp_path / "a.mrg").sentences() == words
    assert Treebank.from_string(text).sentences() == words
    for bank in (Treebank([text]), Treebank.read(tmp_path / "a.mrg", bracketed_words=False)):
        with pytest.raises(TreeError, match="bracketed_words=True"):
            bank.check_style()
    printed = str(Tree.from_string("(s (np (n )) (vp (v )))"))
    assert str(Treebank.from_string(printed)[0]) == printed


@pytest.mark.parametrize(
    "text",
    [
        "(S (NP barn owls) (VP hunt mice))",
        "(S (A a a) (B b b))",
        "(S (NP the owls over there) (VP hunt mice))",
        "(S (A word1 word2) (B word3 word4))",
        "(E (E (E 0) (OP *) (E 1)) * (E (ID x1)))",
        "(S a (S ) b (EPS ))",
        "( (S (NP-SBJ (-NONE- *T*-1)) (UH *sigh*) (NN *P) (CD 0)) (ID a.1))",
        "(S (JJ well-known) (NN owl-house) (V is) (RB here))",
        "(WORD (LEMMA walk) (SUFFIX ed))",
        "(S (N[num=pl] owls) (V[num=pl] hoot))",
        "(S (NN.Nom.Pl owls) (v-fin hoot) (N-A mice))",
    ],
)
def test_plain_treebanks_pass(text):
    assert len(training_trees([text] * 3, as_is=False)) == 3


def test_failed_parses_are_not_learned():
    with pytest.warns(PcfgrsWarning, match="NOPARSE: 1"):
        assert len(training_trees(["(S (N owls))", "(NOPARSE a b c)"], as_is=False)) == 1


def test_a_pdf_among_the_files_is_skipped(tmp_path):
    (tmp_path / "guide.pdf").write_bytes(b"%PDF-1.5\n%\xb5\xb5\n(a (b))")
    (tmp_path / "a.mrg").write_text("(S (N owls))")
    with pytest.warns(PcfgrsWarning, match=r"skipped .*guide\.pdf"):
        assert len(Treebank.read(tmp_path).skipped_files) == 1


def test_a_few_odd_leaves_pass():
    plain, odd = ["(S (NP (N owls)) (V hoot))"], ["(S (NP *pro*) (V hoot))"]
    Treebank(plain * 50 + odd).check_style()
    with pytest.raises(TreeError, match="1 of 100 leaves"):
        Treebank(plain * 49 + odd).check_style()


def test_the_public_corpora_pass(data):
    for source in ("craft/raw", "gum", "masc"):
        Treebank.read(data / source).check_style()
    Treebank.read(data / "craft/dev.mrg").with_features().check_style()


def test_commands_that_only_read_go_on(cli):
    done = cli("treebank", "words", "-", stdin=CASES["traces"][0])
    assert done.stdout == "*pro* owls hoot\n" and "--empty" in done.stderr
    done = cli(
        "treebank", "words", "-", "--empty", r"\*.*", "--drop", "N", stdin=CASES["traces"][0]
    )
    assert (done.stdout, done.stderr) == ("hoot\n", "")


WORDS = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmn")]


@pytest.mark.parametrize(
    "tree",
    [
        "(S (N {0}s {0}) (. .))",
        "(S (N {0} {0}))",
        "(S (D the) (A old) (N {0}s {0}) (V sleep))",
        "(S (N {0} plural) (V sleep present))",
        "(S (N {0} 1 sg) (V sleeps 3 sg))",
    ],
)
def test_fields_are_found_in_one_file_among_many(tmp_path, tree):
    (tmp_path / "a.mrg").write_text("(S (N owls) (V hoot))\n" * 2000)
    (tmp_path / "b.mrg").write_text("(S (N owls))\n" + "\n".join(map(tree.format, WORDS)))
    with pytest.raises(TreeError, match=r"b\.mrg, line 2: .*follows each word.*lemmas=True"):
        Grammar.from_treebank(Treebank.read(tmp_path))
    words = Grammar.from_treebank(Treebank.read(tmp_path, lemmas=True)).words
    assert set(map(str, words)) & {"bal", "bals", "plural", "sg"} in ({"bal"}, {"bals"})


@pytest.mark.parametrize(
    "tree",
    [
        "(S (NP {0}) (PP of the) (NP {0}))",
        "(S (NP {0} owls) (V hoot))",
        "(S {0} (S {0} {0}) {0})",
        "(S (NP the {0}) (VP hunts mice))",
        "(S (A {0}1 {0}2) (B b))",
    ],
)
def test_several_words_in_one_rule_are_no_fields(tree):
    Treebank(map(tree.format, WORDS)).check_style()


@pytest.mark.parametrize("count", [2, 30])
@pytest.mark.parametrize("top", ["(s{} {})", "({} {})", "(wsj-{} {})", "(a.{} (ROOT {}))"])
def test_identifiers_on_top_only_wrap_the_sentence(tmp_path, top, count):
    tree = "(S (NP (N owls)) (VP (V hoot)))"
    (tmp_path / "a.mrg").write_text("\n".join(top.format(n, tree) for n in range(count)))
    bank, plain = Treebank.read(tmp_path), Treebank([f"(ROOT {tree})"] * count)
    assert bank.clean() == plain and bank.is_annotated
    assert bank.clean(metadata=False, indices=False) == bank
    assert Grammar.from_treebank(bank).rules == Grammar.from_treebank(plain).rules
    assert Parser(dop.Model.train(bank)).parse("owls hoot").tree == plain[0]
    assert evaluate(bank, plain).f1 == evaluate(plain, bank).f1 == 100


def test_identifiers_are_judged_file_by_file(tmp_path):
    (tmp_path / "a.mrg").write_text("(S (N owls) (V hoot))\n" * 50)
    for name in "bc":
        (tmp_path / name).write_text("(s1 (S (N bats)))\n(s2 (S (N mice)))")
    assert [tree.label for tree in Treebank.read(tmp_path).clean()] == ["S"] * 50 + ["ROOT"] * 4


@pytest.mark.parametrize(
    "trees",
    [
        ["(S-1 (VP (V hoot)))", "(S-2 (VP (V fly)))"],
        ["(X0 (X1 a))", "(X1 (X0 a))"],
        ["(X0 (A a))"] * 20,
        [f"(T{n} a)" for n in range(20)],
    ],
)
def test_numbered_categories_are_no_identifiers(trees):
    assert Treebank(trees).clean(indices=False) == Treebank(trees)
