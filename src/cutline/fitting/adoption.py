"""Taking a threshold as people agreed it, in place of choosing one."""

import math
from dataclasses import dataclass

from cutline.core.errors import InfeasibleError
from cutline.fitting.choice import FINE_BINS, require_both_classes
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.guarantee import BinomialCounts
from cutline.fitting.rankings import ranked
from cutline.fitting.threshold import ThresholdFit, checked_ranking, fit_threshold
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Sweep
from cutline.rules.threshold import Threshold


@dataclass(frozen=True, eq=False)
class AdoptedFit(Fit):
    """An agreed threshold, beside the one that the goal would give if it gives any."""

    rule: Threshold
    #: The rows, tallied on the rule's ranking.
    ranked: ScoredData
    best: ThresholdFit | None
    #: The limits that it does not meet: on these rows, or with confidence if that was asked for.
    broken: tuple[str, ...]


def adopt_threshold(form: Threshold, threshold: float, goal: Goal, data: ScoredData) -> AdoptedFit:
    """Fit the ranking, and hold a given threshold on it against the goal."""
    require_both_classes(data)
    try:
        best = fit_threshold(form, goal, data) if goal.maximize or data.prices else None
    except InfeasibleError:
        best = None
    fitted = best.ranking if best else checked_ranking(form, goal, data)
    rows = best.choice.data if best else ranked(data, fitted.ranking)
    cut = fitted.ranking.direction.turn(threshold)
    rule = Threshold.at(fitted.ranking, rows.sweep.lowest if cut == -math.inf else cut)
    return AdoptedFit(rule, goal, data, fitted, rows, best, _broken(rule.cut, goal, rows))


def _broken(cut: float, goal: Goal, rows: ScoredData) -> tuple[str, ...]:
    if not goal.limits:
        return ()
    tally = rows.tallied.count(rows.tally.cuts, [cut] if math.isfinite(cut) else [])
    sweep = Sweep(tally, rows.sweep.lowest)
    masks = goal.masks(sweep.counts)
    if goal.confidence is not None:
        binomial = BinomialCounts.of(tally, rows.binned(FINE_BINS))
        for name, certified in binomial.certified(goal.rates, goal.confidence).items():
            masks[name] &= certified
    return tuple(name for name, met in masks.items() if not met[sweep.position(cut)])
