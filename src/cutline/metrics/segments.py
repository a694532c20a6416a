"""How one rule does in each group of rows."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.core import counting
from cutline.core.arrays import Floats, Integers
from cutline.core.errors import InputError, option
from cutline.core.result import tidy
from cutline.core.sample import Sample
from cutline.core.source import Source, by_key
from cutline.core.tally import Slots
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.points import OperatingPoint

MOST_SEGMENTS = 1_000

#: With fewer positives than this, recall is known to no better than about 20 points either way.
FEW_POSITIVES = 20

#: Gives each row's chance of being flagged: 1 or 0, or in between for a tie at a capacity.
Rule = Callable[[Sample], Any]


@dataclass(frozen=True)
class Segment(OperatingPoint):
    """The rule's operating point in one segment, with the floors that it misses there."""

    segment: str
    rows: float
    positives: float
    missed_floors: tuple[str, ...]
    too_small: bool


def outcomes(sample: Sample, flagged: Floats, groups: Integers, size: int) -> Slots:
    """Return a flagged slot and a passed slot for each group. Both count all the group's rows."""
    hit, passed = (
        counting.grouped(replace(sample, weights=sample.row_weights * share), groups, size)
        for share in (flagged, 1.0 - flagged)
    )
    return hit.zip(passed, lambda left, right: np.stack([left, right], axis=-1))


def by_group(source: Source, role: str, rule: Rule) -> dict[Any, tuple[Counts, float]]:
    """Return each group's counts under the rule and its observed positives, in order of name."""

    def step(sample: Sample) -> dict[Any, Slots]:
        groups = sample.groups[role]
        _check_size(role, len(groups.names))
        slots = outcomes(sample, rule(sample), groups.codes, len(groups.names))
        present = np.flatnonzero(slots.rows[:, 0]).tolist()
        return {groups.names[i]: slots.map(operator.itemgetter(i)) for i in present}

    found = source.fold(step, by_key(operator.add))
    _check_size(role, len(found))
    return {
        name: (sweep(found[name])[1], found[name].positive["rows"][0]) for name in sorted(found)
    }


def segments(
    source: Source, rule: Rule, threshold: float, floors: dict[str, float | None]
) -> tuple[Segment, ...]:
    """Return every segment, the largest first. `floors` holds "precision" and "recall"."""
    found = [
        Segment._of(
            counts,
            threshold,
            segment=name,
            rows=tidy(counts.rows),
            positives=tidy(counts.positives),
            missed_floors=tuple(
                f"min_{measure}"
                for measure, floor in floors.items()
                if floor is not None and getattr(counts, measure) < floor
            ),
            too_small=bool(observed < FEW_POSITIVES),
        )
        for name, (counts, observed) in by_group(source, "segment", rule).items()
    ]
    return tuple(sorted(found, key=lambda segment: -segment.rows))


def _check_size(role: str, groups: int) -> None:
    if role == "segment" and groups > MOST_SEGMENTS:
        raise InputError(
            f"The column for {option('by')} has more than {MOST_SEGMENTS:,} values. "
            "Use one with fewer, such as a region or a product."
        )
