"""`lower_is_positive` is negated scores, with every threshold in the user's own units."""

import math
from unittest.mock import ANY

import numpy as np
import polars as pl
import pytest
from answers import told
from hypothesis import given
from oracles import ENGINES, Point, arguments, assert_same, draw, engine, samples, tallied

import cutline
from cutline import Costs

LABELS, CHANCES = draw(0)
CREDIT = pl.DataFrame(
    {
        "bad": LABELS,
        "credit": np.round(600 - 40 * np.log(CHANCES / (1 - CHANCES))),
        "other": np.round(700 - 300 * CHANCES, -2),
        "loan": np.random.default_rng(1).lognormal(4, 1, 4000),
        "day": np.datetime64("2024-03-04") + np.arange(4000) % 7,
    }
)
LOW = {"data": CREDIT, "costs": Costs("loan", 5), "lower_is_positive": True}
HIGH = {"data": CREDIT.with_columns(-pl.col("credit", "other")), "costs": Costs("loan", 5)}


@pytest.mark.parametrize("name", ENGINES)
@given(rows=samples())
def test_a_row_is_flagged_at_or_below_the_threshold(name, rows):
    with engine(name):
        ev = cutline.evaluate(**arguments(rows, name), lower_is_positive=True)
        points = [ev.at(rows[0].score), ev.min_cost(), ev.at(-math.inf)]
        points += [Point(*row) for row in ev.table().select(Point._fields).rows()]
    for point in points:
        flagged = [row.score <= point.threshold for row in rows]
        assert_same(point, tallied(rows, flagged, point.threshold))


def mirrored(value, key=None):
    if isinstance(value, dict):
        # The rule in words differs, and is checked in the text.
        return {n: ANY if n == "rule" else mirrored(item, n) for n, item in value.items()}
    if key == "good_thresholds":
        return [mirrored(end, "threshold") for end in value[::-1]]
    if isinstance(value, list):
        return [mirrored(item) for item in value]
    return -value if key == "threshold" and value is not None else value


@pytest.mark.parametrize(
    "ask",
    [
        lambda rows, _: cutline.evaluate("bad", "credit", top_k=50, min_recall=0.5, **rows),
        lambda rows, _: cutline.decide("bad", "credit", min_recall=0.9, by="day", **rows),
        lambda rows, _: cutline.compare("bad", ["credit", "other"], **rows),
        lambda rows, bar: cutline.queue(
            "bad", "credit", time="day", capacity=30, threshold=bar, **rows
        ),
        lambda rows, _: cutline.review(
            cutline.decide("bad", "credit", **rows).policy, data=rows["data"]
        ),
    ],
    ids=["evaluate", "decide", "compare", "queue", "review"],
)
def test_every_answer_mirrors_that_of_the_negated_scores(ask):
    low = ask(LOW, 680)
    found, wanted = low.to_dict(), mirrored(ask(HIGH, -680).to_dict())
    for each in (*found.get("policies", ()), *wanted.get("policies", ())):
        del each["id"]  # Each names its own rule.
    assert found == wanted
    assert "or more" not in told(low).replace("held at 0.5 or more", "")
    for figure in low.figures().values():
        if figure.layout.xaxis.title.text == "Threshold":
            assert 400 < figure.layout.xaxis.range[0] < figure.layout.xaxis.range[1] < 1000


def test_a_policy_keeps_its_threshold_and_its_knots_in_the_users_units():
    policy = cutline.decide("bad", "credit", **LOW).policy
    assert policy.apply([policy.threshold, policy.threshold + 1]).tolist() == [True, False]
    assert policy.to_dict()["rule"]["threshold"] == policy.threshold > 500
    ranked = cutline.decide("bad", "credit", rank_by="expected-loss", **LOW).policy.to_dict()
    knots = ranked["rule"]["ranking"]["calibration"]
    assert knots["scores"][0] > 400
    assert knots["probabilities"][0] > knots["probabilities"][-1]


def test_text_rounds_up_and_a_grid_runs_from_the_fewest_alerts():
    ev = cutline.evaluate([1, 0], [0.123456, 0.9], costs=Costs(5, 1), lower_is_positive=True)
    assert "Flag scores of 0.1235 or less" in str(ev)
    assert ev.table(step=0.5).select("threshold", "alerts").rows() == [(0, 0), (0.5, 1), (1, 2)]


def test_reversed_scores_are_told_of_the_option():
    assert "lower_is_positive=True" in cutline.evaluate("bad", "credit", data=CREDIT).notes[0]
    with pytest.raises(cutline.InputError, match="flags high scores"):
        cutline.review(cutline.decide("bad", "credit", **HIGH).policy, **LOW)


@pytest.mark.parametrize("more", [{"lower_is_positive": False}, {"drop_missing": True}])
def test_apply_takes_no_argument_that_would_change_the_rule_or_the_rows(more):
    with pytest.raises(TypeError, match=next(iter(more))):
        cutline.decide("bad", "credit", **LOW).policy.apply(data=CREDIT, **more)
