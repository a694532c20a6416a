"""Choosing what an axis shows."""

import math
from collections.abc import Sequence

from cutline.core.arrays import Floats
from cutline.metrics.curve import Curve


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


def threshold_range(curve: Curve, marked: Sequence[float]) -> list[float]:
    """Return an axis across the scores, short of a long tail that holds few of the positives."""
    turn = curve.direction.turn
    high, low = curve.cuts[[1, -1]].tolist()
    quarter = curve.cuts[curve.counts.recall >= 0.25][:1].tolist()
    reach = max(filter(math.isfinite, [low, *quarter, *map(turn, marked)]))
    if quarter and reach > low:
        high = min(high, low + 4 * (reach - low))
    margin = high / 50 - low / 50 or 0.5
    return sorted([turn(low - margin), turn(high + margin)])
