"""Each rule, on each kind of rows, under each verb, from each source."""

import json
from itertools import combinations, product
from typing import get_args

import polars as pl
import pytest
from answers import told
from matrix import (
    ROWS,
    RULES,
    SOURCES,
    TWO_ACTIONS,
    Cell,
    answer,
    cells,
    ends,
    expected_cost,
    outcome,
    refusals,
    repeated,
    some,
    streaming,
)
from oracles import assert_alike

from cutline import InputError, InsufficientEvidenceError, Policy
from cutline.rules import kinds

TIED = cells(8, 4, tied=True)
MIXED = [Cell("threshold", "+".join(pair)) for pair in combinations([*ROWS][1:], 2)]
REFUSED = [c for c in [*(Cell(*each) for each in product(RULES, ROWS)), *MIXED] if c.refusals]


def assert_same_rule(point, cell):
    """Estimated labels may be estimated anew, so of those rows only the alerts must be exact."""
    found, wanted = outcome(point), outcome(answer(cell))
    assert found["alerts"] == pytest.approx(wanted["alerts"], rel=1e-9)
    slack = {"rel": 0.08, "abs": 8} if ROWS[cell.rows].estimated else {"rel": 1e-9}
    assert found == pytest.approx(wanted, **slack)


def charged(cell, rows, decisions):
    """Count and price decisions, a row at a time."""
    table = cell.arguments.get("actions", TWO_ACTIONS)
    if "actions" not in cell.arguments:
        decisions = ["review" if flagged else "approve" for flagged in decisions]
    rows = rows.with_columns(action=pl.Series(decisions))
    if entity := cell.arguments.get("entity"):
        lost = pl.col("amount").filter("label").sum()
        rows = rows.group_by("day", entity, "action").agg(pl.col("label").any(), lost)
    totals = {"alerts": 0, "tp": 0, "fn": 0, "cost": 0}
    for row in rows.iter_rows(named=True):
        costs, is_alert = table[row["action"]], row["action"] != "approve"
        by_label = "positive" if row["label"] else "negative"
        cost = costs[by_label if by_label in costs else row["class"]]
        totals["cost"] += {**row, "12.5..50": 25}.get(cost, cost)
        totals["alerts"] += is_alert
        totals["tp" if is_alert else "fn"] += row["label"]
    return totals


def test_every_kind_of_rule_has_an_entry():
    registered = {rule.kind for rule in get_args(get_args(kinds.AnyRule)[0])}
    assert {rule.kind for rule in RULES.values()} == registered


def test_every_refusal_in_the_manual_is_tried():
    tried = {pair for cell in REFUSED for pair in cell.refusals}
    assert {*tried, ("volume", "capacity")} == set(refusals())


@pytest.mark.parametrize("rule", ["bands-for-the-file", "least-cost-one-daily"])
def test_a_volume_is_refused_beside_a_capacity(rule):
    with pytest.raises(InputError, match=r"(?s)(?=.*volume)(?=.*capacity)"):
        Cell(rule).fit(volume="5k a day")


@pytest.mark.parametrize(
    ("cell", "verb"),
    # A cell that is refused has no policy to review.
    [(cell, verb) for cell in REFUSED for verb in cell.verbs if verb != "review"],
    ids=str,
)
def test_what_has_no_meaning_is_refused_by_name(cell, verb):
    names = "|".join(name for pair in cell.refusals for name in pair)
    with pytest.raises(InputError, match=names) as refusal:
        getattr(cell, verb)()
    assert not isinstance(refusal.value, InsufficientEvidenceError)


@pytest.mark.parametrize("cell", cells(), ids=str)
def test_the_saved_policy_does_to_the_rows_what_the_answer_reports(cell, tmp_path):
    answer(cell).policy.save(tmp_path / "policy.json")
    policy = Policy.load(tmp_path / "policy.json")
    stored = policy.to_dict()
    assert stored == answer(cell).policy.to_dict()
    assert stored["rule"]["kind"] == RULES[cell.rule].kind
    rows = repeated(cell.frame, ROWS[cell.rows].repeats)
    found, wanted = charged(cell, rows, policy.apply(data=rows).tolist()), outcome(answer(cell))
    for name in ["alerts"] if ROWS[cell.rows].estimated else wanted:
        assert found[name] == pytest.approx(wanted[name], rel=1e-9), name


@pytest.mark.parametrize("cell", cells(2), ids=str)
def test_a_review_of_the_same_rows_finds_what_was_reported(cell):
    review = answer(cell, "review")
    assert_same_rule(review.delivered, cell)
    # The promise is scaled by a ratio of two sums of the same weights, which differ by rounding.
    assert ends(review.promised["cost"]) == pytest.approx(expected_cost(answer(cell)), rel=1e-12)
    assert (review.verdict, review.alarms) == ("keep", ())
    assert review.saving is not None, review.notes


@pytest.mark.parametrize("cell", [c for c in cells(2, 1) if "backtest" in c.verbs], ids=str)
def test_a_backtest_judges_the_same_rule(cell):
    backtest = answer(cell, "backtest")
    assert_same_rule(backtest.frozen, cell)
    assert_same_rule(backtest.retuned, cell)


@pytest.mark.parametrize("cell", [c for c in cells(4) if "compare" in c.verbs], ids=str)
def test_a_comparison_judges_the_same_rule(cell):
    model = answer(cell, "compare").models["own"]
    assert outcome(model.point) == pytest.approx(outcome(answer(cell)), rel=1e-9)
    assert ends(model.expected_cost) == pytest.approx(expected_cost(answer(cell)), rel=1e-9)


@pytest.mark.parametrize(
    ("cell", "verb"), [(cell, verb) for cell in cells(8) for verb in cell.verbs], ids=str
)
def test_every_answer_can_be_shown(cell, verb, tmp_path):
    result = answer(cell, verb)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert not {"nan", "None"} & set(told(result).split())
    assert result.report(tmp_path / "page.html").read_text("utf-8").rstrip().endswith("</html>")


@pytest.mark.parametrize(
    ("cell", "source"),
    [*product(TIED, ["shuffled", "streamed"]), *some([*product(cells(8), SOURCES)], 7)],
    ids=str,
)
def test_the_same_rows_give_the_same_answer(cell, source):
    with streaming():
        found = cell.fit(SOURCES[source])
        assert_alike(found.to_dict(), answer(cell).to_dict())
        # A checksum of numbers that are alike to nine digits may differ.
        assert_alike(
            *(each.policy.to_dict() | {"checksums": None} for each in (found, answer(cell)))
        )


@pytest.mark.parametrize(
    ("cell", "verb"),
    some([(cell, verb) for cell in TIED for verb in cell.verbs if verb != "fit"], 4),
    ids=str,
)
def test_shuffled_batches_are_judged_as_the_rows_in_memory_are(cell, verb):
    with streaming():
        found = getattr(cell, verb)(lambda frame: SOURCES["shuffled"](frame).lazy())
        assert_alike(found.to_dict(), answer(cell, verb).to_dict())


@pytest.mark.parametrize("cell", [cell for cell in MIXED if not cell.refusals], ids=str)
def test_any_two_kinds_of_rows_combine(cell):
    parts = [ROWS[name] for name in cell.rows.split("+")]
    rows = repeated(cell.frame, parts[0].repeats * parts[1].repeats)
    decision = answer(cell)
    assert decision.expected_cost.low < decision.expected_cost.value < decision.expected_cost.high
    point, size = decision.point, decision.point.alerts + decision.point.fn + decision.point.tn
    if prevalence := cell.arguments.get("prevalence"):
        assert (point.tp + point.fn) / size == pytest.approx(prevalence)
    else:
        flagged = decision.policy.apply(data=rows)
        assert (point.alerts, size) == pytest.approx((flagged.sum(), len(rows)))


@pytest.mark.parametrize(
    "cell",
    [*cells(rows=["counts"]), *some(cells(2, rows=["counts+late", "counts+blocked"]), 3)],
    ids=str,
)
def test_counts_equal_repeated_rows(cell):
    counted = answer(cell)
    written_out = cell.fit(lambda frame: repeated(frame, pl.col("times")), counts=None)
    assert outcome(counted) == pytest.approx(outcome(written_out), rel=1e-6)
    # The two are resampled by different draws.
    _, low, high = wanted = expected_cost(written_out)
    assert expected_cost(counted) == pytest.approx(wanted, abs=0.1 * (high - low))
