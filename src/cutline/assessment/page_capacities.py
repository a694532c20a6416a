"""The capacities of a queue that a page holds: round ones, several rows apart."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from cutline.assessment.capacity_table import CapacityTable, PeriodSweep
from cutline.core.numeric.arrays import Floats
from cutline.metrics import disclosure
from cutline.metrics.counts import Counts, joined
from cutline.metrics.page_curve import roundness
from cutline.rules.queue import FLAG


def page_capacities(
    table: CapacityTable, periods: Sequence[PeriodSweep], units: disclosure.Units
) -> CapacityTable:
    """Return the totals that may leave. They are exact at each capacity that the answer reports."""
    # Checking nothing and checking every case are the ends, so the steps to those count too.
    sizes = np.concatenate([[-np.inf], table.sizes, [np.inf]])
    moved = [(period, _places(table, period)) for period in periods]
    observed: Counts = reduce(operator.add, (period.observed_at(own) for period, own in moved))
    ends: Counts = reduce(operator.add, (period.at(own[[0, -1]]) for period, own in moved))
    counts = joined([ends[:1], table.counts, ends[1:]])

    present = table.rule.size
    reported = [-np.inf, 0, present, table.best or 0, np.inf]
    if worth := table.worth(present):
        reported.append(worth.between[1])
    anchors = np.flatnonzero(np.isin(sizes, reported)).tolist()
    wanted = sorted(range(1, len(sizes) - 1), key=lambda at: roundness(float(sizes[at])))
    kept = disclosure.kept_positions(counts, observed, units, anchors, wanted)
    # Once the cases run out, a larger capacity checks the same ones, and so tells nothing new.
    is_kept = np.isin(observed.alerts, observed.alerts[kept])
    is_kept[[0, -1]] = False
    rough, errors = disclosure.rounded_money(counts, units, anchors)
    is_rounded = sum(errors.values(), np.zeros(len(sizes))) > 0

    return replace(
        table,
        sizes=sizes[is_kept],
        counts=rough[is_kept],
        offered=table.offered[is_kept[1:-1]],
        next_saving=None,
        # A slope is a difference of two costs, so it must be between capacities that are held.
        longer_curve=None,
        rounded=frozenset(map(int, sizes[is_kept & is_rounded])),
    )


def _places(table: CapacityTable, period: PeriodSweep) -> Floats:
    """Return a period's places at each of the table's sizes, between none and no limit."""
    places = table.rule.capacity.at_sizes(FLAG, period.start, table.sizes)
    return np.concatenate([[0], places, [np.inf]])
