"""Scoring parses against gold trees."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator
from itertools import groupby, product, zip_longest
from typing import Any, Literal, get_args

import pcfgrs._core as _core
from pcfgrs._base.files import StrPath
from pcfgrs._base.running import thread_count
from pcfgrs.errors import InputError, PcfgrsWarning, TreeError
from pcfgrs.evaluation.attachment import score_attachments
from pcfgrs.evaluation.scores import STATUSES, Scores, SentenceScore
from pcfgrs.formats.evalb import default_parameters, read_parameters
from pcfgrs.treebank.treebank import Treebank, as_tree

# A sentence's tree, or None where it has none.
MaybeTree = _core.Tree | None

# How to read text that stands among the trees: each line as a failed parse, each paragraph as one
# failed parse, or all of it as titles that stand for no sentence.
_Text = Literal["line", "paragraph", "title"]

# The label of a root that joins the pieces of a partial parse. No file can hold this label, and it
# is not scored as a bracket.
_FOREST = " "


def evaluate(
    gold: Iterable[Any] | Any,
    predicted: Iterable[Any] | Any,
    max_length: int | None = None,
    *,
    labelled: bool = True,
    keep_functions: bool = False,
    gaps_only: bool = False,
    prm: StrPath | None = None,
    threads: int | None = None,
) -> Scores:
    """Score predicted trees by their labelled brackets, as EVALB does with Collins's settings.

    Unlike there, a failed parse counts against recall, the root wrapper is no bracket, and the
    gold tags decide what is punctuation. Where branches cross, a bracket is a set of positions.
    If the gold trees are dependency trees, the result is `AttachmentScores`: UPOS, UAS and LAS.

    Args:
        gold: A Treebank, trees, one tree or a path. Traces and function tags may be left in.
        predicted: The same, or parse results. None, or text that is no tree, is a failed parse.
        max_length: Score only the sentences with at most so many words, punctuation included.
        labelled: False compares spans alone.
        keep_functions: Brackets must agree in their function tags too.
        gaps_only: Score only the brackets that have gaps.
        prm: An EVALB parameter file, to get EVALB's own numbers.
        threads: The number of threads; by default every core.

    >>> gold = ["(S (NP (D the) (N owl)) (VP (V hoots)))"] * 2
    >>> scores = evaluate(gold, [gold[0], None])
    >>> scores.precision, scores.recall, scores.failed
    (100.0, 50.0, 1)
    """
    if gold is None:
        raise InputError("the gold side needs trees, not None")
    golds, parses = _collect(gold, False), _collect(predicted, True)
    if _are_dependency_trees(golds):
        if not labelled or keep_functions or gaps_only or prm is not None:
            raise InputError(
                "these are dependency trees, and the options for brackets do not apply to them"
            )
        gold_trees, parsed_trees = _sides(golds, parses)
        _check_relations(gold_trees, parsed_trees)
        attachments = score_attachments(gold_trees, parsed_trees)
        return attachments if max_length is None else attachments.up_to(max_length)
    parameters = default_parameters() if prm is None else read_parameters(prm)
    parameters.labelled &= bool(labelled)
    parameters.functions = bool(keep_functions)
    parameters.gaps_only |= bool(gaps_only)
    parameters.deleted.append(_FOREST)
    pairs = _align(golds, parses)
    rows, labels = _core.score_brackets(pairs, parameters, thread_count(threads))
    kept = [row for row in enumerate(rows, 1) if parameters.as_evalb or pairs[row[0] - 1][0]]
    sentences = tuple(
        SentenceScore._make((number, STATUSES[status], *counts, problem))
        for number, (status, counts, problem, _) in kept
    )
    label_counts = tuple(row[-1] for _, row in kept)
    scores = Scores(sentences, parameters.cutoff, parameters.as_evalb, tuple(labels), label_counts)
    if max_length is not None:
        scores = scores.up_to(max_length)
    if not parameters.as_evalb:
        _check_words(scores)
    return scores


def _collect(trees: Any, are_parses: bool) -> Treebank | list[MaybeTree]:
    if isinstance(trees, str) and (trees.lstrip().startswith("(") or "\n" in trees):
        return Treebank.from_string(trees, allow_text=are_parses)
    if isinstance(trees, str | os.PathLike):
        return Treebank.read(trees, allow_text=are_parses, allow_empty=are_parses)
    if isinstance(trees, Treebank):
        return trees
    is_single = hasattr(trees, "label") or not isinstance(trees, Iterable)
    return [_maybe_tree(tree, are_parses) for tree in ([trees] if is_single else trees)]


def _are_dependency_trees(trees: Treebank | list[MaybeTree]) -> bool:
    if isinstance(trees, Treebank):
        return trees.has_dependency_trees
    return bool(trees) and all(tree and tree.is_dependency_tree() for tree in trees)


def _sides(
    gold: Treebank | list[MaybeTree], predicted: Treebank | list[MaybeTree]
) -> tuple[list[_core.Tree], list[MaybeTree]]:
    """The two sides as lists. They must pair off only if some parse has failed."""
    golds, parses = _sentences(gold, False, "title")[0], _sentences(predicted, False, "line")[0]
    if None in parses or (isinstance(predicted, Treebank) and predicted._notes.gap_places):
        pairs = [pair for pair in _align(gold, predicted) if pair[0]]
        golds, parses = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return list(filter(None, golds)), parses


def _check_relations(gold: list[_core.Tree], predicted: list[MaybeTree]) -> None:
    """Refuse parses that plainly come from a grammar of phrase structure."""
    tops = {tree.label for tree in predicted if tree}
    if tops and gold[0].label not in tops:
        problem = "the gold trees are dependency trees, and the parses are not"
        raise InputError(problem).with_remedy(
            "parse with a grammar from a dependency treebank",
            "give parse -g a grammar from a dependency treebank",
        )


def _maybe_tree(tree: Any, is_parse: bool) -> MaybeTree:
    if isinstance(tree, str):
        try:
            return as_tree(tree)._core
        except TreeError:
            # A blank line, (()) and a parser's message are failures. A malformed tree is refused.
            if not Treebank.from_string(tree, allow_text=is_parse):
                return None
            raise
    return None if getattr(tree, "tree", tree) is None else as_tree(tree)._core


def _sentences(
    trees: Treebank | list[MaybeTree], by_line: bool, text: _Text
) -> tuple[list[MaybeTree], int]:
    """The tree of each sentence, or None if it failed; and the least number of sentences meant.

    With ``by_line``, a blank line is a failed parse, and the trees on one line are the pieces of
    one sentence. Blank lines at the end may be failures or mere padding, so they are in the list
    but not in the number.
    """
    if isinstance(trees, list):
        return trees, len(trees)
    sentences: list[MaybeTree] = []
    done = needed = 0
    notes, text_place = trees._notes, None
    gaps = zip_longest(notes.gap_places, notes.gap_failed, notes.gap_is_text)
    for place, failed, is_text in [*gaps, (len(trees), None, False)]:
        goes_on, text_place = text_place == place, place if is_text else None
        if is_text and (text == "title" or (text == "paragraph" and goes_on)):
            continue
        run = map(trees._core.tree, range(done, place))
        sentences.extend(_joined_by_line(run) if by_line else run)
        if failed or place > done:
            needed = len(sentences) + bool(failed)
        if failed or (by_line and failed is not None):
            sentences.append(None)
        done = place
    return sentences, needed


def _joined_by_line(trees: Iterable[_core.Tree]) -> Iterator[_core.Tree]:
    for origin, group in groupby(trees, lambda tree: tree.origin):
        parts = list(group)
        yield from [_core.Tree(_FOREST, parts)] if origin and len(parts) > 1 else parts


def _align(
    gold: Treebank | list[MaybeTree], predicted: Treebank | list[MaybeTree]
) -> list[tuple[MaybeTree, MaybeTree]]:
    """Pair each gold tree with its parse.

    Parsers mark their failures in different ways. The ways of reading the two sides are tried from
    the simplest on, until one gives both the same number of sentences.
    """
    if isinstance(predicted, Treebank) and not predicted and sum(predicted._notes.gap_is_text) > 1:
        raise InputError("the predicted side holds text, and not one tree")
    layouts = [(False, False), (False, True), (True, True)]
    for (gold_by_line, predicted_by_line), text in product(layouts, get_args(_Text)):
        golds, gold_count = _sentences(gold, gold_by_line, "title")
        parses, parse_count = _sentences(predicted, predicted_by_line, text)
        if max(gold_count, parse_count) <= min(len(golds), len(parses)):
            return list(zip(golds, parses, strict=False))
    wanted, given = _sentences(gold, False, "title")[1], _sentences(predicted, False, "line")[1]
    raise InputError(
        f"the numbers of sentences differ: {wanted:,} gold and {given:,} predicted; "
        "a failed parse must keep its place, as None, (()), a blank line or a line of text"
    )


def _check_words(scores: Scores) -> None:
    first = next((sentence for sentence in scores.sentences if sentence.problem), None)
    if first is None:
        return
    share = f"{scores.errors:,} of {len(scores.sentences):,}"
    example = f"in sentence {first.number} {first.problem}"
    if 2 * scores.errors > len(scores.sentences):
        raise InputError(f"these are not the same sentences ({share} differ); {example}")
    message = f"sentences left out because their words differ: {share}; {example}"
    warnings.warn(message, PcfgrsWarning, stacklevel=3)
