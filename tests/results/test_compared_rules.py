import re

import numpy as np
import polars as pl
import pytest
from answers import told
from oracles import assert_alike, draw, engine
from released.rows import ROWS
from scipy import stats
from sklearn.metrics import roc_auc_score

import cutline
from cutline import Costs

RNG = np.random.default_rng(0)
LABELS, SCORES = draw(0, 3000, 0.1)
NOISY = 1 / (1 + (1 / SCORES - 1) * RNG.lognormal(0, 2, 3000))
MODELS = {"sharp": SCORES, "noisy": NOISY}
DAYS = np.datetime64("2026-01-01") + np.arange(3000) % 10
COSTS = Costs(RNG.lognormal(4, 1, 3000), 5)


@pytest.mark.parametrize(
    "goal",
    [
        {"costs": COSTS, "rank_by": "expected-loss"},
        {"costs": COSTS, "max_alert_rate": 0.05},
        {"maximize": "recall", "min_precision": 0.3},
    ],
)
def test_each_model_runs_the_rule_that_decide_gives_it(goal):
    found = cutline.compare(LABELS, MODELS, **goal)
    own = {name: cutline.decide(LABELS, scores, **goal) for name, scores in MODELS.items()}
    for name, model in found.models.items():
        assert model.point.tp == own[name].point.tp
        assert model.expected_cost == own[name].expected_cost
    assert (found.leaders, found.behind) == (("sharp",), ("noisy",))
    assert str(found).startswith(found.verdict[:40])


def test_the_best_model_at_a_capacity_need_not_have_the_best_auc():
    rng = np.random.default_rng(1)
    at_the_top = np.where(LABELS & (rng.random(3000) < 0.4), 2, rng.random(3000))
    models = {"broad": SCORES, "top": at_the_top}
    assert cutline.compare(LABELS, models).leaders == ("broad",)
    found = cutline.compare(LABELS, models, time=DAYS, capacity=10, costs=Costs(100, 5))
    assert found.leaders == ("top",)
    queue = cutline.queue(LABELS, SCORES, time=DAYS, capacity=10)
    assert (
        cutline.compare(LABELS, models, time=DAYS, capacity=10).models["broad"].point.tp
        == queue.total.tp
    )


def test_folds_get_their_own_figures_and_a_corrected_test():
    folds = np.arange(3000) % 5
    found = cutline.compare(LABELS, MODELS, folds=folds, costs=COSTS)
    areas = np.array(
        [
            [roc_auc_score(LABELS[folds == f], s[folds == f]) for f in range(5)]
            for s in MODELS.values()
        ]
    )
    assert [fold.roc_auc for fold in found.models["noisy"].folds] == pytest.approx(areas[1])
    assert sum(f.cost for f in found.models["sharp"].folds) == pytest.approx(
        found.models["sharp"].point.cost
    )
    gaps, said = areas[0] - areas[1], found.differences[0].across_folds["roc_auc"]
    error = gaps.std(ddof=1) * (1 / 5 + 1 / 4) ** 0.5
    assert (said.low, said.high) == pytest.approx(stats.t.interval(0.95, 4, gaps.mean(), error))
    assert "Each fold's cost" in told(found)


def test_a_lead_that_one_fold_alone_gives_is_no_lead():
    folds = np.arange(3000) % 4
    models = {"a": SCORES, "b": np.where(folds == 0, RNG.permutation(SCORES), SCORES)}
    assert cutline.compare(LABELS, models).behind == ("b",)
    assert "cannot tell" in cutline.compare(LABELS, models, folds=folds).verdict


def test_many_models_get_one_verdict_that_names_the_leaders():
    twin = SCORES * RNG.lognormal(0, 0.01, 3000)
    found = cutline.compare(
        LABELS, {"noisy": NOISY, "a": SCORES, "b": twin, "coin": RNG.random(3000)}
    )
    assert (set(found.leaders), found.behind) == ({"a", "b"}, ("noisy", "coin"))
    assert found.verdict.endswith('tell them apart. "noisy" and "coin" are clearly behind.')
    assert found.to_dict()["verdict"] == found.verdict
    shown, (first, behind) = " ".join(str(found).split()), found.verdict.split(". ")
    assert shown.startswith(f'{first}. Keep the model in use if it is "a" or "b".')
    assert behind in shown


def test_a_saving_is_no_clearer_than_the_folds_allow():
    terms = {"costs": Costs("amount", 15), "folds": "fold", "min_recall": 0.7}
    found = cutline.compare("fraud", ["score", "old_score"], data=ROWS, **terms)
    (pair,) = found.differences
    assert pair.cost.high < 0 < pair.across_folds["cost"].high
    assert not found.behind
    assert re.search(r"should save [\d,]+ \(-[\d,]+ to", " ".join(str(found).split()))


def test_equal_models_are_seldom_told_apart_however_many_they_are():
    def any_behind(seed):
        rng = np.random.default_rng(seed)
        labels = rng.random(300) < 0.3
        models = {str(n): labels + rng.normal(size=300) for n in range(4)}
        return bool(cutline.compare(labels, models).behind)

    assert sum(map(any_behind, range(12))) <= 1


def test_a_stream_gives_what_memory_gives():
    frame = pl.DataFrame({"y": LABELS, **MODELS, "fold": np.arange(3000) % 2}).head(60)
    asked = {"costs": Costs(20, 5), "folds": "fold"}
    wanted = cutline.compare("y", list(MODELS), data=frame, **asked).to_dict()
    with engine("stream"):
        assert_alike(
            cutline.compare("y", list(MODELS), data=frame.lazy(), **asked).to_dict(), wanted
        )


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"time": DAYS, "timezone": "UTC"}, "timezone cannot be used without capacity"),
        ({"capacity": 5}, "Give time"),
        (
            {"capacity": 5, "time": DAYS, "min_recall": 0.5},
            "min_recall cannot be used with capacity",
        ),
        ({"rank_by": "expected-loss"}, "cost"),
        ({"folds": np.zeros(3000)}, "from 2 to 100"),
    ],
)
def test_an_unsound_comparison_is_refused(more, message):
    with pytest.raises(cutline.InputError, match=message):
        cutline.compare(LABELS, MODELS, **more)


def test_a_model_that_cannot_meet_the_limits_is_named():
    with pytest.raises(cutline.InfeasibleError, match='Model "noisy"'):
        cutline.compare(LABELS, MODELS, maximize="recall", min_precision=0.4, min_recall=0.4)
