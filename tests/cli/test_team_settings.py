"""A team's settings in every command, against typing just the flags that apply."""

import os
from pathlib import Path

import polars as pl
import pytest
from exported import ROWS, policy_of

import cutline
from cutline import Costs, Policy

COLUMNS = 'label = "y"\nscore = "p"\n'
COSTS = "fn-cost = 30\nfp-cost = 9\n"
ACTIONS = 'actions = "actions.csv"\n'
TIME = 'time = "at"\n'
ROW_FLAGS = "rows.csv --label y --score p --json"
COST_FLAGS = "--fn-cost 30 --fp-cost 9"
ACTION_FLAGS = "--actions actions.csv"
WEEKLY = "--time at --every week"
#: Each of these would change a policy's answer, or have it refused.
OTHERS = """
label = "grade"
score = "raw"
old-score = "raw"
positive = "high"
lower-is-positive = true
fn-cost = "amount*9"
fp-cost = 1
actions = "actions.csv"
capacity = { review = 3 }
per = "month"
entity = "payment"
skip-caught = true
segment = "grade"
live = true
as-of = "2024-10-30"
review-by = "2001-01-01"
output = "flagged.csv"
"""


@pytest.fixture(autouse=True)
def files(cli):
    late = pl.when("y").then(pl.col("at") + pl.duration(hours=1))
    ROWS.with_columns(reported=late, stopped=False, w=1 + pl.col("id") % 3).write_csv("rows.csv")
    Path("actions.csv").write_text(
        "action,positive,negative\napprove,100,0\nreview,10,3\ndecline,0,20\n"
    )


@pytest.fixture
def team(cli):
    """Run a command with some settings."""

    def run(settings, *arguments, code=0):
        Path("team.toml").write_text(settings)
        return cli(*arguments, "--settings team.toml", code=code)

    return run


def said(result):
    return " ".join(result.stderr.split())


KINDS = ["threshold", "lower", "loss", "weekdays", "entities", "limited bands"]


@pytest.mark.parametrize("kind", [*KINDS, "segments", "classes", "carried bands", "logged queue"])
def test_no_setting_changes_what_a_policy_does(kind, cli, team):
    policy_of(kind).save("p.json")
    more = 'time = "day"\nkey = "id"\noverride = "listed"\ntimezone = "Asia/Seoul"\n'
    cli("apply p.json rows.csv --output plain.csv")
    team(OTHERS + more, "apply p.json rows.csv")
    assert Path("flagged.csv").read_text() == Path("plain.csv").read_text()
    export = "export p.json --dialect duckdb --table t"
    assert team(OTHERS + more, export).stdout == cli(export).stdout
    assert Path("flagged.csv").read_text() == Path("plain.csv").read_text()


@pytest.mark.parametrize("kind", [*KINDS, "classes"])
def test_no_setting_changes_what_a_policy_is_reviewed_on(kind, cli, team):
    policy_of(kind).save("p.json")
    review = "review p.json rows.csv --json"
    assert team(OTHERS, review).stdout == cli(review).stdout


@pytest.mark.parametrize(
    ("made", "settings"),
    [
        ("", "capacity = 30"),
        ("--weight w --cluster card", 'weight = "amount"\ncluster = "region"'),
        ("--currency EUR", 'currency = "$"'),
        ("--time at --label-delay 1d", 'time = "day"\nlabel-delay = "5d"'),
        ("--time at --label-delay 1d", 'label-time = "reported"'),
        ("--time at --label-delay 1d", "labels-complete = true"),
        ("--time at --label-time reported", 'label-delay = "5d"'),
        ("--blocked stopped", 'observed = "y"\npropensity = "p"'),
        ("--override forced", 'override = "listed"'),
    ],
)
def test_a_review_reads_rows_as_its_policy_says(made, settings, cli, team):
    cli("decide", ROW_FLAGS, COST_FLAGS, made, "--save p.json")
    review = "review p.json rows.csv --json"
    assert team(settings, review).stdout == cli(review).stdout


def test_a_carried_policy_keeps_its_new_column(cli, team):
    team(COLUMNS + COSTS, "decide rows.csv --save old.json --note agreed")
    settings = COLUMNS + 'lower-is-positive = true\nnote = "other"\n'
    assert "--score" in said(team(settings, "carry old.json rows.csv", code=2))
    team(settings, "carry old.json rows.csv --score raw --save new.json")
    new = Policy.load("new.json")
    assert new == Policy.load("old.json").carry("raw", data="rows.csv")
    team(COLUMNS, "apply new.json rows.csv --output out.csv")
    assert pl.read_csv("out.csv")["flagged"].to_list() == (ROWS["raw"] >= new.threshold).to_list()
    Policy.load("old.json").carry(ROWS["raw"], data=ROWS).save("unnamed.json")
    refusal = team(COLUMNS, "apply unnamed.json rows.csv --output out.csv", code=2)
    assert "Give --score" in said(refusal)


def test_a_typed_flag_wins_over_the_policy(cli, team):
    policy_of("threshold").save("p.json")
    export = "export p.json --dialect duckdb --table t --score narrow"
    assert "narrow" in team(OTHERS, export).stdout
    assert "does not use --entity" in said(team(OTHERS, export, "--entity card", code=2))


def test_a_setting_gives_what_a_policy_lacks(cli, team):
    costs = Costs(ROWS["amount"].to_numpy(), 9)
    cutline.decide(ROWS["y"], ROWS["p"], costs=costs, rank_by="expected-loss").policy.save("p.json")
    settings = COLUMNS + TIME + 'fn-cost = "amount"\nfp-cost = 1\ntimezone = "UTC"\n'
    for command, flags in {
        "apply p.json rows.csv --output out.csv --json": "",
        "review p.json rows.csv --json": "--label y --time at --timezone UTC",
    }.items():
        typed = cli(command, "--score p --fn-cost amount", flags)
        assert team(settings, command).stdout == typed.stdout


def test_the_day_of_reading_goes_with_a_policy_s_late_labels(cli, team):
    cli("decide", ROW_FLAGS, COST_FLAGS, "--time at --label-delay 1d --save p.json")
    review = "review p.json rows.csv --json"
    found = team('as-of = "2024-11-02"', review).stdout
    assert found == cli(review, "--as-of 2024-11-02").stdout != cli(review).stdout


@pytest.mark.parametrize(
    ("kind", "flags", "applies"),
    [("queue", "", True), ("queue", "--live", False), ("loss", "", False)],
)
def test_a_tie_is_broken_only_where_rows_compete(kind, flags, applies, cli, team):
    policy_of(kind).save("p.json")
    export = f"export p.json --dialect duckdb --table t {flags}"
    typed = cli(export, "--tie-break id" if applies else "")
    assert team('tie-break = "id"\n' + TIME, export).stdout == typed.stdout


def test_a_key_means_one_thing(team):
    settings = COLUMNS + COSTS + TIME + 'table = "payments.csv"\nstep = 0.1\noutput = "out.csv"'
    team(settings, "evaluate rows.csv")
    team(settings, "decide rows.csv --save p.json")
    assert "payments" in team(settings, "export p.json --dialect duckdb").stdout
    assert not Path("payments.csv").exists()
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("command", "settings", "flags"),
    [
        ("decide", COSTS + 'note = "x"\nreview-by = "2099-01-01"', COST_FLAGS),
        ("decide", COSTS + 'reference = "7"\nas-of = "2024-11-01"\nkey = "absent"', COST_FLAGS),
        ("decide", COSTS + "every-score = true", COST_FLAGS),
        ("evaluate", 'by = "region"', ""),
        ("queue --capacity 9", TIME + "min-recall = 0.9", "--time at"),
        (
            "queue --capacity 9",
            TIME + 'min-recall = 0.9\nby = "region"',
            "--time at --min-recall 0.9 --by region",
        ),
        ("triage", ACTIONS + TIME + 'per = "week"', f"{ACTION_FLAGS} --time at"),
        ("triage", ACTIONS + 'timezone = "UTC"', ACTION_FLAGS),
        ("compare --score raw", TIME + 'per = "day"\ntop-k = [9, 30]\ntimezone = "UTC"', ""),
        ("compare --score raw", COSTS + 'entity = "card"', COST_FLAGS),
        (f"backtest {WEEKLY}", COSTS + ACTIONS, ACTION_FLAGS),
        (f"backtest {WEEKLY}", "capacity = [9, 9, 9, 9, 9, 3, 0]", "--capacity 9,9,9,9,9,3,0"),
        (
            f"backtest {WEEKLY}",
            COSTS + "capacity = { review = 9 }\nmax-rate = { decline = 0.1 }\nno-calibrate = true",
            COST_FLAGS,
        ),
    ],
)
def test_a_setting_that_does_not_apply_is_passed_over(command, settings, flags, cli, team):
    assert team(settings, command, ROW_FLAGS).stdout == cli(command, ROW_FLAGS, flags).stdout


def test_a_typed_flag_that_does_not_apply_is_still_refused(team):
    refusal = team(COSTS, "decide", ROW_FLAGS, "--note agreed", code=2)
    assert "Add --save" in said(refusal)


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        (f"backtest {WEEKLY}", "capacity = 9\nmin-recall = 0.9"),
        ("decide", COSTS + "holdout = 0.1"),
        ("decide", COSTS + TIME + 'label-time = "reported"\nprevalence = 0.1'),
    ],
)
def test_a_setting_that_would_change_the_answer_is_never_passed_over(command, settings, team):
    assert not team(settings, command, ROW_FLAGS, code=2).stdout


def test_late_labels_are_never_taken_for_complete_ones(team):
    settings = COSTS + 'label-time = "reported"\n'
    assert "Give --time" in said(team(settings, "decide", ROW_FLAGS, code=2))
    guarantee = "--time at --min-recall 0.5 --confidence 0.9"
    assert "exact counts" in said(team(settings, "decide", ROW_FLAGS, guarantee, code=2))


def test_a_typed_flag_hides_a_setting_that_the_command_could_not_take(cli, team):
    command = f"decide {ROW_FLAGS} {COST_FLAGS}"
    assert team('score = ["p", "raw"]', command).stdout == cli(command).stdout


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="A pipe has no path here.")
def test_a_policy_may_come_through_a_pipe(cli, team):
    policy_of("threshold").save("p.json")
    reader, writer = os.pipe()
    with os.fdopen(writer, "wb") as pipe:
        pipe.write(Path("p.json").read_bytes())
    with os.fdopen(reader):
        piped = team(OTHERS, f"export /dev/fd/{reader} --dialect duckdb --table t")
    assert piped.stdout == cli("export p.json --dialect duckdb --table t").stdout


def test_a_query_replaces_only_a_query(cli):
    policy_of("threshold").save("p.json")
    export, rows = "export p.json --dialect duckdb --table t --output", Path("rows.csv").read_text()
    assert "rows.csv" in said(cli(export, "rows.csv --test-rows edges.csv", code=2))
    assert Path("rows.csv").read_text() == rows
    assert not Path("edges.csv").exists()
    Path("empty.txt").touch()
    Path("own.SQL").write_text("SELECT 1")
    for name in ("empty.txt", "own.SQL", "new.txt", "new.txt"):
        cli(export, name)
        assert "SELECT" in Path(name).read_text()
        assert "cutline policy" in Path(name).read_text()
    Path("notes.txt").write_text("-- Ask who wrote this.\nA cutline policy, made on Monday")
    cli(export, "notes.txt", code=2)
