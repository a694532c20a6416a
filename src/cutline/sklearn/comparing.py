"""`compare_models`: estimators compared on their held-out scores."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    process_routing,
)

from cutline.api.compare import compare, model_names
from cutline.api.measure import cost_names
from cutline.api.request import Request
from cutline.assessment.alternatives.by_fold import MOST_FOLDS
from cutline.core.arguments.argument_types import Array, Frame, Label
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.core.money.costs import Costs
from cutline.fitting.goal import LIMITS, Maximize
from cutline.results.comparison import Comparison
from cutline.rules.rankings import RankBy
from cutline.sklearn import bridge, metadata, weights
from cutline.sklearn.folds import HeldOut, Split, held_out_scores, refuse_guarantee
from cutline.sklearn.rows import arguments_for, binary, cures_in
from cutline.sources.actions import by_action
from cutline.sources.columns import check_pairing

_PASSED_ON = (
    *LIMITS,
    *("maximize", "confidence", "top_k", "exact", "rank_by"),
    *("positive", "prevalence", "labels_complete", "currency", "volume", "seed"),
)


@suggests_spellings
def compare_models(
    estimators: Mapping[str, BaseEstimator],
    X: Array | Frame | Iterable[Any],
    y: Array | Iterable[Any],
    *,
    cv: int | BaseCrossValidator | Iterable[Split] | None = 5,
    groups: Array | Iterable[Any] | None = None,
    sample_weight: Array | Iterable[float] | None = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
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
    top_k: float | None = None,
    exact: bool = False,
    rank_by: RankBy = "score",
    positive: Label | None = None,
    prevalence: float | None = None,
    labels_complete: bool = False,
    currency: str | None = None,
    volume: str | None = None,
    seed: int = 0,
) -> Comparison:
    """Cross-validate several classifiers on the same splits, and compare their held-out scores.

    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[9], [7], [6], [3], [1]] * 20, [1, 0, 1, 0, 0] * 20
    >>> models = {"guess": DummyClassifier(), "linear": LogisticRegression()}
    >>> compare_models(models, X, y, costs=Costs(fn=100, fp=5)).leaders[0]
    'linear'

    Args:
        estimators: Each binary classifier or pipeline, by its name. Only clones are fitted.
        X: The features, in any form that the estimators take.
        y: Each row's label, of two classes.
        cv: The number of folds, a splitter, or pairs of training and test rows. The comparison
            rests on the rows that are ever held out, each with its score from the first split that
            does so.
        groups: Each row's card, patient or machine. The splitter gets them, and intervals allow for
            them as clusters. To keep a group's rows together, give a splitter such as `GroupKFold`.
        sample_weight: How many rows each row stands for, in the fits and in the comparison.
        params: Metadata by name, as in `cross_validate`: each row cost that is no column of X, and
            any arguments of the estimators' own `fit`.
        n_jobs: How many folds to fit at once. -1 uses every core.
        costs: What a miss and a false alarm cost. A cost that varies by row is an array, or the
            name of an entry of `params` or of a column of X.
        min_precision: A floor on the share of alerts that are positive, from 0 to 1.
        min_recall: A floor on the share of positives that are flagged, from 0 to 1.
        max_alerts: A ceiling on the number of alerts in all the rows of X.
        max_alert_rate: A ceiling on the share of rows that are flagged.
        max_fpr: A ceiling on the share of negatives that are flagged (the false positive rate).
        min_npv: A floor on the share of passed rows that are negative.
        min_value_recall: A floor on the share of the misses' cost that is caught. It needs `costs`.
        maximize: Make the most of "recall", "precision" or "specificity" within the limits, in
            place of minimising cost.
        confidence: Guarantee the limits on rates on the population with this probability, such as
            0.95. Every estimator must then be a `FrozenEstimator`.
        top_k: The number of alerts among the held-out rows at which to compare recall. By default
            it is the best model's at its own threshold, or without costs the number of positives.
        exact: Take these rows' own optimum in place of the steadier, smoothed one.
        rank_by: Order the rows by "score", or by "expected-loss": what checking each row is
            expected to save.
        positive: The label to catch, or several. It is needed unless the labels are booleans, 0 and
            1, or yes and no.
        prevalence: Restate every figure at this real share of positives.
        labels_complete: Vouch that no label is late or hidden, where the labels look as if some
            were.
        currency: The unit to print with money, such as "$" or "EUR". Nothing is converted.
        volume: The real traffic, such as "200000/month" or "5k a day", at which to state money and
            alerts. It needs a goal.
        seed: The seed of the comparison's resampling. It does not shuffle the folds.

    Returns:
        A `Comparison`, as `cutline.compare` gives for the held-out scores and their folds.

    Raises:
        InputError: An argument is wrong, or the rows fail one of cutline's checks.
        InfeasibleError: A model cannot meet the limits.
    """
    arguments = dict(locals())
    settings = {name: arguments[name] for name in _PASSED_ON}
    models = _named(estimators, confidence)
    _check_goal(arguments)
    given = _merged(params or {}, groups=groups, sample_weight=sample_weight)
    check_pairing({"X": X, "y": y, **given})
    features, labels, clusters = indexable(X, binary(y, "compare_models"), given.get("groups"))
    column = bridge.positive_column(labels, np.unique(labels), positive)
    bridge.refuse_scaled(costs, features, given)
    amounts, row_weights = bridge.amounts(costs, features, given), weights.among(given)
    splitter = check_cv(cv, labels, classifier=True)
    for_split = _for_split(models, splitter, costs, given)
    held_out = HeldOut.of(splitter, features, labels, for_split)
    rows = held_out.rows
    settings |= arguments_for(rows, len(labels), costs, amounts, row_weights, max_alerts)
    scores = {}
    for name, model in models.items():
        if row_weights is not None:
            weights.warn_if_unused(model)
        own = metadata.for_folds(model, costs, given)
        scores[name] = held_out_scores(model, features, labels, held_out, column, own, n_jobs)
    with cures_in("compare", "compare_models"):
        return compare(
            labels[rows],
            scores,
            folds=held_out.folds if 2 <= len(held_out.splits) <= MOST_FOLDS else None,
            cluster=None if clusters is None else _safe_indexing(clusters, rows),
            **settings,
        )


def _named(estimators: Any, confidence: float | None) -> dict[str, Any]:
    if not isinstance(estimators, Mapping):
        raise InputError('Give the estimators by name, such as {"linear": linear, "trees": trees}.')
    names = model_names(estimators, "Give one estimator for each.")
    models = dict(zip(names, estimators.values(), strict=True))
    for name, model in models.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise InputError(
                f"Model {quote(name)} is no estimator. Give one such as LogisticRegression(), or "
                "give scores to cutline.compare."
            )
        refuse_guarantee(confidence, model)
    return models


def _check_goal(arguments: Mapping[str, Any]) -> None:
    """Refuse a wrong goal before the time is spent on fitting."""
    by_action(arguments["costs"])
    request = Request.of(arguments, labels=None, scores=None)
    if request.sets_a_goal:
        _ = request.goal


def _merged(params: Mapping[str, Any], **named: Any) -> dict[str, Any]:
    given = {name: value for name, value in named.items() if value is not None}
    for name, value in given.items():
        if isinstance(value, str):
            raise InputError(f"{name} takes one value a row, such as {name}=X[{quote(value)}].")
    for name in given.keys() & params.keys():
        raise InputError(f"{name} is given twice. Leave it out of params.")
    return {**params, **given}


def _for_split(
    models: Mapping[str, Any], splitter: Any, costs: Costs | None, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the arguments of `split`. With routing on, refuse metadata that nothing requests."""
    groups = {"groups": given.get("groups")}
    if not (metadata.is_routed() and given):
        return groups
    own = MetadataRequest(owner="compare_models")
    for name in ("groups", weights.NAME, *cost_names(costs, given)):
        own.fit.add_request(param=name, alias=True)
    router = MetadataRouter(owner="compare_models").add_self_request(own)
    router.add(splitter=splitter, method_mapping=MethodMapping().add(caller="fit", callee="split"))
    for name, model in models.items():
        if not isinstance(model, FrozenEstimator):
            fits = MethodMapping().add(caller="fit", callee="fit")
            router.add(**{f"model {name}": model}, method_mapping=fits)
    return groups | dict(process_routing(router, "fit", **given)["splitter"]["split"])
