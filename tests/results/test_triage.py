"""What `triage` says beyond its rule, what it refuses, and its policies in other commands."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from oracles import draw
from scipy import stats
from scipy.special import softmax

import cutline
from cutline import InputError
from cutline.results.answer import context_of

ACTIONS = {
    "approve": {"positive": "amount + 20", "negative": 0},
    "review": {"positive": "amount*0.1 + 5", "negative": 2.5},
    "decline": {"positive": 0, "negative": 40},
}
FLAT = {"approve": {"positive": 100, "negative": 0}, "decline": {"positive": 0, "negative": 10}}
MATRIX = np.array([[0, 4, 20], [2, 0, 8], [6, 3, 0]])
CLASSES = {
    a: dict(zip("abc", row, strict=True)) for a, row in zip("abc", MATRIX.tolist(), strict=True)
}
CHANCES = np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]])


def payments(seed, size=6_000, prevalence=0.05):
    labels, scores = draw(seed, size, prevalence, 2.5)
    amount = np.random.default_rng([seed, 1]).lognormal(4, 0.7, size).round(2)
    day = np.datetime64("2024-01-01") + np.arange(size) * 120 // size
    return pl.DataFrame({"y": labels, "s": scores, "amount": amount, "day": day})


def triaged(rows, actions=ACTIONS, **more):
    return cutline.triage("y", "s", data=rows, actions=actions, **more)


@pytest.mark.parametrize("options", [{"exact": True}, {"rank_by": "expected-loss"}])
def test_an_unused_action_is_used_once_its_cost_falls_as_far_as_was_said(options):
    def with_calls(cost):
        calls = {"call": {"positive": cost, "negative": cost}}
        return triaged(payments(0), FLAT | calls, **options)

    answer = with_calls(30)
    assert list(answer.unused) == ["call"]
    assert "never worth" in " ".join(str(answer).split())
    assert with_calls(30 - answer.unused["call"] + 0.01).actions["call"].rows == 0
    assert with_calls(30 - answer.unused["call"] - 0.01).actions["call"].rows > 0


def test_other_capacities_and_pairs_cost_what_asking_for_them_gives():
    rows = payments(1)
    answer = triaged(rows, exact=True, capacity={"review": 100})
    worth = answer.capacity_worth["review"]
    asked = [triaged(rows, exact=True, capacity={"review": k}).cost for k in worth.capacities]
    assert worth.costs == pytest.approx(asked)
    pair = {name: ACTIONS[name] for name in ("approve", "decline")}
    assert answer.pairs[0].cost == pytest.approx(triaged(rows, pair, exact=True).cost)
    assert answer.saving.low < answer.pairs[0].cost - answer.cost < answer.saving.high


@pytest.mark.parametrize("sureness", [1, 3])
def test_classes_are_recalibrated_only_where_they_are_off(sureness):
    rng = np.random.default_rng(2)
    past, future = (rng.normal(size=(n, 3)) * 1.5 + [1.5, 0, -1.5] for n in (4_000, 50_000))
    labels = np.array(list("abc"))[(past + rng.gumbel(size=past.shape)).argmax(axis=1)]
    answer = cutline.triage(labels, softmax(sureness * past, axis=1), actions=CLASSES)
    assert (context_of(answer).rule.class_calibration is None) == (sureness == 1)
    losses = softmax(future, axis=1) @ MATRIX.T
    chosen = np.searchsorted(list("abc"), answer.policy.apply(softmax(sureness * future, axis=1)))
    assert losses[np.arange(len(future)), chosen].sum() < 1.03 * losses.min(axis=1).sum()


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_a_review_keeps_a_rule_until_the_world_moves(rank_by):
    policy, later = triaged(payments(3), rank_by=rank_by).policy, payments(4, 20_000)
    assert cutline.review(policy, data=later).verdict == "keep"
    assert cutline.review(policy, data=later.with_columns(pl.col("s") ** 4)).verdict == "revise"


def test_a_backtest_prices_each_month_by_the_rule_of_the_months_before():
    rows = payments(5)
    options = {"actions": ACTIONS, "exact": True, "time": "day", "every": "month"}
    periods = cutline.backtest("y", "s", data=rows, **options).periods
    month = pl.col("day").dt.month()
    policy = triaged(rows.filter(month < 4), exact=True).policy
    april = cutline.review(policy, data=rows.filter(month == 4))
    assert periods["cost"][-1] == pytest.approx(april.delivered.cost)


def test_declined_rows_with_no_outcome_are_estimated_from_those_let_through():
    policy, rows = triaged(payments(6)).policy, payments(7, 60_000)
    stopped = policy.apply(data=rows) == "decline"
    stopped &= np.random.default_rng(70).random(len(rows)) > 0.2
    seen = rows.with_columns(y=pl.col("y") & ~pl.Series(stopped), stopped=stopped)
    true, found = (
        cutline.review(policy, data=rows),
        cutline.review(policy, data=seen, blocked="stopped"),
    )
    assert found.verdict == "keep"
    assert found.delivered.cost == pytest.approx(true.delivered.cost, rel=0.05)
    with pytest.raises(InputError, match='got "decline" are positive'):
        cutline.review(policy, data=seen)


def test_late_labels_are_allowed_for():
    rows, rng = payments(8, 60_000), np.random.default_rng(80)
    came = rows["day"].to_numpy() + rng.integers(1, 40, len(rows))
    known = rows["y"].to_numpy() & (came <= rows["day"].to_numpy()[-1])
    seen = rows.with_columns(y=known, came=pl.Series(came).scatter(np.flatnonzero(~known), None))
    true, found = triaged(rows), triaged(seen, time="day", label_time="came")
    assert found.expected_cost.low < true.cost < found.expected_cost.high
    assert found.labels.known_positives < 0.9 * rows["y"].sum()
    assert found.labels.estimated_positives == pytest.approx(rows["y"].sum(), rel=0.03)


def test_a_table_gives_the_same_however_it_is_saved(cli):
    payments(9).write_csv("rows.csv")
    cells = [
        ["action", "positive", "negative"],
        *([a, *row.values()] for a, row in ACTIONS.items()),
    ]
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    book.save("a.xlsx")
    with Path("a.csv").open("w", encoding="utf-8-sig", newline="") as file:
        file.writelines(";".join(map(str, row)).replace("2.5", "2,5") + "\r\n" for row in cells)
    wanted = triaged("rows.csv", capacity={"review": 50})
    for name in ("a.csv", "a.xlsx"):
        words = f"triage rows.csv --label y --score s --actions {name} --capacity review=50"
        assert json.loads(cli(words, "--json --save p.json").stdout)["cost"] == wanted.cost
    cli("apply p.json rows.csv --output out.csv")
    assert pl.read_csv("out.csv")["action"].to_list() == list(wanted.policy.apply(data="rows.csv"))


@pytest.mark.parametrize(
    ("cell", "message"), [("1.000", "two ways"), ("€2,500", "two ways"), ("10%", "Say of what")]
)
def test_an_ambiguous_cell_is_named(tmp_path, cell, message):
    text = f"action;positive;negative\napprove;{cell};0\ndecline;0;400\n"
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f'"approve".*positive.*{message}'):
        triaged(payments(0, 200), tmp_path / "a.csv")


def test_bands_say_where_the_rows_with_no_place_go():
    rows, pair = payments(10), {name: ACTIONS[name] for name in ("approve", "decline")}
    daily, none = triaged(rows, capacity={"review": 1}, time="day"), triaged(rows, pair)
    empty = triaged(rows, capacity={"review": 0})
    daily_rule, two_actions, no_places = (context_of(each).rule for each in (daily, none, empty))
    assert daily_rule.overflow == two_actions.steps == no_places.steps
    assert 'Of the rows left, give "decline" to scores of' in " ".join(str(daily).split())


def test_a_place_is_worth_nothing_only_while_some_stand_idle():
    rows = payments(11)
    wanted = int(triaged(rows).actions["review"].rows)
    idle, none = (triaged(rows, capacity={"review": k}).capacity_worth for k in (wanted + 9, 0))
    assert idle["review"].next_saving == 0 < none["review"].next_saving


def test_new_prices_raise_no_alarm_on_the_cost():
    dearer = {name: {c: 10 * cost for c, cost in row.items()} for name, row in FLAT.items()}
    rows = payments(12)
    assert not cutline.review(triaged(rows, FLAT).policy, data=rows, actions=dearer).alarms


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"actions": FLAT | {"call": {"positive": 1}}}, '"call".*negative.* is missing'),
        ({"actions": FLAT | {"approve ": FLAT["approve"]}}, '"approve" is given twice'),
        ({"actions": {"approve": FLAT["approve"]}}, "number of actions is 1"),
        ({"actions": dict.fromkeys(range(21), FLAT["approve"])}, "from 2 to 20"),
        ({"actions": dict.fromkeys("ab", dict.fromkeys(range(21), 1))}, "number of classes is 21"),
        ({"actions": FLAT | {"call": {"positive": "fee", "negative": 1}}}, "fee"),
        ({"capacity": {"reveiw": 5}}, '"reveiw", which is no action'),
        ({"capacity": dict.fromkeys(ACTIONS, 5)}, "Leave one action unlimited"),
        ({"capacity": 5}, "which action it limits"),
    ],
)
def test_bad_actions_are_named(more, message):
    with pytest.raises(InputError, match=message):
        triaged(payments(0, 200), **more)


@pytest.mark.parametrize(
    ("labels", "scores", "message"),
    [
        ("abd", CHANCES, '"d"'),
        ("abc", CHANCES * [[1], [0.5], [1]], "sum to 1.*row 2"),
        ("aaa", CHANCES, "one class"),
        ("abc", CHANCES[:, :2], "a score for each"),
        ("abc", dict(zip("abd", CHANCES, strict=True)), '"d" has a score but no costs'),
        ("abc", dict(zip("ab", CHANCES, strict=False)), 'no score for "c"'),
    ],
)
def test_bad_classes_are_named(labels, scores, message):
    with pytest.raises(InputError, match=message):
        cutline.triage(list(labels), scores, actions=CLASSES)


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_the_actions_may_be_a_frame(frame):
    rows = payments(0)
    table = {
        "action": list(ACTIONS),
        "positive": [str(costs["positive"]) for costs in ACTIONS.values()],
        "negative": [float(costs["negative"]) for costs in ACTIONS.values()],
    }
    assert triaged(rows, frame(table)).actions == triaged(rows).actions
    for fault, message in [
        ({"negative": [0.0, None, 40.0]}, '"review".* is missing'),
        ({"action": ["approve", "review", "Total"]}, "a row of totals"),
        ({"action": ["approve", None, "decline"]}, "an action with no name"),
        ({"action": ["approve", "approve", "decline"]}, "given twice"),
    ]:
        with pytest.raises(InputError, match=message):
            triaged(rows, frame(table | fault))
    with pytest.raises(InputError, match='no column "action"'):
        triaged(rows, frame({"positive": [9, 0], "negative": [0, 1]}))


@pytest.mark.parametrize(
    ("options", "idle"),
    [
        ({"exact": True, "rank_by": "expected-loss"}, True),
        ({"calibrate": False}, True),
        ({"exact": True}, False),
        ({"calibrate": False, "rank_by": "expected-loss"}, False),
    ],
)
def test_an_option_that_changes_nothing_is_named(options, idle):
    rows = payments(0)
    past = cutline.backtest("y", "s", data=rows, time="day", actions=ACTIONS, **options)
    for answer in (triaged(rows, **options), past):
        assert any("changes nothing" in note for note in answer.notes) == idle


def test_under_a_daily_capacity_the_saving_is_as_unsure_as_the_days_differ():
    rows = payments(3).with_columns(day=np.datetime64("2024-01-01") + np.arange(6_000) // 500)
    daily = {"rank_by": "expected-loss", "capacity": {"review": 30}, "time": "day"}
    answer = triaged(rows, **daily)
    assert answer.pairs[0].actions == ("approve", "review")
    simpler = triaged(rows, {name: ACTIONS[name] for name in ("approve", "review")}, **daily)
    y, amount = rows["y"].to_numpy(), rows["amount"].to_numpy()

    def by_day(policy):
        action = policy.apply(data=rows)
        costs = [y * (amount + 20), np.where(y, amount * 0.1 + 5, 2.5)]
        cost = np.select([action == "approve", action == "review"], costs, 40 * (y == 0))
        return cost.reshape(12, -1).sum(axis=1)

    gaps = by_day(simpler.policy) - by_day(answer.policy)
    paired = stats.ttest_1samp(12 * gaps, 0).confidence_interval()
    assert answer.saving.high - answer.saving.low >= (paired.high - paired.low) * (1 - 1e-9)
    one_day = triaged(rows.with_columns(day=rows["day"][0]), **daily).saving
    assert one_day.low < one_day.value < one_day.high
