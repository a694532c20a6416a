"""A policy says where it came from, and no save loses a rule that was in use."""

import base64
import datetime
import gzip
import json
import re
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from cases import ACTIONS, ROWS, decide

import cutline
from cutline import Costs, InputError, Policy
from cutline.policy import storage
from cutline.policy.history import models_of
from cutline.results.policy import record_of

TESTS = Path(__file__).parents[1]
SOME = ROWS.gather_every(6)
#: The stored policies from before there was a history.
OLD = sorted([*TESTS.glob("released/0.[123].0/policies/*.json"), *TESTS.glob("*/format-*/*.json")])


def saved(policy, path, **more):
    policy.save(path, **more)
    return Policy.load(path)


def revised(policy, miss=10):
    review = cutline.review(policy, data=SOME, costs=Costs(fn=miss, fp=5))
    assert review.verdict == "revise"
    return review.policy


def ids(policy):
    return [entry.id for entry in policy.history]


def queue(**more):
    return cutline.queue("fraud", "score", data=SOME, time="day", capacity=9, **more).policy


def test_a_decision_a_revision_a_carry_and_a_save_over_them_are_all_kept(tmp_path):
    path = tmp_path / "policy.json"
    first = saved(decide(SOME, model="gbm-1", time="day").policy, path, note="Agreed by risk")
    second = saved(revised(first), path)
    third = saved(second.carry("other", data=SOME[:5000], model="gbm-2"), path)
    fourth = decide(SOME, threshold=0.5).policy
    history, policies = saved(fourth, path).history, (first, second, third, fourth)
    assert [each.reason for each in history] == ["decision", "revision", "carry", "decision"]
    assert [each.model for each in history] == ["gbm-1", "gbm-1", "gbm-2", None]
    assert [each.note for each in history] == ["Agreed by risk", None, None, None]
    assert [each.rows for each in history] == [10_000, 10_000, 5000, 10_000]
    assert (history[0].first, history[0].last) == (SOME["day"][0].date(), SOME["day"][-1].date())
    for entry, policy in zip(history, policies, strict=True):
        assert (entry.id, entry.model) == (policy.id, policy.model)
        assert entry.rule == policy.to_dict()["rule"]
        assert str(policy).startswith(entry.description)
        assert (entry.created, entry.version) == (datetime.date.today(), cutline.__version__)
    file = json.loads(path.read_text())
    assert (file["id"], file["model"], file["version"]) == (fourth.id, None, cutline.__version__)
    assert file["history"] == [entry.to_dict() for entry in history]
    assert models_of(record_of(second)) == ({first.id: "score", second.id: "score"}, {})
    earlier = {first.id: "score", second.id: "score"}
    assert models_of(record_of(third)) == ({third.id: "other"}, earlier)
    last = models_of(record_of(Policy.load(path)))
    assert last == ({fourth.id: "score"}, earlier | {third.id: "other"})


def test_a_carry_does_not_keep_the_old_models_name():
    assert decide(SOME, model="gbm-1").policy.carry("other", data=SOME).model is None


def test_two_models_with_one_threshold_log_different_ids():
    assert len({decide(SOME, threshold=0.5, model=name).policy.id for name in "ab"}) == 2


def test_saving_again_or_keeping_the_policy_adds_nothing(tmp_path):
    policy, path = revised(decide(SOME).policy), tmp_path / "policy.json"
    assert saved(policy, path) == saved(policy, path) == policy
    assert saved(cutline.review(policy, data=SOME).policy, path).history == policy.history


def test_a_note_that_only_the_file_holds_is_kept(tmp_path):
    policy, path = decide(SOME).policy, tmp_path / "policy.json"
    policy.save(path, note="Agreed")
    assert [entry.note for entry in saved(revised(policy), path).history] == ["Agreed", None]


def test_going_back_loses_nothing_and_parts_no_revision_from_its_model(tmp_path):
    first, path = decide(SOME).policy, tmp_path / "policy.json"
    one, other, carried = revised(first), revised(first, 20), first.carry("other", data=SOME)
    one.save(path)
    assert ids(saved(other, path)) == [first.id, one.id, other.id]
    carried.save(path)
    back = saved(one, path)
    assert ids(back) == [carried.id, first.id, other.id, one.id]
    assert models_of(record_of(back)).earlier == {carried.id: "other"}


def test_a_live_policy_names_the_id_that_it_logs_and_keeps_its_queue(tmp_path):
    policy, path = queue(), tmp_path / "policy.json"
    policy.save(path)
    live = saved(policy.live(), path)
    (entry,) = live.history
    assert {entry.id} == set(live.log(data=SOME)["policy"]) != {policy.id}
    assert entry.rule == live.to_dict()["rule"]
    assert entry.other_rules == {policy.id: policy.to_dict()["rule"]}
    for each in (policy, live):
        assert models_of(record_of(each)).own.keys() == {policy.id, live.id}
    assert models_of(record_of(live.carry("other", data=SOME))).earlier.keys() == {
        policy.id,
        live.id,
    }


def test_the_digest_follows_from_the_rows_alone(tmp_path):
    def digest(rows, **more):
        policy = decide(rows, costs=Costs("amount", 5), time="day", **more).policy
        return policy.history[0].digest

    narrow = SOME.cast({"score": pl.Float32, "amount": pl.Float32, "fraud": pl.Int8})
    SOME.write_parquet(tmp_path / "rows.parquet", row_group_size=999)
    same = (SOME, SOME.reverse(), narrow, pl.scan_parquet(tmp_path / "rows.parquet"))
    assert {digest(rows) for rows in same} == {digest(SOME, seed=1, holdout=0.1, key="id")}
    one = pl.col("id") == 6
    others = [
        SOME.with_columns(pl.when(one).then(pl.col(name).shift()).otherwise(name).alias(name))
        for name in ("score", "amount", "day")
    ]
    flipped = SOME.with_columns(pl.col("fraud") ^ one)
    assert len({digest(rows) for rows in (SOME, SOME[1:], flipped, *others)}) == 6


def test_no_entry_holds_the_salt():
    policy = decide(SOME, holdout=0.05, key="id").policy
    carried = policy.carry("other", data=SOME).to_dict()
    for salt in (policy.to_dict()["log"]["salt"], carried["log"]["salt"]):
        assert salt[:8] not in json.dumps(carried["history"])


def without_blanks(value):
    """Leave out the fields that say nothing, as those that a later format added do."""
    if not isinstance(value, dict):
        return value
    return {name: without_blanks(own) for name, own in value.items() if own not in (None, {}, [])}


@pytest.mark.parametrize("path", OLD, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_policy_has_one_entry_of_what_it_knew(path):
    policy, then = Policy.load(path), json.loads(path.read_bytes())
    (entry,) = policy.history
    assert (entry.id, entry.rule, entry.note) == (policy.id, policy.to_dict()["rule"], then["note"])
    assert entry.created.isoformat() == then["created"]
    assert entry.reason == ("carry" if then.get("carried") else "decision")
    assert {entry.version, entry.first, entry.last, entry.digest, entry.model} == {None}
    assert without_blanks(policy.to_dict()["label_history"]) == without_blanks(then.get("history"))
    assert len(str(policy).splitlines()) <= 20


def test_a_history_of_over_2_mb_is_read_and_kept(tmp_path):
    record, path = record_of(decide(SOME).policy), tmp_path / "policy.json"
    months = [replace(record.history[0], id=f"old-{n}", note="x" * 10_000) for n in range(240)]
    policy = Policy(replace(record, history=(*months, *record.history)))
    assert saved(policy, path) == policy
    assert path.stat().st_size > storage.MOST_BYTES
    assert len(saved(queue(), path).history) == 242
    assert "after 238 earlier entries" in str(policy)


def test_an_edited_history_is_neither_read_nor_replaced(tmp_path):
    policy, path = revised(decide(SOME).policy), tmp_path / "policy.json"
    document = policy.to_dict()
    path.write_text(text := json.dumps(document | {"history": document["history"][1:]}))
    with pytest.raises(InputError, match='The field "history" is not as it was saved'):
        Policy.load(path)
    with pytest.raises(InputError, match="would be lost"):
        policy.save(path)
    assert path.read_text() == text


def test_a_file_that_was_edited_elsewhere_still_gives_up_its_history(tmp_path):
    old, new, path = decide(SOME).policy, queue(), tmp_path / "policy.json"
    path.write_text(json.dumps(old.to_dict() | {"id": "mine"}))
    assert ids(saved(new, path)) == [old.id, new.id]


def test_a_note_that_is_edited_by_hand_outlives_a_revision(tmp_path):
    path = tmp_path / "policy.json"
    path.write_text(json.dumps(decide(SOME).policy.to_dict() | {"note": "Agreed"}))
    assert revised(Policy.load(path)).history[0].note == "Agreed"


def test_a_printed_policy_shows_its_record_on_one_screen(tmp_path):
    rows = SOME.with_columns(shop=(pl.col("id") // 6 % 20).cast(str))
    first = decide(rows, per_segment="shop", model="gbm-1").policy
    policy = saved(first.carry("other", data=rows, model="gbm-2"), tmp_path / "p", note="a " * 4000)
    assert len(str(policy).splitlines()) <= 20
    text = " ".join(str(policy).split())
    assert f'Its id is {policy.id}, and its model is "gbm-2".' in text
    assert f'decision {first.id}, for "gbm-1", on 10,000 rows' in text


@pytest.mark.parametrize("name", [7, False, "", " ", "a\nb", "a\u2028b", "x" * 101, object()])
def test_a_bad_name_is_refused_before_any_row_is_read(name):
    terms = {"data": "absent.csv", "model": name}
    for make in (
        lambda: cutline.decide("fraud", "score", costs=Costs(1, 1), **terms),
        lambda: cutline.queue("fraud", "score", time="day", capacity=5, **terms),
        lambda: cutline.triage("fraud", "score", actions=ACTIONS, **terms),
        lambda: Policy.load(OLD[0]).carry("other", **terms),
    ):
        with pytest.raises(InputError, match="model is the model's name"):
            make()


def test_a_name_stays_text_in_a_page_and_a_query(tmp_path):
    name = "</script><b>*/ DROP TABLE t; --"
    decision = decide(SOME, model=name)
    assert "</script><b>" not in decision.report(tmp_path / "page.html").read_text("utf-8")
    lines = decision.policy.to_sql("duckdb", "t").splitlines()
    assert {line[:3] for line in lines if "DROP" in line} == {"-- "}


@pytest.mark.parametrize(
    "command",
    [
        "decide --fn-cost 100 --fp-cost 5",
        "queue --time day --capacity 9",
        "triage --actions actions.csv",
    ],
)
def test_each_command_takes_the_name_and_its_page_repeats_it(command, cli):
    SOME.write_csv("rows.csv")
    Path("actions.csv").write_text("action,positive,negative\npass,100,0\ncheck,10,3\nstop,0,20\n")
    rows = "rows.csv --label fraud --score score"
    cli(command, rows, "--model gbm-1 --save p.json --report page.html")
    assert Policy.load("p.json").model == "gbm-1"
    assert '"--model","gbm-1"' in page_data("page.html")
    cli("carry p.json rows.csv --score other --model gbm-2 --save p.json")
    assert [entry.model for entry in Policy.load("p.json").history] == ["gbm-1", "gbm-2"]


def test_a_setting_never_names_the_new_model_of_a_carry(cli):
    SOME.write_csv("rows.csv")
    Path("team.toml").write_text('model = "gbm-1"\nlabel = "fraud"\nscore = "score"\n')
    cli("decide rows.csv --fn-cost 100 --fp-cost 5 --settings team.toml --save p.json")
    cli("carry p.json rows.csv --score other --settings team.toml --save p.json")
    assert [entry.model for entry in Policy.load("p.json").history] == ["gbm-1", None]


def page_data(path):
    page = Path(path).read_text("utf-8")
    packed = (gzip.decompress(base64.b64decode(p)) for p in re.findall(r"H4sI[\w+/=]+", page))
    return "".join([page, *(each.decode() for each in packed)]).replace('", "', '","')
