"""A queue's charts: each period against its capacity, and what other capacities would do."""

import numpy as np

from cutline.metrics.curve import spread
from cutline.present.chart import BLUE, GREEN, GREY, ORANGE, PURPLE, Chart, Spec
from cutline.present.figures.axes import amount_axis, money_axis, share_axis
from cutline.present.figures.fields import reliability_charts
from cutline.present.figures.periods import Timeline, cost_by_period
from cutline.present.figures.traces import dots, line
from cutline.present.wording.names import rounding_remark
from cutline.results.answer import context_of
from cutline.results.queue import Queue
from cutline.results.queue_context import capacity_frame

_MOST_CAPACITIES = 600


def charts(queue: Queue) -> dict[str, Chart]:
    """Return the charts, with the present capacity marked."""
    timeline, priced = (
        Timeline.of(queue.periods, context_of(queue).rule.per),
        queue.total.cost is not None,
    )
    costs = (
        {"period_cost": cost_by_period(timeline, context_of(queue)), "capacity_cost": _cost(queue)}
        if priced
        else {}
    )
    return {
        "periods": _cases(timeline),
        **costs,
        "capacity_recall": _recall(queue, wide=not priced),
        "workload": _workload(timeline, wide=queue.calibration is None),
        **reliability_charts(queue.calibration),
    }


def _cases(timeline: Timeline) -> Chart:
    periods, per = timeline.periods, timeline.per
    overflow = periods["missed_for_capacity"]
    layers = [
        timeline.stack("Caught", periods["tp"], BLUE, uid="caught"),
        timeline.stack("Missed for want of capacity", overflow, ORANGE, uid="overflow"),
    ]
    if (unqueued := (periods["fn"] - overflow).round(9)).sum():
        layers.append(timeline.stack("Missed, never queued", unqueued, GREY))
    return Chart(
        f"Real cases, {per} by {per}",
        f"How many the team reaches within each {per}’s capacity, and how many lie beyond it."
        + timeline.remark,
        layers,
        _stacked(timeline, "Real cases"),
        wide=True,
    )


def _workload(timeline: Timeline, *, wide: bool) -> Chart:
    periods = timeline.periods
    sizes = timeline.spaced(periods["capacity"])
    capacity = line("Capacity", timeline.starts, sizes, ORANGE, shape="hvh")
    return Chart(
        "Checks against capacity",
        f"The cases checked each {timeline.per}. A gap under the line is capacity that goes unused."
        + timeline.remark,
        [
            timeline.stack("Real", periods["tp"], BLUE, uid="caught"),
            timeline.stack("False alarms", periods["fp"], GREY, uid="alarms"),
            capacity | {"uid": "capacity", "mode": timeline.mode},
        ],
        _stacked(timeline, "Cases checked"),
        wide=wide,
    )


def _stacked(timeline: Timeline, title: str) -> Spec:
    return timeline.layout(amount_axis(title, rangemode="tozero"), barmode="stack", bargap=0.3)


def _cost(queue: Queue) -> Chart:
    best = queue.best_capacity
    marks = [] if best is None else [_mark(queue, "Cheapest", best, "cost", GREEN, "diamond-open")]
    return Chart(
        "Cost against capacity",
        "More checks catch more, until their false alarms cost more than the cases they stop."
        + rounding_remark(context_of(queue)),
        [_line(queue, "cost", BLUE) | {"showlegend": False}, *marks, _now(queue, "cost")],
        {"xaxis": _capacity_axis(queue), "yaxis": money_axis("Total cost"), "showlegend": True},
    )


def _recall(queue: Queue, *, wide: bool) -> Chart:
    return Chart(
        "Recall against capacity",
        "Recall is the share of real cases caught. Precision is the share of checks that find one.",
        [
            _line(queue, "precision", BLUE),
            _line(queue, "recall", PURPLE, "dash"),
            _now(queue, "recall"),
        ],
        {"xaxis": _capacity_axis(queue), "yaxis": share_axis("Share")},
        wide=wide,
    )


def _capacity_axis(queue: Queue) -> Spec:
    return amount_axis(f"Capacity per {context_of(queue).rule.per}")


def _line(queue: Queue, measure: str, colour: str, dash: str = "solid") -> Spec:
    table = capacity_frame(context_of(queue).shown_capacities)
    drawn = table[spread(np.arange(table.height, dtype=float), _MOST_CAPACITIES).astype(int)]
    x, y = drawn["capacity"].to_numpy(), drawn[measure].to_numpy()
    mode = "lines+markers" if context_of(queue).rule.skip_caught else "lines"
    return line(measure.title(), x, y, colour, dash=dash, mode=mode)


def _now(queue: Queue, measure: str) -> Spec:
    return _mark(queue, "Now", context_of(queue).rule.size, measure) | {"uid": "chosen"}


def _mark(queue: Queue, name: str, capacity: int, measure: str, *look: str) -> Spec:
    row = queue.capacity_table.filter(capacity=capacity)
    return dots(name, [capacity], row[measure].to_numpy(), *look)
