"""The cases that a team gets in the mean period."""

import numpy as np
import polars as pl
import pytest
from oracles import draw

import cutline


def test_a_day_with_only_entities_that_were_caught_has_no_cases():
    labels, scores = draw(0, 2000)
    days = np.datetime64("2026-01-01") + np.arange(2000) // 200
    rows = pl.DataFrame({"y": labels, "s": scores, "day": days, "card": np.arange(2000)})
    rows = rows.with_columns(y=pl.col("y").cast(bool) | (pl.col("s") == pl.col("s").max()))
    terms = {"time": "day", "entity": "card", "skip_caught": True, "capacity": 5}
    policy = cutline.queue("y", "s", data=rows, costs=cutline.Costs(100, 1), **terms).policy
    again = rows.sort("s").tail(1).with_columns(day=pl.date(2026, 1, 11))
    review = cutline.review(policy, data=pl.concat([rows, again]))
    assert review.load == {"flag": pytest.approx(5 * 10 / 11)}
