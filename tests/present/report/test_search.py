"""On a page with every score, the controls give what `decide(exact=True)` gives."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from answers import told

import cutline
from cutline import Costs
from cutline.core.messages.numbers import amount, percent
from cutline.core.messages.wording import counted
from cutline.fitting.goal import LIMITS
from cutline.present.wording.limits import limits_section
from cutline.present.wording.points import catch
from cutline.results.answer import context_of


def assert_shows(report, decision):
    point, hero, said = decision.point, report.hero, told(decision)
    assert said.startswith((f"{report.headline}:", f"{report.headline}. "))
    assert f"\n{catch(point)}." in hero
    if point.cost is not None:
        assert f"That costs {amount(point.cost)}." in hero
    for sentence in limits_section(decision).opening[: len(context_of(decision).goal.limits)]:
        assert sentence in hero


def assert_agrees(report, **arguments):
    """Check the answer, or where limits conflict, how far each is said to have to give."""
    try:
        decision = cutline.decide(**arguments, exact=True)
    except cutline.InfeasibleError as error:
        nearest = error.nearest
    else:
        return assert_shows(report, decision)
    hero = report.hero
    assert "No threshold on these rows meets" in hero
    for limit, value in nearest.items():
        offer = re.search(rf"{LIMITS[limit].label} to (\d+(\.\d+)?)", hero)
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


def test_each_control_moves_the_numbers_and_the_charts(show_every_score, evaluation, example):
    report = show_every_score(evaluation)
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
    assert "Allowing for chance" not in report.card("cost")

    redrawn = decision.figures()
    for chart, uid in [("cost", "allowed"), ("cost_ratio", "curve")]:
        expected = next(redrawn[chart].select_traces({"uid": uid}))
        assert report.trace(chart, uid)["x"] == list(expected.x)
    assert report.trace("cost_ratio", "curve")["y"] == list(expected.y)


def test_random_settings_with_ties_weights_and_row_costs(show_every_score, payments):
    rows = {"labels": "fraud", "scores": "score", "data": payments, "weights": "weight"}
    report = show_every_score(
        cutline.evaluate(**rows, costs=Costs(fn="amount", fp=5, tp=2, tn=-0.1))
    )
    random = np.random.default_rng(0)
    for _ in range(24):
        multiple, fp = random.choice([0.5, 1.5, 4]), random.choice([-1, 0, 2, 9, 500])
        limits = random_limits(random, 1500)
        report.enter(fn=multiple, fp=float(fp), **limits)
        costs = Costs(fn=payments["amount"] * multiple, fp=fp, tp=2, tn=-0.1)
        assert_agrees(report, **rows, costs=costs, **limits)


def test_a_sure_gain_that_turns_into_a_cost_within_the_ranges(show_every_score, payments):
    rows = {"labels": "fraud", "scores": "score", "data": payments}
    report = show_every_score(cutline.evaluate(**rows, costs=Costs(fn=100, fp=5, tp=1, tn=-1)))
    for passed in ("-40..4", "-200..4", "-90..2"):
        report.enter(tn=passed)
        decision = cutline.decide(**rows, costs=Costs(fn=100, fp=5, tp=1, tn=passed), exact=True)
        assert_shows(report, decision)
        assert f"at worst it costs {decision.worst_regret:.0%} more" in report.hero


def test_equal_costs_go_to_the_fewest_alerts_despite_rounding(show_every_score):
    rows = {"labels": [1, 0, 0, 0, 1, 0, 0, 0, 1, 0], "scores": np.arange(10.0)[::-1] - 4.5}
    report = show_every_score(cutline.evaluate(**rows, costs=Costs(fn=1, fp=1)))
    for fn, fp in [(2.1, 0.7), (0.9, 0.3), (0.3, 0.1), (0, 0)]:
        report.enter(fn=fn, fp=fp)
        assert_agrees(report, **rows, costs=Costs(fn=fn, fp=fp))
    assert report.headline == "Flag nothing"


@pytest.mark.parametrize("maximize", ["recall", "precision"])
def test_a_decision_keeps_its_measure_and_its_ceiling(show_every_score, example, maximize):
    report = show_every_score(cutline.decide(**example, maximize=maximize, max_fpr=0.3))
    random = np.random.default_rng(2)
    for _ in range(8):
        limits = random_limits(random, 500) | {"max_fpr": round(random.uniform(0.01, 0.29), 3)}
        report.enter(**limits)
        assert_agrees(report, **example, maximize=maximize, **limits)


def test_a_ranking_by_expected_loss_fixes_the_costs_and_follows_the_limits(
    show_every_score, payments
):
    rows = {"labels": "fraud", "scores": "score", "data": payments, "rank_by": "expected-loss"}
    rows["costs"] = Costs(fn="amount", fp=5)
    report = show_every_score(cutline.decide(**rows), "#fp=50")
    control = report.page.get_by_label("Cost of a false alarm")
    assert (control.is_disabled(), control.input_value()) == (True, "5")
    for limits in [
        {"min_recall": 0.1},
        {"min_recall": 0.95},
        {"min_recall": None, "max_alerts": 40},
    ]:
        report.enter(**limits)
        assert_agrees(report, **rows, **limits)


def test_a_decision_shows_as_made_until_a_control_changes(show_every_score, payments):
    rows = {"labels": "fraud", "scores": "weak", "data": payments, "costs": Costs(fn=40, fp=5)}
    decision = cutline.decide(**rows)
    assert decision.point.alerts != decision.file_optimum.alerts
    report = show_every_score(decision)
    assert repr(decision).startswith(report.headline + ":")
    assert amount(decision.point.cost) in report.card("cost")
    assert "--exact" not in report.text("#command")

    report.set("Maximum alerts", 3000)
    assert "What if" in report.hero
    assert "the two differ even where no limit binds" in report.hero
    assert_agrees(report, **rows, max_alerts=3000)

    report.page.get_by_role("button", name="Reset").click()
    assert repr(decision).startswith(report.headline + ":")


def test_without_costs_nothing_is_recommended_until_they_are_entered(show_every_score, example):
    report = show_every_score(cutline.evaluate(**example))
    assert "No threshold is recommended" in report.hero
    assert report.page.locator("#figure-cost").is_hidden()
    report.set("Minimum recall", 0.7)
    assert_agrees(report, **example, maximize="precision", min_recall=0.7)
    report.enter(min_recall=None, fn=100, fp=5)
    assert report.headline == "Flag scores of 0.07389 or more"
    assert min(report.trace("cost", "curve")["y"]) == 3405


def test_a_thinned_page_is_small_and_still_exact(show_every_score):
    random, size = np.random.default_rng(3), 60_000
    labels = random.random(size) < 0.1
    rows = {"labels": labels, "scores": random.normal(size=size) + labels}
    rows["weights"] = random.random(size)
    fn, fp, tp, tn = random.random((4, size)) * [[90], [5], [1], [-1]]
    report = show_every_score(cutline.evaluate(**rows, costs=Costs(fn=fn, fp=fp, tp=tp, tn=tn)))
    assert report.path.stat().st_size < 6_000_000
    assert "This page is thinned" in report.text(".controls .remark")
    report.enter(fn=2, min_precision=0.31)
    assert_agrees(report, **rows, costs=Costs(fn=2 * fn, fp=fp, tp=tp, tn=tn), min_precision=0.31)
    report.set("Agreed threshold", -1.2)
    flagged = rows["weights"][rows["scores"] >= -1.2].sum()
    assert f"\n{counted(flagged, 'alert')} catch" in report.hero
    report.set("Agreed threshold", -1.23456789)
    assert "does not hold -1.23456789, so it shows the next that flags no more" in report.hero
    assert "--threshold -1.2342 " in report.command
    flagged = rows["weights"][rows["scores"] >= -1.2342].sum()
    assert f"\n{counted(flagged, 'alert')} catch" in report.hero


def test_low_scores_and_summed_costs_stay_in_the_users_units(
    show_every_score, payments, tmp_path, cli
):
    payments.with_columns(credit=800 - 400 * payments["score"]).write_csv(tmp_path / "rows.csv")
    rows = {"labels": "fraud", "scores": "credit", "data": "rows.csv", "lower_is_positive": True}
    report = show_every_score(cutline.decide(**rows, costs=Costs("amount*0.5 + 20", 5)))
    report.enter(fn=2, min_recall=0.95)
    assert_agrees(report, **rows, costs=Costs("amount + 40", 5), min_recall=0.95)
    assert report.headline.endswith("or less")
    words = shlex.split(report.text("#command"))[1:]
    assert cli(*map(Path, words)).stdout.startswith(report.headline)
    assert report.trace("cost", "chosen")["x"] == [cutline.Policy.load("policy.json").threshold]
    report = show_every_score(cutline.decide(**rows, costs=Costs(100, 5)), "#threshold=700")
    assert report.headline == "Flag scores of 700 or less"


def test_there_is_one_best_on_these_rows_and_it_moves(show_every_score, payments):
    rows = {"labels": "fraud", "scores": "score", "data": payments, "costs": Costs("amount", 5)}
    for rank_by in ("expected-loss", "score"):
        decision = cutline.decide(**rows, rank_by=rank_by, min_precision=0.1)
        report, best = show_every_score(decision), decision.file_optimum
        gap = decision.point.cost - best.cost
        assert report.trace("cost", "best")["y"] == ([best.cost] if gap else [])
        verdict = f"{amount(gap)} above the best" if gap else "The best on these rows"
        assert verdict in report.card("cost")
    report.enter(fn=0.1)
    assert report.trace("cost", "best")["x"] == []
    report.enter(threshold=0.05)
    moved = cutline.decide(
        **rows | {"costs": Costs("amount*0.1", 5)}, exact=True, min_precision=0.1
    )
    assert report.trace("cost", "best")["y"] == [pytest.approx(moved.point.cost)]


def test_a_guarantee_is_said_to_lapse_where_the_reader_is_looking(show_every_score, example):
    report = show_every_score(
        cutline.decide(**example, costs=Costs(100, 5), min_recall=0.6, confidence=0.9)
    )
    assert "With 90% confidence" in report.hero
    report.set("Maximum alerts", 1400)
    assert "guarantee does not carry over" in report.hero
    assert "with no guarantee: at least 60% caught" in report.card("recall")
    assert "--confidence" not in report.command


def test_a_top_k_across_a_tie_shows_the_terminals_mean(show_every_score):
    labels, scores = np.arange(40) % 4 == 0, np.arange(40) // 8
    evaluation = cutline.evaluate(labels, scores, top_k=10)
    report, top = show_every_score(evaluation), evaluation.top_k(10)
    assert (top.tp, top.fp) == (2.5, 7.5)
    assert "10 alerts to check, 7.5 false" in report.card("precision")
    assert "2.5 caught, 7.5 missed" in report.card("recall")
    assert "10 alerts catch 2.5 of 10 cases" in report.hero
    assert "the mean over the tie" in report.hero
    assert report.trace("gains", "chosen")["x"] == [10]
    assert (report.command, report.text("#shown")) == ("", "–")


def test_the_answer_stays_on_the_axis_and_a_conflict_leaves_no_empty_chart(show_every_score):
    scores = np.append(np.arange(60.0), 900)
    labels = np.append(np.arange(60) % 3 == 1, True)
    report = show_every_score(cutline.decide(labels, scores, costs=Costs(3, 1)), width=390)
    report.set("Minimum precision", 0.9)
    assert report.headline == "Flag scores of 900 or more"
    report.drawn()
    for chart in ("cost", "tradeoff"):
        assert (
            report.page.evaluate(f"document.getElementById('chart-{chart}').layout.xaxis.range[1]")
            > 900
        )
    report.set("Minimum recall", 0.9)
    assert "lower the recall floor to 0.0476" in report.text(".controls")
    assert report.page.locator("#figure-cost_ratio").is_hidden()
