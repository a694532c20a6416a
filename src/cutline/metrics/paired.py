"""The uncertainty of a difference between two models on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Step
from cutline.core.tallies import counting
from cutline.core.tallies.lookup import bins_of
from cutline.core.tallies.tally import Slots
from cutline.metrics import delong as delongs
from cutline.metrics import resample
from cutline.metrics.bins import Bins, ClusteredBins, even_cuts
from cutline.metrics.estimate import Estimate
from cutline.metrics.intervals import Resampling, normal
from cutline.metrics.scored import ScoredData

#: The joint table has the square of this many cells, so more bins soon cost more than they add.
_BINS = 96


@dataclass(frozen=True)
class Contrast(Estimate):
    """A difference with its interval, its z statistic and its two-sided p-value."""

    z: float
    p: float


@dataclass(frozen=True)
class Side:
    """One model's bins, and their copies."""

    bins: Bins
    copies: Slots


def scored_by(model: str) -> Step[Sample]:
    """Return a function that gives rows the scores of one of their models."""
    return lambda rows: replace(rows, scores=rows.other_scores[model])


def delong(a: ScoredData, b: ScoredData, as_b: Step[Sample]) -> Contrast:
    """Test a difference in ROC-AUC (DeLong, DeLong and Clarke-Pearson 1988)."""
    one, other = delongs.placer(a.tally), delongs.placer(b.tally)
    difference = a.area("roc_auc") - b.area("roc_auc")
    variance = delongs.variance_on_rows(a.source, lambda rows: one(rows) - other(as_b(rows)), 0.95)
    interval = normal(difference, variance, 0.95, (-1, 1))
    z = math.nan if math.isnan(interval.low) else difference / math.sqrt(variance)
    return Contrast(difference, interval.low, interval.high, z, math.erfc(abs(z) / math.sqrt(2)))


def bootstrap(
    a: ScoredData, b: ScoredData, as_b: Step[Sample], resampling: Resampling
) -> list[Side]:
    """Resample the rows once for both models: by cluster, or by the cells of their joint bins."""
    copies, stratified = resampling.replicates, resampling.stratified
    cuts = [even_cuts(data.tallied, _BINS) for data in (a, b)]
    if a.is_clustered:  # The same seed picks the same clusters for both.
        both = map(ClusteredBins.of, (a.tallied, b.tallied), cuts)
        seeded = partial(np.random.default_rng, resampling.seed)
        return [Side(own, own.bootstrap(seeded(), copies, stratified=stratified)) for own in both]
    joint = a.source.by_blocks(partial(_joint, cuts=cuts, as_b=as_b))
    used, shape = np.flatnonzero(joint.rows), [len(own) + 1 for own in cuts]
    cells = joint.map(lambda sums: sums[used])
    rng = np.random.default_rng(resampling.seed)
    drawn = resample.bootstrap(cells, rng, copies, stratified=stratified)

    def side(home: Integers, size: int) -> Side:
        into = np.eye(size)[home]
        original, own = (
            resample.possible(slots.map(lambda sums: sums @ into)) for slots in (cells, drawn)
        )
        return Side(Bins(original), own)

    return list(map(side, np.unravel_index(used, shape), shape))


def _joint(rows: Sample, cuts: Sequence[Floats], as_b: Step[Sample]) -> Slots:
    sizes = [len(own) + 1 for own in cuts]
    places = bins_of(cuts[0], rows.scores) * sizes[1] + bins_of(cuts[1], as_b(rows).scores)
    return counting.grouped(rows, places, sizes[0] * sizes[1])
