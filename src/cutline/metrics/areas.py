"""The areas under the ROC and precision-recall curves.

Each takes a sweep and its `ties`: the rows that each step flags together, at its very end. Any
other rows in a step score higher than those. An area is a sum over the positives in the ties.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import Floats, ratio
from cutline.core.tally import Slots, weight
from cutline.metrics.counts import Counts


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
