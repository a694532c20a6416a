"""The costs by which a rule ranks, kept apart from those that a review charges it.

A rule in use goes on ranking by its own costs whatever has become of the true ones.
"""

import math
from dataclasses import replace
from typing import Any

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.core.money.costs import OUTCOMES, Cell, CostMatrix, column_role, cost_name
from cutline.core.money.expressions import CostExpression
from cutline.core.rows.origin import Origin
from cutline.core.tallies.tally import squares, weight
from cutline.metrics.scored import ScoredData
from cutline.policy.record import PolicyRecord
from cutline.rules.rule import Rule

#: Values cannot stand in for a cost if their mean is off by this many standard errors and by this
#: factor. Short of that, amounts may simply have drifted, and either ranking gets the same verdict.
_CLEAR, _MATERIAL = 3, 1.6


def columns(rule: Rule, data: Any) -> dict[str, str]:
    """Return the roles of the columns by which a rule ranks, which new costs need not name."""
    if rule.needs.costs is None or data is None:
        return {}
    return {column_role(name): name for name in rule.needs.costs.columns}


def stand_ins(policy: PolicyRecord, origin: Origin) -> list[tuple[str, CostExpression]]:
    """Name the costs that a rule ranks by whose columns the rows lack, and give each as it was."""
    own = policy.rule.needs.costs
    if own is None or origin.costs is None or _are_at_hand(own, origin):
        return []
    return [(cost_name(a, c), cost) for a, c, cost in own if cost.price is None and cost.is_named]


def _are_at_hand(costs: CostMatrix, origin: Origin) -> bool:
    return all(column_role(name) in origin.columns for name in costs.columns)


def rule_for(policy: PolicyRecord, data: ScoredData) -> Rule:
    """Return the rule as it can be run on these rows.

    Where the rows lack what one of its costs is worked out from, the cost that they were given
    stands in, as it does for `apply`. That is refused where it is plainly another cost.
    """
    own, charged = policy.rule.needs.costs, data.origin.costs
    if own is None or charged is None:
        return policy.rule
    actions = {action: dict(row) for action, row in own.actions.items()}
    for action, label, cost in own:
        if cost.price is not None or (cost.is_named and _are_at_hand(own, data.origin)):
            continue
        given = charged.actions[action][label]
        if given.price is not None or (cost.is_named and _has_moved(policy, data, action, label)):
            raise _unknown(cost_name(action, label), cost)
        actions[action][label] = given
    return policy.rule.with_costs(replace(own, actions=actions))


def _has_moved(policy: PolicyRecord, data: ScoredData, action: str, label: str) -> bool:
    """Whether a cost's mean is clearly not what it was, by a two-sample z-test."""
    then, total = policy.baseline, data.tally.total
    cells: list[Cell] = [cell for cell, place in OUTCOMES.items() if place == (action, label)]
    sums = total.positive if label == "positive" else total.negative
    before = then.rows * (then.prevalence if label == "positive" else 1 - then.prevalence)
    rows, size = float(sums["rows"][0]), float(weight(sums)[0])
    if not (cells and then.mean_costs and rows > 1 and before):
        return False
    mean = float(sums[cells[0]][0]) / size
    variance = max(float(sums[squares(cells[0])][0]) * rows / size**2 - mean**2, 0)
    was: float = getattr(then.mean_costs, cells[0])
    # Either mean may be the true one, so the spread is scaled to the smaller.
    error = math.sqrt(variance * (1 / rows + 1 / before)) * min(abs(was / mean) if mean else 1, 1)
    material = abs(mean - was) > (_MATERIAL - 1) * min(abs(mean), abs(was))
    return material and abs(mean - was) > _CLEAR * error


def _unknown(name: str, cost: CostExpression) -> InputError:
    if not cost.is_named:
        return InputError(
            f"The policy ranks by each row's {name}, so it cannot be run with one number for all "
            "rows. Give one value a row, or decide anew."
        )
    return InputError(
        f"The policy ranks by its own {name}, {quote(str(cost))}, and the one that was given is "
        "plainly another.\n"
        "Pass data=, with a table or a dictionary that holds the policy's columns."
    )
