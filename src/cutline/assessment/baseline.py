"""What was promised of a rule, and a summary of the rows that it was made on."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.money.costs import CELLS, OUTCOMES
from cutline.core.numeric.arrays import ratio
from cutline.core.tallies.tally import Slots, squares, weight_squares
from cutline.metrics.completeness import Delays
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate, z_score
from cutline.metrics.registry import METRICS, Metric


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
class Totals:
    """What a rule did on some rows, with the variances that a test for a change needs."""

    rows: float
    alerts: float
    positives: float
    positives_variance: float
    cost: float | None
    cost_variance: float

    def __post_init__(self) -> None:
        if self.rows <= 0 or min(self.alerts, self.positives_variance, self.cost_variance) < 0:
            raise InputError("rows must be above 0, and alerts and variances 0 or more")

    @classmethod
    def of(
        cls, split: Slots, label_errors: tuple[float, float], variance: float | None = None
    ) -> "Totals":
        """Sum up a flagged slot and a passed slot. The cost's `variance` may be better known."""
        counts = sweep(split)[1]
        rows, positives = float(counts.rows), float(counts.positives)
        spread = max(weight_squares(split.positive).sum() - positives**2 / rows, 0)
        spread += np.dot(label_errors, [counts.tp, counts.fn]) ** 2
        if not counts.prices:
            return cls(rows, float(counts.alerts), positives, float(spread), None, 0.0)
        squared = 0.0
        for cell, (action, label) in OUTCOMES.items():
            sums = split.positive if label == "positive" else split.negative
            price = counts.prices[cell]
            by_slot = sums[squares(cell)] if price is None else price**2 * weight_squares(sums)
            squared += by_slot[int(action == "pass")]
        variance = variance or max(squared - float(counts.cost) ** 2 / rows, 0)
        variance += np.dot(label_errors, [counts.spent("tp"), counts.spent("fn")]) ** 2
        alerts, cost = float(counts.alerts), float(counts.cost)
        return cls(rows, alerts, positives, float(spread), cost, float(variance))


@dataclass(frozen=True)
class LabelHistory:
    """What a policy keeps if it was made on late or blocked labels."""

    delays: Delays | None
    totals: Totals
    segments: Mapping[str, Totals]


@dataclass(frozen=True)
class Promise:
    """What a rule was expected to do on as many new rows as its baseline has."""

    expected: Mapping[str, Estimate]
    baseline: Baseline
    history: LabelHistory | None = None
    by_action: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @property
    def delays(self) -> Delays | None:
        """How long labels took when the rule was made, if that is known."""
        return self.history.delays if self.history else None

    def for_rows(self, rows: float) -> dict[str, Estimate]:
        """Return what was expected, with its amounts scaled to another number of rows."""
        scale = rows / self.baseline.rows
        return {n: e.times(scale) if METRICS[n].is_amount else e for n, e in self.expected.items()}

    @property
    def totals(self) -> Totals:
        """The promise, in the form that new rows are tested against."""
        rows, rate = self.baseline.rows, self.baseline.prevalence
        spread = (
            self.history.totals.positives_variance if self.history else rows * rate * (1 - rate)
        )
        alerts, cost = rows * self.alert_rate, self.expected.get("cost")
        if cost is None or math.isnan(cost.value + cost.low + cost.high):
            return Totals(rows, max(alerts, 0), rows * rate, spread, None, 0.0)
        variance = ((cost.high - cost.low) / 2 / z_score(0.95)) ** 2
        return Totals(rows, max(alerts, 0), rows * rate, spread, cost.value, variance)

    @property
    def alert_rate(self) -> float:
        """The share of the cases that it was expected to flag."""
        return float(np.nan_to_num(self.expected["alerts"].value)) / self.baseline.rows

    def proportion(self, metric: Metric) -> tuple[float, float]:
        """Return what it comes to in a proportion, and how much worse that may be, at 95%."""
        if (own := self.expected.get(metric.name)) and not math.isnan(own.low):
            return own.value, own.value - own.low if metric.sign > 0 else own.high - own.value
        counted, rest = map(float, metric.parts(self.baseline.counts))
        value = float(np.nan_to_num(ratio(counted, counted + rest)))
        # The alerts' interval shows how many rows count as one, for their weights and clusters.
        alerts, rate = self.expected["alerts"], self.alert_rate
        unit = ratio((alerts.high - alerts.low) ** 2 / 4, alerts.value * (1 - rate))
        return value, math.sqrt(np.nan_to_num(unit * ratio(value * (1 - value), counted + rest)))
