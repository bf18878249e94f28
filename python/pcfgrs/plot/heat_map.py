"""A chart's posteriors as a heat map."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pcfgrs._base.files import StrPath
from pcfgrs.errors import InputError, LimitError
from pcfgrs.parser.results import Marginals
from pcfgrs.plot.figure import finish, new_figure
from pcfgrs.tree.drawing.layout import visible

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_TOKENS = 100
_LEAST_LABELLED = 0.05
_MOST_LABELS = 3
# Added before rounding, so that posteriors that differ only by rounding error are printed alike.
_NUDGE = 1e-9


def chart(marginals: Marginals, path: StrPath | None = None, *, label: str | None = None) -> Figure:
    """Shade each span by the posterior of its likeliest label, or of ``label``.

    Each span lists its likeliest labels, since a unary chain gives it several.

    >>> from pcfgrs import Grammar, Parser
    >>> parser = Parser(Grammar.from_string("S -> S S [0.4] | 'a' [0.6]"))
    >>> figure = chart(parser.marginals("a a a"), "chart.png")
    """
    import numpy as np

    if not isinstance(marginals, Marginals):
        raise InputError(f"expected parser.marginals(sentence), not {type(marginals).__name__}")
    if label is not None and label not in marginals.labels:
        raise InputError(f"the grammar has no label {label!r}")
    size = len(marginals.tokens)
    if not 0 < size <= _MAX_TOKENS:
        raise LimitError(f"a heat map shows 1 to {_MAX_TOKENS} tokens, not {size}")
    counts = marginals.phrases[:-1, 1:].copy()
    counts[range(size), range(size)] += marginals.tags
    if label is not None:
        counts *= np.array(marginals.labels) == label
    heat = counts.max(axis=2).clip(max=1)
    heat[np.tril_indices(size, -1)] = np.nan

    figure = new_figure(0.7 * size + 2.8, 0.7 * size + 1.6)
    axes = figure.subplots()
    image = axes.imshow(heat, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, label="posterior", shrink=0.7)
    for start, last in zip(*np.nonzero(heat >= _LEAST_LABELLED), strict=True):
        colour = "white" if heat[start, last] > 0.6 else "black"
        cell = counts[start, last]
        shown = [at for at in np.argsort(-cell)[:_MOST_LABELS] if cell[at] >= _LEAST_LABELLED]
        text = "\n".join(f"{marginals.labels[at]} {cell[at] + _NUDGE:.2f}" for at in shown)
        axes.text(last, start, text, ha="center", va="center", size=7, c=colour, parse_math=False)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    tokens = list(map(visible, marginals.tokens))
    axes.set_xticks(range(size), tokens, rotation=45, ha="left", parse_math=False)
    axes.set_yticks(range(size), tokens, parse_math=False)
    axes.set(xlabel="last word of the span", ylabel="first word")
    return finish(figure, path)
