"""The charts of a rule with several actions."""

from itertools import cycle

import numpy as np

from cutline.present.figures.calibration import reliability_charts
from cutline.present.figures.chart import (
    BLUE,
    GOLD,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SERIES,
    Chart,
    Spec,
    amount_axis,
    axis,
    dots,
    labels,
    line,
    tint,
)
from cutline.present.wording.names import writers
from cutline.results.triage import Triage

_BINS = 50


def charts(triage: Triage) -> dict[str, Chart]:
    """Return any bands, each class under each action, and what any capacity is worth."""
    found = {"bands": _bands(triage)} if triage.bands else {}
    found["actions"] = _matrix(triage)
    if triage.capacity_worth:
        found["capacity"] = _capacity(triage)
    return found | reliability_charts(triage.calibration)


def _bands(triage: Triage) -> Chart:
    curve = triage.context.curve()
    cuts, counts = curve.cuts[1:], curve.counts[1:]
    low, high = float(cuts[-1]), float(cuts[0])
    edges = np.linspace(high, low, _BINS + 1) if high > low else np.array([high + 0.5, low - 0.5])
    reached = np.searchsorted(-cuts, -edges[1:], side="right") - 1
    x = curve.direction.turn(edges[:-1] / 2 + edges[1:] / 2)
    traces = []
    for name, totals, colour in (("Negative", counts.fp, GREY), ("Positive", counts.tp, ORANGE)):
        sizes = np.diff(totals[reached], prepend=0)
        traces.append(
            line(
                name,
                x,
                np.where(sizes > 0, sizes, np.nan),
                colour,
                shape="hvh",
                mode="lines+markers",
                marker={"size": 4},
            )
        )
    span = sorted(curve.direction.turn(edges[[0, -1]]).tolist())
    short = labels(triage.actions)
    shapes: list[Spec] = [
        {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
        | {"x0": max(band.low, span[0]), "x1": min(band.high, span[1])}
        | {"fillcolor": tint(colour, 0.2), "name": short[band.action], "showlegend": True}
        for band, colour in zip(triage.bands, cycle((GREEN, GOLD, PURPLE, BLUE)))
    ]
    return Chart(
        "The bands over the scores",
        "How many rows of each class have each score, on a scale that shows both. Each shaded band "
        "gets one action.",
        traces,
        {
            "xaxis": axis("Score", range=span, hoverformat=".4~g"),
            "yaxis": amount_axis("Rows", type="log", dtick=1),
            "shapes": shapes,
        },
        wide=True,
    )


def _matrix(triage: Triage) -> Chart:
    classes, write = triage.rule.needs.classes, writers(triage.context)[0]
    counts = np.array([[own.counts[name] for name in classes] for own in triage.actions.values()])
    shares = counts / np.maximum(counts.sum(axis=0), 1e-300)
    places = [(x, y) for y in range(len(counts)) for x in range(len(classes))]
    boxes = [
        {"type": "rect", "x0": x - 0.48, "x1": x + 0.48, "y0": y - 0.46, "y1": y + 0.46}
        | {"fillcolor": tint(BLUE, round(0.06 + 0.4 * shares[y, x], 3)), "line": {"width": 0}}
        | {"layer": "below"}
        for x, y in places
    ]
    texts = {
        "type": "scatter",
        "mode": "text",
        "x": [x for x, _ in places],
        "y": [y for _, y in places],
        "text": [write(counts[y, x]) for x, y in places],
        "textfont": {"size": 16 if max(counts.shape) <= 6 else 9},
        "hoverinfo": "text",
    }
    return Chart(
        "Where every row ends up",
        "The rows of each class, by the action that they get. A darker box has more of its class.",
        [texts],
        {
            "xaxis": _sides("True class", classes, [-0.5, len(classes) - 0.5]) | {"side": "top"},
            "yaxis": _sides("Action", tuple(triage.actions), [len(counts) - 0.5, -0.5]),
            "shapes": boxes,
            "showlegend": False,
            "margin": {"l": 30, "r": 4, "t": 30, "b": 8},
        },
        wide=not (triage.capacity_worth or triage.calibration),
    )


def _sides(title: str, names: tuple[str, ...], span: list[float]) -> Spec:
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(labels(names, 16).values())}
    bare = {"showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True}
    return {"title": {"text": title}, "range": span, **ticks, **bare}


def _capacity(triage: Triage) -> Chart:
    curves, per, short = triage.capacity_worth, triage.rule.per, labels(triage.actions)
    lines = [
        line(short[action], curve.capacities, curve.costs, colour, mode="lines+markers")
        for (action, curve), colour in zip(curves.items(), cycle(SERIES))
    ]
    now = [triage.actions[action].capacity for action in curves]
    return Chart(
        "Cost against capacity",
        "What these rows would have cost with fewer or more places. Where the line flattens, more "
        "places save nothing.",
        [*lines, dots("Now", now, [triage.cost] * len(now))],
        {
            "xaxis": amount_axis(f"Places per {per}" if per else "Places"),
            "yaxis": amount_axis("Total cost"),
        },
    )
