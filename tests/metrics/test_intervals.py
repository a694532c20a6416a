import math

import numpy as np
import pytest
from oracles import draw
from scipy import stats

import cutline
from cutline import Costs


def test_delong_matches_its_definition_with_ties():
    labels, scores = draw(0, 300, 0.2)
    scores = scores.round(1)
    wins = (np.sign(scores[labels, None] - scores[~labels]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    interval = cutline.evaluate(labels, scores).interval("roc_auc", 0.9)
    expected = stats.norm.interval(0.9, wins.mean(), math.sqrt(variance))
    assert (interval.low, interval.high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("measure", "where", "read"),
    [
        ("roc_auc", {"bootstrap": True}, lambda ev: ev.roc_auc),
        ("average_precision", {}, lambda ev: ev.average_precision),
        ("min_cost", {}, lambda ev: ev.min_cost().cost),
        ("precision_at_recall", {"floor": 0.6}, lambda ev: ev.precision_at_recall(0.6).precision),
        ("precision", {"k": 300}, lambda ev: ev.top_k(300).precision),
        ("cost", {"threshold": 0.2}, lambda ev: ev.at(0.2).cost),
    ],
)
def test_resampling_the_tally_spreads_as_resampling_the_rows_does(measure, where, read):
    labels, scores = draw(1, 3000, 0.15)
    rng = np.random.default_rng(2)
    scores, amounts, weights = scores.round(2), rng.gamma(2, 20, 3000), rng.uniform(0.5, 1.5, 3000)

    def evaluate(rows):
        return cutline.evaluate(
            labels[rows], scores[rows], weights=weights[rows], costs=Costs(amounts[rows], 5)
        )

    copies = [read(evaluate(rng.integers(0, 3000, 3000))) for _ in range(400)]
    low, high = np.quantile(copies, [0.025, 0.975])
    interval = evaluate(slice(None)).interval(measure, **where)
    assert interval.value == pytest.approx(read(evaluate(slice(None))))
    assert (interval.low, interval.high) == pytest.approx((low, high), abs=0.15 * (high - low))


def test_a_weight_is_one_observation():
    labels, scores = draw(2)
    plain, heavy = (cutline.evaluate(labels, scores, weights=w) for w in (None, np.full(4000, 50)))
    for measure in ("roc_auc", "average_precision"):
        lows = [ev.interval(measure, replicates=8000).low for ev in (plain, heavy)]
        assert lows[0] == pytest.approx(lows[1], abs=0.005)


def test_an_outcome_never_seen_is_not_ruled_out():
    interval = cutline.evaluate([1] * 10 + [0] * 90, [0.9] * 10 + [0.1] * 90).interval(
        "recall", threshold=0.5
    )
    assert (interval.value, interval.low) == (
        1,
        pytest.approx(stats.beta.ppf(0.025, 10.5, 0.5), abs=0.03),
    )


def test_the_seed_fixes_an_interval_and_row_order_does_not_move_it():
    labels, scores = draw(3)
    one, other = cutline.evaluate(labels, scores), cutline.evaluate(labels[::-1], scores[::-1])
    assert one.interval("pr_auc") == other.interval("pr_auc") != one.interval("pr_auc", seed=1)


@pytest.mark.parametrize(
    ("measure", "more", "message"),
    [
        ("auc", {}, '"roc_auc"'),
        ("recall", {}, "threshold= or k="),
        ("min_cost", {}, "Costs"),
        ("pr_auc", {"level": 95}, "write 0.95"),
    ],
)
def test_an_unclear_question_is_refused(measure, more, message):
    with pytest.raises(cutline.InputError, match=message):
        cutline.evaluate([1, 0], [2, 1]).interval(measure, **more)


def test_a_flawless_result_on_few_rows_is_not_called_certain():
    ev = cutline.evaluate([1] * 10 + [0] * 90, -np.arange(100))
    assert ev.interval("precision", k=5).low < 0.7
    assert math.isnan(ev.interval("roc_auc").low)
    assert math.isnan(ev.interval("average_precision").low)
    assert "cannot tell" in cutline.compare([1, 1, 0, 0], {"a": [4, 3, 2, 1], "b": [1] * 4}).verdict
