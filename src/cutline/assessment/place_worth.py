"""The worth of one more place: the slope of the cost as a capacity grows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.core.numeric.arrays import Floats
from cutline.core.rows.times import Per

#: The slope is over this share of the capacity. Less would be more local, and rest on fewer rows.
_STEP = 0.25
#: A capacity for the whole file grows by at least so many rows, or the slope would be chance.
_FEWEST = 20


class Slope(NamedTuple):
    """What one more place saves, as the mean `between` two capacities."""

    saving: float
    between: tuple[int, int]


def next_size(size: int, per: Per | None) -> int:
    """Return the capacity up to which the worth of one more place than `size` is measured."""
    return size + max(math.ceil(size * _STEP), 1 if per else _FEWEST)


def place_worth(
    sizes: Floats | Sequence[int], costs: Floats | Sequence[float], size: int, per: Per | None
) -> Slope | None:
    """Return the worth of one more place than `size`, from the costs at some rising capacities.

    What the very next row saves is mostly chance, so this is the mean up to the first capacity that
    reaches `next_size`, or else up to the last. It is `None` if `size` is the last.
    """
    here, there = np.searchsorted(sizes, [size, next_size(size, per)]).clip(max=len(sizes) - 1)
    if here == there:
        return None
    further = int(sizes[there])
    return Slope(float(costs[here] - costs[there]) / (further - size), (size, further))
