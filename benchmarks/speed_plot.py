"""The plot of docs/performance.md: words a second, for pcfgrs and another tool on each job."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

OURS, THEIRS, LINES = "#0b62a4", "#b45309", "#d4d4d4"
# Text stays text, and the same figures give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "pcfgrs", "font.size": 9}
# The axis reaches this many times past the outermost dots, to leave room for their labels.
MARGIN = 80


def draw(
    jobs: Sequence[tuple[str, float, str, float | None]], show: Callable[[float], str], path: Path
) -> None:
    """Each job is a name, our speed, another tool, and that tool's speed unless it is absent."""
    with rc_context(STYLE):
        # The background is white and opaque, so the plot reads on dark pages too.
        figure = Figure((8.5, 0.8 + 0.42 * len(jobs)), layout="constrained", facecolor="white")
        axes, speeds = figure.subplots(), []
        for row, (_, ours, tool, theirs) in enumerate(jobs):
            dots = [(ours, "pcfgrs", OURS, "o"), *([(theirs, tool, THEIRS, "D")] if theirs else [])]
            fastest = max(ours, theirs or 0)
            axes.plot([ours, theirs or ours], [row, row], color=LINES, linewidth=3)
            for speed, name, colour, marker in dots:
                side, offset = ("left", 8) if speed == fastest else ("right", -8)
                axes.plot(speed, row, marker, color=colour)
                label = {"textcoords": "offset points", "ha": side, "va": "center", "color": colour}
                axes.annotate(f"{name}: {show(speed)}", (speed, row), (offset, 0), **label)
                speeds.append(speed)
        axes.set(xscale="log", xlim=(min(speeds) / MARGIN, max(speeds) * MARGIN))
        axes.set(xlabel="Words a second on one thread (log scale)", ylim=(len(jobs) - 0.5, -0.5))
        axes.set_yticks(range(len(jobs)), [job for job, *_ in jobs])
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.tick_params(which="both", length=0)
        axes.grid(axis="x", color=LINES, linewidth=0.5)
        axes.spines[:].set_visible(False)
        figure.savefig(path, metadata={"Date": None})
