"""How the probabilities of an ambiguous word's tags change as a sentence is read."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING

from pcfgrs._base.files import StrPath
from pcfgrs._base.running import whole_number
from pcfgrs.errors import InputError, LimitError
from pcfgrs.incremental.parser import IncrementalParser
from pcfgrs.plot.columns import dress
from pcfgrs.plot.figure import COLOURS, finish, new_figure
from pcfgrs.text.speech import tokenizer_of
from pcfgrs.text.tokenizer import Text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_TOKENS = 60

_LEAST_SHOWN = 0.01


def readings(
    reader: IncrementalParser, sentence: Text, position: int | str, *, path: StrPath | None = None
) -> Figure:
    """The probability of each tag of one token, at that token and at each later one.

    ``position`` counts tokens from 0, or is the token itself if the sentence has it once. A tag is
    drawn if it ever reaches 1%, and at most six are. A sentence has at most 60 tokens.

    >>> from pcfgrs import Grammar, IncrementalParser
    >>> g = Grammar.from_string("S -> V [0.75] | N V [0.25]\\nN -> 'fish' [1]\\nV -> 'fish' [1]")
    >>> figure = readings(IncrementalParser(g), "fish fish", 0, path="fish.png")
    >>> [text.get_text() for text in figure.axes[0].get_legend().texts]
    ['N', 'V']
    """
    if not isinstance(reader, IncrementalParser):
        raise InputError(f"expected an IncrementalParser, not {type(reader).__name__}")
    tokens = tokenizer_of(reader.grammar._core).tokens_by_word(sentence)
    if len(tokens) > MAX_TOKENS:
        raise LimitError(f"a picture holds at most {MAX_TOKENS} tokens, not {len(tokens)}")
    first = _index(tokens, position)
    state, steps = reader.start().advance(tokens[:first]), []
    for token in tokens[first:]:
        state = state.advance([token])
        steps.append(state.tags(first))
    if not steps[0]:
        raise InputError(f"no sentence of the grammar begins {' '.join(tokens[: first + 1])!r}")
    peaks = {tag: max(step.get(tag, 0.0) for step in steps) for tag in steps[0]}
    likeliest = sorted(peaks, key=peaks.__getitem__, reverse=True)[: len(COLOURS)]
    shown = [tag for tag in likeliest if peaks[tag] >= _LEAST_SHOWN] or likeliest

    figure = new_figure(max(4.5, 1.5 + 0.5 * len(tokens)), 3.2)
    axes = figure.subplots()
    lines = []
    for tag, colour in zip(shown, COLOURS, strict=False):
        # The lines stop at an impossible word.
        shares = [step.get(tag, 0.0) if step else math.nan for step in steps]
        lines += axes.plot(range(first, len(tokens)), shares, "o-", color=colour, clip_on=False)
    for text in axes.legend(lines, shown, frameon=False, loc=(1.02, 0.4)).texts:
        text.set_parse_math(False)
    labels = [textwrap.shorten(token, 30, placeholder="…") for token in tokens]
    dress(axes, labels)
    axes.get_xticklabels()[first].set_fontweight("bold")
    axes.set(xlim=(-0.5, len(tokens) - 0.5), ylim=(0, 1))
    axes.set_ylabel(f"probability of each tag of “{labels[first]}”", parse_math=False)
    return finish(figure, path)


def _index(tokens: list[str], position: int | str) -> int:
    if not isinstance(position, str):
        if (index := whole_number("position", position)) >= len(tokens):
            raise InputError(f"there is no token at position {index}, from 0, in {tokens}")
        return index
    if (count := tokens.count(position)) != 1:
        raise InputError(f"{position!r} is in {tokens} {count} times; give its position, from 0")
    return tokens.index(position)
