"""A threshold that people agreed on, beside the best one and the limits of its goal."""

import math
from typing import cast

from cutline.core.messages.errors import InfeasibleError
from cutline.fitting.choice import FINE_BINS
from cutline.fitting.fit import fit
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.guarantee import BinomialCounts
from cutline.fitting.threshold import ThresholdFit
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Sweep


def best_instead(agreed: Fit) -> ThresholdFit | None:
    """Return the threshold that the goal would give, if it gives any."""
    if not (agreed.goal.maximize or agreed.data.prices):
        return None
    try:
        return cast(ThresholdFit, fit(agreed.rule, agreed.goal, agreed.data))
    except InfeasibleError:
        return None


def broken_limits(cut: float, goal: Goal, ranked: ScoredData) -> tuple[str, ...]:
    """Return the limits that a cut misses: on these rows, or with any confidence asked for."""
    if not goal.limits:
        return ()
    tally = ranked.tallied.count(ranked.tally.cuts, [cut] if math.isfinite(cut) else [])
    along = Sweep(tally, ranked.sweep.lowest)
    masks = goal.masks(along.counts)
    if goal.confidence is not None:
        binomial = BinomialCounts.of(tally, ranked.binned(FINE_BINS))
        for name, certified in binomial.certified(goal.rates, goal.confidence).items():
            masks[name] &= certified
    return tuple(name for name, met in masks.items() if not met[along.position(cut)])
