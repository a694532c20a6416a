"""The fast paths of cross-fitting agree with fitting the whole rule again on folds of the rows."""

import numpy as np
import pytest

import cutline
from cutline import Costs
from cutline.api.rows import tally
from cutline.assessment.optimism import refitted
from cutline.assessment.out_of_sample import expect
from cutline.fitting.fit import fit
from cutline.fitting.folds import training_bins
from cutline.fitting.goal import Goal
from cutline.rules.rankings import ByExpectedSaving, ByScore
from cutline.rules.threshold import Threshold
from cutline.sources.actions import by_action
from cutline.sources.inputs import load

FILES = 80


def drawn(seed, **inputs):
    rng = np.random.default_rng(seed)
    labels = rng.random(400) < 0.25
    columns = {"label": labels, "score": rng.normal(size=400) + 0.7 * labels}
    return tally(load(columns, by_action(Costs(fn=3, fp=1)), inputs))


def both_ways(goal, measure, is_calibrated):
    """Return each file's optimism by the fast path, and by fitting again."""
    found = []
    for seed in range(FILES):
        data = drawn(seed)
        ranking = ByExpectedSaving.for_rows(data.origin) if is_calibrated else ByScore()
        whole = fit(Threshold(ranking), goal, data)
        found.append([expect(whole, seed).optimism.of(measure), refitted(whole).optimism(measure)])
    return np.transpose(found)


@pytest.mark.parametrize(
    ("goal", "measure", "is_calibrated"),
    [
        (Goal(), "cost", False),
        (Goal(exact=True), "cost", False),
        (Goal(maximize="f1"), "f1", False),
        (Goal(limits={"min_precision": 0.4}), "cost", False),
        (Goal(), "cost", True),
    ],
    ids=["smoothed", "exact", "maximised", "floor", "calibration"],
)
def test_a_fast_path_finds_the_optimism_that_fitting_again_does(goal, measure, is_calibrated):
    fast, general = both_ways(goal, measure, is_calibrated)
    assert abs(general.mean()) > 4 * general.std() / FILES**0.5
    assert fast.mean() == pytest.approx(general.mean(), rel=0.25)


def test_both_ways_agree_on_a_precision_that_its_floor_holds():
    """Pooling the folds' counts would favour the deep thresholds, and triple this optimism."""
    gaps = np.subtract(*both_ways(Goal(limits={"min_precision": 0.4}), "precision", False))
    assert abs(gaps.mean()) < 3 * gaps.std() / FILES**0.5


@pytest.mark.parametrize("inputs", [{}, {"cluster": np.arange(400) // 4}])
def test_the_bins_without_a_fold_vary_around_the_bins(inputs):
    bins = drawn(0, **inputs).binned(30)
    copies = training_bins(bins, np.random.default_rng(0), 5, 40, stratified=False)
    assert copies.weight.sum(axis=1) == pytest.approx(np.full(200, 400))
    assert copies.weight.mean(axis=0) == pytest.approx(bins.slots.weight, rel=0.01)
    assert copies.weight.std(axis=0).min() > 0


def test_one_cluster_cannot_be_left_out_and_shows_no_optimism():
    data = drawn(0, cluster=np.zeros(400))
    assert expect(fit(Threshold(ByScore()), Goal(exact=True), data), 0).optimism.of("cost") == 0


def test_flagging_every_row_has_no_optimism():
    rng = np.random.default_rng(0)
    labels = rng.random(2000) < 0.1
    scores, amounts = rng.normal(size=2000) + labels, np.full(2000, 50.0)
    labels[scores.argmin()], amounts[scores.argmin()] = True, 9000
    found = cutline.decide(labels, scores, costs=Costs(amounts, 5), exact=True, volume="9000/day")
    assert found.point.alerts == 2000
    assert found.expected_cost.value == 5 * np.count_nonzero(~labels)
    assert found.volume.day.alerts.high == 9000
