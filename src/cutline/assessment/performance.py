"""What any rule does on labelled rows, counted from the actions that it assigns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from cutline.assessment import groups, variation
from cutline.assessment.baseline import Baseline, Totals, Workload
from cutline.assessment.groups import Flags, GroupCounts
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.rows.times import Span
from cutline.core.tallies import counting
from cutline.core.tallies.tally import Slots
from cutline.fitting.smoothing import error_costs
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate
from cutline.metrics.intervals import Resampling
from cutline.metrics.posterior import Posterior
from cutline.metrics.scored import ScoredData
from cutline.rules.allocation import ACTION, Allocation, cases_of
from cutline.rules.rule import Rule


@dataclass(frozen=True, eq=False)
class Performance:
    """A rule on labelled rows. Of a tie across a capacity, this is the mean over its orders."""

    rule: Rule
    data: ScoredData
    #: Its `split`, if that is known from a tally.
    counted: Slots | None = None
    #: Its `cases`, where they are not the rule's own on the rows: as logged, or filled in.
    treated: Source | None = None

    @cached_property
    def ranked(self) -> Source:
        """What competes for the rule's places, and is counted."""
        return cases_of(self.rule, self.data.source)

    @cached_property
    def allocation(self) -> Allocation:
        """Who got the places."""
        return Allocation.of(self.rule, self.ranked)

    @property
    def cases(self) -> Source:
        """The cases, as lines that each have one action."""
        return self.treated or self._own_cases

    @cached_property
    def _own_cases(self) -> Source:
        """Expected costs are slow to work out, so rows in memory then keep their actions."""
        ranked, treat = self.ranked, self.allocation.treated
        is_kept = ranked.is_held and self.rule.needs.costs
        return ranked.map(treat) if is_kept else ranked.rowwise(treat)

    @property
    def flags(self) -> Flags:
        """Says which of `cases` are flagged."""
        default = self.rule.needs.default
        return lambda cases: cases.groups[ACTION].codes != default

    @property
    def row_actions(self) -> Callable[[Sample], Any]:
        """Gives the position of each row's action, in any batch of the data."""
        return partial(_row_actions, self.allocation)

    @property
    def row_flags(self) -> Flags:
        """Says which rows of any batch of the data are flagged."""
        actions, default = self.row_actions, self.rule.needs.default
        return lambda rows: actions(rows) != default

    @property
    def by_action(self) -> Mapping[str, Mapping[str, float]]:
        """The rows of each class under each action, where those are not just pass and flag."""
        return {}

    def split_of(self, action: str) -> Slots:
        """Return the sums of the rows that get one of several actions, and of the others."""
        raise NotImplementedError

    @cached_property
    def counts(self) -> Counts:
        """The confusion matrix."""
        return sweep(self.split)[1]

    @property
    def threshold(self) -> float:
        """The threshold that goes with the counts, or `nan` if no one threshold does."""
        return math.nan if self.rule.boundary is None else self.rule.boundary

    @property
    def risk(self) -> float:
        """The probability from which rows are flagged, or `nan` if no one probability decides."""
        return float(self.data.risk(self.threshold)) if self.rule.goes_by_thresholds else math.nan

    def extremes(self, split: Slots) -> Counts:
        """Return the counts from flagging nothing and everything, on rows with such a split."""
        return sweep(split)[[0, 2]]

    @property
    def workload(self) -> Workload | None:
        """How the cases fitted the rule's capacity, if it has one."""
        return None

    @cached_property
    def baseline(self) -> Baseline:
        """A summary to compare other rows against."""
        return Baseline.of(
            self.counts, self.extremes(self.split), self.data.restated, self.workload
        )

    @property
    def totals(self) -> Totals:
        """A summary to test for a change by."""
        steadied = self._cost_variances[1] if self._cost_variances else None
        return Totals.of(self.split, self.data.label_errors, steadied)

    @property
    def error_cost(self) -> float:
        """What the misses and the false alarms cost, beyond what hits and passes would have."""
        missed, wasted = error_costs(self.split)
        return float(abs(missed[1]) + abs(wasted[0]))

    def by_period(self, per: Span) -> Mapping[Any, Counts]:
        """Return the counts of each period, in order."""
        found = groups.by_group(self.cases, partial(Sample.periods, per=per), self.flags)
        return {start: group.counts for start, group in found.items()}

    @cached_property
    def segments(self) -> Mapping[str, GroupCounts]:
        """The counts of each segment, or none if the rows have no segments."""
        segmented = "segment" in self.data.origin.columns
        return groups.by_segment(self.cases, self.flags) if segmented else {}

    @property
    def units(self) -> Mapping[str, variation.Keys]:
        """The ways in which `cases` hang together."""
        units: dict[str, variation.Keys] = (
            {"cluster": variation.own_clusters} if self.data.is_clustered else {}
        )
        if (per := self.rule.needs.per) and self._compete_by_period:
            units[per] = partial(variation.period_keys, per)
        return units

    @property
    def _compete_by_period(self) -> bool:
        return bool(self.allocation.filled.any()) and len(self.allocation.periods) > 1

    @property
    def costs_vary(self) -> bool:
        """Whether an outcome may cost more for one case than for another."""
        costs = self.data.origin.costs
        return bool(costs and costs.roles)

    def posterior(self, resampling: Resampling) -> Posterior:
        """Return what the rule's figures may truly be."""
        split, found, constant = self.split, self._variation, math.isinf(self.threshold)
        return Posterior(
            split,
            resampling,
            found.amounts,
            found.clusters(split),
            constant,
            self.risk,
            self._cost_variances,
            least_cost=-math.inf if found.has_negative_cost(split) else 0.0,
        )

    def design_effect(self, measure: str) -> float:
        """Return how many rows of the user's clusters count as one, for a metric or "positives"."""
        if not self.data.is_clustered:
            return 1.0
        effect = self.posterior(self.data.resampling(0)).design_effect(measure)
        return math.inf if math.isnan(effect) else max(effect, 1)

    def estimates(self, measures: list[str], resampling: Resampling) -> dict[str, Estimate]:
        """Return some metrics, each with its interval."""
        posterior, counts = self.posterior(resampling), self.counts.at_risk(self.risk)
        return {name: posterior.estimate(name, float(getattr(counts, name))) for name in measures}

    @cached_property
    def _cost_variances(self) -> tuple[float, float] | None:
        origin = self.data.origin
        is_logged = origin.costs and "propensity" in origin.columns and self.data.is_estimated
        return variation.cost_variances(self.cases, self.flags) if is_logged else None

    @cached_property
    def _variation(self) -> variation.Variation:
        if self.units or self.costs_vary:
            return variation.variation(self.cases, self.flags, self.units)
        return variation.Variation({}, {})

    @cached_property
    def split(self) -> Slots:
        """The sums of the flagged rows, and of the passed rows."""
        if self.counted is not None:
            return self.counted
        flags = self.flags
        return self.cases.by_blocks(lambda cases: counting.grouped(cases, ~flags(cases), 2))


def _row_actions(allocation: Allocation, rows: Sample) -> Any:
    return allocation.treatment(allocation.rule.cases(rows)).actions.astype(np.intp, copy=False)
