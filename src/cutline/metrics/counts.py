"""The confusion matrix."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from cutline.core.money.costs import CELLS, Cell, Prices
from cutline.core.numeric.arrays import Floats, ratio, running
from cutline.core.numeric.threads import in_threads
from cutline.core.tallies.tally import HIDDEN, Slots, Sums, weight
from cutline.metrics.registry import METRICS

#: What the hits would have cost, had they been missed.
AVERTED = "averted"


@dataclass(frozen=True)
class Counts:
    """One confusion matrix, or an array of them. Each registered metric is an attribute."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    prices: Prices
    #: The summed cost of each outcome whose cost varies by row, and then also `AVERTED`.
    money: Mapping[str, Floats]
    #: The probability that the threshold stands for, if it is on scores that are probabilities.
    risk: Any = math.nan

    def __getitem__(self, index: Any) -> "Counts":
        return self.map(lambda values: values[..., index])

    def __add__(self, other: "Counts") -> "Counts":
        cells = (getattr(self, cell) + getattr(other, cell) for cell in CELLS)
        money = {cell: values + other.money[cell] for cell, values in self.money.items()}
        tp, fp, fn, tn = cells
        return Counts(tp, fp, fn, tn, self.prices, money)

    def map(self, change: Callable[[Floats], Any]) -> "Counts":
        """Apply one function to every count and sum of money."""
        money = {cell: change(values) for cell, values in self.money.items()}
        tp, fp, fn, tn = map(change, (self.tp, self.fp, self.fn, self.tn))
        return Counts(tp, fp, fn, tn, self.prices, money)

    def __getattr__(self, name: str) -> Floats:
        if name not in METRICS:
            raise AttributeError(name)
        values = vars(self)[name] = METRICS[name].formula(self)
        return values

    @property
    def positives(self) -> Floats:
        """The positives, flagged or not."""
        return self.tp + self.fn

    @property
    def rows(self) -> Floats:
        """All the rows."""
        return self.alerts + self.fn + self.tn

    def spent(self, cell: Cell) -> Floats:
        """Return the total cost of one outcome."""
        price = self.prices[cell]
        return self.money[cell] if price is None else price * getattr(self, cell)

    @property
    def averted(self) -> Floats:
        """What the hits would have cost, had they been missed."""
        price = self.prices["fn"]
        return self.money[AVERTED] if price is None else price * self.tp

    def at_risk(self, risk: Any) -> "Counts":
        """Return the counts of a threshold that stands for this probability."""
        return replace(self, risk=np.where((risk >= 0) & (risk < 1), risk, np.nan))

    @property
    def gross(self) -> Floats:
        """The money that changes hands, gains counted as well as losses: the scale of `cost`."""
        return reduce(np.add, (np.abs(self.spent(cell)) for cell in CELLS))

    def bounded(self) -> "Counts":
        """Cap the positives: by chance, more may be estimated than there are rows."""
        tp, fp = self.tp + np.minimum(self.fp, 0), np.maximum(self.fp, 0)
        fn, tn = self.fn + np.minimum(self.tn, 0), np.maximum(self.tn, 0)
        return Counts(tp, fp, fn, tn, self.prices, self.money)

    def relabelled(self, more_positives: Sequence[Any], fewer_negatives: Sequence[Any]) -> "Counts":
        """Change the flagged and the passed rows of each class. Their money keeps in proportion."""
        cells = {
            "tp": self.tp + more_positives[0],
            "fn": self.fn + more_positives[1],
            "fp": np.maximum(self.fp - fewer_negatives[0], 0),
            "tn": np.maximum(self.tn - fewer_negatives[1], 0),
        }
        growth = {
            cell: np.nan_to_num(ratio(rows, getattr(self, cell)), nan=1, posinf=1)
            for cell, rows in cells.items()
        }
        growth[AVERTED] = growth["tp"]
        money = {name: sums * growth[name] for name, sums in self.money.items()}
        return Counts(**cells, prices=self.prices, money=money)

    def at_alerts(self, alerts: Any) -> "Counts":
        """Interpolate along each sweep. Inside a tie, this is the mean over the tie's orders."""
        if self.tp.ndim == 1:
            return self.map(lambda values: np.interp(alerts, self.alerts, values))
        return self.map(
            lambda values: np.array(list(map(partial(np.interp, alerts), self.alerts, values)))
        )


def joined(parts: Sequence[Counts]) -> Counts:
    """Put arrays of counts end to end."""
    tp, fp, fn, tn = (np.concatenate([getattr(part, cell) for part in parts]) for cell in CELLS)
    money = {cell: np.concatenate([part.money[cell] for part in parts]) for cell in parts[0].money}
    return Counts(tp, fp, fn, tn, parts[0].prices, money)


def stacked(counts: Sequence[Counts]) -> Counts:
    """Return single confusion matrices as one array of them."""
    return joined([each.map(np.atleast_1d) for each in counts])


def sweep(slots: Slots, *, bounded: bool = True) -> Counts:
    """Return the counts from flagging the first 0, 1, 2, ... slots.

    Estimated counts that will be added up must not be `bounded`, which would bias their sum.
    """

    def split(side: tuple[Sums, Cell, Cell]) -> tuple[Floats, Floats, dict[str, Floats]]:
        sums, flagged, passed = side
        money: dict[str, Floats] = {flagged: running(sums[flagged])} if flagged in sums else {}
        if passed in sums:
            money[passed] = _remaining(sums[passed])
        if "fn" in sums:
            money[AVERTED] = running(sums["fn"])
        reached = running(weight(sums))
        # Whole numbers subtract exactly. Weights would leave a residue where nothing is left.
        left = _remaining(sums["weight"]) if "weight" in sums else reached[..., -1:] - reached
        return reached, left, money

    sides: list[tuple[Sums, Cell, Cell]] = [
        (slots.positive, "tp", "fn"),
        (slots.negative, "fp", "tn"),
    ]
    (tp, fn, hits), (fp, tn, alarms) = in_threads(split, sides, len(slots))
    counts = Counts(tp, fp, fn, tn, slots.prices, hits | alarms)
    return counts.bounded() if bounded and HIDDEN in slots.positive else counts


def _remaining(values: Floats) -> Floats:
    return running(values[..., ::-1])[..., ::-1]
