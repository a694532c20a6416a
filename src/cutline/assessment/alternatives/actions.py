"""What a rule with several actions would cost with fewer of them, or with other capacities."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import cast

from cutline.assessment.assess import assess
from cutline.assessment.out_of_sample import OutOfSample, expect
from cutline.assessment.place_worth import Slope, next_size, place_worth
from cutline.core.messages.errors import InfeasibleError
from cutline.core.money.costs import TWO_CLASSES, CostMatrix
from cutline.core.money.expressions import CostExpression
from cutline.core.output.result import Result
from cutline.core.rows.labels import same_label
from cutline.fitting.actions import ActionFit
from cutline.fitting.fit import fit
from cutline.rules.capacity import Capacity
from cutline.rules.least_cost import LeastCost

#: The multiples of a capacity that are tried.
_MULTIPLES = (0, 0.5, 1, 1.5, 2)
#: With more limited actions than this, only the capacities that give the slope are.
_FEW_LIMITED = 3
#: With more actions than this, only the pairs that hold the default are tried.
_EVERY_PAIR = 4


@dataclass(frozen=True)
class CapacityWorth(Result):
    """The cost on these rows at several capacities of one action, and the slope at its own."""

    capacities: tuple[int, ...]
    costs: tuple[float, ...]
    #: What one more place, in each period if there are periods, saves over all the rows.
    next_saving: float
    #: The two capacities that it is the mean between.
    between: tuple[int, int]


def with_two_actions(fitted: ActionFit, seed: int) -> list[OutOfSample]:
    """Return the best rule for each pair of the actions, the cheapest on new data first."""
    rule, found = fitted.rule, []
    for pair in combinations(rule.actions, 2) if len(rule.actions) > 2 else ():
        capacity = rule.capacity and rule.capacity.among(pair)
        has_free_action = any(action in rule.free for action in pair)
        is_tried = has_free_action and (len(rule.actions) <= _EVERY_PAIR or rule.default in pair)
        if other := is_tried and fitted.variant(pair, capacity):
            found.append(expect(other, seed))
    return sorted(found, key=lambda future: future.mean("cost"))


def capacity_worth(own: OutOfSample, action: str) -> CapacityWorth:
    """Return what other capacities of a limited action would have cost, if they keep its limits."""
    rule = cast(ActionFit, own.fit).rule
    now, per = rule.sizes[action], rule.needs.per
    multiples = _MULTIPLES if len(rule.sizes) <= _FEW_LIMITED else (1,)
    sizes = {round(now * multiple) for multiple in multiples} | {next_size(now, per)}
    runs = {size: resized(own, action, size) for size in sorted(sizes)}
    costs = {size: float(run.counts.cost) for size, run in runs.items() if run}
    slope = place_worth(list(costs), list(costs.values()), now, per) or Slope(0.0, (now, now))
    return CapacityWorth(tuple(costs), tuple(costs.values()), *slope)


def resized(own: OutOfSample, action: str, size: int) -> OutOfSample | None:
    """Return the rule with another capacity for one action, if that can keep its limits."""
    fitted = cast(ActionFit, own.fit)
    if size == fitted.rule.sizes[action]:
        return own
    capacity = cast(Capacity, fitted.rule.capacity).resized(action, size)
    other = fitted.variant(fitted.rule.actions, capacity)
    return expect(other, own.seed) if other else None


def repriced(own: OutOfSample, action: str, factor: float) -> OutOfSample | None:
    """Return the rule if an action cost so many times as much, if that can keep its limits."""
    data = own.fit.data
    dearer = data.with_costs(cast(CostMatrix, data.origin.costs).scaled({action: factor}))
    factors = data.origin.options.get("cost_factor", {})
    factors = {**factors, action: factors.get(action, 1) * factor}
    dearer = replace(dearer, origin=dearer.origin.also(options={"cost_factor": factors}))
    try:
        return expect(fit(own.fit.rule, own.fit.goal, dearer), own.seed)
    except InfeasibleError:
        return None


def most_probable_cost(fitted: ActionFit) -> float | None:
    """Return the cost of giving each row its most probable class, if each class is an action."""
    needs = fitted.rule.needs
    named: Mapping[str, list[str]] = {
        label: [action for action in needs.actions if same_label(action, label)]
        for label in needs.classes
    }
    if needs.classes == TWO_CLASSES or not all(named.values()):
        return None
    # It is the rule of least expected cost if a right answer gains 1, and all else is nothing.
    gains = {
        own[0]: {other: CostExpression(-float(other == label)) for other in named}
        for label, own in named.items()
    }
    actions = tuple(gains)
    rule = LeastCost(
        ranking=fitted.rule.ranking, actions=actions, default=actions[0], costs=CostMatrix(gains)
    )
    return float(assess(rule, fitted.data).counts.cost)
