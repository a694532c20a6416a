"""How well the rows that were let through can stand for the blocked ones, stratum by stratum."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.assessment.labels.blocked import Strata
from cutline.assessment.labels.propensities import is_one_value, miss_cost
from cutline.core.numeric.arrays import Floats, ratio, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source

#: Blocked rows differ in cost at this many standard errors. Fewer would notice a smaller flaw in
#: the sample, and more often find one that is not there.
_DIFFERENT = 4.5
#: Blocked rows are scattered if over this share of them lie among so many times their number.
_FEW, _WIDE = 0.05, 1.5

_ROWS, _POSITIVES, _SIZE, _SIZE_SQUARED = range(4)


@dataclass(frozen=True)
class BlockedRows:
    """The sums of the rows in each stratum."""

    strata: Strata
    #: By quantity, by whether blocked, and by stratum.
    sums: Floats

    @classmethod
    def of(cls, source: Source, strata: Strata) -> "BlockedRows":
        """Sum the rows, in one pass."""
        return cls(strata, source.total(partial(_sums, strata=strata)))

    @property
    def blocked(self) -> float:
        """The weight of the rows that were blocked."""
        return float(self.strata.weights[1].sum())

    @property
    def scattered(self) -> float:
        """The blocked rows that lie thinly among many others, if they are more than a few.

        A threshold that moved leaves a narrow band partly blocked. Another model leaves a wide one.
        """
        passed, blocked = self.sums[_ROWS]
        shares = np.nan_to_num(ratio(blocked, passed + blocked))
        thin = (blocked > 0) & (shares < shares.max() / 2)
        is_wide = passed @ thin > _WIDE * blocked.sum()
        return float(blocked @ thin) if is_wide and blocked @ thin > _FEW * blocked.sum() else 0.0

    @property
    def mostly_blocked(self) -> tuple[float, float, float]:
        """Where most rows were blocked: all rows, those let through, and their positives."""
        passed, blocked = self.sums[_ROWS]
        mostly = blocked > passed
        return (passed + blocked) @ mostly, passed @ mostly, self.sums[_POSITIVES, 0] @ mostly

    @property
    def unrepresented(self) -> float:
        """The blocked rows of the strata in which next to none were let through."""
        passed, blocked = self.sums[_ROWS]
        return float(blocked @ ((passed < 5) & (blocked > 4 * passed)))

    @property
    def differ_in_cost(self) -> bool:
        """Whether a miss would clearly cost more, or less, on the rows that were blocked."""
        rows, total, squares = self.sums[[_ROWS, _SIZE, _SIZE_SQUARED]]
        if is_one_value(rows[1].sum(), total[1].sum(), squares[1].sum()):
            return False  # One value stands for theirs, as it is known only with the outcome.
        both = np.flatnonzero(rows.min(axis=0) > 0)
        rows, total, squares = rows[:, both], total[:, both], squares[:, both].sum(axis=0)
        size, mean = rows.sum(axis=0), total.sum(axis=0) / rows.sum(axis=0)
        variance = np.sum((squares / size - mean**2) * rows[0] * rows[1] / size)
        excess = np.sum(total[1] - rows[1] * mean)
        return bool(
            variance > 1e-9 * squares.sum() and abs(excess) > _DIFFERENT * math.sqrt(variance)
        )


def _sums(rows: Sample, strata: Strata) -> Floats:
    size = strata.weights.shape[1]
    places = strata.of_rows(rows) + size * rows.unobserved
    miss = np.arcsinh(miss_cost(rows))  # This tames a long tail.
    quantities = (1.0, rows.labels, miss, miss**2)
    sums = [sums_by(places, each * rows.observations, 2 * size) for each in quantities]
    return np.reshape(sums, (len(quantities), 2, size))
