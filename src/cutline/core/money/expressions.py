"""A cost as a sum of numbers and of columns times numbers. Text is parsed, never evaluated."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.core.numeric.arrays import Floats

#: The largest size of a cost or a weight. Intervals need powers of their sums to stay finite.
LARGEST = 1e30
LONGEST = 1_000

_DIGITS = r"(?a:\d+(?:\.(?!\.)\d*)?|\.\d+)(?a:[eE][-+]?\d{1,3})?"
_NUMBER = re.compile(rf"\s*({_DIGITS})\s*(?=[-+*]|$)")
_RANGE = re.compile(rf"({_DIGITS})\s*\.\.(?!\.)\s*([-+]?{_DIGITS})\s*(?=[-+*]|$)")
_TWO_NUMBERS = re.compile(
    r"(?a)(?<![\w.])(?<![eE]-)(?<!\w-)(\d+(?:\.\d+)?)(\s*(?:[-–—~]|to)\s*)\$?(\d+(?:\.\d+)?)(?![\w$])"
)
_ENDS = re.compile(r"[-+*]|\Z")


@dataclass(frozen=True)
class Term:
    """A column times a number. The column is null where its values were given as an array."""

    column: str | None
    times: float = 1.0


@dataclass(frozen=True)
class Range:
    """A number that is known only roughly: a term's `times` or, with none, part of the constant."""

    low: float
    high: float
    term: int | None = None

    def __post_init__(self) -> None:
        if not -LARGEST <= self.low < self.high <= LARGEST:
            raise InputError(f"A range must rise, and stay within {LARGEST:g}. {self} does not.")

    def at(self, share: float) -> float:
        """Return the number a share of the way along: by ratio, unless the range touches 0."""
        if share in (0, 1):
            return self.high if share else self.low
        if self.low <= 0 <= self.high:
            return self.low + share * (self.high - self.low)
        return float(self.low * (self.high / self.low) ** share)

    def __str__(self) -> str:
        return f"{_digits(self.low)}..{_digits(self.high)}"


@dataclass(frozen=True)
class CostExpression:
    """A cost: the constant plus every term. Those hold each of the `ranges` at its middle."""

    constant: float = 0.0
    terms: tuple[Term, ...] = ()
    ranges: tuple[Range, ...] = ()

    def __post_init__(self) -> None:
        if not {each.term for each in self.ranges} <= {None, *range(len(self.terms))}:
            raise InputError("a range's term must be null, or the position of one of the terms")
        for number in (self.constant, *(term.times for term in self.terms)):
            if not math.isfinite(number):
                raise InputError(f"The cost {quote(str(self))} is not finite. Use a larger unit.")

    @property
    def price(self) -> float | None:
        """The cost, if it is the same for every row."""
        return None if self.terms else self.constant

    @property
    def is_named(self) -> bool:
        """Whether every term names a column, so that none was given as an array."""
        return all(term.column is not None for term in self.terms)

    def evaluate(self, columns: Mapping[str | None, Floats]) -> Floats | float:
        """Return each row's cost. A column that stands alone is not copied."""
        parts: list[Floats | float] = [
            columns[term.column] if term.times == 1 else columns[term.column] * term.times
            for term in self.terms
        ]
        if self.constant or not parts:
            parts.append(self.constant)
        return reduce(np.add, parts)

    def times(self, factor: float) -> "CostExpression":
        """Return a multiple of the cost."""
        terms = (Term(term.column, term.times * factor) for term in self.terms)
        ends = ((sorted([r.low * factor, r.high * factor]), r.term) for r in self.ranges)
        ranges = (Range(low, high, term) for (low, high), term in ends if low < high)
        return CostExpression(self.constant * factor, tuple(terms), tuple(ranges))

    def with_ranges_fixed(self, shares: Mapping[int, float]) -> "CostExpression":
        """Return the cost with some ranges fixed, each at a share of the way from low to high."""
        left = tuple(each for at, each in enumerate(self.ranges) if at not in shares)
        terms, parts = list(self.terms), [self.known_constant]
        for at, each in enumerate(self.ranges):
            value = each.at(shares.get(at, 0.5))
            if each.term is None:
                parts.append(value)
            else:
                terms[each.term] = Term(terms[each.term].column, value)
        return CostExpression(sum(parts), tuple(terms), left)

    @property
    def known_constant(self) -> float:
        """The part of the constant that is no range."""
        middles = [each.at(0.5) for each in self.ranges if each.term is None]
        if not middles:
            return self.constant
        return round(self.constant - sum(middles), 11 - int(math.log10(max(map(abs, middles)) + 1)))

    def less(self, other: "CostExpression") -> "CostExpression":
        """Return the difference between two costs."""
        return CostExpression(self.constant - other.constant, self.terms + other.times(-1).terms)

    def __str__(self) -> str:
        """Write the cost as `parse` reads it."""
        rough, constant = {each.term: each for each in self.ranges}, self.known_constant
        parts = [
            (term.column or "values") + f"*{rough.get(at) or _digits(term.times)}"
            for at, term in enumerate(self.terms)
        ]
        parts = [part.removesuffix("*1") for part in parts]
        parts += [str(each) for each in self.ranges if each.term is None]
        if constant < 0 and parts:
            return f"{' + '.join(parts)} - {_digits(-constant)}"
        if constant or not parts:
            parts.append(_digits(constant))
        return " + ".join(parts)


def parse(text: str, is_column: Callable[[str], bool] = lambda _: False) -> CostExpression:
    """Read a cost. The longest stretch of text that names a column is taken as that column.

    >>> print(parse("20 + 0.8 * loss amount - fee"))
    loss amount*0.8 + fee*-1 + 20
    >>> parse("net-loss*2", {"net-loss"}.__contains__).terms
    (Term(column='net-loss', times=2.0),)
    >>> parse("amount*0.5..2 + 10..40").terms, parse("amount*0.5..2 + 10..40").constant
    ((Term(column='amount', times=1.0),), 20.0)
    """
    if len(text) > LONGEST:
        raise InputError(f"The cost {quote(text)} is longer than {LONGEST:,} characters.")
    _refuse_ranges(text, is_column)
    constant, position, times = 0.0, 0, 1.0
    terms: list[Term] = []
    ranges: list[Range] = []
    column: str | None = None
    rough: Range | None = None
    while True:
        sign, factor, position = _factor(text, position, is_column)
        if isinstance(factor, str) and re.fullmatch(r"\d+,\d+", factor) and not is_column(factor):
            raise _unreadable(text, f"has a comma in {factor}. A cost takes only a decimal point")
        if isinstance(factor, str) and column is not None:
            raise _unreadable(text, f"multiplies a column by {quote(factor)}, which is no number")
        if isinstance(factor, str) and ".." in factor and not is_column(factor):
            raise _unreadable(text, f"holds {quote(factor)}. A range is two numbers, as in 25..250")
        if isinstance(factor, Range) and rough:
            raise _unreadable(text, "multiplies one range by another. Give their product's")
        if isinstance(factor, Range):
            rough, times = factor, times * sign
        elif isinstance(factor, str):
            column, times = factor, times * sign
        else:
            times *= sign * factor
        if text[position : position + 1] == "*":
            position += 1
            continue
        if rough and times:
            low, high = sorted([rough.low * times, rough.high * times])
            ranges.append(Range(low, high, None if column is None else len(terms)))
            times = ranges[-1].at(0.5)
        if column is None:
            constant += times
        else:
            terms.append(Term(column, times))
        if position == len(text):
            return CostExpression(constant, tuple(terms), tuple(ranges))
        column, times, rough = None, 1.0, None


def _refuse_ranges(text: str, is_column: Callable[[str], bool]) -> None:
    """Refuse what looks like a range or a date, and would be read as a difference."""
    for found in () if is_column(text) else _TWO_NUMBERS.finditer(text):
        low, sign, high = float(found[1]), found[2], float(found[3])
        before, after = text[: found.start()].strip(), text[found.end() :].strip()
        are_alone = not (before.endswith("*") or after.startswith("*"))
        if sign.strip() != "-":
            is_range = True
        elif sign == "-":
            is_range = are_alone or low < high <= 10 * low
        else:
            is_range = low < high and not (before or after)
        if is_range:
            raise InputError(
                f"The cost {quote(text)} holds {found[0]}, which looks like a range or a date.\n"
                f"Give one number, or a range as {found[1]}..{found[3]}. To subtract from a "
                "product, write spaces, as in amount*2 - 5."
            )


def _factor(
    text: str, start: int, is_column: Callable[[str], bool]
) -> tuple[int, str | float | Range, int]:
    """Return the sign and the column, number or range that come next, and where they end."""
    after = len(text) - len(text[start:].lstrip("+- \t\n\xa0\u202f"))
    sign = (-1) ** text.count("-", start, after)
    ends = [match.start() for match in _ENDS.finditer(text, after)]
    # Only the first name may itself begin with a sign or a space.
    for begin, own_sign in [(0, 1), (after, sign)] if start == 0 else [(after, sign)]:
        for end in reversed(ends):
            for name in (text[begin:end].strip(), text[begin:end]):
                is_multiplier = _NUMBER.fullmatch(name) and name != text
                if name and not is_multiplier and is_column(name):
                    return own_sign, name, end
    if found := _RANGE.match(text, after):
        # A minus that subtracts nothing belongs to the first number: -50..-20 is a gain.
        own = -1 if re.search(r"(^|[-+*])\s*-\s*$", text[:after]) else 1
        low, high = own * float(found[1]), float(found[2])
        if low > high:
            raise _unreadable(text, "has a range that runs backwards. Put the lower number first")
        return sign * own, Range(low, high) if low < high else low, found.end()
    if number := _NUMBER.match(text, after):
        return sign, float(number[1]), number.end()
    if not (name := text[after : ends[0]].strip()):
        raise _unreadable(text, "lacks a number or a column")
    return sign, name, ends[0]


def _digits(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _unreadable(text: str, fault: str) -> InputError:
    return InputError(
        f"The cost {quote(text)} {fault}.\n"
        'Write a sum of numbers and of columns times numbers, such as "amount*0.8 + 20".'
    )
