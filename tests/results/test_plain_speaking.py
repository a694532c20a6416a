"""An answer says nothing that its own figures contradict."""

import numpy as np
import pytest
from answers import told
from oracles import draw

import cutline
from cutline import Costs, InfeasibleError, InputError
from cutline.results.answer import context_of

LABELS, SCORES = draw(0)
COSTS = Costs(100, 5)
AMOUNTS = np.random.default_rng(1).lognormal(4, 1, len(LABELS))


def test_floors_that_an_agreed_threshold_breaks_are_not_said_to_hold():
    halves = np.arange(len(LABELS)) % 2
    text = told(cutline.decide(LABELS, SCORES, threshold=0.9, min_recall=0.95, by=halves))
    assert "It breaks the recall floor" in text
    assert "The floors are missed in 2 of 2" in text
    assert "give up?" not in text


def test_a_floor_that_is_met_but_not_guaranteed_is_not_said_to_be_broken():
    cut = cutline.evaluate(LABELS, SCORES).precision_at_recall(0.8).threshold
    text = told(cutline.decide(LABELS, SCORES, threshold=cut, min_recall=0.8, confidence=0.95))
    assert "It cannot guarantee the recall floor" in text
    assert "breaks" not in text


def test_moving_an_agreed_threshold_is_not_credited_to_the_ranking():
    costs = Costs(AMOUNTS, 5)
    assert cutline.decide(LABELS, SCORES, costs=costs).expected_loss_saving is not None
    assert cutline.decide(LABELS, SCORES, costs=costs, threshold=0.9).expected_loss_saving is None


def test_a_threshold_in_other_units_gets_a_note():
    assert "50 is outside" in cutline.decide(LABELS, SCORES, costs=COSTS, threshold=50).notes[0]
    assert "0.5 is outside" in cutline.evaluate(LABELS, 300 + SCORES, thresholds=0.5).notes[0]
    assert not cutline.evaluate(LABELS, SCORES / 4, thresholds=0.5).notes
    agreed = cutline.decide(LABELS, SCORES, costs=COSTS, threshold=0.3, rank_by="expected-loss")
    assert "money, not a score" in agreed.notes[0]


def test_the_clinics_measures_agree_with_each_other():
    found = cutline.decide(LABELS, SCORES, costs=COSTS, min_recall=0.9).diagnostics[0].measures
    recall, specificity = found["recall"].value, found["specificity"].value
    hits, passes = recall * LABELS.sum(), specificity * (~LABELS).sum()
    assert found["youden"].value == pytest.approx(recall + specificity - 1)
    assert found["lr_positive"].value == pytest.approx(recall / (1 - specificity))
    assert found["lr_negative"].value == pytest.approx((1 - recall) / specificity)
    assert found["npv"].value == pytest.approx(passes / (passes + LABELS.sum() - hits))


def test_free_misses_have_no_share_of_the_money():
    text = told(cutline.evaluate(LABELS, SCORES, costs=Costs(0, 5), show="budget"))
    assert "It catches 0% of the cases." in text


def test_an_eased_floor_is_not_offered_as_a_guarantee():
    with pytest.raises(InfeasibleError, match="for these rows alone"):
        cutline.decide(
            LABELS, SCORES, costs=COSTS, min_recall=0.9, min_precision=0.9, confidence=0.95
        )


def test_a_note_on_one_model_names_it():
    (note,) = cutline.compare(LABELS, {"good": SCORES, "flipped": -SCORES}).notes
    assert note.startswith('"flipped": ROC-AUC is')


def test_verdicts_of_0_and_1_are_not_checked_as_probabilities():
    assert cutline.evaluate(LABELS, 1.0 * (SCORES > 0.3)).reliability is None


def test_a_review_says_what_it_cannot_compare():
    policy = cutline.decide(LABELS, SCORES, costs=COSTS, prevalence=0.01, currency="EUR").policy
    assert "no alarm can be raised" in " ".join(cutline.review(policy, LABELS, SCORES).notes)
    with pytest.raises(InputError, match="converts nothing"):
        cutline.review(policy, LABELS, SCORES, currency="$")


def test_the_saving_of_a_swap_both_ways_is_as_unsure_as_the_bootstrap_says():
    rng = np.random.default_rng(3)
    scores = rng.beta(0.5, 9, 6000)
    labels, amounts = rng.random(6000) < scores, rng.lognormal(4, 1, 6000)
    terms = {"costs": Costs(amounts, 5), "rank_by": "expected-loss", "max_alert_rate": 0.05}
    today = np.quantile(scores, 0.95)
    d = cutline.decide(labels, scores, current=today, **terms)
    moved = 1.0 * d.policy.apply(scores, costs=terms["costs"]) - (scores >= today)
    gains = moved * np.where(labels, amounts, -5)
    low, high = np.quantile([rng.choice(gains, 6000).sum() for _ in range(1000)], [0.025, 0.975])
    assert d.saving.low < low + 0.15 * (high - low)
    assert 0.9 < (d.saving.high - d.saving.low) / (high - low) < 1.4


def test_the_worth_of_one_more_check_does_not_hang_on_single_rows():
    labels, scores = draw(4, 30_000)
    days = np.datetime64("2025-01-01") + np.arange(len(labels)) % 10
    found = cutline.queue(labels, scores, time=days, capacity=200, costs=COSTS)
    costs = dict(found.capacity_table.select("capacity", "cost").rows())
    assert found.place_worth.saving == pytest.approx((costs[200] - costs[250]) / 50)
    assert found.to_dict()["place_worth"]["yearly"] == pytest.approx(
        found.place_worth.saving * 36.525
    )
    others = context_of(found).alternatives([*range(150, 201), found.best_capacity])
    assert others[found.best_capacity].worth.saving <= 0
    assert found.capacity_table["next_saving"][150:250].min() < 0
    assert all(others[size].worth.saving > 0 for size in range(150, 201))
