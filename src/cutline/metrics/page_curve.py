"""The curve that a page holds: round thresholds, several rows apart."""

import math
import sys
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers, union
from cutline.core.rows.direction import Direction
from cutline.core.tallies.tallied import TalliedSource
from cutline.metrics import disclosure
from cutline.metrics.counts import Counts
from cutline.metrics.curve import Curve, corners, distinct_scores
from cutline.metrics.disclosure import LEAST_ROWS, Units
from cutline.metrics.sweep import Sweep
from cutline.metrics.thresholds import shortened


def page_curve(
    tallied: TalliedSource, direction: Direction, units: Units, reported: Iterable[float]
) -> Curve:
    """Return the curve through the `reported` cuts, and as many round ones as may leave.

    The roundest come first, and not the best, since a cut that is best lies on a positive.
    """
    short = shortened(reported, Direction(), tallied.next_below)
    scores, _ = distinct_scores(tallied.source)
    between = _round_cuts(scores)
    tally = tallied.count(scores, between, list(short.values()))
    sweep = Sweep(tally, tallied.survey.lowest)
    cuts, counts = sweep.thresholds[:-1], sweep.counts[:-1]
    observed = disclosure.observations(tally.steps)[:-1]
    # A score that many rows share is no one row's, so it may be a threshold.
    offered = union(between, tally.cuts[tally.ties.rows[:-1] >= LEAST_ROWS]).tolist()
    wanted = [sweep.position(cut) for cut in sorted(offered, key=roundness)]
    anchors = [0, *map(sweep.position, short.values())]
    is_all = observed.alerts == observed.alerts[-1]
    anchors.append(next((at for at in (*anchors, *wanted) if is_all[at]), len(cuts) - 1))
    size = max(anchors) + 1
    counts, observed = counts[:size], observed[:size]

    kept = disclosure.kept_positions(counts, observed, {}, anchors, wanted)
    if units:  # Large amounts leave room for fewer steps, so those that can be cheapest go first.
        wanted = [*kept[corners(counts[kept])].tolist(), *wanted]
        kept = disclosure.kept_positions(counts, observed, units, anchors, wanted)
    rough, errors = disclosure.rounded_money(counts, units, anchors)
    if errors:
        kept = _without_false_leads(kept, anchors, counts, rough)
    shown = {
        direction.to_user_units(cut): direction.to_user_units(each) for cut, each in short.items()
    }
    whole = Curve(
        cuts[:size], rough, direction, thinned=True, decisive=False, reported=shown, errors=errors
    )
    return whole[kept]


def roundness(number: float) -> tuple[int, bool]:
    """Return a key that sorts the numbers that people would rather type first.

    >>> sorted([0.21, 0.25, 0.3, 0.5, 10, 0], key=roundness)
    [0, 10, 0.5, 0.3, 0.25, 0.21]
    """
    if not number:
        return -sys.maxsize, False
    _, digits, exponent = Decimal(repr(number)).normalize().as_tuple()
    return -int(exponent), digits[-1] != 5


def _round_cuts(scores: Floats) -> list[float]:
    """Return a round number between each two of some descending scores, and one under them all."""
    highest, lowest = scores[[0, -1]].tolist()
    margin = highest / 20 - lowest / 20 or abs(lowest) or 1
    ends = [*scores.tolist(), max(lowest - margin, -sys.float_info.max)]
    found = (_roundest(low, high) for high, low in pairwise(ends))
    return [cut for cut in found if cut is not None]


def _roundest(low: float, high: float) -> float | None:
    """Return the number with the fewest digits strictly between two others, if there is any.

    >>> _roundest(0.4871, 0.6213), _roundest(0.2412, 0.2893), _roundest(-3, 40), _roundest(698, 699)
    (0.5, 0.25, 0.0, 698.5)
    """
    if low < 0 < high:
        return 0.0
    middle, size = low / 2 + high / 2, max(abs(low), abs(high))
    if size > sys.float_info.max / 4:  # Rounding would overflow.
        return middle if low < middle < high else None
    first = -math.floor(math.log10(size)) - 1
    for places in range(first, first + 18):
        for number in (round(middle, places), round(2 * middle, places) / 2):
            if low < number < high:
                return number
    return None


def _without_false_leads(
    kept: Integers, anchors: list[int], exact: Counts, rough: Counts
) -> Integers:
    """Drop the positions that only rounding would make as cheap as a reported answer."""
    costs = np.sort(exact.cost[anchors])
    ranks = [np.searchsorted(costs, each.cost[kept]) for each in (exact, rough)]
    return kept[ranks[1] >= ranks[0]]
