"""A decision's charts."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.present.chart import BLUE, GREY, Chart
from cutline.present.figures.axes import FEW_ROWS, axis, named_rows, share_axis, spanning
from cutline.present.figures.drawing import MOST_DRAWN, Drawing, Mark
from cutline.present.figures.fields import field_charts, reliability_charts, saving_charts
from cutline.present.figures.matrix import matrix
from cutline.present.figures.thresholds import threshold_charts
from cutline.present.figures.traces import dots, line, reference
from cutline.results.answer import context_of
from cutline.results.decision import Decision, reported_thresholds

_MOST_SEGMENTS = 20


def drawing(decision: Decision) -> Drawing:
    """Return the curve with the decision, and beside it these rows' own optimum if that differs."""
    point, optimum = decision.point, decision.file_optimum
    best = [optimum] if optimum.alerts != point.alerts and decision.worst_regret is None else []
    today = decision.current if decision.rank_by == "score" else None
    others = [Mark("Today", [today])] if today else []
    return Drawing.of(
        context_of(decision), Mark("Decision", [point]), others, best, reported_thresholds(decision)
    )


def charts(decision: Decision, drawing: Callable[[], Drawing]) -> dict[str, Chart]:
    """Return the curves with the decision marked, or each segment's threshold."""
    if context_of(decision).is_by_segment:
        return _by_segment(decision)
    drawn = drawing()
    found = threshold_charts(
        drawn,
        context_of(decision).allows(drawn.curve) if context_of(decision).goal.limits else None,
    )
    if context_of(
        decision
    ).rule.ranking.costs_used:  # Other costs would put the rows in another order.
        del found["cost_ratio"]
    asked = _regret(decision, drawn) | saving_charts(decision) | field_charts(decision)
    return asked | found | reliability_charts(decision.calibration)


def _regret(decision: Decision, drawn: Drawing) -> dict[str, Chart]:
    if (curves := context_of(decision).regrets(drawn.curve)) is None:
        return {}
    thresholds, regrets = curves
    worst = decision.worst_regret or 0
    near = np.flatnonzero(regrets.max(axis=0) <= (top := 3 * worst + 0.02))
    kept = near[:: len(near) // MOST_DRAWN + 1]
    x = thresholds[kept]
    ends = [
        line("At the ends of the ranges", x, own[kept], GREY, dash="dot", showlegend=not at)
        for at, own in enumerate(regrets)
    ]
    chart = Chart(
        "What each threshold risks",
        "How much more than the best it costs, for each way that the costs may truly be. The "
        "decision is the threshold whose worst case is least." + drawn.remark,
        [
            *ends,
            line("At worst", x, regrets.max(axis=0)[kept]),
            dots("Decision", [drawn.curve.shown(decision.threshold)], [worst]),
        ],
        {
            "xaxis": axis("Threshold", hoverformat=".4~g"),
            "yaxis": share_axis("Above the best", range=[0, top]),
        },
        wide=True,
    )
    return {"regret": chart}


def _by_segment(decision: Decision) -> dict[str, Chart]:
    """Return each segment's threshold beside the common one, and the confusion matrix."""
    drawn = [each for each in context_of(decision).own_segments if math.isfinite(each.threshold)][
        :_MOST_SEGMENTS
    ]
    rows = list(range(len(drawn)))
    common, *each_own = context_of(decision).shown(
        [decision.threshold, *(s.threshold for s in drawn)]
    )
    thresholds = Chart(
        "Each segment’s threshold",
        f"{len(drawn)} of the {len(decision.thresholds):,} segments: the largest that flag "
        "anything. A segment leaves the common threshold as far as its own rows give reason to.",
        [
            reference("Common", [common] * 2, [-0.9, len(rows) - 0.6]),
            dots("Its own", each_own, rows, BLUE) | {"hoverinfo": "x"},
        ],
        {
            "xaxis": axis("Threshold", hoverformat=".4~g", range=spanning([common, *each_own])),
            **named_rows([each.segment or "(blank)" for each in drawn]),
        },
        wide=len(drawn) > FEW_ROWS,
    )
    confusion = replace(matrix(decision.point), wide=thresholds.wide)
    own = {"thresholds": thresholds, "confusion": confusion}
    return saving_charts(decision) | own | field_charts(decision)
