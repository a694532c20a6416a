"""Bands and least expected cost, with their capacities."""

import math
from collections.abc import Sequence

from sqlglot import exp

from cutline.core.costs import TWO_CLASSES
from cutline.core.errors import InputError, listing, quote
from cutline.rules.actions import ActionRule
from cutline.rules.bands import Bands, Step
from cutline.rules.least_cost import LeastCost
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import Number, Operand, case, interpolated, reaches, sql
from cutline.rules.sql.periods import Periods, tie_order
from cutline.rules.sql.query import Query
from cutline.rules.sql.rankings import chance_of_positive, class_chances


def bands(rule: Bands, query: Query) -> Sql:
    """Return the action of each row's band, or of its overflow if the band is full."""
    score, direction = query.number("score", "score"), rule.ranking.direction

    def action(steps: Sequence[Step]) -> Sql:
        *bounded, last = steps or [Step(rule.default, None)]
        branches = [
            (reaches(score, s.threshold, direction), query.literal(s.action)) for s in bounded
        ]
        return case(branches, query.literal(last.action))

    limited = {name: room for name, room in rule.capacities.items() if rule.ends(name)}
    if not limited:
        return action(rule.steps)
    wanted, cut = query.let("wanted", action(rule.steps)), direction.turn(score)
    priorities = [(query.literal(name), sql(_priority(rule, name, cut))) for name in limited]
    priority = query.let("priority", case(priorities, of=wanted.copy()))
    place = _place(rule, query, priority, wanted)
    full = [wanted.eq(query.literal(name)).and_(place > room) for name, room in limited.items()]
    return case([(exp.or_(*full), action(rule.overflow))], wanted)


def least_cost(rule: LeastCost, query: Query) -> Sql:
    """Return the action with the least expected cost, of those that have a place."""
    if len(rule.capacities) > 1:
        raise InputError(
            f"{listing(map(quote, rule.capacities))} have capacities and compete for the same "
            "rows. Sharing those out takes a solver, which SQL has not.\n"
            "Limit one action only, or rank by score, or apply the policy to rows in memory."
        )
    chances: Sequence[Operand]
    if rule.costs.classes == TWO_CLASSES:
        chance = chance_of_positive(query, rule.calibration)
        chances = [1 - chance, chance]
    else:
        chances = class_chances(query, rule.costs.classes, rule.class_calibration)
    amounts = query.amounts(rule.costs)
    costs = {
        action: query.let_number(f"cost_{at}", rule.loss(action, chances, amounts))
        for at, action in enumerate(rule.actions, 1)
    }
    free = [action for action in rule.actions if action not in rule.capacities]
    least = query.extreme([costs[action] for action in free], least=True)

    def cheapest(actions: Sequence[str], lowest: Operand) -> Sql:
        branches = [(sql(costs[action]), query.literal(action)) for action in actions]
        return case(branches, of=sql(lowest))

    if not rule.capacities:
        return cheapest(free, least)
    ((limited, room),) = rule.capacities.items()
    lowest = query.extreme(list(costs.values()), least=True)
    wanted = query.let("wanted", cheapest(rule.actions, lowest))
    place = _place(rule, query, query.let("gain", sql(least - costs[limited])), wanted)
    full = wanted.eq(query.literal(limited)).and_(place > room)
    return case([(full, cheapest(free, least))], wanted)


def _priority(rule: Bands, action: str, cut: Number) -> Operand:
    low, high = rule.ends(action) or (-math.inf, math.inf)
    if high == math.inf or low == -math.inf:
        return cut if high == math.inf else 0.0 - cut
    return interpolated(cut, *rule.tent(low, high))


def _place(rule: ActionRule, query: Query, gain: Sql, wanted: Sql) -> Sql:
    """Return each row's rank among those of its period that want the same action."""
    periods = Periods(query, rule.per, rule.timezone) if rule.per else None
    order = [query.in_order(gain, descending=True), *tie_order(query, periods)]
    groups = [periods.key, wanted] if periods else [wanted]
    return query.let("rank", query.over(exp.RowNumber(), groups, order))
