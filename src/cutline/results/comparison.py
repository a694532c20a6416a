"""Several models' scores on the same rows, and whether they can be told apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from cutline.assessment import differences
from cutline.assessment.assess import expect
from cutline.assessment.differences import Contender, Difference
from cutline.core.result import INTERNAL, Result, plain, tidy
from cutline.fitting.choice import require_both_classes
from cutline.fitting.goal import Goal
from cutline.fitting.threshold import fit_threshold
from cutline.metrics.areas import AREAS
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.results.answer import Answer
from cutline.results.context import Context
from cutline.results.points import OperatingPoint, TopK, operating_point, top_k_point
from cutline.rules.rankings import ByScore
from cutline.rules.threshold import Threshold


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
    context: Context = field(metadata=INTERNAL)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Answer):
    """Each model's figures, and the difference between each pair."""

    models: Mapping[str, Model]
    differences: tuple[Difference, ...]
    #: The number of alerts at which recall is compared.
    alerts: float
    notes: tuple[str, ...]
    context: Context = field(metadata=INTERNAL)

    @property
    def verdict(self) -> str:
        """The verdict on each pair, a sentence a line."""
        return "\n".join(difference.verdict for difference in self.differences)

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison in strict JSON's types, as `--json` prints it."""
        return {**plain(self.context.summary()), "verdict": self.verdict, **super().to_dict()}


def compare(models: Mapping[str, ScoredData], alerts: float | None, seed: int) -> Comparison:
    """Compare models, each tallied on the same rows held in memory."""
    first = next(iter(models.values()))
    form = Threshold(ByScore.for_rows(first.origin))
    require_both_classes(first)
    fits = {n: fit_threshold(form, Goal(), data) for n, data in models.items() if first.prices}
    if alerts is None:
        own = (float(fit.choice.point.counts.alerts) for fit in fits.values())
        alerts = next(filter(None, own), first.positives)
    contenders = {
        name: Contender(
            name,
            data,
            data.top_k(alerts)[0],
            fits[name].choice.point if first.prices else None,
            expect(fits[name], seed).estimate("cost") if first.prices else None,
        )
        for name, data in models.items()
    }
    return Comparison(
        {name: _model(contender, alerts) for name, contender in contenders.items()},
        tuple(differences.between(a, b, seed) for a, b in combinations(contenders.values(), 2)),
        tidy(min(alerts, first.rows)),
        tuple({note: None for data in models.values() for note in data.notes}),
        Context(first),
    )


def _model(contender: Contender, alerts: float) -> Model:
    data, direction = contender.data, contender.data.direction
    cheapest = data.sweep.best("cost") if data.prices else None
    return Model(
        **{area: data.area(area) for area in AREAS},
        min_cost=cheapest and operating_point(cheapest, direction),
        point=contender.point and operating_point(contender.point, direction),
        expected_cost=contender.expected_cost,
        at_equal_alerts=top_k_point(contender.top, alerts, direction),
        context=Context(data),
    )
