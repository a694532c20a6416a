"""A backtest is decide and apply in a loop, and never sees the future."""

import datetime
import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from simulated import COSTS, LATE, decide, export, month_end, payments

import cutline
from cutline import Costs, InputError

MONTH = pl.col("time").dt.month()
CALM = payments(0, months=5, rows=2_000)
DRIFTING = pl.concat([payments(month, month, rows=2_000, shift=month / 3) for month in range(6)])


def backtest(rows, **more):
    return cutline.backtest("fraud", "score", data=rows, **{"costs": COSTS, "time": "time"} | more)


def cost(policy, rows):
    flagged, fraud = policy.apply(data=rows), rows["fraud"].to_numpy()
    return 5 * np.sum(flagged & ~fraud) + rows["amount"].to_numpy() @ (fraud & ~flagged)


@pytest.mark.parametrize(
    ("window", "goal"),
    [(None, {}), (2, {"exact": True}), (1, {"min_recall": 0.9}), (2, {"rank_by": "expected-loss"})],
)
def test_it_is_a_loop_of_decide_and_apply(window, goal):
    months = {month: DRIFTING.filter(month == MONTH) for month in range(2, 7)}
    policies = [
        decide(DRIFTING.filter(MONTH.is_between(month - (window or 9), month - 1)), **goal).policy
        for month in months
    ]
    retuned = list(map(cost, policies, months.values()))
    frozen = [cost(policies[0], rows) for rows in months.values()]
    best = [decide(rows, **goal | {"exact": True}).point.cost for rows in months.values()]

    found = backtest(DRIFTING, window=window, **goal)
    assert found.periods["cost"].to_list() == pytest.approx(retuned)
    totals = found.frozen.cost, found.retuned.cost, found.hindsight.cost
    assert totals == pytest.approx((sum(frozen), sum(retuned), sum(best)))
    interval = stats.ttest_rel(frozen[1:], retuned[1:]).confidence_interval()
    assert (found.saving.low, found.saving.high) == pytest.approx(4 * np.array(interval), rel=1e-3)


def test_a_queue_is_the_same_loop():
    queue = {"capacity": 40, "per": "month", "rank_by": "expected-loss"}
    expected = []
    for month in range(2, 6):
        past = CALM.filter(month > MONTH)
        policy = cutline.queue(
            "fraud", "score", data=past, time="time", costs=COSTS, **queue
        ).policy
        expected.append(cost(policy, CALM.filter(month == MONTH)))
    assert backtest(CALM, **queue).periods["cost"].to_list() == pytest.approx(expected)


def test_late_labels_are_those_that_were_known_before_each_month():
    rows = payments(1, months=6)
    thresholds = backtest(rows, **LATE).periods["threshold"].to_list()
    for month in (3, 4):
        day = month_end(month)
        then = export(rows.filter(month + 1 >= MONTH), day)
        assert thresholds[month] == decide(then, as_of=day, **LATE).threshold


def test_no_label_changes_the_rule_of_an_earlier_month():
    rows, day = payments(1, months=6), month_end(3)
    unknown = ~(pl.col("reported").dt.date() <= day).fill_null(False)
    other = rows.with_columns(
        fraud=pl.col("fraud") & ~(unknown & (pl.col("amount") > 40)),
        reported=pl.when(unknown).then(pl.col("reported").dt.offset_by("3d")).otherwise("reported"),
    )
    one, two = (backtest(each, **LATE).periods["threshold"].to_list() for each in (rows, other))
    assert one[:4] == two[:4]
    assert one[4] != two[4]


@pytest.mark.parametrize(("window", "retuned"), [(None, 58_994.59), (3, 58_220.13)])
def test_the_bank_marketing_costs(reference, window, retuned):
    found = cutline.backtest(
        "subscribed",
        "score_gbm",
        data=reference / "data/bank_marketing.csv",
        time="date",
        costs=Costs(fn="value", fp=3),
        window=window,
        exact=True,
    )
    totals = found.frozen.cost, found.retuned.cost, found.hindsight.cost
    assert totals == pytest.approx((68_729.72, retuned, 51_306.38), abs=0.005)


def test_it_says_whether_retuning_pays():
    stepped = pl.concat([payments(0, rows=2_000), payments(1, 1, 6, rows=2_000, shift=1)])
    assert str(backtest(stepped, window=1)).startswith("Retuning every month pays.")
    assert backtest(CALM).verdict == "unclear"
    short = backtest(CALM.filter(MONTH < 4))
    assert str(short).startswith("There are too few periods")
    assert json.loads(json.dumps(short.to_dict(), allow_nan=False))["saving"]["low"] is None


def test_beating_a_first_rule_that_had_too_few_labels_is_no_reason_to_retune():
    found = backtest(export(payments(2, months=8, rows=2_000), month_end(7)), **LATE)
    assert found.saving.low > 0
    assert found.verdict == "unclear"


def test_the_last_rule_is_kept_where_none_can_be_fitted():
    found = backtest(CALM.with_columns(fraud=pl.col("fraud") & (MONTH != 3)), window=1)
    assert found.periods["refitted"].to_list() == [True, True, False, True]
    assert found.periods["threshold"][2] == found.periods["threshold"][1]
    assert "The last rule was kept for 1 month" in found.notes[-1]


def test_a_period_that_the_rows_cover_in_part_is_marked():
    rows = CALM.filter(pl.col("time") < datetime.datetime(2025, 5, 10))
    assert backtest(rows).periods["partial"].to_list() == [False, False, False, True]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"every": "year"}, "all lie in one year"),
        ({"every": "hour"}, "past the limit"),
        ({"window": 0}, "window is 0"),
        ({"time": None}, "when each row happened"),
        ({"capacity": 5, "per": "week"}, "cannot be split"),
        ({"capacity": 5, "min_recall": 0.5}, "min_recall cannot be used with capacity"),
        ({"min_recall": 0.5, "confidence": 0.9, **LATE}, "rests on exact counts"),
        ({"skip_caught": True}, "skip_caught cannot be used without capacity"),
    ],
)
def test_bad_input_is_refused_by_its_cause(more, message):
    with pytest.raises(InputError, match=message):
        backtest(CALM, **more)
