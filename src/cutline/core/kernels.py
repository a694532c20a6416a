"""Compiled loops for large input. Importing this module imports Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Floats, Integers

Function = TypeVar("Function", bound=Callable[..., Any])
Keys = NDArray[np.uint64]

_FRACTION_BITS = np.uint64(52)
_FRACTION = np.uint64((1 << 52) - 1)
_BINADES = 1 << 12
_CELLS_PER_CUT = 2


def _compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # Numba found no folder that it may write its cache to.
        return cast(Function, numba.njit(nogil=True)(function))


@_compiled
def _key(score: float) -> np.uint64:
    """Return an integer that rises as the score falls, and is the same for both zeros."""
    bits = np.float64(np.float64(score) + 0.0).view(np.int64)
    return np.uint64(bits ^ (~(bits >> 63) & 0x7FFF_FFFF_FFFF_FFFF))


@_compiled
def _cell(key: np.uint64, bases: Keys, shifts: Keys) -> np.uint64:
    binade = key >> _FRACTION_BITS
    cell: np.uint64 = bases[binade] + ((key & _FRACTION) >> shifts[binade])
    return cell


@_compiled
def index(cuts: Floats) -> tuple[Keys, Keys, Keys, NDArray[np.uint32]]:
    """Build the table that takes a score to within a step or two of its place among the cuts.

    A key's sign and exponent pick a binade, which has cells in proportion to the cuts in it. So the
    table stays fine where the cuts are, whether they are probabilities, logits or amounts.
    """
    keys = np.full(len(cuts) + 1, np.uint64(0xFFFF_FFFF_FFFF_FFFF))
    crowd = np.zeros(_BINADES, np.int64)
    for i in range(len(cuts)):
        keys[i] = _key(cuts[i])
        crowd[keys[i] >> _FRACTION_BITS] += 1
    bases, shifts = np.empty(_BINADES, np.uint64), np.empty(_BINADES, np.uint64)
    cells = 0
    for binade in range(_BINADES):
        bits = 0
        while (1 << bits) < crowd[binade] * _CELLS_PER_CUT:
            bits += 1
        bases[binade], shifts[binade] = cells, 52 - bits
        cells += 1 << bits
    firsts = np.zeros(cells + 1, np.uint32)
    for i in range(len(cuts)):
        firsts[_cell(keys[i], bases, shifts) + np.uint64(1)] += 1
    for cell in range(cells):
        firsts[cell + 1] += firsts[cell]
    return keys, bases, shifts, firsts


@_compiled
def locate(
    table: tuple[Keys, Keys, Keys, NDArray[np.uint32]], scores: Floats, labels: Bools
) -> NDArray[np.uint32]:
    """Return each row's place: its class, whether it ties with a cut, and the cuts above it."""
    keys, bases, shifts, firsts = table
    size = np.uint64(len(keys))
    places = np.empty(len(scores), np.uint32)
    # Two short loops keep more memory reads in flight than one long one.
    for row in range(len(scores)):
        places[row] = firsts[_cell(_key(scores[row]), bases, shifts)]
    for row in range(len(scores)):
        key, i = _key(scores[row]), np.uint64(places[row])
        i += np.uint64(keys[i] < key)
        i += np.uint64(keys[i] < key)
        if keys[i] < key:
            end = np.uint64(firsts[_cell(key, bases, shifts) + np.uint64(1)])
            while i < end:
                middle = (i + end) >> np.uint64(1)
                if keys[middle] < key:
                    i = middle + np.uint64(1)
                else:
                    end = middle
        places[row] = i + size * (np.uint64(keys[i] == key) + np.uint64(2 * labels[row]))
    return places


@_compiled
def add_rows(sums: Floats, places: Integers) -> None:
    """Count each row in its place."""
    for row in range(len(places)):
        sums[places[row]] += 1


@_compiled
def add_values(sums: Floats, sums_of_squares: Floats, places: Integers, values: Floats) -> None:
    """Add each row's value, and its square, to its place."""
    for row in range(len(places)):
        sums[places[row]] += values[row]
        sums_of_squares[places[row]] += values[row] * values[row]


@_compiled
def pick(scores: Floats, labels: Bools, wanted: bool) -> Floats:
    """Return the scores of one class, with no branch to mispredict when the classes are even."""
    picked = np.empty(len(scores) + 1, scores.dtype)
    count = 0
    for row in range(len(scores)):
        picked[count] = scores[row]
        count += labels[row] == wanted
    return picked[:count]


@_compiled
def merge(ascending: Floats, cuts: Floats) -> Floats:
    """Count sorted scores into the gaps and ties of the descending cuts."""
    size = len(cuts) + 1
    sums = np.zeros(2 * size)
    row, i = len(ascending) - 1, 0
    while row >= 0 and i < len(cuts):
        reached = ascending[row] >= cuts[i]
        sums[i + size * (ascending[row] == cuts[i])] += reached
        row -= reached
        i += not reached
    sums[size - 1] = row + 1
    return sums.reshape(2, size)
