"""A policy's id is stored, and that of an earlier format hangs on no class of today's."""

import json
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

import pytest
from cases import ROWS, decide

from cutline import Policy
from cutline.policy.old_ids import old_id
from cutline.results.policy import record_of
from cutline.rules.threshold import Threshold

RELEASED = Path(__file__).parents[1] / "released"
STORED = {path: json.loads(path.read_bytes()) for path in RELEASED.glob("0.3.0/policies/*.json")}
LOGGED = sorted(path for path, document in STORED.items() if "log" in document)


def classes_in(value):
    if is_dataclass(value):
        yield type(value)
        value = [getattr(value, each.name) for each in fields(value)]
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from classes_in(item)


@pytest.mark.parametrize("path", LOGGED, ids=lambda path: path.stem)
def test_the_old_id_is_the_stored_one_whatever_the_classes_print(path, monkeypatch):
    record = record_of(Policy.load(path))
    for kind in set(classes_in([record.rule, record.log])):
        monkeypatch.setattr(kind, "__repr__", lambda _: "Renamed(other_field=1)")
    assert old_id(record.rule, record.log) == STORED[path]["log"]["id"]


def test_another_name_and_another_field_leave_an_old_id_as_it_is():
    @dataclass(frozen=True)
    class Cutoff(Threshold):
        added: int = 0

    path = RELEASED / "0.3.0/policies/holdout.json"
    record = record_of(Policy.load(path))
    rule = Cutoff(record.rule.ranking, record.rule.threshold)
    assert old_id(rule, record.log) == STORED[path]["log"]["id"]


def test_a_new_id_follows_from_the_rule_and_is_kept_by_the_file(tmp_path, monkeypatch):
    some = ROWS.gather_every(6)
    policy = decide(some, threshold=0.25).policy
    policy.save(tmp_path / "p.json")
    monkeypatch.setattr(Threshold, "__repr__", lambda _: "Renamed()")
    assert record_of(decide(some, threshold=0.25).policy).id == policy.to_dict()["id"]
    assert record_of(decide(some, threshold=0.26).policy).id != policy.to_dict()["id"]
    assert set(Policy.load(tmp_path / "p.json").log(data=some)["policy"]) == {record_of(policy).id}


def test_an_old_policy_with_no_capacity_keeps_its_time_zone(tmp_path):
    document = json.loads((RELEASED / "0.2.0/policies/bands.json").read_bytes())
    document["rule"]["timezone"] = "Asia/Seoul"
    (tmp_path / "p.json").write_text(json.dumps(document))
    assert Policy.load(tmp_path / "p.json").to_dict()["timezone"] == "Asia/Seoul"
