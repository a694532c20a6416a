"""What people do with the page: drag, pin, share a link, and copy the command."""

import json
import re
import shlex
import subprocess
import sys

import polars as pl
import pytest

import cutline
from cutline import Costs
from cutline.core.messages.numbers import amount


def shown_point(report, evaluation):
    return evaluation.at(float(report.text("#shown")))


def test_the_threshold_moves_by_keyboard_and_by_dragging_on_the_chart(show, evaluation):
    report = show(evaluation, every_score=True)
    report.set("Minimum recall", 0.75)
    report.page.get_by_label("Threshold", exact=True).press("ArrowRight")
    point = shown_point(report, evaluation)
    assert point.alerts == evaluation.min_cost().alerts - 1
    assert f"That costs {amount(point.cost)}." in report.hero
    assert "The best for these settings is 0.07389" in report.hero
    assert "Not met: at least 75% caught" in report.card("recall")

    report.page.locator("#chart-cost").scroll_into_view_if_needed()
    area = report.page.locator("#chart-cost .nsewdrag").bounding_box()
    report.page.mouse.move(area["x"] + 20, area["y"] + 60)
    report.page.mouse.down()
    report.page.mouse.move(area["x"] + area["width"] / 3, area["y"] + 60, steps=2)
    report.page.mouse.up()
    point = shown_point(report, evaluation)
    assert 0.28 < point.threshold < 0.3
    assert f"--threshold {point.threshold} --save" in report.command
    assert f"{point.alerts} alerts catch {point.tp} of 82" in report.hero

    report.click("Back to the best")
    assert report.headline == "Flag scores of 0.07389 or more"


def test_the_coarser_curve_moves_by_five_rows_and_names_what_it_holds(show, evaluation):
    report = show(evaluation)
    assert (report.headline, report.text("#card-cost .value")) == (
        "Flag scores of 0.07389 or more",
        "3,405",
    )
    report.page.get_by_label("Threshold", exact=True).press("ArrowRight")
    point = shown_point(report, evaluation)
    assert 5 <= evaluation.min_cost().alerts - point.alerts < 10
    assert f"That costs {amount(point.cost)}." in report.hero
    assert f"--threshold {point.threshold} --save" in report.command
    for typed in (0.999, 0.2624):
        report.set("Agreed threshold", typed)
        held = re.search(rf"does not hold {typed}, so .+: ([\d.]+\d|none)\.", report.hero)[1]
        assert f"--threshold {held.replace('none', 'inf')} " in report.command
        assert held == "none" or float(held) > typed
        assert report.headline == (
            "Flag nothing" if held == "none" else f"Flag scores of {held} or more"
        )
    assert f"{shown_point(report, evaluation).alerts} alerts catch" in report.hero


def test_a_floor_on_value_recall_that_the_page_meets_is_met(show, payments):
    rows = {"labels": "fraud", "scores": "score", "data": payments, "costs": Costs("amount", 50)}
    report, evaluation = (
        show(cutline.decide(**rows, min_value_recall=0.5)),
        cutline.evaluate(**rows),
    )
    for floor in range(300, 1000, 13):
        report.enter(min_value_recall=floor / 1000)
        assert shown_point(report, evaluation).value_recall >= floor / 1000


def test_pins_are_judged_by_every_party_and_travel_in_the_address(show, evaluation, example):
    report = show(evaluation, every_score=True)
    pin = report.page.get_by_role("button", name="Pin these settings")
    report.set("Minimum precision", 0.5)
    pin.click()
    report.enter(min_precision=None, fn=400, min_recall=0.9)
    report.set("Whose proposal", "<b>위험</b> & co")
    pin.click()

    precise = cutline.decide(**example, costs=Costs(100, 5), min_precision=0.5, exact=True).point
    safe = cutline.decide(**example, costs=Costs(400, 5), min_recall=0.9, exact=True).point
    seen_by_risk = Costs(400, 5).total(fn=precise.fn, fp=precise.fp)
    hero, table = report.hero, report.text("#pins")
    assert f"costs {amount(seen_by_risk)} (+{amount(seen_by_risk - safe.cost)})" in table
    assert "Not met: at least 90% caught" in table
    assert "Not met: at least 50% real" in table
    assert "As seen by <b>위험</b> & co" in table

    report.page.wait_for_url(lambda url: url.count("pin=") == 2)
    shared = show(evaluation, "#" + report.page.url.partition("#")[2], every_score=True)
    assert (shared.hero, shared.text("#pins")) == (hero, table)
    shared.page.get_by_role("button", name="Load Proposal 1").click()
    assert shared.headline == "Flag scores of 0.2659 or more"
    shared.page.get_by_role("button", name="Remove Proposal 1").click()
    assert "Proposal 1" not in shared.text("#pins")


def pinned(report):
    return report.page.locator("#pins thead th").all_inner_texts()


def test_no_pin_is_lost_or_doubled_by_accident(show, evaluation):
    report = show(evaluation)
    report.page.get_by_role("button", name="Pin these settings").dblclick(force=True)
    report.set("Minimum recall", 0.9)
    report.click("Pin these settings")
    assert pinned(report) == ["Proposal 1", "Proposal 2"]
    table = report.text("#pins")

    report.click("Load Proposal 1")
    assert "What if" not in report.hero
    report.set("Cost of a miss", 30)
    report.page.get_by_label("Whose proposal").press("Enter")
    assert report.text("#pins") == table
    assert "“Proposal 1” is pinned with other settings" in report.text("#pin-remark")
    report.click("Replace it")
    assert pinned(report) == ["Proposal 1", "Proposal 2"]
    assert "miss 30," in report.text("#pins")
    report.click("Undo")
    assert report.text("#pins") == table

    report.page.get_by_role("button", name="Remove Proposal 1").dblclick()
    assert pinned(report) == ["Proposal 2"]
    report.click("Undo")
    assert report.text("#pins") == table


def test_a_pin_holds_all_of_its_settings_on_a_page_made_anew(show_every_score, payments):
    show = show_every_score

    def decide(fn, **more):
        return cutline.decide("fraud", "weak", data=payments, costs=Costs(fn, 5), **more)

    report = show(decide(40, min_recall=0.5))
    report.click("Pin these settings")
    report.set("Maximum alerts", 900)
    table, shown, address = report.text("#pins"), report.text("#lead > p"), report.address()

    report = show(decide(400, max_fpr=0.9), address)
    assert (report.text("#pins"), report.text("#lead > p")) == (table, shown)
    report = show(decide("amount"), address)
    assert "Cannot be shown on this page. It was pinned with: fn 40, fp 5" in report.text("#pins")
    assert "so they are not applied" in report.text(".summary")
    assert "What if" not in report.hero
    assert show(decide(40, min_recall=0.5), report.address()).text("#pins") == table


def test_six_pins_fit_on_paper_and_keep_their_row_names_on_a_phone(show, payments):
    evaluation = cutline.evaluate("fraud", "score", data=payments, costs=Costs("amount", 5))
    pins = "&".join(f"pin=name%3D{'이름이 긴 제안 ' * 3}{fn}%26fn%3D{fn}" for fn in range(1, 7))
    report = show(evaluation, f"#{pins}", width=390)
    report.assert_fits()
    report.page.evaluate("document.getElementById('pins').scrollLeft = 9999")
    assert report.page.locator("#pins tbody th").first.bounding_box()["x"] > 0
    report.page.set_viewport_size({"width": 688, "height": 800})
    report.page.emulate_media(media="print")
    assert len(pinned(report)) == 6
    for cell in report.page.locator("#pins thead th").all():
        box = cell.bounding_box()
        assert box["x"] + box["width"] <= 688
    assert "Cost of a miss\n1 × amount" in report.text(".controls")


def test_what_is_in_force_is_all_of_what_a_field_shows(show, evaluation):
    report = show(evaluation)
    for label, text, words in [
        ("Minimum precision", "15", "--min-precision 0.15"),
        ("Minimum precision", "7.1 %", "--min-precision 0.071"),
        ("Minimum recall", "0,3", "--min-recall 0.3"),
        ("Cost of a false alarm", "2,5", "--fp-cost 2.5"),
        ("Cost of a miss", "1,200.5", "--fn-cost 1200.5"),
        ("Cost of a miss", "1 200", "--fn-cost 1200"),
        ("Maximum alerts", "1,400", "--max-alerts 1400"),
        ("Agreed threshold", "0,25", "--threshold 0.25"),
    ]:
        report.type(label, text)
        assert f"{words} " in report.command
    assert "Read as 30%" in report.text(".controls")


@pytest.mark.parametrize(
    ("label", "texts", "refusal"),
    [
        ("Minimum precision", ["150", "0.5x", "-1"], "Enter a share from 0 to 1"),
        ("Cost of a miss", ["1e31", "0x10", "1,2,3", "Infinity"], "no larger than 1e+30"),
        ("Cost of a miss", ["1,500"], "Is that 1500 or 1.5?"),
    ],
)
def test_a_refused_field_leaves_no_figure_command_or_pin(show, evaluation, label, texts, refusal):
    report = show(evaluation)
    for text in texts:
        report.type(label, text)
        assert refusal in report.hero
        assert refusal in report.text(".controls")
        assert not any(map(str.isdigit, report.text(".cards")))
        report.page.get_by_label("Whose proposal").press("Enter")
        assert (report.command, pinned(report)) == ("", [])
    report.click("Reset")
    assert report.headline == "Flag scores of 0.07389 or more"


def test_a_garbled_address_is_refused_as_typing_would_be(show, evaluation):
    report = show(evaluation, "#fn=<b>x&tp=3&constructor=1&pin=fn%3Dabc&pin=&%")
    assert "Cost of a miss: Enter a number" in report.hero
    assert "Cannot be shown on this page" in report.text("#pins")
    assert report.page.locator("main b").count() == 0


def test_a_measure_with_no_limit_has_no_answer_as_the_command_has_none(show, example):
    report = show(cutline.decide(**example, maximize="recall", min_precision=0.5))
    report.set("Minimum precision", "")
    assert (report.headline, report.command) == ("What does a miss cost, and a false alarm?", "")


def test_the_command_runs_in_a_shell_and_gives_the_threshold_on_the_page(show, payments, tmp_path):
    label, score, cost = "사기 </script><b>", "it's $HOME", "a `b` c"
    path = tmp_path / "my file.csv"
    payments.select(
        pl.col("fraud").replace_strict({True: "bad one", False: "ok"}).alias(label),
        pl.col("score").alias(score),
        pl.col("amount").alias(cost),
        "weight",
    ).write_csv(path)
    rows = {"data": path, "positive": "bad one", "weights": "weight"}
    report = show(
        cutline.evaluate(label, score, costs=Costs(fn=f"{cost}*2", fp=5, tp=-1), **rows),
        every_score=True,
    )
    assert label in report.text(".source")
    report.enter(fn=1.5, max_alerts=400)

    command = report.page.locator("#command").text_content()
    line = f"{shlex.quote(sys.executable)} -m {command} --json"
    done = subprocess.run(["sh", "-c", line], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    point = json.loads(done.stdout)["point"]
    assert report.headline == f"Flag scores of {point['threshold']} or more"
    assert f"That costs {amount(point['cost'])}." in report.hero
    assert (tmp_path / "policy.json").exists()


def test_the_command_has_placeholders_for_arrays_and_repeats_the_goal(show, payments):
    decision = cutline.decide(
        payments["fraud"], payments["score"], maximize="precision", min_recall=0.5, confidence=0.9
    )
    assert show(decision).page.locator("#command").text_content() == (
        "cutline decide FILE --label LABEL_COLUMN --score SCORE_COLUMN --min-recall 0.5 "
        "--maximize precision --confidence 0.9 --save policy.json"
    )


def test_a_decision_with_overrides_has_no_controls(show, worked):
    rows = pl.read_csv(worked).with_row_index()
    forced = rows.select(pl.when(pl.col("index") % 20 == 0).then(pl.lit("flag"))).to_series()
    labels, scores = rows["fraud"], rows["score"]
    for override, controls in ((None, 1), (forced, 0)):
        decision = cutline.decide(labels, scores, costs=Costs(fn=100, fp=5), override=override)
        assert show(decision).page.locator(".controls").count() == controls
