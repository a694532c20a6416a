"""Every metric of a confusion matrix, declared once.

Points, tables, JSON, limits, intervals and scorers all find a metric here. A formula takes
`Counts` or an operating point, may use the other metrics, and must work on whole arrays.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from cutline.core.messages import numbers
from cutline.core.money.costs import Cell
from cutline.core.numeric.arrays import Floats, ratio

Formula = Callable[[Any], Floats]


@dataclass(frozen=True)
class Metric:
    """A formula, with the values that it can take and the end that is better."""

    name: str
    label: str
    formula: Formula
    range: tuple[float, float] = (0, 1)
    better: Literal["higher", "lower"] = "higher"
    #: An amount grows with the number of rows. A ratio does not.
    is_amount: bool = False
    #: Whether a printed operating point shows it, and under which heading.
    heading: str | None = None
    digits: int = 4
    #: What it is in plain words, after a number or a percentage: "80% of real cases caught".
    plainly: str = ""
    #: For a plain proportion, the outcomes that it counts and the rest of those that it is out of.
    #: It then has an exact interval, and can be guaranteed.
    proportion: tuple[tuple[Cell, ...], tuple[Cell, ...]] | None = None

    @property
    def sign(self) -> int:
        """1 if more is better, and otherwise -1."""
        return 1 if self.better == "higher" else -1

    @property
    def is_monotone(self) -> bool:
        """Whether the metric is a proportion of rows that the threshold does not choose."""
        cells = {cell for part in self.proportion or () for cell in part}
        return bool(cells) and cells not in ({"tp", "fp"}, {"tn", "fn"})

    def parts(self, counts: Any) -> tuple[Floats, Floats]:
        """Return the rows that a proportion counts, and the rest of those that it is out of."""
        if self.proportion is None:
            raise TypeError(f"{self.name} is no proportion.")
        own, rest = (sum(getattr(counts, cell) for cell in cells) for cells in self.proportion)
        return np.asarray(own), np.asarray(rest)

    def write(self, value: float) -> str:
        """Write a value that was counted."""
        return numbers.amount(value) if self.is_amount else numbers.share(value, self.digits)


def _matthews(c: Any) -> Floats:
    spread = np.sqrt(c.alerts * (c.fn + c.tn) * (c.tp + c.fn) * (c.fp + c.tn))
    return ratio(c.tp * c.tn - c.fp * c.fn, spread)


def _cost(c: Any) -> Floats:
    total: Floats = c.spent("fn")
    for cell in ("fp", "tp", "tn"):
        if c.prices[cell] != 0:
            total = total + c.spent(cell)
    return total


def _net_benefit(c: Any) -> Floats:
    """Hits less false alarms, each weighed by the threshold's odds (Vickers and Elkin 2006)."""
    return ratio(c.tp - c.fp * ratio(c.risk, 1 - c.risk), c.rows)


def _value_recall(c: Any) -> Floats:
    if not c.prices:
        return np.full(np.shape(c.tp), np.nan)
    return ratio(c.averted, c.averted + c.spent("fn"))


def _quotient(top: Floats, bottom: Floats) -> Floats:
    """Divide one rate by another, which is undefined and not infinite where that is 0."""
    return np.where(bottom > 0, ratio(top, bottom), np.nan)


#: In the order of a table's columns, so a new metric goes at the end.
_DECLARED = (
    Metric(
        "alerts",
        "alerts",
        lambda c: c.tp + c.fp,
        (0, math.inf),
        "lower",
        is_amount=True,
        plainly="alerts",
    ),
    Metric(
        "precision",
        "precision",
        lambda c: ratio(c.tp, c.alerts),
        heading="precision",
        plainly="real",
        proportion=(("tp",), ("fp",)),
    ),
    Metric(
        "recall",
        "recall",
        lambda c: ratio(c.tp, c.tp + c.fn),
        heading="recall",
        plainly="caught",
        proportion=(("tp",), ("fn",)),
    ),
    Metric(
        "fpr",
        "false positive rate",
        lambda c: ratio(c.fp, c.fp + c.tn),
        better="lower",
        heading="FPR",
        plainly="of harmless rows flagged",
        proportion=(("fp",), ("tn",)),
    ),
    Metric("f1", "F1", lambda c: ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn), heading="F1"),
    Metric("mcc", "Matthews' correlation", _matthews, (-1, 1), heading="MCC"),
    Metric(
        "lift",
        "lift",
        lambda c: ratio(c.precision, ratio(c.tp + c.fn, c.alerts + c.fn + c.tn)),
        (0, math.inf),
        heading="lift",
        digits=2,
    ),
    Metric("cost", "cost", _cost, (-math.inf, math.inf), "lower", is_amount=True, heading="cost"),
    Metric(
        "specificity",
        "specificity",
        lambda c: ratio(c.tn, c.tn + c.fp),
        proportion=(("tn",), ("fp",)),
    ),
    Metric(
        "npv",
        "NPV",
        lambda c: ratio(c.tn, c.tn + c.fn),
        heading="NPV",
        plainly="of passed rows harmless",
        proportion=(("tn",), ("fn",)),
    ),
    Metric(
        "lr_positive",
        "positive likelihood ratio",
        lambda c: _quotient(c.recall, c.fpr),
        (0, math.inf),
        digits=3,
    ),
    Metric(
        "lr_negative",
        "negative likelihood ratio",
        lambda c: _quotient(1 - c.recall, c.specificity),
        (0, math.inf),
        "lower",
        digits=3,
    ),
    Metric("youden", "Youden's J", lambda c: c.recall - c.fpr, (-1, 1)),
    Metric(
        "alert_rate",
        "alert rate",
        lambda c: ratio(c.alerts, c.alerts + c.fn + c.tn),
        better="lower",
        plainly="of all rows flagged",
        proportion=(("tp", "fp"), ("fn", "tn")),
    ),
    Metric("net_benefit", "net benefit", _net_benefit, (-math.inf, 1)),
    Metric("value_recall", "value recall", _value_recall, plainly="of the money caught"),
)

METRICS = {metric.name: metric for metric in _DECLARED}
