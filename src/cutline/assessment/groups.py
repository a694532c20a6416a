"""How one rule does in each group of rows."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.core.tallies import counting
from cutline.core.tallies.tally import Slots
from cutline.metrics.counts import Counts, sweep
from cutline.sources.groups import check_segments

#: With fewer positives than this, recall is known to no better than about 20 points either way.
FEW_POSITIVES = 20

#: Says which rows of a batch are flagged.
Flags = Callable[[Sample], Any]


@dataclass(frozen=True)
class GroupCounts:
    """A group's flagged slot and passed slot."""

    split: Slots

    @cached_property
    def counts(self) -> Counts:
        """Its confusion matrix."""
        return sweep(self.split)[1]

    @property
    def observed_positives(self) -> float:
        """Its number of positives, whatever their weights."""
        return float(self.split.positive["rows"].sum())


def by_group(
    source: Source, groups_of: Callable[[Sample], Groups], flags: Flags
) -> dict[Any, GroupCounts]:
    """Return each group's counts under a rule, in order of name."""

    def step(sample: Sample) -> dict[Any, Slots]:
        return counting.in_groups(sample, groups_of(sample), np.logical_not(flags(sample)), 2)

    found = source.by_blocks(step, by_key(operator.add), blocks=2)
    return {name: GroupCounts(found[name]) for name in sorted(found)}


def by_segment(source: Source, flags: Flags) -> dict[str, GroupCounts]:
    """Return each segment's counts under a rule, in order of name."""

    def segments(sample: Sample) -> Groups:
        check_segments(len(sample.groups["segment"].names))
        return sample.groups["segment"]

    found = by_group(source, segments, flags)
    check_segments(len(found))
    return found


def straddled(rows: Sample, cut: float, share: float) -> Sample:
    """Return the rows with only a share of each one that ties at a cut. The rest is put below."""
    tie = np.flatnonzero(rows.scores == np.float64(cut))
    lines = rows[np.append(np.arange(len(rows)), tie)]
    shares = np.append(np.ones(len(rows)), np.full(len(tie), 1 - share))
    shares[tie], lines.scores[len(rows) :] = share, -np.inf
    return replace(lines, counts=lines.observations * shares)
