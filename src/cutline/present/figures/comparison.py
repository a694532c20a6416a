"""A comparison's charts: every model on the same axes."""

from collections.abc import Mapping
from itertools import cycle
from typing import cast

import numpy as np

from cutline.core.messages.names import apart
from cutline.core.messages.wording import capitalised, quote
from cutline.core.money.costs import CostMatrix
from cutline.present.chart import BLUE, DASHES, LONGEST_LABEL, SERIES, Chart, Spec, labels, literal
from cutline.present.figures import axes
from cutline.present.figures.curves import overlaid, ranking_charts
from cutline.present.figures.drawing import Drawing, Mark
from cutline.present.figures.traces import dots, line, whiskers
from cutline.present.wording.names import NAMES
from cutline.present.wording.ranges import scale_of
from cutline.results.answer import context_of
from cutline.results.comparison import Comparison, ranked


def charts(comparison: Comparison) -> dict[str, Chart]:
    """Return the overlaid curves, and the differences with their intervals."""
    short = labels(comparison.models)
    models = {name: _drawing(comparison, name, short[name]) for name in ranked(comparison)}
    cost = (
        {"cost": _cost(models)}
        if context_of(comparison).prices and not context_of(comparison).is_of_rules
        else {}
    )
    ratios = {"ratios": _cost_curves(comparison)} if comparison.scenarios else {}
    return ratios | {"differences": _differences(comparison)} | cost | ranking_charts(models)


def _drawing(comparison: Comparison, name: str, label: str) -> Drawing:
    context, model = context_of(comparison), comparison.models[name]
    marked = [] if context.is_of_rules else [model.point or model.at_equal_alerts]
    return Drawing.of(context.models[name], Mark(label, marked))


def _cost(models: Mapping[str, Drawing]) -> Chart:
    drawings = models.values()
    marked = [point for drawing in drawings for point in drawing.points]
    span = axes.cost_range(
        np.concatenate([d.counts.cost for d in drawings]), [p.cost or 0 for p in marked]
    )
    reach = max(drawing.counts.alerts[drawing.counts.cost <= span[1]].max() for drawing in drawings)
    reach = reach or marked[0].fn + marked[0].tn
    return Chart(
        "Cost against the number of alerts",
        "Each model flags its riskiest scores first. Lower is better, and a dot marks the "
        "threshold that would be chosen for that model." + next(iter(drawings)).remark,
        overlaid(models, lambda at: (at.alerts, at.cost)),
        {
            "xaxis": axes.amount_axis("Alerts", range=[-0.02 * reach, 1.02 * reach]),
            "yaxis": axes.money_axis("Total cost", range=span),
        },
    )


def _cost_curves(comparison: Comparison) -> Chart:
    """Draw each model's cost against the ratio of the costs (Drummond and Holte 2006)."""
    found, short, traces = comparison.scenarios, labels(comparison.models), []
    context = context_of(comparison)
    scale = scale_of(found, cast(CostMatrix, context.origin.costs), context.money)
    for name, colour, dash in zip(ranked(comparison), cycle(SERIES), cycle(DASHES)):
        costs = [each.costs[name] for each in found]
        leads = [at for at, each in enumerate(found) if each.leader == name]
        marks = dots(short[name], np.take(scale.values, leads), np.take(costs, leads), colour)
        traces += [
            line(short[name], scale.values, costs, colour, dash=dash),
            marks | {"showlegend": False},
        ]
    marked = sorted({scale.values[at] for at in (0, len(found) // 2, -1)})  # More crowd a phone.
    ticks: Spec = {"tickvals": marked, "ticktext": [literal(scale.write(each)) for each in marked]}
    ticks |= {"ticklabeloverflow": "allow", "automargin": True}
    spacing = "log" if min(scale.values) > 0 else "linear"
    return Chart(
        "Which model is cheapest, over the ranges of the costs",
        "Each model under its own best rule at each of the costs. Lower is better. A dot marks a "
        "clear lead, and where there is none this data cannot tell the best models apart.",
        traces,
        {
            "xaxis": axes.axis(literal(capitalised(scale.name)), type=spacing, **ticks),
            "yaxis": axes.money_axis("Total cost"),
        },
        wide=True,
    )


def _differences(comparison: Comparison) -> Chart:
    """Set each rival against the best model, in the measure that decides."""
    models, measure = comparison.models, comparison.measure
    best, *rivals = ranked(comparison)
    pairs = {
        (pair.a, pair.b): pair.maximized or getattr(pair, measure)
        for pair in comparison.differences
    }
    pairs |= {(b, a): gap.times(-1) for (a, b), gap in pairs.items()}
    gaps = [pairs[rival, best] for rival in rivals]
    trace = dots("Difference", [gap.value for gap in gaps], list(range(len(gaps))), BLUE)
    name = quote(apart(models, LONGEST_LABEL)[best])
    across = (
        axes.money_axis(literal(f"Extra cost over {name}"))
        if measure == "cost"
        else axes.axis(literal(f"Difference in {NAMES[measure]} from {name}"))
    )
    span = axes.spanning([0, *(end for gap in gaps for end in (gap.value, gap.low, gap.high))])
    caption = (
        f"Each model’s {NAMES[measure]} less that of {name}, with the "
        "range that chance allows. A range that crosses zero cannot tell the two apart."
    )
    if len(rivals) > 1:
        caption += " The verdict is stricter, since there are several pairs."
    return Chart(
        "Is the difference real?",
        caption,
        [trace | {"error_x": whiskers(gaps), "hoverinfo": "x"}],
        {
            "xaxis": across | axes.ZERO | {"range": span},
            **axes.named_rows(rivals, models),
            "showlegend": False,
        },
        wide=bool(context_of(comparison).prices) or len(rivals) > axes.FEW_ROWS,
    )
