"""From scikit-learn's estimators and metadata to cutline's scores and costs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.costs import CELLS, Costs
from cutline.core.errors import InputError, quote
from cutline.core.expressions import parse
from cutline.core.labels import LabelRule


def positive_column(y: Any, classes: Any, positive: Any) -> int:
    """Return which of two classes is the one to catch, by cutline's rules for labels."""
    rule, labels = LabelRule.of(positive), np.ravel(y)
    rule.check({label: int(np.sum(labels == label)) for label in classes.tolist()}, "y")
    return int(rule.is_positive(classes[1]))


def score_method(estimator: Any) -> str:
    """Name the method that scores rows: probabilities if the estimator has them."""
    return "predict_proba" if hasattr(estimator, "predict_proba") else "decision_function"


def oriented(output: Any, column: int) -> Floats:
    """Return that method's output as scores that rise with the class in `column`."""
    scores = np.asarray(output, dtype=np.float64)
    return scores[:, column] if scores.ndim == 2 else scores if column else -scores


def cost_names(costs: Costs | None) -> list[str]:
    """Return the names of the row costs, which come as metadata or as columns of X."""
    given = [getattr(costs, cell) for cell in CELLS] if costs else []
    terms = (term for cost in given if isinstance(cost, str) for term in parse(cost).terms)
    return list(dict.fromkeys(str(term.column) for term in terms))


def resolved(costs: Costs | None, features: Any, metadata: Mapping[str, Any]) -> Costs | None:
    """Return the costs with each name replaced by its values for these rows."""
    if costs is None:
        return None

    def is_column(name: str) -> bool:
        return name in metadata or name in getattr(features, "columns", ())

    def column(name: str) -> Floats:
        if not is_column(name):
            raise InputError(
                f"The cost {quote(name)} is neither a column of X nor among the metadata. Call "
                f"sklearn.set_config(enable_metadata_routing=True) and pass it as {name}=..."
            )
        return np.asarray(metadata[name] if name in metadata else features[name], dtype=np.float64)

    values = {}
    for cell in CELLS:
        if isinstance(text := getattr(costs, cell), str):
            cost = parse(text, is_column)
            values[cell] = cost.evaluate({t.column: column(str(t.column)) for t in cost.terms})
    return replace(costs, **values)
