"""A policy that is carried to another score."""

import datetime
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from exported import POLICIES, ROWS, make_rows, policy_of

from cutline import InputError, Policy
from cutline.results.policy import record_of

ONE_SCORE = [n for n in POLICIES if "classes" not in n and "carried" not in n and n != "nothing"]
NOISY = make_rows(9_000, seed=4).with_columns(
    new=pl.col("p") ** 3 * pl.Series(np.random.default_rng(0).lognormal(0, 0.3, 9_000))
)


def warped(policy, sign=1):
    old = pl.col(record_of(policy).columns["score"]).cast(pl.Float64)
    return ROWS.with_columns(new=sign * (3 * old / old.abs().max()).exp())


def ruled(policy, rows):
    """Return the rule's own actions. Who is drawn for a holdout goes by the policy's id."""
    plain = Policy(replace(record_of(policy), log=None))
    return plain.apply(data=rows).tolist()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", ONE_SCORE)
def test_a_monotone_score_gives_the_same_actions(name, sign, tmp_path):
    policy = policy_of(name)
    rows, lower = warped(policy, sign), record_of(policy).rule.needs.lower_is_positive
    new = policy.carry("new", data=rows, lower_is_positive=lower != (sign < 0))
    new.save(tmp_path / "new.json")
    assert Policy.load(tmp_path / "new.json") == new
    assert new.carried.changes == ()
    assert ruled(new, rows) == ruled(policy, rows)


@pytest.mark.parametrize("name", ["threshold", "loss", "segments", "bands", "weekdays"])
def test_a_retrained_score_keeps_the_alert_rate_and_says_what_changes(name):
    policy = policy_of(name)
    new = policy.carry("new", data=NOISY)
    before, after = policy.apply(data=NOISY), new.apply(data=NOISY)
    for action in np.unique(before):
        assert np.mean(after == action) == pytest.approx(np.mean(before == action), rel=0.05)
    assert sum(each.rows for each in new.carried.changes) == np.sum(before != after) > 0


@pytest.mark.parametrize("name", ["queue", "limited bands"])
def test_the_live_rule_is_carried_too(name):
    policy, rows = policy_of(name), warped(policy_of(name))
    assert ruled(policy.carry("new", data=rows).live(), rows) == ruled(policy.live(), rows)


def test_its_promises_wait_for_an_early_review(cli):
    policy_of("threshold").save("old.json")
    warped(policy_of("threshold")).select("y", "p", "new").write_csv("both.csv")
    assert "not yet verified" in " ".join(
        cli("carry old.json both.csv --score new --save new.json").stdout.split()
    )
    new = Policy.load("new.json")
    assert new.review_by == datetime.date.today() + datetime.timedelta(days=30)
    assert "carried from another score" in cli("apply new.json both.csv --output out.csv").stderr
    assert (
        json.loads(cli("review new.json both.csv --save kept.json --json").stdout)["verdict"]
        == "keep"
    )
    assert Policy.load("kept.json").carried is None
    assert "carry" in cli("apply old.json both.csv --score new --output out.csv").stderr


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("threshold", NOISY.head(150), "too few rows"),
        (
            "threshold",
            NOISY.with_columns(new=-pl.col("new")),
            "opposite ways.*lower_is_positive=True",
        ),
        ("threshold", NOISY.with_columns(pl.col("new").reverse()), "unrelated"),
        ("classes", NOISY, "one for each class"),
    ],
)
def test_what_cannot_be_matched_is_refused(name, rows, message):
    with pytest.raises(InputError, match=message):
        policy_of(name).carry("new", data=rows)
