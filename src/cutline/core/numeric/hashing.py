"""Hashes of rows, which depend on their content alone and so are the same in every batch."""

from typing import Any

import numpy as np

from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Bools, Integers

_FACTORS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def hashed(*columns: Any) -> Integers:
    """Return a hash of each row's numbers, by the mixing step of SplitMix (Steele et al. 2014)."""
    mixed = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        is_float = column.dtype.kind == "f"
        _mix(mixed, bits_of(column) if is_float else column.astype(np.uint64))
    return mixed


def _mix(mixed: Any, bits: Any) -> None:
    if threads.has_kernels(len(mixed)):
        from cutline.core.numeric import kernels

        kernels.mix(mixed, bits, _FACTORS)
        return
    mixed ^= bits
    for factor in _FACTORS:
        mixed *= factor
        mixed ^= mixed >> 31


def bits_of(values: Any) -> Any:
    """Return the bits of some numbers as float64, with no negative zero."""
    return np.add(values, 0.0, dtype=np.float64).view(np.uint64)


def looked_up(table: Integers, keys: Integers) -> tuple[Bools, Integers]:
    """Return which keys a sorted table holds, and the positions of those in it."""
    if not len(table):
        return np.zeros(len(keys), dtype=bool), np.empty(0, dtype=np.intp)
    positions = np.minimum(np.searchsorted(table, keys), len(table) - 1)
    found = table[positions] == keys
    return found, positions[found]
