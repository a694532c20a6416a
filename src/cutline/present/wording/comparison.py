"""What a comparison says."""

import math

from cutline.assessment.differences import Difference
from cutline.core.costs import how_to_give_costs
from cutline.core.errors import counted, quote
from cutline.core.numbers import amount, rough, share
from cutline.metrics.estimate import ranged
from cutline.present.document import Section, Table
from cutline.present.wording import points
from cutline.present.wording.names import NAMES, writer
from cutline.results.comparison import Comparison, Model


def sections(comparison: Comparison) -> list[Section]:
    """Return the verdicts, the models side by side, and each pair's differences."""
    recall = f"recall in {counted(comparison.alerts, 'alert')}"
    columns = [_figures(model, recall) for model in comparison.models.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    remarks = [points.data_sentence(comparison.context)]
    if not comparison.context.prices:
        remarks.append(f"To compare them in money, add {how_to_give_costs()}.")
    if len(comparison.differences) > 1:
        remarks.append("Each pair is judged alone, so with many pairs one may differ by chance.")
    verdicts = [difference.verdict for difference in comparison.differences]
    return [
        Section(None, [*verdicts, Table(["", *comparison.models], rows), *remarks]),
        *(_difference(difference, recall) for difference in comparison.differences),
    ]


def _figures(model: Model, recall: str) -> dict[str, str]:
    figures = {
        NAMES[area]: share(getattr(model, area))
        for area in ("roc_auc", "average_precision", "pr_auc")
    }
    figures[recall] = share(model.at_equal_alerts.recall)
    if model.point and model.expected_cost:
        threshold = model.point.threshold
        figures |= {
            "its own threshold": points.thresholds_of(model.context, [threshold])[threshold],
            "cost on these rows": amount(model.point.cost),
            "cost on new data": rough(model.expected_cost.value),
        }
    return figures


def _difference(difference: Difference, recall: str) -> Section:
    labels = {**NAMES, "recall": recall, "cost": "cost on new data"}
    rows = [
        [labels[name], writer(name)(estimate.value), ranged(estimate, writer(name))]
        for name in ("roc_auc", "average_precision", "pr_auc", "recall", "cost")
        if (estimate := getattr(difference, name))
    ]
    test = difference.roc_auc
    chance = "p < 0.0001" if test.p < 0.0001 else f"p = {test.p:.4f}"
    return Section(
        f"{quote(difference.a)} minus {quote(difference.b)}",
        [
            Table(["", "difference", "95% interval"], rows),
            "DeLong's test is undefined: the difference does not vary from row to row."
            if math.isnan(test.z)
            else f"DeLong's test on ROC-AUC: z = {test.z:.2f}, {chance}.",
        ],
    )
