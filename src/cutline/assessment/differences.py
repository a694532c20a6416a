"""Whether two models can be told apart on the same rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.errors import quote
from cutline.core.result import Result
from cutline.metrics import paired
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import sweep
from cutline.metrics.estimate import Estimate
from cutline.metrics.intervals import percentile
from cutline.metrics.paired import Contrast
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Point
from cutline.metrics.top_k import Taken

#: With fewer rows of a class than this, the intervals are too rough to rest a verdict on.
_FEWEST = 10


@dataclass(frozen=True)
class Contender:
    """A model at the alerts that all are given and, with costs, at its own threshold."""

    name: str
    data: ScoredData
    top: Taken
    point: Point | None
    expected_cost: Estimate | None


@dataclass(frozen=True)
class Difference(Result):
    """Model `a` minus model `b`, with paired 95% intervals. `cost` is of the expected costs."""

    a: str
    b: str
    roc_auc: Contrast
    average_precision: Estimate
    pr_auc: Estimate
    recall: Estimate
    cost: Estimate | None
    verdict: str


def between(a: Contender, b: Contender, seed: int) -> Difference:
    """Return one model's figures less another's, by a paired bootstrap."""
    tallies = [a.data.tallied, b.data.tallied]
    cuts = [each.point.cut if each.point else math.inf for each in (a, b)]
    sides = paired.bootstrap(tallies, cuts, a.data.resampling(seed))

    def errors(side: paired.Side) -> dict[str, Any]:
        found = []
        for slots in (side.copies, side.original):
            counts = sweep(slots)
            figures = {name: area(counts, slots) for name, area in AREAS.items()}
            figures["recall"] = counts.at_alerts(a.top.counts.alerts).recall
            found.append(figures | ({"cost": counts[side.position].cost} if counts.prices else {}))
        return {name: found[0][name] - found[1][name] for name in found[0]}

    errors_a, errors_b = map(errors, sides)

    def estimate(name: str, value: float) -> Estimate:
        return percentile(value, value + errors_a[name] - errors_b[name], 0.95, (-np.inf, np.inf))

    gaps = {name: a.data.area(name) - b.data.area(name) for name in AREAS}
    auc = paired.delong(tallies, gaps["roc_auc"])
    recall = estimate("recall", float(a.top.counts.recall - b.top.counts.recall))
    cost = None
    if a.expected_cost and b.expected_cost:
        cost = estimate("cost", a.expected_cost.value - b.expected_cost.value)
    names = quote(a.name), quote(b.name)
    verdict = _verdict(*names, sign(auc), sign(recall), -sign(cost) if cost else None)
    if min(a.data.observed) < _FEWEST:
        verdict = _verdict(*names, 0, 0, None)
    average_precision = estimate("average_precision", gaps["average_precision"])
    pr_auc = estimate("pr_auc", gaps["pr_auc"])
    return Difference(a.name, b.name, auc, average_precision, pr_auc, recall, cost, verdict)


def sign(difference: Estimate) -> int:
    """Return 1 if the difference is clearly above zero, -1 if clearly below, and otherwise 0."""
    return int(difference.low > 1e-12) - int(difference.high < -1e-12)


def _verdict(a: str, b: str, auc: int, recall: int, cost: int | None) -> str:
    """Word a verdict. Each sign is 1 where `a` is clearly better; cost outranks recall and AUC."""
    lead = auc or cost or recall
    if not lead:
        return f"This data cannot tell {a} and {b} apart."
    one, other = (a, b) if lead > 0 else (b, a)
    more = "catches more with the same number of alerts"
    if not auc:
        if cost:
            return f"{one} is cheaper than {other}, though their AUCs cannot be told apart."
        unclear = "AUCs" if cost is None else "AUCs and costs"
        return f"{one} {more} than {other}, though their {unclear} cannot be told apart."
    if cost is None:
        endings = [
            f"but {more.replace('more', 'fewer')}",
            "but does not clearly catch more",
            f"and {more}",
        ]
    else:
        endings = ["but is dearer", "but is not clearly cheaper", "and is cheaper"]
    agreement = (recall if cost is None else cost) * auc
    return f"{one} has a better AUC than {other}, {endings[agreement + 1]}."
