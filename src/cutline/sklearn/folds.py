"""Each row's score from a model that was fitted without it, under any splitter."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_validate
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from cutline.core.messages.errors import InputError
from cutline.core.numeric.arrays import Floats, Integers
from cutline.sklearn import bridge

#: The positions of the training rows, and of the test rows.
Split: TypeAlias = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True)
class HeldOut:
    """Some splits, with each row tested only in the first that holds it out.

    A mean over several models would be steadier than the one model that the decision is for.
    """

    splits: list[tuple[Integers, Integers]]
    #: The rows that are ever held out, in order, and the position of the split that tests each.
    rows: Integers
    folds: Integers

    @classmethod
    def of(cls, splitter: Any, X: Any, y: Any, params: Mapping[str, Any]) -> "HeldOut":
        """Split the rows, once. `params` are the further arguments of the splitter's `split`."""
        wants_groups = get_routing_for_object(splitter).consumes("split", ["groups"])
        if wants_groups and params.get("groups") is None:
            raise InputError(
                f"{type(splitter).__name__} keeps each group's rows together. Give each row's "
                "card, patient or machine as groups=..."
            )
        rows, folds, useful = np.arange(len(y)), np.full(len(y), -1), []
        for fold, (train, test) in enumerate(splitter.split(X, y, **params)):
            fresh = np.unique(rows[test][folds[test] < 0])
            folds[fresh] = fold
            if len(fresh):
                useful.append((rows[train], fresh))
        if not useful:
            raise InputError("cv holds no row out. Give a number of folds, or a splitter.")
        return cls(useful, rows[folds >= 0], folds[folds >= 0])


def held_out_scores(
    estimator: Any,
    X: Any,
    y: Any,
    held_out: HeldOut,
    column: int,
    params: Mapping[str, Any],
    n_jobs: int | None,
) -> Floats:
    """Return the score of each of `held_out.rows`, from a clone that was fitted without it."""
    useful = held_out.splits
    settings = {"cv": useful, "params": dict(params), "n_jobs": n_jobs, "error_score": "raise"}
    fitted = cross_validate(estimator, X, y, scoring=_unscored, return_estimator=True, **settings)
    scores = np.empty(len(y))
    for model, (train, test) in zip(fitted["estimator"], useful, strict=True):
        bridge.two_classes(model)
        features = _safe_indexing(X, test)
        if get_tags(estimator).input_tags.pairwise:  # Its columns are the rows it was fitted on.
            features = _safe_indexing(features, train, axis=1)
        scores[test] = bridge.scores(model, features, column)
    return scores[held_out.rows]


def refuse_guarantee(confidence: float | None, estimator: Any) -> None:
    """Refuse a guarantee for an estimator that is fitted anew in each fold."""
    if confidence is not None and not isinstance(estimator, FrozenEstimator):
        raise InputError(
            "A guarantee holds for one model on rows that it has not seen, and out-of-fold "
            "scores come from several. Fit the model on other rows, wrap it in "
            "FrozenEstimator, and give held-out rows here."
        )


def _unscored(estimator: Any, X: Any, y: Any) -> float:
    return 0.0
