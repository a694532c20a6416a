"""The floors and ceilings that a goal may set. Each is one line on a registered metric."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cutline.core import checks
from cutline.core.arrays import Bools
from cutline.metrics.counts import Counts
from cutline.metrics.registry import METRICS, Metric
from cutline.metrics.sweep import ROUNDING


@dataclass(frozen=True)
class Limit:
    """A floor on a metric of which more is better, or a ceiling on one of which less is."""

    metric: Metric

    @property
    def is_floor(self) -> bool:
        """Whether it holds its metric from below."""
        return self.metric.better == "higher"

    @property
    def name(self) -> str:
        """Its argument and its JSON key, such as "min_recall"."""
        return f"{'min' if self.is_floor else 'max'}_{self.metric.name}"

    @property
    def label(self) -> str:
        """What a sentence calls it."""
        if self.is_floor:
            return f"{self.metric.label} floor"
        article = "" if self.metric.is_amount else "the "
        return f"ceiling on {article}{self.metric.label}"

    def asks(self, value: float) -> str:
        """Say what it asks for, in plain words."""
        figure = f"{value:,.0f}" if self.metric.is_amount else f"{100 * value:.4g}%"
        words = self.metric.plainly or self.metric.label
        return f"at {'least' if self.is_floor else 'most'} {figure} {words}"

    def checked(self, value: object) -> float:
        """Return a value that the limit can take."""
        return (checks.amount if self.metric.is_amount else checks.share)(self.name, value)

    def met(self, counts: Counts, value: float) -> Bools:
        """Return where the limit holds. An undefined metric meets no limit."""
        if self.metric.is_amount:  # Weights add up with rounding, and k itself must still fit.
            value *= 1 + ROUNDING
        measured = getattr(counts, self.metric.name)
        return np.asarray(measured >= value if self.is_floor else measured <= value)

    def nearest(self, counts: Counts, allowed: Bools) -> float | None:
        """Return the best value of the metric among some positions, if it has any."""
        values = getattr(counts, self.metric.name)[allowed]
        best = (np.fmax if self.is_floor else np.fmin).reduce(values, initial=math.nan)
        return None if math.isnan(best) else float(best)


_LIMITED = ("precision", "recall", "fpr", "alerts", "npv", "alert_rate", "value_recall")
LIMITS = {limit.name: limit for limit in (Limit(METRICS[name]) for name in _LIMITED)}


def all_of(counts: Counts, masks: Mapping[str, Bools], without: str | None = None) -> Bools:
    """Return where every limit holds, leaving one aside if it is named."""
    allowed = np.ones(counts.tp.shape, dtype=bool)
    for name, mask in masks.items():
        if name != without:
            allowed &= mask
    return allowed
