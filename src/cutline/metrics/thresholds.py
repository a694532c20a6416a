"""Thresholds as people type them: round enough to read, and safe to copy."""

import math
from collections.abc import Callable, Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.numeric.arrays import Floats, union
from cutline.core.rows.direction import Direction

MOST_GRID_POINTS = 1_000_000


def shortened(
    given: Iterable[float], direction: Direction, next_below: Callable[[Floats], Floats]
) -> dict[float, float]:
    """Round each finite threshold to four significant digits, or to as many as flag the same rows.

    `next_below` gives the highest value of any row under each of some descending cuts.
    """
    cuts = map(direction.from_user_units, filter(math.isfinite, given))
    short, to_user_units = _rounded_down(cuts, next_below), direction.to_user_units
    return {to_user_units(cut): to_user_units(rounded) for cut, rounded in short.items()}


def _rounded_down(
    thresholds: Iterable[float], next_below: Callable[[Floats], Floats]
) -> dict[float, float]:
    options = {
        threshold: [
            float(Context(digits, ROUND_FLOOR).create_decimal(repr(float(threshold))))
            for digits in range(4, 18)
        ]
        for threshold in thresholds
    }
    long = union([threshold for threshold, rounded in options.items() if rounded[0] != threshold])
    passed = dict(zip(long.tolist(), next_below(long), strict=True))
    return {
        threshold: next(short for short in rounded if short > passed.get(threshold, -math.inf))
        for threshold, rounded in options.items()
    }


def grid(low: float, high: float, step: float) -> Floats:
    """Return the multiples of `step` across a range: 0.07, not 0.07000000000000001."""
    size = Decimal(repr(step))
    first = int((Decimal(repr(low)) / size).to_integral_value(ROUND_FLOOR))
    last = int((Decimal(repr(high)) / size).to_integral_value(ROUND_CEILING))
    if last - first > MOST_GRID_POINTS:
        enough = 10.0 ** math.ceil(math.log10(high / MOST_GRID_POINTS - low / MOST_GRID_POINTS))
        raise InputError(
            f"A step of {step:g} from {low:g} to {high:g} makes more than {MOST_GRID_POINTS:,} "
            f"thresholds. Use {option('step', enough)} or more."
        )
    return np.array([float(size * multiple) for multiple in range(first, last + 1)])
