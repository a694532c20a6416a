"""Intervals from a variance, from resampled values, and from resampled bins."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cutline.core.numeric.arrays import Floats
from cutline.core.tallies.tally import Slots
from cutline.metrics.areas import AREAS
from cutline.metrics.bins import Bins
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate, z_score
from cutline.metrics.registry import METRICS

_NO_SPREAD = 1e-12


def normal(value: float, variance: float, level: float, ends: tuple[float, float]) -> Estimate:
    """Return the interval of a value whose error is normal. Rows that never vary give none."""
    margin = z_score(level) * math.sqrt(variance) if variance > _NO_SPREAD**2 else math.nan
    low, high = np.clip([value - margin, value + margin], *ends).tolist()
    return Estimate(value, low, high)


def percentile(value: float, copies: Floats, level: float, ends: tuple[float, float]) -> Estimate:
    """Return the interval that holds the middle of the copies in which the value is defined."""
    defined = copies[~np.isnan(copies)]
    if math.isnan(value) or not len(defined):
        return Estimate(value, math.nan, math.nan)
    low, high = np.clip(np.quantile(defined, [(1 - level) / 2, (1 + level) / 2]), *ends).tolist()
    return Estimate(value, min(low, value), max(high, value))


@dataclass(frozen=True)
class Resampling:
    """How intervals are drawn. `stratified` holds the prevalence still, where it is known."""

    level: float = 0.95
    replicates: int = 1000
    seed: int = 0
    stratified: bool = False
    #: The relative error that late labels put on the flagged and on the passed positives.
    label_errors: tuple[float, float] = (0.0, 0.0)

    def along(
        self, bins: Bins, value: float, measure: str, find: Callable[[Counts, Slots], Floats]
    ) -> Estimate:
        """Return the interval of a figure that `find` reads off a whole sweep.

        This is the percentile bootstrap (Efron 1979). The copies are of pooled slots. They give
        the spread, and the exact value gives the centre.
        """
        rng = np.random.default_rng(self.seed)
        copies = bins.bootstrap(rng, self.replicates, stratified=self.stratified)
        errors = find(sweep(copies), copies) - find(sweep(bins.slots), bins.slots)
        if measure in AREAS and not np.any(np.abs(errors) > _NO_SPREAD):
            return Estimate(value, math.nan, math.nan)
        ends = (0, 1) if measure in AREAS else METRICS[measure].range
        return percentile(value, value + bins.inflation(self.level) * errors, self.level, ends)
