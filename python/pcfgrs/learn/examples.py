"""The sentences that learners take: plain, tagged, or with some of their brackets."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pcfgrs._core as _core
from pcfgrs.errors import InputError
from pcfgrs.grammar.grammar import Grammar
from pcfgrs.text.prepared import Prepared, Sentence, as_given, as_read, prepare
from pcfgrs.text.tokenizer import Tokenizer, batch
from pcfgrs.tree.tree import Tree
from pcfgrs.treebank.treebank import Treebank

Span = tuple[int, int]

Example = Sentence | Tree | tuple[Sentence, Iterable[Span]]
"""A sentence; a tree, whose nodes are its brackets; or a sentence with (start, end) brackets."""

Examples = str | Iterable[Example]

_SHOWN = 40
_BRACKET_OR_WORD = re.compile(r"[()]|[^\s()]+", re.ASCII)


def read_bracketed(line: str) -> tuple[list[str], list[Span]]:
    """The tokens and the brackets of a partly bracketed sentence, as the learners take them.

    >>> read_bracketed("(the owl) hoots")
    (['the', 'owl', 'hoots'], [(0, 2)])
    """
    tokens: list[str] = []
    spans, starts = [], []
    for item in _BRACKET_OR_WORD.findall(line):
        if item == "(":
            starts.append(len(tokens))
        elif item != ")":
            tokens.append(item)
        elif not starts or starts[-1] == len(tokens):
            fault = "a pair of brackets is empty" if starts else "a bracket closes nothing"
            raise InputError(f"{fault}; as words, write -LRB- and -RRB-")
        else:
            spans.append((starts.pop(), len(tokens)))
    if starts:
        raise InputError("a bracket is never closed; as a word, write -LRB-")
    return tokens, spans


def core_of(grammar: Grammar) -> _core.Grammar:
    """The grammar that a learner starts from."""
    if not isinstance(grammar, Grammar):
        raise InputError(f"expected a Grammar, not {type(grammar).__name__}")
    return grammar._core


def prepared(tokenizer: Tokenizer, examples: Examples) -> Iterator[Prepared]:
    """The examples as the core takes them, read as they are needed."""
    example: Any
    if isinstance(examples, Tree):
        examples = [examples]
    for example in batch(examples):  # type: ignore[arg-type]
        if hasattr(example, "label"):
            tree = example if isinstance(example, Tree) else Tree.from_nltk(example)
            yield as_read(tokenizer, _from_tree(tree))
        elif _has_spans(example):
            tokens, tags, _ = as_given(tokenizer, example[0])
            yield as_read(tokenizer, (tokens, tags, [_span(span, tokens) for span in example[1]]))
        else:
            yield prepare(tokenizer, example)


def why_skipped(grammar: _core.Grammar, sentence: Prepared) -> str:
    """The beginning of a sentence, and why it has no probability."""
    text = " ".join(sentence[0])
    text = text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."
    reason = _core.Parser(grammar).logprobs([sentence], 1, None)[0]
    return f"{text!r}{' with its brackets' if sentence[2] else ''} ({reason})"


def _has_spans(example: Any) -> bool:
    """Whether an example is a pair of a sentence and its brackets.

    A sentence of two tokens, or of two (token, tag) pairs, also has two items. Its second item is a
    string or begins with one, which a list of brackets does not.
    """
    if not isinstance(example, tuple | list) or len(example) != 2:
        return False
    second = example[1]
    if isinstance(second, tuple | list):
        return not (second and isinstance(second[0], str))
    return isinstance(second, Iterable) and not isinstance(second, str)


def _span(span: Any, tokens: list[str]) -> Span:
    try:
        start, end = map(operator.index, span)
    except (TypeError, ValueError):
        raise InputError(f"a bracket is (start, end), not {span!r:.60}") from None
    if not 0 <= start < end <= len(tokens):
        raise InputError(f"the bracket ({start}, {end}) is not a span of the tokens {tokens}")
    return start, end


def _from_tree(tree: Tree) -> Prepared:
    if tree.is_crossing:
        tree = Treebank([tree]).split_gaps()[0]
    tokens: list[str] = []
    spans = set()
    # A number on the stack is the position at which a node began. When it is popped, the node ends.
    pending: list[Tree | str | int] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, Tree):
            pending += [len(tokens), *reversed(item.children)]
        elif isinstance(item, str):
            tokens.append(item)
        else:
            spans.add((item, len(tokens)))
    # A bracket around one word or the whole sentence constrains nothing, since no span can cross
    # it.
    return tokens, (), sorted(span for span in spans if 1 < span[1] - span[0] < len(tokens))
