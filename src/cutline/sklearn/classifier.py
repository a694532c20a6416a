"""A classifier that predicts by a cutline decision."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import accuracy_score
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import check_is_fitted

from cutline.api.decide import decide
from cutline.api.measure import cost_names
from cutline.core.arguments.argument_types import (
    Label,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat, warn_of
from cutline.core.messages.names import unused
from cutline.core.messages.wording import option
from cutline.core.money.costs import Costs, with_range_hints
from cutline.core.numeric.arrays import Floats, Integers
from cutline.fitting.goal import LIMITS, Maximize
from cutline.policy.reading import unlabelled
from cutline.results.policy import record_of
from cutline.rules.rankings import RankBy
from cutline.sklearn import bridge, metadata, weights
from cutline.sklearn.folds import HeldOut, Split, held_out_scores, refuse_guarantee
from cutline.sklearn.rows import arguments_for, array_costs, binary, cures_in
from cutline.sources.actions import by_action
from cutline.sources.columns import check_pairing

_PASSED_ON = (
    *LIMITS,
    "maximize",
    "confidence",
    "exact",
    "rank_by",
    "prevalence",
    "labels_complete",
    "seed",
)


class DecisionClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fit a classifier, decide on its out-of-fold scores, and predict by that threshold.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[9], [7], [6], [3], [1]] * 20, [1, 0, 1, 0, 0] * 20
    >>> model = DecisionClassifier(LogisticRegression(), costs=Costs(fn=100, fp=5)).fit(X, y)
    >>> model.predict([[8], [2]]).tolist()
    [1, 0]

    Args:
        estimator: Any binary classifier or pipeline. A `FrozenEstimator` is not fitted again, and
            the decision is made on its scores for the rows given, which it must not have seen.
        costs: What a miss and a false alarm cost. A cost that varies by row is an array for the
            rows given to `fit`, or the name of an argument of `fit` or of a column of X.
        min_precision: A floor on the share of alerts that are positive, from 0 to 1.
        min_recall: A floor on the share of positives that are flagged, from 0 to 1.
        max_alerts: A ceiling on the number of alerts in the rows given to `fit`.
        max_alert_rate: A ceiling on the share of rows that are flagged.
        max_fpr: A ceiling on the share of negatives that are flagged (the false positive rate).
        min_npv: A floor on the share of passed rows that are negative.
        min_value_recall: A floor on the share of the misses' cost that is caught. It needs `costs`.
        maximize: Make the most of "recall", "precision" or "specificity" within the limits, in
            place of minimising cost.
        confidence: Guarantee the limits on rates on the population with this probability, such as
            0.95. It needs a `FrozenEstimator`.
        exact: Take these rows' own optimum in place of the steadier, smoothed one.
        rank_by: Order the rows by "score", or by "expected-loss": what checking each row is
            expected to save.
        positive: The label to catch. Without it, text labels take the rarer class, with a warning.
        prevalence: Restate every figure at this real share of positives.
        labels_complete: Vouch that no label is late or hidden, where the labels look as if some
            were.
        cv: The number of folds, a splitter, or pairs of training and test rows. The decision rests
            on the rows that are ever held out, each with its score from the first split that does
            so.
        n_jobs: How many folds to fit at once. -1 uses every core.
        seed: The seed of the decision's resampling. It does not shuffle the folds.

    Attributes:
        decision_: The `cutline.Decision`, with its expectations, report and policy.
        best_threshold_: The least score of `estimator_` that is flagged. A ranking by expected loss
            has none.
        estimator_: The fitted classifier, which has the scores and probabilities.
        classes_: The two labels, in sorted order.
    """

    @suggests_spellings
    def __init__(
        self,
        estimator: BaseEstimator,
        *,
        costs: Costs | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_alerts: float | None = None,
        max_alert_rate: float | None = None,
        max_fpr: float | None = None,
        min_npv: float | None = None,
        min_value_recall: float | None = None,
        maximize: Maximize | None = None,
        confidence: float | None = None,
        exact: bool = False,
        rank_by: RankBy = "score",
        positive: Label | None = None,
        prevalence: float | None = None,
        labels_complete: bool = False,
        cv: int | BaseCrossValidator | Iterable[Split] | None = 5,
        n_jobs: int | None = None,
        seed: int = 0,
    ) -> None:
        self.estimator, self.costs, self.maximize = estimator, costs, maximize
        self.min_precision, self.min_recall = min_precision, min_recall
        self.max_fpr, self.max_alerts = max_fpr, max_alerts
        self.min_npv, self.max_alert_rate = min_npv, max_alert_rate
        self.min_value_recall = min_value_recall
        self.confidence, self.exact, self.rank_by = confidence, exact, rank_by
        self.positive, self.prevalence = positive, prevalence
        self.labels_complete = labels_complete
        self.cv, self.n_jobs, self.seed = cv, n_jobs, seed

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit the estimator, and choose its threshold.

        Args:
            X: The features, in any form that the estimator takes.
            y: Each row's label, of two classes.
            **params: `sample_weight`, `groups` for the splitter, each row cost by its name, and
                any arguments of the estimator's own `fit`.

        Returns:
            This classifier, fitted.

        Raises:
            InputError: An argument is wrong, or the rows fail one of cutline's checks.
            InfeasibleError: The limits conflict, or there are too few rows to guarantee them.
        """
        label = getattr(y, "name", None)
        check_pairing({"X": X, "y": y, **params})
        X, y = indexable(X, binary(y, "DecisionClassifier"))
        self._check_settings()
        bridge.refuse_scaled(self.costs, X, params)
        amounts, row_weights = bridge.amounts(self.costs, X, params), self._weights(params)
        if row_weights is not None and len(set(y[np.asarray(row_weights) > 0])) < len(set(y)):
            raise InputError("sample_weight is 0 for a whole class. A decision needs both classes.")
        for_fit, for_folds, for_split = self._routed(params)
        if row_weights is not None:
            weights.warn_if_unused(self.estimator)
        model = self.estimator if self._is_frozen else clone(self.estimator).fit(X, y, **for_fit)
        self.estimator_, self.classes_ = model, bridge.two_classes(model)
        self._column, positive = self._positive(y)
        rows: Integers = np.arange(len(y))
        if self._is_frozen:
            scores = bridge.scores(model, X, self._column)
        else:
            held_out = HeldOut.of(check_cv(self.cv, y, classifier=True), X, y, for_split)
            rows = held_out.rows
            scores = held_out_scores(
                self.estimator, X, y, held_out, self._column, for_folds, self.n_jobs
            )
        settings = {name: getattr(self, name) for name in _PASSED_ON}
        settings |= arguments_for(rows, len(y), self.costs, amounts, row_weights, self.max_alerts)
        # As named columns, the rows give a policy that can be exported and run on a table.
        score = unused("score", amounts)
        label = unused(label if isinstance(label, str) and label else "label", [*amounts, score])
        settings["data"] |= {label: y[rows], score: scores}
        with cures_in("decide", "DecisionClassifier"):
            self.decision_ = decide(label, score, positive=positive, **settings)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    @property
    def best_threshold_(self) -> float:
        """The least score that is flagged, as in `TunedThresholdClassifierCV`.

        The score is the positive class's probability from `estimator_`, or else its
        `decision_function` towards that class. The threshold is infinite if nothing is flagged.

        Raises:
            AttributeError: The rows are ranked by expected loss, so no one score divides them.
        """
        check_is_fitted(self, "decision_")
        if self.decision_.rank_by != "score":
            raise AttributeError(
                "A ranking by expected loss has no best_threshold_, since the score at which a row "
                "is flagged depends on its costs. decision_.threshold is the least expected saving "
                "that is flagged."
            )
        return self.decision_.threshold

    def decision_function(self, X: Any, **row_costs: Any) -> Floats:
        """Return each row's distance from the threshold, above zero where it gets `classes_[1]`.

        Args:
            X: The features, in any form that the estimator takes.
            **row_costs: For a ranking by expected loss, each row cost that is no column of X.
        """
        check_is_fitted(self, "decision_")
        values = bridge.scores(self.estimator_, X, self._column)
        if self.decision_.rank_by != "score":
            amounts = bridge.amounts(self.costs, X, row_costs)
            rule, loaded = unlabelled(
                record_of(self.decision_.policy), {"score": values}, None, amounts, {}
            )
            values = rule.assign(loaded.source.collect("predict")).values
        threshold = self.decision_.threshold
        if threshold == np.inf:  # Nothing is flagged, so map the values below 0, in their order.
            values, threshold = -np.exp(-np.arcsinh(values)), 0.0
        # A value at the threshold is flagged.
        return values - np.nextafter(threshold, -np.inf) if self._column else threshold - values

    def predict(self, X: Any, **row_costs: Any) -> Any:
        """Return the positive class for the rows that the decision flags, and else the other.

        Args:
            X: The features, in any form that the estimator takes.
            **row_costs: For a ranking by expected loss, each row cost that is no column of X.
        """
        second = self.decision_function(X, **row_costs) > 0
        return self.classes_[second.astype(int)]

    def score(self, X: Any, y: Any, sample_weight: Any = None, **row_costs: Any) -> float:
        """Return the accuracy of `predict`, as any classifier does.

        Args:
            X: The features, in any form that the estimator takes.
            y: Each row's true label.
            sample_weight: Each row's weight.
            **row_costs: For a ranking by expected loss, each row cost that is no column of X.
        """
        return float(accuracy_score(y, self.predict(X, **row_costs), sample_weight=sample_weight))

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Turn `sample_weight` or a row cost off, or take it under another name."""
        bridge.check_requests(requests, self._metadata["fit"])
        self._metadata_request = self._get_metadata_request()  # This is what `clone` keeps.
        for name, alias in requests.items():
            self._metadata_request.fit.add_request(param=name, alias=alias)
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """Ask scikit-learn for all the metadata that each method takes, unless it was declined."""
        own = MetadataRequest(owner=type(self).__name__)
        for method, names in self._metadata.items():
            for name in names:
                # A row cost keeps the name that `fit` has for it.
                alias = self._request(method if name == weights.NAME else "fit", name)
                getattr(own, method).add_request(param=name, alias=alias)
        router = MetadataRouter(owner=type(self).__name__).add_self_request(own)
        if not self._is_frozen:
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

    @property
    def _is_frozen(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator)

    @property
    def _metadata(self) -> dict[str, list[str]]:
        """The names of the metadata that each method takes."""
        costs = cost_names(self.costs)
        ranked = [] if self.rank_by == "score" else costs
        weighted = {"fit": [weights.NAME, *costs], "score": [weights.NAME, *ranked]}
        return {**weighted, "predict": ranked, "decision_function": ranked}

    def _request(self, method: str, name: str) -> bool | str:
        alias = getattr(self._get_metadata_request(), method).requests.get(name)
        return True if alias is None else alias

    def _check_settings(self) -> None:
        refuse_guarantee(self.confidence, self.estimator)
        by_action(self.costs)
        if self.rank_by != "score" and self.costs and array_costs(self.costs):
            message = (
                "A ranking by expected loss needs the costs of new rows too. Name the cost, as in "
                'Costs(fn="amount", fp=5), and pass amount as metadata or as a column of X.'
            )
            raise InputError(with_range_hints(message, array_costs(self.costs).values()))

    def _weights(self, params: dict[str, Any]) -> Any:
        """Return the weights of the decision."""
        if metadata.is_routed():
            return params.get(weights.NAME) if self._request("fit", weights.NAME) else None
        return weights.among(params)

    def _routed(self, params: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        """Return the arguments for the estimator's `fit`, for `cross_validate` and for `split`."""
        for_folds = metadata.for_folds(self.estimator, self.costs, params)
        if not metadata.is_routed():
            return for_folds, for_folds, {"groups": params.get("groups")}
        routed = process_routing(self, "fit", **params)
        if self._is_frozen:
            return {}, {}, {}
        return dict(routed["estimator"]["fit"]), for_folds, dict(routed["splitter"]["split"])

    def _positive(self, y: Any) -> tuple[int, Any]:
        """Return the position of the class to catch, and the `positive` to give `decide`."""
        try:
            return bridge.positive_column(y, self.classes_, self.positive), self.positive
        except InputError:
            if self.positive is not None:
                raise
        # scikit-learn's contract is that a classifier takes any two labels.
        column = int(np.mean(y == self.classes_[1]) <= 0.5)
        rarer = self.classes_.tolist()[column]
        confirm = option("positive", rarer)
        warn_of([Caveat(f"Taking the rarer class as the one to catch. Say {confirm} to confirm.")])
        return column, rarer
