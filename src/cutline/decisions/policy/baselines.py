"""Summing up how a rule did on some rows, without keeping any of them."""

import operator
from functools import reduce

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.costs import CELLS
from cutline.decisions.evidence import Evidence
from cutline.decisions.policy.document import Baseline, Outcomes, Reach, Workload
from cutline.decisions.queue.result import Queue
from cutline.metrics.counts import Counts, sweep

_CURVE_POINTS = 16


def at_threshold(evidence: Evidence, threshold: float) -> Baseline:
    """Sum up a threshold."""
    counts = sweep(evidence.split(threshold))
    return _baseline(counts[1], counts[[0, 2]], evidence.restated, None)


def of_queue(queue: Queue) -> Baseline:
    """Sum up a queue, with what it would catch at other capacities."""
    extremes = reduce(operator.add, (period.counts[[0, -1]] for period in queue._periods))
    table, rows = queue._capacities, float(extremes.rows[0])
    now = int(np.searchsorted(table.sizes, max(queue._rule.capacities)))
    picks = np.unique(
        [*np.linspace(0, len(table.sizes) - 1, _CURVE_POINTS).round().astype(int), now]
    )
    counts = table.counts[picks]
    idle = np.maximum(table.offered[picks] - counts.alerts, 0) / rows
    curve = np.nan_to_num([np.minimum(counts.recall, 1), np.minimum(counts.fpr, 1), idle]).T
    reach = (Reach(recall=recall, fpr=fpr, unused=unused) for recall, fpr, unused in curve.tolist())
    cutoffs = sorted(cut for cut in queue._cutoffs if cut < np.inf)
    cutoff = cutoffs[len(cutoffs) // 2] if cutoffs else None
    workload = Workload(capacity=float(table.offered[now]), cutoff=cutoff, curve=tuple(reach))
    return _baseline(queue._checked.map(np.sum), extremes, queue._evidence.restated, workload)


def _baseline(
    counts: Counts, extremes: Counts, restated: bool, workload: Workload | None
) -> Baseline:
    """`extremes` flag nothing and everything, so between them they incur the whole of each cost."""
    means, shares = {}, {}
    for cell in CELLS if counts.prices else ():
        whole = extremes[int(cell in ("tp", "fp"))]
        rows, money = float(getattr(whole, cell)), float(whole.spent(cell))
        means[cell] = money / rows if rows else counts.prices[cell] or 0.0
        share = counts.spent(cell) / money if money else ratio(getattr(counts, cell), rows)
        shares[cell] = float(np.nan_to_num(share))
    return Baseline(
        counts=Outcomes(**{cell: float(getattr(counts, cell)) for cell in CELLS}),
        restated=restated,
        mean_costs=Outcomes(**means) if means else None,
        cost_shares=Outcomes(**shares) if shares else None,
        workload=workload,
    )
