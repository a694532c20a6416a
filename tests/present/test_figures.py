"""The figures show what the results say."""

import numpy as np
import pytest

import cutline
from cutline import Costs
from cutline.present.figures.drawing import MOST_DRAWN
from cutline.present.figures.thresholds import MULTIPLES

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.beta(0.6, 4, 2_000)
LABELS = RANDOM.random(2_000) < SCORES
AMOUNTS = RANDOM.lognormal(3, 1, 2_000)
DAYS = np.datetime64("2024-01-01") + RANDOM.integers(0, 10, 2_000)
COSTS = Costs(fn=40, fp=5)


def trace(figure, name):
    return next(figure.select_traces({"name": name}))


def place(figure, name):
    found = trace(figure, name)
    return (*found.x, *found.y)


def test_each_answer_is_marked_beside_the_random_baselines():
    ev = cutline.evaluate(LABELS, SCORES, costs=COSTS, min_precision=0.5, min_recall=0.9, top_k=30)
    figures = ev.figures()
    for name, point in {
        "Cheapest": ev.min_cost(),
        "Precision ≥ 0.5": ev.recall_at_precision(0.5),
        "Recall ≥ 0.9": ev.precision_at_recall(0.9),
        "Top 30": ev.top_k(30),
    }.items():
        assert place(figures["cost"], name) == (point.threshold, point.cost)
        assert place(figures["precision_recall"], name) == (point.recall, point.precision)
        assert place(figures["roc"], name) == (point.fpr, point.recall)
        assert place(figures["gains"], name) == (point.alerts, point.recall)
    assert place(figures["roc"], "Random") == (0, 1, 0, 1)
    assert trace(figures["precision_recall"], "Random").y == (ev.prevalence,) * 2


def test_the_cost_line_is_thin_true_and_reaches_both_ends():
    ev = cutline.evaluate(LABELS, SCORES, costs=COSTS)
    line = trace(ev.figures()["cost"], "Cost")
    assert len(line.x) <= MOST_DRAWN + 1
    assert (line.x[1], line.x[-1], min(line.y)) == (SCORES.max(), SCORES.min(), ev.min_cost().cost)
    for threshold, cost in zip(line.x[1:], line.y[1:], strict=True):
        flagged = threshold <= SCORES
        assert cost == 40 * (LABELS & ~flagged).sum() + 5 * (~LABELS & flagged).sum()


def test_without_costs_no_threshold_is_marked():
    figures = cutline.evaluate(LABELS, SCORES).figures()
    assert list(figures) == ["tradeoff", "precision_recall", "roc", "gains"]
    assert not trace(figures["roc"], "Chosen").x


def test_the_cost_ratio_line_is_the_cheapest_threshold_at_each_ratio():
    figure = cutline.evaluate(LABELS, SCORES, costs=Costs(fn=AMOUNTS, fp=5)).figures()["cost_ratio"]
    for multiple, shown in list(zip(MULTIPLES, trace(figure, "Cheapest threshold").y, strict=True))[
        ::6
    ]:
        best = cutline.evaluate(LABELS, SCORES, costs=Costs(fn=AMOUNTS * multiple, fp=5)).min_cost()
        assert shown == (best.threshold if best.alerts else None)


def test_a_decision_shades_the_thresholds_that_meet_its_limits():
    decision = cutline.decide(LABELS, SCORES, costs=COSTS, min_recall=0.5, max_alerts=900)
    band = trace(decision.figures()["cost"], "Meets every limit")
    positives = np.sort(SCORES[LABELS])[::-1]
    highest, beyond = positives[(len(positives) - 1) // 2], np.sort(SCORES)[-901]
    assert band.x == (highest, highest, beyond, beyond)


def test_ranking_by_expected_loss_shows_reliability():
    costs = Costs(fn=AMOUNTS, fp=5)
    decision = cutline.decide(LABELS, SCORES, costs=costs, rank_by="expected-loss")
    bands = decision.figures()["reliability"].data[1]
    given = decision.calibration.given
    assert (bands.x, bands.y) == (given.predicted, given.observed)


def test_a_comparison_overlays_models_under_literal_names():
    noisy = SCORES + np.random.default_rng(1).normal(0, 0.3, len(SCORES))
    comparison = cutline.compare(LABELS, {"<i>a</i>": SCORES, "b": noisy}, costs=COSTS)
    figures, gap = comparison.figures(), comparison.differences[0].cost
    lines = [each.name for each in figures["roc"].select_traces({"mode": "lines"})]
    assert lines == ["Random", "&lt;i&gt;a&lt;/i&gt;", "b"]
    shown = trace(figures["differences"], "Difference")
    assert shown.x[0] + shown.error_x.array[0] == pytest.approx(-gap.low)


def test_a_queue_shows_its_periods_and_its_capacities():
    queue = cutline.queue(LABELS, SCORES, time=DAYS, capacity=20, costs=COSTS)
    figures = queue.figures()
    assert list(trace(figures["periods"], "Caught").y) == queue.periods["tp"].to_list()
    assert place(figures["capacity_cost"], "Now") == (20, queue.total.cost)
    assert place(figures["capacity_recall"], "Now") == (20, queue.total.recall)
    assert trace(figures["capacity_cost"], "Cheapest").x == (queue.best_capacity,)


def test_a_review_steps_from_the_promised_cost_to_the_delivered_one():
    policy = cutline.decide(LABELS[:900], SCORES[:900], costs=COSTS, min_recall=0.5).policy
    review = cutline.review(
        policy, LABELS[900:], SCORES[900:], costs=Costs(160, 5), time=DAYS[900:]
    )
    figures, change = review.figures(), review.change_intervals
    steps = trace(figures["change"], "Cost").x
    assert steps[0] == pytest.approx(review.promised["cost"].value)
    assert list(steps[1:4]) == [change[each].value for each in ("prevalence", "model", "costs")]
    assert sum(steps) == pytest.approx(review.delivered.cost)
    assert trace(figures["promised"], "Promised").y[1] == review.promised["recall"].value
    assert trace(figures["promised"], "Delivered").y[1] == review.delivered.recall
    assert trace(figures["promised"], "Floor").y[3] == 0.5
    assert sum(trace(figures["period_cost"], "Cost").y) == review.delivered.cost
