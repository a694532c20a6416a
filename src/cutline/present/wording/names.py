"""What each figure is called, and how it is written."""

from collections.abc import Callable

from cutline.core.money import Money
from cutline.core.numbers import rough, share
from cutline.fitting.limits import LIMITS
from cutline.metrics.registry import METRICS

NAMES = {
    "roc_auc": "ROC-AUC",
    "average_precision": "average precision",
    "pr_auc": "PR-AUC (trapezoid)",
    **{name: metric.label for name, metric in METRICS.items()},
    **{name: limit.label for name, limit in LIMITS.items()},
}


def writer(figure: str, money: Money | None = None) -> Callable[[float], str]:
    """Return the function that suits an estimate such as "recall" or "cost_at_0.5"."""
    amounts = tuple(name for name, metric in METRICS.items() if metric.is_amount)
    name = figure.removeprefix("min_").split("_")[0]
    if money and name == "cost":
        return money.rough
    return rough if name in amounts else share
