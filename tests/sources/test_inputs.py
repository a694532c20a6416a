import dataclasses
import math
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracles import draw

import cutline
from cutline import Costs, InputError

COLUMNS = {"y": [1, 0, 1, 0, 0], "s": [0.9, 0.6, 0.5, 0.3, 0.1], "amount": [10, 20, 30, 40, 50]}


@pytest.mark.parametrize(
    "hold",
    [
        list,
        tuple,
        np.array,
        lambda v: np.repeat(v, 2)[::2],
        lambda v: np.array(v)[:, None],
        lambda v: np.array(v, dtype=object),
        lambda v: np.array(v, dtype=">f8"),
        lambda v: [Decimal(str(x)) for x in v],
        np.ma.array,
        pd.Series,
        lambda v: pd.Series(v).convert_dtypes(),
        lambda v: pd.Series(v, dtype="category"),
        lambda v: pd.Series(v).astype(str),
        pl.Series,
        pa.array,
        lambda v: pa.chunked_array([v[:2], v[2:]]),
    ],
)
def test_any_kind_of_column_gives_the_same_answer(hold):
    y, s, amount = map(hold, COLUMNS.values())
    point = cutline.evaluate(y, s, costs=Costs(fn=amount, fp=1), weights=amount).at(0.6)
    assert (point.tp, point.fp, point.cost) == (10, 20, 920)


@pytest.mark.parametrize("hold", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_any_kind_of_frame_gives_the_same_answer(hold):
    ev = cutline.evaluate("y", "s", data=hold(COLUMNS), costs=Costs(fn="amount*1.5", fp=1))
    assert ev.at(0.6).cost == 46


def test_columns_and_values_mix():
    assert cutline.evaluate("y", COLUMNS["s"], data=pl.DataFrame(COLUMNS)).at(0.5).tp == 2


@pytest.mark.parametrize(
    "labels",
    [
        [1, None, 0, 0],
        [1, math.nan, 0, 0],
        ["y", "", "n", "n"],
        ["y", math.nan, "n", "n"],
        pd.array([True, None, False, False]),
        np.ma.array([1, 1, 0, 0], mask=[0, 1, 0, 0]),
        pl.Series([1, None, 0, 0]),
    ],
)
def test_a_missing_label_is_refused_or_dropped(labels):
    labels = pd.Series(labels) if isinstance(labels, pd.api.extensions.ExtensionArray) else labels
    with pytest.raises(InputError, match=r"missing in 1 row: row 2 .*\n.*drop_missing=True"):
        cutline.evaluate(labels, [4, 3, 2, 1])
    ev = cutline.evaluate(labels, [4, 3, 2, 1], drop_missing=True)
    assert (ev.rows, ev.positives, ev.notes) == (
        3,
        1,
        ("Dropped 1 row of 4 with a missing value.",),
    )


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, None])
@pytest.mark.parametrize("role", ["score", "weight", "cost"])
def test_a_number_that_is_not_finite_is_refused_or_dropped(role, bad):
    numbers = {name: [4, 3, bad if name == role else 2, 1] for name in ("score", "weight", "cost")}
    more = {"weights": numbers["weight"], "costs": Costs(numbers["cost"], 1)}
    with pytest.raises(InputError, match="not finite in 1 row: row 3"):
        cutline.evaluate([1, 0, 1, 0], numbers["score"], **more)
    assert cutline.evaluate([1, 0, 1, 0], numbers["score"], drop_missing=True, **more).rows == 8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cutline.evaluate([1, 0], [2, 1], weights=[1, -1], drop_missing=True), "0 or more"),
        (lambda: cutline.evaluate([1, 0], [2, 1], weights=[0, 0]), "Every weight is 0"),
        (lambda: cutline.evaluate([1, 0], [[0.1, 0.9], [0.8, 0.2]]), r"\[:, 1\]"),
        (lambda: cutline.evaluate([1, 0, 1], [2, 1]), "3 for label and 2 for score"),
        (lambda: cutline.evaluate([], []), "no rows"),
        (lambda: cutline.evaluate([1], [None], drop_missing=True), "Every row"),
        (lambda: cutline.evaluate([1, 0], ["high", "low"]), "high"),
        (lambda: cutline.evaluate([1, 0], [2**60 + 1, 2**60]), "too large"),
        (lambda: cutline.evaluate([1, 0], [1j, 2j]), "complex"),
        (lambda: cutline.evaluate([1, 0], None), "one value a row"),
        (lambda: cutline.evaluate("y", "s"), "data="),
        (lambda: cutline.evaluate("y", "s", data=[1, 2]), "table"),
        (
            lambda: cutline.evaluate("y", "amont", data=COLUMNS),
            'Did you mean "amount".\n.*"y", "s"',
        ),
        (lambda: cutline.evaluate([1, 0], [2, 1], costs=(100, 5)), "Costs"),
        (lambda: cutline.evaluate([1, 0], [2, 1]).min_cost(), r"Costs\(fn=100"),
        (lambda: cutline.evaluate([1, 0], [2, 1]).at(math.nan), "a number"),
        (lambda: cutline.evaluate([1, 0], [2, 1]).top_k(-1), "0 or more"),
        (lambda: cutline.evaluate([1, 0], [2, 1]).recall_at_precision(50), "write 0.5"),
        (lambda: cutline.evaluate([1, 1], [2, 1], prevalence=0.1), "both classes"),
        (lambda: Costs(math.inf, 1), "finite"),
        (lambda: Costs(1, -1e200), "fp is -1e.200, past the limit"),
        (lambda: cutline.evaluate([1, 0], [2, 1], costs=Costs([1, 3e38], 1)), "limit.* row 2"),
        (lambda: cutline.evaluate([1, 0], [2, 1], weights=[1e31, 1], drop_missing=True), "limit"),
        (lambda: cutline.evaluate("y", "s", data=COLUMNS, costs=Costs("$5", 1)), "plain number"),
        (lambda: Costs("amount", 1).total(fn=1), "vary by row"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(("cost", "weight"), [(1e30, 1e30), (1e-30, 1e-30)])
def test_the_units_of_costs_and_weights_change_no_decision(cost, weight):
    labels, scores = draw(0, 1500)
    amounts, days = np.linspace(0.1, 1, 1500), np.arange(1500).astype("datetime64[h]")

    def answers(cost, weight):
        given = {"costs": Costs(amounts * cost, cost / 40), "weights": amounts[::-1] * weight}
        decision = cutline.decide(labels, scores, **given)
        queue = cutline.queue(labels, scores, time=days, capacity=10, **given)
        return decision.threshold, queue.capacity_table["cost"][0] / cost / weight

    assert answers(cost, weight) == pytest.approx(answers(1, 1))


def test_a_mistyped_argument_is_not_ignored():
    with pytest.raises(TypeError, match="weight"):
        cutline.evaluate([1, 0], [2, 1], weight=[1, 2])


def test_series_in_different_orders_are_refused_and_unrelated_ones_pair_by_position():
    labels, scores = pd.Series([1, 0, 0]), pd.Series([3, 2, 1])
    with pytest.raises(InputError, match="different orders"):
        cutline.evaluate(labels, scores[::-1])
    with pytest.raises(InputError, match="different orders"):
        cutline.evaluate("y", scores[::-1], data=labels.to_frame("y"))
    assert cutline.evaluate(labels.set_axis([7, 2, 9]), scores).roc_auc == 1


def test_prevalence_restates_a_down_sampled_file_as_the_whole():
    labels, scores = draw(0, 500, 0.2)
    times = np.where(labels, 1, 8)
    whole = cutline.evaluate(labels.repeat(times), scores.repeat(times), costs=Costs(100, 5))
    restated = cutline.evaluate(labels, scores, costs=Costs(100, 5), prevalence=whole.prevalence)
    assert restated.average_precision == pytest.approx(whole.average_precision)
    assert restated.min_cost().to_dict() == pytest.approx(whole.min_cost().to_dict())
    assert restated.top_k(100).recall == pytest.approx(whole.top_k(100).recall)
    assert "restated" in restated.notes[0]


def test_results_are_immutable_and_can_be_pickled():
    ev = cutline.evaluate("y", "s", data=COLUMNS)
    with pytest.raises(dataclasses.FrozenInstanceError):
        ev.roc_auc = 1
    assert pickle.loads(pickle.dumps(ev)).to_dict() == ev.to_dict()
