import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import arguments, candidates, divide, draw, samples
from scipy import stats

import cutline
from cutline import Costs
from cutline.fitting.guarantee import BinomialCounts
from cutline.fitting.odds_curve import odds_curve


def certified(labels, scores, limit, value, **more):
    """The thresholds at which a limit is guaranteed."""
    data = cutline.evaluate(labels, scores, labels_complete=True, **more)._data
    mask = BinomialCounts.of(data.tally, data.binned(50)).certified({limit: value}, 0.95)[limit]
    return data.sweep.thresholds[mask]


@pytest.mark.parametrize(("floor", "rows"), [(0.1, 900), (0.5, 200), (0.9, 400), (0.98, 1500)])
@pytest.mark.parametrize("limit", ["min_precision", "min_npv"])
def test_a_share_that_is_just_under_its_floor_everywhere_is_seldom_guaranteed(limit, floor, rows):
    rng, runs = np.random.default_rng(0), 300
    drawn = ((rng.random(rows) < floor) == (limit == "min_precision") for _ in range(runs))
    wrong = sum(len(certified(labels, rng.random(rows), limit, floor)) > 0 for labels in drawn)
    assert stats.binomtest(wrong, runs, 0.05, "greater").pvalue > 0.05


def test_a_precision_guarantee_keeps_most_of_the_recall():
    def truth(threshold):
        hits, alarms = 0.05 * stats.norm.sf(threshold - 2), 0.95 * stats.norm.sf(threshold)
        return hits / 0.05, hits / (hits + alarms)

    rng, cuts = np.random.default_rng(0), []
    for _ in range(200):
        labels = rng.random(1500) < 0.05
        cuts.append(
            certified(labels, rng.normal(size=1500) + 2 * labels, "min_precision", 0.35).min(
                initial=7
            )
        )
    recall, precision = truth(np.array(cuts))
    anywhere = truth(np.linspace(0, 4, 1000))
    assert np.mean(precision < 0.35) <= 0.05
    assert recall.mean() > 0.75 * anywhere[0][anywhere[1] >= 0.35].max()


@pytest.mark.parametrize(("sampled", "more"), [(0.1, {}), (0.5, {"prevalence": 0.1})])
@pytest.mark.parametrize(("limit", "value"), [("min_npv", 0.97), ("max_alert_rate", 0.15)])
def test_new_limits_are_guaranteed_at_the_real_prevalence(limit, value, sampled, more):
    rng, found = np.random.default_rng(1), []
    for _ in range(120):
        labels = rng.random(2000) < sampled
        cuts = certified(labels, rng.normal(size=2000) + 2 * labels, limit, value, **more)
        missed, cleared = 0.1 * stats.norm.cdf(cuts - 2), 0.9 * stats.norm.cdf(cuts)
        npv, rate = cleared / (cleared + missed), 1 - cleared - missed
        slack = npv - value if limit == "min_npv" else value - rate
        found.append(slack.min(initial=1))
    assert stats.binomtest(sum(slack < 0 for slack in found), 120, 0.05, "greater").pvalue > 0.05
    assert np.median(found) < 0.03


def test_money_cannot_be_guaranteed():
    with pytest.raises(cutline.InputError, match="min_value_recall cannot be guaranteed"):
        cutline.decide(*draw(0), costs=Costs(100, 5), min_value_recall=0.5, confidence=0.95)


@given(
    samples().filter(lambda rows: len({row.label for row in rows if row.weight}) == 2),
    st.sampled_from(["min_npv", "max_alert_rate", "min_value_recall"]),
    st.sampled_from([0.13, 0.41, 0.77]),
    st.booleans(),
)
def test_a_new_limit_gives_the_cheapest_threshold_that_meets_it(rows, limit, value, lower):
    rows = [row._replace(fn=abs(row.fn)) for row in rows]

    def meets(p):
        caught = sum(r.weight * r.fn for r in rows if r.label and r.score >= p.threshold)
        return {
            "min_npv": divide(p.tn, p.tn + p.fn) >= value,
            "max_alert_rate": p.alerts / (p.alerts + p.fn + p.tn) <= value,
            "min_value_recall": divide(caught, sum(r.weight * r.fn for r in rows if r.label))
            >= value,
        }[limit]

    allowed = [point.cost for point in candidates(rows) if meets(point)]
    given = arguments([row._replace(score=-row.score) for row in rows] if lower else rows)
    asked = {**given, limit: value, "exact": True, "lower_is_positive": lower}
    if not allowed:
        with pytest.raises(cutline.InfeasibleError):
            cutline.decide(**asked)
    else:
        assert cutline.decide(**asked).point.cost == pytest.approx(min(allowed))


def test_a_policy_keeps_an_alert_rate_as_a_rate(tmp_path):
    cutline.decide(*draw(0), costs=Costs(100, 1), max_alert_rate=0.1).policy.save(
        tmp_path / "p.json"
    )
    check = cutline.review(cutline.Policy.load(tmp_path / "p.json"), *draw(1, 20_000)).limits
    assert (check["max_alert_rate"].limit, check["max_alert_rate"].broken) == (0.1, False)


def test_the_curve_follows_a_smooth_rise_and_keeps_a_step():
    rng, axis = np.random.default_rng(0), np.linspace(3, -3, 120)
    trials = np.ceil(3000 * stats.norm.pdf(axis) / 20)
    for true in (1 / (1 + np.exp(3 - 1.5 * axis)), np.where(axis > 1, 0.5, 0.01)):
        hits = rng.binomial(trials.astype(int), true)
        errors = [
            trials @ np.abs(p - true)
            for p in (odds_curve(hits, trials - hits).chance, hits / trials)
        ]
        assert errors[0] < 0.35 * errors[1]


@pytest.mark.parametrize(
    ("positives", "most"),
    [(stats.norm(1.7, 1.2), 0.45), (stats.truncnorm(1.3, math.inf), 1.15)],
    ids=["smooth", "step"],
)
def test_the_default_threshold_has_less_regret_than_the_files_optimum(positives, most):
    def cost(threshold):
        return 5 * positives.cdf(threshold) + 4.75 * stats.norm.sf(threshold)

    rng, cuts = np.random.default_rng(3), []
    for _ in range(50):
        labels = rng.random(1500) < 0.05
        scores = np.where(labels, positives.rvs(1500, random_state=rng), rng.normal(size=1500))
        decision = cutline.decide(labels, scores, costs=Costs(100, 5), labels_complete=True)
        cuts.append([decision.threshold, decision.file_optimum.threshold])
    own, exact = cost(np.array(cuts)).mean(axis=0) - cost(np.linspace(0, 3, 3001)).min()
    assert own < most * exact


@pytest.mark.parametrize(
    ("positives", "floor", "needed"), [(9, 0.85, 8), (12, 0.95, 12), (60, 0.9, 54)]
)
def test_the_chance_of_missing_a_recall_floor_is_that_of_an_order_statistic(
    positives, floor, needed
):
    labels = np.arange(400) < positives
    scores = np.random.default_rng(0).normal(size=400) + labels
    decision = cutline.decide(labels, scores, costs=Costs(1, 5), min_recall=floor)
    assert decision.point.tp == needed
    exact = stats.beta(needed, positives - needed + 1).cdf(floor)
    assert decision.miss_chances["min_recall"] == pytest.approx(exact, abs=0.08)
