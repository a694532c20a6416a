"""The allocator: it gives one period's places to the rows that gain most from them.

With no `sizes`, each row takes one place, and of equal rows the earlier comes first. With them, a
row takes as many places as its size, and equal rows share alike: the mean over their orders.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers
from cutline.metrics.sweep import ROUNDING
from cutline.rules.transport import transport

#: The gain of a row that would rather have its best unlimited action.
NO_GAIN = -np.inf
#: The gain of a row that must have an action.
FORCED = np.inf


class Options(NamedTuple):
    """Each row's best unlimited action, and what it would gain from each limited one instead."""

    fallback: Integers
    gains: Floats


class Pick(NamedTuple):
    """One turn at picking rows, by the position of its action among the limited ones."""

    action: int
    #: Whether it gives no places, and only keeps its rows from the turns up to the next that does.
    holds: bool = False


def allocate(
    gains: Floats, sizes: Floats | None, places: Sequence[int], picks: Sequence[Pick] | None = None
) -> Floats:
    """Return the places that each limited action gives each row.

    With `picks`, the actions choose in that order, each pick by its own row of `gains`. Without,
    `gains` has a row for each action, and their sum over the places is made greatest. That takes
    a solver only if two actions want the same row.
    """
    if picks is None and len(gains) > 1 and np.any((gains > NO_GAIN).sum(axis=0) > 1):
        rows, taken = contenders(gains, sizes, sum(places)), np.zeros(gains.shape)
        own = np.ones(len(rows)) if sizes is None else sizes[rows]
        taken[:, rows] = transport(gains[:, rows], own, places)
        return taken
    if picks is None:
        picks = [Pick(action) for action in range(len(places))]
    taken, held = np.zeros((len(places), gains.shape[1])), np.zeros(gains.shape[1])
    for own, (action, holds) in zip(gains, picks, strict=True):
        free = (1 if sizes is None else sizes) - taken.sum(axis=0) - held
        picked = _top(
            np.where(free > 0, own, NO_GAIN), None if sizes is None else free, places[action]
        )
        if holds:
            held += picked
        else:
            taken[action], held[:] = picked, 0
    return taken


def contenders(gains: Floats, sizes: Floats | None, places: float) -> Integers:
    """Return the rows that may get one of so many places. No action need look further than that."""
    return np.flatnonzero(sum(_top(own, sizes, places) for own in gains))


def _top(gains: Floats, sizes: Floats | None, room: float) -> Floats:
    """Return the places that one action gives each row, among those that gain at all."""
    taken = np.zeros(len(gains))
    rows = np.flatnonzero(gains > NO_GAIN if sizes is None else (gains > NO_GAIN) & (sizes > 0))
    if not (room and len(rows)):
        return taken
    if (enough := room / (1 if sizes is None else sizes[rows].min())) < len(rows) - 1:
        last = len(rows) - math.ceil(enough)
        rows = rows[gains[rows] >= np.partition(gains[rows], last)[last]]
    rows = rows[np.argsort(-gains[rows], kind="stable")]
    if sizes is None:
        taken[rows[: int(room)]] = 1
        return taken
    at = min(int(np.searchsorted(np.cumsum(sizes[rows]), room * (1 - ROUNDING))), len(rows) - 1)
    above, tie = rows[gains[rows] > gains[rows[at]]], rows[gains[rows] == gains[rows[at]]]
    taken[above] = sizes[above]
    taken[tie] = sizes[tie] * min((room - sizes[above].sum()) / sizes[tie].sum(), 1)
    return taken
