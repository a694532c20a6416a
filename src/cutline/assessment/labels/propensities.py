"""Letting the rows that have an outcome stand for those that have none.

Each stands for (1 − π)/π others (Horvitz and Thompson 1952), where π is its propensity: as a log
gives it, or as `blocked` estimates it. Those weights are then calibrated, so that they give back
what is known of the rows with no outcome: their number in each band of scores, and the loss that
the bands' rates predict for them. That is the regression estimator (Deville and Särndal 1992),
which is doubly robust.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from cutline.core.numeric.arrays import Bools, Floats, ratio, sums_by, union
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.tallies.lookup import bins_of

# `benchmarks/loop.py` measures the errors and the coverage that these give.
#: A band has about so many sampled rows at least, and there are so many bands at most.
_FEWEST, _MOST_BANDS = 30, 20
#: Calibrating to the predicted loss changes no weight by more than this factor.
_MOST_CHANGE = 3.0
#: In the intervals, a band's rate is trusted as if it had so many more rows, all negative.
_UNSEEN = 4

#: Gives each row's chance of having an outcome.
Propensities = Callable[[Sample], Floats]


@dataclass(frozen=True)
class Reweighting:
    """How many of the rows with no outcome each sampled row stands for."""

    propensities: Propensities
    cuts: Floats
    #: For each band: what makes its weights add up, its rate of positives, its mean cost of a miss,
    #: and how far that rate is trusted.
    factors: Floats
    rates: Floats
    centres: Floats
    trust: Floats
    #: For each band, the mean weight of its sampled rows.
    means: Floats
    #: How fast a weight grows with its row's predicted loss.
    slope: float
    blocked: float
    let_through: float

    @classmethod
    def of(cls, source: Source, propensities: Propensities) -> "Reweighting":
        """Find the weights of rows that already have any for late labels."""
        scores = source.fold(
            lambda rows: union(rows.scores[_odds(rows, propensities(rows)) > 0]), union
        )
        bands = int(np.clip(len(scores) // _FEWEST, 1, _MOST_BANDS))
        # A cut on a sampled row would leave all the rows just under it to the band below.
        firsts = len(scores) * np.arange(1, bands) // bands
        cuts = scores[firsts - 1] / 2 + scores[firsts] / 2
        sums = source.total(partial(_sums, propensities=propensities, cuts=cuts))
        seen, odds, positives, missed, squared, hidden, due, due_squared, sampled = sums
        factors, rates, centres = (
            np.nan_to_num(ratio(n, odds), posinf=0) for n in (hidden, positives, missed)
        )
        rates = rates.clip(0, 1)
        spread = rates**2 @ (factors * (squared - missed * centres))
        # One value stands for their costs if those are known only with the outcome.
        is_known = not is_one_value(hidden.sum(), due.sum(), due_squared.sum())
        slope = 0.0
        if is_known and spread > 1e-9 * (rates**2 @ squared):
            slope = float(rates @ (due - hidden * centres) / spread)
        trust = seen / (seen + _UNSEEN)
        means = 1 + np.nan_to_num(ratio(hidden, sampled), posinf=0)
        sizes = hidden.sum(), sampled.sum()
        return cls(propensities, cuts, factors, rates, centres, trust, means, slope, *sizes)

    def weighed(self, rows: Sample) -> Sample:
        """Return the rows with their calibrated weights, times any that late labels gave them."""
        bands = bins_of(self.cuts, rows.scores)
        change = 1 + self.slope * self.rates[bands] * (miss_cost(rows) - self.centres[bands])
        change = change.clip(1 / _MOST_CHANGE, _MOST_CHANGE)
        weights = 1 + _odds(rows, self.propensities(rows)) * self.factors[bands] * change
        offsets = (self.rates * self.trust)[bands] * np.where(rows.unobserved, 1, 1 - weights)
        # A variance asks what a row with no outcome would have stood for, had it been drawn.
        weights = np.where(rows.unobserved, self.means[bands], weights)
        return replace(rows, label_weights=weights * rows.positive_weights, label_offsets=offsets)


def logged(rows: Sample) -> Floats:
    """Return the propensities that a log gives."""
    return np.asarray(rows.propensities)


def is_sampled(rows: Sample) -> Bools:
    """Return a log's rows whose outcome was left to chance, even if the chance is blank."""
    return np.asarray(logged(rows) != 1)


def observable(rows: Sample) -> Sample:
    """Leave out the rows that had no chance of an outcome."""
    kept = logged(rows) != 0
    return rows if kept.all() else rows[np.flatnonzero(kept)]


def miss_cost(rows: Sample) -> Floats | float:
    """Return what the dearest action would cost if a row were positive."""
    if (costs := rows.costs) is None:
        return 0.0
    each = (costs.evaluate(action, costs.classes[-1], rows.amounts) for action in costs.actions)
    return reduce(np.maximum, each)


def is_one_value(rows: float, total: float, squares: float) -> bool:
    """Whether some rows all have one value, given their number, its sum and its sum of squares."""
    return bool(np.isclose(total**2, rows * squares, rtol=1e-9, atol=0))


def _odds(rows: Sample, propensities: Floats) -> Floats:
    """Return how many rows with no outcome each row stands for, before calibration."""
    return np.where(rows.unobserved | (propensities == 0), 0, ratio(1, propensities) - 1)


def _sums(rows: Sample, propensities: Propensities, cuts: Floats) -> Floats:
    chances = propensities(rows)
    sampled = np.flatnonzero(chances != 1)
    rows = rows[sampled]
    odds = rows.row_weights * _odds(rows, chances[sampled])
    hidden, miss = rows.row_weights * rows.unobserved, miss_cost(rows)
    terms = (
        rows.observations * (odds > 0),
        *(odds * each for each in (1, rows.positive_shares, miss, miss**2)),
        *(hidden * each for each in (1, miss, miss**2)),
        rows.row_weights - hidden,
    )
    bands = bins_of(cuts, rows.scores)
    return np.array([sums_by(bands, term, len(cuts) + 1) for term in terms])
