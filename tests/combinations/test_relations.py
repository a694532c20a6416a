"""Answers that must agree with each other, or be no worse."""

import polars as pl
import pytest
from matrix import (
    BY_LOSS,
    BY_SCORE,
    ROWS,
    RULES,
    TWO_ACTIONS,
    Cell,
    answer,
    cells,
    ends,
    expected_cost,
    outcome,
    payments,
)
from scipy import stats

import cutline

SLACK = 1_000_000
#: A rule is clearly dearer from this many times another's cost. Less is within these rows' noise.
CLEARLY = 1.03
#: The threshold in use, which is well above the best.
CURRENT = 0.4

WITH_ACTIONS = [name for name, rule in RULES.items() if "actions" in rule.arguments]
UNLIMITED = [name for name in WITH_ACTIONS if "capacity" not in RULES[name].arguments]


def cost(result):
    return outcome(result)["cost"]


def width(estimate):
    return estimate.high - estimate.low


def with_two_actions(cell, **more):
    shared = {name: value for name, value in cell.arguments.items() if name != "costs"}
    return cutline.triage(data=cell.frame, actions=TWO_ACTIONS, **shared | more)


@pytest.mark.parametrize("cell", cells(8, rules=WITH_ACTIONS), ids=str)
def test_another_action_is_no_worse(cell):
    full = answer(cell)
    assert full.cost <= CLEARLY * min(pair.cost for pair in full.pairs)
    assert full.saving.high >= 0


@pytest.mark.parametrize("ranking", [BY_SCORE, BY_LOSS], ids=["score", "loss"])
@pytest.mark.parametrize("time", [None, "day"])
@pytest.mark.parametrize("reviews", [30, 600])
def test_another_place_is_no_worse(ranking, time, reviews):
    costs = [
        cost(Cell("bands").fit(**ranking, time=time, capacity={"review": reviews, "decline": n}))
        for n in (0, 1, 10, SLACK)
    ]
    for position, more in enumerate(costs[1:], 1):
        assert more <= CLEARLY * min(costs[:position]), costs


@pytest.mark.parametrize("time", [None, "day"])
@pytest.mark.parametrize("cell", cells(8, 1, rules=UNLIMITED), ids=str)
def test_a_slack_capacity_equals_none(cell, time):
    slack = cell.fit(capacity={"review": SLACK}, time=cell.arguments.get("time", time))
    assert outcome(slack) == pytest.approx(outcome(answer(cell)), rel=1e-9)
    assert slack.expected_cost.value == pytest.approx(answer(cell).expected_cost.value, rel=1e-9)


@pytest.mark.parametrize("cell", cells(2, rules=["threshold", "threshold-by-loss"]), ids=str)
def test_a_queue_with_room_for_all_equals_its_threshold(cell):
    decision = answer(cell)
    bar = {"threshold": decision.threshold} if decision.rank_by == "score" else {}
    queue = cutline.queue(data=cell.frame, capacity=SLACK, **cell.arguments | {"time": "day"} | bar)
    assert outcome(queue) == pytest.approx(outcome(decision), rel=1e-9)


@pytest.mark.parametrize("cell", cells(rules=["by-segment"]), ids=str)
def test_a_threshold_for_each_segment_is_no_worse(cell):
    each, one = answer(cell), answer(Cell("threshold", cell.rows))
    assert each.segment_saving.high >= 0
    assert each.expected_cost.value <= one.expected_cost.high


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_segments_meet_any_limits_that_one_threshold_meets(tied, exact):
    point = cutline.evaluate(**BY_SCORE, data=payments(tied)).at(0.3)
    floors = {"min_precision": point.precision - 1e-9, "min_recall": point.recall - 1e-9}
    one, each = (
        Cell(rule, tied=tied).fit(exact=exact, **floors) for rule in ("threshold", "by-segment")
    )
    assert each.point.precision >= floors["min_precision"]
    assert each.point.recall >= floors["min_recall"]
    assert cost(each) <= CLEARLY * cost(one)


@pytest.mark.parametrize(
    "cell",
    [
        *cells(2, rules=["threshold", "threshold-by-loss"]),
        *cells(rules=["threshold", "threshold-by-loss"], rows=["plain"], tied=True),
    ],
    ids=str,
)
def test_a_triage_of_two_actions_equals_a_threshold(cell):
    triage = with_two_actions(cell)
    assert outcome(triage) == pytest.approx(outcome(answer(cell)), rel=1e-9)
    # The two may be resampled by different draws.
    wanted = answer(cell).expected_cost
    assert ends(triage.expected_cost) == pytest.approx(ends(wanted), abs=0.1 * width(wanted))


@pytest.mark.parametrize(
    "cell",
    [
        *cells(2, rules=["queue", "queue-by-loss"]),
        *cells(rules=["queue", "queue-by-loss"], rows=["plain", "counts"], tied=True),
    ],
    ids=str,
)
def test_a_triage_of_two_actions_with_a_daily_capacity_equals_a_queue(cell):
    # Every row that these places reach is worth checking, so the band's lower end is idle.
    triage, queue = with_two_actions(cell, capacity={"review": 30}), cell.fit(capacity=30)
    assert outcome(triage) == pytest.approx(outcome(queue), rel=1e-9)
    assert triage.expected_cost.value == pytest.approx(expected_cost(queue)[0], rel=0.01)


@pytest.mark.parametrize("cell", cells(2, rules=["threshold"]), ids=str)
def test_the_price_of_an_agreed_threshold_is_the_saving_against_it(cell):
    price, saving = cell.fit(threshold=CURRENT).adoption.price, cell.fit(current=CURRENT).saving
    assert ends(price) == pytest.approx(ends(saving), rel=1e-9)


@pytest.mark.parametrize("cell", cells(rules=["threshold"]), ids=str)
def test_a_review_gives_a_saving_the_same_interval_at_its_own_level(cell):
    decision, policy = cell.fit(current=CURRENT), cell.fit(threshold=CURRENT).policy
    review = cutline.review(policy, data=cell.frame, **cell.of_rows)
    own, wanted = review.saving, decision.saving
    if ROWS[cell.rows].estimated:  # A review also has the policy's chances to estimate labels by.
        assert review.fresh.threshold == pytest.approx(decision.threshold, rel=0.05)
        assert own.low < wanted.low < own.value < wanted.high < own.high
        assert own.value == pytest.approx(wanted.value, abs=(wanted.high - wanted.low) / 8)
        return
    assert review.fresh.threshold == decision.threshold
    assert own.value == pytest.approx(wanted.value, rel=1e-9)
    # From 95% to 98%. A skewed interval's margins grow by a little more on one side, and less on
    # the other.
    wider = stats.norm.ppf(0.99) / stats.norm.ppf(0.975)
    margins = [wider * (wanted.value - wanted.low), wider * (wanted.high - wanted.value)]
    assert [own.value - own.low, own.high - own.value] == pytest.approx(margins, rel=0.08)


@pytest.mark.parametrize("cell", cells(2, 1, rules=["threshold"]), ids=str)
def test_a_comparison_gives_a_saving_the_same_interval(cell):
    # With one score for every row and cheap checks, the rule flags them all beyond any doubt.
    rows, costs = cell.frame.with_columns(flat=pl.lit(0.5)), cutline.Costs(fn="amount", fp=3)
    both = cutline.compare("label", ["score", "flat"], data=rows, costs=costs, **cell.of_rows)
    flat, saving = both.models["flat"], cell.fit(costs=costs, current=0).saving
    assert (flat.point.alert_rate, flat.expected) == pytest.approx((1, flat.point.cost))
    gap = both.differences[0].cost
    turned = [-gap.value, -gap.high, -gap.low]
    assert turned == pytest.approx(ends(saving), abs=0.04 * width(saving))
