"""Scorers that tune a model on the business's own measure."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from cutline.api.evaluate import evaluate
from cutline.core import checks
from cutline.core.costs import CELLS, Costs
from cutline.core.errors import InputError
from cutline.metrics.registry import METRICS
from cutline.results.evaluation import Evaluation
from cutline.results.points import OperatingPoint
from cutline.sklearn import bridge

#: Each measure's argument, the question that it asks, and the field of the answer that it reads.
_MEASURES: dict[str, tuple[str, Callable[[Evaluation, Any], OperatingPoint | None], str]] = {
    "min_cost": ("costs", lambda evaluation, _: evaluation.min_cost(), "cost"),
    "recall_at_precision": ("floor", Evaluation.recall_at_precision, "recall"),
    "precision_at_recall": ("floor", Evaluation.precision_at_recall, "precision"),
    **{
        f"{name}_at_k": ("k", Evaluation.top_k, name)
        for name, metric in METRICS.items()
        if not metric.is_amount
    },
}


def scorer(
    measure: str,
    *,
    costs: Costs | None = None,
    floor: float | None = None,
    k: float | None = None,
    positive: Any = None,
    prevalence: float | None = None,
) -> "Scorer":
    """Return a scorer for `scoring=`. Greater is better, so "min_cost" is the cost negated.

    Args:
        measure: "min_cost", with `costs`; "recall_at_precision" or "precision_at_recall", with
            `floor`; or a ratio in the top k, such as "precision_at_k", with `k` for each fold.
        costs: A row cost is given by name, and read from routed metadata or from that column of X.
        positive, prevalence: As for `cutline.evaluate`.

    A fold that cannot meet the floor scores 0, the worst value.
    """
    checks.choice("measure", measure, tuple(_MEASURES))
    given, needed = {"costs": costs, "floor": floor, "k": k}, _MEASURES[measure][0]
    if [name for name, value in given.items() if value is not None] != [needed]:
        raise InputError(f'The scorer "{measure}" takes {needed}=, and neither of the other two.')
    if costs and any(np.ndim(getattr(costs, cell)) for cell in CELLS):
        raise InputError(
            "A scorer sees one fold at a time, so it cannot hold one cost a row. Name the cost, "
            'as in Costs(fn="amount", fp=5), and pass amount as metadata or as a column of X.'
        )
    if floor is not None:
        checks.share("floor", floor)
    if k is not None:
        checks.amount("k", k, zero=False)
    return Scorer(measure, costs, floor if k is None else k, positive, prevalence)


@dataclass
class Scorer:
    """A callable scorer that asks for `sample_weight` and its row costs as metadata."""

    measure: str
    costs: Costs | None
    argument: float | None
    positive: Any
    prevalence: float | None
    requests: dict[str, bool | str | None] = field(default_factory=dict)

    def __call__(
        self, estimator: Any, features: Any, y: Any, sample_weight: Any = None, **metadata: Any
    ) -> float:
        column = bridge.positive_column(y, estimator.classes_, self.positive)
        output = getattr(estimator, bridge.score_method(estimator))(features)
        evaluation = evaluate(
            np.ravel(y) == estimator.classes_[column],
            bridge.oriented(output, column),
            costs=bridge.resolved(self.costs, features, metadata),
            weights=sample_weight,
            prevalence=self.prevalence,
        )
        _, ask, read = _MEASURES[self.measure]
        value = float(getattr(ask(evaluation, self.argument), read, math.nan))
        metric = METRICS[read]
        worst = min(metric.sign * end for end in metric.range)
        return float(worst) if math.isnan(value) else metric.sign * value

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Turn a piece of metadata off, or take it under another name, as in scikit-learn."""
        if unknown := sorted(set(requests) - set(self._wanted)):
            raise TypeError(f"This scorer takes {self._wanted} as metadata, and not {unknown}.")
        self.requests |= requests
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Tell scikit-learn which metadata to pass."""
        request = MetadataRequest(owner=repr(self))
        for name in self._wanted:
            request.score.add_request(param=name, alias=self.requests.get(name, True))
        return request

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of each scorer in a dictionary when metadata routing is off."""
        return True

    @property
    def _wanted(self) -> list[str]:
        return ["sample_weight", *bridge.cost_names(self.costs)]
