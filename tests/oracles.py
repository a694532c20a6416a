"""Slow, obvious answers to test against, and the rows to test them on."""

import math
import re
from collections import namedtuple
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from hypothesis import strategies as st

import cutline
from cutline.core.numeric import threads
from cutline.core.tallies import counting, tally
from cutline.sources import inputs

CELLS = ("tp", "fp", "fn", "tn")
ENGINES = ("numpy", "lookup", "sorting", "stream")

Row = namedtuple("Row", "label score weight tp fp fn tn")
Point = namedtuple("Point", "threshold tp fp fn tn alerts precision recall fpr cost")


def divide(part, whole):
    return part / whole if whole else math.nan


def tallied(rows, shares, threshold=math.nan):
    """Count rows that are each flagged with some chance."""
    cells, cost = dict.fromkeys(CELLS, 0), 0
    for row, share in zip(rows, shares, strict=True):
        for cell, part in zip(
            ("tp", "fn") if row.label else ("fp", "tn"), (share, 1 - share), strict=True
        ):
            cells[cell] += part * row.weight
            cost += part * row.weight * getattr(row, cell)
    tp, fp, fn, tn = cells.values()
    rates = divide(tp, tp + fp), divide(tp, tp + fn), divide(fp, fp + tn)
    return Point(threshold, tp, fp, fn, tn, tp + fp, *rates, cost)


def at(rows, threshold):
    return tallied(rows, [row.score >= threshold for row in rows], threshold)


def candidates(rows):
    scores = {row.score for row in rows if row.weight}
    return [at(rows, threshold) for threshold in [math.inf, *sorted(scores, reverse=True)]]


def best(points, measure):
    """The optimum, by the rules for equal optima."""
    keys = {
        "cost": lambda p: (p.cost, p.alerts),
        "recall": lambda p: (-p.recall, p.alerts),
        "precision": lambda p: (-p.precision, -p.tp, p.alerts),
    }
    defined = [point for point in points if not math.isnan(getattr(point, measure))]
    return min(defined, key=keys[measure], default=None)


def top_shares(rows, k):
    """Each row's chance of being in the top k."""

    def share(row):
        higher = sum(other.weight for other in rows if other.score > row.score)
        tied = sum(other.weight for other in rows if other.score == row.score)
        return min(max((k - higher) / tied, 0), 1) if tied else 0

    return [share(row) for row in rows]


def assert_same(point, expected, fields=Point._fields):
    assert (point is None) == (expected is None)
    for name in fields if expected else ():
        wanted = getattr(expected, name)
        wanted = wanted if name == "threshold" else pytest.approx(wanted, nan_ok=True, abs=1e-9)
        assert getattr(point, name) == wanted, name


_SCORES = st.sampled_from(
    [
        st.sampled_from([-1.5, -0.0, 0.0, 0.25, 0.5, 1.0]),
        st.integers(0, 30).map(lambda n: n / 30),
        st.floats(allow_nan=False, allow_infinity=False),
        st.floats(-100, 100, width=32),
        st.integers(0, 40).map(lambda n: 1 + n * 2.0**-52),
    ]
)


@st.composite
def samples(draw, most=25, scores=None, weighted=True):
    """Rows with ties, signed zeros, weights and row costs, on numbers that add up exactly."""
    size, costs = draw(st.integers(1, most)), st.integers(-3, 12)

    def column(values):
        return draw(st.lists(values, min_size=size, max_size=size))

    weights = [1] * size
    if weighted and draw(st.booleans()):
        weights = [1.5, *column(st.sampled_from([0, 0.5, 1, 2, 3]))[1:]]
    prices = [
        column(costs) if draw(st.integers(0, 3)) == 0 else [draw(costs)] * size for _ in CELLS
    ]
    columns = column(st.booleans()), column(draw(_SCORES) if scores is None else scores), weights
    return [Row(*values) for values in zip(*columns, *prices, strict=True)]


@contextmanager
def engine(name, *, long=False):
    """Send even a few rows down one of the paths for large input, and for `long` tallies."""
    with pytest.MonkeyPatch.context() as patch:
        if name in ("lookup", "sorting"):
            patch.setattr(threads, "LARGE", 0)
            patch.setattr(counting, "CROWDED", math.inf if name == "lookup" else -1)
            patch.setattr(threads, "BLOCK", 4)
            if long:
                patch.setattr(tally, "LONG", 2)
        if name == "stream":
            patch.setattr(inputs, "MOST_ROWS_HELD", 0)
            patch.setattr(inputs, "BATCH_ROWS", 4)
        yield


def arguments(rows, name="numpy", **more):
    """The keyword arguments that hand these rows, and further columns, to any function."""
    frame = pl.DataFrame([*map(tuple, rows)], Row._fields, orient="row", infer_schema_length=None)
    frame = frame.with_columns(**{key: pl.Series(values) for key, values in more.items()})
    with np.errstate(over="ignore"):
        if all(float(np.float32(row.score)) == row.score for row in rows):
            frame = frame.cast({"score": pl.Float32})
    costs = {cell: cell if frame[cell].n_unique() > 1 else frame[cell][0] for cell in CELLS}
    return {
        "labels": "label",
        "scores": "score",
        "data": frame.lazy() if name == "stream" else frame,
        "weights": None if all(row.weight == 1 for row in rows) else "weight",
        "costs": cutline.Costs(**costs),
    }


def draw(seed, rows=4000, prevalence=0.05, separation=1.5):
    """Labels, and scores that are true probabilities."""
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < prevalence
    signal = rng.normal(size=rows) + separation * labels
    odds = np.exp(separation * signal - separation**2 / 2) * prevalence / (1 - prevalence)
    return labels, odds / (1 + odds)


def assert_alike(found, expected, path="$"):
    """Compare two JSON values key by key, with numbers equal to nine digits."""
    if isinstance(expected, dict):
        assert isinstance(found, dict), path
        assert list(found) == list(expected), path
        for key, item in expected.items():
            assert_alike(found[key], item, f"{path}.{key}")
    elif isinstance(expected, list):
        assert isinstance(found, list), path
        assert len(found) == len(expected), path
        for position, item in enumerate(expected):
            assert_alike(found[position], item, f"{path}[{position}]")
    elif isinstance(expected, int | float) and not isinstance(expected, bool):
        assert not isinstance(found, bool), path
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-9), path
    else:
        assert (type(found), found) == (type(expected), expected), path


def names_in_cost(text):
    """Return the name in each term of a cost that has one, or None if the text is no cost."""
    number = r"(?a:\d+\.?\d*|\.\d+)(?a:[eE][-+]?\d{1,3})?"
    factor = rf"[-+ \t\n]*+(?:\s*({number})\s*(?=[-+*]|$)|([^-+*]+))"
    term = rf"(?>{factor})(?:\*(?>{factor}))*"
    if not re.fullmatch(rf"{term}(?:(?=[-+]){term})*", text):
        return None
    names = []
    for product in re.finditer(term, text):
        factors = re.findall(factor, product[0])
        own = [name.strip() for _, name in factors if name]
        times = math.prod(float(digits) for digits, _ in factors if digits)
        if len(own) > 1 or not math.isfinite(times):
            return None
        names += own
    return None if any(re.fullmatch(r"\d+,\d+", name) for name in names) else names
