"""Dealing rows into folds for cross-fitting, so that neither order nor batches matter.

A row goes where a hash of its content sends it, and a cluster or an entity stays whole. Rows that
cannot be told apart, as in a tie or in a bin of the tally, are counted, and their number is split
among the folds at random.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.core.money.costs import TWO_CLASSES
from cutline.core.numeric.arrays import Bools, Floats, Integers, in_blocks, sums_by
from cutline.core.numeric.hashing import bits_of, hashed, looked_up
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.rows.times import Per
from cutline.core.tallies.tally import Slots
from cutline.metrics.bins import Bins
from cutline.metrics.resample import rescaled
from cutline.metrics.scored import ScoredData
from cutline.rules.least_cost import class_scores

#: More folds leave each fit more rows, and take longer.
FOLDS = 5
ROLE = "fold"

#: The bits of a float64 that a float32 lacks.
_TAIL = 29
#: Rows are first counted in so many cells. A tie that is lost in a cell's count stays whole, and
#: is too small a share of the rows to matter. More cells find smaller ties, in more memory.
_CELLS = 1 << 18


class _Ties(NamedTuple):
    """Sorted keys, and the observations that have each."""

    keys: Integers
    sizes: Floats

    @classmethod
    def of(cls, keys: Integers, sizes: Floats) -> "_Ties":
        distinct, places = np.unique(keys, return_inverse=True)
        return cls(distinct, sums_by(places, sizes, len(distinct)))

    def merged(self, other: "_Ties") -> "_Ties":
        return _Ties.of(np.append(self.keys, other.keys), np.append(self.sizes, other.sizes))


def deal(data: ScoredData, per: Per | None = None) -> Source:
    """Return the rows, each with its fold. Alike rows of one period become a line in each fold."""
    source = data.source
    if data.is_clustered or "entity" in data.origin.columns:
        return source.map(_whole_units)
    source = source.map(_with_hashes)
    cells = source.by_blocks(_count_cells, blocks=8).round()
    load = cells.sum() / _CELLS
    keys, sizes = source.by_blocks(partial(_in_cells, cells > 1 + 2 * load), _Ties.merged)
    tied = sizes.round() > 1 + load
    split = _split(sizes[tied], np.random.default_rng(0), FOLDS)
    return source.map(partial(_dealt, tied=keys[tied], split=split, per=per))


def training_bins(
    bins: Bins, rng: np.random.Generator, count: int, repeats: int, *, stratified: bool
) -> Slots:
    """Deal some bins into `count` folds, so many times, and return them without each fold.

    Each copy is scaled back to the size of the bins: each class to its own if `stratified`.
    """

    def kept_shares(sizes: Floats) -> Floats:
        dealt = _split(np.tile(sizes, (repeats, 1)), rng, count)
        return 1 - dealt.swapaxes(1, 2).reshape(-1, len(sizes)) / np.maximum(sizes.round(), 1)

    return rescaled(bins.thinned(kept_shares), bins.slots, stratified=stratified)


def folds(rows: Sample) -> Integers:
    """Return the fold of each row that was dealt."""
    return rows.groups[ROLE].codes


def uniform_hashes(rows: Sample) -> Floats:
    """Give each row a number from 0 to 1 that is as good as random, and rests on its content."""
    return np.asarray((_keys(rows) >> 11) / 2.0**53)


def _split(sizes: Floats, rng: np.random.Generator, count: int) -> Integers:
    """Return how many of each number of rows go to each fold, along a new last axis."""
    return rng.multinomial(sizes.round().astype(np.int64), np.full(count, 1 / count))


def _whole_units(rows: Sample) -> Sample:
    units = rows.groups["entity"].row_keys if rows.clusters is None else rows.clusters
    return _in_folds(rows, units % FOLDS)


def _dealt(rows: Sample, tied: Integers, split: Integers, per: Per | None) -> Sample:
    keys, rows = np.asarray(rows.hashes), replace(rows, hashes=None)
    is_tied, ties = looked_up(tied, keys)
    if not len(ties):
        return _in_folds(rows, keys % FOLDS)
    single, many = np.flatnonzero(~is_tied), np.flatnonzero(is_tied)
    alike = hashed(_keys(rows[many], bits_of), rows.periods_or_all(per).codes[many])
    _, first, line_of = np.unique(alike, return_index=True, return_inverse=True)
    sizes, own = sums_by(line_of, rows.observations[many], len(first)), split[ties[first]]
    parts = sizes[:, None] * own / own.sum(axis=1, keepdims=True)
    lines, fold = np.nonzero(parts)
    counts = np.append(rows.observations[single], parts[lines, fold])
    dealt = replace(rows[np.append(single, many[first[lines]])], counts=counts)
    return _in_folds(dealt, np.append(keys[single] % FOLDS, fold))


def _in_folds(rows: Sample, codes: Any) -> Sample:
    return replace(rows, groups={**rows.groups, ROLE: Groups(codes.astype(np.int8), range(FOLDS))})


def _with_hashes(rows: Sample) -> Sample:
    return replace(rows, hashes=in_blocks(lambda block: _keys(rows[block]), len(rows)))


def _count_cells(rows: Sample) -> Floats:
    return sums_by(_cells(np.asarray(rows.hashes)), rows.counts, _CELLS)


def _in_cells(crowded: Bools, rows: Sample) -> _Ties:
    keys = np.asarray(rows.hashes)
    own = np.flatnonzero(crowded[_cells(keys)])
    return _Ties.of(keys[own], rows.observations[own])


def _cells(keys: Integers) -> Integers:
    return (keys & (_CELLS - 1)).view(np.int64)


def _seven_digits(values: Any) -> Any:
    """A spreadsheet or another processor changes the last digits, and must not change a fold."""
    return (bits_of(values) + (1 << _TAIL - 1)) >> _TAIL


def _keys(rows: Sample, digits: Callable[[Any], Any] = _seven_digits) -> Integers:
    """Return a hash of all that a fit can see of each row."""
    weights = rows.unit_weights * np.where(rows.labels, rows.positive_weights, 1)
    columns, matrix = [rows.class_codes, digits(rows.scores), digits(weights)], rows.costs
    columns += [rows.groups[r].row_keys for r in ("per_segment", "override") if r in rows.groups]
    if matrix and matrix.classes != TWO_CLASSES:
        columns += map(digits, class_scores(rows, matrix.classes))
    if matrix and matrix.roles:  # Added up, they give one key however the actions are listed.
        varying = (matrix.evaluate(a, c, rows.amounts) for a, c, cost in matrix if cost.terms)
        columns.append(sum(hashed(digits(costs)) for costs in varying))
    return hashed(*columns)
