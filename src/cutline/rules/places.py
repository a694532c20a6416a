"""Sharing out the places of limited actions among the rows that gain most from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Integers

#: The gain of a row that would rather have its best unlimited action.
NO_GAIN = -np.inf


def allocate(gains: Floats, places: Sequence[int]) -> Integers:
    """Return the limited action of each row, or -1, for the greatest gain in all.

    `gains` has a row for each action. Of rows with equal gains, the earlier comes first.
    """
    given = np.full(gains.shape[1], -1)
    wanted = gains > NO_GAIN
    if not np.any(wanted.sum(axis=0) > 1):  # No two actions want the same row.
        for action, room in enumerate(places):
            given[best_rows(gains[action], room)] = action
        return given
    # The others cannot fill more places than there are, so no action looks further than that.
    rows = np.unique(np.concatenate([best_rows(own, sum(places)) for own in gains]))
    given[rows] = _transport(gains[:, rows], places)
    return given


def best_rows(gains: Floats, most: int) -> Integers:
    """Return the rows that gain most, among those that gain at all."""
    rows = np.flatnonzero(gains > NO_GAIN)
    return rows[np.argsort(-gains[rows], kind="stable")[:most]]


def _transport(gains: Floats, places: Sequence[int]) -> Integers:
    """Solve the transportation problem. Its linear programme has whole solutions (Dantzig 1951)."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    favourites = gains.argmax(axis=0)
    if np.all(np.bincount(favourites, minlength=len(places)) <= places):
        return np.asarray(favourites)
    actions, rows = np.nonzero(gains > NO_GAIN)
    pairs, size = np.arange(len(rows)), gains.shape[1]
    uses: Any = coo_array(
        (np.ones(2 * len(pairs)), (np.concatenate([rows, size + actions]), np.tile(pairs, 2))),
        shape=(size + len(places), len(pairs)),
    )
    # The solver's tolerances are absolute, so the gains are put on a scale far above them.
    worth = gains[actions, rows] * (1e6 / max(gains.max(), 1e-300))
    room = np.concatenate([np.ones(size), np.minimum(places, size)])
    taken = np.asarray(linprog(-worth, A_ub=uses, b_ub=room, method="highs-ds").x) > 0.5
    given = np.full(size, -1)
    given[rows[taken]] = actions[taken]
    return given
