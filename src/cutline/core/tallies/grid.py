"""Many rows as a few thousand lines, each the mean of the rows in one cell of a grid.

The grid is of class, score, and what a miss and a false alarm cost. Costs are linear in their
columns, so a line costs what its rows do. Grids add, so neither order nor batches matter.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.core.money.costs import ERRORS, CostMatrix
from cutline.core.numeric.arrays import Floats, Integers, ratio, sums_by
from cutline.core.numeric.threads import BLOCK
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.tallies.lookup import bins_of

#: A cost has a bin for each of so many doublings around its mean.
_DOUBLINGS = 16
#: The bits of a float32 that follow its exponent.
_FRACTION = 23


@dataclass(frozen=True)
class Grid:
    """The bins of score, and those of each error's cost if it varies by row."""

    cuts: Floats
    costs: CostMatrix
    #: The mean cost of a miss and of a false alarm, beyond that of a hit and of a pass.
    means: tuple[float, float]

    def lines(self, source: Source) -> Sample:
        """Sum the rows in one pass, and return a line for each cell that has any."""
        roles = list(self.costs.roles)
        sums = source.by_blocks(partial(self._sums, roles), blocks=1 + 4 * self._size // BLOCK)
        # The lines of a bin share a score, or their order would seem to part the classes.
        by_bin = sums.reshape(len(sums), len(self.cuts) + 1, -1).sum(axis=2)
        used = np.flatnonzero(sums[0])
        counts, weights, boosted, _, *amounts = sums[:, used]
        scores = np.nan_to_num(ratio(by_bin[3], by_bin[1]))
        return Sample(
            labels=used % 2 == 1,
            scores=scores[used // (self._size // len(scores))],
            weights=None if np.array_equal(weights, counts) else weights / counts,
            costs=self.costs,
            amounts={
                r: np.nan_to_num(ratio(a, weights)) for r, a in zip(roles, amounts, strict=True)
            },
            label_weights=1 + np.nan_to_num(ratio(boosted, weights)) if boosted.any() else None,
            counts=counts,
        )

    @property
    def _size(self) -> int:
        return 2 * (len(self.cuts) + 1) * math.prod(_DOUBLINGS for _ in self._varying)

    @property
    def _varying(self) -> list[int]:
        prices = self.costs.prices
        return [at for at, cells in enumerate(ERRORS) if None in map(prices.get, cells)]

    def _cells(self, rows: Sample) -> Integers:
        cells = bins_of(self.cuts, rows.scores)
        for at in self._varying:
            wrong, right = map(rows.cost, ERRORS[at])
            exponents = np.subtract(wrong, right, dtype=np.float32).view(np.int32) >> _FRACTION
            lowest = math.frexp(self.means[at])[1] + 126 - _DOUBLINGS // 2
            cells = _DOUBLINGS * cells + (exponents - lowest).clip(0, _DOUBLINGS - 1)
        return 2 * cells + rows.labels

    def _sums(self, roles: list[str], rows: Sample) -> Floats:
        """Sum each cell's observations, weight, hidden positives, scores and cost columns."""
        summed = partial(sums_by, self._cells(rows), size=self._size)
        counts = summed(rows.counts)
        boosted = np.zeros_like(counts)
        sizes = counts if rows.weights is None else summed(rows.row_weights)
        if rows.label_weights is not None:
            boosted = summed(rows.weighed(rows.positive_shares - rows.labels))
        columns = (rows.scores, *(rows.amounts[role] for role in roles))
        return np.array([counts, sizes, boosted, *(summed(rows.weighed(c)) for c in columns)])
