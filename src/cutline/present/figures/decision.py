"""A decision's charts."""

from cutline.present.figures.calibration import reliability_charts
from cutline.present.figures.chart import Chart
from cutline.present.figures.drawing import Drawing, Mark
from cutline.present.figures.fields import field_charts, saving_charts
from cutline.present.figures.thresholds import drawable, threshold_charts
from cutline.results.decision import Decision


def charts(decision: Decision) -> dict[str, Chart]:
    """Return the curves with the decision marked, and its cost where there are costs."""
    drawn = drawing(decision)
    return drawable(every_chart(decision, drawn), drawn)


def drawing(decision: Decision) -> Drawing:
    """Return the curve with the decision, and beside it these rows' own optimum if that differs."""
    point, optimum = decision.point, decision.file_optimum
    best = [optimum] if optimum.alerts != point.alerts else []
    today = decision.current if decision.rank_by == "score" else None
    others = [Mark("Today", [today])] if today else []
    return Drawing.of(decision.context, Mark("Decision", [point]), others, best)


def every_chart(decision: Decision, drawn: Drawing) -> dict[str, Chart]:
    """Return the charts, with empty ones for costs that a page may yet be given."""
    counts, goal = drawn.curve.counts, decision.goal
    found = threshold_charts(drawn, goal.allowed(counts) if goal.limits else None)
    if decision.rule.ranking.costs_used:  # Other costs would put the rows in another order.
        del found["cost_ratio"]
    asked = saving_charts(decision) | field_charts(decision)
    return asked | found | reliability_charts(decision.calibration)
