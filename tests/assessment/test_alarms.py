"""A kept policy may still be far from its promise, and somebody must be told."""

import numpy as np
import polars as pl
import pytest
from answers import told
from simulated import LATE, decide, export, month_end, payments

import cutline
from cutline.assessment.monitoring.change import clear_causes
from cutline.results.policy import record_of

PAST = payments(0, months=6)
DAY = month_end(6, 30)


@pytest.fixture(scope="module")
def plain():
    return decide(PAST).policy


@pytest.fixture(scope="module")
def by_country():
    return decide(export(PAST, month_end(5)), by="country", **LATE).policy


def review(policy, rows, **more):
    if "label_time" in record_of(policy).columns:
        rows, more = export(rows, DAY), {"as_of": DAY} | more
    return cutline.review(policy, data=rows, **{"by": "country"} | more)


def test_calm_months_raise_next_to_no_alarms(plain, by_country):
    months = [payments(seed, first=6) for seed in range(1, 21)]
    for policy in (plain, by_country):
        assert sum(bool(review(policy, month).alarms) for month in months) <= 1


@pytest.mark.parametrize("policy", ["plain", "by_country"])
def test_an_attack_that_the_model_misses_is_named(policy, request):
    found = review(request.getfixturevalue(policy), payments(1, first=6, rows=10_000, attack="BR"))
    assert found.verdict == "keep"
    assert "clearly over" in found.alarms[0]
    named = {name for name in PAST["country"].unique() if f'"{name}"' in " ".join(found.alarms)}
    assert named == {"BR"}
    assert "\nAlarm: The cost is" in str(found)
    assert found.to_dict()["alarms"] == list(found.alarms)


def test_a_segment_that_was_always_different_raises_no_alarm():
    policy = decide(payments(0, months=6, attack="BR")).policy
    assert review(policy, payments(1, first=6, attack="BR")).alarms == ()


def test_a_clear_change_that_is_small_raises_no_alarm():
    policy = decide(payments(0, rows=200_000)).policy
    rows = payments(1, rows=200_000).with_columns(pl.col("amount") * 1.12)
    found = cutline.review(policy, data=rows)
    assert found.change_intervals["costs"].low > 0
    assert found.alarms == ()


def test_moved_scores_raise_an_alarm_before_any_row_can_be_judged(plain):
    rows = export(payments(1, first=6, shift=1), month_end(6))
    found = cutline.review(plain, data=rows, time="time", label_delay="90d")
    assert found.verdict == "wait"
    assert [alarm[:17] for alarm in found.alarms] == ["The alert rate is"]


def test_no_largest_part_is_named_when_nothing_changed(plain):
    found = cutline.review(plain, data=payments(1, months=6))
    assert "Nothing clearly changed." in told(found)
    for name, part in found.change_intervals.items():
        assert part.value == pytest.approx(getattr(found.change, name))
        assert part.low <= part.value <= part.high


def test_the_part_that_changed_is_named_beside_the_number_of_rows(plain):
    found = cutline.review(plain, data=payments(1, rows=10_000, shift=0.7))
    assert clear_causes(found.change_intervals, found.promised["cost"].value) == ["model"]
    assert "What raised the cost most is how well the model" in told(found)


def test_the_interval_of_the_change_is_as_wide_as_its_spread():
    changes = [
        cutline.review(decide(payments(seed)).policy, data=payments(100 + seed)).change_intervals
        for seed in range(60)
    ]
    for name in ("total", "prevalence", "model"):
        errors = [(each[name].high - each[name].low) / 3.92 for each in changes]
        assert np.mean(errors) == pytest.approx(np.std([c[name].value for c in changes]), rel=0.35)
