"""Tags, the parts of surprisal and visible analyses, under grammars that hide symbols."""

import math
import pickle
from collections import Counter, defaultdict
from itertools import islice

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from oracles.oracle import WORDS, all_sentences
from oracles.prefix_oracle import Engine, derivations, entropy
from pcfgrs import Grammar, IncrementalParser, InputError, PcfgrsWarning, Treebank, plot
from pcfgrs.incremental.states import OPTIONAL

# Each symbol uses only later ones. Two refine A, two refine T, and `H|<h>` is hidden.
SYMBOLS = ("S", "A^<1>", "A^<2>", "H|<h>", "T^<1>", "T^<2>", "U")


@st.composite
def refined_rule_sets(draw, hidden=True):
    symbols = [symbol for symbol in SYMBOLS if hidden or "|" not in symbol]
    rules = {}
    for at, lhs in enumerate(symbols):
        items = st.sampled_from((*symbols[at + 1 :] * 2, *WORDS))
        shortest, longest = (1, 1) if lhs[0] in "TU" else ("|" in lhs, 3 if at == 0 else 2)
        sides = st.lists(items, min_size=shortest, max_size=longest).map(tuple)
        weights = draw(st.dictionaries(sides, st.integers(1, 9), min_size=2, max_size=3))
        rules.update({(lhs, rhs): w / sum(weights.values()) for rhs, w in weights.items()})
    assume(not list(islice(derivations(rules), 600, 601)))
    return rules


def engine_of(rules):
    def spelt(item):
        return f"'{item}'" if item in WORDS else item

    lines = (f"{lhs} -> {' '.join(map(spelt, rhs))} [{p!r}]" for (lhs, rhs), p in rules.items())
    grammar = Grammar.from_string("%start S\n" + "\n".join(lines))
    grammar._core = grammar._core.decode_roles()
    return Engine(grammar)


def visible(applied):
    """The tree of a derivation, whole or stopped, as nested (label, children)."""
    rules = iter(applied)

    def build(item):
        if item in WORDS:
            return [item]
        rule = next(rules, None)
        children = tuple(node for child in (rule[1] if rule else ()) for node in build(child))
        if "|" in item:
            return children if rule else [("…", ())]
        return [(item.split("^")[0], children)]

    return build("S")[0]


def nested(tree):
    return tree if isinstance(tree, str) else (tree.label, tuple(map(nested, tree.children)))


def tags_of(node):
    label, children = node
    alone = len(children) == 1
    own = [[label if alone else c] if isinstance(c, str) else tags_of(c) for c in children]
    return [tag for tags in own for tag in tags]


def shares(pairs):
    sums = Counter()
    for key, p in pairs:
        sums[key] += p
    return {key: p / sum(sums.values()) for key, p in sums.items()}


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-9)


def listed(rules):
    """(words, their tags, rules, probability) of each derivation."""
    return [(list(w), tags_of(visible(a)), a, p) for a, _, w, p in derivations(rules)]


@given(refined_rule_sets())
def test_the_parts_of_surprisal_and_the_tags(rules):
    trees, engine = listed(rules), engine_of(rules)
    batch = [
        words for words in all_sentences(3)[1:] if any(t[0][: len(words)] == words for t in trees)
    ]
    found = engine.measure(batch, add=["syntactic_surprisal"])
    assert np.array_equal(found.syntactic_surprisal + found.lexical_surprisal, found.surprisal)
    for words, stop in zip(batch, found.offsets[1:], strict=True):
        last = len(words) - 1
        before = [t for t in trees if t[0][:last] == words[:last]]
        after = [t for t in trees if t[0][: last + 1] == words]
        p = shares((tags[last] if tags[last:] else "</s>", p) for _, tags, _, p in before)
        q = shares((tags[last], p) for _, tags, _, p in after)
        expected = sum(q[tag] * math.log2(q[tag] / p[tag]) for tag in q)
        state = engine.start().advance(words[:last]).advance(words[last:])
        assert found.syntactic_surprisal[stop - 1] == close(expected)
        assert state.syntactic_surprisal == close(expected)
        assert state.lexical_surprisal == close(state.surprisal - expected)
        for at in range(len(words)):
            assert state.tags(at) == close(shares((t[1][at], t[3]) for t in after))
            whole = shares((t[1][at], t[3]) for t in after if t[0] == words)
            assert state.end().tags(at) == close(whole)


@given(refined_rule_sets(hidden=False), st.lists(st.sampled_from(WORDS), max_size=3))
def test_structure_entropy_forgets_the_unread_tags_words(rules, words):
    def structure(count):
        """The entropy among derivations, once each unread tag's rule has lost its word."""
        merged = Counter()
        for read, _, applied, p in listed(rules):
            if read[:count] == words[:count]:
                done = len(next(a for a, *_ in stops[count] if applied[: len(a)] == a))
                rest = [(lhs, "word" if rhs in (("a",), ("b",)) else rhs) for lhs, rhs in applied]
                merged[(*applied[:done], *rest[done:])] += p
        return entropy(merged.values())

    stops = [list(derivations(rules, words[:count])) for count in range(len(words) + 1)]
    assume(stops[-1])
    engine = engine_of(rules)
    expected = [structure(count) for count in range(len(words) + 1)]
    falls = np.maximum(0, -np.diff(expected))
    found = engine.measure([words], entropy=False, add=OPTIONAL)
    assert [engine.start_structure_entropy, *found.structure_entropy] == close(expected)
    assert found.structure_reduction == close(falls)
    state = engine.start()
    assert state.structure_entropy == close(expected[0])
    for at, word in enumerate(words):
        state = state.advance([word])
        assert (state.structure_entropy, state.structure_reduction) == close(
            (expected[at + 1], falls[at])
        )
        assert found.next_word_entropy[at] == close(state.next_word_entropy)
    assert state.end().structure_entropy == pytest.approx(state.end().entropy, nan_ok=True)


@given(refined_rule_sets(), st.lists(st.sampled_from(WORDS), max_size=3), st.booleans())
def test_analyses_are_distinct_visible_trees_with_their_sums(rules, words, ended):
    stopped = derivations(rules, None if ended else words)
    expected = shares((visible(a), p) for a, _, read, p in stopped if list(read) == words)
    state = engine_of(rules).start().advance(words)
    state = state.end() if ended else state
    found = state.analyses(1000)
    assert len(found) == len(expected)
    assert {nested(one.tree): one.share for one in found} == close(expected)
    assert [one.share for one in state.analyses(2)] == close(sorted(expected.values())[::-1][:2])


@given(refined_rule_sets(), st.lists(st.sampled_from(WORDS), min_size=1, max_size=3))
def test_the_ratio_is_between_sums(rules, words):
    def lowest_cover(node, count):
        inner = next(child for child in node[1] if child in WORDS or tags_of(child))
        return node if inner in WORDS or len(tags_of(inner)) < count else lowest_cover(inner, count)

    stopped = list(derivations(rules, words))
    # A word still to come would pass for one that is read.
    assume(stopped and not any(set(rest) & set(WORDS) for _, rest, _, _ in stopped))
    sums = shares((lowest_cover(visible(a), len(words)), p) for a, _, _, p in stopped)
    best = sorted(sums.values(), reverse=True)
    ratio = engine_of(rules).measure([words], ratio=True).ratio[-1]
    assert ratio == close(best[0] / best[1] if best[1:] else math.inf)


@pytest.fixture(scope="module")
def latent():
    source = Grammar.from_string("""
        S -> NP VP [1]
        NP -> D N [0.6] | NP PP [0.2] | N [0.2]
        VP -> V NP [0.5] | V [0.2] | V NP PP [0.3]
        PP -> P NP [1]
        D -> 'the' [0.7] | 'a' [0.3]
        N -> 'owl' [0.4] | 'fish' [0.3] | 'saw' [0.1] | 'barn' [0.2]
        V -> 'saw' [0.6] | 'fish' [0.1] | 'ate' [0.3]
        P -> 'in' [0.5] | 'with' [0.5]
    """)
    return Grammar.from_treebank(Treebank(source.sample(200, seed=1)), cycles=2, threads=1)


def test_a_factored_lexicon_equals_its_rules_written_out(latent):
    flat = Grammar.from_string(str(latent))
    batch = [["the", "owl", "saw", "fish", "in", "a", "barn"], ["fish", "fish", "saw"]]
    factored, written = (
        Engine(g).measure(batch, end=True, add=["structure_entropy"]) for g in (latent, flat)
    )
    for column in ("surprisal", "entropy", "structure_entropy"):
        assert getattr(factored, column) == pytest.approx(getattr(written, column), abs=1e-8)
    following, spelt = (
        dict(Engine(g).start().advance("the owl").next_words()) for g in (latent, flat)
    )
    assert math.fsum(following.values()) == close(1)
    assert all(following[word] == close(spelt[word]) for word in ("saw", "in", "</s>"))


def test_latent_analyses_weigh_what_their_trees_do(latent):
    state = Engine(latent).start().advance("the owl saw fish in a barn")
    for found in (state.analyses(12), state.end().analyses(12)):
        assert len({one.tree for one in found}) == 12 and sum(one.share for one in found) < 1 + 1e-9
    assert [one.logprob for one in found] == close([latent.logprob(one.tree) for one in found])
    by_tag = defaultdict(float)
    for one in found:
        by_tag[tags_of(nested(one.tree))[2]] += one.share
    assert state.end().tags(2)["V"] == pytest.approx(by_tag["V"], abs=1e-4)


def test_steps_of_several_tokens_and_impossible_ones(latent):
    start = Engine(latent).start()
    one, two = start.advance("the"), start.advance("the owl")
    assert two.lexical_surprisal == close(
        one.lexical_surprisal + one.advance("owl").lexical_surprisal
    )
    assert two.structure_reduction == close(max(0, start.structure_entropy - two.structure_entropy))
    assert pickle.loads(pickle.dumps(two)).structure_reduction == two.structure_reduction
    stuck = Engine(Grammar.from_string("S -> 'a'")).start().advance("a a")
    assert (stuck.syntactic_surprisal, stuck.lexical_surprisal) == (math.inf, 0)
    assert stuck.tags(0) == {} and math.isnan(stuck.structure_entropy)
    for position in (2, -1, "owl"):
        with pytest.raises(InputError, match="position"):
            two.tags(position)


def test_the_picture_follows_the_tags(latent):
    reader = IncrementalParser(latent)
    words = ["the", "fish", "saw", "a", "fish"]
    axes = plot.readings(reader, words, "saw").axes[0]
    line, tag = axes.lines[0], axes.get_legend().texts[0].get_text()
    assert list(line.get_xdata()) == [2, 3, 4]
    expected = [reader.start().advance(words[:count]).tags(2)[tag] for count in (3, 4, 5)]
    assert list(line.get_ydata()) == close(expected)
    for position in ("fish", "owl", 5):
        with pytest.raises(InputError, match="position"):
            plot.readings(reader, words, position)


def diffuse(tmp_path, rivals):
    """After `a`, the likeliest tree has 10% in derivations that each of its rivals outweighs."""
    hidden = 2 * rivals // 9 + 1
    rules = [f"S -> B{n} [{0.9 / rivals}]\nB{n} -> 'a'" for n in range(rivals)]
    rules += [f"S -> A^<{n}> [{0.1 / hidden}]\nA^<{n}> -> 'a'" for n in range(hidden)]
    (tmp_path / "g.pcfg").write_text("\n".join(rules))
    return IncrementalParser(Grammar.load(tmp_path / "g.pcfg", decode=True))


def test_the_search_goes_on_until_the_unlisted_share_proves_the_list(tmp_path):
    found = diffuse(tmp_path, 100).start().advance("a").analyses(1)
    assert (str(found[0].tree), found[0].share) == ("(S (A a))", pytest.approx(0.1))
    assert found.is_proved


def test_the_result_says_if_a_limit_came_first(tmp_path):
    reader = diffuse(tmp_path, 6000)
    with pytest.warns(PcfgrsWarning, match="may be missing.*24.97%"):
        assert not reader.start().advance("a").analyses(1).is_proved
    assert reader.metrics(["a"], ratio=True, end=True).attrs == {"unproved_ratios": 2}
    assert diffuse(tmp_path, 100).metrics(["a"], ratio=True, end=True).attrs == {}
