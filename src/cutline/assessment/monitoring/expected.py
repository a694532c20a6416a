"""What is expected of each row: its chance of being positive, and of having been reported."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.assessment.baseline import Promise
from cutline.assessment.chances import Chances, centred_sizes, log_odds_of
from cutline.assessment.group_shifts import GroupShifts, shifted
from cutline.assessment.groups import Flags
from cutline.assessment.monitoring.scope import Scope
from cutline.assessment.monitoring.taken import ActionsTaken
from cutline.core.numeric.arrays import Bools, Floats, Integers, ratio
from cutline.core.rows.as_of import DAY
from cutline.core.rows.direction import Direction
from cutline.core.rows.sample import Sample
from cutline.rules.rule import Needs

#: Gives each row's chance of having been reported if it is positive, and its standard error.
Reporting = Callable[[Sample], tuple[Floats, Floats]]
#: The relative error of that chance counts as no more than this.
_MOST_ERROR = 1.5


class Expected(NamedTuple):
    """What is expected of a batch of rows, before their labels are looked at."""

    actions: Integers
    models: Integers
    log_odds: Floats
    chances: Floats
    #: The size of each row's miss, about its mean.
    sizes: Floats
    #: The chance that a positive would be known by now, which is 0 for a row with no outcome.
    known_share: Floats
    #: The relative standard error of that share.
    errors: Floats
    #: How far that share may be off besides, if the delays follow the size of a miss unseen.
    pace_errors: Floats
    #: Whether the row's outcome was left to chance.
    is_sampled: Bools
    is_reported: Bools
    #: The days from each row to the latest.
    days: Floats


@dataclass(frozen=True, eq=False)
class Expectation:
    """Gives what is expected of any batch of a review's rows. It holds no source."""

    taken: ActionsTaken
    scope: Scope
    direction: Direction
    #: The chances under each model. Where there are none, a row has the rate of its action.
    curves: Sequence[Chances | None]
    #: The models whose sampled rows have that rate too, as too few were drawn to fit a curve on.
    by_action: Sequence[int]
    action_rates: Floats
    #: The mean size of a miss, if that varies.
    centre: float | None
    reporting: Reporting
    #: The standard error of the slope of a young row's log share on the size of its miss.
    pace_error: float
    is_sampled: Flags | None
    latest: np.datetime64 | None
    #: How the labels in hand say that groups differ, beyond what the curves hold.
    shifts: Mapping[str, GroupShifts] = field(default_factory=dict)

    def of(self, rows: Sample) -> Expected:
        """Return what is expected of some rows."""
        return rows.kept(self, partial(self._worked_out, rows))

    def so_far(self, rows: Sample) -> tuple[Floats, Floats]:
        """Return each row's log-odds, and the chance that it is known by now if it is positive."""
        own = self.of(rows)
        return own.log_odds, own.known_share

    def without_labels(self, own: Chances | None, centre: float | None) -> "Expectation":
        """Return what is expected from a policy's `own` chances alone, with no label in."""
        curves = [own, *[None] * len(self.curves[1:])]
        return replace(self, curves=curves, centre=centre, reporting=none_reported)

    def _worked_out(self, rows: Sample) -> Expected:
        from scipy.special import expit

        actions, models = self.taken.chosen(rows), self.scope.model_of(rows)
        sizes, log_odds = centred_sizes(rows, self.centre), log_odds_of(self.action_rates)[actions]
        nothing = np.zeros(len(rows))
        is_sampled = self.is_sampled(rows) if self.is_sampled else nothing.astype(bool)
        for model, curve in enumerate(self.curves):
            if curve is not None:
                known = {**rows.groups, **self.taken.overrides(rows)} if curve.shifts else {}
                groups = {role: known[role] for role in curve.shifts if role in known}
                grouped = replace(rows.bare(), groups=groups)
                own = np.flatnonzero((models == model) & ~(is_sampled & (model in self.by_action)))
                log_odds[own] = curve.log_odds(grouped[own], self.direction, sizes[own])
        log_odds = shifted(rows, log_odds, self.shifts)
        shares, errors = self.reporting(rows)
        return Expected(
            actions,
            models,
            log_odds,
            expit(log_odds),
            sizes,
            shares * ~rows.unobserved,
            np.nan_to_num(ratio(errors, shares)).clip(0, _MOST_ERROR),
            self.pace_error * (1 - shares) * sizes,
            is_sampled,
            self.scope.is_reported(rows),
            nothing if self.latest is None else (self.latest - rows.when.wall) / DAY,
        )


def all_reported(rows: Sample) -> tuple[Floats, Floats]:
    """Say that every positive is known."""
    return np.ones(len(rows)), np.zeros(len(rows))


def none_reported(rows: Sample) -> tuple[Floats, Floats]:
    """Say that no label is in."""
    return np.zeros(len(rows)), np.zeros(len(rows))


def action_rates(promise: Promise, needs: Needs) -> Floats:
    """Return the share of positives among each action's rows, when the policy was made."""
    counts, prevalence = promise.baseline.counts, promise.baseline.prevalence
    table = [(counts.tn, counts.fn), (counts.fp, counts.tp)]
    if promise.by_action:
        by_class = (promise.by_action.get(action, {}) for action in needs.actions)
        table = [(own.get(needs.classes[0], 0), sum(own.values())) for own in by_class]
        table = [(negatives, rows - negatives) for negatives, rows in table]
    # One more row, at the prevalence, gives an unused action a rate.
    return np.array([(hits + prevalence) / (others + hits + 1) for others, hits in table])
