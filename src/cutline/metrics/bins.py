"""A sweep pooled into few enough bins to resample."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.core.numeric.arrays import Floats, distinct, ratio, running
from cutline.core.rows.sample import Sample
from cutline.core.tallies import counting
from cutline.core.tallies.lookup import bins_of
from cutline.core.tallies.tallied import TalliedSource
from cutline.core.tallies.tally import Slots, Sums
from cutline.metrics import resample
from cutline.metrics.clusters import Clusters, widened_by_t
from cutline.metrics.counts import sweep
from cutline.metrics.estimate import t_score, z_score
from cutline.metrics.registry import Metric

#: Clusters are pooled at random into so many bundles. More steady the spread, and take longer.
_BUNDLES = 512


@dataclass(frozen=True)
class Bins:
    """Bins of independent rows, in order of falling score."""

    slots: Slots

    def bootstrap(self, rng: np.random.Generator, copies: int, *, stratified: bool) -> Slots:
        """Return copies of the bins, as if the data had been drawn again."""
        return resample.bootstrap(self.slots, rng, copies, stratified=stratified)

    def thinned(self, kept_shares: Callable[[Floats], Floats]) -> Slots:
        """Return copies that each keep some rows. `kept_shares` is given the rows of each group."""

        def side(sums: Sums) -> Sums:
            shares = kept_shares(sums["rows"])
            return {name: shares * values for name, values in sums.items()}

        return Slots(side(self.slots.positive), side(self.slots.negative), self.slots.prices)

    def inflation(self, level: float) -> float:
        """Return how many times more the data varies than its copies do."""
        return 1.0

    def design_effects(self, metric: Metric, level: float) -> Floats:
        """Return how many rows count as one for a proportion, at each edge of the bins."""
        return np.ones(len(self.slots) + 1)


@dataclass(frozen=True)
class ClusteredBins(Bins):
    """Bins whose clusters are drawn and dealt whole (Field and Welsh 2007)."""

    bundles: Clusters

    @classmethod
    def of(cls, tallied: TalliedSource, cuts: Floats) -> "ClusteredBins":
        """Count each bundle of clusters in the bins that end at some cuts, in one more pass."""
        table = tallied.source.total(partial(_by_bundle, cuts=cuts))
        used = np.flatnonzero(table.rows.sum(axis=1))
        return cls(table.map(lambda sums: sums.sum(axis=0)), Clusters(table.map(lambda s: s[used])))

    def without_empty(self) -> "ClusteredBins":
        """Return the bins that have rows."""
        used = np.flatnonzero(self.slots.weight > 0)
        slots, bundles = (
            each.map(lambda sums: sums[..., used]) for each in (self.slots, self.bundles.slots)
        )
        return ClusteredBins(slots, Clusters(bundles))

    def bootstrap(self, rng: np.random.Generator, copies: int, *, stratified: bool) -> Slots:
        size = len(self.bundles.slots.rows)
        picks = rng.multinomial(size, np.full(size, 1 / size), copies).astype(np.float64)
        drawn = self.bundles.slots.map(lambda sums: picks @ sums)
        return resample.rescaled(drawn, self.slots, stratified=stratified)

    def thinned(self, kept_shares: Callable[[Floats], Floats]) -> Slots:
        kept = kept_shares(np.ones(len(self.bundles.slots.rows)))
        kept[~kept.any(axis=1)] = 1  # With few clusters, a copy may have lost them all.
        return self.bundles.slots.map(lambda sums: kept @ sums)

    def inflation(self, level: float) -> float:
        if (count := self.bundles.count) < 2:
            return math.nan
        return math.sqrt(count / (count - 1)) * t_score(level, count - 1) / z_score(level)

    def design_effects(self, metric: Metric, level: float) -> Floats:
        """Return each edge's design effect, or their mean if more: few errors may hide one."""
        positive, negative = self.bundles.slots.positive, self.bundles.slots.negative
        observed = Slots({"rows": positive["rows"]}, {"rows": negative["rows"]}, {})
        own, rest = metric.parts(sweep(observed))
        trials, count = (own + rest).sum(axis=0), self.bundles.count
        share = np.nan_to_num(ratio(own.sum(axis=0), trials))
        between = np.sum((own - share * (own + rest)) ** 2, axis=0) * count / max(count - 1, 1)
        alone, weights = trials * share * (1 - share), share * (1 - share)
        effects = np.nan_to_num(ratio(between, alone), nan=1, posinf=1)
        mean = float(np.average(effects, weights=weights)) if weights.any() else self.bundles.size
        return np.array([widened_by_t(max(each, mean, 1), count, level) for each in effects])


def even_cuts(tallied: TalliedSource, bins: int) -> Floats:
    """Return cuts that are about evenly spaced on the normal scores of the ranks."""
    tally, survey = tallied.tally.outline, tallied.survey
    reached = running(tally.gaps.weight + tally.ties.weight)
    ranks = resample.normal_shares(tally.total.rows[0], bins) * reached[-1]
    scores = np.concatenate([[survey.highest], tally.cuts, [survey.lowest]])
    # Halved, two scores cannot be so far apart that their distance overflows.
    return distinct(2 * np.interp(ranks, reached, scores / 2))


def _by_bundle(rows: Sample, cuts: Floats) -> Slots:
    size = len(cuts) + 1
    places = np.asarray(rows.clusters) % _BUNDLES * size + bins_of(cuts, rows.scores)
    return counting.grouped(rows, places, _BUNDLES * size).map(lambda sums: sums.reshape(-1, size))
