"""Reading the contexts that a classifier is asked about, one a line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pcfgrs._base.running import one_of
from pcfgrs.errors import InputError
from pcfgrs.formats.events import OUTCOME_PLACES, Context, read_context
from pcfgrs.maxent.classifier import MaxEnt


def read_contexts(
    model: MaxEnt,
    lines: Iterable[str],
    values: str | None = None,
    *,
    labelled: bool | None = None,
    outcome: str | None = None,
    file: str = "the input",
) -> Iterator[Context | None]:
    """The predicates on each line, for ``model`` to classify; None for a blank line.

    Args:
        model: The classifier.
        lines: Lines of predicates, or of events.
        values: As for `read_events`. A model that has real values needs it.
        labelled: Whether each line has an outcome too, which is left out. By default an outcome is
            ignored like any unknown predicate, and a line is refused if it could be either.
        outcome: Where that outcome stands: ``first`` (the default) or ``last``.
        file: The name of the lines' source, for errors.

    >>> model = MaxEnt.train([(["rain"], "stay"), (["sun"], "walk")])
    >>> list(read_contexts(model, ["stay rain cold", ""], labelled=True))
    [['rain', 'cold'], None]
    """
    if model.real_valued and values is None:
        raise InputError("this model has real values").with_remedy(
            "say how they are written with values=", "say how they are written with --values"
        )
    place = -1 if one_of("outcome", outcome or "first", OUTCOME_PLACES) == "last" else 0
    ambiguous = set(filter(model.has_predicate, map(str, model.outcomes)))
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            yield None
            continue
        if labelled is None and fields[place] in ambiguous:
            problem = f"{fields[place]!r} may be an outcome or a predicate"
            raise InputError(problem, file, number).with_remedy(
                "say labelled=True or False", "say --labelled or --unlabelled"
            )
        if labelled:
            del fields[place]
        yield read_context(fields, values, file, number)
