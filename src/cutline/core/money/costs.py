"""What each action costs for a row of each class."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import product
from numbers import Real
from typing import Literal, TypeAlias

from cutline.core.arguments.argument_types import Cost
from cutline.core.arguments.spelling import range_hint, suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote, speaks_flags
from cutline.core.money.expressions import LARGEST, CostExpression, Range, Term
from cutline.core.numeric.arrays import Floats

Cell = Literal["tp", "fp", "fn", "tn"]
CELLS: tuple[Cell, ...] = ("tp", "fp", "fn", "tn")

TWO_ACTIONS, TWO_CLASSES = ("pass", "flag"), ("negative", "positive")
#: With two classes and two actions, the action and the class of each outcome.
OUTCOMES: Mapping[Cell, tuple[str, str]] = {
    "tp": ("flag", "positive"),
    "fp": ("flag", "negative"),
    "fn": ("pass", "positive"),
    "tn": ("pass", "negative"),
}
#: A miss and a false alarm, each with the outcome that its row would otherwise have.
ERRORS: tuple[tuple[Cell, Cell], ...] = (("fn", "tp"), ("fp", "tn"))

#: The most ranges in the costs. Each doubles the scenarios that a rule is tried in.
MOST_RANGES = 6

#: The prefix of the role of each column that a cost is worked out from.
AMOUNT = "amount:"
#: A cost that was given as one value a row.
GIVEN_VALUES = CostExpression(terms=(Term(None),))

#: The fixed cost of each outcome, or `None` where it varies by row. Empty without costs.
Prices: TypeAlias = Mapping[Cell, float | None]


@dataclass(frozen=True, init=False)
class Costs:
    """What a miss, a false alarm, a hit and a correct pass each cost.

    >>> Costs(fn=100, fp=5).total(fp=45, fn=62)
    6425
    >>> by_row = Costs(fn="amount*0.8 + 20", fp=5)
    >>> roughly = Costs(fn="100..400", fp=5)

    Each cost is a number, one number a row, a column's name, or a sum of numbers and columns. In
    text, any number may be a range, such as "100..400". A negative cost is a gain.

    Args:
        fn: The cost of a miss: a positive row that is passed (a false negative).
        fp: The cost of a false alarm: a negative row that is flagged (a false positive).
        tp: The cost of a hit: a positive row that is flagged (a true positive).
        tn: The cost of a correct pass: a negative row that is passed (a true negative).

    Raises:
        InputError: A cost is `None`, a boolean, not finite, or past 1e30.
    """

    fn: Cost
    fp: Cost
    tp: Cost = 0
    tn: Cost = 0

    @suggests_spellings
    def __init__(self, fn: Cost, fp: Cost, tp: Cost = 0, tn: Cost = 0) -> None:
        vars(self).update(fn=fn, fp=fp, tp=tp, tn=tn)  # A frozen class refuses assignment.
        for cell, price in self._prices.items():
            given = getattr(self, cell)
            if given is None or isinstance(given, bool) or not math.isfinite(price or 0):
                raise InputError(
                    f"The cost {cell} is {given}. "
                    "Give a finite number, a column's name or one value a row."
                )
            if abs(price or 0) > LARGEST:
                raise InputError(
                    f"The cost {cell} is {price:g}, past the limit of {LARGEST:g}. "
                    "Use a larger unit, or a floor for what must never happen."
                )

    @property
    def _prices(self) -> Prices:
        """The fixed cost of each outcome, or `None` where it varies by row."""
        given = {cell: getattr(self, cell) for cell in CELLS}
        return {
            cell: float(cost) if isinstance(cost, Real | Decimal) else None
            for cell, cost in given.items()
        }

    @suggests_spellings
    def total(self, *, tp: float = 0, fp: float = 0, fn: float = 0, tn: float = 0) -> float:
        """Return the total cost of some counts of outcomes.

        >>> Costs(fn=100, fp=5, tp=5).total(tp=20, fp=45, fn=62)
        6525

        Args:
            tp: The number of hits.
            fp: The number of false alarms.
            fn: The number of misses.
            tn: The number of correct passes.

        Returns:
            The sum of each count times its cost.

        Raises:
            InputError: A cost is not a plain number.
        """
        if None in self._prices.values():
            message = (
                "These costs vary by row, so counts alone do not give a total. "
                "Use cutline.evaluate(...).at(threshold).cost."
            )
            raise InputError(with_range_hints(message, vars(self).values()))
        counts = {"fn": fn, "fp": fp, "tp": tp, "tn": tn}
        total: float = sum(getattr(self, cell) * count for cell, count in counts.items())
        return total


@dataclass(frozen=True)
class CostMatrix:
    """The cost of each action, for a row of each class. `Costs` is the case of two by two."""

    actions: Mapping[str, Mapping[str, CostExpression]]

    @classmethod
    def binary(cls, cells: Mapping[Cell, CostExpression]) -> CostMatrix:
        """Make the matrix of passing and flagging."""
        actions: dict[str, dict[str, CostExpression]] = {"pass": {}, "flag": {}}
        for cell, (action, label) in OUTCOMES.items():
            actions[action][label] = cells[cell]
        return cls(actions)

    @cached_property
    def cells(self) -> Mapping[Cell, CostExpression]:
        """The cost of each of the four outcomes. Empty for other actions or classes."""
        if not self.has_shape(TWO_ACTIONS, TWO_CLASSES):
            return {}
        return {cell: self.actions[action][label] for cell, (action, label) in OUTCOMES.items()}

    @cached_property
    def prices(self) -> Prices:
        """The fixed cost of each of the four outcomes, or `None` where it varies by row."""
        return {cell: cost.price for cell, cost in self.cells.items()}

    def __iter__(self) -> Iterator[tuple[str, str, CostExpression]]:
        """Give every action and class, with its cost."""
        for action, row in self.actions.items():
            for label, cost in row.items():
                yield action, label, cost

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes, the negative one first."""
        listed = tuple(next(iter(self.actions.values())))
        return TWO_CLASSES if set(listed) == set(TWO_CLASSES) else listed

    @property
    def roles(self) -> dict[str, str | None]:
        """The key of each column that the costs are worked out from, with any name it has."""
        return {
            amount_role(action, label, term.column): term.column
            for action, label, cost in self
            for term in cost.terms
        }

    def map(self, change: Callable[[str, str, CostExpression], CostExpression]) -> CostMatrix:
        """Return the matrix with each cost changed, given its action and its class."""
        rows = self.actions.items()
        return CostMatrix(
            {a: {c: change(a, c, cost) for c, cost in row.items()} for a, row in rows}
        )

    def scaled(self, factors: Mapping[str, float]) -> CostMatrix:
        """Return the matrix with all the costs of some actions multiplied."""
        return self.map(
            lambda action, _, cost: cost.times(factors[action]) if action in factors else cost
        )

    @cached_property
    def ranges(self) -> dict[str, tuple[str, str, int]]:
        """Each range, named as in "fn 25..250", with its action, its class and its position."""
        cells, found = {place: cell for cell, place in OUTCOMES.items()}, {}
        for action, label, cost in self:
            for at, each in enumerate(cost.ranges):
                name = f"{cells.get((action, label), f'{action} {label}')} {each}"
                found[f"{name} ({at + 1})" if name in found else name] = action, label, at
        return found

    def range(self, name: str) -> Range:
        """Return one of `ranges`."""
        action, label, at = self.ranges[name]
        return self.actions[action][label].ranges[at]

    def with_ranges_fixed(self, shares: Mapping[str, float]) -> CostMatrix:
        """Return the matrix with some ranges fixed, each at a share of the way from low to high."""
        known = [(*self.ranges[name], share) for name, share in shares.items()]
        return self.map(
            lambda action, label, cost: cost.with_ranges_fixed(
                {at: share for a, c, at, share in known if (a, c) == (action, label)}
            )
        )

    @property
    def corners(self) -> list[CostMatrix]:
        """The matrix at each combination of its ranges' ends."""
        ends = product((0, 1), repeat=len(self.ranges))
        return [self.with_ranges_fixed(dict(zip(self.ranges, each, strict=True))) for each in ends]

    def has_shape(self, actions: Iterable[str], classes: Iterable[str]) -> bool:
        """Whether the matrix holds a cost for each of these actions and classes, and no other."""
        return {place[:2] for place in self} == set(product(actions, classes))

    @property
    def columns(self) -> list[str]:
        """The columns that the costs name."""
        return [column for column in self.roles.values() if column is not None]

    def evaluate(self, action: str, label: str, amounts: Mapping[str, Floats]) -> Floats | float:
        """Return what an action costs for each row, if the row is of this class."""
        cost = self.actions[action][label]
        roles = {term.column: amount_role(action, label, term.column) for term in cost.terms}
        return cost.evaluate({column: amounts[role] for column, role in roles.items()})


def with_range_hints(message: str, costs: Iterable[object]) -> str:
    """Add to an error's message how to write each cost that looks like a range's two ends."""
    return "\n".join([message, *dict.fromkeys(filter(None, map(range_hint, costs)))])


def amount_role(action: str, label: str, column: str | None) -> str:
    """Return the key under which rows hold a cost's column, or the values given in its place."""
    return f"{AMOUNT}values:{action}:{label}" if column is None else column_role(column)


def column_role(column: str) -> str:
    """Return the key under which rows hold a column that costs are worked out from."""
    return f"{AMOUNT}column:{column}"


def cost_name(action: str, label: str) -> str:
    """Name one cost in a message."""
    names = {place: f"cost {cell}" for cell, place in OUTCOMES.items()}
    return names.get((action, label), f"cost of {quote(action)} for {quote(label)}")


def how_to_give_costs() -> str:
    """Return the options that supply costs, as this user would type them."""
    if speaks_flags.get():
        return "--fn-cost 100 --fp-cost 5"
    return "costs=Costs(fn=100, fp=5)"


def missing_costs(purpose: str) -> InputError:
    """Return the error for a question that has no answer without costs."""
    return InputError(
        f"{purpose} depends on what a miss and a false alarm cost.\n"
        f"Give both, for example: {how_to_give_costs()}"
    )
