"""A queue run over labelled rows, by one tally for each period.

This is the shortcut for `Capacity.assign` that streams, and that also says what other capacities
would catch. Where a tie lies across a capacity, it gives the mean over the tie's orders.
"""

import datetime
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cutline.core import counting
from cutline.core.arrays import Floats, union
from cutline.core.costs import Prices
from cutline.core.cuts import decisive_scores
from cutline.core.errors import option
from cutline.core.sample import Sample, flag_shares
from cutline.core.source import InMemory, Source, by_key
from cutline.core.tally import Tally
from cutline.core.times import Per
from cutline.metrics.counts import Counts, stacked, sweep
from cutline.metrics.top_k import Taken, take
from cutline.rules.capacity import Capacity


@dataclass(frozen=True)
class Period:
    """A period's sweep, how far down it cases may be queued, and what is checked."""

    start: datetime.date
    capacity: int
    counts: Counts
    queued: Counts
    checked: Taken

    def moved(self, sizes: Floats, present: int) -> Floats:
        """Return its capacities if the busiest weekday's went from `present` to other sizes."""
        return np.maximum(sizes + self.capacity - present, 0) * (self.capacity > 0)

    def at(self, capacities: Floats) -> Counts:
        """Return the counts that other capacities would give."""
        return self.counts.at_alerts(np.clip(capacities, 0, self.queued.alerts))


@dataclass(frozen=True)
class QueueRun:
    """What a queue checked in each period."""

    rule: Capacity
    cases: Source
    periods: Sequence[Period]
    #: The lowest value checked in each period.
    cutoffs: Sequence[float]
    #: The capacity up to which the periods' tallies are exact.
    reach: float

    @classmethod
    def of(cls, rule: Capacity, rows: Source, prices: Prices) -> "QueueRun":
        """Run a queue over labelled rows."""
        cases, least, values = rows.map(rule.cases), rule.least_queued, None
        if rule.skip_caught:
            kept, values = _without_caught(cases.collect(option("entity")), rule)
            cases, least = InMemory(kept), float(np.searchsorted(values, np.float64(least)))
        depth, reach = float(max(rule.capacities)), math.inf
        if None in (prices.get("fp", 0), prices.get("tn", 0)):
            # A gap does not say what its first rows cost, so cuts must go as deep as any capacity.
            reach = max(10 * depth, 2_000)
            depth = reach + 1
        periods = _tally_periods(cases, rule, least, depth)
        cutoffs = [period.checked.cut for period in periods]
        if values is not None:
            cutoffs = [cut if cut == math.inf else float(values[int(cut)]) for cut in cutoffs]
        return cls(rule, cases, periods, cutoffs, reach)

    @cached_property
    def checked(self) -> Counts:
        """The counts of each period."""
        return stacked([period.checked.counts for period in self.periods])

    @property
    def shares(self) -> Callable[[Sample], Floats]:
        """Gives each of `cases` its chance of being checked."""
        last = {p.start: (p.checked.cut, p.checked.share) for p in self.periods}
        return partial(_shares, per=self.rule.per, last=last)


def _shares(cases: Sample, per: Per, last: Mapping[datetime.date, tuple[float, float]]) -> Floats:
    periods = cases.periods(per)
    known = np.array([last.get(start, (np.inf, 0)) for start in periods.names]).reshape(-1, 2)
    cut, share = (column.take(periods.codes) for column in known.T)
    return flag_shares(cases.scores, cut, share)


def _without_caught(cases: Sample, rule: Capacity) -> tuple[Sample, Floats]:
    """Leave out each entity once it has been caught, and break ties by entity.

    The cases come back scored by their position in the second result, which holds their values.
    """
    entities, positions = cases.groups["entity"], np.arange(len(cases))
    caught, kept = np.zeros(len(entities.names), dtype=bool), []
    for rows in cases.periods(rule.per).members().values():
        present = positions[rows][~caught[entities.codes[rows]]]
        _, checked = rule.select(cases[present])
        caught[entities.codes[present[checked & cases.labels[present]]]] = True
        kept.append(present)
    order = np.argsort(-cases.scores, kind="stable")[::-1]
    untied = np.empty(len(cases))
    untied[order] = positions
    return replace(cases, scores=untied)[np.concatenate(kept)], cases.scores[order]


def _tally_periods(cases: Source, rule: Capacity, least: float, depth: float) -> list[Period]:
    """Tally each period on its decisive scores and on every score in its top `depth`."""
    gathered = cases.fold(
        partial(_gather, per=rule.per, depth=depth),
        by_key(lambda a, b: (union(a[0], b[0]), a[1].joined(b[1]).head(depth))),
    )
    bar = [least] if math.isfinite(least) else []
    cuts = {start: union(decisive, top.cuts, bar) for start, (decisive, top) in gathered.items()}
    tallies = cases.fold(partial(_count, per=rule.per, cuts=cuts), by_key(operator.add))
    return [
        _period(start, tallies[start], rule.capacity_on(start), least) for start in sorted(cuts)
    ]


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


def _period(start: datetime.date, tally: Tally, capacity: int, least: float) -> Period:
    counts = sweep(tally.slots, bounded=False)
    queued = counts[-1 if least == -np.inf else 2 * int(np.count_nonzero(tally.cuts >= least))]
    checked = take(tally.cuts, counts, min(capacity, float(queued.alerts)))
    return Period(start, capacity, counts, queued, checked)
