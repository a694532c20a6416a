"""A queue's page."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.errors import counted
from cutline.core.numbers import amount, rough
from cutline.metrics.curve import spread
from cutline.metrics.estimate import ranged
from cutline.present.figures.periods import MOST_PERIODS
from cutline.present.figures.queue import charts
from cutline.present.report.page import Control, Live, Page, party_cards, source
from cutline.present.report.render import floats
from cutline.present.wording import labels, points
from cutline.present.wording.queue import sections
from cutline.results.queue import Queue
from cutline.rules.queue_run import Period

#: The page holds each period's figures at as many capacities as fit in this many numbers.
MOST_CELLS = 120_000

_TOTALS = ("capacity", "alerts", "tp", "fp", "fn", "precision", "recall", "cost", "next_saving")


def page(queue: Queue) -> Page:
    """Open on the rule, what it catches, and what more capacity is worth."""
    origin = queue.context.origin
    return Page(
        "Queue",
        source(origin),
        queue.rule.describe(origin.columns),
        [*_lead(queue), *labels.sentences(queue.labels)],
        party_cards(queue.intervals, "Allowing for chance"),
        charts(queue),
        sections(queue),
        queue.notes,
        _live(queue),
    )


def _lead(queue: Queue) -> list[str]:
    total, per = queue.total, queue.rule.per
    caught = points.catch(total, queue.context.is_estimated)
    outcome = f"Over {counted(len(queue.sweeps), per)}, {caught}."
    if total.cost is None:
        return [outcome, "With the cost of a miss and of a false alarm, this page would price it."]
    cost = queue.intervals["cost"]
    likely = "" if math.isnan(cost.low) else f", or {ranged(cost, rough)} allowing for chance"
    best = queue.best_capacity
    return [
        f"{outcome} That costs {amount(total.cost)}{likely}.",
        "More capacity still pays at the most that was looked at."
        if best is None
        else f"On this data, more capacity stops paying past {best:,} per {per}.",
    ]


def _live(queue: Queue) -> Live:
    rule, table = queue.rule, queue.capacity_table
    now, sizes = max(rule.capacities), table["capacity"].to_numpy().astype(float)
    hint = f"Cases checked per {rule.per}" + " on the busiest weekday" * (rule.capacity != now)
    data = {
        "settings": {"capacity": now},
        "per": rule.per,
        "byWeekday": rule.capacity != now,
        "totals": {name: floats(table[name].cast(float).to_numpy()) for name in _TOTALS},
        "offered": floats(queue.capacities.offered),
        "periods": _periods(queue.sweeps[-MOST_PERIODS:], sizes, now),
    }
    control = Control("capacity", "Capacity", hint, 0, int(sizes[-1]), blank=str(now))
    return Live("capacity", [control], data)


def _periods(periods: Sequence[Period], sizes: Floats, now: int) -> dict[str, Any]:
    """Return each period's figures, one row for each capacity that is kept."""
    kept = np.union1d(spread(sizes, MOST_CELLS // len(periods)), [now])
    own = [period.moved(kept, now) for period in periods]
    counts = [period.at(capacities) for period, capacities in zip(periods, own, strict=True)]
    return {
        "sizes": kept,
        "queued": [float(period.queued.tp) for period in periods],
        "capacity": floats(np.array(own).T),
        "tp": floats(np.array([each.tp for each in counts]).T),
        "fp": floats(np.array([each.fp for each in counts]).T),
    }
