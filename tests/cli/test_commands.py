import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import typer.main
from rich.cells import cell_len

import cutline
from cutline.cli import app
from cutline.cli.progress import progress_bars
from cutline.core.messages.progress import tracker
from cutline.results.policy import record_of
from cutline.sources.stream import watcher

PRICED = "--label fraud --score score --fn-cost 100 --fp-cost 5"


@pytest.fixture
def rows(worked, tmp_path):
    """The worked example with more columns, as rows.csv."""
    index = pl.int_range(pl.len())
    frame = pl.read_csv(worked).with_columns(
        other=pl.col("score").round(1),
        day=pl.date(2024, 3, 4 + index % 7),
        card=(index % 400).cast(pl.String).str.zfill(6),
        region=pl.when(index % 3 == 0).then(pl.lit("서울" * 30)).otherwise(pl.lit("[b]\x1b")),
        amount=1e9 + index,
        status=pl.col("fraud").replace_strict({1: "fraud", 0: "ok"}),
        times=index % 3 + 1,
    )
    frame.write_csv(tmp_path / "rows.csv")
    return frame


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_demo_prints_every_figure_of_the_worked_example(cli):
    words = re.split(r"[.,]?\s+", cli("demo").stdout)
    figures = """7,415 3 74 0.07389 3,405 281 20 0.3415 0.2659 0.2579 0.1850 0.08017 0.6667 0.2439
        0.832571 0.388428 0.382762"""
    assert set(figures.split()) <= set(words)
    assert Path("cutline-demo.html").stat().st_size > 100_000


def test_json_is_what_python_gives(cli, rows):
    costs, common = cutline.Costs(100, 5), {"data": "rows.csv"}
    answers = {
        "evaluate --top-k 30 --threshold 0.5 --threshold 2 --intervals": cutline.evaluate(
            "fraud",
            "score",
            costs=costs,
            top_k=30,
            thresholds=[0.5, 2],
            intervals=True,
            **common,
        ),
        "decide --min-recall 0.8": cutline.decide(
            "fraud", "score", costs=costs, min_recall=0.8, **common
        ),
        "compare --score other": cutline.compare(
            "fraud", ["other", "score"], costs=costs, **common
        ),
        "queue --time day --capacity mon-fri=9,sat=3,sun=0": cutline.queue(
            "fraud", "score", time="day", capacity=[9] * 5 + [3, 0], costs=costs, **common
        ),
    }
    for command, answer in answers.items():
        assert strict(cli(command, "rows.csv --json", PRICED).stdout) == answer.to_dict()


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --by region --top-k 9999 --threshold=-inf --intervals --report p.html",
        "decide --by region --min-recall 0.99 --max-alerts 1e9",
        "compare --score other --score amount --score times",
        "queue --time day --capacity 9 --by region --min-recall 0.5 --rank-by expected-loss",
    ],
)
def test_every_command_takes_every_input_option_and_fits_80_plain_columns(cli, rows, command):
    options = "--label status --positive fraud --weight times --prevalence 0.01 --drop-missing"
    result = cli(
        command, "rows.csv --score score --fn-cost amount --fp-cost 1e6 --tp-cost -1", options
    )
    assert max(map(cell_len, result.output.splitlines())) <= 80
    assert "\x1b" not in result.output
    assert "restated at a prevalence of 0.01" in result.stderr


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_help_has_an_example(cli, command):
    text = cli(command, "--help").stdout
    assert "Example:" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_share_may_be_a_percentage(cli, rows):
    def goal(floor):
        return cli(f"decide rows.csv {PRICED} --min-recall {floor} --json").stdout

    assert goal("80.7%") == goal("0.807")


def test_version(cli):
    assert cli("--version").stdout == f"cutline {cutline.__version__}\n"


def test_without_costs_it_asks_for_them(cli, rows):
    text = cli("evaluate rows.csv --label fraud --score score").stdout
    assert "--fn-cost" in text
    assert "Flag scores" not in text


def test_a_gain_given_as_a_cost_is_noted(cli, rows):
    assert "negative cost" in cli("evaluate rows.csv --tp-cost amount", PRICED).stderr
    assert cli("evaluate rows.csv --tp-cost amount*-1", PRICED).stderr == ""


def test_reversed_scores_are_noted_and_not_flipped(cli):
    result = cli("evaluate - --label y --score s --json", stdin="y,s\n1,0.1\n0,0.9\n")
    assert (strict(result.stdout)["roc_auc"], "reversed" in result.stderr) == (0, True)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_table_keeps_every_digit(cli, rows, suffix):
    cli(f"evaluate rows.csv --table t.{suffix}", PRICED)
    thresholds = getattr(pl, f"read_{suffix}")(f"t.{suffix}")["threshold"].to_list()
    assert thresholds == [float("inf"), *rows["score"].sort(descending=True)]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate rows.csv --label fraud --score scor", 'Did you mean "score"?'),
        ("evaluate rows.csv --label status --score score", "--positive fraud"),
        ("evaluate rows.csv --label fraud --score score --fn-cost 5", "Add --fp-cost"),
        ("evaluate rows.csv --label fraud --score score --by region", "--threshold"),
        (f"evaluate rows.csv {PRICED} --table ./rows.csv", "an input"),
        (f"evaluate *.csv {PRICED} --table rows.csv", "an input"),
        (f"evaluate rows.csv {PRICED} --step 0.1", "--table"),
        (f"evaluate rows.csv {PRICED} --report no/page.html", "no folder"),
        (f"evaluate none.csv {PRICED}", "none.csv"),
        (f"decide rows.csv {PRICED} --min-recall 70", "write 0.7"),
        (f"decide rows.csv {PRICED} --min-recall most", "0.8 or 80%"),
        (f"decide rows.csv {PRICED} --note hello", "--save"),
        (f"decide rows.csv {PRICED} --save p.json --review-by soon", "not a date"),
        (f"queue rows.csv {PRICED} --time day --capacity lots", "whole number"),
        (f"compare rows.csv {PRICED}", "--score once for each"),
        ("apply rows.csv rows.csv --output o.csv", "not valid JSON"),
    ],
)
def test_bad_input_exits_2_with_its_cure_and_writes_nothing(cli, rows, command, message):
    result = cli(command, code=2)
    assert message in result.stderr.replace("\n", " ")
    assert (result.stdout, [path.name for path in Path().iterdir()]) == ("", ["rows.csv"])


def test_conflicting_limits_exit_3_with_figures_that_can_be_copied(cli, rows):
    result = cli("decide rows.csv --min-precision 0.5 --min-recall 0.7 --json", PRICED, code=3)
    assert strict(result.stdout)["nearest"] == {"min_precision": 59 / 319, "min_recall": 28 / 82}
    assert "--min-precision alone would have to fall to 0.1849." in result.stderr
    cli("decide rows.csv --min-precision 0.1849 --min-recall 0.7", PRICED)


def test_apply_keeps_every_cell_and_defuses_formulas(cli, rows):
    cli("decide rows.csv --save p.json --review-by 2020-01-01", PRICED)
    Path("new.csv").write_text("id,score,memo\n000123,0.90,=1+1\n-5,1e-3,NA\n")
    result = cli("apply p.json new.csv --output out.csv")
    assert (
        Path("out.csv").read_text()
        == "id,score,memo,flagged\n000123,0.90,'=1+1,true\n-5,1e-3,NA,false\n"
    )
    assert "--keep-formulas" in result.stderr
    assert "overdue" in result.stderr
    assert "alert rate" not in result.stderr
    cli("apply p.json new.csv --output raw.csv --keep-formulas")
    assert ",=1+1," in Path("raw.csv").read_text()
    cli("apply p.json new.csv --output out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert (cells[0].value, cells[2].value, cells[2].data_type, cells[3].value) == (
        "000123",
        "=1+1",
        "s",
        True,
    )
    assert "already has" in cli("apply p.json out.csv --output again.csv", code=2).stderr
    assert "an input" in cli("apply p.json new.csv --output new.csv", code=2).stderr


def test_apply_notes_an_alert_rate_far_from_the_expected(cli, rows):
    cli("decide rows.csv --save p.json", PRICED)
    assert strict(cli("apply p.json rows.csv --output o.parquet --json").stdout)["notes"] == []
    rows.with_columns(pl.col("score") * 3).write_csv("drifted.csv")
    assert "far from" in cli("apply p.json drifted.csv --output o.parquet").stderr


def test_a_queue_policy_ranks_and_never_passes_its_capacity(cli, rows):
    cli("queue rows.csv --label fraud --score other --time day --capacity 30 --save q.json")
    assert cli("apply q.json rows.csv --output o.csv").stderr == ""
    rows.with_columns(other=1 - pl.col("other")).write_csv("reversed.csv")
    assert "usual cut-off" in cli("apply q.json reversed.csv --output r.csv").stderr
    written = pl.read_csv("o.csv")
    expected = written.select(pl.col("other").rank("ordinal", descending=True).over("day"))["other"]
    assert written["rank"].to_list() == expected.to_list()
    assert written["flagged"].to_list() == (expected <= 30).to_list()


def test_review_exits_3_to_revise_and_can_replace_the_policy(cli, rows):
    cli("decide rows.csv --save p.json --positive fraud", PRICED.replace("fraud", "status"))
    assert strict(cli("review p.json rows.csv --json").stdout)["verdict"] == "keep"
    answer = strict(cli("review p.json rows.csv --fp-cost 80 --save p.json --json", code=3).stdout)
    assert set(answer["change"]) == {"total", "prevalence", "model", "costs"}
    assert record_of(cutline.Policy.load("p.json")).costs.prices == {
        "fn": 100,
        "fp": 80,
        "tp": 0,
        "tn": 0,
    }
    assert "use queue" in cli("review p.json rows.csv --time day --capacity 50", code=2).stderr
    assert "Day by day" in cli("review p.json rows.csv --time day --details").stdout


def start(*arguments, **more):
    command = [sys.executable, "-m", "cutline", "evaluate", *arguments, *PRICED.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **more)


def test_a_closed_pipe_is_no_traceback(worked):
    with start(worked) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_traceback_and_no_file(tmp_path, number):
    def restore():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    scratch = os.environ | {"TMPDIR": str(tmp_path)}
    with start(
        "-", "--table", tmp_path / "t.csv", stdin=subprocess.PIPE, env=scratch, preexec_fn=restore
    ) as process:
        # This is more than a pipe holds, so it returns only once the command is reading.
        process.stdin.write(b"fraud,score\n" + b"1,0.5\n" * 100_000)
        process.stdin.flush()
        process.send_signal(number)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, b"Traceback" in errors) == (128 + number, False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "flag", "cure"),
    [
        ("evaluate", "--holdout 0.1", "Only decide, queue and triage"),
        ("backtest", "--by country", "Only evaluate, decide, queue, triage and review"),
        ("queue", "--coarse", "Only evaluate and decide"),
    ],
)
def test_a_flag_of_other_commands_is_refused_by_name(cli, command, flag, cure):
    said = " ".join(cli(command, "rows.csv", flag, code=2).output.split())
    assert f"{command} does not take {flag.split()[0]}." in said
    assert cure in said
    assert "No such option" in cli(command, "rows.csv --unheard-of", code=2).output


def test_a_date_order_that_the_dates_rule_out_is_named(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("y,s,t\n1,0.9,03/04/2025\n0,0.1,25/04/2025\n")
    words = "queue rows.csv --label y --score s --time t --capacity 1 --drop-missing"
    assert "Try --date-order dmy" in cli(words, "--date-order mdy", code=2).output
    assert "In the cost" not in cli(words, "--fn-cost s*2 --fp-cost 1 --sheet B", code=2).output


@pytest.mark.parametrize(
    "command", ["evaluate", "decide", "compare", "queue", "triage", "review", "backtest"]
)
def test_every_command_with_an_answer_takes_details(cli, command):
    assert "--details" in cli(command, "--help").stdout.partition("Output:")[2]


def test_details_changes_no_json(cli, rows):
    line = f"evaluate rows.csv {PRICED} --json"
    assert cli(line, "--details").stdout == cli(line).stdout


def test_progress_bars_pass_every_step_on_and_end_with_the_command(monkeypatch):
    quiet = tracker.get(), watcher.get()
    frames = [pl.DataFrame({"a": [1, 2]}), pl.DataFrame({"a": [3]})]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress_bars():
        assert tracker.get() is not quiet[0]
        assert list(tracker.get()([1, 2, 3], "Periods")) == [1, 2, 3]
        assert [frame.height for frame in watcher.get()(iter(frames), 1, 3)] == [2, 1]
    assert (tracker.get(), watcher.get()) == quiet
