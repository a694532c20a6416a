"""Many rows as few lines with counts, for rules that only ask between which cuts a score lies."""

import operator
from dataclasses import replace
from functools import reduce

import numpy as np

from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Floats, Integers, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.tallies.lookup import bins_of


def pooled(rows: Sample, cuts: Floats, role: str | None = None) -> Sample:
    """Round the scores down to cuts that reach the lowest, and give alike rows one line.

    Of the groups, only `role` is kept. Where negatives differ, the rows stay as they are.
    """
    is_told_apart = rows.clusters is not None or "override" in rows.groups
    if is_told_apart or not _are_alike(rows, "negative"):
        return rows
    names = rows.groups[role].names if role else [None]
    size = 2 * len(names) * len(cuts)

    def cells(some: Sample) -> Integers:
        bins = bins_of(cuts, some.scores)
        return 2 * (bins + len(cuts) * some.groups[role].codes if role else bins) + some.labels

    def counted(block: slice) -> Floats:
        return sums_by(cells(rows[block]), rows[block].counts, size)

    counts = reduce(operator.add, threads.over_blocks(counted, len(rows)))
    single = rows[:0]
    if not _are_alike(rows, "positive"):
        single, counts[1::2] = rows.positives, 0
    used = np.flatnonzero(counts)
    lines = np.append(cells(single), used)
    codes, bins = np.divmod(lines // 2, len(cuts))

    def padded(values: Floats, filling: float) -> Floats:
        return np.append(values, np.full(len(used), filling))

    return Sample(
        lines % 2 == 1,
        cuts[bins],
        costs=rows.costs,
        amounts={name: padded(values, 0) for name, values in single.amounts.items()},
        groups={role: replace(rows.groups[role], codes=codes)} if role else {},
        label_weights=None if single.label_weights is None else padded(single.label_weights, 1),
        counts=np.append(single.observations, counts[used]),
    )


def _are_alike(rows: Sample, label: str) -> bool:
    """Whether the rows of a class all weigh and cost the same."""
    varies = any(cost.terms for _, own, cost in rows.costs or () if own == label)
    weighed = rows.weights is not None or (label == "positive" and rows.label_weights is not None)
    return not (varies or weighed)
