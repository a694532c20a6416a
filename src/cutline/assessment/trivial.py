"""The rules that need no scores: one action for every row."""

from collections.abc import Mapping

import numpy as np

from cutline.assessment.performance import Performance
from cutline.core.messages.findings import Finding
from cutline.fitting.actions import mean_costs
from cutline.fitting.goal import Goal

#: A smaller share of the cost is not worth a note.
_MATERIAL = 0.01


def costs_for_all(own: Performance, goal: Goal) -> dict[str, float]:
    """Return what each action would cost on a rule's rows, if every row may get it."""
    data, rule = own.data, own.rule
    if not data.origin.costs or goal.maximize or data.has_overrides or "entity" in rule.needs.roles:
        return {}
    needs, sizes = rule.needs, (data.rows - data.positives, data.positives)
    allowed = goal.allowed(data.sweep.ends)
    return {
        action: float(np.dot(means, sizes))
        for at, (action, means) in enumerate(mean_costs(data, needs.actions).items())
        if at not in rule.limited
        and action not in goal.max_rate
        and allowed[int(at != needs.default)]
    }


def cheaper(costs: Mapping[str, float], cost: float) -> list[Finding]:
    """Note if giving one action to every row costs clearly less than a rule does."""
    action = min(costs, key=costs.__getitem__, default=None)
    if action is None or cost - costs[action] <= _MATERIAL * abs(cost):
        return []
    return [Finding("trivial", action=action, cost=costs[action], own=cost)]
