"""Bands and least expected cost, with their capacities."""

from collections.abc import Sequence

from sqlglot import exp

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, quote
from cutline.core.money.costs import TWO_CLASSES
from cutline.rules.bands import Bands, Step
from cutline.rules.least_cost import LeastCost
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import Number, Operand, case, interpolated, reaches, sql
from cutline.rules.sql.places import Places
from cutline.rules.sql.query import Query
from cutline.rules.sql.rankings import chance_of_positive, class_chances
from cutline.rules.sql.thresholds import looked_up


def bands(rule: Bands, query: Query) -> Sql:
    """Return the action of each row's band, or of its overflow if the band is full."""
    score, direction = query.number("score", "score"), rule.ranking.direction

    def action(steps: Sequence[Step]) -> Sql:
        *bounded, last = steps or [Step(rule.default, None)]
        branches = [
            (reaches(score, s.threshold, direction), query.literal(s.action)) for s in bounded
        ]
        return case(branches, query.literal(last.action))

    if rule.capacity is None or not rule.every_turn:
        return action(rule.steps)
    places, wanted = Places(query, rule.capacity), query.let("wanted", action(rule.steps))
    picks: list[tuple[Sql, Sql]] = []
    held: list[Sql] = []
    for at, turn in enumerate(rule.every_turn, 1):
        barred = [reaches(score, turn.stop, direction), *(pick for pick, _ in picks), *held]
        if turn.start is not None:
            barred.append(exp.not_(reaches(score, turn.start, direction)))
        no, yes = exp.Literal.number(0), exp.Literal.number(1)
        competes = _unless_forced(query, turn.action, yes, case([(exp.or_(*barred), no)], yes))
        competes = query.let(f"competes_{at}", competes)
        priority = rule.priority(turn, direction.from_user_units(score), interpolated)
        priority = query.let(f"priority_{at}", sql(priority))
        gets = competes.eq(1).and_(places.has_place(turn.action, priority, among=competes))
        if turn.holds:
            held.append(gets)
        else:
            picks, held = [*picks, (gets, query.literal(turn.action))], []
    is_limited = wanted.isin(*(query.literal(name) for name in rule.sizes))
    return case([*picks, (is_limited, action(rule.overflow))], wanted)


def least_cost(rule: LeastCost, query: Query) -> Sql:
    """Return the action with the least expected cost, of those that have a place."""
    if len(rule.sizes) > 1:
        raise InputError(
            f"{listing(map(quote, rule.sizes))} have capacities and compete for the same "
            "rows. Sharing those out takes a solver, which SQL has not.\n"
            "Export its live rule, limit one action only, or apply the policy to rows in memory."
        )
    chances: Sequence[Operand]
    if rule.costs.classes == TWO_CLASSES:
        chance = _by_segment(rule, query, chance_of_positive(query, rule.calibration))
        chances = [1 - chance, chance]
    else:
        chances = class_chances(query, rule.costs.classes, rule.class_calibration)
    amounts = query.amounts(rule.costs.roles)
    costs = {
        action: query.let_number(f"cost_{at}", rule.loss(action, chances, amounts))
        for at, action in enumerate(rule.actions, 1)
    }
    free = rule.free
    least = query.minimum(*(costs[action] for action in free))

    def cheapest(actions: Sequence[str], lowest: Operand) -> Sql:
        branches = [(sql(costs[action]), query.literal(action)) for action in actions]
        return case(branches, of=sql(lowest))

    if rule.capacity is None:
        return cheapest(free, least)
    (limited,), places = rule.sizes, Places(query, rule.capacity)
    lowest = query.minimum(*costs.values())
    wanted = _unless_forced(query, limited, query.literal(limited), cheapest(rule.actions, lowest))
    wanted, gain = query.let("wanted", wanted), query.let("gain", sql(least - costs[limited]))
    has_place = places.has_place(limited, gain, among=wanted)
    full = wanted.eq(query.literal(limited)).and_(exp.not_(has_place))
    return case([(full, cheapest(free, least))], wanted)


def _by_segment(rule: LeastCost, query: Query, common: Number) -> Number:
    """Return each row's chance by its segment's own calibration, if the rule has any."""
    if not rule.by_segment:
        return common
    numbers = {name: float(at) for at, name in enumerate(rule.calibrations, 1)}
    segment = query.let("segment", looked_up(rule.known, numbers, 0, query), held=True)
    score = query.number("score", "score")
    branches = [
        (sql(numbers[name]), sql(interpolated(score, own.scores, own.probabilities)))
        for name, own in rule.calibrations.items()
    ]
    return query.let_number(
        "probability", Number(case(branches, sql(common), of=segment)), held=True
    )


def _unless_forced(query: Query, action: str, then: Sql, usual: Sql) -> Sql:
    """Return one value for the rows that are forced to an action, and another for the rest."""
    if query.forced is None:
        return usual
    return case([(query.forced.eq(query.literal(action)), then.copy())], usual)
