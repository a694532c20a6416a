import numpy as np
import pytest
from oracles import draw
from scipy import stats

import cutline
from cutline import Costs
from cutline.assessment.assess import assess
from cutline.rules.rankings import ByScore
from cutline.rules.threshold import Threshold


def with_amounts(seed, rows, sigma):
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < 0.05
    amounts = 100 * rng.lognormal(-(sigma**2) / 2, sigma, rows)
    return labels, rng.normal(size=rows) + 1.8 * labels, Costs(amounts, 5)


def true_cost(threshold, rows):
    return rows * (5 * stats.norm.cdf(threshold - 1.8) + 4.75 * stats.norm.sf(threshold))


@pytest.mark.parametrize("seed", [0, 1])
def test_a_plain_proportion_gets_jeffreys_interval_whatever_the_seed(seed):
    ev = cutline.evaluate([1, 1, 0, 0], [1, 0, 1, 0], counts=[231, 27, 32, 54], seed=seed)
    parts = {"recall": (231, 27), "specificity": (54, 32), "precision": (231, 32), "npv": (54, 27)}
    for name, (own, rest) in {**parts, "alert_rate": (263, 81), "fpr": (32, 54)}.items():
        said = ev.interval(name, 0.9, threshold=1)
        assert (said.low, said.high) == pytest.approx(
            stats.beta(own + 0.5, rest + 0.5).interval(0.9)
        )


def test_a_proportion_of_none_reaches_to_zero():
    said = cutline.evaluate([1] * 9 + [0], [0] * 9 + [1]).interval("recall", threshold=1)
    assert (said.low, said.high) == (0, pytest.approx(stats.beta(0.5, 9.5).ppf(0.975)))


def test_the_cost_of_long_tailed_amounts_is_covered():
    def covered(seed):
        labels, scores, costs = with_amounts(seed, 1500, 2)
        said = cutline.evaluate(labels, scores, costs=costs).interval("cost", threshold=1)
        return said.low <= true_cost(1, 1500) <= said.high

    assert 0.92 <= np.mean([covered(seed) for seed in range(200)]) <= 0.995


def test_a_queues_cost_of_long_tailed_amounts_is_covered():
    days = np.datetime64("2026-01-01") + np.repeat(np.arange(7), 300)

    def covered(seed):
        labels, scores, costs = with_amounts(seed, 2100, 2)
        said = cutline.queue(labels, scores, time=days, capacity=300, threshold=1.5, costs=costs)
        return said.intervals["cost"].low <= true_cost(1.5, 2100) <= said.intervals["cost"].high

    assert np.mean([covered(seed) for seed in range(60)]) >= 0.9


def test_amounts_that_hardly_vary_get_the_interval_of_a_fixed_cost():
    labels, scores, costs = with_amounts(0, 1500, 0.01)
    own, fixed = (
        cutline.evaluate(labels, scores, costs=each).interval(
            "cost", threshold=1, replicates=20_000
        )
        for each in (costs, Costs(100, 5))
    )
    assert (own.low, own.high) == pytest.approx((fixed.low, fixed.high), rel=0.02)


def test_amounts_on_another_scale_in_the_other_class_do_not_widen_it():
    labels, scores, costs = with_amounts(0, 4000, 0.3)
    own, beside = (
        cutline.evaluate(labels, scores, costs=Costs(each, 5)).interval("cost", threshold=1)
        for each in (costs.fn, np.where(labels, costs.fn, 1000 * costs.fn))
    )
    assert beside.high == pytest.approx(own.high, rel=0.1)


def test_the_forecast_covers_one_new_file_and_the_mean_does_not():
    found = []
    for seed in range(120):
        data = cutline.evaluate(*draw(seed, 1500), costs=Costs(100, 5))._data
        own = assess(Threshold(ByScore(), 0.05), data)
        posterior, value = own.posterior(data.resampling(0)), float(own.counts.cost)
        said = posterior.forecast("cost", value), posterior.estimate("cost", value)
        cost = cutline.evaluate(*draw(1000 + seed, 1500), costs=Costs(100, 5)).at(0.05).cost
        found.append([each.low <= cost <= each.high for each in said])
    forecast, mean = np.mean(found, axis=0)
    assert mean < 0.9 <= forecast < 0.995


def test_the_sentence_gives_the_forecast():
    decision = cutline.decide(*draw(0), costs=Costs(100, 5))
    said = decision.forecast_cost
    assert said.value == decision.expected_cost.value
    assert f"({said.low:,.0f} to {said.high:,.0f})." in str(decision).splitlines()[1]


def test_a_few_rows_that_carry_the_cost_are_named():
    labels, scores, costs = with_amounts(0, 1500, 0.3)
    assert not cutline.decide(labels, scores, costs=costs, threshold=1).notes
    amounts, misses = costs.fn.copy(), np.flatnonzero(labels & (scores < 1))
    amounts[misses[:2]] = 30_000, 31_000
    decision = cutline.decide(labels, scores, costs=Costs(amounts, 5), threshold=1)
    assert f"2 rows carry {61_000 / decision.point.cost:.0%} of the cost" in decision.notes[0]
