"""One tally for each period, and what its capacity catches."""

import datetime
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.core import counting
from cutline.core.arrays import Floats, union
from cutline.core.cuts import decisive_scores
from cutline.core.sample import Sample, flag_shares
from cutline.core.source import Source, by_key
from cutline.core.tally import Tally
from cutline.decisions.queue.rule import QueueRule
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.top_k import Taken, take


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


def tally_periods(source: Source, rule: QueueRule, least: float, depth: float) -> list[Period]:
    """Tally each period on its decisive scores and on every score in its top `depth`."""
    gathered = source.fold(
        partial(_gather, depth=depth),
        by_key(lambda a, b: (union(a[0], b[0]), a[1].joined(b[1]).head(depth))),
    )
    bar = [least] * bool(np.isfinite(least))
    cuts = {start: union(decisive, top.cuts, bar) for start, (decisive, top) in gathered.items()}
    tallies = source.fold(partial(_count, cuts=cuts), by_key(operator.add))
    return [
        _period(start, tallies[start], rule.capacity_on(start), least) for start in sorted(cuts)
    ]


def stacked(counts: Sequence[Counts]) -> Counts:
    """Return single confusion matrices as one array of them."""
    first = counts[0]
    tp, fp, fn, tn = np.array([(each.tp, each.fp, each.fn, each.tn) for each in counts]).T
    money = {cell: np.array([each.money[cell] for each in counts]) for cell in first.money}
    return Counts(tp, fp, fn, tn, first.prices, money)


def checked_share(found: Sample, cutoffs: Mapping[datetime.date, tuple[float, float]]) -> Floats:
    """Return each case's chance of being checked, from each period's last score and its share."""
    groups = found.groups["period"]
    known = np.array([cutoffs.get(start, (np.inf, 0)) for start in groups.names]).reshape(-1, 2)
    last, share = known[groups.codes].T
    return flag_shares(found.scores, last, share)


def _gather(found: Sample, depth: float) -> dict[datetime.date, tuple[Floats, Tally]]:
    def top(rows: Sample) -> Tally:
        bare = Sample(rows.labels, rows.scores, rows.weights)
        return counting.complete(counting.top_rows(bare, depth)).head(depth)

    return {start: (decisive_scores(rows), top(rows)) for start, rows in found.by_period.items()}


def _count(found: Sample, cuts: Mapping[datetime.date, Floats]) -> dict[datetime.date, Tally]:
    # A period that the first pass never saw means that the rows changed, which the source reports.
    periods = found.by_period.items()
    return {start: counting.count(rows, cuts[start]) for start, rows in periods if start in cuts}


def _period(start: datetime.date, tally: Tally, capacity: int, least: float) -> Period:
    counts = sweep(tally.slots)
    queued = counts[-1 if least == -np.inf else 2 * int(np.count_nonzero(tally.cuts >= least))]
    checked = take(tally.cuts, counts, min(capacity, float(queued.alerts)))
    return Period(start, capacity, counts, queued, checked)
