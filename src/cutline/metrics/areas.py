"""The areas under the ROC and precision-recall curves.

Each takes a sweep and its `ties`: the rows that each step flags together, at its very end. Any
other rows in a step are negatives that score higher than those.
"""

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.tally import Slots, weight
from cutline.metrics.counts import Counts


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", left, right))


def roc_auc(counts: Counts, ties: Slots) -> Floats:
    """Return the chance that a positive outscores a negative, a tie counting one half."""
    positives = weight(ties.positive)
    won = _dot(positives, counts.tn[..., 1:]) + _dot(positives, weight(ties.negative)) / 2
    return np.minimum(ratio(won, counts.fn[..., 0] * counts.tn[..., 0]), 1)


def average_precision(counts: Counts, ties: Slots) -> Floats:
    """Return the mean, over the positives, of the precision at each one's score."""
    return _mean_over_positives(counts.precision[..., 1:], counts, ties)


def pr_auc(counts: Counts, ties: Slots) -> Floats:
    """Return the trapezoid area under the curve, starting from recall 0 and precision 1."""
    hits = counts.tp[..., :-1]
    just_above = ratio(hits, hits + (counts.fp[..., 1:] - weight(ties.negative)))
    return (_mean_over_positives(just_above, counts, ties) + average_precision(counts, ties)) / 2


def _mean_over_positives(precision: Floats, counts: Counts, ties: Slots) -> Floats:
    # With nothing flagged, which can only be at the start, the curve stands at 1.
    defined = np.fmin(precision, 1) if np.isnan(precision[..., :1]).any() else precision
    return np.minimum(ratio(_dot(weight(ties.positive), defined), counts.fn[..., 0]), 1)


AREAS = {"roc_auc": roc_auc, "average_precision": average_precision, "pr_auc": pr_auc}
