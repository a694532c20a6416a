"""How much better a rule looks on the rows that it was fitted to than it will on new ones.

All of it is found by cross-fitting: the rule is fitted without each fold, and tried on that fold.
Any rule can be fitted again on the rows. Two fast paths spare that. A calibration was cross-fitted
as it was fitted, and a search along one sweep is made again on the tally, by `replay`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from cutline.assessment import replay
from cutline.assessment.assess import assess
from cutline.assessment.groups import by_group
from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.core.rows.sample import Sample
from cutline.fitting.choice import Choice
from cutline.fitting.fit import fit
from cutline.fitting.fitted import Fit
from cutline.fitting.folds import FOLDS, ROLE, deal, folds
from cutline.fitting.goal import LIMITS
from cutline.metrics.counts import Counts, stacked


@dataclass(frozen=True)
class CrossFit:
    """What each fold's rule does on all the rows, and on those that it was fitted to.

    A fold is one part in k of the rows, so its gap to all the rows is k − 1 times their gap to the
    other folds. For a sum that is corrected cross-validation (Burman 1989), and it suits a ratio
    too, which a fold alone may leave undefined.
    """

    on_all_rows: Counts
    #: Scaled to the size of all the rows.
    on_training_rows: Counts
    folds: int

    def optimism(self, measure: str) -> float:
        """Return what new data adds to a metric."""
        values = getattr(self.on_all_rows, measure)
        gaps = values - getattr(self.on_training_rows, measure)
        gaps = gaps[np.isfinite(gaps)]
        if not len(gaps) or np.allclose(values, values[0], rtol=1e-9, atol=0):
            return 0.0  # No fold changed the rule, so what gaps there are come from the dealing.
        return (self.folds - 1) * float(gaps.mean())


@dataclass(frozen=True, eq=False)
class Optimism:
    """What new data adds to each metric of a fitted rule."""

    fit: Fit
    #: What the rule does on the rows that it was fitted to.
    counts: Counts
    seed: int

    def of(self, measure: str) -> float:
        """Return what new data adds to one metric."""
        if self._flags_every_row:
            return 0.0
        # Only the last threshold bears on what is an alert.
        replays = self._replays if measure == "cost" else self._replays[-1:]
        return self._on_rows(measure) + sum(_on_tally(each).optimism(measure) for each in replays)

    def under(self, limit: str) -> float:
        """Return what new data adds to the metric of one of the goal's limits."""
        if self._flags_every_row:
            return 0.0
        metric = LIMITS[limit].metric
        total = self._on_rows(metric.name)
        for each in self._replays:
            if limit in each.choice.limit_prices and metric.is_monotone:
                total += _order_statistic_bias(each.choice, metric.name)
            else:
                total += _on_tally(each).optimism(metric.name)
        return total

    def selection_variance(self, alerts: float, measure: str) -> float:
        """Return how the gain over a fixed rule with so many alerts varies from fit to fit."""
        return sum(each.selection_variance(alerts, measure) for each in self._replays)

    @property
    def _flags_every_row(self) -> bool:
        """Whether the rule gives every row one action, and so owes nothing to the rows' order."""
        return len(self.fit.choices or ()) == 1 and self.counts.fn + self.counts.tn == 0

    @cached_property
    def _replays(self) -> Sequence[replay.Replay]:
        return [replay.Replay(choice, self.seed) for choice in self.fit.choices or ()]

    def _on_rows(self, measure: str) -> float:
        """Return the optimism of all that the rule learnt besides its searches along a sweep."""
        if self.fit.choices is None:
            return self._refitted.optimism(measure)
        held_out, own = (getattr(counts, measure) for counts in self._held_out_and_own)
        return 0.0 if math.isclose(held_out, own) else float(np.nan_to_num(held_out - own))

    @cached_property
    def _refitted(self) -> CrossFit:
        return refitted(self.fit)

    @cached_property
    def _held_out_and_own(self) -> tuple[Counts, Counts]:
        """The rule's counts under chances that were calibrated without each row, and with it."""
        if (rows := self.fit.calibration.held_out) is None:
            return self.counts, self.counts
        rule, searched = self.fit.rule, self.fit.searched
        return assess(rule, rows).counts, assess(rule, searched).counts if searched else self.counts


def _on_tally(search: replay.Replay) -> CrossFit:
    return CrossFit(search.on_all_rows, search.on_training_rows, replay.FOLDS)


def refitted(whole: Fit) -> CrossFit:
    """Fit any rule again on the rows, without each fold."""
    data, goal = whole.data, whole.goal.scaled(1 - 1 / FOLDS)
    dealt = data.recast(deal(whole.condensed, whole.rule.needs.per))
    on_all_rows, on_training_rows = [], []
    for fold in range(FOLDS):
        try:
            rule = fit(whole.rule, goal, data.over(dealt.source.map(partial(_without, fold)))).rule
        except (InfeasibleError, InputError):  # These rows are too few to fit without the fold.
            rule = whole.rule
        own = assess(rule, dealt)
        groups = by_group(own.cases, lambda rows: rows.groups[ROLE], own.flags)
        counts = stacked([group.counts for group in groups.values()])
        weights = np.not_equal(list(groups), fold) * FOLDS / (FOLDS - 1)
        on_all_rows.append(counts.map(np.sum))
        on_training_rows.append(counts.map(weights.dot))
    return CrossFit(stacked(on_all_rows), stacked(on_training_rows), FOLDS)


def _without(fold: int, rows: Sample) -> Sample:
    return rows[np.flatnonzero(folds(rows) != fold)]


def _order_statistic_bias(choice: Choice, measure: str) -> float:
    """Return what new data adds to a rate whose own limit set the threshold, with no search.

    The recall at the k-th of n positives is Beta(k, n − k + 1): half a row under Jeffreys' k + 1/2.
    """
    ties, at = choice.tally.ties, choice.position - 1
    is_at_one_positive = at >= 0 and ties.positive["rows"][at] == ties.rows[at] == 1
    return -0.5 / (choice.data.observed[0] + 1) if measure == "recall" and is_at_one_positive else 0
