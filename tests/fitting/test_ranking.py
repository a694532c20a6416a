import numpy as np
import pytest
from oracles import draw
from sklearn.metrics import brier_score_loss

import cutline
from cutline import Costs, InputError

LABELS, CHANCES = draw(0, 20_000)
AMOUNTS = np.random.default_rng(1).lognormal(3.5, 1.2, 20_000)
BY_LOSS = {"costs": Costs(AMOUNTS, 5), "rank_by": "expected-loss"}


def test_sound_probabilities_are_used_as_they_are():
    decision = cutline.decide(LABELS, CHANCES, **BY_LOSS)
    pays = CHANCES * AMOUNTS - (1 - CHANCES) * 5 >= 0
    assert (decision.threshold, decision.point.alerts) == (0, pays.sum())
    assert decision.calibration.recalibrated is None
    assert decision.calibration.given.brier == pytest.approx(brier_score_loss(LABELS, CHANCES))
    assert (decision.policy.apply(CHANCES, costs=BY_LOSS["costs"]) == pays).all()


def test_probabilities_that_have_all_but_underflowed_are_recalibrated():
    scores = np.where(CHANCES < 0.1, CHANCES * 1e-315, CHANCES)
    decision = cutline.decide(LABELS, scores, **BY_LOSS)
    assert decision.calibration.recalibrated.brier < decision.calibration.given.brier


@pytest.mark.parametrize("distort", [np.sqrt, np.log, lambda p: np.ceil(p * 10)])
def test_other_scores_are_recalibrated(distort):
    decision = cutline.decide(LABELS, distort(CHANCES), **BY_LOSS)
    sound = cutline.decide(LABELS, CHANCES, **BY_LOSS)
    assert decision.calibration.recalibrated.brier < 1.04 * sound.calibration.given.brier
    assert (
        decision.point.cost
        < cutline.decide(LABELS, distort(CHANCES), costs=BY_LOSS["costs"]).point.cost
    )
    backwards = cutline.decide(
        LABELS[::-1], distort(CHANCES)[::-1], costs=Costs(AMOUNTS[::-1], 5), rank_by="expected-loss"
    )
    assert backwards.point.cost == pytest.approx(decision.point.cost)


def test_scores_saved_with_fifteen_digits_are_recalibrated_alike():
    saved = [float(f"{score:.15g}") for score in np.log(CHANCES)]
    full, short = (cutline.decide(LABELS, s, **BY_LOSS) for s in (np.log(CHANCES), saved))
    assert short.point.cost == pytest.approx(full.point.cost, rel=1e-12)


def test_scores_that_differ_in_their_last_digits_alone_are_recalibrated_in_any_order():
    scores, options = 1 - (1 - CHANCES) * 1e-9, {**BY_LOSS, "costs": Costs(100, 5)}
    forwards, backwards = (
        cutline.decide(LABELS[::step], scores[::step], **options).calibration.recalibrated.brier
        for step in (1, -1)
    )
    assert backwards == pytest.approx(forwards, rel=1e-12)
    assert forwards < 1.04 * brier_score_loss(LABELS, CHANCES)


def test_recalibration_cannot_learn_a_row_from_its_own_label():
    def gain(seed):
        rng = np.random.default_rng(seed)
        labels, noise = rng.random(200) < 0.3, rng.normal(size=200)
        decision = cutline.decide(labels, noise, costs=Costs(3, 1), rank_by="expected-loss")
        return labels.var() - decision.calibration.recalibrated.brier

    assert np.mean([gain(seed) for seed in range(20)]) < 0


def test_every_command_says_what_the_ranking_would_save():
    costs, days = BY_LOSS["costs"], np.datetime64("2024-01-01") + np.arange(20_000) % 10
    by_score, by_loss = (
        cutline.decide(LABELS, CHANCES, costs=costs),
        cutline.decide(LABELS, CHANCES, **BY_LOSS),
    )
    assert (
        by_score.expected_loss_saving
        == by_score.expected_cost.value - by_loss.expected_cost.value
        > 0
    )
    ev = cutline.evaluate(LABELS, CHANCES, costs=costs)
    assert ev.to_dict()["expected_loss_saving"] == pytest.approx(
        ev.min_cost().cost - by_loss.point.cost
    )
    plain, ranked = (
        cutline.queue(LABELS, CHANCES, time=days, capacity=50, **more)
        for more in ({"costs": costs}, BY_LOSS)
    )
    assert plain.expected_loss_saving == plain.total.cost - ranked.total.cost > 0
    assert cutline.decide(LABELS, CHANCES, costs=Costs(100, 5)).expected_loss_saving is None


@pytest.mark.parametrize(
    "costs",
    [
        Costs(AMOUNTS * LABELS, 5),
        Costs(np.where(LABELS | (np.arange(20_000) % 200 == 0), AMOUNTS, 1), 5),
        Costs(np.where(LABELS, AMOUNTS, np.arange(20_000) % 20 == 0), 5),
        Costs(100, AMOUNTS * ~LABELS),
    ],
)
def test_a_cost_that_gives_the_label_away_is_not_ranked_by(costs):
    with pytest.raises(InputError, match="leak"):
        cutline.decide(LABELS, CHANCES, costs=costs, rank_by="expected-loss")
    assert cutline.decide(LABELS, CHANCES, costs=costs).expected_loss_saving is None


def test_no_guarantee_is_claimed_for_a_ranking_fitted_on_the_same_rows():
    with pytest.raises(InputError, match="guarantee"):
        cutline.decide(LABELS, np.log(CHANCES), min_recall=0.5, confidence=0.9, **BY_LOSS)
