"""Other capacities of a queue, each by a run of its own.

A live rule takes one. So does a queue that leaves out what it has caught: whom it has caught
depends on its capacity, so no period's sweep holds for another one.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from cutline.assessment.capacity_table import CapacityTable, places_offered
from cutline.assessment.out_of_sample import OutOfSample, expect
from cutline.assessment.queue import QueuePerformance
from cutline.metrics.counts import stacked
from cutline.metrics.sweep import best
from cutline.rules.queue import QueueRule

#: Each costs two runs over the rows: at that multiple of the capacity, and at one case more.
_MULTIPLES = (0.5, 1, 1.5, 2)


def rerun_capacities(own: QueuePerformance) -> CapacityTable:
    """Return the totals at a few capacities around the present one."""
    rule = own.rule
    sizes = sorted({max(round(rule.size * multiple), 1) for multiple in _MULTIPLES})
    totals = {rule.size: own.counts}
    for size in {*sizes, *(size + 1 for size in sizes)} - {rule.size}:
        totals[size] = QueuePerformance(rule.resized(size), own.data).counts
    counts, after = (stacked([totals[size + step] for size in sizes]) for step in (0, 1))
    cheapest = sizes[int(best(counts, "cost"))] if counts.prices else None
    tried = np.array(sizes, dtype=float)
    return CapacityTable(
        rule,
        tried,
        counts,
        places_offered(rule, list(own.allocation.periods), tried),
        counts.cost - after.cost if counts.prices else None,
        None if cheapest == sizes[-1] else cheapest,
        sizes[-1],
    )


def resized(own: OutOfSample, size: int) -> OutOfSample:
    """Return a queue with another capacity. Nothing that was fitted depends on that."""
    rule = cast(QueueRule, own.fit.rule).resized(size)
    return expect(replace(own.fit, rule=rule), own.seed)
