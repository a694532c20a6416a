"""A review's charts: promised against delivered, and why the cost changed."""

from dataclasses import replace

from cutline.assessment.monitoring.periods import YOUNG
from cutline.core.money.costs import CELLS
from cutline.present.chart import BLUE, GREEN, GREY, ORANGE, PURPLE, Chart, literal
from cutline.present.figures.axes import axis, money_axis, share_axis
from cutline.present.figures.matrix import matrix
from cutline.present.figures.periods import Timeline, completeness_charts, cost_by_period
from cutline.present.figures.traces import dots, line, whiskers
from cutline.present.wording.labels import left_out
from cutline.present.wording.names import CAUSE_NAMES, signed
from cutline.results.answer import context_of
from cutline.results.review import Review


def charts(review: Review) -> dict[str, Chart]:
    """Return the split of the change in cost, the rates, and each period where there are times."""
    if not context_of(review).is_known:
        return (
            {}
            if review.periods is None
            else completeness_charts(review.periods, review.per or "day")
        )
    found = {"change": _change(review)} if review.change else {}
    point = review.delivered
    if context_of(review).is_estimated:  # An estimate has no hundredths of a row to show.
        point = replace(point, **{cell: round(getattr(point, cell)) for cell in CELLS})
    found |= {"promised": _promised(review), "confusion": matrix(point)}
    if review.periods is None:
        return found
    per, priced = review.per or "day", review.delivered.cost is not None
    judged = review.periods.filter(review.periods["complete"] >= YOUNG)
    if judged.height >= min(2, review.periods.height):
        young = left_out(review.periods.height - judged.height, per)
        timeline = Timeline.of(judged, per)
        found["periods"] = _rates(timeline, young)
        found |= (
            {"period_cost": cost_by_period(timeline, context_of(review), young)} if priced else {}
        )
    return found | completeness_charts(review.periods, per)


def _change(review: Review) -> Chart:
    promised, money = review.promised["cost"].value, context_of(review).money
    parts = [review.change_intervals[cause].value for cause in CAUSE_NAMES]
    names = ["Promised", *(cause.title() for cause in CAUSE_NAMES), "Delivered"]
    changes = [signed(money, part) for part in parts]
    amounts = map(
        literal, [money.rough(promised), *changes, money.rough(review.delivered.cost or 0)]
    )
    steps = {
        "type": "waterfall",
        "name": "Cost",
        "orientation": "h",
        "x": [promised, *parts, 0],
        # Amounts stand by the names, where a narrow screen cannot shrink or cover them.
        "y": [f"{name}<br><b>{amount}</b>" for name, amount in zip(names, amounts, strict=True)],
        "measure": ["absolute", *["relative"] * len(parts), "total"],
        "hoverinfo": "y",
        "connector": {"line": {"color": GREY, "width": 1}},
    }
    colours = {"increasing": ORANGE, "decreasing": GREEN, "totals": BLUE}
    return Chart(
        "From the promised cost to the delivered one",
        "The promise is for as many rows as these. Prevalence is the share that are real cases, "
        "model how well the rule catches them, and costs what errors cost.",
        [steps | {kind: {"marker": {"color": colour}} for kind, colour in colours.items()}],
        {
            "xaxis": money_axis("Total cost", automargin=True),
            "yaxis": axis("", automargin=True, showgrid=False, autorange="reversed"),
            "waterfallgap": 0.35,
            "height": 310,
        },
        wide=True,
    )


def _promised(review: Review) -> Chart:
    measures, names = ("precision", "recall"), ["Precision", "Recall"]
    promises = [review.promised[measure] for measure in measures]
    promised = dots("Promised", [0, 1], [each.value for each in promises], BLUE, "square-open")
    traces = [
        promised | {"error_y": whiskers(promises)},
        dots("Delivered", [0.12, 1.12], [getattr(review.delivered, m) for m in measures]),
    ]
    floors = [review.limits.get(f"min_{measure}") for measure in measures]
    traces = [trace | {"hoverinfo": "y"} for trace in traces]
    if any(floors):
        x = [end for place in range(2) for end in (place - 0.2, place + 0.32, None)]
        y = [floor and floor.limit for floor in floors for _ in range(3)]
        traces.append(line("Floor", x, y, GREY, dash="dash"))
    return Chart(
        "Promised against delivered",
        "Precision is the share of alerts that are real, and recall the share of real cases "
        "caught. The whiskers show the range that was promised.",
        traces,
        {
            "xaxis": axis(
                "", range=[-0.5, 1.6], tickvals=[0.06, 1.06], ticktext=names, showgrid=False
            ),
            "yaxis": share_axis("Share"),
        },
    )


def _rates(timeline: Timeline, young: str) -> Chart:
    periods, per = timeline.periods, timeline.per
    alerts, cases = (periods["tp"] + periods[cell] for cell in ("fp", "fn"))
    return Chart(
        f"Precision and recall, {per} by {per}",
        "A steady slide means drift. A gap means no alerts, or no real cases."
        + timeline.trend_remark
        + young,
        [
            *timeline.trend("Precision", periods["precision"], BLUE, alerts),
            *timeline.trend("Recall", periods["recall"], PURPLE, cases, dash="dash"),
        ],
        timeline.layout(share_axis("Share")),
        wide=True,
    )
