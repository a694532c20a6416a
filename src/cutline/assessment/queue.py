"""What a queue does on labelled rows: in all, in each period, and at other capacities."""

import datetime
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from cutline.assessment.baseline import Reach, Workload
from cutline.assessment.capacity_table import CapacityTable, PeriodSweep, period_sweeps, reach_of
from cutline.assessment.performance import Performance
from cutline.assessment.variation import Keys
from cutline.core.numeric.arrays import Floats
from cutline.core.rows.sample import Sample
from cutline.core.tallies import counting
from cutline.core.tallies.tally import Slots
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.top_k import TopRows, take
from cutline.rules.allocation import Allocation
from cutline.rules.places import FORCED, NO_GAIN
from cutline.rules.queue import FLAG, QueueRule

#: More points follow the worth of capacity more closely, and lengthen the policy file.
_CURVE_POINTS = 16


@dataclass(frozen=True)
class Period:
    """One period of a queue: its places, the cases that got them, and all that were queued."""

    start: datetime.date
    capacity: int
    checked: TopRows
    queued: Counts


@dataclass(frozen=True, eq=False)
class QueuePerformance(Performance):
    """A queue on labelled rows. With entities, counts are of cases."""

    rule: QueueRule

    @cached_property
    def periods(self) -> list[Period]:
        """What the queue checks in each period that has rows."""
        allocation, periods = self.allocation, []
        slots = self.ranked.by_blocks(partial(_around_cutoffs, allocation))
        for (start, at), cutoff in zip(allocation.periods.items(), self.cutoffs, strict=True):
            counts = sweep(slots[4 * at : 4 * at + 4], bounded=False)
            places = self.rule.capacity.on(FLAG, start)
            depth = float(np.clip(places, counts.alerts[1], counts.alerts[2]))
            periods.append(
                Period(start, places, take(np.array([cutoff]), counts, depth), counts[3])
            )
        return periods

    @property
    def cutoffs(self) -> Floats:
        """The lowest value checked in each period, but for those of forced cases."""
        return self.allocation.cutoffs[:, 0]

    @cached_property
    def sweeps(self) -> list[PeriodSweep]:
        """Each period's counts at any capacity."""
        reach, overrides = reach_of(self.rule, self.data.prices), self.data.has_overrides
        return period_sweeps(self.rule, self.ranked, reach, overrides=overrides)

    @cached_property
    def capacities(self) -> CapacityTable:
        """The totals at other capacities."""
        return CapacityTable.of(self.rule, self.sweeps, reach_of(self.rule, self.data.prices))

    @property
    def row_actions(self) -> Callable[[Sample], Any]:
        if not self.rule.by_entity:
            return super().row_actions
        return partial(_flagged, self.rule)  # Each batch holds whole periods.

    @property
    def threshold(self) -> float:
        return self.rule.ranking.direction.to_user_units(float(self.cutoffs.min()))

    @property
    def workload(self) -> Workload:
        table = self.capacities
        now = int(np.searchsorted(table.sizes, self.rule.size))
        spaced = np.linspace(0, len(table.sizes) - 1, _CURVE_POINTS).round().astype(int)
        picks = np.unique([*spaced, now])
        counts = table.counts[picks]
        idle = np.maximum(table.offered[picks] - counts.alerts, 0) / self.counts.rows
        curve = np.nan_to_num([np.clip(counts.recall, 0, 1), np.clip(counts.fpr, 0, 1), idle]).T
        cuts = sorted(cut for cut in self.cutoffs.tolist() if cut < math.inf)
        cutoff = self.rule.ranking.direction.to_user_units(cuts[len(cuts) // 2]) if cuts else None
        return Workload(
            float(table.offered[now]), cutoff, tuple(Reach(*at) for at in curve.tolist())
        )

    @property
    def costs_vary(self) -> bool:
        return super().costs_vary or (self.rule.by_entity and bool(self.data.prices))

    @property
    def units(self) -> Mapping[str, Keys]:
        if self.rule.by_entity:
            return {**super().units, "entity": lambda cases: cases.groups["entity"].row_keys}
        return super().units

    @property
    def _compete_by_period(self) -> bool:
        return not self.rule.by_entity


def _flagged(rule: QueueRule, rows: Sample) -> Any:
    return rule.assign(rows).flagged


def _around_cutoffs(allocation: Allocation, cases: Sample) -> Slots:
    """Sum each period's cases into four slots: over its cut-off, at it, under it, and unqueued."""
    periods = allocation.periods_of(cases)
    (gains,) = allocation.rule.options_with_overrides(cases).gains
    cutoffs = allocation.cutoffs[:, 0].take(periods)
    slots = np.select([(gains > cutoffs) | (gains == FORCED), gains == cutoffs], [0, 1], 2)
    slots[gains == NO_GAIN] = 3
    return counting.grouped(cases, 4 * periods + slots, 4 * len(allocation.periods))
