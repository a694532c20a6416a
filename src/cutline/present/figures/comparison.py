"""A comparison's charts: every model on the same axes."""

from collections.abc import Mapping

import numpy as np

from cutline.metrics.estimate import Estimate
from cutline.present.figures.chart import (
    BLUE,
    GREY,
    Chart,
    amount_axis,
    axis,
    dots,
    label,
    whiskers,
)
from cutline.present.figures.curves import overlaid, ranking_charts
from cutline.present.figures.drawing import Drawing, Mark
from cutline.present.figures.scale import cost_range
from cutline.results.comparison import Comparison, Model


def charts(comparison: Comparison) -> dict[str, Chart]:
    """Return the overlaid curves, and the differences with their intervals."""
    models = {name: _drawing(name, model) for name, model in comparison.models.items()}
    cost = {"cost": _cost(models)} if comparison.context.prices else {}
    return cost | ranking_charts(models) | {"differences": _differences(comparison)}


def _drawing(name: str, model: Model) -> Drawing:
    point = model.point or model.at_equal_alerts
    return Drawing.of(model.context, Mark(label(name), [point]))


def _cost(models: Mapping[str, Drawing]) -> Chart:
    drawings = models.values()
    marked = [point for drawing in drawings for point in drawing.points]
    span = cost_range(
        np.concatenate([d.counts.cost for d in drawings]), [p.cost or 0 for p in marked]
    )
    reach = max(drawing.counts.alerts[drawing.counts.cost <= span[1]].max() for drawing in drawings)
    reach = reach or marked[0].fn + marked[0].tn
    return Chart(
        "Cost against the number of alerts",
        "Each model flags its riskiest scores first. Lower is better, and a dot marks the "
        "threshold that would be chosen for that model.",
        overlaid(models, lambda at: (at.alerts, at.cost)),
        {
            "xaxis": amount_axis("Alerts", range=[-0.02 * reach, 1.02 * reach]),
            "yaxis": amount_axis("Total cost", range=span),
        },
        wide=True,
    )


def _differences(comparison: Comparison) -> Chart:
    """Set each rival against the first model, in cost if there is one and otherwise in ROC-AUC."""
    first = next(iter(comparison.models))
    pairs = [pair for pair in comparison.differences if pair.a == first]
    gaps: list[Estimate] = [pair.cost or pair.roc_auc for pair in pairs]
    measure = "cost on new data" if pairs[0].cost else "area under the ROC curve"
    rows = list(range(len(pairs)))
    zero = {"zeroline": True, "zerolinecolor": GREY, "zerolinewidth": 1.5, "rangemode": "tozero"}
    names = {"tickvals": rows, "ticktext": [label(pair.b) for pair in pairs]}
    return Chart(
        "Is the difference real?",
        f"The first model’s {measure} minus each rival’s, with the range that chance "
        "allows. A range that crosses zero cannot tell the two apart.",
        [dots("Difference", [gap.value for gap in gaps], rows, BLUE) | {"error_x": whiskers(gaps)}],
        {
            "xaxis": axis(f"{label(first)} minus rival", **zero),
            "yaxis": axis(
                "", range=[len(rows) - 0.4, -0.6], showgrid=False, automargin=True, **names
            ),
            "showlegend": False,
        },
    )
