"""Each statistical correction, on rows where the answer is wrong without it."""

import numpy as np
import pytest
from simulated import LATE, decide, export, month_end, payments

import cutline
from cutline import Costs
from cutline.metrics.scored import ScoredData
from cutline.results.answer import context_of

SIZE, RATE, FILES = 300, 0.25, 60
#: On scores that are noise, each of these costs 0.75 a row, so no rule is better than another.
EVEN = Costs(fn=3, fp=1)
EVEN_ACTIONS = {
    "approve": {"positive": 3, "negative": 0},
    "review": {"positive": 1.5, "negative": 0.5},
    "decline": {"positive": 0, "negative": 1},
}
DAYS = np.datetime64("2025-01-01") + np.arange(SIZE) % 10
BY_LOSS = {"rank_by": "expected-loss"}

LEARNERS = {
    "threshold": lambda y, s: cutline.decide(y, s, costs=EVEN, exact=True),
    "calibration": lambda y, s: cutline.decide(y, s, costs=EVEN, **BY_LOSS),
    "queue": lambda y, s: cutline.queue(y, s, costs=EVEN, time=DAYS, capacity=20, **BY_LOSS),
    "bands": lambda y, s: cutline.triage(y, s, actions=EVEN_ACTIONS, exact=True),
    "least cost": lambda y, s: cutline.triage(y, s, actions=EVEN_ACTIONS, **BY_LOSS),
    "segments": lambda y, s: cutline.decide(y, s, costs=EVEN, exact=True, per_segment=DAYS),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_what_a_rule_learnt_from_noise_is_not_promised(name):
    def savings(seed):
        rng = np.random.default_rng(seed)
        labels = rng.random(SIZE) < RATE
        answer = LEARNERS[name](labels, rng.normal(size=SIZE))
        by_a_coin = (3 * labels.sum() + np.sum(~labels)) / 2
        return by_a_coin - answer.outcome.cost, by_a_coin - answer.forecast_cost.value

    on_file, promised = np.mean([savings(seed) for seed in range(FILES)], axis=0)
    assert on_file > 4
    assert abs(promised) < 0.6 * on_file


def test_doubt_about_the_delays_widens_the_cost_and_the_saving(monkeypatch):
    rows, day = payments(0, months=2, rows=40_000), month_end(1)

    def variances():
        late = decide(export(rows, day), current=0.5, as_of=day, **LATE)
        widths = [each.high - each.low for each in (late.expected_cost, late.saving)]
        return late, (np.array(widths) / 3.92) ** 2

    late, doubted = variances()
    monkeypatch.setattr(ScoredData, "label_errors", (0.0, 0.0))
    added = np.sqrt(doubted - variances()[1])
    # All the positives rise and fall together with the share of the labels that is still to come.
    missed = [point.cost - 5 * point.alerts for point in (late.point, late.current)]
    moved = context_of(late).labels.errors[1] * np.array([missed[0], missed[1] - missed[0]])
    assert added == pytest.approx(moved, rel=0.3)


def test_a_threshold_that_a_floor_decides_gains_nothing_clear_by_chance():
    def is_clear(seed):
        old, new = (payments(2 * seed + each, rows=3_000) for each in range(2))
        goal = {"min_recall": 0.97}
        saving = decide(new, current=decide(old, **goal).threshold, **goal).saving
        return saving.low > 0 or saving.high < 0

    assert np.mean([is_clear(seed) for seed in range(FILES)]) <= 0.15
