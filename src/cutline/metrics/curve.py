"""A sweep small enough to draw and to put in a page."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from cutline.core.arrays import Bools, Floats, Integers, distinct, union
from cutline.core.direction import Direction
from cutline.core.tallied import TalliedSource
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

    @property
    def thresholds(self) -> Floats:
        """The cuts in the user's units."""
        return self.direction.turn(self.cuts)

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

    def limited(scores: Floats, thinned: bool) -> tuple[Floats, bool]:
        return spread(scores, MOST_POINTS), thinned or len(scores) > MOST_POINTS

    scores, thinned = tallied.source.fold(
        lambda sample: limited(distinct(sample.scores), False),
        lambda left, right: limited(union(left[0], right[0]), left[1] or right[1]),
    )
    decisive = spread(main.cuts, MOST_POINTS * 4 // 5)
    if thinned:
        corners = main.thresholds[_corners(main.counts)]
        scores = union(spread(scores, MOST_POINTS - len(decisive)), decisive, corners)
    cuts = union(scores, list(keep))
    sweep = Sweep(tallied.count(cuts[np.isfinite(cuts)]), main.lowest)
    whole = not thinned or len(decisive) == len(main.cuts)
    return Curve(sweep.thresholds[:-1], sweep.counts[:-1], direction, thinned, whole)


def spread(scores: Floats, most: int) -> Floats:
    """Keep at most so many scores: both ends, and more of the top, where decisions are made."""
    if len(scores) <= most:
        return scores
    even = np.linspace(1, len(scores), most * 3 // 4)
    top = np.geomspace(1, len(scores), most // 4)
    kept: Integers = np.unique(np.concatenate([even, top]).round().astype(int)) - 1
    return scores[kept]


def _corners(counts: Counts) -> Integers:
    """Return the positions that are cheapest at some ratio of costs, in counts or in money."""
    corners = _hull(np.diff(counts.tp), np.diff(counts.fp))
    if not counts.money:
        return corners
    gains = -np.diff(counts.spent("fn") + counts.spent("tp"))
    losses = np.diff(counts.spent("fp") + counts.spent("tn"))
    return np.union1d(corners, _hull(np.maximum(gains, 0), np.maximum(losses, 0)))


def _hull(rises: Floats, runs: Floats) -> Integers:
    from scipy.optimize import isotonic_regression

    sizes = rises + runs
    steps = np.flatnonzero(sizes)
    if not len(steps):
        return steps
    fit = isotonic_regression(rises[steps] / sizes[steps], weights=sizes[steps], increasing=False)
    return steps[fit.blocks[1:] - 1] + 1
