import numpy as np
import pytest
from oracles import draw

import cutline
from cutline import Costs


def rivals(seed, rows=6000):
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < 0.1
    shared = rng.normal(size=rows) + 1.5 * labels
    return labels, shared + 0.5 * rng.normal(size=rows), shared + 0.5 * rng.normal(size=rows)


def test_paired_intervals_match_resampling_the_rows():
    labels, old, new = rivals(0, 3000)
    c = cutline.compare(labels, {"old": old, "new": new}, costs=Costs(50, 5), top_k=400)

    def figures(rows, scores, name):
        ev = cutline.evaluate(labels[rows], scores[rows], costs=Costs(50, 5))
        return np.array(
            [
                ev.roc_auc,
                ev.average_precision,
                ev.top_k(400).recall,
                ev.at(c.models[name].point.threshold).cost,
            ]
        )

    picks = np.random.default_rng(1).integers(0, 3000, (300, 3000))
    copies = [figures(rows, old, "old") - figures(rows, new, "new") for rows in picks]
    widths = np.ptp(np.quantile(copies, [0.025, 0.975], axis=0), axis=0)
    d = c.differences[0]
    found = [e.high - e.low for e in (d.roc_auc, d.average_precision, d.recall, d.cost)]
    assert found == pytest.approx(widths, rel=0.2)
    old, new = (c.models[name].expected_cost.value for name in ("old", "new"))
    assert d.cost.value == pytest.approx(old - new, rel=1e-12)


def test_equally_good_models_cannot_be_told_apart():
    labels, old, new = rivals(1)
    assert (
        "cannot tell" in cutline.compare(labels, {"a": old, "b": new}, costs=Costs(50, 5)).verdict
    )
    same = cutline.compare(labels, {"a": old, "b": old * 2}, costs=Costs(50, 5))
    assert "cannot tell" in same.verdict
    assert same.to_dict()["differences"][0]["roc_auc"] == {
        "value": 0,
        "low": None,
        "high": None,
        "z": None,
        "p": None,
    }


def test_a_better_auc_can_be_dearer():
    labels, broad = draw(2, 20_000, separation=1.3)
    rng = np.random.default_rng(3)
    sharp = rng.random(20_000) + (labels & (rng.random(20_000) < 0.4))
    c = cutline.compare(labels, {"sharp": sharp, "broad": broad}, costs=Costs(10, 5))
    assert c.verdict == '"sharp" is cheaper than "broad", though its AUC is worse.'
    c = cutline.compare(labels, {"sharp": sharp, "broad": broad}, top_k=400)
    assert c.verdict.endswith("but catches fewer with the same number of alerts.")


def test_a_row_missing_for_one_model_is_dropped_for_all():
    labels, old, new = rivals(2, 200)
    new[3] = np.nan
    c = cutline.compare(labels, {"old": old, "new": new}, drop_missing=True)
    assert (
        c.models["old"].roc_auc == cutline.evaluate(np.delete(labels, 3), np.delete(old, 3)).roc_auc
    )


@pytest.mark.parametrize("scores", [{"a": [2, 1]}, ["s", "s"], [[2, 1], [1, 2]]])
def test_it_takes_two_named_models(scores):
    with pytest.raises(cutline.InputError, match="name"):
        cutline.compare([1, 0], scores, data={"s": [2, 1]})


def test_the_difference_in_recall_is_that_of_each_models_own_top_rows():
    rng = np.random.default_rng(3)
    labels = rng.random(20_000) < 0.2
    models = {name: (labels + rng.normal(size=len(labels))).round(2) for name in "ab"}
    found = cutline.compare(labels, models, top_k=2_000)
    a, b = (found.models[name].at_equal_alerts.recall for name in "ab")
    said = found.differences[0].recall
    assert said.value == pytest.approx(a - b)

    def resampled():
        rows = rng.integers(0, len(labels), len(labels))
        a, b = (labels[rows][np.argsort(-own[rows])[:2_000]].sum() for own in models.values())
        return (a - b) / labels[rows].sum()

    spread = np.std([resampled() for _ in range(300)])
    assert said.high - said.low == pytest.approx(3.92 * spread, rel=0.15)
