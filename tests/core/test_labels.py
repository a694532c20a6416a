import numpy as np
import polars as pl
import pytest

import cutline
from cutline import InputError

SCORES = [0.9, 0.6, 0.5, 0.3, 0.1]


def spelled(positive, negative):
    return [positive, negative, positive, negative, negative]


@pytest.mark.parametrize(
    "labels",
    [
        spelled(True, False),
        spelled(1, -1),
        spelled(1.0, 0.0),
        spelled("1.0", "0"),
        spelled("Y", "n"),
        spelled("TRUE", "false"),
        [" Yes", "no ", "YES", "No", "NO"],
        np.array(spelled(1, 0), dtype=np.uint8),
        np.array(spelled(b"yes", b"no")),
        pl.Series(spelled("yes", "no"), dtype=pl.Categorical),
    ],
)
def test_usual_labels_need_no_help(labels):
    assert cutline.evaluate(labels, SCORES).roc_auc == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (spelled("a", "z"), {"positive": "a"}),
        (spelled("z", "a"), {"positive": "z"}),
        (spelled("fraud", "ok"), {"negative": "ok"}),
        (spelled(0, 1), {"positive": 0}),
        (spelled(False, True), {"positive": False}),
        (spelled(2, 1), {"positive": "2"}),
        (
            ["stolen", "ok", "fake", "ok", "refund"],
            {"positive": ["stolen", "fake"], "negative": ["ok", "refund"]},
        ),
    ],
)
def test_the_named_class_is_positive_whatever_its_sort_order(labels, named):
    assert cutline.evaluate(labels, SCORES, **named).roc_auc == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    ("labels", "named", "message"),
    [
        (
            spelled("fraud", "ok"),
            {},
            r'"fraud" \(2 rows\) and "ok" \(3 rows\).\n.*positive="fraud"',
        ),
        (spelled(2, 1), {}, "positive=2"),
        (spelled("yes", "0"), {}, "Say which one"),
        ([1, 0, -1, 0, 0], {}, r"0 \(3 rows\).*\n.*List every value"),
        (["a", "b", "c", "b", "b"], {"positive": "a"}, "List every value"),
        (["a", "b", "c", "b", "b"], {"positive": "a", "negative": "b"}, 'Add "c"'),
        (spelled("fraud", "ok"), {"positive": "frawd"}, 'Did you mean positive="fraud"'),
        (spelled("a", "b"), {"positive": "a", "negative": "A"}, "given for both"),
    ],
)
def test_doubtful_labels_are_refused_with_their_counts(labels, named, message):
    with pytest.raises(InputError, match=message):
        cutline.evaluate(labels, SCORES, **named)


def test_one_stray_label_among_many_is_seen():
    labels = np.arange(100_000) % 7 == 0
    labels = np.where(np.arange(100_000) == 50_001, 2, labels)
    with pytest.raises(InputError, match=r"2 \(1 row\)"):
        cutline.evaluate(labels, np.arange(100_000))


def test_scores_given_as_labels_get_a_short_message():
    with pytest.raises(InputError, match="more") as refusal:
        cutline.evaluate(np.linspace(0, 1, 50_000), np.zeros(50_000))
    assert len(str(refusal.value)) < 1500
