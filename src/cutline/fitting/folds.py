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
    the last ones. Those just put alike rows in order.
    """
    if "fold" in rows.groups:
        return rows.groups["fold"].codes
    mixed, tails = _hashes(rows)
    # Alike rows go round the folds in turn, or a score's every row would be held out at once.
    ties = [rows.groups[role].codes for role in sorted(rows.groups)]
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
    for column in (rows.scores, *costs.values(), rows.row_weights):
        bits = np.add(column, 0.0, dtype=np.float64).view(np.uint64) + (1 << _TAIL - 1)
        tails ^= bits % (1 << _TAIL)
        mixed = (mixed ^ bits >> _TAIL) * 0x9E3779B97F4A7C15
        mixed ^= mixed >> 29
    return mixed, tails


def with_folds(rows: Sample) -> Sample:
    """Return the rows with their folds, so that they need not be dealt again."""
    return replace(rows, groups={**rows.groups, "fold": Groups(folds(rows), range(FOLDS))})
