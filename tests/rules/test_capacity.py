"""One capacity serves a queue and an action alike, and a rule's description says all it does."""

import datetime

import cases
import numpy as np
import pytest
from exported import FIXED, ROWS, by_segment, queue, triage

import cutline
from cutline import Costs, InputError
from cutline.assessment.place_worth import place_worth
from cutline.results.answer import context_of
from cutline.results.policy import record_of
from cutline.rules.capacity import Capacity

WEEK = Capacity({"review": (30, 30, 30, 30, 30, 10, 0)}, "day")


def test_working_days_move_with_the_busiest_and_a_day_off_stays_one():
    assert WEEK.resized("review", 35).places["review"] == (35,) * 5 + (15, 0)
    assert WEEK.resized("review", 5).places["review"] == (5,) * 5 + (0, 0)
    assert WEEK.at_sizes("review", datetime.date(2024, 3, 9), np.array([5, 35])).tolist() == [0, 15]
    assert Capacity({"review": (0,) * 7}).resized("review", 4).size("review") == 4


@pytest.mark.parametrize(("per", "message"), [(None, "Give time"), ("week", "no weekday")])
def test_places_by_weekday_need_days_or_hours(per, message):
    with pytest.raises(InputError, match=message):
        Capacity(WEEK.places, per)


def test_a_queue_and_one_limited_action_give_the_same_places_and_worth():
    rows = ROWS.with_columns(p=ROWS["p"] + ROWS["id"] / 1e6)
    week, terms = {"mon-fri": 8, "sat": 3, "sun": 0}, {"data": rows, "time": "at"}
    actions = {"pass": {"positive": 90, "negative": 0}, "flag": {"positive": 0, "negative": 1}}
    one = cutline.queue("y", "p", capacity=week, costs=Costs(90, 1), **terms)
    other = cutline.triage("y", "p", actions=actions, capacity={"flag": week}, **terms)
    assert context_of(one).rule.capacity == context_of(other).rule.capacity
    assert np.array_equal(one.policy.apply(data=rows), other.policy.apply(data=rows) == "flag")
    worth = other.capacity_worth["flag"]
    assert worth.between == one.place_worth.between == (8, 10)
    assert worth.next_saving == pytest.approx(one.place_worth.saving)
    live, other_live = (each.policy.live().overflow.to_dict() for each in (one, other))
    assert live == pytest.approx(other_live)


def test_the_worth_of_a_place_is_the_slope_to_the_first_capacity_a_quarter_larger():
    sizes, costs = [40, 45, 52, 80], [900, 850, 780, 700]
    assert place_worth(sizes, costs, 40, "day") == (10, (40, 52))
    assert place_worth(sizes, costs, 40, None) == (5, (40, 80))
    assert place_worth(sizes, costs, 80, "day") is None


def described(policy):
    return record_of(policy).running.describe(record_of(policy).columns)


@pytest.mark.parametrize("timed", [{}, {"time": "at"}])
def test_bands_say_who_gets_a_place_and_what_the_others_get(timed):
    policy = triage(actions=FIXED, capacity={"review": 100}, **timed)
    text = described(policy)
    assert text.startswith('Give "review" to at most 100 ')
    assert ("starting at " if timed else "the lowest score first") in text
    overflow = record_of(policy).rule.overflow[0].threshold
    assert f'Of the rows left, give "decline" to scores of {overflow} or more' in text


def test_a_queue_says_its_zone_its_direction_and_whom_it_leaves_out():
    terms = {"time": "instant", "timezone": "Europe/Berlin", "lower_is_positive": True}
    assert described(queue("credit", entity="card", skip_caught=True, **terms)) == (
        'Check up to 9 entities ("card") a day (Europe/Berlin), by lowest score, '
        "leaving out any that was caught before"
    )


def test_thresholds_by_segment_are_each_named():
    text = described(by_segment())
    assert '0.1 in "서울"' in text
    assert "never in" in text
    assert text.endswith("in any other")


def test_a_query_says_that_a_capacity_is_counted_within_its_table():
    policy = cutline.queue("fraud", "score", data=cases.ROWS, time="day", capacity=9).policy
    assert "-- Capacity is counted within the table" in policy.to_sql("duckdb", "payments")
