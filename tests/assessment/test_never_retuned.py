"""A backtest in which only the first rule could be fitted claims no saving."""

import math

import polars as pl
import pytest
from cases import COSTS, ROWS

import cutline

MONTH = ROWS.filter(pl.col("day") < pl.datetime(2026, 3, 30))
LATE = MONTH.with_columns(
    reported=pl.when("fraud").then(pl.col("day") + pl.duration(days=pl.col("id") % 40))
)


def backtest(rows, **more):
    return cutline.backtest("fraud", "score", data=rows, time="day", every="week", **more)


@pytest.mark.parametrize("goal", [{"costs": COSTS}, {"maximize": "recall", "max_alerts": 500}])
def test_it_says_that_there_are_too_few_labels(goal, tmp_path):
    answer = backtest(LATE, label_time="reported", as_of="2026-06-30", **goal)
    assert answer.periods["refitted"].to_list() == [True, False, False]
    assert answer.verdict == "unclear"
    assert answer.to_dict()["saving"] == {"value": None, "low": None, "high": None}
    assert any("there were too few labels" in note for note in answer.to_dict()["notes"])
    for text in (str(answer), answer.report(tmp_path / "page.html").read_text("utf-8")):
        assert "There are too few labels to tell" in text
        assert "would have" not in text


def test_it_blames_the_limits_where_no_later_rule_meets_them():
    later = pl.col("day") >= pl.datetime(2026, 3, 9)
    rows = MONTH.with_columns(score=pl.when(later).then(pl.col("id") % 97 / 97).otherwise("score"))
    answer = backtest(rows, costs=COSTS, min_precision=0.4, min_recall=0.5, window=1)
    assert str(answer).startswith("No later rule meets the limits")
    assert math.isnan(answer.saving.value)


def test_one_tested_period_claims_no_saving():
    answer = backtest(MONTH.filter(pl.col("day") < pl.datetime(2026, 3, 16)), costs=COSTS)
    assert "too few periods" in str(answer)
    assert "would have" not in str(answer)
