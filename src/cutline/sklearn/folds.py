"""Each row's score from a model that was fitted without it, under any splitter."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.model_selection import cross_validate
from sklearn.utils import _safe_indexing, get_tags

from cutline.core.arrays import Floats, Integers
from cutline.core.errors import InputError
from cutline.sklearn import bridge


def held_out_scores(
    estimator: Any,
    X: Any,
    y: Any,
    splits: Iterable[tuple[Any, Any]],
    column: int,
    params: Mapping[str, Any],
    n_jobs: int | None,
) -> tuple[Integers, Floats]:
    """Return the rows that are ever held out, and the score of each from the first time it is.

    A mean over several models would be steadier than the one model that the decision is for.
    """
    rows, seen, useful = np.arange(len(y)), np.zeros(len(y), dtype=bool), []
    for train, test in splits:
        fresh = np.unique(rows[test][~seen[test]])
        seen[fresh] = True
        if len(fresh):
            useful.append((rows[train], fresh))
    if not useful:
        raise InputError("cv holds no row out. Give a number of folds, or a splitter.")
    settings = {"cv": useful, "params": dict(params), "n_jobs": n_jobs, "error_score": "raise"}
    fitted = cross_validate(estimator, X, y, scoring=_unscored, return_estimator=True, **settings)
    scores = np.empty(len(y))
    for model, (train, test) in zip(fitted["estimator"], useful, strict=True):
        bridge.two_classes(model)
        features = _safe_indexing(X, test)
        if get_tags(estimator).input_tags.pairwise:  # Its columns are the rows it was fitted on.
            features = _safe_indexing(features, train, axis=1)
        scores[test] = bridge.scores(model, features, column)
    return rows[seen], scores[seen]


def _unscored(estimator: Any, X: Any, y: Any) -> float:
    return 0.0
