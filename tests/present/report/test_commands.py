"""After any change to the controls, a page shows what its own command gives."""

import datetime
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from simulated import export, month_end
from simulated import payments as simulated

import cutline

#: How many changes to each kind of page are held against their command.
COMPARED = 4
ROWS = "rows.csv --label fraud --score score"
COSTS = "--fn-cost 40 --fp-cost 5"
LATE = "late.csv --label fraud --score score --time time --label-time reported"

THRESHOLDS = {
    "no costs": f"evaluate {ROWS} --top-k 30 --prevalence 0.01",
    "row costs": f"evaluate {ROWS} --fn-cost 'amount*0.8 + 20' --fp-cost 5 --tp-cost 2 "
    "--weight weight",
    "guarantee": f"decide rows.csv --label fraud --score weak {COSTS} --min-recall 0.6 "
    "--confidence 0.9",
    "measure": f"decide {ROWS} --maximize recall --max-fpr 0.3 --by country",
    "expected loss": f"decide {ROWS} --fn-cost amount --fp-cost 5 --rank-by expected-loss",
    "low scores": f"decide rows.csv --label fraud --score credit --lower-is-positive {COSTS} "
    "--threshold 700",
    "ranges": f"decide {ROWS} --fn-cost 10..100 --fp-cost 4..6 --min-recall 0.3",
    "a range, evaluated": f"evaluate {ROWS} --fn-cost 10..400 --fp-cost 5",
    "holdout": f"decide {ROWS} {COSTS} --holdout 0.1 --audit 0.02 --key id --model gbm",
    "late labels": f"decide {LATE} {COSTS}",
    "today": f"decide {ROWS} --fn-cost amount --fp-cost 5 --current 0.5 --currency $ "
    "--cluster card --min-value-recall 0.6 --max-alert-rate 0.6",
    "clinic": f"decide {ROWS} --maximize specificity --min-npv 0.93 --count lines --show clinic",
}
QUEUES = {
    "weekdays": f"{ROWS} --time day --capacity mon-fri=30,sat=20,sun=0 {COSTS} --threshold 0.2",
    "entities": f"{ROWS} --time day --capacity 10 --entity card --skip-caught {COSTS} "
    "--currency EUR",
    "loss": f"{ROWS} --time day --per week --capacity 90 --fn-cost amount --fp-cost 5 "
    "--rank-by expected-loss --weight weight --by country --min-recall 0.2",
    "no costs": f"{LATE} --capacity 8",
    "live": f"{ROWS} --time day --capacity 20 --fn-cost amount --fp-cost 5 --live "
    "--rank-by expected-loss --holdout 0.1 --key id",
}


@pytest.fixture
def run(cli, payments, tmp_path):
    """Return a function that runs a command line beside the files, and gives all that it says."""
    more = {"credit": 800 - 400 * pl.col("score"), "lines": 1 + pl.col("card") % 3}
    more["id"] = pl.int_range(pl.len())
    payments.with_columns(**more).write_csv(tmp_path / "rows.csv")
    export(simulated(0, months=6, rows=1_500), month_end(5)).write_csv(tmp_path / "late.csv")

    def run_line(line, code=0):
        words = shlex.split(line.removeprefix("cutline "))
        return " ".join(cli(*map(Word, words), "--details", code=code).stdout.split())

    return run_line


class Word:
    """One argument, which the `cli` fixture must not split at its spaces."""

    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


def is_coarser(report):
    return "this page holds a coarser curve" in report.text(".controls")


def opened(show, run, line):
    run(f"{line} --report page.html")
    report = show(Path("page.html").read_text(encoding="utf-8"))
    report.drawn()
    return report


def random_change(random, report):
    """Type into a field or clear it, move the slider, or agree on a threshold."""
    fields = [
        each.get_attribute("id") for each in report.page.locator(".entry input:enabled").all()
    ]
    name = random.choice([*fields, "slider"])
    if name == "slider":
        steps = int(report.page.locator("#slider").get_attribute("max"))
        return {name: int(random.choice([0, steps, *random.integers(0, steps, 4)]))}
    if name == "threshold":
        shown = re.findall(r"-?[\d.]+", report.text("#shown")) or [0.3]
        return {name: f"{float(shown[0]) * random.uniform(0.9, 1.1):.3g}"}
    if name in ("fn", "fp", "tp"):
        return {name: random.choice(["0.1", "2,5", "7", "60", "0", "-1", "", "3..30"])}
    if name == "max_alerts":
        return {name: random.choice(["", "0", "150", "700", "2,000"])}
    return {name: random.choice(["", "", "0.05", "15", "30%", "0,45", "0.9"])}


def assert_cost(shown, said, multiple=1):
    """A cost is the command's own, unless the page calls it approximate."""
    if not shown.startswith("about "):
        assert re.search(rf" cost (of )?{re.escape(shown)}\.? ", said)
        return
    true = re.search(r" cost (?:of )?(-?)\$?([\d,]+)", said)
    # The median amount is 33, so sums are rounded to 50 at most, and shown to a tenth of that.
    assert number(shown) == pytest.approx(number("".join(true.groups())), abs=40 * multiple + 1)


def number(text):
    return float(re.sub(r"[^\d.-]", "", text))


def saved_by_command(report, run):
    """Run a page's command, and find its policy's description on the page, word for word."""
    Path("policy.json").unlink(missing_ok=True)
    said = run(report.command)
    description = cutline.Policy.load("policy.json").history[-1].description
    assert report.headline.removeprefix("For live use: ") == description
    assert said.startswith(report.headline)
    assert "–" not in report.page.locator("#card-recall .value").all_inner_texts()
    return said


def assert_command_gives_page(report, run):
    said, lead = saved_by_command(report, run), report.page.locator("#lead p").all_inner_texts()
    caught = lead[0].partition(". ")[0].removesuffix(".")
    assert f"{report.headline}: {caught}." in said or f"{report.headline}. {caught}." in said
    if cost := re.search(r"That costs ((about )?\S+( [A-Z]+)?)\.", lead[0]):
        multiples = re.findall(r"\d+(?:\.\d+)?", report.page.input_value("#fn").replace(",", "."))
        assert_cost(cost[1], said, max(map(float, multiples)))
    if "What if" in report.hero and is_coarser(report):
        assert "--threshold" in report.command
    elif "What if" in report.hero:
        for sentence in re.findall(
            r"The [^.]+ of [\d.]+ (?:binds|is met).*?\.(?= |$)", " ".join(lead)
        ):
            assert sentence in said
    threshold, shown = cutline.Policy.load("policy.json").threshold, report.text("#shown")
    if "--threshold" in report.command and shown != "flag nothing":
        assert threshold == float(shown)


@pytest.mark.parametrize("flag", ["", "--every-score"])
@pytest.mark.parametrize("kind", THRESHOLDS)
def test_random_changes_to_a_threshold(show, run, kind, flag):
    report = opened(show, run, f"{THRESHOLDS[kind]} {flag}")
    assert is_coarser(report) == (not flag)
    random, compared = np.random.default_rng(len(kind)), 0
    if not kind.startswith("no costs"):
        assert_command_gives_page(report, run)
    for _ in range(10 * COMPARED):
        report.enter(**random_change(random, report))
        if report.command:
            assert_command_gives_page(report, run)
            if (compared := compared + 1) == COMPARED:
                return
        elif "What if" in report.hero:
            assert not re.search(r"\d", "".join(report.page.locator(".value").all_inner_texts()))
            report.click("Reset")
    pytest.fail("Too few of the changes gave a command.")


def test_a_moved_rule_leaves_no_figure_for_the_traffic_standing(show, run):
    report = opened(show, run, f"decide {ROWS} {COSTS} --volume '1.2M a year'")
    assert "At 1,200,000 rows a year, expect" in report.hero
    assert "come to at 1,200,000 rows a year?" in report.text(".featured")
    report.enter(fn="60")
    assert "a year" not in report.hero
    assert report.page.locator(".featured .tag", has_text="Original settings").is_visible()
    assert "--volume 1200000/year" in report.command
    assert "At 1,200,000 rows a year, expect" in run(report.command)


@pytest.mark.parametrize("kind", QUEUES)
def test_random_changes_to_a_capacity(show, run, kind):
    report = opened(show, run, f"queue {QUEUES[kind]} --every-score")
    random, steps = (
        np.random.default_rng(0),
        int(report.page.locator("#slider").get_attribute("max")),
    )
    for step in [None, 0, *random.integers(0, steps + 1, 2).tolist()]:
        if step is not None:
            report.enter(slider=step)
        said = saved_by_command(report, run)
        for sentence in report.page.locator("#lead p").all_inner_texts():
            # A queue that is run anew for each capacity measures a place up to the next it ran.
            own = ("Against a capacity", "Once agreed", *["One more"] * (kind == "entities"))
            parts = re.split(r"(?<=\.) (?=[A-Z])", sentence)
            assert all(part in said for part in parts) or sentence.startswith(own)

    report.type("Capacity", "2000")
    assert f"The nearest to 2,000 that this page holds is {report.text('#shown')}." in report.hero
    saved_by_command(report, run)


@pytest.mark.parametrize("kind", QUEUES)
def test_changes_to_a_capacity_on_the_coarser_curve(show, run, kind):
    report = opened(show, run, f"queue {QUEUES[kind]}")
    assert is_coarser(report)
    steps = int(report.page.locator("#slider").get_attribute("max"))
    for step in (0, steps // 2, steps):
        report.enter(slider=step)
        said, lead = saved_by_command(report, run), report.page.locator("#lead p").all_inner_texts()
        outcome = next(line for line in lead if line.startswith("Over ")).removesuffix(".")
        caught, _, cost = outcome.partition(", at a cost of ")
        assert caught in said
        if cost:
            assert_cost(cost, said)
    assert "Original settings" in report.text("#figure-periods")


TRIAGES = {
    "bands": "--cost-factor decline=1.5",
    "weekdays": "--time day --capacity review:mon-fri=20,sat-sun=8",
    "two capacities": "--time day --capacity review=12 --capacity decline=3",
    "live": "--time day --capacity review=12 --live --holdout decline=10% --key id",
    "loss": "--time day --capacity review=12 --rank-by expected-loss --max-rate decline=5%",
    "live by loss": "--time day --capacity review=12 --rank-by expected-loss --live",
}


@pytest.mark.parametrize("kind", TRIAGES)
def test_each_control_of_several_actions(show, run, kind):
    Path("a.csv").write_text("action,positive,negative\napprove,amount,0\nreview,9,2\ndecline,0,14")
    report = opened(show, run, f"triage {ROWS} --actions a.csv {TRIAGES[kind]} --every-score")
    saved_by_command(report, run)
    for control in report.page.locator("select").all():
        last = control.locator("option").all_inner_texts()[-1]
        control.select_option(last)
        said = saved_by_command(report, run)
        assert all(line in said for line in report.page.locator("#lead p").all_inner_texts())
        assert re.search("wo actions", report.text("#lead"))
        assert "–" not in report.page.locator(".value").all_inner_texts()


def test_an_address_that_a_page_of_actions_does_not_hold_changes_nothing(show, payments):
    actions = {
        "approve": {"positive": 30, "negative": 0},
        "decline": {"positive": 0, "negative": 9},
    }
    triage = cutline.triage("fraud", "score", data=payments, actions=actions)
    for address in ("#factor-1=3.3", "#factor-0=2&factor-1=2"):
        report = show(triage, address)
        assert "What if" not in report.hero
        assert report.page.locator("#foreign").is_visible()


@pytest.mark.parametrize(
    ("line", "change"),
    [
        (f"decide {ROWS} {COSTS}", {"fn": "70"}),
        (f"queue {ROWS} --time day --capacity 20 --live", {"slider": 0}),
        (f"triage {ROWS} --actions a.csv", {"factor-1": "2"}),
    ],
)
def test_the_command_keeps_the_note_and_the_date(show, run, line, change):
    Path("a.csv").write_text("action,positive,negative\napprove,amount,0\nreview,9,2\ndecline,0,14")
    note, day = "Kim's team agreed: 5% & $2", datetime.date.today() + datetime.timedelta(17)
    report = opened(
        show, run, f"{line} --save first.json --note {shlex.quote(note)} --review-by {day}"
    )
    for settings in ({}, change):
        report.enter(**settings)
        saved_by_command(report, run)
        policy = cutline.Policy.load("policy.json")
        assert (policy.note, policy.review_by) == (note, day)


def test_another_capacity_for_an_action_has_a_rounded_cost_and_its_own_rule(show, run):
    Path("a.csv").write_text("action,positive,negative\napprove,amount,0\nreview,9,2\ndecline,0,14")
    report = opened(show, run, f"triage {ROWS} --actions a.csv --capacity review=200")
    report.enter(**{"capacity-0": 100})
    said, shown = run(report.command), report.text("#card-cost .value")
    assert report.headline in said
    assert shown.startswith("about ")
    assert number(shown) == pytest.approx(number(re.search(r"costs (\S+) here", said)[1]), abs=25)
