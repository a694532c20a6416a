"""Keeping a rule with several actions within limits, by a price on each (Everett 1963).

A ceiling on an action's rate raises that action's cost, and a floor on recall that of a miss, each
just as far as it must. No rule that keeps the same limits then has a lower expected cost.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from cutline.core.numeric.arrays import Floats, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.fitting.goal import MAX_RATE, Goal
from cutline.metrics.sweep import ROUNDING
from cutline.rules.actions import ActionRule
from cutline.rules.allocation import ACTION, Allocation

R = TypeVar("R", bound=ActionRule)
#: The price of each limit, by its name.
Prices = Mapping[str, float]
RECALL = "min_recall"
#: A price is sought up to so many times the usual cost, and down to its inverse.
_FURTHEST = 1e6
#: A ceiling is filled once it is this near. Less takes more passes over many rows.
_FULL = 2e-4
#: Ceilings are met in turn, each of which may break another, so many times at most.
_ROUNDS = 25
#: After so many rounds, each one ends by raising their prices together.
_ROUNDS_APART = 3


@dataclass(frozen=True)
class PriceSearch(Generic[R]):
    """A way to make a rule at any prices, and the rows on which it must keep its limits."""

    priced: Callable[[Prices], R]
    goal: Goal
    rows: Source
    #: Their weight.
    size: float
    #: About what a row costs.
    scale: float
    #: Gives those of them that can get an action with a ceiling, from a rule with no price on one.
    contenders: Callable[[R], Source]
    _contenders: dict[float, Source] = field(default_factory=dict, init=False)

    def rule(self, *, any_will_do: bool = False) -> R | None:
        """Return the rule at the least prices that keep the limits, if any do."""
        if not self.goal.every_limit:
            return self.priced({})
        found: dict[float, tuple[float, Prices]] = {}

        def shortfall(price: float) -> float:
            prices = self._under_ceilings({RECALL: price} if price else {})
            if prices is None:
                return math.inf
            found[price] = (
                self._recall_excess(prices) if RECALL in self.goal.limits else -1,
                prices,
            )
            return found[price][0] or -ROUNDING  # A lower price may catch just as many.

        price = self._least(shortfall, 0.0, any_will_do=any_will_do)
        return None if price is None else self.priced(found[price][1])

    def _under_ceilings(self, prices: dict[str, float]) -> Prices | None:
        """Add a price for each ceiling that needs one."""
        ceilings = [MAX_RATE + action for action in self.goal.max_rate]
        kept = 0  # How many in a row have held since a price last rose.
        for turn in range(_ROUNDS * len(ceilings)):
            name = ceilings[turn % len(ceilings)]
            start = prices.get(name, 0.0)
            price = self._least(partial(self._excess_at, name, prices), start)
            if price is None:
                return None
            prices, kept = (
                prices | ({name: price} if price else {}),
                kept + 1 if price == start else 1,
            )
            if kept == len(ceilings):
                return prices
            if turn >= _ROUNDS_APART * len(ceilings) and name == ceilings[-1]:
                prices, kept = self._raised_together(prices), 0
        return None if ceilings else prices

    def _raised_together(self, prices: dict[str, float]) -> dict[str, float]:
        """Raise the priced ceilings by one amount, until their actions fit them in total.

        Two actions may pass the same rows to and fro as their prices creep up in turn. This is the
        step of an ascending auction that skips that (Demange, Gale and Sotomayor 1986).
        """
        priced = [name for name in prices if name != RECALL]

        def raised(extra: float) -> dict[str, float]:
            return prices | {name: prices[name] + extra for name in priced}

        return raised(self._least(lambda x: self._rate_excess(priced, raised(x)), 0.0) or 0.0)

    def _least(
        self, excess: Callable[[float], float], start: float, *, any_will_do: bool = False
    ) -> float | None:
        """Return about the least price from `start` on at which an excess is gone."""
        from scipy.optimize import brentq

        tried, unit = {start: excess(start)}, self.scale / 100

        def at(step: float) -> float:
            price = max(float(f"{unit * math.expm1(step):.7g}"), start)
            if price not in tried:
                tried[price] = excess(price)
            return min(tried[price], 1e3)

        if tried[start] <= 0 or tried[start] == math.inf:
            return start if tried[start] <= 0 else None
        low, top = math.log1p(start / unit), math.log(100 * _FURTHEST)
        # Prices are mostly near the usual cost, so that is looked at first.
        for high in [top] if any_will_do else [*(s for s in (4.0, 7.0) if s > low), top]:
            if at(high) <= 0:
                if not any_will_do and at(low) > 0:
                    brentq(at, low, high, xtol=1e-6)
                return min(price for price, left in tried.items() if left <= 0)
            low = high
        return None

    def _excess_at(self, name: str, prices: Prices, price: float) -> float:
        excess = self._rate_excess([name], {**prices, name: price})
        return 0.0 if -_FULL < excess < 0 else excess

    def _recall_excess(self, prices: Prices) -> float:
        """Return how far a rule is under the floor on recall, in logarithms."""
        rule, (_, positives) = self._run(prices, self.rows)
        caught = 1 - positives[rule.needs.default] / positives.sum()
        gap = (caught + 1e-3) / (self.goal.limits[RECALL] + 1e-3)
        return round(-math.log(max(gap, 1e-9)), 11)

    def _rate_excess(self, ceilings: list[str], prices: Prices) -> float:
        """Return how far some actions together are past the sum of their ceilings."""
        if (miss := prices.get(RECALL, 0.0)) not in self._contenders:
            self._contenders.clear()
            self._contenders[miss] = self.contenders(self.priced({RECALL: miss} if miss else {}))
        rule, (rows, _) = self._run(prices, self._contenders[miss])
        own = [rule.actions.index(name.removeprefix(MAX_RATE)) for name in ceilings]
        limit = sum(self.goal.every_limit[name] for name in ceilings)
        return round(math.log((rows[own].sum() / self.size + 1e-5) / (limit + 1e-5)), 11)

    def _run(self, prices: Prices, rows: Source) -> tuple[R, Floats]:
        """Return the rule at some prices, with the rows and the positives that each action gets."""
        rule = self.priced(prices)
        return rule, rows.by_blocks(partial(_by_action, Allocation.of(rule, rows)))


def _by_action(allocation: Allocation, rows: Sample) -> Floats:
    lines, size = allocation.treated(rows), len(allocation.rule.needs.actions)
    weights = (lines.row_weights, lines.row_weights * lines.positive_shares)
    return np.array([sums_by(lines.groups[ACTION].codes, each, size) for each in weights])
