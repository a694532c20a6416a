"""Few periods give no range, and a part of a period has only its share of the places."""

import datetime
import math

import polars as pl
import pytest
from cases import ACTIONS, ROWS

import cutline
from cutline import Costs

#: The rows start on a Monday.
START = datetime.datetime(2026, 3, 2)
KINDS = ("queue", "triage")


def days(first, count):
    begins = START + datetime.timedelta(first)
    return ROWS.filter(pl.col("day").is_between(begins, begins + datetime.timedelta(count), "left"))


def fitted(kind, rows, per="week", places=140):
    terms = {"data": rows, "time": "day", "per": per}
    if kind == "queue":
        return cutline.queue("fraud", "score", costs=Costs(100, 5), capacity=places, **terms)
    return cutline.triage("fraud", "score", actions=ACTIONS, capacity={"review": places}, **terms)


def live_load(answer, rows):
    given = answer.policy.live().apply(data=rows)
    return given.sum() if given.dtype == bool else (given == "review").sum()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("per", "first", "count"), [("week", 3, 7), ("week", 0, 14), ("week", 3, 14), ("month", 15, 30)]
)
def test_too_few_periods_give_no_range(kind, per, first, count, tmp_path):
    answer = fitted(kind, days(first, count), per)
    for cost in (answer.forecast_cost, answer.yearly.cost):
        assert cost.value > 0
        assert math.isnan(cost.low)
    assert "too few periods for a range" in " ".join(str(answer).split())
    assert "too few periods" in " ".join(answer.to_dict()["notes"])
    assert "too few periods" in answer.report(tmp_path / "page.html").read_text("utf-8")
    assert "(undefined)" not in str(answer) + answer.details()


@pytest.mark.parametrize("kind", KINDS)
def test_three_whole_periods_give_one(kind):
    answer = fitted(kind, days(0, 21))
    assert 0 < answer.forecast_cost.low < answer.forecast_cost.high
    assert not any("period" in note or "part of" in note for note in answer.notes)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("per", "first", "count"), [("week", 3, 7), ("month", 15, 30)])
@pytest.mark.parametrize("is_dated", [False, True])
def test_two_parts_count_as_the_one_period_that_they_add_up_to(kind, per, first, count, is_dated):
    rows, places = days(first, count), 20 * count
    rows = rows.cast({"day": pl.Date}) if is_dated else rows
    moved = rows.with_columns(pl.col("day") + datetime.timedelta(30 * (per == "month") - first))
    parts, whole = (fitted(kind, each, per, places) for each in (rows, moved))
    assert parts.yearly.cost.value == pytest.approx(whole.yearly.cost.value, rel=0.03)
    assert live_load(parts, rows) == pytest.approx(places, rel=0.03)
    overflow = parts.policy.live().overflow
    assert (overflow.capacity, overflow.alerts) == pytest.approx((places, places), rel=0.03)
    assert any(f"only part of 2 {per}s" in note for note in parts.notes)


def test_a_year_has_one_more_place_in_each_of_its_own_weeks():
    worth = fitted("queue", days(3, 7)).place_worth
    assert worth.yearly == pytest.approx(worth.saving / 2 * 365.25 / 7, rel=0.01)


WEEKDAYS, OFFICE_HOURS = pl.col("day").dt.weekday() < 6, pl.col("day").dt.hour().is_between(9, 16)


@pytest.mark.parametrize(
    ("rows", "per", "periods"),
    [
        (days(0, 14).filter(WEEKDAYS), "week", 2),
        (days(0, 7).filter(WEEKDAYS & OFFICE_HOURS), "week", 1),
        (days(0, 4).filter(OFFICE_HOURS), "day", 4),
        (days(0, 1).filter(OFFICE_HOURS), "day", 1),
        (days(3, 7).filter(WEEKDAYS).cast({"day": pl.Date}), "week", 1),
        (ROWS[::9].with_columns(pl.col("day").dt.truncate("1mo")), "month", 2),
        (days(0, 3), "week", 3 / 7),
        (days(0, 3.5), "day", 3.5),
    ],
)
def test_nights_and_weekends_are_no_gaps(rows, per, periods):
    assert live_load(fitted("queue", rows, per, 70), rows) == pytest.approx(70 * periods, abs=1)


@pytest.mark.parametrize("earned", [0, 1000])
def test_a_cost_reaches_under_nothing_only_if_an_outcome_earns_money(earned):
    # The first week holds nearly all of the money.
    rows = days(0, 21).with_columns(pl.col("amount") ** 2 * (pl.col("day").dt.day() < 9) + 1)
    actions = ACTIONS | {"approve": {"positive": "amount", "negative": -earned}}
    terms = {"data": rows, "time": "day", "per": "week"}
    costs = Costs("amount", 5, tn=-earned)
    queue = cutline.queue("fraud", "score", costs=costs, capacity=9, **terms)
    triage = cutline.triage("fraud", "score", actions=actions, capacity={"review": 9}, **terms)
    for answer in (queue, triage):
        lows = [answer.forecast_cost.low, answer.yearly.cost.low]
        lows.append(answer.policy.to_dict()["expected"]["cost"]["low"])
        assert (min(lows) < 0) == bool(earned)
