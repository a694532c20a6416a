import math

import numpy as np
import pytest
from hypothesis import given
from oracles import arguments, at, draw, samples

import cutline
from cutline import Costs
from cutline.core.tallies import cuts
from cutline.metrics import curve
from cutline.results.answer import context_of


@given(samples())
def test_a_shortened_threshold_flags_the_same_rows(rows):
    context = context_of(cutline.evaluate(**arguments(rows)))
    rows = [row for row in rows if row.weight]
    for threshold, short in context.shortened(row.score for row in rows).items():
        assert short <= threshold
        assert [row.score >= short for row in rows] == [row.score >= threshold for row in rows]


@pytest.mark.parametrize(
    ("scores", "text"),
    [
        ((0.123456, 0.1), "0.1234"),
        ((0.99999991234, 0.99999990001), "0.99999991"),
        ((-2.34567, -3), "-2.346"),
    ],
)
def test_text_has_as_few_digits_as_are_safe(scores, text):
    assert f"Flag scores of {text} or more" in str(
        cutline.evaluate([1, 0], scores, costs=Costs(5, 1))
    )


def test_a_grid_holds_the_decimals_that_people_type():
    table = cutline.evaluate([1, 0], [0.07, 0.29]).table(step=0.01)
    assert table["threshold"].to_list() == [n / 100 for n in range(100, -1, -1)]
    assert table.filter(threshold=0.07)["tp"].item() == 1
    logits = cutline.evaluate([1, 0], [1.2, -0.7]).table(step=0.5)
    assert logits["threshold"].to_list() == [1.5, 1, 0.5, 0, -0.5, -1]


def test_a_grid_that_is_too_fine_is_refused():
    with pytest.raises(cutline.InputError, match="step=1e-06 or more"):
        cutline.evaluate([1, 0], [0.9, 0.1]).table(step=1e-12)


def test_costs_that_tie_in_decimals_go_to_the_fewest_alerts():
    labels, scores = [0, 1, 1, 1], [0.9, 0.5, 0.5, 0.5]
    assert 3 * 0.1 > 0.3
    assert (
        cutline.evaluate(labels, scores, costs=Costs(fn=0.1, fp=0.3)).min_cost().threshold
        == math.inf
    )


def test_a_float32_score_is_compared_as_float64():
    ev = cutline.evaluate([1, 0], np.array([0.7, 0.1], dtype=np.float32))
    assert (ev.at(0.7).tp, ev.at(float(np.float32(0.7))).tp) == (0, 1)


def test_a_thinned_curve_keeps_the_cheapest_threshold_at_any_costs(monkeypatch):
    monkeypatch.setattr(curve, "MOST_POINTS", 40)
    labels, scores = draw(3, 5000, 0.2)
    thinned = context_of(cutline.evaluate(labels, scores)).curve(keep=[0.123])
    assert (thinned.thinned, thinned.decisive) == (True, False)
    assert len(thinned.thresholds) < 100
    assert 0.123 in thinned.thresholds
    for miss in (0.5, 2, 7, 30, 200):
        least = cutline.evaluate(labels, scores, costs=Costs(miss, 1)).min_cost().cost
        assert (miss * thinned.counts.fn + thinned.counts.fp).min() == least


@given(samples(most=40, scores=None))
def test_coarse_bounds_hold_the_exact_figures(rows):
    rows = [row._replace(score=math.atan(row.score)) for row in rows]
    exact = cutline.evaluate(**arguments(rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cuts, "COARSE_CUTS", 4)
        coarse = cutline.evaluate(**arguments(rows), coarse=True)
    cheapest = coarse.min_cost()
    assert cheapest.cost == pytest.approx(at(rows, cheapest.threshold).cost)
    for name, bound in context_of(coarse).reported.error_bounds.items():
        value = exact.min_cost().cost if name == "min_cost" else getattr(exact, name)
        assert math.isnan(value) or bound.low - 1e-9 <= value <= bound.high + 1e-9
