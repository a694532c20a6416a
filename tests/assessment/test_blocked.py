"""Labels that never come: the rows let through stand for those that were blocked."""

import numpy as np
import polars as pl
import pytest
from answers import told
from simulated import COSTS, LATE, blocking, decide, export, month_end, payments, truth

import cutline
from cutline import InputError, InsufficientEvidenceError

MONTH = payments(1, first=6, rows=10_000)
BLANK = pl.when(~pl.col("blocked")).then("fraud")


@pytest.fixture(scope="module")
def policy():
    return decide(payments(0, months=6)).policy


def review(policy, let_through, rows=MONTH, **more):
    stopped = blocking(rows, policy.threshold, let_through)
    return cutline.review(policy, data=stopped, **{"blocked": "blocked"} | more)


def test_the_counts_of_a_small_sample_are_those_of_counting_by_hand():
    rows = blocking(MONTH, 0.6, 0.2).with_columns(w=1 + pl.int_range(pl.len()) % 3)
    flagged, passed = (rows.filter((pl.col("score") >= 0.6) == side) for side in (True, False))
    seen, missed = flagged.filter(~pl.col("blocked")), passed.filter("fraud")["w"].sum()
    assert len(seen) < 60  # They make one band of scores.
    tp = seen.filter("fraud")["w"].sum() * flagged["w"].sum() / seen["w"].sum()
    fp = flagged["w"].sum() - tp
    terms = {"costs": cutline.Costs(fn=40, fp=5), "threshold": 0.6}
    found = decide(rows, blocked="blocked", weights="w", **terms)
    point = found.point
    assert (point.tp, point.fp, point.fn) == pytest.approx((tp, fp, missed))
    assert point.cost == pytest.approx(5 * fp + 40 * missed)
    assert found.labels.let_through == seen["w"].sum()


def test_blocked_rows_count_as_a_log_of_the_share_let_through_would():
    rows = blocking(MONTH, 0.1, 0.2)
    is_sampled = pl.col("score") >= rows.filter("blocked")["score"].min()
    share = 1 - rows.filter(is_sampled)["blocked"].mean()
    rows = rows.with_columns(chance=pl.when(is_sampled).then(share).otherwise(1))
    estimated, logged = (
        decide(rows, threshold=0.3, blocked="blocked", **more).point
        for more in ({}, {"propensity": "chance"})
    )
    assert (estimated.tp, estimated.fn) == pytest.approx((logged.tp, logged.fn))
    assert estimated.cost == pytest.approx(logged.cost)


@pytest.mark.parametrize("cell", [BLANK, pl.col("fraud") | pl.col("blocked")])
def test_the_label_of_a_blocked_row_has_no_say(policy, cell):
    rows = blocking(MONTH, policy.threshold, 0.2).with_columns(fraud=cell)
    found = cutline.review(policy, data=rows, blocked="blocked")
    assert found.delivered == review(policy, 0.2).delivered


def test_a_tenth_let_through_gives_the_truth_on_average(policy):
    true, reviews = truth(MONTH, policy.threshold), []
    for seed in range(25):
        rows = blocking(MONTH, policy.threshold, 0.1, seed)
        reviews.append(cutline.review(policy, data=rows, blocked="blocked"))
    assert {each.verdict for each in reviews} == {"keep"}
    for measure in ("precision", "recall", "cost"):
        mean = np.mean([getattr(each.delivered, measure) for each in reviews])
        assert mean == pytest.approx(getattr(true, measure), rel=0.05)


def test_labels_may_be_both_late_and_blocked():
    rows = payments(2, months=6)
    exports = (blocking(export(rows, month_end(5)), 0.1, 0.25, seed) for seed in range(8))
    found = [decide(each, blocked="blocked", **LATE) for each in exports]
    assert found[0].labels.known_positives < rows["fraud"].sum() / 2
    estimated = np.mean([each.labels.estimated_positives for each in found])
    assert estimated == pytest.approx(rows["fraud"].sum(), rel=0.04)
    cost = np.mean([truth(rows, each.threshold).cost for each in found])
    assert cost < 1.03 * decide(rows).point.cost


def test_a_small_daily_queue_loses_no_positive():
    rows = blocking(payments(2, months=3, rows=3_000), 0.1, 0.15)
    given = {"data": rows, "costs": COSTS, "blocked": "blocked", "time": "time"}
    found = cutline.queue("fraud", "score", capacity=4, **given)
    assert found.total.tp + found.total.fn == pytest.approx(found.labels.estimated_positives)
    assert found.periods["fp"].min() == 0


def test_a_file_without_the_blocked_column_still_has_late_labels():
    past = blocking(export(payments(2, months=6), month_end(5)), 0.1, 0.5)
    policy = decide(past, blocked="blocked", **LATE).policy
    found = cutline.review(policy, data=export(MONTH, month_end(6)))
    assert found.labels.complete < 0.5
    assert any("made with blocked" in note for note in found.notes)


def test_a_share_that_varies_with_the_score_is_allowed_for(policy):
    rows = payments(3, rows=40_000)
    chance = np.where(rows["score"] > 0.4, 0.1, 0.5)
    found = review(policy, np.random.default_rng(0).random(len(rows)) < chance, rows)
    assert found.delivered.tp == pytest.approx(truth(rows, policy.threshold).tp, rel=0.06)


@pytest.mark.parametrize(
    ("let_through", "reason"),
    [
        (MONTH["amount"] < 20, "no random sample"),
        (~MONTH["fraud"] & (MONTH["amount"] * 100 % 3 < 1), "None of the .* flagged rows"),
    ],
    ids=["small amounts", "those cleared"],
)
def test_without_a_fair_sample_the_verdict_is_to_wait(policy, let_through, reason):
    found = review(policy, let_through)
    assert (found.verdict, found.alarms) == ("wait", ())
    assert np.isnan(found.delivered.precision)
    assert found.delivered.alerts == truth(MONTH, policy.threshold).alerts
    assert pl.Series(found.reasons).str.contains(reason).all()


@pytest.mark.parametrize("let_through", [0.0, MONTH["score"] < 0.2], ids=["none", "low scores"])
def test_a_verdict_that_turns_on_the_blocked_rows_waits_and_bounds_the_cost(policy, let_through):
    found, true = review(policy, let_through), truth(MONTH, policy.threshold)
    assert (found.verdict, found.alarms, found.wait_until) == ("wait", (), None)
    assert "Waiting will not help" in found.reasons[0]
    assert np.isnan(found.delivered.precision)
    if_all_were_harmless = true.cost + 5 * (true.tp - found.labels.known_positives + true.fn)
    assert found.actual_cost.low < true.cost < if_all_were_harmless <= found.actual_cost.high + 1e-6


def test_a_few_rows_let_through_bound_the_cost_of_the_rest(policy):
    thin, ample = review(policy, 0.01), review(policy, 0.3)
    assert thin.verdict == ample.verdict == "keep"
    assert "only bounded" in " ".join(thin.notes)
    assert thin.actual_cost.low < ample.actual_cost.low < truth(MONTH, policy.threshold).cost
    assert thin.actual_cost.high > ample.actual_cost.high > truth(MONTH, policy.threshold).cost


def test_nothing_is_decided_without_rows_let_through():
    rows = blocking(MONTH, 0.1, 0.0)
    given = {"data": rows, "costs": COSTS, "blocked": "blocked", "time": "time"}
    for function, more in ((cutline.decide, {}), (cutline.queue, {"capacity": 10})):
        with pytest.raises(InsufficientEvidenceError, match="Let a random share through"):
            function("fraud", "score", **given, **more)
    with pytest.raises(InputError, match="They look blocked"):
        decide(rows)


@pytest.mark.parametrize("let_through", [0.0, 0.01, 0.1])
def test_labels_that_the_policy_hid_are_refused(policy, let_through):
    rows = blocking(MONTH, policy.threshold, let_through)
    for data in (rows, rows.with_columns(fraud=BLANK)):
        with pytest.raises(InputError, match=r"with blocked.*labels_complete=True"):
            cutline.review(policy, data=data, drop_missing=True)
    assert cutline.review(policy, data=rows, labels_complete=True).verdict == "revise"


def test_a_worse_model_and_labels_missing_at_random_are_not_refused(policy):
    useless = MONTH.with_columns(pl.col("score").shuffle(0))
    assert cutline.review(policy, data=useless).verdict == "revise"
    gaps = MONTH.with_columns(fraud=pl.when(pl.int_range(pl.len()) % 4 > 0).then("fraud"))
    assert cutline.review(policy, data=gaps, drop_missing=True).verdict == "keep"


def test_a_column_that_marks_no_rows_is_refused(policy):
    with pytest.raises(InputError, match="Say which rows were blocked"):
        review(policy, 0.1, blocked="country")


def with_a_rival(rows):
    noise = np.random.default_rng(5).normal(0, 2, len(rows))
    return rows.with_columns(rival=pl.col("score").log() + noise)


def test_rows_that_another_score_blocked_are_no_sample():
    rows = with_a_rival(blocking(payments(2, months=6), 0.1, 0.2))
    with pytest.raises(InsufficientEvidenceError, match="something other than this score"):
        cutline.decide("fraud", "rival", data=rows, costs=COSTS, blocked="blocked")


def test_a_threshold_that_moved_each_month_still_gives_a_sample():
    rows = payments(2, months=6)
    bars = np.array([0.05, 0.08, 0.1, 0.12, 0.2, 0.07])[rows["time"].dt.month().to_numpy() - 1]
    found = decide(blocking(rows, pl.Series(bars), 0.2), blocked="blocked")
    assert found.labels.estimated_positives == pytest.approx(rows["fraud"].sum(), rel=0.08)
    assert found.labels.let_through < found.labels.blocked


def test_models_are_compared_as_if_every_label_were_in():
    rows = with_a_rival(payments(2, months=6))
    hidden = blocking(export(rows, month_end(5)), 0.1, 0.3)
    models = {"labels": "fraud", "scores": ["score", "rival"], "costs": COSTS}
    true = cutline.compare(data=rows, **models).differences[0]
    found = cutline.compare(data=hidden, blocked="blocked", **LATE, **models)
    for name in ("cost", "roc_auc", "average_precision"):
        said = getattr(found.differences[0], name)
        assert said.low < getattr(true, name).value < said.high
    assert found.leaders == ("score",)
    assert "How complete are the labels?" in told(found)


def test_a_sample_that_only_lacks_its_labels_is_waited_for():
    rows = blocking(export(payments(1, months=3, rows=4_000), month_end(2)), 0.1, 0.05)
    with pytest.raises(InsufficientEvidenceError, match="should hold enough as labels come"):
        decide(rows, blocked="blocked", **LATE)
