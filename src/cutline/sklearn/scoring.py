"""Scorers that tune a model on the business's own measure."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from cutline.api.measure import OF_PREDICTIONS, Measure, Rows, cost_names
from cutline.core.arguments.argument_types import (
    Label,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.money.costs import Costs
from cutline.rules.rankings import RankBy
from cutline.sklearn import bridge


@suggests_spellings
def scorer(
    measure: str,
    *,
    costs: Costs | None = None,
    floor: float | None = None,
    k: float | None = None,
    positive: Label | None = None,
    prevalence: float | None = None,
    rank_by: RankBy = "score",
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_alerts: float | None = None,
    max_alert_rate: float | None = None,
    max_fpr: float | None = None,
    min_npv: float | None = None,
    min_value_recall: float | None = None,
) -> Scorer:
    """Return a scorer for `scoring=` that tunes a model on the business's own measure.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[9], [7], [6], [3], [1]], [1, 0, 1, 0, 0]
    >>> scorer("min_cost", costs=Costs(fn=100, fp=5))(LogisticRegression().fit(X, y), X, y)
    -5.0

    Any floors and ceilings hold in each fold. A fold that cannot meet them scores worst: 0, or
    for a cost, no better than the dearer of flagging everything and flagging nothing.

    Args:
        measure: "cost", of what the model's `predict` does, or "min_cost", at the cheapest
            threshold on its scores, which both need `costs`; "recall_at_precision" or
            "precision_at_recall", which need `floor`; or a ratio among the k highest scores, such
            as "precision_at_k", which needs `k`.
        costs: What a miss and a false alarm cost. A cost that varies by row is given by name, as in
            `Costs(fn="amount", fp=5)`, and is read from routed metadata or from that column of X.
        floor: The least precision for "recall_at_precision", or the least recall for
            "precision_at_recall".
        k: The number of alerts in each set of rows that is measured.
        positive: The label to catch, or several. It is needed unless the labels are booleans, 0 and
            1, or yes and no.
        prevalence: Restate every figure at this real share of positives.
        rank_by: Order the rows by "score", or by "expected-loss": what checking each row is
            expected to save.
        min_precision: A floor on the share of alerts that are positive, from 0 to 1.
        min_recall: A floor on the share of positives that are flagged, from 0 to 1.
        max_alerts: A ceiling on the number of alerts in each set of rows that is measured.
        max_alert_rate: A ceiling on the share of rows that are flagged.
        max_fpr: A ceiling on the share of negatives that are flagged (the false positive rate).
        min_npv: A floor on the share of passed rows that are negative.
        min_value_recall: A floor on the share of the misses' cost that is caught. It needs `costs`.

    Returns:
        A callable of an estimator, X and y. Greater is better, so a cost is negated.

    Raises:
        InputError: The measure is unknown, lacks an argument, or has no use for one that is given.
    """
    return Scorer(Measure.of(locals(), has_predictions=True), positive)


@dataclass
class Scorer:
    """A callable scorer that asks for `sample_weight` and its row costs as metadata."""

    measure: Measure
    positive: Any
    requests: dict[str, bool | str | None] = field(default_factory=dict)

    def __call__(
        self, estimator: Any, features: Any, y: Any, sample_weight: Any = None, **metadata: Any
    ) -> float:
        classes, costs = bridge.two_classes(estimator), self.measure.costs
        column = bridge.positive_column(y, classes, self.positive)
        bridge.refuse_scaled(costs, features, metadata)
        amounts = bridge.amounts(costs, features, metadata)
        rows = Rows(np.ravel(y) == classes[column], sample_weight, amounts)
        if self.measure.name == OF_PREDICTIONS:
            predicted = np.ravel(bridge.response(estimator, "predict", features, metadata))
            return self.measure.sign * self.measure.of_flags(rows, predicted == classes[column])
        scores = bridge.scores(estimator, features, column, metadata)
        return self.measure.sign * self.measure.of_scores(rows, scores)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Turn a piece of metadata off, or take it under another name, as in scikit-learn."""
        bridge.check_requests(requests, self._wanted)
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

    # `TunedThresholdClassifierCV` takes a scorer apart into these three, to try thresholds itself.
    _sign = 1

    @property
    def _kwargs(self) -> dict[str, Any]:
        if self.measure.k is not None or self.measure.rank_by != "score":
            raise InputError(
                "TunedThresholdClassifierCV tries thresholds on the score, which a scorer with k= "
                'or rank_by= does not use. Give it "cost" or a measure with a floor, or use '
                "DecisionClassifier with max_alerts= or rank_by=."
            )
        return {"pos_label": self.positive} if np.isscalar(self.positive) else {}

    def _score_func(
        self, y: Any, predicted: Any, sample_weight: Any = None, pos_label: Any = None, **costs: Any
    ) -> float:
        if len(classes := np.union1d(y, predicted)) != 2:
            raise InputError("A fold holds one class only. Use a stratified splitter.")
        positive = classes[bridge.positive_column(y, classes, self.positive)]
        amounts = bridge.amounts(self.measure.costs, None, costs)
        rows = Rows(np.ravel(y) == positive, sample_weight, amounts)
        return self.measure.sign * self.measure.of_flags(rows, predicted == positive)

    @property
    def _wanted(self) -> list[str]:
        return ["sample_weight", *cost_names(self.measure.costs)]
