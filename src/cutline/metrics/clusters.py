"""Rows that are not independent: those of one patient, card or machine, or of one period.

The design effect (Kish 1965) is how many times more a figure varies between clusters than it would
between independent rows. So many rows then count as one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers, ratio, sums_by
from cutline.core.rows.groups import coded
from cutline.core.tallies.tally import Slots, channels
from cutline.metrics.estimate import t_score, z_score
from cutline.metrics.resample import moments

#: With fewer clusters than this that hold a class, their spread is itself rough.
FEW_CLUSTERS = 20
#: Clusters beyond this many are pooled at random, which leaves their spread as it is.
MOST_CLUSTERS = 100_000
_STEP = 1e-6


@dataclass(frozen=True)
class ClusterSums:
    """Sums for each cluster, along the first axis. Those of different batches add."""

    keys: Integers
    sums: Floats
    pooled: bool = False

    @classmethod
    def of(cls, keys: Integers, summed: Callable[[Integers, int], Floats]) -> "ClusterSums":
        """Sum a batch, given each row's cluster and a way to sum rows into so many places."""
        may_be_many = len(keys) > 0 and int(keys.max()) - int(keys.min()) >= MOST_CLUSTERS
        if pooled := may_be_many and int(np.count_nonzero(np.diff(np.sort(keys)))) >= MOST_CLUSTERS:
            keys = keys % MOST_CLUSTERS
        own, places = coded(keys)
        return cls(own, summed(places, len(own)), pooled)

    def __add__(self, other: "ClusterSums") -> "ClusterSums":
        keys, pooled = np.concatenate([self.keys, other.keys]), self.pooled or other.pooled

        def summed(places: Integers, size: int) -> Floats:
            table = np.concatenate([self.sums, other.sums])
            columns = table.reshape(len(table), math.prod(table.shape[1:])).T
            sums = np.column_stack([sums_by(places, column, size) for column in columns])
            return sums.reshape(size, *table.shape[1:])

        both = ClusterSums.of(keys % MOST_CLUSTERS if pooled else keys, summed)
        return ClusterSums(both.keys, both.sums, pooled or both.pooled)


@dataclass(frozen=True)
class Clusters:
    """The same slots for each cluster, along a leading axis."""

    slots: Slots
    #: New data has as many periods, whatever their rows, but of other clusters as many rows.
    are_periods: bool = False

    @property
    def count(self) -> int:
        """The number of clusters that hold the rarer class, by which their spread is judged."""
        if self.are_periods:
            return len(self.slots.rows)
        sides = (self.slots.positive, self.slots.negative)
        held = [np.count_nonzero(sums["rows"].sum(axis=-1)) for sums in sides]
        return int(min(filter(None, held)))

    def variance(self, slopes: Slots) -> float:
        """Return the variance of a figure that moves so much with each sum (the delta method)."""
        parts = np.sum(self.slots.packed() * slopes.packed(), axis=(1, 2))
        return float(len(parts) * np.var(parts, ddof=1))

    @property
    def size(self) -> float:
        """The size-weighted mean number of rows of the rarer class in a cluster."""
        sides = [sums["rows"].sum(axis=-1) for sums in (self.slots.positive, self.slots.negative)]
        rows = min((each for each in sides if each.any()), key=np.sum)
        return max(float(rows @ rows / rows.sum()), 1)


def slopes(figure: Callable[[Slots], Floats], slots: Slots) -> Slots:
    """Return how much a figure moves with each of the sums."""
    table = slots.packed()
    steps = _STEP * np.abs(table).max(axis=0) * np.ones_like(table)
    nudges = np.diag(steps.ravel()).reshape(-1, *table.shape)
    moved = figure(slots.unpacked(table + nudges)) - figure(slots.unpacked(table - nudges))
    return slots.unpacked(np.nan_to_num(ratio(moved.reshape(table.shape), 2 * steps)))


def independent_variance(slopes: Slots, slots: Slots) -> float:
    """Return the variance that a figure with these slopes would have on independent rows."""
    total = 0.0
    for moves, sums in ((slopes.positive, slots.positive), (slopes.negative, slots.negative)):
        mean, deviation = moves["rows"], 0 * moves["rows"]
        for name in channels(sums):
            own = moments(sums, name)
            mean, deviation = mean + moves[name] * own[0], deviation + moves[name] * own[1]
        total += float(sums["rows"] @ (mean**2 + deviation**2))
    return total


def widened_by_t(effect: float, clusters: int, level: float) -> float:
    """Widen a design effect for having been estimated on so few clusters.

    Only the part beyond 1 is in doubt, which gives the degrees of freedom (Satterthwaite 1946).
    """
    if clusters < 2:
        return math.nan
    if effect <= 1:
        return effect
    freedom = (clusters - 1) * (effect / (effect - 1)) ** 2
    return effect * (t_score(level, freedom) / z_score(level)) ** 2
