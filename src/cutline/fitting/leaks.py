"""Finding a cost or a segment that was filled in once the label was known."""

from functools import partial

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option, quote
from cutline.core.numeric.arrays import Floats, sums_by
from cutline.core.rows.sample import Sample
from cutline.metrics.scored import ScoredData

#: A cost gives the label away if one value covers nearly all the negatives and little of the
#: positives, or this much more of either class than of the other.
_NEARLY_ALL, _LITTLE, _GULF = 0.98, 0.5, 0.8
_ENOUGH_ROWS = 3
#: Segments of fewer positives than this may hold no negative by chance.
_ENOUGH_POSITIVES = 20


def leaking_cost(data: ScoredData) -> str | None:
    """Return the role of a cost's column that gives the label away, if there is one."""
    roles = sorted(data.origin.costs.roles) if data.origin.costs else []
    if not roles or min(data.observed) < _ENOUGH_ROWS:
        return None
    usual = data.source.fold(
        partial(_medians, roles=roles), lambda first, later: np.where(np.isnan(first), later, first)
    )

    def matches(sample: Sample) -> Floats:
        found = np.empty((len(roles), 2, 2))
        for at, side in np.ndindex(usual.shape):
            alike = np.flatnonzero(sample.amounts[roles[at]] == usual[at, side])
            counts = None if sample.counts is None else sample.counts[alike]
            found[at, side] = sums_by(sample.labels[alike], counts, 2)
        return found

    shares = data.source.by_blocks(matches) / data.observed[::-1]
    for role, (of_negatives, of_positives) in zip(roles, shares, strict=True):
        if of_negatives[0] >= _NEARLY_ALL and of_negatives[1] < _LITTLE:
            return role
        if max(of_negatives[0] - of_negatives[1], of_positives[1] - of_positives[0]) >= _GULF:
            return role
    return None


def refuse_leak(data: ScoredData) -> None:
    """Refuse to weigh rows by a cost that gives the label away."""
    if (role := leaking_cost(data)) is None:
        return
    column = data.origin.columns[role]
    raise InputError(
        f"{f'The cost column {quote(column)}' if column else 'A cost'} has one value for nearly "
        "every row of one class and other values for the other, so it looks filled in once the "
        f"label was known. With {option('rank_by', 'expected-loss')} it would leak the answer.\n"
        "Give a cost that is known for every row when it is scored, or rank by score."
    )


def refuse_telling_segments(sizes: Floats, column: str | None) -> None:
    """Refuse segments that keep the classes apart, given each one's negatives and positives."""
    negatives, positives = sizes.T
    apart = positives[positives >= _NEARLY_ALL * (negatives + positives)].sum()
    if apart < max(_GULF * positives.sum(), _ENOUGH_POSITIVES) or not negatives.any():
        return
    raise InputError(
        f"{f'The column {quote(column)}' if column else option('per_segment')} puts the positives "
        "in segments of their own, so it looks filled in once the label was known. A threshold for "
        "each segment would leak the answer.\n"
        "Give a segment that is known for every row when it is scored."
    )


def _medians(sample: Sample, roles: list[str]) -> Floats:
    """Return each column's middle value among some negatives and among some positives."""
    sides = [np.flatnonzero(sample.labels == label)[:10_001] for label in (False, True)]
    columns = (sample.amounts[role] for role in roles)
    return np.array(
        [
            [np.sort(values[rows])[len(rows) // 2] if len(rows) else np.nan for rows in sides]
            for values in columns
        ]
    )
