"""Arithmetic on doubles, in the order in which NumPy does it, so that no digit differs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

from sqlglot import exp

from cutline.core.rows.direction import Direction
from cutline.rules.calibrator import SCALE, pieces
from cutline.rules.sql.dialects import Sql

Operand: TypeAlias = "Number | float"

_BINDING: dict[type, int] = {exp.Add: 1, exp.Sub: 1, exp.Mul: 2, exp.Div: 2}
#: A decimal further than this from its float, in units of the last place, is nearly halfway.
_NEARLY_HALF = 0.48


@dataclass(frozen=True, eq=False)
class Number:
    """A double in SQL. With its operators, a formula that was written for arrays builds a tree."""

    node: Sql

    def __add__(self, other: Operand) -> "Number":
        return self if other == 0 else _joined(exp.Add, self, other)

    def __radd__(self, other: float) -> "Number":
        return self if other == 0 else _joined(exp.Add, other, self)

    def __sub__(self, other: Operand) -> "Number":
        return self if other == 0 else _joined(exp.Sub, self, other)

    def __rsub__(self, other: float) -> "Number":
        return _joined(exp.Sub, other, self)

    def __mul__(self, other: Operand) -> Operand:
        if other == 0:
            return 0.0
        return self if other == 1 else _joined(exp.Mul, self, other)

    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> "Number":
        return _joined(exp.Div, self, other)


def sql(value: Operand) -> Sql:
    """Return a number's tree. Without an exponent, most databases read a literal as a decimal."""
    if isinstance(value, Number):
        return value.node.copy()
    digits = repr(abs(float(value))).removesuffix(".0")
    literal = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def off_halfway(node: Sql) -> Sql:
    """Give a literal more digits, if rounding it twice could land on the next float."""
    if not isinstance(node, exp.Literal) or node.is_string:
        return node
    value = float(node.this)
    if abs(Decimal(node.this) - Decimal(value)) <= Decimal(_NEARLY_HALF * math.ulp(value)):
        return node
    return exp.Literal(this=f"{value:.17e}", is_string=False)


def as_double(node: Sql) -> Sql:
    """Cast a literal that `sql` wrote from text, where an exponent does not make it a double."""
    if isinstance(node, exp.Literal) and not node.is_string and "e" in node.this:
        return sql(double(exp.Literal.string(node.this)))
    return node


def call(function: str, *values: Operand) -> Number:
    """Return a function of some numbers. It is written by this very name."""
    return Number(exp.Anonymous(this=function, expressions=list(map(sql, values))))


def reaches(value: Operand, threshold: "Operand | None", direction: Direction) -> Sql:
    """Return whether a value is at a threshold or onwards. Nothing reaches a null one."""
    if threshold is None:
        return exp.EQ(this=exp.Literal.number(1), expression=exp.Literal.number(0))
    compare = exp.LTE if direction.lower_is_positive else exp.GTE
    return compare(this=sql(value), expression=sql(threshold))


def case(
    branches: Sequence[tuple[Sql, Sql]], default: Sql | None = None, of: Sql | None = None
) -> Sql:
    """Return the result of the first condition that holds, or of the first that equals `of`."""
    if not branches:
        return default or exp.null()
    ifs = [exp.If(this=when, true=then) for when, then in branches]
    return exp.Case(this=of, ifs=ifs, default=default)


def interpolated(x: Number, knots: Sequence[float], heights: Sequence[float]) -> Number:
    """Return straight lines between knots, flat beyond them, as `numpy.interp` works them out."""
    branches = [(exp.LT(this=sql(x), expression=sql(knots[0])), sql(heights[0]))]
    for start, end, height, slope in pieces(knots, heights):
        if math.isfinite(slope * SCALE):
            line = (x - start) * (slope * SCALE) + height * SCALE
        else:
            line = ((x - start) * slope + height) * SCALE
        branches.append((exp.LT(this=sql(x), expression=sql(end)), sql(line)))
    return double(case(branches, sql(heights[-1])))


def double(node: Sql) -> Number:
    """Return a value as a double. PostgreSQL would do sums of bare literals in decimal."""
    return Number(exp.Cast(this=node, to=exp.DataType.build("double")))


def _joined(operator: type[exp.Binary], left: Operand, right: Operand) -> Number:
    first, second = sql(left), sql(right)
    if _BINDING.get(type(first), 3) < _BINDING[operator]:
        first = exp.Paren(this=first)
    if _BINDING.get(type(second), 3) <= _BINDING[operator]:
        second = exp.Paren(this=second)
    node: Sql = operator(this=first, expression=second)
    return Number(node)
