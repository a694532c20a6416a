"""The cheapest bands, by dynamic programming (Bellman 1961), and the turns of limited actions.

With the actions in order, the total cost is a sum of one curve for each boundary between
neighbours. Boundaries must keep their order, and a limited action's two must be near enough.
The curves are of errors alone, so that no large sums cancel and blur which costs are equal.

The riskiest action goes first. Before it does, each milder one holds the rows that it would pick
if the riskier ones had room for all. So an action with room to spare takes only its own band and
what the milder ones cannot, and one that is full leaves its next rows to them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers
from cutline.metrics.sweep import ROUNDING
from cutline.rules.bands import Bands, Step, Turn

#: Gives the best bands for some of the actions, were they all unlimited.
Best = Callable[[Sequence[str]], tuple[Step, ...]]


def best_boundaries(
    curves: Sequence[Floats], depths: Floats, room: Sequence[float], deepest: Sequence[bool]
) -> list[int]:
    """Return the position of each boundary, from the top down.

    `depths` holds the rows above each position, and `room` how many each band may take. Of equal
    costs a boundary takes the `deepest` position, or else the highest.
    """
    totals = [np.where(np.arange(len(depths)) == 0, 0.0, math.inf)]
    for curve, most in zip(curves, room, strict=False):
        totals.append(curve + _window_minima(totals[-1], depths, most))
    boundaries, below = [], len(depths) - 1
    for total, most, deep in zip(totals[:0:-1], room[:0:-1], deepest[::-1], strict=True):
        first = int(_window_starts(depths, most, depths[below]))
        window = total[first : below + 1]
        equal = np.flatnonzero(window <= window.min() + ROUNDING * abs(window.min()))
        below = first + int(equal[-1] if deep else equal[0])
        boundaries.append(below)
    return boundaries[::-1]


def _window_starts(depths: Floats, most: float, ends: Floats | float) -> Integers:
    """Return the highest position from which a band down to each depth is small enough."""
    return np.asarray(np.searchsorted(depths, ends - most - ROUNDING * depths[-1]))


def _window_minima(values: Floats, depths: Floats, most: float) -> Floats:
    """Return the least value in each position's window, from minima over doubling lengths."""
    if most >= depths[-1]:
        return np.minimum.accumulate(values)
    starts = _window_starts(depths, most, depths)
    lengths = np.arange(1, len(values) + 1) - starts
    minima, doubled, span = np.empty(len(values)), values.copy(), 1
    while span <= lengths.max():  # `doubled` holds the least of the `span` values up to each.
        own = np.flatnonzero((lengths >= span) & (lengths < 2 * span))
        minima[own] = np.minimum(doubled[own], doubled[starts[own] + span - 1])
        doubled[span:] = np.minimum(doubled[span:], doubled[:-span])
        span *= 2
    return minima


def turns_of(rule: Bands, limited: Sequence[str], best: Best, highest: float) -> tuple[Turn, ...]:
    """Return the turns of some limited actions, which are given from the riskiest on."""
    turns = []
    for first in range(len(limited)):
        for last in reversed(range(first, len(limited))):
            turn = _turn(rule, limited[last], limited[first:last], best, highest)
            if turn is not None:
                turns.append(replace(turn, holds=last > first))
    return tuple(turns)


def _turn(
    rule: Bands, action: str, rivals: Sequence[str], best: Best, highest: float
) -> Turn | None:
    """Return an action's turn at its own band, and at the rows that others leave to it."""
    others = [name for name in rule.actions if name in (*rule.free, *rivals)]
    among = [name for name in rule.actions if name in (*others, action)]
    spans = [rule.ends(action)]
    if wider := replace(rule, steps=best(among)).ends(action):
        left = (rule.ends(name) for name in rule.sizes if name not in among)
        spans += [(max(low, wider[0]), min(high, wider[1])) for low, high in filter(None, left)]
    used = [span for span in spans if span and span[0] < span[1]]
    low = min((span[0] for span in used), default=math.inf)
    high = max((span[1] for span in used), default=-math.inf)
    otherwise = best(others)
    if high == math.inf and len(otherwise) > 1 and low < highest:
        # The riskiest rows have another action to go to, so they gain less by a place than these.
        margin = (highest - low) / 100
        high = round(highest + margin, -math.floor(math.log10(margin)))
    return rule.turn(action, low, high, otherwise) if used else None
