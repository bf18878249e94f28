"""Latent grammars, against the same grammars written out as flat rules and against enumeration."""

import math
import pickle
import random
import subprocess
import sys
from collections import defaultdict
from functools import cache
from itertools import product

import pytest

from conftest import ROOT
from pcfgrs import (
    Grammar,
    IncrementalParser,
    InputError,
    LimitError,
    NoParseError,
    Parser,
    PcfgrsWarning,
    Tree,
    Treebank,
    Word,
    evaluate,
)

SUBJECTS, OBJECTS = ["she", "he", "they"], ["her", "him", "them"]
SENTENCES = [
    "she saw him",
    "they saw the owl with the hat",
    "the owl heard them in the barn with the hat",
    "he saw the zebra",
    "her saw she",
]


def planted(count=400, seed=0):
    """Trees in which only the words tell subjects from objects, and with two places for a PP."""
    rng = random.Random(seed)

    def noun_phrase(pronouns, depth=0):
        if pronouns and rng.random() < 0.5:
            return f"(NP (PRP {rng.choice(pronouns)}))"
        plain = f"(NP (DT the) (NN {rng.choice(['owl', 'hat', 'barn'])}))"
        return f"(NP {plain} {pp('with', depth)})" if depth < 2 and rng.random() < 0.25 else plain

    def pp(usual, depth):
        word = usual if rng.random() < 0.8 else rng.choice(["in", "with"])
        return f"(PP (IN {word}) {noun_phrase([], depth + 1)})"

    def sentence():
        adjuncts = " ".join(pp("in", 0) for _ in range(rng.choice([0, 0, 1, 2])))
        verb = f"(VBD {rng.choice(['saw', 'heard'])})"
        return f"(ROOT (S {noun_phrase(SUBJECTS)} (VP {verb} {noun_phrase(OBJECTS)} {adjuncts})))"

    return Treebank([sentence() for _ in range(count)])


@cache
def trained(cycles=2, ensemble=1, seed=0, least_count=None):
    options = {"cycles": cycles, "ensemble": ensemble, "seed": seed, "least_count": least_count}
    return Grammar.from_treebank(planted(), **options)


@pytest.fixture(
    params=[(1, None), (2, None), (1, 15), (2, 15)],
    ids=["one", "ensemble", "pooled", "pooled ensemble"],
)
def grammar(request):
    return trained(ensemble=request.param[0], least_count=request.param[1])


def test_subject_and_object_pronouns_are_told_apart(grammar):
    parser = Parser(grammar)
    assert parser.logprob("she saw him") > parser.logprob("her saw he") + 3
    subtags = [set(part.words[:3]) for part in grammar.report().splits["PRP"] if part.share > 0.05]
    assert set(SUBJECTS) in subtags and set(OBJECTS) in subtags
    assert "she" in str(grammar.report())
    plain = Parser(Grammar.from_treebank(planted(), 0, 1))
    assert plain.logprob("she saw him") < plain.logprob("her saw he") + 1


def test_the_grammar_is_a_proper_subcritical_distribution(grammar):
    assert all(abs(total - 1) < 1e-9 for total in grammar.report().totals.values())
    totals = defaultdict(float)
    for rule in grammar.rules:
        totals[rule.lhs] += rule.prob
    assert totals == pytest.approx(dict.fromkeys(totals, 1.0), abs=1e-9)
    assert grammar.spectral_radius() < 1
    lengths = [len(tree.leaves()) for tree in planted()]
    assert grammar.expected_length() == pytest.approx(sum(lengths) / len(lengths), rel=0.05)


def test_every_measure_equals_that_of_the_flat_rules(grammar):
    flat = Grammar(grammar.rules, grammar.start)
    known = [sentence.split() for sentence in SENTENCES if "zebra" not in sentence]
    ours, theirs = (IncrementalParser(g).metrics(known) for g in (grammar, flat))
    for column in ("surprisal", "entropy"):
        assert ours[column].tolist() == pytest.approx(theirs[column].tolist(), abs=1e-8)
    assert Parser(grammar).logprob_many(known) == pytest.approx(Parser(flat).logprob_many(known))
    assert grammar.entropy() == pytest.approx(flat.entropy(), abs=1e-8)


def test_an_ensemble_is_the_equal_mixture_of_its_members():
    members = [Parser(trained(seed=seed)) for seed in (0, 1)]
    for sentence in SENTENCES[:3]:
        mean = sum(math.exp(member.logprob(sentence)) for member in members) / 2
        assert Parser(trained(ensemble=2)).logprob(sentence) == pytest.approx(math.log(mean))


def test_training_depends_on_the_seed_and_not_on_threads():
    bank = planted(6000)
    one, three = (Grammar.from_treebank(bank, cycles=1, threads=n) for n in (1, 3))
    assert pickle.dumps(one) == pickle.dumps(three)
    assert trained(seed=0) != trained(seed=1)


def test_batches_of_a_large_treebank_learn_what_all_of_it_would():
    bank = Treebank.concat([planted(3000)] * 50)
    # Under a million words or so, each iteration reads every tree.
    whole = Grammar.from_treebank(planted(3000), extra=planted(3000), extra_weight=49, cycles=1)
    one, two = (Grammar.from_treebank(bank, cycles=1, threads=n) for n in (1, 2))
    assert pickle.dumps(one) == pickle.dumps(two)
    trees = planted(seed=1)
    unsplit, batched, exact = (
        sum(map(grammar.logprob, trees))
        for grammar in (Grammar.from_treebank(bank, 0, 1), one, whole)
    )
    assert batched - unsplit > 0.8 * (exact - unsplit) > 100


def test_pooling_keeps_how_often_each_label_is_expected():
    def labels(grammar):
        found, level, rules = defaultdict(float), {grammar.start: 1.0}, grammar.rules
        for _ in range(100):
            below = defaultdict(float)
            for lhs, rhs, prob in rules:
                for child in rhs * (not isinstance(rhs[0], Word)):
                    below[child] += level.get(lhs, 0) * prob
            for symbol, count in (level := below).items():
                found[grammar.hidden.get(symbol, symbol)] += count
        return {label: found[label] for label in ("S", "NP", "VP", "PP", "PRP", "NN")}

    pooled, counts = trained(least_count=15), planted().label_counts()
    assert any(rule.lhs.endswith("|<any>") for rule in pooled.rules)
    assert labels(pooled) == pytest.approx(
        {it: counts[it] / 400 for it in labels(pooled)}, rel=0.02
    )


def test_both_searches_find_the_same_trees_under_pooled_rules():
    grammar, sentences = trained(least_count=15), [tree.leaves() for tree in planted(40, seed=2)]
    sparse, exact = (Parser(grammar, prune=prune).parse_many(sentences) for prune in (1e-9, 0))
    assert [parse.tree for parse in sparse] == [parse.tree for parse in exact]


def derivations(grammar, tokens, top):
    """Every derivation from ``top``, as its probability and its edges in coarse symbols."""
    rules, hidden = defaultdict(list), grammar.hidden
    for rule in grammar.rules:
        rules[rule.lhs].append(rule)

    def coarse(symbol):
        return hidden.get(symbol) or symbol.partition("|<")[0] + "|"

    @cache
    def inside(symbol, start, end):
        found = defaultdict(float)
        for _, rhs, prob in rules[symbol]:
            if isinstance(rhs[0], Word):
                if tokens[start:end] == list(rhs):
                    found[((coarse(symbol), (), start, end),)] += prob
                continue
            cuts = (
                [(start, end)]
                if len(rhs) == 1
                else [(start, k, end) for k in range(start + 1, end)]
            )
            for cut in cuts:
                parts = [inside(child, *cut[at : at + 2]).items() for at, child in enumerate(rhs)]
                edge = (coarse(symbol), tuple(map(coarse, rhs)), *cut)
                for below in product(*parts):
                    edges = (edge, *(edge for part, _ in below for edge in part))
                    found[edges] += prob * math.prod(weight for _, weight in below)
        return found

    return inside(top, 0, len(tokens))


def brackets(tree, start=0):
    """The labelled spans of a tree."""
    spans, end = [], start
    for child in tree.children:
        spans += brackets(child, end) if isinstance(child, Tree) else []
        end += len(child.leaves()) if isinstance(child, Tree) else 1
    return sorted([*spans, (tree.label, start, end)])


@pytest.mark.parametrize(
    ("ensemble", "objective"), [(1, None), (1, "constituents"), (2, None), (2, "rules")]
)
def test_trees_are_ranked_by_the_posteriors_of_their_rules_or_constituents(ensemble, objective):
    grammar, tokens = (
        trained(1, ensemble),
        ["she", "saw", "the", "owl", "with", "the", "hat", "in", "the", "barn"],
    )
    scores, probs, means = defaultdict(float), defaultdict(float), defaultdict(float)
    members = [derivations(grammar, tokens, f"ROOT|<{member}>") for member in range(ensemble)]
    for trees in members:
        posteriors, total = defaultdict(float), sum(trees.values())
        for edges, prob in trees.items():
            probs[edges] += prob / ensemble
            for edge in edges:
                posteriors[edge] += prob / total
                means[edge] += prob / total / ensemble
        for edges in trees:
            scores[edges] += sum(math.log(posteriors[edge]) for edge in edges)

    def gain(edge):
        label, children, *cut = edge
        if "|" in label or not children:
            return 0
        if len(children) == 1:
            return min(means[edge] - 0.4, 0)
        same = (it for it in means if (it[0], it[2], it[-1]) == (label, cut[0], cut[-1]))
        return sum(map(means.get, same)) - 0.4

    if objective == "constituents" or (ensemble, objective) == (2, None):
        scores = {it: sum(map(gain, it)) + 0.01 * scores[it] / ensemble for it in scores}
    ranked = sorted((t for t in scores if all(t in m for m in members)), key=scores.get)[::-1][:4]
    found = Parser(grammar, prune=0, objective=objective).kbest(tokens, 4)
    assert len(ranked) == 4
    for edges, parse in zip(ranked, found, strict=True):
        shown = [(label, cut[0], cut[-1]) for label, _, *cut in edges if "|" not in label]
        assert brackets(parse.tree) == sorted([*shown, ("ROOT", 0, len(tokens))])
        assert parse.logprob == pytest.approx(math.log(probs[edges]), abs=1e-3)


@pytest.mark.parametrize("sentence", SENTENCES)
def test_the_best_tree_leads_the_list_and_has_the_trees_probability(grammar, sentence):
    parser = Parser(grammar)
    best, found = parser.parse(sentence), parser.kbest(sentence, 12)
    assert best.tree == found[0].tree and best.tree.leaves() == sentence.split()
    assert len({parse.tree for parse in found}) == len(found) == min(12, parser.count(sentence))
    for parse in [best, *found, *parser.sample(sentence, 3)]:
        assert parse.logprob == pytest.approx(grammar.logprob(parse.tree), abs=1e-9)


def test_all_the_trees_add_up_to_the_sentence(grammar):
    parser = Parser(grammar)
    found = parser.kbest("she saw him", 10**6)
    assert len(found) == parser.count("she saw him") > 2
    assert sum(parse.share for parse in found) == pytest.approx(1, abs=1e-9)


def test_a_sentence_that_pruning_or_the_members_lose_is_still_parsed(grammar):
    assert Parser(grammar, prune=0.5).parse(SENTENCES[2]).tree.leaves() == SENTENCES[2].split()
    assert math.isfinite(Parser(grammar).parse("the the the with").logprob)
    with pytest.raises(NoParseError):
        Parser(grammar).parse([])


def test_a_long_sentence_does_not_underflow():
    tokens = ("she saw the owl" + " with the hat in the barn" * 14).split()
    best = Parser(trained()).parse(tokens)
    assert best.tree.children[0].label == "S" and math.isfinite(best.logprob)


def test_tags_brackets_and_start_symbols_are_obeyed(grammar):
    parser, sentence = Parser(grammar), "they saw the owl with the hat"
    tagged = parser.parse("she saw the blick", tags=[None, "VBD", None, "NN"])
    assert "(NN blick)" in str(tagged.tree)
    forced = ["PRP", "VBD", "DT", "PRP"]
    found = parser.kbest("she saw the owl", 1000, forced) + parser.sample(
        "she saw the owl", 1, forced
    )
    assert sum(parse.share for parse in found[:-1]) == pytest.approx(1)
    assert found[-1].logprob in [parse.logprob for parse in found[:-1]]
    assert ("NP", 2, 7) in brackets(parser.parse(sentence, brackets=[(2, 7)]).tree)
    phrase = Parser(grammar.with_start("NP")).parse("the owl with the hat")
    assert Parser(grammar.with_start("NP")).consensus("the owl").label == "NP"
    assert phrase.tree.label == "NP" and math.isfinite(phrase.logprob)


def test_consensus_trees_follow_the_marginals(grammar):
    parser = Parser(grammar)
    for sentence, tree in zip(SENTENCES[:3], parser.consensus_many(SENTENCES[:3]), strict=True):
        marginals = parser.marginals(sentence)
        phrases = marginals.phrases[:, :, marginals.labels.index("NP")]
        sure = {("NP", *span) for span in zip(*(phrases > 0.55).nonzero(), strict=True)}
        assert sure and sure <= set(brackets(tree))


@pytest.mark.parametrize(
    "text",
    [
        "(S (N owls) (V say) (S (N bats) (V fly))) (S (N owls) (V hoot))",
        "(S (NP barn owls) (VP hoot)) (S (NP owls) (VP (V eat) (NP bats)))",
        "(S owls) (S (S owls) (S bats))",
        "(NP (N owls)) (S (NP (N owls)) (V hoot))",
        "(ROOT (X owls))",
    ],
)
def test_unusual_trees_train_and_come_back(text):
    bank = Treebank.from_string(f"{text} " * 30)
    grammar = Grammar.from_treebank(bank, cycles=2)
    parser = Parser(grammar)
    for tree in bank[:2]:
        best = parser.parse(tree.leaves())
        assert str(tree) in str(best.tree)
        assert best.logprob == pytest.approx(grammar.logprob(best.tree)) and best.logprob > -9
    assert parser.parse("bats bats bats owls hoot").logprob > -math.inf
    assert grammar.finite_mass() == pytest.approx(1)


def test_trees_with_crossing_branches_are_distinct_and_have_their_own_probability():
    crossing = "(ROOT (S (VP (A 0=a) (C 2=c)) (B 1=b)))"
    bank = Treebank.from_string(f"{crossing}\n(ROOT (S (VP (A 0=a)) (B 1=b) (C 2=c)))\n" * 30)
    grammar = Grammar.from_treebank(bank, cycles=1)
    found = Parser(grammar).kbest("a b c", 20)
    assert {parse.tree for parse in found[:2]} == set(bank)
    assert len({parse.tree for parse in found}) == len(found)
    assert [p.logprob for p in found] == pytest.approx([grammar.logprob(p.tree) for p in found])


def test_saving_and_pickling_keep_everything(grammar, tmp_path):
    grammar.save(tmp_path / "g.pcfgrs")
    for copy in (Grammar.load(tmp_path / "g.pcfgrs"), pickle.loads(pickle.dumps(grammar))):
        assert copy == grammar
        assert Parser(copy).parse_many(SENTENCES) == Parser(grammar).parse_many(SENTENCES)


def test_a_file_of_format_version_two_opens():
    grammar = Grammar.load(ROOT / "tests/saved/grammar-2.pcfgrs")
    best = Parser(grammar).parse("she saw him")
    assert str(best.tree) == "(ROOT (S (NP (PRP she)) (VP (VBD saw) (NP (PRP him)))))"
    assert best.logprob == pytest.approx(-6.7481124, abs=1e-6)
    assert grammar.name == "planted 1"


def test_extra_trees_count_by_their_weight():
    extra = Treebank(["(ROOT (S (NP (PRP she)) (VP (VBD slept))))"] * 400)
    light, heavy = (
        Parser(Grammar.from_treebank(planted(), cycles=1, extra=extra, extra_weight=weight))
        for weight in (0.05, 1)
    )
    assert heavy.logprob("she slept") > light.logprob("she slept") + 1


def test_options_out_of_range_are_refused():
    with pytest.raises(LimitError):
        Grammar.from_treebank(planted(), cycles=40)
    for objective in ("shortest", 3):
        with pytest.raises(InputError, match="objective"):
            Parser(trained(), objective=objective)


def test_a_least_count_that_would_do_nothing_is_remarked_on():
    with pytest.warns(PcfgrsWarning, match="only for latent grammars.*cycles="):
        grammar = Grammar.from_treebank(planted(), least_count=5)
    assert len(grammar.rules) == len(Grammar.from_treebank(planted()).rules)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_training_that_cannot_fit_is_refused_at_the_start(data):
    script = f"""
import resource, pcfgrs
bank = pcfgrs.Treebank.read({str(data / "craft" / "train.mrg")!r}, threads=1)
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
try:
    pcfgrs.Grammar.from_treebank(bank, cycles=9, threads=1)
except pcfgrs.LimitError as error:
    print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    assert "9 cycles" in done.stdout, done.stderr


def test_two_cycles_parse_real_text_better_than_none(data):
    train = Treebank.read(data / "gum" / "train")[::3]
    gold = Treebank(
        [t for t in Treebank.read(data / "gum" / "dev").clean() if len(t.leaves()) < 20]
    )

    def f1(grammar):
        parses = Parser(grammar).parse_many([tree.leaves() for tree in gold])
        return evaluate(gold, [parse.tree for parse in parses]).f1

    assert f1(Grammar.from_treebank(train, cycles=2)) > f1(Grammar.from_treebank(train, 0, 1)) + 5
