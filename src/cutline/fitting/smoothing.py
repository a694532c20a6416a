"""A cost curve without the file's noise in it.

Flagging a slot's rows saves something (its misses) and wastes something (its false alarms). The
log of the ratio of the two is fitted locally by a straight line, along the normal scores of the
ranks (local likelihood: Loader 1996). Wherever a narrower window clearly disagrees, it overrules
the wider one (Lepski's method), so that a sharp edge in the scores stays sharp.
"""

from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats, ratio, running
from cutline.core.costs import Cell, Prices
from cutline.core.tally import Slots, Sums, squares, weight, weight_squares

#: The widest window, in normal scores, for 75 rows of the rarer class. It narrows as their number
#: to the power -1/5. `benchmarks/decisions.py` measures the regret that these constants give.
_BANDWIDTH, _AT_ROWS = 0.3, 75
_NARROWINGS = (2, 4, 8)
#: In standard errors. Fewer follow a sharp edge more closely, and follow noise too.
_DISAGREEMENT = 2.0
#: The fraction of a row added to each window, so that an empty one has a finite logarithm.
_PRIOR = 0.05

_CELLS: tuple[tuple[Cell, Cell], ...] = (("fn", "tp"), ("fp", "tn"))


@dataclass(frozen=True)
class Stakes:
    """What flagging each slot saves and wastes. Neither is negative."""

    saved: Floats
    wasted: Floats

    @classmethod
    def of(cls, slots: Slots) -> "Stakes":
        """Return the stakes as the rows have them."""
        gain, loss = error_costs(slots)
        return cls(
            np.maximum(gain, 0) - np.minimum(loss, 0), np.maximum(loss, 0) - np.minimum(gain, 0)
        )

    def errors(self) -> tuple[Floats, Floats]:
        """Return the savings forgone and the waste, from flagging the first 0, 1, 2, ... slots."""
        return running(self.saved[..., ::-1])[..., ::-1], running(self.wasted)


def error_costs(slots: Slots) -> tuple[Floats, Floats]:
    """Return what missing each slot's positives, and flagging its negatives, adds to the cost."""

    def spent(sums: Sums, cell: Cell) -> Floats:
        price = slots.prices[cell]
        return sums[cell] if price is None else price * weight(sums)

    gain, loss = (
        spent(sums, wrong) - spent(sums, right)
        for sums, (wrong, right) in zip((slots.positive, slots.negative), _CELLS, strict=True)
    )
    return gain, loss


def units(slots: Slots) -> list[float]:
    """Return the money that one positive, and one negative, typically has at stake."""
    sides = zip((slots.positive, slots.negative), _CELLS, strict=True)
    return [_unit(sums, slots.prices, cells) for sums, cells in sides]


class Smoother:
    """Smooths the stakes of some bins, or of resampled copies of them."""

    def __init__(self, bins: Slots) -> None:
        from scipy.special import ndtri

        reached = running(bins.weight)
        self._centres = (reached[:-1] + reached[1:]) / 2
        normal = ndtri(np.clip(self._centres / reached[-1], 1e-15, 1 - 1e-15))
        self._distances = normal[:, None] - normal
        rare = min(bins.positive["rows"].sum(), bins.negative["rows"].sum())
        self._widths = [_BANDWIDTH * (rare / _AT_ROWS) ** -0.2 / n for n in (1, *_NARROWINGS)]
        self._kernels = [_gaussian(self._distances / width) for width in self._widths]
        self.units = units(bins)

    def __call__(self, bins: Slots) -> Stakes:
        raw, widest = Stakes.of(bins), self._kernels[0]
        rows = np.stack([raw.saved / self.units[0], raw.wasted / self.units[1]])
        odds, _ = self._log_odds(rows, 0)
        for window in range(1, len(self._kernels)):
            narrow, error = self._log_odds(rows, window)
            odds = np.clip(odds, narrow - _DISAGREEMENT * error, narrow + _DISAGREEMENT * error)
        share = (1 + np.tanh((odds + np.log(self.units[0] / self.units[1])) / 2)) / 2
        per_row = ratio((raw.saved + raw.wasted) @ widest, bins.weight @ widest)
        at_stake = bins.weight * np.nan_to_num(per_row)
        return Stakes(at_stake * share, at_stake * (1 - share))

    def break_even(self, bins: Slots, stakes: Stakes) -> float:
        """Return the number of alerts at which the smoothed cost is least."""
        edge = int(np.add(*stakes.errors()).argmin())
        if edge in (0, len(bins)):
            return float(bins.weight[:edge].sum())
        around = slice(edge - 1, edge + 1)
        loss_per_row = ((stakes.wasted - stakes.saved) / bins.weight)[around]
        return float(np.interp(0, loss_per_row, self._centres[around]))

    def _log_odds(self, rows: Floats, window: int) -> tuple[Floats, Floats]:
        """Return the local fit of log(saved / wasted), in rows, and its standard error.

        A density whose logarithm is locally straight is the kernel sum, less a term in the
        window's mean offset. So the fit needs no iteration.
        """
        kernel, width = self._kernels[window], self._widths[window]
        mass = rows @ kernel + _PRIOR
        offset = rows @ (kernel * self._distances) / mass
        density = np.log(mass) - offset**2 / (2 * width**2)
        variance = (rows @ kernel**2 + _PRIOR) / mass**2
        return density[0] - density[1], np.sqrt(variance[0] + variance[1])


def _gaussian(distances: Floats) -> Floats:
    # Far tails are cut to zero: subnormal numbers would slow every product with them.
    return np.where(np.abs(distances) < 8, np.exp(-np.minimum(distances**2, 64) / 2), 0)


def _unit(sums: Sums, prices: Prices, cells: tuple[Cell, Cell]) -> float:
    """Return the sum of squares over the sum: the size of a row, as far as noise goes."""
    fixed = abs((prices[cells[0]] or 0) - (prices[cells[1]] or 0))
    varying = [cell for cell in cells if prices[cell] is None]
    square = fixed**2 * weight_squares(sums).sum() + sum(sums[squares(c)].sum() for c in varying)
    total = fixed * weight(sums).sum() + sum(np.abs(sums[cell]).sum() for cell in varying)
    return float(square / total) if square else 1e-100
