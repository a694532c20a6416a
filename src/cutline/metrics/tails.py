"""How large a cost can be. A few misses seldom show it, but the other rows' amounts do."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.numeric.arrays import Floats, ratio, sums_by
from cutline.core.rows.sample import Sample

#: An amount's bin is its sign, its exponent and two more binary digits: four bins to a doubling.
_DROPPED_BITS, _BINS = 21, 2048
#: A class's amounts are taken to be larger or smaller than the rest beyond so many standard errors.
_DIFFERENT = 1.5


@dataclass(frozen=True)
class Amounts:
    """The rows and their total in bins of amount, by [class][bin]. Those of batches add."""

    rows: Floats
    total: Floats

    @classmethod
    def in_slots(
        cls, amounts: Floats, rows: Sample, slots: Any, size: int
    ) -> "tuple[Amounts, ...]":
        """Count a batch of rows in each of `size` slots, given each row's."""
        bins = amounts.astype(np.float32).view(np.uint32) >> _DROPPED_BITS
        places = np.multiply(2 * slots.astype(np.uint8) + rows.labels, _BINS, dtype=np.intp)
        places += bins
        total = amounts if rows.counts is None else rows.counts * amounts
        sums = np.array([sums_by(places, each, 2 * size * _BINS) for each in (rows.counts, total)])
        sums[:, :: _BINS // 2] = 0  # An amount of 0 says nothing of the others.
        return tuple(cls(*own) for own in sums.reshape(2, size, 2, _BINS).swapaxes(0, 1))

    def __add__(self, other: "Amounts") -> "Amounts":
        return Amounts(self.rows + other.rows, self.total + other.total)

    def unseen(self, label: bool, quantiles: Floats) -> Floats:
        """Return what a row of one class may cost if it is dearer than those that were seen.

        The next row beats all of m others once in m + 1, so it is drawn from that share of the
        top of all the rows. The class's own rows say whether its amounts run on another scale.
        """
        rows, total = self.rows.sum(axis=0), self.total.sum(axis=0)
        if not len(used := np.flatnonzero(rows)):
            return np.zeros_like(quantiles)
        means = total[used] / rows[used]
        order = np.argsort(-np.abs(means), kind="stable")
        means, rows, own = means[order], rows[used][order], self.rows[int(label)][used][order]
        depths = quantiles * rows.sum() / (own.sum() + 1)
        drawn = means[np.minimum(np.searchsorted(np.cumsum(rows), depths), len(means) - 1)]
        return np.asarray(drawn * _scale(np.log(np.abs(means) + 1e-300), rows, own))


def _scale(logs: Floats, rows: Floats, own: Floats) -> float:
    """Return the ratio of some rows' geometric mean to that of all, less what chance explains."""
    if not own.any():
        return 1.0
    centre = np.average(logs, weights=rows)
    error = np.sqrt(ratio(np.average((logs - centre) ** 2, weights=rows), own.sum()))
    gap = np.average(logs, weights=own) - centre
    return float(np.exp(np.sign(gap) * max(abs(gap) - _DIFFERENT * error, 0)))
