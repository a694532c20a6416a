"""A saved policy is the policy, and saving it loses and leaks nothing."""

import base64
import gzip
import hashlib
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from answers import told
from cases import ACTIONS, ROWS, decide, plain_policy, sampled

import cutline
from cutline import Costs, CutlineWarning, InputError, Policy
from cutline.results.policy import record_of

RELEASED = Path(__file__).parents[1] / "released"
SOME = ROWS.gather_every(6)


def again(policy, folder):
    policy.save(folder / "policy.json")
    return Policy.load(folder / "policy.json")


def test_a_saved_queue_keeps_its_cut_off_under_uneven_traffic(tmp_path):
    is_weekend = pl.col("day").dt.weekday() > 5
    rows = ROWS.filter(is_weekend | (pl.col("id") % 3 == 0))
    policy = cutline.queue("fraud", "score", data=rows, time="day", capacity=50).policy
    live = again(policy, tmp_path).live()
    assert live == policy.live() == again(live, tmp_path)
    assert live.apply(data=rows).sum() == 50 * 60


def test_an_old_queue_applies_and_says_to_run_queue_again():
    policy = Policy.load(RELEASED / "format-1/queue.json")
    with pytest.raises(InputError, match="run queue again"):
        policy.live()


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_the_file_holds_a_capacity_and_prices_as_what_they_are(rank_by):
    capacity = {"review": {"mon-fri": 9, "sat-sun": 3}}
    terms = {"actions": ACTIONS, "time": "day", "capacity": capacity, "rank_by": rank_by}
    policy = cutline.triage("fraud", "score", data=SOME, **terms).policy
    for live in (each.to_dict()["live"] for each in (policy, policy.live())):
        assert live["capacity"] == policy.to_dict()["rule"]["capacity"]
        assert live["capacity"]["places"] == {"review": [9, 9, 9, 9, 9, 3, 3]}
        assert live["rule"] == policy.live().to_dict()["rule"]
        assert live["goal"]["max_rate"]["review"] > 0
        assert set(live["expected"]) == {"cost", "precision", "recall", "alerts"}


def test_a_revision_keeps_what_the_reviews_rows_lack():
    forced = pl.when(pl.col("id") % 50 == 0).then(pl.lit("pass"))
    rows = ROWS.with_columns(listed=forced, card=pl.col("id") // 2)
    policy = decide(rows, override="listed", cluster="card", holdout=0.05, key="id").policy
    with pytest.warns(CutlineWarning):
        review = cutline.review(policy, ROWS["fraud"], ROWS["score"], costs=Costs(fn=10, fp=5))
    assert review.verdict == "revise"
    assert review.policy.to_dict()["columns"] == policy.to_dict()["columns"]
    reasons = review.policy.log(data=rows)["reason"]
    assert (reasons == "override").sum() == len(rows) // 50
    assert (reasons == "holdout").any()


def edited(document, path, value):
    *within, last = path.split(".")
    part = document
    for step in within:
        part = part[step]
    part[last] = value
    Path("edited.json").write_text(json.dumps(document))
    return "edited.json"


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("costs.actions.flag.negative.constant", 50.0, "costs"),
        ("costs.actions.pass.positive.constant", 20.0, "costs"),
        ("log.samples.flag.share", 0.5, "log.samples.flag.share"),
        ("log.samples.flag.scale", 9.0, "log"),
        ("expected.recall.value", -1.0, "expected.recall"),
        ("expected.recall.value", 0.999, "expected"),
        ("rule.threshold", 0.3, "rule"),
        ("id", "cutline-0123456789", "id"),
        ("goal.limits", {"min_recall": 0.99}, "goal"),
        ("log", None, "log"),
    ],
)
def test_an_edit_by_hand_is_refused_by_name(path, value, named, cli):
    policy = decide(SOME, costs=Costs("amount", 5), holdout=0.05, key="id").policy
    with pytest.raises(InputError, match=f'edited by hand. The field "{named}"'):
        Policy.load(edited(policy.to_dict(), path, value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("costs.actions.flag.negative.constant", 50.0),
        ("log.samples.flag.share", 0.9),
        ("expected.recall.value", -1.0),
        ("rule.threshold", 0.123),
    ],
)
def test_so_is_one_of_a_file_with_no_checksums(path, value, cli):
    document = json.loads((RELEASED / "0.3.0/policies/holdout.json").read_text("utf-8"))
    with pytest.raises(InputError, match="edited by hand"):
        Policy.load(edited(document, path, value))


def test_labels_dates_and_layout_may_be_edited(cli):
    document = json.loads(json.dumps(plain_policy().to_dict(), sort_keys=True).replace(".0,", ","))
    document |= {"note": "Agreed", "review_by": "2040-01-01"}
    policy = Policy.load(edited(document, "columns.score", "other"))
    assert (policy.note, policy.threshold) == ("Agreed", plain_policy().threshold)
    assert np.array_equal(policy.apply(data=SOME), SOME["other"] >= policy.threshold)


@pytest.mark.parametrize("content", [b"fraud,score\n1,0.5\n", b'{"format": 1}', b"\xff\xfe\x00"])
def test_only_a_policy_is_replaced(content, cli):
    SOME.write_csv("rows.csv")
    Path("may.csv").write_bytes(content)
    command = "decide rows.csv --label fraud --score score --fn-cost 100 --fp-cost 5 --save"
    assert "may.csv exists and is not a cutline policy" in cli(command, "may.csv", code=2).stderr
    with pytest.raises(InputError, match="not a cutline policy"):
        plain_policy().save("may.csv")
    assert Path("may.csv").read_bytes() == content


def test_a_command_says_which_policy_it_replaced(cli):
    SOME.write_csv("rows.csv")
    Path("p.json").touch()
    command = "decide rows.csv --label fraud --score score --fn-cost 100 --fp-cost 5 --save p.json"
    assert "in place of" not in cli(command, "--threshold 0.25").stderr
    assert re.search(r"in place of the policy of .*0\.25", " ".join(cli(command).stderr.split()))


def salt_of(policy):
    return policy.to_dict()["log"]["salt"]


def test_a_logged_row_does_not_tell_which_keys_are_drawn():
    policy, log = sampled()

    def lowest(prefix):
        digests = ((hashlib.md5(f"{prefix}:{key}".encode()).digest(), key) for key in range(50_000))
        keys = [key for _, key in sorted(digests)[:200]]
        return policy.log(data={"score": [0.999] * 200, "id": keys})["observed"].mean()

    assert lowest(salt_of(policy)) == 1
    assert lowest(log["policy"][0]) < 0.1


def test_the_salt_is_in_the_policy_and_its_query_and_nowhere_else(tmp_path):
    decision = decide(SOME, holdout=0.05, key="id")
    policy, salt = decision.policy, salt_of(decision.policy)
    assert salt in policy.to_sql("duckdb", "payments")
    log = SOME.hstack(policy.log(data=SOME))
    review = cutline.review(policy, data=log)
    shown = [str(policy), repr(record_of(policy)), log.write_csv(), policy.test_rows().write_csv()]
    for answer in (decision, review):
        page = answer.report(tmp_path / "page.html").read_text("utf-8")
        packed = re.findall(r"H4sI[\w+/=]+", page)
        shown += [page, *(gzip.decompress(base64.b64decode(each)).decode() for each in packed)]
        shown += [told(answer), json.dumps(answer.to_dict())]
    assert not any(salt in text for text in shown)


def test_the_salt_follows_from_the_rows_and_the_seed():
    def salt(rows, **more):
        return salt_of(decide(rows, holdout=0.05, key="id", **more).policy)

    assert salt(SOME) == salt(SOME.reverse()) == salt(SOME.cast({"id": str, "score": pl.Float32}))
    other_keys = SOME.with_columns(pl.col("id").reverse())
    assert len({salt(SOME), salt(SOME, seed=1), salt(SOME[1:]), salt(other_keys)}) == 4


def test_a_revised_salt_cannot_be_worked_out_from_the_log():
    policy, log = sampled()
    review = cutline.review(policy, data=log, costs=Costs(fn=10, fp=5))
    assert salt_of(review.policy) not in (salt_of(policy), salt_of(review.fresh.policy), None)
    assert salt_of(cutline.review(policy, data=log).policy) == salt_of(policy)
    assert salt_of(policy.carry("other", data=SOME)) not in (salt_of(policy), None)


def test_a_policy_that_draws_by_its_id_says_so(cli):
    old = RELEASED / "0.3.0/policies/holdout.json"
    assert "draws by its id" in cli("export --dialect duckdb --table t", old).stderr
