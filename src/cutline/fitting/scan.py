"""Showing that a share such as precision is over a floor, as far down a sweep as can be shown.

A test at one depth fixed beforehand often fails, and the best of all depths passes by chance. So
each depth j has its own hypothesis, that the share is under the floor from j onwards (the
partitioning principle: Finner and Strassburger 2002). It is rejected if any depth past j passes a
strict test, or j itself passes at the level that those tests leave over. Depths are taken in order
until one stands. The strict level is set for the worst case, a share just under the floor
everywhere.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutline.core.numeric.arrays import Bools, Floats

#: Strict tests go on until a rule at the floor would have caught this share of its class. Further
#: makes each of them stricter. `benchmarks/promises.py` measures what is kept.
_REACH = 0.5
#: A walk in steps overshoots a boundary by this many steps on average (Siegmund 1985).
_OVERSHOOT = 0.583


class Path(NamedTuple):
    """The positions of a sweep, in the order in which the share's rows grow."""

    trials: Floats
    #: How many of the trials since the last position are not known to have come in one tie.
    singly: Floats
    #: The share of its class that a rule just at the floor would have there.
    reach: Floats


def certified(
    path: Path,
    passes: Callable[[Floats], Bools],
    passes_on_the_way: Callable[[Floats], Bools],
    floor: float,
    error: float,
) -> Bools:
    """Return where the share is shown to be over the floor, given tests at any levels."""
    scanned = path.reach <= _REACH
    # The first position is always tried, since a large tie may lie past the reach.
    scanned[np.argmax((path.trials > 0) & (floor**path.trials <= error / 4))] = True
    strict = _strict_level(path, scanned, floor, error)
    shown = np.flatnonzero(passes(strict * scanned))
    certified = np.zeros(len(scanned), dtype=bool)
    if not len(shown):
        return certified
    spent = _crossing_chances(path, scanned, floor, strict)
    left = error - np.cumsum(spent[::-1])[::-1]
    onwards = passes(left + spent) & (passes_on_the_way(left) | (path.singly <= 0))
    onwards[: shown[-1] + 1] = True
    # A shallower position must also pass alone, in case the share does not fall with depth.
    return np.asarray(np.logical_and.accumulate(onwards) & passes(np.full(len(scanned), error)))


def _strict_level(path: Path, scanned: Bools, floor: float, error: float) -> float:
    low, high = 0.0, min(error, 0.25)
    for _ in range(12):
        middle = (low + high) / 2
        within = middle + _crossing_chances(path, scanned, floor, middle).sum() <= error
        low, high = (middle, high) if within else (low, middle)
    return max(low, error / 2**12)


def _crossing_chances(path: Path, scanned: Bools, floor: float, level: float) -> Floats:
    """Return the chance that a share at the floor first passes on the way to each position.

    This is Siegmund's approximation for repeated significance tests.
    """
    from scipy.special import ndtri

    z, fewest = -float(ndtri(level)), math.log(level) / math.log(floor)
    after = np.maximum(path.trials[scanned], fewest)
    before = np.maximum(np.roll(path.trials, 1)[scanned] * (path.trials[scanned] > 0), fewest)
    before = np.minimum(before, after)
    tied = np.clip(path.trials - np.roll(path.trials, 1) - path.singly, 0, None)[scanned]
    step = 1 / np.sqrt(np.sqrt(before * after) * floor * (1 - floor))
    rate = z * math.exp(-z * z / 2) / math.sqrt(8 * math.pi) * np.exp(-_OVERSHOOT * z * step)
    split = np.clip(after - tied, before, after)
    chances = np.zeros(len(scanned))
    # A tie is one test, however many rows it has.
    at_ties = np.minimum(rate * np.log(after / split), level)
    chances[scanned] = rate * np.log(split / before) + at_ties
    return chances
