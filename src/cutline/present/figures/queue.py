"""A queue's charts: each period against its capacity, and what other capacities would do."""

import datetime
from typing import TYPE_CHECKING

import numpy as np

from cutline.metrics.curve import spread
from cutline.present.figures.calibration import reliability_charts
from cutline.present.figures.chart import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    Chart,
    Spec,
    amount_axis,
    dots,
    line,
    share_axis,
)
from cutline.present.figures.periods import MOST_PERIODS, latest_only, stack, time_axis
from cutline.results.queue import Queue

if TYPE_CHECKING:
    import polars as pl

_MOST_CAPACITIES = 600


def charts(queue: Queue) -> dict[str, Chart]:
    """Return the charts, with the present capacity marked."""
    periods = queue.periods.tail(MOST_PERIODS)
    cost = {"capacity_cost": _cost(queue)} if queue.total.cost is not None else {}
    return {
        "periods": _cases(queue, periods),
        **cost,
        "capacity_recall": _recall(queue, wide=not cost),
        "workload": _workload(queue, periods),
        **reliability_charts(queue.calibration),
    }


def _cases(queue: Queue, periods: "pl.DataFrame") -> Chart:
    starts, per = periods["period"].to_list(), queue.rule.per
    overflow = periods["missed_for_capacity"]
    layers = [
        stack("Caught", starts, periods["tp"].to_numpy(), BLUE, uid="caught"),
        stack("Missed for want of capacity", starts, overflow.to_numpy(), ORANGE, uid="overflow"),
    ]
    if (unqueued := (periods["fn"] - overflow).round(9)).sum():
        layers.append(stack("Missed, never queued", starts, unqueued.to_numpy(), GREY))
    return Chart(
        f"Real cases, {per} by {per}",
        f"How many the team reaches within each {per}’s capacity, and how many lie beyond it."
        + latest_only(queue.periods.height),
        layers,
        _stacked(starts, per, "Real cases"),
        wide=True,
    )


def _workload(queue: Queue, periods: "pl.DataFrame") -> Chart:
    starts, per = periods["period"].to_list(), queue.rule.per
    capacity = line("Capacity", starts, periods["capacity"].to_numpy(), ORANGE, shape="hvh")
    return Chart(
        "Checks against capacity",
        f"The cases checked each {per}. A gap under the line is capacity that goes unused."
        + latest_only(queue.periods.height),
        [
            stack("Real", starts, periods["tp"].to_numpy(), BLUE, uid="caught"),
            stack("False alarms", starts, periods["fp"].to_numpy(), GREY, uid="alarms"),
            capacity | {"uid": "capacity"} | ({"mode": "markers"} if len(starts) == 1 else {}),
        ],
        _stacked(starts, per, "Cases checked"),
        wide=queue.calibration is None,
    )


def _stacked(starts: list[datetime.date], per: str, title: str) -> Spec:
    axes = {"xaxis": time_axis(starts, per), "yaxis": amount_axis(title, rangemode="tozero")}
    return axes | {"barmode": "stack", "bargap": 0.3}


def _cost(queue: Queue) -> Chart:
    best = queue.best_capacity
    marks = [] if best is None else [_mark(queue, "Cheapest", best, "cost", GREEN, "diamond-open")]
    return Chart(
        "Cost against capacity",
        "More checks catch more, until their false alarms cost more than the cases they stop.",
        [_line(queue, "cost", BLUE) | {"showlegend": False}, *marks, _now(queue, "cost")],
        {"xaxis": _capacity_axis(queue), "yaxis": amount_axis("Total cost"), "showlegend": True},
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
    return amount_axis(f"Capacity per {queue.rule.per}")


def _line(queue: Queue, measure: str, colour: str, dash: str = "solid") -> Spec:
    table = queue.capacity_table
    drawn = table[spread(np.arange(table.height, dtype=float), _MOST_CAPACITIES).astype(int)]
    x, y = drawn["capacity"].to_numpy(), drawn[measure].to_numpy()
    return line(measure.title(), x, y, colour, dash=dash)


def _now(queue: Queue, measure: str) -> Spec:
    return _mark(queue, "Now", max(queue.rule.capacities), measure) | {"uid": "chosen"}


def _mark(queue: Queue, name: str, capacity: int, measure: str, *look: str) -> Spec:
    row = queue.capacity_table.filter(capacity=capacity)
    return dots(name, [capacity], row[measure].to_numpy(), *look)
