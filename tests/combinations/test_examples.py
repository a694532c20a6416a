"""Particular combinations of features, on rows whose answers are known."""

import json
from itertools import product

import numpy as np
import polars as pl
import pytest
from answers import told
from matrix import ends, outcome, streaming

import cutline
from cutline import Costs, InputError, Policy
from cutline.assessment.monitoring.change import clear_causes

SIZE, FIRST_DAY = 20_000, np.datetime64("2025-01-01")
RNG = np.random.default_rng(0)
SCORES = RNG.beta(0.15, 2, SIZE)
LABELS = RNG.random(SIZE) < SCORES
DAYS = FIRST_DAY + RNG.integers(0, 20, SIZE)
SEGMENTS = RNG.integers(0, 3, SIZE)

COSTS = Costs(fn=100, fp=5)
ACTIONS = {
    "approve": {"positive": 100, "negative": 0},
    "review": {"positive": 10, "negative": 3},
    "decline": {"positive": 0, "negative": 40},
}
#: A queue that reaches far below the score at which a check pays.
DEEP_QUEUE = {"time": DAYS, "capacity": 300, "costs": Costs(fn=30, fp=10)}


def daily_triage(capacity, **more):
    return cutline.triage(LABELS, SCORES, actions=ACTIONS, time=DAYS, capacity=capacity, **more)


def card_days(seen):
    """Cards that keep one label and two scores, on each of 20 days with some chance."""
    rng = np.random.default_rng(1)
    label = rng.random(300) < 0.2
    scores = {name: label + rng.normal(size=300) for name in ("old", "new")}
    cards = pl.DataFrame({"card": np.arange(300), "label": label, **scores})
    rows = cards.join(pl.DataFrame({"day": FIRST_DAY + np.arange(20)}), how="cross")
    return rows.filter(rng.random(len(rows)) < seen)


def gap_between_queues(rows, **more):
    queue = {"time": "day", "capacity": 30, "costs": COSTS}
    return cutline.compare("label", ["old", "new"], data=rows, **queue, **more).differences[0].cost


def test_compare_adds_no_threshold_to_a_queue():
    comparison = cutline.compare(LABELS, {"own": SCORES, "coarse": SCORES.round(1)}, **DEEP_QUEUE)
    assert cutline.queue(LABELS, SCORES, **DEEP_QUEUE).total.cost == 48_260
    assert comparison.models["own"].point.cost == 48_260


def test_backtest_adds_no_threshold_to_a_queue():
    backtest = cutline.backtest(LABELS, SCORES, every="week", **DEEP_QUEUE)
    days = cutline.queue(LABELS, SCORES, **DEEP_QUEUE).periods
    tested = days.filter(pl.col("period") >= backtest.periods["period"][0])
    assert backtest.frozen.cost == backtest.retuned.cost == tested["cost"].sum()


def test_clusters_that_span_days_widen_the_gap_between_queues():
    rows = card_days(seen=0.5)
    apart, together = gap_between_queues(rows), gap_between_queues(rows, cluster="card")
    assert together.value == pytest.approx(apart.value)
    assert together.high - together.low > 1.5 * (apart.high - apart.low)


def test_days_that_are_all_alike_leave_doubt_about_the_gap_between_queues():
    gap = gap_between_queues(card_days(seen=1))
    assert gap.low + 1 < gap.value < gap.high - 1


def test_one_place_to_decline_moves_only_each_days_top_row():
    none, one = (daily_triage({"review": 500, "decline": places}) for places in (0, 1))
    before, after = (each.policy.apply(SCORES, time=DAYS) for each in (none, one))
    is_top = np.isin(SCORES, [SCORES[day == DAYS].max() for day in np.unique(DAYS)])
    assert after.tolist() == np.where(is_top, "decline", before).tolist()
    # Declining those pays on average. By bad luck, five of the twenty are harmless here.
    assert (10 * SCORES[is_top] > 37 * (1 - SCORES[is_top])).all()
    assert (none.cost, one.cost) == (34_707, 34_707 + 5 * 37 - 15 * 10)
    assert 'Two actions, "approve" and "review", do as well' in told(one)


def test_a_clear_loss_is_not_called_unclear():
    # Taken at their word, these scores decline a great many good rows.
    trusting = {"rank_by": "expected-loss", "calibrate": False}
    triage = cutline.triage(LABELS, SCORES**0.05, actions=ACTIONS, **trusting)
    assert triage.saving.high < 0
    assert "not clearly cheaper" not in told(triage)
    assert "do better: the rule with all of them costs" in told(triage)


def test_a_slack_capacity_leaves_the_interval_of_the_saving_as_it_is():
    slack, without = (
        daily_triage({"decline": 5, **more}, rank_by="expected-loss").saving
        for more in ({"review": 500}, {})
    )
    assert ends(slack) == pytest.approx(ends(without))
    assert slack.value == pytest.approx(400)
    assert [slack.low, slack.high] == pytest.approx([3, 797], abs=100)


def test_a_tie_for_the_last_review_is_shared_as_in_a_queue():
    rows = pl.DataFrame({"y": LABELS, "s": np.where(SCORES > 0.1, 0.3, 0.01), "day": DAYS})

    def cost(actions, descending):
        data = rows.sort("y", descending=descending)
        places = {"time": "day", "capacity": {"review": 50}}
        return cutline.triage("y", "s", data=data, actions=actions, **places).cost

    assert cost(ACTIONS, True) == pytest.approx(cost(ACTIONS, False), rel=1e-9)
    queue = cutline.queue("y", "s", data=rows, time="day", capacity=50, costs=Costs(100, 3, tp=10))
    two = {name: ACTIONS[name] for name in ("approve", "review")}
    assert cost(two, True) == pytest.approx(queue.total.cost, rel=1e-9)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (cutline.triage, {"actions": ACTIONS, "rank_by": "expected-loss"}),
        (cutline.decide, {"costs": COSTS, "per_segment": "segment"}),
    ],
    ids=["least-cost", "by-segment"],
)
def test_tied_scores_in_two_batches_have_the_same_expected_cost(function, arguments):
    grades = (SCORES.round(2) * 100).round()
    rows = pl.DataFrame({"y": LABELS, "s": grades, "segment": SEGMENTS}).head(3000)
    wanted = function("y", "s", data=rows, **arguments).expected_cost
    with streaming(1500):
        found = function("y", "s", data=rows.lazy(), **arguments).expected_cost
    assert ends(found) == pytest.approx(ends(wanted), rel=1e-9)


def test_segments_meet_two_floors_that_one_threshold_only_just_meets():
    goal = {"costs": COSTS, "min_precision": 0.5, "min_recall": 0.56}
    one = cutline.decide(LABELS, SCORES, **goal).point
    each = cutline.decide(LABELS, SCORES, per_segment=SEGMENTS, **goal).point
    assert each.precision >= 0.5
    assert each.recall >= 0.56
    assert each.cost <= 1.01 * one.cost


def test_a_backtest_at_a_prevalence_does_not_look_ahead():
    def thresholds(labels):
        terms = {"time": DAYS, "every": "day", "prevalence": 0.01, "costs": COSTS}
        return cutline.backtest(labels, SCORES, **terms).periods["threshold"].to_list()

    assert thresholds(LABELS | (DAYS.max() == DAYS)) == thresholds(LABELS)


def test_an_action_too_dear_to_take_changes_nothing():
    actions = ACTIONS | {"sue": {"positive": 1e12, "negative": 1e12}}
    three, four = (
        cutline.triage(LABELS, SCORES, actions=a, exact=True) for a in (ACTIONS, actions)
    )
    assert outcome(four) == outcome(three)
    assert four.cost == 33_600


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("min_recall", 0.95),
        ("min_precision", 0.4),
        ("min_npv", 0.995),
        ("max_fpr", 0.1),
        ("max_alert_rate", 0.15),
    ],
)
def test_a_review_on_late_labels_keeps_the_margin_of_any_guarantee(name, limit):
    old, new = slice(3000), slice(3000, 9000)
    goal = {"costs": COSTS, "confidence": 0.95, name: limit}
    policy = cutline.decide(LABELS[old], SCORES[old], **goal).policy
    delays = np.random.default_rng(1).geometric(0.5, SIZE) - 1
    reported = np.where(LABELS, DAYS + delays, np.datetime64("NaT", "D"))
    late = {"time": DAYS[new], "label_time": reported[new]}
    kept = cutline.review(policy, LABELS[new], SCORES[new], **late).fresh.to_dict()["goal"][name]
    assert kept > limit if name.startswith("min") else kept < limit


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_a_review_of_a_triage_says_why_the_cost_changed(rank_by):
    policy = cutline.triage(LABELS[:5000], SCORES[:5000], actions=ACTIONS, rank_by=rank_by).policy
    review = cutline.review(policy, LABELS[5000:], SCORES[5000:])
    change = review.change
    assert change is not None
    assert change.total == pytest.approx(review.delivered.cost - review.promised["cost"].value)
    parts = change.prevalence + change.model + change.costs
    assert parts == pytest.approx(change.total)
    assert clear_causes(review.change_intervals, review.promised["cost"].value) == []


def _doubled_miss(stored):
    stored["costs"]["actions"]["approve"]["positive"]["constant"] = 200


def _no_costs(stored):
    stored["costs"] = None


@pytest.mark.parametrize(
    ("rank_by", "edit"),
    list(product(["expected-loss", "score"], [_doubled_miss, _no_costs])),
)
def test_a_triage_policy_whose_costs_are_not_its_rules_is_refused(rank_by, edit, tmp_path):
    triage = cutline.triage(LABELS[:2000], SCORES[:2000], actions=ACTIONS, rank_by=rank_by)
    stored = triage.policy.to_dict()
    edit(stored)
    (tmp_path / "policy.json").write_text(json.dumps(stored))
    with pytest.raises(InputError) as refusal:
        Policy.load(tmp_path / "policy.json")
    assert "costs" in str(refusal.value).replace(str(tmp_path), "")
