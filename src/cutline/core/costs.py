"""What each of the four outcomes costs."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

from cutline.core.errors import InputError, speaks_flags

Cell = Literal["tp", "fp", "fn", "tn"]
CELLS: tuple[Cell, ...] = ("tp", "fp", "fn", "tn")

#: The largest size of a cost or a weight. Uncertainty needs powers of their sums to stay finite.
LARGEST = 1e30

#: The fixed cost of each outcome, or `None` where it varies by row. Empty without costs.
Prices: TypeAlias = Mapping[Cell, float | None]

#: A number, a column's name, or one value a row.
Cost: TypeAlias = Any


@dataclass(frozen=True)
class Costs:
    """The cost of a miss (`fn`), a false alarm (`fp`), a hit (`tp`) and a correct pass (`tn`).

    Each is a number, the name of a column, or one value a row. A negative cost is a gain. A column
    may be scaled: "amount*0.8".

    >>> Costs(fn=100, fp=5).total(fp=45, fn=62)
    6425
    """

    fn: Cost
    fp: Cost
    tp: Cost = 0
    tn: Cost = 0

    def __post_init__(self) -> None:
        for cell, price in self.prices.items():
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
    def prices(self) -> Prices:
        """The fixed cost of each outcome, or `None` where it varies by row."""
        given = {cell: getattr(self, cell) for cell in CELLS}
        return {
            cell: float(cost) if isinstance(cost, Real | Decimal) else None
            for cell, cost in given.items()
        }

    def total(self, *, tp: float = 0, fp: float = 0, fn: float = 0, tn: float = 0) -> float:
        """Return the cost of so many outcomes of each kind."""
        if None in self.prices.values():
            raise InputError(
                "These costs vary by row, so counts alone do not give a total. "
                "Use cutline.evaluate(...).at(threshold).cost."
            )
        total: float = self.fn * fn + self.fp * fp + self.tp * tp + self.tn * tn
        return total


def scaled_column(cost: str) -> tuple[str, float]:
    """Split a cost such as "amount*1.5" into its column and its multiplier.

    >>> scaled_column("amount * 1.5"), scaled_column("amount")
    (('amount', 1.5), ('amount', 1.0))
    """
    match = re.fullmatch(
        r"(.*\S)\s*\*\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)", cost, re.DOTALL
    )
    return (match[1], float(match[2])) if match else (cost, 1.0)


def scaled(column: str | None, times: float) -> str | None:
    """Write a column and its multiplier as `scaled_column` reads them."""
    return column if column is None or times == 1 else f"{column}*{times!r}"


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
