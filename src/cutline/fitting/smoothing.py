"""A cost curve without the file's noise in it.

Flagging a slot's rows saves something (its misses) and wastes something (its false alarms). The
ratio of the two, in rows of each class, is fitted by `odds_curve`.
"""

from dataclasses import dataclass

import numpy as np

from cutline.core.money.costs import ERRORS, Cell, Prices
from cutline.core.numeric.arrays import Floats, running
from cutline.core.tallies.tally import Slots, Sums, squares, weight, weight_squares
from cutline.fitting.odds_curve import odds_curve

#: The choice moves this share of the way to the file's own optimum. More helps where the curves
#: fit badly, and adds noise elsewhere. `benchmarks/promises.py` measures the regret.
TOWARDS_THE_FILE = 0.2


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
    return slots.spent("fn") - slots.spent("tp"), slots.spent("fp") - slots.spent("tn")


def units(slots: Slots) -> list[float]:
    """Return the money that one positive, and one negative, typically has at stake."""
    sides = zip((slots.positive, slots.negative), ERRORS, strict=True)
    return [_unit(sums, slots.prices, cells) for sums, cells in sides]


class Smoother:
    """Smooths the stakes of some bins, or of resampled copies of them."""

    def __init__(self, bins: Slots, design_effect: float = 1.0) -> None:
        self._bins, self.units = bins, [unit * design_effect for unit in units(bins)]
        rows = self._rows(Stakes.of(bins))
        # With nothing to save or nothing to waste, or with one bin, there is nothing to smooth.
        self._curve = odds_curve(*rows) if len(bins) > 1 and all(map(np.any, rows)) else None

    def __call__(self, bins: Slots) -> Stakes:
        if self._curve is None:
            return Stakes.of(bins)
        rows = self._rows(Stakes.of(bins))
        chance = self._curve.chance if bins is self._bins else self._curve.refitted(*rows)
        size = np.add(*rows)
        return Stakes(size * chance * self.units[0], size * (1 - chance) * self.units[1])

    def break_even(self, stakes: Stakes, own_optimum: float) -> float:
        """Return the number of alerts to take, given that which is best on the file itself."""
        edge, sizes = int(np.add(*stakes.errors()).argmin()), self._bins.weight
        if edge in (0, len(sizes)):
            return float(sizes[:edge].sum())
        around = slice(edge - 1, edge + 1)
        loss_per_row = ((stakes.wasted - stakes.saved) / sizes)[around]
        least = float(np.interp(0, loss_per_row, (np.cumsum(sizes) - sizes / 2)[around]))
        return least + TOWARDS_THE_FILE * (own_optimum - least)

    def _rows(self, stakes: Stakes) -> tuple[Floats, Floats]:
        return stakes.saved / self.units[0], stakes.wasted / self.units[1]


def _unit(sums: Sums, prices: Prices, cells: tuple[Cell, Cell]) -> float:
    """Return the sum of squares over the sum: the size of a row, as far as noise goes."""
    fixed = abs((prices[cells[0]] or 0) - (prices[cells[1]] or 0))
    varying = [cell for cell in cells if prices[cell] is None]
    square = fixed**2 * weight_squares(sums).sum() + sum(sums[squares(c)].sum() for c in varying)
    total = fixed * weight(sums).sum() + sum(np.abs(sums[cell]).sum() for cell in varying)
    return float(square / total) if square else 1e-100
