"""An evaluation's page."""

from collections.abc import Sequence

from cutline.core.errors import listing
from cutline.core.numbers import amount
from cutline.present.figures.evaluation import drawing
from cutline.present.figures.thresholds import threshold_charts
from cutline.present.report import threshold
from cutline.present.report.page import Page, party_cards, source
from cutline.present.wording import points
from cutline.present.wording.evaluation import sections
from cutline.results.evaluation import Evaluation
from cutline.results.points import OperatingPoint
from cutline.rules.rankings import ByScore


def page(evaluation: Evaluation) -> Page:
    """Open on the cheapest threshold, or on the question about costs."""
    context, best, drawn = evaluation.context, evaluation.findings.min_cost, drawing(evaluation)
    headline, lead = (
        _cheapest(evaluation, best) if best else _unpriced(drawn.chosen.name, drawn.chosen.points)
    )
    intervals = {
        measure: evaluation.interval(measure, threshold=point.threshold)
        for point in drawn.chosen.points
        for measure in ("precision", "recall", "cost")
        if point is best and point.alerts
    }
    return Page(
        "Evaluation",
        source(context.origin),
        headline,
        lead,
        party_cards(intervals, "Allowing for chance"),
        threshold_charts(drawn),
        sections(evaluation),
        evaluation.notes,
        threshold.live(context, drawn, threshold.Original(ByScore.for_rows(context.origin))),
    )


def _cheapest(evaluation: Evaluation, best: OperatingPoint) -> tuple[str, list[str]]:
    text = points.thresholds_of(evaluation.context, [best.threshold])
    baselines = evaluation.findings.baselines
    rivals = [
        f"{amount(baselines[name].cost)} for flagging {name}"
        for name in ("nothing", "everything")
        if baselines[name].alerts != best.alerts
    ]
    return points.by_score(best.threshold, evaluation.context, text), [
        f"{points.catch(best)}. That costs {amount(best.cost)}, against {listing(rivals)}.",
        "No threshold is cheaper on this data. Expect new data to cost somewhat more, since the "
        "threshold was picked to suit these very rows.",
    ]


def _unpriced(name: str, asked: Sequence[OperatingPoint]) -> tuple[str, list[str]]:
    shown = (
        [f"The figures below are for the first question asked: {name.lower()}."] if asked else []
    )
    return "What does a miss cost, and a false alarm?", [
        "No threshold is recommended, because the best one depends on your costs.",
        "Enter both costs to find the cheapest, or drag the threshold to see what it does.",
        *shown,
    ]
