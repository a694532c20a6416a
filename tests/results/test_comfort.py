"""Ordinary rows on which a confident answer would be wrong."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from answers import told
from simulated import payments

import cutline
from cutline import Costs, InputError

RNG = np.random.default_rng(0)
SIZE = 40_000
SCORES = RNG.beta(0.15, 4, SIZE)
LABELS = RNG.random(SIZE) < SCORES
CHECKED = SCORES > 0.25
COSTS = Costs(fn=100, fp=5)


def test_labels_that_stop_at_an_old_threshold_get_no_guarantee():
    goal = {"costs": COSTS, "min_recall": 0.95, "confidence": 0.95}
    with pytest.raises(InputError, match="The labels look cut off"):
        cutline.decide(LABELS & CHECKED, SCORES, **goal)
    assert "holds on the population" in told(cutline.decide(LABELS, SCORES, **goal))


@pytest.mark.filterwarnings("ignore:The scores part the classes")
@pytest.mark.parametrize("separation", [3, 4.5, 6, 30])
def test_a_very_good_model_does_not_look_cut_off(separation):
    scores = np.random.default_rng(1).normal(size=SIZE) + separation * LABELS
    assert "cut off" not in told(cutline.evaluate(LABELS, scores))


def test_blanks_that_follow_the_score_are_not_offered_for_dropping():
    labels = np.where(CHECKED, LABELS, np.nan)
    with pytest.raises(InputError, match="score clearly safer") as refusal:
        cutline.decide(labels, SCORES, costs=COSTS)
    assert "drop_missing" not in str(refusal.value)


def test_blanks_at_random_may_be_dropped():
    labels = np.where(np.arange(SIZE) % 3, LABELS, np.nan)
    with pytest.raises(InputError, match="drop_missing"):
        cutline.evaluate(labels, SCORES)
    assert len(cutline.evaluate(labels, SCORES, drop_missing=True).notes) == 1


@pytest.mark.parametrize("unknown", [0.0, None])
def test_an_audit_needs_no_cost_for_the_rows_that_it_skipped(unknown):
    rng = np.random.default_rng(2)
    skipped, amount = ~CHECKED & (rng.random(SIZE) > 0.2), rng.lognormal(4, 0.5, SIZE)
    rows = pl.DataFrame({"y": LABELS & ~skipped, "s": SCORES, "skipped": skipped, "loss": amount})
    rows = rows.with_columns(loss=pl.when("skipped").then(unknown).otherwise("loss"))
    found = cutline.decide(
        "y", "s", data=rows, costs=Costs("loss", 5), blocked="skipped", threshold=0.25
    )
    truth = cutline.evaluate(LABELS, SCORES, costs=Costs(amount, 5)).at(0.25)
    assert found.expected_cost.low < truth.cost < found.expected_cost.high


def test_an_audits_weights_widen_only_the_rows_that_carry_them():
    labels = np.repeat([1, 0, 1, 0], [1000, 4000, 40, 1960])
    scores, weights = np.repeat([0.9, 0.1], [5000, 2000]), np.repeat([1, 100], [5000, 2000])
    recall = cutline.evaluate(labels, scores, weights=weights).interval("recall", threshold=0.5)
    assert (recall.low, recall.high) == pytest.approx((0.157, 0.256), abs=0.006)


def test_an_audit_that_found_nothing_allows_for_a_heavy_miss():
    labels, sizes = np.repeat([1, 0, 0], [100, 400, 200]), [500, 200]
    scores, weights = np.repeat([0.9, 0.1], sizes), np.repeat([1, 100], sizes)
    recall = cutline.evaluate(labels, scores, weights=weights).interval("recall", threshold=0.5)
    assert recall.low < 0.35


def test_a_backtest_judges_the_limits_first():
    rows = pl.concat([payments(month, month, rows=3_000, shift=month / 4) for month in range(8)])
    goal = {"maximize": "recall", "min_precision": 0.5, "window": 1}
    backtest = cutline.backtest("fraud", "score", data=rows, time="time", **goal)
    assert backtest.saving.high < 0
    assert backtest.verdict == "retune"
    assert backtest.limits["frozen"]["min_precision"].broken
    assert "the precision floor, which the frozen rule breaks" in told(backtest)


def classes(seed, size, shares, strength):
    rng = np.random.default_rng(seed)
    codes = rng.choice(len(shares), size, p=shares)
    logits = 3 * (rng.normal(size=(size, len(shares))) + strength * np.eye(len(shares))[codes])
    return np.array(list("abcd"))[codes], np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


def one_action_a_class(misses):
    names = list("abcd")[: len(misses)]
    return {a: {c: m * (a != c) for c, m in zip(names, misses, strict=True)} for a in names}


def test_a_class_with_no_rows_is_not_erased():
    labels, chances = classes(0, 2000, [0.6, 0.4, 0], 1)
    actions = one_action_a_class([1, 5, 50])
    with pytest.raises(InputError, match='no row is of the class "c"'):
        cutline.triage(labels, chances, actions=actions)
    trusting = cutline.triage(labels, chances, actions=actions, calibrate=False)
    assert trusting.policy.apply([[0.05, 0.05, 0.9]]).tolist() == ["c"]
    assert 'The class "c" has only 0 rows' in told(trusting)


@pytest.mark.parametrize("seed", range(6))
def test_a_recalibrated_rule_expects_no_more_than_one_action_for_all(seed):
    labels, chances = classes(seed, 600, [0.5, 0.3, 0.17, 0.03], 0.3)
    triage = cutline.triage(labels, chances, actions=one_action_a_class([1, 1, 1, 100]))
    assert triage.expected_cost.value <= np.sum(labels != "d") + 1e-9


def weak_classes():
    labels, chances = classes(1, 600, [0.5, 0.3, 0.17, 0.03], 0)
    return cutline.triage(labels, chances, actions=one_action_a_class([1, 1, 1, 100]))


def weak_score(scale=1):
    rng = np.random.default_rng(0)
    labels, scores = rng.random(600) < 0.3, rng.random(600)
    costs = {"pass": (3, 0), "check": (1, 0.8), "stop": (0, 1.3)}
    actions = {name: {"positive": own[0], "negative": own[1]} for name, own in costs.items()}
    return cutline.triage(labels, scale * scores, actions=actions, rank_by="expected-loss")


@pytest.mark.parametrize("ask", [weak_classes, weak_score, lambda: weak_score(scale=900)])
def test_a_rule_that_goes_by_base_rates_says_that_the_scores_are_not_used(ask, tmp_path):
    triage = ask()
    assert sum(own.rows > 0 for own in triage.actions.values()) == 1
    triage.policy.save(tmp_path / "policy.json")
    policy, fields = cutline.Policy.load(tmp_path / "policy.json"), triage.to_dict()
    query = policy.to_sql("duckdb", "rows").replace("\n--", "")
    page = Path(triage.report(tmp_path / "page.html")).read_text("utf-8")
    for text in (told(triage), " ".join(str(policy).split()), query, fields["rule"], page):
        assert "scores are not used" in text
        assert "were recalibrated" not in text
    assert "The scores are not used" in told(triage).partition("taken as probabilities?")[2]
    assert fields["calibration"]["recalibrated"] is None
    assert fields["calibration"]["scores_used"] is False
    figures = triage.figures()
    assert ("reliability" in figures) == (triage.calibration.given is not None)
    assert not any("Recalibrated" in (t.name or "") for each in figures.values() for t in each.data)


def test_a_rule_that_recalibrates_its_scores_uses_them():
    labels, chances = classes(0, 600, [0.5, 0.3, 0.2], 1.5)
    triage = cutline.triage(
        labels,
        chances**3 / (chances**3).sum(1, keepdims=True),
        actions=one_action_a_class([1, 1, 1]),
    )
    assert triage.calibration.scores_used
    assert "were recalibrated" in told(triage)
    assert "not used" not in told(triage)


def test_every_answer_says_if_one_action_for_all_is_cheaper():
    rows = pl.DataFrame(
        {"y": LABELS, "s": SCORES, "t": np.datetime64("2025-01-01") + np.arange(SIZE) % 60}
    )
    terms = {"data": rows, "costs": Costs(fn=2, fp=5)}
    queue = {"time": "t", "capacity": 100, **terms}
    agreed = cutline.decide("y", "s", threshold=0.01, **terms)
    answers = [
        agreed,
        cutline.review(agreed.policy, data=rows),
        cutline.queue("y", "s", **queue),
        cutline.backtest("y", "s", **queue),
        cutline.compare("y", {"a": "s", "b": SCORES**2}, **queue),
    ]
    assert all('To give every row "pass" would cost' in told(answer) for answer in answers)
    assert "To give every row" not in told(cutline.decide("y", "s", **terms))


def test_a_small_group_is_no_reference():
    safest = np.argsort(SCORES)[:6]
    groups = np.where(
        np.isin(np.arange(SIZE), safest), "tiny", np.array(["a", "b"])[np.arange(SIZE) % 2]
    )
    found = cutline.decide(LABELS, SCORES, costs=COSTS, by=groups).groups
    assert [group.group for group in found if group.reference] in (["a"], ["b"])
    assert all(group.pass_ratio.value > 0.97 for group in found)


def test_a_dip_in_the_risk_is_not_smoothed_away():
    def chance(scores):
        return 0.005 + 0.15 * np.exp(-(((scores - 0.58) / 0.05) ** 2) / 2) + 0.3 * scores**12

    def regrets(seed):
        rng = np.random.default_rng(seed)
        labels = rng.random(1500) < chance(scores := rng.random(1500))
        found = cutline.decide(labels, scores, costs=COSTS, labels_complete=True)
        return np.interp([found.threshold, found.file_optimum.threshold], grid, cost) - cost.min()

    grid = np.linspace(0, 1, 1001)
    cost = np.cumsum(100 * chance(grid) - 5 * (1 - chance(grid)))
    smoothed, exact = np.mean([regrets(seed) for seed in range(60)], axis=0)
    assert smoothed <= exact
