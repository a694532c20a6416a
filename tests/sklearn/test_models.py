"""Comparing estimators, pricing what they predict, and the classifier's threshold."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    cross_val_score,
)
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import cutline
from cutline import Costs, InputError, boosting
from cutline.sklearn import DecisionClassifier, compare_models, scorer

X, Y = make_classification(600, n_features=6, weights=[0.85], class_sep=0.7, random_state=0)
TEXT = np.where(Y, "fraud", "ok")
AMOUNT, WEIGHT = np.random.default_rng(0).gamma(2, [[50], [1]], (2, 600))
GROUPS = np.arange(600) % 60
COSTS, BY_ROW = Costs(100, 5), Costs("amount", 5)
FRAME = pd.DataFrame(X).add_prefix("x").assign(amount=AMOUNT)
MODELS = {"linear": make_pipeline(StandardScaler(), LogisticRegression()), "bayes": GaussianNB()}


def routing(on=True):
    return sklearn.config_context(enable_metadata_routing=on)


def held_out(splits, features=X, weights=None):
    """Return the rows that are held out, their first folds, and each model's scores there."""
    folds, scores = np.full(600, -1), {name: np.zeros(600) for name in MODELS}
    for fold, (train, test) in enumerate(splits):
        if not (new := [row for row in test if folds[row] < 0]):
            continue
        folds[new] = fold
        for name, model in MODELS.items():
            key = "logisticregression__sample_weight" if name == "linear" else "sample_weight"
            given = {} if weights is None else {key: weights[train]}
            fitted = clone(model).fit(features[train], Y[train], **given)
            scores[name][sorted(new)] = fitted.predict_proba(features[sorted(new)])[:, 1]
    rows = np.flatnonzero(folds >= 0)
    return rows, folds[rows], {name: own[rows] for name, own in scores.items()}


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch]
)
def test_a_frame_of_scores_is_compared_as_its_columns_are(frame):
    scores = {"a": X[:, 0] + Y, "b": X[:, 1] + 2 * Y}
    expected = cutline.compare(Y, scores, costs=COSTS).to_dict()
    assert cutline.compare(Y, frame(scores), costs=COSTS).to_dict() == expected


def test_a_frame_of_scores_needs_its_labels_order_and_distinct_names():
    frame = pd.DataFrame(np.column_stack([X[:, 0] + Y, X[:, 1] + Y]))
    assert list(cutline.compare(pd.Series(Y), frame).models) == ["0", "1"]
    with pytest.raises(InputError, match="same index labels in different orders"):
        cutline.compare(pd.Series(Y), frame[::-1])
    with pytest.raises(InputError, match="different names"):
        cutline.compare(Y, frame[[0, 1, 1]])
    with pytest.raises(InputError, match="a frame with a column for each"):
        cutline.compare(Y, frame.to_numpy())


@pytest.mark.parametrize(
    "cv",
    [
        StratifiedKFold(5),
        TimeSeriesSplit(3),
        ShuffleSplit(12, test_size=0.4, random_state=0),
        RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0),
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_models_are_compared_on_each_held_out_row_once(cv):
    rows, folds, scores = held_out(cv.split(X, Y))
    costs = Costs(AMOUNT[rows], 5)
    expected = cutline.compare(
        Y[rows], scores, folds=folds, costs=costs, max_alerts=120 * len(rows) / 600
    )
    found = compare_models(MODELS, X, Y, cv=cv, costs=Costs(AMOUNT, 5), max_alerts=120)
    assert found.to_dict() == expected.to_dict()
    assert str(found) == str(expected)
    assert not any(hasattr(model, "classes_") for model in MODELS.values())


@pytest.mark.parametrize("cv", [lambda: KFold(4, shuffle=True), lambda: KFold(4).split(X)])
def test_every_model_gets_the_same_splits(cv):
    found = compare_models({"a": GaussianNB(), "b": GaussianNB()}, X, Y, cv=cv(), n_jobs=2)
    assert len(found.models["a"].folds) == 4
    assert found.models["a"].folds == found.models["b"].folds


@pytest.mark.parametrize("cv", [ShuffleSplit(1, test_size=0.5, random_state=0), KFold(101)])
def test_too_few_or_too_many_splits_give_no_figures_by_fold(cv):
    rows, _, scores = held_out(cv.split(X))
    expected = cutline.compare(Y[rows], scores)
    assert compare_models(MODELS, X, Y, cv=cv).to_dict() == expected.to_dict()


@pytest.mark.parametrize("routed", [False, True])
def test_groups_become_clusters_and_weights_reach_the_models_and_the_comparison(routed):
    _, folds, scores = held_out(GroupKFold(3).split(X, Y, GROUPS), weights=WEIGHT)
    rows = {"data": {"amount": AMOUNT}, "weights": WEIGHT, "cluster": GROUPS, "folds": folds}
    expected = cutline.compare(TEXT, scores, costs=BY_ROW, positive="fraud", **rows)
    given = {"groups": GROUPS, "sample_weight": WEIGHT, "params": {"amount": AMOUNT}}
    models = {name: clone(model) for name, model in MODELS.items()}
    with routing(routed):
        if routed:
            models["bayes"].set_fit_request(sample_weight=None)  # Newer releases ask by default.
            with pytest.raises(UnsetMetadataPassedError):
                compare_models(models, X, Y, cv=GroupKFold(3), costs=BY_ROW, **given)
            models["linear"][0].set_fit_request(sample_weight=False)
            models["linear"][1].set_fit_request(sample_weight=True)
            models["bayes"].set_fit_request(sample_weight=True)
        found = compare_models(
            models, X, TEXT, cv=GroupKFold(3), costs=BY_ROW, positive="fraud", **given
        )
    assert found.metrics() == pytest.approx(expected.metrics(), rel=1e-6)


def test_a_comparison_of_models_takes_a_volume():
    model = compare_models(MODELS, X, Y, costs=COSTS, volume="6k/day").models["bayes"]
    assert model.volume.day.cost.value == pytest.approx(10 * model.expected_cost.value)


def test_a_row_cost_of_a_comparison_may_be_a_column_of_x():
    _, folds, scores = held_out(StratifiedKFold(5).split(X, Y), FRAME.to_numpy())
    expected = cutline.compare(Y, scores, data=FRAME, folds=folds, costs=BY_ROW)
    found = compare_models(MODELS, FRAME, Y, costs=BY_ROW)
    assert found.metrics() == pytest.approx(expected.metrics(), rel=1e-6)


def test_frozen_models_are_compared_as_they_are_and_may_have_a_guarantee():
    fitted = {name: clone(model).fit(X[:300], Y[:300]) for name, model in MODELS.items()}
    frozen = {name: FrozenEstimator(model) for name, model in fitted.items()}
    goal = {"costs": COSTS, "min_recall": 0.5, "confidence": 0.9}
    scores = {name: model.predict_proba(X[300:])[:, 1] for name, model in fitted.items()}
    expected = cutline.compare(Y[300:], scores, **goal)
    found = compare_models(frozen, X[300:], Y[300:], **goal)
    assert found.models["bayes"].point.cost == expected.models["bayes"].point.cost


class Unfittable(GaussianNB):
    def fit(self, X, y):
        raise AssertionError("A wrong argument is refused before any model is fitted.")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"estimators": [GaussianNB(), GaussianNB()]}, "estimators by name"),
        ({"estimators": {"a": Unfittable()}}, "from 2 to 20"),
        ({"estimators": {"a": Unfittable(), "b": X[:, 0]}}, "cutline.compare"),
        ({"y": TEXT}, "positive="),
        ({"costs": BY_ROW}, r'params=\{"amount"'),
        ({"costs": Costs(AMOUNT[1:], 5)}, "one value a row"),
        ({"min_recall": 80}, "min_recall"),
        ({"costs": COSTS, "min_recall": 0.5, "confidence": 0.9}, "FrozenEstimator"),
        ({"groups": GROUPS, "params": {"groups": GROUPS}}, "twice"),
        ({"X": FRAME, "y": pd.Series(Y)[::-1]}, "different orders"),
    ],
)
def test_a_wrong_comparison_is_refused_before_any_fit(given, message):
    usual = {"estimators": {"a": Unfittable(), "b": Unfittable()}, "X": X, "y": Y}
    with pytest.raises(InputError, match=message):
        compare_models(**usual | given)


def cost_by_hand(y, predicted, sample_weight=1, amount=100):
    missed, false_alarm = (y == "fraud") & (predicted == "ok"), (y == "ok") & (predicted == "fraud")
    return np.sum(sample_weight * (missed * amount + false_alarm * 5))


@pytest.mark.parametrize(
    "model",
    [
        LinearSVC(),
        OutputCodeClassifier(GaussianNB(), code_size=4, random_state=0),  # It only predicts.
        DecisionClassifier(GaussianNB(), costs=COSTS, positive="fraud"),
        TunedThresholdClassifierCV(GaussianNB()),
        FixedThresholdClassifier(GaussianNB(), threshold=0.1, pos_label="fraud"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_cost_scorer_prices_what_predict_does(model):
    ours = scorer("cost", costs=COSTS, positive="fraud")
    theirs = make_scorer(cost_by_hand, greater_is_better=False)
    found, expected = (cross_val_score(model, X, TEXT, scoring=s, cv=2) for s in (ours, theirs))
    assert found.tolist() == expected.tolist()
    fitted, by_row = clone(model).fit(X, TEXT), scorer("cost", costs=BY_ROW, positive="fraud")
    assert by_row(fitted, X, TEXT, sample_weight=WEIGHT, amount=AMOUNT) == pytest.approx(
        -cost_by_hand(TEXT, fitted.predict(X), WEIGHT, AMOUNT)
    )
    for rows in (Y == 0, Y == 1):
        assert ours(fitted, X[rows], TEXT[rows]) == -cost_by_hand(
            TEXT[rows], fitted.predict(X[rows])
        )


def test_the_cost_scorer_hands_row_costs_to_a_rule_that_needs_them():
    model = DecisionClassifier(
        GaussianNB(), costs=BY_ROW, rank_by="expected-loss", positive="fraud"
    )
    predicted = model.fit(X, TEXT, amount=AMOUNT).predict(X, amount=AMOUNT)
    found = scorer("cost", costs=BY_ROW, positive="fraud")(model, X, TEXT, amount=AMOUNT)
    assert found == pytest.approx(-cost_by_hand(TEXT, predicted, amount=AMOUNT))
    with pytest.raises(AttributeError, match="expected saving"):
        _ = model.best_threshold_


def test_the_cost_scorer_tunes_a_threshold_as_make_scorer_does():
    def priced(y, predicted, amount, pos_label):
        return cost_by_hand(y, predicted, amount=amount)

    with routing():
        theirs = make_scorer(priced, greater_is_better=False, pos_label="fraud")
        found, expected = (
            TunedThresholdClassifierCV(GaussianNB(), scoring=scoring, thresholds=20, cv=2).fit(
                X, TEXT, amount=AMOUNT
            )
            for scoring in (
                scorer("cost", costs=BY_ROW, positive="fraud"),
                theirs.set_score_request(amount=True),
            )
        )
    assert found.best_threshold_ == expected.best_threshold_
    assert found.best_score_ == pytest.approx(expected.best_score_)


def test_the_cost_of_predictions_takes_no_ranking_and_is_no_boosting_metric():
    with pytest.raises(InputError, match="rank_by"):
        scorer("cost", costs=COSTS, rank_by="expected-loss")
    with pytest.raises(InputError, match="min_cost"):
        boosting.lightgbm_metric("cost", costs=COSTS)


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize(("labels", "positive"), [(Y, 1), (TEXT, "fraud")])
def test_the_best_threshold_means_what_it_does_in_scikit_learn(estimator, labels, positive):
    model = DecisionClassifier(estimator, costs=COSTS, positive=positive)
    with pytest.raises(NotFittedError):
        _ = model.best_threshold_
    model.fit(X, labels)
    fixed = FixedThresholdClassifier(
        FrozenEstimator(model.estimator_), threshold=model.best_threshold_, pos_label=positive
    )
    assert fixed.fit(X, labels).predict(X).tolist() == model.predict(X).tolist()


def test_the_classifier_refuses_amounts_in_another_order():
    shuffled = FRAME["amount"].sample(frac=1, random_state=0)
    with pytest.raises(InputError, match=r"X and amount .* different orders"):
        DecisionClassifier(GaussianNB(), costs=BY_ROW).fit(
            FRAME.drop(columns="amount"), Y, amount=shuffled
        )


def test_groups_that_are_a_name_are_refused_with_the_cure():
    with pytest.raises(InputError, match=r'groups=X\["x0"\]'):
        compare_models(MODELS, FRAME, Y, groups="x0", costs=COSTS)


@pytest.mark.parametrize("is_routed", [False, True])
def test_a_group_splitter_with_no_groups_asks_for_them(is_routed):
    model, terms = LogisticRegression(), {"cv": GroupKFold(3), "costs": Costs(100, 5)}
    with sklearn.config_context(enable_metadata_routing=is_routed):
        with pytest.raises(InputError, match=r"GroupKFold keeps .* groups="):
            compare_models({"a": model, "b": DummyClassifier()}, X, Y, **terms)
        with pytest.raises(InputError, match=r"GroupKFold keeps .* groups="):
            DecisionClassifier(model, **terms).fit(X, Y)
