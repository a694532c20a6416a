import json

import numpy as np
import polars as pl
import pytest
from oracles import draw

import cutline
from cutline import Costs

ACTIONS = {
    "approve": {"positive": 30, "negative": 0},
    "review": {"positive": 5, "negative": 2},
    "decline": {"positive": 0, "negative": 9},
}


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_float32_scores_and_their_decimals_get_the_same_actions(tmp_path, seed, lower):
    labels, scores = draw(seed, 600, 0.3)
    scores = (1 - scores if lower else scores).round(1).astype(np.float32)
    frame = pl.DataFrame({"y": labels, "s": scores, "g": np.arange(600) % 2})
    frame.write_csv(tmp_path / "rows.csv")
    rows = {"data": frame, "lower_is_positive": lower}
    for answer in (
        cutline.decide("y", "s", costs=Costs(2 + seed, 1), **rows),
        cutline.decide("y", "s", costs=Costs(2 + seed, 1), per_segment="g", **rows),
        cutline.triage("y", "s", actions=ACTIONS, **rows),
    ):
        as_floats = answer.policy.apply(data=frame)
        assert list(answer.policy.apply(data=tmp_path / "rows.csv")) == list(as_floats)
        assert len(set(as_floats)) > 1


def test_a_threshold_stays_where_other_scores_lie_just_under_it():
    edge = float(np.float32(0.3))
    decision = cutline.decide([1, 0], [edge, 0.3], costs=Costs(1, 1), exact=True)
    assert list(decision.policy.apply([edge, 0.3])) == [True, False]


@pytest.mark.parametrize(("measure", "value"), [("alerts", -1), ("cost", 1e300)])
def test_an_impossible_expectation_is_refused(tmp_path, measure, value):
    policy = cutline.decide(*draw(0, 200, 0.3), costs=Costs(5, 1)).policy.to_dict()
    policy["expected"][measure]["value"] = value
    (tmp_path / "p.json").write_text(json.dumps(policy))
    with pytest.raises(cutline.InputError, match="expected"):
        cutline.Policy.load(tmp_path / "p.json")
