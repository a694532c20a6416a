"""Every kind of answer: its first screen, its mark and its advice are of the rule in hand."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import typer.main
from simulated import export, month_end
from simulated import payments as simulated

import cutline
from cutline.cli import app

ROWS = "rows.csv --label fraud --score score"
COSTS = "--fn-cost amount --fp-cost 5"
LATE = "--time time --label-time reported"
ACTIONS = "--actions actions.csv --time day --capacity review=20"
#: Each command line, after the one that makes its policy, and its exit code.
ANSWERS = {
    "evaluate": f"evaluate {ROWS} {COSTS}",
    "decide": f"decide {ROWS} {COSTS} --min-recall 0.9 --time day --currency ₩",
    "today": f"decide {ROWS} {COSTS} --current 0.3 --show lending --rank-by expected-loss",
    "ranges": f"decide {ROWS} --fn-cost 10..100 --fp-cost 5",
    "holdout": f"decide {ROWS} {COSTS} --holdout 0.1 --key id",
    "segments": f"decide {ROWS} {COSTS} --per-segment country --current 0.3 --show lending",
    "queue": f"queue {ROWS} {COSTS} --time day --capacity 20 --live",
    "triage": f"triage {ROWS} {ACTIONS} --live",
    "by loss": f"triage {ROWS} {ACTIONS} --per-segment country --max-rate decline=0.05",
    "compare": f"compare {ROWS} --score weak --fn-cost 10..100 --fp-cost 5",
    "compare actions": f"compare {ROWS} --score weak {ACTIONS}",
    "keep": "review old.json rows.csv",
    "revise": "review old.json drifted.csv --by country",
    "wait": f"review old.json young.csv {LATE}",
    "backtest": f"backtest {ROWS} {ACTIONS} --every day",
}
CODES = {"revise": 3, "wait": 4}
NUMBER = re.compile(r"(?<![\w.:-])(\d[\d,]*(?:\.(\d+))?)(%?)(?![\d:-]|,\d)")


class Word(str):
    def split(self):
        return [str(self)]


@pytest.fixture
def run(cli, payments):
    rows = payments.with_row_index("id")
    rows.write_csv("rows.csv")
    rows.head(1500).with_columns(pl.col("score") / 4).write_csv("drifted.csv")
    export(simulated(0, months=1, rows=4_000), month_end(0, -20)).write_csv("young.csv")
    Path("actions.csv").write_text(
        "action,positive,negative\napprove,amount,0\nreview,9,2\ndecline,0,14"
    )
    cli(f"decide {ROWS} {COSTS} --save old.json")
    return lambda line, code=0: cli(*map(Word, shlex.split(line)), code=code)


def numbers(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers(item)
    elif isinstance(value, str):
        yield from (float(each[0].replace(",", "")) for each in NUMBER.findall(value))
    elif value is not None:
        yield abs(value)


@pytest.mark.parametrize("kind", ANSWERS)
def test_the_first_screen_is_in_the_json_and_its_advice_runs(kind, run, show):
    line, code = ANSWERS[kind], CODES.get(kind, 0)
    answer = json.loads(run(f"{line} --json --report page.html", code).stdout)
    report = show(Path("page.html").read_text(encoding="utf-8"), width=390)
    report.drawn()
    report.assert_fits()

    given = [
        95,
        *numbers(line.replace("..", " ")),
        *numbers(json.loads(Path("old.json").read_text())["rule"]),
    ]
    if kind == "wait":  # A page rounds a projection, which sums amounts, to its unit of money.
        given += [round(cost, -2) for cost in answer["projected_cost"].values()]
    known, screen = np.array([*numbers(answer), *given]), report.text(".summary")
    for digits, decimals, is_share in NUMBER.findall(screen):
        shown = float(digits.replace(",", ""))
        is_near = np.abs(known * (100 if is_share else 1) - shown) <= 10.0 ** -len(decimals)
        is_known = is_near.any() or np.isclose(known, shown, rtol=0.005).any()
        assert is_known, f"{digits} in {screen!r}"

    commands = typer.main.get_command(app).commands
    for sentence in re.split(r"(?<=\.) ", screen + report.text(".details")):
        verb = "decide" if "decide" in sentence else line.split()[0]
        flags = {flag for param in commands[verb].params for flag in param.opts}
        assert set(re.findall(r"--[a-z-]+", sentence)) <= flags, sentence
    if report.page.locator("#command").count():
        run(report.command.removeprefix("cutline "))
        assert kind == "evaluate" or run(f"{line} --save own.json")
        assert kind == "evaluate" or cutline.Policy.load("policy.json") == cutline.Policy.load(
            "own.json"
        )


@pytest.mark.parametrize("more", [{}, {"rank_by": "expected-loss"}, {"per_segment": "country"}])
def test_this_answer_is_marked_where_its_policy_is(more, payments):
    terms = {"costs": cutline.Costs("amount", 5), "current": 0.5, "show": "lending", **more}
    decision = cutline.decide("fraud", "score", data=payments, **terms)
    passed = payments.filter(~decision.policy.apply(data=payments))
    own, today = decision.figures()["cutoffs"].data[1:]
    assert (own.name[:11], today.name) == ("This answer", "Today, at 0.5")
    assert (*own.x, *own.y) == pytest.approx((len(passed) / len(payments), passed["fraud"].mean()))


def test_a_review_that_waits_shows_no_outcome(run, show):
    said = run(f"{ANSWERS['wait']} --report page.html", 4).stdout
    report = show(Path("page.html").read_text(encoding="utf-8"))
    assert report.page.locator(".value").all_inner_texts() == ["–"] * 3
    assert not report.page.locator("#figure-promised, #figure-periods").count()
    assert "catch" not in said


def test_hindsight_is_a_bound(run):
    for period in json.loads(run(f"{ANSWERS['backtest']} --json").stdout)["periods"]:
        assert period["hindsight_cost"] <= min(period["cost"], period["frozen_cost"])


def test_money_has_its_currency_and_never_breaks(show, payments):
    rich = payments.with_columns(pl.col("amount") * 1e7)
    terms = {"costs": cutline.Costs("amount", 5e7), "currency": "₩", "current": 0.1}
    report = show(cutline.decide("fraud", "score", data=rich, **terms), width=320)
    report.assert_fits()
    lines = "each => each.map((part) => part.getClientRects().length)"
    assert set(report.page.locator(".summary .number:visible").evaluate_all(lines)) == {1}
    assert all(
        "₩" in tick for tick in report.page.locator("#chart-cost .ytick").all_text_contents()
    )
    report.set("Cost of a false alarm, in ₩", "₩400")
    assert "--fp-cost 400 " in report.command


def test_letting_go_of_a_threshold_leads_where_the_page_says(show, example):
    decision = cutline.decide(**example, costs=cutline.Costs(100, 5), min_recall=0.6)
    report = show(decision)
    original = report.headline
    report.enter(threshold=0.25)
    assert f"The original answer is {original.split()[3]}," in report.hero
    report.click("Back to the original answer")
    assert report.headline == original
    report.enter(fn=400)
    assert "smoothed" not in report.hero
