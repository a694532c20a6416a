"""From scikit-learn's estimators and metadata to cutline's scores and costs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import get_routing_for_object

from cutline.api.measure import cost_names
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.core.money.costs import Costs
from cutline.core.numeric.arrays import Floats
from cutline.core.rows.labels import LabelRule

#: A column whose mean is within this many standard deviations of 0 seems centred. More also
#: catches a small fold of a column that was scaled whole, and refuses more sums that net to 0.
_CENTRED = 0.25
#: A centred column has more than this share of its values below 0, which a few refunds do not give.
_NEGATIVE = 0.25


def positive_column(y: Any, classes: Any, positive: Any) -> int:
    """Return which of two classes is the one to catch, by cutline's rules for labels."""
    rule, labels = LabelRule.of(positive), np.ravel(y)
    rule.check({label: int(np.sum(labels == label)) for label in classes.tolist()}, "y")
    return int(rule.is_positive(classes[1]))


def two_classes(estimator: Any) -> Any:
    """Return the classes of a fitted binary classifier, and refuse anything else."""
    name, classes = type(estimator).__name__, getattr(estimator, "classes_", None)
    if classes is None:
        raise InputError(
            f"{name} has no classes_, so it is not fitted, or is no classifier. Give a fitted "
            "binary classifier. For scores of any other kind, use cutline.evaluate."
        )
    if len(classes) != 2 or np.ndim(classes[0]):
        raise InputError(
            f"{name} was not fitted on one target with two classes. Give every fit rows of both "
            "classes, and no others. For more classes, use cutline.triage."
        )
    return np.asarray(classes)


def scores(
    estimator: Any, features: Any, column: int, metadata: Mapping[str, Any] | None = None
) -> Floats:
    """Return scores that rise with the class in `column`: probabilities, if there are any."""
    method = next(
        (m for m in ("predict_proba", "decision_function") if hasattr(estimator, m)), None
    )
    if method is None:
        raise InputError(
            f"{type(estimator).__name__} has neither predict_proba nor decision_function, so it "
            "gives no scores to cut. Use a classifier that has one of them."
        )
    values = np.asarray(response(estimator, method, features, metadata or {}), dtype=np.float64)
    if values.ndim == 2:
        return values[:, column]
    return values if column else -values


def response(estimator: Any, method: str, features: Any, metadata: Mapping[str, Any]) -> Any:
    """Call one of an estimator's methods, with the metadata that it asks for."""
    wanted = get_routing_for_object(estimator).consumes(method, metadata) if metadata else ()
    return getattr(estimator, method)(features, **{name: metadata[name] for name in wanted})


def amounts(costs: Costs | None, features: Any, metadata: Mapping[str, Any]) -> dict[str, Floats]:
    """Return the columns that the costs name, from the metadata or else from X."""
    found: dict[str, Floats] = {}
    columns = getattr(features, "columns", ())
    for name in cost_names(costs, {*metadata, *columns}):
        if name not in metadata and name not in columns:
            raise InputError(
                f"The cost {quote(name)} is neither a column of X nor among the metadata. "
                + _pass_apart(name)
            )
        found[name] = np.asarray((metadata if name in metadata else features)[name], np.float64)
    return found


def check_requests(requests: Mapping[str, Any], taken: list[str]) -> None:
    """Refuse a request for metadata that is not taken, as scikit-learn's own setters do."""
    if unknown := sorted(set(requests) - set(taken)):
        raise TypeError(f"This takes {taken} as metadata, and not {unknown}.")


def refuse_scaled(costs: Costs | None, features: Any, metadata: Mapping[str, Any]) -> None:
    """Refuse a cost in X that bears the marks of one of scikit-learn's scalers."""
    for name, values in amounts(costs, features, metadata).items():
        if name not in metadata and (mark := _mark_of_scaling(values, features)):
            raise InputError(
                f"Column {quote(name)} of X {mark}, so an earlier step seems to have scaled it, "
                f"and it is no longer money. {_pass_apart(name)}"
            )


def _mark_of_scaling(values: Floats, features: Any) -> str | None:
    if len(np.unique(values)) < 3 or not np.isfinite(values).all():
        return None
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
    if values.min() < 0 and min(abs(values.mean()), abs(middle)) < _CENTRED * values.std():
        return "is centred on 0" if np.mean(values < 0) > _NEGATIVE else None
    if np.isclose([values.std(), high - low, np.abs(values).max()], 1, rtol=1e-6).any():
        return "has a spread or a largest value of exactly 1"
    if np.abs(values).max() < 1 and np.asarray(features).dtype.kind == "f":
        lengths = (np.linalg.norm(features, order, axis=1) for order in (1, 2, np.inf))
        if any(np.allclose(each, 1) for each in lengths):
            return "is in rows that all have length 1"
    return None


def _pass_apart(name: str) -> str:
    return (
        f'Pass it as {name}=..., or to compare_models as params={{"{name}": ...}}. A pipeline, a '
        "search or cross_validate hands it on only after "
        "sklearn.set_config(enable_metadata_routing=True)."
    )
