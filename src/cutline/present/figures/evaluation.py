"""The points that an evaluation's charts mark."""

from cutline.core.messages.numbers import amount, typed
from cutline.present.figures.drawing import Drawing, Mark
from cutline.results.answer import context_of
from cutline.results.evaluation import Evaluation
from cutline.results.fields import fields_of


def drawing(evaluation: Evaluation) -> Drawing:
    """Return the curve with each answer. The cheapest is chosen, or else the first asked for."""
    found, context = context_of(evaluation).reported, context_of(evaluation)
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
    first, *others = marks or [Mark("Chosen", [])]
    if len(first.points) > 1:
        first, others = Mark("First asked", first.points[:1]), marks
    return Drawing.of(context, first, others, reported=fields_of(evaluation).reported)
