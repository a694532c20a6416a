"""Charts of what the choice of a threshold does."""

import numpy as np

from cutline.core.numeric.arrays import Bools, Floats
from cutline.present.chart import BLUE, GREEN, PURPLE, Chart, Spec, tint
from cutline.present.figures.axes import axis, cost_range, money_axis, share_axis, threshold_range
from cutline.present.figures.curves import ranking_charts
from cutline.present.figures.drawing import Drawing
from cutline.present.figures.matrix import matrix
from cutline.present.figures.traces import dots, line

#: The multiples of the cost of a miss at which the best threshold is shown.
MULTIPLES = 10 ** np.linspace(-1.5, 1.5, 49)
#: Nothing changes between two scores, so lines against the threshold are staircases.
_STEPS = "hv"


def threshold_charts(drawing: Drawing, allowed: Bools | None = None) -> dict[str, Chart]:
    """Return every chart of one model. Without costs, the two that need them are empty."""
    return {
        "cost": _cost(drawing, allowed),
        "tradeoff": _tradeoff(drawing),
        "confusion": matrix(next(iter(drawing.chosen.points), None)),
        **ranking_charts({"Model": drawing}),
        "cost_ratio": _cost_ratio(drawing, allowed),
    }


def _threshold_axis(drawing: Drawing) -> Spec:
    span = threshold_range(drawing.curve, [point.threshold for point in drawing.points])
    return axis("Threshold", range=span, hoverformat=".4~g")


def _cost(drawing: Drawing, allowed: Bools | None) -> Chart:
    priced = bool(drawing.counts.prices)
    cost = drawing.counts.cost if priced else np.empty(0)
    curve = line("Cost", drawing.thresholds, cost, shape=_STEPS, showlegend=False)
    marks = drawing.markers(lambda point: (point.threshold, point.cost))
    span = cost_range(cost, [point.cost or 0 for point in drawing.points]) if priced else [0.0, 1.0]
    return Chart(
        "Cost at each threshold",
        f"A row raises an alert when its {drawing.noun} is the threshold "
        f"{drawing.curve.direction.onwards}. "
        "Flag too much and false alarms add up; too little and misses do. Shading shows where this "
        "data meets every limit, if any are set." + drawing.remark,
        [_band(drawing.curve.thresholds, allowed, span), curve | {"uid": "curve"}, *marks],
        {
            "xaxis": _threshold_axis(drawing),
            "yaxis": money_axis("Total cost", range=span),
            "showlegend": True,
        },
        wide=True,
        is_blank=not priced,
    )


def _band(thresholds: Floats, allowed: Bools | None, span: list[float]) -> Spec:
    """Shade each run of allowed thresholds, down to the next score, which is not allowed."""
    flags = np.zeros(1) if allowed is None else allowed[1:]
    changes = np.flatnonzero(np.diff(flags.astype(int), prepend=0, append=0)) + 1
    edges = thresholds[np.minimum(changes, len(thresholds) - 1)]
    return line(
        "Meets every limit",
        np.repeat(edges, 2),
        [*span, *span[::-1]] * (len(edges) // 2),
        uid="allowed",
        mode="none",
        fill="toself",
        fillcolor=tint(GREEN, 0.2),
        hoverinfo="skip",
    )


def _tradeoff(drawing: Drawing) -> Chart:
    x, counts, chosen = drawing.thresholds, drawing.counts, drawing.chosen
    at = [point.threshold for point in chosen.points for _ in range(2)]
    heights = [value for point in chosen.points for value in (point.precision, point.recall)]
    return Chart(
        "Precision and recall at each threshold",
        "A stricter threshold tends to make more of the alerts real (precision), and catches fewer "
        "of the real cases (recall).",
        [
            line("Precision", x, counts.precision, BLUE, shape=_STEPS),
            line("Recall", x, counts.recall, PURPLE, dash="dash", shape=_STEPS),
            dots(chosen.name, at, heights) | {"uid": "chosen"},
        ],
        {"xaxis": _threshold_axis(drawing), "yaxis": share_axis("Share")},
    )


def _cost_ratio(drawing: Drawing, allowed: Bools | None) -> Chart:
    curve = drawing.curve
    best = np.full(len(MULTIPLES), np.nan)
    if curve.counts.prices:
        best = curve.cheapest_if_misses_cost(MULTIPLES, allowed)
    span = threshold_range(
        curve, [*best[np.isfinite(best)], *(p.threshold for p in drawing.points)]
    )
    is_flat = len(np.unique(best[np.isfinite(best)])) < 2
    ticks = {"tickvals": [0.1, 0.3, 1, 3, 10], "ticktext": ["×0.1", "×0.3", "as set", "×3", "×10"]}
    return Chart(
        "If a miss cost more, or less",
        "The cheapest threshold within the limits as the ratio of a miss to a false alarm "
        "changes. Where the line is flat, rough costs are enough. A gap means flag nothing.",
        [
            line("Cheapest threshold", MULTIPLES, best, uid="curve"),
            dots("At the costs as set", [1], [best[len(best) // 2]]) | {"uid": "chosen"},
        ],
        {
            "xaxis": axis("Cost of a miss", type="log", range=[-1.55, 1.55], hoverformat=".2~f")
            | ticks,
            "yaxis": axis("Threshold", hoverformat=".4~g", **({"range": span} if is_flat else {})),
            "showlegend": True,
        },
        is_blank=not curve.counts.prices,
    )
