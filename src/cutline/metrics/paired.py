"""The uncertainty of a difference between two models on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core import counting
from cutline.core.arrays import Floats, Integers, above, union
from cutline.core.sample import Sample
from cutline.core.tallied import TalliedSource
from cutline.core.tally import Slots
from cutline.metrics import resample
from cutline.metrics.delong import placements, variance_of_mean
from cutline.metrics.estimate import Estimate
from cutline.metrics.intervals import Resampling, normal

#: The joint table has the square of this many cells, so more bins soon cost more than they add.
_BINS = 96


@dataclass(frozen=True)
class Contrast(Estimate):
    """A difference with its interval, its z statistic and its two-sided p-value."""

    z: float
    p: float


@dataclass(frozen=True)
class Side:
    """One model's bins, their copies, and the position of its threshold along them."""

    original: Slots
    copies: Slots
    position: int


def delong(models: Sequence[TalliedSource], difference: float) -> Contrast:
    """Test a difference in ROC-AUC (DeLong, DeLong and Clarke-Pearson 1988)."""
    one, other = map(_row_placements, models)
    sample = _rows(models[0])
    gaps, weights = one - other, sample.row_weights
    variance = sum(
        variance_of_mean(gaps[rows], weights[rows], weights[rows] ** 2)
        for rows in (sample.labels, ~sample.labels)
    )
    interval = normal(difference, variance, 0.95, (-1, 1))
    z = math.nan if math.isnan(interval.low) else difference / math.sqrt(variance)
    return Contrast(difference, interval.low, interval.high, z, math.erfc(abs(z) / math.sqrt(2)))


def bootstrap(
    models: Sequence[TalliedSource], thresholds: Sequence[float], resampling: Resampling
) -> list[Side]:
    """Resample the rows once for both models, by the cells of their joint table of bins."""
    samples = [_rows(tallied) for tallied in models]
    edges = [
        _edges(sample, threshold) for sample, threshold in zip(samples, thresholds, strict=True)
    ]
    shape = [len(cuts) + 1 for cuts in edges]
    bins = [above(cuts, sample.scores) for cuts, sample in zip(edges, samples, strict=True)]
    joint = counting.grouped(samples[0], bins[0] * shape[1] + bins[1], shape[0] * shape[1])
    used = np.flatnonzero(joint.rows)
    cells = joint.map(lambda sums: sums[used])
    rng = np.random.default_rng(resampling.seed)
    copies = resample.bootstrap(cells, rng, resampling.replicates, stratified=resampling.stratified)

    def side(home: Integers, cuts: Floats, threshold: float) -> Side:
        into = np.eye(len(cuts) + 1)[home]
        original, drawn = (slots.map(lambda sums: sums @ into) for slots in (cells, copies))
        return Side(original, drawn, int(np.count_nonzero(cuts >= threshold)))

    return list(map(side, np.unravel_index(used, shape), edges, thresholds))


def _rows(tallied: TalliedSource) -> Sample:
    return tallied.source.collect("compare")


def _edges(sample: Sample, threshold: float) -> Floats:
    ranks = resample.normal_shares(len(sample), _BINS) * (len(sample) - 1)
    own = [threshold] if math.isfinite(threshold) else []
    return union(np.sort(sample.scores)[ranks.round().astype(int)], own)


def _row_placements(tallied: TalliedSource) -> Floats:
    sample, cuts = _rows(tallied), tallied.tally.cuts
    slot = above(cuts, sample.scores)
    slot = 2 * slot + (np.append(cuts, np.nan)[slot] == sample.scores)
    of_positives, of_negatives = placements(tallied.tally)
    return np.asarray(np.where(sample.labels, of_positives[slot], of_negatives[slot]))
