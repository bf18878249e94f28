import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model

from pcfgrs import InputError, LimitError, MaxEnt, _core

XY = [(["x"], "A")] * 3 + [(["x"], "B"), (["y"], "A"), (["y"], "B")]
EXACT = [{"algorithm": "gis"}, {"algorithm": "gis", "correction": True}, {"algorithm": "lbfgs"}]
ALL = [*EXACT, {"algorithm": "adagrad"}]


def noisy_events(count, predicates=6, outcomes=3, seed=0, real=False):
    """Events that no weights can separate: each context recurs with every outcome."""
    rng = random.Random(seed)
    events = []
    for _ in range(count):
        names = rng.sample(range(predicates), rng.randint(1, 3))
        context = {f"p{name}": rng.uniform(0.2, 2) if real else 1 for name in names}
        events += [(context, f"o{o}") for o in [*range(outcomes), *[names[0] % outcomes] * 2]]
    return events


def weights_of(model):
    return {(p, o): w for p, o, w in model.features(None).itertuples(index=False)}


def by_hand(weights, outcomes, context):
    scores = [sum(v * weights.get((p, o), 0) for p, v in context.items()) for o in outcomes]
    return np.exp(scores - np.logaddexp.reduce(scores))


def slopes(model, events, variance=math.inf):
    """Observed minus expected totals, less the prior's pull, from the weights alone."""
    weights = weights_of(model)
    slope = {feature: -weight / variance for feature, weight in weights.items()}
    for context, gold in events:
        for outcome, p in zip(
            model.outcomes, by_hand(weights, model.outcomes, context), strict=True
        ):
            for predicate, value in context.items():
                if (predicate, outcome) in slope:
                    slope[predicate, outcome] += value * ((outcome == gold) - p)
    return np.array(list(slope.values()))


event_lists = st.lists(
    st.tuples(
        st.dictionaries(st.sampled_from("abcde"), st.sampled_from([1, 1, 0.25, 3]), min_size=1),
        st.sampled_from("ABCD"),
    ),
    min_size=1,
    max_size=15,
)


@pytest.mark.parametrize("options", EXACT)
@pytest.mark.parametrize(("variance", "wanted"), [(None, 0.75), (1, 0.664547), (0.01, 0.504902)])
def test_worked_values(options, variance, wanted):
    model = MaxEnt.train(XY, variance=variance, **options)
    assert model.probabilities(["x"])["A"] == pytest.approx(wanted, abs=5e-7)
    assert model.probabilities(["y"])["A"] == pytest.approx(0.5)
    assert model.probabilities(["never seen"]) == {"A": 0.5, "B": 0.5}
    assert model.report.converged


@pytest.mark.parametrize("options", EXACT)
def test_what_is_not_constrained_is_uniform(options):
    events = [(["verb"], "VB")] * 4 + [(["verb"], "VBP")] * 3 + [(["verb"], "NN")]
    model = MaxEnt.train(events, cutoff=3, **options)
    assert list(weights_of(model)) == [("verb", "VB")]
    assert model.probabilities(["verb"]) == pytest.approx({"VB": 0.5, "VBP": 0.25, "NN": 0.25})
    assert list(model.probabilities([]).values()) == pytest.approx([1 / 3] * 3)


def test_the_cutoff_keeps_pairs_seen_more_often():
    model = MaxEnt.train([(["x"], "A")] * 11 + [(["x"], "B")] * 10, cutoff=10)
    assert list(weights_of(model)) == [("x", "A")]


@pytest.mark.parametrize("options", EXACT)
@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("outcomes", [2, 11])
def test_expectations_equal_observations(options, real, outcomes):
    events = noisy_events(20, outcomes=outcomes, real=real)
    model = MaxEnt.train(events, iterations=20_000, **options)
    assert model.report.converged
    assert np.abs(slopes(model, events)).max() < 1e-6


@given(event_lists, st.sampled_from([0.5, 2]))
def test_trainers_reach_one_optimum_under_a_prior(events, variance):
    models = [MaxEnt.train(events, iterations=20_000, variance=variance, **o) for o in EXACT]
    for model in models:
        assert model.report.converged
        assert np.abs(slopes(model, events, variance)).max() < 1e-6
        assert weights_of(model) == pytest.approx(weights_of(models[0]), abs=1e-5)


def test_trainers_reach_one_distribution_without_a_prior():
    events = noisy_events(30, outcomes=4)
    contexts = [context for context, _ in events]
    gis, corrected, lbfgs, adagrad = (
        MaxEnt.train(events, iterations=2000, **options).probabilities_many(contexts)
        for options in ALL
    )
    assert gis == pytest.approx(lbfgs, abs=1e-6)
    assert corrected == pytest.approx(lbfgs, abs=1e-6)
    assert adagrad == pytest.approx(lbfgs, abs=2e-3)


def test_adagrad_obeys_the_prior():
    events = noisy_events(30, outcomes=4)
    exact, rough = (MaxEnt.train(events, name, 1000, variance=0.1) for name in ("lbfgs", "adagrad"))
    assert weights_of(rough) == pytest.approx(weights_of(exact), abs=5e-3)


def test_adagrad_is_unbiased_where_it_passes_over_easy_events():
    events = [(["x"], "A")] * 199 + [(["x"], "B")]
    model = MaxEnt.train(events, "adagrad", 2000)
    assert model.probabilities(["x"])["B"] == pytest.approx(0.005, rel=0.1)


@pytest.mark.parametrize("options", EXACT)
@pytest.mark.parametrize("variance", [None, 0.5])
def test_scikit_learn_agrees(options, variance):
    events = noisy_events(40, real=True)
    matrix = [[context.get(f"p{n}", 0) for n in range(6)] for context, _ in events]
    peer = linear_model.LogisticRegression(
        C=variance or 1e12, fit_intercept=False, tol=1e-12, max_iter=10_000
    ).fit(matrix, [outcome for _, outcome in events])
    model = MaxEnt.train(events, iterations=20_000, variance=variance, **options)
    assert model.outcomes == tuple(peer.classes_)
    ours = model.probabilities_many(context for context, _ in events)
    assert ours == pytest.approx(peer.predict_proba(matrix), abs=1e-5)


@given(event_lists, st.booleans(), st.sampled_from([None, 0.01, 1, 100]), st.integers(0, 1))
def test_gis_never_goes_down(events, correction, variance, cutoff):
    events = events + events[:1]
    report = MaxEnt.train(events, "gis", 40, cutoff, variance, correction=correction).report
    assert np.isfinite(report.objective).all()
    assert (np.diff(report.objective) > -1e-11).all()
    assert variance or report.objective == report.loglik


@pytest.mark.parametrize("correction", [False, True])
def test_gis_takes_the_textbook_steps(correction):
    events = noisy_events(10, outcomes=3)
    active = np.array([[context.get(f"p{n}", 0) for n in range(6)] for context, _ in events])
    bound = active.sum(axis=1).max()
    # An event's features with each outcome, and last the correction feature.
    features = np.einsum("ep,oq->eopq", active, np.eye(3)).reshape(len(events), 3, -1)
    if correction:
        features = np.dstack([features, bound - features.sum(axis=2)])
    observed = features[np.arange(len(events)), [int(o[1]) for _, o in events]].sum(axis=0)
    weights = np.zeros(len(observed))
    for _ in range(4):
        p = np.exp(features @ weights)
        p /= p.sum(axis=1, keepdims=True)
        weights += np.log(observed / np.einsum("eo,eof->f", p, features)) / bound
    model = MaxEnt.train(events, iterations=3, correction=correction)
    assert model.probabilities_many(context for context, _ in events) == pytest.approx(p, abs=1e-12)


def test_the_correction_feature_changes_the_path():
    events = [(["a", "b"], "A"), (["a"], "B"), (["a"], "A"), (["b"], "C")]
    plain, corrected = (MaxEnt.train(events, iterations=1, correction=c) for c in (False, True))
    # Of C·N = 8, the other features total 5 as observed, and 10/3 under the uniform model.
    shift = math.log((8 - 5) / (8 - 10 / 3)) / 2
    shifted = {feature: weight - shift for feature, weight in weights_of(plain).items()}
    assert weights_of(corrected) == pytest.approx(shifted)


@pytest.mark.parametrize("variance", [None, 1])
def test_a_correction_feature_that_is_never_seen_is_left_out(variance):
    events = [(["a", "b"], "A"), (["a", "c"], "B"), (["b", "c"], "A")]
    plain, corrected = (MaxEnt.train(events, variance=variance, correction=c) for c in (0, 1))
    assert np.isfinite(corrected.report.loglik).all()
    assert weights_of(corrected) == weights_of(plain)


@given(event_lists, st.sampled_from(ALL))
def test_answers_follow_from_the_weights(events, options):
    model = MaxEnt.train(events, iterations=30, **options)
    weights = weights_of(model)
    table = np.array([by_hand(weights, model.outcomes, context) for context, _ in events])
    assert model.probabilities_many(c for c, _ in events) == pytest.approx(table, abs=1e-13)
    loglik = sum(
        math.log(p[model.outcomes.index(o)]) for p, (_, o) in zip(table, events, strict=True)
    )
    entropies = -(table * np.log2(np.maximum(table, 1e-300))).sum(axis=1)
    scores = model.evaluate(events)
    assert (scores.loglik, model.report.loglik[-1]) == pytest.approx((loglik, loglik), abs=1e-10)
    assert scores.entropy == pytest.approx(entropies.mean(), abs=1e-10)
    assert model.entropy(events[0][0]) == pytest.approx(entropies[0], abs=1e-10)


@pytest.mark.parametrize("options", ALL)
def test_no_bit_depends_on_threads_or_instruction_set(options, monkeypatch):
    events = noisy_events(2500, predicates=4000, outcomes=9)

    def trained(threads):
        return pickle.dumps(MaxEnt.train(events, iterations=3, threads=threads, **options))

    first = trained(1)
    assert trained(3) == first
    for name in _core.instruction_sets():
        monkeypatch.setenv("PCFGRS_SIMD", name)
        assert trained(2) == first


def test_the_seed_orders_adagrad():
    first, again, other = (weights_of(MaxEnt.train(XY, "adagrad", 2, seed=s)) for s in (1, 1, 2))
    assert first == again != other


def test_ways_to_write_predicates():
    model = MaxEnt.train([(["w=owl", "wet"], "A"), (["w=bat"], "B"), (["wet"], "B")], variance=1)
    wanted = model.probabilities(["w=owl", "wet"])
    for context in (
        "w=owl  wet",
        {"wet", "w=owl", "unseen"},
        iter(["wet", "w=owl", "wet"]),
        {"w": "owl", "wet": True, "w=bat": False},
        [("wet", 0.25), ("wet", np.float32(0.75)), "w=owl"],
    ):
        assert model.probabilities(context) == pytest.approx(wanted)


def test_repeats_in_training_count_once_unless_they_have_values():
    def trained(context):
        return weights_of(MaxEnt.train([(context, "A"), (["x"], "B")], variance=1))

    assert trained(["x", "y", "x"]) == trained(["x", "y"])
    assert trained([("x", 1), "y", ("x", 1)]) == trained({"x": 2, "y": 1})


@pytest.mark.parametrize("outcomes", [(7, -2), (True, False), ("7", "-2"), np.array([3, 4])])
def test_outcomes_keep_their_type(outcomes):
    model = MaxEnt.train(zip([["x"], ["y"]], outcomes, strict=True))
    predicted = pickle.loads(pickle.dumps(model)).predict_many([["x"], ["y"]])
    assert repr(predicted) == repr(np.array(outcomes).tolist())


@pytest.mark.parametrize("options", ALL)
def test_degenerate_data(options):
    assert MaxEnt.train([(["x"], "A")], **options).probabilities(["x"]) == {"A": 1.0}
    separable = MaxEnt.train([(["x"], "A"), (["y"], "B"), ([], "B")], iterations=3000, **options)
    assert separable.probabilities(["x"])["A"] > 0.98
    with pytest.raises(ValueError, match="empty"):
        MaxEnt.train([], **options)


@pytest.mark.parametrize("unit", [1e-20, 1e20])
@pytest.mark.parametrize("options", EXACT)
def test_the_unit_of_values_does_not_matter(unit, options):
    model = MaxEnt.train([({p[0]: unit}, outcome) for p, outcome in XY], **options)
    assert model.probabilities({"x": unit})["A"] == pytest.approx(0.75)


def test_negative_values_need_a_gradient_method():
    events = [({"x": -1}, "A")] * 3 + [({"x": -1}, "B")]
    assert MaxEnt.train(events, "L-BFGS").probabilities({"x": 1})["A"] == pytest.approx(0.25)
    with pytest.raises(InputError, match=r"GIS needs values of 0 or more.*lbfgs"):
        MaxEnt.train(events)


@pytest.mark.parametrize(
    ("events", "options", "message"),
    [
        (XY, {"algorithm": "iis"}, "algorithm must be one of"),
        (XY, {"iterations": -1}, "iterations must be at least 0"),
        (XY, {"cutoff": 1.5}, "cutoff must be a whole number"),
        (XY, {"cutoff": 3}, "lower the cutoff"),
        (XY, {"variance": 0}, "variance must be a number"),
        (XY, {"variance": math.nan}, "variance must be a number"),
        (XY, {"threads": 0}, "threads must be at least 1"),
        (XY, {"algorithm": "lbfgs", "correction": True}, "belongs to gis"),
        ("events.txt", {}, "read_events"),
        ([([], "A")], {}, "no event has any predicate"),
        ([["x", "y", "A"]], {}, "event 0 must be"),
        ([(3, "A")], {}, "predicates must be a list"),
        ([([3], "A")], {}, "a predicate must be a string"),
        ([({"x": None}, "A")], {}, "a predicate must be a string"),
        ([({"x": math.nan}, "A")], {}, "values must lie within"),
        ([("A", ["x"])], {}, "an outcome must be"),
        ([(["x"], "1"), (["x"], 1)], {}, "one type"),
    ],
)
def test_bad_input_is_named(events, options, message):
    with pytest.raises(InputError, match=message):
        MaxEnt.train(events, **options)


def test_too_many_outcomes():
    with pytest.raises(LimitError, match="65535"):
        MaxEnt.train((["x"], n) for n in range(70_000))


def test_the_table_of_features():
    model = MaxEnt.train([*XY, (["<b>"], "A")], iterations=5)
    weights = model.features(None).weight.abs()
    assert weights.is_monotonic_decreasing and len(weights) == 5
    assert model.features(2).equals(model.features(None)[:2])
    assert set(model.features(outcome="B").predicate) == {"x", "y"}
    assert "&lt;b&gt;" in model._repr_html_()


def test_empty_batches_and_unknown_outcomes():
    model = MaxEnt.train(XY)
    assert model.predict_many([]) == []
    assert model.probabilities_many([]).shape == (0, 2)
    scores = model.evaluate([(["x"], "A"), (["x"], "C")])
    assert (scores.accuracy, scores.loglik) == (50, -math.inf)
