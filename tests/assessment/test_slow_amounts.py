"""Labels whose delay follows the cost of a miss."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from oracles import assert_alike, engine
from scipy.special import ndtr
from simulated import COSTS, DAY, LATE, decide, export, month_end, payments, truth

import cutline
from cutline.api.rows import tally
from cutline.assessment.labels.completion import LabelTerms, as_known, completed
from cutline.core.rows.as_of import AsOf
from cutline.results.answer import context_of
from cutline.results.policy import record_of
from cutline.sources import inputs
from cutline.sources.actions import by_action

SPREAD = 0.55
SHAPES = {
    "none": lambda amount: np.full(len(amount), 18.0),
    "rising": lambda amount: 18 * (amount / 55) ** 0.35,
    "falling": lambda amount: 25 * (amount / 55) ** -0.35,
    "step": lambda amount: np.where(amount > 100, 35, 12),
}


def paced(seed, shape="rising", first=0, months=3, rows=20_000, larger=0.0):
    """Payments whose delay follows their amount. A fraud's log amount is `larger` by so much."""
    rows, rng = payments(seed, first, months, rows), np.random.default_rng([seed, 1])
    amount = rng.lognormal(4 + larger * rows["fraud"].to_numpy(), 1)
    waits = DAY * SHAPES[shape](amount) * rng.lognormal(0, SPREAD, len(rows))
    reported = pl.when("fraud").then(pl.Series(rows["time"].to_numpy() + waits))
    return rows.with_columns(amount=amount, reported=reported)


def fitted(rows, **more):
    return decide(export(rows, month_end(2)), as_of=month_end(2), **LATE, **more)


def late_of(rows, day, policy=None, **columns):
    """The delays of the rows up to a day, with those rows as cutline holds them, and as given."""
    rows, terms = rows.filter(pl.col("time").dt.date() <= day), LabelTerms(AsOf.of(day))
    given = {"data": export(rows, day)}
    roles = {"label": "fraud", "score": "score", **LATE, **columns}
    data = tally(inputs.load(roles, by_action(COSTS), given))
    promise = policy and record_of(policy).promise
    late = completed(*as_known(data, terms), terms, promise=promise).late
    return late, data.source.collect("a test"), rows


def true_chances(rows, day):
    ages = (AsOf.of(day).moment - rows["time"].to_numpy()) / DAY
    return ndtr(np.log(ages / SHAPES["rising"](rows["amount"].to_numpy())) / SPREAD)


def with_reviews(rows):
    """The rows as a triage logs them: the high scores are reviewed within two hours."""
    reviewed = pl.col("score") >= 0.3
    soon = pl.when(reviewed & pl.col("fraud")).then(pl.col("time") + pl.duration(hours=2))
    action = pl.when(reviewed).then(pl.lit("review")).otherwise(pl.lit("approve"))
    return rows.with_columns(action=action, reported=soon.otherwise("reported"))


@pytest.fixture(scope="module")
def decision():
    return fitted(paced(0))


@pytest.mark.parametrize(
    ("shape", "larger", "runs"),  # Larger frauds make one run's error larger.
    [("rising", 0, 4), ("rising", 0.7, 16), ("falling", 0, 4), ("step", 0, 4)],
)
def test_the_money_that_is_missed_is_near_that_on_all_the_labels(shape, larger, runs):
    def ratio(seed):
        rows = paced(seed, shape, larger=larger)
        return fitted(rows, threshold=0.9).point.cost / truth(rows, 0.9).cost

    assert np.mean([ratio(seed) for seed in range(runs)]) == pytest.approx(1, abs=0.04)


def test_delays_that_do_not_follow_the_amount_are_weighed_as_if_there_were_none():
    rows = paced(1, "none", larger=0.7)
    found, fixed = fitted(rows), fitted(rows, costs=cutline.Costs(fn=100, fp=5))
    assert record_of(found.policy).promise.delays == record_of(fixed.policy).promise.delays
    assert found.labels == fixed.labels
    assert "Dear misses" not in found.details()


def test_the_details_say_which_way_the_delays_go(decision):
    assert "Dear misses are reported later" in decision.details()
    assert "Dear misses are reported sooner" in fitted(paced(0, "falling")).details()
    assert decision.labels.median_delay_days == {"all": pytest.approx(18, abs=1)}


def test_doubt_about_the_pace_is_doubt_about_the_money(decision):
    [cohort] = late_of(paced(0), month_end(2))[0].cohorts
    assert context_of(decision).labels.errors[1] > 1.5 * cohort.error


def test_a_policy_brings_its_pace_to_a_young_month(decision, tmp_path):
    decision.policy.save(tmp_path / "policy.json")
    policy, day = cutline.Policy.load(tmp_path / "policy.json"), month_end(2, 10)
    assert record_of(policy) == record_of(decision.policy)
    late, held, rows = late_of(paced(2, first=3, months=1), day, policy)
    chances, errors = pickle.loads(pickle.dumps(late)).reported(held)
    true, dear = true_chances(rows, day), rows["amount"].to_numpy() > 55
    for own in (dear, ~dear):
        assert abs(chances[own].sum() - true[own].sum()) < 2 * errors[own].sum()
    assert errors.sum() < 0.15 * true.sum()


def test_an_attack_in_the_last_weeks_is_not_taken_for_quicker_reports():
    rows, day = paced(3), month_end(2)
    attack = paced(4, first=2, months=1, rows=60_000).filter("fraud")
    late, held, rows = late_of(pl.concat([rows, attack]), day)
    young = (rows["time"].dt.date() > month_end(2, -15)).to_numpy()
    chances, true = late.reported(held)[0][young], true_chances(rows, day)[young]
    assert chances.mean() == pytest.approx(true.mean(), rel=0.05)
    assert np.abs(chances - true).mean() < 0.01


@pytest.mark.parametrize("dates", [["reported"], ["time", "reported"]])
def test_bare_dates_and_same_day_reports_leave_the_young_rows_chances_true(dates):
    rows, day = paced(5, rows=60_000), month_end(2)
    at_once = pl.col("fraud") & (pl.int_range(pl.len()) % 5 == 0)
    dated = rows.with_columns(reported=pl.when(at_once).then("time").otherwise("reported"))
    late, held, _ = late_of(dated.with_columns(pl.col(dates).dt.date()), day)
    young = (rows["time"].dt.date() > month_end(2, -15)).to_numpy()
    true = 0.2 + 0.8 * true_chances(rows, day)
    assert late.reported(held)[0][young].mean() == pytest.approx(true[young].mean(), rel=0.03)


def test_each_action_keeps_its_stored_delays_before_it_has_any_reports():
    policy, day = fitted(with_reviews(paced(6)), taken="action").policy, month_end(2, 10)
    month = with_reviews(paced(7, first=3, months=1))
    harmless = month.filter(action="review", fraud=False)
    for approved in (10, 20_000):  # Either action may be the larger.
        rows = pl.concat([harmless, month.filter(action="approve").head(approved)])
        late, held, rows = late_of(rows, day, policy, taken="action")
        chances, reviewed = late.reported(held)[0], (rows["action"] == "review").to_numpy()
        assert chances[reviewed].mean() > 0.95
        assert chances[~reviewed] == pytest.approx(true_chances(rows, day)[~reviewed], abs=0.1)


def test_stored_delays_on_another_scale_are_not_pooled(decision):
    rows, day = paced(8, first=3), month_end(5)
    alone = late_of(rows, day)[0].strata.counts
    for other in (fitted(paced(0, "none")), fitted(paced(0), costs=cutline.Costs("amount + 1", 5))):
        assert late_of(rows, day, other.policy)[0].strata.counts == alone
    [pooled] = late_of(rows, day, decision.policy)[0].strata.counts
    stored = record_of(decision.policy).promise.delays.others
    assert pooled.pace == stored.pace
    assert sum(pooled.reported) > 1.8 * sum(stored.reported)


def test_order_and_batches_change_no_figure(decision, monkeypatch):
    rows = paced(0).sample(fraction=1, shuffle=True, seed=0)
    assert_alike(fitted(rows).to_dict(), decision.to_dict())
    with engine("stream"), monkeypatch.context() as patch:
        patch.setattr(inputs, "BATCH_ROWS", 11_000)
        assert_alike(fitted(rows.lazy()).to_dict(), decision.to_dict())


def test_costs_of_nothing_and_a_few_prices_have_a_pace_too():
    rows = paced(9, "step")
    prices = pl.when(pl.col("amount") > 100).then(200.0).when(pl.col("amount") > 20).then(50.0)
    rows = rows.with_columns(amount=prices.otherwise(0.0))
    assert fitted(rows, threshold=0.9).point.cost == pytest.approx(truth(rows, 0.9).cost, rel=0.05)


def test_a_pace_that_is_cut_short_is_refused(decision, tmp_path):
    decision.policy.save(path := tmp_path / "policy.json")
    stored = json.loads(path.read_text())
    stored["label_history"]["delays"]["others"]["pace"]["logs"].pop()
    path.write_text(json.dumps(stored))
    with pytest.raises(cutline.InputError, match="as long as costs"):
        cutline.Policy.load(path)
