"""A value with the ends of its interval, and how many standard errors an interval reaches."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from statistics import NormalDist

from cutline.core.messages.numbers import UNDEFINED, rough, share
from cutline.core.output.result import Result


@dataclass(frozen=True)
class Estimate(Result):
    """A value with the ends of its interval."""

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        """Return the estimate in another unit or, with a negative factor, the other way round."""
        low, high = (self.low, self.high)[:: -1 if factor < 0 else 1]
        return Estimate(self.value * factor + 0.0, low * factor + 0.0, high * factor + 0.0)

    def __str__(self) -> str:
        return with_range(self, rough if abs(self.value) >= 100 else share)


def widened(
    estimate: Estimate, factor: float, least: float = -math.inf, most: float = math.inf
) -> Estimate:
    """Return an estimate with an interval so many times as wide, within some bounds."""
    value, low, high = estimate.value, estimate.low, estimate.high
    if factor == 1 or math.isnan(low):
        return estimate
    low, high = (value + factor * (end - value) for end in (low, high))
    return Estimate(value, max(low, least), min(high, most))


def shifted(estimate: Estimate, amount: float, least: float = -math.inf) -> Estimate:
    """Return an estimate moved by an amount, and no lower than `least`."""
    return Estimate(*(max(end + amount, least) for end in astuple(estimate)))


def ranged(estimate: Estimate, write: Callable[[float], str] = share) -> str:
    """Write the ends of an interval."""
    if math.isnan(estimate.low):
        return UNDEFINED
    return f"{write(estimate.low)} to {write(estimate.high)}"


def with_range(estimate: Estimate, write: Callable[[float], str]) -> str:
    """Write a value, and its interval in brackets."""
    return f"{write(estimate.value)} ({ranged(estimate, write)})"


def with_any_range(estimate: Estimate, write: Callable[[float], str]) -> str:
    """Write a value, and its interval in brackets if it has one."""
    return write(estimate.value) if math.isnan(estimate.low) else with_range(estimate, write)


def z_score(level: float) -> float:
    """Return how many standard errors either side hold this share of a normal distribution."""
    return NormalDist().inv_cdf((1 + level) / 2)


def t_score(level: float, freedom: float) -> float:
    """Return the two-sided quantile of Student's t, or `nan` with no degrees of freedom."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + level) / 2)) if freedom < math.inf else z_score(level)
