"""Every engine gives what counting the rows one by one gives."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    ENGINES,
    Point,
    Row,
    arguments,
    assert_same,
    at,
    best,
    candidates,
    divide,
    engine,
    samples,
    tallied,
    top_shares,
)

import cutline
from cutline.results.answer import context_of

pytestmark = pytest.mark.parametrize("name", ENGINES)
floors = st.sampled_from([0, 0.25, 1 / 3, 0.5, 0.7, 1])


@given(rows=samples(), floor=floors)
def test_no_threshold_beats_the_answers(name, rows, floor):
    points = candidates(rows)
    with engine(name, long=True):
        ev = cutline.evaluate(**arguments(rows, name))
    assert_same(ev.min_cost(), best(points, "cost"))
    precise = [point for point in points if point.precision >= floor]
    assert_same(ev.recall_at_precision(floor), best(precise, "recall"))
    thorough = [point for point in points if point.recall >= floor]
    assert_same(ev.precision_at_recall(floor), best(thorough, "precision"))


@given(rows=samples(), threshold=st.floats(allow_nan=False))
def test_table_and_any_threshold_match_counting(name, rows, threshold):
    with engine(name, long=True):
        ev = cutline.evaluate(**arguments(rows, name))
        table = ev.table().select(Point._fields).rows()
        for cut in (threshold, rows[0].score, math.nextafter(rows[0].score, math.inf)):
            assert_same(ev.at(cut), at(rows, cut))
    for row, expected in zip(table, candidates(rows), strict=True):
        assert_same(Point(*row), expected)


@given(rows=samples())
def test_areas_match_their_definitions(name, rows):
    with engine(name, long=True):
        ev = cutline.evaluate(**arguments(rows, name))
    pairs = [(p, n) for p in rows for n in rows if p.label and not n.label]
    won = sum(
        p.weight * n.weight * ((p.score > n.score) + (p.score == n.score) / 2) for p, n in pairs
    )
    auc = divide(won, sum(p.weight * n.weight for p, n in pairs))
    first, *rest = candidates(rows)
    steps = list(itertools.pairwise([first._replace(precision=1), *rest]))
    step_sum = sum((b.recall - a.recall) * b.precision for a, b in steps)
    trapezoid = sum((b.recall - a.recall) * (a.precision + b.precision) / 2 for a, b in steps)
    found = ev.roc_auc, ev.average_precision, ev.pr_auc
    assert found == pytest.approx((auc, step_sum, trapezoid), nan_ok=True)


@given(rows=samples(), ks=st.lists(st.integers(0, 60).map(lambda k: k / 2), min_size=1, max_size=3))
def test_top_k_is_the_mean_over_tied_orders(name, rows, ks):
    with engine(name, long=True):
        ev = cutline.evaluate(**arguments(rows, name), top_k=ks)
        tops = context_of(ev).reported.top_k
    for k, top in zip(ks, tops, strict=True):
        shares = top_shares(rows, k)
        taken = [row.score for row, share in zip(rows, shares, strict=True) if share * row.weight]
        assert_same(top, tallied(rows, shares, min(taken, default=math.inf)))
        assert top.capped == (k > ev.rows)


@given(rows=samples(6, st.sampled_from([0.1, 0.5, 0.9]), weighted=False), k=st.integers(1, 6))
def test_top_k_spans_every_order_of_the_rows(name, rows, k):
    orders = (sorted(order, key=lambda row: -row.score) for order in itertools.permutations(rows))
    hits = [sum(row.label for row in order[:k]) for order in orders]
    with engine(name, long=True):
        top = cutline.evaluate(**arguments(rows, name)).top_k(k)
    assert (top.tp_worst, top.tp, top.tp_best) == pytest.approx(
        (min(hits), np.mean(hits), max(hits))
    )


def test_crowded_cuts_are_found_among_scores_that_share_their_leading_bits(name):
    rng = np.random.default_rng(0)
    scores = np.append(1000 + rng.integers(0, 60, 120) * 2.0**-40, [-1e300, 1e300])
    rows = [Row(bool(rng.random() < 0.5), float(s), 1, 0, 1, 3, 0) for s in scores]
    with engine(name, long=True):
        assert_same(
            cutline.evaluate(**arguments(rows, name)).min_cost(), best(candidates(rows), "cost")
        )
