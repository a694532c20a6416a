"""Labels that come late: the delays, the figures that allow for them, and when to wait."""

import datetime
import json

import numpy as np
import polars as pl
import pytest
from oracles import assert_alike, engine
from simulated import (
    COSTS,
    DAY,
    LATE,
    blocking,
    checked_at_once,
    decide,
    export,
    month_end,
    payments,
    truth,
)

import cutline
from cutline import InputError, InsufficientEvidenceError
from cutline.assessment.labels.delays import EDGES, DelayCurve, count_delays, pooled
from cutline.results.answer import context_of
from cutline.results.policy import record_of
from cutline.sources import inputs

ROWS = payments(0, months=6)
PAST = export(ROWS, month_end(5))


@pytest.fixture(scope="module")
def decision():
    return decide(PAST, **LATE)


def review(policy, rows, days, **more):
    """Review month 6, so many days after its end."""
    day = month_end(6, days)
    return cutline.review(policy, data=export(rows, day), as_of=day, **more)


def truncated(seed, size):
    """The delays and ages, in days, of the reports that have come. Delays lie on the bins."""
    rng = np.random.default_rng(seed)
    delays, ages = rng.integers(0, 9, size) + 0.75, rng.integers(1, 14, size)
    return delays[delays <= ages], ages[delays <= ages]


def test_the_delays_are_those_of_lynden_bell():
    delays, ages = truncated(0, 2_000)

    def lynden_bell(days):
        later = [delay for delay in set(delays) if delay > days]
        return np.prod([1 - sum(delays == d) / sum((delays <= d) & (d <= ages)) for d in later])

    curve = DelayCurve.of(count_delays(DAY * delays, DAY * ages))
    days = np.arange(1, 10)
    assert set(days) <= set(EDGES)
    assert curve.at(days) / curve.at(9) == pytest.approx([lynden_bell(day) for day in days])
    assert curve.at(days) == pytest.approx(days / 9, abs=0.05)
    assert np.mean(delays < 4) > 4 / 9 + 0.1  # What ignoring the truncation would give.


def test_the_delays_of_two_files_add_up():
    delays, ages = (DAY * each for each in truncated(1, 300))
    parts = (count_delays(delays[part], ages[part]) for part in (slice(70), slice(70, None)))
    assert pooled(*parts) == count_delays(delays, ages)


def test_a_decision_on_late_labels_is_near_the_one_on_all_of_them(decision):
    labels, full = decision.labels, decide(ROWS)
    assert labels.known_positives == PAST["fraud"].sum() < 0.9 * ROWS["fraud"].sum()
    assert labels.estimated_positives == pytest.approx(ROWS["fraud"].sum(), rel=0.03)
    assert labels.median_delay_days == {"all": pytest.approx(21, abs=1.5)}
    error, naive = (abs(d.threshold - full.threshold) for d in (decision, decide(PAST)))
    assert error < naive / 2


def test_intervals_cover_the_truth():
    rows = payments(1, rows=300_000)
    population = cutline.evaluate("fraud", "score", data=rows, costs=COSTS)
    covered = np.zeros(3)
    for seed in range(40):
        rows = export(payments(100 + seed, months=4, rows=2_000), month_end(3))
        found = decide(rows, **LATE)
        point = population.at(found.threshold)
        true = point.precision, point.recall, point.cost * len(rows) / population.rows
        promised = found.expected_precision, found.expected_recall, found.expected_cost
        covered += [e.low <= value <= e.high for e, value in zip(promised, true, strict=True)]
    assert covered.min() >= 35  # 95% intervals fall short of this once in 70 times.


def test_no_label_changes_a_rule_fitted_before_it_was_known():
    day = month_end(3)
    unknown = ~(pl.col("reported").dt.date() <= day).fill_null(False)
    other = ROWS.with_columns(
        fraud=pl.when(unknown).then(pl.col("score") < 0.01).otherwise("fraud"),
        reported=pl.when(unknown).then(datetime.datetime(2025, 8, 1)).otherwise("reported"),
    )
    then = export(ROWS, day).filter(pl.col("time").dt.date() <= day)
    for more in ({}, {"rank_by": "expected-loss"}):
        found = [decide(rows, as_of=day, **LATE, **more) for rows in (ROWS, other, then)]
        first, second, third = (context_of(each).rule for each in found)
        assert first == second == third
        assert found[0].expected_cost == found[1].expected_cost == found[2].expected_cost


def test_a_good_policy_is_kept_and_a_stale_one_revised(decision):
    rows = payments(2, first=6, rows=20_000)
    true = truth(rows, decision.threshold)
    for days, within in ((0, 0.15), (30, 0.05)):
        found = review(decision.policy, rows, days)
        assert (found.verdict, found.alarms) == ("keep", ())
        for measure in ("precision", "recall", "cost"):
            assert getattr(found.delivered, measure) == pytest.approx(
                getattr(true, measure), rel=within
            )
    assert review(decision.policy, payments(3, first=6, shift=1), 30).verdict == "revise"


def test_a_guaranteed_policy_is_held_against_floors_with_its_margin():
    policy = decide(ROWS, min_precision=0.5, confidence=0.95).policy
    assert review(policy, payments(2, first=6, rows=20_000), 45, **LATE).verdict == "keep"
    stale = review(policy, payments(3, first=6, rows=20_000, shift=-1), 45, **LATE)
    assert stale.verdict == "revise"
    goal = record_of(stale.policy).goal
    assert goal.confidence is None
    assert 0.5 < goal.limits["min_precision"] < 0.53
    assert any("No guarantee" in note for note in stale.notes)


def test_young_periods_are_marked_and_not_drawn(decision):
    day, rows = month_end(7), payments(4, first=6, months=2)
    found = cutline.review(decision.policy, data=export(rows, day), time="time", per="week")
    judged = found.periods.filter(pl.col("complete") >= 0.5)
    assert 2 < judged.height < found.periods.height - 2
    assert len(found.figures()["periods"].data[0].x) == judged.height
    true = truth(rows, decision.threshold).precision
    assert judged["precision"].to_list() == pytest.approx([true] * judged.height, abs=0.12)
    assert found.periods["partial"].to_list()[:2] == [True, False]


def test_a_week_is_too_young_to_tell_how_long_labels_take():
    found = review(decide(ROWS).policy, payments(2, first=6), -24, **LATE)
    assert (found.verdict, found.fresh, found.change) == ("wait", None, None)
    assert "Try again in about" in found.reasons[0]
    assert (found.actual_cost, np.isnan(found.delivered.recall)) == (None, True)
    json.dumps(found.to_dict(), allow_nan=False)
    with pytest.raises(InsufficientEvidenceError, match="No policy is saved"):
        _ = found.policy


def test_a_young_month_with_no_times_gets_a_warning():
    policy, rows = decide(ROWS).policy, export(payments(2, first=6), month_end(6))
    for complete in (False, True):
        notes = cutline.review(policy, data=rows, labels_complete=complete).notes
        assert any("labels are still to come" in note for note in notes) != complete


def test_misses_may_come_far_later_than_checked_cases():
    rows = payments(5, months=6, delay=checked_at_once)
    decision = decide(export(rows, month_end(5)), **LATE)
    assert decision.labels.median_delay_days == pytest.approx({"checked": 0, "others": 67}, abs=4)
    assert decision.labels.estimated_positives == pytest.approx(rows["fraud"].sum(), rel=0.03)

    month = payments(6, first=6, delay=checked_at_once)
    for policy in (decision.policy, decide(rows).policy):
        young = review(policy, month, 0, **LATE)
        assert (young.verdict, young.alarms) == ("wait", ())
        assert young.wait_until > month_end(6)
    assert review(decision.policy, month, 75).verdict == "keep"
    with pytest.raises(InsufficientEvidenceError, match="results of checks"):
        decide(export(month, month_end(6)), **LATE)


def test_a_few_quick_reports_are_no_law_of_their_own():
    lowest = pl.col("score") <= PAST.filter("fraud")["score"].sort()[2]
    quick = pl.when(lowest & pl.col("fraud")).then("time").otherwise("reported")
    labels = decide(PAST.with_columns(reported=quick), **LATE).labels
    assert list(labels.median_delay_days) == ["all"]


def test_a_label_delay_judges_only_the_rows_that_old():
    old = PAST.filter(pl.col("time").dt.date() <= month_end(5, -60))
    found = decide(PAST, time="time", label_delay="60d", as_of=month_end(5))
    assert found.point == decide(old).point
    assert found.labels.set_aside == len(PAST) - len(old)
    young = review(found.policy, payments(2, first=6), 0, time="time", label_delay="60d")
    assert young.verdict == "wait"
    assert "all of them on 2025-09-29" in young.reasons[0]


def test_a_stored_policy_keeps_its_label_delay(tmp_path):
    decide(PAST, time="time", label_delay="60d", as_of=month_end(5)).policy.save(tmp_path / "p")
    policy = cutline.Policy.load(tmp_path / "p")
    month = payments(2, first=6)
    young = export(month, month_end(6))
    waiting = cutline.review(policy, data=young)
    assert waiting.verdict == "wait"
    assert "say when with as_of" in waiting.reasons[0]
    assert any("60d" in note for note in waiting.notes)
    older = review(policy, month, 90)
    assert (older.verdict, older.labels.set_aside) == ("keep", 0)
    assert (
        record_of(older.policy).label_delay_days
        == record_of(older.fresh.policy).label_delay_days
        == 60
    )
    assert review(policy, month, 30, label_delay="20d").labels.set_aside == 0
    assert cutline.review(policy, data=young, labels_complete=True).labels is None
    timeless = cutline.review(policy, data=young.drop("time"))
    assert any("60d" in note and "taken to need none" in note for note in timeless.notes)


def test_a_stored_policy_keeps_its_delays_and_segments(tmp_path):
    policy = decide(PAST, by="country", **LATE).policy
    policy.save(tmp_path / "policy.json")
    loaded = cutline.Policy.load(tmp_path / "policy.json")
    assert record_of(loaded) == record_of(policy)
    assert record_of(loaded).promise.delays.others.reported
    assert set(record_of(loaded).promise.history.segments) == set(PAST["country"])
    month = payments(2, first=6)
    assert review(loaded, month, 0).to_dict() == review(policy, month, 0).to_dict()


def zoned(rows, zone="Asia/Seoul"):
    """The same clock times in a zone, with the reports in UTC."""
    rows = rows.with_columns(pl.col("time", "reported").dt.replace_time_zone(zone))
    return rows.with_columns(pl.col("reported").dt.convert_time_zone("UTC"))


@pytest.mark.parametrize("form", ["pandas", "lists", "zoned", "csv", "parquet", "blank labels"])
def test_every_form_of_the_rows_gives_one_answer(form, decision, tmp_path):
    path = tmp_path / f"rows.{form}"
    forms = {
        "pandas": PAST.to_pandas,
        "lists": lambda: PAST.to_dict(as_series=False),
        "zoned": lambda: zoned(PAST),
        "csv": lambda: zoned(PAST).write_csv(path) or path,
        "parquet": lambda: PAST.write_parquet(path) or path,
        "blank labels": lambda: PAST.with_columns(fraud=pl.when("fraud").then(1)),
    }
    assert decide(forms[form](), **LATE).point == decision.point


def test_a_report_that_has_only_a_date_may_be_on_the_day_of_its_row():
    rows = PAST.with_columns(pl.col("reported").dt.date())
    same_day = pl.when(pl.col("fraud") & (pl.int_range(pl.len()) % 50 == 0))
    rows = rows.with_columns(reported=same_day.then(pl.col("time").dt.date()).otherwise("reported"))
    assert decide(rows, **LATE).labels.known_positives == PAST["fraud"].sum()


def test_low_scores_weights_and_entities_are_weighed_alike(decision):
    low = decide(PAST.with_columns(-pl.col("score")), lower_is_positive=True, **LATE)
    assert (low.threshold, low.point.cost) == (-decision.threshold, decision.point.cost)
    doubled = decide(PAST.with_columns(w=2), weights="w", **LATE).labels
    assert doubled.estimated_positives == pytest.approx(2 * decision.labels.estimated_positives)

    def total(rows, **more):
        rows = rows.with_row_index("card")
        more = {"costs": COSTS, "time": "time", "per": "week", "capacity": 100} | more
        return cutline.queue("fraud", "score", data=rows, **more).total

    late = total(PAST, **LATE)
    assert late.tp == pytest.approx(total(ROWS).tp, rel=0.04)
    assert total(PAST, entity="card", **LATE).cost == pytest.approx(late.cost)


def test_a_stream_gives_what_memory_gives(monkeypatch):
    rows = blocking(PAST, 0.3, 0.3)

    def answers(data):
        given = {"data": data, "costs": COSTS, "blocked": "blocked", **LATE}
        found = cutline.decide("fraud", "score", by="country", **given)
        return [
            found,
            cutline.review(found.policy, data=data, by="country", time="time", per="month"),
            cutline.queue("fraud", "score", capacity=400, per="month", **given),
            cutline.backtest("fraud", "score", every="quarter", **given),
        ]

    expected = [answer.to_dict() for answer in answers(rows)]
    with engine("stream"), monkeypatch.context() as patch:
        patch.setattr(inputs, "BATCH_ROWS", 11_000)
        assert_alike([answer.to_dict() for answer in answers(rows.lazy())], expected)


@pytest.mark.parametrize("undated", [pl.lit(True), pl.int_range(pl.len()) % 2 == 0])
def test_positives_without_a_label_time_are_not_taken_as_harmless(undated, decision):
    rows = PAST.with_columns(reported=pl.when(~undated).then("reported"))
    with pytest.raises(InsufficientEvidenceError, match="positives have no label_time"):
        decide(rows, **LATE)
    found = cutline.review(decision.policy, data=rows)
    assert (found.verdict, found.alarms) == ("wait", ())


def test_true_labels_that_are_yet_to_be_reported_count_for_nothing(decision):
    assert decide(PAST.with_columns(ROWS["fraud"]), **LATE).point == decision.point


def a_month_of_reports(seed, last_day):
    """About 150 positives in April, with the reports that had come by a day."""
    rng = np.random.default_rng(seed)
    days = np.datetime64("2026-04-01") + rng.integers(0, 30, 7_500)
    scores = rng.beta(0.1, 5, len(days))
    reported = days + rng.gamma(2, 7, len(days)).astype(int)
    known = (rng.random(len(days)) < scores) & (reported <= np.datetime64(last_day))
    rows = pl.DataFrame({"time": days, "score": scores, "fraud": known, "reported": reported})
    return rows.with_columns(amount=100.0, reported=pl.when("fraud").then("reported"))


@pytest.mark.parametrize("seed", range(10))
def test_a_small_table_of_reports_that_is_stale_is_refused(seed):
    with pytest.raises(InputError, match="The reports stop around 2026-04-"):
        decide(a_month_of_reports(seed, "2026-04-30"), as_of="2026-08-30", **LATE)
    whole = a_month_of_reports(seed, "2026-08-30")
    assert decide(whole, as_of="2026-08-30", **LATE).labels.known_positives == whole["fraud"].sum()


def test_a_silence_that_chance_could_explain_is_warned_of():
    rows = a_month_of_reports(0, "2026-04-30").head(2_600)
    with pytest.warns(cutline.CutlineWarning, match="That may be chance"):
        decide(rows, as_of="2026-08-30", **LATE)


def test_fresh_verdicts_do_not_hide_that_slower_reports_stop():
    is_checked = pl.col("score") >= ROWS.filter("fraud")["score"].median()
    checked = ROWS.with_columns(
        reported=pl.when(is_checked, "fraud").then("time").otherwise("reported")
    )
    rows, is_stale = export(checked, month_end(5)), pl.col("reported") > month_end(4, 10)
    assert decide(rows, **LATE).labels.complete < 1
    lost = is_stale.fill_null(False) & ~is_checked
    stale = rows.with_columns(
        fraud=pl.col("fraud") & ~lost, reported=pl.when(~lost).then("reported")
    )
    with pytest.raises(InputError, match="that take over 3 days stop around"):
        decide(stale, **LATE)


def test_a_month_with_no_reports_is_warned_of():
    lost = (pl.col("reported").dt.month() == 4).fill_null(False)
    rows = PAST.with_columns(
        fraud=pl.col("fraud") & ~lost, reported=pl.when(~lost).then("reported")
    )
    with pytest.warns(
        cutline.CutlineWarning, match="No report came between 2025-03-31 and 2025-05-01"
    ):
        decide(rows, **LATE)


def test_signs_of_late_labels_are_refused(decision):
    with pytest.raises(InputError, match="fades"):
        decide(PAST, time="time")
    with pytest.raises(InputError, match="The reports stop around 2025-06-"):
        decide(PAST, as_of="2025-12-31", **LATE)
    assert decision.notes == decide(ROWS, time="time").notes == ()
    assert decide(ROWS, as_of="2026-12-31", **LATE).notes == ()


@pytest.mark.parametrize(
    ("rows", "more", "message"),
    [
        (PAST.with_columns(pl.col("reported").dt.offset_by("-9d")), {}, "before the row's own"),
        (PAST.with_columns(reported=pl.lit("soon")), {}, "not times"),
        (zoned(PAST).with_columns(PAST["reported"]), {}, "have a zone and those of label_time"),
        (PAST, {"as_of": "2025-06-30T00:00Z"}, "as_of has a time zone"),
        (PAST, {"as_of": "2024-12-31"}, "before all the rows: the first is from 2025-01-01"),
        (PAST, {"as_of": "30/06/2025"}, "no date"),
        (PAST, {"as_of": "2025-06-30", "label_time": None}, "Add label_time or label_delay"),
        (PAST, {"label_delay": 90}, "Give hours, days or weeks"),
        (PAST, {"time": None}, "when each row happened"),
        (PAST, {"prevalence": 0.01}, "prevalence cannot be used"),
        (PAST, {"min_recall": 0.8, "confidence": 0.95}, "confidence rests on exact counts"),
    ],
)
def test_bad_input_is_refused_by_its_cause(rows, more, message):
    with pytest.raises(InputError, match=message):
        decide(rows, **LATE | more)


def test_slow_labels_under_a_check_are_not_taken_for_a_cut_off():
    def payments(seed, start, days):
        rng = np.random.default_rng(seed)
        scores = rng.beta(0.5, 14, 700 * days)
        time = np.datetime64(start, "s") + rng.integers(0, days * 86_400, len(scores))
        delay = np.where(scores >= 0.06, 0, rng.gamma(3, 10, len(scores)))
        rows = pl.DataFrame({"score": scores, "time": time.astype("M8[us]")})
        reported = pl.Series(time.astype("M8[us]") + (delay * 86_400e6).astype("m8[us]"))
        fraud = pl.Series(rng.random(len(scores)) < scores) & (reported <= rows["time"].max())
        return rows.with_columns(fraud=fraud, reported=pl.when(fraud).then(reported))

    past = payments(0, "2026-01-01", 180)
    late = {"time": "time", "label_time": "reported"}
    policy = cutline.decide("fraud", "score", data=past, costs=cutline.Costs(100, 5), **late).policy
    for seed in range(1, 9):
        assert cutline.review(policy, data=payments(seed, "2026-07-01", 33)).verdict != "revise"
