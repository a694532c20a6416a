import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from oracles import arguments, at, candidates, divide, draw, samples
from sklearn.metrics import precision_score, recall_score

import cutline
from cutline import Costs
from cutline.metrics.registry import METRICS

LABELS, SCORES = draw(0)


@given(samples())
def test_npv_and_specificity_match_counting(rows):
    ev = cutline.evaluate(**arguments(rows))
    for found in ev.table().to_dicts():
        own, point = at(rows, found["threshold"]), ev.at(found["threshold"])
        wanted = divide(own.tn, own.tn + own.fn), divide(own.tn, own.tn + own.fp)
        assert (found["npv"], found["specificity"]) == pytest.approx(wanted, nan_ok=True)
        assert (point.npv, point.specificity) == pytest.approx(wanted, nan_ok=True)


def test_npv_and_specificity_are_those_of_scikit_learn():
    point, flagged = cutline.evaluate(LABELS, SCORES).at(0.1), SCORES >= 0.1
    assert point.npv == pytest.approx(precision_score(LABELS, flagged, pos_label=False))
    assert point.specificity == pytest.approx(recall_score(LABELS, flagged, pos_label=False))


@pytest.mark.parametrize("name", METRICS)
def test_a_metric_is_in_points_tables_json_and_intervals(name):
    ev = cutline.evaluate(LABELS, SCORES, costs=Costs(100, 5, tn=-20))
    point, (least, most) = ev.at(0.1), METRICS[name].range
    value = getattr(point, name)
    assert value == point.to_dict()[name] == ev.table(0.1).filter(threshold=0.1)[name].item()
    places = [{"threshold": 0.1}] + ([] if name == "net_benefit" else [{"k": point.alerts}])
    for interval in (ev.interval(name, **place) for place in places):
        assert interval.value == pytest.approx(value)
        assert least <= interval.low <= interval.value <= interval.high <= most
    assert ev.interval(name, threshold=0.1).low < value < ev.interval(name, threshold=0.1).high


@pytest.mark.parametrize("name", ["npv", "specificity"])
def test_intervals_cover_the_population(name):
    true = getattr(cutline.evaluate(*draw(0, 400_000)).at(0.1), name)
    found = [cutline.evaluate(*draw(s, 800)).interval(name, threshold=0.1) for s in range(1, 301)]
    assert 0.92 <= np.mean([each.low <= true <= each.high for each in found]) <= 0.98


def test_the_best_is_found_where_every_value_is_negative():
    labels, scores = [0, 0, 1, 0, 1, 1], [6, 5, 4, 3, 2, 1]
    ev = cutline.evaluate(labels, scores)
    assert ev._data.sweep.best("mcc").cut == 4
    assert ev.at(4).mcc < 0


@given(samples())
def test_a_metric_of_which_less_is_better_is_minimised(rows):
    best = cutline.evaluate(**arguments(rows))._data.sweep.best("fpr")
    defined = [point.fpr for point in candidates(rows) if not math.isnan(point.fpr)]
    assert (best and float(best.counts.fpr)) == min(defined, default=None)


def test_a_point_can_be_made_again_from_its_json_or_its_row():
    ev = cutline.evaluate(LABELS, SCORES, costs=Costs(100, 5))
    point, row = ev.at(0.1), ev.table(0.1).filter(threshold=0.1).row(0, named=True)
    assert cutline.OperatingPoint(**point.to_dict()) == cutline.OperatingPoint(**row) == point
    assert pickle.loads(pickle.dumps(point)).npv == point.npv
