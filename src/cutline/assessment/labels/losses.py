"""Amounts that only an outcome shows, as a loss given default does.

Such a column holds one value on all the rows that are not known to be positive.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.assessment.labels.propensities import is_one_value
from cutline.core.money.costs import TWO_CLASSES, CostMatrix, amount_role
from cutline.core.numeric.arrays import Floats
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Step
from cutline.metrics.scored import ScoredData


def unknown_amounts(data: ScoredData) -> list[tuple[str, bool]]:
    """Return the role of each such column, with whether it is so on rows that have an outcome."""
    if not (roles := _priced_on_positives(data.origin.costs)):
        return []
    moments = data.source.by_blocks(partial(_amount_moments, roles))
    return [
        (role, has_outcome)
        for role, (positives, *others) in zip(roles, moments, strict=True)
        for has_outcome, own in zip((True, False), others, strict=True)
        if own[0] > 1 and is_one_value(*own) and not is_one_value(*(positives + own))
    ]


def typical_misses(known: ScoredData, completed: ScoredData) -> Step[Sample] | None:
    """Return a step that fills in any unknown amounts with the mean of the positives."""
    if not (completed.positives and (blanks := unknown_amounts(known))):
        return None
    roles = [role for role, _ in blanks]
    means = completed.source.by_blocks(partial(_positive_sums, roles)) / completed.positives
    return partial(_with_means, blanks, dict(zip(roles, means.tolist(), strict=True)))


def _priced_on_positives(costs: CostMatrix | None) -> list[str]:
    if costs is None or costs.classes != TWO_CLASSES:
        return []
    read = [
        (label, amount_role(a, label, t.column)) for a, label, cost in costs for t in cost.terms
    ]
    return sorted({role for _, role in read} - {r for label, r in read if label != "positive"})


def _amount_moments(roles: Sequence[str], rows: Sample) -> Floats:
    """Sum each amount's powers: on the positives, the others with an outcome, and the rest."""
    kinds = np.array([rows.labels, ~rows.labels & ~rows.unobserved, rows.unobserved], dtype=float)
    return np.array([kinds @ rows.amounts[role][:, None] ** np.arange(3) for role in roles])


def _positive_sums(roles: Sequence[str], rows: Sample) -> Floats:
    return np.array([rows.row_weights * rows.positive_shares @ rows.amounts[r] for r in roles])


def _with_means(
    blanks: Sequence[tuple[str, bool]], means: dict[str, float], rows: Sample
) -> Sample:
    amounts = dict(rows.amounts)
    for role, has_outcome in blanks:
        is_blank = ~rows.labels & (rows.unobserved != has_outcome)
        amounts[role] = np.where(is_blank, means[role], amounts[role])
    return replace(rows, amounts=amounts)
