"""What a queue catches and costs, in all and in each period."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cutline.assessment.queue import QueuePerformance
from cutline.core.messages.findings import Finding
from cutline.core.output.result import plain, tidy
from cutline.core.rows.times import periods_between
from cutline.metrics.counts import stacked
from cutline.metrics.estimate import Estimate
from cutline.results import points
from cutline.results.answer import worded
from cutline.results.queue_context import PlaceWorth, QueueContext, capacity_frame
from cutline.results.recommendation import Recommendation

if TYPE_CHECKING:
    import polars as pl

_MOST_JSON_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Queue(Recommendation[QueueContext]):
    """The top of each period, as far as its capacity goes. With entities, counts are of cases."""

    #: The floors that each segment is held against.
    _floors: Mapping[str, float] = field(default_factory=dict)

    _in_json = (
        *("total", "intervals", "unused_capacity", "missed_for_capacity", "best_capacity"),
        *("place_worth", "expected_loss_saving", "periods", "segments", "notes"),
    )

    @property
    def place_worth(self) -> PlaceWorth | None:
        """What one more place is worth at the present capacity, where there are costs."""
        context = self._context
        return context.place_worth(context.capacities, context.rule.size)

    @cached_property
    def total(self) -> points.OperatingPoint:
        """All the periods together. Its threshold is the last value checked in any of them."""
        return self.outcome

    @cached_property
    def periods(self) -> "pl.DataFrame":
        """One row a period: its operating point, and how well its capacity fitted."""
        checked = stacked([period.checked.counts for period in self._performance.periods])
        capacity = np.array([period.capacity for period in self._performance.periods])
        fit = {
            "unused_capacity": np.maximum(capacity - checked.alerts, 0).round(9),
            "missed_for_capacity": stacked([p.queued for p in self._performance.periods]).tp
            - checked.tp,
        }
        table = points.points_frame(
            checked.bounded(),
            {
                **points.period_column([period.start for period in self._performance.periods]),
                "threshold": self._context.rule.ranking.direction.to_user_units(
                    self._performance.cutoffs
                ),
            },
            {"capacity": capacity, **fit},
        )
        return table.cast(dict.fromkeys(fit, table["tp"].dtype))

    @property
    def unused_capacity(self) -> float:
        """The checks that there were no cases for."""
        return tidy(self.periods["unused_capacity"].sum())

    @property
    def missed_for_capacity(self) -> float:
        """The positives that were in the queue, but beyond what the team could check."""
        return tidy(self.periods["missed_for_capacity"].sum())

    @cached_property
    def capacity_table(self) -> "pl.DataFrame":
        """The totals at each capacity, with what one more case a period would save."""
        return capacity_frame(self._context.capacities)

    @property
    def best_capacity(self) -> int | None:
        """The capacity past which checking stops paying. `None` without costs."""
        return self._context.capacities.best

    @property
    def intervals(self) -> Mapping[str, Estimate]:
        """The totals with 95% intervals, from resampling whole entities or else whole periods."""
        future = self._future
        return {n: future.reported(e) if n == "cost" else e for n, e in future.intervals.items()}

    @cached_property
    def segments(self) -> tuple[points.Segment, ...]:
        """How the one queue does in each segment."""
        counts = self._future.performance.segments
        return points.segment_points(counts, self.total.threshold, self._floors)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        notes, per, periods = self._future.notes, self._context.rule.per, self._performance.periods
        tops = [period.checked for period in periods]
        ties = sum(top.tp_best != top.tp_worst for top in tops)
        if ties and not self._context.is_estimated:  # Estimated hits have no best and worst order.
            worst, best = tidy(sum(top.tp_worst for top in tops)), sum(top.tp_best for top in tops)
            notes.append(Finding("straddling_ties", periods=ties, per=per, worst=worst, best=best))
        if empty := periods_between(periods[0].start, periods[-1].start, per) - len(tops):
            notes.append(Finding("empty_periods", periods=empty, per=per))
        return worded(notes, self._context.money)

    def to_frame(self) -> "pl.DataFrame":
        """Return the totals at each capacity, which is `capacity_table`."""
        return self.capacity_table

    def to_dict(self) -> dict[str, Any]:
        """Return the queue in strict JSON's types, as `--json` prints it."""
        table, rule = self.capacity_table, self._context.rule
        figures = {
            "capacity": rule.given_capacity,
            "per": rule.per,
            "capacity_table": table.gather_every(table.height // _MOST_JSON_ROWS + 1),
        }
        return {**super().to_dict(), **plain(figures)}

    @cached_property
    def _context(self) -> QueueContext:
        return QueueContext(self._future, self._live, self._floors)

    @property
    def _performance(self) -> QueuePerformance:
        return cast(QueuePerformance, self._future.performance)
