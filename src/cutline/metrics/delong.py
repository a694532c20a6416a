"""The variance of ROC-AUC, from where each row stands among the other class.

The method is that of DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers, ratio, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.tallies.lookup import slots_of
from cutline.core.tallies.tally import Tally, weight, weight_squares
from cutline.metrics.clusters import ClusterSums, widened_by_t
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


def placer(tally: Tally) -> Callable[[Sample], Floats]:
    """Return a function that gives each row its placement: on a long tally, to about 1 in 5,000."""
    outline = tally.outline
    return partial(_placed, outline.cuts, np.stack(placements(outline)[::-1], axis=-1).ravel())


def variance_on_rows(source: Source, values: Callable[[Sample], Floats], level: float) -> float:
    """Return the variance of an area, or of a difference of two, from each row's placement.

    Clusters get the variance of Obuchowski (1997), Biometrics 53:567, widened if they are few.
    """
    sums, clusters = source.by_blocks(
        partial(_sums, values=values), lambda a, b: (a[0] + b[0], a[1] and b[1] and a[1] + b[1])
    )
    size, total, squared_weights, weighted, squared = sums
    mean, pairs = ratio(total, size), size**2 - squared_weights
    if np.any(pairs <= 0):
        return np.nan
    deviations = squared - 2 * mean * weighted + mean**2 * squared_weights
    alone = float(np.sum(np.where(deviations > 1e-12 * squared, deviations, 0) / pairs))
    if clusters is None or not alone:
        return alone
    sizes, totals = np.moveaxis(clusters.sums, 1, 0)
    held, errors = np.count_nonzero(sizes, axis=0), (totals - sizes * mean) / size
    if held.min() < 2:
        return np.nan
    shared = 2 * errors[:, 0] @ errors[:, 1] * len(errors) / (len(errors) - 1)
    between = float(np.sum(errors**2, axis=0) @ (held / (held - 1)) + shared)
    return alone * widened_by_t(between / alone, int(held.min()), level)


def _placed(cuts: Floats, by_slot_and_class: Floats, rows: Sample) -> Floats:
    return by_slot_and_class.take(2 * slots_of(cuts, rows.scores) + rows.labels)


def _sums(rows: Sample, values: Callable[[Sample], Floats]) -> tuple[Floats, ClusterSums | None]:
    if rows.label_weights is not None:  # A known positive stands for the unknown ones like it.
        boost = np.where(rows.labels, rows.label_weights, 1)
        rows = replace(rows, weights=rows.unit_weights * boost)
    own, weights = values(rows), rows.row_weights
    squares = weights * rows.unit_weights
    terms = (weights, weights * own, squares, squares * own, squares * own**2)

    def summed(places: Integers, size: int) -> Floats:
        sums = [sums_by(2 * places + rows.labels, each, 2 * size) for each in terms[:2]]
        return np.reshape(sums, (2, size, 2)).swapaxes(0, 1)

    classes = np.array([~rows.labels, rows.labels], dtype=np.float64)
    by_class = np.array([np.einsum("ij,j", classes, each) for each in terms])
    return by_class, None if rows.clusters is None else ClusterSums.of(rows.clusters, summed)
