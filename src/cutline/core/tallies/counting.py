"""Counting a batch of rows into a tally: with NumPy if it is small, in kernels if it is large."""

import math
import operator
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Bools, Floats, Integers, Rows, distinct, sums_by
from cutline.core.numeric.threads import in_threads, shares
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.tallies.lookup import slots_of
from cutline.core.tallies.tally import HIDDEN, Slots, Tally, squares

#: With more cuts than this share of the rows, looking each row up misses the cache too often, and
#: sorting each class is faster.
CROWDED = 0.125
#: So few cuts are compared with every score in less time than a lookup would take.
_FEW_CUTS = 2

_OTHER_CLASS = {True: ("fp", "tn"), False: ("tp", "fn")}

#: Each channel's sums, indexed by [class][whether tied with a cut][slot].
Counted = dict[str, Floats]


def count(sample: Sample, cuts: Floats) -> Tally:
    """Tally the rows on distinct, descending cuts."""
    if sample.label_weights is not None:
        known, twins, _ = _with_hidden_positives(sample, sample.label_weights)
        own, others = count(known, cuts), count(twins, cuts)
        return Tally(cuts, _completed(own.gaps, others.gaps), _completed(own.ties, others.ties))
    if not _negatives_are_alike(sample):
        return _tally(sample, cuts, _with_every_channel(sample, cuts))
    if len(cuts) <= _FEW_CUTS:
        rows = _tally(sample, cuts, _by_comparing(sample, cuts))
    elif sorts(sample, len(cuts)):
        rows = _by_sorting(sample, cuts)
    else:
        rows = _tally(sample, cuts, _by_lookup(sample.bare(), cuts))
    if None not in sample.prices.values():
        return rows
    own = _tally(sample, cuts, _with_every_channel(sample.positives, cuts))
    return Tally(
        cuts,
        replace(own.gaps, negative=rows.gaps.negative),
        replace(own.ties, negative=rows.ties.negative),
    )


def sorts(sample: Sample, cuts: float) -> bool:
    """Whether the rows are best counted on so many cuts by sorting each class."""
    alike = _negatives_are_alike(sample) and sample.label_weights is None
    if len(sample) < threads.LARGE:
        return alike and not threads.has_kernels(len(sample))
    return alike and cuts > CROWDED * len(sample)


def complete(sample: Sample) -> Tally:
    """Tally the rows with a cut at every score."""
    return count(sample, distinct(sample.scores))


def head(sample: Sample, depth: float) -> Tally:
    """Tally the rows with a cut at every score that it takes to reach `depth` rows from the top."""
    return count(sample, distinct(top_rows(sample, depth).scores)).head(depth)


def top_rows(sample: Sample, depth: float) -> Sample:
    """Return rows among which are all those that it takes to reach `depth` from the top."""
    if sample.is_weighted or depth >= len(sample):
        return sample
    start = len(sample) - max(int(np.ceil(depth)), 1)
    return sample[np.flatnonzero(sample.scores >= np.partition(sample.scores, start)[start])]


def grouped(sample: Sample, groups: Integers | Bools, size: int) -> Slots:
    """Sum the rows into `size` slots, each row in the one that `groups` names."""
    if sample.label_weights is not None:
        known, twins, positives = _with_hidden_positives(sample, sample.label_weights)
        return _completed(grouped(known, groups, size), grouped(twins, groups[positives], size))

    def work(block: slice) -> Slots:
        rows = sample[block] if len(sample) > threads.BLOCK else sample
        places = np.multiply(rows.labels, size, dtype=np.uint8 if 2 * size <= 256 else np.intp)
        np.add(places, groups[block], out=places, dtype=places.dtype, casting="unsafe")
        return _slots(rows, _summed(rows, places, (2, 1, size)), tied=False)

    if size > threads.BLOCK // 4:  # Each block's sums would be as large as the block.
        return work(slice(None))
    return reduce(operator.add, threads.over_blocks(work, len(sample)))


def in_groups(sample: Sample, groups: Groups, places: Any, size: int) -> dict[Any, Slots]:
    """Sum the rows of each group that has any into `size` slots, as `places` names them."""
    slots = grouped(sample, size * groups.codes.astype(np.intp) + places, size * len(groups.names))
    present = np.flatnonzero(slots.rows.reshape(-1, size).sum(axis=1)).tolist()
    return {groups.names[at]: slots[at * size : (at + 1) * size] for at in present}


def _negatives_are_alike(sample: Sample) -> bool:
    """Whether a negative adds nothing to a tally but one to its count of rows."""
    prices = sample.prices
    return not sample.is_weighted and None not in (prices.get("fp", 0), prices.get("tn", 0))


def _with_every_channel(sample: Sample, cuts: Floats) -> Counted:
    if len(sample) >= threads.LARGE:
        return _by_lookup(sample, cuts)
    slots, size = slots_of(cuts, sample.scores), len(cuts) + 1
    return _summed(sample, (slots >> 1) + size * ((slots & 1) + 2 * sample.labels), (2, 2, size))


def _with_hidden_positives(sample: Sample, boost: Floats) -> tuple[Sample, Sample, Integers]:
    """Weigh each known positive up for the unknown ones like it (Horvitz and Thompson 1952).

    Those are among the rows that look negative. So also return a negative twin of each positive
    that gained, which weighs what it gained, and those positives' positions.
    """
    weights, positives = sample.unit_weights, np.flatnonzero(sample.labels & (boost != 1))
    known = replace(sample, weights=np.where(sample.labels, weights * boost, weights))
    twins = replace(
        sample[positives],
        labels=np.zeros(len(positives), dtype=bool),
        weights=weights[positives] * (boost[positives] - 1),
        label_weights=None,
    )
    return replace(known, label_weights=None), twins, positives


def _completed(known: Slots, twins: Slots) -> Slots:
    """Take the twins off the negatives, so that every slot keeps its true number of rows."""
    negative = dict(known.negative)
    for name in negative:
        if squares(name) in negative:
            negative[name] = negative[name] - twins.negative[name]
    return Slots({**known.positive, HIDDEN: twins.negative["weight"]}, negative, known.prices)


def _values(sample: Sample) -> Iterator[tuple[str, Floats]]:
    """Yield what each observation adds to each channel besides the count of rows."""
    if sample.weights is not None:
        yield "weight", sample.weights
    for cell, costs in sample.row_costs.items():
        yield cell, costs if sample.weights is None else costs * sample.weights


def _summed(sample: Sample, places: Integers, shape: tuple[int, int, int]) -> Counted:
    def add(values: Floats | None, own: Rows) -> Floats:
        if sample.counts is not None:
            values = sample.counts[own] if values is None else values * sample.counts[own]
        return sums_by(places[own], values, math.prod(shape)).reshape(shape)

    every, positives = slice(None), cache(partial(np.flatnonzero, sample.labels))
    counted = {"rows": add(None, every)}
    for name, values in _values(sample):
        own = positives() if name in _OTHER_CLASS[False] else every  # Positives are mostly few.
        some = values[own]
        counted |= {name: add(some, own), squares(name): add(some * some, own)}
    return counted


def _by_lookup(sample: Sample, cuts: Floats) -> Counted:
    from cutline.core.numeric import kernels

    table = kernels.index(cuts)
    size, names = 4 * (len(cuts) + 1), [name for name, _ in _values(sample[:0])]

    def work(blocks: list[slice]) -> dict[str, Any]:
        # Narrow counters keep more of the table in cache.
        is_narrow = sample.counts is None and len(sample) < 2**32
        counts: Any = np.zeros(size, np.uint32 if is_narrow else np.float64)
        sums = {channel: np.zeros(size) for name in names for channel in (name, squares(name))}
        for block in blocks:
            rows = sample[block]
            places = kernels.locate(table, rows.scores, rows.labels, (1, size // 4, size // 2))
            if rows.counts is None:
                kernels.add_rows(counts, places)
            else:
                kernels.add_up(counts[None], places, rows.counts)
            for name, values in _values(rows):
                kernels.add_values(sums[name], sums[squares(name)], places, values, rows.counts)
        return {"rows": counts, **sums}

    total, *others = in_threads(work, shares(len(sample)), len(sample))
    for other in others:
        for name, sums in other.items():
            total[name] += sums
    return {name: np.asarray(sums, np.float64).reshape(2, 2, -1) for name, sums in total.items()}


def _by_comparing(sample: Sample, cuts: Floats) -> Counted:
    def reached(block: slice) -> Integers:
        """Count the negatives, and the positives, down to the end of each gap and each tie."""
        scores, labels = sample.scores[block], sample.labels[block]
        ends = [compare(scores, cut) for cut in cuts for compare in (np.greater, np.greater_equal)]
        ends += [np.ones(len(labels), bool)] * 2
        counts = np.array([[np.count_nonzero(end), np.count_nonzero(end & labels)] for end in ends])
        return np.array([counts[:, 0] - counts[:, 1], counts[:, 1]])

    sizes = np.diff(np.sum(threads.over_blocks(reached, len(sample)), axis=0), prepend=0)
    return {"rows": sizes.reshape(2, -1, 2).mT.astype(np.float64, order="C")}


def _by_sorting(sample: Sample, cuts: Floats) -> Tally:
    def with_numpy(label: bool) -> Floats:
        scores = sample.scores[sample.labels == label].astype(np.float64, copy=False)
        scores.sort()
        edges = np.full(2 * len(cuts) + 3, len(scores), np.float64)
        # NumPy searches faster for values that rise.
        edges[1:-2:2] = scores.searchsorted(cuts[::-1], "right")[::-1]
        edges[2:-1:2] = scores.searchsorted(cuts[::-1], "left")[::-1]
        edges[-2:] = 0
        return np.ascontiguousarray((edges[:-1] - edges[1:]).reshape(-1, 2).T, dtype=np.float64)

    def with_kernels(label: bool) -> Floats:
        from cutline.core.numeric import kernels

        sums = np.zeros((2, len(cuts) + 1))
        kernels.merge(classes[not label], cuts, sums.ravel())
        return sums

    classes = sample.sorted_classes if len(sample) >= threads.LARGE else []
    positive, negative = in_threads(
        with_kernels if classes else with_numpy, [True, False], len(sample)
    )
    gaps, ties = (
        Slots({"rows": positive[i]}, {"rows": negative[i]}, sample.prices) for i in (0, 1)
    )
    return Tally(cuts, gaps, ties)


def _slots(sample: Sample, counted: Counted, *, tied: bool) -> Slots:
    positive, negative = (
        {
            name: sums[int(label), int(tied)]
            for name, sums in counted.items()
            if not name.startswith(_OTHER_CLASS[label])
        }
        for label in (True, False)
    )
    return Slots(positive, negative, sample.prices)


def _tally(sample: Sample, cuts: Floats, counted: Counted) -> Tally:
    return Tally(cuts, _slots(sample, counted, tied=False), _slots(sample, counted, tied=True))
