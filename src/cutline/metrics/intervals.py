"""Intervals around the figures of a file."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.tally import HIDDEN, Slots, Tally, weight
from cutline.metrics import resample
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate
from cutline.metrics.registry import METRICS

#: More bins follow the curve more closely, and make every copy dearer.
_BINS = 384
_NO_SPREAD = 1e-12


def z_score(level: float) -> float:
    """Return how many standard errors either side hold this share of a normal distribution."""
    return NormalDist().inv_cdf((1 + level) / 2)


def t_score(level: float, freedom: float) -> float:
    """Return the same for Student's t, which is `nan` with no degrees of freedom."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + level) / 2)) if freedom < math.inf else z_score(level)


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
        self, tally: Tally, value: float, measure: str, find: Callable[[Counts, Slots], Floats]
    ) -> Estimate:
        """Return the interval of a figure that `find` reads off a whole sweep.

        This is the percentile bootstrap (Efron 1979). The copies are of pooled slots. They give
        the spread, and the exact value gives the centre.
        """
        bins = resample.binned(tally, _BINS)
        rng = np.random.default_rng(self.seed)
        copies = resample.bootstrap(bins, rng, self.replicates, stratified=self.stratified)
        errors = find(sweep(copies), copies) - find(sweep(bins), bins)
        if measure in AREAS and not np.any(np.abs(errors) > _NO_SPREAD):
            return Estimate(value, math.nan, math.nan)
        ends = (0, 1) if measure in AREAS else METRICS[measure].range
        return percentile(value, value + errors, self.level, ends)

    def copies(self, split: Slots, *, constant: bool = False) -> Counts:
        """Return copies of a rule's counts, from its flagged slot and its passed slot.

        A `constant` rule treats all rows alike, so no new row can fall on the other side.
        """
        rng = np.random.default_rng(self.seed)
        slots = split.map(lambda sums: sums.sum(keepdims=True)) if constant else split
        drawn = resample.posterior(slots, rng, self.replicates, stratified=self.stratified)
        copies = sweep(drawn)[int(split.rows[0] > 0) if constant else 1]
        if HIDDEN not in split.positive:
            return copies
        # Each known positive that a copy adds takes its hidden ones from among the negatives.
        own = weight(split.positive)
        hidden = np.nan_to_num(ratio(split.positive[HIDDEN], own))
        taken = hidden[0] * (copies.tp - own[0]), hidden[1] * (copies.fn - own[1])
        return self.with_label_error(copies.relabelled((0, 0), taken))

    def with_label_error(self, copies: Counts) -> Counts:
        """Return copies that each have their own idea of how many labels are still to come."""
        if not any(self.label_errors):
            return copies
        noise = np.random.default_rng([self.seed, 3]).standard_normal(len(copies.tp))
        flagged, passed = (np.expm1(error * noise) for error in self.label_errors)
        more = copies.tp * flagged, copies.fn * passed
        return copies.relabelled(more, more)

    def around(self, copies: Counts, measure: str, value: float, shift: float = 0) -> Estimate:
        """Return the interval of one measure of a rule, corrected by `shift`.

        The correction is taken to be as uncertain as it is large.
        """
        ends, errors = METRICS[measure].range, getattr(copies, measure) - value
        doubt = shift * np.random.default_rng([self.seed, 2]).standard_normal(len(errors))
        centre = float(np.clip(value + shift, *ends))
        return percentile(centre, value + shift + errors + doubt, self.level, ends)


def split_at(tally: Tally, threshold: float) -> Slots:
    """Return the flagged rows and the passed rows of a tally with a cut at the threshold."""
    steps = tally.gaps + tally.ties
    flagged = len(steps) if threshold == -np.inf else np.count_nonzero(tally.cuts >= threshold)
    return steps.map(lambda sums: np.array([sums[:flagged].sum(), sums[flagged:].sum()]))
