"""What a queue catches and costs, in all and in each period."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.core.errors import counted, option
from cutline.core.result import Answer, plain, tidy
from cutline.core.sample import Sample
from cutline.core.source import InMemory, Source
from cutline.decisions import ranking
from cutline.decisions.calibration import Calibration
from cutline.decisions.evidence import Evidence
from cutline.decisions.queue.capacity import Capacities
from cutline.decisions.queue.cases import cases, without_caught
from cutline.decisions.queue.periods import Period, checked_share, stacked, tally_periods
from cutline.decisions.queue.rule import QueueRule
from cutline.metrics import clusters
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.points import Estimate, OperatingPoint, Total
from cutline.metrics.segments import Segment, outcomes, segments
from cutline.metrics.sweep import frame

if TYPE_CHECKING:
    import polars as pl

    from cutline.decisions.policy.policy import Policy

#: Entities beyond this many are resampled in bundles, which leaves the spread as it is.
_MOST_CLUSTERS = 5_000
_MOST_JSON_ROWS = 1_000


@dataclass(frozen=True, eq=False, repr=False)
class Queue(Answer):
    """The top of each period, as far as its capacity goes. With entities, counts are of cases."""

    calibration: Calibration | None
    _evidence: Evidence
    _rule: QueueRule
    _cases: Source
    _periods: Sequence[Period]
    #: The lowest value checked in each period.
    _cutoffs: Sequence[float]
    #: The capacity up to which the periods' tallies are exact.
    _reach: float
    _floors: dict[str, float | None]
    _seed: int

    @cached_property
    def total(self) -> OperatingPoint:
        """All the periods together. Its threshold is the lowest value checked in any of them."""
        return Total._of(self._checked.map(np.sum), min(self._cutoffs))

    @cached_property
    def periods(self) -> "pl.DataFrame":
        """One row a period: its operating point, and how well its capacity fitted."""
        import polars as pl

        table, checked = frame(self._checked, np.array(self._cutoffs)), self._checked
        capacity = np.array([period.capacity for period in self._periods])
        more = {
            "capacity": capacity,
            "unused_capacity": np.maximum(capacity - checked.alerts, 0).round(9),
            "missed_for_capacity": stacked([p.queued for p in self._periods]).tp - checked.tp,
        }
        starts = period_column([period.start for period in self._periods])
        columns = (pl.Series(name, values).cast(table["tp"].dtype) for name, values in more.items())
        return table.select(starts, pl.all(), *columns).with_columns(pl.col("capacity").cast(int))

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
        return self._capacities.frame()

    @property
    def best_capacity(self) -> int | None:
        """The capacity past which checking stops paying. `None` without costs."""
        return self._capacities.best

    @cached_property
    def intervals(self) -> Mapping[str, Estimate]:
        """The totals with 95% intervals, from resampling whole entities or else whole periods."""
        units = self._checked
        if self._rule.by_entity:
            found = self._cases.collect(option("entity"))
            bundles = np.unique(found.groups["entity"].codes % _MOST_CLUSTERS, return_inverse=True)[
                1
            ]
            units = sweep(outcomes(found, self._share(found), bundles, bundles.max() + 1))[1]
        measures = ["cost"] * bool(units.prices) + ["precision", "recall", "alerts"]
        return clusters.estimates(units, measures, self._evidence.resampling(self._seed))

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """How the one queue does in each segment."""
        if "segment" not in self._evidence.origin.columns:
            return ()
        return segments(self._cases, self._share, self.total.threshold, self._floors)

    @cached_property
    def expected_loss_saving(self) -> float | None:
        """What ranking by expected loss would take off the cost, where costs vary by row."""
        if self._rule.rank_by != "score" or not ranking.worth_trying(self._evidence):
            return None
        ranked = queue(self._evidence, replace(self._rule, rank_by="expected-loss"))
        return (self.total.cost or 0) - (ranked.total.cost or 0)

    @cached_property
    def policy(self) -> "Policy":
        """The queue as a rule that can be saved, applied and reviewed."""
        from cutline.decisions.policy.adoption import from_queue

        return from_queue(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        notes, rule = self._evidence.notes, self._rule
        if ties := sum(
            period.checked.tp_best != period.checked.tp_worst for period in self._periods
        ):
            worst = sum(period.checked.tp_worst for period in self._periods)
            best = sum(period.checked.tp_best for period in self._periods)
            notes.append(
                f"In {counted(ties, rule.per)} a tie lies across the capacity, so the figures are "
                f"the mean over its orders: from {tidy(worst):,} to {counted(best, 'hit')}."
            )
        if empty := rule.periods_between(self._periods[0].start, self._periods[-1].start) - len(
            self._periods
        ):
            notes.append(
                f"Left out {counted(empty, rule.per)} with no rows between the first and the last. "
                "Their capacity is not counted as unused."
            )
        if rule.skip_caught:
            notes.append("At other capacities, the entities left out are those caught at this one.")
        return tuple(notes)

    def to_dict(self) -> dict[str, Any]:
        """Return the queue in strict JSON's types, as `--json` prints it."""
        rule, table = self._rule, self.capacity_table
        names = ("total", "unused_capacity", "missed_for_capacity", "intervals", "best_capacity")
        rest = ("calibration", "expected_loss_saving", "segments", "notes")
        return dict(
            plain(
                {
                    **self._evidence.summary(),
                    **{name: getattr(rule, name) for name in ("capacity", "per", "rank_by")},
                    **{name: getattr(self, name) for name in (*names, *rest)},
                    "periods": self.periods.to_dicts(),
                    "capacity_table": table.gather_every(
                        table.height // _MOST_JSON_ROWS + 1
                    ).to_dicts(),
                }
            )
        )

    @cached_property
    def _checked(self) -> Counts:
        return stacked([period.checked.counts for period in self._periods])

    @cached_property
    def _capacities(self) -> Capacities:
        return Capacities.of(self._periods, max(self._rule.capacities), self._reach)

    @property
    def _share(self) -> Callable[[Sample], Any]:
        cutoffs = {p.start: (p.checked.threshold, p.checked.share) for p in self._periods}
        return partial(checked_share, cutoffs=cutoffs)


def queue(
    evidence: Evidence,
    rule: QueueRule,
    seed: int = 0,
    floors: dict[str, float | None] | None = None,
) -> Queue:
    """Run a queue over labelled rows, calibrating the scores if its ranking needs that."""
    rows, calibration = evidence.ledger.source, None
    if rule.rank_by == "expected-loss":
        rows, calibration = ranking.probabilities(evidence)
    found = whole_if_needed(rows, rule).map(partial(cases, rule=rule))
    return replace(run(evidence, rule, found, seed), calibration=calibration, _floors=floors or {})


def whole_if_needed(rows: Source, rule: QueueRule) -> Source:
    """Bring the rows together if one case may lie in several batches."""
    return InMemory(rows.collect(option("entity"))) if rule.by_entity else rows


def run(evidence: Evidence, rule: QueueRule, found: Source, seed: int) -> Queue:
    """Run a queue over cases that are scored by what ranks them."""
    least, values = rule.least_queued, None
    if rule.skip_caught:
        kept, values = without_caught(found.collect(option("entity")), rule)
        found, least = InMemory(kept), float(np.searchsorted(values, np.float64(least)))
    depth, reach = float(max(rule.capacities)), math.inf
    if None in (evidence.prices.get("fp", 0), evidence.prices.get("tn", 0)):
        # A gap does not say what its first rows cost, so cuts must go as deep as any capacity.
        reach = max(10 * depth, 2_000)
        depth = reach + 1
    periods = tally_periods(found, rule, least, depth)
    cutoffs = [period.checked.threshold for period in periods]
    if values is not None:
        cutoffs = [cut if cut == math.inf else float(values[int(cut)]) for cut in cutoffs]
    return Queue(None, evidence, rule, found, periods, cutoffs, reach, {}, seed)


def period_column(starts: Sequence[Any]) -> "pl.Series":
    """Return the periods' starts as the local clock showed them."""
    import polars as pl

    zoned = getattr(starts[0], "tzinfo", None)
    return pl.Series(
        "period", [start.replace(tzinfo=None) for start in starts] if zoned else starts
    )
