"""The places of several actions that compete for the same rows, as a transportation problem.

Whole sizes give it a whole solution (Dantzig 1951). Few rows are near a tie between two actions, so
the solver gets only those. Its dual prices then prove that the others are right, or it gets more.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.core.numeric.arrays import Floats, sums_by

#: The solver first gets so many rows for each action. Fewer are more often too few.
_NEAR_TIES = 150
_ROUNDS = 12
#: The solver's tolerances are absolute, so gains are put on a scale far above them.
_SCALE = 1e6


def transport(gains: Floats, sizes: Floats, places: Sequence[int]) -> Floats:
    """Return the places that each action gives each row. A gain may be infinite, either way."""
    taken = sizes * (gains.argmax(axis=0) == np.arange(len(places))[:, None])
    if np.all(taken.sum(axis=1) <= places):  # Every row can have its favourite.
        return np.asarray(taken)
    top = np.max(gains, initial=0, where=gains < np.inf) or 1.0
    gains = np.minimum(gains / top, len(places) + 1) * _SCALE
    room, tried = np.minimum(places, sizes.sum()), _NEAR_TIES * len(places)
    if len(sizes) <= 2 * tried:
        return _solved(gains, sizes, room)[0]
    net = _net(gains, _clearing_prices(gains, sizes, room))
    best, order = net.argmax(axis=0), np.argsort(np.ptp(np.sort(net, axis=0)[-2:], axis=0))
    while True:
        unsure, sure = order[:tried], order[tried:]
        left, tried = room - sums_by(best[sure], sizes[sure], len(net))[:-1], 3 * tried
        if left.min() < 0:
            continue
        taken = sizes * (best == np.arange(len(places))[:, None])
        taken[:, unsure], prices = _solved(gains[:, unsure], sizes[unsure], left)
        found = _net(gains[:, sure], prices)
        if np.all(found[best[sure], np.arange(len(sure))] >= found.max(axis=0, initial=0) - 1e-6):
            return np.asarray(taken)


def _net(gains: Floats, prices: Floats) -> Floats:
    """Return each row's gains less the prices, and under them the 0 that no place gains."""
    return np.vstack([gains - prices[:, None], np.zeros(gains.shape[1])])


def _clearing_prices(gains: Floats, sizes: Floats, room: Floats) -> Floats:
    """Raise each action's price in turn until its places just fill, as in an auction."""
    prices = np.zeros(len(room))
    for action in np.tile(np.arange(len(room)), _ROUNDS):
        margins = gains[action] - np.delete(_net(gains, prices), action, axis=0).max(axis=0)
        order = np.argsort(-margins)
        first_out = np.searchsorted(np.cumsum(sizes[order]), room[action], side="right")
        prices[action] = max(margins[order[first_out]], 0) if first_out < len(order) else 0
    return prices


def _solved(gains: Floats, sizes: Floats, room: Floats) -> tuple[Floats, Floats]:
    """Return the places that each action gives each row, and each action's dual price."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    actions, rows = np.nonzero(gains > -np.inf)
    pairs, size, unit = np.arange(len(rows)), gains.shape[1], np.median(sizes)
    uses: Any = coo_array(
        (np.ones(2 * len(pairs)), (np.concatenate([rows, size + actions]), np.tile(pairs, 2))),
        shape=(size + len(room), len(pairs)),
    )
    most = np.concatenate([sizes, room]) / unit
    found: Any = linprog(-gains[actions, rows], A_ub=uses, b_ub=most, method="highs-ds")
    taken = np.zeros(gains.shape)
    taken[actions, rows] = unit * found.x
    return taken, -found.ineqlin.marginals[size:]
