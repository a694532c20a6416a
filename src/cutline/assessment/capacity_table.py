"""A queue's totals at every capacity, read from one sweep of each period's cases.

This is a fast path. The allocator gives the same totals, with two passes for each capacity.
"""

import datetime
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from cutline.assessment.place_worth import Slope, next_size, place_worth
from cutline.core.money.costs import Prices
from cutline.core.numeric.arrays import Floats, union
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.core.rows.times import Per
from cutline.core.tallies import counting
from cutline.core.tallies.cuts import decisive_scores
from cutline.core.tallies.tally import Tally
from cutline.metrics import disclosure
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.sweep import best
from cutline.rules.queue import AHEAD, FLAG, QueueRule

#: Every capacity up to this is tried, and beyond it steps of about half a percent.
_EVERY = 5_000


@dataclass(frozen=True)
class PeriodSweep:
    """A period's counts at every depth of its queue."""

    start: datetime.date
    counts: Counts
    #: Its real observations at each depth, whatever their weights.
    observed: Counts
    #: How many cases are checked whatever the capacity, and how many may be checked at all.
    forced: float
    queued: float

    def at(self, places: Floats) -> Counts:
        """Return the counts that each number of places would give."""
        return self.counts.at_alerts(np.clip(places, self.forced, self.queued))

    def observed_at(self, places: Floats) -> Counts:
        """Return the real observations that each number of places would reach."""
        alerts = np.clip(places, self.forced, self.queued)
        return self.observed.map(lambda rows: np.interp(alerts, self.counts.alerts, rows))


def reach_of(rule: QueueRule, prices: Prices) -> float:
    """Return the capacity up to which the sweeps are exact."""
    # A gap does not say what its first rows cost, so cuts must go as deep as any capacity.
    varies = None in (prices.get("fp", 0), prices.get("tn", 0))
    return max(10.0 * rule.size, 2_000) if varies else math.inf


def period_sweeps(
    rule: QueueRule, cases: Source, reach: float, *, overrides: bool
) -> list[PeriodSweep]:
    """Tally each period on its decisive scores, and on every score that can be checked."""
    depth = float(rule.size) if reach == math.inf else reach + 1
    gathered = cases.fold(
        partial(_gather, per=rule.per, depth=depth),
        by_key(lambda a, b: (union(a[0], b[0]), a[1].joined(b[1]).head(depth))),
    )
    least = rule.least_queued
    if rule.skip_caught and math.isfinite(least):  # It puts the losers of a tie just under it.
        least = math.nextafter(least, -math.inf)
    bar = [least] if math.isfinite(least) else []
    if overrides:
        least = float(np.clip(least, math.nextafter(-AHEAD, 0), AHEAD))
        bar = [AHEAD, least]
    cuts = {start: union(decisive, top.cuts, bar) for start, (decisive, top) in gathered.items()}
    tallies = cases.fold(partial(_count, per=rule.per, cuts=cuts), by_key(operator.add))
    return [_sweep(start, tallies[start], least) for start in sorted(cuts)]


def _gather(cases: Sample, per: Per, depth: float) -> dict[datetime.date, tuple[Floats, Tally]]:
    def top(rows: Sample) -> Tally:
        return counting.complete(counting.top_rows(rows.bare(), depth)).head(depth)

    periods = cases.by_period(per).items()
    return {start: (decisive_scores(rows), top(rows)) for start, rows in periods}


def _count(
    cases: Sample, per: Per, cuts: Mapping[datetime.date, Floats]
) -> dict[datetime.date, Tally]:
    # A period that the first pass never saw means that the rows changed, which the source reports.
    periods = cases.by_period(per).items()
    return {start: counting.count(rows, cuts[start]) for start, rows in periods if start in cuts}


def _sweep(start: datetime.date, tally: Tally, least: float) -> PeriodSweep:
    counts = sweep(tally.slots, bounded=False)
    queued = counts.alerts[-1 if least == -np.inf else 2 * np.count_nonzero(tally.cuts >= least)]
    forced = counts.alerts[2 * np.count_nonzero(tally.cuts == AHEAD)]
    observed = disclosure.observations(tally.slots)
    return PeriodSweep(start, counts, observed, float(forced), float(queued))


@dataclass(frozen=True)
class CapacityTable:
    """A queue's totals at each of some capacities.

    Where weekdays differ, a capacity is that of the busiest, and each other working day gains or
    loses as many cases as it does.
    """

    rule: QueueRule
    sizes: Floats
    counts: Counts
    #: The places of all the periods together.
    offered: Floats
    #: What exactly one more place in each period saves, where there are costs.
    next_saving: Floats | None
    #: The capacity past which checking stops paying; `None` without costs, or if out of reach.
    best: int | None
    #: The largest capacity that was looked at.
    reach: float
    #: Capacities and their costs that reach past `sizes`, so that its last have a worth too.
    longer_curve: tuple[Floats, Floats] | None = None
    #: The capacities whose money is rounded, which only a page's are.
    rounded: frozenset[int] = frozenset()

    @classmethod
    def of(cls, rule: QueueRule, periods: Sequence[PeriodSweep], reach: float) -> "CapacityTable":
        """Read the totals at capacities up to `reach`."""
        present, capacity = rule.size, rule.capacity
        needed = max(each.queued + present - capacity.on(FLAG, each.start) for each in periods)
        most = max(math.ceil(min(needed, reach, 2**53)), 2 * present)
        steps = np.geomspace(
            _EVERY, max(most, _EVERY), int(200 * math.log(max(most / _EVERY, 1))) + 1
        )
        own = (present, next_size(present, rule.per))
        sizes = np.unique([*range(min(most, _EVERY) + 1), *steps[steps <= most].round(), *own])

        def totals(sizes: Floats) -> Counts:
            parts = (each.at(capacity.at_sizes(FLAG, each.start, sizes)) for each in periods)
            return reduce(operator.add, parts)

        counts = totals(sizes)
        cheapest = int(sizes[best(counts, "cost")]) if counts.prices else None
        shown = sizes <= max(2 * present, 1.5 * (cheapest or 2 * present))
        sizes, counts = sizes[shown], counts[shown]
        next_saving = longer_curve = None
        if counts.prices:
            wider = np.unique([*sizes, *(sizes + 1), *(next_size(int(n), rule.per) for n in sizes)])
            longer_curve = wider, totals(wider).cost
            next_saving = counts.cost - longer_curve[1][np.searchsorted(wider, sizes + 1)]
        return cls(
            rule,
            sizes,
            counts,
            places_offered(rule, [each.start for each in periods], sizes),
            next_saving,
            None if cheapest is not None and cheapest >= reach else cheapest,
            reach,
            longer_curve,
        )

    def worth(self, size: int) -> Slope | None:
        """Return the worth of one more place than one of its `sizes`, where there are costs."""
        if not self.counts.prices:
            return None
        sizes, costs = self.longer_curve or (self.sizes, self.counts.cost)
        return place_worth(sizes, costs, size, self.rule.per)


def places_offered(rule: QueueRule, periods: Sequence[datetime.date], sizes: Floats) -> Floats:
    """Return the places of some periods together, at each size of a queue's capacity."""
    return np.asarray(sum(rule.capacity.at_sizes(FLAG, start, sizes) for start in periods))
