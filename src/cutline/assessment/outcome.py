"""What any rule does on labelled rows, counted from the actions that it assigns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from cutline.assessment import groups
from cutline.assessment.baseline import Baseline, Totals, Workload
from cutline.assessment.groups import GroupCounts, Shares
from cutline.core import counting
from cutline.core.arrays import Bools, Floats
from cutline.core.sample import Sample
from cutline.core.source import Source
from cutline.core.tally import Slots
from cutline.core.times import Span
from cutline.fitting.smoothing import error_costs
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate
from cutline.metrics.intervals import Resampling
from cutline.metrics.scored import ScoredData
from cutline.rules.rule import Rule


class Spread(NamedTuple):
    """A variance, with the degrees of freedom that it was estimated on."""

    variance: float
    freedom: float = math.inf
    #: What the variance would be if each row that two rules dispute broke even.
    at_break_even: float = 0.0

    @classmethod
    def of_rows(cls, squares: Floats, data: ScoredData) -> "Spread":
        """Return the spread from the sums of `squared_gaps`."""
        seen, even = squares.tolist()
        return cls(
            max(seen, even)
            if data.labels and data.labels.estimated_positives > data.labels.known_positives
            else seen,
            at_break_even=even,
        )


@dataclass(frozen=True, eq=False)
class Assessment:
    """A rule on labelled rows. This serves every rule that looks at one row at a time."""

    rule: Rule
    data: ScoredData

    @property
    def cases(self) -> Source:
        """What is counted."""
        return self.data.source

    @property
    def shares(self) -> Shares:
        """Gives each of `cases` its chance of being flagged."""
        return partial(_flagged, self.rule)

    @property
    def row_flags(self) -> Callable[[Sample], Bools]:
        """Says which rows of any batch of the data are flagged."""
        return partial(_flagged, self.rule)

    @property
    def row_actions(self) -> Callable[[Sample], Any]:
        """Gives the position of each row's action, in any batch of the data."""
        return self.row_flags

    @property
    def by_action(self) -> Mapping[str, Mapping[str, float]]:
        """The rows of each class under each action, where those are not just pass and flag."""
        return {}

    @cached_property
    def counts(self) -> Counts:
        """The confusion matrix."""
        return sweep(self.split)[1]

    @property
    def threshold(self) -> float:
        """The threshold that goes with the counts, or `nan` if no one threshold does."""
        return math.nan if self.rule.boundary is None else self.rule.boundary

    @property
    def extremes(self) -> Counts:
        """The counts from flagging nothing and from flagging everything."""
        return sweep(self.split)[[0, 2]]

    @property
    def workload(self) -> Workload | None:
        """How the cases fitted the rule's capacity, if it has one."""
        return None

    @cached_property
    def baseline(self) -> Baseline:
        """A summary to compare other rows against."""
        return Baseline.of(self.counts, self.extremes, self.data.restated, self.workload)

    @property
    def totals(self) -> Totals:
        """A summary to test for a change by."""
        return Totals.of(self.split, self.data.label_errors)

    @property
    def error_cost(self) -> float:
        """What the misses and the false alarms cost, beyond what hits and passes would have."""
        missed, wasted = error_costs(self.split)
        return float(abs(missed[1]) + abs(wasted[0]))

    def by_period(self, per: Span) -> Mapping[Any, Counts]:
        """Return the counts of each period, in order."""
        found = groups.by_group(self.cases, partial(Sample.periods, per=per), self.shares)
        return {start: group.counts for start, group in found.items()}

    @cached_property
    def segments(self) -> Mapping[str, GroupCounts]:
        """The counts of each segment, or none if the rows have no segments."""
        segmented = "segment" in self.data.origin.columns
        return groups.by_segment(self.cases, self.shares) if segmented else {}

    def estimates(self, measures: list[str], resampling: Resampling) -> dict[str, Estimate]:
        """Return some metrics, each with its interval."""
        copies = resampling.copies(self.split, constant=math.isinf(self.threshold))
        return {
            name: resampling.around(copies, name, float(getattr(self.counts, name)))
            for name in measures
        }

    def spread_against(self, other: "Assessment", measure: str) -> Spread:
        """Return the variance of the difference from another rule on the same rows.

        Only the rows on which the two disagree add to it, as in McNemar's test (1947).
        """
        if measure != "cost":
            return Spread(0.0)
        own, others = self.shares, other.shares

        def disputed(rows: Sample) -> Floats:
            differs = own(rows) != others(rows)
            negative, positive = (
                rows.cost("fp") - rows.cost("tn"),
                rows.cost("tp") - rows.cost("fn"),
            )
            return squared_gaps(rows, differs * negative, differs * positive)

        return Spread.of_rows(self.cases.total(disputed), self.data)

    @cached_property
    def split(self) -> Slots:
        """The sums of the flagged rows, and of the passed rows."""
        return self.cases.total(partial(_flagged_and_passed, self.rule))


def squared_gaps(rows: Sample, negative: Floats, positive: Floats) -> Floats:
    """Sum the squares of what one rule costs more than another on each row, given by its class.

    A few disputed rows may hold no positive by chance. So a second sum is of rows that break even.
    """
    boost = 1.0 if rows.label_weights is None else rows.label_weights
    seen = negative + rows.labels * boost * (positive - negative)
    even = np.abs(boost * negative * (positive - negative)) - negative**2
    return np.array([np.sum(rows.row_weights**2 * squares) for squares in (seen**2, even)])


def _flagged(rule: Rule, rows: Sample) -> Bools:
    return rule.assign(rows).flagged


def _flagged_and_passed(rule: Rule, rows: Sample) -> Slots:
    return counting.grouped(rows, (~_flagged(rule, rows)).astype(np.int64), 2)
