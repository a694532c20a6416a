import math

import numpy as np
import polars as pl
import pytest
from answers import told
from oracles import ENGINES, assert_alike, engine
from scipy import stats

import cutline
from cutline import Costs
from cutline.fitting.folds import deal, folds
from cutline.metrics import clusters
from cutline.results.answer import context_of

COSTS = Costs(100, 5)
AUC = stats.norm.cdf(1.8 / math.sqrt(2))


def visits(seed, patients=120, each=8, alike=0.8):
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(patients), each)
    labels = (rng.random(patients) < 0.3)[ids]
    noise = alike**0.5 * rng.normal(size=patients)[ids] + (1 - alike) ** 0.5 * rng.normal(
        size=len(ids)
    )
    return labels, 1.8 * labels + noise, ids


def width(estimate):
    return estimate.high - estimate.low


def test_intervals_cover_where_rows_are_alike():
    truth = {"roc_auc": AUC, "recall": stats.norm.sf(-0.8)}
    found = []
    for seed in range(150):
        labels, scores, ids = visits(seed)
        own, naive = (
            cutline.evaluate(labels, scores, cluster=each, labels_complete=True)
            for each in (ids, None)
        )
        said = [
            own.interval("roc_auc"),
            own.interval("recall", threshold=1),
            naive.interval("roc_auc"),
        ]
        found.append(
            [e.low <= t <= e.high for e, t in zip(said, [*truth.values(), AUC], strict=True)]
        )
    auc, recall, naive = np.mean(found, axis=0)
    assert 0.9 <= auc <= 0.99
    assert 0.9 <= recall <= 0.99
    assert naive < 0.7


def test_a_guarantee_holds_where_rows_are_alike():
    goal = {"maximize": "precision", "min_recall": 0.7, "confidence": 0.95}
    missed = []
    for seed in range(40):
        labels, scores, ids = visits(seed)
        cuts = [cutline.decide(labels, scores, cluster=c, **goal).threshold for c in (ids, None)]
        missed.append(stats.norm(1.8).sf(cuts) < 0.7)
    assert np.sum(missed, axis=0)[0] <= 3 < np.sum(missed, axis=0)[1]


def test_the_variance_is_obuchowskis(monkeypatch):
    monkeypatch.setattr(clusters, "t_score", lambda level, _: clusters.z_score(level))
    rng = np.random.default_rng(0)
    ids, labels = rng.integers(0, 15, 90), rng.random(90) < 0.4
    scores = (rng.normal(size=15)[ids] + labels + rng.normal(size=90)).round()
    wins = (np.sign(scores[labels][:, None] - scores[~labels]) + 1) / 2
    sums = [
        np.bincount(ids[rows], own - wins.mean(), 15) / rows.sum()
        for rows, own in ((labels, wins.mean(axis=1)), (~labels, wins.mean(axis=0)))
    ]
    held = [len(set(ids[rows])) for rows in (labels, ~labels)]
    variance = sum(n / (n - 1) * own @ own for n, own in zip(held, sums, strict=True))
    variance += 2 * 15 / 14 * sums[0] @ sums[1]
    said = cutline.evaluate(labels, scores, cluster=ids).interval("roc_auc")
    assert width(said) == pytest.approx(2 * stats.norm.ppf(0.975) * variance**0.5)


def test_copies_of_a_row_count_as_one():
    labels, scores, _ = visits(1, 400, 1)
    once = cutline.evaluate(labels, scores)
    copied = cutline.evaluate(
        *(np.repeat(each, 6) for each in (labels, scores)), cluster=np.repeat(range(400), 6)
    )
    for measure, place in (
        ("roc_auc", {}),
        ("average_precision", {}),
        ("precision", {"threshold": 1}),
    ):
        assert width(copied.interval(measure, **place)) == pytest.approx(
            width(once.interval(measure, **place)), rel=0.12
        )


def test_every_answer_widens_with_clusters():
    labels, scores, ids = visits(2, each=12)
    other = {"a": scores, "b": scores + np.random.default_rng(0).normal(size=120)[ids]}
    actions = {"pass": {"positive": 100, "negative": 0}, "check": {"positive": 20, "negative": 4}}
    actions["stop"] = {"positive": 0, "negative": 60}
    policy = cutline.decide(labels, scores, costs=COSTS, threshold=2, min_recall=0.3).policy

    def widths(cluster):
        decision = cutline.decide(labels, scores, costs=COSTS, current=2, cluster=cluster)
        pair = cutline.compare(labels, other, costs=COSTS, cluster=cluster).differences[0]
        review = cutline.review(policy, labels, scores, cluster=cluster)
        triage = cutline.triage(labels, scores, actions=actions, cluster=cluster)
        found = [decision.forecast_cost, decision.saving, pair.roc_auc, pair.pr_auc, pair.cost]
        found += [review.saving, review.limits["min_recall"].delivered, triage.expected_cost]
        return np.array(list(map(width, found)))

    assert np.all(widths(ids) > 1.4 * widths(None))


def test_a_calm_month_of_clustered_rows_raises_no_alarm():
    labels, scores, ids = visits(0, 200, 20)
    policy = cutline.decide(labels, scores, costs=COSTS, cluster=ids).policy
    months = (visits(seed, 200, 20) for seed in range(1, 13))
    reviews = [
        cutline.review(policy, y, s, cluster=ids, labels_complete=True) for y, s, ids in months
    ]
    assert sum(bool(review.alarms) for review in reviews) <= 1
    assert sum(review.verdict == "revise" for review in reviews) <= 1


@pytest.mark.parametrize("name", ENGINES[1:])
def test_every_engine_agrees(name, monkeypatch):
    monkeypatch.setattr(clusters, "MOST_CLUSTERS", 12)
    labels, scores, ids = visits(3, 16, 3)
    frame = pl.DataFrame({"y": labels, "s": scores, "id": ids}).sample(
        fraction=1, shuffle=True, seed=0
    )

    def answer(data):
        asked = {"data": data, "cluster": "id", "costs": COSTS}
        return cutline.decide("y", "s", **asked).metrics()

    wanted = answer(frame)
    with engine(name):
        assert_alike(answer(frame.lazy()), wanted)


def test_a_cluster_stays_in_one_fold():
    labels, scores, ids = visits(4)
    rows = cutline.evaluate(labels, scores, cluster=ids)._data
    assert len(set(zip(ids, folds(deal(rows).collect("")), strict=True))) == 120


def test_few_clusters_are_named_and_one_gives_no_interval():
    labels, scores, ids = visits(5)
    assert "only 4 clusters" in cutline.evaluate(labels, scores, cluster=ids % 4).notes[0]
    one = cutline.decide(labels, scores, costs=COSTS, cluster=0 * ids)
    assert math.isnan(one.expected_cost.low)
    assert "undefined" in told(one)
    with pytest.raises(cutline.InputError, match="missing"):
        cutline.evaluate([1, 0], [1, 0], cluster=["a", None])


def test_a_policy_remembers_its_clusters():
    labels, scores, ids = visits(6)
    frame = pl.DataFrame({"y": labels, "s": scores, "id": ids})
    policy = cutline.decide("y", "s", data=frame, costs=COSTS, cluster="id").policy
    assert "cluster" in context_of(cutline.review(policy, data=frame)).origin.columns
    assert 'cluster column "id"' in " ".join(cutline.review(policy, data=frame.drop("id")).notes)
