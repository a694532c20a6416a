"""Finding a cost that was filled in once the label was known."""

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.costs import Cell
from cutline.core.sample import Sample
from cutline.metrics.scored import ScoredData

#: A cost gives the label away if one value covers nearly all the negatives and little of the
#: positives, or this much more of either class than of the other.
_NEARLY_ALL, _LITTLE, _GULF = 0.98, 0.5, 0.8
_ENOUGH_ROWS = 3


def leaking_cost(data: ScoredData) -> Cell | None:
    """Return a row cost that gives the label away, if there is one."""
    cells = [cell for cell, price in data.prices.items() if price is None]
    if not cells or min(data.observed) < _ENOUGH_ROWS:
        return None
    source = data.source
    usual = source.fold(_medians, lambda first, later: np.where(np.isnan(first), later, first))

    def matches(sample: Sample) -> Floats:
        return np.array(
            [
                [np.bincount(sample.labels, sample.row_costs[cell] == value, 2) for value in values]
                for cell, values in zip(sorted(cells), usual, strict=True)
            ]
        )

    shares = source.total(matches) / data.observed[::-1]
    for cell, (of_negatives, of_positives) in zip(sorted(cells), shares, strict=True):
        if of_negatives[0] >= _NEARLY_ALL and of_negatives[1] < _LITTLE:
            return cell
        if max(of_negatives[0] - of_negatives[1], of_positives[1] - of_positives[0]) >= _GULF:
            return cell
    return None


def _medians(sample: Sample) -> Floats:
    """Return each row cost's middle value among some negatives and among some positives."""
    sides = [np.flatnonzero(sample.labels == label)[:10_001] for label in (False, True)]
    return np.array(
        [
            [np.sort(costs[rows])[len(rows) // 2] if len(rows) else np.nan for rows in sides]
            for _, costs in sorted(sample.row_costs.items())
        ]
    )
