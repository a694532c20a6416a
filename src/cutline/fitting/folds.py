"""Dealing rows into folds for cross-fitting."""

from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Integers
from cutline.core.groups import Groups
from cutline.core.sample import Sample

#: More folds leave each fit more rows, and take longer.
FOLDS = 5

#: The bits of a float64 that a float32 lacks.
_TAIL = 29


def folds(rows: Sample) -> Integers:
    """Deal the rows into folds by their content, so that their order does not matter.

    Only the first seven digits choose the fold, since a spreadsheet or another processor changes
    the last ones. Those just put alike rows in order. A cluster stays whole.
    """
    if "fold" in rows.groups:
        return rows.groups["fold"].codes
    if rows.clusters is not None:
        return (rows.clusters % FOLDS).astype(np.int8)
    mixed, tails = _hashes(rows)
    # Alike rows go round the folds in turn, or a score's every row would be held out at once.
    ties = [rows.groups[role].codes for role in sorted(rows.groups)]
    if rows.counts is not None:
        ties.insert(0, (-rows.counts).astype(np.int64))
    if rows.times is not None:
        ties.append(rows.times.wall.view(np.int64))
    order = np.lexsort([*ties, mixed ^ tails]) if ties else np.argsort(mixed ^ tails)
    ordered, position = mixed[order] >> _TAIL, np.arange(len(rows))
    first = np.maximum.accumulate(np.where(ordered != np.roll(ordered, 1), position, 0))
    dealt = np.empty(len(rows), dtype=np.int8)
    dealt[order] = (ordered.astype(np.int64) + position - first) % FOLDS
    return dealt


def lots(rows: Sample) -> Floats:
    """Give each row a number from 0 to 1 that is as good as random, and rests on its content."""
    return np.asarray((_hashes(rows)[0] >> 11) / 2.0**53)


def _hashes(rows: Sample) -> tuple[Any, Any]:
    """Return a hash of the first seven digits of each row's numbers, and one of the rest."""
    mixed, tails = rows.class_codes.astype(np.uint64), np.zeros(len(rows), dtype=np.uint64)
    costs = rows.row_costs if rows.prices else dict(sorted(rows.amounts.items()))
    for column in (rows.scores, *costs.values(), rows.unit_weights):
        bits = np.add(column, 0.0, dtype=np.float64).view(np.uint64) + (1 << _TAIL - 1)
        tails ^= bits % (1 << _TAIL)
        mixed = (mixed ^ bits >> _TAIL) * 0x9E3779B97F4A7C15
        mixed ^= mixed >> 29
    return mixed, tails


def with_folds(rows: Sample) -> Sample:
    """Return the rows with their folds, so that they need not be dealt again."""
    return replace(rows, groups={**rows.groups, "fold": Groups(folds(rows), range(FOLDS))})


def divisible(rows: Sample) -> Sample:
    """Split each line of several observations into one for each fold that they would go to."""
    counts = rows.observations
    lines, part = np.nonzero(counts[:, None] > np.arange(FOLDS))
    return replace(rows[lines], counts=np.ceil((counts[lines] - part) / FOLDS))
