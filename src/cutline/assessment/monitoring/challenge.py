"""A fresh fit on a review's rows, and how much better than the rule in use it is."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.assessment.alternatives.live import live_fit
from cutline.assessment.gain import gain
from cutline.assessment.monitoring.limits import CLEAR
from cutline.assessment.monitoring.taken import ActionsTaken
from cutline.assessment.out_of_sample import OutOfSample, expect
from cutline.assessment.performance import Performance
from cutline.core.messages.errors import InfeasibleError
from cutline.core.numeric.arrays import Bools, Integers
from cutline.core.rows.sample import Sample
from cutline.fitting.fit import fit
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.metrics.estimate import Estimate
from cutline.rules.capacity import Capacity
from cutline.rules.kinds import AnyRule

#: A saving is material from this share of what the policy's errors cost. A lower one finds real
#: changes sooner, and revises more policies for nothing. `benchmarks/reviews.py` measures both.
MATERIAL_SAVING = 0.05


@dataclass(frozen=True)
class Terms:
    """What a rule would be fitted to today."""

    form: AnyRule
    goal: Goal
    #: Whether the costs, and whether the capacity, are no longer the policy's.
    repriced: bool
    resized: bool
    #: For a live policy, the places that it must fill on average. `form` then holds them.
    live: Capacity | None = None


@dataclass(frozen=True)
class Challenge:
    """A fresh fit, and how much better than the old rule it is in the objective."""

    #: The rule in use, on the rows of the fit.
    now: Performance
    fresh: OutOfSample
    #: The rule that would run: the fresh one or, for a live policy, its live rule.
    running: OutOfSample
    saving: Estimate
    #: The least saving that is worth a change of policy.
    material: float

    @classmethod
    def of(cls, now: Performance, fitted: Fit, terms: Terms, seed: int) -> "Challenge":
        """Set a fit against the rule in use, on the same rows."""
        fresh, measure = expect(fitted, seed), terms.goal.measure(now.data)
        running = live_fit(fresh) if terms.live else fresh
        if running is None:
            raise InfeasibleError("No prices keep both the capacity and the limits.", {})
        scale = now.error_cost if measure == "cost" else np.nan_to_num(getattr(now.counts, measure))
        return cls(
            now, fresh, running, gain(now, running, measure, CLEAR), MATERIAL_SAVING * float(scale)
        )

    @property
    def wins(self) -> bool:
        """Whether the saving is clear and material."""
        return self.saving.low > 0 and self.saving.value >= self.material

    @property
    def may_win(self) -> bool:
        """Whether the saving would be well worth having, if it were clear."""
        return self.saving.value >= 2 * self.material > 0


def challenges(
    now: Performance, terms: Terms, taken: ActionsTaken, thin: Collection[int], seed: int
) -> tuple[Challenge, Challenge]:
    """Return the challenge that may be adopted, and the one that trusts every estimated label.

    The two differ where the second would take an action with a `thin` sample from some of its rows.
    No boundary may move into scores that have no outcomes, so the first is then fitted with those
    rows at the label that keeps their action.
    """
    data = now.data
    free = Challenge.of(now, fit(terms.form, terms.goal, data), terms, seed)
    is_unknown = partial(taken.is_unobserved, list(thin))
    moved = partial(_moved, is_unknown, taken, free.running.performance.row_actions)
    if not thin or data.source.total(moved) == 0:
        return free, free
    pinned = fit(
        terms.form, terms.goal, data.over(data.source.map(partial(_pinned, is_unknown, taken)))
    )
    judged = replace(pinned, data=data, searched=pinned.searched or pinned.data)
    return Challenge.of(now, judged, terms, seed), free


def _moved(
    is_unknown: Callable[[Sample], Bools],
    taken: ActionsTaken,
    fresh: Callable[[Sample], Integers],
    rows: Sample,
) -> int:
    """Count the rows with no outcome that a fresh rule treats unlike the one in use."""
    return int(np.count_nonzero(is_unknown(rows) & (fresh(rows) != taken.replayed(rows))))


def _pinned(is_unknown: Callable[[Sample], Bools], taken: ActionsTaken, rows: Sample) -> Sample:
    is_alert = taken.chosen(rows) != taken.needs.default
    labels = np.where(is_unknown(rows), is_alert, rows.labels)
    classes = None if rows.classes is None else np.maximum(rows.classes, labels)
    return replace(rows, labels=labels, classes=classes)
