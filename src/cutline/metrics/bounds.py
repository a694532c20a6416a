"""How far the coarse mode's figures can be from the exact ones."""

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.tally import Slots, weight
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import Counts
from cutline.metrics.estimate import Estimate


def error_bounds(counts: Counts, ties: Slots) -> dict[str, Estimate]:
    """Bound each figure by the worst and the best order of the rows that rounding has tied."""
    positives, negatives = weight(ties.positive), weight(ties.negative)
    values = {name: float(area(counts, ties)) for name, area in AREAS.items()}
    doubt = float(ratio(np.sum(positives * negatives) / 2, counts.fn[0] * counts.tn[0]))
    auc = values.pop("roc_auc")
    bounds = {"roc_auc": Estimate(auc, auc - doubt, auc + doubt)}
    before, hits, alarms = counts.tp[:-1], counts.tp[1:], counts.fp[1:]
    worst = np.nan_to_num(ratio(before, before + alarms))
    best = np.nan_to_num(ratio(hits, hits + alarms - negatives))
    low, high = (float(ratio(np.sum(positives * end), counts.fn[0])) for end in (worst, best))
    bounds |= {name: Estimate(value, low, high) for name, value in values.items()}
    if counts.prices:
        least = float(counts.cost.min())
        bounds["min_cost"] = Estimate(least, min(least, _least_possible(counts, ties)), least)
    return bounds


def _least_possible(counts: Counts, ties: Slots) -> float:
    """Return the cost if a threshold inside a step could flag just the rows that pay."""
    saved = np.zeros(len(ties))
    for sums, cells in ((ties.positive, ("fn", "tp")), (ties.negative, ("tn", "fp"))):
        passed, flagged = (counts.prices[cell] for cell in cells)  # type: ignore[index]
        if passed is not None and flagged is not None:
            saved += max(passed - flagged, 0) * weight(sums)
            continue
        # Row costs of either sign add up to no more than sqrt(rows * sum of squares).
        for cell, price, sign in zip(cells, (passed, flagged), (1, -1), strict=True):
            if price is None:
                saved += (np.sqrt(sums["rows"] * sums[f"{cell}^2"]) + sign * sums[cell]) / 2
            else:
                saved += max(sign * price, 0) * weight(sums)
    return float(np.min(counts.cost[:-1] - saved))
