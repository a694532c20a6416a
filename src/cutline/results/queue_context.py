"""What a presenter may know of a queue: each period, and the totals at other capacities."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from cutline.assessment.alternatives.reruns import rerun_capacities, resized
from cutline.assessment.capacity_table import CapacityTable, PeriodSweep
from cutline.assessment.out_of_sample import OutOfSample
from cutline.assessment.page_capacities import page_capacities
from cutline.assessment.queue import QueuePerformance
from cutline.assessment.tables.volume import days_of
from cutline.core.output.result import Result
from cutline.core.rows.traffic import DAYS_A_YEAR
from cutline.results import points
from cutline.results.policy import Policy, record_of
from cutline.results.recommendation import RuleContext
from cutline.rules.queue import QueueRule

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class PlaceWorth(Result):
    """What one more case a period saves, as the mean `between` two capacities."""

    saving: float
    between: tuple[int, int]
    #: The same for a year at the pace of these rows.
    yearly: float


@dataclass(frozen=True)
class Alternative:
    """The queue at one capacity: its totals, and about what a case more a period would save."""

    rule: QueueRule
    total: points.OperatingPoint
    unused_capacity: float
    worth: PlaceWorth | None
    #: Whether its money is rounded, as it may be in a page.
    is_rounded: bool
    #: The policy for one row at a time at this capacity, if the answer is shown with one.
    live: Policy | None = None


class QueueContext(RuleContext):
    """A queue's periods and its other capacities."""

    rule: QueueRule

    def __init__(
        self, future: OutOfSample, live: Policy | None, floors: Mapping[str, float]
    ) -> None:
        super().__init__(future, live)
        self._performance = cast(QueuePerformance, future.performance)
        #: The floors that each segment is held against.
        self.floors = floors

    @property
    def sweeps(self) -> Sequence[PeriodSweep]:
        """Each period's counts at any capacity."""
        return self._performance.sweeps

    @cached_property
    def capacities(self) -> CapacityTable:
        """The totals at other capacities."""
        performance = self._performance
        return rerun_capacities(performance) if self.rule.skip_caught else performance.capacities

    @property
    def shown_capacities(self) -> CapacityTable:
        """The totals at other capacities or, in a page, at those that may leave."""
        return self._page_capacities if self.hides_rows else self.capacities

    def place_worth(self, table: CapacityTable, size: int) -> PlaceWorth | None:
        """Return what one more place is worth at one of a table's capacities, if it has costs."""
        if (slope := table.worth(size)) is None:
            return None
        saving, between = slope
        return PlaceWorth(saving, between, saving * DAYS_A_YEAR / self._days)

    def alternatives(self, sizes: Collection[int]) -> dict[int, Alternative]:
        """Return the queue at some capacities of `shown_capacities`."""
        table = self.shown_capacities
        names = [each.name for each in fields(points.Total) if each.name != "threshold"]
        return {
            size: Alternative(
                self.rule.resized(size),
                points.Total(threshold=math.nan, **{name: row[name] for name in names}),
                max(round(float(table.offered[at]) - row["alerts"], 9), 0),
                self.place_worth(table, size),
                size in table.rounded,
                self._live_at(size),
            )
            for at, row in enumerate(capacity_frame(table).iter_rows(named=True))
            if (size := row["capacity"]) in sizes
        }

    def description_of(self, other: Alternative) -> str:
        """Return what `description` would be at another capacity."""
        if other.live:
            return record_of(other.live).description
        return self.describe(self.logged(other.rule))

    def _live_at(self, size: int) -> Policy | None:
        if self.live is None or size == self.rule.size:
            return self.live
        return self.live_instead(resized(self._future, size))

    @cached_property
    def _page_capacities(self) -> CapacityTable:
        return page_capacities(self.capacities, self.sweeps, self._data.money_units)

    @cached_property
    def _days(self) -> float:
        """The days that the periods' places are for, which the rows may cover only in part."""
        return days_of(self._data) / self._future.periods.mean_share


def capacity_frame(table: CapacityTable) -> "pl.DataFrame":
    """Return the totals at each capacity, with what one more case a period would save."""
    import polars as pl

    savings = [None] * len(table.sizes) if table.next_saving is None else table.next_saving
    after = {"next_saving": pl.Series(savings, dtype=pl.Float64)}
    return points.points_frame(table.counts, {"capacity": table.sizes.astype(np.int64)}, after)
