"""The counts at every cut of a tally, and the best of them for each question."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Bools, Floats, above
from cutline.core.tallies.tally import HIDDEN, Tally, weight
from cutline.metrics import counts as counting
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import Counts
from cutline.metrics.registry import METRICS

R = TypeVar("R")
#: Gives the best position along each of some sweeps, or -1.
Search = Callable[[Counts], "np.ndarray"]

#: Values closer than this share of their scale differ by rounding alone, and count as equal.
ROUNDING = 1e-12
#: The areas of a long tally are summed in so many runs, for the cores to share.
_RUNS = 16


class Point(NamedTuple):
    """The counts from flagging the values at or above a cut."""

    cut: float
    counts: Counts


@dataclass(frozen=True)
class Sweep:
    """The counts from flagging nothing, at each cut in turn, and from flagging everything.

    Alerts rise along it, so the first of several equal optima has the fewest.
    """

    tally: Tally
    #: The lowest score of the rows.
    lowest: float

    @property
    def cuts(self) -> Floats:
        """The thresholds between flagging nothing and flagging everything."""
        return self.tally.cuts

    @cached_property
    def counts(self) -> Counts:
        """The counts at every position."""
        return counting.sweep(self.tally.steps)

    @cached_property
    def ends(self) -> Counts:
        """The counts from flagging nothing and from flagging everything."""
        counts = self.outline.counts
        return counts[:: len(counts.tp) - 1]

    @property
    def outline(self) -> "Sweep":
        """The sweep on a few thousand of its cuts at most."""
        return self._outline if self.tally.is_long else self

    @cached_property
    def _outline(self) -> "Sweep":
        return Sweep(self.tally.outline, self.lowest)

    @property
    def thresholds(self) -> Floats:
        """The threshold of each position."""
        return np.concatenate([[np.inf], self.cuts, [self.lowest]])

    def threshold(self, index: int) -> float:
        """Return the threshold of one position."""
        if index == 0:
            return np.inf
        return float(self.cuts[index - 1]) if index <= len(self.cuts) else self.lowest

    def point(self, index: int) -> Point:
        """Return the operating point at one position."""
        return Point(self.threshold(index), self.counts[index])

    def position(self, threshold: float) -> int:
        """Return the position of a threshold that is one of the cuts, or infinite."""
        return 0 if threshold == np.inf else int(above(self.cuts, threshold)) + 1

    def at(self, threshold: float) -> Point:
        """Return the operating point at a threshold that is one of the cuts, or infinite."""
        return Point(threshold, self.counts[self.position(threshold)])

    def best(self, measure: str) -> Point | None:
        """Return the point that is best in a measure, if the measure is defined anywhere."""
        return self.find(lambda counts: best(counts, measure))

    def find(self, search: Search) -> Point | None:
        """Return the point at the position that a search for an optimum gives, unless it is -1.

        What it looks for must move one way with the hits, and one way with the false alarms.
        """
        if not self.tally.is_long:
            index = int(search(self.counts))
            return None if index < 0 else self.point(index)

        def winner(part: Tally, counts: Counts) -> tuple[float, Counts] | None:
            index = int(search(counts))
            if index < 0:
                return None
            return Sweep(part, self.lowest).threshold(index), counts[[index]]

        found = self._in_stretches(winner, *self._contested(search))
        if not (winners := sorted(filter(None, found), key=lambda won: -won[0])):
            return None
        finalists = counting.joined([counts for _, counts in winners])
        index = int(search(finalists))
        return Point(winners[index][0], finalists[index])

    def area(self, name: str) -> float:
        """Return one of the areas under the curves."""
        if self.tally.is_long:
            return self._areas[name]
        return float(AREAS[name](self.counts, self.tally.ties))

    @cached_property
    def _areas(self) -> dict[str, float]:
        if self.tally.total.rows[0] >= threads.LARGE and HIDDEN not in self.tally.ties.positive:
            parts = self._area_parts_by_kernel()
        else:
            parts = self._in_stretches(
                lambda part, counts: [area.part(counts, part.ties) for area in AREAS.values()],
                0,
                len(self.cuts),
            )
        sums = zip(AREAS.items(), np.sum(parts, axis=0), strict=True)
        return {name: float(area.of(total, self.ends)) for (name, area), total in sums}

    def _area_parts_by_kernel(self) -> list[Any]:
        from cutline.core.numeric import kernels

        tally, counts = self.tally, self.outline.counts
        starts = np.append(0, tally.landmarks + 1)
        columns = (
            weight(tally.ties.positive),
            weight(tally.gaps.negative),
            weight(tally.ties.negative),
        )

        def run(ends: tuple[int, int]) -> Any:
            own, before = slice(*starts[list(ends)]), counts[ends[0]]
            hits, gaps, tied = (sums[own] for sums in columns)
            return kernels.area_sums(
                hits, gaps, tied, float(before.tp), float(before.fp), counts.tn[0]
            )

        runs = pairwise(np.linspace(0, len(starts) - 1, _RUNS + 1).astype(int).tolist())
        return threads.in_threads(run, list(runs), len(self.cuts))

    def _contested(self, search: Search) -> tuple[int, int]:
        """Return the run of cuts that may beat the best of the outline, by branch and bound.

        Between two of its cuts the counts stay in a box, and none is better than every corner.
        """
        counts, landmarks = self.outline.counts, self.tally.landmarks
        if counts.money or HIDDEN in self.tally.ties.positive:  # These need not stay in the box.
            return 0, len(self.cuts)
        boxes = np.arange(len(landmarks))[:, None]
        rival = np.full_like(boxes, search(counts))
        hits, alarms = (
            counts[np.hstack([boxes + corners, rival])] for corners in ([0, 0, 1, 1], [0, 1, 0, 1])
        )
        winners = search(replace(hits, fp=alarms.fp, tn=alarms.tn))
        # Every run holds the two ends of the sweep, so where no box is open any run will do.
        open_boxes = np.flatnonzero((winners >= 0) & (winners < 4)).tolist() or [0]
        first, last = open_boxes[0], open_boxes[-1]
        return int(landmarks[max(first - 1, 0)]), int(landmarks[last]) + 1

    def _in_stretches(self, work: Callable[[Tally, Counts], R], start: int, stop: int) -> list[R]:
        """Map `work` over a block of cuts at a time, whose counts stay in cache."""
        _ = self.tally.outline  # The threads share it.

        def run(block: slice) -> R:
            part = self.tally.stretch(start + block.start, start + block.stop)
            return work(part, counting.sweep(part.steps))

        return threads.over_blocks(run, stop - start)


def best(counts: Counts, measure: str, where: Bools | None = None) -> "np.ndarray":
    """Return the best position along each sweep, or -1 where none is allowed and defined.

    Equal optima go to the fewest alerts, except that equal precision goes to the higher recall.
    """
    values = getattr(counts, measure)
    losses = -values if METRICS[measure].better == "higher" else values
    if where is not None or np.isnan(values.sum()):
        defined = ~np.isnan(values)
        losses = np.where(defined if where is None else defined & where, losses, np.inf)
    first = losses.argmin(axis=-1, keepdims=True)
    least = np.take_along_axis(losses, first, axis=-1)
    if measure == "cost":  # Gains and losses may cancel, and leave nothing to measure rounding by.
        scale = counts.map(lambda sums: np.take_along_axis(sums, first, axis=-1)).gross
    else:  # Recall only rises along a sweep, so equal values of it are equal to the last digit.
        scale = np.zeros(1) if measure == "recall" else np.abs(least)
    equal = losses <= least + ROUNDING * scale
    if measure == "precision":
        equal &= counts.tp == np.max(counts.tp, -1, keepdims=True, where=equal, initial=0)
    return np.where(least[..., 0] < np.inf, equal.argmax(axis=-1), -1)


def recall_at_precision(counts: Counts, floor: float) -> "np.ndarray":
    """Return the position of highest recall whose precision is at least `floor`."""
    # Precision is not monotone in the threshold, so every candidate is checked.
    return best(counts, "recall", where=counts.precision >= floor)


def precision_at_recall(counts: Counts, floor: float) -> "np.ndarray":
    """Return the position of highest precision whose recall is at least `floor`."""
    return best(counts, "precision", where=counts.recall >= floor)


def pick(values: Floats, positions: "np.ndarray") -> Floats:
    """Return the value at one position of each sweep, or `nan` where the position is -1."""
    values = np.broadcast_to(values, (*positions.shape, values.shape[-1]))
    picked = np.take_along_axis(values, positions[..., None], axis=-1)[..., 0]
    return np.where(positions < 0, np.nan, picked)
