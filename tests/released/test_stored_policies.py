"""A policy that a release wrote still opens, and does what it did."""

import json
from pathlib import Path

import pytest
from released.rows import ROWS, costs_for, flagged_by, from_mask

import cutline
from cutline import Policy

HERE = Path(__file__).parent
STORED = sorted(path.relative_to(HERE).as_posix() for path in HERE.glob("format-*/*.json"))
FLAGGED = [
    pytest.param(name, mask, id=f"{path.parent.name}-{name}")
    for path in sorted(HERE.glob("*/flagged.json"))
    for name, mask in json.loads(path.read_text(encoding="utf-8")).items()
]


def test_every_stored_policy_has_its_rows_recorded():
    assert STORED
    assert set(STORED) == {case.values[0] for case in FLAGGED}


@pytest.mark.parametrize("name", STORED)
def test_a_policy_loads_whole_and_saves_the_same_bytes(name, tmp_path):
    policy, content = Policy.load(HERE / name), (HERE / name).read_bytes()
    assert policy.to_dict() == json.loads(content)
    policy.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == content


@pytest.mark.parametrize(("name", "mask"), FLAGGED)
def test_a_policy_flags_the_same_rows(name, mask):
    then, now = from_mask(mask), flagged_by(Policy.load(HERE / name))
    assert now == then, f"no longer flags {sorted(then - now)}, and now flags {sorted(now - then)}"


@pytest.mark.parametrize("name", STORED)
def test_a_policy_can_be_reviewed(name):
    policy = Policy.load(HERE / name)
    review = cutline.review(policy, data=ROWS, costs=costs_for(policy))
    assert review.verdict in ("keep", "revise")
    assert json.loads(json.dumps(review.to_dict(), allow_nan=False))["verdict"] == review.verdict
    assert str(review)
