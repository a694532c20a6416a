"""A review expects of each group what its own rows give reason to."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import cutline
from cutline.results.policy import record_of
from cutline.sources import inputs

COSTS = cutline.Costs(fn=100, fp=5)


def month(seed, size=40_000, apart=0.5, listed=0.0):
    """Return rows whose segments differ in risk at one score, as do those on a list."""
    rng = np.random.default_rng(seed)
    segment, risk = rng.integers(0, 6, size), 1.5 * rng.normal(size=size) - 4
    is_listed = rng.random(size) < listed
    return pl.DataFrame(
        {
            "id": np.arange(size) + seed * size,
            "y": rng.random(size) < expit(risk + apart * (segment - 2.5) + 5 * is_listed),
            "s": expit(risk),
            "segment": segment,
            "list": np.where(is_listed, "flag", ""),
        }
    )


def policy_of(rows, **terms):
    return cutline.decide("y", "s", data=rows, costs=COSTS, **terms).policy


def logged(policy, rows):
    return rows.hstack(policy.log(data=rows)).with_columns(y=pl.when("observed").then("y"))


def shifts_in(policy, path):
    policy.save(path)
    return json.loads(path.read_text("utf-8"))["chances"]["shifts"]


@pytest.mark.parametrize(
    ("terms", "population"),
    [({"per_segment": "segment"}, {}), ({"override": "list"}, {"apart": 0, "listed": 0.015})],
)
def test_a_rule_that_parts_its_rows_raises_no_alarm_in_a_calm_month(terms, population, tmp_path):
    policy_of(month(0, **population), **terms).save(tmp_path / "policy.json")
    policy = cutline.Policy.load(tmp_path / "policy.json")
    review = cutline.review(policy, data=month(1, **population))
    assert review.alarms == ()
    assert review.projected_cost.low < review.actual_cost.value < review.projected_cost.high


def test_a_triage_by_segment_is_projected_by_segment():
    actions = {
        "approve": {"positive": 100, "negative": 0},
        "review": {"positive": 10, "negative": 4},
        "decline": {"positive": 0, "negative": 30},
    }
    terms = {"actions": actions, "rank_by": "expected-loss", "per_segment": "segment"}
    review = cutline.review(cutline.triage("y", "s", data=month(0), **terms).policy, data=month(1))
    assert review.alarms == ()
    assert review.projected_cost.value == pytest.approx(review.actual_cost.value, rel=0.06)


def test_a_segment_is_known_in_another_spelling():
    policy, rows = policy_of(month(0), per_segment="segment"), month(1)
    own, other = (
        cutline.review(policy, data=rows.cast({"segment": kind})).projected_cost.value
        for kind in (pl.Int64, pl.Float64)
    )
    assert other == pytest.approx(own, rel=1e-9)


def test_an_attack_on_one_segment_of_such_a_rule_is_still_named():
    rows, rng = month(1), np.random.default_rng(2)
    attacked = pl.Series(rng.random(len(rows)) < 0.05) & (rows["segment"] == 1)
    policy = policy_of(month(0), per_segment="segment")
    review = cutline.review(policy, data=rows.with_columns(y=pl.col("y") | attacked), by="segment")
    assert any(alarm.startswith('In segment "1"') for alarm in review.alarms)


def test_a_log_shows_how_its_segments_differ():
    policy, rows = policy_of(month(0), holdout=0.3, audit=0.1, key="id"), month(1, 100_000)
    found = cutline.review(policy, data=logged(policy, rows), by="segment").segments
    true = {str(name): own["y"].sum() for (name,), own in rows.group_by("segment")}
    assert {each.segment: each.positives for each in found} == pytest.approx(true, rel=0.25)


def test_order_and_batches_change_no_shift(tmp_path, monkeypatch):
    rows = month(0, 6_000)
    whole = shifts_in(policy_of(rows, per_segment="segment"), tmp_path / "whole.json")
    monkeypatch.setattr(inputs, "MOST_ROWS_HELD", 0)
    monkeypatch.setattr(inputs, "BATCH_ROWS", 2_500)
    streamed = policy_of(rows.reverse().lazy(), per_segment="segment")
    assert len(whole["per_segment"]["shifts"]) == 6
    assert shifts_in(streamed, tmp_path / "streamed.json") == whole


def test_shifts_of_the_wrong_length_are_refused(tmp_path):
    path = tmp_path / "policy.json"
    policy_of(month(0, 6_000), per_segment="segment").save(path)
    stored = json.loads(path.read_text("utf-8"))
    stored["chances"]["shifts"]["per_segment"]["shifts"]["0"].pop()
    path.write_text(json.dumps(stored), "utf-8")
    with pytest.raises(cutline.InputError, match="one number more than edges"):
        cutline.Policy.load(path)


def test_too_few_positives_give_no_shifts(tmp_path):
    rows = month(0, 300)
    assert 0 < rows["y"].sum() < 20
    assert shifts_in(policy_of(rows, per_segment="segment"), tmp_path / "policy.json") == {}


def test_a_carried_policy_expects_of_each_segment_what_it_did():
    def rescored(rows):
        """The new model has learnt the segments' differences."""
        log_odds = (pl.col("s") / (1 - pl.col("s"))).log() + 0.5 * (pl.col("segment") - 2.5)
        return rows.with_columns(new=log_odds)

    policy, rows = policy_of(month(0), per_segment="segment"), rescored(month(1))
    review = cutline.review(policy.carry("new", data=rescored(month(2))), data=rows)
    before = cutline.review(policy, data=rows).projected_cost.value
    assert review.alarms == ()
    assert review.projected_cost.value == pytest.approx(before, rel=0.03)


def test_an_older_policy_by_segment_does_not_expect_by_its_draws_curve():
    record = record_of(policy_of(month(0), per_segment="segment", holdout=0.3, key="id"))
    older = cutline.Policy(replace(record, chances=None))
    assert cutline.review(older, data=month(1)).alarms == ()


def test_a_log_says_which_rows_were_forced_if_their_column_is_gone():
    population = {"apart": 0, "listed": 0.015}
    policy, rows = policy_of(month(0, **population), override="list"), month(1, **population)
    log = rows.hstack(policy.log(data=rows))
    whole, without = (cutline.review(policy, data=each) for each in (log, log.drop("list")))
    assert without.projected_cost.value == pytest.approx(whole.projected_cost.value)
    assert not any("expected by now" in alarm for alarm in without.alarms)


def with_a_lone_row(rows, score, label):
    return pl.concat(
        [rows, rows.head(1).with_columns(segment=9, s=score, y=label)], how="vertical_relaxed"
    )


@pytest.mark.parametrize("seed", range(4))
def test_one_unlikely_positive_raises_no_alarm(seed):
    policy = policy_of(month(seed, 4_000, apart=0))
    rows = with_a_lone_row(month(seed + 9, 4_000, apart=0), 1e-7, True)
    assert not any('"9"' in each for each in cutline.review(policy, data=rows, by="segment").alarms)


@pytest.mark.parametrize("score", [1e-3, 0.03, 0.3])
def test_a_segment_of_one_row_gets_no_threshold_from_its_label(score):
    def threshold(label):
        rows = with_a_lone_row(month(0, 4_000), score, label)
        return cutline.decide("y", "s", data=rows, costs=COSTS, per_segment="segment").thresholds[
            "9"
        ]

    assert threshold(True) == pytest.approx(threshold(False), rel=0.15)


def test_a_segment_that_always_differed_is_not_named_while_the_total_is_calm():
    def rows(seed):
        """One segment is far safer than its scores say."""
        own = month(seed, 10_000, apart=0)
        is_spared = (own["segment"] == 0) & pl.Series(
            np.random.default_rng(seed).random(10_000) < 0.9
        )
        return own.with_columns(y=pl.col("y") & ~is_spared)

    alarms = [
        cutline.review(policy_of(rows(2 * n)), data=rows(2 * n + 1), by="segment").alarms
        for n in range(12)
    ]
    assert not any("In segment" in alarm for each in alarms for alarm in each)
