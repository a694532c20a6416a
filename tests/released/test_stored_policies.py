"""A policy that a release wrote still opens, and does what it did."""

import json
import math

import polars as pl
import pytest
from released import stored
from released.rows import ROWS
from released.surface import RELEASED, records

import cutline
from cutline import Policy

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def recorded(file):
    return {name: then for each in records(file).values() for name, then in each.items()}


DECIDED, LOGS, LIVE = recorded("flagged"), recorded("logs"), recorded("live")
STORED = sorted(DECIDED)
#: The rows that are also given one at a time.
FIRST = ROWS.head(120).to_dicts()


@pytest.fixture
def both(name, tmp_path):
    """Return a stored policy as it opens, and as it opens after today's cutline has saved it."""
    policy = Policy.load(RELEASED / name)
    policy.save(tmp_path / "again.json")
    return policy, Policy.load(tmp_path / "again.json")


def threshold_in(rule):
    """Return `Policy.threshold` for a rule in any released format."""
    if rule["kind"] == "queue":
        return rule["eligible"]["threshold"] if rule.get("eligible") else rule.get("min_score")
    if rule["kind"] == "threshold":
        return math.inf if rule["threshold"] is None else rule["threshold"]
    return None


def capacity_in(rule):
    """Return `Policy.capacity` for a rule in any released format."""
    if isinstance(capacity := rule.get("capacity"), dict) and "places" in capacity:
        places = {action: by_weekday(each) for action, each in capacity["places"].items()}
        return places["flag"] if rule["kind"] == "queue" else places
    if "capacity" in rule:
        return rule["capacity"]
    if rule["kind"] == "queue":
        return by_weekday(rule["capacities"])
    limited = rule.get("capacities", {}) | rule.get("weekly", {})
    return {action: by_weekday(places) for action, places in limited.items()} or None


def by_weekday(places):
    if not isinstance(places, list):
        return places
    return places[0] if len(set(places)) == 1 else dict(zip(WEEKDAYS, places, strict=True))


def assert_same_log(policy, then):
    propensity = pytest.approx(then["propensity"], abs=0.002)
    assert stored.logged(policy) == then | {"propensity": propensity}


def test_every_stored_policy_has_its_rows_its_log_and_its_live_rule_recorded():
    assert stored.names() == STORED
    assert sorted(LOGS) == [name for name in STORED if stored.document(name).get("log")]
    assert sorted(LIVE) == [name for name in STORED if stored.document(name).get("live")]


@pytest.mark.parametrize("name", STORED)
def test_a_policy_loads_whole_and_is_the_same_once_saved(name, both, tmp_path):
    then = stored.document(name)
    assert both[0] == both[1]
    for policy in both:
        assert policy.note == then["note"]
        assert policy.review_by.isoformat() == then["review_by"]
        assert policy.threshold == threshold_in(then["rule"])
        assert policy.capacity == capacity_in(then["rule"])
    # No attribute gives the other dates, so they are sought anywhere in the file.
    saved = (tmp_path / "again.json").read_text(encoding="utf-8")
    assert then["created"] in saved
    assert then["reviewed"] is None or then["reviewed"] in saved


@pytest.mark.parametrize("name", STORED)
def test_a_policy_gives_each_row_the_same_action(name, both):
    (policy, again), then = both, stored.from_masks(DECIDED[name])
    assert stored.applied(policy, name) == then
    assert stored.applied(again, name) == then
    if policy.capacity is None and stored.costs_for(name) is None:
        assert [policy.apply_one(row) for row in FIRST] == then[: len(FIRST)]


@pytest.mark.parametrize("name", sorted(LOGS))
def test_a_policy_keeps_the_same_log(name, both):
    policy, again = both
    assert_same_log(policy, LOGS[name])
    assert_same_log(again, LOGS[name])
    if policy.capacity is None:
        reasons = stored.from_masks(LOGS[name]["reason"])
        assert [policy.log_one(row)["reason"] for row in FIRST] == reasons[: len(FIRST)]


@pytest.mark.parametrize("name", sorted(LIVE))
def test_a_policy_has_the_same_live_rule(name, both):
    then = LIVE[name]
    for policy in both:
        live = policy.live()
        assert live.capacity is None
        assert stored.applied(live, name) == stored.from_masks(then["flagged"])
        if "log" in then:
            assert_same_log(live, then["log"])


def to_review():
    """Return the policies of formats 1 and 2, and one of each kind in the later ones.

    A review is slow, and the later formats have many policies that differ only in their numbers.
    """
    chosen = {}
    for name in STORED:
        then = stored.document(name)
        rule = then["rule"]
        kind = (then["format"], rule["kind"], capacity_in(rule) is None, bool(then.get("carried")))
        chosen[name if then["format"] < 3 else kind] = name
    return list(chosen.values())


@pytest.mark.parametrize("name", to_review())
def test_a_policy_can_be_reviewed(name):
    policy = Policy.load(RELEASED / name)
    review = cutline.review(policy, data=ROWS, costs=stored.costs_for(name))
    assert review.verdict in ("keep", "revise")
    assert json.loads(json.dumps(review.to_dict(), allow_nan=False))["verdict"] == review.verdict
    assert str(review)
    assert review.details()


@pytest.mark.parametrize("name", ["least-cost-daily-capacity-live", "logged-queue-live"])
def test_a_live_policy_is_held_to_the_capacity_that_it_stood_in_for(name):
    policy = cutline.Policy.load(RELEASED / f"0.3.0/policies/{name}.json")
    rows = ROWS.select("fraud", "score", "amount", "day")
    found = cutline.review(policy, data=pl.concat([rows] * 3), time="day")
    (check,) = found.limits.values()
    assert (found.verdict, check.limit, check.broken) == ("revise", policy.overflow.capacity, True)
    assert found.policy.overflow.alerts == pytest.approx(policy.overflow.capacity, rel=0.1)
