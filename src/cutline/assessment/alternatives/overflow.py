"""How a rule with no capacity fits the places of the rule that it stands in for."""

import operator
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from cutline.assessment.part_periods import PartPeriods
from cutline.core.numeric.arrays import Floats, Integers, ratio, sums_by
from cutline.core.output.result import Result
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.core.rows.times import Per
from cutline.rules.rule import Rule


@dataclass(frozen=True)
class Overflow(Result):
    """How a live rule fits a capacity, in the mean period.

    `share` is of the periods with more alerts than capacity, and `unchecked` of the alerts that
    find no place if the team takes them as they come. The extra cost and misses are then against
    the queue. They were `measured` on rows, except in some stored policies, which suppose steady
    traffic.
    """

    per: Per
    capacity: float
    alerts: float
    share: float
    unchecked: float
    extra_cost: float | None
    extra_misses: float
    measured: bool


def overflow_of(live: Rule, cases: Source, periods: PartPeriods) -> Overflow:
    """Run a live rule on some cases, where a team has only a queue's places in some periods.

    Cases come in any order, so each has the same chance of finding its action's places full.
    """
    queue, shares = periods.performance, periods.shares
    rule, length = queue.rule, sum(shares.values())
    sums = cases.by_blocks(partial(_by_period, rule, live), by_key(operator.add))
    # Each of these has a row for each period, and a column for each action.
    rows, cost, misses, cost_if_full, misses_if_full = np.stack([sums[p] for p in shares], axis=1)
    room, wanted = periods.places(), rows[:, rule.limited]
    turned_away = np.zeros_like(rows)
    turned_away[:, rule.limited] = 1 - np.fmin(ratio(room, wanted), 1)

    def extra(placed: Floats, if_full: Floats, measure: str) -> float:
        of_the_queue = getattr(queue.counts, measure) + periods.extra(measure)
        return float(np.sum(placed + turned_away * (if_full - placed)) - of_the_queue) / length

    has_costs = queue.data.origin.costs is not None
    return Overflow(
        per=cast(Per, rule.needs.per),
        capacity=float(room.sum() / length),
        alerts=float(wanted.sum() / length),
        share=float(np.mean(np.any(wanted > room, axis=1))),
        unchecked=float(np.nan_to_num(ratio(np.sum(turned_away * rows), wanted.sum()))),
        extra_cost=extra(cost, cost_if_full, "cost") if has_costs else None,
        extra_misses=extra(misses, misses_if_full, "fn"),
        measured=True,
    )


def _by_period(queue: Rule, live: Rule, cases: Sample) -> dict[Any, Floats]:
    """Sum each live action's cases, and their cost and misses with a place and then with none."""
    needs, weights = queue.needs, cases.row_weights

    def cost_and_misses(actions: Integers) -> tuple[Floats, Floats]:
        cost = cases.charges(needs.actions, actions) if cases.costs else np.zeros(len(cases))
        return cost, weights * cases.positive_shares * (actions == needs.default)

    given = live.options_with_overrides(cases).fallback
    if_full = queue.options_with_overrides(cases).fallback
    terms = (weights, *cost_and_misses(given), *cost_and_misses(if_full))
    periods, size = cases.periods_or_all(needs.per), len(needs.actions)
    slots = periods.codes.astype(np.intp) * size + given
    sums = np.array([sums_by(slots, each, size * len(periods.names)) for each in terms])
    return dict(zip(periods.names, sums.reshape(len(terms), -1, size).swapaxes(0, 1), strict=True))
