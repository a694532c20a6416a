"""What the fits of rules with several actions share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self, cast

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.money.costs import TWO_ACTIONS, TWO_CLASSES, CostMatrix
from cutline.core.numeric.arrays import Floats, ratio, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.fitting.choice import require_both_classes
from cutline.fitting.conflict import out_of_reach
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import Goal
from cutline.fitting.limit_prices import Optimum
from cutline.fitting.prices import RECALL, Prices, PriceSearch
from cutline.metrics.scored import ScoredData
from cutline.rules.actions import ActionRule
from cutline.rules.allocation import ACTION, Allocation
from cutline.rules.bands import Bands
from cutline.rules.capacity import Capacity
from cutline.rules.least_cost import LeastCost


@dataclass(frozen=True, eq=False)
class ActionFit(Fit, ABC):
    """A rule with several actions, which can be fitted again at little cost."""

    rule: Bands | LeastCost
    #: Each action's mean cost for the negatives, and for the positives.
    means: Mapping[str, tuple[float, float]]

    @abstractmethod
    def priced(self, form: Any, goal: Goal, prices: Prices) -> Any:
        """Return the best rule with a form's actions and capacities, at some prices of limits."""

    @property
    def counted_on(self) -> Source:
        """The rows on which its limits must hold."""
        return (self.searched or self.data).source

    def contenders(self, goal: Goal, rule: Any) -> Source:
        """Return those of them on which to price a rule's ceilings."""
        return self.counted_on

    def variant(
        self, actions: tuple[str, ...], capacity: Capacity | None, goal: Goal | None = None
    ) -> Self | None:
        """Fit again with some of the actions, another capacity or other limits, if they hold."""
        search = self._search(actions, capacity, goal or self.goal)
        rule = search.rule()
        return rule and replace(self, rule=rule, goal=search.goal)

    def settled(self) -> Self:
        """Complete a fit whose rule has only its settings, or say how its limits conflict."""
        rule = self.rule
        if found := self.variant(rule.actions, rule.capacity):
            return found
        search = partial(self._search, rule.actions, rule.capacity)
        raise out_of_reach(self.goal, lambda goal: search(goal).rule(any_will_do=True) is not None)

    def best_under(self, limits: Collection[str]) -> Optimum:
        rule, dropped = self.rule, [name for name in self.goal.every_limit if name not in limits]
        if dropped:
            freer = self.variant(
                rule.actions, rule.capacity, reduce(Goal.eased, dropped, self.goal)
            )
            rule = freer.rule if freer else rule
        rows = self.data.source
        return Optimum(rule, rows.by_blocks(partial(_cost, Allocation.of(rule, rows))))

    def _search(
        self, actions: tuple[str, ...], capacity: Capacity | None, goal: Goal
    ) -> PriceSearch[Any]:
        free = tuple(a for a in actions if capacity is None or a not in capacity.places)
        form = self.rule.narrowed(actions, capacity, default_action(self.means, free))
        goal = replace(goal, max_rate={a: r for a, r in goal.max_rate.items() if a in actions})
        if default_action(self.means, self.rule.free) not in actions:  # Every row is then an alert.
            goal = goal.eased(RECALL)
        scale = float(np.abs(list(self.means.values())).max()) or 1.0
        priced, size = partial(self.priced, form, goal), (self.searched or self.data).rows
        contenders = partial(self.contenders, goal)
        return PriceSearch(priced, goal, self.counted_on, size, scale, contenders)

    @abstractmethod
    def shortfall(self, action: str) -> float:
        """Return how far an unused action's cost must fall, for each row, before any gets it."""


def check_terms(form: ActionRule, goal: Goal, data: ScoredData) -> None:
    """Refuse what a rule with several actions cannot honour."""
    for name in goal.limits.keys() - {RECALL}:
        raise InputError(f"{option(name)} is no limit for a rule with several actions.")
    for action in goal.max_rate.keys() - set(form.actions):
        raise InputError(
            f"{option('max_rate')} names {quote(action)}, which is no action. "
            f"The actions are {listing(map(quote, form.actions))}."
        )
    require_both_classes(data)


def mean_costs(data: ScoredData, actions: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    """Return each action's mean cost for the negatives, and for the positives."""
    costs = cast(CostMatrix, data.origin.costs)
    sizes = np.array([data.rows - data.positives, data.positives])
    if costs.cells and set(actions) <= set(TWO_ACTIONS):  # The tally has these sums.
        ends = data.sweep.ends
        totals: dict[str, Any] = {"pass": (ends[0], "tn", "fn"), "flag": (ends[1], "fp", "tp")}
        money = np.array([[c.spent(n), c.spent(p)] for c, n, p in map(totals.__getitem__, actions)])
    else:  # A cost is linear in its columns, so their sums in each class give every action's.
        roles, sums = list(costs.roles), np.array([sizes])
        if roles or costs.classes != TWO_CLASSES:
            sums = data.source.by_blocks(partial(_class_sums, roles, len(costs.classes)))
        by_class = np.nan_to_num(ratio(sums[1:], sums[0])).T
        own = [dict(zip(roles, each, strict=True)) for each in by_class]
        mean = [list(map(partial(costs.evaluate, a), costs.classes, own)) for a in actions]
        money = np.add.reduceat(sums[0] * np.array(mean), [0, 1], axis=1)
    means = np.nan_to_num(ratio(money, sizes))
    return {name: (low, high) for name, (low, high) in zip(actions, means.tolist(), strict=True)}


def default_action(means: Mapping[str, tuple[float, float]], actions: tuple[str, ...]) -> str:
    """Return the action that suits the negatives best, which is to raise no alert."""
    return min(actions, key=lambda action: means[action][0])


def _cost(allocation: Allocation, rows: Sample) -> float:
    lines = allocation.treated(rows)
    return float(lines.charges(allocation.rule.needs.actions, lines.groups[ACTION].codes).sum())


def _class_sums(roles: list[str], classes: int, rows: Sample) -> Floats:
    """Sum the rows of each class, and then each of some columns on them."""
    weights, found = rows.row_weights, rows[rows.where(rows.labels.__getitem__)]
    positive = found.row_weights * found.positive_shares
    totals = [weights.sum(), *(np.einsum("i,i", weights, rows.amounts[role]) for role in roles)]
    columns = [positive, *(positive * found.amounts[role] for role in roles)]
    sums = np.array([sums_by(found.class_codes, each, classes) for each in columns])
    sums[:, 0] = totals - sums[:, 1:].sum(axis=1)
    return sums
