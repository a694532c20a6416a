"""A sweep small enough to draw and to put in a page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from cutline.core.numeric.arrays import Bools, Floats, Integers, distinct, union
from cutline.core.rows.direction import Direction
from cutline.core.rows.source import Source
from cutline.core.tallies.tallied import TalliedSource
from cutline.metrics.counts import Counts
from cutline.metrics.sweep import Sweep, best

MOST_POINTS = 20_000


@dataclass(frozen=True)
class Curve:
    """The counts from flagging nothing and at each of many scores, down to the lowest."""

    cuts: Floats
    counts: Counts
    direction: Direction
    #: Whether some scores are left out.
    thinned: bool
    #: Whether every threshold that can be best is in, so that a search along it is exact.
    decisive: bool
    #: On a curve that hides its rows, the shorter threshold that stands for each reported one.
    reported: Mapping[float, float] | None = None
    #: For each outcome whose money is rounded, the most that it is off at each position.
    errors: Mapping[str, Floats] = field(default_factory=dict)

    def __getitem__(self, kept: Integers | Bools) -> "Curve":
        errors = {cell: each[kept] for cell, each in self.errors.items()}
        return replace(self, cuts=self.cuts[kept], counts=self.counts[kept], errors=errors)

    @property
    def hides_rows(self) -> bool:
        """Whether the curve steps by several rows, on thresholds that are no row's own score."""
        return self.reported is not None

    def shown(self, threshold: float) -> float:
        """Return the threshold of the curve that stands for a reported one."""
        return (self.reported or {}).get(threshold, threshold)

    @property
    def thresholds(self) -> Floats:
        """The cuts in the user's units."""
        return self.direction.to_user_units(self.cuts)

    def cheapest_if_misses_cost(self, multiples: Iterable[float], allowed: Bools | None) -> Floats:
        """Return the cheapest allowed threshold, or `nan`, at each multiple of a miss's cost."""
        counts, found = self.counts, []
        for multiple in multiples:
            money = {**counts.money, "fn": counts.spent("fn") * multiple}
            dearer = replace(counts, prices={**counts.prices, "fn": None}, money=money)
            found.append(int(best(dearer, "cost", allowed)))
        return np.append(self.thresholds, np.nan)[found]


def curve(
    tallied: TalliedSource, main: Sweep, direction: Direction, keep: Iterable[float]
) -> Curve:
    """Return the curve. If it must be thinned, its convex hull and the cuts in `keep` stay."""
    scores, thinned = distinct_scores(tallied.source)
    decisive = spread(main.cuts, MOST_POINTS * 4 // 5)
    if thinned:
        hull = main.thresholds[corners(main.counts)]
        scores = union(spread(scores, MOST_POINTS - len(decisive)), decisive, hull)
    cuts = union(scores, list(keep))
    sweep = Sweep(tallied.count(cuts[np.isfinite(cuts)]), main.lowest)
    whole = not thinned or len(decisive) == len(main.cuts)
    return Curve(sweep.thresholds[:-1], sweep.counts[:-1], direction, thinned, whole)


def distinct_scores(source: Source) -> tuple[Floats, bool]:
    """Return the rows' scores, highest first, and whether they were too many to keep them all."""

    def limited(scores: Floats, thinned: bool) -> tuple[Floats, bool]:
        return spread(scores, MOST_POINTS), thinned or len(scores) > MOST_POINTS

    return source.fold(
        lambda sample: limited(distinct(sample.scores), False),
        lambda left, right: limited(union(left[0], right[0]), left[1] or right[1]),
    )


def spread(scores: Floats, most: int) -> Floats:
    """Keep at most so many scores: both ends, and more of the top, where decisions are made."""
    if len(scores) <= most:
        return scores
    even = np.linspace(1, len(scores), most * 3 // 4)
    top = np.geomspace(1, len(scores), most // 4)
    kept: Integers = np.unique(np.concatenate([even, top]).round().astype(int)) - 1
    return scores[kept]


def corners(counts: Counts) -> Integers:
    """Return the positions that are cheapest at some ratio of costs, in counts or in money."""
    by_count = _hull(np.diff(counts.tp), np.diff(counts.fp))
    if not counts.money:
        return by_count
    gains = -np.diff(counts.spent("fn") + counts.spent("tp"))
    losses = np.diff(counts.spent("fp") + counts.spent("tn"))
    return np.union1d(by_count, _hull(np.maximum(gains, 0), np.maximum(losses, 0)))


def _hull(rises: Floats, runs: Floats) -> Integers:
    from scipy.optimize import isotonic_regression

    sizes = rises + runs
    steps = np.flatnonzero(sizes)
    if not len(steps):
        return steps
    fit = isotonic_regression(rises[steps] / sizes[steps], weights=sizes[steps], increasing=False)
    return steps[fit.blocks[1:] - 1] + 1
