"""Getting one set of weights to both the model and the decision, with metadata routing off."""

from collections.abc import Mapping
from inspect import Parameter, signature
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat, warn_of
from cutline.core.messages.wording import listing

NAME = "sample_weight"


def argument(estimator: Any) -> str | None:
    """Name the argument of `fit` that weights a model: in a pipeline, its last step's."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = argument(last)
        return inner and f"{step}__{inner}"
    parameters = signature(estimator.fit).parameters
    if NAME in parameters:
        return NAME
    if not any(each.kind is Parameter.VAR_KEYWORD for each in parameters.values()):
        return None
    # A search, or another wrapper with no weights of its own, passes its arguments on.
    inner = getattr(estimator, "estimator", None)
    return NAME if inner is None else argument(inner)


def among(params: Mapping[str, Any]) -> Any:
    """Return `sample_weight`, or else any weights that were given to a pipeline's steps by name."""
    if params.get(NAME) is not None:
        return params[NAME]
    given = {name: value for name, value in params.items() if name.endswith(f"__{NAME}")}
    first: Any = next(iter(given.values()), None)
    if not all(np.array_equal(first, other) for other in given.values()):
        raise InputError(
            f"{listing(given)} differ. Say which weights the decision has, with {NAME}=."
        )
    return first


def warn_if_unused(estimator: Any) -> None:
    """Warn if a model cannot take the weights that the decision uses."""
    if not isinstance(estimator, FrozenEstimator) and argument(estimator) is None:
        caveat = Caveat(
            f"This {type(estimator).__name__} takes no {NAME}, so the weights count in the "
            "decision, and the model is fitted without them."
        )
        warn_of([caveat])
