"""A value with the ends of its interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from cutline.core.numbers import UNDEFINED, rough, share
from cutline.core.result import Result


@dataclass(frozen=True)
class Estimate(Result):
    """A value with the ends of its interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        write = rough if abs(self.value) >= 100 else share
        return f"{write(self.value)} ({ranged(self, write)})"


def ranged(estimate: Estimate, write: Callable[[float], str] = share) -> str:
    """Write the ends of an interval."""
    if math.isnan(estimate.low):
        return UNDEFINED
    return f"{write(estimate.low)} to {write(estimate.high)}"
