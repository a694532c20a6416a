import datetime as dt
import json
import operator
from functools import reduce
from itertools import groupby

import numpy as np
import pandas as pd
import polars as pl
import pytest
from answers import told
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    ENGINES,
    Point,
    Row,
    arguments,
    assert_same,
    draw,
    engine,
    samples,
    tallied,
    top_shares,
)
from scipy import stats

import cutline
from cutline import Costs, InputError
from cutline.fitting import calibration

MONDAY = dt.date(2024, 3, 4)
FIGURES = Point._fields[1:]
weeks = st.lists(st.integers(0, 5), min_size=7, max_size=7).filter(any)
tenths = st.integers(0, 8).map(lambda n: n / 8)


def column(data, values, rows):
    return data.draw(st.lists(values, min_size=len(rows), max_size=len(rows)))


def days_for(data, rows):
    return [MONDAY + dt.timedelta(day) for day in column(data, st.integers(3, 7), rows)]


def by_day(rows, days):
    return {
        day: [row for row, when in zip(rows, days, strict=True) if when == day]
        for day in sorted(
            {day for row, day in zip(rows, days, strict=True) if getattr(row, "weight", 1)}
        )
    }


def checked(rows, capacity, least):
    queued = sum(row.weight for row in rows if row.score >= least)
    return top_shares(rows, min(capacity, queued))


@pytest.mark.parametrize("name", ENGINES)
@given(rows=samples(scores=tenths), week=weeks, threshold=st.none() | tenths, data=st.data())
def test_a_queue_matches_a_loop_over_days(name, rows, week, threshold, data):
    days, least = days_for(data, rows), threshold or 0
    with engine(name):
        q = cutline.queue(
            **arguments(rows, name, day=days), time="day", capacity=week, threshold=threshold
        )
    expected = by_day(rows, days)
    assert q.periods["period"].to_list() == list(expected)
    for found, (day, own) in zip(q.periods.to_dicts(), expected.items(), strict=True):
        point = tallied(own, checked(own, week[day.weekday()], least))
        assert_same(Point(*(found[field] for field in Point._fields)), point, FIGURES)
        assert found["unused_capacity"] == pytest.approx(
            week[day.weekday()] - point.alerts, abs=1e-9
        )
        waiting = sum(row.weight * row.label for row in own if row.score >= least)
        assert found["missed_for_capacity"] == pytest.approx(waiting - point.tp, abs=1e-9)
    assert q.total.cost == pytest.approx(q.periods["cost"].sum())


@given(rows=samples(scores=tenths), capacity=st.integers(1, 4), data=st.data())
def test_the_capacity_table_matches_a_run_at_each_capacity(rows, capacity, data):
    days = days_for(data, rows)
    q = cutline.queue(**arguments(rows, day=days), time="day", capacity=capacity)
    costs = [
        sum(tallied(own, top_shares(own, k)).cost for own in by_day(rows, days).values())
        for k in range(130)
    ]
    for row in q.capacity_table.to_dicts():
        k = row["capacity"]
        assert (row["cost"], row["next_saving"]) == pytest.approx(
            (costs[k], costs[k] - costs[k + 1]), abs=1e-9
        )
    assert q.best_capacity == np.round(costs, 8).argmin()
    json.dumps([q.to_dict(), q.policy.to_dict(), told(q)], allow_nan=False)


def entity_case(rows, by_loss):
    tp, fp, tn = (max(getattr(row, cell) for row in rows) for cell in ("tp", "fp", "tn"))
    top = max(row.score for row in rows)
    saving = sum(row.score * row.fn for row in rows) - top * tp - (1 - top) * (fp - tn)
    missed = sum(row.fn for row in rows if row.label)
    return Row(any(row.label for row in rows), saving if by_loss else top, 1, tp, fp, missed, tn)


@given(
    samples(scores=tenths, weighted=False),
    st.integers(1, 3),
    st.booleans(),
    st.booleans(),
    st.data(),
)
def test_entities_match_a_loop_over_days(rows, capacity, skip, by_loss, data):
    days, cards = days_for(data, rows), column(data, st.sampled_from([2, 9, 10, 11]), rows)
    caught, cases, shares = set(), [], []
    for owned in by_day(list(zip(cards, rows, strict=True)), days).values():
        groups = groupby(sorted(owned, key=lambda pair: pair[0]), lambda pair: pair[0])
        today = {
            card: entity_case([row for _, row in own], by_loss)
            for card, own in groups
            if card not in caught
        }
        cases += today.values()
        if not skip:
            shares += checked(list(today.values()), capacity, 0)
            continue
        top = [
            c
            for c in sorted(today, key=lambda c: (-today[c].score, c))[:capacity]
            if today[c].score >= 0
        ]
        shares += [card in top for card in today]
        caught |= {card for card in top if today[card].label}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calibration, "calibrate", lambda *_: (None, calibration.CalibrationFit()))
        q = cutline.queue(
            **arguments(rows, day=days, card=cards),
            time="day",
            entity="card",
            by="card",
            capacity=capacity,
            skip_caught=skip,
            rank_by="expected-loss" if by_loss else "score",
        )
    assert_same(q.total, tallied(cases, shares), FIGURES)
    assert reduce(operator.add, (s.cost for s in q.segments)) == pytest.approx(
        q.total.cost, abs=1e-9
    )
    assert q.intervals["cost"].value == pytest.approx(q.total.cost, abs=1e-9)


def periods(times, **more):
    q = cutline.queue([1] * len(times), np.arange(len(times)), time=times, capacity=9, **more)
    return [(str(start), alerts) for start, alerts in q.periods.select("period", "alerts").rows()]


def test_weeks_start_on_monday_and_months_on_the_first():
    times = ["2024-02-29 23:59", "2024-03-03 10:00", "2024-03-04 00:00"]
    assert periods(times, per="week") == [("2024-02-26", 2), ("2024-03-04", 1)]
    assert periods(times, per="month") == [("2024-02-01", 1), ("2024-03-01", 2)]
    assert periods(np.array(["1969-12-31T23:30"], "datetime64[ns]"), per="hour") == [
        ("1969-12-31 23:00:00", 1)
    ]


@pytest.mark.parametrize(
    "hold",
    [
        list,
        lambda texts: [dt.datetime.fromisoformat(text) for text in texts],
        lambda texts: pd.to_datetime(pd.Series(texts)),
        lambda texts: pd.to_datetime(pd.Series(texts)).dt.tz_convert("Asia/Seoul"),
        lambda texts: pl.Series(texts).str.to_datetime(time_zone="Asia/Seoul"),
    ],
)
def test_days_follow_the_columns_zone_or_the_one_given(hold):
    times = hold(["2024-03-04T08:00:00+09:00", "2024-03-04T10:00:00+09:00"])
    assert periods(times) == [("2024-03-04", 2)]
    assert periods(times, timezone="UTC") == [("2024-03-03", 1), ("2024-03-04", 1)]


def test_an_hour_that_the_clocks_repeat_has_its_capacity_twice():
    times = ["2024-10-27T00:30:00Z", "2024-10-27T01:30:00Z"]
    assert periods(times, per="hour", timezone="Europe/Berlin") == [("2024-10-27 02:00:00", 1)] * 2
    assert periods(times, per="hour", timezone="Asia/Kolkata")[0] == ("2024-10-27 06:00:00", 1)


def test_a_zone_cannot_move_times_that_have_none_and_says_so():
    q = cutline.queue([1], [1], time=["2024-03-04 23:00"], capacity=1, timezone="Asia/Seoul")
    assert q.periods["period"].to_list() == [MONDAY]
    assert "no zone" in q.notes[0]


@pytest.mark.parametrize(
    ("per", "empty"), [("day", "69 days"), ("week", "9 weeks"), ("month", "1 month")]
)
def test_periods_with_no_rows_are_said_to_be_left_out(per, empty):
    q = cutline.queue([1, 0], [2, 1], time=["2024-01-01", "2024-03-11"], capacity=1, per=per)
    assert f"Left out {empty} with no rows" in q.notes[0]
    assert "threshold" not in str(q.total)


def test_days_that_agree_by_luck_do_not_make_a_rate_certain():
    q = cutline.queue(
        [1, 1, 1, 0] * 2, [4, 3, 2, 1] * 2, time=["2024-01-01"] * 4 + ["2024-01-02"] * 4, capacity=4
    )
    jeffreys = stats.beta(6.5, 2.5).interval(0.95)
    assert (q.intervals["precision"].low, q.intervals["precision"].high) == pytest.approx(jeffreys)


def test_intervals_do_not_depend_on_how_ids_are_spelled():
    rows, cards = draw(0, 600), np.arange(600) % 150
    one, other = (
        cutline.queue(*rows, time=[MONDAY] * 600, capacity=20, entity=ids, costs=Costs(9, 1))
        for ids in (cards, [f"{card}.0" for card in cards])
    )
    assert one.intervals == other.intervals


def test_intervals_widen_when_days_differ():
    labels, scores = draw(0, 6000)
    calm = np.datetime64("2024-01-01") + np.arange(6000) % 20
    stormy = np.where(labels & (np.arange(6000) % 3 > 0), calm[0], calm)
    costs = [
        cutline.queue(labels, scores, time=t, capacity=20, costs=Costs(100, 5)).intervals["cost"]
        for t in (calm, stormy)
    ]
    assert costs[1].high - costs[1].low > 5 * (costs[0].high - costs[0].low) > 0


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"time": ["2024-03-04", "soon"]}, "not a time in 1 row: row 2"),
        ({"time": ["01/02/2024", "03/02/2024"]}, "date_order"),
        ({"capacity": 0}, "capacity is 0"),
        ({"capacity": 2.5}, "whole number"),
        ({"capacity": {"mon-fri": 3}}, "sat and sun"),
        ({"capacity": {"mon-fri": 3, "sat-sun": 1}, "per": "week"}, "no weekday"),
        ({"per": "year"}, '"hour", "day"'),
        ({"timezone": "Mars/Olympus"}, "not a time zone"),
        ({"skip_caught": True}, "entity"),
        ({"entity": ["a", None]}, "missing in 1 row"),
        ({"entity": ["a", "b"], "weights": [1, 2]}, "cannot be used with weights"),
        ({"rank_by": "expected-loss"}, "Costs"),
    ],
)
def test_an_unsound_queue_is_refused(more, message):
    with pytest.raises(InputError, match=message):
        cutline.queue([1, 0], [0.9, 0.1], **{"time": [MONDAY] * 2, "capacity": 1, **more})


def test_a_week_of_card_payments(reference):
    def total(**more):
        data = reference / "data/fraud_days.csv"
        return cutline.queue(
            "fraud", "score", data=data, time="timestamp", costs=Costs("amount", 5), **more
        ).total

    assert (total(capacity=50).tp, total(capacity=50).cost) == (322, pytest.approx(21_133.39))
    assert total(capacity=50, rank_by="expected-loss").cost == pytest.approx(14_923.09)
    customers = total(capacity=100, entity="customer")
    assert (customers.tp, customers.tp + customers.fn) == (386, 518)
