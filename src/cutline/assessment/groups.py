"""How one rule does in each group of rows."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core import counting
from cutline.core.arrays import Floats, Integers
from cutline.core.groups import Groups
from cutline.core.sample import Sample
from cutline.core.source import Source, by_key
from cutline.core.tally import Slots
from cutline.metrics.counts import Counts, sweep
from cutline.sources.groups import check_segments

#: With fewer positives than this, recall is known to no better than about 20 points either way.
FEW_POSITIVES = 20

#: Gives each row's chance of being flagged: 1 or 0, or in between for a tie at a capacity.
Shares = Callable[[Sample], Any]


@dataclass(frozen=True)
class GroupCounts:
    """A group's flagged slot and passed slot, as `outcomes` gives them."""

    split: Slots

    @cached_property
    def counts(self) -> Counts:
        """Its confusion matrix."""
        return sweep(self.split)[1]

    @property
    def observed_positives(self) -> float:
        """Its number of positives, whatever their weights."""
        return float(self.split.positive["rows"].sum())


def outcomes(sample: Sample, flagged: Floats, groups: Integers, size: int) -> Slots:
    """Return a flagged slot and a passed slot for each group."""
    if np.asarray(flagged).dtype == bool:
        slots = counting.grouped(sample, 2 * groups + np.logical_not(flagged), 2 * size)
        return slots.map(lambda sums: sums.reshape(size, 2))
    some = np.flatnonzero(flagged)
    hit, passed = (
        counting.grouped(replace(rows, counts=rows.observations * share), places, size)
        for rows, share, places in (
            (sample[some], flagged[some], groups[some]),
            (sample, 1.0 - flagged, groups),
        )
    )
    return hit.zip(passed, lambda left, right: np.stack([left, right], axis=-1))


def by_group(
    source: Source, groups_of: Callable[[Sample], Groups], shares: Shares
) -> dict[Any, GroupCounts]:
    """Return each group's counts under a rule, in order of name."""

    def step(sample: Sample) -> dict[Any, Slots]:
        groups = groups_of(sample)
        slots = outcomes(sample, shares(sample), groups.codes, len(groups.names))
        present = np.flatnonzero(slots.rows.sum(axis=1)).tolist()
        return {groups.names[i]: slots.map(operator.itemgetter(i)) for i in present}

    found = source.fold(step, by_key(operator.add))
    return {name: GroupCounts(found[name]) for name in sorted(found)}


def by_segment(source: Source, shares: Shares) -> dict[str, GroupCounts]:
    """Return each segment's counts under a rule, in order of name."""

    def segments(sample: Sample) -> Groups:
        check_segments(len(sample.groups["segment"].names))
        return sample.groups["segment"]

    found = by_group(source, segments, shares)
    check_segments(len(found))
    return found
