"""The page's controls give what `decide(exact=True)` gives for the same settings."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import cutline
from cutline import Costs
from cutline.core.errors import counted
from cutline.core.numbers import amount, percent

NAMES = {
    "min_precision": "Minimum precision",
    "min_recall": "Minimum recall",
    "max_alerts": "Maximum alerts",
    "max_fpr": "Maximum false positive rate",
}


def assert_shows(report, decision):
    point, hero = decision.point, report.hero
    assert repr(decision).startswith(report.headline + ":")
    assert re.search(
        rf"\n{counted(point.alerts, 'alert')} catch(es)? {amount(point.tp)} of", hero
    ), hero
    if point.cost is not None:
        assert f"That costs {amount(point.cost)}." in hero
    assert {limit for limit, name in NAMES.items() if f"{name} binds" in hero} == {
        *decision.binding
    }
    for limit, price in decision.limit_prices.items():
        effect = (
            f"takes {amount(100 * price)}" if decision.goal.maximize else f"adds {amount(price)}"
        )
        assert f"{NAMES[limit]} binds, and {effect} " in hero


def assert_agrees(report, **arguments):
    """Check the answer, or where limits conflict, how far each is said to have to give."""
    try:
        decision = cutline.decide(**arguments, exact=True)
    except cutline.InfeasibleError as error:
        nearest = error.nearest
    else:
        return assert_shows(report, decision)
    hero = report.hero
    assert "No threshold on this data meets" in hero
    for limit, value in nearest.items():
        offer = re.search(rf"{NAMES[limit].lower()} to (\d+(\.\d+)?)", hero)
        assert (offer is None) == (value is None)
        if offer:
            assert float(offer[1]) == pytest.approx(value, abs=0.01 if "alerts" in limit else 1e-4)
            cutline.decide(**arguments | {limit: float(offer[1])}, exact=True)
    return None


def random_limits(random, most_alerts):
    limits = {
        "min_precision": round(random.uniform(0.05, 0.7), 2),
        "min_recall": round(random.uniform(0.1, 1), 2),
        "max_alerts": int(random.integers(0, most_alerts)),
    }
    return {name: value if random.random() < 0.55 else None for name, value in limits.items()}


def test_each_control_moves_the_numbers_and_the_charts(show, evaluation, example):
    report = show(evaluation)
    assert report.headline == "Flag scores of 0.07389 or more"
    assert "3,405" in report.card("cost")
    costs, limits = {"fn": 100, "fp": 5}, {}
    for label, settings, name, value in [
        ("Cost of a miss", costs, "fn", 400),
        ("Cost of a false alarm", costs, "fp", 7.5),
        ("Maximum alerts", limits, "max_alerts", 300),
        ("Minimum precision", limits, "min_precision", 0.3),
        ("Minimum recall", limits, "min_recall", 0.5),
    ]:
        report.set(label, value)
        settings[name] = value
        decision = cutline.decide(**example, costs=Costs(**costs), **limits, exact=True)
        point = decision.point
        assert_shows(report, decision)
        assert percent(point.precision) in report.card("precision")
        assert percent(point.recall) in report.card("recall")
        assert amount(point.cost) in report.card("cost")
        assert report.trace("cost", "chosen")["y"] == [point.cost]
        assert report.trace("roc", "chosen")["x"] == [point.fpr]
        assert report.trace("gains", "chosen")["x"] == [point.alerts]
        assert report.trace("precision_recall", "chosen")["y"] == [point.precision]
        cells = [amount(count) for count in (point.tp, point.fn, point.fp, point.tn)]
        assert report.trace("confusion", "cells")["text"] == cells
    assert "Met: at least 50% caught" in report.card("recall")
    assert "For the original settings only" in report.card("cost")

    redrawn = decision.figures()
    for chart, uid in [("cost", "allowed"), ("cost_ratio", "curve")]:
        expected = next(redrawn[chart].select_traces({"uid": uid}))
        assert report.trace(chart, uid)["x"] == list(expected.x)
    assert report.trace("cost_ratio", "curve")["y"] == list(expected.y)


def test_random_settings_with_ties_weights_and_row_costs(show, payments):
    rows = {"labels": "fraud", "scores": "score", "data": payments, "weights": "weight"}
    report = show(cutline.evaluate(**rows, costs=Costs(fn="amount", fp=5, tp=2, tn=-0.1)))
    random = np.random.default_rng(0)
    for _ in range(24):
        multiple, fp = random.choice([0.5, 1.5, 4]), random.choice([-1, 0, 2, 9, 500])
        limits = random_limits(random, 1500)
        report.enter(fn=multiple, fp=float(fp), **limits)
        costs = Costs(fn=payments["amount"] * multiple, fp=fp, tp=2, tn=-0.1)
        assert_agrees(report, **rows, costs=costs, **limits)


def test_equal_costs_go_to_the_fewest_alerts_despite_rounding(show):
    rows = {"labels": [1, 0, 0, 0, 1, 0, 0, 0, 1, 0], "scores": np.arange(10.0)[::-1] - 4.5}
    report = show(cutline.evaluate(**rows, costs=Costs(fn=1, fp=1)))
    for fn, fp in [(2.1, 0.7), (0.9, 0.3), (0.3, 0.1), (0, 0)]:
        report.enter(fn=fn, fp=fp)
        assert_agrees(report, **rows, costs=Costs(fn=fn, fp=fp))
    assert report.headline == "Flag nothing"


@pytest.mark.parametrize("maximize", ["recall", "precision"])
def test_a_decision_keeps_its_measure_and_its_ceiling(show, example, maximize):
    report = show(cutline.decide(**example, maximize=maximize, max_fpr=0.3))
    random = np.random.default_rng(2)
    for _ in range(8):
        limits = random_limits(random, 500) | {"max_fpr": round(random.uniform(0.01, 0.29), 3)}
        report.enter(**limits)
        assert_agrees(report, **example, maximize=maximize, **limits)


def test_a_ranking_by_expected_loss_fixes_the_costs_and_follows_the_limits(show, payments):
    rows = {"labels": "fraud", "scores": "score", "data": payments, "rank_by": "expected-loss"}
    rows["costs"] = Costs(fn="amount", fp=5)
    report = show(cutline.decide(**rows), "#fp=50")
    control = report.page.get_by_label("Cost of a false alarm")
    assert (control.is_disabled(), control.input_value()) == (True, "5")
    for limits in [
        {"min_recall": 0.1},
        {"min_recall": 0.95},
        {"min_recall": None, "max_alerts": 40},
    ]:
        report.enter(**limits)
        assert_agrees(report, **rows, **limits)


def test_a_decision_shows_as_made_until_a_control_changes(show, payments):
    rows = {"labels": "fraud", "scores": "weak", "data": payments, "costs": Costs(fn=40, fp=5)}
    decision = cutline.decide(**rows)
    assert decision.point.alerts != decision.file_optimum.alerts
    report = show(decision)
    assert repr(decision).startswith(report.headline + ":")
    assert amount(decision.point.cost) in report.card("cost")
    assert "--exact" not in report.text("#command")

    report.set("Maximum alerts", 3000)
    assert "What if" in report.hero
    assert_agrees(report, **rows, max_alerts=3000)

    report.page.get_by_role("button", name="Reset").click()
    assert repr(decision).startswith(report.headline + ":")


def test_without_costs_nothing_is_recommended_until_they_are_entered(show, example):
    report = show(cutline.evaluate(**example))
    assert "No threshold is recommended" in report.hero
    assert report.page.locator("#figure-cost").is_hidden()
    report.set("Minimum recall", 0.7)
    assert_agrees(report, **example, maximize="precision", min_recall=0.7)
    report.enter(min_recall=None, fn=100, fp=5)
    assert report.headline == "Flag scores of 0.07389 or more"
    assert min(report.trace("cost", "curve")["y"]) == 3405


def test_a_thinned_page_is_small_and_still_exact(show):
    random, size = np.random.default_rng(3), 60_000
    labels = random.random(size) < 0.1
    rows = {"labels": labels, "scores": random.normal(size=size) + labels}
    rows["weights"] = random.random(size)
    fn, fp, tp, tn = random.random((4, size)) * [[90], [5], [1], [-1]]
    report = show(cutline.evaluate(**rows, costs=Costs(fn=fn, fp=fp, tp=tp, tn=tn)))
    assert report.path.stat().st_size < 6_000_000
    assert "This page is thinned" in report.text(".remark")
    report.enter(fn=2, min_precision=0.31)
    assert_agrees(report, **rows, costs=Costs(fn=2 * fn, fp=fp, tp=tp, tn=tn), min_precision=0.31)


def test_low_scores_and_summed_costs_stay_in_the_users_units(show, payments, tmp_path, cli):
    payments.with_columns(credit=800 - 400 * payments["score"]).write_csv(tmp_path / "rows.csv")
    rows = {"labels": "fraud", "scores": "credit", "data": "rows.csv", "lower_is_positive": True}
    report = show(cutline.decide(**rows, costs=Costs("amount*0.5 + 20", 5)))
    report.enter(fn=2, min_recall=0.95)
    assert_agrees(report, **rows, costs=Costs("amount + 40", 5), min_recall=0.95)
    assert report.headline.endswith("or less")
    words = shlex.split(report.text("#command"))[1:]
    assert cli(*map(Path, words)).stdout.startswith(report.headline)
    assert report.trace("cost", "chosen")["x"] == [cutline.Policy.load("policy.json").threshold]
    report = show(cutline.decide(**rows, costs=Costs(100, 5)), "#threshold=700")
    assert report.headline == "Flag scores of 700 or less"
