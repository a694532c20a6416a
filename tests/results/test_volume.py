"""Money and alerts at the real traffic."""

import json
import pickle
from dataclasses import astuple

import numpy as np
import polars as pl
import pytest

import cutline
from cutline import Costs, InputError

RANDOM = np.random.default_rng(0)
SCORE = RANDOM.beta(1, 5, 2000)
Y = RANDOM.random(2000) < SCORE
WEIGHT = RANDOM.integers(1, 4, 2000)
ROWS = {
    "y": Y,
    "s": SCORE,
    "old": SCORE + RANDOM.normal(0, 0.2, 2000),
    "day": np.datetime64("2026-01-01") + np.arange(2000) // 100,
    "card": np.arange(2000) % 200,
    "weight": WEIGHT,
    "id": np.arange(2000),
}
COSTS = Costs(fn=20, fp=5)
ACTIONS = {
    "approve": {"positive": 20, "negative": 0},
    "review": {"positive": 4, "negative": 2},
    "decline": {"positive": 0, "negative": 8},
}
MONTHLY = {"data": ROWS, "volume": "200000/month"}


def decide(**given):
    return cutline.decide("y", "s", **{**MONTHLY, "costs": COSTS, **given})


def assert_scaled(found, estimate, factor):
    assert astuple(found) == pytest.approx([end * factor for end in astuple(estimate)])


def said(text):
    return " ".join(str(text).split())


def figure(estimate):
    return "{:,.0f} ({:,.0f} to {:,.0f})".format(*astuple(estimate))


@pytest.mark.parametrize(
    ("text", "rows", "per", "a_day"),
    [
        ("200000/month", 200_000, "month", 200_000 * 12 / 365.25),
        ("200,000 a month", 200_000, "month", 200_000 * 12 / 365.25),
        ("1.2M per year", 1_200_000, "year", 1_200_000 / 365.25),
        ("4.1 million rows a Year", 4_100_000, "year", 4_100_000 / 365.25),
        ("5k/day", 5000, "day", 5000),
        (" 7 000 / week ", 7000, "week", 1000),
        ("2.5 an hour", 2.5, "hour", 60),
        ("300 daily", 300, "day", 300),
    ],
)
def test_a_volume_is_read_as_people_type_it(text, rows, per, a_day):
    volume = cutline.evaluate("y", "s", data=ROWS, thresholds=0.3, volume=text).volume
    assert (volume.rows, volume.per) == (rows, per)
    assert volume.day.rows == pytest.approx(a_day)
    assert volume.day.alerts.value == pytest.approx(np.mean(SCORE >= 0.3) * a_day)
    assert volume.year.rows == pytest.approx(365.25 * a_day) == 12 * volume.month.rows


@pytest.mark.parametrize(
    "text",
    [
        *(200_000, "", "200000", "/month", "0/day", "-5/day", "1,2M/year", "200.000/month", "5/m"),
        *("5 lakh a day", "5/fortnight", "9" * 400 + "/day", "20,00/day", True),
    ],
    ids=lambda text: str(text)[:20],
)
def test_any_other_volume_is_refused_with_the_spelling(text):
    with pytest.raises(InputError, match='volume="200000/month"'):
        decide(volume=text)


@pytest.mark.parametrize(
    ("given", "weights"),
    [
        ({}, np.ones(2000)),
        ({"cluster": "card", "time": "day"}, np.ones(2000)),
        ({"weights": "weight"}, WEIGHT),
        ({"counts": "weight"}, WEIGHT),
        ({"prevalence": 0.01}, np.where(Y, 0.01 / Y.sum(), 0.99 / (~Y).sum())),
        ({"costs": Costs("10..40", 5)}, np.ones(2000)),
    ],
)
def test_a_month_is_the_mean_row_counted_by_hand_times_the_volume(given, weights):
    def month(values):
        return pytest.approx(200_000 * np.average(values, weights=weights))

    def cost(threshold):
        return np.where(threshold <= SCORE, 5 * ~Y, 20 * Y)

    decision = decide(threshold=0.3, current=0.5, **given)
    found = decision.volume.month
    assert found.cost.value == month(cost(0.3))
    assert found.saving.value == month(cost(0.5) - cost(0.3))
    assert found.alerts.value == month(SCORE >= 0.3)
    assert_scaled(found.cost, decision.expected_cost, 200_000 / decision.to_dict()["rows"])
    assert_scaled(decision.yearly.cost, found.cost, 12)
    assert_scaled(decision.yearly.saving, found.saving, 12)


def test_a_volume_changes_no_rule_and_at_the_rows_own_pace_no_year():
    timed, given = (
        decide(volume=None, time="day", current=0.5),
        decide(volume="100/day", current=0.5),
    )
    assert timed.volume is None
    assert given.point == timed.point
    assert given.yearly.days == pytest.approx(timed.yearly.days)
    assert_scaled(given.yearly.cost, timed.yearly.cost, 1)
    assert_scaled(given.volume.day.alerts, timed.expected_alerts, 1 / 20)


def test_the_days_that_a_holdout_needs_are_at_the_real_traffic():
    decision = decide(volume="50/day", holdout=0.05, key="id")
    rows = max(each.rows_needed for each in decision.samples.values())
    assert decision.days_needed == pytest.approx(rows / 50, abs=1)


def test_the_first_screen_speaks_in_the_users_period_and_the_details_have_the_table():
    decision = decide(volume="70k/week", current=0.5)
    week = decision.volume.to_frame().filter(per="week").row(0, named=True)
    assert week["cost_high"] == pytest.approx(decision.expected_cost.high * 35)
    screen = said(decision)
    assert f"At 70,000 rows a week, expect a weekly cost of {week['cost']:,.0f} (" in screen
    assert f"saving of {figure(decision.saving.times(35))} against today's threshold" in screen
    assert "as many new rows" not in screen
    assert "pace of these rows" not in screen + decision.details()
    assert "..." not in screen
    assert f"a year 3,652,500 {figure(decision.volume.year.cost)}" in said(decision.details())
    assert json.loads(json.dumps(decision.to_dict()))["volume"]["per"] == "week"
    assert decision.metrics()["volume_day_cost_low"] == decision.volume.day.cost.low
    assert pickle.loads(pickle.dumps(decision)).volume == decision.volume


def test_an_hour_takes_its_own_article():
    assert "At 90 rows an hour, expect an hourly cost of " in said(decide(volume="90/hour"))


def test_a_loss_and_an_unclear_saving_are_not_called_savings():
    assert "with a loss of " in said(decide(threshold=0.6, current=0.2))
    assert "with no clear saving against" in said(decide(threshold=0.2, current=0.21))


def test_without_costs_there_are_only_alerts():
    decision = decide(costs=None, maximize="recall", min_precision=0.3)
    month = decision.volume.month
    assert (month.cost, month.saving, decision.yearly) == (None, None, None)
    assert_scaled(month.alerts, decision.expected_alerts, 100)
    assert f"expect {figure(month.alerts)} alerts a month." in said(decision)
    assert decision.volume.to_frame()["cost"].null_count() == 3


def test_a_ceiling_on_alerts_is_said_to_scale():
    sentence = "ceiling of 50 alerts is for these 2,000 rows, and comes to 5,000 a month"
    assert sentence in said(decide(max_alerts=50))
    assert sentence in said(
        cutline.compare("y", ["old", "s"], costs=COSTS, max_alerts=50, **MONTHLY)
    )


def test_an_evaluation_names_the_rule_that_it_restates():
    given = {"costs": COSTS, **MONTHLY}
    cheapest, at = (
        cutline.evaluate("y", "s", **given),
        cutline.evaluate("y", "s", thresholds=0.5, **given),
    )
    assert cheapest.volume.month.cost.value == pytest.approx(cheapest.min_cost().cost * 100)
    assert_scaled(at.volume.month.cost, at.interval("cost", threshold=0.5), 100)
    assert "a threshold of 0.5 comes to a monthly cost" in said(at)
    assert at.to_dict()["volume"]["rows"] == 200_000
    top = cutline.evaluate("y", "s", top_k=30, **MONTHLY)
    assert top.volume.month.alerts.value == pytest.approx(3000)
    assert "the same share as the top 30" in said(top)
    with pytest.raises(InputError, match="one rule"):
        cutline.evaluate("y", "s", **MONTHLY)


def test_a_comparison_gives_each_model_and_the_best_ones_saving():
    found = cutline.compare("y", ["old", "s"], costs=COSTS, **MONTHLY)
    for model in found.models.values():
        assert_scaled(model.volume.month.cost, model.expected_cost, 100)
    assert found.volume.month.cost == found.models["s"].volume.month.cost
    assert_scaled(found.volume.month.saving, found.differences[0].cost, 100)
    assert f'saving of {figure(found.volume.month.saving)} against "old"' in said(found)
    assert "as many new rows" not in said(found)
    swapped = cutline.compare("y", ["s", "old"], costs=COSTS, **MONTHLY)
    assert swapped.volume.month.saving.value == pytest.approx(found.volume.month.saving.value)
    with pytest.raises(InputError, match="costs"):
        cutline.compare("y", ["old", "s"], **MONTHLY)


def test_a_triage_takes_a_volume_but_not_with_a_capacity():
    given = {"actions": ACTIONS, **MONTHLY}
    with pytest.raises(InputError, match="max_rate"):
        cutline.triage("y", "s", capacity={"review": 100}, **given)
    with pytest.raises(InputError, match="max_alert_rate"):
        cutline.compare("y", ["old", "s"], capacity=5, time="day", costs=COSTS, **MONTHLY)
    triage = cutline.triage("y", "s", max_rate={"review": 0.05}, **given)
    assert_scaled(triage.volume.month.cost, triage.expected_cost, 100)
    assert_scaled(triage.volume.month.saving, triage.saving, 100)
    assert f"monthly cost of {figure(triage.volume.month.cost)}" in said(triage)
    assert "as many new rows" not in said(triage)


def test_a_settings_file_gives_the_volume_wherever_it_has_a_meaning(cli, tmp_path):
    pl.DataFrame(ROWS).write_csv(tmp_path / "rows.csv")
    (tmp_path / "team.toml").write_text('label = "y"\nscore = "s"\nvolume = "5k a day"\n')

    def volume(command, flags=""):
        printed = cli(f"{command} rows.csv --settings team.toml --json {flags}").stdout
        return (json.loads(printed)["volume"] or {}).get("rows")

    costs, models = "--fn-cost 20 --fp-cost 5", "--score s --score old"
    assert volume("decide", costs) == volume("compare", f"{models} {costs}") == 5000
    assert volume("evaluate", "--threshold 0.3 --volume 9/hour") == 9
    assert volume("evaluate") is volume("compare", models) is None
    assert volume("compare", f"{models} {costs} --capacity 5 --time day") is None
