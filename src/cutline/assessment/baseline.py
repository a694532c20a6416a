"""What was promised of a rule, and a summary of the rows that it was made on."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.costs import CELLS
from cutline.core.errors import InputError
from cutline.metrics.counts import Counts
from cutline.metrics.estimate import Estimate


@dataclass(frozen=True)
class Interval:
    """A value and its 95% interval, each null where undefined."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, estimate: Estimate) -> "Interval":
        """Return an estimate as JSON can hold it."""
        return cls(*(float(end) if math.isfinite(end) else None for end in astuple(estimate)))

    @property
    def estimate(self) -> Estimate:
        """The interval with `nan` where it is undefined."""
        return Estimate(*(math.nan if end is None else end for end in astuple(self)))


@dataclass(frozen=True)
class Outcomes:
    """A number for each outcome."""

    tp: float
    fp: float
    fn: float
    tn: float


@dataclass(frozen=True)
class Reach:
    """What a queue caught at one capacity, and its unused checks for each case."""

    recall: float
    fpr: float
    unused: float


@dataclass(frozen=True)
class Workload:
    """How a queue's cases fitted the capacity of all its periods together.

    The cutoff is the median period's last value checked. The curve is in order of rising capacity.
    """

    capacity: float
    cutoff: float | None
    curve: tuple[Reach, ...]

    def __post_init__(self) -> None:
        if not self.curve:
            raise InputError("curve must not be empty")


@dataclass(frozen=True)
class Baseline:
    """A summary of a rule on some rows, to compare other rows against.

    `restated` says that negatives were reweighted to a given prevalence. Each cost has its mean
    over the rows of its class, and the share of its total that was incurred.
    """

    counts: Outcomes
    restated: bool
    mean_costs: Outcomes | None
    cost_shares: Outcomes | None
    workload: Workload | None

    def __post_init__(self) -> None:
        if min(astuple(self.counts)) < 0 or not self.rows:
            raise InputError("counts must be 0 or more, and not all 0")

    @classmethod
    def of(
        cls, counts: Counts, extremes: Counts, restated: bool, workload: Workload | None
    ) -> "Baseline":
        """Sum up a rule. `extremes` flag nothing and everything, and so incur each whole cost."""
        cells = Outcomes(*(float(getattr(counts, cell)) for cell in CELLS))
        if not counts.prices:
            return cls(cells, restated, None, None, workload)
        means, shares = [], []
        for cell in CELLS:
            whole = extremes[int(cell in ("tp", "fp"))]
            rows, money = float(getattr(whole, cell)), float(whole.spent(cell))
            means.append(money / rows if rows else counts.prices[cell] or 0.0)
            share = counts.spent(cell) / money if money else ratio(getattr(counts, cell), rows)
            shares.append(float(np.nan_to_num(share)))
        return cls(cells, restated, Outcomes(*means), Outcomes(*shares), workload)

    @property
    def rows(self) -> float:
        """The number of rows, or of cases."""
        return float(sum(astuple(self.counts)))

    @property
    def prevalence(self) -> float:
        """The share of positives."""
        return (self.counts.tp + self.counts.fn) / self.rows


@dataclass(frozen=True)
class Promise:
    """What a rule was expected to do on as many new rows as its baseline has."""

    expected: Mapping[str, Estimate]
    baseline: Baseline

    @property
    def alert_rate(self) -> float:
        """The share of the cases that it was expected to flag."""
        return float(np.nan_to_num(self.expected["alerts"].value)) / self.baseline.rows
