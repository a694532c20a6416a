"""Several models' scores on the same rows, and whether they can be told apart."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from cutline.core.errors import quote
from cutline.core.result import Answer, Result, plain, tidy
from cutline.decisions.choice import Choice
from cutline.decisions.evidence import Evidence
from cutline.decisions.expectation import Expectation
from cutline.decisions.goal import Goal
from cutline.metrics import paired
from cutline.metrics.areas import AREAS
from cutline.metrics.counts import sweep
from cutline.metrics.intervals import percentile
from cutline.metrics.paired import Contrast
from cutline.metrics.points import Estimate, OperatingPoint, TopK

#: With fewer rows of a class than this, the intervals are too rough to rest a verdict on.
_FEWEST = 10


@dataclass(frozen=True)
class Model(Result):
    """One model's figures. Those on cost are `None` without costs."""

    roc_auc: float
    average_precision: float
    pr_auc: float
    #: The cheapest threshold on these rows.
    min_cost: OperatingPoint | None
    #: The threshold that `decide` would choose, and its mean cost on new data.
    point: OperatingPoint | None
    expected_cost: Estimate | None
    #: What the model catches with the number of alerts that all the models are given.
    at_equal_alerts: TopK
    _evidence: Evidence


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


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Answer):
    """Each model's figures, and the difference between each pair."""

    models: Mapping[str, Model]
    differences: tuple[Difference, ...]
    #: The number of alerts at which recall is compared.
    alerts: float
    notes: tuple[str, ...]
    _evidence: Evidence

    @property
    def verdict(self) -> str:
        """The verdict on each pair, a sentence a line."""
        return "\n".join(difference.verdict for difference in self.differences)

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison in strict JSON's types, as `--json` prints it."""
        return {**plain(self._evidence.summary()), "verdict": self.verdict, **super().to_dict()}


def compare(evidence: Mapping[str, Evidence], alerts: float | None, seed: int) -> Comparison:
    """Compare models, each tallied on the same rows held in memory."""
    first = next(iter(evidence.values()))
    choices = {name: Choice(rows, Goal({})) for name, rows in evidence.items()}
    points = {name: c.sweep.point(c.position) for name, c in choices.items() if first.prices}
    if alerts is None:
        alerts = next((point.alerts for point in points.values() if point.alerts), first.positives)
    models = {
        name: Model(
            **{area: rows.area(area) for area in AREAS},
            min_cost=rows.sweep.best("cost") if points else None,
            point=points.get(name),
            expected_cost=Expectation(choices[name], seed).estimate("cost") if points else None,
            at_equal_alerts=rows.top_k(alerts)[0],
            _evidence=rows,
        )
        for name, rows in evidence.items()
    }
    notes = {note: None for rows in evidence.values() for note in rows.notes}
    pairs = tuple(_difference(models, a, b, seed) for a, b in combinations(models, 2))
    return Comparison(models, pairs, tidy(min(alerts, first.rows)), tuple(notes), first)


def _difference(models: Mapping[str, Model], a: str, b: str, seed: int) -> Difference:
    pair = models[a], models[b]
    ledgers = [model._evidence.ledger for model in pair]
    thresholds = [model.point.threshold if model.point else math.inf for model in pair]
    sides = paired.bootstrap(ledgers, thresholds, pair[0]._evidence.resampling(seed))

    def errors(side: paired.Side) -> dict[str, Any]:
        found = []
        for slots in (side.copies, side.original):
            counts = sweep(slots)
            figures = {name: area(counts, slots) for name, area in AREAS.items()}
            figures["recall"] = counts.at_alerts(pair[0].at_equal_alerts.alerts).recall
            found.append(figures | ({"cost": counts[side.position].cost} if counts.prices else {}))
        return {name: found[0][name] - found[1][name] for name in found[0]}

    errors_a, errors_b = map(errors, sides)

    def estimate(name: str, value: float) -> Estimate:
        return percentile(value, value + errors_a[name] - errors_b[name], 0.95, (-np.inf, np.inf))

    one, other = pair
    auc = paired.delong(ledgers, one.roc_auc - other.roc_auc)
    recall = estimate("recall", one.at_equal_alerts.recall - other.at_equal_alerts.recall)
    cost = None
    if one.expected_cost and other.expected_cost:
        cost = estimate("cost", one.expected_cost.value - other.expected_cost.value)
    verdict = _verdict(quote(a), quote(b), sign(auc), sign(recall), -sign(cost) if cost else None)
    if min(one._evidence.observed) < _FEWEST:
        verdict = _verdict(quote(a), quote(b), 0, 0, None)
    return Difference(
        a,
        b,
        auc,
        estimate("average_precision", one.average_precision - other.average_precision),
        estimate("pr_auc", one.pr_auc - other.pr_auc),
        recall,
        cost,
        verdict,
    )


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
