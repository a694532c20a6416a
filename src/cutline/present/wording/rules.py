"""The one description of a rule, which the terminal, the page and a what-if all show."""

import math
from collections.abc import Iterable, Mapping

from cutline.core.messages.numbers import typed
from cutline.results.context import Context
from cutline.rules.rule import Columns, Rule

#: The text of each threshold in an answer, with as few digits as flag the same rows.
Thresholds = Mapping[float, str]


def thresholds_of(context: Context, thresholds: Iterable[float]) -> Thresholds:
    """Return the text of each threshold. One that the user gave stays as it was typed."""
    texts = {threshold: typed(short) for threshold, short in context.shortened(thresholds).items()}
    given = {each: typed(each) for each in context.given_thresholds if math.isfinite(each)}
    nothing = context.direction.to_user_units(math.inf)
    return {nothing: "none", -nothing: typed(-nothing)} | texts | given


def describe(rule: Rule, context: Context, columns: Columns | None = None) -> str:
    """Describe a rule, with as few digits as treat the rows in hand the same.

    The names are those of the rows' own columns, unless a policy's `columns` are given.
    """
    columns = context.origin.columns if columns is None else columns
    if bool(rule.ranking.costs_used) == context.is_by_score:  # The rows are on another scale.
        return rule.describe(columns)
    named: list[float] = []

    def noted(threshold: float) -> str:
        named.append(threshold)
        return ""

    rule.describe(columns, noted)  # One pass over the rows then shortens them all.
    return rule.describe(columns, thresholds_of(context, named).__getitem__)
