"""The flags on late and blocked labels, their exit codes, and what is never written."""

import json
from pathlib import Path

import pytest
from simulated import COSTS, LATE, blocking, decide, export, month_end, payments

import cutline

ROWS = "--label fraud --score score --fn-cost amount --fp-cost 5"
TIMES = "--time time --label-time reported"
PAST, MONTH = payments(0, months=6), payments(1, first=6)


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def said(result):
    return " ".join(result.output.split())


@pytest.fixture
def policy(cli):
    """A policy made on complete labels, in policy.json."""
    decide(PAST).policy.save("policy.json")
    return cutline.Policy.load("policy.json")


def test_a_policy_brings_its_columns_and_delays_to_a_review(cli):
    export(PAST, month_end(5)).write_csv("past.csv")
    export(MONTH, month_end(6)).write_csv("month.csv")
    assert "of the positives had been reported" in said(
        cli("decide past.csv", ROWS, TIMES, "--save policy.json --details")
    )
    found = strict(cli("review policy.json month.csv --as-of 2025-07-31 --json").stdout)
    assert found["verdict"] == "keep"
    assert found["labels"]["as_of"].startswith("2025-07-31T23:59:59")
    assert found["labels"]["complete"] == pytest.approx(0.33, abs=0.05)
    assert "Week by week" in cli("review policy.json month.csv --per week --details").stdout
    cli("review policy.json month.csv --label-delay 90d", code=4)


@pytest.mark.parametrize("flags", [TIMES, "--time time --label-delay 90d", "--blocked blocked"])
def test_waiting_exits_with_4_and_writes_no_policy(cli, policy, flags):
    rows = export(MONTH, day := month_end(6, -20 if flags == TIMES else 0))
    rows = rows.filter(rows["time"].dt.date() <= day)
    (blocking(rows, policy.threshold, 0.0) if "blocked" in flags else rows).write_csv("month.csv")
    before = Path("policy.json").read_bytes()
    result = cli("review policy.json month.csv --save policy.json --json", flags, code=4)
    found = strict(result.stdout)
    assert (found["verdict"], found["delivered"]["recall"]) == ("wait", None)
    assert "No policy is saved" in result.stderr
    for command in ("decide", "queue --capacity 9 --time time"):
        result = cli(command, "month.csv --save policy.json --json", ROWS, flags, code=4)
        assert strict(result.stdout)["verdict"] == "wait"
    assert Path("policy.json").read_bytes() == before


def test_hidden_labels_are_refused_until_they_are_said_to_be_complete(cli, policy):
    blocking(MONTH, policy.threshold, 0.0).write_csv("month.csv")
    refusal = said(cli("review policy.json month.csv --save new.json", code=2))
    assert "with --blocked. If no label is hidden, add --labels-complete" in refusal
    assert not Path("new.json").exists()
    assert "Revise" in cli("review policy.json month.csv --labels-complete", code=3).stdout


def test_an_alarm_fails_only_on_request(cli, policy):
    payments(1, first=6, rows=10_000, attack="BR").write_csv("attack.csv")
    MONTH.write_csv("calm.csv")
    assert 'Alarm: In segment "BR"' in cli("review policy.json attack.csv --by country").stdout
    cli("review policy.json attack.csv --fail-on-alarm", code=3)
    cli("review policy.json calm.csv --fail-on-alarm")


def test_an_alarm_outranks_waiting_on_request(cli, policy):
    payments(1, first=6, shift=1).write_csv("moved.csv")
    command = "review policy.json moved.csv --time time --label-delay 90d"
    assert "\nAlarm: The alert rate" in cli(command, code=4).stdout
    cli(command, "--fail-on-alarm", code=3)


def test_backtest_prints_what_python_gives(cli):
    export(PAST, month_end(5)).write_parquet("past.parquet")
    given = {"data": "past.parquet", "costs": COSTS, "window": 3, **LATE}
    found = cli("backtest past.parquet --window 3 --json", ROWS, TIMES)
    expected = cutline.backtest("fraud", "score", **given).to_dict()
    assert strict(found.stdout) | {"notes": []} == expected | {"notes": []}
    assert "a shorter --every" in said(
        cli("backtest past.parquet --every year", ROWS, TIMES, code=2)
    )
