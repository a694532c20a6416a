"""Writing a log: who is drawn, who is forced, and what is refused."""

import hashlib
from itertools import product

import numpy as np
import polars as pl
import pytest
from answers import told
from exported import (
    ACTIONS,
    DECLINES,
    FIXED,
    ROWS,
    changed,
    decide,
    make_rows,
    policy_of,
    queue,
    triage,
)

import cutline
from cutline import Costs, InputError, Policy
from cutline.results.policy import record_of
from cutline.rules.capacity import Capacity

MANY = make_rows(30_000, seed=1)


def test_a_log_has_its_five_columns_and_agrees_with_apply():
    policy = policy_of("logged least cost")
    log = policy.log(data=ROWS)
    assert log.columns == ["action", "reason", "observed", "propensity", "policy"]
    assert log["action"].to_list() == policy.apply(data=ROWS).tolist()
    ruled = triage("raw", ACTIONS, rank_by="expected-loss").apply(data=ROWS)
    drawn = (log["reason"] == "holdout").to_numpy()
    assert log["action"].to_list() == np.where(drawn, "승인", ruled).tolist()
    assert (log["observed"].to_numpy() == (drawn | (ruled != "decline"))).all()
    assert ((log["propensity"].to_numpy() < 1) <= (ruled == "decline")).all()


def test_the_draw_is_the_one_that_the_manual_gives():
    log = policy_of("holdout").log(data=ROWS)
    salt = policy_of("holdout").to_dict()["log"]["salt"]
    texts = (f"{salt}:{key}" for key in ROWS["payment"])
    draws = [int(hashlib.md5(text.encode()).hexdigest()[:8], 16) / 2**32 for text in texts]
    assert (log["observed"] == (pl.Series(draws) < log["propensity"])).all()


@pytest.mark.parametrize(("reason", "share"), list(product(["holdout", "audit"], [0.02, 0.6])))
def test_a_share_is_the_mean_of_chances_that_are_true_and_never_0(reason, share):
    costs = Costs("amount", 30)
    answer = cutline.decide("y", "p", data=MANY, costs=costs, key="id", **{reason: share})
    log = answer.policy.log(data=MANY)
    own = log.filter((MANY["p"] >= answer.threshold) == (reason == "holdout"))
    assert own["propensity"].mean() == pytest.approx(share, rel=0.01)
    assert share / 4 <= own["propensity"].min() < share < own["propensity"].max() <= 1
    assert own["observed"].sum() == pytest.approx(
        share * len(own), abs=4 * (share * len(own)) ** 0.5
    )
    assert not log.filter(reason=reason)["flagged"].any()
    (sample,) = answer.samples.values()
    assert sample.rows == pytest.approx(own["propensity"].sum())
    extra = np.where(MANY["y"], MANY["amount"], -30) if reason == "holdout" else 30
    chances = (
        log["propensity"].to_numpy()
        * ((MANY["p"] >= answer.threshold) == (reason == "holdout")).to_numpy()
    )
    assert answer.holdout_cost.value == pytest.approx(np.sum(chances * extra))
    assert answer.holdout_cost.low < answer.holdout_cost.value < answer.holdout_cost.high
    assert answer.expected_cost == cutline.decide("y", "p", data=MANY, costs=costs).expected_cost


def test_a_holdout_favours_the_rows_that_are_cheap_to_let_through():
    policy = decide(costs=Costs("amount", 9), holdout=0.1, key="id")
    log = policy.log(data={"p": [0.8, 0.8], "amount": [20, 900], "id": [1, 2]})
    assert log["propensity"][0] > 2 * log["propensity"][1]


def test_the_answer_says_what_the_sample_costs_and_when_it_is_enough():
    few, many = (
        cutline.triage(
            "y", "p", data=ROWS, actions=FIXED, time="at", holdout={"decline": share}, key="id"
        )
        for share in (0.02, 0.2)
    )
    assert few.days_needed == pytest.approx(10 * many.days_needed, rel=0.25)
    assert f"after about {few.days_needed} days of log" in told(few)
    assert few.to_dict()["holdout_cost"] == few.holdout_cost.to_dict()


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_forced_rows_take_their_places_first(rank_by):
    policy = triage(capacity={"review": 2}, rank_by=rank_by, override="listed")
    policy = changed(policy, capacity=Capacity({"review": (2,) * 7}))
    rows = pl.DataFrame({"p": [0.0, 0.3, 0.3, 1.0], "listed": ["review", None, "", "approve"]})
    log = policy.log(data=rows)
    assert log["reason"].to_list() == ["override", "rule", "rule", "override"]
    assert log["action"].gather([0, 3]).to_list() == ["review", "approve"]
    assert (log["action"] == "review").sum() <= 2
    assert set(policy.apply(data=rows.with_columns(listed=pl.lit("review")))) == {"review"}


def test_a_queue_counts_forced_rows_past_its_capacity():
    answer = cutline.queue("y", "p", data=ROWS, time="at", capacity=2, override="forced")
    flagged = answer.policy.apply(data=ROWS)
    assert answer.total.alerts == flagged.sum() > 2 * answer.periods.height
    assert flagged[(ROWS["forced"] == "flag").fill_null(False)].all()


def test_a_forced_row_stands_for_no_other():
    policy = policy_of("logged queue")
    log = policy.log(data=ROWS).filter(reason="override")
    assert set(log["propensity"]) == {0}
    assert not log["observed"].any()
    # Fraud on an allow-list says nothing of where the rule should cut.
    spoilt = ROWS.with_columns(y=pl.col("y") | (pl.col("forced") == "pass").fill_null(False))
    found = [
        cutline.decide("y", "p", data=rows, costs=Costs(30, 9), override="forced")
        for rows in (ROWS, spoilt)
    ]
    assert found[0].threshold == found[1].threshold
    assert found[1].point.fn > found[0].point.fn


def test_the_plan_is_saved_and_outlives_a_review(tmp_path):
    policy = triage(capacity={"review": 15}, time="at", override="listed", **DECLINES)
    policy.save(tmp_path / "p.json")
    assert Policy.load(tmp_path / "p.json") == policy
    rows = MANY.hstack(policy.log(data=MANY))
    dearer = FIXED | {"decline": {"positive": 0, "negative": 8}}
    review = cutline.review(policy, data=rows, actions=dearer, capacity={"review": 9})
    new = record_of(review.policy)
    assert review.verdict == "revise"
    assert (new.log.samples["decline"].share, new.log.overrides) == (0.3, True)
    assert (new.columns["key"], new.columns["override"]) == ("payment", "listed")
    assert new.id != record_of(policy).id


def test_a_live_cut_off_keeps_the_plan():
    live = policy_of("logged queue").live()
    assert set(live.log(data=ROWS)["reason"]) == {"rule", "holdout", "audit", "override"}


def test_a_policy_with_no_plan_logs_that_it_saw_everything():
    log = policy_of("threshold").log(data=ROWS)
    assert log.select("reason", "observed", "propensity").unique().rows() == [("rule", True, 1)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: decide(holdout=0.1), "Name the column of those with key"),
        (lambda: decide(holdout=5, key="id"), "for 5%, write 0.05"),
        (lambda: decide(audit=0, key="id"), "above 0"),
        (lambda: triage(holdout=0.1, key="id"), "as in decline=0.05"),
        (lambda: triage(holdout={"approve": 0.1}, key="id"), '"review" or "decline"'),
        (lambda: queue(entity="card", audit=0.1, key="id"), "audit cannot be used with entity"),
        (
            lambda: decide(override="listed"),
            r'"listed" is no action in \d+ rows: row 2 .*\n.*"flag"',
        ),
        (
            lambda: policy_of("holdout").apply(data={"p": [0.1, 0.9], "payment": [7, None]}),
            r'"payment" is missing in 1 row: row 2',
        ),
        (
            lambda: policy_of("holdout").apply_one({"p": 0.9, "payment": " "}),
            '"payment" is missing',
        ),
        (lambda: policy_of("holdout").apply([0.9]), "needs each row's key"),
        (
            lambda: policy_of("forced segments").apply_one(
                {"p": 0.9, "region": "7", "forced": "ok"}
            ),
            '"forced" is no action',
        ),
    ],
)
def test_what_cannot_be_logged_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
