"""Choosing what an axis shows."""

from collections.abc import Sequence

from cutline.core.arrays import Floats


def cost_range(cost: Floats, marked: Sequence[float]) -> list[float]:
    """Return an axis that shows the valley, which the cost of flagging everything can dwarf.

    >>> import numpy as np
    >>> cost_range(np.array([200.0, 100.0, 9000.0]), [100.0])
    [92.0, 208.0]
    """
    low = float(cost.min())
    high = float(min(cost.max(), max(cost[0], low + abs(low), *marked)))
    margin = 0.08 * (high - low) or 1
    return [low - margin, high + margin]
