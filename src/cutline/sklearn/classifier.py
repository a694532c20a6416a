"""A classifier that predicts by a cutline decision."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_predict
from sklearn.utils import assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted

from cutline.api.decide import decide
from cutline.core.arrays import Floats
from cutline.core.costs import Costs
from cutline.core.errors import InputError, option
from cutline.fitting.goal import Maximize
from cutline.fitting.limits import LIMITS
from cutline.sklearn import bridge

_PASSED_ON = (*LIMITS, "maximize", "confidence", "exact", "prevalence", "seed")


class DecisionClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fit a classifier, decide on its out-of-fold scores, and predict by that threshold.

    Args:
        estimator: Any binary classifier or pipeline. A `FrozenEstimator` is not fitted again, and
            the decision is made on its scores for the rows given, which it must not have seen.
        costs: A row cost is an array for the rows given to `fit`, or the name of an argument of
            `fit` or of a column of X.
        cv, n_jobs: As for `cross_val_predict`.
        The others: As for `cutline.decide`.

    Attributes:
        decision_: The `cutline.Decision`, with its expectations, report and policy.
        estimator_: The fitted classifier, which has the scores and probabilities.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        costs: Costs | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        max_alerts: float | None = None,
        min_npv: float | None = None,
        max_alert_rate: float | None = None,
        min_value_recall: float | None = None,
        maximize: Maximize | None = None,
        confidence: float | None = None,
        exact: bool = False,
        positive: Any = None,
        prevalence: float | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        seed: int = 0,
    ) -> None:
        self.estimator, self.costs, self.maximize = estimator, costs, maximize
        self.min_precision, self.min_recall = min_precision, min_recall
        self.max_fpr, self.max_alerts = max_fpr, max_alerts
        self.min_npv, self.max_alert_rate = min_npv, max_alert_rate
        self.min_value_recall = min_value_recall
        self.confidence, self.exact = confidence, exact
        self.positive, self.prevalence = positive, prevalence
        self.cv, self.n_jobs, self.seed = cv, n_jobs, seed

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit and decide. `params` may hold `sample_weight`, `groups` and named row costs."""
        y = _binary(y)
        X, y = indexable(X, y)
        frozen = isinstance(self.estimator, FrozenEstimator)
        if self.confidence is not None and not frozen:
            raise InputError(
                "A guarantee holds for one model on rows that it has not seen, and out-of-fold "
                "scores come from several. Fit the model on other rows, wrap it in "
                "FrozenEstimator, and fit this on held-out rows."
            )
        costs, weights = bridge.resolved(self.costs, X, params), params.get("sample_weight")
        if weights is not None and len(set(y[np.asarray(weights) > 0])) < len(set(y)):
            raise InputError("sample_weight is 0 for a whole class. A decision needs both classes.")
        for_fit, for_folds = self._routed(params)
        self.estimator_ = self.estimator if frozen else clone(self.estimator).fit(X, y, **for_fit)
        self.classes_ = self.estimator_.classes_
        self._column = self._positive_column(y)
        method = bridge.score_method(self.estimator_)
        if frozen:
            output = getattr(self.estimator_, method)(X)
        else:
            folds = {"cv": self.cv, "n_jobs": self.n_jobs, "method": method, **for_folds}
            output = cross_val_predict(self.estimator, X, y, **folds)
        self.decision_ = decide(
            y == self.classes_[self._column],
            bridge.oriented(output, self._column),
            costs=costs,
            weights=weights,
            **{name: getattr(self, name) for name in _PASSED_ON},
        )
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return each row's distance from the threshold, above zero where it gets `classes_[1]`."""
        check_is_fitted(self, "decision_")
        output = getattr(self.estimator_, bridge.score_method(self.estimator_))(X)
        scores = bridge.oriented(output, self._column)
        # A score at the threshold is flagged. To flag nothing, any high finite threshold will do.
        threshold = min(self.decision_.threshold, np.finfo(np.float32).max.item())
        return scores - np.nextafter(threshold, -np.inf) if self._column else threshold - scores

    def predict(self, X: Any) -> Any:
        """Return the positive class for the rows that the decision flags, and else the other."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def get_metadata_routing(self) -> MetadataRouter:
        """Tell scikit-learn which metadata to pass."""
        own = MetadataRequest(owner=type(self).__name__)
        for name in ("sample_weight", *bridge.cost_names(self.costs)):
            own.fit.add_request(param=name, alias=True)
        own.score.add_request(param="sample_weight", alias=True)
        router = MetadataRouter(owner=type(self).__name__).add_self_request(own)
        if not isinstance(self.estimator, FrozenEstimator):
            router.add(
                estimator=self.estimator,
                method_mapping=MethodMapping().add(caller="fit", callee="fit"),
            )
        return router.add(
            splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split")
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _routed(self, params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the arguments for the estimator's `fit`, and those for `cross_val_predict`."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            for_fit = dict(routed["estimator"]["fit"]) if "estimator" in routed else {}
            # `cross_val_predict` routes for itself, so it gets these under the caller's names.
            taken = get_routing_for_object(self.cv).consumes("split", params)
            taken |= get_routing_for_object(self.estimator).consumes("fit", params)
            return for_fit, {"params": {name: params[name] for name in taken}}
        own = ("groups", *bridge.cost_names(self.costs))
        for_fit = {name: value for name, value in params.items() if name not in own}
        return for_fit, {"params": for_fit, "groups": params.get("groups")}

    def _positive_column(self, y: Any) -> int:
        try:
            return bridge.positive_column(y, self.classes_, self.positive)
        except InputError:
            if self.positive is not None:
                raise
        # scikit-learn's contract is that a classifier takes any two labels.
        column = int(np.mean(y == self.classes_[1]) <= 0.5)
        named = option("positive", self.classes_.tolist()[column])
        warnings.warn(
            f"Taking the rarer class as the one to catch. Say {named} to confirm.", stacklevel=3
        )
        return column


def _binary(y: Any) -> Any:
    if y is None:
        raise InputError("DecisionClassifier requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    if (kind := type_of_target(y, input_name="y")) != "binary":
        raise InputError(f"Only binary classification is supported. The target is {kind}.")
    return y
