"""A review of a live triage's log: its cost, its load, its alarms and its revisions."""

import datetime
import json

import numpy as np
import polars as pl
import pytest
from answers import told
from oracles import assert_alike, engine
from simulated import COSTS, DAY, export, month_end, payments

import cutline
from cutline import InputError
from cutline.results.answer import context_of
from cutline.results.policy import record_of
from cutline.sources import inputs

ACTIONS = {
    "approve": {"positive": "amount + 15", "negative": 0},
    "review": {"positive": "amount*0.1 + 4", "negative": 4},
    "decline": {"positive": 0, "negative": "amount*0.3 + 8"},
}
TRIAGE = {"actions": ACTIONS, "rank_by": "expected-loss", "capacity": {"review": 20}}
ROWS = 9_000


def month(seed, first, rows=ROWS, **more):
    found = payments(seed, first, rows=rows, **more)
    return found.with_row_index("id", (first + 10) * 10**6)


def made(holdout=0.02, **more):
    rows = export(pl.concat([month(90 + m, m) for m in (-3, -2, -1)]), month_end(-1))
    sample = {"holdout": {"decline": holdout}} if holdout else {}
    late = {"time": "time", "label_time": "reported", "key": "id"}
    return cutline.triage("fraud", "score", data=rows, **late, **sample, **TRIAGE | more).policy


@pytest.fixture(scope="module")
def live():
    return made().live()


def logged(policy, rows):
    """The rows with their log and their `truth`. Reviews are quick, and declines never tell."""
    rows = rows.hstack(policy.log(data=rows))
    is_seen = pl.col("fraud") & (pl.col("action") != "decline")
    when = pl.when(action="review").then(pl.col("time") + DAY / 24).otherwise("reported")
    return rows.with_columns(truth="fraud", fraud=is_seen, reported=pl.when(is_seen).then(when))


def cost(log, action="action"):
    """What a log's actions cost by the true labels."""
    amount, fraud, action = pl.col("amount"), pl.col("truth"), pl.col(action)
    each = pl.when(action == "approve").then(fraud * (amount + 15))
    each = each.when(action == "review").then(fraud * amount * 0.1 + 4)
    return log.select(each.otherwise(~fraud * (amount * 0.3 + 8)).sum()).item()


def review(policy, log, last, days=0, **more):
    """Review a month, so many days after its end."""
    day = month_end(last, days)
    given = {"as_of": day, "since": month_end(last - 1, 1), "by": "country"} | more
    return cutline.review(policy, data=export(log, day).drop("truth"), **given)


def named(found):
    return {each for each in ("US", "DE", "BR", "NZ") if f'"{each}"' in " ".join(found.alarms)}


def test_calm_months_are_kept_and_their_cost_is_known(live):
    errors, covered, verdicts, alarms = [], 0, [], 0
    for seed in range(12):
        log = logged(live, month(seed, 0))
        found, truth = review(live, log, 0), cost(log)
        errors.append(found.actual_cost.value / truth - 1)
        covered += found.actual_cost.low <= truth <= found.actual_cost.high
        verdicts.append(found.verdict)
        alarms += bool(found.alarms)
    assert abs(np.mean(errors)) < 0.04
    assert (covered >= 10, verdicts.count("keep") >= 10, alarms <= 1) == (True, True, True)


def test_with_every_label_in_the_cost_is_that_of_counting():
    policy = made(holdout=None).live()
    log = logged(policy, month(1, 0))
    # Somebody overruled the policy, and only the log shows it.
    action = pl.when(pl.col("amount") > 80).then(pl.lit("review")).otherwise("action")
    log = log.with_columns(action=action, fraud="truth")
    found = cutline.review(policy, data=log.drop("reported"))
    assert found.actual_cost == cutline.Estimate(*[pytest.approx(cost(log))] * 3)
    assert found.load == {"review": pytest.approx((log["action"] == "review").sum() / 31)}
    assert any("got another action than its rule gives" in alarm for alarm in found.alarms)


def test_a_labelled_holdout_costs_what_its_rows_did():
    policy = made(holdout=0.2).live()
    log = logged(policy, month(2, 0))
    found = cutline.review(policy, data=log.drop("reported", "truth"))
    held = log.filter(reason="holdout").with_columns(ruled=pl.lit("decline"))
    spent = cost(held) - cost(held, "ruled")
    assert found.holdout_cost == cutline.Estimate(*[pytest.approx(spent)] * 3)
    assert found.actual_cost.value == pytest.approx(found.delivered.cost + spent)
    assert "for the holdout" in " ".join(str(found).split())


def test_no_period_shows_a_figure_that_its_rows_contradict():
    rows = month(3, 0)
    terms = {"costs": COSTS, "holdout": 0.1, "key": "id"}
    policy = cutline.decide("fraud", "score", data=month(4, -1), **terms).policy
    log = rows.hstack(policy.log(data=rows)).with_columns(fraud=pl.when("observed").then("fraud"))
    periods = cutline.review(policy, data=log, time="time").periods
    is_drawn = pl.col("reason") == "holdout"
    seen = log.group_by(pl.col("time").dt.date()).agg(
        hits=(is_drawn & pl.col("fraud")).sum(),
        harmless=(is_drawn & ~pl.col("fraud")).sum(),
        misses=(~is_drawn & pl.col("fraud")).sum(),
    )
    seen = seen.sort("time")
    assert ((periods["tp"] >= seen["hits"]) & (periods["fp"] >= seen["harmless"])).all()
    assert periods["fn"].to_list() == seen["misses"].to_list()


@pytest.mark.parametrize("older", [0, 3])
def test_an_attack_is_named_by_its_twentieth_day_and_is_not_diluted(live, older):
    before = [logged(live, month(10 + m, m)) for m in range(older)]
    attacked = logged(live, month(5, older, attack="BR"))
    log = pl.concat([*before, attacked])
    assert named(review(live, log, older, -10)) == {"BR"}
    found = review(live, log, older)
    assert found.actual_cost.low < cost(attacked) < found.actual_cost.high
    assert found.actual_cost.low > found.projected_cost.high
    assert found.to_dict()["rows"] == len(attacked)


def test_an_attack_in_the_last_weeks_of_a_long_log_is_named(live):
    log = pl.concat([logged(live, month(m, m, attack="BR" if m == 4 else None)) for m in range(5)])
    assert named(review(live, log, 4, since=None)) == {"BR"}


def test_an_attack_that_has_ended_raises_no_alarm_and_no_cost(live):
    months = [logged(live, month(m, m, attack="BR" if m == 1 else None)) for m in range(4)]
    found = review(live, pl.concat(months), 3)
    assert found.alarms == ()
    assert found.actual_cost.low < cost(months[-1]) < found.actual_cost.high


def test_a_segment_is_held_to_the_rate_that_it_had_in_older_rows():
    rows = export(pl.concat([month(30 + m, m, attack="BR") for m in (-2, -1)]), month_end(-1, 60))
    policy = cutline.decide("fraud", "score", data=rows, costs=COSTS).policy
    later = pl.concat([month(20 + m, m, attack="BR") for m in range(2)])
    found = cutline.review(policy, data=later, time="time", since="2025-02-01", by="country")
    assert found.alarms == ()


def test_with_no_labels_the_cost_is_projected(live):
    log = logged(live, month(6, 0))
    found = cutline.review(live, data=log.drop("fraud", "reported", "truth"))
    assert (found.verdict, found.actual_cost, found.alarms) == ("wait", None, ())
    assert found.projected_cost.low < cost(log) < found.projected_cost.high
    assert "cannot see a new attack" in " ".join(str(found).split())
    assert 'no column "fraud"' in found.reasons[0]
    with_labels = review(live, log, 0).projected_cost
    assert with_labels.value == pytest.approx(found.projected_cost.value)
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_projection_allows_for_frauds_that_are_larger_than_other_payments():
    def larger(seed):
        rows = payments(seed, rows=40_000)
        return rows.with_columns(pl.col("amount") * (1 + pl.col("fraud")))

    policy = cutline.decide("fraud", "score", data=larger(0), costs=COSTS).policy
    found = cutline.review(policy, data=larger(1))
    assert found.projected_cost.value == pytest.approx(found.delivered.cost, rel=0.05)


def test_a_loss_that_only_an_outcome_shows_is_estimated_too():
    def known(rows, day):
        return export(rows, day).with_columns(pl.col("amount") * pl.col("fraud"))

    past, rows = payments(0, -4, 4), payments(1, rows=20_000)
    late = {"costs": COSTS, "time": "time", "label_time": "reported"}
    policy = cutline.decide("fraud", "score", data=known(past, month_end(-1)), **late).policy
    found = cutline.review(policy, data=known(rows, month_end(0)))
    truth = cutline.review(policy, data=rows, labels_complete=True).delivered.cost
    assert found.actual_cost.value == pytest.approx(truth, rel=0.08)


def saved(policy, path):
    policy.save(path)
    return cutline.Policy.load(path)


@pytest.mark.parametrize("has_labels", [True, False])
def test_twice_the_traffic_breaks_the_capacity_and_a_revision_restores_it(
    live, has_labels, tmp_path
):
    log = pl.concat([logged(live, month(7, 0)), logged(live, month(8, 1, 2 * ROWS))])
    found = review(saved(live, tmp_path / "a"), log, 1)
    if not has_labels:
        found = cutline.review(live, data=log.drop("fraud", "reported"), since="2025-02-01")
    assert found.verdict == "revise"
    assert found.load["review"] > 38
    assert list(found.limits) == ["capacity:review"]
    assert "clearly over its capacity of 20" in found.reasons[0]
    new = saved(found.policy, tmp_path / "b")
    after = logged(new, month(9, 1, 2 * ROWS))
    assert (after["action"] == "review").sum() / 28 == pytest.approx(20, rel=0.12)
    assert (new.capacity, new.overflow.capacity) == (None, 20)
    assert record_of(new).log.samples["decline"].share == 0.02
    assert [entry.reason for entry in new.history] == ["decision", "revision"]
    assert review(new, pl.concat([logged(new, month(7, 0)), after]), 1).verdict == "keep"


@pytest.mark.parametrize("entity", [None, "card"])
def test_a_live_queue_keeps_its_capacity_too(entity):
    def cards(rows):
        return rows.with_columns(card=pl.col("id") % (len(rows) // 2))

    terms = {"costs": COSTS, "time": "time", "capacity": 20, "entity": entity}
    policy = cutline.queue("fraud", "score", data=cards(month(0, 0)), **terms).policy.live()
    assert cutline.review(policy, data=cards(month(1, 2))).verdict == "keep"
    busy = cards(month(2, 2, 2 * ROWS))
    found = cutline.review(policy, data=busy)
    assert (found.verdict, found.load["flag"]) == ("revise", pytest.approx(40, rel=0.15))
    assert cutline.review(found.policy, data=busy).load["flag"] == pytest.approx(20, abs=0.5)
    assert cutline.review(policy, data=busy, capacity=42).verdict == "keep"


def test_the_capacity_that_a_live_policy_has_is_no_reason_to_revise_it(live):
    found = review(live, logged(live, month(1, 0)), 0, capacity={"review": 20}, time="time")
    assert found.verdict == "keep"
    assert not any("old costs" in note for note in found.notes)
    assert record_of(found.policy).rule == record_of(live).rule


def test_a_triage_s_promise_goes_by_its_periods():
    policy = made(holdout=None)
    for size in (ROWS // 2, 3 * ROWS):
        found = cutline.review(policy, data=month(2, 0, size), labels_complete=True)
        assert found.promised["alerts"].value == pytest.approx(found.delivered.alerts, rel=0.05)
        assert found.promised["cost"].value == pytest.approx(found.delivered.cost, rel=0.12)
        assert found.alarms == ()


def rescored(rows):
    return rows.with_columns(pl.col("score") ** 0.3)


@pytest.mark.parametrize("how", ["carried", "made anew"])
def test_a_log_that_spans_a_retrain_is_judged_as_it_was_decided(live, how):
    both = month(1, 1)
    both = rescored(both).with_columns(old=both["score"])
    new = live.carry("score", old_score="old", data=both)
    if how == "made anew":
        sample = {"time": "time", "holdout": {"decline": 0.02}, "key": "id"}
        new = cutline.triage("fraud", "score", data=both, **TRIAGE, **sample).policy.live()
    months = [logged(live, month(m, m)) for m in range(2)] + [logged(new, rescored(month(2, 2)))]
    log = pl.concat(months)
    found = review(new, log, 2, since=None, label_time="reported")
    assert (found.verdict, found.alarms) == ("keep", ())
    assert found.delivered.alerts == pytest.approx(
        len(log.filter(pl.col("propensity") < 1)) + (log["action"] == "review").sum()
    )
    assert found.actual_cost.value == pytest.approx(cost(log), rel=0.05)
    runs = found.policies
    assert (runs["id"].to_list(), runs["rows"].to_list()) == ([live.id, new.id], [2 * ROWS, ROWS])
    assert runs["last"][0] < runs["first"][1] == months[2]["time"].min()
    assert runs["cost"].sum() == pytest.approx(found.actual_cost.value)
    assert "Which policy decided what?" in told(found)


def test_another_model_s_rows_cannot_judge_a_policy(live):
    both = month(1, 1)
    new = live.carry("score", old_score="old", data=rescored(both).with_columns(old=both["score"]))
    found = review(new, logged(live, month(0, 0)), 0)
    assert (found.verdict, found.alarms) == ("wait", ())
    assert "cannot judge it" in found.reasons[0]
    assert found.actual_cost is not None


def test_a_log_with_both_models_scores_can_judge_the_new_one(live):
    log = logged(live, month(0, 0)).with_columns(new=pl.col("score") ** 0.3)
    found = review(live.carry("new", data=log), log, 0)
    assert (found.verdict, found.policy.carried) == ("keep", None)


@pytest.mark.parametrize("columns", ["log", "none", "blocked"])
def test_declines_with_no_holdout_are_bounded_and_the_rest_is_judged(columns):
    policy = made(holdout=None).live()
    log = logged(policy, month(3, 0))
    declined = log.filter(action="decline")
    rows = (
        log
        if columns == "log"
        else log.drop("action", "reason", "observed", "propensity", "policy")
    )
    more = {"blocked": log["action"] == "decline"} if columns == "blocked" else {}
    found = review(policy, rows, 0, 150, since=None, **more)
    assert found.verdict == "keep"
    assert "none was drawn" in " ".join(found.notes)
    rest = cost(log) - cost(declined)
    most = rest + cost(declined.with_columns(truth=False))
    assert (found.actual_cost.low, found.actual_cost.high) == pytest.approx((rest, most), rel=0.01)


def test_no_revision_releases_rows_that_have_no_outcome():
    policy = made(holdout=None).live()
    log = logged(policy, month(3, 0, 2 * ROWS))
    dearer = ACTIONS | {"decline": {"positive": 0, "negative": "amount*0.6 + 16"}}
    found = review(policy, log, 0, 60, actions=dearer)
    assert found.verdict == "revise"
    still = found.policy.apply(data=log.filter(action="decline")) == "decline"
    assert still.mean() > 0.95


def test_a_review_that_waits_tells_one_story(live):
    found = review(live, logged(live, month(1, 0)), 0, -25)
    assert found.verdict == "wait"
    assert found.wait_until > month_end(0, -25)
    assert found.actual_cost.low < found.actual_cost.high
    assert "not known" not in str(found)


def test_order_and_batches_change_no_figure(live, monkeypatch):
    log = pl.concat([logged(live, month(m, m, 3_000, attack="BR" if m else None)) for m in (0, 1)])
    log = export(log, month_end(1)).drop("truth")
    terms = {"since": "2025-02-01", "by": "country", "as_of": month_end(1)}
    expected = cutline.review(live, data=log.reverse(), **terms).to_dict()
    with engine("stream"), monkeypatch.context() as patch:
        patch.setattr(inputs, "BATCH_ROWS", 1_100)
        assert_alike(cutline.review(live, data=log.lazy(), **terms).to_dict(), expected)


@pytest.mark.parametrize(
    ("since", "rows", "message"),
    [
        ("2025-03-01", "all", "after all the rows: the last is from 2025-01-31"),
        ("1 May", "all", 'since is "1 May", which is no date'),
        ("2025-01-10T00:00Z", "all", "since has a time zone"),
        (datetime.date(2025, 1, 10), "timeless", "since needs to know when each row happened"),
    ],
)
def test_a_start_that_cannot_be_used_is_refused(since, rows, message):
    data = month(0, 0, 2_000)
    policy = cutline.decide("fraud", "score", data=data, costs=COSTS).policy
    with pytest.raises(InputError, match=message):
        cutline.review(policy, data=data, since=since, time="time" if rows == "all" else None)


def test_the_command_says_what_it_saved(live, cli):
    live.save("policy.json")
    export(logged(live, month(1, 0)), month_end(0)).write_csv("log.csv")
    printed = cli("review policy.json log.csv --save new.json --review-by 2099-01-31").output
    assert "next review is due by 2099-01-31" in " ".join(printed.split())
    assert "--save" not in printed
    assert str(datetime.date.today() + datetime.timedelta(90)) not in printed


def test_a_log_of_unknown_policies_is_taken_for_the_policy_s_model_with_a_warning(live):
    log = logged(live, month(0, 0)).with_columns(policy=pl.lit("theirs"))
    with pytest.warns(cutline.CutlineWarning) as warned:
        found = review(live, log, 0)
    assert any('decided by "theirs"' in str(each.message) for each in warned)
    assert (found.verdict, found.policies["id"].to_list()) == ("keep", ["theirs"])


def test_a_young_month_with_unseen_delays_is_kept_only_if_it_is_as_expected():
    policy = cutline.decide("fraud", "score", data=payments(0, months=6), costs=COSTS).policy
    calm = payments(1, rows=10_000)
    worse = pl.concat([calm, *(payments(n, rows=10_000).filter("fraud") for n in (2, 3, 4))])
    late = {"time": "time", "label_time": "reported"}
    kept, waits = (
        cutline.review(policy, data=export(rows, month_end(0)), **late) for rows in (calm, worse)
    )
    assert (kept.verdict, waits.verdict) == ("keep", "wait")
    assert "lean on what the policy expects" in " ".join(kept.notes)
    assert "expected by now" in " ".join(waits.alarms)


def test_a_page_rounds_the_holdout_s_cost_which_may_be_one_row_s(live, tmp_path):
    found = cutline.review(live, data=logged(live, month(2, 0)).drop("reported", "truth"))
    exact = context_of(found).money.rough(found.holdout_cost.value)
    assert f"{exact} for the holdout" in " ".join(str(found).split())
    assert f"{exact} for the holdout" not in found.report(tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize("several", [False, True])
def test_the_actions_of_a_policy_that_logs_no_id_are_still_those_that_are_judged(several):
    rows = month(1, 0)
    if several:
        old, new = made(None).live(), made(None, capacity={"review": 8}).live()
        done = rows.with_columns(action=old.apply(data=rows))
    else:
        old, new = (
            cutline.decide("fraud", "score", data=rows, costs=COSTS, threshold=t).policy
            for t in (0.1, 0.5)
        )
        done = rows.with_columns(flagged=old.apply(data=rows))
    found, then = (cutline.review(each, data=done.drop("reported")) for each in (new, old))
    assert found.actual_cost == then.actual_cost
    assert found.load == then.load
    assert "got another action than this policy gives" in " ".join(found.notes)
    assert not any("another action" in alarm for alarm in found.alarms)


def test_older_rows_may_lack_the_new_model_s_column(live):
    def renamed(rows):
        return rows.with_columns(new=pl.col("score") ** 0.3)

    new = live.carry("new", data=renamed(month(1, 1)))
    months = [logged(live, month(0, 0)), logged(new, renamed(month(2, 1)))]
    log = pl.concat(months, how="diagonal")
    found = review(new, log, 1, since=None)
    assert (found.verdict, found.alarms) == ("keep", ())
    assert f"{ROWS:,} rows have only the earlier model" in " ".join(found.notes)
    assert found.actual_cost.low < cost(log) < found.actual_cost.high


def test_a_draw_does_not_go_by_a_loss_that_only_an_outcome_shows():
    rows = month(0, 0).with_columns(loss=pl.col("amount") * pl.col("fraud"))
    terms = {"costs": cutline.Costs(fn="loss", fp=5), "holdout": 0.1, "key": "id"}
    policy = cutline.decide("fraud", "score", data=rows, **terms).policy
    log = policy.log(data=rows.select("id", "score"))
    assert log.filter(pl.col("propensity") < 1)["observed"].mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    ("kept", "message"),
    [
        (pl.col("reported").dt.month() >= 4, "The reports start around 2025-04-0"),
        (pl.col("reported").dt.month() < 4, "The reports of passed rows stop around 2025-03-"),
    ],
    ids=["only the last month's", "a month old"],
)
def test_a_table_with_only_some_of_the_chargebacks_is_refused(live, kept, message):
    log = pl.concat([logged(live, month(m, m)) for m in range(4)])
    is_there = (kept | (pl.col("action") == "review")).fill_null(False) & pl.col("fraud")
    log = log.with_columns(fraud=is_there, reported=pl.when(is_there).then("reported"))
    with pytest.raises(InputError, match=message):
        review(live, log, 3)


def test_verdicts_that_were_left_out_are_not_taken_for_harmless_rows(live):
    log = logged(live, month(0, 0))
    is_there = pl.col("fraud") & (pl.col("action") != "review")
    found = review(
        live, log.with_columns(fraud=is_there, reported=pl.when(is_there).then("reported")), 0, 30
    )
    assert "in a table that was left out" in " ".join(found.notes)
    assert found.actual_cost.low < cost(log) < found.actual_cost.high
    assert found.alarms == ()


@pytest.mark.parametrize("day", [1, 2, 4, 7])
@pytest.mark.parametrize("columns", [(), ("action",)])
def test_the_first_quick_verdicts_raise_no_alarm_and_give_no_wrong_cost(live, day, columns):
    log = logged(live, month(10 + day, 0)).filter(pl.col("time").dt.day() <= day)
    found = review(live, log.drop(columns), 0, day - 31)
    assert (found.verdict, found.alarms) == ("wait", ())
    figure = found.actual_cost or found.projected_cost
    assert figure.low < cost(log) < figure.high


def test_the_segment_that_an_alarm_names_is_on_the_screen(live):
    found = review(live, logged(live, month(5, 0, attack="NZ")), 0, 20)
    assert named(found) == {"NZ"}
    assert "\n  NZ " in str(found)


def test_late_labels_whose_column_of_times_is_lost_are_refused(live):
    log = export(logged(live, month(0, 0)), month_end(0)).drop("reported", "time")
    with pytest.raises(InputError, match='no column "reported" says when each was reported'):
        cutline.review(live, data=log)
