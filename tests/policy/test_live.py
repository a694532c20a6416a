"""The cut-off that stands in for a queue, against running both by hand."""

import numpy as np
import polars as pl
import pytest
from exported import policy_of

import cutline
from cutline import Costs, InputError, Policy
from cutline.results.policy import record_of

COSTS = Costs("amount", 2)


def traffic(volumes, seed=0):
    """Payments round the clock, with about so many on each day."""
    rng = np.random.default_rng(seed)
    day = np.repeat(np.arange(len(volumes)), rng.poisson(volumes))
    score = rng.beta(0.6, 4, len(day))
    seconds = day * 86_400 + rng.integers(0, 86_400, len(day))
    columns = {
        "y": rng.random(len(day)) < score,
        "score": score,
        "safety": -score,
        "amount": rng.gamma(3, 30, len(day)),
        "card": rng.integers(0, 300, len(day)),
        "at": np.datetime64("2024-01-01", "us") + seconds * np.timedelta64(1, "s"),
    }
    return pl.DataFrame(columns).with_columns(day=pl.col("at").dt.date())


STEADY, UNEVEN = traffic([200] * 140), traffic([60, 60, 80, 80, 100, 500, 700] * 6)


def queue(rows, score="score", **more):
    return cutline.queue(
        "y", score, data=rows, **{"time": "at", "capacity": 20, "costs": COSTS, **more}
    )


def saved(policy, tmp_path):
    policy.save(tmp_path / "p.json")
    return Policy.load(tmp_path / "p.json")


@pytest.mark.parametrize(
    ("rows", "more"),
    [
        (STEADY, {}),
        (UNEVEN, {}),
        (UNEVEN, {"rank_by": "expected-loss"}),
        (UNEVEN, {"score": "safety", "lower_is_positive": True}),
        (UNEVEN, {"capacity": [30, 30, 30, 30, 20, 0, 0]}),
        (UNEVEN, {"entity": "card"}),
    ],
)
def test_it_fills_the_capacity_on_average_and_says_what_that_loses(rows, more):
    answer = queue(rows, **more)
    live = answer.policy.live()
    cases = rows.with_columns(flagged=live.apply(data=rows), lost=pl.col("amount") * pl.col("y"))
    if "entity" in more:
        cases = cases.group_by("day", "card").agg(pl.col("flagged", "y").any(), pl.sum("lost"))
    gain = pl.when("y").then("lost").otherwise(-2).filter("flagged").sum()
    days = cases.group_by("day").agg(alerts=pl.sum("flagged"), gain=gain).sort("day")
    alerts, room = days["alerts"].to_numpy(), answer.periods["capacity"].to_numpy()
    checked = np.minimum(alerts, room)
    cost = cases["lost"].sum() - days["gain"].to_numpy() @ (checked / np.maximum(alerts, 1))
    assert live.capacity is None
    assert alerts.mean() == pytest.approx(20, rel=0.002)
    fit = live.overflow
    assert (fit.alerts, fit.share) == pytest.approx((alerts.mean(), np.mean(alerts > room)))
    assert fit.unchecked == pytest.approx(1 - checked.sum() / alerts.sum())
    assert fit.extra_cost == pytest.approx((cost - answer.total.cost) / len(room))
    assert f"overflows in {fit.share:.0%} of days" in " ".join(str(live).split())


@pytest.mark.parametrize("capacity", [7, 11, 20, 33])
def test_on_tied_float32_scores_it_takes_the_nearer_side_and_reaches_their_decimals(capacity):
    decimals = UNEVEN.with_columns(pl.col("score").round(2))
    narrow = decimals.cast({"score": pl.Float32})
    live = queue(narrow, capacity=capacity).policy.live()
    flagged = live.apply(data=narrow)
    assert (flagged == live.apply(data=decimals)).all()
    totals = decimals.group_by("score").len().sort("score", descending=True)["len"].cum_sum()
    assert abs(flagged.sum() - 42 * capacity) == (totals.cast(int) - 42 * capacity).abs().min()


def test_the_file_keeps_what_was_measured(tmp_path):
    policy = queue(UNEVEN, costs=Costs("amount + 5", 2), entity="card").policy
    live = saved(policy, tmp_path).live()
    assert (live, live.overflow) == (policy.live(), policy.live().overflow)


@pytest.mark.parametrize("more", [{"threshold": 0.6}, {"capacity": 900}, {"threshold": np.inf}])
def test_with_room_for_every_case_it_flags_what_the_queue_does(more, tmp_path):
    policy = queue(UNEVEN, **more).policy
    for each in (policy, saved(policy, tmp_path)):
        assert (each.live().apply(data=UNEVEN) == policy.apply(data=UNEVEN)).all()
        assert each.live().overflow.share < 0.01


@pytest.mark.parametrize("costs", [COSTS, None])
def test_it_is_saved_and_reviewed_as_any_policy(costs, tmp_path):
    live = queue(STEADY, costs=costs).policy.live()
    assert saved(live, tmp_path) == live == live.live()
    review = cutline.review(saved(live, tmp_path), data=traffic([200] * 140, seed=1))
    assert (review.verdict, review.alarms) == ("keep", ())


def test_forced_rows_take_their_places_before_the_cut_off_fills_the_rest():
    forced = pl.when(pl.int_range(pl.len()) % 25 == 0).then(pl.lit("flag"))
    rows = STEADY.with_columns(forced=forced)
    live = queue(rows, override="forced").policy.live()
    assert live.apply(data=rows).sum() == 20 * 140
    assert live.overflow.alerts == pytest.approx(20)


def test_a_live_policy_keeps_the_capacity_that_it_stands_in_for(tmp_path):
    policy = queue(UNEVEN, capacity=[30, 30, 30, 30, 20, 0, 0], timezone="Asia/Seoul").policy
    assert (
        record_of(saved(policy.live(), tmp_path)).live.capacity == record_of(policy).rule.capacity
    )


def test_what_no_cut_off_can_stand_in_for_is_refused_with_the_cure():
    for policy, message in [
        (policy_of("months by loss"), "two cut-offs"),
        (policy_of("lower bands"), "max_rate in place of the capacity"),
        (queue(UNEVEN, entity="card", skip_caught=True).policy, "were caught"),
    ]:
        with pytest.raises(InputError, match=message):
            policy.live()
