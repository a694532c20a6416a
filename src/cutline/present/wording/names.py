"""What each figure is called, and how it is written."""

import math
from collections.abc import Callable, Iterable

from cutline.core.messages.numbers import PLAIN, Money, percent, rough, share
from cutline.core.money.costs import CELLS
from cutline.fitting.goal import LIMITS
from cutline.fitting.sensitivity import ABOUT_AS_GOOD
from cutline.metrics.disclosure import LEAST_ROWS
from cutline.metrics.estimate import Estimate, ranged, with_range
from cutline.metrics.registry import METRICS
from cutline.results.context import Context
from cutline.results.points import OperatingPoint

NAMES = {
    "roc_auc": "ROC-AUC",
    "average_precision": "average precision",
    "pr_auc": "PR-AUC (trapezoid)",
    **{name: metric.label for name, metric in METRICS.items()},
    **{name: limit.label for name, limit in LIMITS.items()},
}
CAUSE_NAMES = {
    "prevalence": "the share of positives",
    "model": "how well the model and its rule catch them",
    "costs": "what each error costs",
}
ROUNDED = " Costs are rounded here, so they are approximate."


def writer(figure: str, money: Money = PLAIN) -> Callable[[float], str]:
    """Return the function that suits an estimate such as "recall" or "cost_at_0.5"."""
    name = figure.removeprefix("min_").split("_")[0]
    if name == "cost":
        return money.rough
    return rough if name in METRICS and METRICS[name].is_amount else share


def writers(context: Context) -> tuple[Callable[[float], str], Callable[[float], str]]:
    """Return how to write counts and money: roughly, where they rest on labels that are not in."""
    money = context.money
    return (rough, money.rough) if context.is_estimated else (count, money.amount)


def part_writer(context: Context, exact: Callable[[float], str]) -> Callable[[float], str]:
    """Return how to write the cost of a period, a segment or another rule.

    That is the `exact` way, but for money that varies by row in a page.
    """
    if not context.money_unit:
        return exact

    def write(cost: float) -> str:
        if math.isnan(cost):
            return exact(cost)
        return about(context, float(context.rounded(cost)))

    return write


def about(context: Context, cost: float) -> str:
    """Write a cost from a page's curve, without the digits that its rounding has spoilt."""
    if not context.money_unit:
        return context.money.rough(cost)
    places = -math.floor(math.log10(context.money_unit / 4))
    return f"about {context.money.amount(round(cost, places))}"


def rounding_remark(context: Context) -> str:
    """Return the end of a chart's caption, which says so if its costs are rounded."""
    return ROUNDED if context.money_unit else ""


def count(value: float) -> str:
    """Write a number of rows, which weights or a tie can make a fraction.

    >>> count(1865.5), count(22.9), count(82.0)
    ('1,865.5', '22.9', '82')
    """
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def percents(values: Iterable[float]) -> list[str]:
    """Write shares with enough digits that those which differ do not read as equal.

    >>> percents([0.3012, 0.2968]), percents([0.5, 0.25])
    (['30.1%', '29.7%'], ['50%', '25%'])
    """
    values = list(values)
    texts = list(map(percent, values))
    for digits in range(1, 5):
        if len(set(texts)) == len({round(value, 6) for value in values}):
            break
        texts = [f"{value:.{digits}%}" for value in values]
    return texts


def why_fractions(context: Context, point: OperatingPoint | None) -> list[str]:
    """Say so if weights make fractions of counts. Ties and late labels have their own notes."""
    if point is None or all(round(getattr(point, cell), 2) % 1 == 0 for cell in CELLS):
        return []
    origin = context.origin
    if "weight" in origin.columns or "prevalence" in origin.options:
        return ["Counts have fractions because each row counts as its weight."]
    return []


def in_cells(estimate: Estimate, write: Callable[[float], str]) -> tuple[str, str]:
    """Write a value and its interval, for two columns of a table."""
    return write(estimate.value), ranged(estimate, write)


def saves(
    saving: Estimate, write: Callable[[float], str], verbs: tuple[str, str] = ("save", "cost")
) -> str:
    """Say what is saved, or what more it costs, with the interval."""
    if saving.value >= 0:
        return f"{verbs[0]} {with_range(saving, write)}"
    return f"{verbs[1]} {write(-saving.value)} more ({ranged(saving.times(-1), write)})"


def is_negligible(saving: Estimate, total: float) -> bool:
    """Whether what a rule saves against a simpler one is neither clear nor large."""
    return not saving.low > 0 and saving.value <= ABOUT_AS_GOOD * abs(total)


def coarser_curve(context: Context, steps: str) -> str:
    """Say that a page holds only some of the thresholds or capacities, and why."""
    money = ", and rounded sums of money" if context.money_unit else ""
    return (
        f"So that it can be sent on, this page holds a coarser curve, with {steps} at least "
        f"{LEAST_ROWS} rows apart{money}."
    )


def signed(money: Money, value: float) -> str:
    """Write a change in cost."""
    value = round(value, 6)
    return f"+{money.rough(value)}" if value > 0 else money.rough(value)
