"""A whole period's places are never given out to a part of it."""

import functools
from pathlib import Path

import polars as pl
import pytest
from cases import ACTIONS, ROWS, plain_policy

import cutline
from cutline import CutlineWarning, InputError

pytestmark = pytest.mark.filterwarnings("error::cutline.CutlineWarning")

HOUR = (pl.col("day") - pl.datetime(2026, 3, 2)).dt.total_hours()


def hours(first, last, rows=ROWS):
    return rows.filter(HOUR.is_between(first, last, closed="left"))


@functools.cache
def policy_of(kind, per="day"):
    rows = {"data": hours(0, 24 * 28), "time": "day", "per": per}
    if kind == "queue":
        return cutline.queue("fraud", "score", capacity=60, **rows).policy
    return cutline.triage("fraud", "score", actions=ACTIONS, capacity={"review": 60}, **rows).policy


@pytest.mark.parametrize("kind", ["queue", "triage"])
@pytest.mark.parametrize(
    ("per", "rows"),
    [
        ("day", hours(9, 10)),
        ("day", hours(0, 12)),
        ("day", hours(23, 25)),
        ("day", hours(9, 10).with_columns(pl.col("day").dt.date())),
        ("day", ROWS.head(1)),
        ("week", hours(24, 48)),
    ],
    ids=["an hour", "half a day", "over midnight", "dates alone", "one row", "a day of a week"],
)
def test_part_of_a_period_is_refused(kind, per, rows):
    policy = policy_of(kind, per)
    for run in (policy.apply, policy.log):
        with pytest.raises(InputError, match=r"(?s)only part of.*live\(\).*capacity"):
            run(data=rows)


@pytest.mark.parametrize("kind", ["queue", "triage"])
def test_the_places_that_are_left_keep_a_day_to_its_capacity(kind):
    policy, left = policy_of(kind), 60
    for hour in range(24):
        given = policy.apply(data=hours(hour, hour + 1), capacity=left)
        left -= int((given if kind == "queue" else given == "review").sum())
        assert left >= 0
    assert left == 0


def test_the_places_go_to_the_top_of_the_rows(cli):
    rows = hours(9, 10)
    rows.write_csv("hour.csv")
    policy_of("queue").save("p.json")
    refusal = cli("apply p.json hour.csv --output out.csv", code=2).stderr
    assert "--live" in refusal
    assert "--capacity" in refusal
    assert not Path("out.csv").exists()
    assert not cli("apply p.json hour.csv --output out.csv --capacity 12").stderr
    assert set(pl.read_csv("out.csv").filter("flagged")["id"]) == set(
        rows.top_k(12, by="score")["id"]
    )


def test_places_are_left_in_one_period_of_a_policy_that_has_some():
    with pytest.raises(InputError, match="lie in 2"):
        policy_of("queue").apply(data=hours(23, 25), capacity=5)
    with pytest.raises(InputError, match="has no capacity"):
        plain_policy().apply(data=hours(9, 10), capacity=5)
    with pytest.raises(InputError, match="review=12"):
        policy_of("triage").apply(data=hours(9, 10), capacity={"decline": 5})


def test_whole_days_with_a_part_at_their_end_get_a_warning():
    with pytest.warns(CutlineWarning, match="2026-03-04"):
        assert policy_of("queue").apply(data=hours(0, 54)).sum() == 180


def test_a_quiet_day_of_office_hours_is_whole():
    is_open = pl.col("day").dt.hour().is_between(9, 16)
    rows = ROWS.filter(is_open, (pl.col("day").dt.weekday() < 6) | (pl.col("id") % 5 == 0))
    policy = cutline.queue("fraud", "score", data=rows, time="day", capacity=20).policy
    assert policy.apply(data=hours(24 * 5, 24 * 6, rows)).sum() == 20


def test_some_hours_of_a_busy_day_are_refused():
    busy = pl.concat([hours(0, 6)] * 4)
    with pytest.raises(InputError, match="only part of"):
        policy_of("queue").apply(data=busy)


@pytest.mark.parametrize("day", [pl.col("day"), pl.col("day").dt.date()], ids=["times", "dates"])
def test_one_branch_of_a_whole_day_is_a_warning(day):
    with pytest.warns(CutlineWarning, match="only part of"):
        policy_of("queue").apply(data=hours(0, 24).gather_every(3).with_columns(day))
