"""Whether a rule kept its limits on rows that it was not fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.assessment.performance import Performance
from cutline.core.messages.findings import Finding
from cutline.core.output.result import Result
from cutline.core.tallies.tally import Slots
from cutline.fitting.goal import LIMITS, MAX_RATE, Goal, Limit
from cutline.metrics.counts import sweep
from cutline.metrics.estimate import Estimate
from cutline.metrics.posterior import Posterior

#: A finding is clear when its interval at this level excludes no change: 99%, one-sided.
CLEAR = 0.98
#: A limit is materially broken by this share of itself; a rate also by two points.
MATERIAL_BREACH, MATERIAL_POINTS = 0.1, 0.02


@dataclass(frozen=True)
class LimitCheck(Result):
    """How a limit fared. It is `broken` only if the breach is material, and clear at 98%."""

    limit: float
    delivered: Estimate
    met: bool
    broken: bool


def check_limits(
    delivered: Performance, goal: Goal, seed: int, by_action: Mapping[str, Slots] | None = None
) -> dict[str, LimitCheck]:
    """Return how each of a goal's limits fared. `by_action` has each `split_of`, if it is known."""
    resampling, measured = delivered.data.resampling(seed, CLEAR, 4000), {}
    if goal.limits:
        found = delivered.estimates([LIMITS[name].metric.name for name in goal.limits], resampling)
        measured = {name: found[LIMITS[name].metric.name] for name in goal.limits}
    for action in goal.max_rate:
        split = by_action[action] if by_action else delivered.split_of(action)
        rate = float(sweep(split)[1].alert_rate)
        measured[MAX_RATE + action] = Posterior(split, resampling).estimate("alert_rate", rate)
    return {n: _check(LIMITS[n], value, measured[n]) for n, value in goal.every_limit.items()}


def breaches(checks: Mapping[str, LimitCheck]) -> list[Finding]:
    """Say which limits are broken."""
    return [_breach(LIMITS[name], check) for name, check in checks.items() if check.broken]


def _check(limit: Limit, value: float, delivered: Estimate) -> LimitCheck:
    breach = limit.metric.sign * (value - delivered.value)
    material = MATERIAL_BREACH * value
    if not limit.metric.is_amount:
        material = min(material, MATERIAL_POINTS)
    # A limit that bound was met with nothing to spare, so a slight breach is only to be expected.
    at_least = value - delivered.high if limit.is_floor else delivered.low - value
    broken = breach >= material and at_least > material / 2
    return LimitCheck(value, delivered, met=breach <= 0, broken=broken)


def _breach(limit: Limit, check: LimitCheck) -> Finding:
    kind = "under_floor" if limit.is_floor else "over_ceiling"
    facts = {"value": check.delivered.value, "limit": check.limit, "label": limit.metric.label}
    return Finding("over_amount" if limit.metric.is_amount else kind, **facts)
