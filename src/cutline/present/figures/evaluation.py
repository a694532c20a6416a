"""An evaluation's charts."""

from cutline.core.numbers import amount, typed
from cutline.present.figures.chart import Chart
from cutline.present.figures.drawing import Drawing, Mark
from cutline.present.figures.fields import field_charts
from cutline.present.figures.thresholds import drawable, threshold_charts
from cutline.results.evaluation import Evaluation


def charts(evaluation: Evaluation) -> dict[str, Chart]:
    """Return the curves, and the cost and the confusion matrix where there are any."""
    drawn = drawing(evaluation)
    return field_charts(evaluation) | drawable(threshold_charts(drawn), drawn)


def drawing(evaluation: Evaluation) -> Drawing:
    """Return the curve with each answer. The cheapest is chosen, or else the first asked for."""
    found, context = evaluation.findings, evaluation.context
    marks = [Mark("Cheapest", [found.min_cost])] if found.min_cost else []
    if found.at:
        name = f"At {typed(found.at[0].threshold)}" if len(found.at) == 1 else "Thresholds asked"
        marks.append(Mark(name, found.at))
    if point := found.recall_at_precision:
        marks.append(Mark(f"Precision ≥ {typed(found.min_precision or 0)}", [point]))
    if point := found.precision_at_recall:
        marks.append(Mark(f"Recall ≥ {typed(found.min_recall or 0)}", [point]))
    if found.top_k:
        name = f"Top {amount(found.top_k[0].k)}" if len(found.top_k) == 1 else "Top k"
        marks.append(Mark(name, found.top_k))
    if not marks:
        return Drawing.of(context, Mark("Chosen", []))
    first, *others = marks
    if len(first.points) > 1:
        return Drawing.of(context, Mark("First asked", first.points[:1]), marks)
    return Drawing.of(context, first, others)
