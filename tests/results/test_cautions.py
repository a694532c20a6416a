import numpy as np
import pytest

import cutline


def test_unlabelled_rows_that_held_places_in_the_top_are_noted():
    def notes(labels):
        found = cutline.evaluate(labels, [6, 5, 4, 3, 2, 1], top_k=3, drop_missing=True)
        return " ".join(found.notes)

    assert "held 2 of the places in the top 3" in notes([1, None, None, 1, 1, 0])
    assert "places" not in notes([1, 1, 1, None, None, 0])


@pytest.mark.parametrize(("threshold", "is_missed"), [(0.7, True), (0.3, False), (0.9, False)])
def test_a_threshold_that_misses_only_by_float32_rounding_is_noted(threshold, is_missed):
    found = cutline.evaluate([1, 1, 0], np.float32([0.7, 0.3, 0.1]), thresholds=threshold)
    assert any("misses 1 row" in note for note in found.notes) == is_missed


def test_segments_with_no_rule_are_refused_by_the_call():
    with pytest.raises(cutline.InputError, match="one rule"):
        cutline.evaluate([1, 0], [0.9, 0.1], by=["a", "b"])


def test_unlabelled_rows_that_held_places_in_a_queue_are_noted():
    days = ["2024-03-04"] * 4
    found = cutline.queue([None, 1, 0, 1], [4, 3, 2, 1], time=days, capacity=2, drop_missing=True)
    assert any("held 1 of the places in the queue" in note for note in found.notes)
