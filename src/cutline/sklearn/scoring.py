"""Scorers that tune a model on the business's own measure."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from cutline.api.measure import Measure, Rows, cost_names
from cutline.core.costs import Costs
from cutline.core.errors import InputError
from cutline.rules.rankings import RankBy
from cutline.sklearn import bridge


def scorer(
    measure: str,
    *,
    costs: Costs | None = None,
    floor: float | None = None,
    k: float | None = None,
    positive: Any = None,
    prevalence: float | None = None,
    rank_by: RankBy = "score",
    **limits: float | None,
) -> "Scorer":
    """Return a scorer for `scoring=`. Greater is better, so "min_cost" is the cost negated.

    Args:
        measure: "min_cost", with `costs`; "recall_at_precision" or "precision_at_recall", with
            `floor`; or a ratio in the top k, such as "precision_at_k", with `k` for each fold.
        costs: A row cost is given by name, and read from routed metadata or from that column of X.
        positive, prevalence, rank_by: As for `cutline.decide`.
        **limits: Any of its limits, such as `min_recall`, which then hold in each fold.

    A fold that cannot meet the limits scores worst: 0, or for a cost, no better than the dearer of
    flagging everything and flagging nothing.
    """
    settings: dict[str, Any] = {"rank_by": rank_by, "prevalence": prevalence, **limits}
    return Scorer(Measure.named(measure, costs=costs, floor=floor, k=k, **settings), positive)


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
        scores = bridge.scores(estimator, features, column, metadata)
        bridge.refuse_scaled(costs, features, metadata)
        amounts = bridge.amounts(costs, features, metadata)
        rows = Rows(np.ravel(y) == classes[column], sample_weight, amounts)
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

    def _get_metadata_request(self) -> MetadataRequest:
        """scikit-learn 1.8 asks for the routing by this name when it takes a scorer apart."""
        return self.get_metadata_routing()

    @property
    def _kwargs(self) -> dict[str, Any]:
        if self.measure.k is not None or self.measure.rank_by != "score":
            raise InputError(
                "TunedThresholdClassifierCV tries thresholds on the score, which a scorer with k= "
                'or rank_by= does not use. Give it "min_cost" or a measure with a floor, or use '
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
