"""A log is found by its columns, and held to its own propensities and keys."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cases import COSTS, FUNCTIONS, POSITIVES, ROWS, SIZE, decide, sampled

import cutline
from cutline import InputError

pytestmark = pytest.mark.filterwarnings("error::cutline.CutlineWarning")

IS_DRAWN = pl.col("reason") != "rule"
LUCK = pl.Series(np.random.default_rng(2).random(SIZE))
NAMED = {"observed": "observed", "propensity": "propensity", "taken": "flagged"}


@pytest.mark.parametrize("blank", [None, False])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_log_is_read_with_no_flags_for_it(function, blank):
    log = sampled()[1]
    log = log if blank is None else log.with_columns(pl.col("fraud").fill_null(blank))
    if function == "review":  # That is of a policy which did not write this log.
        log = log.drop("policy")
    found, named = (FUNCTIONS[function](log, **more).to_dict() for more in ({}, NAMED))
    assert found["positives"] == named["positives"] == pytest.approx(POSITIVES, rel=0.1)


def test_a_decision_on_a_log_is_the_right_one():
    assert decide(sampled()[1]).threshold == pytest.approx(5 / 105, rel=0.3)
    assert decide(sampled()[1], observed="observed").point == decide(sampled()[1]).point


def test_columns_that_only_share_a_logs_names_are_not_taken_for_one():
    rows = ROWS.rename({"fraud": "observed", "score": "propensity"})
    assert cutline.decide("observed", "propensity", data=rows, costs=COSTS).point == decide().point
    assert decide(ROWS.with_columns(propensity="other")).point == decide().point


def test_vouching_sets_a_log_aside():
    whole = sampled()[1].with_columns(ROWS["fraud"])
    assert decide(whole, labels_complete=True).point == decide().point


def both(policy, log, **more):
    return [lambda: decide(log, **more), lambda: cutline.review(policy, data=log, **more)]


@pytest.mark.parametrize("left", [0, 1, 3, 400])
@pytest.mark.parametrize("reason", ["holdout", "audit"])
def test_a_log_that_lost_its_drawn_rows_is_refused(reason, left):
    policy, log = sampled(reason)
    for run in both(policy, log.filter(~IS_DRAWN | (IS_DRAWN.cum_sum() <= left))):
        with pytest.raises(InputError, match="drawn seem to have been lost"):
            run()


def test_the_draws_of_a_small_log_are_counted_from_its_rows():
    policy, log = sampled()
    log = log.head(550)
    assert 5 < log.filter("flagged")["propensity"].sum() < 10  # Too few to be missed for certain.
    review = cutline.review(policy, data=log.filter(~IS_DRAWN))
    assert review.verdict == "wait"
    assert "none was drawn" in review.reasons[0]


def test_a_log_of_only_its_observed_rows_is_refused_with_a_cure_that_works():
    policy, log = sampled()
    seen = log.filter("observed")
    for rows in (seen, seen.drop("observed")):
        for run in both(policy, rows):
            with pytest.raises(InputError, match="1 / propensity"):
                run()
    cured = seen.with_columns(weight=1 / pl.col("propensity"))
    found = cutline.evaluate("fraud", "score", data=cured, weights="weight", labels_complete=True)
    assert found.positives == pytest.approx(POSITIVES, rel=0.1)


@pytest.mark.parametrize("drop_missing", [False, True])
def test_rows_with_no_outcome_need_no_propensity(drop_missing):
    policy, log = sampled()
    blank = log.with_columns(propensity=pl.when("observed").then("propensity"))
    assert decide(blank, drop_missing=drop_missing).point == decide(log).point
    reviews = [
        cutline.review(policy, data=rows, drop_missing=drop_missing) for rows in (blank, log)
    ]
    assert reviews[0].holdout_cost.value == pytest.approx(reviews[1].holdout_cost.value)
    with pytest.raises(InputError, match=r"does not agree|none was drawn"):
        decide(blank.filter(~IS_DRAWN | (pl.col("id") % 3 == 0)))


@pytest.mark.parametrize(
    "observed",
    [LUCK < 0.85, LUCK < 0.3, pl.col("score").rank() / SIZE < 2 * LUCK - 0.5],
    ids=["too many", "too few", "as many, but the safer ones"],
)
def test_false_propensities_are_refused(observed):
    rows = ROWS.with_columns(observed=observed, propensity=0.5)
    with pytest.raises(InputError, match="does not agree with its propensities"):
        decide(rows)


def test_a_log_of_which_a_weighted_sample_was_kept_is_not_refused():
    log = sampled()[1].with_columns(weight=pl.when("observed").then(1).otherwise(10))
    kept = log.filter(pl.col("observed") | (LUCK < 0.1))
    assert decide(kept, weights="weight").labels.estimated_positives == pytest.approx(
        POSITIVES, 0.15
    )


@pytest.mark.parametrize("reason", ["holdout", "audit"])
def test_positives_that_a_join_doubled_are_refused(reason):
    policy, log = sampled(reason)
    doubled = log.vstack(log.filter("fraud"))
    for run in both(policy, doubled, key="id")[:1] + both(policy, doubled)[1:]:
        with pytest.raises(InputError, match=r'keys repeat, such as "\d+" \(2 rows\)'):
            run()
    with pytest.raises(InputError, match="come twice or more"):
        decide(doubled)


@pytest.mark.parametrize("share", [0.15, 0.4, 1])
@pytest.mark.parametrize("only_positives", [True, False])
def test_copied_rows_are_refused_with_no_key(share, only_positives):
    policy, log = sampled()
    copies = log.filter(share > LUCK)
    copied = log.vstack(copies.filter("fraud") if only_positives else copies)
    for run in both(policy, copied.drop("id")):
        with pytest.raises(InputError, match="come twice or more"):
            run()
    assert decide(copied.unique("id", maintain_order=True)).point == decide(log).point


@pytest.mark.parametrize("digits", [5, 6])
def test_copies_are_found_among_rounded_scores(digits):
    log = sampled()[1].with_columns(pl.col("score").round(digits))
    for copies in (log, log.filter("fraud", propensity=1)):
        with pytest.raises(InputError, match="come twice or more"):
            decide(log.vstack(copies))


@pytest.mark.parametrize("digits", [2, 3, 4, 5])
def test_ties_of_rounded_scores_are_no_copies(digits):
    log = sampled()[1].with_columns(pl.col("score").round(digits))
    assert decide(log).threshold == pytest.approx(5 / 105, rel=0.3)


def test_rows_that_differ_in_time_are_no_copies():
    log = sampled()[1]
    again = log.with_columns(pl.col("day").dt.offset_by("60d"))
    assert decide(log.vstack(again), time="day").point.alerts > decide(log).point.alerts
    with pytest.raises(InputError, match="come twice or more"):
        decide(log.vstack(log), time="day")


def test_a_key_shows_that_alike_rows_are_no_copies():
    log = sampled()[1]
    twins = log.vstack(log.filter("fraud", LUCK < 0.2)).drop("id").with_row_index("id")
    assert decide(twins, key="id").labels.known_positives == twins["fraud"].sum()


@pytest.mark.parametrize("is_log", [True, False])
def test_rows_are_held_to_a_key_from_the_settings(is_log, cli):
    (sampled()[1] if is_log else ROWS).write_csv("log.csv")
    Path("team.toml").write_text('key = "country"')
    refusal = cli("evaluate log.csv --label fraud --score score --settings team.toml", code=2)
    assert "3 keys repeat" in refusal.stderr


def test_an_evaluation_of_a_log_prints_one_table_of_whole_counts():
    printed = str(FUNCTIONS["evaluate"](sampled()[1], costs=COSTS))
    (row,) = (line.split() for line in printed.splitlines() if line.startswith("  cheapest"))
    assert not any("." in count for count in row[3:6])


LONG_IDS = np.random.default_rng(3).integers(10**18, 9 * 10**18, SIZE)
BAD_KEYS = {
    "country": (ROWS["country"], "3 keys repeat"),
    "spreadsheet": (pl.Series([f"{each:.5E}" for each in LONG_IDS]), "lost their last digits"),
    "spreadsheet, read as floats": (pl.Series([float(f"{n:.5E}") for n in LONG_IDS]), "id"),
}


@pytest.mark.parametrize("kind", BAD_KEYS)
def test_keys_that_are_no_ids_are_refused_in_a_decision_and_in_use(kind, cli):
    (keys, cause), policy = BAD_KEYS[kind], sampled()[0]
    rows = ROWS.with_columns(id=keys)
    for run in (lambda: decide(rows, holdout=0.05, key="id"), lambda: policy.log(data=rows)):
        with pytest.raises(InputError, match=cause):
            run()
    rows.write_csv("rows.csv")
    policy.save("policy.json")
    cli("apply policy.json rows.csv --output out.csv", code=2)
    assert not Path("out.csv").exists()


def test_one_row_with_a_rounded_key_is_refused():
    with pytest.raises(InputError, match="lost their last digits"):
        sampled()[0].log_one({"score": 0.9, "id": "1.23457E+18"})


def test_a_few_retries_may_share_a_key_in_use():
    policy, log = sampled()
    assert policy.log(data=ROWS.vstack(ROWS.head(50))).tail(50)["reason"].equals(log["reason"][:50])


@pytest.mark.parametrize("table", [pl.DataFrame.clone, pl.DataFrame.lazy, pl.DataFrame.to_pandas])
def test_a_frame_from_a_warehouse_that_capitalises_names_is_a_log_too(table):
    log = sampled()[1].with_columns(pl.col("fraud").fill_null(False))
    capitals = log.rename({name: name.upper() for name in ("observed", "propensity", "flagged")})
    assert decide(table(capitals)).point == decide(log).point


@pytest.mark.parametrize("scale", [1, 0.37])
def test_a_log_that_is_also_weighted_by_its_propensities_is_refused(scale):
    log = sampled()[1].with_columns(w=(scale / pl.col("propensity")).round(3), other=LUCK + 0.5)
    with pytest.raises(InputError, match=r"(?s)counted twice.*Leave out weights"):
        decide(log, weights="w")
    assert decide(log, weights="other").to_dict()["positives"] == pytest.approx(POSITIVES, rel=0.1)


def test_vouching_for_a_log_whose_labels_belie_it_is_a_warning():
    log = sampled()[1].with_columns(pl.col("fraud").fill_null(False))
    with pytest.warns(cutline.CutlineWarning, match="has the columns of a log"):
        decide(log, labels_complete=True)


def test_average_precision_is_covered_where_labels_are_estimated():
    scores, covered = ROWS["score"].to_numpy()[:15_000], 0
    truth = cutline.evaluate(
        np.repeat([True, False], len(scores)),
        np.tile(scores, 2),
        weights=np.append(scores, 1 - scores),
    ).average_precision
    chances = np.where(scores > 0.05, 0.15, 1)
    for seed in range(60):
        real, seen = np.random.default_rng(seed).random((2, len(scores))) < [scores, chances]
        found = cutline.evaluate(real & seen, scores, observed=seen, propensity=chances)
        said = found.interval("average_precision", replicates=200)
        covered += said.low <= truth <= said.high
    assert covered >= 55


@pytest.mark.parametrize(("scale", "wanted"), [(1, range(2)), (0.5, range(19, 21))])
def test_a_logs_sample_is_no_reason_to_call_sound_probabilities_off(scale, wanted):
    scores, off = ROWS["score"].to_numpy(), 0
    chances = np.where(scores > 0.05, 0.05, 1)
    for seed in range(20):
        real, seen = np.random.default_rng(seed).random((2, SIZE)) < [scale * scores, chances]
        found = cutline.evaluate(real & seen, scores, observed=seen, propensity=chances)
        off += not found.reliability.calibrated
    assert off in wanted
