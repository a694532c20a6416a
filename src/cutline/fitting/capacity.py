"""Fitting a queue."""

from dataclasses import dataclass, replace

from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.rankings import fit_ranking
from cutline.fitting.threshold import ThresholdFit, fit_threshold
from cutline.metrics.scored import ScoredData
from cutline.rules.capacity import Capacity
from cutline.rules.queue_run import QueueRun
from cutline.rules.threshold import Threshold


@dataclass(frozen=True, eq=False)
class QueueFit(Fit):
    """A queue, with the fit of the least score that it takes if that was chosen on these rows."""

    rule: Capacity
    bar: ThresholdFit | None = None


def adopt_queue(form: Capacity, data: ScoredData) -> QueueFit:
    """Fit a queue's ranking, and keep all else as it was given."""
    fitted = fit_ranking(form.ranking, data)
    return QueueFit(form.with_ranking(fitted.ranking), Goal(), data, fitted)


def fit_queue(form: Capacity, goal: Goal, data: ScoredData) -> QueueFit:
    """Fit a queue's ranking and, if that does not say where checks stop paying, a least score."""
    adopted = adopt_queue(form, data)
    rule = adopted.rule
    if rule.ranking.break_even is not None or not (data.prices and data.has_both_classes):
        return adopted
    bar = fit_threshold(Threshold(rule.ranking), goal, data)
    # A threshold below everything that is checked would only clutter the rule.
    if rule.eligible or bar.rule.cut > min(QueueRun.of(rule, data.source, data.prices).cutoffs):
        return replace(adopted, rule=rule.from_score(bar.rule.cut), goal=goal, bar=bar)
    return replace(adopted, goal=goal)
