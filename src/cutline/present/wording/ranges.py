"""Rough costs in money: the middle of each range, and any other place in it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from cutline.assessment.alternatives.ranges import Scenario
from cutline.core.messages.numbers import Money, rough
from cutline.core.messages.wording import listing, quote
from cutline.core.money.costs import OUTCOMES as PLACES
from cutline.core.money.costs import CostMatrix
from cutline.present.wording.points import OUTCOMES
from cutline.present.wording.what_if import SENTENCES
from cutline.results.context import Context


def middles(context: Context) -> list[str]:
    """Say at which costs the sums of money are, if any cost is a range."""
    costs = context.origin.costs
    if not (costs and costs.ranges):
        return []
    parts = []
    for name in costs.ranges:
        own, write = costs.range(name), writer(costs, name, context.money)
        ends = {"low": write(own.low), "high": write(own.high)}
        parts.append(
            SENTENCES["middle"].format(value=write(own.at(0.5)), what=subject(costs, name), **ends)
        )
    return [SENTENCES["middles"].format(middles=listing(parts))]


def prices_at(costs: CostMatrix, shares: Mapping[str, float], money: Money) -> str:
    """Give the costs at some shares of the way up their ranges, as in "$120 for a miss"."""
    return listing(
        f"{writer(costs, name, money)(_roughly(costs.range(name).at(share)))} "
        + subject(costs, name)
        for name, share in shares.items()
    )


class Scale(NamedTuple):
    """What sets some scenarios apart, its value in each, and how to write one."""

    name: str
    values: list[float]
    write: Callable[[float], str]


def scale_of(found: Sequence[Scenario], costs: CostMatrix, money: Money) -> Scale:
    """Return the one cost that is a range or, of several, the ratio of a miss to a false alarm."""
    name, *others = costs.ranges
    if others or costs.range(name).term is not None:
        return Scale("how many false alarms a miss is worth", [s.ratio for s in found], rough)
    values = [costs.range(name).at(each.shares[name]) for each in found]
    what = f"the cost of {subject(costs, name).removeprefix('for ')}"
    return Scale(what, values, lambda value: money.amount(_roughly(value)))


def subject(costs: CostMatrix, name: str) -> str:
    """Return the words that follow a value of a range, such as "for a miss"."""
    action, label, _ = costs.ranges[name]
    cell = next((cell for cell, place in PLACES.items() if place == (action, label)), None)
    what = OUTCOMES[cell] if cell else f"{quote(action)} on a {label} row"
    own = costs.range(name)
    if own.term is None:
        return f"for {what}"
    column = costs.actions[action][label].terms[own.term].column
    return f"times {quote(column) if column else 'its own amount'} for {what}"


def writer(costs: CostMatrix, name: str, money: Money) -> Callable[[float], str]:
    """Return how to write a range's values, which are money unless they multiply a column."""
    return money.amount if costs.range(name).term is None else rough


def _roughly(value: float) -> float:
    """Round a place in a range to two digits, or from 100 on to three."""
    return float(f"{value:.{3 if abs(value) >= 100 else 2}g}")
