"""Expected costs as formulas that a person can work out, for a rule's description."""

from collections.abc import Iterable
from dataclasses import replace

from cutline.core.messages.names import unused
from cutline.core.money.costs import CostMatrix
from cutline.core.money.expressions import CostExpression


def symbol(costs: CostMatrix) -> str:
    """Return the letter that stands for a chance, which is the name of no column."""
    return unused("p", costs.columns)


def chance_in_words(*, is_calibrated: bool) -> str:
    """Say where a row's chance of being positive comes from."""
    return "score as the policy calibrates it" if is_calibrated else "score"


def expectation(parts: Iterable[tuple[str, CostExpression]]) -> str:
    """Write the sum of some costs, each times its chance.

    >>> expectation([("p", CostExpression(20)), ("(1-p)", CostExpression(-3))])
    'p*20 - (1-p)*3'
    """
    text = ""
    for chance, cost in parts:
        own = _at_middle(cost)
        if own.price == 0:
            continue
        numbers = [own.constant, *(term.times for term in own.terms)]
        sign, own = ("-", own.times(-1)) if max(numbers) <= 0 else ("+", own)
        is_sum = len(own.terms) + bool(own.constant) > 1
        text += f" {sign} {chance}*({own})" if is_sum else f" {sign} {chance}*{own}"
    return text.removeprefix(" + ").strip() or "0"


def short(number: float) -> float:
    """Round a number that cutline worked out to the digits that are worth reading."""
    return float(f"{number:.4g}")


def _at_middle(cost: CostExpression) -> CostExpression:
    if not cost.ranges:
        return cost
    terms = tuple(replace(term, times=short(term.times)) for term in cost.terms)
    return CostExpression(short(cost.constant), terms)
