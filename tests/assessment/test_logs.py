"""Reading a log, against the labels that it hides."""

import datetime

import numpy as np
import polars as pl
import pytest
from simulated import COSTS, DAY, LATE, decide, export, month_end, payments, truth

import cutline
from cutline import InputError, InsufficientEvidenceError

ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    "review": {"positive": 8, "negative": 4},
    "decline": {"positive": 0, "negative": "amount*0.3"},
}
LOG = {"observed": "observed", "propensity": "propensity"}


def drawn(rows, propensity, seed=0):
    """The rows as another system would log them."""
    rows = rows.with_columns(propensity=propensity)
    observed = pl.Series(np.random.default_rng(seed).random(len(rows))) < rows["propensity"]
    return rows.with_columns(
        observed=observed,
        fraud=pl.when(observed).then("fraud"),
        reported=pl.when(observed).then("reported"),
    )


def by_amount(rows, seed=0):
    """Let dear rows through far less often: no guess from the scores could know that."""
    chance = (8 / pl.col("amount")).clip(0.05, 0.9)
    return drawn(rows, pl.when(pl.col("score") >= 0.3).then(chance).otherwise(1.0), seed)


def policy_of(share=0.2, **more):
    rows = payments(99, first=-5, months=5).with_row_index("id")
    terms = {"actions": ACTIONS, "time": "time", "holdout": {"decline": share}, "key": "id"}
    return cutline.triage("fraud", "score", data=rows, **terms | more).policy


def run(policy, rows):
    rows = rows.with_row_index("id")
    rows = rows.hstack(policy.log(data=rows))
    soon = (
        pl.when(action="review").then(pl.col("time") + pl.duration(hours=1)).otherwise("reported")
    )
    return rows.with_columns(
        fraud=pl.col("fraud") & pl.col("observed"),
        reported=pl.when(pl.col("fraud") & pl.col("observed")).then(soon),
    )


def test_an_uneven_sample_gives_the_true_figures_for_any_score():
    rows = payments(0, rows=60_000).with_columns(other=pl.col("score") * pl.col("amount") / 40)
    for score in ("score", "other"):
        found = cutline.decide(
            "fraud", score, data=by_amount(rows), costs=COSTS, threshold=0.6, **LOG
        )
        wanted = cutline.evaluate("fraud", score, data=rows, costs=COSTS).at(0.6)
        assert found.point.alerts == pytest.approx(wanted.alerts)
        assert (found.point.cost, found.point.tp) == pytest.approx(
            (wanted.cost, wanted.tp), rel=0.07
        )


def test_blocked_is_not_observed():
    rows = by_amount(payments(0)).with_columns(blocked=~pl.col("observed"))
    one, other = decide(rows, **LOG), decide(rows, blocked="blocked", propensity="propensity")
    assert one.to_dict() == other.to_dict()


def test_the_cost_of_a_holdout_has_an_interval_as_wide_as_its_spread():
    costs = cutline.Costs(fn=1, fp="amount")  # Nearly all of it is on the rows that are hidden.
    answers = [
        decide(by_amount(payments(seed, rows=12_000), seed), costs=costs, threshold=0.3, **LOG)
        for seed in range(60)
    ]
    values, lows, highs = np.array([[*a.expected_cost.to_dict().values()] for a in answers]).T
    assert np.mean(highs - lows) / 3.92 == pytest.approx(values.std(), rel=0.25)
    assert values.mean() == pytest.approx(
        cutline.evaluate("fraud", "score", data=payments(0, rows=1_200_000), costs=costs)
        .at(0.3)
        .cost
        / 100,
        rel=0.03,
    )


@pytest.mark.parametrize("columns", [{}, {"taken": "action"}, {"propensity": "propensity"}])
def test_declines_that_were_let_through_are_as_slow_as_approvals(columns):
    whole = payments(1, months=3, rows=60_000)
    score, day = pl.col("score"), month_end(2)
    rows = drawn(whole, pl.when(score >= 0.6).then(0.2).otherwise(1.0))
    is_checked = (score >= 0.1) & (score < 0.6)
    rows = rows.with_columns(
        action=pl.when(is_checked)
        .then(pl.lit("review"))
        .when("observed")
        .then(pl.lit("approve"))
        .otherwise(pl.lit("decline")),
        reported=pl.when(is_checked & pl.col("fraud"))
        .then(pl.col("time") + DAY / 24)
        .otherwise("reported"),
    )
    found = decide(
        export(rows, day), threshold=0.6, observed="observed", as_of=day, **LATE, **columns
    )
    assert found.point.precision == pytest.approx(truth(whole, 0.6).precision, abs=0.06)
    assert len(set(found.labels.median_delay_days.values())) == 2


def test_each_action_has_its_own_delay():
    whole, day = payments(2, months=4, rows=30_000), month_end(3)
    band = np.searchsorted([0.1, 0.4], whole["score"])
    waits = (
        DAY * np.array([20, 0.05, 4])[band] * np.random.default_rng(0).lognormal(0, 0.4, len(band))
    )
    rows = whole.with_columns(
        action=np.array(["approve", "review", "call"])[band],
        reported=pl.when("fraud").then(pl.Series(whole["time"].to_numpy() + waits)),
    )
    labels = decide(export(rows, day), taken="action", as_of=day, **LATE).labels
    assert labels.median_delay_days == pytest.approx(
        {"approve": 20, "review": 0.05, "call": 4}, rel=0.2, abs=0.03
    )
    assert labels.estimated_positives == pytest.approx(whole["fraud"].sum(), rel=0.03)


def test_rows_with_no_chance_are_counted_apart():
    rows = by_amount(payments(0, rows=20_000))
    barred = drawn(payments(1, rows=500), pl.lit(0.0))
    both, alone = decide(pl.concat([rows, barred]), **LOG), decide(rows, **LOG)
    assert (both.point, both.labels.unobservable) == (alone.point, 500)
    assert "500 rows have a propensity of 0" in " ".join(both.notes)


def test_a_log_with_no_sample_gives_no_rule():
    rows = drawn(payments(0), (pl.col("score") < 0.3).cast(float))
    with pytest.raises(InsufficientEvidenceError, match=r"Waiting will not help.*holdout") as error:
        decide(rows, **LOG)
    assert error.value.wait_until is None


@pytest.mark.parametrize(
    ("propensity", "observed", "message"),
    [
        (1.5, True, "outside 0 to 1"),
        (-0.1, False, "outside 0 to 1"),
        (0.0, True, "0 for an observed row"),
        (1.0, False, "1 for a row with no outcome"),
        (None, True, "missing"),
    ],
)
def test_an_impossible_row_is_named(propensity, observed, message):
    rows = by_amount(payments(0)).with_columns(pl.col("fraud").fill_null(False))
    rows[7, "propensity"], rows[7, "observed"] = propensity, observed
    with pytest.raises(InputError, match=f'"propensity" is {message}.* 1 row: row 8 '):
        decide(rows, **LOG)


def test_a_review_finds_its_own_log_and_the_sample_s_cost():
    policy, whole = policy_of(), payments(3, months=3, rows=20_000)
    rows = run(policy, whole)
    review, clear = (cutline.review(policy, data=each) for each in (rows, whole))
    assert (review.verdict, review.alarms, review.wait_until) == ("keep", (), None)
    assert review.delivered.cost == pytest.approx(clear.delivered.cost, rel=0.02)
    extra = pl.when("fraud").then("amount").otherwise(-0.3 * pl.col("amount"))
    spent = rows.filter(reason="holdout").select(extra.sum()).item()
    assert review.holdout_cost.value == pytest.approx(spent, rel=0.1)
    assert clear.confirmed_cost == pytest.approx(clear.delivered.cost)
    assert "lack its log's columns" in " ".join(clear.notes)


def test_the_labels_in_hand_raise_an_alarm_and_set_a_floor_under_the_cost():
    policy, day = policy_of(), month_end(0)
    whole = payments(4, rows=20_000)
    attack = (pl.col("score") < 0.01) & (pl.col("amount") > 45)
    whole = whole.with_columns(
        fraud=pl.col("fraud") | attack,
        reported=pl.when(attack).then(pl.col("time") + DAY * 14).otherwise("reported"),
    )
    rows = export(run(policy, whole.with_columns(reported=pl.col("reported") + DAY * 3)), day)
    review = cutline.review(policy, data=rows, label_time="reported", as_of=day)
    ruled = pl.when(reason="holdout").then(pl.lit("decline")).otherwise("action")
    floor = pl.when(ruled == "review").then(4 + 4 * pl.col("fraud"))
    floor = floor.when((ruled == "approve") & pl.col("fraud")).then("amount")
    assert review.confirmed_cost == pytest.approx(rows.select(floor.sum()).item())
    assert any("expected by now" in each for each in review.alarms)
    assert not any("under" in alarm for alarm in review.alarms)


def test_a_wait_has_a_date_or_says_what_will_help():
    policy, day = policy_of(), datetime.date(2025, 1, 12)
    rows = run(policy, payments(5, rows=20_000))
    early = cutline.review(policy, data=export(rows, day), label_time="reported", as_of=day)
    assert early.verdict == "wait"
    assert day < early.wait_until == datetime.date.fromisoformat(early.to_dict()["wait_until"])
    assert str(early).startswith(f"Wait until {early.wait_until}")
    few = cutline.review(policy, data=rows.head(200))
    assert (few.verdict, few.wait_until) == ("wait", None)
    assert "pool about" in few.reasons[0]


def test_a_thin_sample_does_not_stop_the_rest_from_being_judged():
    policy = policy_of(share=0.02)
    rows = run(policy, payments(8, rows=20_000))
    assert 5 <= (rows["reason"] == "holdout").sum() < 20
    review = cutline.review(policy, data=rows)
    assert review.verdict == "keep"
    assert "Their cost is only bounded" in " ".join(review.notes)
    with pytest.raises(InsufficientEvidenceError, match="pool about"):
        cutline.triage("fraud", "score", data=rows, actions=ACTIONS, **LOG)


def test_a_log_rules_out_no_more_of_the_low_costs_than_every_label_would():
    rows = payments(3, months=8).with_columns(amount=pl.col("amount") ** 2 / 33)
    terms = {"actions": ACTIONS, "rank_by": "expected-loss"}
    log = run(policy_of(0.1, rank_by="expected-loss"), rows).drop("reported")
    whole = cutline.triage("fraud", "score", data=rows, **terms).expected_cost
    logged = cutline.triage("fraud", "score", data=log, taken="action", **terms).expected_cost
    assert logged.value - logged.low >= whole.value - whole.low
