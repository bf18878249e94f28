"""DOP models as users meet them."""

import math
import pickle
import zlib
from collections import Counter
from contextlib import nullcontext
from functools import reduce

import pytest

from conftest import ROOT
from pcfgrs import Grammar, Parser, Treebank, dop, evaluate
from pcfgrs.dop.weighted import read_weighted
from pcfgrs.errors import (
    GrammarError,
    InputError,
    LimitError,
    NoParseError,
    PcfgrsError,
    PcfgrsWarning,
)

BANK = [
    "(ROOT (S (NP-SBJ (NNS owls)) (VP (VBP chase) (NP (DT the) (JJ small) (NNS mice)))))",
    "(ROOT (S (NP-SBJ (NNS cats)) (VP (VBP chase) (NP (DT the) (JJ young) (NNS birds)))))",
    "(ROOT (S (NP-SBJ (NNS birds)) (VP (VBP sing) (NP (-NONE- *)))))",
]

# The A tree has the best derivation, and the B tree two that together outweigh it.
RIVALS = {"(S (A x))": 0.4, "(S (B x))": 0.3, "(S (B ))": 0.3, "(B x)": 1}


@pytest.fixture(scope="module")
def model():
    return dop.Model.train(BANK)


@pytest.fixture(scope="module")
def gum(data):
    bank = Treebank.read(data / "gum/train")
    gold = [tree for tree in Treebank.read(data / "gum/dev").clean() if len(tree.leaves()) <= 25]
    return bank, dop.Model.train(bank), gold[::5]


def test_the_most_probable_derivation_and_parse_differ():
    rivals = dop.Model.from_fragments(RIVALS)
    derivation = rivals.parse("x", objective="derivation")
    assert (str(derivation.tree), derivation.prob) == ("(S (A x))", pytest.approx(0.4))
    parse = rivals.parse("x", objective="parse")
    assert (str(parse.tree), parse.prob, parse.proved) == ("(S (B x))", pytest.approx(0.6), True)
    assert derivation.proved is None


def test_proof_counts_the_mass_that_k_or_pruning_hides():
    rivals = dop.Model.from_fragments(RIVALS)
    early = rivals.parse("x", k=1)
    assert (str(early.tree), early.proved) == ("(S (A x))", False)
    # The PCFG's B is mostly y, so it prunes the B over x.
    hidden = dop.Model.from_fragments(
        {"(S (A x))": 0.1, "(S (B x))": 0.15, "(S (C y))": 0.75, "(B y)": 1}
    )
    pruned = hidden.parse("x", prune=0.3)
    assert (str(pruned.tree), pruned.proved) == ("(S (A x))", False)
    assert str(hidden.parse("x").tree) == "(S (B x))"
    assert hidden.with_settings(prune=0.3).sentence_logprob("x") == pytest.approx(math.log(0.25))


def test_a_sentence_that_pruning_loses_is_parsed_again():
    # The PCFG believes in (A x), which no fragment offers to the site under S.
    fragments = {"(S (A ) (C c))": 0.9, "(S (A x) (C d))": 0.1 - 1e-15, "(A y)": 1}
    rare = dop.Model.from_fragments({**fragments, "(S (B x) (C c))": 1e-15})
    assert str(Parser(rare.pcfg).parse("x c").tree) == "(S (A x) (C c))"
    for objective in ("constituents", "parse", "derivation", "shortest"):
        assert str(rare.parse("x c", prune=0.1, objective=objective).tree) == "(S (B x) (C c))"
    with pytest.raises(NoParseError, match="no fragments derive"):
        dop.Model.from_fragments(fragments).parse("x c", prune=0.1)


# Only the back-off derives the second, though the grammar without parents does.
@pytest.mark.parametrize("words", ["owls chase the young birds", "the young owls chase the birds"])
def test_pruning_leaves_the_posteriors_of_a_smoothed_model(model, words):
    exact, pruned = (Parser(model, prune=prune).marginals(words) for prune in (0, 1e-4))
    assert exact.phrases.max() > 0.9
    assert pruned.phrases == pytest.approx(exact.phrases, abs=0.02)
    assert model.parse(words).tree == model.parse(words, prune=0).tree


def test_pruning_keeps_the_labels_that_are_all_but_never_reached():
    chain = {"(S x)": 1, "(S (A ))": 1e-170, "(A y)": 1, "(A (B ))": 1e-170, "(B z)": 1}
    found = dop.Model.from_fragments(chain).parse("z", prune=1e-4)
    assert found.logprob == pytest.approx(340 * math.log(0.1))
    with pytest.raises(NoParseError, match="unknown word 'zz' at 1"):
        dop.Model.from_fragments({"(S x)": 1, "(A a)": 1}).parse("a zz")
    with pytest.raises(NoParseError, match="unknown word 'a'"):
        dop.Model.from_fragments({"(S (A ) (B ))": 1}).parse("a", prune=1e-4)


def test_constituents_give_a_tree_that_the_model_derives():
    trees = {"(S (X a b) c d)": 0.35, "(S a b (Y c d))": 0.33, "(S a b c d)": 0.32}
    best = dop.Model.from_fragments(trees).parse("a b c d", objective="constituents", threshold=0.1)
    assert str(best.tree) == "(S (X a b) c d)"


def test_the_exact_mode_refuses_past_its_budget():
    binary = dop.Model.from_fragments({"(S (S ) (S ))": 0.4, "(S a)": 0.6})
    assert binary.sentence_logprob(["a"] * 30) == pytest.approx(-7.356183835785, abs=1e-9)
    with pytest.raises(LimitError, match="max_memory"):
        binary.parse(["a"] * 30, max_memory=20_000)
    with pytest.warns(PcfgrsWarning, match="sentence 1 is past a limit"):
        short, long = binary.parse_many(["a a", ["a"] * 30], max_memory=20_000)
    assert short.prob == pytest.approx(0.144) and long is None
    with pytest.raises(LimitError, match="tokens"):
        binary.parse(["a"] * 1001)


def test_nothing_underflows_and_cycles_are_summed():
    chain = dop.Model.from_fragments({"(S a (S ))": 1e-10, "(S a)": 0.5})
    expected = pytest.approx(99 * math.log(1e-10) + math.log(0.5))
    assert chain.sentence_logprob(["a"] * 100) == expected
    assert chain.parse(["a"] * 100, objective="constituents", prune=0.01).logprob == expected
    cycle = dop.Model.from_fragments({"(S (A (S )))": 0.25, "(S x)": 0.5, "(S (A y))": 0.25})
    assert math.exp(cycle.sentence_logprob("x")) == pytest.approx(2 / 3)
    assert cycle.parse("x", k=5).proved


def test_finite_mass_and_samples():
    lossy = dop.Model.train(["(S (S (S a) (S a)) (S (S a) (S a)))"], "dop1")
    weights = [(len(fragment.sites()), weight) for fragment, weight in lossy.fragments()]
    mass = 0.0
    for _ in range(2000):
        mass = sum(weight * mass**sites for sites, weight in weights)
    assert mass < 0.9 and lossy.finite_mass() == pytest.approx(mass)
    drawn = Counter(map(str, lossy.sample(4000, seed=1)))
    for tree, count in drawn.most_common(3):
        assert count / 4000 == pytest.approx(math.exp(lossy.logprob(tree)) / mass, abs=0.03)
    assert lossy.sample(5, seed=2) == lossy.sample(5, seed=2)
    reduction = dop.Model.train(["(S (S (S a) (S a)) (S (S a) (S a)))"], "reduction")
    assert reduction.finite_mass() == pytest.approx(mass)


def test_training_cleans_and_the_default_model_parses_anything(model):
    best = model.parse("wolves chase the small birds")
    assert str(best.tree) == (
        "(ROOT (S (NP (NNS wolves)) (VP (VBP chase) (NP (DT the) (JJ small) (NNS birds)))))"
    )
    assert best.logprob == model.logprob(best.tree) == model.logprob(best.tree.children[0])
    assert reduce(dop.Fragment.substitute, best.derivation).leaves() == best.tree.leaves()
    assert model.parse("the the chase").logprob > -math.inf
    assert model.parse_many(["", "owls sing"])[0] is None


@pytest.mark.parametrize("kind", ["dop1", "reduction"])
def test_unsmoothed_models_read_unknown_words(kind):
    assert dop.Model.train(BANK, kind).parse("wolves sing").tree.pos()[0] == ("wolves", "NNS")


def test_dop1_binarizes_flat_trees_only_if_it_must_and_says_so():
    flat = ["(S " + "(A a) " * 40 + ")"]
    with pytest.warns(PcfgrsWarning, match="smooth=True"):
        assert "smoothed" in repr(dop.Model.train(flat, "dop1", max_depth=2))
    with pytest.raises(LimitError, match="too many fragments"):
        dop.Model.train(flat, "dop1", max_depth=2, smooth=False)


def test_given_tags_are_kept(model):
    for tags in (["NNS", "VBP"], ["DT", None], ["JJ", "DT"]):
        found = [tag for _, tag in model.parse("owls sing", tags).tree.pos()]
        assert all(given in (None, tag) for given, tag in zip(tags, found, strict=True))
    with pytest.raises(NoParseError, match="no tag 'XX'"):
        model.parse("owls sing", ["XX", None])


def test_the_reduction_refuses_what_needs_derivations():
    reduction = dop.Model.train(BANK, "reduction")
    tree = reduction.parse("birds sing").tree
    for refused in (
        lambda: reduction.parse("birds sing", objective="derivation"),
        lambda: reduction.parse_many([], objective="shortest"),
        lambda: reduction.derivations(tree),
        lambda: reduction.derivations(tree, 1),
        reduction.fragments,
    ):
        with pytest.raises(GrammarError, match="not DOP's"):
            refused()


def test_many_derivations_are_counted_but_not_listed():
    wide = dop.Model.from_fragments(
        {"(S (A ))": 0.5, "(S (A a))": 0.5, "(A a)": 1, "(T " + "(S ) " * 70 + ")": 1}, start="T"
    )
    tree = "(T " + "(S (A a)) " * 70 + ")"
    assert wide.count_derivations(tree) == 2**70
    assert len(wide.derivations(tree, 3)) == 3
    with pytest.raises(LimitError, match="k="):
        wide.derivations(tree)
    assert wide.derivations("(T b)") == [] and wide.logprob("(T b)") == -math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dop.Model.train([]), "no trees"),
        (lambda: dop.Model.train(BANK, "triple"), "kind must be one of"),
        (lambda: dop.Model.train(BANK, estimator=3), "estimator must be one of"),
        (lambda: dop.Model.train(BANK, max_depth=0), "max_depth"),
        (lambda: dop.Model.train(BANK, size_bias=math.nan), "size_bias"),
        (lambda: dop.Model.train(BANK, "reduction", 2), "all fragments"),
        (lambda: dop.Model.train(BANK, "dop1", vertical=3), "smooth=True"),
        (lambda: dop.Model.train(["(S " + "(A a) " * 40 + ")"], "dop1"), "too many fragments"),
        (lambda: dop.Model.train(["(S " + "(A a) " * 1100 + ")"], "reduction"), "1e308"),
        (lambda: dop.Model.from_fragments({}), "no fragments"),
        (lambda: dop.Model.from_fragments("(S a)"), "pairs"),
        (lambda: dop.Model.from_fragments({"(S )": 1}), "no fragment"),
        (lambda: dop.Model.from_fragments({"(S a)": -1}), "weight"),
        (lambda: dop.Model.from_fragments({"(S a)": 2}), "normalize"),
        (lambda: dop.Model.from_fragments({"(S a)": 0.7, "(S b)": 0.7}), "total 1.4"),
        (lambda: dop.Model.from_fragments({"(S (A ))": 1}, start="A"), "A has no fragments"),
        (lambda: dop.Model.from_fragments({"(S (S ))": 1, "(S a)": 0.01}).parse("a"), "infinite"),
        (lambda: dop.Model.from_fragments(RIVALS).parse("z"), "unknown word 'z' at 0"),
        (lambda: dop.Model.from_fragments(RIVALS).parse("x", prune=-1), "prune"),
        (lambda: dop.Model.from_fragments(RIVALS).parse("x", beam=3), "a setting must be"),
        (lambda: dop.Model.from_fragments(RIVALS).logprob("x"), "sentence_logprob"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("kind", ["double", "dop1", "reduction"])
def test_files_and_pickles_keep_everything(kind, tmp_path):
    model = dop.Model.train(BANK, kind).with_settings(objective="parse", prune=0.01)
    model.save(tmp_path / "model.pcfgrs.gz")
    best = model.parse("wolves sing")
    assert pickle.loads(pickle.dumps(best)) == best
    for copy in (dop.Model.load(tmp_path / "model.pcfgrs.gz"), pickle.loads(pickle.dumps(model))):
        assert repr(copy) == repr(model) and "pruned at PCFG posterior 0.01" in repr(copy)
        assert copy.parse("wolves sing") == best
    with pytest.raises(InputError, match="saved DOP model"):
        Grammar.load(tmp_path / "model.pcfgrs.gz")


def test_the_first_format_still_opens():
    model = dop.Model.load(ROOT / "tests/saved/dop-model-1.pcfgrs")
    assert model.kind == "reduction"
    assert model.parse("owls fly").prob == pytest.approx(0.1875)


def test_a_damaged_file_with_a_valid_checksum_never_panics(tmp_path):
    body, refused = (ROOT / "tests/saved/dop-model-1.pcfgrs").read_bytes()[:-4], 0
    for at in range(8, len(body)):
        for flip in (1, 4, 0x40):
            altered = body[:at] + bytes([body[at] ^ flip]) + body[at + 1 :]
            (tmp_path / "m").write_bytes(altered + zlib.crc32(altered).to_bytes(4, "little"))
            try:
                model = dop.Model.load(tmp_path / "m")
                for objective in ("constituents", "parse"):
                    model.parse_many(["owls fly", "bats"], objective=objective)
                model.finite_mass()
            except PcfgrsError:
                refused += 1
    assert refused > len(body)


def test_a_parser_takes_a_model(model):
    parser = pickle.loads(pickle.dumps(Parser(model, threads=1)))
    best = model.parse("owls sing")
    assert parser.parse("owls sing") == parser.parse_many(["owls sing"])[0] == best
    assert parser.logprob_many(["owls sing"])[0] == model.sentence_logprob("owls sing")
    assert parser.kbest("owls sing", 2)[0].tree == parser.consensus("owls sing") == best.tree
    with pytest.raises(GrammarError, match="to_grammar"):
        parser.count("owls sing")


def test_the_model_beats_the_pcfg_on_gum_with_any_number_of_threads(gum):
    bank, model, gold = gum
    sentences = [tree.leaves() for tree in gold]
    found = model.parse_many(sentences, threads=2)
    assert all(best.logprob > -math.inf for best in found)
    assert model.parse_many(sentences[:30], threads=1) == model.parse_many(
        sentences[:30], threads=3
    )
    plain = Parser(Grammar.from_treebank(bank)).parse_many(sentences)
    assert evaluate(gold, found).f1 > evaluate(gold, plain).f1 + 3


@pytest.mark.parametrize("kind", ["double", "dop1", "reduction"])
def test_a_tree_is_scored_as_training_cleaned_it(kind):
    model = dop.Model.train(BANK, kind)
    for raw, clean in zip(BANK, Treebank(BANK).clean(), strict=True):
        assert model.logprob(raw) == model.logprob(clean) > -math.inf
        if kind != "reduction":
            assert model.derivations(raw, 3) == model.derivations(clean, 3) != []
    assert model.logprob("(ROOT (NP (-NONE- *)))") == -math.inf


def test_given_fragments_keep_their_labels_whole():
    model = dop.Model.from_fragments({"(S (A-1 a))": 0.25, "(S (A a))": 0.75})
    assert model.logprob("(S (A-1 a))") == pytest.approx(math.log(0.25))


def test_kbest_gives_shares_of_the_whole_sentence():
    weights = {"(S (A x))": 0.25, "(S (B x))": 0.125, "(S (C x))": 0.125, "(S y)": 0.5}
    parser = Parser(dop.Model.from_fragments(weights).with_settings(k=1))
    assert [found.share for found in parser.kbest("x", 2)] == pytest.approx([0.5, 0.25])


def test_a_notebook_lists_the_fragments_of_a_small_model():
    shown = dop.Model.from_fragments({"(S <b>)": 0.25})._repr_html_()
    assert "0.25" in shown
    assert "(S &lt;b&gt;)" in shown
    assert "reduction" in dop.Model.train(BANK, "reduction")._repr_html_()


def test_unusable_weights_name_their_fault(tmp_path):
    with pytest.raises(InputError, match="must be a number"):
        dop.Model.from_fragments({"(S a)": 10**400})
    (tmp_path / "comma.tsv").write_text("(S a)\t0,5\n")
    with pytest.raises(InputError, match="line 1: this weight has a comma"):
        read_weighted(tmp_path / "comma.tsv")


@pytest.mark.parametrize("branching", [0.1, 0.499, 0.5, 0.501, 0.75])
def test_finite_mass_of_a_long_cycle_of_labels(branching):
    weights = {}
    for at in range(120):
        site = f"(X{(at + 1) % 120} )"
        weights |= {f"(X{at} {site} {site})": branching, f"(X{at} a)": 1 - branching}
    expected = min(1, (1 - branching) / branching)
    assert dop.Model.from_fragments(weights).finite_mass() == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("kind", ["double", "dop1", "reduction"])
def test_training_reports_progress(kind, monkeypatch):
    reports = []
    monkeypatch.setattr("pcfgrs.dop.model.progress_bar", lambda *_: nullcontext(reports.append))
    dop.Model.train(BANK, kind)
    assert reports[-1] > 0


def test_function_tags_can_be_kept():
    bank = ["(S (NP-SBJ (N owls)) (VP (V chase) (NP (N mice))))"] * 2
    kept, plain = (dop.Model.train(bank, "dop1", keep_functions=keep) for keep in (True, False))
    assert "(NP-SBJ (N mice))" in str(kept.parse("mice chase owls").tree)
    assert "-SBJ" not in str(plain.parse("mice chase owls").tree)
    assert kept.logprob(bank[0]) == kept.parse("owls chase mice").logprob
    assert plain.logprob(bank[0]) == plain.parse("owls chase mice").logprob


@pytest.mark.parametrize("kind", ["double", "dop1", "reduction"])
def test_crossing_branches_come_back(kind):
    bank = Treebank(["(ROOT (S (VP (N 0=mice) (V 2=chased)) (N 1=owls)))"] * 2)
    model = pickle.loads(pickle.dumps(dop.Model.train(bank, kind)))
    best = model.parse("mice owls chased")
    assert best.tree == bank[0] and model.logprob(bank[0]) == best.logprob > -math.inf
    for parser in map(Parser, (model, model.pcfg)):
        assert parser.kbest("mice owls chased", 2)[0].tree == bank[0]
        assert parser.consensus("mice owls chased") == bank[0]


def test_a_flat_node_that_recurs_has_fragments_of_bounded_depth():
    sizes = [len(dop.Model.train([f"(S {'(N w) ' * n})"] * 2).fragments()) for n in (300, 600)]
    assert sizes[0] == sizes[1]
