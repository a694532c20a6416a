"""Saying why no threshold meets the limits, and what would have to give."""

import math
from collections.abc import Callable, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from cutline.core.messages.errors import InfeasibleError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.numeric.arrays import Bools
from cutline.fitting.goal import LIMITS, MAX_RATE, Goal, all_of
from cutline.fitting.guarantee import BinomialCounts
from cutline.metrics.counts import Counts


def conflict(counts: Counts, goal: Goal) -> InfeasibleError:
    """Return the error for limits that no threshold meets on the file."""
    masks = goal.masks(counts)
    reach = {n: LIMITS[n].nearest(counts, all_of(counts, masks, without=n)) for n in goal.limits}
    together = " together" if len(reach) > 1 else ""
    opening = f"No threshold meets {_limits(goal.limits)}{together}."
    lines = [opening, *_concessions(reach)]
    if goal.confidence is not None and any(value is not None for value in reach.values()):
        lines.append(f"That is for these rows alone: {option('confidence')} needs more room.")
    return InfeasibleError("\n".join(lines), reach)


def out_of_reach(goal: Goal, can_be_met: Callable[[Goal], bool]) -> InfeasibleError:
    """Return the error for limits that no rule with several actions meets."""
    limits = goal.every_limit
    reach = {
        name: _nearest(name, value, lambda eased, name=name: can_be_met(goal.eased(name, eased)))  # type: ignore[misc]
        for name, value in limits.items()
    }
    opening = f"No rule meets {_limits(limits)}{' together' * (len(limits) > 1)}."
    return InfeasibleError("\n".join([opening, *_concessions(reach)]), reach)


def too_thin(
    counts: Counts, goal: Goal, binomial: BinomialCounts, confidence: float
) -> InfeasibleError:
    """Return the error for limits that the file meets, but with too few rows to guarantee."""
    on_file = goal.allowed(counts)
    factor = binomial.shortfall(goal.rates, confidence, on_file)
    rows = float(binomial.counts.alerts[-1])
    needed = (
        None if factor is None else int(Context(2, ROUND_CEILING).create_decimal(rows * factor))
    )
    reach = {limit: _certifiable(counts, goal, binomial, confidence, limit) for limit in goal.rates}
    lines = [
        f"The data is too thin to guarantee {_limits(goal.rates)} with {confidence * 100:g}% "
        "confidence, though the limits are met on these rows.",
        f"At these rates it would take about {needed:,} labelled rows; there are {rows:,.0f}."
        if needed
        else "They are met with nothing to spare, so no number of labelled rows would be enough.",
        *_concessions(reach),
        f"Or leave out {option('confidence')} to see how likely a limit is to be missed.",
    ]
    return InfeasibleError("\n".join(lines), reach, needed)


def _certifiable(
    counts: Counts, goal: Goal, binomial: BinomialCounts, confidence: float, limit: str
) -> float | None:
    """Return the strictest value of one limit that can be guaranteed beside the others."""
    others: Mapping[str, Bools] = {k: v for k, v in goal.masks(counts).items() if k != limit}

    def works(value: float) -> bool:
        masks = binomial.certified({**goal.rates, limit: value}, confidence)
        return bool((all_of(counts, masks) & all_of(counts, others)).any())

    return _nearest(limit, goal.limits[limit], works)


def _nearest(limit: str, strict: float, works: Callable[[float], bool]) -> float | None:
    """Return the strictest value of a limit on a rate that works, by bisection."""
    loose = 0.0 if LIMITS[limit].is_floor else 1.0
    if not works(loose):
        return None
    for _ in range(16):
        middle = (strict + loose) / 2
        strict, loose = (strict, middle) if works(middle) else (middle, loose)
    return loose


def _limits(limits: Mapping[str, float]) -> str:
    return listing(_spelt(limit, value) for limit, value in limits.items())


def _spelt(limit: str, value: float | None = None) -> str:
    if not limit.startswith(MAX_RATE):
        return option(limit, value)
    own = f"{option('max_rate')} for {quote(limit.removeprefix(MAX_RATE))}"
    return own if value is None else f"{own} of {value:g}"


def _concessions(reach: Mapping[str, float | None]) -> list[str]:
    lines = []
    for limit, value in reach.items():
        if value is None:
            lines.append(f"Easing {_spelt(limit)} alone would not be enough.")
            continue
        # Rounded the safe way, so that the figure can be copied.
        digits = max(4, math.ceil(math.log10(value + 1)))
        eased = Context(digits, ROUND_FLOOR if LIMITS[limit].is_floor else ROUND_CEILING)
        verb = "fall" if LIMITS[limit].is_floor else "rise"
        figure = eased.create_decimal(repr(value)).normalize()
        lines.append(f"{_spelt(limit)} alone would have to {verb} to {figure:f}.")
    return lines
