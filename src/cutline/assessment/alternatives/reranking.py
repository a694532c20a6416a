"""What ranking by expected loss would save, against ranking by score."""

from dataclasses import replace
from typing import cast

from cutline.assessment.assess import assess
from cutline.assessment.gain import mean_gain
from cutline.assessment.out_of_sample import OutOfSample, expect
from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.core.money.costs import TWO_ACTIONS, CostMatrix
from cutline.core.rows.source import InMemory
from cutline.core.tallies.grid import Grid
from cutline.fitting.actions import mean_costs
from cutline.fitting.calibration import calibrate
from cutline.fitting.fit import fit
from cutline.fitting.fitted import AgreedFit, Fit
from cutline.fitting.goal import Goal
from cutline.fitting.leaks import leaking_cost
from cutline.fitting.threshold import ThresholdFit
from cutline.metrics.curve import spread
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Point
from cutline.rules.queue import QueueRule
from cutline.rules.rankings import ByExpectedSaving
from cutline.rules.threshold import Threshold

#: With more rows than this, a grid takes less time than they do. It has so many bins of score.
_MANY_ROWS, _GRID_SCORES = 200_000, 400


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
    if isinstance(own.fit, ThresholdFit) and own.fit.goal == Goal() and _fits_a_grid(data):
        return own.mean("cost") - _cost_of_paying_rows(data, own.seed)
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
    return float(cast(Point, data.sweep.best("cost")).counts.cost) - _cost_of_paying_rows(data, 0)


def _cost_of_paying_rows(data: ScoredData, seed: int) -> float:
    """Return the cost on new data of flagging each row whose expected saving is 0 or more.

    Many rows are calibrated and cross-fitted on a grid, and the rule is then counted exactly.
    """
    ranking = ByExpectedSaving.for_rows(data.origin)
    if not _fits_a_grid(data):
        return expect(fit(Threshold(ranking, 0.0), Goal(), data, agreed=True), seed).mean("cost")
    lines = _on_a_grid(data)
    # `fit` would look for a leak again, and a line's rows all seem to have one amount.
    calibrator, fitted = calibrate(lines, None)
    rule = Threshold(replace(ranking, calibration=calibrator), 0.0)
    optimism = expect(AgreedFit(rule, Goal(), lines, fitted), seed).optimism
    return float(assess(rule, data).counts.cost) + optimism.of("cost")


def _fits_a_grid(data: ScoredData) -> bool:
    """Whether the rows are many, and nothing but their score and costs tells them apart."""
    return sum(data.observed) > _MANY_ROWS and not (data.is_clustered or data.has_overrides)


def _on_a_grid(data: ScoredData) -> ScoredData:
    means = mean_costs(data, TWO_ACTIONS)
    (tn, fn), (fp, tp) = means["pass"], means["flag"]
    costs = cast(CostMatrix, data.origin.costs)
    grid = Grid(spread(data.tally.cuts, _GRID_SCORES), costs, (fn - tp, fp - tn))
    return data.over(InMemory(grid.lines(data.source)))


def _can_use_costs(data: ScoredData) -> bool:
    """Whether costs vary by row in a way that a ranking could use."""
    varies = None in data.prices.values()
    return varies and data.has_both_classes and not data.is_coarse and not leaking_cost(data)
