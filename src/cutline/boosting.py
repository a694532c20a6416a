"""Business measures as evaluation metrics for LightGBM and XGBoost. Neither is imported."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.api.measure import Measure, Rows, cost_names
from cutline.core.errors import InputError, counted, listing, quote
from cutline.sources.frames import select

__all__ = ["lightgbm_metric", "xgboost_metric"]

#: For each set of rows that is evaluated, a table with its row costs, and its labels.
RowCosts = Sequence[tuple[Any, Any]]


def lightgbm_metric(measure: str, *, row_costs: RowCosts = (), **options: Any) -> "LightGbmMetric":
    """Return a metric for `feval=` of `lightgbm.train`, or `eval_metric=` of `LGBMClassifier.fit`.

    Args:
        measure, **options: As for `cutline.sklearn.scorer`. The positive class is 1.
        row_costs: Where costs name columns, a pair for each set that is evaluated, as in
            `eval_set`: a table or a dictionary with those columns, and the set's labels.
    """
    return LightGbmMetric(Measure.named(measure, **options), row_costs)


def xgboost_metric(measure: str, *, row_costs: RowCosts = (), **options: Any) -> "XgboostMetric":
    """Return a metric for `custom_metric=` of `xgboost.train`, or `eval_metric=` of its classifier.

    The arguments are those of `lightgbm_metric`. XGBoost stops at the lowest value, so a measure
    of which more is better is negated, and named as "neg_recall_at_k" is.
    """
    return XgboostMetric(Measure.named(measure, **options), row_costs)


class _Metric:
    """Neither library says which set it is asking about, so a set is known by its labels."""

    def __init__(self, measure: Measure, row_costs: RowCosts) -> None:
        self.measure = measure
        self._amounts: dict[bytes, dict[str, Any]] = {}
        if not (names := cost_names(measure.costs)):
            return
        if not row_costs:
            raise InputError(
                f"The costs name {listing(map(quote, names))}. Give each evaluated set's values "
                "and labels, as in row_costs=[(valid_rows, valid_labels)]."
            )
        for table, labels in row_costs:
            columns = select(table, {name: name for name in names})
            amounts = {name: np.array(each, dtype=np.float64) for name, each in columns.items()}
            known = self._amounts.setdefault(_positives(labels).tobytes(), amounts)
            if not all(np.array_equal(known[name], amounts[name]) for name in names):
                raise InputError(
                    "Two sets in row_costs have the same labels in the same order, so they cannot "
                    "be told apart. Shuffle the rows of one."
                )

    def __repr__(self) -> str:
        return repr(self.measure)

    def value(self, first: Any, second: Any, weights: Any) -> float:
        """Measure scores and their data set, as `train` gives them, or else labels and scores."""
        labels, scores = first, second
        if _is_data_set(second):
            labels, scores, weights = second.get_label(), first, second.get_weight()
        positives = _positives(labels)
        if self._amounts and positives.tobytes() not in self._amounts:
            raise InputError(
                f"A set of {counted(len(positives), 'row')} is being evaluated, and none in "
                "row_costs has its labels. Add that set, with its rows in the same order."
            )
        weights = None if weights is None or not len(weights) else weights
        rows = Rows(positives, weights, self._amounts.get(positives.tobytes(), {}))
        return self.measure.of_scores(rows, np.asarray(scores, dtype=np.float64))


class LightGbmMetric(_Metric):
    """Gives the measure's name, its value, and whether more is better."""

    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        return self.measure.name, self.value(first, second, weight), self.measure.sign > 0


class XgboostMetric(_Metric):
    """Gives a value of which less is better: with its name to `train`, and bare to a classifier."""

    def __init__(self, measure: Measure, row_costs: RowCosts) -> None:
        super().__init__(measure, row_costs)
        self.__name__ = f"neg_{measure.name}" if measure.sign > 0 else measure.name

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        loss = -self.measure.sign * self.value(first, second, sample_weight)
        return (self.__name__, loss) if _is_data_set(second) else loss


def _is_data_set(value: Any) -> bool:
    return hasattr(value, "get_label")


def _positives(labels: Any) -> Any:
    given = np.ravel(labels)
    if not np.isin(given, (0, 1)).all():
        raise InputError(
            "A boosting metric takes labels of 0 and 1, with 1 for the class to catch."
        )
    return given == 1
