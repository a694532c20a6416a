import json
import math

import numpy as np
import pytest
from answers import told
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import arguments, assert_same, at, best, candidates, draw, samples
from scipy import stats

import cutline
from cutline import Costs, InfeasibleError, InputError

COSTS = Costs(fn=100, fp=5)
rates = st.sampled_from([0, 0.25, 0.5, 0.75, 1])
limit_sets = st.fixed_dictionaries(
    {},
    optional={
        "min_precision": rates,
        "min_recall": rates,
        "max_fpr": rates,
        "max_alerts": st.integers(0, 20),
    },
)


def allowed(points, limits):
    def meets(point, name, value):
        measured = getattr(point, name[4:])
        return measured >= value if name.startswith("min") else measured <= value

    return [point for point in points if all(meets(point, *limit) for limit in limits.items())]


def without(limits, name):
    return {other: value for other, value in limits.items() if other != name}


def both_classes(rows):
    return len({row.label for row in rows if row.weight}) == 2


@given(samples(), limit_sets, st.sampled_from([None, "recall", "precision"]))
def test_exact_is_the_best_that_the_limits_allow(rows, limits, maximize):
    assume(both_classes(rows) and (limits or not maximize))
    points, measure = candidates(rows), maximize or "cost"
    call = {**arguments(rows), **limits, "maximize": maximize, "exact": True}
    if not allowed(points, limits):
        with pytest.raises(InfeasibleError) as conflict:
            cutline.decide(**call)
        for name, value in conflict.value.nearest.items():
            reach = [getattr(point, name[4:]) for point in allowed(points, without(limits, name))]
            reach = [value for value in reach if not math.isnan(value)]
            assert value == (max if name.startswith("min") else min)(reach, default=None)
        return
    decision = cutline.decide(**call)
    expected = best(allowed(points, limits), measure) or points[0]
    assert_same(decision.point, expected)
    for name in limits:
        eased = best(allowed(points, without(limits, name)), measure) or points[0]
        if eased.threshold != expected.threshold:
            price = abs(getattr(eased, measure) - getattr(expected, measure))
            assert decision.limit_prices[name] == pytest.approx(price, nan_ok=True)
    assert bool(decision.binding) == (expected.threshold != best(points, measure).threshold)


@given(samples(), limit_sets)
def test_the_smoothed_choice_keeps_its_limits_on_any_rows(rows, limits):
    assume(both_classes(rows) and allowed(candidates(rows), limits))
    decision = cutline.decide(**arguments(rows), **limits)
    assert_same(decision.point, at(rows, decision.threshold))
    assert allowed([decision.point], limits)
    cost = decision.expected_cost
    assert cost.low <= cost.value <= cost.high
    assert decision.good_thresholds[0] <= decision.threshold <= decision.good_thresholds[1]
    json.dumps([decision.to_dict(), decision.policy.to_dict(), told(decision)], allow_nan=False)


def normal_rows(seed, rows=1500):
    labels = np.random.default_rng([seed, 0]).random(rows) < 0.05
    return labels, np.random.default_rng([seed, 1]).normal(size=rows) + 1.5 * labels


def truth(threshold):
    recall, fpr = stats.norm.sf(threshold - 1.5), stats.norm.sf(threshold)
    cost = 1500 * (0.05 * (1 - recall) * 100 + 0.95 * fpr * 5)
    return {"cost": cost, "recall": recall, "precision": recall / (recall + 19 * fpr), "fpr": fpr}


def test_smoothing_cuts_the_regret_and_the_expected_cost_is_honest():
    least = truth(np.linspace(-1, 3, 4001))["cost"].min()
    runs = [cutline.decide(*normal_rows(seed), costs=COSTS) for seed in range(150)]
    true = np.array([truth(run.threshold)["cost"] for run in runs])
    raw = np.array([truth(run.file_optimum.threshold)["cost"] for run in runs])
    assert true.mean() - least < 0.6 * (raw.mean() - least)
    assert np.mean([run.expected_cost.value for run in runs]) == pytest.approx(
        true.mean(), rel=0.02
    )
    assert np.mean([run.file_optimum.cost for run in runs]) < 0.96 * raw.mean()
    covered = [
        run.expected_cost.low <= cost <= run.expected_cost.high
        for run, cost in zip(runs, true, strict=True)
    ]
    assert 0.92 <= np.mean(covered) <= 0.99


def test_a_clean_split_is_not_smoothed_away():
    scores = np.arange(20_000)
    assert cutline.decide(scores >= 19_000, scores, costs=COSTS).point.cost == 0


def test_few_distinct_scores_are_cut_where_the_rates_cross():
    scores, rates = np.repeat([1, 2, 3, 4], 1000), np.repeat([5, 30, 80, 400], 1000)
    assert cutline.decide(np.arange(4000) % 1000 < rates, scores, costs=COSTS).threshold == 3


def test_the_decision_depends_on_neither_row_order_nor_the_scale_of_scores():
    labels, scores = normal_rows(0)
    one, other = (
        cutline.decide(labels, scores, costs=COSTS),
        cutline.decide(labels[::-1], np.exp(scores)[::-1], costs=COSTS),
    )
    assert (one.point.alerts, one.expected_cost) == (other.point.alerts, other.expected_cost)


def test_the_range_of_cost_ratios_ends_where_the_choice_is_five_percent_dearer():
    labels, scores = normal_rows(1)
    decision = cutline.decide(labels, scores, costs=COSTS, exact=True)
    for ratio in decision.good_cost_ratios:
        ev = cutline.evaluate(labels, scores, costs=Costs(ratio, 1))
        assert ev.at(decision.threshold).cost == pytest.approx(1.05 * ev.min_cost().cost)


def test_a_recall_guarantee_is_the_order_statistic_of_the_binomial_test():
    labels, scores = normal_rows(2)
    decision = cutline.decide(labels, scores, costs=Costs(1, 5), min_recall=0.7, confidence=0.95)
    needed = int(stats.binom.isf(0.05, labels.sum(), 0.7)) + 1
    assert decision.threshold == np.sort(scores[labels])[-needed]
    assert (decision.binding, decision.miss_chances) == (("min_recall",), {})


@pytest.mark.parametrize("restated", [False, True])
def test_guaranteed_limits_hold_together_and_bare_ones_often_do_not(restated):
    def broken(seed, confidence):
        labels, scores = normal_rows(seed, 20_000)
        kept = labels | (np.arange(20_000) % 2 == 0) | (not restated)
        limits = {
            "min_precision": 0.25,
            "min_recall": 0.15,
            "max_fpr": 0.2,
            "confidence": confidence,
        }
        decision = cutline.decide(
            labels[kept],
            scores[kept],
            maximize="recall",
            prevalence=0.05 if restated else None,
            **limits,
        )
        true = truth(decision.threshold)
        return true["precision"] < 0.25 or true["recall"] < 0.15 or true["fpr"] > 0.2

    assert np.mean([broken(seed, 0.95) for seed in range(40)]) <= 0.05
    assert np.mean([broken(seed, None) for seed in range(40)]) >= 0.25


def test_without_confidence_a_tight_floor_is_said_to_be_a_toss_up():
    decision = cutline.decide(
        *normal_rows(3, 8000), costs=Costs(1, 5), min_recall=0.7, min_precision=0.05
    )
    assert decision.miss_chances == {"min_precision": 0, "min_recall": pytest.approx(0.5, abs=0.1)}


def test_thin_data_says_how_many_rows_it_would_take(worked):
    labels, scores = np.loadtxt(worked, delimiter=",", skiprows=1).T
    goal = {"maximize": "recall", "min_precision": 0.55, "confidence": 0.95}
    with pytest.raises(InfeasibleError, match="too thin") as thin:
        cutline.decide(labels, scores, **goal)
    times = math.ceil(thin.value.rows_needed / 1500)
    assert 1 < times < 5
    assert cutline.decide(labels.repeat(times), scores.repeat(times), **goal).point.precision > 0.55
    goal["min_precision"] = thin.value.nearest["min_precision"]
    assert cutline.decide(labels, scores, **goal).point.recall > 0


def test_few_positives_are_said_to_be_too_few():
    assert "too few to decide" in cutline.decide(*draw(0, 100), costs=COSTS).notes[0]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"min_precision": 0.3}, 'maximize="recall"'),
        ({"maximize": "recall"}, "Add a limit"),
        ({"maximize": "f1", "max_alerts": 3}, '"recall", "precision" or "specificity"'),
        ({"costs": COSTS, "confidence": 0.95}, "Add min_precision"),
        (
            {"costs": COSTS, "min_recall": 0.5, "confidence": 0.95, "weights": np.arange(4000)},
            "different weights",
        ),
        ({"costs": COSTS, "positive": "fraud", "negative": [0, 1]}, "too few of one class"),
    ],
)
def test_an_unsound_request_is_refused(more, message):
    with pytest.raises(InputError, match=message):
        cutline.decide(*draw(0), **more)


def test_segments_add_up_and_mark_missed_floors_and_small_samples():
    labels, scores = draw(4, 8000)
    region = np.where(
        np.arange(8000) < 100, "tiny", np.where(np.arange(8000) % 2, "weak", "strong")
    )
    scores = np.where(region == "weak", scores / 4, scores)
    decision = cutline.decide(labels, scores, costs=COSTS, min_recall=0.7, by=region)
    found = {segment.segment: segment for segment in decision.segments}
    assert found["weak"].tp == np.sum(labels & (region == "weak") & (scores >= decision.threshold))
    assert sum(segment.cost for segment in found.values()) == decision.point.cost
    assert (found["weak"].missed_floors, found["strong"].missed_floors) == (("min_recall",), ())
    assert "not in 1 of 3 segments" in decision.notes[0]
    assert [name for name in found if found[name].too_small] == ["tiny"]
    with pytest.raises(InputError, match="more than 1,000 values"):
        cutline.decide(labels, scores, costs=COSTS, by=np.arange(8000))


def test_segments_share_a_tie_at_the_top_k():
    ev = cutline.evaluate(
        [1, 0, 1, 0, 0, 0], [0.9, 0.5, 0.5, 0.5, 0.5, 0.1], top_k=2, by=list("aabbab")
    )
    assert {segment.segment: segment.alerts for segment in ev.segments} == {"a": 1.5, "b": 0.5}


def test_rows_of_weight_zero_are_no_observations():
    labels, scores = normal_rows(0)
    goal = {"costs": COSTS, "min_recall": 0.8, "confidence": 0.9}
    weighted = cutline.decide(labels, scores, weights=np.arange(1500) >= 200, **goal)
    assert weighted.threshold == cutline.decide(labels[200:], scores[200:], **goal).threshold
    assert weighted.to_dict()["observations"] == 1300


def test_a_binding_precision_floor_is_expected_to_slip():
    runs = [
        cutline.decide(*normal_rows(seed), costs=COSTS, min_precision=0.3) for seed in range(100)
    ]
    true = np.array([truth(run.threshold)["precision"] for run in runs])
    assert np.mean([run.expected_precision.value for run in runs]) == pytest.approx(
        true.mean(), abs=0.01
    )
    assert np.mean([run.miss_chances["min_precision"] for run in runs]) == pytest.approx(
        np.mean(true < 0.3), abs=0.1
    )


def test_a_tie_that_the_smoothed_optimum_only_touches_is_not_flagged_whole():
    labels, scores = [1, 0, 1, 0] * 50, [0.9, 0.7, 0.6, 0.3] * 50
    assert cutline.decide(labels, scores, costs=cutline.Costs(100, 5)).threshold == 0.6
