"""Agreement with scikit-learn, and with values that other projects have published."""

import json

import numpy as np
import polars as pl
import pytest
from oracles import draw
from sklearn import metrics

import cutline
from cutline import Costs


@pytest.mark.parametrize(("rows", "prevalence"), [(2_000, 0.05), (600_000, 0.01), (600_000, 0.5)])
@pytest.mark.parametrize("weighted", [False, True])
def test_scikit_learn_agrees(rows, prevalence, weighted):
    labels, scores = draw(1, rows, prevalence)
    scores = scores.round(7)
    weights = np.random.default_rng(2).exponential(size=rows) if weighted else None
    ev, more = cutline.evaluate(labels, scores, weights=weights), {"sample_weight": weights}
    precision, recall, _ = metrics.precision_recall_curve(labels, scores, **more)
    point, flagged = ev.at(0.2), scores >= 0.2
    assert (ev.roc_auc, ev.average_precision, ev.pr_auc, point.f1, point.mcc) == pytest.approx(
        (
            metrics.roc_auc_score(labels, scores, **more),
            metrics.average_precision_score(labels, scores, **more),
            metrics.auc(recall, precision),
            metrics.f1_score(labels, flagged, **more),
            metrics.matthews_corrcoef(labels, flagged, **more),
        ),
        rel=1e-9,
    )
    assert point.lift == pytest.approx(point.precision / ev.prevalence)


def test_yardstick_and_bank_areas(reference):
    data = reference / "data"
    ev = cutline.evaluate("truth", "Class1", data=data / "two_class_example.csv", positive="Class1")
    assert (ev.roc_auc, ev.average_precision) == pytest.approx(
        (0.939313857389967, 0.9465570239988341), abs=1e-12
    )
    assert ev.pr_auc == pytest.approx(0.9464467, abs=1e-7)
    ev = cutline.evaluate("subscribed", "score_gbm", data=data / "bank_marketing.csv")
    assert (ev.roc_auc, ev.average_precision) == pytest.approx(
        (0.798813154549083, 0.4486904794113651), abs=1e-12
    )


@pytest.mark.parametrize("times", [1, 200])
def test_bank_rows_repeated_cost_as_many_times_more(reference, times):
    rows = pl.read_csv(reference / "data/bank_marketing.csv").select(
        "subscribed", "score_gbm", "value"
    )
    data = pl.concat([rows] * times)
    cheapest = cutline.evaluate(
        "subscribed", "score_gbm", data=data, costs=Costs("value", 3)
    ).min_cost()
    assert (cheapest.threshold, cheapest.cost) == (
        0.10731,
        pytest.approx(62_715.09 * times, rel=1e-10),
    )


def test_proc_intervals_and_paired_tests(reference):
    rows = {"data": reference / "data/asah.csv", "positive": "Poor"}
    interval = cutline.evaluate("outcome", "ndka", **rows).interval("roc_auc")
    assert (interval.value, interval.low, interval.high) == pytest.approx(
        (0.61195799457994582, 0.501244999271703, 0.722670989888189), abs=1e-9
    )
    published = {
        ("wfns", "ndka"): (
            2.79777591868904,
            0.00514557970691098,
            0.0634011709339876,
            0.3600405634833566,
        ),
        ("wfns", "s100b"): (
            2.20898359144091,
            0.0271757822291882,
            0.0104061769564846,
            0.174214419249478,
        ),
        ("ndka", "s100b"): (
            -1.39077002573558,
            0.164295175223054,
            -0.2876917446341914,
            0.0488706064228094,
        ),
    }
    differences = cutline.compare("outcome", ["wfns", "ndka", "s100b"], **rows).differences
    found = {
        (d.a, d.b): (d.roc_auc.z, d.roc_auc.p, d.roc_auc.low, d.roc_auc.high) for d in differences
    }
    assert found == {pair: pytest.approx(values, abs=1e-9) for pair, values in published.items()}


def answer(case):
    ask = dict(case["ask"])
    question = ask.pop("q")
    ev = cutline.evaluate(
        case["labels"],
        np.array(case["scores"], dtype=case.get("dtype", float)),
        costs=Costs(ask.pop("fn"), ask.pop("fp")) if "fn" in ask else None,
        weights=case.get("weights"),
        positive=case.get("positive"),
    )
    found = getattr(ev, question)
    return found(**ask).to_dict() if callable(found) else ev.to_dict()[question]


def test_faults_reported_against_other_tools(reference):
    cases = json.loads((reference / "cases/reported_faults.json").read_text())
    assert cases
    for case in cases:
        expected = case["expect"]
        if expected == {"refused": True}:
            with pytest.raises(cutline.InputError):
                answer(case)
        elif isinstance(expected, dict):
            assert {key: answer(case)[key] for key in expected} == pytest.approx(
                expected, abs=1e-12
            ), case["id"]
        else:
            assert answer(case) == pytest.approx(expected), case["id"]
