"""What ranking by expected loss would save, against ranking by score."""

from typing import cast

from cutline.assessment.gain import mean_gain
from cutline.assessment.out_of_sample import OutOfSample, expect
from cutline.assessment.performance import Performance
from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.fitting.fit import fit
from cutline.fitting.fitted import AgreedFit, Fit
from cutline.fitting.goal import Goal
from cutline.fitting.leaks import leaking_cost
from cutline.fitting.threshold import ThresholdFit
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Point
from cutline.rules.queue import QueueRule
from cutline.rules.rankings import ByExpectedSaving, ByScore
from cutline.rules.threshold import Threshold


def can_rerank(own: Fit) -> bool:
    """Whether a queue, or a threshold that was chosen for cost, ignores costs that vary by row."""
    is_simple = isinstance(own, ThresholdFit) or isinstance(own.rule, QueueRule)
    by_score = not (own.rule.ranking.costs_used or own.goal.maximize)
    return is_simple and by_score and None in own.data.prices.values()


def saved_by_expected_loss(own: OutOfSample) -> float | None:
    """Return what that ranking would take off a rule's cost on new data."""
    data, agreed = own.fit.data, isinstance(own.fit, AgreedFit)
    if not (can_rerank(own.fit) and _can_use_costs(data)):
        return None
    form = own.fit.rule.with_ranking(ByExpectedSaving.for_rows(data.origin))
    try:
        other = expect(fit(form, own.fit.goal, data, agreed=agreed), own.seed)
    except (InfeasibleError, InputError):  # That ranking cannot keep the same promises.
        return None
    return mean_gain(own, other, "cost")


def saved_by_paying_rows(data: ScoredData) -> float | None:
    """Return what flagging each row that should pay takes off the least cost by score."""
    if not _can_use_costs(data):
        return None
    form = Threshold(ByExpectedSaving.for_rows(data.origin), 0.0)
    paying = expect(fit(form, Goal(), data, agreed=True), seed=0)
    cut = cast(Point, data.sweep.best("cost")).cut
    cheapest = Performance(Threshold.at(ByScore.for_rows(data.origin), cut), data, data.split(cut))
    return mean_gain(cheapest, paying, "cost")


def _can_use_costs(data: ScoredData) -> bool:
    """Whether costs vary by row in a way that a ranking could use."""
    varies = None in data.prices.values()
    return varies and data.has_both_classes and not data.is_coarse and not leaking_cost(data)
