"""The labels, weights and costs of the rows that are held out, as cutline's functions take them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target

from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.money.costs import CELLS, Costs, with_range_hints
from cutline.core.numeric.arrays import Floats, Integers


def binary(y: Any, caller: str) -> Any:
    """Return the labels as an array, and refuse any but those of two classes."""
    if y is None:
        raise InputError(f"{caller} requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    if (kind := type_of_target(y, input_name="y")) != "binary":
        raise InputError(f"Only binary classification is supported. The target is {kind}.")
    return y


def array_costs(costs: Costs) -> dict[str, Any]:
    """Return the costs that are given as one value a row."""
    return {cell: cost for cell in CELLS if np.ndim(cost := getattr(costs, cell))}


def arguments_for(
    rows: Integers,
    size: int,
    costs: Costs | None,
    amounts: Mapping[str, Floats],
    weights: Any,
    max_alerts: float | None,
) -> dict[str, Any]:
    """Return `data`, `costs`, `weights` and `max_alerts` for some of `size` rows."""
    if costs:
        own = {cell: _of_rows(cost, rows, size) for cell, cost in array_costs(costs).items()}
        costs = replace(costs, **own)
    if max_alerts is not None:
        max_alerts = checks.amount("max_alerts", max_alerts) * len(rows) / size
    return {
        "data": {name: _of_rows(values, rows, size) for name, values in amounts.items()},
        "costs": costs,
        "weights": None if weights is None else _of_rows(weights, rows, size),
        "max_alerts": max_alerts,
    }


def _of_rows(values: Any, rows: Integers, size: int) -> Any:
    given = np.asarray(values)
    if given.shape[:1] != (size,):
        message = (
            f"A weight or a row cost has shape {given.shape}, and y has {size:,} rows. Give one "
            "value a row. Inside a search, name the cost and pass it as metadata."
        )
        raise InputError(with_range_hints(message, [values]))
    return given[rows]


@contextmanager
def cures_in(function: str, caller: str) -> Iterator[None]:
    """Say where to find a cure that one of cutline's functions has, and its caller lacks."""
    try:
        yield
    except InputError as error:
        for name in ("with blocked", "lower_is_positive"):
            if name in str(error):
                raise InputError(
                    f"{error}\n{caller} has no {name.removeprefix('with ')}. For that "
                    f"cure, give scores from cross_val_predict to cutline.{function}."
                ) from None
        raise
