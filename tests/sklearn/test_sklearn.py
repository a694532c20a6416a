import databases
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from oracles import assert_alike
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import estimator_checks_generator

import cutline
from cutline import Costs, InputError
from cutline.fitting.goal import LIMITS
from cutline.results.policy import record_of
from cutline.sklearn import DecisionClassifier, scorer

X, Y = make_classification(1200, weights=[0.9], class_sep=0.7, random_state=0)
TEXT = np.where(Y, "fraud", "ok")
AMOUNT, WEIGHT = np.random.default_rng(0).gamma(2, [[50], [1]], (2, 1200))
COSTS = Costs(100, 5)
FRAME = pd.DataFrame(X).add_prefix("x").assign(amount=AMOUNT)
BY_LOSS = {"costs": Costs("amount", 20), "rank_by": "expected-loss"}


def routing():
    return sklearn.config_context(enable_metadata_routing=True)


def out_of_fold(model=None, **params):
    model = model or LogisticRegression()
    return cross_val_predict(model, X, Y, method="predict_proba", params=params)[:, 1]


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
        DecisionTreeClassifier(max_depth=3, random_state=0),
        {"ccp_alpha": [1.0, 0.0]},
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
        search = GridSearchCV(model, {"tol": [1e-4]}, scoring=renamed).fit(
            X, Y, amount=AMOUNT, times=WEIGHT
        )
    expected = [by_hand(*fold) for fold in StratifiedKFold().split(X, Y)]
    assert found["test_cost"] == pytest.approx(expected)
    assert search.best_score_ == pytest.approx(np.mean(expected))


def test_weights_reach_a_dictionary_of_scorers_without_routing():
    scoring = {"cost": scorer("min_cost", costs=COSTS), "auc": "roc_auc"}
    search = GridSearchCV(GaussianNB(), {}, scoring=scoring, refit="cost")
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


@pytest.mark.parametrize("routed", [False, True])
def test_the_classifier_takes_weights_groups_and_row_costs(routed):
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
    with sklearn.config_context(enable_metadata_routing=routed):
        if routed:
            model.set_fit_request(sample_weight=True)
        fitted = DecisionClassifier(model, costs=Costs("amount", 5), cv=GroupKFold(3))
        fitted.fit(X, Y, sample_weight=WEIGHT, amount=AMOUNT, groups=groups)
    assert (
        fitted.decision_.point
        == cutline.decide(Y, held_out[:, 1], weights=WEIGHT, costs=Costs(AMOUNT, 5)).point
    )


@pytest.mark.parametrize("frozen", [False, True])
def test_routing_with_no_metadata_changes_nothing(frozen):
    model = FrozenEstimator(LogisticRegression().fit(X, Y)) if frozen else LogisticRegression()
    plain = DecisionClassifier(model, costs=COSTS).fit(X, Y)
    with routing():
        assert clone(plain).fit(X, Y).decision_.point == plain.decision_.point


@pytest.mark.parametrize(
    "cv",
    [
        TimeSeriesSplit(3),
        ShuffleSplit(4, test_size=0.3, random_state=0),
        RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0),
        [(np.arange(1200) < 700, np.arange(1200) >= 800)],
    ],
)
def test_any_splitter_counts_each_row_once(cv):
    first = {}
    for train, test in cv if isinstance(cv, list) else cv.split(X, Y):
        model = LogisticRegression().fit(X[train], Y[train], sample_weight=WEIGHT[train])
        first = (
            dict(zip(np.arange(1200)[test], model.predict_proba(X[test])[:, 1], strict=True))
            | first
        )
    rows = sorted(first)
    given = {"costs": Costs(AMOUNT[rows], 5), "weights": WEIGHT[rows], "max_alerts": len(rows) / 6}
    wanted = cutline.decide(Y[rows], [first[row] for row in rows], **given).point
    fitted = DecisionClassifier(LogisticRegression(), costs=Costs(AMOUNT, 5), max_alerts=200, cv=cv)
    assert_alike(fitted.fit(X, Y, sample_weight=WEIGHT).decision_.point.to_dict(), wanted.to_dict())


def test_a_precomputed_kernel_is_split_both_ways():
    kernel, model = X[:300] @ X[:300].T, SVC(kernel="precomputed")
    held_out = cross_val_predict(model, kernel, Y[:300], method="decision_function")
    fitted = DecisionClassifier(model, costs=COSTS).fit(kernel, Y[:300])
    assert fitted.decision_.point == cutline.decide(Y[:300], held_out, costs=COSTS).point


@pytest.mark.parametrize("way", ["plain", "by step", "routed", "in a search"])
def test_weights_reach_both_a_pipeline_and_the_decision(way):
    model, by_step = (
        make_pipeline(StandardScaler(), LogisticRegression()),
        "logisticregression__sample_weight",
    )
    held_out = out_of_fold(model, **{by_step: WEIGHT})
    with sklearn.config_context(enable_metadata_routing=way == "routed"):
        if way == "routed":
            model[0].set_fit_request(sample_weight=False)
            model[1].set_fit_request(sample_weight=True)
        given = GridSearchCV(model, {}, cv=2) if way == "in a search" else model
        fitted = DecisionClassifier(given, costs=COSTS)
        fitted.fit(X, Y, **{by_step if way == "by step" else "sample_weight": WEIGHT})
    assert fitted.decision_.point == cutline.decide(Y, held_out, weights=WEIGHT, costs=COSTS).point


def test_a_model_that_takes_no_weights_is_named():
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        fitted = DecisionClassifier(KNeighborsClassifier(), costs=COSTS).fit(
            X, Y, sample_weight=WEIGHT
        )
    assert fitted.decision_.point.tp + fitted.decision_.point.fn == pytest.approx(WEIGHT @ Y)


def test_requests_rename_and_decline_metadata_and_outlive_a_clone():
    def run(model, **params):
        found = cross_validate(clone(model), X, Y, cv=2, params=params, return_estimator=True)
        return found["estimator"][0].decision_.point, found["test_score"].tolist()

    with routing():
        inner = LogisticRegression().set_fit_request(sample_weight=False)
        model = DecisionClassifier(inner, costs=Costs("amount", 5), cv=2)
        weighted, plain = run(model, amount=AMOUNT, sample_weight=WEIGHT), run(model, amount=AMOUNT)
        assert weighted[0] != plain[0]
        assert weighted[1] != plain[1]
        model.set_fit_request(sample_weight="w", amount="paid").set_score_request(sample_weight="w")
        assert run(model, paid=AMOUNT, w=WEIGHT) == weighted
        assert run(model.set_fit_request(sample_weight=False), paid=AMOUNT, w=WEIGHT)[0] == plain[0]
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        point, scores = run(model, paid=AMOUNT, sample_weight=WEIGHT)
        assert (point, scores != weighted[1]) == (weighted[0], True)
        with pytest.raises(TypeError, match="luck"):
            model.set_fit_request(luck=True)


@pytest.mark.parametrize(("labels", "positive"), [(Y, None), (TEXT, "fraud")])
def test_a_scorer_tunes_scikit_learns_own_threshold(labels, positive):
    def gain(y, predicted, amount, pos_label):
        real, flagged = y == pos_label, predicted == pos_label
        return -(amount[real & ~flagged].sum() + 5 * np.sum(flagged & ~real))

    def tuned(scoring):
        model = TunedThresholdClassifierCV(
            LogisticRegression(), scoring=scoring, thresholds=15, cv=2
        )
        model.fit(X, labels, amount=AMOUNT)
        return model.best_threshold_, model.best_score_

    with routing():
        by_hand = make_scorer(gain, pos_label=positive or 1).set_score_request(amount=True)
        own = scorer("min_cost", costs=Costs("amount", 5), positive=positive)
        assert tuned(own) == pytest.approx(tuned(by_hand))
    floored = scorer("precision_at_recall", floor=0.8, positive=positive)
    model = TunedThresholdClassifierCV(LogisticRegression(), scoring=floored, thresholds=30, cv=2)
    assert np.mean(model.fit(X, labels).predict(X)[Y == 1] == (positive or 1)) > 0.75
    with pytest.raises(InputError, match="with k="):
        model.set_params(scoring=scorer("recall_at_k", k=9)).fit(X, Y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: LinearRegression().fit(X, Y), "is no classifier"),
        (LogisticRegression, "not fitted"),
        (lambda: VotingClassifier([("a", LinearSVC())]).fit(X, Y), "neither predict_proba"),
        (lambda: LogisticRegression().fit(X, np.arange(1200) % 3), "two classes"),
        (lambda: KNeighborsClassifier().fit(X, np.c_[Y, Y]), "one target"),
    ],
)
def test_an_estimator_that_gives_no_scores_gets_a_message(model, message):
    with pytest.raises(InputError, match=message):
        scorer("min_cost", costs=COSTS)(model(), X, Y)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize(("labels", "positive"), [(Y, 1), (TEXT, "fraud")])
def test_flagging_nothing_keeps_the_ranking(model, labels, positive):
    fitted = DecisionClassifier(model, costs=COSTS, max_alerts=0, positive=positive).fit(X, labels)
    assert positive not in fitted.predict(X)
    order = np.argsort(fitted.estimator_.decision_function(X))
    assert (np.diff(fitted.decision_function(X)[order]) > 0).all()


@pytest.mark.parametrize(
    "scaler",
    [
        StandardScaler(),
        StandardScaler(with_mean=False),
        preprocessing.MinMaxScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(),
        preprocessing.Normalizer(),
        preprocessing.PowerTransformer(),
        preprocessing.QuantileTransformer(n_quantiles=50),
        preprocessing.QuantileTransformer(n_quantiles=50, output_distribution="normal"),
    ],
    ids=repr,
)
def test_a_scaled_cost_column_is_refused_and_metadata_is_the_cure(scaler):
    last = DecisionClassifier(LogisticRegression(), costs=Costs("amount", 5), cv=2)
    model = make_pipeline(scaler, last).set_output(transform="pandas")
    frame = FRAME[["x0", "x1", "amount"]]
    with pytest.raises(InputError, match="seems to have scaled it"):
        model.fit(frame, Y)
    with routing():
        model.fit(frame, Y, amount=AMOUNT)
    assert record_of(last.decision_.policy).baseline.mean_costs.fn == pytest.approx(
        AMOUNT[Y == 1].mean()
    )


def test_refunds_and_indicators_are_not_taken_for_scaled_columns():
    frame = FRAME.assign(amount=np.where(np.arange(1200) % 9, AMOUNT**2, -AMOUNT), vip=X[:, 0] > 0)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    fitted = DecisionClassifier(model, costs=Costs("amount + vip*50", 5)).fit(frame, Y)
    assert fitted.decision_.point.alerts > 0


@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"min_recall": 0.9},
        {"min_npv": 0.98},
        {"max_alert_rate": 0.03},
        {"min_value_recall": 0.9},
    ],
)
def test_a_scorer_ranks_by_expected_loss_within_limits(limits):
    model = LogisticRegression().fit(X, Y)
    given = {"data": {"amount": AMOUNT}, "exact": True, **BY_LOSS, **limits}
    wanted = cutline.decide(Y, model.predict_proba(X)[:, 1], **given).point.cost
    found = scorer("min_cost", **BY_LOSS, **limits)(model, X, Y, amount=AMOUNT)
    assert found == pytest.approx(-wanted)
    assert found != scorer("min_cost", costs=BY_LOSS["costs"], **limits)(model, X, Y, amount=AMOUNT)


@pytest.mark.parametrize("limit", LIMITS)
def test_the_classifier_takes_every_limit(limit):
    goal = {
        "costs": COSTS,
        limit: {"max_alerts": 50, "min_npv": 0.99}.get(
            limit, 0.95 if "recall" in limit else 0.6 if "min" in limit else 0.05
        ),
    }
    fitted = DecisionClassifier(LogisticRegression(), **goal).fit(X, Y)
    assert fitted.decision_.binding == (limit,)
    assert fitted.decision_.point == cutline.decide(Y, out_of_fold(), **goal).point


def test_limits_that_a_fold_cannot_meet_cost_more_than_flagging_all_or_nothing():
    scoring = scorer("min_cost", costs=COSTS, min_recall=1, min_precision=1)
    cost = -scoring(LogisticRegression().fit(X, Y), X, Y)
    assert max(100 * Y.sum(), 5 * (1 - Y).sum()) <= cost < np.inf


def test_the_classifier_ranks_by_expected_loss_and_its_policy_is_as_any_other(tmp_path):
    fitted = DecisionClassifier(LogisticRegression(), positive="fraud", **BY_LOSS)
    flagged = (
        fitted.fit(X, pd.Series(TEXT, name="status"), amount=AMOUNT).predict(X, amount=AMOUNT)
        == "fraud"
    )
    wanted = cutline.decide(Y, out_of_fold(), data={"amount": AMOUNT}, **BY_LOSS)
    assert fitted.decision_.point.cost == pytest.approx(wanted.point.cost)
    fitted.decision_.policy.save(tmp_path / "p.json")
    policy, chances = cutline.Policy.load(tmp_path / "p.json"), fitted.estimator_.predict_proba(X)
    rows = pl.DataFrame({"status": TEXT, "score": chances[:, 0], "amount": AMOUNT})
    assert policy.apply(data=rows).tolist() == flagged.tolist()
    _, result = databases.in_duckdb(policy.to_sql("duckdb", "rows"), rows)
    assert [row[-1] for row in result] == flagged.tolist()
    assert cutline.review(policy, data=rows).delivered.alerts == flagged.sum()
    with pytest.raises(InputError, match="amount="):
        fitted.predict(X)


def test_a_ranking_by_expected_loss_gets_its_costs_in_a_search_and_through_a_pipeline():
    model = make_pipeline(
        StandardScaler(), DecisionClassifier(LogisticRegression(), cv=2, **BY_LOSS)
    )
    with routing():
        for scoring in (None, scorer("min_cost", costs=BY_LOSS["costs"])):
            search = GridSearchCV(model, {}, scoring=scoring, cv=2, error_score="raise")
            assert np.isfinite(search.fit(X, Y, amount=AMOUNT).best_score_)
        flags = search.best_estimator_.predict(X, amount=AMOUNT)
    inside = make_pipeline(
        make_column_transformer((StandardScaler(), list(FRAME)[:-1])), LogisticRegression()
    )
    from_x = DecisionClassifier(inside, cv=2, **BY_LOSS).fit(FRAME, Y).predict(FRAME)
    assert np.mean(flags == from_x) > 0.98


def test_unnamed_text_labels_take_the_rarer_class_with_a_warning():
    with pytest.warns(UserWarning, match='positive="fraud"'):
        fitted = DecisionClassifier(LogisticRegression(), costs=COSTS).fit(X, TEXT)
    assert fitted.decision_.point.tp + fitted.decision_.point.fn == Y.sum()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("estimator", "check"),
    list(estimator_checks_generator(DecisionClassifier(LogisticRegression(), costs=Costs(1, 1)))),
    ids=lambda each: getattr(each, "func", type(each)).__name__,
)
def test_estimator_checks(estimator, check):
    check(estimator)
