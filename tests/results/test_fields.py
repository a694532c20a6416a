import datetime
import json
import math
import re

import numpy as np
import pytest
from answers import told
from hypothesis import given
from hypothesis import strategies as st
from oracles import arguments, at, divide, draw, samples
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

import cutline
from cutline import Costs

LABELS, SCORES = draw(0)
COSTS = Costs(100, 5)


@given(samples(scores=st.integers(0, 8).map(lambda n: n / 8)), st.booleans())
def test_each_measure_matches_counting(rows, lower):
    given = arguments([row._replace(score=-row.score) for row in rows] if lower else rows)
    ev = cutline.evaluate(**given, lower_is_positive=lower)
    gaps = []
    for row in ev.table().to_dicts():
        cut = -row["threshold"] if lower else row["threshold"]
        p, positives = at(rows, cut), [r for r in rows if r.label]
        size = p.alerts + p.fn + p.tn
        caught = sum(r.weight * r.fn for r in positives if r.score >= cut)
        wanted = {
            "lr_positive": divide(p.recall, p.fpr),
            "lr_negative": divide(1 - p.recall, 1 - p.fpr),
            "youden": p.recall - p.fpr,
            "alert_rate": p.alerts / size,
            "net_benefit": math.nan
            if lower or cut >= 1
            else (p.tp - p.fp * cut / (1 - cut)) / size,
            "value_recall": divide(caught, sum(r.weight * r.fn for r in positives)),
        }
        for found in (row, vars(ev.at(row["threshold"]))):
            assert {name: found[name] for name in wanted} == pytest.approx(wanted, nan_ok=True)
        gaps.append(abs(wanted["youden"]))
    assert ev.ks == pytest.approx(max(gaps), nan_ok=True)


def test_ks_and_gini_are_those_of_scipy():
    for scores in (SCORES.round(2), -SCORES):
        ev = cutline.evaluate(LABELS, scores)
        assert ev.ks == pytest.approx(stats.ks_2samp(scores[LABELS], scores[~LABELS]).statistic)
        wins = stats.mannwhitneyu(scores[LABELS], scores[~LABELS]).statistic
        assert ev.gini == pytest.approx(2 * wins / LABELS.sum() / (~LABELS).sum() - 1)
        assert ev.interval("gini").low == pytest.approx(2 * ev.interval("roc_auc").low - 1)


def test_published_values(reference):
    def read(name, *columns, **more):
        return cutline.evaluate(*columns, data=reference / "data" / name, **more)

    published = {
        "famhistory": [0.025614035087719297, 0.018518518518518517, 0.0016666666666666635],
        "cancerpredmarker": [0.10554385964912281, 0.0874074074074074, 0.06733333333333333],
    }
    for score, wanted in published.items():
        ev = read("df_binary.csv", "cancer", score)
        curve = ev.decision_curve([0.05, 0.1, 0.2])
        assert [each.net_benefit for each in curve] == pytest.approx(wanted)
        assert ev.at(0.1).net_benefit == pytest.approx(wanted[1])
        assert curve[1].treat_all == pytest.approx(0.14 - 0.86 / 9)
    point = read("asah.csv", "outcome", "s100b", positive="Poor").at(0.205)
    assert (point.tp, point.fp, point.fn, point.tn) == (26, 14, 15, 58)
    found = read("liver_scan.csv", "sick", "test", counts="n", thresholds=1).diagnostics[0].measures
    values = [found[name].value for name in ("recall", "specificity", "precision", "npv")]
    assert values == pytest.approx([231 / 258, 54 / 86, 231 / 263, 54 / 81])
    assert (found["recall"].low, found["recall"].high) == pytest.approx(
        (0.853613, 0.92828), abs=1e-6
    )


@pytest.mark.parametrize(("scores", "lower"), [(10 * SCORES, False), (1 - SCORES, True)])
def test_net_benefit_is_refused_by_name_for_other_scores(scores, lower):
    ev = cutline.evaluate(LABELS, scores, lower_is_positive=lower, show="clinic")
    for ask in (ev.decision_curve, lambda: ev.interval("net_benefit", threshold=0.2)):
        with pytest.raises(cutline.InputError, match="Net benefit needs scores that are probab"):
            ask()
    assert math.isnan(ev.at(0.2).net_benefit)
    assert "Net benefit needs" in told(ev)
    assert ev.to_dict()["decision_curve"] is ev.reliability is None


def test_calibration_is_that_of_scikit_learn():
    logits, weights = 1.6 * special.logit(SCORES) + 1, np.random.default_rng(0).random(4000)
    found = cutline.evaluate(LABELS, special.expit(logits), weights=weights).reliability
    heavy = 1e12 * (np.ones(len(LABELS)) if weights is None else weights)  # No penalty counts.
    model = LogisticRegression(tol=1e-10).fit(logits[:, None], LABELS, heavy)
    assert found.slope == pytest.approx(model.coef_.item(), rel=1e-5)
    assert weights @ special.expit(logits + found.intercept) == pytest.approx(
        weights @ LABELS, rel=1e-5
    )
    assert found.brier == pytest.approx(
        brier_score_loss(LABELS, special.expit(logits), sample_weight=weights)
    )
    assert math.isnan(cutline.evaluate([0, 0, 1], [0.1, 0.2, 0.7]).reliability.slope)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_cut_off_table_matches_counting(sign):
    scores = SCORES.round(2)
    ev = cutline.evaluate(LABELS, sign * scores, costs=COSTS, lower_is_positive=sign < 0)
    before = np.ones(4000, dtype=bool)
    for row in ev.cutoffs:
        approved = scores < sign * row.threshold
        assert row.approval_rate == pytest.approx(approved.mean())
        assert row.bad_rate == pytest.approx(
            divide(LABELS[approved].sum(), approved.sum()), nan_ok=True
        )
        assert row.cost == 100 * LABELS[approved].sum() + 5 * (~LABELS[~approved]).sum()
        band, before = LABELS[before & ~approved], approved
        assert (row.band_rows, row.band_bad_rate) == pytest.approx(
            (len(band), divide(band.sum(), len(band))), nan_ok=True
        )
    assert ev.min_cost().threshold in [row.threshold for row in ev.cutoffs]


def test_groups_are_set_against_the_one_that_passes_most():
    names = np.where(SCORES + np.random.default_rng(0).normal(0, 0.2, 4000) > 0.2, "b", "a")
    decision = cutline.decide(LABELS, SCORES, costs=COSTS, by=names, show="lending")
    passed = {name: np.mean(SCORES[names == name] < decision.threshold) for name in "ab"}
    top, other = decision.groups
    assert (top.group, top.reference, top.pass_ratio.value) == ("a", True, 1)
    assert other.alert_rate.value == pytest.approx(1 - passed["b"])
    error = math.sqrt(sum((1 - p) / p / (names == name).sum() for name, p in passed.items()))
    ends = passed["b"] / passed["a"] * np.exp(np.array([-1.96, 1.96]) * error)
    assert (other.pass_ratio.low, other.pass_ratio.high) == pytest.approx(ends, abs=0.006)
    assert "no legal finding" in told(decision)


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_the_swap_set_and_the_saving_match_counting(rank_by):
    amounts = np.random.default_rng(0).lognormal(4, 1, 4000)
    decision = cutline.decide(LABELS, SCORES, costs=Costs(amounts, 5), current=0.3, rank_by=rank_by)
    now = decision.policy.apply(SCORES, costs=Costs(amounts, 5) if rank_by != "score" else None)
    was, swaps = SCORES >= 0.3, decision.swaps
    for swap, rows in ((swaps.newly_flagged, now & ~was), (swaps.newly_passed, was & ~now)):
        assert (swap.rows, swap.positives) == (rows.sum(), LABELS[rows].sum())
    on_file = decision.current.cost - decision.point.cost
    assert swaps.newly_flagged.saving + swaps.newly_passed.saving == pytest.approx(on_file)
    assert decision.saving.value == pytest.approx(
        decision.current.cost - decision.expected_cost.value
    )
    assert 0 < decision.saving.low < decision.saving.value < decision.saving.high
    assert "\nAgainst today's threshold of 0.3, this saves" in str(decision)


def test_no_saving_is_claimed_against_a_threshold_that_is_as_good():
    decision = cutline.decide(LABELS, SCORES, costs=COSTS, current=5 / 105)
    assert "not clearly cheaper" in told(decision)
    same = cutline.decide(LABELS, SCORES, costs=COSTS, current=decision.threshold).saving
    assert (same.value, same.low, same.high) == (0, 0, 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_agreed_threshold_is_adopted_priced_and_held_against_the_limits(sign, tmp_path):
    rows = {"labels": LABELS, "scores": sign * SCORES, "lower_is_positive": sign < 0}
    goal = {"costs": COSTS, "min_recall": 0.7, "min_precision": 0.1}
    agreed, best = (
        cutline.decide(**rows, **goal, threshold=sign * 0.26),
        cutline.decide(**rows, **goal),
    )
    assert agreed.point == cutline.evaluate(**rows, costs=COSTS).at(sign * 0.26)
    assert agreed.expected_cost.value == agreed.point.cost
    assert agreed.adoption.broken == ("min_recall",)
    assert agreed.adoption.price.value == pytest.approx(
        agreed.point.cost - best.expected_cost.value
    )
    assert "It breaks the recall floor." in told(agreed)
    agreed.policy.save(tmp_path / "p.json")
    policy = cutline.Policy.load(tmp_path / "p.json")
    assert (policy.threshold, policy.apply(sign * SCORES).sum()) == (
        sign * 0.26,
        agreed.point.alerts,
    )


@pytest.mark.parametrize("threshold", [0.26, math.inf, -math.inf])
@pytest.mark.parametrize("goal", [{}, {"costs": COSTS, "min_recall": 0.99, "min_precision": 0.9}])
def test_a_threshold_is_adopted_with_no_goal_or_one_that_cannot_be_met(goal, threshold, tmp_path):
    agreed = cutline.decide(LABELS, SCORES, threshold=threshold, show=["clinic", "lending"], **goal)
    assert (agreed.adoption.best, agreed.point.alerts) == (None, np.sum(threshold <= SCORES))
    assert "Flag" in agreed.report(tmp_path / "page.html").read_text("utf-8")
    agreed.policy.save(tmp_path / "p.json")
    review = cutline.review(cutline.Policy.load(tmp_path / "p.json"), *draw(1))
    assert "No fresh decision" in told(review)


def test_an_agreed_threshold_that_is_not_guaranteed_says_so():
    cut = cutline.evaluate(LABELS, SCORES).precision_at_recall(0.71).threshold
    agreed = cutline.decide(
        LABELS, SCORES, costs=COSTS, threshold=cut, min_recall=0.7, confidence=0.95
    )
    assert "cannot be guaranteed at this threshold" in told(agreed)
    assert "95% confidence" not in told(agreed)


@pytest.mark.parametrize(("step", "dates", "days"), [(1, 10, 10), (7, 4, 28)])
def test_a_year_is_at_the_pace_of_the_rows(step, dates, days):
    when = [datetime.date(2026, 1, 1) + datetime.timedelta(step * (n % dates)) for n in range(4000)]
    decision = cutline.decide(LABELS, SCORES, costs=COSTS, current=0.5, time=when)
    assert decision.yearly.cost.value == pytest.approx(decision.expected_cost.value * 365.25 / days)
    assert decision.yearly.saving.low == pytest.approx(decision.saving.low * 365.25 / days)
    assert f"comes to a cost of {decision.yearly.cost.value:,.0f}" in told(decision)


def test_a_currency_labels_money_and_stays_with_the_policy():
    decision = cutline.decide(LABELS, SCORES, costs=COSTS, currency="€", current=0.5)
    assert f"expect it to cost €{decision.forecast_cost.value:,.0f} (€" in told(decision)
    assert "A miss costs €100" in told(cutline.review(decision.policy, *draw(1)))
    assert "100 EUR" in told(cutline.evaluate(LABELS, SCORES, costs=COSTS, currency="EUR"))
    with pytest.raises(cutline.InputError, match="sign or a code"):
        cutline.evaluate(LABELS, SCORES, currency="1\n2")


@pytest.mark.parametrize("ask", [cutline.evaluate, cutline.decide])
def test_a_fields_tables_are_printed_only_when_asked_for_and_json_has_them_all(ask):
    marks = {"clinic": "likelihood ratio", "lending": "bad rate", "budget": "Where does the money"}
    plain = ask(LABELS, SCORES, costs=COSTS)
    assert not any(mark in told(plain) for mark in marks.values())
    for name in marks:
        shown = ask(LABELS, SCORES, costs=COSTS, show=name)
        assert [mark in told(shown) for mark in marks.values()] == [n == name for n in marks]
        assert shown.to_dict() == plain.to_dict()
    assert all(plain.to_dict()[key] for key in ("diagnostics", "cutoffs", "decision_curve"))
    with pytest.raises(cutline.InputError, match="clinic"):
        ask(LABELS, SCORES, costs=COSTS, show="doctor")


def test_metrics_are_flat_finite_and_named_as_trackers_need():
    decision = cutline.decide(LABELS, SCORES, costs=COSTS)
    models = {"new (v2)": SCORES, "new [v2]": SCORES.round(1)}
    for answer in (decision, cutline.compare(LABELS, models), cutline.evaluate([1, 1], [2, 1])):
        flat = answer.metrics()
        assert all(re.fullmatch(r"[\w.-]+", name) and type(flat[name]) is float for name in flat)
        json.dumps(flat, allow_nan=False)
    assert decision.metrics()["expected_cost_low"] == decision.expected_cost.low
    assert decision.metrics()["threshold"] == decision.threshold


def test_help_groups_the_flags(cli):
    text = cli("decide --help").stdout
    assert text.index("Costs:") < text.index("--fn-cost X") < text.index("Goal and limits:")
