"""The format that a policy is written in, and the stored examples of each, which never change."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import polars as pl
import pytest

import cutline
from cutline import Costs, InputError, Policy
from cutline.results.policy import record_of

STORED = Path(__file__).parent / "format-2"
SCHEMA = json.loads((Path(__file__).parents[2] / "docs/policy.schema.json").read_text())
STEP = np.arange(600)
ROWS = pl.DataFrame(
    {
        "bad": STEP * 7919 % 101 < (600 - STEP) // 20,
        "credit": 400 + STEP // 2,
        "loan": 10.0 + STEP * 31 % 97,
        "fee": 1.0 + STEP % 3,
        "day": np.datetime64("2024-03-04") + STEP % 7,
        "card": STEP % 150,
        "region": np.array(["north", "south", "서울"])[STEP // 7 % 3],
        "grade": np.array(["low", "mid", "high"])[(STEP // 200 + (STEP * 13 % 5 == 0)) % 3],
        **dict(zip(["low", "mid", "high"], np.eye(3)[:, STEP // 200] * 0.97 + 0.01, strict=True)),
    }
).with_columns(reported=pl.when("bad").then(pl.col("day") + pl.duration(days="card") / 10))


@pytest.mark.parametrize(
    ("miss", "more"),
    [
        (100, {}),
        ("loan*0.8 + 20", {}),
        ("loan + fee", {"rank_by": "expected-loss"}),
        ("50..90", {}),
    ],
)
def test_the_newest_format_is_always_written(miss, more, tmp_path):
    terms = {"data": ROWS, "costs": Costs(miss, 12), "lower_is_positive": True, **more}
    policy = cutline.decide("bad", "credit", **terms).policy
    policy.save(tmp_path / "p.json")
    assert json.loads((tmp_path / "p.json").read_text())["format"] == 4
    assert {Policy.load(tmp_path / "p.json")} == {policy}


def held(then, now):
    """Whether a stored document's every value is in today's, which may have more fields."""
    if isinstance(then, dict):
        return all(held(value, now[name]) for name, value in then.items())
    if isinstance(then, list):
        return len(then) == len(now) and all(map(held, then, now))
    return then == now


@pytest.mark.parametrize(
    "path", sorted(STORED.parent.glob("format-*/*.json")), ids=lambda path: path.stem
)
def test_a_stored_example_opens_whole_and_does_the_same(path):
    policy, fields = Policy.load(path), json.loads(path.read_text(encoding="utf-8"))
    jsonschema.validate(policy.to_dict(), SCHEMA)
    # The id, the live rule, the capacity and the labels' history have moved to other fields.
    kept = {name: value for name, value in fields.items() if name not in ("format", "live")}
    kept["label_history"] = kept.pop("history")
    moved = {
        name: kept["rule"].pop(name, None) for name in ("capacities", "weekly", "per", "timezone")
    }
    if log := kept.get("log"):
        assert record_of(policy).id == log.pop("id")
    assert held(kept, policy.to_dict())
    needs = record_of(policy).rule.needs
    assert (needs.per, needs.timezone) == (moved["per"], moved["timezone"])
    assert (policy.capacity is None) == (not moved["capacities"])
    wanted = path.with_suffix(".txt").read_text().split()
    assert [str(action) for action in policy.apply(data=ROWS)[::7]] == wanted
    assert cutline.review(policy, data=ROWS).delivered.cost > 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"constant": 20.0', '"constant": "20"', '"rule.ranking.costs.actions.pass.positive.const'),
        ('"kind": "queue"', '"kind": "lottery"', '"rule"'),
        ('"by_entity"', '"by_entities"', '"rule.by_entities": a policy has no such field'),
        ('"scores": [', '"scores": [1e9, ', '"rule.ranking.calibration"'),
        ('"capacities": [', '"capacities": [1, ', "8 values"),
        ('"timezone": null', '"timezone": "Mars"', "not a time zone"),
        ('"limits": {}', '"limits": {"min_luck": 1.0}', '"goal"'),
        ('"flag": {', '"block": {', "pass and flag"),
        ('"alerts": {', '"alarms": {', "expected must hold"),
    ],
)
def test_a_wrong_edit_names_the_field(tmp_path, old, new, message):
    text = (STORED / "queue-by-loss.json").read_text(encoding="utf-8")
    assert old in text
    (tmp_path / "p.json").write_text(text.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        Policy.load(tmp_path / "p.json")
