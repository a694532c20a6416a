"""Fitting a threshold, on its own or as the least score that a queue takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cutline.core.messages.errors import InputError
from cutline.core.tallies.tally import Slots, split_at
from cutline.fitting.choice import Choice
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.rankings import fit_agreed, fit_ranking, ranked
from cutline.metrics.scored import ScoredData
from cutline.rules.allocation import Allocation, cases_of
from cutline.rules.queue import QueueRule
from cutline.rules.threshold import Threshold


@dataclass(frozen=True, eq=False)
class ThresholdFit(Fit):
    """A threshold, with the search along the rule's own ranking that found it."""

    rule: Threshold
    choice: Choice

    @property
    def choices(self) -> Sequence[Choice]:
        return (self.choice,)

    @cached_property
    def limit_prices(self) -> Mapping[str, float]:
        return self.choice.limit_prices

    @property
    def split(self) -> Slots:
        return split_at(self.choice.tally, self.choice.point.cut)


def fit_threshold(form: Threshold, goal: Goal, data: ScoredData) -> ThresholdFit:
    """Fit the ranking, and choose the cut on it that serves the goal."""
    if not (goal.maximize or data.prices):
        raise InputError("There are no costs, and no measure to make the most of.")
    ranking, fitted = fit_ranking(form, goal, data)
    choice = Choice(ranked(data, ranking), goal, ranking.break_even)
    return ThresholdFit(Threshold.at(ranking, choice.point.cut), goal, data, fitted, choice)


@dataclass(frozen=True, eq=False)
class QueueFit(Fit):
    """A queue, with the search for the least score that it takes."""

    bar: Choice

    @property
    def choices(self) -> Sequence[Choice]:
        return (self.bar,)


def fit_queue(form: QueueRule, goal: Goal, data: ScoredData) -> Fit:
    """Fit a queue's ranking and, if that does not say where checks stop paying, a least score."""
    if form.ranking.break_even is None and data.prices and data.has_both_classes:
        bar = fit_threshold(Threshold(form.ranking), goal, data)
        cut = bar.rule.cut
        # A threshold below everything that is checked would only clutter the rule.
        if form.eligible or cut > Allocation.of(form, cases_of(form, data.source)).cutoffs.min():
            return QueueFit(form.from_score(cut), goal, data, bar.calibration, bar.choice)
    return fit_agreed(form, goal, data)
