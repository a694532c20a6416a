"""The areas under the ROC and precision-recall curves, and the coarse mode's bounds.

Each takes a sweep and its `ties`: the rows that each step flags together, at its very end. Any
other rows in a step score higher than those. An area is a sum over the positives in the ties.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.numeric.arrays import Floats, ratio
from cutline.core.tallies.tally import Slots, weight
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate


@dataclass(frozen=True)
class Area:
    """A sum over the positives, as a share of the most that it can be."""

    part: Callable[[Counts, Slots], Floats]
    whole: Callable[[Counts], Floats]

    def __call__(self, counts: Counts, ties: Slots) -> Floats:
        """Return the area along a sweep whose ties hold every positive."""
        return self.of(self.part(counts, ties), counts)

    def of(self, part: ArrayLike, counts: Counts) -> Floats:
        """Return the area, given the sum over all the positives and any sweep of the rows."""
        return np.minimum(ratio(part, self.whole(counts)), 1)


def _pairs_won(counts: Counts, ties: Slots) -> Floats:
    """Count the pairs in which the positive outscores the negative, a tie counting one half."""
    return _over_positives(counts.tn[..., 1:] + weight(ties.negative) / 2, ties)


def _steps(counts: Counts, ties: Slots) -> Floats:
    """Add up the precision at each positive's score."""
    return _over_positives(_from_one(counts.precision[..., 1:]), ties)


def _trapezoids(counts: Counts, ties: Slots) -> Floats:
    """Add up the mean of the precision at each positive's score and just above it."""
    # Weights can leave a residue of rounding, which must not take either under nothing.
    hits = np.maximum(counts.tp[..., 1:] - weight(ties.positive), 0)
    just_above = ratio(hits, hits + np.maximum(counts.fp[..., 1:] - weight(ties.negative), 0))
    return (_over_positives(_from_one(just_above), ties) + _steps(counts, ties)) / 2


def _from_one(precision: Floats) -> Floats:
    # With nothing flagged, which can only be at the start, the curve stands at 1.
    return np.fmin(precision, 1) if np.isnan(precision[..., :1]).any() else precision


def _over_positives(values: Floats, ties: Slots) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", weight(ties.positive), values))


def _positives(counts: Counts) -> Floats:
    return counts.fn[..., 0]


def _pairs(counts: Counts) -> Floats:
    return counts.fn[..., 0] * counts.tn[..., 0]


AREAS = {
    "roc_auc": Area(_pairs_won, _pairs),
    "average_precision": Area(_steps, _positives),
    "pr_auc": Area(_trapezoids, _positives),
}


def tied_auc(slots: Slots) -> float:
    """Return ROC-AUC, with the rows of each slot taken as tied."""
    return float(AREAS["roc_auc"](sweep(slots), slots))


def error_bounds(counts: Counts, ties: Slots) -> dict[str, Estimate]:
    """Bound each figure by the worst and the best order of the rows that rounding has tied."""
    positives, negatives = weight(ties.positive), weight(ties.negative)
    values = {name: float(area(counts, ties)) for name, area in AREAS.items()}
    margin = float(ratio(np.sum(positives * negatives) / 2, counts.fn[0] * counts.tn[0]))
    auc = values.pop("roc_auc")
    bounds = {"roc_auc": Estimate(auc, auc - margin, auc + margin)}
    before, hits, alarms = counts.tp[:-1], counts.tp[1:], counts.fp[1:]
    worst = np.nan_to_num(ratio(before, before + alarms))
    best = np.nan_to_num(ratio(hits, hits + alarms - negatives))
    low, high = (float(ratio(np.sum(positives * end), counts.fn[0])) for end in (worst, best))
    bounds |= {name: Estimate(value, low, high) for name, value in values.items()}
    if counts.prices:
        least = float(counts.cost.min())
        bounds["min_cost"] = Estimate(least, min(least, _least_possible(counts, ties)), least)
    return bounds


def _least_possible(counts: Counts, ties: Slots) -> float:
    """Return the cost if a threshold inside a step could flag just the rows that pay."""
    saved = np.zeros(len(ties))
    for sums, cells in ((ties.positive, ("fn", "tp")), (ties.negative, ("tn", "fp"))):
        passed, flagged = (counts.prices[cell] for cell in cells)  # type: ignore[index]
        if passed is not None and flagged is not None:
            saved += max(passed - flagged, 0) * weight(sums)
            continue
        # Row costs of either sign add up to no more than sqrt(rows * sum of squares).
        for cell, price, sign in zip(cells, (passed, flagged), (1, -1), strict=True):
            if price is None:
                saved += (np.sqrt(sums["rows"] * sums[f"{cell}^2"]) + sign * sums[cell]) / 2
            else:
                saved += max(sign * price, 0) * weight(sums)
    return float(np.min(counts.cost[:-1] - saved))
