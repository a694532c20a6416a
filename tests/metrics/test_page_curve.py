"""A page's curve is true, hides its rows, and gives up little."""

import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import cutline
from cutline import Costs
from cutline.metrics.disclosure import hiding_rows
from cutline.results.answer import context_of

SCORES = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0, 0.25, 0.5, 1])
#: Each row's label, score and weight.
ROWS = st.lists(st.tuples(st.booleans(), SCORES, st.sampled_from([0, 0.1, 1, 50])), max_size=60)


def page_curve(evaluation, reported=()):
    with hiding_rows():
        return context_of(evaluation).curve(reported)


@given(ROWS, st.booleans())
@example(
    [(True, sys.float_info.max, 1), (False, 1.79e308, 1), (True, -sys.float_info.max, 1)], False
)
@example([(True, at, at % 5 == 0) for at in range(60)], False)
def test_its_counts_are_true_and_its_steps_hold_five_rows_that_count(rows, is_reversed):
    labels, scores, weights = (np.array(each) for each in zip((True, 0.3, 1.0), *rows, strict=True))
    options = {"weights": weights, "lower_is_positive": is_reversed}
    curve = page_curve(cutline.evaluate(labels, scores, **options))
    flagged = (-scores if is_reversed else scores) >= curve.cuts[:, None]
    assert curve.counts.tp == pytest.approx(flagged @ (weights * labels))
    assert curve.counts.fp == pytest.approx(flagged @ (weights * ~labels))
    counted = flagged[:, weights > 0].sum(axis=1)
    assert (counted[0], counted[-1]) == (0, np.count_nonzero(weights))
    assert np.diff(counted).min() >= min(5, counted[-1])
    for threshold in curve.thresholds[:-1]:
        assert not 0 < np.count_nonzero(scores[weights > 0] == threshold) < 5


def test_a_row_that_holds_many_observations_is_a_step_of_its_own():
    scores = np.arange(10.0)
    curve = page_curve(cutline.evaluate(scores % 2 == 0, scores, counts=np.full(10, 5)))
    assert curve.thresholds.tolist() == [np.inf, *scores[::-1]]


@pytest.mark.parametrize("seed", range(8))
def test_a_what_if_costs_little_more_than_the_best_and_is_near_its_true_cost(seed):
    random = np.random.default_rng(seed)
    scores = random.beta(0.6, 4, 5_000)
    labels, amounts = random.random(5_000) < scores, random.lognormal(3.5, 1, 5_000)
    original = cutline.evaluate(labels, scores, costs=Costs(amounts, 5))
    best = original.min_cost()
    curve = page_curve(original, [best.threshold])
    assert curve.thresholds[curve.counts.cost.argmin()] == curve.shown(best.threshold)
    assert curve.counts.cost.min() == pytest.approx(best.cost)
    for multiple in (0.5, 2):
        shown = multiple * curve.counts.spent("fn") + curve.counts.spent("fp")
        truth = cutline.evaluate(labels, scores, costs=Costs(multiple * amounts, 5))
        cost = truth.at(curve.thresholds[shown.argmin()]).cost
        assert cost <= 1.02 * truth.min_cost().cost
        assert shown.min() == pytest.approx(cost, rel=0.01)
