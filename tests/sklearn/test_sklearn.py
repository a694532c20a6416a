import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import cutline
from cutline import Costs, InputError
from cutline.sklearn import DecisionClassifier, scorer

X, Y = make_classification(1200, weights=[0.9], class_sep=0.7, random_state=0)
TEXT = np.where(Y, "fraud", "ok")
AMOUNT, WEIGHT = np.random.default_rng(0).gamma(2, [[50], [1]], (2, 1200))
COSTS = Costs(100, 5)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize(
    ("labels", "positive"), [(Y, None), (TEXT, "fraud"), (np.where(Y, "Yes", "no"), None)]
)
def test_scorers_read_the_evaluation_whatever_the_labels(model, labels, positive):
    ev = cutline.evaluate(Y, model.fit(X, Y).decision_function(X), costs=COSTS)
    expected = {
        ("min_cost", "costs", COSTS): -ev.min_cost().cost,
        ("recall_at_precision", "floor", 0.5): ev.recall_at_precision(0.5).recall,
        ("precision_at_recall", "floor", 0.7): ev.precision_at_recall(0.7).precision,
        ("precision_at_k", "k", 30): ev.top_k(30).precision,
        ("recall_at_k", "k", 30): ev.top_k(30).recall,
    }
    model.fit(X, labels)
    for (measure, name, value), score in expected.items():
        assert scorer(measure, positive=positive, **{name: value})(model, X, labels) == score


def test_a_floor_that_a_fold_cannot_meet_scores_worst_and_the_search_goes_on():
    scoring = scorer("recall_at_precision", floor=0.5, positive="fraud")
    search = GridSearchCV(
        LogisticRegression(l1_ratio=1, solver="liblinear"),
        {"C": [1e-9, 1]},
        scoring=scoring,
        n_jobs=2,
    )
    scores = search.fit(X, TEXT).cv_results_["mean_test_score"]
    assert scores[0] == 0 < scores[1]


def test_weights_and_row_costs_are_routed_to_each_fold():
    def by_hand(train, test):
        chances = LogisticRegression().fit(X[train], Y[train]).predict_proba(X[test])[:, 1]
        return (
            -cutline.evaluate(Y[test], chances, weights=WEIGHT[test], costs=Costs(AMOUNT[test], 5))
            .min_cost()
            .cost
        )

    scoring = {
        "cost": scorer("min_cost", costs=Costs("amount", 5)),
        "top": scorer("recall_at_k", k=30),
    }
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        found = cross_validate(
            model,
            X,
            Y,
            scoring=scoring,
            params={"amount": AMOUNT, "sample_weight": WEIGHT},
            n_jobs=2,
        )
        renamed = scorer("min_cost", costs=Costs("amount", 5)).set_score_request(
            sample_weight="times"
        )
        search = GridSearchCV(model, {"C": [1]}, scoring=renamed).fit(
            X, Y, amount=AMOUNT, times=WEIGHT
        )
    expected = [by_hand(*fold) for fold in StratifiedKFold().split(X, Y)]
    assert found["test_cost"] == pytest.approx(expected)
    assert search.best_score_ == pytest.approx(np.mean(expected))


def test_weights_reach_a_dictionary_of_scorers_without_routing():
    scoring = {"cost": scorer("min_cost", costs=COSTS), "auc": "roc_auc"}
    search = GridSearchCV(LogisticRegression(C=np.inf), {}, scoring=scoring, refit="cost")
    plain = search.fit(X, Y).best_score_
    assert search.fit(X, Y, sample_weight=np.full(1200, 2.0)).best_score_ == pytest.approx(
        2 * plain
    )


def test_a_row_cost_may_be_a_column_of_x():
    frame = pd.DataFrame(X[:, :5], columns=list("abcde")).assign(amount=AMOUNT / 100)
    model = LogisticRegression().fit(frame, Y)
    least = (
        cutline.evaluate(Y, model.decision_function(frame), costs=Costs(AMOUNT, 5)).min_cost().cost
    )
    assert scorer("min_cost", costs=Costs("amount*100", 5))(model, frame, Y) == pytest.approx(
        -least
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: scorer("f1"), "min_cost"),
        (lambda: scorer("precision_at_k", floor=0.5), "takes k="),
        (lambda: scorer("min_cost", costs=Costs(AMOUNT, 5)), "Name the cost"),
        (
            lambda: scorer("recall_at_k", k=3)(LogisticRegression().fit(X, TEXT), X, TEXT),
            'positive="fraud"',
        ),
        (
            lambda: DecisionClassifier(LogisticRegression(), costs=Costs("amount", 5)).fit(X, Y),
            "metadata",
        ),
        (
            lambda: DecisionClassifier(
                LogisticRegression(), costs=COSTS, min_recall=0.5, confidence=0.9
            ).fit(X, Y),
            "FrozenEstimator",
        ),
    ],
)
def test_unsound_use_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_classifier_decides_out_of_fold_and_predicts_by_that_rule():
    model = make_pipeline(StandardScaler(), LogisticRegression())
    fitted = DecisionClassifier(model, costs=COSTS, min_recall=0.7, positive="fraud").fit(X, TEXT)
    held_out = cross_val_predict(model, X, TEXT, method="predict_proba")[:, 0]
    assert (
        fitted.decision_.threshold
        == cutline.decide(Y, held_out, costs=COSTS, min_recall=0.7).threshold
    )
    flagged = fitted.decision_.policy.apply(fitted.estimator_.predict_proba(X)[:, 0])
    assert (fitted.predict(X) == np.where(flagged, "fraud", "ok")).all()


@pytest.mark.parametrize(("labels", "positive"), [(Y, 1), (TEXT, "fraud")])
def test_a_frozen_model_is_not_fitted_again_and_its_threshold_row_is_flagged(labels, positive):
    model = LinearSVC().fit(X[:400], labels[:400])
    goal = {"maximize": "precision", "min_recall": 0.6, "confidence": 0.9, "positive": positive}
    fitted = DecisionClassifier(FrozenEstimator(model), **goal).fit(X[400:], labels[400:])
    assert fitted.estimator_.estimator is model
    assert np.sum(fitted.predict(X[400:]) == positive) == fitted.decision_.point.alerts


@pytest.mark.parametrize("routing", [False, True])
def test_the_classifier_takes_weights_groups_and_row_costs(routing):
    groups, model = np.arange(1200) % 9, LogisticRegression()
    held_out = cross_val_predict(
        model,
        X,
        Y,
        groups=groups,
        cv=GroupKFold(3),
        method="predict_proba",
        params={"sample_weight": WEIGHT},
    )
    with sklearn.config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True)
        fitted = DecisionClassifier(model, costs=Costs("amount", 5), cv=GroupKFold(3))
        fitted.fit(X, Y, sample_weight=WEIGHT, amount=AMOUNT, groups=groups)
    assert (
        fitted.decision_.point
        == cutline.decide(Y, held_out[:, 1], weights=WEIGHT, costs=Costs(AMOUNT, 5)).point
    )


def test_unnamed_text_labels_take_the_rarer_class_with_a_warning():
    with pytest.warns(UserWarning, match='positive="fraud"'):
        fitted = DecisionClassifier(LogisticRegression(), costs=COSTS).fit(X, TEXT)
    assert fitted.decision_.point.tp + fitted.decision_.point.fn == Y.sum()


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([DecisionClassifier(LogisticRegression(), costs=Costs(1, 1))])
def test_estimator_checks(estimator, check):
    check(estimator)
