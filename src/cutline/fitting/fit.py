"""The verb `fit`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.fitting.bands import fit_bands
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.least_cost import fit_least_cost
from cutline.fitting.minimax import fit_minimax
from cutline.fitting.rankings import fit_agreed
from cutline.fitting.segments import fit_segments
from cutline.fitting.threshold import fit_queue
from cutline.metrics.scored import ScoredData
from cutline.rules.bands import Bands
from cutline.rules.kinds import AnyRule
from cutline.rules.least_cost import LeastCost
from cutline.rules.queue import QueueRule
from cutline.rules.rule import OVERRIDE, Rule, unforced
from cutline.rules.threshold import BySegment, Threshold

_FITTERS: dict[type[Rule], Callable[[Any, Goal, ScoredData], Fit]] = {
    Threshold: fit_minimax,
    QueueRule: fit_queue,
    BySegment: fit_segments,
    Bands: fit_bands,
    LeastCost: fit_least_cost,
}


def fit(form: AnyRule, goal: Goal, data: ScoredData, *, agreed: bool = False) -> Fit:
    """Return the rule that serves a goal on labelled rows.

    It has the kind and the settings of `form`, such as its capacity. Whatever in `form` was learnt
    from other rows is learnt anew, except for its thresholds, or its lack of one, if `agreed`.
    """
    fitter = fit_agreed if agreed else _FITTERS[type(form)]
    if not data.has_overrides:
        return fitter(form, goal, data)
    columns = {role: name for role, name in data.origin.columns.items() if role != OVERRIDE}
    free = data.source.map(unforced)
    if not free.total(len):
        raise InputError(
            f"{option(OVERRIDE)} forces every row's action, so none is left to fit on."
        )
    searched = replace(data.over(free), origin=replace(data.origin, columns=columns))
    return fitter(form, goal, searched).among(data)
