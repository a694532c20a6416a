"""What people do with the page: drag, pin, share a link, and copy the command."""

import json
import shlex
import subprocess
import sys

import polars as pl

import cutline
from cutline import Costs
from cutline.core.numbers import amount


def shown_point(report, evaluation):
    return evaluation.at(float(report.text("#shown")))


def test_the_threshold_moves_by_keyboard_and_by_dragging_on_the_chart(show, evaluation):
    report = show(evaluation)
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
    assert f"{point.alerts} alerts catch {point.tp} of 82" in report.hero

    report.page.get_by_role("button", name="Back to the best").click()
    assert report.headline == "Flag scores of 0.07389 or more"


def test_pins_are_judged_by_every_party_and_travel_in_the_address(show, evaluation, example):
    report = show(evaluation)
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
    shared = show(evaluation, "#" + report.page.url.partition("#")[2])
    assert (shared.hero, shared.text("#pins")) == (hero, table)
    shared.page.get_by_role("button", name="Load Investigators").click()
    assert shared.headline == "Flag scores of 0.2659 or more"
    shared.page.get_by_role("button", name="Remove Investigators").click()
    assert "Investigators" not in shared.text("#pins")


def test_bad_entries_and_a_garbled_address_change_nothing(show, evaluation):
    report = show(evaluation, "#min_recall=7&fn=abc&threshold=x&tp=3&constructor=1&%")
    assert "What if" not in report.hero
    report.set("Minimum precision", 50)
    assert report.text("#min_precision-error") == "Not applied. Enter a number from 0 to 1."
    assert "What if" not in report.hero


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
    report = show(cutline.evaluate(label, score, costs=Costs(fn=f"{cost}*2", fp=5, tp=-1), **rows))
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
