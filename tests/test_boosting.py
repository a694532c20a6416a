"""Early stopping on a business measure, with the real libraries."""

import lightgbm
import numpy as np
import pytest
import xgboost

import cutline
from cutline import Costs, InputError
from cutline.boosting import lightgbm_metric, xgboost_metric

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1600, 6))
Y = (X[:, 0] + X[:, 1] * X[:, 2] + RNG.normal(size=1600) > 1.8).astype(int)
AMOUNT, WEIGHT = RNG.gamma(2, 50, 1600), RNG.integers(1, 4, 1600).astype(float)
#: They are of one size, so only their labels tell them apart.
TRAIN, VALID = slice(800), slice(800, None)
ROW_COSTS = [({"amount": AMOUNT[rows]}, Y[rows]) for rows in (TRAIN, VALID)]
COSTS = Costs("amount*0.8", 9)
MEASURES = {
    "min_cost": ({"costs": COSTS, "row_costs": ROW_COSTS}, lambda ev: ev.min_cost().cost),
    "precision_at_recall": ({"floor": 0.6}, lambda ev: -ev.precision_at_recall(0.6).precision),
}


def lightgbm_train(metric):
    sets = [lightgbm.Dataset(X[rows], Y[rows], weight=WEIGHT[rows]) for rows in (TRAIN, VALID)]
    settings = {"objective": "binary", "metric": "None", "verbose": -1, "num_threads": 1}
    stop = [lightgbm.early_stopping(4, verbose=False)]
    model = lightgbm.train(settings, sets[0], 60, valid_sets=sets, feval=metric, callbacks=stop)
    return model.best_iteration, lambda rounds: model.predict(X[VALID], num_iteration=rounds)


def lightgbm_fit(metric):
    model = lightgbm.LGBMClassifier(n_estimators=60, metric="None", verbose=-1, n_jobs=1)
    valid = {"eval_X": X[VALID], "eval_y": Y[VALID], "eval_sample_weight": [WEIGHT[VALID]]}
    stop = [lightgbm.early_stopping(4, verbose=False)]
    booster = model.fit(X[TRAIN], Y[TRAIN], eval_metric=metric, callbacks=stop, **valid).booster_
    return model.best_iteration_, lambda rounds: booster.predict(X[VALID], num_iteration=rounds)


def xgboost_train(metric):
    train, valid = (xgboost.DMatrix(X[r], Y[r], weight=WEIGHT[r]) for r in (TRAIN, VALID))
    settings = {"objective": "binary:logistic", "nthread": 1, "max_depth": 3}
    watched = {"evals": [(train, "train"), (valid, "valid")], "verbose_eval": False}
    model = xgboost.train(
        settings, train, 60, custom_metric=metric, early_stopping_rounds=4, **watched
    )
    return model.best_iteration + 1, lambda n: model.predict(valid, iteration_range=(0, n))


def xgboost_fit(metric):
    settings = {"n_estimators": 60, "max_depth": 3, "n_jobs": 1, "early_stopping_rounds": 4}
    valid = {"eval_set": [(X[VALID], Y[VALID])], "sample_weight_eval_set": [WEIGHT[VALID]]}
    model = xgboost.XGBClassifier(eval_metric=metric, **settings)
    model.fit(X[TRAIN], Y[TRAIN], verbose=False, **valid)
    return model.best_iteration + 1, lambda n: model.predict_proba(
        X[VALID], iteration_range=(0, n)
    )[:, 1]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("train", [lightgbm_train, lightgbm_fit, xgboost_train, xgboost_fit])
def test_training_stops_at_the_best_round_by_the_measure(train, measure):
    options, loss = MEASURES[measure]
    make = lightgbm_metric if "lightgbm" in train.__name__ else xgboost_metric
    best, predict = train(make(measure, **options))
    given = {"weights": WEIGHT[VALID], "costs": COSTS, "data": {"amount": AMOUNT[VALID]}}
    losses = [loss(cutline.evaluate(Y[VALID], predict(n), **given)) for n in range(1, best + 5)]
    assert 1 < best < 56
    assert np.argmin(losses) + 1 == best


@pytest.mark.parametrize(
    ("row_costs", "message"),
    [
        ((), "row_costs="),
        (ROW_COSTS[1:], "none in row_costs has its labels"),
        ([({"fee": AMOUNT}, Y)], 'no column "amount"'),
        ([({"amount": AMOUNT}, Y), ({"amount": AMOUNT + 1}, Y)], "cannot be told apart"),
        ([({"amount": AMOUNT}, Y * 2)], "labels of 0 and 1"),
    ],
)
def test_row_costs_are_never_paired_with_another_sets_rows(row_costs, message):
    with pytest.raises(InputError, match=message):
        lightgbm_train(lightgbm_metric("min_cost", costs=COSTS, row_costs=row_costs))


def test_text_labels_say_which_class_to_catch():
    rng = np.random.default_rng(0)
    fraud = rng.random(1500) < 0.1
    X, y = (rng.normal(size=1500) + 2 * fraud)[:, None], np.where(fraud, "fraud", "ok")
    costs = Costs(fn=100, fp=5)

    def fitted(**labels):
        model = lightgbm.LGBMClassifier(n_estimators=5, metric="None", verbose=-1, n_jobs=1)
        metric = lightgbm_metric("min_cost", costs=costs, **labels)
        return model.fit(X, y, eval_X=X, eval_y=y == "ok", eval_metric=metric)

    with pytest.raises(cutline.InputError, match="Most rows are of class 1"):
        fitted()
    model = fitted(positive="fraud", negative="ok")
    chances = model.booster_.predict(X)
    wanted = cutline.evaluate(fraud, 1 - chances, costs=costs).min_cost().cost
    assert list(model.best_score_.values()) == [{"min_cost": wanted}]
