"""The verb `fit`."""

from collections.abc import Callable
from typing import Any

from cutline.fitting.capacity import fit_queue
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.threshold import fit_threshold
from cutline.metrics.scored import ScoredData
from cutline.rules.capacity import Capacity
from cutline.rules.rule import Rule
from cutline.rules.threshold import Threshold

_FITTERS: dict[type[Rule], Callable[[Any, Goal, ScoredData], Fit]] = {
    Threshold: fit_threshold,
    Capacity: fit_queue,
}


def fit(form: Rule, goal: Goal, data: ScoredData) -> Fit:
    """Return the rule that serves a goal on labelled rows.

    It has the kind and the settings of `form`, such as its capacity. Whatever in `form` was learnt
    from other rows is learnt anew.
    """
    return _FITTERS[type(form)](form, goal, data)
