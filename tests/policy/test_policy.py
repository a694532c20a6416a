import datetime as dt
import json
import math
from pathlib import Path

import jsonschema
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import draw

import cutline
from cutline import Costs, InputError, Policy
from cutline.policy.storage import schema

FROZEN = Path(__file__).parents[1] / "released/format-1"
SCHEMA = Path(__file__).parents[2] / "docs/policy.schema.json"
LABELS, SCORES = draw(0)
ROWS = pl.DataFrame(
    {
        "fraud": LABELS,
        "score": SCORES,
        "logit": np.log(SCORES),
        "amount": np.random.default_rng(1).lognormal(4, 1, 4000),
        "day": np.datetime64("2024-03-04") + np.arange(4000) % 7,
        "card": np.arange(4000) % 300,
    }
)
#: Rows on which each frozen policy's flags can be worked out by hand.
NEW = pl.DataFrame(
    {
        "score": [0.9, 0.5, 0.5, 0.01, 0.9],
        "logit": [-0.7, -0.7, -0.7, -7.0, -0.1],
        "amount": [1.0, 500.0, 200.0, 10.0, 80.0],
        "day": ["2024-03-09"] * 4 + ["2024-03-10"],
        "card": ["a", "b", "c", "a", "d"],
    }
)


def made(kind):
    score, more = ("logit", {"rank_by": "expected-loss"}) if "loss" in kind else ("score", {})
    more |= {"data": ROWS, "costs": Costs("amount*0.8", 5)}
    if kind.startswith("threshold"):
        return cutline.decide("fraud", score, min_recall=0.3, **more)
    if "loss" in kind:
        more |= {"entity": "card", "skip_caught": True}
    return cutline.queue(
        "fraud", score, time="day", capacity={"mon-fri": 20, "sat": 2, "sun": 0}, **more
    )


KINDS = {
    "threshold": [1, 1, 1, 0, 1],
    "threshold-by-loss": [0, 1, 1, 0, 1],
    "queue": [1, 1, 0, 0, 0],
    "queue-by-loss": [0, 1, 1, 0, 0],
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_policy_loads_bit_for_bit_and_fits_the_schema(kind, tmp_path):
    policy = made(kind).policy
    policy.save(tmp_path / "p.json")
    assert Policy.load(tmp_path / "p.json") == policy
    jsonschema.validate(
        json.loads((tmp_path / "p.json").read_text()), json.loads(SCHEMA.read_text())
    )
    assert policy.review_by == dt.date.today() + dt.timedelta(90)


@pytest.mark.parametrize("kind", KINDS)
def test_format_1_files_open_whole_and_still_work(kind):
    policy = Policy.load(FROZEN / f"{kind}.json")
    then, now = json.loads((FROZEN / f"{kind}.json").read_text(encoding="utf-8")), policy.to_dict()
    for name in ("created", "reviewed", "review_by", "note", "expected", "baseline"):
        assert now[name] == then[name]
    assert policy.apply(data=NEW).tolist() == KINDS[kind]
    assert cutline.review(policy, data=ROWS).verdict == "keep"


def test_the_published_schema_is_current():
    assert json.loads(SCHEMA.read_text()) == schema()


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e308))
def test_any_threshold_survives_the_file(tmp_path_factory, score):
    path, scores = (
        tmp_path_factory.getbasetemp() / "any.json",
        [score, math.nextafter(score, -math.inf)],
    )
    cutline.decide([1, 0], scores, costs=Costs(9, 1)).policy.save(path, note='한글 "x"\n[\n  1\n]')
    policy = Policy.load(path)
    assert (policy.threshold, policy.apply(scores).tolist()) == (score, [True, False])
    assert policy.note == '한글 "x"\n[\n  1\n]'


def test_a_policy_flags_what_its_answer_counted():
    decision, queue = made("threshold"), made("queue")
    assert decision.policy.apply(SCORES).sum() == decision.point.alerts
    flagged = queue.policy.apply(SCORES, time=ROWS["day"])
    assert (flagged.sum(), (flagged & LABELS).sum()) == (queue.total.alerts, queue.total.tp)
    assert decision.policy.apply([]).tolist() == queue.policy.apply(data=ROWS[:0]).tolist() == []


def test_a_policy_may_flag_nothing(tmp_path):
    cutline.decide([0, 1], [2, 1], costs=Costs(1, 9)).policy.save(tmp_path / "p.json")
    policy = Policy.load(tmp_path / "p.json")
    assert (policy.threshold, policy.apply([1e308]).tolist()) == (math.inf, [False])


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("threshold", '"format": 1', '"format": 5', '"format" .* is 5.*Upgrade'),
        ("threshold", '"format": 1,', "", '"format"'),
        ("threshold", '"min_recall": 0.3', '"min_recall": 30', "goal.min_recall"),
        ("threshold", '"min_recall"', '"min_recal"', 'goal.min_recal": a policy has no such field'),
        ("threshold", '"fp": 5.0', '"fp": "5"', '"costs.fp"'),
        ("threshold", '"fp": 5.0', '"fp": NaN', '"costs.fp"'),
        ("threshold", '"fp": 5.0', '"fp": 5.0, "fp": 6', '"fp" is given twice'),
        ("threshold", '"threshold": ', '"cut": ', '"rule.threshold": Field required'),
        ("threshold", '"review_by": "', '"review_by": "x', '"review_by"'),
        ("queue", '"sat": 2', '"sat": -2', '"rule.capacity.sat"'),
        ("queue", '"timezone": null', '"timezone": "Mars"', '"rule".*not a time zone'),
        ("queue-by-loss", '"scores": [', '"scores": [1, ', '"rule.calibration"'),
    ],
)
def test_a_wrong_edit_names_the_field(tmp_path, kind, old, new, message):
    text = (FROZEN / f"{kind}.json").read_text(encoding="utf-8")
    assert old in text
    (tmp_path / "p.json").write_text(text.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        Policy.load(tmp_path / "p.json")


def test_a_file_cut_off_anywhere_is_refused(tmp_path):
    content = (FROZEN / "threshold.json").read_bytes().rstrip()
    for end in range(0, len(content), 7):
        (tmp_path / "p.json").write_bytes(content[:end])
        with pytest.raises(InputError, match=r"cut off|UTF-8"):
            Policy.load(tmp_path / "p.json")
    (tmp_path / "p.json").write_bytes(content[: content.index(b'"min_recall"') + 14])
    with pytest.raises(InputError, match='after the field "min_recall"'):
        Policy.load(tmp_path / "p.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [(b" " * 2**22, "over 2 MB"), (b"[" * 10**5, "not a valid"), (b"[]", "format")],
    ids=["large", "deep", "list"],
)
def test_a_file_that_is_no_policy_is_refused(tmp_path, content, message):
    (tmp_path / "p.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Policy.load(tmp_path / "p.json")


def test_a_policy_saved_again_by_notepad_loads(tmp_path):
    text = (FROZEN / "queue.json").read_text(encoding="utf-8")
    (tmp_path / "p.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert Policy.load(tmp_path / "p.json") == Policy.load(FROZEN / "queue.json")


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        ("threshold", {"scores": [0.5, math.nan]}, "row 2"),
        ("threshold", {"scores": [0.5], "time": ["2024-01-01"]}, "does not use time"),
        ("queue", {"scores": [0.5]}, "Give time"),
        ("threshold-by-loss", {"scores": [0.5]}, "varies by row"),
    ],
)
def test_apply_refuses_rows_that_lack_what_the_rule_needs(kind, given, message):
    with pytest.raises(InputError, match=message):
        Policy.load(FROZEN / f"{kind}.json").apply(**given)
