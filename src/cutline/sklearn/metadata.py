"""Which of a caller's metadata goes to an estimator that is fitted in each fold."""

from collections.abc import Mapping
from typing import Any

from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.utils.metadata_routing import get_routing_for_object

from cutline.api.measure import cost_names
from cutline.core.money.costs import Costs
from cutline.sklearn import weights


def is_routed() -> bool:
    """Whether scikit-learn's metadata routing is on."""
    return bool(get_config()["enable_metadata_routing"])


def for_folds(estimator: Any, costs: Costs | None, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `params` of `cross_validate` for an estimator."""
    if isinstance(estimator, FrozenEstimator):
        return {}
    if is_routed():
        # `cross_validate` routes for itself, so it gets these under the caller's names.
        taken = get_routing_for_object(estimator).consumes("fit", params)
        return {name: params[name] for name in taken}
    own = ("groups", weights.NAME, *cost_names(costs, params))
    for_fit = {name: value for name, value in params.items() if name not in own}
    if params.get(weights.NAME) is not None and (name := weights.argument(estimator)):
        for_fit.setdefault(name, params[weights.NAME])
    return for_fit
