"""How much the exact threshold and the exact costs matter."""

import numpy as np

from cutline.fitting.choice import Choice
from cutline.fitting.smoothing import error_costs

#: Within this share of the cost of the errors, or of the measure maximised, is about as good.
ABOUT_AS_GOOD = 0.05


def good_cuts(choice: Choice) -> tuple[float, float]:
    """Return the ends of the run of allowed cuts that are about as good as the chosen one."""
    chosen = choice.position
    if choice.goal.maximize:
        value = getattr(choice.sweep.counts, choice.goal.maximize)
        good = value >= value[chosen] * (1 - ABOUT_AS_GOOD)
    else:
        cost = np.add(*choice.errors)
        good = cost <= cost[chosen] * (1 + ABOUT_AS_GOOD)
    breaks = np.flatnonzero(~(good & choice.allowed))
    first = breaks[breaks < chosen].max(initial=-1) + 1
    last = breaks[breaks > chosen].min(initial=len(good)) - 1
    return choice.sweep.threshold(last), choice.sweep.threshold(first)


def good_cost_ratios(choice: Choice) -> tuple[float, float] | None:
    """Return the miss-to-false-alarm cost ratios over which the choice is about as good as any.

    There are none where cost is not the goal, or where other costs would change the ranking itself.
    """
    if choice.goal.maximize or choice.break_even is not None:
        return None
    gain, loss = (costs.sum() for costs in error_costs(choice.bins.slots))
    if gain <= 0 or loss <= 0:
        return None
    missed, wasted = choice.errors
    # With misses r times as dear, each rival asks that r * slope <= room.
    slope = missed[choice.position] - (1 + ABOUT_AS_GOOD) * missed[choice.allowed]
    room = (1 + ABOUT_AS_GOOD) * wasted[choice.allowed] - wasted[choice.position]
    low = np.max(room[slope < 0] / slope[slope < 0], initial=0)
    high = np.min(room[slope > 0] / slope[slope > 0], initial=np.inf)
    positives = choice.data.positives
    ratio = gain / positives / (loss / (choice.data.rows - positives))
    return float(low * ratio) + 0.0, float(high * ratio)
