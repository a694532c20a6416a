"""What to optimise, and the limits that must hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.metrics.counts import Counts
from cutline.metrics.sweep import ROUNDING

Maximize = Literal["recall", "precision"]

#: Each limit's name says which measure it holds, and whether from below or from above.
LIMITS = ("min_precision", "min_recall", "max_fpr", "max_alerts")


def measure_of(limit: str) -> str:
    """Return the measure that a limit holds."""
    return limit[4:]


def is_floor(limit: str) -> bool:
    """Whether a limit holds its measure from below."""
    return limit.startswith("min_")


def meets(counts: Counts, limit: str, value: float) -> Bools:
    """Return where a limit holds. An undefined measure meets no limit."""
    measured: Floats = getattr(counts, measure_of(limit))
    if limit == "max_alerts":  # Weights add up with rounding, and k itself must still fit.
        value *= 1 + ROUNDING
    return measured >= value if is_floor(limit) else measured <= value


def all_of(counts: Counts, masks: Mapping[str, Bools], without: str | None = None) -> Bools:
    """Return where every limit holds, leaving one aside if it is named."""
    allowed = np.ones(counts.tp.shape, dtype=bool)
    for limit, mask in masks.items():
        if limit != without:
            allowed &= mask
    return allowed


def nearest(counts: Counts, masks: Mapping[str, Bools], limit: str) -> float | None:
    """Return the best value of a limit's measure that the other limits allow, if they allow any."""
    values = getattr(counts, measure_of(limit))[all_of(counts, masks, without=limit)]
    best = (np.fmax if is_floor(limit) else np.fmin).reduce(values, initial=math.nan)
    return None if math.isnan(best) else float(best)


@dataclass(frozen=True)
class Goal:
    """Least cost, or the most of one measure, under limits named as in `LIMITS`."""

    limits: Mapping[str, float]
    maximize: Maximize | None = None
    #: The probability with which the limits on rates must hold together on the population.
    confidence: float | None = None
    #: Whether to take the file's own optimum instead of the smoothed one.
    exact: bool = False

    @property
    def objective(self) -> str:
        """The measure to optimise."""
        return self.maximize or "cost"

    @property
    def smoothed(self) -> bool:
        """Whether the choice is made on the smoothed cost curve."""
        return self.maximize is None and not self.exact

    @property
    def rates(self) -> dict[str, float]:
        """The limits on rates, which a population has as well as a file."""
        return {limit: value for limit, value in self.limits.items() if limit != "max_alerts"}

    def fields(self) -> dict[str, object]:
        """Return the goal as JSON and the policy file hold it."""
        limits = {limit: self.limits.get(limit) for limit in LIMITS}
        return {
            "maximize": self.maximize,
            **limits,
            "confidence": self.confidence,
            "exact": self.exact,
        }

    def masks(self, counts: Counts) -> dict[str, Bools]:
        """Return where each limit holds."""
        return {limit: meets(counts, limit, value) for limit, value in self.limits.items()}
