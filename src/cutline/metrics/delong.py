"""The variance of ROC-AUC, from where each row stands among the other class.

The method is that of DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837.
"""

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.tally import Tally, weight, weight_squares
from cutline.metrics.counts import sweep


def placements(tally: Tally) -> tuple[Floats, Floats]:
    """For each slot, the share of negatives that a positive there beats, and the reverse."""
    slots = tally.slots
    counts = sweep(slots)
    return (
        ratio(counts.tn[1:] + weight(slots.negative) / 2, counts.tn[0]),
        ratio(counts.tp[:-1] + weight(slots.positive) / 2, counts.fn[0]),
    )


def variance_of_mean(values: Floats, weights: Floats, squared_weights: Floats) -> float:
    """Return the variance of a weighted mean, each weight being one observation."""
    total = weights.sum()
    deviations = values - ratio(np.sum(weights * values), total)
    pairs = total**2 - squared_weights.sum()
    return float(np.sum(squared_weights * deviations**2) / pairs) if pairs > 0 else np.nan


def variance(tally: Tally) -> float:
    """Return the variance of ROC-AUC, which needs two rows of each class."""
    sides = zip(placements(tally), (tally.slots.positive, tally.slots.negative), strict=True)
    return sum(
        variance_of_mean(places, weight(sums), weight_squares(sums)) for places, sums in sides
    )
