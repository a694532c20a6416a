import json

import numpy as np
import polars as pl
import pytest
from answers import told
from hypothesis import settings
from oracles import draw

import cutline
from cutline import Costs
from cutline.assessment.monitoring.change import clear_causes
from cutline.results.policy import record_of

COSTS = Costs(fn=100, fp=5)


def rows(seed, size=20_000, prevalence=0.05, shift=0.0):
    rng = np.random.default_rng(seed)
    labels = rng.random(size) < prevalence
    return labels, rng.normal(size=size) + 1.5 * labels + shift


def days(size=20_000, count=20):
    return np.datetime64("2024-01-01") + np.arange(size) % count


@pytest.fixture(scope="module")
def policy():
    return cutline.decide(*rows(0), costs=COSTS).policy


def test_noise_alone_keeps_the_policy():
    """At most 5% of reviews say "revise". CUTLINE_EXAMPLES sets the runs for each goal."""
    goals = {
        "least cost": {},
        "recall floor": {"min_recall": 0.9},
        "precision floor": {"min_precision": 0.4, "maximize": "recall"},
    }
    runs, promised = settings().max_examples, 0.05

    def is_revised(seed, goal):
        policy = cutline.decide(*rows([seed, 0]), costs=COSTS, **goal).policy
        return cutline.review(policy, *rows([seed, 1])).verdict == "revise"

    revised = {
        name: sum(is_revised(seed, goal) for seed in range(runs)) for name, goal in goals.items()
    }
    assert max(revised.values()) <= promised * runs, revised


@pytest.mark.parametrize(
    ("world", "costs", "cause"),
    [
        ({}, Costs(400, 5), "costs"),
        ({"prevalence": 0.2}, None, "prevalence"),
        ({"shift": 0.8}, None, "model"),
        ({"shift": -0.8}, None, "model"),
    ],
)
def test_a_real_change_is_revised_and_put_down_to_its_cause(policy, world, costs, cause):
    review = cutline.review(policy, *rows(1, **world), costs=costs)
    change = review.change
    assert (review.verdict, change.largest) == ("revise", cause)
    assert change.total == pytest.approx(review.delivered.cost - review.promised["cost"].value)
    assert change.prevalence + change.model + change.costs == pytest.approx(change.total)
    assert cutline.review(review.policy, *rows(2, **world)).verdict == "keep"
    json.dumps(review.to_dict(), allow_nan=False)


def test_more_rows_are_no_cause_of_a_change(policy):
    labels, scores = rows(0)
    review = cutline.review(policy, labels.repeat(2), scores.repeat(2), costs=Costs(300, 15))
    base, change = review.delivered.cost / 3, review.change
    assert review.promised["cost"].value == 2 * record_of(policy).expected["cost"].value
    assert (change.prevalence, change.costs) == pytest.approx((0, 2 * base), rel=0.005)
    assert review.verdict == "keep"


def test_two_causes_share_their_joint_effect_equally(policy):
    labels, scores = rows(0)
    more = np.append(np.arange(len(labels)), np.flatnonzero(labels))
    alone, both = (
        cutline.review(policy, labels[more], scores[more], costs=costs)
        for costs in (None, Costs(300, 15))
    )
    # At three times the costs, prevalence has three times its effect. It is given the mean.
    assert both.change.prevalence == pytest.approx(2 * alone.change.prevalence, rel=0.005)


def test_a_floor_is_broken_only_when_the_breach_is_clear_and_material():
    policy = cutline.decide(*rows(0), costs=Costs(1, 5), min_recall=0.8).policy
    review = cutline.review(policy, *rows(1, shift=-0.4))
    assert review.reasons[0].startswith("Recall is 0.6")
    few = cutline.review(policy, *rows(2, size=300, shift=-0.4)).limits["min_recall"]
    assert (few.met, few.broken) == (False, False)
    labels, scores = (column.repeat(20) for column in rows(0))
    slight = cutline.review(policy, labels, scores - 0.05).limits["min_recall"]
    assert slight.delivered.high < 0.8
    assert not slight.broken


def test_a_ceiling_on_alerts_follows_the_volume_unless_a_capacity_is_given():
    policy = cutline.decide(*rows(0), costs=COSTS, max_alerts=1000).policy
    assert cutline.review(policy, *rows(1, 40_000)).limits["max_alerts"].limit == 2000
    review = cutline.review(policy, *rows(1, 40_000), capacity=1000)
    assert "over the ceiling of 1,000" in review.reasons[0]
    assert review.fresh.point.alerts <= 1000


def test_limits_that_can_no_longer_be_met_leave_no_policy_to_save():
    policy = cutline.decide(*rows(0), costs=COSTS, min_precision=0.2, min_recall=0.6).policy
    review = cutline.review(policy, rows(1)[0], rows(2)[1])
    assert (review.verdict, review.fresh) == ("revise", None)
    with pytest.raises(cutline.InfeasibleError):
        _ = review.policy


def test_an_overdue_policy_is_reported_kept_and_renewed(policy, tmp_path):
    policy.save(tmp_path / "p.json", note="agreed", review_by="2020-01-01")
    review = cutline.review(cutline.Policy.load(tmp_path / "p.json"), *rows(1))
    assert (review.verdict, review.overdue) == ("keep", True)
    assert "overdue" in review.notes[0]
    kept = review.policy
    assert (kept.overdue, kept.threshold, kept.note) == (False, policy.threshold, "agreed")


def test_periods_add_up_and_one_class_can_be_reviewed(policy):
    review = cutline.review(policy, *rows(1), time=days(), per="week")
    assert (review.periods.height, review.periods["cost"].sum()) == (3, review.delivered.cost)
    quiet = cutline.review(policy, *rows(1, 100, prevalence=0))
    assert (quiet.verdict, quiet.fresh) == ("keep", None)
    assert "undefined" in str(quiet)


def test_a_queue_is_revised_for_capacity_or_costs_and_not_for_noise():
    policy = cutline.queue(*rows(0), time=days(), capacity=50, costs=COSTS).policy

    def review(**more):
        return cutline.review(policy, *rows(1), time=days(), **more)

    assert review().verdict == review(capacity=51).verdict == "keep"
    assert "can now check 30" in review(capacity=30).reasons[0]
    assert (review(capacity=150).verdict, review(capacity=150).policy.capacity) == ("revise", 150)
    dearer = review(costs=Costs(100, 300))
    assert (dearer.verdict, dearer.change.largest) == ("revise", "costs")
    assert dearer.policy.threshold > 2


@pytest.mark.parametrize("size", [10_000, 24_000, 80_000])
def test_a_queue_s_promise_goes_by_its_periods(size):
    policy = cutline.queue(*rows(0), time=days(), capacity=100, costs=COSTS).policy
    review = cutline.review(policy, *rows(1, size), time=days(size))
    promised, delivered = review.promised, review.delivered
    assert promised["alerts"].value == pytest.approx(delivered.alerts) == 2_000
    for name in ("precision", "recall", "cost"):
        assert promised[name].value == pytest.approx(getattr(delivered, name), rel=0.15)
    assert review.alarms == ()
    assert clear_causes(review.change_intervals, promised["cost"].value) == []


def test_a_ranking_runs_on_its_own_costs_and_is_charged_the_new_ones():
    labels, chances = draw(0, 20_000)
    data = pl.DataFrame(
        {"y": labels, "s": chances, "amount": np.random.default_rng(1).lognormal(4, 1, 20_000)}
    )
    decision = cutline.decide(
        "y", "s", data=data, costs=Costs("amount", 5), rank_by="expected-loss"
    )
    review = cutline.review(decision.policy, data=data, costs=Costs(20, 5))
    assert review.delivered.cost == 20 * decision.point.fn + 5 * decision.point.fp
    assert review.verdict == "revise"


def test_arrays_and_a_table_never_give_two_verdicts_on_a_ranking():
    labels, chances = draw(0, 20_000)
    amounts = np.random.default_rng(1).lognormal(4, 1, 20_000)
    data = {"y": labels, "s": chances, "amount": amounts}
    policy = cutline.decide(
        "y", "s", data=data, costs=Costs("amount*0.8 + 20", 5), rank_by="expected-loss"
    ).policy
    for alarm in (5, 50):
        table = cutline.review(policy, data=data, costs=Costs("amount*0.8 + 20", alarm))
        arrays = cutline.review(policy, labels, chances, costs=Costs(amounts * 0.8 + 20, alarm))
        assert (arrays.verdict, arrays.delivered) == (table.verdict, table.delivered)
    assert cutline.review(policy, data=data, costs=Costs("amount*4", 5)).verdict == "revise"
    for other in (amounts * 4, amounts / 4, 20):
        with pytest.raises(cutline.InputError, match="ranks by its own cost fn"):
            cutline.review(policy, labels, chances, costs=Costs(other, 5))


def test_a_campaign_decided_in_2008_is_revised_by_2010(reference):
    calls = pl.read_csv(reference / "data/bank_marketing.csv")
    old, new = (calls.filter(pl.col("date").str.starts_with(year)) for year in ("2008", "2010"))
    policy = cutline.decide("subscribed", "score_gbm", data=old, costs=Costs("value", 3)).policy
    review = cutline.review(policy, data=new)
    assert review.verdict == "revise"
    assert review.change.prevalence > 0


def test_a_queue_may_be_revised_to_check_nothing(tmp_path):
    policy = cutline.queue(*rows(0), time=days(), capacity=50, costs=COSTS).policy
    cutline.review(policy, *rows(1), time=days(), costs=Costs(1, 500)).policy.save(
        tmp_path / "p.json"
    )
    revised = cutline.Policy.load(tmp_path / "p.json")
    assert not revised.apply(rows(2)[1], time=days()).any()
    assert str(revised).startswith("Check nothing.")


def test_a_queue_that_was_always_too_long_is_told_so_and_kept():
    policy = cutline.queue(*rows(0), time=days(), capacity=600, costs=COSTS).policy
    review = cutline.review(policy, *rows(1), time=days())
    assert review.verdict == "keep"
    fresh = cutline.decide(*rows(1), costs=COSTS).expected_cost.value
    assert review.saving.value == pytest.approx(review.delivered.cost - fresh, rel=0.02)
    assert "was so when the policy was made" in review.notes[0]
    assert cutline.review(policy, *rows(1, prevalence=0.02), time=days()).verdict == "revise"


def test_notes_tell_of_a_broken_model_and_of_costs_that_were_not_kept(policy):
    assert "look at the model" in cutline.review(policy, rows(1)[0], rows(2)[1]).notes[0]
    assert "old costs" in cutline.review(policy, *rows(1), costs=Costs(200, 10)).notes[0]


def test_a_verdict_is_given_where_a_guarantee_can_no_longer_be():
    labels, chances = draw(0, 20_000)
    goal = {"min_recall": 0.7, "confidence": 0.95, "rank_by": "expected-loss"}
    review = cutline.review(
        cutline.decide(labels, chances, costs=COSTS, **goal).policy, labels, chances / 4
    )
    assert (review.verdict, review.fresh) == ("revise", None)


def test_a_fresh_rule_is_shown_only_if_it_differs(policy):
    assert "A fresh rule" not in told(cutline.review(policy, *rows(0)))
    assert "A fresh rule" in told(cutline.review(policy, *rows(1)))
