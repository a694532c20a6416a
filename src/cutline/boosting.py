"""Business measures as evaluation metrics for LightGBM and XGBoost. Neither is imported."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.api.measure import Measure, Rows, cost_names
from cutline.core.arguments.argument_types import (
    Column,
    Table,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted, listing, quote
from cutline.core.money.costs import Costs
from cutline.rules.rankings import RankBy
from cutline.sources.frames import select

__all__ = ["lightgbm_metric", "xgboost_metric"]

#: For each set of rows that is evaluated, a table with its row costs, and its labels.
RowCosts = Sequence[tuple[Table, Column]]


@suggests_spellings
def lightgbm_metric(
    measure: str,
    *,
    costs: Costs | None = None,
    floor: float | None = None,
    k: float | None = None,
    row_costs: RowCosts = (),
    positive: str | float | None = None,
    negative: str | float | None = None,
    prevalence: float | None = None,
    rank_by: RankBy = "score",
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_alerts: float | None = None,
    max_alert_rate: float | None = None,
    max_fpr: float | None = None,
    min_npv: float | None = None,
    min_value_recall: float | None = None,
) -> LightGbmMetric:
    """Return a metric for `feval=` of `lightgbm.train`, or `eval_metric=` of `LGBMClassifier.fit`.

    >>> metric = lightgbm_metric("min_cost", costs=Costs(fn=100, fp=5))
    >>> metric([1, 0, 0, 1, 0], [0.9, 0.7, 0.2, 0.6, 0.1])
    ('min_cost', 5.0, False)

    Any floors and ceilings hold in each set that is evaluated. A set that cannot meet them gets
    the measure's worst value.

    Args:
        measure: "min_cost", which needs `costs`; "recall_at_precision" or "precision_at_recall",
            which need `floor`; or a ratio among the k highest scores, such as "precision_at_k",
            which needs `k`.
        costs: What a miss and a false alarm cost. A cost that varies by row is given by name, as in
            `Costs(fn="amount", fp=5)`, and its values in `row_costs`.
        floor: The least precision for "recall_at_precision", or the least recall for
            "precision_at_recall".
        k: The number of alerts in each set of rows that is measured.
        row_costs: Where the costs name columns, a pair for each set that is evaluated, as in
            `eval_set`: a table or a dictionary with those columns, and the set's labels.
        positive: The label to catch, unless it is 1. A classifier numbers text labels in sorted
            order, which makes "ok" 1 and "fraud" 0, so give `negative` with a text label.
        negative: The label not to catch, unless it is 0.
        prevalence: Restate every figure at this real share of positives.
        rank_by: Order the rows by "score", or by "expected-loss": what checking each row is
            expected to save.
        min_precision: A floor on the share of alerts that are positive, from 0 to 1.
        min_recall: A floor on the share of positives that are flagged, from 0 to 1.
        max_alerts: A ceiling on the number of alerts in each set of rows that is measured.
        max_alert_rate: A ceiling on the share of rows that are flagged.
        max_fpr: A ceiling on the share of negatives that are flagged (the false positive rate).
        min_npv: A floor on the share of passed rows that are negative.
        min_value_recall: A floor on the share of the misses' cost that is caught. It needs `costs`.

    Returns:
        A callable that gives LightGBM the measure's name, its value, and whether more is better.

    Raises:
        InputError: The measure is unknown, lacks an argument, or has no use for one that is given.
    """
    return LightGbmMetric(Measure.of(locals()), row_costs, positive, negative)


@suggests_spellings
def xgboost_metric(
    measure: str,
    *,
    costs: Costs | None = None,
    floor: float | None = None,
    k: float | None = None,
    row_costs: RowCosts = (),
    positive: str | float | None = None,
    negative: str | float | None = None,
    prevalence: float | None = None,
    rank_by: RankBy = "score",
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_alerts: float | None = None,
    max_alert_rate: float | None = None,
    max_fpr: float | None = None,
    min_npv: float | None = None,
    min_value_recall: float | None = None,
) -> XgboostMetric:
    """Return a metric for `custom_metric=` of `xgboost.train`, or `eval_metric=` of its classifier.

    >>> metric = xgboost_metric("min_cost", costs=Costs(fn=100, fp=5))
    >>> metric([1, 0, 0, 1, 0], [0.9, 0.7, 0.2, 0.6, 0.1])
    5.0

    Any floors and ceilings hold in each set that is evaluated. A set that cannot meet them gets
    the measure's worst value.

    Args:
        measure: "min_cost", which needs `costs`; "recall_at_precision" or "precision_at_recall",
            which need `floor`; or a ratio among the k highest scores, such as "precision_at_k",
            which needs `k`.
        costs: What a miss and a false alarm cost. A cost that varies by row is given by name, as in
            `Costs(fn="amount", fp=5)`, and its values in `row_costs`.
        floor: The least precision for "recall_at_precision", or the least recall for
            "precision_at_recall".
        k: The number of alerts in each set of rows that is measured.
        row_costs: Where the costs name columns, a pair for each set that is evaluated, as in
            `eval_set`: a table or a dictionary with those columns, and the set's labels.
        positive: The label to catch, unless it is 1. A classifier numbers text labels in sorted
            order, which makes "ok" 1 and "fraud" 0, so give `negative` with a text label.
        negative: The label not to catch, unless it is 0.
        prevalence: Restate every figure at this real share of positives.
        rank_by: Order the rows by "score", or by "expected-loss": what checking each row is
            expected to save.
        min_precision: A floor on the share of alerts that are positive, from 0 to 1.
        min_recall: A floor on the share of positives that are flagged, from 0 to 1.
        max_alerts: A ceiling on the number of alerts in each set of rows that is measured.
        max_alert_rate: A ceiling on the share of rows that are flagged.
        max_fpr: A ceiling on the share of negatives that are flagged (the false positive rate).
        min_npv: A floor on the share of passed rows that are negative.
        min_value_recall: A floor on the share of the misses' cost that is caught. It needs `costs`.

    Returns:
        A callable that gives the measure. XGBoost stops at the lowest value, so a measure of which
        more is better is negated, and named as "neg_recall_at_k" is.

    Raises:
        InputError: The measure is unknown, lacks an argument, or has no use for one that is given.
    """
    return XgboostMetric(Measure.of(locals()), row_costs, positive, negative)


class _Metric:
    """A measure on evaluation sets. Neither library names the set, so it is known by its labels."""

    def __init__(self, measure: Measure, row_costs: RowCosts, positive: Any, negative: Any) -> None:
        self.measure, self._positive = measure, positive
        if (positive is None) != (negative is None) and positive not in (0, 1):
            raise InputError("Give both positive= and negative=, as their order numbers them.")
        #: The number that the library gives the positive class.
        self._code = int(positive != 0) if negative is None else int(positive > negative)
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
            own = _positives(labels, 1) if positive is None else np.ravel(labels) == positive
            known = self._amounts.setdefault(own.tobytes(), amounts)
            if not all(np.array_equal(known[name], amounts[name]) for name in names):
                raise InputError(
                    "Two sets in row_costs have the same labels in the same order, so they cannot "
                    "be told apart. Shuffle the rows of one."
                )

    def __repr__(self) -> str:
        return repr(self.measure)

    def value(self, first: Any, second: Any, weights: Any) -> float:
        """Return the measure for `train`'s scores and data set, or a classifier's y and scores."""
        labels, scores = first, second
        if _is_data_set(second):
            labels, scores, weights = second.get_label(), first, second.get_weight()
        positives, scores = _positives(labels, self._code), np.asarray(scores, dtype=np.float64)
        if self._positive is None and positives.mean() > 0.5:
            raise InputError(
                "Most rows are of class 1, so it may not be the one to catch: a classifier numbers "
                'text labels in sorted order.\nSay which you mean, as in positive="fraud", '
                'negative="ok", or positive=1.'
            )
        if self._amounts and positives.tobytes() not in self._amounts:
            raise InputError(
                f"A set of {counted(len(positives), 'row')} is being evaluated, and none in "
                "row_costs has its labels. Add that set, with its rows in the same order.\n"
                "lightgbm.cv and xgboost.cv make their own sets, so they take only fixed costs: "
                "loop over the folds with train."
            )
        weights = None if weights is None or not len(weights) else weights
        rows = Rows(positives, weights, self._amounts.get(positives.tobytes(), {}))
        return self.measure.of_scores(rows, scores if self._code else 1 - scores)


class LightGbmMetric(_Metric):
    """A metric for LightGBM: the measure's name, its value, and whether more is better."""

    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        return self.measure.name, self.value(first, second, weight), self.measure.sign > 0


class XgboostMetric(_Metric):
    """A metric for XGBoost: a loss, with its name for `train` and without it for a classifier."""

    def __init__(self, measure: Measure, *more: Any) -> None:
        super().__init__(measure, *more)
        self.__name__ = f"neg_{measure.name}" if measure.sign > 0 else measure.name

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        loss = -self.measure.sign * self.value(first, second, sample_weight)
        return (self.__name__, loss) if _is_data_set(second) else loss


def _is_data_set(value: Any) -> bool:
    return hasattr(value, "get_label")


def _positives(labels: Any, code: int) -> Any:
    given = np.ravel(labels)
    if not np.isin(given, (0, 1)).all():
        raise InputError(
            "A boosting metric takes labels of 0 and 1. For others, give positive= and negative=."
        )
    return given == code
