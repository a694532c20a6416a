"""Names for the kinds of array that cutline passes around, and division that may be undefined."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cutline.core.numeric import threads

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Rows = Integers | slice

#: Four copies of so many sums still fit in the cache.
_FEW_SUMS = 16_384


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide a part by its whole, which gives `nan` where both are empty."""
    if isinstance(denominator, float) and denominator:  # Silencing NumPy takes longer than this.
        return np.asarray(np.divide(numerator, denominator))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(numerator, denominator))


def in_blocks(work: Callable[[slice], NDArray[Any]], rows: int) -> NDArray[Any]:
    """Work out an array a block of rows at a time, on every core."""
    return np.concatenate(threads.over_blocks(work, rows))


def sums_by(places: ArrayLike, values: ArrayLike | None, size: int) -> Floats:
    """Add each value, or 1, into the one of `size` sums that its place names."""
    if not threads.has_kernels(np.size(places)):
        return np.bincount(places, values, size).astype(np.float64, copy=False)
    from cutline.core.numeric import kernels

    lanes = np.zeros((4 if size <= _FEW_SUMS else 1, size))
    given = None if values is None else np.ascontiguousarray(values, np.float64)
    is_narrow = np.asarray(places).dtype == np.uint8
    kernels.add_up(lanes, np.ascontiguousarray(places, np.uint8 if is_narrow else np.intp), given)
    return np.asarray(lanes.sum(axis=0) if len(lanes) > 1 else lanes[0])


def raise_to_highest(highest: Any, places: Integers, values: Any) -> None:
    """Raise each of `highest` to the highest of the values that its place is named for."""
    if not threads.has_kernels(len(places)):
        np.maximum.at(highest, places, values)
        return
    from cutline.core.numeric import kernels

    own = np.ascontiguousarray(values, highest.dtype)
    kernels.keep_highest(highest, np.ascontiguousarray(places, np.intp), own)


def running(values: Floats) -> Floats:
    """Return the sums of the first 0, 1, 2, ... values along the last axis."""
    sums = np.empty((*values.shape[:-1], values.shape[-1] + 1))
    sums[..., 0] = 0
    np.cumsum(values, axis=-1, out=sums[..., 1:])
    return sums


def distinct(scores: ArrayLike) -> Floats:
    """Return each score once, highest first, as float64 and with no negative zero."""
    values = np.asarray(scores)
    ordered = (values if np.all(values[1:] >= values[:-1]) else np.sort(values))[::-1]
    repeated = ordered[1:] == ordered[:-1]
    if repeated.any():
        ordered = ordered[np.concatenate([[True], ~repeated])]
    cuts: Floats = np.add(ordered, 0.0, dtype=np.float64)
    return cuts


def union(*cuts: ArrayLike) -> Floats:
    """Return the distinct scores of several arrays, highest first."""
    return distinct(np.concatenate([np.asarray(each, dtype=np.float64) for each in cuts]))


def above(cuts: Floats, scores: ArrayLike) -> Integers:
    """Return how many of the descending `cuts` lie strictly above each score."""
    return np.asarray(len(cuts) - np.searchsorted(cuts[::-1], scores, side="right"))
