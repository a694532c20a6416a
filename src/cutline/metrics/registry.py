"""Every metric of a confusion matrix, declared once.

Points, tables, JSON, limits, intervals and scorers all find a metric here. A formula takes
`Counts` or an operating point, may use the other metrics, and must work on whole arrays.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from cutline.core import numbers
from cutline.core.arrays import Floats, ratio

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
    #: For a share of one class, the outcome that is good and the other. It can then be guaranteed.
    binomial: tuple[str, str] | None = None

    @property
    def sign(self) -> int:
        """1 if more is better, and otherwise -1."""
        return 1 if self.better == "higher" else -1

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
    ),
    Metric(
        "recall",
        "recall",
        lambda c: ratio(c.tp, c.tp + c.fn),
        heading="recall",
        plainly="caught",
        binomial=("tp", "fn"),
    ),
    Metric(
        "fpr",
        "false positive rate",
        lambda c: ratio(c.fp, c.fp + c.tn),
        better="lower",
        heading="FPR",
        plainly="of harmless rows flagged",
        binomial=("tn", "fp"),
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
    Metric("specificity", "specificity", lambda c: ratio(c.tn, c.tn + c.fp), binomial=("tn", "fp")),
    Metric("npv", "negative predictive value", lambda c: ratio(c.tn, c.tn + c.fn), heading="NPV"),
)

METRICS = {metric.name: metric for metric in _DECLARED}
